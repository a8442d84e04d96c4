//! Text input widgets.

use egui::{
    Align, Id, Key, Layout, Margin, Response, TextBuffer, TextEdit, Ui,
    text::{CCursor, CCursorRange, LayoutJob},
    vec2,
};

use super::Button;
use crate::app::theme::{CONTROL_HEIGHT, TypeStyle, join_rtl_runs};

/// Shows a single-line field. `name` is its accessible name.
pub fn show_text_field(ui: &mut Ui, name: &str, hint: &str, text: &mut String) -> Response {
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _| {
        // The character count is unchanged, so cursor indices stay valid.
        let display_text = join_rtl_runs(text.as_str());
        let mut job =
            LayoutJob::simple_singleline(display_text, TypeStyle::Body.font(), ui.visuals().text_color());
        job.keep_trailing_whitespace = true;
        ui.painter().layout_job(job)
    };
    let edit =
        style_text_edit(TextEdit::singleline(text), name).hint_text(hint.to_owned()).layouter(&mut layouter);
    ui.add(edit).accessible_name(name)
}

pub fn style_text_edit<'a>(edit: TextEdit<'a>, name: &str) -> TextEdit<'a> {
    edit.id_salt(Id::unique(name)).margin(Margin::symmetric(12, 8)).desired_width(f32::INFINITY)
}

/// Shows a single-line field with a button. Returns whether the button or Enter was pressed.
pub fn show_submit_field(ui: &mut Ui, name: &str, text: &mut String, button: Button) -> bool {
    let size = vec2(ui.available_width(), CONTROL_HEIGHT);
    let row = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        let field_size = size - vec2(92.0, 0.0);
        let enter_pressed =
            is_enter_pressed(&ui.allocate_ui(field_size, |ui| show_text_field(ui, name, name, text)).inner);
        button.min_width(ui.available_width()).clicked(ui) || enter_pressed
    });
    row.inner
}

/// Whether Enter was just pressed in a single-line field.
pub fn is_enter_pressed(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Focuses a dialog's `field` whenever no widget has the focus.
pub fn focus_by_default(field: &Response) {
    if field.ctx.memory(|memory| memory.focused().is_none())
        && !field.ctx.input(|input| input.pointer.any_down())
    {
        field.request_focus();
    }
}

/// Selects the whole of `text` in `field`, so that typing replaces it.
pub fn select_all(field: &Response, text: &str) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
    state.store(&field.ctx, field.id);
}
