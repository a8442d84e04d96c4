//! The panel in which a teacher overrides the grades of one word.

use accentor_engine::{
    scoring::{Grade, WordStatus},
    text::Notation,
};
use egui::{Frame, Key, Panel, Popup, Ui};

use super::loaded_submission::LoadedSubmission;
use crate::{
    app::{
        class::components::show_menu,
        labels::{format_phone_label, get_grade_label},
        player::Player,
        theme::{GAP, GAP_SMALL, Palette},
        widgets::{self, Button, Icon},
    },
    review::is_word_correct,
};

pub fn show(
    ui: &mut Ui,
    player: &mut Player,
    notation: Notation,
    loaded: &mut LoadedSubmission,
    shortcuts_enabled: bool,
) {
    if shortcuts_enabled && !Popup::is_any_open(ui.ctx()) && ui.input(|input| input.key_pressed(Key::Escape))
    {
        loaded.selected_word = None;
    }
    let Some(index) = loaded
        .selected_word
        .filter(|&index| loaded.marked_assessment.words[index].status != WordStatus::Inserted)
    else {
        return;
    };
    Panel::bottom("inspector").frame(Frame::new().fill(Palette::from_context(ui.ctx()).card)).show(
        ui,
        |ui| {
            widgets::show_column(ui, 1.5 * GAP, |ui| {
                let mut is_close_clicked = false;
                let show_close_button = |ui: &mut Ui| {
                    is_close_clicked =
                        Button::quiet("Close the word").icon_only(Icon::CLOSE).small().clicked(ui)
                };
                widgets::show_left_right(ui, 38.0, show_close_button, |ui| {
                    show_word(ui, player, loaded, index)
                });
                if loaded.marked_assessment.words[index].status == WordStatus::Read {
                    ui.horizontal_wrapped(|ui| {
                        ui.spacing_mut().item_spacing.x = GAP_SMALL;
                        (0..loaded.marked_assessment.words[index].phones.len())
                            .for_each(|phone| show_phone(ui, loaded, index, phone, notation));
                    });
                }
                loaded.selected_word.take_if(|_| is_close_clicked);
            });
        },
    );
}

fn show_word(ui: &mut Ui, player: &mut Player, loaded: &mut LoadedSubmission, index: usize) {
    let word = &loaded.marked_assessment.words[index];
    if Button::secondary("Hear the word").icon_only(Icon::PLAY).enabled(word.start.is_some()).clicked(ui) {
        loaded.play_word(player, index);
    }
    widgets::show_heading(ui, &word.text);
    ui.add_space(GAP);
    let (original_assessment, marks) = (&loaded.recording.assessment, &mut loaded.recording.marks);
    let error_label = match original_assessment.words[index].status {
        WordStatus::Omitted if word.audio_missing => "No sound",
        WordStatus::Omitted => "Skipped",
        _ => "Misread",
    };
    let mut counts_as_correct = is_word_correct(&loaded.marked_assessment, marks, index);
    if widgets::show_segmented(ui, &mut counts_as_correct, &[(true, "Correct"), (false, error_label)]) {
        marks.set_word_mark(original_assessment, index, Some(counts_as_correct));
    }
    let phones = 0..word.phones.len();
    let is_marked = marks.get_word_mark(original_assessment, index).is_some()
        || phones.clone().any(|phone| marks.get_phone_mark(original_assessment, index, phone).is_some());
    if is_marked && Button::quiet("Undo my marks").icon(Icon::RETRY).small().clicked(ui) {
        marks.set_word_mark(original_assessment, index, None);
        phones.for_each(|phone| marks.set_phone_mark(original_assessment, index, phone, None));
    }
}

fn show_phone(ui: &mut Ui, loaded: &mut LoadedSubmission, word: usize, index: usize, notation: Notation) {
    let phone = &loaded.marked_assessment.words[word].phones[index];
    let (original_assessment, marks) = (&loaded.recording.assessment, &mut loaded.recording.marks);
    let label =
        format!("{}  {}", notation.get_symbol(phone.to_stressed_phone()), get_grade_label(phone.grade));
    let button = Button::graded(label, phone.grade).small();
    let name =
        format!("Grade of sound {}, {}", index + 1, notation.format_with_example(phone.to_stressed_phone()));
    show_menu(ui, button.accessible_label(name), |ui| {
        let original = &original_assessment.words[word].phones[index];
        widgets::show_caption(ui, format_phone_label(original, notation));
        for grade in [Grade::Good, Grade::Accented, Grade::Wrong] {
            if Button::row(ui, get_grade_label(grade))
                .accessible_label(format!("Mark as {}", get_grade_label(grade)))
                .selected(grade == phone.grade)
                .clicked(ui)
            {
                marks.set_phone_mark(original_assessment, word, index, Some(grade));
                ui.close();
            }
        }
    });
}
