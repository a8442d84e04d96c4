//! A speaker classification task: by first language or by country.

use accentor_engine::profile::{Classifier, SpeakerFeatureStats};
use itertools::Itertools;
use ndarray::Array2;
use rand::prelude::*;

use super::{
    features::LabelledSpeaker,
    linear::{fit_lda, predict_held_out},
    space::{FeatureSet, FeatureSpace},
    validation::{AccuracyEstimate, argmax, fit_calibration_scale},
};
use crate::corpora::FOLD_COUNT;

/// A language or a country with fewer speakers is excluded.
pub const MIN_CLASS_SPEAKERS: usize = 2 * FOLD_COUNT;

pub struct ClassificationTask {
    pub labels: Vec<String>,
    /// The indices of the included speakers.
    pub members: Vec<usize>,
    pub classes: Vec<usize>,
    /// Each member's scores from a classifier that was fitted without them.
    pub held_out_scores: Vec<Vec<f32>>,
    pub space: FeatureSpace,
    gram: Array2<f32>,
}

impl ClassificationTask {
    /// None unless two labels have enough speakers.
    pub fn new(
        feature_set: &FeatureSet,
        speakers: &[LabelledSpeaker],
        get_label: impl Fn(&LabelledSpeaker) -> Option<&String>,
    ) -> Option<Self> {
        let sizes = speakers.iter().filter_map(&get_label).counts().into_iter();
        let labels = sizes
            .filter(|size| size.1 >= MIN_CLASS_SPEAKERS)
            .map(|size| size.0.clone())
            .sorted()
            .collect_vec();
        let member_classes = (0..speakers.len())
            .filter_map(|member| Some((member, labels.binary_search(get_label(&speakers[member])?).ok()?)));
        let (members, classes): (Vec<_>, Vec<_>) = member_classes.unzip();
        (labels.len() > 1).then(|| {
            let space = FeatureSpace::new(feature_set, &select_feature_stats(speakers, &members));
            let gram = space.compute_gram();
            let held_out_scores = predict_held_out(&gram, &gram, &classes, fit_lda);
            ClassificationTask { labels, members, classes, held_out_scores, space, gram }
        })
    }

    pub fn for_languages(feature_set: &FeatureSet, speakers: &[LabelledSpeaker]) -> Option<Self> {
        ClassificationTask::new(feature_set, speakers, |speaker| Some(&speaker.language))
    }

    pub fn for_countries(
        feature_set: &FeatureSet,
        speakers: &[LabelledSpeaker],
        language: &str,
    ) -> Option<Self> {
        ClassificationTask::new(feature_set, speakers, |speaker| {
            speaker.country.as_ref().filter(|_| speaker.language == language)
        })
    }

    /// The held-out scores of other recordings of the same speakers.
    pub fn score_other_recordings(&self, other_recordings: &[LabelledSpeaker]) -> Vec<Vec<f32>> {
        let cross_gram =
            self.space.compute_cross_gram(&select_feature_stats(other_recordings, &self.members));
        predict_held_out(&self.gram, &cross_gram, &self.classes, fit_lda)
    }

    /// Each member's true class, and the class predicted from `scores`.
    pub fn pair_with_predictions(&self, scores: &[Vec<f32>]) -> Vec<(usize, usize)> {
        self.classes.iter().copied().zip(scores.iter().map(|scores| argmax(scores))).collect()
    }

    pub fn compute_accuracy(&self) -> AccuracyEstimate {
        AccuracyEstimate::compute_balanced(&self.pair_with_predictions(&self.held_out_scores))
    }

    /// Whether accuracy exceeds chance by twice the 95% margin, which is four standard errors.
    pub fn beats_chance(&self) -> bool {
        let AccuracyEstimate { value, margin } = self.compute_accuracy();
        value - 2.0 * margin > 1.0 / self.labels.len() as f32
    }

    pub fn fit_calibration(&self) -> f32 {
        fit_calibration_scale(self.held_out_scores.iter().zip(&self.classes))
    }

    pub fn train_classifier(&self) -> Classifier {
        let linear =
            self.space.to_linear_model(&fit_lda(self.gram.view(), &self.classes), self.fit_calibration());
        Classifier { labels: self.labels.clone(), linear }
    }
}

fn select_feature_stats<'a>(
    speakers: &'a [LabelledSpeaker],
    members: &[usize],
) -> Vec<&'a SpeakerFeatureStats> {
    members.iter().map(|&member| &speakers[member].feature_stats).collect()
}

/// The row indices of each class.
pub struct BalancedSampler(pub Vec<Vec<usize>>);

impl BalancedSampler {
    pub fn new(classes: &[usize]) -> Self {
        let groups = (0..classes.len()).into_group_map_by(|&row| classes[row]);
        BalancedSampler(groups.into_iter().sorted().map(|group| group.1).collect())
    }

    /// Samples a class uniformly, and then a row of that class.
    pub fn sample_row(&self, rng: &mut SmallRng) -> usize {
        *self.0.choose(rng).and_then(|rows| rows.choose(rng)).expect("every class has rows")
    }
}
