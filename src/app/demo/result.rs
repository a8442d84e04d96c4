//! The result steps: graded phones and the distance heatmap.

use accentor_engine::{
    profile::{MIN_COUNT_FOR_DISTANCE, get_native_relative_distance},
    text::{Notation, Phone},
};
use egui::{Label, Rect, RichText, Ui, vec2};
use itertools::Itertools;

use super::{
    components::{self, SMALL_FONT_SIZE, show_paragraph},
    pipeline::{DemoResult, LexicalModelKind},
};
use crate::app::{
    labels,
    theme::{self, DARK, GAP_HUGE, GAP_LARGE},
    widgets::{self, ColourScale, Heatmap},
};

const LOWER_HEIGHT: f32 = 128.0;
const DIAL_SIZE: f32 = 132.0;
const WORST_PHONES_WIDTH: f32 = 240.0;
/// More would make the cells too small to see.
const MAX_HEATMAP_PHONES: usize = 12;

pub fn show_grades(ui: &mut Ui, result: &mut DemoResult, model: LexicalModelKind, playhead: Option<f32>) {
    let (upper, lower) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().bottom() - LOWER_HEIGHT);
    components::show_in_rect(ui, upper, |ui| {
        ui.set_clip_rect(upper.expand(4.0));
        result.transcript_view.set_max_height(upper.height());
        result.transcript_view.show(ui, Notation::Ipa, playhead)
    });
    let (dial, right_of_dial) = lower.split_left_right_at_x(lower.left() + DIAL_SIZE + GAP_HUGE);
    let (advice, worst_phones_rect) =
        right_of_dial.split_left_right_at_x(right_of_dial.right() - WORST_PHONES_WIDTH);
    if let Some(scores) = result.assessment.scores {
        components::show_in_rect(ui, dial, |ui| {
            widgets::show_score_dial(ui, "Accent", scores.accent, DIAL_SIZE)
        });
    }
    components::show_in_rect(
        ui,
        advice.shrink2(vec2(0.0, 6.0)).with_max_x(advice.right() - GAP_HUGE),
        |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            match &result.advice {
                Some(advice) => show_paragraph(ui, &advice.diagnosis, &advice.remedy),
                None => show_paragraph(ui, "Well done!", "Every sound was clear."),
            }
        },
    );
    components::show_in_rect(ui, worst_phones_rect.shrink2(vec2(0.0, 6.0)), |ui| {
        show_worst_phones(ui, result, model)
    });
}

fn show_worst_phones(ui: &mut Ui, result: &DemoResult, model: LexicalModelKind) {
    let trellis = model.get_trellis(&result.trace);
    let phones = result
        .transcript_view
        .words()
        .iter()
        .flat_map(|word| word.phones().iter().map(move |phone| (word, phone)));
    let measured = phones.filter_map(|(word, phone)| {
        Some((trellis.compute_distance(result.get_frame_range(phone)?)?, word, phone))
    });
    ui.spacing_mut().item_spacing.y = 2.0;
    let heading = format!("Furthest by {}", labels::get_label(&LexicalModelKind::ALL, model));
    ui.add(Label::new(RichText::new(heading).font(components::small_font()).color(DARK.muted)).truncate());
    for (distance, word, phone) in measured.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(3) {
        let to_bold_text = |text: String| RichText::new(text).font(theme::bold_font(SMALL_FONT_SIZE + 3.0));
        widgets::show_left_right(
            ui,
            26.0,
            |ui| _ = ui.label(to_bold_text(format!("{distance:.1}"))),
            |ui| {
                _ = ui.add(
                    Label::new(to_bold_text(format!("{} in “{}”", phone.ipa, word.bare_text()))).truncate(),
                )
            },
        );
    }
}

pub fn show_heatmaps(ui: &mut Ui, result: &DemoResult) {
    let profile = &result.profile;
    let has_distances = |phone: &Phone| profile.get_relative_distance(*phone, *phone).is_some();
    let has_no_distances = !Phone::ALL.iter().any(has_distances);
    let candidates = Phone::ALL.into_iter().filter(|phone| has_no_distances || has_distances(phone));
    let phones = candidates
        .sorted_by_key(|&phone| std::cmp::Reverse(profile.get_count(phone)))
        .take(MAX_HEATMAP_PHONES)
        .sorted()
        .collect_vec();
    let symbols = phones.iter().map(|phone| phone.ipa()).collect_vec();
    let area = ui.max_rect();
    let side = area.height() - 52.0;
    let visitor_distance = |a, b| profile.get_relative_distance(a, b);
    let distances: [&dyn Fn(Phone, Phone) -> Option<f32>; 2] =
        [&visitor_distance, &get_native_relative_distance];
    let maps = ["This reading", "Native speakers"].into_iter().zip(distances);
    let scale =
        ColourScale { gradient: colorous::VIRIDIS, end_labels: ["Alike", "Far apart"], missing_label: "" };
    for (index, (name, distance)) in maps.enumerate() {
        let corner = area.min + vec2(index as f32 * (side + GAP_LARGE), 0.0);
        let heatmap = Heatmap {
            name,
            rows: &symbols,
            columns: &symbols,
            row_font: theme::phonetic_font,
            row_groups: &[],
            column_groups: &[],
            scale,
            value: &|row, column| distance(phones[row], phones[column]).map(widgets::distance_to_cell_value),
            describe_cell: &|row, column| {
                [row, column].map(|index| Notation::Ipa.format_with_example(phones[index])).join(" and ")
            },
        };
        components::show_in_rect(ui, Rect::from_min_size(corner, vec2(side, area.height())), |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.vertical_centered(|ui| {
                ui.label(RichText::new(name).font(theme::bold_font(SMALL_FONT_SIZE + 3.0)))
            });
            heatmap.show_grid(ui, egui::Vec2::splat(side), side, SMALL_FONT_SIZE);
        });
    }
    let pairs = phones.iter().copied().array_combinations();
    let closest = pairs
        .filter_map(|[a, b]| Some((profile.get_relative_distance(a, b)?, [a, b])))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    let text_rect =
        area.with_min_x(area.left() + 2.0 * (side + GAP_LARGE) + GAP_LARGE).with_min_y(area.top() + 48.0);
    components::show_in_rect(ui, text_rect, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        if let Some((_, pair)) = closest {
            let [first, second] = pair.map(|phone| Notation::Ipa.format_with_example(phone));
            show_paragraph(ui, "Most alike here", &format!("{first} and\n{second}"));
        } else {
            show_paragraph(
                ui,
                "Too few sounds",
                &format!("A sound counts once it is said {MIN_COUNT_FOR_DISTANCE} times."),
            );
        }
        ui.add_space(GAP_LARGE);
        show_paragraph(ui, "Dark means alike", "Bright squares are sounds that are kept far apart.");
        ui.add_space(GAP_LARGE);
        show_paragraph(ui, "Only a sketch", "The full map of 39 sounds takes a minute or two of speech.");
    });
}
