//! The card in which a teacher chooses the student's channel of a file that has several voices.

use accentor_engine::{audio::Channel, scoring::Status};
use egui::Ui;

use crate::{
    app::{channel_picker::show_channels, class::page_context::PageContext, widgets},
    store::class::Submission,
};

pub fn show(ui: &mut Ui, context: &mut PageContext, submission: &Submission, channels: &[Channel]) {
    let Some(summary) = submission.summary.as_ref().filter(|_| !channels.is_empty()) else { return };
    let current = summary.channel.filter(|_| summary.status == Status::Scored);
    widgets::show_card(ui, |ui| {
        widgets::show_heading(ui, "Which channel is the student?");
        widgets::show_muted(ui, "The channels of this file hold different sound. Listen, then choose.");
        let rows = |ui: &mut Ui| show_channels(ui, context.player, channels.iter(), current);
        if let Some(number) = ui.add_enabled_ui(!submission.is_pending, rows).inner {
            context.update_store(|store| store.choose_submission_channel(submission.id, number));
            context.importer.resume();
        }
    });
}
