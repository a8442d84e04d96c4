//! The recording flow: start, stop, submit for scoring and handle the result.

use accentor_engine::audio::EndpointRules;

use super::{
    PractiseScreen,
    attempt::{SaveState, ScoredAttempt, ScoringRequest},
    context::PractiseContext,
    exercise::Exercise,
};
use crate::app::{
    course::{Course, CourseKind},
    recording::{LiveRecording, RecordedUtterance, RecordingOutcome},
    widgets::Severity,
};

impl PractiseScreen {
    pub(super) fn toggle_recording(&mut self, context: &mut PractiseContext) {
        if let Some(outcome) = self.recording.as_mut().map(LiveRecording::stop) {
            self.end_recording(outcome, context);
        } else if let Some(exercise) = &self.exercise {
            context.player.stop();
            context.notices.clear();
            self.transcript_card.reset();
            self.needs_scroll = true;
            let recording = LiveRecording::start(
                &context.services.engine,
                context.preferences.microphone.clone(),
                EndpointRules::READING,
            );
            self.recording =
                Some(recording.with_transcript(exercise.transcript.clone(), exercise.settings.strictness));
        }
    }

    pub(super) fn end_recording(&mut self, outcome: RecordingOutcome, context: &mut PractiseContext) {
        self.recording = None;
        match outcome {
            RecordingOutcome::Finished(utterance) => self.submit_recording(*utterance, true, context),
            RecordingOutcome::Failed(error, 0.0) => {
                context.notices.notify(Severity::Error, error.to_string())
            }
            // Do not score a truncated recording: it would enter the history with a low score.
            RecordingOutcome::Failed(error, _) => {
                context.notices.notify(
                    Severity::Error,
                    format!("{error} This reading was not scored. Your earlier ones are safe."),
                );
            }
        }
    }

    pub(super) fn submit_recording(
        &mut self,
        utterance: RecordedUtterance,
        should_save: bool,
        context: &PractiseContext,
    ) {
        if let Some(Exercise { transcript, settings, course, .. }) = &mut self.exercise {
            match course.kind {
                CourseKind::Example if should_save => {
                    *course = Course::from_text("Your turn", &transcript.text)
                }
                CourseKind::SavedAttempt(..) => *course = Course::from_text("Another try", &transcript.text),
                _ => {}
            }
            let request = ScoringRequest {
                utterance,
                transcript: transcript.clone(),
                settings: *settings,
                should_save,
            };
            request.start(&mut self.scoring_job, context.services, context.user);
        }
    }

    /// A cancelled job may still be blocked on a download, but it no longer counts as scoring.
    pub(super) fn is_scoring(&self) -> bool {
        self.scoring_job.progress().is_some_and(|progress| !progress.is_cancelled())
    }

    pub(super) fn handle_result(&mut self, scored: ScoredAttempt, context: &mut PractiseContext) {
        if let SaveState::Saved(summary) = &scored.save_state {
            context.user.history.add_attempt(summary.clone());
        }
        let text = &scored.attempt.assessment.text;
        match self.exercise.as_mut().filter(|exercise| exercise.transcript.text == *text) {
            Some(exercise) => exercise.set_attempt(scored, context.services),
            None => {
                if let SaveState::Failed(error) = scored.save_state {
                    context
                        .notices
                        .notify(Severity::Error, format!("Your last reading was not saved. {error}"));
                }
            }
        }
        self.transcript_card.reset();
        self.needs_scroll = true;
    }
}
