//! The loaded models, and the interface through which [`assess`](super::assess) uses them.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use tracing::info_span;

use super::{
    Assessment, AssessmentStream, ModelFiles, PronunciationScorer, Settings, Strictness,
    acoustic_models::{AcousticModels, UtterancePosteriors},
    free_speech::{build_no_words_result, transcribe_and_score},
};
use crate::{
    acoustic::{Encoder, ModelError, Precision, TimedPosteriors, Transcriber, UtteranceFeatures},
    audio::Audio,
    parallel::get_core_count,
    setup::Progress,
    text::{Transcript, UserDictionary},
};

/// Scores intact mono audio. [`Assessor`] implements it, and tests substitute stubs. Call it through
/// [`assess`](super::assess), which adds channel selection, damage handling and the panic guard.
pub trait UtteranceScorer: Send + Sync {
    fn score_reading(
        &self,
        stream: &mut AssessmentStream,
        transcript: &Transcript,
        strictness: Strictness,
    ) -> Result<Assessment, ModelError>;

    /// A scorer without ASR recognizes no words.
    fn score_free_speech(
        &self,
        stream: &mut AssessmentStream,
        _: Settings,
        _: &UserDictionary,
        _: &Progress,
    ) -> Result<Assessment, ModelError> {
        Ok(build_no_words_result(stream.audio().duration_seconds()))
    }

    /// Does the text-independent work for the samples in `stream` in advance.
    fn encode_stream(&self, _stream: &mut AssessmentStream) -> Result<(), ModelError> {
        Ok(())
    }

    /// Scores are comparable only between equal versions.
    fn model_version(&self) -> &str;
}

/// Owns the encoder and the scoring models. It can be called from several threads concurrently.
pub struct Assessor {
    encoder: Encoder,
    scorer: PronunciationScorer,
    transcriber: Mutex<Weak<Transcriber>>,
    model_version: String,
}

impl Assessor {
    /// Downloads missing files and loads the models. Each later call uses up to `thread_count` threads.
    #[tracing::instrument(name = "load scoring models", skip(progress))]
    pub fn load(progress: &Progress, thread_count: usize) -> Result<Self, ModelError> {
        crate::setup::load_runtime(progress)?;
        let files = ModelFiles::from_environment();
        let (encoder, (scorer, model_version)) = rayon::join(
            || Encoder::load(progress, Precision::Int8, thread_count),
            || (PronunciationScorer::load(&files, thread_count), files.compute_version()),
        );
        Ok(Assessor {
            encoder: encoder?,
            scorer: scorer?,
            transcriber: Mutex::default(),
            model_version: model_version?,
        })
    }

    /// Returns the ASR model, loading it with `thread_count` threads if necessary. It is large and loads
    /// quickly, so it stays in memory only while a caller holds it, as a batch should.
    pub fn load_transcriber(
        &self,
        progress: &Progress,
        thread_count: usize,
    ) -> Result<Arc<Transcriber>, ModelError> {
        let mut shared = self.transcriber.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(transcriber) = shared.upgrade() {
            return Ok(transcriber);
        }
        let transcriber = Arc::new(Transcriber::load(progress, thread_count)?);
        *shared = Arc::downgrade(&transcriber);
        Ok(transcriber)
    }

    /// Runs only the front end: VAD, the encoder and the pitch tracker.
    pub fn extract_features(&self, audio: &Audio) -> Result<UtteranceFeatures, ModelError> {
        UtteranceFeatures::extract(audio, &self.encoder, None)
    }

    /// Runs the front end and both acoustic models on the part of `stream` that is not yet cached.
    pub fn compute_posteriors<'a>(
        &'a self,
        stream: &'a mut AssessmentStream,
    ) -> Result<UtterancePosteriors<'a>, ModelError> {
        stream.update_posteriors(&self.encoder, self.acoustic_models())
    }

    /// Runs the front end and only the native acoustic model, for comparison with a model reading.
    pub fn compute_native_posteriors(&self, audio: &Audio) -> Result<TimedPosteriors, ModelError> {
        self.acoustic_models().compute_native_posteriors(&self.extract_features(audio)?)
    }

    pub fn acoustic_models(&self) -> &AcousticModels {
        &self.scorer.acoustic_models
    }
}

impl UtteranceScorer for Assessor {
    fn score_reading(
        &self,
        stream: &mut AssessmentStream,
        transcript: &Transcript,
        strictness: Strictness,
    ) -> Result<Assessment, ModelError> {
        let seconds = stream.audio().duration_seconds();
        let posteriors =
            info_span!("compute posteriors", seconds).in_scope(|| self.compute_posteriors(stream))?;
        info_span!("align and score")
            .in_scope(|| self.scorer.score_utterance(&posteriors, transcript, strictness))
    }

    fn score_free_speech(
        &self,
        stream: &mut AssessmentStream,
        settings: Settings,
        dictionary: &UserDictionary,
        progress: &Progress,
    ) -> Result<Assessment, ModelError> {
        let transcriber = self.load_transcriber(progress, get_core_count())?;
        // Clear the download's progress label.
        progress.begin_stage("", 0);
        transcribe_and_score(self, &self.scorer, &transcriber, stream.audio(), settings, dictionary)
    }

    fn encode_stream(&self, stream: &mut AssessmentStream) -> Result<(), ModelError> {
        self.compute_posteriors(stream).map(drop)
    }

    fn model_version(&self) -> &str {
        &self.model_version
    }
}
