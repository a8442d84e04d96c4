//! Routes a decoded file to scoring, to the model reading or to transcription.

use std::sync::Arc;

use accentor_engine::{
    audio::Decoded,
    scoring::{Assessment, AssessmentRequest},
    text::Transcript,
};
use egui::Context;

use super::{PractiseScreen, attempt::ScoringRequest, context::PractiseContext, file_loader::FilePurpose};
use crate::app::{
    channel_picker::{ChannelPicker, PickerState},
    recording::RecordedUtterance,
    widgets::Severity,
};

impl PractiseScreen {
    pub(super) fn use_file(&mut self, purpose: FilePurpose, decoded: Decoded, context: &mut PractiseContext) {
        let is_scored = matches!(purpose, FilePurpose::Reading | FilePurpose::ConfirmedAnswer(_));
        if decoded.channels.len() == 1 && (decoded.damage.is_empty() || !is_scored) {
            return self.use_channel(purpose, decoded, None, context);
        }
        self.channel_picker = self.create_picker(&purpose, decoded, context).map(|picker| (purpose, picker));
    }

    fn create_picker(
        &self,
        purpose: &FilePurpose,
        decoded: Decoded,
        context: &mut PractiseContext,
    ) -> Option<ChannelPicker> {
        let settings = context.user.learner.settings;
        let (transcript, strictness) = match purpose {
            FilePurpose::Reading => self
                .exercise
                .as_ref()
                .map(|exercise| (exercise.transcript.clone(), exercise.settings.strictness))?,
            FilePurpose::ModelReading(course) => {
                let transcript =
                    Transcript::parse_with_dictionary(course.text(), settings.accent, context.dictionary);
                (Arc::new(context.notices.report_error(transcript)?), settings.strictness)
            }
            FilePurpose::ConfirmedAnswer(transcript) => (transcript.clone(), settings.strictness),
            FilePurpose::Answer => {
                let dictionary = context.dictionary.clone();
                return Some(ChannelPicker::new(decoded, context.services, move |progress| {
                    AssessmentRequest::for_free_speech(settings, &dictionary, progress)
                }));
            }
        };
        Some(ChannelPicker::for_transcript(decoded, transcript, strictness, context.services))
    }

    pub(super) fn show_channel_picker(&mut self, ctx: &Context, context: &mut PractiseContext) {
        let Some((purpose, mut picker)) = self.channel_picker.take() else { return };
        match picker.show(ctx, context.notices, context.player) {
            PickerState::Pending => self.channel_picker = Some((purpose, picker)),
            PickerState::Cancelled => {}
            PickerState::Chosen(decoded, assessment) => {
                self.use_channel(purpose, decoded, Some(*assessment), context)
            }
        }
    }

    /// `decoded` has one channel, and `assessment` is its result if that is already known.
    fn use_channel(
        &mut self,
        purpose: FilePurpose,
        decoded: Decoded,
        assessment: Option<Assessment>,
        context: &mut PractiseContext,
    ) {
        let to_utterance =
            |decoded: Decoded| RecordedUtterance { assessment, ..decoded.into_audio(None).into() };
        match purpose {
            FilePurpose::Reading => self.submit_recording(to_utterance(decoded), true, context),
            FilePurpose::ConfirmedAnswer(transcript) => {
                let settings = context.user.learner.settings;
                ScoringRequest { utterance: to_utterance(decoded), transcript, settings, should_save: true }
                    .start(&mut self.scoring_job, context.services, context.user);
            }
            FilePurpose::ModelReading(course) => {
                if let Some(message) = decoded.damage.describe(decoded.loudest().duration_seconds()) {
                    context.notices.notify(Severity::Warning, message);
                }
                self.set_model_reading(course, Some(decoded.into_audio(None)), context);
            }
            FilePurpose::Answer => {
                if let Some(free_speech) = &mut self.free_speech {
                    free_speech.start_transcription(decoded, None, context);
                }
            }
        }
    }
}
