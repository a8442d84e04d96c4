//! The drop target overlay.

use egui::{Align2, Context, Id, LayerId, Order, Stroke, StrokeKind, vec2};

use super::Icon;
use crate::app::theme::{CARD_RADIUS, GAP, Palette, TypeStyle};

/// Paints an overlay while a file is dragged over the window.
pub fn paint_drop_overlay(ctx: &Context) {
    if ctx.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (palette, rect) = (Palette::from_context(ctx), ctx.content_rect().shrink(GAP));
    let painter = ctx.layer_painter(LayerId::new(Order::Tooltip, Id::unique("drop hint")));
    let outline = Stroke::new(3.0, palette.brand.solid);
    painter.rect(rect, CARD_RADIUS, palette.brand.tint.gamma_multiply(0.92), outline, StrokeKind::Inside);
    Icon::DOWNLOAD.paint(&painter, rect.center() - vec2(0.0, 56.0), 56.0, palette.brand.foreground);
    painter.text(
        rect.center(),
        Align2::CENTER_CENTER,
        "Drop it here",
        TypeStyle::Title.font(),
        palette.brand.foreground,
    );
}
