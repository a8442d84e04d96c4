//! Applies a [`PractiseAction`] to the screen.

use accentor_engine::audio;

use super::{
    PractiseScreen,
    action::PractiseAction,
    context::PractiseContext,
    custom_text::CustomTextDialog,
    file_loader::{self, FilePurpose},
    library::LibraryDialog,
};
use crate::app::{
    course::{Course, CourseKind},
    pronunciation_editor::PronunciationEditor,
};

/// For "Try an example": a TTS recording of this text with s substituted for θ.
const EXAMPLE_TEXT: &str = "I think her birthday is on a Monday.";
const EXAMPLE_RECORDING: &[u8] = include_bytes!("../../../assets/example.flac");

impl PractiseScreen {
    pub(super) fn handle_action(&mut self, action: PractiseAction, context: &mut PractiseContext) {
        let course = self.exercise.as_ref().map(|exercise| exercise.course.clone());
        match (action, course) {
            (PractiseAction::ToggleRecording, _) => self.toggle_recording(context),
            (PractiseAction::Cancel, _) => {
                self.recording = None;
                self.scoring_job.progress().inspect(|progress| progress.cancel());
            }
            (PractiseAction::Start(course), _) => self.start_course(course, context),
            (PractiseAction::StartNested(course), _) => self.start_nested_course(course, context),
            (PractiseAction::Back, _) => {
                self.exercise = self.suspended_exercise.take();
                self.is_summary_open = false;
                context.player.stop();
            }
            (PractiseAction::GoTo(index), Some(course)) => {
                _ = self.replace_exercise(Course { index, ..course }, context)
            }
            (PractiseAction::Next, Some(course)) if course.is_at_end() => self.is_summary_open = true,
            (PractiseAction::Next, Some(course)) => {
                self.handle_action(PractiseAction::GoTo(course.index + 1), context)
            }
            (PractiseAction::TryExample, _) => {
                self.start_nested_course(
                    Course::new("An example", [EXAMPLE_TEXT], CourseKind::Example),
                    context,
                );
                if let Some(audio) = context.notices.report_error(audio::decode_bytes(EXAMPLE_RECORDING)) {
                    self.submit_recording(audio.into(), false, context);
                }
            }
            (PractiseAction::ShowLibrary, _) => self.library = Some(LibraryDialog::new(context)),
            (PractiseAction::EditCustomText, _) => {
                self.custom_text = Some(CustomTextDialog::new(self.draft.clone(), None))
            }
            (PractiseAction::OpenFile, _) => {
                file_loader::open_file(&mut self.open_job, None, context.services, context.user)
            }
            (PractiseAction::OpenLesson(id), _) => {
                file_loader::open_saved_lesson(&mut self.open_job, id, context.services)
            }
            (PractiseAction::Score(course, decoded), _) => {
                if self.replace_exercise(course, context).is_some() {
                    self.use_file(FilePurpose::Reading, decoded, context);
                }
            }
            (PractiseAction::UseAsModel(course, decoded), _) => {
                self.use_file(FilePurpose::ModelReading(course), decoded, context)
            }
            (PractiseAction::SetModelReading(course, audio), _) => {
                self.set_model_reading(course, audio, context)
            }
            (PractiseAction::EditPronunciation(word), _) => {
                self.editor = Some(PronunciationEditor::new(
                    &word,
                    context.user.learner.settings.accent,
                    context.preferences.notation,
                ))
            }
            (PractiseAction::HandIn, _) => {
                if let Some(exercise) = &self.exercise {
                    self.hand_in.start(exercise, context.services, context.notices, context.user);
                }
            }
            (PractiseAction::StartFreeSpeech, course) => self.start_free_speech(course, context),
            (PractiseAction::StopFreeSpeech, _) => {
                self.free_speech = None;
                context.player.stop();
            }
            (PractiseAction::ScoreAnswer(transcript, answer), _) => {
                self.score_answer(transcript, answer, context)
            }
            (PractiseAction::GoTo(_) | PractiseAction::Next, None) => {}
        }
    }
}
