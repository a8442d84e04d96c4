//! A scored attempt's view state, and the background jobs that produce it.

use std::sync::Arc;

use accentor_engine::{
    audio::{Audio, InputProblem},
    scoring::{Assessment, AssessmentRequest, ReferenceMatch, Settings, Status, assess},
    setup::Progress,
    text::{Notation, Transcript},
    tts::LengthScale,
};
use jiff::Timestamp;

use crate::{
    app::{
        engine::Engine,
        history::History,
        job::{BoxError, Job},
        learner::ActiveLearner,
        notices::Notices,
        recording::RecordedUtterance,
        services::Services,
        widgets::{DetailsData, DetailsView, TranscriptView},
    },
    coach::{self, Advice, AssessmentChange},
    store::{Attempt, AttemptId, AttemptSummary, ScoringConditions, Store},
};

/// TTS is too slow to synthesize a longer passage only for its pitch contour.
const MAX_MODEL_PITCH_SECONDS: f32 = 90.0;

/// The result of a scoring job.
pub struct ScoredAttempt {
    pub attempt: Attempt,
    pub save_state: SaveState,
    /// The previous attempt at the same text under the same conditions.
    previous: Option<Assessment>,
    problem: Option<InputProblem>,
}

pub enum SaveState {
    Skipped,
    Saved(AttemptSummary),
    Failed(String),
}

/// A recording to be scored.
pub struct ScoringRequest {
    pub utterance: RecordedUtterance,
    pub transcript: Arc<Transcript>,
    pub settings: Settings,
    pub should_save: bool,
}

impl ScoringRequest {
    /// The attempt is saved before it is displayed, so every result that the learner has seen is on disk.
    pub fn start(self, job: &mut Job<ScoredAttempt>, services: &Services, user: &ActiveLearner) {
        let ScoringRequest {
            utterance: RecordedUtterance { mut stream, problem, assessment },
            transcript,
            settings,
            should_save,
        } = self;
        let (engine, store, learner) = (services.engine.clone(), services.store.clone(), user.learner.id);
        let prior_attempts = find_attempts_by_text(user.history.attempts(), &transcript.text);
        job.start(&services.ctx, move |progress| {
            let scorer = engine.get_scorer(progress)?;
            let request = AssessmentRequest::for_transcript(transcript, settings.strictness);
            let assessment = match assessment {
                Some(assessment) => assessment,
                None => assess(&*scorer, &mut stream, &request)?.assessment,
            };
            if progress.is_cancelled() {
                return Err("Cancelled.".into());
            }
            let conditions = ScoringConditions { model_version: scorer.model_version().to_owned(), settings };
            let attempt =
                Attempt { made_at: Timestamp::now(), conditions, assessment, audio: stream.into_audio() };
            if !should_save || attempt.assessment.status != Status::Scored {
                return Ok(ScoredAttempt {
                    attempt,
                    save_state: SaveState::Skipped,
                    previous: None,
                    problem,
                });
            }
            let save_state = store.save_attempt(learner, &attempt).into();
            Ok(ScoredAttempt {
                previous: load_previous_assessment(&store, &prior_attempts, &attempt),
                attempt,
                save_state,
                problem,
            })
        });
    }
}

impl<E: ToString> From<Result<AttemptSummary, E>> for SaveState {
    fn from(result: Result<AttemptSummary, E>) -> Self {
        result.map_or_else(|error| SaveState::Failed(error.to_string()), SaveState::Saved)
    }
}

/// Returns a task that loads a saved attempt.
pub fn make_load_task(
    id: AttemptId,
    store: &Store,
    history: &History,
) -> Option<impl FnOnce(&Progress) -> Result<ScoredAttempt, BoxError> + use<>> {
    let attempts = history.attempts();
    let index = attempts.iter().position(|attempt| attempt.id == id)?;
    let (store, summary) = (store.clone(), attempts[index].clone());
    let prior_attempts = find_attempts_by_text(&attempts[..index], &summary.text);
    Some(move |_: &Progress| {
        let attempt = store.load_attempt(id)?;
        Ok(ScoredAttempt {
            previous: load_previous_assessment(&store, &prior_attempts, &attempt),
            attempt,
            save_state: SaveState::Saved(summary),
            problem: None,
        })
    })
}

fn find_attempts_by_text(attempts: &[AttemptSummary], text: &str) -> Vec<(AttemptId, ScoringConditions)> {
    attempts
        .iter()
        .filter(|attempt| attempt.text == text)
        .map(|attempt| (attempt.id, attempt.conditions.clone()))
        .collect()
}

fn load_previous_assessment(
    store: &Store,
    prior_attempts: &[(AttemptId, ScoringConditions)],
    attempt: &Attempt,
) -> Option<Assessment> {
    let (id, _) = prior_attempts.iter().rfind(|(_, conditions)| *conditions == attempt.conditions)?;
    Some(store.load_attempt(*id).ok()?.assessment)
}

/// The displayed attempt.
pub struct AttemptView {
    pub attempt: Arc<Attempt>,
    pub save_state: SaveState,
    pub save_job: Job<SaveState>,
    pub problem: Option<InputProblem>,
    pub transcript_view: TranscriptView,
    pub change: Option<AssessmentChange>,
    advice: Option<(Notation, Vec<Advice>)>,
    /// The index of the expanded advice item.
    pub expanded_advice: usize,
    pub comparison: Option<ReferenceMatch>,
    comparison_job: Job<Option<ReferenceMatch>>,
    pub details: Option<DetailsView>,
    pub needs_scroll_to_details: bool,
    details_job: Job<DetailsData>,
    /// The model's pitch contour takes much longer to compute, so it is added to the plots when ready.
    model_pitch_job: Job<DetailsData>,
    details_requested: bool,
}

impl AttemptView {
    pub fn new(scored: ScoredAttempt) -> Self {
        let ScoredAttempt { attempt, save_state, previous, problem } = scored;
        AttemptView {
            transcript_view: TranscriptView::from_assessment(&attempt.assessment),
            change: previous.and_then(|before| coach::compare_assessments(&before, &attempt.assessment)),
            attempt: Arc::new(attempt),
            save_state,
            save_job: Job::default(),
            problem,
            advice: None,
            expanded_advice: 0,
            comparison: None,
            comparison_job: Job::default(),
            details: None,
            needs_scroll_to_details: false,
            details_job: Job::default(),
            model_pitch_job: Job::default(),
            details_requested: false,
        }
    }

    pub fn is_scored(&self) -> bool {
        self.attempt.assessment.status == Status::Scored
    }

    pub fn get_advice(&mut self, notation: Notation) -> &[Advice] {
        self.advice.take_if(|(cached_notation, _)| *cached_notation != notation);
        &self
            .advice
            .get_or_insert_with(|| (notation, coach::select_advice(&self.attempt.assessment, notation)))
            .1
    }

    /// The time range from the first word to the last, padded by 0.25 s.
    pub fn get_speech_range(&self) -> Option<std::ops::Range<f32>> {
        let words = &self.attempt.assessment.words;
        Some(
            words.iter().find_map(|word| word.start)? - 0.25
                ..words.iter().rev().find_map(|word| word.end)? + 0.25,
        )
    }

    pub fn poll(&mut self, notices: &mut Notices, history: &mut History) {
        if let Some(comparison) = notices.poll_job(&mut self.comparison_job) {
            self.comparison = comparison;
        }
        if let Some(data) = notices.poll_job(&mut self.details_job) {
            self.details = Some(DetailsView::new(data));
        }
        if let Some(details) = &mut self.details
            && let Some(Ok(data)) = self.model_pitch_job.poll()
        {
            details.replace_data(data);
        }
        if let Some(save_state) = notices.poll_job(&mut self.save_job) {
            if let SaveState::Saved(summary) = &save_state {
                history.add_attempt(summary.clone());
            }
            self.save_state = save_state;
        }
    }

    pub fn retry_save(&mut self, services: &Services, user: &ActiveLearner) {
        let (store, learner, attempt) = (services.store.clone(), user.learner.id, self.attempt.clone());
        self.save_job.start(&services.ctx, move |_| Ok(store.save_attempt(learner, &attempt).into()));
    }

    /// Call again when the model reading changes. `None` means TTS.
    pub fn start_comparison(&mut self, model: Option<Arc<Audio>>, services: &Services) {
        (self.comparison, self.details, self.details_requested) = (None, None, false);
        self.comparison_job.cancel();
        self.model_pitch_job.cancel();
        if let Some(model) = model.filter(|_| self.is_scored()) {
            let (engine, attempt) = (services.engine.clone(), self.attempt.clone());
            self.comparison_job.start(&services.ctx, move |progress| {
                engine.get_scorer(progress)?.compare_recordings(&attempt.audio, &model)
            });
        }
    }

    pub fn request_details(
        &mut self,
        transcript: &Arc<Transcript>,
        model: Option<&Arc<Audio>>,
        services: &Services,
    ) {
        if std::mem::replace(&mut self.details_requested, true) {
            return;
        }
        let attempt = self.attempt.clone();
        self.details_job
            .start(&services.ctx, move |_| Ok(DetailsData::new(&attempt.audio, &attempt.assessment, None)));
        if self.attempt.audio.duration_seconds() > MAX_MODEL_PITCH_SECONDS {
            return;
        }
        let (engine, attempt, transcript, model) =
            (services.engine.clone(), self.attempt.clone(), transcript.clone(), model.cloned());
        self.model_pitch_job.start(&services.ctx, move |progress| {
            let audio = match model {
                Some(reading) => reading,
                None => Arc::new(synthesize_model_reading(&engine, &transcript, progress)?),
            };
            let request =
                AssessmentRequest::for_transcript(transcript, attempt.conditions.settings.strictness);
            let model_assessment = assess(&*engine.get_scorer(progress)?, &*audio, &request)?.assessment;
            Ok(DetailsData::new(&attempt.audio, &attempt.assessment, Some((&audio, &model_assessment))))
        });
    }
}

impl Drop for AttemptView {
    /// Cancels TTS, which occupies every core for many seconds on a passage.
    fn drop(&mut self) {
        self.model_pitch_job.cancel();
    }
}

fn synthesize_model_reading(
    engine: &Engine,
    transcript: &Transcript,
    progress: &Progress,
) -> Result<Audio, BoxError> {
    let (synthesizer, mut audio) = (engine.get_synthesizer(progress)?, Audio::default());
    for sentence in synthesizer.synthesize_phrases(transcript, LengthScale::NORMAL) {
        if progress.is_cancelled() {
            return Err("Cancelled.".into());
        }
        audio.samples.extend(sentence?.samples);
    }
    Ok(audio)
}
