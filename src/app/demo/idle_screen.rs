//! The demo's idle and recording screen.

use accentor_engine::{
    acoustic::spectrum::FRAME_SHIFT_SAMPLES,
    text::{Transcript, strip_inline_pronunciations},
};
use egui::{
    Align2, Color32, Label, Pos2, Rect, RichText, TextureHandle, TextureOptions, Ui, lerp, pos2, vec2,
};

use super::{
    command::DemoCommand,
    components::{self, SMALL_FONT_SIZE},
};
use crate::{
    app::{
        recording::LiveRecording,
        theme::{self, DARK},
        widgets::{self, Spectrogram},
    },
    device::get_input_advice,
};

/// The width of the scrolling live spectrogram, in frames.
const LIVE_SPECTROGRAM_FRAMES: usize = 500;
/// The repaint interval of animations.
const REPAINT_INTERVAL_SECONDS: f32 = 0.04;
const BAR_COUNT: usize = 64;

pub enum IdleScreenState<'a> {
    Loading(&'a str),
    Idle,
    Recording(&'a LiveRecording, &'a mut Option<TextureHandle>),
    Scoring,
}

pub fn show(
    ui: &mut Ui,
    transcript: &Transcript,
    state: IdleScreenState,
    notice: Option<&str>,
) -> Option<DemoCommand> {
    let mut notice = notice.map(str::to_owned);
    let area = ui.max_rect();
    let point_at = |fraction: f32| pos2(area.center().x, lerp(area.y_range(), fraction));
    let title = match state {
        IdleScreenState::Loading(_) | IdleScreenState::Idle => "How does your English sound?",
        IdleScreenState::Recording(..) => "Read this aloud",
        IdleScreenState::Scoring => "Thank you!",
    };
    components::paint_text(
        ui,
        point_at(0.07),
        Align2::CENTER_CENTER,
        title,
        theme::bold_font(32.0),
        DARK.brand.foreground,
    );
    show_sentence(ui, Rect::from_center_size(point_at(0.36), vec2(area.width() - 40.0, 170.0)), transcript);

    let band = Rect::from_center_size(point_at(0.7), vec2(area.width(), 84.0));
    if !matches!(state, IdleScreenState::Recording(..)) {
        paint_idle_animation(ui, band);
    }
    let prompt = match state {
        IdleScreenState::Recording(recording, texture) => {
            paint_live_spectrogram(ui, band, recording, texture);
            notice = recording.get_input_state().problem.map(get_input_advice);
            Ok("It stops by itself, or press this")
        }
        IdleScreenState::Idle => Ok("Press it, then read the sentence"),
        IdleScreenState::Loading(step) => Err(if step.is_empty() { "Getting ready…" } else { step }),
        IdleScreenState::Scoring => Err("Working it out…"),
    };
    if let Some(notice) = notice {
        let galley = ui.painter().layout(
            notice.clone(),
            theme::bold_font(SMALL_FONT_SIZE + 4.0),
            DARK.accented.foreground,
            band.width() - 80.0,
        );
        let rect = Rect::from_center_size(band.center(), galley.size());
        ui.painter().rect_filled(rect.expand2(vec2(20.0, 10.0)), 14.0, DARK.accented.tint);
        ui.painter().galley(rect.min, galley, DARK.accented.foreground);
        components::add_accessible_node(ui, rect, egui::Role::Label, &notice);
    }
    let mut is_clicked = false;
    match prompt {
        Ok(description) => components::show_in_rect(
            ui,
            Rect::from_center_size(point_at(0.91), vec2(area.width(), 48.0)),
            |ui| {
                widgets::show_centred_row(ui, "prompt", 48.0, |ui| {
                    is_clicked = components::show_key(ui, "Space", description, 27.0)
                });
            },
        ),
        Err(status) => {
            _ = components::paint_text(
                ui,
                point_at(0.91),
                Align2::CENTER_CENTER,
                status,
                theme::bold_font(24.0),
                DARK.muted,
            )
        }
    }
    is_clicked.then_some(DemoCommand::ToggleRecording)
}

/// Shows the sentence in the largest font size that fits `bounds`.
fn show_sentence(ui: &mut Ui, bounds: Rect, transcript: &Transcript) {
    let text = strip_inline_pronunciations(&transcript.text).to_string();
    let measure_height = |size: f32| {
        ui.painter().layout(text.clone(), theme::bold_font(size), DARK.text, bounds.width()).size().y
    };
    let size = [46.0, 40.0, 34.0, 28.0]
        .into_iter()
        .find(|&size| measure_height(size) <= bounds.height())
        .unwrap_or(22.0);
    let text_rect = Rect::from_center_size(bounds.center(), vec2(bounds.width(), measure_height(size)));
    let label = Label::new(RichText::new(text).font(theme::bold_font(size))).wrap();
    components::show_in_rect(ui, text_rect, |ui| ui.vertical_centered(|ui| ui.add(label)));
}

/// Paints the idle animation that attracts passers-by.
fn paint_idle_animation(ui: &Ui, band: Rect) {
    let time = (ui.ctx().time() % 3600.0) as f32;
    for bar in 0..BAR_COUNT {
        let x_fraction = (bar as f32 + 0.5) / BAR_COUNT as f32;
        let amplitude = (x_fraction * 19.0 - time * 2.1).sin() * (x_fraction * 7.0 + time * 0.8).sin();
        let height =
            6.0 + (band.height() - 6.0) * amplitude.abs() * (x_fraction * std::f32::consts::PI).sin();
        let centre = pos2(lerp(band.x_range(), x_fraction), band.center().y);
        let colour = DARK.brand.solid.lerp_to_gamma(DARK.good.solid, x_fraction);
        ui.painter().rect_filled(Rect::from_center_size(centre, vec2(6.0, height)), 3.0, colour);
    }
    ui.ctx().request_repaint_after_secs(REPAINT_INTERVAL_SECONDS);
}

fn paint_live_spectrogram(
    ui: &Ui,
    band: Rect,
    recording: &LiveRecording,
    texture: &mut Option<TextureHandle>,
) {
    let samples = recording.copy_audio().samples;
    let end = samples.len() / FRAME_SHIFT_SAMPLES * FRAME_SHIFT_SAMPLES;
    let latest = &samples[end.saturating_sub(LIVE_SPECTROGRAM_FRAMES * FRAME_SHIFT_SAMPLES)..end];
    let padding_frames = LIVE_SPECTROGRAM_FRAMES - latest.len() / FRAME_SHIFT_SAMPLES;
    let image = Spectrogram::new(latest)
        .render_image(LIVE_SPECTROGRAM_FRAMES, |column| column.wrapping_sub(padding_frames));
    let texture = texture.insert(ui.ctx().load_texture("live", image, TextureOptions::LINEAR));
    // Crop to the lower 60% of the bins, which hold most of the speech energy.
    ui.painter().image(
        texture.id(),
        band,
        Rect::from_min_max(pos2(0.0, 0.4), Pos2::new(1.0, 1.0)),
        Color32::WHITE,
    );
    components::add_accessible_node(ui, band, egui::Role::Image, "Your voice as it comes in");
    ui.ctx().request_repaint_after_secs(REPAINT_INTERVAL_SECONDS);
}
