//! The accent map: the learner's trajectory among the regions of each first language.

use accentor_engine::profile::LanguageRegion;
use egui::{Pos2, Rect, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};
use itertools::Itertools;

use super::show_caption;
use crate::app::theme::{CONTROL_RADIUS, Palette, TypeStyle};

const MAP_HEIGHT: f32 = 360.0;
/// Leaves space for the label of a tight cluster.
const MIN_REGION_RADIUS: f32 = 28.0;
/// Leaves space around the outermost centres for a region and the "You" label.
const MARGIN: f32 = 48.0;
const DOT_RADIUS: f32 = 8.0;

/// `trajectory` is in chronological order.
pub fn show_accent_map(ui: &mut Ui, regions: &[LanguageRegion], trajectory: &[[f32; 2]]) {
    paint_accent_map(ui, regions, trajectory, MAP_HEIGHT, [TypeStyle::Small, TypeStyle::Strong]);
    let description =
        "Each patch holds at least half of the speakers of a language. Unsure guesses lie near the middle.";
    show_caption(
        ui,
        if trajectory.len() > 1 {
            format!("{description} The line shows how you have moved.")
        } else {
            description.to_owned()
        },
    );
}

/// `label_styles` applies to the language names and to "You", in that order.
pub fn paint_accent_map(
    ui: &mut Ui,
    regions: &[LanguageRegion],
    trajectory: &[[f32; 2]],
    height: f32,
    label_styles: [TypeStyle; 2],
) {
    let (frame, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let nearest = trajectory.last().and_then(|&position| LanguageRegion::find_nearest(regions, position));
    let nearest = nearest.map_or_else(String::new, |region| {
        format!(" You are nearest to {}.", capitalise_name(&region.language))
    });
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Map of accents.{nearest}")));

    let discs = regions
        .iter()
        .map(|region| Rect::from_center_size(region.centre.into(), Vec2::splat(2.0 * region.radius)));
    let bounds = discs
        .chain(trajectory.iter().map(|&position| Rect::from_pos(position.into())))
        .fold(Rect::NOTHING, Rect::union);
    // Use one scale for both axes, so that screen distances preserve which region is nearest.
    let scale = (frame.shrink(MARGIN).size() / bounds.size().max(Vec2::splat(0.1))).min_elem();
    let to_screen = |position: [f32; 2]| frame.center() + (Pos2::from(position) - bounds.center()) * scale;

    let (painter, palette) = (ui.painter_at(frame), Palette::from_context(ui.ctx()));
    painter.rect_filled(frame, CONTROL_RADIUS, palette.page);
    painter.rect_stroke(frame, CONTROL_RADIUS, Stroke::new(1.0, palette.line), egui::StrokeKind::Inside);
    for region in regions {
        let radius = (region.radius * scale).max(MIN_REGION_RADIUS);
        painter.circle_filled(to_screen(region.centre), radius, palette.brand.solid.gamma_multiply(0.16));
    }
    let points = trajectory.iter().map(|&position| to_screen(position)).collect_vec();
    painter.line(points.clone(), Stroke::new(2.0, palette.accented.solid));
    for (age, &point) in points.iter().rev().enumerate() {
        painter.circle_filled(
            point,
            if age == 0 { DOT_RADIUS } else { DOT_RADIUS / 2.0 },
            palette.accented.solid,
        );
    }
    let mut occupied_rects = points
        .iter()
        .map(|&point| Rect::from_center_size(point, Vec2::splat(2.0 * DOT_RADIUS)))
        .collect_vec();
    let region_labels = regions.iter().map(|region| {
        (
            to_screen(region.centre),
            capitalise_name(&region.language),
            label_styles[0],
            palette.brand.foreground,
        )
    });
    let learner_label = points.last().map(|&point| (point, "You".to_owned(), label_styles[1], palette.text));
    for (position, name, style, text_colour) in region_labels.chain(learner_label) {
        let galley = painter.layout_no_wrap(name, style.font(), text_colour);
        // Try offset positions until the label overlaps nothing.
        let step = galley.size() / 2.0 + Vec2::splat(DOT_RADIUS + 2.0);
        let candidates = [[0., 0.], [0., -1.], [0., 1.], [1., 0.], [-1., 0.], [0., -2.], [0., 2.]]
            .map(|direction| Rect::from_center_size(position + step * Vec2::from(direction), galley.size()));
        let rect = candidates
            .into_iter()
            .find(|rect| {
                frame.contains_rect(*rect) && !occupied_rects.iter().any(|other| other.intersects(*rect))
            })
            .unwrap_or(candidates[0]);
        painter.galley(rect.min, galley, text_colour);
        occupied_rects.push(rect);
    }
}

/// Capitalises the name of a language or a country for display.
pub fn capitalise_name(name: &str) -> String {
    let capitalise_word = |word: &str| match word {
        "usa" | "uk" => word.to_uppercase(),
        _ => word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect(),
    };
    name.split(' ').map(capitalise_word).join(" ")
}
