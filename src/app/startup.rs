//! The screen shown while the store is unavailable: integrity check, error or recovery.

use std::{fmt, path::Path};

use egui::{Context, Ui};

use super::{
    job::Job,
    theme::GAP,
    widgets::{self, Button, Icon, Severity},
};
use crate::store::{RescueReport, Store, StoreError};

pub enum StartupScreen {
    Checking(Job<Result<Store, StoreError>>),
    Failed(String),
    Damaged { rescue_job: Job<RescueReport>, rescue_error: Option<String> },
    Rescued(RescueReport),
}

impl fmt::Debug for StartupScreen {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            StartupScreen::Checking(_) => "Checking",
            StartupScreen::Failed(cause) => cause,
            StartupScreen::Damaged { .. } => "Damaged",
            StartupScreen::Rescued(_) => "Rescued",
        })
    }
}

impl From<StoreError> for StartupScreen {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Corrupt(_) => StartupScreen::offer_rescue(),
            other => StartupScreen::Failed(other.to_string()),
        }
    }
}

/// Opens the store at once if that is fast, and otherwise on a worker.
pub fn open_store(ctx: &Context, directory: &Path) -> Result<Store, StartupScreen> {
    if !Store::needs_integrity_check(directory) {
        return Ok(Store::open(directory)?);
    }
    let (mut job, directory) = (Job::default(), directory.to_owned());
    job.start(ctx, move |_| Ok(Store::open(&directory)));
    Err(StartupScreen::Checking(job))
}

impl StartupScreen {
    pub fn offer_rescue() -> Self {
        StartupScreen::Damaged { rescue_job: Job::default(), rescue_error: None }
    }

    /// Returns the opened store, or the next screen, once this one is done.
    pub fn show(&mut self, ui: &mut Ui, directory: &Path) -> Option<Result<Store, StartupScreen>> {
        let mut should_reopen = false;
        match self {
            StartupScreen::Checking(job) => {
                widgets::show_empty_state(
                    ui,
                    Icon::FOLDER,
                    "Checking your saved work",
                    "One moment.",
                    |ui| {
                        ui.spinner();
                    },
                );
                return Some(match job.poll()? {
                    Ok(opened) => opened.map_err(Into::into),
                    Err(cause) => Err(StartupScreen::Failed(cause)),
                });
            }
            StartupScreen::Failed(cause) => {
                widgets::show_empty_state(ui, Icon::WARNING, "Accentor cannot start", cause, |ui| {
                    widgets::show_caption(ui, format!("Saved work is in {}", directory.display()));
                    should_reopen = Button::primary("Try again").clicked(ui);
                });
            }
            StartupScreen::Damaged { rescue_job, rescue_error } => {
                show_rescue_offer(ui, directory, rescue_job, rescue_error);
                match rescue_job.poll()? {
                    Ok(report) => return Some(Err(StartupScreen::Rescued(report))),
                    Err(cause) => *rescue_error = Some(cause),
                }
            }
            StartupScreen::Rescued(report) => should_reopen = show_rescue_report(ui, report),
        }
        should_reopen.then(|| open_store(ui.ctx(), directory))
    }
}

fn show_rescue_offer(ui: &mut Ui, directory: &Path, job: &mut Job<RescueReport>, error: &mut Option<String>) {
    let text = "Accentor has stopped saving, so your last change may not be kept. It can copy everything that is \
                still readable into a new file. The damaged file is kept as it is.";
    widgets::show_empty_state(ui, Icon::WARNING, "Your saved work is damaged", text, |ui| {
        if let Some(progress) = job.progress() {
            return widgets::show_progress_card(ui, "Rescuing", progress);
        }
        widgets::show_validation_error(ui, error.as_deref());
        if Button::primary("Rescue my work").clicked(ui) {
            let directory = directory.to_owned();
            *error = None;
            job.start(ui.ctx(), move |progress| Ok(Store::rescue(&directory, progress)?));
        }
    });
}

/// Returns whether the user chose to continue.
fn show_rescue_report(ui: &mut Ui, report: &RescueReport) -> bool {
    widgets::show_header(ui, "The rescue is finished", "", |_| {});
    widgets::show_card(ui, |ui| {
        widgets::show_heading(ui, "Saved");
        let saved: Vec<_> = report.saved.iter().filter(|(_, count)| *count > 0).collect();
        for (name, count) in &saved {
            ui.label(format!("{name}: {count}"));
        }
        if saved.is_empty() {
            ui.label("Nothing could be read.");
        }
        ui.add_space(GAP);
        widgets::show_heading(ui, "Lost or damaged");
        for loss in &report.losses {
            ui.label(loss);
        }
        if report.losses.is_empty() {
            widgets::show_notice(ui, Severity::Success, "Nothing is missing.", |_| {});
        } else {
            widgets::show_muted(ui, "If you have a backup or an export, restoring it adds what is missing.");
        }
        ui.add_space(GAP);
        if let Some(directory) = &report.recordings_directory {
            widgets::show_caption(
                ui,
                format!("Recordings that lost their score are in {}", directory.display()),
            );
        }
        let path = report.damaged_file.display();
        widgets::show_caption(
            ui,
            format!("The damaged file still holds voices. Delete it when you no longer need it: {path}"),
        );
        Button::primary("Continue").clicked(ui)
    })
}
