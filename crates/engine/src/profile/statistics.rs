//! Per-phone sufficient statistics of the PLP cepstra, which can be summed over recordings.

use std::{
    collections::BTreeMap,
    iter::Sum,
    ops::{AddAssign, SubAssign},
};

use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::{
    acoustic::{
        plp::{CEPSTRUM_DIM, compute_plp},
        spectrum::FRAME_SHIFT_SECONDS,
    },
    audio::Audio,
    scoring::{Assessment, RecognizedPhone},
    text::Phone,
};

/// C0 is excluded, because it depends on gain.
pub(super) const FEATURE_DIM: usize = CEPSTRUM_DIM - 1;

/// Zeroth-, first- and second-order statistics of one phone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Moments {
    pub occurrence_count: u32,
    pub frame_count: u32,
    pub sums: [f64; FEATURE_DIM],
    pub squared_sums: [f64; FEATURE_DIM],
    /// How often the phone was recognized as each other phone.
    pub confusion_counts: BTreeMap<Phone, u32>,
}

/// The statistics from which a [`Profile`](super::Profile) is estimated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhoneStatistics {
    phones: Vec<Moments>,
    speech_seconds: f64,
}

impl Default for PhoneStatistics {
    fn default() -> Self {
        PhoneStatistics { phones: vec![Moments::default(); Phone::COUNT], speech_seconds: 0.0 }
    }
}

impl PhoneStatistics {
    /// Increment whenever stored statistics must be recomputed from their recordings.
    pub const FORMAT_VERSION: u32 = 1;

    /// Accumulates over the read phones of `assessment`, except deleted ones.
    pub fn extract(audio: &Audio, assessment: &Assessment) -> Self {
        let features = compute_plp(&audio.samples);
        let to_frame_index =
            |seconds: f32| ((seconds / FRAME_SHIFT_SECONDS).round() as usize).min(features.nrows());
        let mut statistics = PhoneStatistics::default();
        for result in
            assessment.iter_read_phones().filter(|result| result.heard != Some(RecognizedPhone::Deleted))
        {
            if let Some((start, end)) = result
                .start
                .zip(result.end)
                .filter(|(start, end)| to_frame_index(*start) < to_frame_index(*end))
            {
                statistics.add_phone(
                    result.phone,
                    result.heard,
                    features.slice(s![to_frame_index(start)..to_frame_index(end), 1..]),
                );
            }
        }
        statistics
    }

    pub(super) fn add_phone(
        &mut self,
        phone: Phone,
        recognized: Option<RecognizedPhone>,
        frames: ArrayView2<f32>,
    ) {
        self.speech_seconds += f64::from(frames.nrows() as f32 * FRAME_SHIFT_SECONDS);
        let moments = &mut self.phones[phone.index()];
        moments.occurrence_count += 1;
        if let Some(RecognizedPhone::Phone(other)) = recognized {
            *moments.confusion_counts.entry(other).or_default() += 1;
        }
        moments.frame_count += frames.nrows() as u32;
        for ((_, dimension), &value) in frames.indexed_iter() {
            moments.sums[dimension] += f64::from(value);
            moments.squared_sums[dimension] += f64::from(value).powi(2);
        }
    }

    pub(super) fn get_moments(&self, phone: Phone) -> &Moments {
        &self.phones[phone.index()]
    }

    pub fn speech_seconds(&self) -> f32 {
        self.speech_seconds as f32
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("serializing numbers cannot fail")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes::<Self>(bytes).ok().filter(|statistics| statistics.phones.len() == Phone::COUNT)
    }
}

impl AddAssign<&PhoneStatistics> for PhoneStatistics {
    fn add_assign(&mut self, other: &PhoneStatistics) {
        self.speech_seconds += other.speech_seconds;
        for (total, added) in self.phones.iter_mut().zip(&other.phones) {
            total.occurrence_count += added.occurrence_count;
            total.frame_count += added.frame_count;
            for (&other, count) in &added.confusion_counts {
                *total.confusion_counts.entry(other).or_default() += count;
            }
            for dimension in 0..FEATURE_DIM {
                total.sums[dimension] += added.sums[dimension];
                total.squared_sums[dimension] += added.squared_sums[dimension];
            }
        }
    }
}

/// Removes statistics that were added earlier.
impl SubAssign<&PhoneStatistics> for PhoneStatistics {
    fn sub_assign(&mut self, other: &PhoneStatistics) {
        self.speech_seconds = (self.speech_seconds - other.speech_seconds).max(0.0);
        for (total, removed) in self.phones.iter_mut().zip(&other.phones) {
            total.occurrence_count = total.occurrence_count.saturating_sub(removed.occurrence_count);
            total.frame_count = total.frame_count.saturating_sub(removed.frame_count);
            total.confusion_counts.retain(|other, count| {
                *count = count.saturating_sub(removed.confusion_counts.get(other).copied().unwrap_or(0));
                *count > 0
            });
            for dimension in 0..FEATURE_DIM {
                total.sums[dimension] -= removed.sums[dimension];
                total.squared_sums[dimension] -= removed.squared_sums[dimension];
            }
        }
    }
}

impl Sum for PhoneStatistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = PhoneStatistics::default();
        parts.for_each(|part| total += &part);
        total
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn subtraction_reverses_addition() {
        let make_statistics = |recognized, level| {
            let mut statistics = PhoneStatistics::default();
            let frames = Array2::from_elem((4, FEATURE_DIM), level);
            statistics.add_phone(Phone::TH, Some(RecognizedPhone::Phone(recognized)), frames.view());
            statistics
        };
        let mut total: PhoneStatistics =
            [make_statistics(Phone::S, 2.0), make_statistics(Phone::F, 3.0)].into_iter().sum();
        total -= &make_statistics(Phone::F, 3.0);
        assert_eq!(total, make_statistics(Phone::S, 2.0));
    }
}
