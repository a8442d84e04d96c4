//! Speaker-level features, as sufficient statistics that can be summed over recordings of any texts.

use std::{
    iter::Sum,
    ops::{AddAssign, Range},
};

use itertools::Itertools;
use ndarray::{Array1, Axis, s};
use serde::{Deserialize, Serialize};

use super::{MeanAccumulator, PhoneStatistics, Profile, fluency, iter_phone_pairs};
use crate::{
    acoustic::{self, DensePosteriors, ModelError, UtteranceFeatures, plp::compute_plp},
    audio::{Audio, SAMPLE_RATE, resample},
    decoder::{Alignment, LexicalModel, LongJumpPolicy, MiscueCosts, UNIT_COUNT},
    scoring::{Assessor, acoustic_models::AcousticModels},
    text::{Phone, Transcript},
};

/// The minimum number of phones, about 15 s of speech, for speaker-level predictions.
pub const MIN_PHONE_COUNT: usize = 150;
pub const SPEAKER_FEATURE_DIM: usize = FeatureGroup::PhoneVectors.column_range().end;
/// The sample rate of the L1 classifier's training data.
const NARROWBAND_SAMPLE_RATE: u32 = 8000;
const POSTERIOR_FLOOR: f32 = 1e-7;
/// An encoder vector concatenates the outputs of two layers.
const LAYER_DIM: usize = acoustic::HIDDEN_DIM;
/// The upper layer encodes more word identity, so it generalizes less well to other texts.
const UPPER_LAYER_WEIGHT: f32 = 0.6;
/// Independent of the scorer's costs, so that tuning those does not invalidate the speaker models.
const MISCUE_COSTS: MiscueCosts = MiscueCosts {
    omission: 20.0,
    repetition: 45.0,
    insertion: 37.0,
    long_skip: 80.0,
    long_restart: 80.0,
    long_jumps: LongJumpPolicy::Anywhere,
    garbage_frame: 6.5,
    intra_word_pause: 6.0,
};

/// The blocks of the speaker feature vector, in column order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FeatureGroup {
    /// Fluency, vocabulary and simple prosody.
    Base,
    /// The log relative distance of each phone pair.
    Distances,
    /// For each phone, the native MLP's centred mean log posteriors of all units.
    Posteriors,
    /// The mean encoder vector over all phones.
    MeanVector,
    /// For each phone, the mean encoder vector reduced to a weighted sum of its two layers.
    PhoneVectors,
}

impl FeatureGroup {
    pub const fn column_range(self) -> Range<usize> {
        let (start, width) = match self {
            FeatureGroup::Base => (0, fluency::FLUENCY_FEATURE_DIM),
            FeatureGroup::Distances => {
                (FeatureGroup::Base.column_range().end, Phone::COUNT * (Phone::COUNT - 1) / 2)
            }
            FeatureGroup::Posteriors => {
                (FeatureGroup::Distances.column_range().end, Phone::COUNT * UNIT_COUNT)
            }
            FeatureGroup::MeanVector => (FeatureGroup::Posteriors.column_range().end, acoustic::ENCODER_DIM),
            FeatureGroup::PhoneVectors => {
                (FeatureGroup::MeanVector.column_range().end, Phone::COUNT * LAYER_DIM)
            }
        };
        start..start + width
    }
}

/// One speaker's accumulated statistics. Combine recordings with `+=` or `sum`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpeakerFeatureStats {
    phone_statistics: PhoneStatistics,
    /// The [`FeatureGroup::Distances`] columns stay empty, since distances are not additive.
    means: Vec<MeanAccumulator>,
}

impl Default for SpeakerFeatureStats {
    fn default() -> Self {
        SpeakerFeatureStats {
            phone_statistics: PhoneStatistics::default(),
            means: vec![MeanAccumulator::default(); SPEAKER_FEATURE_DIM],
        }
    }
}

impl SpeakerFeatureStats {
    /// Increment whenever the features change, since models trained on them become invalid.
    pub const FORMAT_VERSION: u32 = 1;

    /// Band-limits `audio` to 4 kHz first, so that wideband and telephone recordings give the same features.
    pub fn extract(assessor: &Assessor, audio: &Audio, transcript: &Transcript) -> Result<Self, ModelError> {
        let audio = Audio { samples: to_narrowband(&audio.samples) };
        let parts = SpeakerFeatureStats::extract_parts(
            assessor.acoustic_models(),
            &audio,
            &assessor.extract_features(&audio)?,
            transcript,
            1,
        )?;
        Ok(parts.into_iter().sum())
    }

    /// Splits a narrowband reading into `part_count` parts with equal numbers of alignment items, and returns
    /// the statistics of each. Uses only the native models, which were trained on no learners or ratings.
    pub fn extract_parts(
        acoustic_models: &AcousticModels,
        audio: &Audio,
        features: &UtteranceFeatures,
        transcript: &Transcript,
        part_count: usize,
    ) -> Result<Vec<Self>, ModelError> {
        let AcousticModels { lexical_model, native, .. } = acoustic_models;
        let posteriors = DensePosteriors::infer(native, lexical_model.senone_count(), features)?;
        let (items, cepstra) = (
            lexical_model.align(transcript, &posteriors.to_sparse(), Some(MISCUE_COSTS)).items,
            compute_plp(&audio.samples),
        );
        let accumulate_part = |part: usize| {
            let items =
                items[items.len() * part / part_count..items.len() * (part + 1) / part_count].to_vec();
            let (mut stats, alignment) = (SpeakerFeatureStats::default(), Alignment { items });
            stats.accumulate_means(
                FeatureGroup::Base.column_range().start,
                fluency::extract_fluency_features(features, &alignment),
            );
            for aligned in alignment.phones() {
                let (phone, frames) = (aligned.stressed_phone.phone, aligned.frames());
                let source_frames =
                    frames.clone().map(|frame| features.source_frames[frame] as usize).collect_vec();
                stats.phone_statistics.add_phone(
                    phone,
                    None,
                    cepstra.select(Axis(0), &source_frames).slice(s![.., 1..]),
                );
                stats.accumulate_posteriors(phone, lexical_model, &posteriors, frames.clone());
                stats.accumulate_encoder_vectors(phone, features, frames);
            }
            stats
        };
        Ok((0..part_count).map(accumulate_part).collect())
    }

    fn accumulate_posteriors(
        &mut self,
        phone: Phone,
        lexical_model: &LexicalModel,
        posteriors: &DensePosteriors,
        frames: Range<usize>,
    ) {
        let mut log_posteriors = Array1::<f32>::zeros(UNIT_COUNT);
        for frame in frames.clone() {
            let units = lexical_model.compute_unit_posteriors(posteriors.get_frame(frame));
            log_posteriors
                .iter_mut()
                .zip(units)
                .for_each(|(log, unit)| *log += unit.max(POSTERIOR_FLOOR).ln());
        }
        // Centre the log posteriors, since their mean depends on recording quality.
        let log_posteriors =
            (&log_posteriors - log_posteriors.sum() / UNIT_COUNT as f32) / frames.len() as f32;
        self.accumulate_values(
            FeatureGroup::Posteriors.column_range().start + phone.index() * UNIT_COUNT,
            log_posteriors,
        );
    }

    fn accumulate_encoder_vectors(
        &mut self,
        phone: Phone,
        features: &UtteranceFeatures,
        frames: Range<usize>,
    ) {
        let mean = features.compute_mean_vector(frames);
        let layers = &mean.slice(s![LAYER_DIM..]) * UPPER_LAYER_WEIGHT + mean.slice(s![..LAYER_DIM]);
        self.accumulate_values(
            FeatureGroup::PhoneVectors.column_range().start + phone.index() * LAYER_DIM,
            layers,
        );
        self.accumulate_values(FeatureGroup::MeanVector.column_range().start, mean);
    }

    fn accumulate_values(&mut self, first_column: usize, values: Array1<f32>) {
        self.accumulate_means(first_column, values.iter().map(|&sum| MeanAccumulator { sum, count: 1.0 }));
    }

    fn accumulate_means(
        &mut self,
        first_column: usize,
        increment: impl IntoIterator<Item = MeanAccumulator>,
    ) {
        self.means[first_column..].iter_mut().zip(increment).for_each(|(mean, increment)| *mean += increment);
    }

    /// Returns the number of phones accumulated.
    pub fn count_phones(&self) -> usize {
        Phone::ALL
            .iter()
            .map(|&phone| self.phone_statistics.get_moments(phone).occurrence_count as usize)
            .sum()
    }

    pub fn has_enough_speech(&self) -> bool {
        self.count_phones() >= MIN_PHONE_COUNT
    }

    /// Returns all [`SPEAKER_FEATURE_DIM`] features, including the phone distances.
    pub fn compute_features(&self) -> Vec<MeanAccumulator> {
        let (mut features, profile) = (self.means.clone(), Profile::new(&self.phone_statistics));
        for (feature, [a, b]) in
            features[FeatureGroup::Distances.column_range()].iter_mut().zip(iter_phone_pairs())
        {
            if let Some(distance) = profile.get_relative_distance(a, b).filter(|&distance| distance > 0.0) {
                let count = profile.get_count(a).min(profile.get_count(b)) as f32;
                *feature = MeanAccumulator { sum: count * distance.ln(), count };
            }
        }
        features
    }
}

/// Band-limits 16 kHz `samples` to 4 kHz by resampling to 8 kHz and back.
pub fn to_narrowband(samples: &[f32]) -> Vec<f32> {
    resample(&resample(samples, SAMPLE_RATE, NARROWBAND_SAMPLE_RATE), NARROWBAND_SAMPLE_RATE, SAMPLE_RATE)
}

impl AddAssign<&SpeakerFeatureStats> for SpeakerFeatureStats {
    fn add_assign(&mut self, other: &SpeakerFeatureStats) {
        self.phone_statistics += &other.phone_statistics;
        self.accumulate_means(0, other.means.iter().copied());
    }
}

impl Sum for SpeakerFeatureStats {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = SpeakerFeatureStats::default();
        parts.for_each(|part| total += &part);
        total
    }
}
