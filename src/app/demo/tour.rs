//! The six-step walkthrough of one recording. It advances automatically until the user selects a step.

use accentor_engine::profile::LanguageRegion;
use egui::{Align, Align2, FontId, Layout, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::{
    command::DemoCommand,
    components,
    map::AccentMapStep,
    pipeline::{DemoResult, LexicalModelKind},
    result,
    step::TourStep,
    timeline::Timeline,
};
use crate::app::{
    theme::{self, DARK, GAP},
    widgets,
};

/// The whole tour takes under a minute.
pub const STEP_SECONDS: f64 = 9.0;
const REVEAL_SECONDS: f64 = 1.6;
const TITLE_HEIGHT: f32 = 72.0;

pub struct Tour {
    pub result: DemoResult,
    pub map_step: AccentMapStep,
    pub step: TourStep,
    /// The start time of the current step's reveal animation.
    step_start_time: f64,
    is_auto_advancing: bool,
}

impl Tour {
    pub fn new(result: DemoResult, now: f64) -> Self {
        Tour {
            result,
            map_step: AccentMapStep::default(),
            step: TourStep::Spectrogram,
            step_start_time: now,
            is_auto_advancing: true,
        }
    }

    /// Also disables automatic advancing.
    pub fn go_to_step(&mut self, step: TourStep, now: f64) {
        (self.step, self.step_start_time, self.is_auto_advancing) = (step, now, false);
    }

    /// Advances to the next step if it is due. Returns whether it did.
    pub fn advance_if_due(&mut self, now: f64) -> bool {
        let next = self
            .step
            .offset_by(1)
            .filter(|_| self.is_auto_advancing && now - self.step_start_time >= STEP_SECONDS);
        next.map(|next| (self.step, self.step_start_time) = (next, now)).is_some()
    }

    /// The row of steps at the top of the screen.
    pub fn show_steps(&self, ui: &Ui, row: Rect) -> Option<DemoCommand> {
        let width = row.width() / TourStep::ALL.len() as f32;
        let mut command = None;
        for (index, (step, name)) in TourStep::ALL.into_iter().enumerate() {
            let rect = Rect::from_min_size(
                row.min + vec2(width * index as f32, 0.0),
                vec2(width - GAP, row.height()),
            );
            let response = ui.interact(rect, egui::Id::unique(name), Sense::CLICK);
            response.widget_info(|| WidgetInfo::selected(Role::Button, true, step == self.step, name));
            command = command.or(response.clicked().then_some(DemoCommand::ShowStep(step)));
            let progress = match index.cmp(&(self.step as usize)) {
                std::cmp::Ordering::Equal if self.is_auto_advancing => {
                    (ui.ctx().time() - self.step_start_time) / STEP_SECONDS
                }
                order => f64::from(order.is_le()),
            };
            let track = rect.with_min_y(rect.bottom() - 5.0);
            ui.painter().rect_filled(track, 2.5, DARK.line);
            if progress > 0.0 {
                let filled = track.with_max_x(egui::lerp(track.x_range(), progress.min(1.0) as f32));
                ui.painter().rect_filled(filled, 2.5, DARK.brand.solid);
            }
            let colour = if step == self.step { DARK.text } else { DARK.muted };
            ui.painter().text(
                pos2(rect.center().x, track.top() - 3.0),
                Align2::CENTER_BOTTOM,
                name,
                theme::bold_font(components::SMALL_FONT_SIZE),
                colour,
            );
        }
        command
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        model: LexicalModelKind,
        regions: &[LanguageRegion],
        playhead: Option<f32>,
    ) -> Option<DemoCommand> {
        let (title, body) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + TITLE_HEIGHT);
        let [heading, description] = self.step.get_captions(model);
        components::paint_text(ui, title.min, Align2::LEFT_TOP, heading, theme::bold_font(30.0), DARK.text);
        components::paint_text(
            ui,
            title.min + vec2(0.0, 39.0),
            Align2::LEFT_TOP,
            description,
            FontId::proportional(19.0),
            DARK.muted,
        );
        let mut selected_model = model;
        components::show_in_rect(ui, title.with_max_y(title.top() + 38.0), |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                match (self.step, self.result.example_name) {
                    (TourStep::Path | TourStep::Colours, _) => {
                        _ = widgets::show_segmented(ui, &mut selected_model, &LexicalModelKind::ALL)
                    }
                    (_, Some(name)) => {
                        let label = egui::RichText::new(format!("Computer voice: {name}"));
                        ui.label(
                            label
                                .font(theme::bold_font(components::SMALL_FONT_SIZE))
                                .color(DARK.accented.foreground),
                        );
                    }
                    (_, None) => {}
                }
            });
        });

        let elapsed = ui.ctx().time() - self.step_start_time;
        let reveal_fraction = egui::emath::easing::sin_in_out((elapsed / REVEAL_SECONDS).min(1.0) as f32);
        if elapsed < REVEAL_SECONDS {
            ui.ctx().request_repaint();
        } else if self.is_auto_advancing && elapsed < STEP_SECONDS {
            ui.ctx().request_repaint_after_secs(0.05);
        }
        let mut map_command = None;
        components::show_in_rect(ui, body, |ui| {
            let result = &mut self.result;
            match self.step {
                TourStep::Spectrogram => {
                    Timeline::new(ui, result, reveal_fraction, playhead).show_spectrogram()
                }
                TourStep::Posteriorgram => {
                    Timeline::new(ui, result, reveal_fraction, playhead).show_posteriorgram()
                }
                TourStep::Path => Timeline::new(ui, result, reveal_fraction, playhead).show_path(model),
                TourStep::Colours => result::show_grades(ui, result, model, playhead),
                TourStep::Heatmap => result::show_heatmaps(ui, result),
                TourStep::Map => map_command = self.map_step.show(ui, regions),
            }
        });
        (selected_model != model).then_some(DemoCommand::SelectModel(selected_model)).or(map_command)
    }
}
