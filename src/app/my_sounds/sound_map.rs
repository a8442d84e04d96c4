//! The heatmap of pairwise phone distances.

use accentor_engine::{
    profile::{MIN_COUNT_FOR_DISTANCE, Profile, get_native_relative_distance, iter_phone_pairs},
    text::{Notation, Phone},
};
use egui::Ui;

use crate::{
    app::{
        labels,
        theme::GAP_SMALL,
        widgets::{self, ColourScale, Heatmap, Severity},
    },
    coach,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum HeatmapMode {
    #[default]
    Learner,
    Native,
    Difference,
}

/// Returns a pair that was clicked and has a drill.
pub fn show(
    ui: &mut Ui,
    profile: &Profile,
    mode: &mut HeatmapMode,
    notation: Notation,
) -> Option<[Phone; 2]> {
    let mut show_mode_selector = |ui: &mut Ui| {
        widgets::show_segmented(
            ui,
            mode,
            &[
                (HeatmapMode::Learner, "Yours"),
                (HeatmapMode::Native, "Native"),
                (HeatmapMode::Difference, "Difference"),
            ],
        );
    };
    if ui.available_width() > 440.0 {
        widgets::show_left_right(ui, 36.0, show_mode_selector, |ui| {
            _ = widgets::show_heading(ui, "Sound map")
        });
    } else {
        show_mode_selector(ui);
    }
    let mode = *mode;
    let (description, gradient, end_labels) = match mode {
        HeatmapMode::Learner => (
            "Each square shows how far apart you keep two sounds.",
            colorous::VIRIDIS,
            ["Alike", "Far apart"],
        ),
        HeatmapMode::Native => {
            ("How far apart native speakers keep two sounds.", colorous::VIRIDIS, ["Alike", "Far apart"])
        }
        HeatmapMode::Difference => (
            "Orange squares are sounds that you keep closer than native speakers do.",
            colorous::PURPLE_ORANGE,
            ["Further apart", "Closer"],
        ),
    };
    ui.add_space(-GAP_SMALL);
    if mode != HeatmapMode::Native
        && iter_phone_pairs().all(|[a, b]| profile.get_relative_distance(a, b).is_none())
    {
        widgets::show_notice(
            ui,
            Severity::Info,
            "Read a few more sentences, and the squares fill in.",
            |_| {},
        );
    } else {
        widgets::show_muted(ui, format!("{description} Point at one to learn more."));
    }

    let symbols = Phone::ALL.map(|phone| notation.get_symbol(phone));
    let groups: Vec<_> = (1..Phone::COUNT)
        .filter(|&index| Phone::ALL[index].class() != Phone::ALL[index - 1].class())
        .collect();
    let missing_label = format!("Said fewer than {MIN_COUNT_FOR_DISTANCE} times");
    let heatmap = Heatmap {
        name: "Sound map. Use the arrow keys to move between pairs of sounds.",
        rows: &symbols,
        columns: &symbols,
        row_font: labels::get_symbol_font(notation),
        row_groups: &groups,
        column_groups: &groups,
        scale: ColourScale { gradient, end_labels, missing_label: &missing_label },
        value: &|row, column| compute_cell_value(profile, mode, Phone::ALL[row], Phone::ALL[column]),
        describe_cell: &|row, column| {
            describe_cell(profile, mode, [Phone::ALL[row], Phone::ALL[column]], notation)
        },
    };
    heatmap
        .show(ui)
        .map(|(row, column)| [Phone::ALL[row], Phone::ALL[column]])
        .filter(|&pair| has_drill(pair))
}

/// In `Difference` mode the scale spans a quarter to four times the native distance.
fn compute_cell_value(profile: &Profile, mode: HeatmapMode, a: Phone, b: Phone) -> Option<f32> {
    match mode {
        HeatmapMode::Learner => profile.get_relative_distance(a, b).map(widgets::distance_to_cell_value),
        HeatmapMode::Native => get_native_relative_distance(a, b).map(widgets::distance_to_cell_value),
        HeatmapMode::Difference if a == b => profile.get_relative_distance(a, b).map(|_| 0.5),
        HeatmapMode::Difference => profile.get_ratio_to_native(a, b).map(|ratio| 0.5 - ratio.log2() / 4.0),
    }
}

fn has_drill([a, b]: [Phone; 2]) -> bool {
    coach::find_drill(a, Some(b)).is_some_and(|drill| drill.phones == [a, b] || drill.phones == [b, a])
}

fn describe_cell(profile: &Profile, mode: HeatmapMode, pair: [Phone; 2], notation: Notation) -> String {
    let [a, b] = pair;
    let [first, second] = pair.map(|phone| notation.format_with_example(phone));
    if a == b {
        return format!(
            "You have said {first} {}.",
            labels::format_count(profile.get_count(a) as usize, "time")
        );
    }
    let describe_distance = |relative: f32| match relative {
        ..0.25 => "very alike",
        ..0.6 => "quite alike",
        ..1.3 => "clearly different",
        _ => "very different",
    };
    let description = match (mode, get_native_relative_distance(a, b), profile.get_relative_distance(a, b)) {
        (HeatmapMode::Native, Some(native), _) => {
            format!("For native speakers, {first} and {second} are {}.", describe_distance(native))
        }
        (HeatmapMode::Native, None, _) => format!("There is no native figure for {first} and {second}."),
        (_, _, None) => format!("There is not enough of your speech yet to compare {first} and {second}."),
        (_, _, Some(learner_distance)) => {
            let comparison = match profile.get_ratio_to_native(a, b) {
                Some(..0.5) => "much closer than a native speaker's",
                Some(..0.75) => "a little closer than a native speaker's",
                Some(..1.5) => "about as far apart as a native speaker's",
                Some(_) => "further apart than a native speaker's",
                None => describe_distance(learner_distance),
            };
            format!("Your {first} and {second} are {comparison}.")
        }
    };
    if has_drill(pair) { description + "\nClick to practise them." } else { description }
}
