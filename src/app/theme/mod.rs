//! The theme: colours, typography and spacing shared by all screens.

mod fonts;
mod palette;

use egui::{Color32, Context, CornerRadius, Margin, Shadow, Stroke, Style, TextStyle, Theme, vec2};
pub use fonts::{TypeStyle, bold_font, icon_font, join_rtl_runs, phonetic_font};
pub use palette::{DARK, LIGHT, Palette, Tone};

pub const GAP_SMALL: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const GAP_LARGE: f32 = 16.0;
pub const GAP_HUGE: f32 = 24.0;
pub const CONTROL_HEIGHT: f32 = 38.0;
pub const CONTROL_RADIUS: u8 = 10;
pub const CARD_RADIUS: u8 = 18;
/// Maximum page width in points. Longer lines are hard to read.
pub const MAX_PAGE_WIDTH: f32 = 1080.0;

pub fn install_theme(ctx: &Context) {
    ctx.set_fonts(fonts::build_font_definitions());
    for theme in [Theme::Light, Theme::Dark] {
        ctx.style_mut_of(theme, |style| {
            set_metrics(style);
            set_colours(style, Palette::from_theme(theme));
        });
    }
}

fn set_metrics(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Heading, TypeStyle::Heading.font()),
        (TextStyle::Body, TypeStyle::Body.font()),
        (TextStyle::Button, TypeStyle::Body.font()),
        (TextStyle::Small, TypeStyle::Small.font()),
    ]);
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP);
    spacing.button_padding = vec2(12.0, 7.0);
    spacing.interact_size.y = 24.0;
    spacing.menu_margin = Margin::same(10);
    spacing.icon_width = 18.0;
    spacing.icon_spacing = GAP;
    spacing.tooltip_width = 320.0;
    spacing.combo_height = 320.0;
    spacing.scroll.dormant_handle_opacity = 0.2;
    spacing.scroll.active_handle_opacity = 0.3;
    spacing.scroll.interact_handle_opacity = 0.45;
    spacing.scroll.floating_width = 4.0;
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.15;
}

fn set_colours(style: &mut Style, palette: &Palette) {
    let visuals = &mut style.visuals;
    let line = Stroke::new(1.0, palette.line);
    let shadow = Shadow { offset: [0, 6], blur: 24, spread: 0, color: Color32::from_black_alpha(40) };
    visuals.panel_fill = palette.page;
    visuals.window_fill = palette.card;
    visuals.window_stroke = line;
    visuals.window_shadow = shadow;
    visuals.popup_shadow = shadow;
    visuals.window_corner_radius = CornerRadius::same(CARD_RADIUS);
    visuals.menu_corner_radius = CornerRadius::same(12);
    visuals.extreme_bg_color = palette.page;
    visuals.faint_bg_color = palette.page;
    visuals.weak_text_color = Some(palette.muted);
    visuals.hyperlink_color = palette.brand.foreground;
    visuals.warn_fg_color = palette.accented.foreground;
    visuals.error_fg_color = palette.wrong.foreground;
    visuals.selection.bg_fill = palette.brand.tint.lerp_to_gamma(palette.brand.solid, 0.15);
    visuals.selection.stroke = Stroke::new(1.5, palette.brand.foreground);
    visuals.text_cursor.stroke.color = palette.brand.solid;
    visuals.slider_trailing_fill = true;
    let widgets = &mut visuals.widgets;
    for (widget, fill, stroke) in [
        (&mut widgets.noninteractive, palette.card, line),
        (&mut widgets.inactive, palette.inset, line),
        (&mut widgets.hovered, palette.brand.tint, Stroke::new(1.0, palette.brand.solid)),
        (&mut widgets.active, palette.brand.tint, Stroke::new(2.0, palette.brand.solid)),
        (&mut widgets.open, palette.brand.tint, line),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = stroke;
        widget.fg_stroke = Stroke::new(1.5, palette.text);
        widget.corner_radius = CornerRadius::same(CONTROL_RADIUS - 2);
        widget.expansion = 0.0;
    }
}
