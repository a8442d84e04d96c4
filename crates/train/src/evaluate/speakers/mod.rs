//! Evaluates the speaker models (grade, first language, country) by cross-validation and on other corpora.

mod map;
pub mod published;
mod speaker_set;
mod trials;

use accentor_engine::profile::CONFIDENCE_THRESHOLD;
use anyhow::{Context, Result};
use itertools::Itertools;

use self::{
    speaker_set::SpeakerSet,
    trials::{SpeakerTrial, TrialSet},
};
use super::{
    harness::EvaluationHarness,
    statistics::{Proportion, mean, median},
};
use crate::speakers::{
    GRADE_FEATURE_SETS, ORIGIN_FEATURE_SET, build_grading_task,
    linear::{fit_ridge, predict_held_out},
    task::ClassificationTask,
    validation::AccuracyEstimate,
};

pub fn report_speakers(harness: &EvaluationHarness) -> Result<()> {
    let speaker_set = SpeakerSet::new(harness)?;
    speaker_set.print_grades(&GRADE_FEATURE_SETS, |feature_set| {
        let (space, scores) = build_grading_task(feature_set, &speaker_set.learners);
        let gram = space.compute_gram();
        predict_held_out(&gram, &gram, &scores, fit_ridge).concat()
    });

    let task = ClassificationTask::for_languages(ORIGIN_FEATURE_SET, &speaker_set.archive)
        .context("the archive is too small")?;
    println!("\n| Task | Speakers | Classes | Balanced accuracy | Beats chance |\n|---|---|---|---|---|");
    print_accuracy(&speaker_set, "First language", &task);
    for language in &task.labels {
        if let Some(countries) =
            ClassificationTask::for_countries(ORIGIN_FEATURE_SET, &speaker_set.archive, language)
        {
            print_accuracy(&speaker_set, &format!("Country, {language}"), &countries);
        }
    }
    speaker_set.print_confusion_matrix(&task, &task.held_out_scores);
    let archive = trials::run_archive_trials(&speaker_set, &task)?;
    archive.iter().for_each(print_calibration);
    print_open_set_rejection(&speaker_set, &task.labels);
    let others = trials::run_cross_corpus_trials(harness, &speaker_set, &task.train_classifier())?;
    print_cross_corpus_accuracy(&others);
    map::print_map_agreement(harness, &speaker_set, &task, &archive, &others)
}

fn print_accuracy(speaker_set: &SpeakerSet, name: &str, task: &ClassificationTask) {
    let outcomes = speaker_set.select_predictions(task, &task.held_out_scores);
    let (labels, accuracy) = (task.labels.join(", "), AccuracyEstimate::compute_balanced(&outcomes));
    println!("| {name} | {} | {labels} | {accuracy} | {} |", outcomes.len(), task.beats_chance());
}

fn print_calibration(TrialSet { name, cases }: &TrialSet) {
    let outcomes = cases.iter().map(|case| (case.class, case.predict_class())).collect_vec();
    println!("\n{name}: balanced accuracy {}\n", AccuracyEstimate::compute_balanced(&outcomes));
    println!("| Probability given | Share of guesses | Mean probability | Right |\n|---|---|---|---|");
    // Languages are weighted equally, as the probabilities assume a uniform prior.
    let sizes = cases.iter().counts_by(|case| case.class);
    let weight = |case: &SpeakerTrial| 1.0 / (sizes.len() * sizes[&case.class]) as f32;
    for (low, high) in [0.0, 0.5, CONFIDENCE_THRESHOLD, 0.9, 1.01].into_iter().tuple_windows() {
        let bin = || cases.iter().filter(|case| (low..high).contains(&case.compute_confidence()));
        let bin_weight: f32 = bin().map(weight).sum();
        let confidence = bin().map(|case| case.compute_confidence() * weight(case)).sum::<f32>() / bin_weight;
        let accuracy = bin().filter(|case| case.is_correct()).map(weight).sum::<f32>() / bin_weight;
        println!("| From {low} | {bin_weight:.2} | {confidence:.2} | {accuracy:.2} |");
    }
}

/// Leave-one-language-out: how often a speaker of an unseen language is below the confidence threshold.
fn print_open_set_rejection(speaker_set: &SpeakerSet, languages: &[String]) {
    let rejections = languages.iter().filter(|&language| language != "english").flat_map(|language| {
        let task = ClassificationTask::new(ORIGIN_FEATURE_SET, &speaker_set.archive, |speaker| {
            (speaker.language != *language).then_some(&speaker.language)
        });
        let classifier = task.map(|task| task.train_classifier());
        let unseen_speakers = speaker_set.archive.iter().enumerate();
        let unseen_speakers = unseen_speakers
            .filter(|(row, speaker)| speaker.language == *language && speaker_set.includes(*row));
        unseen_speakers.filter_map(move |(_, speaker)| {
            Some(
                classifier.as_ref()?.classify(&speaker.feature_stats.compute_features())[0].probability
                    < CONFIDENCE_THRESHOLD,
            )
        })
    });
    println!(
        "\n\"Not sure\" for {} speakers of a language left out of training",
        rejections.collect::<Proportion>()
    );
}

fn print_cross_corpus_accuracy(trials: &[TrialSet]) {
    println!("\n| Speakers | Sounds | Right | Right when sure | Mean probability |\n|---|---|---|---|---|");
    for TrialSet { name, cases } in trials {
        let accuracy: Proportion = cases.iter().map(SpeakerTrial::is_correct).collect();
        let confident_accuracy: Proportion =
            cases.iter().filter(|case| case.is_confident()).map(SpeakerTrial::is_correct).collect();
        let phone_count = median(cases.iter().map(|case| case.phone_count as f32));
        let probability = mean(cases.iter().map(SpeakerTrial::compute_confidence));
        println!("| {name} | {phone_count} | {accuracy} | {confident_accuracy} | {probability:.2} |");
    }
}
