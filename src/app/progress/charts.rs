//! The score chart and the per-phone sparklines.

use accentor_engine::text::{Notation, StressedPhone};
use egui::{Align2, CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};
use egui_plot::{GridInput, GridMark, HoverPosition, Line, Plot, Points};
use jiff::ToSpan;

use super::trends::{PhoneTrend, Trends};
use crate::app::{
    labels,
    theme::{self, Palette, TypeStyle},
    widgets::{layout_truncated, paint_focus_ring},
};

/// With more points than this, markers would hide the line.
const MAX_MARKERS: usize = 60;
const SPARKLINE_POINTS: usize = 14;

pub fn show_score_chart(ui: &mut Ui, trends: &Trends) {
    let palette = Palette::from_context(ui.ctx());
    let first_day = trends.points[0].0;
    let index_to_x = |index: usize| {
        if trends.is_daily { (trends.points[index].0 - first_day).get_days().into() } else { index as f64 }
    };
    let points: Vec<[f64; 2]> =
        trends.points.iter().enumerate().map(|(index, point)| [index_to_x(index), point.1.into()]).collect();
    let last = index_to_x(points.len() - 1);
    let lowest = points.iter().map(|point| point[1]).fold(60.0, f64::min);
    let bottom = ((lowest - 5.0) / 20.0).floor().max(0.0) * 20.0;
    let format_x_label = |x: f64| match first_day.checked_add((x as i32).days()) {
        Ok(day) if trends.is_daily => day.strftime("%-d %b").to_string(),
        _ => format!("{}", x + 1.0),
    };
    let make_grid_spacer = |step: f64, first: f64, last: f64| {
        let marks = ((first / step) as usize..=(last / step) as usize)
            .map(move |index| GridMark { value: index as f64 * step, step_size: step });
        move |_: GridInput| marks.clone().collect()
    };
    let label_step = (last / f64::from(ui.available_width() / 130.0)).ceil().max(1.0);
    let margin = (last * 0.04).max(0.2);
    let plot = Plot::new("score over time")
        .height(190.0)
        .sense(Sense::hover())
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_crosshair(false)
        .show_grid([false, true])
        .grid_color(palette.line)
        .grid_fade(0.0)
        .x_grid_spacer(make_grid_spacer(label_step, 0.0, last))
        .custom_y_axes(vec![egui_plot::AxisHints::new_y().label_spacing(1.0..=2.0).min_thickness(30.0)])
        .y_grid_spacer(make_grid_spacer(20.0, bottom, 100.0))
        .x_axis_formatter(|mark, _| format_x_label(mark.value))
        .label_formatter(|hover| match hover {
            HoverPosition::NearDataPoint { position, .. } if trends.is_daily => {
                Some(format!("{}: {:.0}", format_x_label(position.x), position.y))
            }
            HoverPosition::NearDataPoint { position, .. } => {
                Some(format!("Reading {}: {:.0}", format_x_label(position.x), position.y))
            }
            HoverPosition::Elsewhere { .. } => None,
        });
    let plot_response = plot.show(ui, |plot| {
        plot.set_plot_bounds_x(-margin..=last + margin);
        plot.set_plot_bounds_y(bottom - 4.0..=106.0);
        plot.line(
            Line::new("Score", points.clone())
                .color(palette.brand.solid)
                .width(2.5)
                .fill(bottom as f32)
                .fill_alpha(0.08),
        );
        if points.len() <= MAX_MARKERS {
            plot.points(Points::new("Score", points.clone()).color(palette.brand.solid).radius(4.5));
        }
    });
    let (from, to) = (points[0][1], points[points.len() - 1][1]);
    plot_response.response.widget_info(|| {
        WidgetInfo::labeled(Role::Image, true, format!("Chart of your score, from {from:.0} to {to:.0}"))
    });
}

pub fn show_phone_tile(ui: &mut Ui, trend: &PhoneTrend, notation: Notation) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 60.0), Sense::click());
    let points = &trend.points[trend.points.len().saturating_sub(SPARKLINE_POINTS)..];
    let label = || {
        let initial_label =
            if points.len() > 1 { format!(", from {:.0}%", points[0]) } else { String::new() };
        format!(
            "{}: good {:.0}% of the time{initial_label}. Click to practise it.",
            notation.format_with_example(trend.phone),
            trend.get_latest()
        )
    };
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, label()));
    let (palette, painter) = (Palette::from_context(ui.ctx()), ui.painter());
    let tone = palette.score(trend.get_latest());
    painter.rect_filled(rect, 14.0, if response.hovered() { palette.brand.tint } else { palette.page });
    let chip = Rect::from_center_size(pos2(rect.left() + 30.0, rect.center().y), vec2(40.0, 40.0));
    painter.rect_filled(chip, 10.0, tone.tint);
    let symbol = notation.get_symbol(trend.phone);
    painter.text(
        chip.center(),
        Align2::CENTER_CENTER,
        symbol,
        labels::get_symbol_font(notation)(19.0),
        tone.foreground,
    );
    painter.text(
        rect.min + vec2(60.0, 8.0),
        Align2::LEFT_TOP,
        format!("{:.0}%", trend.get_latest()),
        theme::bold_font(18.0),
        palette.text,
    );
    let example = layout_truncated(
        ui,
        StressedPhone::from(trend.phone).get_example_word(),
        TypeStyle::Small.font(),
        64.0,
    );
    painter.galley(rect.min + vec2(60.0, 32.0), example, palette.muted);

    // All tiles share one scale, so that a flat line means no change.
    let chart = Rect::from_min_max(rect.min + vec2(124.0, 10.0), rect.max - vec2(16.0, 10.0));
    let to_screen = |(age, score): (usize, &f32)| {
        chart.lerp_inside(vec2(1.0 - age as f32 / (points.len() - 1).max(1) as f32, 1.0 - score / 100.0))
    };
    let line: Vec<_> = points.iter().rev().enumerate().map(to_screen).collect();
    if line.len() > 1 {
        painter.circle_filled(line[0], 3.5, tone.solid);
        painter.line(line, Stroke::new(2.0, tone.solid));
    }
    paint_focus_ring(ui, &response, 14.0);
    response.on_hover_ui(|ui| _ = ui.label(label())).on_hover_cursor(CursorIcon::PointingHand)
}
