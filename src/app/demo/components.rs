//! Text and key-cap components, sized to be legible from a distance.

use egui::{
    Align2, Color32, CursorIcon, FontId, Label, Pos2, Rect, RichText, Role, Sense, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, vec2,
};

use crate::app::theme::{self, DARK, GAP};

/// The minimum font size of meaningful text: 1/34 of the canvas height.
pub const SMALL_FONT_SIZE: f32 = 16.0;

pub fn small_font() -> FontId {
    FontId::proportional(SMALL_FONT_SIZE)
}

/// Paints one line of text and exposes it to screen readers.
pub fn paint_text(
    ui: &Ui,
    position: Pos2,
    anchor: Align2,
    text: &str,
    font: FontId,
    colour: Color32,
) -> Rect {
    let rect = ui.painter().text(position, anchor, text, font, colour);
    add_accessible_node(ui, rect, Role::Label, text);
    rect
}

/// Adds an accessibility node for a painted element.
pub fn add_accessible_node(ui: &Ui, rect: Rect, role: Role, label: &str) {
    let id = egui::Id::unique(("demo", label, rect.min.x as i32, rect.min.y as i32));
    ui.interact(rect, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(role, true, label));
}

/// Lays out ordinary widgets inside `rect`.
pub fn show_in_rect<R>(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui) -> R) -> R {
    contents(&mut ui.new_child(UiBuilder::new().max_rect(rect)))
}

/// Shows a key cap with its description, in a horizontal layout. Returns whether it was clicked.
pub fn show_key(ui: &mut Ui, key: &str, description: &str, size: f32) -> bool {
    let is_main = key == "Space";
    let (fill, text_colour) =
        if is_main { (DARK.brand.solid, DARK.on_solid) } else { (DARK.inset, DARK.text) };
    let cap = ui.painter().layout_no_wrap(key.to_owned(), theme::bold_font(size * 0.9), text_colour);
    let description_galley =
        ui.painter().layout_no_wrap(description.to_owned(), FontId::proportional(size), Color32::PLACEHOLDER);
    let cap_size = vec2(cap.size().x + size, size * 1.7);
    let gap = size * 0.4;
    // Not focusable, or Space would also activate it.
    let (rect, response) =
        ui.allocate_exact_size(cap_size + vec2(gap + description_galley.size().x + GAP, 0.0), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{description}: {key}")));
    let cap_rect = Rect::from_min_size(rect.min, cap_size);
    ui.painter().rect(cap_rect, size * 0.4, fill, Stroke::new(1.0, DARK.line), StrokeKind::Inside);
    ui.painter().galley(cap_rect.center() - cap.size() / 2.0, cap, text_colour);
    let colour = if is_main || response.hovered() { DARK.text } else { DARK.muted };
    ui.painter().galley(
        cap_rect.right_center() + vec2(gap, -description_galley.size().y / 2.0),
        description_galley,
        colour,
    );
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}

pub fn show_paragraph(ui: &mut Ui, title: &str, body: &str) {
    ui.add(Label::new(RichText::new(title).font(theme::bold_font(SMALL_FONT_SIZE + 3.0))).wrap());
    ui.add(Label::new(RichText::new(body).font(small_font()).color(DARK.muted)).wrap());
}
