//! Audio playback.

use std::{
    collections::VecDeque,
    error::Error,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use accentor_engine::audio::Resampler;
use cpal::{FromSample, SizedSample, StreamConfig, traits::DeviceTrait};

use super::{Device, DeviceError, Direction, is_fatal, with_sample_type};

/// The fade at each end prevents clicks when a clip is cut mid-word.
const FADE_SECONDS: f32 = 0.005;
/// Closing the stream discards the device's buffer, so the stream stays open this much longer.
const DRAIN_SECONDS: f32 = 0.3;
/// Resampling runs only this far ahead of the device, which bounds start-up latency and memory.
const LOOKAHEAD_SECONDS: usize = 2;
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// Plays from [`Playback::start`] until the end, or until it is dropped. No call blocks on the device.
pub struct Playback(Arc<PlaybackStatus>);

#[derive(Default)]
struct PlaybackStatus {
    start_time: OnceLock<Instant>,
    result: OnceLock<Result<(), DeviceError>>,
}

/// Samples at the device's rate that it has not consumed yet.
#[derive(Clone, Default)]
struct SampleQueue(Arc<Mutex<VecDeque<f32>>>);

impl SampleQueue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<f32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Playback {
    /// Plays mono `samples` on `speaker`, or on the system default if it is `None`.
    pub fn start(samples: Vec<f32>, sample_rate: u32, speaker: Option<Device>) -> Self {
        let status = Arc::new(PlaybackStatus::default());
        let weak = Arc::downgrade(&status);
        thread::spawn(move || {
            let result = play_samples(samples, sample_rate, speaker.as_ref(), &weak)
                .inspect_err(|error| tracing::warn!(name: "playback failed", error = error as &dyn Error));
            if let Some(status) = weak.upgrade() {
                _ = status.result.set(result);
            }
        });
        Playback(status)
    }

    /// Returns the playback position in seconds.
    pub fn get_position(&self) -> f32 {
        self.0.start_time.get().map_or(0.0, |start_time| start_time.elapsed().as_secs_f32())
    }

    /// Returns `None` while playback is in progress.
    pub fn get_result(&self) -> Option<Result<(), DeviceError>> {
        self.0.result.get().cloned()
    }
}

fn play_samples(
    mut samples: Vec<f32>,
    sample_rate: u32,
    speaker: Option<&Device>,
    status: &Weak<PlaybackStatus>,
) -> Result<(), DeviceError> {
    let device = Direction::Speaker.find_device(speaker)?;
    let format = Direction::Speaker.choose_format(&device)?;
    let seconds = samples.len() as f32 / sample_rate as f32;
    apply_fades(&mut samples, (FADE_SECONDS * sample_rate as f32) as usize);
    let (mut chunks, queue) =
        (resample_in_chunks(&samples, sample_rate, format.sample_rate()), SampleQueue::default());
    let mut refill_queue = || {
        while queue.lock().len() < LOOKAHEAD_SECONDS * format.sample_rate() as usize {
            let Some(chunk) = chunks.next() else { break };
            queue.lock().extend(chunk);
        }
    };
    refill_queue();
    let _stream = Direction::Speaker.start_stream(&format, |config| {
        with_sample_type!(format.sample_format(), build_output_stream(&device, config, queue.clone(), status))
    })?;
    let open_time = Instant::now();
    while let Some(playback) = status.upgrade().map(Playback) {
        if playback.get_position() > seconds + DRAIN_SECONDS || playback.get_result().is_some() {
            break;
        }
        if playback.0.start_time.get().is_none() && open_time.elapsed() > START_TIMEOUT {
            return Err(DeviceError::Disconnected(Direction::Speaker));
        }
        drop(playback);
        refill_queue();
        thread::sleep(Duration::from_millis(15));
    }
    Ok(())
}

fn resample_in_chunks(samples: &[f32], input_rate: u32, output_rate: u32) -> impl Iterator<Item = Vec<f32>> {
    let (mut chunks, mut resampler) =
        (samples.chunks(input_rate as usize), Some(Resampler::new(input_rate, output_rate)));
    std::iter::from_fn(move || {
        let mut output = Vec::new();
        match chunks.next() {
            Some(chunk) => resampler.as_mut()?.push(chunk, &mut output),
            None => resampler.take()?.finish(&mut output),
        }
        Some(output)
    })
}

fn build_output_stream<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    queue: SampleQueue,
    status: &Weak<PlaybackStatus>,
) -> Result<cpal::Stream, cpal::Error> {
    let (on_data, on_error) = (status.clone(), status.clone());
    device.build_output_stream(
        config,
        move |data: &mut [T], _| {
            if let Some(status) = on_data.upgrade() {
                status.start_time.get_or_init(Instant::now);
            }
            let mut queue = queue.lock();
            for frame in data.chunks_mut(config.channels.into()) {
                frame
                    .fill(T::from_sample(queue.pop_front().map_or(0.0, |sample| sample.clamp(-1.0, 0.9999))));
            }
        },
        move |error| {
            if let Some(status) = on_error.upgrade().filter(|_| is_fatal(&error)) {
                _ = status.result.set(Err(DeviceError::Disconnected(Direction::Speaker)));
            }
        },
        Some(START_TIMEOUT),
    )
}

fn apply_fades(samples: &mut [f32], fade_length: usize) {
    let sample_count = samples.len();
    for index in 0..fade_length.min(sample_count / 2) {
        let gain = index as f32 / fade_length as f32;
        samples[index] *= gain;
        samples[sample_count - 1 - index] *= gain;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunked_resampling_equals_batch_resampling() {
        let samples: Vec<f32> = (0..40_123).map(|index| (index as f32 * 0.1).sin()).collect();
        for sample_rate in [16_000, 44_100, 48_000] {
            let chunked: Vec<f32> = resample_in_chunks(&samples, 16_000, sample_rate).flatten().collect();
            assert_eq!(chunked, accentor_engine::audio::resample(&samples, 16_000, sample_rate));
        }
    }
}
