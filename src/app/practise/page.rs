//! Page layout of the Practise screen.

use std::path::PathBuf;

use egui::{Rect, Ui};

use super::{
    PractiseScreen, action::PractiseAction, context::PractiseContext, custom_text::CustomTextDialog,
    feedback, file_loader, header, summary, tips,
};
use crate::app::{
    first_run,
    theme::GAP_LARGE,
    widgets::{self, Severity},
};

/// The approximate height of the score card.
const RESULT_HEIGHT: f32 = 320.0;

impl PractiseScreen {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PractiseContext, mut dropped_files: Vec<PathBuf>) {
        if dropped_files.len() > 1 {
            context.notices.notify(
                Severity::Warning,
                "Drop one file at a time here. A teacher can drop many on the Class screen.",
            );
        } else if let Some(path) = dropped_files.pop() {
            self.on_leave();
            file_loader::open_file(&mut self.open_job, Some(path), context.services, context.user);
        }
        let mut action = self.handle_shortcuts(ui, context.player);
        if !self.reopen_job.is_running() {
            action = widgets::show_page(ui, "practise", |ui| self.show_page(ui, context)).or(action);
        }
        if let Some(action) = self.show_dialogs(ui, context).or(action) {
            self.handle_action(action, context);
            ui.ctx().request_repaint();
        }
    }

    fn show_page(&mut self, ui: &mut Ui, context: &mut PractiseContext) -> Option<PractiseAction> {
        let is_scoring = self.is_scoring();
        if let Some(free_speech) = &mut self.free_speech {
            return free_speech.show(ui, is_scoring, context);
        }
        let Some(exercise) = &mut self.exercise else {
            return widgets::Button::primary("Choose a lesson")
                .clicked(ui)
                .then_some(PractiseAction::ShowLibrary);
        };
        let (notation, is_nested) = (context.preferences.notation, self.suspended_exercise.is_some());
        let is_busy = self.recording.is_some() || is_scoring;
        let show_header =
            |ui: &mut Ui| header::show(ui, exercise, is_nested, notation, &context.user.history);
        let action = ui.add_enabled_ui(!is_busy, show_header).inner;
        if self.is_summary_open {
            return summary::show(ui, &exercise.course, is_nested, notation, &context.user.history)
                .or(action);
        }
        let card_top = ui.cursor().top();
        let action = self
            .transcript_card
            .show(ui, exercise, self.recording.as_mut(), is_scoring, notation, context.player)
            .or(action);
        let card_bottom = ui.cursor().top();
        // Scoring resumes a paused model download.
        first_run::show_download(ui, self.scoring_job.progress());
        let lower_section = ui.add_enabled_ui(!is_busy, |ui| match exercise.get_scored_attempt() {
            Some(_) => feedback::show(ui, exercise, &mut self.is_details_open, context),
            None => tips::show(ui, exercise, notation, &context.user.history),
        });
        if std::mem::take(&mut self.needs_scroll) {
            // Scroll to show as much of the result as fits with the transcript still visible.
            let span = match exercise.get_scored_attempt() {
                Some(_) => {
                    card_top
                        ..=(card_bottom + RESULT_HEIGHT).min(card_top + ui.clip_rect().height() - GAP_LARGE)
                }
                None => ui.min_rect().top()..=ui.min_rect().top(),
            };
            ui.scroll_to_rect(Rect::from_x_y_ranges(ui.min_rect().x_range(), span), None);
        }
        lower_section.inner.or(action)
    }

    fn show_dialogs(&mut self, ui: &Ui, context: &mut PractiseContext) -> Option<PractiseAction> {
        let mut action = None;
        self.show_channel_picker(ui.ctx(), context);
        self.library.take_if(|library| {
            !library.show(ui.ctx(), &context.services.store, context.notices, &mut action)
        });
        let course = self.exercise.as_ref().map(|exercise| &exercise.course);
        let closed = self.custom_text.take_if(|dialog| !dialog.show(ui.ctx(), course, context, &mut action));
        if let Some(draft) = closed.and_then(CustomTextDialog::into_draft) {
            self.draft = draft;
        }
        if let Some(editor) = &mut self.editor
            && !editor.show(context.services, context.notices, context.player, context.dictionary)
        {
            self.editor = None;
            self.on_enter(context);
        }
        if self.hand_in.show_name_prompt(context.services, context.user) {
            action = Some(PractiseAction::HandIn);
        }
        action
    }
}
