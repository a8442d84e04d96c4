//! The messages shown below the current screen.

use std::fmt::Display;

use egui::{Context, Ui};

use super::{
    job::Job,
    widgets::{Button, Icon, Severity, show_notice},
};

const SUCCESS_NOTICE_SECONDS: f64 = 8.0;
const MAX_NOTICES: usize = 2;

pub struct Notices {
    ctx: Context,
    /// Oldest first.
    queue: Vec<Notice>,
}

struct Notice {
    severity: Severity,
    text: String,
    /// `None` until it is first drawn, which a hidden window delays.
    shown_at: Option<f64>,
}

impl Notices {
    pub fn new(ctx: &Context) -> Self {
        Notices { ctx: ctx.clone(), queue: Vec::new() }
    }

    /// Adds a notice. Success notices expire after [`SUCCESS_NOTICE_SECONDS`].
    pub fn notify(&mut self, severity: Severity, text: impl Into<String>) {
        let text = text.into();
        self.queue.retain(|notice| notice.text != text);
        if self.queue.len() == MAX_NOTICES {
            self.queue.remove(0);
        }
        self.queue.push(Notice { severity, text, shown_at: None });
        self.ctx.request_repaint();
    }

    /// Returns the `Ok` value, or shows the error as a notice.
    pub fn report_error<T>(&mut self, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.notify(Severity::Error, error.to_string())).ok()
    }

    /// Returns the value of a job that has just succeeded. An error is shown as a notice.
    pub fn poll_job<T: Send + 'static>(&mut self, job: &mut Job<T>) -> Option<T> {
        self.report_error(job.poll()?)
    }

    pub fn clear(&mut self) {
        self.queue.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.queue.retain_mut(|Notice { severity, text, shown_at }| {
            let mut is_kept = true;
            show_notice(ui, *severity, text, |ui| {
                is_kept = !Button::quiet("Dismiss").icon_only(Icon::CLOSE).small().clicked(ui)
            });
            if *severity == Severity::Success {
                let remaining_seconds =
                    *shown_at.get_or_insert(ui.ctx().time()) + SUCCESS_NOTICE_SECONDS - ui.ctx().time();
                ui.ctx().request_repaint_after_secs(remaining_seconds.max(0.0) as f32);
                is_kept &= remaining_seconds > 0.0;
            }
            is_kept
        });
    }
}
