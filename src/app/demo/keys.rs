//! The demo's key bindings and their on-screen legend.

use egui::{Context, Event, Key, Ui};

use super::{command::DemoCommand, components, examples::EXAMPLES, scene::Scene};
use crate::app::widgets;

const EXAMPLE_KEYS: [Key; EXAMPLES.len()] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4];

/// Removes the bound keys' events from the input, so that widgets do not see them. Ignores key repeat.
pub fn consume_command(ctx: &Context) -> Option<DemoCommand> {
    let mut command = None;
    let is_unbound = |event: &Event| {
        let Event::Key { key, pressed, repeat, .. } = event else { return true };
        command = command.or(key_to_command(*key).filter(|_| *pressed && !repeat));
        key_to_command(*key).is_none()
    };
    ctx.input_mut(|input| input.events.retain(is_unbound));
    command
}

fn key_to_command(key: Key) -> Option<DemoCommand> {
    Some(match key {
        Key::Space => DemoCommand::ToggleRecording,
        // A presenter's remote control sends the page keys.
        Key::ArrowRight | Key::PageDown => DemoCommand::MoveStep(1),
        Key::ArrowLeft | Key::PageUp => DemoCommand::MoveStep(-1),
        Key::M => DemoCommand::NextModel,
        Key::N => DemoCommand::NextSentence,
        Key::P => DemoCommand::Play,
        Key::Y => DemoCommand::LocateOnMap,
        Key::Escape => DemoCommand::Reset,
        Key::F11 => DemoCommand::ToggleFullScreen,
        _ => DemoCommand::RunExample(EXAMPLE_KEYS.iter().position(|&example| example == key)?),
    })
}

/// Returns the command of a key that was clicked.
pub fn show(ui: &mut Ui, scene: &Scene) -> Option<DemoCommand> {
    let mut clicked = None;
    let mut show_key = |ui: &mut Ui, key: &str, description: &str, command| {
        clicked = clicked
            .or(components::show_key(ui, key, description, components::SMALL_FONT_SIZE).then_some(command));
    };
    widgets::show_centred_row(ui, "keys", ui.available_height(), |ui| match scene {
        Scene::Idle => {
            ui.label(egui::RichText::new("Examples:").font(components::small_font()).weak());
            for (index, example) in EXAMPLES.iter().enumerate() {
                show_key(ui, EXAMPLE_KEYS[index].name(), example.name, DemoCommand::RunExample(index));
            }
            show_key(ui, "N", "New sentence", DemoCommand::NextSentence);
        }
        Scene::Recording(..) | Scene::Scoring(_) => show_key(ui, "Esc", "Cancel", DemoCommand::Reset),
        Scene::Tour(_) => {
            show_key(ui, "Space", "Next visitor", DemoCommand::ToggleRecording);
            show_key(ui, "←", "Back", DemoCommand::MoveStep(-1));
            show_key(ui, "→", "On", DemoCommand::MoveStep(1));
            show_key(ui, "M", "Lexical model", DemoCommand::NextModel);
            show_key(ui, "P", "Play", DemoCommand::Play);
            show_key(ui, "Esc", "Forget it", DemoCommand::Reset);
        }
    });
    clicked
}
