//! The teacher's backup and restore. Both hold the store, so a modal dialog covers the window meanwhile.

use std::path::PathBuf;

use egui::{Context, TextEdit, Ui};
use itertools::Itertools;

use super::{context::SettingsContext, layout::show_setting_row};
use crate::{
    app::{
        job::Job,
        labels::format_count,
        learner::ActiveLearner,
        services::Services,
        widgets::{self, Button, Icon, Severity},
    },
    store::{BACKUP_EXTENSION, Backup, RestoreReport},
};

#[derive(Default)]
pub struct BackupPanel {
    write_job: Job<PathBuf>,
    open_job: Job<Backup>,
    pin_prompt: Option<PinPrompt>,
    restore_job: Job<RestoreReport>,
}

struct PinPrompt {
    backup: Backup,
    pin: String,
    was_wrong: bool,
}

impl Drop for BackupPanel {
    fn drop(&mut self) {
        self.write_job.cancel();
        self.open_job.cancel();
        self.restore_job.cancel();
    }
}

impl BackupPanel {
    pub fn is_running(&self) -> bool {
        self.write_job.is_running() || self.open_job.is_running() || self.restore_job.is_running()
    }

    /// Returns whether a restore has ended, and `user` was reloaded.
    pub fn poll(&mut self, context: &mut SettingsContext) -> bool {
        if let Some(path) = context.notices.poll_job(&mut self.write_job) {
            context.notices.notify(Severity::Success, format!("Saved as {}", path.display()));
        }
        match context.notices.poll_job(&mut self.open_job) {
            Some(backup) if backup.needs_pin(&context.user.learner) => {
                self.pin_prompt = Some(PinPrompt { backup, pin: String::new(), was_wrong: false });
            }
            Some(backup) => self.start_restore(backup, String::new(), context.services, context.user),
            None => {}
        }
        let was_restoring = self.restore_job.is_running();
        if let Some(report) = context.notices.poll_job(&mut self.restore_job) {
            context.notices.notify(Severity::Info, describe_restore(&report));
        }
        // Also after a failure, since the pronunciations are written after the commit.
        let has_ended = was_restoring && !self.restore_job.is_running();
        if has_ended {
            context.notices.report_error(context.user.reload_learner(&context.services.store));
            if let Some(attempts) =
                context.notices.report_error(context.services.store.load_history(context.user.learner.id))
            {
                context.user.history.replace_attempts(attempts);
            }
        }
        has_ended
    }

    pub fn show(&mut self, ui: &mut Ui, services: &Services, user: &ActiveLearner) {
        let explanation = "One file with all classes, marks, recordings, profiles and pronunciations. \
                           It is not encrypted, so keep it private.";
        show_setting_row(ui, "Back up everything", explanation, |ui| {
            if Button::secondary("Export a backup…").icon(Icon::EXPORT).clicked(ui) {
                let (store, files, teacher) =
                    (services.store.clone(), services.file_dialogs.clone(), user.learner.clone());
                self.write_job.start(ui.ctx(), move |progress| {
                    let stem = format!("Accentor {}", jiff::ZonedDateTime::now().date());
                    let path = files.pick_save_path(&stem, BACKUP_EXTENSION, progress)?;
                    store.write_backup(&teacher, &path, progress)?;
                    Ok(path)
                });
            }
        });
        show_setting_row(
            ui,
            "Restore a backup",
            "Adds what this computer lacks. Nothing here is replaced.",
            |ui| {
                if Button::secondary("Restore…").icon(Icon::DOWNLOAD).clicked(ui) {
                    self.start_opening(None, services);
                }
            },
        );
        self.show_progress(ui.ctx());
        self.show_pin_prompt(services, user);
    }

    /// Takes a backup out of the dropped files. Returns whether its restore has started.
    pub fn take_dropped(&mut self, dropped_files: &mut Vec<PathBuf>, context: &mut SettingsContext) -> bool {
        let is_backup =
            |path: &PathBuf| path.extension().is_some_and(|extension| extension == BACKUP_EXTENSION);
        let Some(path) = dropped_files.extract_if(.., |path| is_backup(path)).last() else {
            return false;
        };
        if context.user.learner.is_teacher {
            self.start_opening(Some(path), context.services);
        } else {
            context.notices.notify(
                Severity::Info,
                "Only the teacher can restore a backup. Choose Teacher in Settings first.",
            );
        }
        context.user.learner.is_teacher
    }

    /// Asks for a file if `path` is `None`.
    fn start_opening(&mut self, path: Option<PathBuf>, services: &Services) {
        let (store, files) = (services.store.clone(), services.file_dialogs.clone());
        self.open_job.start(&services.ctx, move |progress| {
            let path = path.map_or_else(|| files.pick_file("Restore a backup", progress), Ok)?;
            Ok(store.open_backup(&path, progress)?)
        });
    }

    fn show_progress(&self, ctx: &Context) {
        if let Some(progress) = self.write_job.progress() {
            widgets::show_cancellable_dialog(ctx, "Backing up…", progress);
        } else if let Some(progress) = self.open_job.progress().or(self.restore_job.progress()) {
            widgets::show_cancellable_dialog(ctx, "Restoring…", progress);
        }
    }

    fn show_pin_prompt(&mut self, services: &Services, user: &ActiveLearner) {
        let Some(PinPrompt { backup, pin, was_wrong }) = &mut self.pin_prompt else { return };
        let mut is_submitted = false;
        let is_open = widgets::show_dialog(&services.ctx, "This backup has a PIN", 340.0, |ui| {
            let has_pin = user.learner.has_pin();
            let effect =
                if has_pin { "Your own PIN stays the same." } else { "It will be your PIN here too." };
            widgets::show_muted(ui, format!("Type the teacher's PIN from when it was made. {effect}"));
            let edit = widgets::style_text_edit(TextEdit::singleline(pin).password(true), "Backup PIN");
            let field = ui.add(edit).accessible_name("Backup PIN");
            is_submitted = widgets::is_enter_pressed(&field);
            widgets::focus_by_default(&field);
            widgets::show_validation_error(ui, was_wrong.then_some("That is not the PIN."));
            widgets::show_dialog_buttons(ui, |ui| is_submitted |= Button::primary("Unlock").clicked(ui));
        });
        let is_accepted = is_submitted && backup.verify_pin(pin);
        if is_submitted && !is_accepted {
            *was_wrong = true;
            pin.clear();
        }
        if let Some(PinPrompt { backup, pin, .. }) = self.pin_prompt.take_if(|_| is_accepted || !is_open)
            && is_accepted
        {
            self.start_restore(backup, pin, services, user);
        }
    }

    fn start_restore(&mut self, backup: Backup, pin: String, services: &Services, user: &ActiveLearner) {
        let (store, teacher) = (services.store.clone(), user.learner.clone());
        self.restore_job.start(&services.ctx, move |progress| {
            Ok(store.restore_backup(&backup, &teacher, &pin, progress)?)
        });
    }
}

fn describe_restore(report: &RestoreReport) -> String {
    let classes =
        format!("{} {}", report.class_count, if report.class_count == 1 { "class" } else { "classes" });
    let others = [
        (report.learner_count, "profile"),
        (report.attempt_count, "reading"),
        (report.pronunciation_count, "pronunciation"),
    ];
    let others =
        others.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| format_count(number, noun));
    let added = (report.class_count > 0).then_some(classes).into_iter().chain(others).join(", ");
    let mut text = if added.is_empty() {
        "The backup has no classes or readings that are missing here.".to_owned()
    } else {
        format!("Restored {added}.")
    };
    if !report.renamed_classes.is_empty() {
        let names = report.renamed_classes.iter().map(|name| format!("“{name}”")).join(", ");
        text += &format!(" Where a class here is different, both are kept. See {names}.");
    }
    if let Some(name) = &report.skipped_teacher {
        text += &format!(
            " The practice of {name} was left out. If that is you, take that name and restore again."
        );
    }
    text
}
