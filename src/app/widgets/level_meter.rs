//! Scrolling meter of the microphone input level.

use std::collections::VecDeque;

use accentor_engine::audio::InputState;
use egui::{Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::app::theme::Palette;

const BAR_COUNT: usize = 28;
const BAR_SECONDS: f32 = 0.06;

#[derive(Default)]
pub struct LevelMeter {
    levels: VecDeque<f32>,
    last_bar_seconds: f32,
}

impl LevelMeter {
    pub fn show(&mut self, ui: &mut Ui, input: &InputState) {
        while input.duration_seconds - self.last_bar_seconds >= BAR_SECONDS {
            self.last_bar_seconds += BAR_SECONDS;
            self.levels.push_front(input.level);
            self.levels.truncate(BAR_COUNT);
        }
        let (rect, response) = ui.allocate_exact_size(vec2(BAR_COUNT as f32 * 6.0, 26.0), Sense::hover());
        response.widget_info(|| WidgetInfo {
            value: Some(f64::from(input.level * 100.0).round()),
            ..WidgetInfo::labeled(Role::Meter, true, "Microphone level")
        });
        let palette = Palette::from_context(ui.ctx());
        let colour = if input.problem.is_some() { palette.accented.solid } else { palette.brand.solid };
        for age in 0..BAR_COUNT {
            let level = self.levels.get(age);
            let height = (level.map_or(0.0, |level| (level * 1.2).min(1.0).powi(2)) * rect.height()).max(3.5);
            let centre = pos2(rect.right() - 3.0 - age as f32 * 6.0, rect.center().y);
            let fill = if level.is_some() { colour } else { palette.line };
            ui.painter().rect_filled(Rect::from_center_size(centre, vec2(3.5, height)), 2.0, fill);
        }
        ui.ctx().request_repaint_after_secs(BAR_SECONDS);
    }
}
