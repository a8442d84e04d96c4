//! The assignment page, with results, class overview and text tabs.

use std::path::PathBuf;

use egui::Ui;

use super::{
    action::ClassAction,
    components::{
        format_submission_count, show_edit_items, show_header_with_back, show_menu, show_menu_item,
        show_more_menu, show_tabs,
    },
    export_task::ExportKind,
    importer::{ImportSource, Importer},
    overview::{ClassOverviewPanel, OverviewScope},
    page_context::PageContext,
    results::ResultsTab,
    target::EditTarget,
    text_tab::TextTab,
};
use crate::{
    app::{
        labels,
        widgets::{self, Button, Icon},
    },
    report::RecordingExportKind,
    store::class::{Assignment, AssignmentId},
};

const EXPORT_MENU_ITEMS: [(ExportKind, Icon, &str); 5] = [
    (ExportKind::Csv, Icon::GRID, "Table for Excel (CSV)"),
    (ExportKind::ClassReport, Icon::CLASS, "Class report (HTML)"),
    (ExportKind::Directory(RecordingExportKind::Report), Icon::USER, "A report for each student"),
    (ExportKind::Directory(RecordingExportKind::TextGrid), Icon::WAVEFORM, "TextGrids for Praat"),
    (ExportKind::Json, Icon::TEXT, "Full results (JSON)"),
];

#[derive(Clone, Copy, PartialEq)]
enum AssignmentTab {
    Results,
    Overview,
    Text,
}

pub struct AssignmentPage {
    id: AssignmentId,
    tab: AssignmentTab,
    results: ResultsTab,
    text: TextTab,
}

impl AssignmentPage {
    pub fn new(id: AssignmentId) -> Self {
        AssignmentPage {
            id,
            tab: AssignmentTab::Results,
            results: ResultsTab::default(),
            text: TextTab::default(),
        }
    }

    pub fn handle_dropped_files(&self, paths: Vec<PathBuf>, importer: &mut Importer) {
        importer.add_source(self.id, ImportSource::Paths(paths));
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut PageContext, overview_panel: &mut ClassOverviewPanel) {
        let class = context.class;
        let Some(assignment) = class.find_assignment(self.id) else {
            return context.actions.push(ClassAction::Back);
        };
        let is_empty = class.iter_submissions(self.id).next().is_none();
        widgets::show_page(ui, "assignment", |ui| {
            let subtitle = format!(
                "{} · {} · {}",
                class.name,
                format_submission_count(class, self.id),
                labels::format_settings(assignment.settings)
            );
            show_header_with_back(ui, context, &assignment.title, &subtitle, |ui, context| {
                show_more_menu(ui, |ui| show_more_items(ui, context, assignment, is_empty));
                if !is_empty {
                    let is_narrow = ui.available_width() < 680.0;
                    show_add_menu(ui, context, self.id, if is_narrow { "Add" } else { "Add recordings" });
                    show_menu(ui, Button::secondary("Export").icon(Icon::EXPORT), |ui| {
                        for (kind, icon, label) in EXPORT_MENU_ITEMS {
                            if show_menu_item(ui, icon, label) {
                                context.start_export(self.id, kind);
                            }
                        }
                    });
                }
            });
            let choices = [
                (AssignmentTab::Results, "Results"),
                (AssignmentTab::Overview, "At a glance"),
                (AssignmentTab::Text, "Text and lesson"),
            ];
            show_tabs(ui, &mut self.tab, &choices);
            match self.tab {
                AssignmentTab::Text => self.text.show(ui, context, assignment),
                _ if is_empty => {
                    let text = "Add recordings, a folder, a zip from your learning platform, hand-in files or a \
                                table. Names come from the files and folders.";
                    widgets::show_empty_state(ui, Icon::DOWNLOAD, "Add the recordings", text, |ui| {
                        show_add_menu(ui, context, self.id, "Add recordings")
                    });
                }
                AssignmentTab::Results => self.results.show(ui, context, assignment),
                AssignmentTab::Overview => {
                    overview_panel.show(ui, context, OverviewScope::Assignment(self.id))
                }
            }
        });
    }
}

fn show_add_menu(ui: &mut Ui, context: &mut PageContext, id: AssignmentId, label: &str) {
    show_menu(ui, Button::primary(label).icon(Icon::PLUS), |ui| {
        if show_menu_item(ui, Icon::WAVEFORM, "Files, a zip or a table") {
            context.importer.add_source(id, ImportSource::Files);
        }
        if show_menu_item(ui, Icon::FOLDER, "A folder") {
            context.importer.add_source(id, ImportSource::Directory);
        }
    });
}

fn show_more_items(ui: &mut Ui, context: &mut PageContext, assignment: &Assignment, is_empty: bool) {
    if !is_empty && show_menu_item(ui, Icon::RETRY, "Score all again") {
        context.importer.request_rescore(assignment.id);
    }
    show_edit_items(ui, context, EditTarget::Assignment(assignment.id), &assignment.title);
}
