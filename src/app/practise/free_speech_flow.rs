//! The free-speech flow, from a question to a scored answer, which then becomes an ordinary exercise.

use std::sync::Arc;

use accentor_engine::{
    audio::Decoded,
    scoring::{Assessment, Status},
    text::Transcript,
};

use super::{
    PractiseScreen, action::RecordedAnswer, attempt::ScoringRequest, context::PractiseContext,
    file_loader::FilePurpose, free::FreeSpeechPage,
};
use crate::app::{
    course::{Course, CourseKind},
    recording::RecordedUtterance,
};

impl PractiseScreen {
    pub(super) fn start_free_speech(
        &mut self,
        current_course: Option<Course>,
        context: &mut PractiseContext,
    ) {
        let question_index = match current_course.map(|course| course.kind) {
            Some(CourseKind::Answer(previous_index)) => previous_index + 1,
            _ => context.user.history.attempts().len(),
        };
        self.free_speech = Some(FreeSpeechPage::new(question_index));
        self.transcript_card.reset();
        context.player.stop();
        context.notices.clear();
    }

    pub(super) fn score_answer(
        &mut self,
        transcript: Transcript,
        answer: RecordedAnswer,
        context: &mut PractiseContext,
    ) {
        if !answer.damage.is_empty() {
            let decoded = Decoded { damage: answer.damage, ..Arc::unwrap_or_clone(answer.audio).into() };
            return self.use_file(FilePurpose::ConfirmedAnswer(Arc::new(transcript)), decoded, context);
        }
        let utterance =
            RecordedUtterance { problem: answer.problem, ..Arc::unwrap_or_clone(answer.audio).into() };
        let request = ScoringRequest {
            utterance,
            transcript: Arc::new(transcript),
            settings: context.user.learner.settings,
            should_save: true,
        };
        request.start(&mut self.scoring_job, context.services, context.user);
    }

    /// Makes the answer the current exercise, if `result` is its assessment.
    pub(super) fn handle_answer_result(&mut self, result: &Assessment, context: &mut PractiseContext) {
        let Some(free_speech) =
            self.free_speech.as_mut().filter(|free_speech| free_speech.is_confirming(&result.text))
        else {
            return;
        };
        if result.status != Status::Scored {
            return free_speech.reject_transcript();
        }
        let course =
            Course::new("Your answer", [&result.text], CourseKind::Answer(free_speech.question_index()));
        self.start_nested_course(course, context);
    }
}
