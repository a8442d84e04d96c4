//! Phone-level prosodic features: energy and F0, normalized per speaker.

use crate::{
    acoustic::UtteranceFeatures,
    decoder::AlignedPhone,
    stats::{mean, median},
};

pub const PROSODY_DIM: usize = 5;

/// The speaker's reference energy and F0.
pub struct ProsodyBaseline {
    level_db: f32,
    pitch_hz: f32,
}

impl ProsodyBaseline {
    /// Takes the medians over the vowel frames of `phones`.
    pub fn new(features: &UtteranceFeatures, phones: &[&AlignedPhone]) -> Self {
        let iter_vowel_frames = || {
            phones
                .iter()
                .filter(|phone| phone.stressed_phone.phone.is_vowel())
                .flat_map(|phone| phone.frames())
        };
        let level_db = median(iter_vowel_frames().map(|frame| features.levels_db[frame]))
            .or_else(|| median(features.levels_db.iter().copied()));
        let pitch_hz = median(iter_vowel_frames().filter_map(|frame| features.pitch_hz[frame]));
        ProsodyBaseline { level_db: level_db.unwrap_or(0.0), pitch_hz: pitch_hz.unwrap_or(150.0) }
    }

    /// Returns the mean and peak relative level in dB, the fraction of voiced frames, and the mean and rise
    /// of the relative F0 in semitones.
    pub fn compute_features(&self, features: &UtteranceFeatures, phone: &AlignedPhone) -> [f32; PROSODY_DIM] {
        // Lower levels measure background noise, not the speaker.
        const MIN_RELATIVE_LEVEL_DB: f32 = -25.0;
        const MAX_PITCH_DEVIATION_SEMITONES: f32 = 9.0;
        let iter_levels = || {
            features.levels_db[phone.frames()]
                .iter()
                .map(|level| (level - self.level_db).max(MIN_RELATIVE_LEVEL_DB))
        };
        let semitones: Vec<f32> = (features.pitch_hz[phone.frames()].iter().flatten())
            .map(|hz| {
                (12.0 * (hz / self.pitch_hz).log2())
                    .clamp(-MAX_PITCH_DEVIATION_SEMITONES, MAX_PITCH_DEVIATION_SEMITONES)
            })
            .collect();
        let half = semitones.len() / 2;
        [
            mean(iter_levels()),
            iter_levels().fold(MIN_RELATIVE_LEVEL_DB, f32::max),
            semitones.len() as f32 / phone.frames().len() as f32,
            mean(semitones.iter().copied()),
            mean(semitones.iter().rev().take(half).copied()) - mean(semitones.iter().take(half).copied()),
        ]
    }
}
