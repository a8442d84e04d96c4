//! Profile settings: the learner's name, the teacher role and PIN, export and deletion.

use std::path::PathBuf;

use egui::{TextEdit, Ui};

use super::{context::SettingsContext, layout::show_setting_row};
use crate::{
    app::{
        job::Job,
        labels,
        learner::ActiveLearner,
        services::Services,
        widgets::{self, Button, Icon, Severity},
    },
    store::{LEARNER_EXTENSION, Store, StoreError},
};

#[derive(Default)]
pub struct ProfileSettings {
    name: String,
    pin_dialog: Option<PinDialog>,
    is_confirming_deletion: bool,
    export_job: Job<PathBuf>,
    delete_job: Job<()>,
}

#[derive(Default)]
struct PinDialog {
    entries: [String; 2],
    error_message: Option<String>,
}

impl Drop for ProfileSettings {
    /// An export must not go on once its learner has left.
    fn drop(&mut self) {
        self.export_job.cancel();
    }
}

impl ProfileSettings {
    pub fn is_exporting(&self) -> bool {
        self.export_job.is_running()
    }

    pub fn on_enter(&mut self, user: &ActiveLearner) {
        self.name.clone_from(&user.learner.name);
    }

    /// Returns whether the profile has just been deleted.
    pub fn poll(&mut self, context: &mut SettingsContext) -> bool {
        if let Some(path) = context.notices.poll_job(&mut self.export_job) {
            context.notices.notify(Severity::Success, format!("Saved as {}", path.display()));
        }
        if context.notices.poll_job(&mut self.delete_job).is_some() {
            context.notices.notify(
                Severity::Success,
                format!("The profile “{}” was deleted, with its recordings.", context.user.learner.name),
            );
            return true;
        }
        if let Some(progress) = self.delete_job.progress() {
            widgets::show_progress_dialog(&context.services.ctx, "Deleting…", progress);
        }
        false
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut SettingsContext) {
        let id = context.user.learner.id;
        show_setting_row(ui, "Name", "Your teacher sees it when you hand work in.", |ui| {
            let button = Button::secondary("Save").enabled(self.name != context.user.learner.name);
            if widgets::show_submit_field(ui, "Your name", &mut self.name, button)
                && reload_after_change(context.services.store.rename_learner(id, &self.name), context)
            {
                self.on_enter(context.user);
            }
        });
        show_setting_row(ui, "I am a", "A teacher also gets the Class screen.", |ui| {
            let mut is_teacher = context.user.learner.is_teacher;
            let has_pin = context.user.learner.has_pin();
            if widgets::show_segmented(ui, &mut is_teacher, &[(false, "Learner"), (true, "Teacher")]) {
                if has_pin {
                    context.notices.notify(
                        Severity::Warning,
                        "Remove the PIN first. Anyone can then open your classes.",
                    );
                } else {
                    reload_after_change(context.services.store.set_teacher(id, is_teacher), context);
                }
            }
        });
        if context.user.learner.is_teacher {
            self.show_pin(ui, context);
        }
        // A teacher without attempts would get an empty file, and could take it for a backup.
        if !context.user.learner.is_teacher || !context.user.history.attempts().is_empty() {
            self.show_export(ui, context.services, context.user);
        }
        self.show_deletion(ui, &context.services.store, context.user);
    }

    fn show_pin(&mut self, ui: &mut Ui, context: &mut SettingsContext) {
        let description =
            "Keeps students out of this profile. It does not encrypt the files on this computer.";
        show_setting_row(ui, "PIN", description, |ui| {
            let has_pin = context.user.learner.has_pin();
            if Button::secondary(if has_pin { "Change PIN…" } else { "Set a PIN…" })
                .icon(Icon::LOCK)
                .clicked(ui)
            {
                self.pin_dialog = Some(PinDialog::default());
            }
            if has_pin && Button::quiet("Remove PIN").clicked(ui) {
                reload_after_change(context.services.store.set_pin(&context.user.learner, None), context);
            }
        });
        let Some(PinDialog { entries, error_message }) = &mut self.pin_dialog else { return };
        let mut submitted = false;
        let mut is_open = widgets::show_dialog(ui.ctx(), "Choose a PIN", 340.0, |ui| {
            for (text, name) in entries.iter_mut().zip(["New PIN", "The same PIN again"]) {
                let edit =
                    widgets::style_text_edit(TextEdit::singleline(text).password(true).hint_text(name), name);
                let field = ui.add(edit).accessible_name(name);
                // Only Enter in the last field submits.
                submitted = widgets::is_enter_pressed(&field);
                widgets::focus_by_default(&field);
            }
            widgets::show_validation_error(ui, error_message.as_deref());
            widgets::show_dialog_buttons(ui, |ui| submitted |= Button::primary("Save PIN").clicked(ui));
        });
        if submitted && entries[0] != entries[1] {
            *error_message = Some("The two PINs differ.".to_owned());
        } else if submitted {
            match context.services.store.set_pin(&context.user.learner, Some(&entries[0])) {
                Err(StoreError::Validation(reason)) => *error_message = Some(reason),
                result => is_open = !reload_after_change(result, context),
            }
        }
        self.pin_dialog.take_if(|_| !is_open);
    }

    fn show_export(&mut self, ui: &mut Ui, services: &Services, user: &ActiveLearner) {
        let (description, label) = if user.learner.is_teacher {
            (
                "Only your own scores and recordings. For your classes, use the backup below.",
                "Save my practice…",
            )
        } else {
            ("One file with your scores and recordings, for another computer.", "Export…")
        };
        show_setting_row(ui, "Take my work with me", description, |ui| {
            if Button::secondary(label).icon(Icon::EXPORT).enabled(!self.export_job.is_running()).clicked(ui)
            {
                let (store, file_dialogs, learner) =
                    (services.store.clone(), services.file_dialogs.clone(), user.learner.clone());
                self.export_job.start(ui.ctx(), move |progress| {
                    let path = file_dialogs.pick_save_path(&learner.name, LEARNER_EXTENSION, progress)?;
                    store.export_learner(&learner, &path, progress)?;
                    Ok(path)
                });
            }
        });
        widgets::show_transient(ui, |ui| {
            if let Some(progress) = self.export_job.progress() {
                widgets::show_progress_card(ui, "Exporting", progress);
            }
        });
    }

    fn show_deletion(&mut self, ui: &mut Ui, store: &Store, user: &ActiveLearner) {
        show_setting_row(ui, "Delete this profile", "Its scores and recordings go too.", |ui| {
            let button =
                Button::secondary("Delete…").icon(Icon::TRASH).enabled(!self.export_job.is_running());
            self.is_confirming_deletion |= button.clicked(ui);
        });
        if !self.is_confirming_deletion {
            return;
        }
        let readings = labels::format_count(user.history.attempts().len(), "reading");
        let text = format!(
            "The profile “{}” and its {readings} will be deleted, with the recordings. This cannot be undone.",
            user.learner.name
        );
        let answer = widgets::show_confirmation(ui.ctx(), "Delete this profile?", &text, "Delete for good");
        self.is_confirming_deletion = answer.is_none();
        if answer == Some(true) {
            let (store, id) = (store.clone(), user.learner.id);
            self.delete_job.start(ui.ctx(), move |progress| Ok(store.delete_learner(id, progress)?));
        }
    }
}

/// Reloads the learner after a successful change, or reports the error. Returns whether it succeeded.
fn reload_after_change(result: Result<(), StoreError>, context: &mut SettingsContext) -> bool {
    context
        .notices
        .report_error(result.and_then(|()| context.user.reload_learner(&context.services.store)))
        .is_some()
}
