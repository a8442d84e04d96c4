//! The current text, with its model reading and the latest attempt.

use std::{ops::Range, sync::Arc};

use accentor_engine::{
    audio::Audio,
    scoring::Settings,
    text::{StressedPhone, Transcript, UserDictionary},
    tts::LengthScale,
};

use super::{
    attempt::{AttemptView, ScoredAttempt},
    context::PractiseContext,
};
use crate::app::{
    clip::Clip,
    course::{Course, CourseKind},
    job::BoxError,
    player::{PlaybackSource, Player},
    services::Services,
    widgets::{DisplayWord, TranscriptView},
};

/// Context played on each side of a word or phone, which is hard to recognise in isolation.
const PLAYBACK_PADDING_SECONDS: f32 = 0.04;

pub struct Exercise {
    pub course: Course,
    pub transcript: Arc<Transcript>,
    pub settings: Settings,
    /// The dictionary that `transcript` was parsed with.
    dictionary: UserDictionary,
    unscored_view: TranscriptView,
    /// A teacher's recording, used instead of TTS.
    pub model_reading: Option<Arc<Audio>>,
    pub attempt_view: Option<AttemptView>,
}

impl Exercise {
    pub fn new(course: Course, context: &PractiseContext) -> Result<Self, BoxError> {
        let (settings, dictionary) = resolve_settings(&course, context);
        let transcript = Transcript::parse_with_dictionary(course.text(), settings.accent, &dictionary)?;
        let model_reading =
            context.services.store.load_model_reading(context.user.learner.id, course.text())?.map(Arc::new);
        Ok(Exercise {
            course,
            unscored_view: TranscriptView::from_transcript(&transcript),
            transcript: Arc::new(transcript),
            settings,
            dictionary,
            model_reading,
            attempt_view: None,
        })
    }

    /// Applies changes of settings, dictionary or model reading, and keeps the attempt.
    pub fn refresh(&mut self, context: &mut PractiseContext) {
        let (settings, dictionary) = resolve_settings(&self.course, context);
        // Parsing and laying out a long text is slow, so skip it if nothing changed.
        if (settings != self.settings || dictionary != self.dictionary)
            && let Some(transcript) = context.notices.report_error(Transcript::parse_with_dictionary(
                self.course.text(),
                settings.accent,
                &dictionary,
            ))
        {
            (self.unscored_view, self.transcript) =
                (TranscriptView::from_transcript(&transcript), Arc::new(transcript));
            (self.settings, self.dictionary) = (settings, dictionary);
        }
        let model = context.notices.report_error(
            context.services.store.load_model_reading(context.user.learner.id, self.course.text()),
        );
        if let Some(model) = model.filter(|model| model.as_ref() != self.model_reading.as_deref()) {
            self.model_reading = model.map(Arc::new);
            self.attempt_view.iter_mut().for_each(|attempt_view| {
                attempt_view.start_comparison(self.model_reading.clone(), context.services)
            });
        }
    }

    pub fn set_attempt(&mut self, scored: ScoredAttempt, services: &Services) {
        self.attempt_view
            .insert(AttemptView::new(scored))
            .start_comparison(self.model_reading.clone(), services);
    }

    pub fn get_scored_attempt(&self) -> Option<&AttemptView> {
        self.attempt_view.as_ref().filter(|attempt_view| attempt_view.is_scored())
    }

    /// A passage is shown unscored while it is re-recorded, since its scored view is several times taller.
    pub fn should_show_result(&self, is_recording: bool) -> bool {
        self.get_scored_attempt()
            .is_some_and(|attempt_view| !(is_recording && attempt_view.transcript_view.is_passage()))
    }

    pub fn get_transcript_view(&mut self, with_result: bool) -> &mut TranscriptView {
        self.attempt_view
            .as_mut()
            .filter(|_| with_result)
            .map_or(&mut self.unscored_view, |attempt_view| &mut attempt_view.transcript_view)
    }

    pub fn get_word(&self, index: usize) -> Option<&DisplayWord> {
        self.get_scored_attempt()
            .map_or(&self.unscored_view, |attempt_view| &attempt_view.transcript_view)
            .words()
            .get(index)
    }

    /// Builds a single-word course, keeping any pronunciation override from braces or from the lesson.
    pub fn make_word_course(&self, index: usize) -> Option<Course> {
        let word = self.get_word(index)?;
        let following_text =
            word.span.as_ref().and_then(|span| self.transcript.text.get(span.end..)).unwrap_or_default();
        let inline_override = following_text
            .split_inclusive('}')
            .next()
            .filter(|_| following_text.starts_with('{'))
            .map(str::to_owned);
        let override_suffix = inline_override.or_else(|| {
            let CourseKind::Assigned(_, lesson_dictionary) = &self.course.kind else { return None };
            Some(format!("{{{}}}", itertools::join(lesson_dictionary.get(word.bare_text())?.first()?, " ")))
        });
        Some(Course::from_text(
            "One word",
            &format!("{}{}", word.bare_text(), override_suffix.unwrap_or_default()),
        ))
    }

    /// Plays the audio that `source` selects, for the whole text.
    pub fn play_text(&self, source: PlaybackSource, player: &mut Player) {
        let learner_clip = self
            .attempt_view
            .as_ref()
            .filter(|_| matches!(source, PlaybackSource::Recording | PlaybackSource::Both));
        let learner_clip = learner_clip.map(|attempt_view| {
            Clip::from_recording(&attempt_view.attempt.audio, attempt_view.get_speech_range())
        });
        let (transcript, model_reading) = (self.transcript.clone(), self.model_reading.clone());
        player.play_stream(source, move |engine, sink| {
            match (source, model_reading) {
                (PlaybackSource::Recording, _) => {}
                (PlaybackSource::SlowModel, _) => engine.synthesize(&transcript, LengthScale::SLOW, sink)?,
                (_, Some(model_reading)) => sink(Clip::new(&model_reading, None))?,
                (_, None) => engine.synthesize(&transcript, LengthScale::NORMAL, sink)?,
            }
            learner_clip.map_or(Ok(()), sink)
        });
    }

    /// Like [`Exercise::play_text`], for one word.
    pub fn play_word(&self, index: usize, source: PlaybackSource, player: &mut Player) {
        let Some(word) = self.get_word(index) else { return };
        let attempt_view = self.get_scored_attempt();
        let seconds = word.result.as_ref().and_then(|result| pad_range(result.start, result.end));
        let learner_clip = attempt_view
            .zip(seconds.clone())
            .filter(|_| matches!(source, PlaybackSource::Recording | PlaybackSource::Both));
        let learner_clip = learner_clip
            .map(|(attempt_view, seconds)| Clip::from_recording(&attempt_view.attempt.audio, Some(seconds)));
        let teacher_clip = (|| {
            let (comparison, seconds) = (attempt_view?.comparison.as_ref()?, seconds?);
            let seconds = comparison.map_to_reference_time(seconds.start)
                ..comparison.map_to_reference_time(seconds.end);
            Some(Clip::new(self.model_reading.as_ref()?, Some(seconds)))
        })();
        let phones = word.expected_phones.clone();
        player.play_stream(source, move |engine, sink| {
            let play_synthesized = |phones: Vec<StressedPhone>, length_scale| -> Result<(), BoxError> {
                sink(Clip::new(
                    &engine
                        .get_synthesizer(&Default::default())?
                        .synthesize_words(&[phones], length_scale)?,
                    None,
                ))
            };
            match (source, teacher_clip) {
                (PlaybackSource::Recording, _) => {}
                _ if phones.is_empty() => {}
                (PlaybackSource::SlowModel, _) => play_synthesized(phones, LengthScale::SLOW)?,
                (_, Some(clip)) => sink(clip)?,
                (_, None) => play_synthesized(phones, LengthScale::NORMAL)?,
            }
            learner_clip.map_or(Ok(()), sink)
        });
    }

    pub fn play_phone(&self, word: usize, phone: usize, player: &mut Player) {
        let phone = self.get_word(word).and_then(|word| word.phones().get(phone));
        if let Some((attempt_view, seconds)) =
            self.attempt_view.as_ref().zip(phone.and_then(|phone| pad_range(phone.start, phone.end)))
        {
            player.play_recording(&attempt_view.attempt.audio, Some(seconds));
        }
    }
}

/// A lesson's settings and pronunciations take precedence over the learner's.
fn resolve_settings(course: &Course, context: &PractiseContext) -> (Settings, UserDictionary) {
    let mut dictionary = context.dictionary.clone();
    let CourseKind::Assigned(settings, lesson_dictionary) = &course.kind else {
        return (context.user.learner.settings, dictionary);
    };
    dictionary.merge(lesson_dictionary);
    (*settings, dictionary)
}

fn pad_range(start: Option<f32>, end: Option<f32>) -> Option<Range<f32>> {
    Some(start? - PLAYBACK_PADDING_SECONDS..end? + PLAYBACK_PADDING_SECONDS)
}
