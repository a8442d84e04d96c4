//! Saves a lesson attempt as a hand-in file for the teacher.

use std::path::PathBuf;

use super::exercise::Exercise;
use crate::{
    app::{
        job::Job,
        learner::ActiveLearner,
        notices::Notices,
        services::Services,
        widgets::{self, Button, Severity},
    },
    import::HandIn,
    store::DEFAULT_LEARNER_NAME,
};

#[derive(Default)]
pub struct HandInFlow {
    save_job: Job<PathBuf>,
    name_prompt: Option<NamePrompt>,
}

#[derive(Default)]
struct NamePrompt {
    name: String,
    error_message: Option<String>,
}

impl HandInFlow {
    /// Hands in the displayed attempt, or else the latest saved attempt at this text.
    pub fn start(
        &mut self,
        exercise: &Exercise,
        services: &Services,
        notices: &mut Notices,
        user: &ActiveLearner,
    ) {
        let text = exercise.transcript.text.clone();
        let displayed_attempt =
            exercise.get_scored_attempt().map(|attempt_view| attempt_view.attempt.clone());
        let latest_id =
            user.history.attempts().iter().rfind(|attempt| attempt.text == text).map(|attempt| attempt.id);
        if displayed_attempt.is_none() && latest_id.is_none() {
            return notices.notify(Severity::Info, "Record the lesson first, then hand it in.");
        }
        if user.learner.name == DEFAULT_LEARNER_NAME {
            self.name_prompt = Some(NamePrompt::default());
            return;
        }
        let (file_dialogs, store) = (services.file_dialogs.clone(), services.store.clone());
        let (student, lesson_title) = (user.learner.name.clone(), exercise.course.title.clone());
        self.save_job.start(&services.ctx, move |progress| {
            let attempt = match displayed_attempt {
                Some(attempt) => attempt,
                None => store
                    .load_attempt(latest_id.expect("latest_id is set when no attempt is displayed"))?
                    .into(),
            };
            let (audio, damage) = (attempt.audio.clone(), attempt.assessment.damage.clone());
            let path = file_dialogs.pick_save_path(
                &format!("{student} {lesson_title}"),
                HandIn::EXTENSION,
                progress,
            )?;
            HandIn { student, lesson_title, text, audio, damage }.save(&path)?;
            Ok(path)
        });
    }

    pub fn poll(&mut self, notices: &mut Notices) {
        if let Some(path) = notices.poll_job(&mut self.save_job) {
            notices.notify(Severity::Info, format!("Send this file to your teacher: {}", path.display()));
        }
    }

    /// Returns whether the learner has just entered a name, in which case the caller restarts the hand-in.
    pub fn show_name_prompt(&mut self, services: &Services, user: &mut ActiveLearner) -> bool {
        let Some(NamePrompt { name, error_message }) = &mut self.name_prompt else { return false };
        let mut is_submitted = false;
        let is_open = widgets::show_dialog(&services.ctx, "What is your name?", 400.0, |ui| {
            widgets::show_muted(ui, "Your teacher needs it to know whose reading this is.");
            let field = widgets::show_text_field(ui, "Your name", "Your name", name);
            is_submitted = widgets::is_enter_pressed(&field);
            widgets::focus_by_default(&field);
            widgets::show_validation_error(ui, error_message.as_deref());
            widgets::show_dialog_buttons(ui, |ui| is_submitted |= Button::primary("Save").clicked(ui));
        });
        if is_submitted {
            let renamed = services.store.rename_learner(user.learner.id, name);
            *error_message = renamed
                .and_then(|()| user.reload_learner(&services.store))
                .err()
                .map(|error| error.to_string());
        }
        let is_named = is_submitted && error_message.is_none();
        self.name_prompt.take_if(|_| is_named || !is_open);
        is_named
    }
}
