//! The main card: the transcript with its playback and recording controls.

use accentor_engine::{scoring::Status, text::Notation};
use egui::{ScrollArea, Ui, vec2};

use super::{action::PractiseAction, exercise::Exercise, keyboard, word_menu::WordMenu};
use crate::{
    app::{
        player::{PlaybackSource, Player},
        recording::LiveRecording,
        theme::{GAP, GAP_LARGE, GAP_SMALL, Palette, TypeStyle},
        widgets::{self, Button, Icon, Severity, WordSelection},
    },
    device::get_input_advice,
};

const STATUS_HEIGHT: f32 = 26.0;
/// The fraction of the viewport that a key scrolls by, so that the current line stays visible.
const SCROLL_FRACTION: f32 = 0.6;

#[derive(Default)]
pub struct TranscriptCard {
    menu: Option<WordMenu>,
    needs_scroll_to_top: bool,
}

impl TranscriptCard {
    /// Closes the word menu and scrolls to the first line.
    pub fn reset(&mut self) {
        *self = TranscriptCard { menu: None, needs_scroll_to_top: true };
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        exercise: &mut Exercise,
        recording: Option<&mut LiveRecording>,
        is_scoring: bool,
        notation: Notation,
        player: &mut Player,
    ) -> Option<PractiseAction> {
        let view_height = ui.clip_rect().height();
        let is_recording = recording.is_some();
        let is_busy = is_recording || is_scoring;
        widgets::show_card(ui, |ui| {
            let padding = ((view_height - 700.0) * 0.12).clamp(0.0, 40.0).round();
            ui.add_space(padding);
            // A long text scrolls inside the card, so that the controls and the score stay visible.
            let shows_result = exercise.should_show_result(is_busy);
            let reserved_height = if shows_result { 400.0 } else { 290.0 };
            let max_height = (view_height - reserved_height).max(220.0_f32.min(view_height - 130.0));
            let mut scroll = ScrollArea::vertical()
                .id_salt(&exercise.transcript.text)
                .max_height(max_height)
                .min_scrolled_height(max_height);
            if std::mem::take(&mut self.needs_scroll_to_top) {
                scroll = scroll.vertical_scroll_offset(0.0);
            }
            let scroll_output = scroll.content_margin(4).show(ui, |ui| {
                ui.scroll_with_delta(vec2(
                    0.0,
                    -SCROLL_FRACTION * max_height * keyboard::consume_scroll_direction(ui),
                ));
                exercise.get_transcript_view(shows_result).show(ui, notation, player.get_playhead())
            });
            let (selection, overflows) = (scroll_output.inner, scroll_output.content_size.y > max_height);
            let mut action = None;
            self.menu.take_if(|menu| selection.is_none() && !menu.show(ui, exercise, player, &mut action));
            if let Some(selection) = selection.filter(|_| !is_busy) {
                self.handle_selection(selection, exercise, player);
            }
            ui.add_space(padding * 0.7);
            let is_record_clicked = show_controls(ui, exercise, is_recording, is_scoring, player);
            let is_cancelled = match recording {
                Some(recording) => show_recording_status(ui, recording),
                None if is_scoring => show_busy_status(ui, "Checking your sounds…"),
                None => {
                    show_idle_status(ui, exercise, overflows);
                    false
                }
            };
            ui.add_space(padding * 0.3 - GAP_SMALL);
            action
                .or(is_record_clicked.then_some(PractiseAction::ToggleRecording))
                .or(is_cancelled.then_some(PractiseAction::Cancel))
        })
    }

    fn handle_selection(&mut self, selection: WordSelection, exercise: &Exercise, player: &mut Player) {
        self.menu = None;
        if let Some(phone) = selection.phone {
            return exercise.play_phone(selection.word, phone, player);
        }
        let was_spoken =
            exercise.get_word(selection.word).and_then(|word| word.result.as_ref()?.start).is_some();
        exercise.play_word(
            selection.word,
            if was_spoken { PlaybackSource::Recording } else { PlaybackSource::Model },
            player,
        );
        self.menu = Some(WordMenu::new(selection));
    }
}

/// Returns whether Record or Stop was pressed.
fn show_controls(
    ui: &mut Ui,
    exercise: &Exercise,
    is_recording: bool,
    is_scoring: bool,
    player: &mut Player,
) -> bool {
    let is_compact = ui.available_width() < 610.0;
    let has_attempt = exercise.attempt_view.is_some();
    let mut show_play_button = |ui: &mut Ui, label: &str, icon, tooltip: &str, source, width: f32| {
        let is_playing = player.source() == Some(source);
        let needs_attempt = matches!(source, PlaybackSource::Recording | PlaybackSource::Both);
        let button =
            Button::secondary(label).icon(if is_playing { Icon::STOP } else { icon }).hide_label(is_compact);
        let button = button.min_width(if is_compact { 0.0 } else { width });
        let response = ui.add(button.enabled(!is_recording && (has_attempt || !needs_attempt)));
        if response.on_hover_text(tooltip).clicked() {
            if is_playing { player.stop() } else { exercise.play_text(source, player) }
        }
    };
    let mut is_clicked = false;
    widgets::show_centred_row(ui, "controls", 54.0, |ui| {
        ui.spacing_mut().item_spacing.x = if is_compact { GAP_SMALL } else { GAP };
        let model_tooltip = if exercise.model_reading.is_some() {
            "Your teacher's recording (L)"
        } else {
            "The model voice (L)"
        };
        show_play_button(
            ui,
            "Slow",
            Icon::SLOW,
            "The model voice, slowly (S)",
            PlaybackSource::SlowModel,
            92.0,
        );
        show_play_button(ui, "Listen", Icon::SPEAKER, model_tooltip, PlaybackSource::Model, 104.0);
        let gap = if is_compact { 0.0 } else { GAP };
        ui.add_space(gap);
        let button = match (is_recording, has_attempt) {
            (true, _) => Button::danger("Stop").icon(Icon::STOP),
            (false, true) => Button::primary("Try again").icon(Icon::MICROPHONE),
            (false, false) => Button::primary("Record").icon(Icon::MICROPHONE),
        };
        is_clicked =
            button.large().min_width(if is_compact { 140.0 } else { 168.0 }).enabled(!is_scoring).clicked(ui);
        ui.add_space(gap);
        show_play_button(ui, "Mine", Icon::PLAY, "Play my reading (M)", PlaybackSource::Recording, 104.0);
        show_play_button(ui, "Both", Icon::COMPARE, "The model, then mine (B)", PlaybackSource::Both, 92.0);
    });
    is_clicked
}

/// Returns whether Cancel was pressed.
pub fn show_recording_status(ui: &mut Ui, recording: &mut LiveRecording) -> bool {
    let input = recording.get_input_state();
    let mut is_cancelled = false;
    widgets::show_centred_row(ui, "listening", STATUS_HEIGHT, |ui| {
        recording.meter.show(ui, &input);
        let message = if input.duration_seconds == 0.0 { "One moment…" } else { "Listening…" };
        widgets::show_caption(ui, message);
        is_cancelled = ui.link(TypeStyle::Small.text("Cancel")).clicked();
    });
    if let Some(problem) = input.problem {
        widgets::show_notice(ui, Severity::Warning, &get_input_advice(problem), |_| {});
    }
    is_cancelled
}

/// Returns whether Cancel was pressed.
pub fn show_busy_status(ui: &mut Ui, message: &str) -> bool {
    let mut is_cancelled = false;
    widgets::show_centred_row(ui, "scoring", STATUS_HEIGHT, |ui| {
        ui.add(egui::Spinner::new().size(16.0).color(Palette::from_context(ui.ctx()).brand.solid));
        widgets::show_caption(ui, message);
        is_cancelled = ui.link(TypeStyle::Small.text("Cancel")).clicked();
    });
    is_cancelled
}

pub fn show_hint(ui: &mut Ui, message: &str) {
    ui.vertical_centered(|ui| {
        ui.set_min_height(STATUS_HEIGHT);
        ui.add_space(GAP_SMALL);
        widgets::show_caption(ui, message);
    });
}

/// `overflows` is whether the text is taller than the card.
fn show_idle_status(ui: &mut Ui, exercise: &Exercise, overflows: bool) {
    let Some(attempt_view) = &exercise.attempt_view else {
        let has_guessed_word = exercise.transcript.iter_primary_words().any(|word| word.is_oov);
        let message = match has_guessed_word {
            true => "A dotted word is not in the dictionary. Click it to check how it is said.",
            false if overflows => "Press Space and read aloud. The ↓ key shows more of the text.",
            false => "Press Space and read aloud. It stops by itself.",
        };
        return show_hint(ui, message);
    };
    let assessment = &attempt_view.attempt.assessment;
    if assessment.status == Status::Scored {
        let is_wide = ui.available_width() > 560.0;
        widgets::show_centred_row(ui, "legend", STATUS_HEIGHT, |ui| {
            widgets::show_grade_legend(ui);
            if is_wide {
                ui.add_space(GAP_LARGE);
                widgets::show_caption(ui, "Click a word or a sound to hear it.");
            }
        });
    }
    let rejection_message = match assessment.status {
        Status::Scored => None,
        Status::NoSpeech if attempt_view.problem.is_some() => None,
        Status::NoSpeech => Some("No speech was heard. Press Try again, then read the words aloud."),
        Status::DifferentText => {
            Some("That sounded like different words. Read the text above, or choose Own text.")
        }
        Status::Error => assessment.message.as_deref(),
    };
    for text in rejection_message.into_iter().chain(attempt_view.problem.map(get_input_advice).as_deref()) {
        widgets::show_notice(ui, Severity::Warning, text, |_| {});
    }
}
