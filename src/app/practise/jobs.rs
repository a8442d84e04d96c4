//! Polls the recording and the background jobs of the Practise screen.

use super::{
    PractiseScreen,
    context::PractiseContext,
    custom_text::CustomTextDialog,
    file_loader::{FilePurpose, OpenedFile},
};
use crate::app::course::Course;

impl PractiseScreen {
    pub fn poll(&mut self, context: &mut PractiseContext) {
        if let Some(outcome) =
            self.recording.as_mut().and_then(|recording| recording.poll(&context.services.ctx))
        {
            self.end_recording(outcome, context);
        }
        self.free_speech.iter_mut().for_each(|free_speech| free_speech.poll(context));
        if let Some(scored) = context.notices.poll_job(&mut self.scoring_job) {
            self.handle_answer_result(&scored.attempt.assessment, context);
            self.handle_result(scored, context);
        }
        if let Some(scored) = context.notices.poll_job(&mut self.reopen_job) {
            let course = Course::from_attempt(&scored.attempt);
            self.suspended_exercise = None;
            if let Some(exercise) = self.replace_exercise(course, context) {
                exercise.set_attempt(scored, context.services);
            }
        }
        for exercise in [&mut self.exercise, &mut self.suspended_exercise].into_iter().flatten() {
            exercise
                .attempt_view
                .iter_mut()
                .for_each(|attempt_view| attempt_view.poll(context.notices, &mut context.user.history));
        }
        // Defer opened files, since a second recording would replace the one being scored.
        if !self.is_scoring()
            && let Some(opened) = context.notices.poll_job(&mut self.open_job)
        {
            self.handle_opened_file(opened, context);
        }
        self.hand_in.poll(context.notices);
    }

    fn handle_opened_file(&mut self, opened: OpenedFile, context: &mut PractiseContext) {
        self.channel_picker = None;
        match opened {
            OpenedFile::Text(text) => self.custom_text = Some(CustomTextDialog::new(text, None)),
            OpenedFile::Recording(_, decoded) if self.free_speech.is_some() => {
                self.use_file(FilePurpose::Answer, decoded, context)
            }
            OpenedFile::Recording(name, decoded) => {
                let text = self.exercise.as_ref().map(|exercise| exercise.transcript.text.clone());
                self.custom_text =
                    Some(CustomTextDialog::new(text.unwrap_or_default(), Some((name, decoded))));
            }
            OpenedFile::Lesson(course) => self.start_course(course, context),
        }
    }
}
