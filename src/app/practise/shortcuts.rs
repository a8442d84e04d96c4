//! Keyboard shortcuts of the Practise screen.

use egui::{Key, Ui};

use super::{
    PractiseScreen,
    action::PractiseAction,
    keyboard::{are_shortcuts_enabled, consume_key, is_space_pressed},
};
use crate::app::player::{PlaybackSource, Player};

impl PractiseScreen {
    pub(super) fn handle_shortcuts(&self, ui: &Ui, player: &mut Player) -> Option<PractiseAction> {
        let is_pressed = |key| consume_key(ui, key);
        if (self.recording.is_some() || self.is_scoring()) && is_pressed(Key::Escape) {
            return Some(PractiseAction::Cancel);
        }
        let exercise = self
            .exercise
            .as_ref()
            .filter(|_| are_shortcuts_enabled(ui) && !self.is_scoring() && self.free_speech.is_none())?;
        if self.recording.is_none() && is_pressed(Key::T) {
            return Some(PractiseAction::EditCustomText);
        }
        if self.recording.is_none() && is_pressed(Key::F) {
            return Some(PractiseAction::StartFreeSpeech);
        }
        if self.is_summary_open {
            return is_pressed(Key::P).then_some(PractiseAction::GoTo(exercise.course.index));
        }
        if is_space_pressed(ui) {
            return Some(PractiseAction::ToggleRecording);
        }
        if self.recording.is_some() {
            return None;
        }
        for (key, source) in [
            (Key::L, PlaybackSource::Model),
            (Key::S, PlaybackSource::SlowModel),
            (Key::M, PlaybackSource::Recording),
            (Key::B, PlaybackSource::Both),
        ] {
            if is_pressed(key) {
                exercise.play_text(source, player);
            }
        }
        let previous = exercise.course.index.checked_sub(1).filter(|_| is_pressed(Key::P));
        previous
            .map(PractiseAction::GoTo)
            .or((exercise.course.texts.len() > 1 && is_pressed(Key::N)).then_some(PractiseAction::Next))
    }
}
