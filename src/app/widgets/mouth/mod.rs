//! Articulation diagram widget: a midsagittal section of the vocal tract for a phone.

mod drawing;
mod outlines;

use accentor_engine::text::{Notation, Phone, StressedPhone};
use egui::{
    Color32, Id, Rect, Response, Role, Sense, TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, pos2,
};

use crate::{
    app::theme::{Palette, Tone, TypeStyle},
    coach::{Articulation, get_articulation_instruction},
};

const DIAGRAM_SIZE: f32 = 150.0;

pub fn show_articulation(ui: &mut Ui, phone: Phone, size: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
    response.widget_info(|| {
        WidgetInfo::labeled(
            Role::Image,
            true,
            format!("Mouth drawing. {}", get_articulation_instruction(phone)),
        )
    });
    if ui.is_rect_visible(rect) {
        let full_uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(get_texture(ui, phone, size).id(), rect, full_uv, Color32::WHITE);
    }
    response
}

/// Caches one texture per phone, until the size or the theme changes.
fn get_texture(ui: &Ui, phone: Phone, size: f32) -> TextureHandle {
    let (id, cache_key) =
        (Id::unique(("mouth", phone)), ((size * ui.pixels_per_point()).round() as u16, ui.ctx().theme()));
    let cached = ui.data(|data| data.get_temp::<((u16, egui::Theme), TextureHandle)>(id));
    cached.filter(|cached| cached.0 == cache_key).map(|cached| cached.1).unwrap_or_else(|| {
        let image = drawing::render_articulation(
            &Articulation::for_phone(phone),
            cache_key.0,
            Palette::from_context(ui.ctx()),
        );
        let texture = ui.ctx().load_texture("mouth", image, TextureOptions::LINEAR);
        ui.data_mut(|data| data.insert_temp(id, (cache_key, texture.clone())));
        texture
    })
}

/// Shows the diagrams of the target and the recognised phone side by side, with captions.
pub fn show_articulation_pair(ui: &mut Ui, target: StressedPhone, heard: Option<Phone>, notation: Notation) {
    let palette = Palette::from_context(ui.ctx());
    ui.horizontal_top(|ui| {
        show_captioned_diagram(ui, "Say", target, palette.good, notation);
        if let Some(heard) = heard {
            show_captioned_diagram(ui, "Not", heard.into(), palette.wrong, notation);
        }
    });
}

fn show_captioned_diagram(
    ui: &mut Ui,
    prefix: &str,
    stressed_phone: StressedPhone,
    tone: Tone,
    notation: Notation,
) {
    ui.vertical(|ui| {
        ui.set_width(DIAGRAM_SIZE);
        ui.vertical_centered(|ui| {
            show_articulation(ui, stressed_phone.phone, DIAGRAM_SIZE);
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(
                TypeStyle::Strong
                    .text(format!("{prefix} {}", notation.get_symbol(stressed_phone)))
                    .color(tone.foreground),
            );
            let voicing = if Articulation::for_phone(stressed_phone.phone).is_voiced {
                "voice on"
            } else {
                "voice off"
            };
            super::show_caption(ui, format!("“{}”, {voicing}", stressed_phone.get_example_word()));
        });
    });
}
