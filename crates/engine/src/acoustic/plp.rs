//! Perceptual linear prediction (PLP) cepstra (Hermansky, 1990).

use std::f32::consts::PI;

use ndarray::Array2;

use super::spectrum::{BIN_WIDTH_HZ, map_power_spectra};

/// Cepstral coefficients per frame, including C0.
pub const CEPSTRUM_DIM: usize = LPC_ORDER + 1;
const LPC_ORDER: usize = 12;
const BAND_COUNT: usize = 19;
/// The band limits make narrowband and wideband recordings comparable, and exclude mains hum.
const MIN_FREQUENCY_HZ: f32 = 100.0;
const MAX_FREQUENCY_HZ: f32 = 3800.0;
/// Keeps the logarithm finite for digital silence; far below the quantization noise of 16-bit audio.
const POWER_FLOOR: f32 = 1e-12;

/// Computes the PLP cepstra of 16 kHz `samples`. Shape: `[frames, CEPSTRUM_DIM]`. Only C0 depends on gain.
pub fn compute_plp(samples: &[f32]) -> Array2<f32> {
    let bands = build_critical_bands();
    // The autocorrelation is the cosine transform of the loudness spectrum.
    let cosines: [[f32; BAND_COUNT]; CEPSTRUM_DIM] = std::array::from_fn(|lag| {
        std::array::from_fn(|band| (PI * lag as f32 * (band as f32 + 0.5) / BAND_COUNT as f32).cos())
    });
    map_power_spectra(samples, CEPSTRUM_DIM, |power, row| {
        let loudness =
            bands.each_ref().map(|band| (dot(&band.weights, &power[band.first_bin..]) + POWER_FLOOR).cbrt());
        let autocorrelation = cosines.each_ref().map(|cosine| dot(cosine, &loudness));
        row.copy_from_slice(&compute_lpc_cepstra(&autocorrelation));
    })
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

struct CriticalBand {
    first_bin: usize,
    weights: Vec<f32>,
}

fn hz_to_bark(hz: f32) -> f32 {
    6.0 * (hz / 600.0).asinh()
}

fn build_critical_bands() -> [CriticalBand; BAND_COUNT] {
    let step = (hz_to_bark(MAX_FREQUENCY_HZ) - hz_to_bark(MIN_FREQUENCY_HZ)) / BAND_COUNT as f32;
    std::array::from_fn(|band| {
        let centre = hz_to_bark(MIN_FREQUENCY_HZ) + (band as f32 + 0.5) * step;
        let offset = |bin: usize| hz_to_bark(bin as f32 * BIN_WIDTH_HZ) - centre;
        let bins: Vec<usize> = ((MIN_FREQUENCY_HZ / BIN_WIDTH_HZ).ceil() as usize
            ..(MAX_FREQUENCY_HZ / BIN_WIDTH_HZ) as usize)
            .filter(|&bin| (-2.5..=1.3).contains(&offset(bin)))
            .collect();
        let masking = |offset: f32| 10_f32.powf((offset + 0.5).min(-2.5 * (offset - 0.5)).min(0.0));
        let sensitivity = compute_equal_loudness_weight(600.0 * (centre / 6.0).sinh());
        CriticalBand {
            first_bin: bins[0],
            weights: bins.iter().map(|&bin| sensitivity * masking(offset(bin))).collect(),
        }
    })
}

fn compute_equal_loudness_weight(hz: f32) -> f32 {
    let squared = hz * hz;
    (squared / (squared + 1.6e5)).powi(2) * (squared + 1.44e6) / (squared + 9.61e6)
}

/// Fits `1 / (1 - sum a[k] z^-k)` by Levinson-Durbin recursion. C0 is the log prediction error.
fn compute_lpc_cepstra(autocorrelation: &[f32; CEPSTRUM_DIM]) -> [f32; CEPSTRUM_DIM] {
    let mut predictor = [0.0; CEPSTRUM_DIM];
    let mut error = autocorrelation[0];
    for order in 1..=LPC_ORDER {
        let predicted: f32 = (1..order).map(|k| predictor[k] * autocorrelation[order - k]).sum();
        let reflection = ((autocorrelation[order] - predicted) / error).clamp(-0.9999, 0.9999);
        let previous = predictor;
        for k in 1..order {
            predictor[k] -= reflection * previous[order - k];
        }
        predictor[order] = reflection;
        error *= 1.0 - reflection * reflection;
    }
    let mut cepstra = [error.ln(); CEPSTRUM_DIM];
    for n in 1..=LPC_ORDER {
        let recursion_sum: f32 = (1..n).map(|k| k as f32 * cepstra[k] * predictor[n - k]).sum();
        cepstra[n] = predictor[n] + recursion_sum / n as f32;
    }
    cepstra
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;
    use crate::audio::SAMPLE_RATE;

    fn synthesize_tones(hz: &[f32], amplitude: f32) -> Vec<f32> {
        let phase = |i: usize, hz: f32| TAU * (i as f32 * hz / SAMPLE_RATE as f32).fract();
        (0..1600).map(|i| hz.iter().map(|&hz| amplitude * phase(i, hz).sin()).sum()).collect()
    }

    fn list_harmonic_frequencies() -> Vec<f32> {
        (1..25).map(|k| 150.0 * k as f32).collect()
    }

    #[test]
    fn single_pole_matches_analytic_cepstrum() {
        // A pole at p has autocorrelation p^k / (1 - p²), unit error and cepstra p^n / n.
        let pole = 0.6_f32;
        let cepstra =
            compute_lpc_cepstra(&std::array::from_fn(|k| pole.powi(k as i32) / (1.0 - pole * pole)));
        assert!(cepstra[0].abs() < 1e-5);
        for (n, value) in cepstra.iter().enumerate().skip(1) {
            assert!((value - pole.powi(n as i32) / n as f32).abs() < 1e-5);
        }
    }

    #[test]
    fn gain_changes_only_c0() {
        let difference = compute_plp(&synthesize_tones(&list_harmonic_frequencies(), 0.04))
            - compute_plp(&synthesize_tones(&list_harmonic_frequencies(), 0.005));
        // Eight times the amplitude is 64 times the power and four times the loudness.
        assert!((difference[[5, 0]] - 4_f32.ln()).abs() < 1e-3);
        assert!(difference.row(5).iter().skip(1).all(|value| value.abs() < 1e-3));
    }

    #[test]
    fn ignores_energy_above_telephone_band() {
        let wideband = [list_harmonic_frequencies(), vec![4500.0, 6000.0]].concat();
        let difference = compute_plp(&synthesize_tones(&wideband, 0.02))
            - compute_plp(&synthesize_tones(&list_harmonic_frequencies(), 0.02));
        assert!(difference.row(5).iter().all(|value| value.abs() < 1e-3));
    }

    #[test]
    fn c1_follows_spectral_tilt() {
        assert!(compute_plp(&synthesize_tones(&[300.0], 0.1))[[5, 1]] > 0.3);
        assert!(compute_plp(&synthesize_tones(&[3000.0], 0.1))[[5, 1]] < -0.3);
    }

    #[test]
    fn silence_gives_finite_cepstra() {
        assert!(compute_plp(&[0.0; 800]).iter().all(|value| value.is_finite()));
    }
}
