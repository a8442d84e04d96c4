//! Layout of the Settings screen: sections and their rows.

use egui::{Align, Layout, Ui, vec2};

use crate::app::{
    theme::{GAP_LARGE, GAP_SMALL, TypeStyle},
    widgets,
};

pub fn show_section(ui: &mut Ui, title: &str, rows: impl FnOnce(&mut Ui)) {
    widgets::show_card(ui, |ui| {
        widgets::show_heading(ui, title);
        rows(ui);
    });
}

/// Shows a setting's name and description, with its controls beside them, or below in a narrow window.
pub fn show_setting_row(ui: &mut Ui, name: &str, description: &str, controls: impl FnOnce(&mut Ui)) {
    const CONTROLS_WIDTH: f32 = 340.0;
    let labels = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(if description.is_empty() { GAP_SMALL * 2.0 } else { 0.0 });
        ui.label(TypeStyle::Strong.text(name));
        if !description.is_empty() {
            widgets::show_caption(ui, description);
        }
    };
    let controls = |ui: &mut Ui| {
        let size = vec2(ui.available_width(), 38.0);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), controls);
    };
    ui.separator();
    if ui.available_width() < CONTROLS_WIDTH + 220.0 {
        ui.vertical(labels);
        controls(ui);
    } else {
        widgets::show_split(ui, ui.available_width() - CONTROLS_WIDTH - GAP_LARGE, labels, controls);
    }
}
