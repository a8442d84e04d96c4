//! The logo, on screen and as the window's icon.

use egui::{IconData, Rect, Sense, Ui, Vec2, pos2, vec2};

use crate::app::theme::{self, Palette};

/// The heights of the logo's bars, as fractions of its size.
const LOGO_BAR_HEIGHTS: [f32; 4] = [0.22, 0.56, 0.38, 0.16];

fn compute_bar_rects(square: Rect) -> impl Iterator<Item = Rect> {
    LOGO_BAR_HEIGHTS.into_iter().enumerate().map(move |(index, height)| {
        let centre = square.lerp_inside(vec2(0.245 + 0.17 * index as f32, 0.5));
        Rect::from_center_size(centre, vec2(0.1, height) * square.width())
    })
}

pub fn show_logo(ui: &mut Ui, with_name: bool) {
    let palette = Palette::from_context(ui.ctx());
    ui.horizontal(|ui| {
        ui.add_space(3.0);
        let (square, _) = ui.allocate_exact_size(Vec2::splat(34.0), Sense::hover());
        ui.painter().rect_filled(square, 10.0, palette.brand.solid);
        for bar in compute_bar_rects(square) {
            ui.painter().rect_filled(bar, 2.0, palette.on_solid);
        }
        if with_name {
            ui.label(egui::RichText::new("Accentor").font(theme::bold_font(22.0)));
        }
    });
}

pub fn render_window_icon() -> IconData {
    const SIZE: u32 = 128;
    let palette = Palette::from_theme(egui::Theme::Light);
    let square = Rect::from_min_size(pos2(0.0, 0.0), Vec2::splat(SIZE as f32));
    let pixels = itertools::iproduct!(0..SIZE, 0..SIZE).flat_map(|(y, x)| {
        let point = pos2(x as f32 + 0.5, y as f32 + 0.5);
        let coverage = |rect: Rect, radius: f32| {
            (radius + 0.5 - rect.shrink(radius).distance_to_pos(point)).clamp(0.0, 1.0)
        };
        let bar_coverage = compute_bar_rects(square).map(|bar| coverage(bar, 6.0)).fold(0.0, f32::max);
        let [red, green, blue, _] =
            palette.brand.solid.lerp_to_gamma(palette.on_solid, bar_coverage).to_array();
        [red, green, blue, (coverage(square, 36.0) * 255.0) as u8]
    });
    IconData { rgba: pixels.collect(), width: SIZE, height: SIZE }
}
