//! The context of the pages of the Class screen.

use accentor_engine::text::{Notation, UserDictionary};
use egui::Ui;

use super::{
    action::ClassAction, dialogs::ClassDialog, export_task::ExportKind, exporter::Exporter,
    importer::Importer,
};
use crate::{
    app::{
        notices::Notices,
        player::Player,
        services::Services,
        widgets::{self, Severity},
    },
    store::{
        Store, StoreError,
        class::{AssignmentId, Class},
    },
};

pub struct PageContext<'a> {
    pub services: &'a Services,
    pub notices: &'a mut Notices,
    pub player: &'a mut Player,
    pub notation: Notation,
    pub dictionary: &'a UserDictionary,
    pub class: &'a Class,
    pub importer: &'a mut Importer,
    pub exporter: &'a mut Exporter,
    pub actions: &'a mut Vec<ClassAction>,
    /// The dialog to open in the next frame.
    pub next_dialog: &'a mut Option<ClassDialog>,
}

impl PageContext<'_> {
    /// Applies `change` to the store, reports any error and requests a reload of the class.
    pub fn update_store<T>(&mut self, change: impl FnOnce(&Store) -> Result<T, StoreError>) -> Option<T> {
        self.actions.push(ClassAction::Reload);
        self.notices.report_error(change(&self.services.store))
    }

    pub fn open_dialog(&mut self, dialog: ClassDialog) {
        *self.next_dialog = Some(dialog);
    }

    pub fn start_export(&mut self, assignment: AssignmentId, kind: ExportKind) {
        if self.exporter.is_running() {
            return self.notices.notify(Severity::Info, "Another export is still under way.");
        }
        self.exporter.start(self.services, self.dictionary, self.class.id, assignment, kind);
    }

    /// Shows the progress of background jobs. Called on every page.
    pub fn show_job_progress(&mut self, ui: &mut Ui) {
        widgets::show_transient(ui, |ui| {
            self.importer.show(ui, self.services, self.class);
            self.exporter.show(ui);
        });
    }
}
