//! The colours of the light and the dark theme.

use accentor_engine::scoring::Grade;
use egui::{Color32, Context, Theme};

/// A semantic colour in its three variants.
#[derive(Clone, Copy, Debug)]
pub struct Tone {
    /// For text on [`Palette::card`] or on `tint`.
    pub foreground: Color32,
    /// For bars, lines and other shapes.
    pub solid: Color32,
    /// For backgrounds.
    pub tint: Color32,
}

#[derive(Clone, Copy, Debug)]
pub struct Palette {
    pub page: Color32,
    pub card: Color32,
    /// Background of tracks, inset areas and inactive controls.
    pub inset: Color32,
    pub line: Color32,
    pub text: Color32,
    pub muted: Color32,
    /// Text on the `solid` of `brand` and `wrong`.
    pub on_solid: Color32,
    pub brand: Tone,
    pub good: Tone,
    pub accented: Tone,
    pub wrong: Tone,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const fn make_tone(foreground: u32, solid: u32, tint: u32) -> Tone {
    Tone { foreground: rgb(foreground), solid: rgb(solid), tint: rgb(tint) }
}

pub const LIGHT: Palette = Palette {
    page: rgb(0xF4F3FA),
    card: rgb(0xFFFFFF),
    inset: rgb(0xECEBF5),
    line: rgb(0xDEDCEC),
    text: rgb(0x221F3D),
    muted: rgb(0x625F80),
    on_solid: rgb(0xFFFFFF),
    brand: make_tone(0x4B3BD1, 0x5B4BE6, 0xEAE7FF),
    good: make_tone(0x066B62, 0x12A594, 0xDAF5F0),
    accented: make_tone(0x7A4A00, 0xF2A516, 0xFFE9B8),
    wrong: make_tone(0xB81E45, 0xD42A55, 0xFFE4EA),
};

pub const DARK: Palette = Palette {
    page: rgb(0x14131F),
    card: rgb(0x1F1E30),
    inset: rgb(0x2C2A42),
    line: rgb(0x37354F),
    text: rgb(0xF0EFFA),
    muted: rgb(0xA9A6C6),
    on_solid: rgb(0x14131F),
    brand: make_tone(0xBDB4FF, 0x9D91FF, 0x322C60),
    good: make_tone(0x6FE3D2, 0x2CC5B1, 0x173A3C),
    accented: make_tone(0xFFD27A, 0xF5B53D, 0x4D3A14),
    wrong: make_tone(0xFF9DB3, 0xFF7396, 0x4A1F31),
};

impl Palette {
    pub fn from_context(ctx: &Context) -> &'static Palette {
        Palette::from_theme(ctx.theme())
    }

    pub fn from_theme(theme: Theme) -> &'static Palette {
        match theme {
            Theme::Light => &LIGHT,
            Theme::Dark => &DARK,
        }
    }

    pub fn grade(&self, grade: Grade) -> Tone {
        match grade {
            Grade::Good => self.good,
            Grade::Accented => self.accented,
            Grade::Wrong => self.wrong,
        }
    }

    /// Returns the tone for a score from 0 to 100.
    pub fn score(&self, score: f32) -> Tone {
        match score.round() {
            75.0.. => self.good,
            50.0.. => self.accented,
            _ => self.wrong,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_contrast_ratio(a: Color32, b: Color32) -> f32 {
        let luminance = |colour| {
            let linear = egui::Rgba::from(colour);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        let ratio = luminance(a) / luminance(b);
        ratio.max(1.0 / ratio)
    }

    #[test]
    fn text_contrast_meets_wcag_aa() {
        for palette in [LIGHT, DARK] {
            let mut pairs =
                vec![(palette.on_solid, palette.brand.solid), (palette.on_solid, palette.wrong.solid)];
            pairs.extend(
                [palette.page, palette.card, palette.inset]
                    .into_iter()
                    .flat_map(|surface| [(palette.text, surface), (palette.muted, surface)]),
            );
            for tone in [palette.brand, palette.good, palette.accented, palette.wrong] {
                pairs.extend([
                    (tone.foreground, tone.tint),
                    (tone.foreground, palette.card),
                    (palette.text, tone.tint),
                ]);
            }
            for (text, background) in pairs {
                assert!(compute_contrast_ratio(text, background) >= 4.5, "{text:?} on {background:?}");
            }
        }
    }
}
