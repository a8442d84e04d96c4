//! Applies the theme and text size preferences.

use egui::{Context, ThemePreference, gui_zoom::kb_shortcuts};

use crate::store::{Preferences, TextSize, ThemeChoice};

/// In ascending order.
pub const TEXT_SIZES: [(TextSize, &str); 4] = [
    (TextSize::Normal, "100%"),
    (TextSize::Large, "120%"),
    (TextSize::Larger, "150%"),
    (TextSize::Largest, "200%"),
];

pub fn apply_preferences(ctx: &Context, preferences: &Preferences) {
    ctx.options_mut(|options| options.fallback_theme = egui::Theme::Light);
    ctx.set_theme(match preferences.theme {
        ThemeChoice::System => ThemePreference::System,
        ThemeChoice::Light => ThemePreference::Light,
        ThemeChoice::Dark => ThemePreference::Dark,
    });
    ctx.set_zoom_factor(match preferences.text_size {
        TextSize::Normal => 1.0,
        TextSize::Large => 1.2,
        TextSize::Larger => 1.5,
        TextSize::Largest => 2.0,
    });
}

/// Maps Ctrl with +, - or 0 to the text size preference. egui's own handler would zoom without updating it.
pub fn handle_zoom_keys(ctx: &Context, text_size: &mut TextSize) {
    let consume_shortcut = |shortcut| ctx.input_mut(|input| input.consume_shortcut(&shortcut));
    let current_index = TEXT_SIZES.iter().position(|(size, _)| *size == *text_size).unwrap_or(0);
    let new_index = if consume_shortcut(kb_shortcuts::ZOOM_RESET) {
        0
    } else if consume_shortcut(kb_shortcuts::ZOOM_IN) || consume_shortcut(kb_shortcuts::ZOOM_IN_SECONDARY) {
        (current_index + 1).min(TEXT_SIZES.len() - 1)
    } else if consume_shortcut(kb_shortcuts::ZOOM_OUT) {
        current_index.saturating_sub(1)
    } else {
        return;
    };
    *text_size = TEXT_SIZES[new_index].0;
}
