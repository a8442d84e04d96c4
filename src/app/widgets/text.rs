//! Read-only text widgets.

use std::sync::Arc;

use egui::{
    Color32, FontId, Galley, Label, Response, Role, Sense, Ui, WidgetInfo,
    text::{LayoutJob, TextWrapping},
    vec2,
};

use crate::app::theme::{self, Palette, Tone, TypeStyle, join_rtl_runs};

pub fn show_heading(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(TypeStyle::Heading.text(text)).wrap())
}

pub fn show_muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(TypeStyle::Body.text(text).color(Palette::from_context(ui.ctx()).muted))
}

pub fn show_caption(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(TypeStyle::Small.text(text).color(Palette::from_context(ui.ctx()).muted))
}

/// Shows a dialog's validation error, if any.
pub fn show_validation_error(ui: &mut Ui, text: Option<&str>) {
    if let Some(text) = text {
        ui.label(TypeStyle::Body.text(text).color(Palette::from_context(ui.ctx()).wrong.foreground));
    }
}

/// Shows a short label, such as "+6", on a tinted background.
pub fn show_pill(ui: &mut Ui, text: &str, tone: Tone) -> Response {
    let galley = layout_truncated(ui, text, theme::bold_font(13.0), f32::INFINITY);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(18.0, 6.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, rect.height() / 2.0, tone.tint);
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, tone.foreground);
    response
}

/// Lays out one line, truncated to `width` with an ellipsis. The colour is supplied when it is painted.
pub fn layout_truncated(ui: &Ui, text: &str, font: FontId, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(join_rtl_runs(text), font, Color32::PLACEHOLDER);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    ui.painter().layout_job(job)
}
