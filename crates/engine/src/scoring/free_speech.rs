//! Spontaneous speech scoring: transcribes with ASR, verifies the hypothesis and scores against it.

use itertools::Itertools;

use super::{
    Assessment, Assessor, PronunciationScorer, Settings, Status, TextIndependentScorer, WordResult,
    WordStatus,
};
use crate::{
    acoustic::{ModelError, Transcriber, UtteranceFeatures, segment_speech},
    audio::{Audio, SAMPLE_RATE},
    text::{Accent, Transcript, UserDictionary},
};

const NO_WORDS_MESSAGE: &str = "No English words could be made out in the recording.";
const MAX_HYPOTHESES: usize = 3;
/// Longer words are ASR renderings of sustained vocalizations, such as "Aaaaaah".
const MAX_WORD_BYTES: usize = 40;

pub(super) fn transcribe_and_score(
    assessor: &Assessor,
    scorer: &PronunciationScorer,
    transcriber: &Transcriber,
    audio: &Audio,
    settings: Settings,
    dictionary: &UserDictionary,
) -> Result<Assessment, ModelError> {
    let verifier = HypothesisVerifier { accent: settings.accent, dictionary };
    let find_verified = |audio: &Audio, features: &UtteranceFeatures| {
        let posteriors = scorer.acoustic_models.compute_posteriors(features)?;
        verifier.find_verified(
            |rejected_text| transcriber.transcribe(audio, features, rejected_text),
            |transcript| scorer.score_utterance(&posteriors, transcript, settings.strictness),
        )
    };
    let features = assessor.extract_features(audio)?;
    let segments = segment_speech(&features);
    let verified = if segments.len() <= 1 {
        find_verified(audio, &features)?
    } else {
        // Segments are verified separately, or real words elsewhere would mask a hallucination over music.
        let mut texts = Vec::new();
        for frames in segments {
            let seconds = features.get_time_range(&frames);
            let [start, end] = [seconds.start, seconds.end]
                .map(|time| ((time * SAMPLE_RATE as f32) as usize).min(audio.samples.len()));
            let segment_audio = Audio { samples: audio.samples[start..end].to_vec() };
            texts.extend(
                find_verified(&segment_audio, &assessor.extract_features(&segment_audio)?)?
                    .map(|assessment| assessment.text),
            );
        }
        let posteriors = scorer.acoustic_models.compute_posteriors(&features)?;
        verifier.verify(&texts.join(" "), |transcript| {
            scorer.score_utterance(&posteriors, transcript, settings.strictness)
        })?
    };
    Ok(build_free_speech_result(verified, &features, &TextIndependentScorer::load_built_in()))
}

pub(super) fn build_no_words_result(seconds: f32) -> Assessment {
    Assessment::unscored(Status::NoSpeech, NO_WORDS_MESSAGE, "", seconds)
}

/// Blends the text-independent estimate into `verified`, or returns a `NoSpeech` result for `None`.
pub fn build_free_speech_result(
    verified: Option<Assessment>,
    features: &UtteranceFeatures,
    scorer: &TextIndependentScorer,
) -> Assessment {
    match verified {
        Some(verified) => Assessment {
            scores: verified.scores.map(|scores| scorer.blend_scores(scores, features)),
            ..verified
        },
        None => build_no_words_result(features.duration_seconds),
    }
}

/// Verifies ASR hypotheses against the audio by scoring them as readings.
pub struct HypothesisVerifier<'a> {
    pub accent: Accent,
    pub dictionary: &'a UserDictionary,
}

impl HypothesisVerifier<'_> {
    /// Returns the assessment of the first of up to three hypotheses that passes [`Self::verify`].
    /// `transcribe` receives the text of those rejected so far.
    pub fn find_verified<E: From<ModelError>>(
        &self,
        transcribe: impl Fn(&str) -> Result<String, E>,
        score: impl Fn(&Transcript) -> Result<Assessment, ModelError>,
    ) -> Result<Option<Assessment>, E> {
        let mut rejected_text = String::new();
        for _ in 0..MAX_HYPOTHESES {
            let text = transcribe(&rejected_text)?;
            let verified = self.verify(&text, &score)?;
            if verified.is_some() || text.is_empty() {
                return Ok(verified);
            }
            rejected_text = format!("{rejected_text} {text}");
        }
        Ok(None)
    }

    /// Removes omitted words from `hypothesis` and rescores until none remain. Returns `None` if the
    /// remaining text cannot be parsed or is not scored.
    pub fn verify(
        &self,
        hypothesis: &str,
        score: impl Fn(&Transcript) -> Result<Assessment, ModelError>,
    ) -> Result<Option<Assessment>, ModelError> {
        let mut text = hypothesis.split_whitespace().filter(|word| word.len() <= MAX_WORD_BYTES).join(" ");
        while let Ok(transcript) = Transcript::parse_with_dictionary(&text, self.accent, self.dictionary) {
            let assessment = score(&transcript)?;
            if assessment.status != Status::Scored {
                break;
            }
            let filtered_text = remove_omitted_words(&text, &assessment.words);
            if filtered_text == text {
                return Ok(Some(assessment));
            }
            text = filtered_text;
        }
        Ok(None)
    }
}

/// Removes each space-delimited token, with its punctuation, in which no word was read.
fn remove_omitted_words(text: &str, words: &[WordResult]) -> String {
    let read_words = words.iter().filter(|word| word.status == WordStatus::Read);
    let mut starts = read_words.filter_map(|word| Some(word.span.as_ref()?.start)).peekable();
    let mut end = 0;
    let was_read = |token: &&str| {
        end += token.len() + 1;
        starts.peeking_take_while(|&start| start < end).count() > 0
    };
    text.split(' ').filter(was_read).join(" ")
}
