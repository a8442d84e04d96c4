//! Short-time Fourier transform (STFT) power spectra, and the framing that all features share.

use std::f32::consts::TAU;

use ndarray::Array2;
use realfft::RealFftPlanner;

use crate::audio::SAMPLE_RATE;

/// Frame shift (hop): 10 ms.
pub const FRAME_SHIFT_SAMPLES: usize = 160;
/// Frame (Hann window) length: 25 ms.
pub const FRAME_LENGTH_SAMPLES: usize = 400;
pub const FFT_BIN_COUNT: usize = FRAME_LENGTH_SAMPLES / 2 + 1;
pub const BIN_WIDTH_HZ: f32 = SAMPLE_RATE as f32 / FRAME_LENGTH_SAMPLES as f32;
pub const FRAME_SHIFT_SECONDS: f32 = FRAME_SHIFT_SAMPLES as f32 / SAMPLE_RATE as f32;

/// Returns a `[samples.len() / FRAME_SHIFT_SAMPLES, column_count]` matrix. `reduce` fills each row from the
/// frame's [`FFT_BIN_COUNT`] powers. Frame `t` is centred on sample `t * FRAME_SHIFT_SAMPLES`.
pub fn map_power_spectra(
    samples: &[f32],
    column_count: usize,
    mut reduce: impl FnMut(&[f32], &mut [f32]),
) -> Array2<f32> {
    let fft = RealFftPlanner::<f32>::new().plan_fft_forward(FRAME_LENGTH_SAMPLES);
    let hann: Vec<f32> = (0..FRAME_LENGTH_SAMPLES)
        .map(|i| 0.5 - 0.5 * (TAU * i as f32 / FRAME_LENGTH_SAMPLES as f32).cos())
        .collect();
    let (mut frame, mut spectrum, mut scratch) =
        (fft.make_input_vec(), fft.make_output_vec(), fft.make_scratch_vec());
    let mut power = [0.0; FFT_BIN_COUNT];
    let frame_count = samples.len() / FRAME_SHIFT_SAMPLES;
    let mut rows = vec![0.0; frame_count * column_count];
    for (t, row) in rows.chunks_exact_mut(column_count).enumerate() {
        let left_padding = (FRAME_LENGTH_SAMPLES / 2).saturating_sub(t * FRAME_SHIFT_SAMPLES);
        let frame_samples = &samples[t * FRAME_SHIFT_SAMPLES + left_padding - FRAME_LENGTH_SAMPLES / 2..];
        frame.fill(0.0);
        for ((out, weight), sample) in
            frame[left_padding..].iter_mut().zip(&hann[left_padding..]).zip(frame_samples)
        {
            *out = weight * sample;
        }
        fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch)
            .expect("buffers come from the plan");
        for (out, bin) in power.iter_mut().zip(&spectrum) {
            *out = bin.norm_sqr();
        }
        reduce(&power, row);
    }
    Array2::from_shape_vec((frame_count, column_count), rows).expect("one row per frame")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_spectra(samples: &[f32]) -> Array2<f32> {
        map_power_spectra(samples, FFT_BIN_COUNT, |power, row| row.copy_from_slice(power))
    }

    #[test]
    fn outputs_one_frame_per_complete_shift() {
        for length in [0, 1, 159, 160, 161, 319, 320, 399, 400, 401] {
            assert_eq!(compute_spectra(&vec![0.1; length]).nrows(), length / FRAME_SHIFT_SAMPLES);
        }
    }

    #[test]
    fn impulse_is_centred_in_its_frame() {
        let mut samples = vec![0.0; 10 * FRAME_SHIFT_SAMPLES];
        samples[4 * FRAME_SHIFT_SAMPLES] = 1.0;
        let spectra = compute_spectra(&samples);
        assert!(spectra.row(4).iter().all(|power| (power - 1.0).abs() < 1e-4));
        assert!((spectra[[3, 7]] - spectra[[5, 7]]).abs() < 1e-6);
        assert_eq!(spectra[[2, 7]], 0.0);
    }
}
