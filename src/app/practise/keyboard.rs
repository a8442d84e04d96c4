//! Keyboard input helpers.

use egui::{Event, Key, Modifiers, Ui};

pub fn consume_key(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

/// Ignores key repeat, so that holding Space does not toggle the recording repeatedly.
pub fn is_space_pressed(ui: &Ui) -> bool {
    let is_initial_press =
        |event: &Event| matches!(event, Event::Key { key: Key::Space, pressed: true, repeat: false, .. });
    ui.input(|input| input.events.iter().any(is_initial_press))
}

/// Shortcuts apply only with no focused widget and no modal, since Space also activates the focused button.
pub fn are_shortcuts_enabled(ui: &Ui) -> bool {
    ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none())
}

/// Returns 1 to scroll down, -1 to scroll up, or 0.
pub fn consume_scroll_direction(ui: &Ui) -> f32 {
    let any_pressed = |keys: [Key; 2]| {
        f32::from(are_shortcuts_enabled(ui) && keys.into_iter().any(|key| consume_key(ui, key)))
    };
    any_pressed([Key::ArrowDown, Key::PageDown]) - any_pressed([Key::ArrowUp, Key::PageUp])
}
