//! The engine's entry point, [`assess`], with its request, result and error types.

use std::{error::Error, sync::Arc};

use itertools::Itertools;

use super::{
    Assessment, AssessmentStream, ReferenceMatch, Settings, Status, Strictness, UtteranceScorer,
    channels::assess_channels, compare_readings,
};
use crate::{
    acoustic::{ModelError, TimedPosteriors},
    audio::{Audio, Decoded, format_channel},
    parallel::{Panicked, catch_panic},
    setup::Progress,
    text::{Accent, TextError, Transcript, UserDictionary},
};

/// What to assess a recording against, and how.
#[derive(Clone)]
pub struct AssessmentRequest {
    pub(super) prompt: Prompt,
    strictness: Strictness,
    channel: Option<usize>,
    reference: Option<Arc<TimedPosteriors>>,
}

#[derive(Clone)]
pub(super) enum Prompt {
    Text(Arc<Transcript>),
    FreeSpeech { accent: Accent, dictionary: UserDictionary, progress: Progress },
}

impl AssessmentRequest {
    /// A reading of `text`. Needs no models, so an invalid text is rejected before any download.
    pub fn for_text(
        text: &str,
        settings: Settings,
        dictionary: &UserDictionary,
    ) -> Result<Self, AssessError> {
        let transcript =
            catch_panic(|| Transcript::parse_with_dictionary(text, settings.accent, dictionary))??;
        Ok(Self::for_transcript(transcript, settings.strictness))
    }

    /// A reading of a text that is already parsed.
    pub fn for_transcript(transcript: impl Into<Arc<Transcript>>, strictness: Strictness) -> Self {
        Self::new(Prompt::Text(transcript.into()), strictness)
    }

    /// Speech without a text. The result's `text` is the ASR transcript; if no words are recognized, it is
    /// empty and the status is `NoSpeech`. `progress` reports the download of the ASR model.
    ///
    /// ASR can hide a mispronunciation by outputting a different word. Where possible, let the speaker
    /// correct the transcript and assess the recording against that.
    pub fn for_free_speech(settings: Settings, dictionary: &UserDictionary, progress: &Progress) -> Self {
        let (dictionary, progress) = (dictionary.clone(), progress.clone());
        Self::new(Prompt::FreeSpeech { accent: settings.accent, dictionary, progress }, settings.strictness)
    }

    fn new(prompt: Prompt, strictness: Strictness) -> Self {
        AssessmentRequest { prompt, strictness, channel: None, reference: None }
    }

    /// Scores only this channel of a [`Decoded`] file, counted from 1. `None` tries every channel.
    pub fn with_channel(self, channel: Option<usize>) -> Self {
        AssessmentRequest { channel, ..self }
    }

    /// Also compares a reading with a model reading of the same text, from
    /// [`Assessor::compute_native_posteriors`](super::Assessor::compute_native_posteriors).
    pub fn with_reference(self, reference: Option<Arc<TimedPosteriors>>) -> Self {
        AssessmentRequest { reference, ..self }
    }
}

/// The audio that [`assess`] accepts. Pass a reference to any of the three types.
pub enum AudioSource<'a> {
    /// A file, which may be damaged and may have different speech on its channels.
    Decoded(&'a Decoded),
    Mono(&'a Audio),
    /// The stream's cached work is reused and updated.
    Stream(&'a mut AssessmentStream),
}

impl<'a> From<&'a Decoded> for AudioSource<'a> {
    fn from(decoded: &'a Decoded) -> Self {
        AudioSource::Decoded(decoded)
    }
}

impl<'a> From<&'a Audio> for AudioSource<'a> {
    fn from(audio: &'a Audio) -> Self {
        AudioSource::Mono(audio)
    }
}

impl<'a> From<&'a mut AssessmentStream> for AudioSource<'a> {
    fn from(stream: &'a mut AssessmentStream) -> Self {
        AudioSource::Stream(stream)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssessmentResult {
    pub assessment: Assessment,
    /// Scores are comparable only between equal versions. For free speech it ends in `-free`.
    pub model_version: String,
    /// `None` without a model reading, or if the recording was not scored.
    pub reference_match: Option<ReferenceMatch>,
}

/// Why there is no assessment. Silence or a reading of another text is not an error: see [`Status`].
#[derive(Debug, thiserror::Error)]
pub enum AssessError {
    #[error(transparent)]
    Text(#[from] TextError),
    /// Unlike the other causes, this one applies to every recording.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Several channels hold a reading. Each candidate has its `channel`, in ascending order.
    #[error(
        "There are different readings on {}.",
        .0.iter().filter_map(|candidate| candidate.channel).map(format_channel).join(" and ")
    )]
    AmbiguousChannels(Vec<Assessment>),
    #[error("The recording has no {}.", format_channel(*.0))]
    MissingChannel(usize),
    #[error(transparent)]
    Panicked(#[from] Panicked),
}

/// Assesses one recording with `scorer`, usually an [`Assessor`](super::Assessor). A panic is returned as an
/// error, so that one recording cannot abort a batch.
pub fn assess<'a>(
    scorer: &dyn UtteranceScorer,
    source: impl Into<AudioSource<'a>>,
    request: &AssessmentRequest,
) -> Result<AssessmentResult, AssessError> {
    // Set by the last scored pass.
    let mut reference_match = None;
    let is_free_speech = matches!(request.prompt, Prompt::FreeSpeech { .. });
    let _span = tracing::info_span!("assess", is_free_speech);
    let mut score_stream = |stream: &mut AssessmentStream| match &request.prompt {
        Prompt::Text(transcript) => {
            let assessment = scorer.score_reading(stream, transcript, request.strictness)?;
            if let Some(reference) =
                request.reference.as_ref().filter(|_| assessment.status == Status::Scored)
            {
                reference_match =
                    stream.to_native_posteriors().and_then(|reading| compare_readings(&reading, reference));
            }
            Ok(assessment)
        }
        Prompt::FreeSpeech { accent, dictionary, progress } => {
            let settings = Settings { accent: *accent, strictness: request.strictness };
            scorer.score_free_speech(stream, settings, dictionary, progress)
        }
    };
    let assessment = catch_panic(|| match source.into() {
        AudioSource::Decoded(decoded) => {
            let mut assess_channel =
                |channel| assess_channels(decoded, channel, |audio| score_stream(&mut audio.into()));
            let assessment = assess_channel(request.channel)?;
            // The selected channel need not be the last one scored.
            if request.reference.is_some() && request.channel.is_none() && assessment.channel.is_some() {
                return assess_channel(assessment.channel).map(|_| assessment);
            }
            Ok(assessment)
        }
        AudioSource::Mono(audio) => Ok(score_stream(&mut audio.into())?),
        AudioSource::Stream(stream) => Ok(score_stream(stream)?),
    })?
    .inspect_err(
        |error: &AssessError| tracing::warn!(name: "assessment failed", error = error as &dyn Error),
    )?;
    let suffix = if is_free_speech { "-free" } else { "" };
    Ok(AssessmentResult {
        assessment,
        model_version: scorer.model_version().to_owned() + suffix,
        reference_match,
    })
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::{
        audio::{Channel, Damage},
        scoring::fixtures::{StubScorer, make_assessment},
    };

    fn make_request() -> AssessmentRequest {
        AssessmentRequest::for_text("I think so.", Settings::default(), &UserDictionary::default()).unwrap()
    }

    #[test]
    fn panic_is_returned_as_error() {
        let scorer = StubScorer::new("test", |_, _| panic!("intentional panic"));
        assert_matches!(assess(&scorer, &Audio::default(), &make_request()), Err(AssessError::Panicked(_)));
    }

    #[test]
    fn requested_channel_resolves_ambiguity() {
        let make_channel = |number| Channel { number, audio: Audio { samples: vec![0.0; number] }.into() };
        let decoded = Decoded { channels: [2, 1].map(make_channel).into(), damage: Damage::default() };
        let scorer = StubScorer::new("test", |audio, transcript| {
            Ok(Assessment { seconds: audio.samples.len() as f32, ..make_assessment(&transcript.text) })
        });
        let assess_channel = |channel| assess(&scorer, &decoded, &make_request().with_channel(channel));
        assert_eq!(
            assess_channel(None).unwrap_err().to_string(),
            "There are different readings on channel 1 (left) and channel 2 (right)."
        );
        let assessment = assess_channel(Some(1)).unwrap().assessment;
        assert_eq!((assessment.channel, assessment.seconds), (Some(1), 1.0));
        assert_matches!(assess_channel(Some(3)), Err(AssessError::MissingChannel(3)));
    }
}
