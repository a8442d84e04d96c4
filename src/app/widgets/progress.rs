//! Progress indicators of background jobs.

use accentor_engine::setup::Progress;
use egui::{Context, Margin, Ui};

use super::{
    Button, dialog::make_modal, make_card_frame, show_bar, show_caption, show_dialog_buttons, show_heading,
    show_left_right,
};
use crate::app::theme::{Palette, TypeStyle};

/// Shows the progress of a background job, with a Cancel button.
pub fn show_progress_card(ui: &mut Ui, title: &str, progress: &Progress) {
    let state = progress.get_state();
    make_card_frame(ui).inner_margin(Margin::symmetric(16, 10)).show(ui, |ui| {
        let cancel = |ui: &mut Ui| {
            if Button::quiet("Cancel").small().enabled(!progress.is_cancelled()).clicked(ui) {
                progress.cancel();
            }
        };
        show_left_right(ui, 30.0, cancel, |ui| {
            ui.label(TypeStyle::Strong.text(title));
            show_caption(ui, &state.label);
            if state.total == 0 {
                ui.spinner();
            }
        });
        show_progress_bar(ui, title, progress);
    });
}

/// Shows a modal progress dialog for work that must not be interrupted.
pub fn show_progress_dialog(ctx: &Context, title: &str, progress: &Progress) {
    make_modal(ctx, title).show(ctx, |ui| {
        ui.set_width(280.0);
        show_heading(ui, title);
        show_progress_bar(ui, title, progress);
    });
}

/// Like [`show_progress_dialog`], with the stage label and a Cancel button.
pub fn show_cancellable_dialog(ctx: &Context, title: &str, progress: &Progress) {
    make_modal(ctx, title).show(ctx, |ui| {
        ui.set_width(320.0);
        show_heading(ui, title);
        let state = progress.get_state();
        ui.horizontal(|ui| {
            show_caption(ui, state.label);
            if state.total == 0 {
                ui.spinner();
            }
        });
        show_progress_bar(ui, title, progress);
        show_dialog_buttons(ui, |ui| {
            if Button::quiet("Cancel").enabled(!progress.is_cancelled()).clicked(ui) {
                progress.cancel();
            }
        });
    });
}

fn show_progress_bar(ui: &mut Ui, name: &str, progress: &Progress) {
    let state = progress.get_state();
    show_bar(
        ui,
        name,
        state.done as f32 / state.total.max(1) as f32,
        Palette::from_context(ui.ctx()).brand.solid,
    );
    ui.ctx().request_repaint_after_secs(0.1);
}
