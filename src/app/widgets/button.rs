//! The button widget and the segmented control.

use accentor_engine::scoring::Grade;
use egui::{
    Color32, CursorIcon, Frame, Response, Role, Sense, Stroke, StrokeKind, Ui, Widget, WidgetInfo, pos2, vec2,
};

use super::Icon;
use crate::app::theme::{self, CONTROL_HEIGHT, CONTROL_RADIUS, Palette, TypeStyle};

const SMALL_HEIGHT: f32 = 30.0;

#[derive(Clone, Copy, PartialEq)]
enum ButtonVariant {
    Primary,
    Secondary,
    Quiet,
    Danger,
    Graded(Grade),
}

#[must_use = "call `.clicked(ui)` or `ui.add`"]
pub struct Button {
    label: String,
    accessible_label: Option<String>,
    icon: Option<Icon>,
    variant: ButtonVariant,
    height: f32,
    min_width: f32,
    is_label_hidden: bool,
    is_left_aligned: bool,
    selected: Option<bool>,
    enabled: bool,
}

impl Button {
    /// The screen's default action.
    pub fn primary(label: impl Into<String>) -> Self {
        Button { variant: ButtonVariant::Primary, ..Button::secondary(label) }
    }

    pub fn secondary(label: impl Into<String>) -> Self {
        Button {
            label: label.into(),
            accessible_label: None,
            icon: None,
            variant: ButtonVariant::Secondary,
            height: CONTROL_HEIGHT,
            min_width: 0.0,
            is_label_hidden: false,
            is_left_aligned: false,
            selected: None,
            enabled: true,
        }
    }

    /// No background until it is hovered.
    pub fn quiet(label: impl Into<String>) -> Self {
        Button { variant: ButtonVariant::Quiet, ..Button::secondary(label) }
    }

    pub fn danger(label: impl Into<String>) -> Self {
        Button { variant: ButtonVariant::Danger, ..Button::secondary(label) }
    }

    /// Uses the colours of `grade`.
    pub fn graded(label: impl Into<String>, grade: Grade) -> Self {
        Button { variant: ButtonVariant::Graded(grade), ..Button::secondary(label) }
    }

    /// A full-width, left-aligned item for a menu or the sidebar.
    pub fn row(ui: &Ui, label: impl Into<String>) -> Self {
        Button { is_left_aligned: true, min_width: ui.available_width(), ..Button::quiet(label) }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Button { icon: Some(icon), ..self }
    }

    /// The label becomes a tooltip, and stays the accessible name.
    pub fn icon_only(self, icon: Icon) -> Self {
        self.icon(icon).hide_label(true)
    }

    pub fn hide_label(self, is_label_hidden: bool) -> Self {
        Button { is_label_hidden, ..self }
    }

    /// Sets a longer label for screen readers, to distinguish buttons with the same visible text.
    pub fn accessible_label(self, label: impl Into<String>) -> Self {
        Button { accessible_label: Some(label.into()), ..self }
    }

    pub fn small(self) -> Self {
        Button { height: SMALL_HEIGHT, ..self }
    }

    pub fn large(self) -> Self {
        Button { height: 54.0, ..self }
    }

    pub fn min_width(self, min_width: f32) -> Self {
        Button { min_width, ..self }
    }

    pub fn selected(self, selected: bool) -> Self {
        Button { selected: Some(selected), ..self }
    }

    pub fn enabled(self, enabled: bool) -> Self {
        Button { enabled, ..self }
    }

    pub fn clicked(self, ui: &mut Ui) -> bool {
        ui.add(self).clicked()
    }

    /// Returns `(fill, text_colour)`.
    fn get_colours(&self, palette: &Palette, hovered: bool) -> (Color32, Color32) {
        let (fill, text_colour) = match self.variant {
            ButtonVariant::Primary => (palette.brand.solid, palette.on_solid),
            ButtonVariant::Danger => (palette.wrong.solid, palette.on_solid),
            ButtonVariant::Graded(grade) => (palette.grade(grade).tint, palette.grade(grade).foreground),
            ButtonVariant::Secondary => (palette.brand.tint, palette.brand.foreground),
            ButtonVariant::Quiet if self.selected == Some(true) => {
                (palette.brand.tint, palette.brand.foreground)
            }
            ButtonVariant::Quiet if hovered => return (palette.inset, palette.text),
            ButtonVariant::Quiet => (Color32::TRANSPARENT, palette.muted),
        };
        (if hovered { fill.lerp_to_gamma(palette.text, 0.1) } else { fill }, text_colour)
    }
}

impl Widget for Button {
    fn ui(self, ui: &mut Ui) -> Response {
        let enabled = self.enabled && ui.is_enabled();
        let font = theme::bold_font(TypeStyle::Strong.font().size + (self.height - CONTROL_HEIGHT) * 0.2);
        let icon_size = font.size + 3.0;
        let padding = self.height * 0.38;
        let icon_width = self.icon.map_or(0.0, |_| icon_size + if self.is_label_hidden { 0.0 } else { 8.0 });
        let max_width = if self.is_left_aligned { self.min_width } else { ui.max_rect().width().max(240.0) };
        let visible_label = if self.is_label_hidden { "" } else { &self.label };
        let galley = super::layout_truncated(ui, visible_label, font, max_width - icon_width - 2.0 * padding);
        let content_width = icon_width + galley.size().x;
        let width = if self.is_label_hidden { self.height } else { content_width + 2.0 * padding };

        let sense = if enabled { Sense::click() } else { Sense::hover() };
        let (rect, mut response) =
            ui.allocate_exact_size(vec2(width.max(self.min_width), self.height), sense);
        let name = self.accessible_label.as_ref().unwrap_or(&self.label);
        response.widget_info(|| match self.selected {
            Some(selected) => WidgetInfo::selected(Role::Button, enabled, selected, name),
            None => WidgetInfo::labeled(Role::Button, enabled, name),
        });

        let (fill, text_colour) =
            self.get_colours(Palette::from_context(ui.ctx()), enabled && response.hovered());
        let mut painter = ui.painter().clone();
        painter.multiply_opacity(if self.enabled { 1.0 } else { 0.4 });
        let radius = if self.height > CONTROL_HEIGHT { self.height / 2.0 } else { CONTROL_RADIUS.into() };
        let is_pressed = enabled && response.is_pointer_button_down_on();
        painter.rect_filled(rect.shrink(if is_pressed { 1.0 } else { 0.0 }), radius, fill);
        let is_flush_left = self.is_left_aligned && !self.is_label_hidden;
        let left = if is_flush_left { rect.left() + padding } else { rect.center().x - content_width / 2.0 };
        if let Some(icon) = self.icon {
            icon.paint(&painter, pos2(left + icon_size / 2.0, rect.center().y), icon_size, text_colour);
        }
        painter.galley(pos2(left + icon_width, rect.center().y - galley.size().y / 2.0), galley, text_colour);
        paint_focus_ring(ui, &response, radius);

        if self.is_label_hidden {
            response = response.on_hover_text(&self.label);
        }
        if enabled { response.on_hover_cursor(CursorIcon::PointingHand) } else { response }
    }
}

/// Paints the keyboard focus indicator of a custom-painted widget, and scrolls to it when it gains focus.
pub fn paint_focus_ring(ui: &Ui, response: &Response, radius: f32) {
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    if response.has_focus() {
        let stroke = Stroke::new(2.0, Palette::from_context(ui.ctx()).text);
        ui.painter().rect_stroke(response.rect.expand(1.0), radius + 1.0, stroke, StrokeKind::Outside);
    }
}

/// Shows a segmented control. Returns whether `value` changed.
pub fn show_segmented<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let previous = *value;
    let palette = Palette::from_context(ui.ctx());
    Frame::new().fill(palette.inset).corner_radius(CONTROL_RADIUS + 3).inner_margin(3).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().interact_size.y = SMALL_HEIGHT;
        ui.horizontal(|ui| {
            let mut choices = choices.to_vec();
            if ui.layout().prefer_right_to_left() {
                choices.reverse();
            }
            for (choice, label) in choices {
                let button = if choice == previous { Button::primary(label) } else { Button::quiet(label) };
                if button.small().selected(choice == previous).clicked(ui) {
                    *value = choice;
                }
            }
        });
    });
    *value != previous
}
