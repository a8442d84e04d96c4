//! Channel simulation for data augmentation: gain, bandwidth, codec, noise and reverberation. Only
//! `Silence` shifts the signal in time.

use std::f32::consts::TAU;

use accentor_engine::{
    audio::{Audio, SAMPLE_RATE, resample},
    profile::to_narrowband,
};
use anyhow::Result;
use opus_pure::{Application, MAX_PACKET_BYTES, OpusDecoder, OpusEncoder};
use rand::prelude::*;
use rand_distr::StandardNormal;
use serde::Serialize;

/// A channel effect. It seeds the synthetic utterances, so reordering variants changes the training data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Channel {
    /// Attenuation in decibels, followed by 16-bit quantisation.
    Quiet(f32),
    /// Band-limiting to an 8 kHz sample rate.
    Narrow,
    /// An Opus round trip at this bitrate, in bits per second.
    Opus(i32),
    /// Stationary noise at an SNR of `decibels_down`, with a power spectrum of `1 / f^tilt` (1 is pink).
    Noise { decibels_down: f32, tilt: f32 },
    /// Early reflections, followed by a two-pole high-pass filter at `cutoff_hz`.
    Room { echoes: usize, cutoff_hz: f32 },
    /// This many seconds of low-level noise as padding at each end.
    Silence(usize),
}

impl Channel {
    pub fn apply(self, mut samples: Vec<f32>, rng: &mut SmallRng) -> Result<Vec<f32>> {
        let sample_count = samples.len();
        match self {
            Channel::Quiet(decibels) => {
                let gain = decibels_to_amplitude(-decibels) * 32768.0;
                samples.iter_mut().for_each(|sample| *sample = (*sample * gain).round() / 32768.0);
            }
            Channel::Narrow => samples = to_narrowband(&samples),
            Channel::Opus(bitrate) => samples = apply_opus_codec(samples, bitrate)?,
            Channel::Noise { decibels_down, tilt } => {
                let noise = generate_coloured_noise(sample_count, tilt, rng);
                let gain =
                    compute_rms(&samples) / compute_rms(&noise) * decibels_to_amplitude(-decibels_down);
                samples.iter_mut().zip(noise).for_each(|(sample, noise)| *sample += gain * noise);
            }
            Channel::Room { echoes, cutoff_hz } => {
                let direct = samples.clone();
                for _ in 0..echoes {
                    let delay: usize = rng.random_range(80..1400);
                    let gain = rng.random_range(-0.7..0.7) * (-(delay as f32) / 1200.0).exp();
                    samples
                        .iter_mut()
                        .skip(delay)
                        .zip(&direct)
                        .for_each(|(sample, echo)| *sample += gain * echo);
                }
                for _pole in 0..2 {
                    samples = samples
                        .iter()
                        .zip(apply_low_pass(&samples, cutoff_hz))
                        .map(|(sample, low_band)| sample - low_band)
                        .collect();
                }
            }
            Channel::Silence(seconds) => {
                let padding: Vec<f32> =
                    (0..seconds * SAMPLE_RATE as usize).map(|_| rng.random_range(-1e-4..1e-4)).collect();
                return Ok([&padding[..], &samples, &padding].concat());
            }
        }
        samples.resize(sample_count, 0.0);
        Ok(samples)
    }
}

/// Speed perturbation by resampling to `percent` of the original speed. It scales pitch and formants too,
/// so faster speech approximates a child's.
pub fn perturb_speed(samples: &[f32], percent: u32) -> Vec<f32> {
    resample(samples, SAMPLE_RATE / 100 * percent, SAMPLE_RATE)
}

/// Applies `channels` in order.
pub fn apply_channels(channels: &[Channel], samples: Vec<f32>, rng: &mut SmallRng) -> Result<Audio> {
    Ok(Audio { samples: channels.iter().try_fold(samples, |samples, channel| channel.apply(samples, rng))? })
}

fn decibels_to_amplitude(decibels: f32) -> f32 {
    10f32.powf(decibels / 20.0)
}

fn compute_rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).sqrt()
}

fn apply_low_pass(samples: &[f32], cutoff_hz: f32) -> impl Iterator<Item = f32> {
    let alpha = 1.0 - (-TAU * cutoff_hz / SAMPLE_RATE as f32).exp();
    samples.iter().scan(0.0, move |level, sample| {
        *level += alpha * (sample - *level);
        Some(*level)
    })
}

/// Sums low-passed white noise with cutoffs two octaves apart, which approximates a constant spectral slope.
fn generate_coloured_noise(sample_count: usize, tilt: f32, rng: &mut SmallRng) -> Vec<f32> {
    let white: Vec<f32> = rng.sample_iter(StandardNormal).take(sample_count).collect();
    let mut noise = vec![0.0; sample_count];
    for cutoff_hz in [30f32, 120.0, 480.0, 1920.0, 7680.0] {
        let gain = cutoff_hz.powf(-tilt / 2.0);
        noise.iter_mut().zip(apply_low_pass(&white, cutoff_hz)).for_each(|(sum, shelf)| *sum += gain * shelf);
    }
    noise
}

fn apply_opus_codec(mut samples: Vec<f32>, bitrate: i32) -> Result<Vec<f32>> {
    const OPUS_FRAME_SAMPLES: usize = 320;
    let mut encoder = OpusEncoder::new(SAMPLE_RATE as i32, 1, Application::Voip)?;
    encoder.bitrate_bps = bitrate;
    let mut decoder = OpusDecoder::new(SAMPLE_RATE as i32, 1)?;
    let delay = encoder.lookahead();
    samples.resize((samples.len() + delay).next_multiple_of(OPUS_FRAME_SAMPLES), 0.0);
    let mut packet = vec![0; MAX_PACKET_BYTES];
    for block in samples.as_chunks_mut::<OPUS_FRAME_SAMPLES>().0 {
        let byte_count = encoder.encode(block, OPUS_FRAME_SAMPLES, &mut packet)?;
        decoder.decode(&packet[..byte_count], OPUS_FRAME_SAMPLES, block)?;
    }
    Ok(samples.split_off(delay))
}
