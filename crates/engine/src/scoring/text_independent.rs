//! Text-independent accent scoring: linear regression on mean-pooled encoder features.
//!
//! Scoring against an ASR transcript overrates a weak speaker, whose errors are transcribed as other words,
//! and underrates a good one where ASR is wrong. This estimate has neither bias, so spontaneous speech gets
//! the mean of the two scores.

use ndarray::{Array1, ArrayView1};

use super::Scores;
use crate::acoustic::{ENCODER_DIM, UtteranceFeatures};

/// [`ENCODER_DIM`] regression weights, followed by the intercept.
pub struct TextIndependentScorer(pub Vec<f32>);

impl TextIndependentScorer {
    pub fn load_built_in() -> Self {
        TextIndependentScorer(
            postcard::from_bytes(crate::embedded::TEXT_INDEPENDENT_MODEL)
                .expect("the embedded model is valid"),
        )
    }

    /// Mean-pools all encoder vectors of the utterance. Shape: `[ENCODER_DIM]`.
    pub fn pool_features(features: &UtteranceFeatures) -> Array1<f32> {
        let mut sum = Array1::zeros(ENCODER_DIM);
        (0..features.vector_count()).for_each(|index| sum += &features.get_vectors(index..index + 1).row(0));
        sum / features.vector_count().max(1) as f32
    }

    /// Moves `scores.accent` halfway to this model's estimate. `scores.accuracy`, which largely determines
    /// the accent score, is shifted by the same amount.
    pub fn blend_scores(&self, scores: Scores, features: &UtteranceFeatures) -> Scores {
        let estimate = Self::pool_features(features).dot(&ArrayView1::from(&self.0[..ENCODER_DIM]))
            + self.0[ENCODER_DIM];
        let shift = (estimate.clamp(0.0, 100.0) - scores.accent) / 2.0;
        Scores {
            accent: scores.accent + shift,
            accuracy: (scores.accuracy + shift).clamp(0.0, 100.0),
            ..scores
        }
    }
}
