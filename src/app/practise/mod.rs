//! The Practise screen: play a text, record it and review the feedback.
//!
//! Its components render themselves and return a [`action::PractiseAction`]; only [`PractiseScreen`] mutates
//! the screen's state.

mod action;
mod advice;
mod attempt;
mod dispatch;
mod free_speech_flow;
mod jobs;
mod keyboard;

mod context;
mod custom_text;
mod exercise;
mod feedback;
mod file_input;
mod file_loader;
mod free;
mod hand_in;
mod header;
mod library;
mod page;
mod reading;
mod shortcuts;
mod summary;
mod tips;
mod transcript_card;
mod word_menu;

use accentor_engine::audio::Audio;

use self::{
    attempt::{SaveState, ScoredAttempt},
    custom_text::CustomTextDialog,
    exercise::Exercise,
    file_loader::{FilePurpose, OpenedFile},
    free::FreeSpeechPage,
    hand_in::HandInFlow,
    library::LibraryDialog,
    transcript_card::TranscriptCard,
};
use super::{
    channel_picker::ChannelPicker, course::Course, job::Job, pronunciation_editor::PronunciationEditor,
    recording::LiveRecording,
};
use crate::store::AttemptId;

pub use self::context::PractiseContext;

#[derive(Default)]
pub struct PractiseScreen {
    exercise: Option<Exercise>,
    /// The exercise to return to from a nested course.
    suspended_exercise: Option<Exercise>,
    /// While set, it replaces the exercise on screen, until an answer has been scored.
    free_speech: Option<FreeSpeechPage>,
    is_summary_open: bool,
    is_details_open: bool,
    /// Set when new content may be outside the viewport.
    needs_scroll: bool,
    transcript_card: TranscriptCard,
    recording: Option<LiveRecording>,
    scoring_job: Job<ScoredAttempt>,
    reopen_job: Job<ScoredAttempt>,
    open_job: Job<OpenedFile>,
    channel_picker: Option<(FilePurpose, ChannelPicker)>,
    library: Option<LibraryDialog>,
    custom_text: Option<CustomTextDialog>,
    /// The last contents of the custom text dialog, restored when it is reopened.
    draft: String,
    editor: Option<PronunciationEditor>,
    hand_in: HandInFlow,
}

impl PractiseScreen {
    pub fn start_course(&mut self, course: Course, context: &mut PractiseContext) {
        self.suspended_exercise = None;
        self.replace_exercise(course, context);
    }

    pub fn reopen_attempt(&mut self, id: AttemptId, context: &PractiseContext) {
        if let Some(task) = attempt::make_load_task(id, &context.services.store, &context.user.history) {
            self.reopen_job.start(&context.services.ctx, task);
        }
    }

    pub fn on_enter(&mut self, context: &mut PractiseContext) {
        for exercise in [&mut self.exercise, &mut self.suspended_exercise].into_iter().flatten() {
            let is_deleted = |id| context.user.history.attempts().iter().all(|attempt| attempt.id != id);
            exercise
                .attempt_view
                .take_if(|attempt_view| matches!(&attempt_view.save_state, SaveState::Saved(saved) if is_deleted(saved.id)));
            exercise.refresh(context);
        }
    }

    /// Releases the microphone.
    pub fn on_leave(&mut self) {
        self.recording = None;
        self.free_speech.iter_mut().for_each(FreeSpeechPage::on_leave);
    }

    /// Saves the model reading of `course`, and shows that course. `None` selects TTS.
    fn set_model_reading(&mut self, course: Course, audio: Option<Audio>, context: &mut PractiseContext) {
        context.notices.report_error(context.services.store.set_model_reading(
            context.user.learner.id,
            course.text(),
            audio.as_ref(),
        ));
        match self.exercise.as_ref().is_some_and(|exercise| exercise.course.text() == course.text()) {
            true => self.on_enter(context),
            false => self.start_course(course, context),
        }
    }

    fn replace_exercise(&mut self, course: Course, context: &mut PractiseContext) -> Option<&mut Exercise> {
        let exercise = context.notices.report_error(Exercise::new(course, context))?;
        (self.recording, self.free_speech, self.is_summary_open, self.needs_scroll) =
            (None, None, false, true);
        self.transcript_card.reset();
        context.player.stop();
        Some(self.exercise.insert(exercise))
    }

    fn start_nested_course(&mut self, course: Course, context: &mut PractiseContext) {
        let previous_exercise = self.exercise.take();
        match self.replace_exercise(course, context) {
            Some(_) => self.suspended_exercise = self.suspended_exercise.take().or(previous_exercise),
            None => self.exercise = previous_exercise,
        }
    }
}
