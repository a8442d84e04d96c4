//! Log-power spectrogram, quantised to 8 bits for display.

use std::sync::LazyLock;

use accentor_engine::acoustic::spectrum::{FFT_BIN_COUNT, map_power_spectra};
use egui::{Color32, ColorImage};
use ndarray::Array2;

/// The displayed range below the maximum level.
const DYNAMIC_RANGE_DB: f32 = 60.0;

static COLOUR_MAP: LazyLock<[Color32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| {
        let colour = colorous::MAGMA.eval_rational(level, 256);
        Color32::from_rgb(colour.r, colour.g, colour.b)
    })
});

/// Shape: [frames, bins]. Levels run from 0 (silent) to 255.
pub struct Spectrogram(Array2<u8>);

impl Spectrogram {
    pub fn new(samples: &[f32]) -> Self {
        let decibels = map_power_spectra(samples, FFT_BIN_COUNT, |power, row| {
            for ((out, power), bin) in row.iter_mut().zip(power).zip(0_u16..) {
                // Pre-emphasis offsets the spectral tilt of speech, so that consonants are visible.
                *out = 10.0 * (power * (1.0 + (f32::from(bin) / 25.0).powi(2)) + 1e-12).log10();
            }
        });
        let max_level = decibels.iter().fold(-40.0, |max_level, level| level.max(max_level));
        Spectrogram(decibels.mapv(|level| (255.0 * (1.0 + (level - max_level) / DYNAMIC_RANGE_DB)) as u8))
    }

    pub fn frame_count(&self) -> usize {
        self.0.nrows()
    }

    /// Low frequencies are at the bottom. A column that `column_to_frame` maps past the end is drawn as
    /// silence.
    pub fn render_image(&self, width: usize, column_to_frame: impl Fn(usize) -> usize) -> ColorImage {
        let (mut image, colours) = (ColorImage::filled([width, FFT_BIN_COUNT], COLOUR_MAP[0]), &*COLOUR_MAP);
        for column in (0..width).filter(|&column| column_to_frame(column) < self.frame_count()) {
            for (row, &level) in self.0.row(column_to_frame(column)).iter().rev().enumerate() {
                image[(column, row)] = colours[usize::from(level)];
            }
        }
        image
    }
}
