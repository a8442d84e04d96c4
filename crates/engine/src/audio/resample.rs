//! Sample rate conversion, batch and streaming.

use rubato::{
    Fft, FixedSync, Resampler as _, WindowFunction, audioadapter_buffers::direct::InterleavedSlice,
};

/// Long enough for a passband that is flat up to 97% of the lower Nyquist frequency.
const BLOCK_SECONDS: f32 = 0.04;

/// A streaming mono resampler. It compensates for the filter delay, so output is aligned with input.
pub struct Resampler {
    /// None when the rates are equal.
    filter: Option<Fft<f32>>,
    input_rate: u64,
    output_rate: u64,
    pending: Vec<f32>,
    /// Output samples of filter delay still to be discarded.
    delay: usize,
    input_count: u64,
    output_count: u64,
}

impl Resampler {
    /// `input_rate` and `output_rate` are in hertz and must be positive.
    pub fn new(input_rate: u32, output_rate: u32) -> Self {
        let filter = (input_rate != output_rate).then(|| {
            let block = (input_rate as f32 * BLOCK_SECONDS).ceil() as usize;
            let window = WindowFunction::BlackmanHarris2;
            Fft::new_custom(input_rate as usize, output_rate as usize, block, 1, 1, window, FixedSync::Both)
                .expect("sample rates are above zero")
        });
        let delay = filter.as_ref().map_or(0, |filter| filter.output_delay());
        Resampler {
            filter,
            input_rate: input_rate.into(),
            output_rate: output_rate.into(),
            pending: Vec::new(),
            delay,
            input_count: 0,
            output_count: 0,
        }
    }

    /// Consumes `samples` and appends the available output to `output`.
    pub fn push(&mut self, samples: &[f32], output: &mut Vec<f32>) {
        let Some(filter) = &mut self.filter else { return output.extend_from_slice(samples) };
        self.input_count += samples.len() as u64;
        self.pending.extend_from_slice(samples);
        let (block_in, block_out) = (filter.input_frames_next(), filter.output_frames_next());
        let mut resampled = vec![0.0; block_out];
        for block in self.pending.chunks_exact(block_in) {
            let source =
                InterleavedSlice::new(block, 1, block_in).expect("the input block has block_in samples");
            let mut target = InterleavedSlice::new_mut(&mut resampled, 1, block_out)
                .expect("the output block has block_out samples");
            filter
                .process_into_buffer(&source, &mut target, None)
                .expect("both block lengths come from the filter");
            let dropped = self.delay.min(block_out);
            self.delay -= dropped;
            self.output_count += (block_out - dropped) as u64;
            output.extend_from_slice(&resampled[dropped..]);
        }
        self.pending.drain(..self.pending.len() / block_in * block_in);
    }

    /// Flushes the filter, so that the output has the same duration as the input.
    pub fn finish(mut self, output: &mut Vec<f32>) {
        let expected_count = (self.input_count * self.output_rate).div_ceil(self.input_rate);
        while self.output_count < expected_count {
            self.push(&[0.0; 256], output);
        }
        output.truncate(output.len() - (self.output_count - expected_count) as usize);
    }
}

/// Resamples mono `samples` from `input_rate` to `output_rate`, both in hertz.
pub fn resample(samples: &[f32], input_rate: u32, output_rate: u32) -> Vec<f32> {
    let mut output = Vec::new();
    let mut resampler = Resampler::new(input_rate, output_rate);
    samples.chunks(1 << 14).for_each(|chunk| resampler.push(chunk, &mut output));
    resampler.finish(&mut output);
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    fn synthesize_tone(hertz: f64, rate: u32, length: usize) -> Vec<f32> {
        (0..length)
            .map(|n| (std::f64::consts::TAU * hertz * n as f64 / f64::from(rate)).sin() as f32)
            .collect()
    }

    #[test]
    fn preserves_tone_frequency_amplitude_and_phase() {
        for rate in [8_000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000] {
            let output = resample(&synthesize_tone(440.0, rate, rate as usize), rate, 16_000);
            assert_eq!(output.len(), 16_000, "{rate}");
            let expected = synthesize_tone(440.0, 16_000, 16_000);
            let error = (1_000..15_000).map(|n| (output[n] - expected[n]).abs()).fold(0.0, f32::max);
            // A shift of one whole sample would give 0.17.
            assert!(error < 0.15, "{rate}: {error}");
        }
    }

    #[test]
    fn preserves_passband_and_rejects_aliasing() {
        let peak = |hertz| {
            resample(&synthesize_tone(hertz, 48_000, 48_000), 48_000, 16_000)[1_000..15_000]
                .iter()
                .fold(0.0, |a, b| b.max(a))
        };
        assert!(peak(7_500.0) > 0.95);
        assert!(peak(8_200.0) < 0.001);
    }

    #[test]
    fn preserves_duration_around_block_boundaries() {
        for length in [0, 1, 2, 1_919, 1_920, 1_921, 3_841] {
            assert_eq!(resample(&vec![0.1; length], 48_000, 16_000).len(), length.div_ceil(3));
        }
    }
}
