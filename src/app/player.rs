//! Sequential clip playback with playhead tracking.

use std::{
    ops::Range,
    sync::mpsc::{self, Receiver, TryRecvError},
};

use accentor_engine::{
    audio::{Audio, SAMPLE_RATE},
    text::{Transcript, UserDictionary},
    tts::LengthScale,
};
use egui::Context;

use super::{
    clip::{Clip, ClipSink},
    engine::Engine,
    job::BoxError,
    workers::Workers,
};
use crate::device::{Device, Playback};

const POLL_INTERVAL_SECONDS: f32 = 0.02;

/// Identifies the control that started the playback.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaybackSource {
    /// The displayed recording, or a segment of it.
    Recording,
    Model,
    SlowModel,
    /// The model reading followed by the recording.
    Both,
    Other,
}

pub struct Player {
    ctx: Context,
    engine: Engine,
    /// `None` selects the system's default device.
    pub output_device: Option<Device>,
    queue: Option<PlaybackQueue>,
}

struct PlaybackQueue {
    source: PlaybackSource,
    receiver: Receiver<Result<Clip, String>>,
    current: Option<(Playback, Option<Range<f32>>)>,
}

impl Player {
    pub fn new(ctx: &Context, engine: Engine) -> Self {
        Player { ctx: ctx.clone(), engine, output_device: None, queue: None }
    }

    /// Plays the displayed recording, or only its range `seconds`.
    pub fn play_recording(&mut self, audio: &Audio, seconds: Option<Range<f32>>) {
        self.play_clip(Clip::from_recording(audio, seconds), PlaybackSource::Recording);
    }

    pub fn play_clip(&mut self, clip: Clip, source: PlaybackSource) {
        self.play_stream(source, |_, sink| sink(clip));
    }

    /// Synthesizes and plays `text`.
    pub fn speak_text(&mut self, text: &str, dictionary: &UserDictionary, length_scale: LengthScale) {
        let transcript = Transcript::parse_with_dictionary(text, Default::default(), dictionary);
        self.play_stream(PlaybackSource::Other, move |engine, sink| {
            engine.synthesize(&transcript?, length_scale, sink)
        });
    }

    /// `produce_clips` runs on a worker, one clip ahead of playback, so latency is independent of text
    /// length.
    pub fn play_stream(
        &mut self,
        source: PlaybackSource,
        produce_clips: impl FnOnce(&Engine, ClipSink) -> Result<(), BoxError> + Send + 'static,
    ) {
        let (sender, receiver) = mpsc::sync_channel(1);
        let engine = self.engine.clone();
        Workers::from_context(&self.ctx).spawn(move || {
            let sink = |clip| sender.send(Ok(clip)).map_err(|_| "playback has stopped".into());
            if let Err(error) = produce_clips(&engine, &sink) {
                _ = sender.send(Err(error.to_string()));
            }
        });
        self.queue = Some(PlaybackQueue { source, receiver, current: None });
        self.ctx.request_repaint();
    }

    pub fn stop(&mut self) {
        self.queue = None;
    }

    pub fn source(&self) -> Option<PlaybackSource> {
        self.queue.as_ref().map(|queue| queue.source)
    }

    /// The position in the displayed recording, in seconds, while that recording is playing.
    pub fn get_playhead(&self) -> Option<f32> {
        let (playback, seconds) = self.queue.as_ref()?.current.as_ref()?;
        let seconds = seconds.as_ref()?;
        Some(seconds.start + playback.get_position()).filter(|position| *position < seconds.end)
    }

    /// Starts the next clip when the current one ends. Returns any producer or playback error.
    pub fn poll(&mut self) -> Result<(), String> {
        let Some(mut queue) = self.queue.take() else { return Ok(()) };
        if let Some(result) = queue.current.as_ref().and_then(|(playback, _)| playback.get_result()) {
            result.map_err(|error| error.to_string())?;
            queue.current = None;
        }
        if queue.current.is_none() {
            match queue.receiver.try_recv() {
                Ok(clip) => {
                    let Clip { samples, seconds } = clip?;
                    queue.current =
                        Some((Playback::start(samples, SAMPLE_RATE, self.output_device.clone()), seconds));
                }
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
        }
        self.queue = Some(queue);
        self.ctx.request_repaint_after_secs(POLL_INTERVAL_SECONDS);
        Ok(())
    }
}
