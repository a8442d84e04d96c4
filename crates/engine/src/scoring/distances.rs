//! KL-HMM distances from native speech. They depend on no ratings and no learner training data.

use std::collections::HashMap;

use super::{NativeDistance, acoustic_models::UtterancePosteriors};
use crate::decoder::{Alignment, PhoneDistances, WordId};

/// The mean local score of each phone of each read word, and the utterance-level means.
pub struct NativeDistances {
    pub words: HashMap<WordId, Vec<f32>>,
    pub overall: NativeDistance,
}

impl NativeDistances {
    /// `native` is the native model's alignment and `adapted` the reported one. A word read only in `adapted`
    /// is measured on that alignment and excluded from `overall`.
    pub fn new(posteriors: &UtterancePosteriors, native: &Alignment, adapted: &Alignment) -> Self {
        let compute_distance = |phone: &_| posteriors.compute_phone_distance(phone);
        let native = PhoneDistances::measure(native.read_words(), compute_distance);
        let overall = NativeDistance {
            phone_level: native.compute_phone_level_mean(),
            word_level: native.compute_word_level_mean(),
        };
        let mut words: HashMap<_, _> = native.0.into_iter().collect();
        let adapted_only_words = adapted.read_words().filter(|word| !words.contains_key(&word.id));
        words.extend(PhoneDistances::measure(adapted_only_words, compute_distance).0);
        NativeDistances { words, overall }
    }
}
