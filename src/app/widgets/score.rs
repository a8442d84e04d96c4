//! Score gauges and bars.

use std::{f32::consts::TAU, ops::Range};

use egui::{Align2, Color32, Painter, Pos2, Response, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};

use crate::app::theme::{self, Palette, TypeStyle};

/// Shows a score from 0 to 100 as a ring gauge, animated whenever the score changes.
pub fn show_score_dial(ui: &mut Ui, name: &str, score: f32, size: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Meter, true, format!("{name} {score:.0} out of 100")));
    let palette = Palette::from_context(ui.ctx());
    let id = response.id;
    if ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(response.id, f32::NAN), score)) != score {
        ui.ctx().animate_bool_with_time(id, false, 0.0);
    }
    let animation_progress =
        ui.ctx().animate_bool_with_time_and_easing(id, true, 0.5, egui::emath::easing::cubic_out);

    let (painter, centre, width) = (ui.painter(), rect.center() + vec2(0.0, size * 0.04), size * 0.095);
    let radius = (size - width) / 2.0;
    let turns = |fraction: f32| 0.375..0.375 + 0.75 * fraction;
    paint_arc(painter, centre, radius, turns(1.0), Stroke::new(width, palette.inset));
    paint_arc(
        painter,
        centre,
        radius,
        turns(animation_progress * score / 100.0),
        Stroke::new(width, palette.score(score).solid),
    );
    let number = format!("{:.0}", score * animation_progress);
    painter.text(centre, Align2::CENTER_CENTER, number, theme::bold_font(size * 0.34), palette.text);
    let below = centre + vec2(0.0, size * 0.33);
    painter.text(below, Align2::CENTER_CENTER, name, TypeStyle::Small.font(), palette.muted);
    response
}

/// Paints an arc with round caps. `turns` is in revolutions, clockwise from the positive x axis.
pub(super) fn paint_arc(painter: &Painter, centre: Pos2, radius: f32, turns: Range<f32>, stroke: Stroke) {
    const STEPS: usize = 64;
    let sweep = (turns.end - turns.start).max(0.001);
    let compute_point = |step: usize| {
        centre + radius * Vec2::angled(TAU * (turns.start + sweep * step as f32 / STEPS as f32))
    };
    painter.line((0..=STEPS).map(compute_point).collect(), stroke);
    for end in [0, STEPS] {
        painter.circle_filled(compute_point(end), stroke.width / 2.0, stroke.color);
    }
}

/// Shows a thin full-width bar, filled to `fraction`.
pub fn show_bar(ui: &mut Ui, name: &str, fraction: f32, colour: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    response.widget_info(|| WidgetInfo {
        value: Some(f64::from(fraction * 100.0).round()),
        ..WidgetInfo::labeled(Role::ProgressIndicator, true, format!("{name} bar"))
    });
    ui.painter().rect_filled(rect, 4.0, Palette::from_context(ui.ctx()).inset);
    if fraction > 0.0 {
        let width = (rect.width() * fraction.min(1.0)).max(rect.height());
        ui.painter().rect_filled(rect.with_max_x(rect.left() + width), 4.0, colour);
    }
    response
}

/// A name and a value over a bar. `score` runs from 0 to 100.
pub fn show_score_bar(ui: &mut Ui, name: &str, value: &str, score: f32) -> Response {
    let inner = ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        super::show_left_right(
            ui,
            20.0,
            |ui| _ = ui.label(TypeStyle::Strong.text(value)),
            |ui| _ = super::show_caption(ui, name),
        );
        show_bar(ui, name, score / 100.0, Palette::from_context(ui.ctx()).score(score).solid);
    });
    inner.response
}
