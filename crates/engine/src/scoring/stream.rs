//! Streaming (online) assessment. A microphone delivers many small chunks, and a file is one large chunk.
//!
//! Only results whose inputs are unchanged are reused, so the assessment does not depend on the chunking.

mod reading_tracker;
mod task;
#[cfg(test)]
mod tests;

use std::sync::{Arc, mpsc::TryRecvError};

use reading_tracker::ReadingTracker;
pub use task::StreamTask;
use task::{RunningTask, TaskKind};

use super::{
    Assessment, AssessmentRequest, ModelPair,
    acoustic_models::{AcousticModels, Posteriorgram, UtterancePosteriors},
    request::Prompt,
};
use crate::{
    acoustic::{Encoder, ModelError, TimedPosteriors, UtteranceFeatures},
    audio::{Audio, Endpointer, InputState},
};

/// One recording, with the work already done on it. Pass it to [`assess`](super::assess) for the result,
/// always with the same scorer.
///
/// For live input, call [`accept_samples`](Self::accept_samples) and
/// [`accept_input_state`](Self::accept_input_state) until the [`Endpointer`] detects an endpoint, then
/// [`finish`](Self::finish). Neither blocks. To score while the speaker talks, set a request with
/// [`track_reading`](Self::track_reading) and run each [`StreamTask`] on a worker thread.
#[derive(Default)]
pub struct AssessmentStream {
    audio: Arc<Audio>,
    cache: Option<Arc<FrameCache>>,
    input: InputState,
    endpointer: Endpointer,
    tracker: Option<(ReadingTracker, AssessmentRequest)>,
    running_tasks: Vec<RunningTask>,
    /// The stream up to the latest pause and its assessment, if that is the result unless more speech
    /// follows.
    candidate: Option<Box<(AssessmentStream, Assessment)>>,
}

/// The text-independent results for the first `sample_count` samples.
struct FrameCache {
    sample_count: usize,
    features: UtteranceFeatures,
    posteriorgrams: ModelPair<Arc<Posteriorgram>>,
    first_silence_senone: usize,
}

impl From<Arc<Audio>> for AssessmentStream {
    fn from(audio: Arc<Audio>) -> Self {
        AssessmentStream { audio, ..AssessmentStream::default() }
    }
}

impl From<Audio> for AssessmentStream {
    fn from(audio: Audio) -> Self {
        Arc::new(audio).into()
    }
}

impl From<&Audio> for AssessmentStream {
    fn from(audio: &Audio) -> Self {
        audio.clone().into()
    }
}

impl AssessmentStream {
    pub fn set_endpointer(&mut self, endpointer: Endpointer) {
        self.endpointer = endpointer;
    }

    /// Enables [`Self::next_task`], and with it the endpoint rule for a finished reading. A request for free
    /// speech has no last word to wait for, so it enables neither.
    pub fn track_reading(&mut self, request: AssessmentRequest) {
        self.tracker = match &request.prompt {
            Prompt::Text(transcript) => Some((ReadingTracker::new(transcript), request)),
            Prompt::FreeSpeech { .. } => None,
        };
    }

    /// Appends mono `samples` at [`SAMPLE_RATE`](crate::audio::SAMPLE_RATE).
    pub fn accept_samples(&mut self, samples: &[f32]) {
        Arc::make_mut(&mut self.audio).samples.extend_from_slice(samples);
    }

    /// `input` measures all samples so far. It comes from an [`InputMonitor`](crate::audio::InputMonitor) on
    /// the device's own signal, since resampling would hide clipping.
    pub fn accept_input_state(&mut self, input: InputState) {
        self.input = input;
    }

    pub fn audio(&self) -> &Audio {
        &self.audio
    }

    pub fn into_audio(self) -> Audio {
        Arc::unwrap_or_clone(self.audio)
    }

    pub fn input_state(&self) -> InputState {
        self.input
    }

    pub fn is_endpoint(&self) -> bool {
        self.endpointer.detect_endpoint(&self.input).is_some()
    }

    /// The time until the endpoint if no more speech follows.
    pub fn get_remaining_seconds(&self) -> f32 {
        self.endpointer.find_next_rule(&self.input).1
    }

    /// Applies the results of the tasks that have ended, and returns the next task if one is due.
    pub fn next_task(&mut self) -> Option<StreamTask> {
        self.collect_task_results();
        if self.is_endpoint() {
            return None;
        }
        let (tracker, request) = self.tracker.as_mut()?;
        let running_kinds: Vec<_> = self.running_tasks.iter().map(|task| task.kind).collect();
        let kind = tracker.schedule_task(&self.input, &running_kinds)?;
        if kind != TaskKind::Encode {
            self.candidate = None;
        }
        let request = request.clone();
        let (task, running_task) = StreamTask::new(kind, self.take_snapshot(), request);
        self.running_tasks.push(running_task);
        Some(task)
    }

    /// Returns the finished recording, with its assessment if a task has already computed it. The audio then
    /// ends where that task's did, so that assessing it again gives the same result.
    pub fn finish(&mut self) -> (AssessmentStream, Option<Assessment>) {
        self.collect_task_results();
        let is_current = self.tracker.as_ref().is_some_and(|(tracker, _)| tracker.is_checked(&self.input));
        match self.candidate.take().filter(|_| is_current) {
            Some(candidate) => (candidate.0, Some(candidate.1)),
            None => (self.take_snapshot(), None),
        }
    }

    /// Copies the audio and shares the cache.
    fn take_snapshot(&self) -> AssessmentStream {
        AssessmentStream { cache: self.cache.clone(), ..self.audio().into() }
    }

    fn collect_task_results(&mut self) {
        let Some((tracker, _)) = &mut self.tracker else { return };
        self.running_tasks.retain(|task| {
            let output = match task.receiver.try_recv() {
                Ok(output) => output,
                Err(error) => return error == TryRecvError::Empty,
            };
            self.cache = output.stream.cache.clone();
            if let (TaskKind::Check { speech_seconds }, Some(assessment)) = (task.kind, output.assessment)
                && tracker.accept_check(speech_seconds, &assessment, &mut self.endpointer)
            {
                self.candidate = Some(Box::new((output.stream, assessment)));
            }
            false
        });
    }

    /// Brings the cache up to the last sample, and returns it.
    pub(super) fn update_posteriors<'a>(
        &'a mut self,
        encoder: &Encoder,
        models: &'a AcousticModels,
    ) -> Result<UtterancePosteriors<'a>, ModelError> {
        let sample_count = self.audio.samples.len();
        let cache = match self.cache.take() {
            Some(cache) if cache.sample_count == sample_count => cache,
            prefix => {
                let prefix_features = prefix.as_ref().map(|prefix| &prefix.features);
                let features = UtteranceFeatures::extract(&self.audio, encoder, prefix_features)?;
                let reusable_frames = prefix.map(|prefix| {
                    let vector_count = prefix.features.count_reusable_vectors(&features.source_frames);
                    prefix
                        .posteriorgrams
                        .as_ref()
                        .map(|posteriorgram| posteriorgram.clone_prefix(vector_count))
                });
                let posteriorgrams = models.extend_posteriorgrams(reusable_frames, &features)?;
                let first_silence_senone = models.lexical_model.first_silence_senone();
                Arc::new(FrameCache { sample_count, features, posteriorgrams, first_silence_senone })
            }
        };
        let cache = self.cache.insert(cache);
        let ModelPair { native, adapted } = cache.posteriorgrams.clone();
        Ok(UtterancePosteriors {
            features: &cache.features,
            lexical_model: &models.lexical_model,
            native,
            adapted,
        })
    }

    /// The cached posteriors of the native model, for template matching.
    pub(super) fn to_native_posteriors(&self) -> Option<TimedPosteriors> {
        let cache = self.cache.as_ref()?;
        let frames = cache.posteriorgrams.native.sparse.clone();
        Some(TimedPosteriors::new(frames, &cache.features, cache.first_silence_senone))
    }
}
