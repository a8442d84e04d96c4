//! Whisper's 80-band log-mel filterbank (fbank) features.

use ndarray::{Array2, ArrayView2};

use super::spectrum::{BIN_WIDTH_HZ, FFT_BIN_COUNT, map_power_spectra};

pub const MEL_BAND_COUNT: usize = 80;
/// The bands from about 200 Hz to 3.7 kHz, which every microphone and telephone passes.
pub const SPEECH_BANDS: std::ops::Range<usize> = 5..60;
/// Far below the quantization noise of 16-bit audio.
const POWER_FLOOR: f32 = 1e-14;

/// Computes linear mel filterbank energies. Shape: `[frames, MEL_BAND_COUNT]`.
pub fn compute_mel_powers(samples: &[f32]) -> Array2<f32> {
    let filters = build_mel_filters();
    map_power_spectra(samples, MEL_BAND_COUNT, |power, row| {
        for (out, (first_bin, weights)) in row.iter_mut().zip(&filters) {
            let sum: f32 = weights.iter().zip(&power[*first_bin..]).map(|(w, p)| w * p).sum();
            *out = sum.max(POWER_FLOOR);
        }
    })
}

/// Converts `mel_powers` to Whisper's log-mel input, peak-normalized for gain invariance.
/// Shape: `[MEL_BAND_COUNT, frames]`.
pub fn compute_log_mel(mel_powers: ArrayView2<f32>) -> Array2<f32> {
    const PEAK_FRAMES: usize = 10;
    const TARGET_LOG_PEAK: f32 = 1.0;
    const LOG_DYNAMIC_RANGE: f32 = 8.0;
    let mut peaks: Vec<f32> =
        mel_powers.rows().into_iter().map(|row| row.fold(0.0, |a, &b| b.max(a))).collect();
    peaks.sort_by(|a, b| b.total_cmp(a));
    peaks.truncate(PEAK_FRAMES);
    let peak = peaks.iter().map(|power| power.log10()).sum::<f32>() / peaks.len() as f32;
    Array2::from_shape_fn((MEL_BAND_COUNT, mel_powers.nrows()), |(band, t)| {
        ((mel_powers[[t, band]].log10() - peak).max(-LOG_DYNAMIC_RANGE) + TARGET_LOG_PEAK + 4.0) / 4.0
    })
}

/// Builds unit-area triangular filters on Slaney's mel scale, each as its first FFT bin and its weights.
fn build_mel_filters() -> Vec<(usize, Vec<f32>)> {
    // The scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    let log_step = 6.4f32.ln() / 27.0;
    let max_mel = 15.0 + (BIN_WIDTH_HZ * (FFT_BIN_COUNT - 1) as f32 / 1000.0).ln() / log_step;
    let get_edge_hz = |index: usize| match max_mel * index as f32 / (MEL_BAND_COUNT + 1) as f32 {
        mel if mel < 15.0 => mel * 1000.0 / 15.0,
        mel => 1000.0 * (log_step * (mel - 15.0)).exp(),
    };
    (0..MEL_BAND_COUNT)
        .map(|band| {
            let (low, centre, high) = (get_edge_hz(band), get_edge_hz(band + 1), get_edge_hz(band + 2));
            let bins = (low / BIN_WIDTH_HZ).ceil() as usize
                ..((high / BIN_WIDTH_HZ).ceil() as usize).min(FFT_BIN_COUNT);
            let weight = |bin: usize| {
                let hz = bin as f32 * BIN_WIDTH_HZ;
                ((hz - low) / (centre - low)).min((high - hz) / (high - centre)) * 2.0 / (high - low)
            };
            (bins.start, bins.map(weight).collect())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_filter_matches_whisper_reference_weight() {
        let (first_bin, weights) = &build_mel_filters()[0];
        assert!((weights[1 - first_bin] - 0.024_862_6).abs() < 1e-6);
    }

    #[test]
    fn log_mel_is_gain_invariant() {
        let chirp: Vec<f32> = (0..8000).map(|i| (1e-4 * (i * i) as f32).sin()).collect();
        let quiet: Vec<f32> = chirp.iter().map(|sample| sample / 16.0).collect();
        let difference = compute_log_mel(compute_mel_powers(&chirp).view())
            - compute_log_mel(compute_mel_powers(&quiet).view());
        assert!(difference.iter().all(|d| d.abs() < 1e-4));
    }
}
