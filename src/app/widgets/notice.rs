//! The notice banner.

use egui::{Frame, Label, Margin, Ui};

use super::{Icon, show_left_right};
use crate::app::theme::{Palette, TypeStyle};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Info,
    Success,
    Warning,
    Error,
}

/// Shows `text` on the colour of `severity`, with `actions` right-aligned.
pub fn show_notice(ui: &mut Ui, severity: Severity, text: &str, actions: impl FnOnce(&mut Ui)) {
    let palette = Palette::from_context(ui.ctx());
    let (tone, icon) = match severity {
        Severity::Info => (palette.brand, Icon::INFO),
        Severity::Success => (palette.good, Icon::CHECK),
        Severity::Warning => (palette.accented, Icon::WARNING),
        Severity::Error => (palette.wrong, Icon::WARNING),
    };
    Frame::new().fill(tone.tint).corner_radius(12).inner_margin(Margin::symmetric(14, 8)).show(ui, |ui| {
        show_left_right(ui, 30.0, actions, |ui| {
            icon.show(ui, 20.0, tone.foreground);
            ui.vertical(|ui| {
                ui.add_space(4.0);
                ui.add(Label::new(TypeStyle::Body.text(text)).wrap());
            });
        });
    });
}
