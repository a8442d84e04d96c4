//! A large button with a title and a subtitle.

use egui::{CursorIcon, Response, Role, Sense, Stroke, Ui, Widget, WidgetInfo, pos2, vec2};

use super::{Icon, layout_truncated, paint_focus_ring, score::paint_arc};
use crate::app::theme::{Palette, TypeStyle};

pub struct Tile<'a> {
    pub icon: Icon,
    pub title: &'a str,
    pub subtitle: &'a str,
    /// From 0 to 1. Drawn as a ring around the icon.
    pub completion: f32,
}

impl Tile<'_> {
    pub const HEIGHT: f32 = 64.0;
}

impl Widget for Tile<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), Tile::HEIGHT), Sense::click());
        let completion_label = if self.completion > 0.0 {
            format!(", {:.0}% read", self.completion * 100.0)
        } else {
            String::new()
        };
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("{}{completion_label}", self.title))
        });
        let (palette, painter) = (Palette::from_context(ui.ctx()), ui.painter());
        painter.rect_filled(rect, 14.0, if response.hovered() { palette.brand.tint } else { palette.page });

        let centre = pos2(rect.left() + 32.0, rect.center().y);
        let (icon, tone) =
            if self.completion >= 1.0 { (Icon::CHECK, palette.good) } else { (self.icon, palette.brand) };
        painter.circle_filled(centre, 20.0, tone.tint);
        icon.paint(painter, centre, 19.0, tone.foreground);
        if self.completion > 0.0 {
            paint_arc(
                painter,
                centre,
                20.0,
                -0.25..self.completion - 0.25,
                Stroke::new(3.0, palette.good.solid),
            );
        }
        for (text, style, top, colour) in [
            (self.title, TypeStyle::Strong, 12.0, palette.text),
            (self.subtitle, TypeStyle::Small, 34.0, palette.muted),
        ] {
            let line = text.lines().next().unwrap_or_default();
            painter.galley(
                rect.min + vec2(62.0, top),
                layout_truncated(ui, line, style.font(), rect.width() - 72.0),
                colour,
            );
        }
        paint_focus_ring(ui, &response, 14.0);
        response.on_hover_cursor(CursorIcon::PointingHand)
    }
}
