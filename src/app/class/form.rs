//! The dialog that creates or renames a class, students or an assignment.

use std::path::Path;

use accentor_engine::{scoring::Settings, text_file::read_text};
use egui::{Label, ScrollArea, TextEdit, Ui};
use itertools::Itertools;

use super::{action::ClassAction, target::EditTarget};
use crate::{
    app::{
        job::Job,
        labels::{ACCENT_LABELS, STRICTNESS_LABELS, format_count},
        services::Services,
        theme::{Palette, TypeStyle},
        widgets::{self, Button, Icon},
    },
    import::{RosterEntry, format_label, parse_class_list},
    store::{
        Store, StoreError,
        class::{Class, ClassId},
    },
};

#[derive(Clone, Copy)]
enum FormKind {
    NewClass,
    AddStudents(ClassId),
    NewAssignment(ClassId),
    Rename(EditTarget),
}

pub struct FormDialog {
    kind: FormKind,
    name: String,
    /// The roster, or the assignment's text.
    multiline_text: String,
    /// The roster text that was last parsed, and its entries.
    parsed_roster: (String, Vec<RosterEntry>),
    settings: Settings,
    open_job: Job<String>,
    error: Option<String>,
}

impl FormDialog {
    fn new(kind: FormKind) -> Self {
        FormDialog {
            kind,
            name: String::new(),
            multiline_text: String::new(),
            parsed_roster: Default::default(),
            settings: Settings::default(),
            open_job: Job::default(),
            error: None,
        }
    }

    pub fn new_class() -> Self {
        FormDialog::new(FormKind::NewClass)
    }

    pub fn add_students(class: ClassId) -> Self {
        FormDialog::new(FormKind::AddStudents(class))
    }

    /// Defaults to the latest assignment's settings, so that scores are comparable across assignments.
    pub fn new_assignment(class: &Class) -> Self {
        let settings = class.assignments.last().map(|assignment| assignment.settings).unwrap_or_default();
        FormDialog { settings, ..FormDialog::new(FormKind::NewAssignment(class.id)) }
    }

    pub fn rename(target: EditTarget, name: &str) -> Self {
        FormDialog { name: name.to_owned(), ..FormDialog::new(FormKind::Rename(target)) }
    }

    /// Loads a text file into the multiline field.
    pub fn load_file(&mut self, path: &Path) {
        self.set_text(read_text(path).map_err(|error| error.to_string()));
    }

    fn set_text(&mut self, text: Result<String, String>) {
        self.error = text.map(|text| self.multiline_text = text).err();
    }

    /// Returns false once it has closed.
    pub fn show(&mut self, services: &Services, actions: &mut Vec<ClassAction>) -> bool {
        if let Some(text) = self.open_job.poll() {
            self.set_text(text);
        }
        let (title, submit_label) = match self.kind {
            FormKind::NewClass => ("New class".to_owned(), "Make the class"),
            FormKind::AddStudents(_) => ("Add students".to_owned(), "Add"),
            FormKind::NewAssignment(_) => ("New assignment".to_owned(), "Make the assignment"),
            FormKind::Rename(EditTarget::Recording(_)) => ("A new student".to_owned(), "Add"),
            FormKind::Rename(target) => (format!("Rename {}", target.get_noun()), "Rename"),
        };
        let mut is_submitted = false;
        let is_open = widgets::show_dialog(&services.ctx, &title, 560.0, |ui| {
            is_submitted = self.show_fields(ui);
            widgets::show_transient(ui, |ui| {
                if let Some(error) = &self.error {
                    ui.colored_label(Palette::from_context(ui.ctx()).wrong.foreground, error);
                }
            });
            widgets::show_dialog_buttons(ui, |ui| {
                is_submitted |= Button::primary(submit_label).clicked(ui);
                if !matches!(self.kind, FormKind::Rename(_)) {
                    self.show_file_button(ui, services);
                }
            });
        });
        match is_submitted.then(|| self.submit_form(&services.store)) {
            Some(Ok(action)) => {
                actions.push(action);
                return false;
            }
            Some(Err(error)) => self.error = Some(error.to_string()),
            None => {}
        }
        is_open
    }

    /// Returns whether Enter submitted the form.
    fn show_fields(&mut self, ui: &mut Ui) -> bool {
        const LIST_HINT: &str = "One student a line, with any ID and email. Paste them, or open a file.";
        match self.kind {
            FormKind::Rename(_) => return widgets::is_enter_pressed(&self.show_name_field(ui, "Name", "")),
            FormKind::AddStudents(_) => {
                widgets::focus_by_default(&self.show_multiline_field(ui, "Names", LIST_HINT));
                self.show_roster_preview(ui, "Students who are in the class already are not added twice.");
            }
            FormKind::NewClass => {
                self.show_name_field(ui, "Name of the class", "7B English");
                self.show_multiline_field(ui, "Names of the students", LIST_HINT);
                self.show_roster_preview(
                    ui,
                    "Leave the list empty to take the names from the first recordings.",
                );
            }
            FormKind::NewAssignment(_) => {
                self.show_name_field(ui, "Title", "Week 1");
                self.show_multiline_field(ui, "Text to read", "Type or paste it, or open a text file.");
                widgets::show_caption(ui, "Accent and strictness");
                ui.horizontal_top(|ui| {
                    widgets::show_segmented(ui, &mut self.settings.accent, &ACCENT_LABELS);
                    widgets::show_segmented(ui, &mut self.settings.strictness, &STRICTNESS_LABELS);
                });
                widgets::show_caption(
                    ui,
                    "The text, accent and strictness cannot change later, so everyone is marked alike.",
                );
            }
        }
        false
    }

    fn show_name_field(&mut self, ui: &mut Ui, label: &str, hint: &str) -> egui::Response {
        widgets::show_caption(ui, label);
        let field = widgets::show_text_field(ui, label, hint, &mut self.name);
        if !widgets::is_enter_pressed(&field) {
            widgets::focus_by_default(&field);
        }
        field
    }

    fn show_multiline_field(&mut self, ui: &mut Ui, label: &str, hint: &str) -> egui::Response {
        widgets::show_caption(ui, label);
        let edit = TextEdit::multiline(&mut self.multiline_text).desired_rows(6).hint_text(hint.to_owned());
        let scroll = ScrollArea::vertical().id_salt(label).max_height(190.0).content_margin(2);
        scroll.show(ui, |ui| ui.add(widgets::style_text_edit(edit, label)).accessible_name(label)).inner
    }

    /// Previews the parsed roster, so that a title row or an extra column is noticed before it is saved.
    fn show_roster_preview(&mut self, ui: &mut Ui, empty_message: &str) {
        const MAX_PREVIEW_NAMES: usize = 10;
        if self.parsed_roster.0 != self.multiline_text {
            self.parsed_roster = (self.multiline_text.clone(), parse_class_list(&self.multiline_text));
        }
        let entries = &self.parsed_roster.1;
        let format_entry = |entry: &RosterEntry| match entry.id.as_ref().or(entry.email.as_ref()) {
            Some(id) => format_label(&entry.name, id),
            None => entry.name.clone(),
        };
        let text = match entries.len() {
            0 => empty_message.to_owned(),
            name_count => format!(
                "{}: {}",
                format_count(name_count, "student"),
                entries.iter().take(MAX_PREVIEW_NAMES).map(format_entry).join(" · ")
            ),
        };
        ui.add(
            Label::new(TypeStyle::Small.text(text).color(Palette::from_context(ui.ctx()).muted)).truncate(),
        );
    }

    fn show_file_button(&mut self, ui: &mut Ui, services: &Services) {
        if Button::quiet("Open a file…").icon(Icon::FOLDER).enabled(!self.open_job.is_running()).clicked(ui)
        {
            let file_dialogs = services.file_dialogs.clone();
            self.open_job.start(&services.ctx, move |progress| {
                Ok(read_text(&file_dialogs.pick_file("Open a file", progress)?)?)
            });
        }
    }

    fn submit_form(&self, store: &Store) -> Result<ClassAction, StoreError> {
        Ok(match self.kind {
            FormKind::NewClass => ClassAction::ShowClass(store.add_class(&self.name, &self.parsed_roster.1)?),
            FormKind::AddStudents(class) => {
                store.add_students(class, &self.parsed_roster.1).map(|()| ClassAction::Reload)?
            }
            FormKind::NewAssignment(class) => ClassAction::ShowAssignment(store.add_assignment(
                class,
                &self.name,
                &self.multiline_text,
                self.settings,
            )?),
            FormKind::Rename(target) => target.rename(store, &self.name).map(|()| ClassAction::Reload)?,
        })
    }
}
