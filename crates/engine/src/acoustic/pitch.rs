//! Pitch (F0) tracking: normalized cross-correlation (NCCF) at 4 kHz, then Viterbi smoothing.

use std::f32::consts::PI;

use super::spectrum::FRAME_SHIFT_SAMPLES;
use crate::audio::SAMPLE_RATE;

const DECIMATION: usize = 4;
const DECIMATED_RATE_HZ: f32 = (SAMPLE_RATE as usize / DECIMATION) as f32;
/// 24 ms at the decimated rate. A multiple of [`SIMD_LANES`].
const WINDOW_SAMPLES: usize = 96;
/// Lags, in decimated samples, cover F0 from 570 Hz (a small child) down to 60 Hz.
const MIN_LAG: usize = 7;
const MAX_LAG: usize = 67;
const SPAN_SAMPLES: usize = WINDOW_SAMPLES + MAX_LAG + 1;
const SIMD_LANES: usize = 8;

const MAX_CANDIDATES: usize = 5;
/// The NCCF value at which the voiced and unvoiced hypotheses cost the same.
const VOICING_THRESHOLD: f32 = 0.55;
/// Cost per octave of lag. It prevents pitch halving, since twice the period correlates equally well.
const LOW_OCTAVE_COST: f32 = 0.04;
const OCTAVE_JUMP_COST: f32 = 0.8;
const VOICING_CHANGE_COST: f32 = 0.3;
/// Frames 35 dB below the peak energy are unvoiced regardless of periodicity.
const SILENCE_ENERGY_RATIO: f32 = 3e-4;

/// A pitch hypothesis for one frame. `log2_hz` is `None` for the unvoiced hypothesis.
#[derive(Clone, Copy)]
struct PitchCandidate {
    log2_hz: Option<f32>,
    cost: f32,
}

/// Returns F0 in hertz for each 10 ms frame of the 16 kHz `samples`, or `None` for an unvoiced frame.
pub fn track_pitch(samples: &[f32]) -> Vec<Option<f32>> {
    let decimated = filter_and_decimate(samples);
    let spans = (0..samples.len() / FRAME_SHIFT_SAMPLES)
        .map(|t| &decimated[t * FRAME_SHIFT_SAMPLES / DECIMATION..][..SPAN_SAMPLES]);
    let energies: Vec<f32> = spans.clone().map(|span| dot(span, span)).collect();
    let energy_floor = estimate_peak_energy(&energies) * SILENCE_ENERGY_RATIO;
    let unvoiced = PitchCandidate { log2_hz: None, cost: 1.0 - VOICING_THRESHOLD };
    let frames: Vec<Vec<PitchCandidate>> = spans
        .zip(energies)
        .map(|(span, energy)| {
            let mut candidates = if energy > energy_floor { find_candidates(span) } else { Vec::new() };
            candidates.push(unvoiced);
            candidates
        })
        .collect();
    find_best_track(&frames)
}

/// Band-passes to about 60 Hz to 1 kHz and decimates. The output is padded so that the span centred on a
/// frame starts at that frame's offset.
fn filter_and_decimate(samples: &[f32]) -> Vec<f32> {
    const TAP_COUNT: usize = 32;
    let filter: [f32; TAP_COUNT] = std::array::from_fn(|i| {
        let x = i as f32 - (TAP_COUNT - 1) as f32 / 2.0;
        (2.0 * PI * 1000.0 / SAMPLE_RATE as f32 * x).sin() / (PI * x)
            * (PI * x / TAP_COUNT as f32).cos().powi(2)
    });
    let mut decimated = vec![0.0; (SPAN_SAMPLES - TAP_COUNT / DECIMATION) / 2];
    let (mut last_input, mut output) = (None, 0.0);
    decimated.extend(samples.windows(TAP_COUNT).step_by(DECIMATION).map(|window| {
        let input = dot(window, &filter);
        output = 0.92 * output + input - last_input.replace(input).unwrap_or(input);
        output
    }));
    decimated.resize(samples.len() / DECIMATION + SPAN_SAMPLES, 0.0);
    decimated
}

/// Independent accumulators allow auto-vectorization.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; SIMD_LANES];
    for (a, b) in a.as_chunks::<SIMD_LANES>().0.iter().zip(b.as_chunks::<SIMD_LANES>().0) {
        for lane in 0..SIMD_LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum()
}

/// Returns the tenth highest of `energies`, so that a click does not set the peak.
fn estimate_peak_energy(energies: &[f32]) -> f32 {
    let Some(last) = energies.len().checked_sub(1) else { return 0.0 };
    *energies.to_vec().select_nth_unstable_by(last.min(9), |a, b| b.total_cmp(a)).1
}

fn find_candidates(span: &[f32]) -> Vec<PitchCandidate> {
    let mut cumulative_energy = [0.0; SPAN_SAMPLES + 1];
    for (i, sample) in span.iter().enumerate() {
        cumulative_energy[i + 1] = cumulative_energy[i] + f64::from(sample * sample);
    }
    let get_window_energy =
        |start: usize| cumulative_energy[start + WINDOW_SAMPLES] - cumulative_energy[start];
    let mut correlation = [0.0; MAX_LAG + 2];
    for (lag, value) in correlation.iter_mut().enumerate().skip(MIN_LAG - 1) {
        // The two windows are symmetric about the frame's centre.
        let start = (SPAN_SAMPLES - WINDOW_SAMPLES - lag) / 2;
        let product = dot(&span[start..][..WINDOW_SAMPLES], &span[start + lag..][..WINDOW_SAMPLES]);
        *value = product
            / ((get_window_energy(start) * get_window_energy(start + lag)).sqrt() as f32)
                .max(f32::MIN_POSITIVE);
    }
    let mut candidates: Vec<PitchCandidate> = (MIN_LAG..=MAX_LAG)
        .filter_map(|lag| {
            let [before, peak, after] = [correlation[lag - 1], correlation[lag], correlation[lag + 1]];
            (peak > 0.3 && peak > before && peak >= after).then(|| {
                let shift = 0.5 * (before - after) / (before - 2.0 * peak + after);
                let height = (peak - 0.25 * (before - after) * shift).min(1.0);
                let period = lag as f32 + shift;
                let cost = 1.0 - height + LOW_OCTAVE_COST * (period / MIN_LAG as f32).log2();
                PitchCandidate { log2_hz: Some((DECIMATED_RATE_HZ / period).log2()), cost }
            })
        })
        .collect();
    candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

fn find_best_track(frames: &[Vec<PitchCandidate>]) -> Vec<Option<f32>> {
    let transition_cost = |from: Option<f32>, to: Option<f32>| match (from, to) {
        (Some(from), Some(to)) => OCTAVE_JUMP_COST * (from - to).abs(),
        (None, None) => 0.0,
        _ => VOICING_CHANGE_COST,
    };
    let find_best_predecessor = |hypotheses: &[PitchCandidate], log2_hz: Option<f32>| {
        let costs = hypotheses
            .iter()
            .map(|hypothesis| hypothesis.cost + transition_cost(hypothesis.log2_hz, log2_hz));
        costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let mut hypotheses = vec![PitchCandidate { log2_hz: None, cost: 0.0 }];
    let mut backpointers = vec![[0_u8; MAX_CANDIDATES + 1]; frames.len()];
    for (candidates, backpointers) in frames.iter().zip(&mut backpointers) {
        // Renormalize the costs in each frame so that a long recording loses no precision.
        let baseline = hypotheses[0].cost;
        let extend = |(candidate, backpointer): (&PitchCandidate, &mut u8)| {
            let (from, cost) = find_best_predecessor(&hypotheses, candidate.log2_hz);
            *backpointer = from as u8;
            PitchCandidate { log2_hz: candidate.log2_hz, cost: cost - baseline + candidate.cost }
        };
        hypotheses = candidates.iter().zip(backpointers).map(extend).collect();
    }
    let mut candidate_index = find_best_predecessor(&hypotheses, None).0;
    let mut track = vec![None; frames.len()];
    for t in (0..frames.len()).rev() {
        track[t] = frames[t][candidate_index].log2_hz.map(f32::exp2);
        candidate_index = backpointers[t][candidate_index].into();
    }
    track
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    /// Synthesizes one second of a harmonic tone with instantaneous frequency `hz(seconds)`.
    fn synthesize_harmonic_tone(hz: impl Fn(f32) -> f32, harmonics: std::ops::Range<u8>) -> Vec<f32> {
        let mut phase_cycles = 0.0;
        let sample = |i: u32| {
            phase_cycles = (phase_cycles + hz(i as f32 / SAMPLE_RATE as f32) / SAMPLE_RATE as f32).fract();
            harmonics.clone().map(f32::from).map(|k| 0.1 * (2.0 * PI * k * phase_cycles).sin() / k).sum()
        };
        (0..SAMPLE_RATE).map(sample).collect()
    }

    fn assert_tracks_pitch(samples: &[f32], hz: impl Fn(f32) -> f32) {
        for (t, actual) in track_pitch(samples).iter().enumerate().take(95).skip(5) {
            let expected = hz(t as f32 / 100.0);
            assert!(
                actual.is_some_and(|actual| (actual / expected - 1.0).abs() < 0.02),
                "{actual:?} for {expected}"
            );
        }
    }

    #[test]
    fn tracks_constant_pitch_across_speech_range() {
        for hz in (65..520).step_by(13).map(|hz| hz as f32) {
            assert_tracks_pitch(&synthesize_harmonic_tone(|_| hz, 1..8), |_| hz);
        }
    }

    #[test]
    fn tracks_glide_with_missing_fundamental() {
        let glide = |seconds: f32| 100.0 + 150.0 * seconds;
        assert_tracks_pitch(&synthesize_harmonic_tone(glide, 2..8), glide);
    }

    #[test]
    fn noise_and_silence_are_unvoiced() {
        let mut rng = StdRng::seed_from_u64(1);
        let noise: Vec<f32> = (0..SAMPLE_RATE).map(|_| 0.3 + rng.random_range(-0.1..0.1)).collect();
        assert_eq!(track_pitch(&noise), [None; 100]);
        assert_eq!(track_pitch(&[0.0; 1600]), [None; 10]);
    }

    #[test]
    fn outputs_one_frame_per_complete_shift() {
        for length in [0, 1, 31, 159, 160, 161, 319, 320, 1000] {
            assert_eq!(track_pitch(&vec![0.1; length]).len(), length / FRAME_SHIFT_SAMPLES);
        }
    }
}
