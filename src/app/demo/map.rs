//! The last step: the accent map. A visitor's position is an inference about them, so it is opt-in.

use std::sync::Arc;

use accentor_engine::{audio::Audio, profile::LanguageRegion, text::Transcript};
use egui::{Context, Ui};

use super::{command::DemoCommand, components, pipeline::DemoModels};
use crate::app::{
    job::Job,
    theme::{GAP_HUGE, GAP_LARGE, TypeStyle},
    widgets,
};

const TEXT_WIDTH: f32 = 250.0;

#[derive(Default)]
pub struct AccentMapStep {
    position_job: Job<[f32; 2]>,
    result: Option<Result<[f32; 2], String>>,
}

impl AccentMapStep {
    pub fn request_position(
        &mut self,
        ctx: &Context,
        models: &DemoModels,
        audio: &Audio,
        transcript: &Arc<Transcript>,
    ) {
        if self.result.is_none() && !self.position_job.is_running() {
            let (models, audio, transcript) = (models.clone(), audio.clone(), transcript.clone());
            self.position_job.start(ctx, move |_| models.compute_map_position(&audio, &transcript));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, regions: &[LanguageRegion]) -> Option<DemoCommand> {
        if regions.is_empty() {
            components::show_paragraph(
                ui,
                "There is no map",
                "This build was made without the model of first languages.",
            );
            return None;
        }
        self.result = self.position_job.poll().or(self.result.take());
        let (map, text_rect) = ui.max_rect().split_left_right_at_x(ui.max_rect().right() - TEXT_WIDTH);
        let position = self.result.as_ref().and_then(|result| result.as_ref().ok().copied());
        components::show_in_rect(ui, map.with_max_x(map.right() - GAP_HUGE), |ui| {
            widgets::paint_accent_map(
                ui,
                regions,
                position.as_slice(),
                map.height(),
                [TypeStyle::Heading, TypeStyle::Title],
            );
        });
        components::show_in_rect(ui, text_rect, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            components::show_paragraph(
                ui,
                "First languages",
                "Each patch holds at least half of the speakers of one language.",
            );
            ui.add_space(GAP_LARGE);
            match &self.result {
                Some(Ok(_)) => components::show_paragraph(
                    ui,
                    "Only a rough place",
                    "One sentence says little about anyone, and unsure guesses lie near the middle. It changes no score.",
                ),
                Some(Err(error)) => components::show_paragraph(ui, "No place was found", error),
                None if self.position_job.is_running() => components::show_paragraph(ui, "One moment…", ""),
                None => {
                    components::show_paragraph(
                        ui,
                        "Where are you?",
                        "It is a guess about you, so it shows only if you ask.",
                    );
                    ui.add_space(GAP_LARGE);
                    return components::show_key(ui, "Y", "Yes, show me", 22.0)
                        .then_some(DemoCommand::LocateOnMap);
                }
            }
            None
        })
    }
}
