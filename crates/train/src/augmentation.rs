//! Data augmentation of corpus utterances: speed perturbation and channel effects.

use std::ops::Range;

use accentor_engine::{acoustic::UtteranceFeatures, audio::SAMPLE_RATE};
use anyhow::Result;
use rand::prelude::*;

use super::{
    Workspace,
    channel::{Channel, apply_channels, perturb_speed},
    corpora::Utterance,
};

/// The clean recording and three augmented ones.
pub const LEARNER_VERSION_COUNT: usize = 4;

/// An utterance with a speed factor and a chain of channel effects.
pub struct AugmentedUtterance<'a> {
    pub utterance: &'a Utterance,
    cache_key: String,
    speed_percent: u32,
    channels: Vec<Channel>,
}

impl<'a> AugmentedUtterance<'a> {
    pub fn with_channels(utterance: &'a Utterance, suffix: &str, channels: &[Channel]) -> Self {
        AugmentedUtterance {
            utterance,
            cache_key: format!("{}.{suffix}", utterance.id),
            speed_percent: 100,
            channels: channels.to_vec(),
        }
    }

    pub fn clean(utterance: &'a Utterance) -> Self {
        AugmentedUtterance::with_channels(utterance, "clean", &[])
    }

    /// Native speech is plentiful, so each utterance is used in one version only.
    pub fn for_native(utterance: &'a Utterance, workspace: &Workspace) -> Self {
        let rng = &mut workspace.create_rng(("native augmentation", &utterance.id));
        let speed_percent =
            if rng.random_bool(0.3) { [90, 110, 115, 120, 125][rng.random_range(0..5)] } else { 100 };
        let channels = sample_channels([0.17, 0.22, 0.22, 0.06], rng);
        AugmentedUtterance {
            speed_percent,
            ..AugmentedUtterance::with_channels(utterance, "augmented", &channels)
        }
    }

    pub fn for_learner(utterance: &'a Utterance, version: usize, workspace: &Workspace) -> Self {
        let probabilities = match version {
            0 => return AugmentedUtterance::clean(utterance),
            1 => [0.1, 0.15, 1.0, 0.0],
            2 => [0.1, 1.0, 0.0, 0.0],
            _ => [0.7, 0.0, 0.0, 0.4],
        };
        let rng = &mut workspace.create_rng(("learner augmentation", &utterance.id, version));
        let suffix = format!("augmented{version}");
        let channels = sample_channels(probabilities, rng);
        AugmentedUtterance {
            speed_percent: [95, 100, 105][rng.random_range(0..3)],
            ..AugmentedUtterance::with_channels(utterance, &suffix, &channels)
        }
    }

    pub fn cache_key(&self) -> &str {
        &self.cache_key
    }

    /// The samples after speed perturbation and before the channel effects.
    pub fn load_source_samples(&self) -> Result<Vec<f32>> {
        Ok(perturb_speed(&self.utterance.load_audio()?.samples, self.speed_percent))
    }

    /// Maps a time range in the augmented audio to a sample range in the original recording.
    pub fn to_original_samples(&self, seconds: Range<f32>) -> Range<usize> {
        // A frame's timestamp is its centre.
        const HALF_FRAME_SECONDS: f32 = 0.005;
        let rate = (SAMPLE_RATE / 100 * self.speed_percent) as f32;
        let [start, end] =
            [seconds.start, seconds.end].map(|time| ((time - HALF_FRAME_SECONDS) * rate) as usize);
        start..end
    }

    pub fn extract_features(&self, workspace: &Workspace) -> Result<UtteranceFeatures> {
        workspace.load_or_extract_features(&self.cache_key, || {
            let rng = &mut workspace.create_rng(&self.cache_key);
            apply_channels(&self.channels, self.load_source_samples()?, rng)
        })
    }
}

/// `probabilities` are those of reverberation, noise, 8 kHz sampling and Opus, in that order.
pub fn sample_channels(probabilities: [f64; 4], rng: &mut SmallRng) -> Vec<Channel> {
    let channels = [
        Channel::Room { echoes: rng.random_range(2..9), cutoff_hz: rng.random_range(40.0..300.0) },
        Channel::Noise { decibels_down: rng.random_range(12.0..30.0), tilt: rng.random_range(0.0..1.8) },
        Channel::Narrow,
        Channel::Opus(rng.random_range(10_000..24_000)),
        Channel::Quiet(rng.random_range(0.0..30.0)),
    ];
    let probabilities = probabilities.into_iter().chain([0.2]);
    channels
        .into_iter()
        .zip(probabilities)
        .filter(|&(_, probability)| rng.random_bool(probability))
        .map(|(channel, _)| channel)
        .collect()
}
