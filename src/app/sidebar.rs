//! The navigation sidebar.

use egui::{Align, Frame, Layout, Margin, Panel, Ui};

use super::{
    navigation::Screen,
    theme::{GAP_LARGE, GAP_SMALL, Palette},
    widgets::{Button, Icon, show_logo},
};
use crate::store::Learner;

/// Below this window width, in points, the sidebar shows icons only.
const MIN_LABELLED_WINDOW_WIDTH: f32 = 820.0;

/// Returns whether the switch-learner button was clicked.
pub fn show(ui: &mut Ui, screen: &mut Screen, learner: &Learner) -> bool {
    let is_compact = ui.available_width() < MIN_LABELLED_WINDOW_WIDTH;
    let frame =
        Frame::new().fill(Palette::from_context(ui.ctx()).card).inner_margin(Margin::symmetric(12, 12));
    let panel = Panel::left("navigation").frame(frame).resizable(false).exact_size(if is_compact {
        64.0
    } else {
        184.0
    });
    let response = panel.show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = GAP_SMALL;
        let mut show_entry = |ui: &mut Ui, target, label, icon| {
            if Button::row(ui, label)
                .icon(icon)
                .hide_label(is_compact)
                .selected(*screen == target)
                .clicked(ui)
            {
                *screen = target;
            }
        };
        if ui.available_height() > 340.0 {
            ui.add_space(GAP_SMALL * 2.0);
            show_logo(ui, !is_compact);
            ui.add_space(GAP_LARGE);
        }
        show_entry(ui, Screen::Practise, "Practise", Icon::MICROPHONE);
        show_entry(ui, Screen::MySounds, "My sounds", Icon::GRID);
        show_entry(ui, Screen::Progress, "Progress", Icon::CHART);
        if learner.is_teacher {
            show_entry(ui, Screen::Class, "Class", Icon::CLASS);
        }
        let bottom = ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            show_entry(ui, Screen::Settings, "Settings", Icon::SETTINGS);
            let icon = if learner.is_teacher { Icon::TEACHER } else { Icon::USER };
            let button = Button::row(ui, &learner.name).icon(icon).hide_label(is_compact);
            ui.add(button.accessible_label(format!("{}: switch learner", learner.name)))
                .on_hover_text("Switch learner")
                .clicked()
        });
        bottom.inner
    });
    response.inner
}
