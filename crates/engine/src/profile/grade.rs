//! Speaker-level proficiency grading by linear regression on features pooled over all recordings.

use std::sync::LazyLock;

use serde::Serialize;

use super::{LinearModel, SpeakerFeatureStats};

/// In the order of the fields of [`Grades`].
static MODELS: LazyLock<[LinearModel; 4]> = LazyLock::new(|| {
    postcard::from_bytes(crate::embedded::SPEAKER_GRADE_MODEL).expect("a test reads the embedded file")
});

/// The predicted mean human rating of the speaker's sentences, from 0 to 100, for each feature set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Grades {
    pub base: f32,
    pub distances: f32,
    pub both: f32,
    /// Uses both feature sets and the phone posteriors; the most accurate of the four.
    pub overall: f32,
}

impl Grades {
    /// Returns `None` if `stats` has fewer than [`MIN_PHONE_COUNT`](super::MIN_PHONE_COUNT) phones.
    pub fn predict(stats: &SpeakerFeatureStats) -> Option<Self> {
        let features = stats.has_enough_speech().then(|| stats.compute_features())?;
        let [base, distances, both, overall] =
            MODELS.each_ref().map(|model| model.predict(&features)[0].clamp(0.0, 100.0));
        Some(Grades { base, distances, both, overall })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_match_feature_dim_and_empty_stats_give_none() {
        assert!(MODELS.iter().all(|model| model.has_valid_dimensions() && model.outputs.len() == 1));
        assert_eq!(Grades::predict(&SpeakerFeatureStats::default()), None);
    }
}
