//! Streaming input monitor: level metering, energy-based VAD for endpointing, and microphone diagnostics.

use std::collections::VecDeque;

const BLOCK_SECONDS: f32 = 0.02;
/// The noise floor is the minimum smoothed level over this many recent blocks.
const NOISE_FLOOR_BLOCKS: usize = 150;
const SPEECH_ABOVE_FLOOR_DB: f32 = 10.0;
/// Blocks this far below the recent speech peak, such as breaths, count as silence.
const SPEECH_RANGE_DB: f32 = 28.0;
/// The speech peak decays at this rate, or one cough would make quiet speech count as silence.
const PEAK_DECAY_DB_PER_SECOND: f32 = 1.0;
/// A key click is shorter than this many blocks; a syllable is longer.
const MIN_SPEECH_BLOCKS: usize = 5;
const NO_SIGNAL_DB: f32 = -85.0;
const MIN_SPEECH_LEVEL_DB: f32 = -48.0;
const CLIPPING_AMPLITUDE: f32 = 0.985;
/// Averaging over this many blocks smooths out level fluctuations due to pitch and noise.
const SMOOTHING_BLOCKS: usize = 3;

/// A microphone problem detected by [`InputMonitor`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputProblem {
    NoSignal,
    TooQuiet,
    Clipping,
}

/// Measurements of the recording so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InputState {
    pub duration_seconds: f32,
    /// The meter level: -60 dBFS to full scale, mapped to 0 to 1.
    pub level: f32,
    pub speech_seconds: f32,
    /// The time since the last speech, or since the start.
    pub trailing_silence_seconds: f32,
    pub problem: Option<InputProblem>,
}

/// Analyses mono input in 20 ms blocks.
pub struct InputMonitor {
    block_length: usize,
    pending_samples: Vec<f32>,
    recent_powers: VecDeque<f32>,
    recent_levels_db: VecDeque<f32>,
    block_count: usize,
    blocks_above_threshold: usize,
    speech_blocks: usize,
    trailing_silent_blocks: usize,
    clipped_blocks: usize,
    peak_db: f32,
    peak_speech_db: f32,
    recent_speech_db: f32,
}

impl InputMonitor {
    pub fn new(sample_rate: u32) -> Self {
        InputMonitor {
            block_length: ((sample_rate as f32 * BLOCK_SECONDS) as usize).max(1),
            pending_samples: Vec::new(),
            recent_powers: VecDeque::new(),
            recent_levels_db: VecDeque::new(),
            block_count: 0,
            blocks_above_threshold: 0,
            speech_blocks: 0,
            trailing_silent_blocks: 0,
            clipped_blocks: 0,
            peak_db: f32::NEG_INFINITY,
            peak_speech_db: f32::NEG_INFINITY,
            recent_speech_db: f32::NEG_INFINITY,
        }
    }

    pub fn push(&mut self, samples: &[f32]) {
        for &sample in samples {
            self.pending_samples.push(sample);
            if self.pending_samples.len() == self.block_length {
                self.process_block();
            }
        }
    }

    fn process_block(&mut self) {
        let length = self.block_length as f32;
        let dc_offset = self.pending_samples.iter().sum::<f32>() / length;
        let power =
            self.pending_samples.iter().map(|sample| (sample - dc_offset).powi(2)).sum::<f32>() / length;
        let clipped_samples =
            self.pending_samples.iter().filter(|sample| sample.abs() >= CLIPPING_AMPLITUDE).count();
        self.pending_samples.clear();
        self.block_count += 1;

        push_to_window(&mut self.recent_powers, power, SMOOTHING_BLOCKS);
        let smoothed_db =
            power_to_db(self.recent_powers.iter().sum::<f32>() / self.recent_powers.len() as f32);
        push_to_window(&mut self.recent_levels_db, smoothed_db, NOISE_FLOOR_BLOCKS);
        // Streams often begin with digital silence, which must not set the noise floor.
        let signal_levels = self.recent_levels_db.iter().copied().filter(|&level| level > NO_SIGNAL_DB);
        let is_noise_gated = self.recent_levels_db.iter().filter(|&&level| level <= NO_SIGNAL_DB).count()
            > NOISE_FLOOR_BLOCKS / 10;
        let noise_floor =
            if is_noise_gated { NO_SIGNAL_DB } else { signal_levels.fold(f32::INFINITY, f32::min) };
        self.recent_speech_db -= PEAK_DECAY_DB_PER_SECOND * BLOCK_SECONDS;
        let threshold = (noise_floor + SPEECH_ABOVE_FLOOR_DB).max(self.recent_speech_db - SPEECH_RANGE_DB);

        let level = power_to_db(power);
        self.peak_db = self.peak_db.max(level);
        self.blocks_above_threshold = if level > threshold { self.blocks_above_threshold + 1 } else { 0 };
        if self.blocks_above_threshold < MIN_SPEECH_BLOCKS {
            self.trailing_silent_blocks += 1;
            return;
        }
        self.speech_blocks +=
            if self.blocks_above_threshold == MIN_SPEECH_BLOCKS { self.blocks_above_threshold } else { 1 };
        self.trailing_silent_blocks = 0;
        self.peak_speech_db = self.peak_speech_db.max(smoothed_db);
        self.recent_speech_db = self.recent_speech_db.max(smoothed_db);
        self.clipped_blocks += usize::from(clipped_samples * 100 > self.block_length);
    }

    pub fn get_state(&self) -> InputState {
        let [duration_seconds, speech_seconds, trailing_silence_seconds] =
            [self.block_count, self.speech_blocks, self.trailing_silent_blocks]
                .map(|block_count| block_count as f32 * BLOCK_SECONDS);
        let problem = if duration_seconds > 2.5 && self.peak_db <= NO_SIGNAL_DB {
            Some(InputProblem::NoSignal)
        } else if self.clipped_blocks >= 4 && self.clipped_blocks * 25 > self.speech_blocks {
            Some(InputProblem::Clipping)
        } else if speech_seconds > 0.8 && self.peak_speech_db < MIN_SPEECH_LEVEL_DB {
            Some(InputProblem::TooQuiet)
        } else {
            None
        };
        let level = self.recent_levels_db.back().map_or(0.0, |db| (1.0 + db / 60.0).clamp(0.0, 1.0));
        InputState { duration_seconds, level, speech_seconds, trailing_silence_seconds, problem }
    }
}

fn power_to_db(power: f32) -> f32 {
    10.0 * power.max(1e-12).log10()
}

fn push_to_window(window: &mut VecDeque<f32>, value: f32, length: usize) {
    if window.len() == length {
        window.pop_front();
    }
    window.push_back(value);
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    const TEST_SAMPLE_RATE: u32 = 48_000;

    /// Monitors `(seconds, amplitude)` segments of four synthetic syllables per second, over white noise.
    fn monitor_segments(segments: &[(f32, f32)], noise_amplitude: f32) -> InputState {
        let mut rng = StdRng::seed_from_u64(1);
        let mut monitor = InputMonitor::new(TEST_SAMPLE_RATE);
        for &(duration_seconds, amplitude) in segments {
            for index in 0..(duration_seconds * TEST_SAMPLE_RATE as f32) as usize {
                let phase = std::f32::consts::TAU * index as f32 / TEST_SAMPLE_RATE as f32;
                let speech = amplitude * (2.0 * phase).sin().abs() * (150.0 * phase).sin();
                monitor.push(&[(speech + noise_amplitude * rng.random_range(-1.0..1.0)).clamp(-1.0, 1.0)]);
            }
        }
        monitor.get_state()
    }

    #[test]
    fn measures_trailing_silence_at_several_noise_levels() {
        for noise_amplitude in [0.0, 0.0005, 0.03] {
            let state = monitor_segments(&[(1.0, 0.0), (2.0, 0.3), (1.5, 0.0)], noise_amplitude);
            assert!((state.trailing_silence_seconds - 1.5).abs() < 0.1, "{noise_amplitude}: {state:?}");
            assert!((1.2..=2.05).contains(&state.speech_seconds), "{noise_amplitude}: {state:?}");
            assert_eq!(state.problem, None);
        }
    }

    #[test]
    fn long_speech_does_not_raise_noise_floor() {
        assert!(monitor_segments(&[(12.0, 0.3)], 0.001).trailing_silence_seconds < 0.2);
    }

    #[test]
    fn detects_quiet_speech_after_loud_transient() {
        assert!(
            monitor_segments(&[(0.5, 0.0), (0.5, 0.9), (5.0, 0.03)], 0.0002).trailing_silence_seconds < 0.5
        );
    }

    #[test]
    fn rejects_noise_and_key_clicks() {
        assert_eq!(monitor_segments(&[(0.5, 0.0), (0.06, 0.9), (4.0, 0.0)], 0.01).speech_seconds, 0.0);
    }

    #[test]
    fn detects_each_input_problem() {
        assert_eq!(monitor_segments(&[(3.0, 0.0)], 0.0).problem, Some(InputProblem::NoSignal));
        assert_eq!(monitor_segments(&[(3.0, 0.0)], 0.001).problem, None);
        assert_eq!(
            monitor_segments(&[(0.5, 0.0), (2.0, 0.003)], 0.0002).problem,
            Some(InputProblem::TooQuiet)
        );
        assert_eq!(monitor_segments(&[(0.5, 0.0), (2.0, 3.0)], 0.001).problem, Some(InputProblem::Clipping));
    }
}
