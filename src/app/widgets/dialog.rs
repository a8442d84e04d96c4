//! Modal dialogs.

use egui::{Align, Color32, Context, Frame, Id, Label, Layout, Modal, ScrollArea, Ui, vec2};

use super::{Button, Icon, show_left_right, show_muted};
use crate::app::theme::{CONTROL_HEIGHT, GAP, TypeStyle};

/// Shows a modal dialog. Returns false once the user has dismissed it.
pub fn show_dialog(ctx: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui)) -> bool {
    let max_size = ctx.content_rect().size() - vec2(80.0, 130.0);
    let mut is_closed = false;
    let response = make_modal(ctx, title).show(ctx, |ui| {
        ui.set_width(width.min(max_size.x));
        let show_close_button =
            |ui: &mut Ui| is_closed = Button::quiet("Close").icon_only(Icon::CLOSE).small().clicked(ui);
        show_left_right(ui, 30.0, show_close_button, |ui| {
            ui.add(Label::new(TypeStyle::Heading.text(title)).truncate());
        });
        let scroll = ScrollArea::vertical().max_height(max_size.y).min_scrolled_height(max_size.y);
        scroll.content_margin(3).show(ui, contents);
    });
    !is_closed && !response.should_close()
}

pub(super) fn make_modal(ctx: &Context, title: &str) -> Modal {
    let frame = Frame::window(&ctx.global_style()).inner_margin(20);
    Modal::new(Id::unique(title)).frame(frame).backdrop_color(Color32::from_black_alpha(120))
}

/// A dialog's buttons, added from right to left.
pub fn show_dialog_buttons(ui: &mut Ui, buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(GAP);
    let size = vec2(ui.available_width(), CONTROL_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), buttons);
}

/// Asks to confirm an irreversible action. Returns `None` until the user has answered.
pub fn show_confirmation(ctx: &Context, title: &str, text: &str, action: &str) -> Option<bool> {
    let mut answer = None;
    let is_open = show_dialog(ctx, title, 420.0, |ui| {
        show_muted(ui, text);
        show_dialog_buttons(ui, |ui| {
            if Button::danger(action).clicked(ui) {
                answer = Some(true);
            }
            if Button::quiet("Cancel").clicked(ui) {
                answer = Some(false);
            }
        });
    });
    if is_open { answer } else { Some(false) }
}
