//! Linear regression and softmax classification on speaker features, for grading and L1 identification.

use serde::{Deserialize, Serialize};

use super::{MeanAccumulator, SPEAKER_FEATURE_DIM};

/// The weight of a feature's prior mean, in observations.
const PRIOR_COUNT: f32 = 3.0;

/// An affine map from a contiguous range of the speaker features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinearModel {
    /// The index of the first input feature.
    pub first_column: usize,
    /// The value assumed for each feature without observations.
    pub prior_means: Vec<f32>,
    /// The weights and the bias of each output.
    pub outputs: Vec<(Vec<f32>, f32)>,
}

impl LinearModel {
    /// Returns one value per output. `features` is the whole speaker feature vector.
    pub fn predict(&self, features: &[MeanAccumulator]) -> Vec<f32> {
        let deviations = compute_deviations(&features[self.first_column..], &self.prior_means);
        let output = |(weights, bias): &(Vec<f32>, f32)| {
            weights.iter().zip(&deviations).map(|(weight, value)| weight * value).sum::<f32>() + bias
        };
        self.outputs.iter().map(output).collect()
    }

    pub(super) fn has_valid_dimensions(&self) -> bool {
        self.first_column.saturating_add(self.prior_means.len()) <= SPEAKER_FEATURE_DIM
            && self.outputs.iter().all(|output| output.0.len() == self.prior_means.len())
    }
}

/// Returns each feature's mean minus its prior mean, shrunk towards zero when it has few observations.
pub fn compute_deviations(features: &[MeanAccumulator], prior_means: &[f32]) -> Vec<f32> {
    let deviation = |(mean, prior_mean): (&MeanAccumulator, &f32)| {
        (mean.sum - mean.count * prior_mean) / (mean.count + PRIOR_COUNT)
    };
    features.iter().zip(prior_means).map(deviation).collect()
}

/// A class label with its posterior probability.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    pub label: String,
    pub probability: f32,
}

/// A linear softmax classifier.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classifier {
    pub labels: Vec<String>,
    /// Outputs one logit per label, under a uniform prior.
    pub linear: LinearModel,
}

impl Classifier {
    /// Returns all labels by descending probability.
    pub fn classify(&self, features: &[MeanAccumulator]) -> Vec<Prediction> {
        self.rank_labels(&self.linear.predict(features))
    }

    pub(super) fn rank_labels(&self, logits: &[f32]) -> Vec<Prediction> {
        let make_prediction =
            |(label, probability): (&String, f32)| Prediction { label: label.clone(), probability };
        let mut predictions: Vec<Prediction> =
            self.labels.iter().zip(softmax(logits)).map(make_prediction).collect();
        predictions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        predictions
    }

    pub(super) fn is_consistent(&self) -> bool {
        self.labels.len() > 1
            && self.labels.len() == self.linear.outputs.len()
            && self.linear.has_valid_dimensions()
    }
}

pub fn softmax(logits: &[f32]) -> Vec<f32> {
    let max_logit = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - max_logit).exp()).sum();
    logits.iter().map(|logit| (logit - max_logit).exp() / total).collect()
}
