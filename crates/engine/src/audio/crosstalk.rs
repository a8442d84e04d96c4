//! Tells whether a channel has a sound source of its own, or only picks up another channel's.
//!
//! A second microphone on one speaker gives the first one's spectrogram, scaled in each band, slightly
//! delayed, and with reverberation and steady noise. Energy that this model does not predict comes from
//! another source.

use std::f32::consts::PI;

use itertools::Itertools;
use realfft::RealFftPlanner;

const WINDOW_SAMPLES: usize = 512;
const HOP_SAMPLES: usize = 256;
/// Bands of 125 Hz, from 125 Hz to 4 kHz.
const BINS_PER_BAND: usize = 4;
const BAND_COUNT: usize = 31;
const MAX_DELAY_FRAMES: usize = 2;
/// The power that remains after one frame, at a reverberation time of one second.
const REVERBERATION_DECAY: f32 = 0.8;
/// The factor by which the power must exceed the prediction: 9 dB.
const MIN_EXCESS_RATIO: f32 = 8.0;
const MIN_UNPREDICTED_FRACTION: f32 = 0.1;

/// The power of each frame, for each band.
pub struct Spectrogram(Vec<Vec<f32>>);

impl Spectrogram {
    pub fn new(samples: &[f32]) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(WINDOW_SAMPLES);
        let (mut input, mut spectrum) = (fft.make_input_vec(), fft.make_output_vec());
        let hann = |index| (PI * index as f32 / WINDOW_SAMPLES as f32).sin().powi(2);
        let window = (0..WINDOW_SAMPLES).map(hann).collect_vec();
        let mut bands = vec![Vec::new(); BAND_COUNT];
        for frame in samples.windows(WINDOW_SAMPLES).step_by(HOP_SAMPLES) {
            for (input, sample, weight) in itertools::izip!(&mut input, frame, &window) {
                *input = sample * weight;
            }
            fft.process(&mut input, &mut spectrum).expect("the FFT allocated both buffers");
            for (band, bins) in bands.iter_mut().zip(spectrum.chunks(BINS_PER_BAND).skip(1)) {
                band.push(bins.iter().map(|bin| bin.norm_sqr()).sum());
            }
        }
        Spectrogram(bands)
    }

    /// `reference` is another channel of the same recording.
    pub fn has_source_absent_from(&self, reference: &Spectrogram) -> bool {
        let total: f32 = self.0.iter().map(|band| band.iter().sum::<f32>()).sum();
        let bands = self.0.iter().zip(&reference.0);
        let unpredicted: f32 = bands.map(|(band, reference)| sum_unpredicted_power(band, reference)).sum();
        unpredicted > MIN_UNPREDICTED_FRACTION * total
    }
}

fn sum_unpredicted_power(band: &[f32], reference: &[f32]) -> f32 {
    let ratios = band.iter().zip(reference).map(|(power, &weight)| (power / weight.max(1e-12), weight));
    let gain = compute_weighted_median(ratios);
    let noise_power = compute_weighted_median(band.iter().map(|&power| (power, 1.0)));
    let mut envelope = 0.0;
    let is_unpredicted = |&(frame, &power): &(usize, &f32)| {
        let nearby =
            frame.saturating_sub(MAX_DELAY_FRAMES)..reference.len().min(frame + MAX_DELAY_FRAMES + 1);
        envelope = reference[nearby].iter().copied().fold(envelope * REVERBERATION_DECAY, f32::max);
        power > MIN_EXCESS_RATIO * (gain * envelope + noise_power)
    };
    band.iter().enumerate().filter(is_unpredicted).map(|(_, power)| power).sum()
}

/// Each item is a value and its weight.
fn compute_weighted_median(items: impl Iterator<Item = (f32, f32)>) -> f32 {
    let items = items.sorted_unstable_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let mut remaining = items.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>() / 2.0;
    let median = items.iter().find(|&&(_, weight)| {
        remaining -= f64::from(weight);
        remaining <= 0.0
    });
    median.map_or(0.0, |&(value, _)| value)
}
