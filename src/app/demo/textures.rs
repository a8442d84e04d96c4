//! Textures for the first three steps. Each has one column per frame.

use accentor_engine::{
    scoring::{PipelineTrace, Trellis},
    text::Phone,
};
use egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};

use crate::app::{theme::DARK, widgets::Spectrogram};

/// A cell with this local score has 1/e of the brightness of a perfect match.
const BRIGHTNESS_DECAY_SCORE: f32 = 4.5;

pub fn render_spectrogram(ctx: &Context, samples: &[f32], frames: &[u32]) -> TextureHandle {
    let image = Spectrogram::new(samples).render_image(frames.len(), |column| frames[column] as usize);
    ctx.load_texture("spectrogram", image, TextureOptions::LINEAR)
}

/// The first phone is at the top.
pub fn render_posteriorgram(ctx: &Context, trace: &PipelineTrace) -> TextureHandle {
    let intensity = |row: usize, frame: usize| trace.posteriors[frame][row].sqrt();
    render_texture(ctx, [trace.posteriors.len(), Phone::COUNT], DARK.good.solid, intensity)
}

/// The first row is at the bottom.
pub fn render_trellis(ctx: &Context, trellis: &Trellis) -> TextureHandle {
    let (rows, frames) = trellis.scores.dim();
    let intensity =
        |row: usize, frame: usize| (-trellis.scores[[rows - 1 - row, frame]] / BRIGHTNESS_DECAY_SCORE).exp();
    render_texture(ctx, [frames, rows], DARK.brand.solid, intensity)
}

/// `intensity(row, column)` runs from 0 to 1.
fn render_texture(
    ctx: &Context,
    size: [usize; 2],
    colour: Color32,
    intensity: impl Fn(usize, usize) -> f32,
) -> TextureHandle {
    let pixel = |(row, column)| DARK.card.lerp_to_gamma(colour, intensity(row, column).min(1.0));
    let pixels = itertools::iproduct!(0..size[1], 0..size[0]).map(pixel).collect();
    ctx.load_texture("demo", ColorImage::new(size, pixels), TextureOptions::NEAREST)
}
