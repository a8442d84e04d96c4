//! The feedback under a scored text: scores, advice and the Details view.

use std::cell::Cell;

use accentor_engine::scoring::WordStatus;
use egui::{Margin, Ui};
use itertools::Itertools;

use super::{
    action::PractiseAction,
    advice::show_advice_list,
    attempt::{AttemptView, SaveState},
    context::PractiseContext,
    exercise::Exercise,
};
use crate::app::{
    player::{PlaybackSource, Player},
    theme::{GAP, GAP_SMALL, Palette},
    widgets::{self, Button, Icon, Severity},
};

const SCORE_CARD_WIDTH: f32 = 212.0;

pub fn show(
    ui: &mut Ui,
    exercise: &mut Exercise,
    is_details_open: &mut bool,
    context: &mut PractiseContext,
) -> Option<PractiseAction> {
    let attempt_view = exercise.attempt_view.as_mut()?;
    widgets::show_transient(ui, |ui| {
        let SaveState::Failed(error) = &attempt_view.save_state else { return };
        let mut should_retry = false;
        widgets::show_notice(ui, Severity::Error, &format!("This reading is not saved. {error}"), |ui| {
            should_retry = Button::primary("Save again")
                .small()
                .enabled(!attempt_view.save_job.is_running())
                .clicked(ui);
        });
        if should_retry {
            attempt_view.retry_save(context.services, context.user);
        }
    });
    for warning in &attempt_view.attempt.assessment.warnings {
        widgets::show_notice(ui, Severity::Warning, &warning.message, |_| {});
    }
    let advice = attempt_view.get_advice(context.preferences.notation).to_vec();
    let mut expanded_advice = attempt_view.expanded_advice;
    let mut action = None;
    let (exercise_ref, attempt_view) = (&*exercise, exercise.attempt_view.as_ref()?);
    let score_card_bottom = Cell::new(0.0);
    let score_column = |ui: &mut Ui| {
        widgets::show_card(ui, |ui| {
            show_scores(ui, attempt_view);
            score_card_bottom.set(ui.min_rect().bottom());
        })
    };
    let advice_column = |ui: &mut Ui| {
        action = widgets::show_card(ui, |ui| {
            let action = show_advice_list(
                ui,
                exercise_ref,
                &advice,
                &mut expanded_advice,
                context.preferences.notation,
                context.player,
            );
            ui.expand_to_include_y(score_card_bottom.get().max(ui.min_rect().bottom()));
            action
        });
        show_differences(ui, exercise_ref, context.player);
    };
    widgets::show_responsive_split(ui, SCORE_CARD_WIDTH, score_column, advice_column);

    let attempt_view = exercise.attempt_view.as_mut()?;
    attempt_view.expanded_advice = expanded_advice;
    ui.add_space(-GAP_SMALL);
    widgets::make_card_frame(ui).inner_margin(Margin::same(8)).show(ui, |ui| {
        let icon = if *is_details_open { Icon::DOWN } else { Icon::RIGHT };
        let was_toggled = Button::row(ui, "Details: sound wave and melody").icon(icon).clicked(ui);
        *is_details_open ^= was_toggled;
        attempt_view.needs_scroll_to_details |= was_toggled;
        if !*is_details_open {
            return;
        }
        attempt_view.request_details(&exercise.transcript, exercise.model_reading.as_ref(), context.services);
        match attempt_view
            .details
            .as_mut()
            .map(|details| details.show(ui, context.preferences.notation, context.player.get_playhead()))
        {
            Some(Some(seconds)) => context.player.play_recording(&attempt_view.attempt.audio, Some(seconds)),
            Some(None) => {}
            None => _ = ui.vertical_centered(|ui| ui.spinner()),
        }
        if attempt_view.details.is_some() && std::mem::take(&mut attempt_view.needs_scroll_to_details) {
            ui.scroll_to_rect(ui.min_rect().expand(GAP), None);
        }
    });
    action
}

fn show_scores(ui: &mut Ui, attempt_view: &AttemptView) {
    let assessment = &attempt_view.attempt.assessment;
    let Some(scores) = assessment.scores else { return };
    let palette = Palette::from_context(ui.ctx());
    ui.vertical_centered(|ui| {
        widgets::show_score_dial(ui, "Accent", scores.accent, 118.0);
        if let Some(change) = &attempt_view.change {
            // Subtract rounded scores, so that the difference matches the two numbers displayed.
            let points = scores.accent.round() - (scores.accent - change.accent_delta).round();
            let (text, tone) = match points {
                1.0.. => (format!("+{points} since last time"), palette.good),
                ..=-1.0 => (format!("−{} since last time", -points), palette.accented),
                _ => ("Same as last time".to_owned(), palette.brand),
            };
            widgets::show_pill(ui, &text, tone);
        }
    });
    for (name, score) in
        [("Sounds", scores.accuracy), ("Fluency", scores.fluency), ("Melody", scores.prosody)]
    {
        widgets::show_score_bar(ui, name, &format!("{score:.0}"), score);
    }
    let read_count = assessment.words.iter().filter(|word| word.status == WordStatus::Read).count();
    let skipped_count = assessment.words.iter().filter(|word| word.is_skipped()).count();
    widgets::show_score_bar(
        ui,
        "Words read",
        &format!("{read_count} / {}", read_count + skipped_count),
        scores.completeness,
    );
}

/// Lists the words that differ most from the teacher's recording.
fn show_differences(ui: &mut Ui, exercise: &Exercise, player: &mut Player) {
    let Some(attempt_view) = &exercise.attempt_view else { return };
    let Some(comparison) = &attempt_view.comparison else { return };
    widgets::show_card(ui, |ui| {
        widgets::show_heading(ui, "Beside your teacher");
        let words = comparison.find_differing_words(&attempt_view.attempt.assessment);
        if words.is_empty() {
            widgets::show_muted(ui, "No word stands out. Your reading is close to the recording.");
            return;
        }
        widgets::show_muted(ui, "These words differ most from the recording. Click one to hear both.");
        ui.horizontal_wrapped(|ui| {
            // Sort short words last: they differ most often but are the least instructive.
            let get_word = |index: &usize| &attempt_view.attempt.assessment.words[*index];
            let words = words.into_iter().unique_by(|index| &get_word(index).text);
            for index in words.sorted_by_key(|index| get_word(index).phones.len() < 3).take(8) {
                let text = &get_word(&index).text;
                if Button::secondary(text)
                    .accessible_label(format!("Compare {text}"))
                    .icon(Icon::COMPARE)
                    .small()
                    .clicked(ui)
                {
                    exercise.play_word(index, PlaybackSource::Both, player);
                }
            }
        });
    });
}
