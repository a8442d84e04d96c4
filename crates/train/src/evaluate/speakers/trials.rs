//! The first-language classifier's scores on held-out speech.

use accentor_engine::profile::{CONFIDENCE_THRESHOLD, Classifier, SpeakerFeatureStats, softmax};
use anyhow::{Context, Result};
use itertools::Itertools;

use super::speaker_set::SpeakerSet;
use crate::{
    evaluate::EvaluationHarness,
    map_with_progress,
    speakers::{
        ORIGIN_FEATURE_SET,
        features::{LabelledSpeaker, PassageSection},
        task::ClassificationTask,
        validation::{argmax, fit_calibration_scale},
    },
};

/// About 90 seconds of each held-out native speaker.
const UTTERANCES_PER_NATIVE: usize = 14;

pub struct TrialSet {
    pub name: &'static str,
    pub cases: Vec<SpeakerTrial>,
}

pub struct SpeakerTrial {
    /// The index of the speaker's true language.
    pub class: usize,
    /// One logit per language.
    pub scores: Vec<f32>,
    pub phone_count: usize,
}

impl SpeakerTrial {
    pub fn predict_class(&self) -> usize {
        argmax(&self.scores)
    }

    pub fn is_correct(&self) -> bool {
        self.predict_class() == self.class
    }

    /// The probability of the predicted class.
    pub fn compute_confidence(&self) -> f32 {
        softmax(&self.scores)[self.predict_class()]
    }

    pub fn is_confident(&self) -> bool {
        self.compute_confidence() >= CONFIDENCE_THRESHOLD
    }
}

/// Trials on the whole paragraph, and on each half with a classifier trained on the other. The calibration
/// scale is fitted on the development speakers' whole paragraphs; production fits it on all speakers.
pub fn run_archive_trials(speaker_set: &SpeakerSet, task: &ClassificationTask) -> Result<Vec<TrialSet>> {
    let calibration_scale = fit_calibration_scale(
        speaker_set.select_development(task, task.held_out_scores.iter().zip(&task.classes)).into_iter(),
    );
    let build_trials = |speakers: &[LabelledSpeaker], scores: &[Vec<f32>]| {
        let build_trial = |(&member, &class, scores): (&usize, &usize, &Vec<f32>)| SpeakerTrial {
            class,
            scores: scores.iter().map(|score| score * calibration_scale).collect(),
            phone_count: speakers[member].feature_stats.count_phones(),
        };
        speaker_set
            .select_evaluated(task, itertools::izip!(&task.members, &task.classes, scores).map(build_trial))
    };
    let halves = [
        speaker_set.extractor.extract_archive_speakers(PassageSection::FirstHalf)?,
        speaker_set.extractor.extract_archive_speakers(PassageSection::SecondHalf)?,
    ];
    let mut cross_text_trials = Vec::new();
    for (training_half, test_half) in halves.iter().circular_tuple_windows() {
        let task = ClassificationTask::for_languages(ORIGIN_FEATURE_SET, training_half)
            .context("the archive is too small")?;
        cross_text_trials.extend(build_trials(test_half, &task.score_other_recordings(test_half)));
    }
    Ok(vec![
        TrialSet { name: "The paragraph", cases: build_trials(&speaker_set.archive, &task.held_out_scores) },
        TrialSet { name: "Unmet halves", cases: cross_text_trials },
    ])
}

/// The classifier was trained on neither corpus, nor on any of their sentences.
pub fn run_cross_corpus_trials(
    harness: &EvaluationHarness,
    speaker_set: &SpeakerSet,
    classifier: &Classifier,
) -> Result<Vec<TrialSet>> {
    let build_trial_set = |name, language: &str, speakers: Vec<&SpeakerFeatureStats>| {
        let class = classifier.labels.iter().position(|label| label == language);
        let class = class.with_context(|| format!("the archive has too few speakers of {language}"))?;
        let build_trial = |feature_stats: &SpeakerFeatureStats| SpeakerTrial {
            class,
            scores: classifier.linear.predict(&feature_stats.compute_features()),
            phone_count: feature_stats.count_phones(),
        };
        Ok(TrialSet { name, cases: speakers.into_iter().map(build_trial).collect() })
    };
    let learners = speaker_set.learners.iter().filter(|learner| harness.includes_fold(learner.fold));
    let (children, adults): (Vec<_>, Vec<_>) = learners.partition(|learner| learner.is_child);

    let natives = harness.load_natives()?;
    let natives = natives.chunk_by(|a, b| a.speaker == b.speaker).collect_vec();
    let natives = map_with_progress("Natives", &natives, |utterances| {
        speaker_set.extractor.extract_narrowband(&utterances[..UTTERANCES_PER_NATIVE.min(utterances.len())])
    })?;
    let totals: Vec<SpeakerFeatureStats> =
        natives.iter().map(|recording_stats| recording_stats.iter().cloned().sum()).collect();
    let minimal_chunks =
        natives.iter().flat_map(|recording_stats| split_into_minimal_chunks(recording_stats)).collect_vec();
    [
        build_trial_set(
            "Mandarin adults",
            "mandarin",
            adults.iter().map(|adult| &adult.feature_stats).collect(),
        ),
        build_trial_set(
            "The same, ten sentences at a time",
            "mandarin",
            adults.iter().flat_map(|adult| &adult.halves).collect(),
        ),
        build_trial_set(
            "Mandarin children",
            "mandarin",
            children.iter().map(|child| &child.feature_stats).collect(),
        ),
        build_trial_set("LibriSpeech readers", "english", totals.iter().collect()),
        build_trial_set(
            "The same, as soon as there is enough speech",
            "english",
            minimal_chunks.iter().collect(),
        ),
        build_trial_set("The same, one recording at a time", "english", natives.iter().flatten().collect()),
    ]
    .into_iter()
    .collect()
}

fn split_into_minimal_chunks(recording_stats: &[SpeakerFeatureStats]) -> Vec<SpeakerFeatureStats> {
    let mut chunk = SpeakerFeatureStats::default();
    let accumulate = |stats| {
        chunk += stats;
        chunk.has_enough_speech().then(|| std::mem::take(&mut chunk))
    };
    recording_stats.iter().filter_map(accumulate).collect()
}
