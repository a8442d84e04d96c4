//! Speaker profiles from phone distance features (Kyriakopoulos, Gales and Knill, 2017): each phone is
//! described by its symmetric KL divergence from the others. Also speaker grading and L1 identification.
//!
//! docs/profile.md and docs/speaker-models.md give the methods and their measurements.

mod accent_map;
mod feature_stats;
mod fluency;
mod gaussian;
mod grade;
mod linear;
mod mean;
mod mergers;
mod origin;
mod reference;
mod statistics;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::gaussian::Gaussian;
pub use self::{
    accent_map::{AccentMap, AccentMapData, LanguageRegion},
    feature_stats::{FeatureGroup, MIN_PHONE_COUNT, SPEAKER_FEATURE_DIM, SpeakerFeatureStats, to_narrowband},
    gaussian::MIN_COUNT_FOR_DISTANCE,
    grade::Grades,
    linear::{Classifier, LinearModel, Prediction, compute_deviations, softmax},
    mean::MeanAccumulator,
    mergers::{CONFUSABLE_PAIRS, MIN_COUNT_FOR_MERGER},
    origin::{
        AbstentionReason, CONFIDENCE_THRESHOLD, CountryClassifier, ORIGIN_FILE, OriginModel, OriginModelData,
        OriginPrediction,
    },
    reference::{NativeReference, get_native_relative_distance},
    statistics::PhoneStatistics,
};
use crate::{stats::median, text::Phone};

/// With fewer phones, the median distance depends more on which phones occurred than on the speaker.
const MIN_PHONES_FOR_MEDIAN: usize = 8;

/// One speaker's matrix of distances between phones.
#[derive(Clone, Debug)]
pub struct Profile {
    statistics: PhoneStatistics,
    distances: Vec<Vec<Option<f32>>>,
    median_distance: Option<f32>,
}

impl Profile {
    pub fn new(statistics: &PhoneStatistics) -> Self {
        let gaussians = gaussian::fit_gaussians(statistics);
        let distance =
            |a: &Option<Gaussian>, b: &Option<Gaussian>| Some(a.as_ref()?.compute_symmetric_kl(b.as_ref()?));
        let distances =
            gaussians.iter().map(|a| gaussians.iter().map(|b| distance(a, b)).collect_vec()).collect_vec();
        let pair_distances = iter_phone_pairs().filter_map(|[a, b]| distances[a.index()][b.index()]);
        let has_enough_phones = gaussians.iter().flatten().count() >= MIN_PHONES_FOR_MEDIAN;
        let median_distance =
            median(pair_distances).filter(|&median_distance| has_enough_phones && median_distance > 0.0);
        Profile { statistics: statistics.clone(), distances, median_distance }
    }

    pub fn speech_seconds(&self) -> f32 {
        self.statistics.speech_seconds()
    }

    /// Returns the number of occurrences of `phone`.
    pub fn get_count(&self, phone: Phone) -> u32 {
        self.statistics.get_moments(phone).occurrence_count
    }

    /// The symmetric KL divergence between two phones' Gaussians.
    pub fn get_distance(&self, a: Phone, b: Phone) -> Option<f32> {
        self.distances[a.index()][b.index()]
    }

    /// The matrix of [`Profile::get_distance`], in the order of [`Phone::ALL`].
    pub fn distances(&self) -> &[Vec<Option<f32>>] {
        &self.distances
    }

    /// Divides the distance by the speaker's median distance, which removes much speaker and channel
    /// variation.
    pub fn get_relative_distance(&self, a: Phone, b: Phone) -> Option<f32> {
        Some(self.get_distance(a, b)? / self.median_distance?)
    }
}

/// Iterates over all unordered pairs of distinct phones.
pub fn iter_phone_pairs() -> impl Iterator<Item = [Phone; 2]> {
    Phone::ALL.into_iter().array_combinations()
}
