//! Exports an assignment's results or lesson file in a background job.

use std::path::PathBuf;

use accentor_engine::text::UserDictionary;
use egui::Ui;

use super::export_task::{ExportKind, ExportTask};
use crate::{
    app::{
        job::Job,
        notices::Notices,
        services::Services,
        widgets::{self, Severity},
    },
    store::{
        StoreError,
        class::{AssignmentId, ClassId},
    },
};

#[derive(Default)]
pub struct Exporter {
    job: Job<PathBuf>,
}

impl Exporter {
    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    pub fn start(
        &mut self,
        services: &Services,
        dictionary: &UserDictionary,
        class: ClassId,
        assignment: AssignmentId,
        kind: ExportKind,
    ) {
        let (store, dictionary, file_dialogs) =
            (services.store.clone(), dictionary.clone(), services.file_dialogs.clone());
        self.job.start(&services.ctx, move |progress| {
            let class = store.load_class(class)?;
            let assignment = class.find_assignment(assignment).ok_or(StoreError::NotFound)?.clone();
            ExportTask { store, dictionary, class, assignment }.run(kind, &*file_dialogs, progress)
        });
    }

    pub fn poll(&mut self, notices: &mut Notices) {
        if let Some(path) = notices.poll_job(&mut self.job) {
            notices.notify(Severity::Success, format!("Saved {}", path.display()));
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        if let Some(progress) = self.job.progress() {
            widgets::show_progress_card(ui, "Exporting", progress);
        }
    }
}
