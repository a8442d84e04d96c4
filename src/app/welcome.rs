//! The welcome screen: selecting, adding and importing learners.

use std::path::PathBuf;

use egui::{TextEdit, Ui};

use super::{
    job::Job,
    labels,
    notices::Notices,
    services::Services,
    theme::{GAP, GAP_HUGE, TypeStyle},
    widgets::{self, Button, Icon, Severity},
};
use crate::store::{DEFAULT_LEARNER_NAME, ImportSummary, LEARNER_EXTENSION, Learner, Store};

#[derive(Default)]
pub struct WelcomeScreen {
    learners: Vec<Learner>,
    new_name: String,
    /// The default profile's attempt count, while the dialog that offers that profile to a new learner is
    /// open.
    unclaimed_attempt_count: Option<usize>,
    pin_prompt: Option<PinPrompt>,
    import_job: Job<ImportSummary>,
}

struct PinPrompt {
    teacher: Learner,
    pin: String,
    was_rejected: bool,
}

impl WelcomeScreen {
    pub fn new(store: &Store, notices: &mut Notices) -> Self {
        WelcomeScreen {
            learners: notices.report_error(store.list_learners()).unwrap_or_default(),
            ..WelcomeScreen::default()
        }
    }

    /// Returns the selected learner.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        services: &Services,
        notices: &mut Notices,
        dropped_file: Option<PathBuf>,
    ) -> Option<Learner> {
        self.poll_import(&services.store, notices);
        let selected = widgets::show_page(ui, "welcome", |ui| {
            let column = ui.vertical_centered(|ui| {
                ui.set_max_width(ui.available_width().min(440.0));
                ui.add_space((ui.ctx().content_rect().height() * 0.08).round());
                widgets::show_centred_row(ui, "logo", 34.0, |ui| widgets::show_logo(ui, true));
                ui.add_space(GAP);
                ui.label(TypeStyle::Title.text("Who is practising?"));
                ui.add_space(GAP);
                let selected = ui.add_enabled_ui(!self.import_job.is_running(), |ui| {
                    widgets::show_card(ui, |ui| {
                        self.show_learners(ui).or(self.show_new_learner(ui, &services.store, notices))
                    })
                });
                self.show_import(ui, services, notices, dropped_file);
                selected.inner
            });
            column.inner
        });
        let selected = selected
            .or_else(|| self.show_pin_dialog(ui))
            .or_else(|| self.show_claim_dialog(ui, &services.store, notices));
        selected.inspect(|_| notices.clear())
    }

    fn show_learners(&mut self, ui: &mut Ui) -> Option<Learner> {
        let mut selected = None;
        for learner in &self.learners {
            let icon = match (learner.has_pin(), learner.is_teacher) {
                (true, _) => Icon::LOCK,
                (false, true) => Icon::TEACHER,
                (false, false) => Icon::USER,
            };
            if Button::secondary(&learner.name).icon(icon).large().min_width(ui.available_width()).clicked(ui)
            {
                if learner.has_pin() {
                    self.pin_prompt =
                        Some(PinPrompt { teacher: learner.clone(), pin: String::new(), was_rejected: false });
                } else {
                    selected = Some(learner.clone());
                }
            }
        }
        selected
    }

    fn show_new_learner(&mut self, ui: &mut Ui, store: &Store, notices: &mut Notices) -> Option<Learner> {
        ui.add_space(GAP);
        widgets::show_caption(ui, "New here?");
        if !widgets::show_submit_field(ui, "Your name", &mut self.new_name, Button::primary("Start")) {
            return None;
        }
        match &self.learners[..] {
            [only_learner] if only_learner.name == DEFAULT_LEARNER_NAME && !only_learner.is_teacher => {
                match notices.report_error(store.load_history(only_learner.id))?.len() {
                    0 => return self.rename_default_profile(store, notices),
                    attempt_count => self.unclaimed_attempt_count = Some(attempt_count),
                }
                None
            }
            _ => notices.report_error(store.add_learner(&self.new_name)),
        }
    }

    /// Asks whether the default profile's attempts belong to the first named learner, as they usually do.
    fn show_claim_dialog(&mut self, ui: &Ui, store: &Store, notices: &mut Notices) -> Option<Learner> {
        let readings = labels::format_count(self.unclaimed_attempt_count?, "reading");
        let (mut is_same, mut is_new) = (false, false);
        let is_open = widgets::show_dialog(ui.ctx(), "Was that you?", 420.0, |ui| {
            widgets::show_muted(ui, format!("Someone made {readings} here as “{DEFAULT_LEARNER_NAME}”."));
            widgets::show_dialog_buttons(ui, |ui| {
                is_same = Button::primary("Yes, keep my work").clicked(ui);
                is_new = Button::secondary("No, I am new").clicked(ui);
            });
        });
        self.unclaimed_attempt_count.take_if(|_| is_same || is_new || !is_open);
        if is_same {
            return self.rename_default_profile(store, notices);
        }
        is_new.then(|| notices.report_error(store.add_learner(&self.new_name)))?
    }

    fn rename_default_profile(&self, store: &Store, notices: &mut Notices) -> Option<Learner> {
        let id = self.learners.first()?.id;
        let renamed = store.rename_learner(id, &self.new_name).and_then(|()| store.load_learner(id));
        notices.report_error(renamed)
    }

    fn show_import(
        &mut self,
        ui: &mut Ui,
        services: &Services,
        notices: &mut Notices,
        mut dropped_file: Option<PathBuf>,
    ) {
        if let Some(progress) = self.import_job.progress() {
            return widgets::show_progress_card(ui, "Importing", progress);
        }
        if dropped_file
            .take_if(|path| path.extension().is_none_or(|extension| extension != LEARNER_EXTENSION))
            .is_some()
        {
            notices.notify(Severity::Info, "Choose your name first, then drop the file again.");
        }
        if Button::quiet("Import a learner…").icon(Icon::DOWNLOAD).clicked(ui) || dropped_file.is_some() {
            let (store, file_dialogs) = (services.store.clone(), services.file_dialogs.clone());
            self.import_job.start(ui.ctx(), move |progress| {
                let path =
                    dropped_file.map_or_else(|| file_dialogs.pick_file("Import a learner", progress), Ok)?;
                Ok(store.import_learner(&path, progress)?)
            });
        }
        ui.add_space(GAP_HUGE);
    }

    fn poll_import(&mut self, store: &Store, notices: &mut Notices) {
        let was_running = self.import_job.is_running();
        if let Some(ImportSummary { learner, new_attempt_count }) = notices.poll_job(&mut self.import_job) {
            let readings = labels::format_count(new_attempt_count, "new reading");
            notices.notify(Severity::Success, format!("Imported {}: {readings}.", learner.name));
        }
        if was_running && !self.import_job.is_running() {
            *self = WelcomeScreen::new(store, notices);
        }
    }

    fn show_pin_dialog(&mut self, ui: &Ui) -> Option<Learner> {
        let PinPrompt { teacher, pin, was_rejected } = self.pin_prompt.as_mut()?;
        let mut is_submitted = false;
        let is_open = widgets::show_dialog(ui.ctx(), "Teacher's PIN", 320.0, |ui| {
            let field = ui
                .add(widgets::style_text_edit(TextEdit::singleline(pin).password(true), "PIN"))
                .accessible_name("PIN");
            is_submitted = widgets::is_enter_pressed(&field);
            widgets::focus_by_default(&field);
            widgets::show_validation_error(ui, was_rejected.then_some("That is not the PIN."));
            widgets::show_dialog_buttons(ui, |ui| is_submitted |= Button::primary("Unlock").clicked(ui));
        });
        if is_submitted && teacher.verify_pin(&std::mem::take(pin)) {
            return Some(teacher.clone());
        }
        *was_rejected |= is_submitted;
        self.pin_prompt.take_if(|_| !is_open);
        None
    }
}
