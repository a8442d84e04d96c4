//! Imports and scores recordings in background jobs.

use std::{collections::VecDeque, path::PathBuf};

use accentor_engine::{
    setup::{Progress, ProgressState},
    text::UserDictionary,
};
use egui::Ui;
use itertools::Itertools;

use crate::{
    app::{
        job::Job,
        labels::format_count,
        notices::Notices,
        services::Services,
        widgets::{self, Button, Severity},
    },
    import,
    store::class::{AssignmentId, Class, DeletedFile, SkippedFiles},
};

pub enum ImportSource {
    Files,
    Directory,
    Paths(Vec<PathBuf>),
}

#[derive(Default)]
pub struct Importer {
    pending_sources: VecDeque<(AssignmentId, ImportSource)>,
    /// Returns the error messages of unreadable sources.
    enqueue_job: Job<Vec<String>>,
    scoring_job: Job<SkippedFiles>,
    /// Skipped by the last import, until the teacher restores or dismisses them.
    deleted_files: Vec<DeletedFile>,
    needs_scoring: bool,
    pending_rescores: Vec<AssignmentId>,
    last_progress: Option<ProgressState>,
    has_changes: bool,
}

impl Importer {
    pub fn add_source(&mut self, assignment: AssignmentId, source: ImportSource) {
        self.deleted_files.clear();
        self.pending_sources.push_back((assignment, source));
    }

    /// Cancels the running job first, since it would continue with the dictionary that it started with.
    pub fn request_rescore(&mut self, assignment: AssignmentId) {
        self.pending_rescores.push(assignment);
        if let Some(progress) = self.scoring_job.progress() {
            progress.cancel();
        }
    }

    /// Scores the submissions that wait.
    pub fn resume(&mut self) {
        self.needs_scoring = true;
    }

    /// Returns whether the store has changed since the last call.
    pub fn take_has_changes(&mut self) -> bool {
        std::mem::take(&mut self.has_changes)
    }

    pub fn poll(&mut self, services: &Services, notices: &mut Notices, dictionary: &UserDictionary) {
        if let Some(errors) = notices.poll_job(&mut self.enqueue_job) {
            if !errors.is_empty() {
                notices.notify(Severity::Error, errors.iter().take(3).join("\n"));
            }
            (self.needs_scoring, self.has_changes) = (true, true);
        }
        if let Some(SkippedFiles { repeat_count, deleted }) = notices.poll_job(&mut self.scoring_job) {
            if repeat_count > 0 {
                let text =
                    format!("Passed over {} that had been added before.", format_count(repeat_count, "file"));
                notices.notify(Severity::Info, text);
            }
            self.deleted_files.extend(deleted);
        }
        if !self.enqueue_job.is_running()
            && let Some((assignment, source)) = self.pending_sources.pop_front()
        {
            self.start_enqueue_job(services, assignment, source);
        }
        if !self.scoring_job.is_running() {
            for assignment in self.pending_rescores.drain(..) {
                self.needs_scoring |=
                    notices.report_error(services.store.queue_rescoring(assignment)).is_some();
            }
            if std::mem::take(&mut self.needs_scoring) {
                self.start_scoring_job(services, dictionary);
            }
        }
        let state = self.scoring_job.progress().map(Progress::get_state);
        self.has_changes |= std::mem::replace(&mut self.last_progress, state) != self.last_progress;
    }

    fn start_enqueue_job(&mut self, services: &Services, assignment: AssignmentId, source: ImportSource) {
        let (store, file_dialogs) = (services.store.clone(), services.file_dialogs.clone());
        self.enqueue_job.start(&services.ctx, move |progress| {
            let paths = match source {
                ImportSource::Files => file_dialogs.pick_files("Add recordings", progress)?,
                ImportSource::Directory => {
                    vec![file_dialogs.pick_directory("Add a folder of recordings", progress)?]
                }
                ImportSource::Paths(paths) => paths,
            };
            // Store absolute paths: the import may be resumed from another working directory.
            let to_absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
            let (recordings, errors): (Vec<_>, Vec<_>) =
                paths.into_iter().map(|path| import::find_recordings(&to_absolute(path))).partition_result();
            let recordings = recordings.concat();
            store.queue_submissions(assignment, &recordings)?;
            let warning = import::describe_garbled_names(&recordings);
            Ok(warning.into_iter().chain(errors.iter().map(ToString::to_string)).collect())
        });
    }

    fn start_scoring_job(&mut self, services: &Services, dictionary: &UserDictionary) {
        let (store, engine, dictionary) =
            (services.store.clone(), services.engine.clone(), dictionary.clone());
        self.scoring_job.start(&services.ctx, move |progress| {
            let skipped = store.copy_queued_submissions(progress)?;
            if store.has_pending_submissions()? {
                store.score_pending_submissions(&*engine.get_scorer(progress)?, &dictionary, progress)?;
            }
            Ok(skipped)
        });
    }

    fn show_deleted_files(&mut self, ui: &mut Ui, services: &Services, class: &Class) {
        self.deleted_files.retain(|file| class.find_assignment(file.assignment).is_some());
        if self.deleted_files.is_empty() || self.enqueue_job.is_running() {
            return;
        }
        let text =
            format!("Left out {} that you had deleted.", format_count(self.deleted_files.len(), "recording"));
        widgets::show_notice(ui, Severity::Info, &text, |ui| {
            if Button::quiet("OK").small().clicked(ui) {
                self.deleted_files.clear();
            }
            if Button::quiet("Bring back").small().clicked(ui) {
                let (store, deleted_files) =
                    (services.store.clone(), std::mem::take(&mut self.deleted_files));
                self.enqueue_job.start(&services.ctx, move |_| {
                    Ok(store.restore_deleted(&deleted_files).map(|()| Vec::new())?)
                });
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, services: &Services, class: &Class) {
        let pending_count = class.submissions.iter().filter(|submission| submission.is_pending).count();
        if let Some(progress) = self.scoring_job.progress() {
            widgets::show_progress_card(
                ui,
                &format!("{} to go", format_count(pending_count, "recording")),
                progress,
            );
            self.needs_scoring &= !progress.is_cancelled();
        } else if pending_count > 0 && !self.needs_scoring {
            widgets::show_notice(
                ui,
                Severity::Warning,
                &format!("{} still to be scored.", format_count(pending_count, "recording")),
                |ui| {
                    self.needs_scoring = Button::primary("Resume").small().clicked(ui);
                },
            );
        }
        self.show_deleted_files(ui, services, class);
        if self.needs_scoring || !self.pending_sources.is_empty() || !self.pending_rescores.is_empty() {
            services.ctx.request_repaint_after_secs(0.05);
        }
    }
}

/// Cancels scoring when the teacher's session ends. It can be resumed later.
impl Drop for Importer {
    fn drop(&mut self) {
        self.scoring_job.cancel();
    }
}
