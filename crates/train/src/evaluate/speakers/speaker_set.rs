//! The speakers that the speaker models are evaluated on, and the tables that both reports print.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    evaluate::{
        EvaluationHarness,
        statistics::{mean, pearson},
    },
    speakers::{
        features::{LabelledSpeaker, PassageSection, RatedSpeaker, SpeakerFeatureExtractor},
        space::FeatureSet,
        task::ClassificationTask,
    },
};

pub struct SpeakerSet<'a> {
    harness: &'a EvaluationHarness,
    pub extractor: SpeakerFeatureExtractor<'a>,
    pub learners: Vec<RatedSpeaker>,
    pub archive: Vec<LabelledSpeaker>,
    /// One flag per archive speaker, set for half of them.
    is_development: Vec<bool>,
}

impl<'a> SpeakerSet<'a> {
    pub fn new(harness: &'a EvaluationHarness) -> Result<Self> {
        let extractor = SpeakerFeatureExtractor::new(&harness.workspace)?;
        // Split in pairs of rows, since US natives are sampled from every second row.
        let is_development = extractor.list_archive_speakers()?.iter().map(|(row, _)| row % 4 < 2).collect();
        let (learners, archive) =
            (extractor.extract_learners()?, extractor.extract_archive_speakers(PassageSection::Whole)?);
        Ok(SpeakerSet { harness, extractor, learners, archive, is_development })
    }

    /// Whether an archive speaker is in the evaluated subset.
    pub fn includes(&self, speaker_index: usize) -> bool {
        self.harness.includes_speaker(self.is_development[speaker_index])
    }

    /// Filters `values`, one per member of `task`, to the evaluated speakers.
    pub fn select_evaluated<T>(
        &self,
        task: &ClassificationTask,
        values: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        filter_members(task, values, |speaker_index| self.includes(speaker_index))
    }

    /// Like [`SpeakerSet::select_evaluated`], for the development speakers.
    pub fn select_development<T>(
        &self,
        task: &ClassificationTask,
        values: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        filter_members(task, values, |speaker_index| self.is_development[speaker_index])
    }

    /// The true and the predicted class of each evaluated speaker.
    pub fn select_predictions(&self, task: &ClassificationTask, scores: &[Vec<f32>]) -> Vec<(usize, usize)> {
        self.select_evaluated(task, task.pair_with_predictions(scores))
    }

    /// `predict_grades` returns every learner's held-out grade.
    pub fn print_grades(
        &self,
        feature_sets: &[(&str, &FeatureSet)],
        predict_grades: impl Fn(&FeatureSet) -> Vec<f32>,
    ) {
        let pair_with_targets = |grades: Vec<f32>| {
            let cases =
                self.learners.iter().zip(grades).filter(|case| self.harness.includes_fold(case.0.fold));
            cases.map(|(learner, grade)| (learner.score, grade)).collect_vec()
        };
        let mean_squared_error =
            |pairs: &[(f32, f32)]| mean(pairs.iter().map(|(target, grade)| (target - grade).powi(2)));
        let mean_score = mean(self.learners.iter().map(|learner| learner.score)) as f32;
        let baseline = pair_with_targets(vec![mean_score; self.learners.len()]);
        println!("| Grade of {} speakers | r | 95% interval | Mean squared error |", baseline.len());
        println!("|---|---|---|---|\n| The mean mark | | | {:.1} |", mean_squared_error(&baseline));
        for (name, feature_set) in feature_sets {
            let pairs = pair_with_targets(predict_grades(feature_set));
            let r = pearson(pairs.clone());
            // Fisher's transformation.
            let [low, high] =
                [-1.96, 1.96].map(|z| (r.atanh() + z / (pairs.len() as f64 - 3.0).sqrt()).tanh());
            println!("| {name} | {r:.3} | {low:.2} to {high:.2} | {:.1} |", mean_squared_error(&pairs));
        }
    }

    pub fn print_confusion_matrix(&self, task: &ClassificationTask, scores: &[Vec<f32>]) {
        let (counts, labels) = (self.select_predictions(task, scores).into_iter().counts(), &task.labels);
        println!("\n| Spoken, then guessed | {} |\n|---|{}", labels.join(" | "), "---|".repeat(labels.len()));
        for (class, label) in labels.iter().enumerate() {
            let cells = (0..labels.len()).map(|prediction| counts.get(&(class, prediction)).unwrap_or(&0));
            println!("| {label} | {} |", cells.format(" | "));
        }
    }
}

fn filter_members<T>(
    task: &ClassificationTask,
    values: impl IntoIterator<Item = T>,
    predicate: impl Fn(usize) -> bool,
) -> Vec<T> {
    values.into_iter().zip(&task.members).filter(|case| predicate(*case.1)).map(|case| case.0).collect()
}
