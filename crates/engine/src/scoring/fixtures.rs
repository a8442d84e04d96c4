//! Synthetic assessments and a stub scorer for tests.

use super::{
    Assessment, AssessmentStream, Grade, PhoneResult, RecognizedPhone, Scores, Status, Strictness,
    UtteranceScorer, WordResult, WordStatus,
};
use crate::{
    acoustic::ModelError,
    audio::Audio,
    text::{Accent, StressedPhone, Transcript},
};

/// Scores readings with a closure instead of models.
pub struct StubScorer<F> {
    model_version: &'static str,
    score: F,
}

impl<F: Fn(&Audio, &Transcript) -> Result<Assessment, ModelError>> StubScorer<F> {
    pub fn new(model_version: &'static str, score: F) -> Self {
        StubScorer { model_version, score }
    }
}

impl<F> UtteranceScorer for StubScorer<F>
where
    F: Fn(&Audio, &Transcript) -> Result<Assessment, ModelError> + Send + Sync,
{
    fn score_reading(
        &self,
        stream: &mut AssessmentStream,
        transcript: &Transcript,
        _: Strictness,
    ) -> Result<Assessment, ModelError> {
        (self.score)(stream.audio(), transcript)
    }

    fn model_version(&self) -> &str {
        self.model_version
    }
}

/// Builds an error-free reading of `text` that starts at time zero, with 0.1 s per phone.
pub fn make_assessment(text: &str) -> Assessment {
    let mut phone_count = 0_u16;
    let mut make_phone_result = |stressed_phone: &StressedPhone| {
        phone_count += 1;
        PhoneResult {
            phone: stressed_phone.phone,
            ipa: stressed_phone.ipa().to_owned(),
            stress: stressed_phone.stress,
            start: Some(f32::from(phone_count - 1) / 10.0),
            end: Some(f32::from(phone_count) / 10.0),
            score: 95.0,
            distance: Some(1.0),
            grade: Grade::Good,
            heard: None,
        }
    };
    let transcript = Transcript::parse(text, Accent::American).unwrap();
    let words = transcript.tokens.iter().map(|token| {
        let word = &token.spoken_forms[0][0];
        let phones: Vec<_> = word.pronunciations[0].iter().map(&mut make_phone_result).collect();
        WordResult {
            text: word.text.clone(),
            span: Some(token.span.clone()),
            status: WordStatus::Read,
            score: Some(95.0),
            start: phones[0].start,
            end: phones[phones.len() - 1].end,
            guessed: false,
            phones,
            added_sounds: Vec::new(),
            misplaced_stress: None,
            audio_missing: false,
        }
    });
    let scores = Scores { accent: 90.0, accuracy: 90.0, fluency: 90.0, prosody: 90.0, completeness: 100.0 };
    let words = words.collect();
    let unscored = Assessment::unscored(Status::Scored, "", text, f32::from(phone_count) / 10.0);
    Assessment { message: None, scores: Some(scores), words, ..unscored }
}

impl Assessment {
    /// Sets the grade, the diagnosis and a matching score of one phone.
    pub fn with_error(
        mut self,
        word_index: usize,
        phone_index: usize,
        grade: Grade,
        recognized: Option<RecognizedPhone>,
    ) -> Self {
        let result = &mut self.words[word_index].phones[phone_index];
        (result.grade, result.heard, result.score) =
            (grade, recognized, if grade == Grade::Wrong { 10.0 } else { 55.0 });
        self
    }
}
