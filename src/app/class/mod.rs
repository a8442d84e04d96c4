//! The Class screen: a class, one of its assignments, or one submission.

mod action;
mod assignment;
mod class_page;
mod components;
mod context;
mod dialogs;
mod export_task;
mod exporter;
mod form;
mod importer;
mod marking;
mod model_reading;
mod overview;
mod page_context;
mod results;
mod table;
mod target;
mod text_tab;

use std::path::PathBuf;

use egui::Ui;

use self::{
    action::ClassAction, assignment::AssignmentPage, class_page::ClassPage, dialogs::ClassDialog,
    exporter::Exporter, form::FormDialog, importer::Importer, marking::MarkingPage,
    overview::ClassOverviewPanel, page_context::PageContext,
};
use super::{
    job::Job,
    notices::Notices,
    widgets::{self, Button, Icon, Severity},
};
use crate::store::{
    Store,
    class::{Class, ClassId},
};

pub use self::context::ClassContext;

#[derive(Default)]
pub struct ClassScreen {
    is_loaded: bool,
    classes: Vec<(ClassId, String)>,
    class: Option<Class>,
    class_page: ClassPage,
    assignment: Option<AssignmentPage>,
    marking: Option<MarkingPage>,
    overview_panel: ClassOverviewPanel,
    dialog: Option<ClassDialog>,
    importer: Importer,
    exporter: Exporter,
    /// Reloads the class during an import without blocking the UI on the store.
    refresh_job: Job<Class>,
    /// Erasing a class's audio is slow.
    delete_job: Job<()>,
}

impl ClassScreen {
    /// Called on every frame, so that jobs advance while another screen is shown.
    pub fn poll(&mut self, context: &mut ClassContext) {
        self.exporter.poll(context.notices);
        if let Some(class) = context.notices.poll_job(&mut self.refresh_job) {
            self.class = Some(class);
        }
        self.importer.poll(context.services, context.notices, context.dictionary);
        if context.notices.poll_job(&mut self.delete_job).is_some() {
            self.reload_class(context);
        }
        if let Some(class) = &self.class
            && !self.refresh_job.is_running()
            && !self.delete_job.is_running()
            && self.importer.take_has_changes()
        {
            let (store, id) = (context.services.store.clone(), class.id);
            self.refresh_job.start(&context.services.ctx, move |_| Ok(store.load_class(id)?));
        }
        if let Some(marking) = &mut self.marking
            && marking.save_if_due(context.services, context.notices)
        {
            self.reload_class(context);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut ClassContext, dropped_files: Vec<PathBuf>) {
        if !std::mem::replace(&mut self.is_loaded, true) {
            self.load_class(context, None);
        }
        let (mut actions, mut next_dialog) = (Vec::new(), None);
        match (&self.assignment, &mut self.dialog) {
            _ if dropped_files.is_empty() => {}
            (_, Some(dialog)) => dialog.handle_dropped_file(&dropped_files[0]),
            (Some(page), None) => page.handle_dropped_files(dropped_files, &mut self.importer),
            (None, None) => context
                .notices
                .notify(Severity::Info, "Open an assignment first, then drop the recordings on it."),
        }
        if self.delete_job.is_running() {
            widgets::show_page(ui, "deleting", |ui| widgets::show_muted(ui, "Deleting…"));
        } else if let Some(class) = &self.class {
            let mut page_context = PageContext {
                services: context.services,
                notices: context.notices,
                player: context.player,
                notation: context.preferences.notation,
                dictionary: context.dictionary,
                class,
                importer: &mut self.importer,
                exporter: &mut self.exporter,
                actions: &mut actions,
                next_dialog: &mut next_dialog,
            };
            match (&mut self.marking, &mut self.assignment) {
                (Some(marking), _) => marking.show(ui, &mut page_context, self.dialog.is_none()),
                (None, Some(page)) => page.show(ui, &mut page_context, &mut self.overview_panel),
                (None, None) => {
                    self.class_page.show(ui, &mut page_context, &self.classes, &mut self.overview_panel)
                }
            }
        } else if show_no_class(ui) {
            next_dialog = Some(ClassDialog::Form(FormDialog::new_class()));
        }
        self.dialog.take_if(|dialog| !dialog.show(context, &mut actions));
        if next_dialog.is_some() {
            self.dialog = next_dialog;
            ui.ctx().request_repaint();
        }
        for action in actions {
            self.handle_action(action, context);
            context.services.ctx.request_repaint();
        }
    }

    pub fn on_leave(&mut self, notices: &mut Notices) {
        if let Some(marking) = &mut self.marking {
            marking.on_leave(notices);
        }
    }

    /// Saves any marks whose debounce delay has not elapsed.
    pub fn close_marking_page(&mut self, store: &Store, notices: &mut Notices) {
        self.on_leave(notices);
        if let Some(mut marking) = self.marking.take() {
            marking.save_marks(store, notices);
        }
    }

    fn handle_action(&mut self, action: ClassAction, context: &mut ClassContext) {
        match action {
            ClassAction::Reload => return self.reload_class(context),
            ClassAction::Delete(target) => {
                let store = context.services.store.clone();
                self.refresh_job.cancel();
                return self.delete_job.start(&context.services.ctx, move |_| Ok(target.delete(&store)?));
            }
            _ => context.player.stop(),
        }
        let was_marking = self.marking.is_some();
        self.close_marking_page(&context.services.store, context.notices);
        self.overview_panel = ClassOverviewPanel::default();
        let mut class_id = self.class.as_ref().map(|class| class.id);
        match action {
            ClassAction::ShowClass(id) => (class_id, self.assignment) = (Some(id), None),
            ClassAction::ShowAssignment(id) => self.assignment = Some(AssignmentPage::new(id)),
            ClassAction::MarkSubmission(id, order) => self.marking = Some(MarkingPage::new(id, order)),
            ClassAction::Back if !was_marking => self.assignment = None,
            _ => {}
        }
        self.load_class(context, class_id);
    }

    fn reload_class(&mut self, context: &mut ClassContext) {
        self.load_class(context, self.class.as_ref().map(|class| class.id));
    }

    /// Loads the class `requested_id`, or the newest class if that one no longer exists.
    fn load_class(&mut self, context: &mut ClassContext, requested_id: Option<ClassId>) {
        self.refresh_job.cancel();
        self.classes =
            context.notices.report_error(context.services.store.list_classes()).unwrap_or_default();
        let entry = self.classes.iter().find(|(id, _)| Some(*id) == requested_id).or(self.classes.last());
        self.class =
            entry.and_then(|(id, _)| context.notices.report_error(context.services.store.load_class(*id)));
    }
}

/// Returns whether New class was clicked.
fn show_no_class(ui: &mut Ui) -> bool {
    let mut is_clicked = false;
    widgets::show_page(ui, "no class", |ui| {
        widgets::show_header(ui, "Class", "", |_| {});
        let text = "Set a text, add the recordings that your students send, and see which sounds each of them \
                    needs. The recordings stay on this computer.";
        widgets::show_empty_state(ui, Icon::CLASS, "Review a whole class in minutes", text, |ui| {
            is_clicked = Button::primary("New class").icon(Icon::PLUS).clicked(ui);
        });
    });
    is_clicked
}
