//! Loads the models at startup and shows the download progress on a first run.

use accentor_engine::setup::Progress;
use egui::{Context, Ui};

use super::{
    job::Job,
    services::Services,
    widgets::{Button, Severity, show_notice, show_progress_card, show_transient},
};

#[derive(Default)]
pub struct FirstRun {
    load_job: Job<()>,
    stop_notice: Option<(Severity, String)>,
}

impl FirstRun {
    pub fn start(services: &Services) -> Self {
        let (mut first_run, engine) = (FirstRun::default(), services.engine.clone());
        first_run.load_job.start(&services.ctx, move |progress| engine.load_models(progress));
        first_run
    }

    pub fn poll(&mut self, ctx: &Context) {
        if !self.load_job.is_running() {
            return;
        }
        self.stop_notice = match self.load_job.poll() {
            Some(result) => result.err().map(|error| (Severity::Error, error)),
            None if self.load_job.is_running() => return ctx.request_repaint_after_secs(0.25),
            None => Some((
                Severity::Warning,
                "The download is paused. It will go on from where it stopped.".into(),
            )),
        };
    }

    pub fn is_visible(&self) -> bool {
        self.stop_notice.is_some() || self.load_job.progress().is_some_and(is_downloading)
    }

    pub fn show(&mut self, ui: &mut Ui, services: &Services) {
        if let Some((severity, text)) = &self.stop_notice {
            let mut should_retry = false;
            show_notice(ui, *severity, text, |ui| {
                should_retry = Button::primary("Try again").small().clicked(ui)
            });
            if should_retry {
                *self = FirstRun::start(services);
            }
        } else {
            show_download(ui, self.load_job.progress());
        }
    }
}

/// Loading from the cache sets no progress label and needs no progress card.
fn is_downloading(progress: &Progress) -> bool {
    !progress.get_state().label.is_empty()
}

pub fn show_download(ui: &mut Ui, progress: Option<&Progress>) {
    show_transient(ui, |ui| {
        if let Some(progress) = progress.filter(|progress| is_downloading(progress)) {
            show_progress_card(ui, "Getting ready, just this once", progress);
        }
    });
}
