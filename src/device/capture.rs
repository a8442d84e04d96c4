//! Microphone capture.

use std::{
    error::Error,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        mpsc::{self, Sender},
    },
    thread,
};

use accentor_engine::{
    audio::{
        Audio, EndpointRules, Endpointer, InputMonitor, InputState, Resampler, SAMPLE_RATE, quantize_sample,
    },
    scoring::AssessmentStream,
};
use cpal::{FromSample, SizedSample, StreamConfig, traits::DeviceTrait};

use super::{Device, DeviceError, Direction, STALL_TIMEOUT, is_fatal, with_sample_type};

/// Records into an [`AssessmentStream`] from [`Recorder::start`] until the stream's endpoint or until it is
/// dropped, whether or not anything polls it. No call blocks on the device.
pub struct Recorder(Arc<Mutex<CaptureBuffer>>);

#[derive(Default)]
struct CaptureBuffer {
    stream: AssessmentStream,
    outcome: Option<Result<(), DeviceError>>,
}

impl Recorder {
    /// Records from `microphone`, or from the system default if it is `None`.
    pub fn start(microphone: Option<Device>) -> Self {
        Recorder::spawn(move |buffer| capture_from_device(microphone.as_ref(), buffer))
    }

    /// Records `chunks`, at [`SAMPLE_RATE`], instead of a device. Their end is reported as a lost microphone.
    pub fn from_chunks(chunks: impl Iterator<Item = Vec<f32>> + Send + 'static) -> Self {
        Recorder::spawn(move |buffer| fill_buffer(buffer, SAMPLE_RATE, chunks))
    }

    fn spawn(
        record: impl FnOnce(&Weak<Mutex<CaptureBuffer>>) -> Result<(), DeviceError> + Send + 'static,
    ) -> Self {
        let buffer = Arc::<Mutex<CaptureBuffer>>::default();
        let weak = Arc::downgrade(&buffer);
        thread::spawn(move || {
            let outcome = record(&weak)
                .inspect_err(|error| tracing::warn!(name: "capture failed", error = error as &dyn Error));
            if let Some(buffer) = weak.upgrade() {
                lock_buffer(&buffer).outcome = Some(outcome);
            }
        });
        Recorder(buffer)
    }

    /// Replaces [`EndpointRules::READING`].
    pub fn with_rules(self, rules: EndpointRules) -> Self {
        self.with_stream(|stream| stream.set_endpointer(Endpointer::new(rules)));
        self
    }

    /// Capture waits while `access` runs, so it must not run a model.
    pub fn with_stream<T>(&self, access: impl FnOnce(&mut AssessmentStream) -> T) -> T {
        access(&mut lock_buffer(&self.0).stream)
    }

    pub fn get_state(&self) -> InputState {
        lock_buffer(&self.0).stream.input_state()
    }

    /// `None` until the microphone has closed, at an endpoint or on an error. The audio is kept in both
    /// cases.
    pub fn outcome(&self) -> Option<Result<(), DeviceError>> {
        lock_buffer(&self.0).outcome.clone()
    }

    /// Returns a copy of the audio captured so far.
    pub fn get_audio(&self) -> Audio {
        lock_buffer(&self.0).stream.audio().clone()
    }
}

fn lock_buffer(buffer: &Mutex<CaptureBuffer>) -> MutexGuard<'_, CaptureBuffer> {
    buffer.lock().unwrap_or_else(PoisonError::into_inner)
}

fn capture_from_device(
    microphone: Option<&Device>,
    buffer: &Weak<Mutex<CaptureBuffer>>,
) -> Result<(), DeviceError> {
    let device = Direction::Microphone.find_device(microphone)?;
    #[cfg(target_os = "linux")]
    if let Some(id) = device.id().ok().filter(|id| id.host() == cpal::HostId::PulseAudio) {
        let capture = super::pulse::PulseCapture::open(id.id())?;
        let mut channels = ChannelSelector::new(capture.channel_count);
        return fill_buffer(
            buffer,
            capture.sample_rate,
            capture.map(|chunk| channels.select_samples(&chunk)),
        );
    }
    let format = Direction::Microphone.choose_format(&device)?;
    let (sender, chunks) = mpsc::channel();
    let _stream = Direction::Microphone.start_stream(&format, |config| {
        with_sample_type!(format.sample_format(), build_input_stream(&device, config, sender.clone()))
    })?;
    let mut channel_selector = ChannelSelector::new(format.channels().into());
    let chunks = std::iter::from_fn(|| chunks.recv_timeout(STALL_TIMEOUT).ok().flatten());
    fill_buffer(buffer, format.sample_rate(), chunks.map(|chunk| channel_selector.select_samples(&chunk)))
}

fn fill_buffer(
    buffer: &Weak<Mutex<CaptureBuffer>>,
    sample_rate: u32,
    chunks: impl Iterator<Item = Vec<f32>>,
) -> Result<(), DeviceError> {
    let (mut monitor, mut resampler) =
        (InputMonitor::new(sample_rate), Resampler::new(sample_rate, SAMPLE_RATE));
    let mut resampled = Vec::new();
    for chunk in chunks {
        let Some(buffer) = buffer.upgrade() else { return Ok(()) };
        monitor.push(&chunk);
        resampler.push(&chunk, &mut resampled);
        // Quantize now, so that the saved recording scores the same as the live one.
        let samples: Vec<f32> = resampled.drain(..).map(quantize_sample).collect();
        let stream = &mut lock_buffer(&buffer).stream;
        stream.accept_samples(&samples);
        stream.accept_input_state(monitor.get_state());
        if stream.is_endpoint() {
            return Ok(());
        }
    }
    Err(DeviceError::Disconnected(Direction::Microphone))
}

/// Builds a stream that sends interleaved chunks to `chunks`, and `None` when the device is lost.
fn build_input_stream<T: SizedSample>(
    device: &cpal::Device,
    config: StreamConfig,
    chunks: Sender<Option<Vec<f32>>>,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let error_sender = chunks.clone();
    device.build_input_stream(
        config,
        move |data: &[T], _| _ = chunks.send(Some(data.iter().map(|sample| sample.to_sample()).collect())),
        move |error| {
            // A stream that is rerouted would mix two microphones in one recording.
            if is_fatal(&error) || error.kind() == cpal::ErrorKind::DeviceChanged {
                _ = error_sender.send(None);
            }
        },
        Some(STALL_TIMEOUT),
    )
}

/// Selects the channel with the most energy. A downmix would halve the level beside a silent channel, and
/// cancel against a phase-inverted one.
struct ChannelSelector {
    energies: Vec<f64>,
    selected_channel: usize,
}

impl ChannelSelector {
    fn new(channel_count: usize) -> Self {
        ChannelSelector { energies: vec![0.0; channel_count], selected_channel: 0 }
    }

    fn select_samples(&mut self, interleaved: &[f32]) -> Vec<f32> {
        let channel_count = self.energies.len();
        for frame in interleaved.chunks_exact(channel_count) {
            for (energy, sample) in self.energies.iter_mut().zip(frame) {
                *energy += f64::from(sample * sample);
            }
        }
        for channel in 0..channel_count {
            // 6 dB of hysteresis prevents switching between two similar channels.
            if self.energies[channel] > 4.0 * self.energies[self.selected_channel] {
                self.selected_channel = channel;
            }
        }
        interleaved.chunks_exact(channel_count).map(|frame| frame[self.selected_channel]).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Records `speech_seconds` of syllables and then endless silence, without reading the recorder until its
    /// input has been dropped. Returns the recorded duration.
    fn record_unpolled(rules: EndpointRules, speech_seconds: f32) -> f32 {
        let (sender, chunks) = mpsc::sync_channel(0);
        let recorder = Recorder::from_chunks(chunks.into_iter()).with_rules(rules);
        let mut samples = (0..).map(|index| index as f32 / SAMPLE_RATE as f32).map(|seconds| {
            let is_voiced = seconds < speech_seconds && seconds % 0.5 >= 0.25;
            if is_voiced { 0.3 * (1000.0 * seconds).sin() } else { 0.0 }
        });
        let is_closed = (0..3_000).any(|_| sender.send(samples.by_ref().take(320).collect()).is_err());
        assert!(is_closed, "the input is still open after 60 s of audio");
        while recorder.outcome().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(recorder.outcome(), Some(Ok(())));
        recorder.get_audio().duration_seconds()
    }

    #[test]
    fn closes_its_input_at_each_endpoint_without_polling() {
        let rules = EndpointRules { max_seconds: 20.0, ..EndpointRules::READING };
        for (speech_seconds, expected_seconds) in [(0.0, 12.0), (2.0, 8.0), (f32::INFINITY, 20.0)] {
            let seconds = record_unpolled(rules, speech_seconds);
            assert!((seconds - expected_seconds).abs() < 0.2, "{speech_seconds} s of speech: {seconds} s");
        }
    }

    #[test]
    fn silent_or_inverted_channel_does_not_attenuate_signal() {
        assert_eq!(ChannelSelector::new(2).select_samples(&[0.0, 0.5, 0.0, -0.25]), [0.5, -0.25]);
        assert_eq!(ChannelSelector::new(2).select_samples(&[0.5, -0.5, -0.25, 0.25]), [0.5, -0.25]);
    }
}
