//! The marking page of one submission: playback, grade overrides and a comment.

mod channels;
mod details;
mod inspector;
mod loaded_submission;
mod score_fields;
mod score_input;
mod words;

use accentor_engine::audio::{Audio, Channel};
use egui::{Key, Modifiers, Ui};

use self::{loaded_submission::LoadedSubmission, score_fields::ScoreFields};
use super::{
    action::ClassAction,
    components::{show_header_with_back, show_menu_item, show_more_menu},
    dialogs::ClassDialog,
    export_task::ExportKind,
    page_context::PageContext,
    target::EditTarget,
};
use crate::{
    app::{
        clock,
        job::Job,
        notices::Notices,
        services::Services,
        widgets::{self, Button, Icon},
    },
    review::ScoredRecording,
    store::{
        Store,
        class::{Submission, SubmissionId},
    },
};

/// Debounce delay for saving typed and dragged changes.
const SAVE_DEBOUNCE_SECONDS: f64 = 0.4;

pub struct MarkingPage {
    id: SubmissionId,
    order: Vec<SubmissionId>,
    /// `(model_version, is_pending, channel)` at the latest load. A change triggers a reload.
    requested_state: Option<(String, bool, Option<usize>)>,
    load_job: Job<(ScoredRecording, Option<Audio>, Vec<Channel>)>,
    channels: Vec<Channel>,
    loaded: Option<LoadedSubmission>,
    score_fields: ScoreFields,
    save_deadline: Option<f64>,
}

impl MarkingPage {
    pub fn new(id: SubmissionId, order: Vec<SubmissionId>) -> Self {
        MarkingPage {
            id,
            order,
            requested_state: None,
            load_job: Job::default(),
            channels: Vec::new(),
            loaded: None,
            score_fields: ScoreFields::default(),
            save_deadline: None,
        }
    }

    /// Returns whether anything was saved.
    pub fn save_if_due(&mut self, services: &Services, notices: &mut Notices) -> bool {
        let Some(remaining_seconds) = self.save_deadline.map(|time| time - clock::get_time(&services.ctx))
        else {
            return false;
        };
        let is_due =
            remaining_seconds <= 0.0 || services.ctx.input(|input| input.viewport().close_requested());
        if is_due {
            self.save_marks(&services.store, notices)
        } else {
            services.ctx.request_repaint_after_secs(remaining_seconds as f32)
        }
        is_due
    }

    pub fn on_leave(&mut self, notices: &mut Notices) {
        self.score_fields.report_invalid_input(notices);
    }

    pub fn save_marks(&mut self, store: &Store, notices: &mut Notices) {
        if let Some((_, loaded)) = self.save_deadline.take().zip(self.loaded.as_ref()) {
            notices.report_error(store.set_marks(self.id, &loaded.recording.marks));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut PageContext, shortcuts_enabled: bool) {
        let Some(submission) = context.class.submissions.iter().find(|submission| submission.id == self.id)
        else {
            self.save_deadline = None;
            return context.actions.push(ClassAction::Back);
        };
        self.load_submission(context.services, context.notices, submission);
        self.order.retain(|id| context.class.submissions.iter().any(|submission| submission.id == *id));
        let marks_before = self.loaded.as_ref().map(|loaded| loaded.recording.marks.clone());
        if let Some(loaded) = &mut self.loaded {
            inspector::show(ui, context.player, context.notation, loaded, shortcuts_enabled);
        }
        widgets::show_page(ui, &format!("marking {:?}", self.id), |ui| {
            self.show_header(ui, context, submission, shortcuts_enabled);
            channels::show(ui, context, submission, &self.channels);
            widgets::show_card(ui, |ui| {
                details::show(ui, context, submission, self.loaded.as_mut(), &mut self.score_fields)
            });
            if let Some(loaded) =
                self.loaded.as_mut().filter(|loaded| !loaded.marked_assessment.words.is_empty())
            {
                widgets::show_card(ui, |ui| words::show(ui, context.player, context.notation, loaded));
            }
        });
        if let Some(loaded) =
            self.loaded.take_if(|loaded| Some(&loaded.recording.marks) != marks_before.as_ref())
        {
            self.loaded = Some(LoadedSubmission::new(loaded.recording, loaded.audio, loaded.selected_word));
            self.save_deadline = Some(ui.ctx().time() + SAVE_DEBOUNCE_SECONDS);
            ui.ctx().request_repaint();
        }
    }

    /// Loads the submission, and reloads it after it has been rescored.
    fn load_submission(&mut self, services: &Services, notices: &mut Notices, submission: &Submission) {
        if let Some((mut recording, audio, channels)) = notices.poll_job(&mut self.load_job) {
            self.channels = channels;
            if let Some(loaded) = self.loaded.take() {
                recording.marks = loaded.recording.marks;
            }
            self.loaded = Some(LoadedSubmission::new(recording, audio, None));
        }
        let channel = submission.summary.as_ref().and_then(|summary| summary.channel);
        let state = Some((submission.model_version.clone(), submission.is_pending, channel));
        if submission.summary.is_some() && self.requested_state != state {
            self.requested_state = state;
            let (store, id) = (services.store.clone(), self.id);
            self.load_job.start(&services.ctx, move |_| {
                Ok((
                    store.load_scored_recording(id)?,
                    store.load_submission_audio(id)?,
                    store.load_submission_channels(id)?,
                ))
            });
        }
    }

    fn show_header(
        &mut self,
        ui: &mut Ui,
        context: &mut PageContext,
        submission: &Submission,
        shortcuts_enabled: bool,
    ) {
        let class = context.class;
        let Some(assignment) = class.find_assignment(submission.assignment) else { return };
        let current_index = self.order.iter().position(|&id| id == self.id).unwrap_or(0);
        let subtitle = format!("{} · {} of {}", assignment.title, current_index + 1, self.order.len());
        // A focused widget consumes the arrows and Space; only a text field consumes the letter keys.
        let is_unfocused = shortcuts_enabled && ui.memory(|memory| memory.focused().is_none());
        let is_typing = !shortcuts_enabled || ui.ctx().text_edit_focused();
        let consume_shortcut = |ui: &Ui, key, letter| {
            ui.input_mut(|input| {
                (is_unfocused && input.consume_key(Modifiers::NONE, key))
                    || (!is_typing && input.consume_key(Modifiers::NONE, letter))
            })
        };
        show_header_with_back(ui, context, submission.title(), &subtitle, |ui, context| {
            show_more_menu(ui, |ui| {
                if submission.summary.is_some() && show_menu_item(ui, Icon::EXPORT, "Save report (HTML)") {
                    self.save_marks(&context.services.store, context.notices);
                    context.start_export(assignment.id, ExportKind::StudentReport(self.id));
                }
                if show_menu_item(ui, Icon::TRASH, "Delete recording") {
                    context.open_dialog(ClassDialog::Delete(
                        EditTarget::Recording(self.id),
                        submission.file.clone(),
                    ));
                }
            });
            let next = (self.order.get(current_index + 1), "Next (N)", Icon::RIGHT, Key::ArrowRight, Key::N);
            let previous = (
                current_index.checked_sub(1).map(|index| &self.order[index]),
                "Previous (P)",
                Icon::LEFT,
                Key::ArrowLeft,
                Key::P,
            );
            for (neighbour, label, icon, key, letter) in [next, previous] {
                let is_triggered =
                    Button::secondary(label).icon_only(icon).enabled(neighbour.is_some()).clicked(ui)
                        || consume_shortcut(ui, key, letter);
                context.actions.extend(
                    neighbour
                        .filter(|_| is_triggered)
                        .map(|&id| ClassAction::MarkSubmission(id, self.order.clone())),
                );
            }
            let audio = self.loaded.as_ref().and_then(|loaded| loaded.audio.as_ref());
            let is_playing = context.player.source().is_some();
            let button = if is_playing {
                Button::primary("Stop").icon(Icon::STOP)
            } else {
                Button::primary("Play").icon(Icon::PLAY)
            };
            if button.min_width(96.0).enabled(audio.is_some()).clicked(ui)
                || consume_shortcut(ui, Key::Space, Key::K)
            {
                match audio {
                    Some(audio) if !is_playing => context.player.play_recording(audio, None),
                    _ => context.player.stop(),
                }
            }
        });
    }
}
