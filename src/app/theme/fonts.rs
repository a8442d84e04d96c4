//! Font families and the type scale.

use std::sync::Arc;

use egui::{FontData, FontDefinitions, FontFamily, FontId, RichText};

/// The type scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypeStyle {
    /// The sentence to read, and large numbers.
    Hero,
    Title,
    Heading,
    Strong,
    Body,
    Small,
}

impl TypeStyle {
    pub fn font(self) -> FontId {
        match self {
            TypeStyle::Hero => bold_font(36.0),
            TypeStyle::Title => bold_font(26.0),
            TypeStyle::Heading => bold_font(18.0),
            TypeStyle::Strong => bold_font(15.5),
            TypeStyle::Body => FontId::proportional(15.5),
            TypeStyle::Small => FontId::proportional(13.0),
        }
    }

    pub fn text(self, text: impl Into<String>) -> RichText {
        RichText::new(join_rtl_runs(&text.into())).font(self.font())
    }
}

/// Fixes the word order of right-to-left text. egui shapes each font run in its own direction but lays the
/// runs out left to right, and a Nunito space splits an Arabic or Hebrew name into several runs. This
/// substitutes U+2004, a space that only DejaVu has.
pub fn join_rtl_runs(text: &str) -> String {
    let is_rtl = |character: char| matches!(character, '\u{590}'..='\u{6ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    let mut output = String::with_capacity(text.len());
    for (index, word) in text.split(' ').enumerate() {
        if index > 0 {
            output.push(if output.ends_with(is_rtl) && word.starts_with(is_rtl) { '\u{2004}' } else { ' ' });
        }
        output.push_str(word);
    }
    output
}

const BOLD: &str = "bold";
const PHONETIC: &str = "phonetic";
const ICONS: &str = "icons";

pub fn bold_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

/// One typeface for all IPA symbols, so that a row of them is visually uniform.
pub fn phonetic_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(PHONETIC.into()))
}

pub fn icon_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(ICONS.into()))
}

pub(super) fn build_font_definitions() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let faces: [(&str, &[u8]); 5] = [
        ("Nunito", include_bytes!("../../../assets/fonts/Nunito-SemiBold.ttf")),
        ("Nunito Bold", include_bytes!("../../../assets/fonts/Nunito-ExtraBold.ttf")),
        ("Phosphor", include_bytes!("../../../assets/fonts/Phosphor-Bold.ttf")),
        ("DejaVu", dejavu::sans::regular()),
        ("DejaVu Bold", dejavu::sans::bold()),
    ];
    for (name, bytes) in faces {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
    }
    let families: [(FontFamily, &[&str]); 4] = [
        (FontFamily::Proportional, &["Nunito", "DejaVu", "egui-icons"]),
        (FontFamily::Name(BOLD.into()), &["Nunito Bold", "DejaVu Bold", "egui-icons"]),
        (FontFamily::Name(PHONETIC.into()), &["DejaVu"]),
        (FontFamily::Name(ICONS.into()), &["Phosphor", "DejaVu"]),
    ];
    for (family, names) in families {
        fonts.families.insert(family, names.iter().map(|&name| name.to_owned()).collect());
    }
    fonts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rtl_name_is_laid_out_right_to_left() {
        let ctx = egui::Context::default();
        ctx.set_fonts(build_font_definitions());
        let mut output = ctx.run_ui(egui::RawInput::default(), |ui| {
            for name in ["محمد بن علي", "שרה כהן"] {
                let line = crate::app::widgets::layout_truncated(ui, name, TypeStyle::Strong.font(), 500.0);
                let glyphs = line.rows[0].glyphs.iter().filter(|glyph| glyph.advance_width > 0.0);
                let right_to_left =
                    glyphs.rev().map(|glyph| glyph.chr).filter(|character| !character.is_whitespace());
                assert_eq!(right_to_left.collect::<String>(), name.replace(' ', ""));
            }
        });
        output.textures_delta.clear();
    }
}
