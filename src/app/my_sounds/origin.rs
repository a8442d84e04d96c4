//! First-language (L1) identification for the learner. It runs only on request and is never saved.

use accentor_engine::{
    profile::{
        AbstentionReason, Grades, LanguageRegion, OriginModel, OriginPrediction, Prediction,
        SpeakerFeatureStats,
    },
    setup::Progress,
    text::{Transcript, UserDictionary},
};
use egui::Ui;
use itertools::Itertools;

use super::context::MySoundsContext;
use crate::{
    app::{
        engine::Engine,
        job::{BoxError, Job},
        theme::{GAP, Palette, TypeStyle},
        widgets::{self, Button, Icon, capitalise_name},
    },
    store::{AttemptId, Store},
};

/// The history is split into at most this many periods, each a point of the trajectory.
const MAX_PERIODS: usize = 5;
/// The number of phones analysed per period, which is about a minute of speech.
const PHONES_PER_PERIOD: usize = 600;
const MAX_DISPLAYED_LANGUAGES: usize = 3;

#[derive(Default)]
pub struct OriginCard {
    prediction_job: Job<OriginResult>,
    result: Option<OriginResult>,
}

struct OriginResult {
    /// From the latest period.
    origin: OriginPrediction,
    grade: Option<f32>,
    /// In chronological order.
    trajectory: Vec<[f32; 2]>,
    regions: Vec<LanguageRegion>,
}

impl OriginCard {
    pub fn show(&mut self, ui: &mut Ui, context: &mut MySoundsContext) {
        if !OriginModel::is_available() {
            return;
        }
        let new_result = context.notices.poll_job(&mut self.prediction_job);
        if new_result.is_some() {
            // This is the last card on the page and is about to grow, so scroll it to the top.
            ui.scroll_to_cursor(Some(egui::Align::TOP));
        }
        self.result = new_result.or(self.result.take());
        if let Some(progress) = self.prediction_job.progress() {
            return widgets::show_progress_card(ui, "Listening to your readings", progress);
        }
        widgets::show_card(ui, |ui| {
            let (is_shown, mut is_clicked) = (self.result.is_some(), false);
            let button = if is_shown {
                Button::quiet("Hide the guess")
            } else {
                Button::secondary("Guess my language").icon(Icon::SPARKLE)
            };
            widgets::show_left_right(
                ui,
                38.0,
                |ui| is_clicked = button.clicked(ui),
                |ui| _ = widgets::show_heading(ui, "Your accent"),
            );
            match &self.result {
                Some(result) => result.show(ui),
                None => {
                    _ = widgets::show_muted(
                        ui,
                        "Accentor can guess your first language from your readings. It is only a guess, and it never changes a score.",
                    )
                }
            }
            if is_clicked && self.result.take().is_none() {
                let (store, engine, dictionary) = (
                    context.services.store.clone(),
                    context.services.engine.clone(),
                    context.dictionary.clone(),
                );
                let attempts = context.user.history.attempts().iter().map(|attempt| {
                    (attempt.id, attempt.phones.iter().map(|summary| usize::from(summary.count)).sum())
                });
                let periods = sample_periods(&attempts.collect_vec());
                self.prediction_job.start(&context.services.ctx, move |progress| {
                    analyse_periods(&store, &engine, &dictionary, &periods, progress)
                });
            }
        });
    }
}

/// Splits chronological `(id, phone_count)` pairs into periods, and returns the last attempts of each.
fn sample_periods<Id: Copy>(attempts: &[(Id, usize)]) -> Vec<Vec<Id>> {
    let total: usize = attempts.iter().map(|attempt| attempt.1).sum();
    let period_length = total.div_ceil((total / PHONES_PER_PERIOD).clamp(1, MAX_PERIODS)).max(1);
    let (mut periods, mut later_phone_count) = (vec![Vec::new(); MAX_PERIODS + 1], 0);
    for &(id, phone_count) in attempts.iter().rev() {
        if later_phone_count % period_length < PHONES_PER_PERIOD {
            periods[later_phone_count / period_length].push(id);
        }
        later_phone_count += phone_count;
    }
    periods.into_iter().filter(|period| !period.is_empty()).rev().collect()
}

fn analyse_periods(
    store: &Store,
    engine: &Engine,
    dictionary: &UserDictionary,
    periods: &[Vec<AttemptId>],
    progress: &Progress,
) -> Result<OriginResult, BoxError> {
    let (scorer, model) =
        (engine.get_scorer(progress)?, OriginModel::load()?.ok_or("This copy has no model of accents.")?);
    progress.begin_stage("", periods.iter().flatten().count() as u64);
    let (mut period_stats, mut trajectory) = (SpeakerFeatureStats::default(), Vec::new());
    for period in periods {
        period_stats = SpeakerFeatureStats::default();
        for &id in period {
            if progress.is_cancelled() {
                return Err("Cancelled.".into());
            }
            let attempt = store.load_attempt(id)?;
            let transcript = Transcript::parse_with_dictionary(
                &attempt.assessment.text,
                attempt.conditions.settings.accent,
                dictionary,
            )?;
            period_stats += &scorer.compute_feature_stats(&attempt.audio, &transcript)?;
            progress.advance(1);
        }
        trajectory
            .extend(period_stats.has_enough_speech().then_some(model.predict(&period_stats)?.embedding));
    }
    Ok(OriginResult {
        origin: model.predict(&period_stats)?,
        grade: Grades::predict(&period_stats).map(|grades| grades.overall),
        trajectory,
        regions: model.regions().to_vec(),
    })
}

impl OriginResult {
    fn show(&self, ui: &mut Ui) {
        if self.origin.abstention == Some(AbstentionReason::TooLittleSpeech) {
            widgets::show_muted(ui, "Not sure yet. Read a few more sentences, then ask again.");
        } else if ui.available_width() > 600.0 {
            widgets::show_split(
                ui,
                260.0,
                |ui| self.show_predictions(ui),
                |ui| widgets::show_accent_map(ui, &self.regions, &self.trajectory),
            );
        } else {
            self.show_predictions(ui);
            widgets::show_accent_map(ui, &self.regions, &self.trajectory);
        }
        let known_languages = self.regions.iter().map(|region| capitalise_name(&region.language)).join(", ");
        widgets::show_caption(
            ui,
            format!(
                "Accentor knows only these first languages: {known_languages}. If yours is another, the guess will be wrong."
            ),
        );
    }

    fn show_predictions(&self, ui: &mut Ui) {
        let OriginPrediction { languages, abstention, countries, countries_beat_chance, .. } = &self.origin;
        ui.label(TypeStyle::Strong.text(match abstention {
            Some(_) => "Not sure: no language fits clearly.".to_owned(),
            None => format!("You sound most like a speaker of {}.", capitalise_name(&languages[0].label)),
        }));
        let likely = languages
            .iter()
            .take(MAX_DISPLAYED_LANGUAGES)
            .filter(|prediction| prediction.probability >= 0.01);
        likely.for_each(|prediction| show_probability(ui, prediction));
        if *countries_beat_chance {
            ui.add_space(GAP);
            ui.label(TypeStyle::Strong.text("Perhaps from"));
            show_probability(ui, &countries[0]);
            let others =
                countries[1..].iter().map(|prediction| capitalise_name(&prediction.label)).join(", ");
            widgets::show_caption(ui, format!("The only others it knows: {others}."));
        }
        if let Some(grade) = self.grade {
            ui.add_space(GAP);
            widgets::show_score_bar(ui, "Overall grade, lately", &format!("{grade:.0}"), grade);
        }
    }
}

fn show_probability(ui: &mut Ui, prediction: &Prediction) {
    let (name, percent) = (capitalise_name(&prediction.label), (100.0 * prediction.probability).min(99.0));
    widgets::show_left_right(
        ui,
        20.0,
        |ui| _ = widgets::show_caption(ui, format!("{percent:.0}%")),
        |ui| _ = ui.label(&name),
    );
    ui.add_space(-GAP);
    widgets::show_bar(ui, &name, prediction.probability, Palette::from_context(ui.ctx()).brand.solid);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_history_is_sampled_evenly_up_to_latest_attempt() {
        let make_history =
            |attempt_count| (1..=attempt_count).map(|id| (id, PHONES_PER_PERIOD / 2)).collect_vec();
        assert_eq!(sample_periods(&make_history(1)), [[1]]);
        assert_eq!(
            sample_periods(&make_history(1000)),
            [200, 400, 600, 800, 1000].map(|last| [last, last - 1])
        );
    }

    #[test]
    fn short_attempts_do_not_form_a_separate_period() {
        assert_eq!(sample_periods(&[(1, 600), (2, 600), (3, 3), (4, 3)]), [vec![1], vec![4, 3, 2]]);
    }
}
