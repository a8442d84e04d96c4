//! Lazily loaded models, shared by all worker threads.

use std::sync::{Arc, Mutex, PoisonError};

use accentor_engine::{
    audio::Audio,
    profile::SpeakerFeatureStats,
    scoring::{Assessor, ReferenceMatch, UtteranceScorer, compare_readings},
    setup::Progress,
    text::Transcript,
    tts::{LengthScale, Synthesizer},
};

use super::{
    clip::{Clip, ClipSink},
    job::BoxError,
};
use crate::device::{Device, Recorder};

/// The app's interface to an [`Assessor`]: a scorer for [`assess`](accentor_engine::scoring::assess), and the
/// analyses of stored attempts. UI tests substitute a stub.
pub trait Scorer: UtteranceScorer {
    /// Compares a learner's recording with a reference recording. `None` if they cannot be compared.
    fn compare_recordings(
        &self,
        _learner_audio: &Audio,
        _reference_audio: &Audio,
    ) -> Result<Option<ReferenceMatch>, BoxError> {
        Ok(None)
    }

    /// Computes one recording's contribution to the speaker profile.
    fn compute_feature_stats(
        &self,
        _audio: &Audio,
        _transcript: &Transcript,
    ) -> Result<SpeakerFeatureStats, BoxError> {
        Ok(SpeakerFeatureStats::default())
    }
}

impl Scorer for Assessor {
    fn compute_feature_stats(
        &self,
        audio: &Audio,
        transcript: &Transcript,
    ) -> Result<SpeakerFeatureStats, BoxError> {
        Ok(SpeakerFeatureStats::extract(self, audio, transcript)?)
    }

    fn compare_recordings(
        &self,
        learner_audio: &Audio,
        reference_audio: &Audio,
    ) -> Result<Option<ReferenceMatch>, BoxError> {
        Ok(compare_readings(
            &self.compute_native_posteriors(learner_audio)?,
            &self.compute_native_posteriors(reference_audio)?,
        ))
    }
}

type ScorerLoader = dyn Fn(&Progress) -> Result<Arc<dyn Scorer>, BoxError> + Send + Sync;

/// Loading blocks, for minutes on a first run, so call these methods from a job.
#[derive(Clone)]
pub struct Engine {
    load_scorer: Arc<ScorerLoader>,
    scorer: Lazy<dyn Scorer>,
    synthesizer: Lazy<Synthesizer>,
    preloads_synthesizer: bool,
    recorder_factory: Arc<dyn Fn(Option<Device>) -> Recorder + Send + Sync>,
}

impl Default for Engine {
    fn default() -> Self {
        // One thread per call leaves a core for the UI; class imports run one file per core.
        let engine = Engine::with_loader(|progress| Ok(Arc::new(Assessor::load(progress, 1)?)));
        Engine { preloads_synthesizer: true, ..engine }
    }
}

impl Engine {
    /// Creates an engine with a custom scorer. The synthesizer is loaded on demand, not preloaded.
    pub fn with_loader(
        load: impl Fn(&Progress) -> Result<Arc<dyn Scorer>, BoxError> + Send + Sync + 'static,
    ) -> Self {
        Engine {
            load_scorer: Arc::new(load),
            scorer: Lazy::default(),
            synthesizer: Lazy::default(),
            preloads_synthesizer: false,
            recorder_factory: Arc::new(Recorder::start),
        }
    }

    /// Sets an already loaded scorer.
    pub fn with_scorer(self, scorer: Arc<dyn Scorer>) -> Self {
        Engine { scorer: Arc::new(Mutex::new(Some(scorer))), ..self }
    }

    /// Replaces the microphone with the recorder that `open` returns.
    pub fn with_microphone(self, open: impl Fn() -> Recorder + Send + Sync + 'static) -> Self {
        Engine { recorder_factory: Arc::new(move |_| open()), ..self }
    }

    /// Does not block.
    pub fn start_recorder(&self, microphone: Option<Device>) -> Recorder {
        (self.recorder_factory)(microphone)
    }

    /// Preloads the models so that the first assessment does not wait for them.
    pub fn load_models(&self, progress: &Progress) -> Result<(), BoxError> {
        // The synthesizer peaks at three times its size while loading, so load it before the scorer.
        if self.preloads_synthesizer {
            self.get_synthesizer(progress)?;
        }
        self.get_scorer(progress).map(drop)
    }

    pub fn get_scorer(&self, progress: &Progress) -> Result<Arc<dyn Scorer>, BoxError> {
        get_or_load(&self.scorer, || (self.load_scorer)(progress))
    }

    pub fn get_synthesizer(&self, progress: &Progress) -> Result<Arc<Synthesizer>, BoxError> {
        get_or_load(&self.synthesizer, || Ok(Arc::new(Synthesizer::load(progress)?)))
    }

    /// Synthesizes `transcript` and passes one clip per sentence to `sink`.
    pub fn synthesize(
        &self,
        transcript: &Transcript,
        length_scale: LengthScale,
        sink: ClipSink,
    ) -> Result<(), BoxError> {
        let synthesizer = self.get_synthesizer(&Progress::default())?;
        synthesizer
            .synthesize_phrases(transcript, length_scale)
            .try_for_each(|sentence| sink(Clip::new(&sentence?, None)))
    }
}

type Lazy<T> = Arc<Mutex<Option<Arc<T>>>>;

/// Errors are not cached, so the next call retries.
fn get_or_load<T: ?Sized>(
    slot: &Lazy<T>,
    load: impl FnOnce() -> Result<Arc<T>, BoxError>,
) -> Result<Arc<T>, BoxError> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    match &*slot {
        Some(loaded) => Ok(loaded.clone()),
        None => Ok(slot.insert(load()?).clone()),
    }
}
