//! One live recording: runs the tasks of the recorder's [`AssessmentStream`] as background jobs.

use std::sync::Arc;

use accentor_engine::{
    audio::{Audio, EndpointRules, InputProblem, InputState},
    scoring::{Assessment, AssessmentRequest, AssessmentStream, Strictness},
    text::Transcript,
};
use egui::Context;

use super::{engine::Engine, job::Job, widgets::LevelMeter};
use crate::device::{Device, DeviceError, Recorder};

/// A higher frame rate would take CPU time from scoring under software rendering.
const POLL_INTERVAL_SECONDS: f32 = 0.06;

pub struct LiveRecording {
    recorder: Recorder,
    engine: Engine,
    pub meter: LevelMeter,
}

pub struct RecordedUtterance {
    pub stream: AssessmentStream,
    pub problem: Option<InputProblem>,
    /// `Some` if the audio has already been assessed.
    pub assessment: Option<Assessment>,
}

impl From<Audio> for RecordedUtterance {
    fn from(audio: Audio) -> Self {
        RecordedUtterance { stream: audio.into(), problem: None, assessment: None }
    }
}

pub enum RecordingOutcome {
    Finished(Box<RecordedUtterance>),
    /// The device error, and the seconds recorded before it.
    Failed(DeviceError, f32),
}

impl LiveRecording {
    /// Records free speech unless [`LiveRecording::with_transcript`] is called.
    pub fn start(engine: &Engine, microphone: Option<Device>, rules: EndpointRules) -> Self {
        LiveRecording {
            recorder: engine.start_recorder(microphone).with_rules(rules),
            engine: engine.clone(),
            meter: LevelMeter::default(),
        }
    }

    pub fn with_transcript(self, transcript: Arc<Transcript>, strictness: Strictness) -> Self {
        let request = AssessmentRequest::for_transcript(transcript, strictness);
        self.recorder.with_stream(|stream| stream.track_reading(request));
        self
    }

    pub fn get_input_state(&self) -> InputState {
        self.recorder.get_state()
    }

    pub fn copy_audio(&self) -> Audio {
        self.recorder.get_audio()
    }

    pub fn stop(&mut self) -> RecordingOutcome {
        let input = self.get_input_state();
        if let Some(Err(error)) = self.recorder.outcome() {
            return RecordingOutcome::Failed(error, input.duration_seconds);
        }
        let (stream, assessment) = self.recorder.with_stream(AssessmentStream::finish);
        RecordingOutcome::Finished(Box::new(RecordedUtterance { stream, problem: input.problem, assessment }))
    }

    pub fn poll(&mut self, ctx: &Context) -> Option<RecordingOutcome> {
        if self.recorder.outcome().is_some() {
            return Some(self.stop());
        }
        if let Some(task) = self.recorder.with_stream(AssessmentStream::next_task) {
            // The output returns to the stream. An error recurs, and is shown, when the whole recording is
            // assessed.
            let engine = self.engine.clone();
            Job::default().start(ctx, move |progress| Ok(task.run(&*engine.get_scorer(progress)?)?));
        }
        let remaining_seconds = self.recorder.with_stream(|stream| stream.get_remaining_seconds());
        ctx.request_repaint_after_secs(remaining_seconds.clamp(0.0, POLL_INTERVAL_SECONDS));
        (remaining_seconds <= 0.0).then(|| self.stop())
    }
}
