//! The context menu of a word.

use egui::{Id, Popup, PopupCloseBehavior, RectAlign, Ui};

use super::{action::PractiseAction, exercise::Exercise};
use crate::app::{
    player::{PlaybackSource, Player},
    widgets::{Button, Icon, WordSelection},
};

pub struct WordMenu(WordSelection);

impl WordMenu {
    pub fn new(selection: WordSelection) -> Self {
        WordMenu(selection)
    }

    /// Returns whether it stays open.
    pub fn show(
        &self,
        ui: &Ui,
        exercise: &Exercise,
        player: &mut Player,
        action: &mut Option<PractiseAction>,
    ) -> bool {
        let WordSelection { word: index, rect, .. } = self.0;
        let Some(word) = exercise.get_word(index).filter(|word| !word.expected_phones.is_empty()) else {
            return false;
        };
        let was_spoken = !word.phones().is_empty();
        let mut is_open = true;
        let popup = Popup::new(Id::unique("word menu"), ui.ctx().clone(), rect, ui.layer_id())
            .align(RectAlign::BOTTOM);
        popup.gap(4.0).open_bool(&mut is_open).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(
            |ui| {
                ui.set_width(230.0);
                ui.spacing_mut().item_spacing.y = 0.0;
                let playback_items = [
                    ("Hear the model", Icon::SPEAKER, PlaybackSource::Model),
                    ("Hear it slowly", Icon::SLOW, PlaybackSource::SlowModel),
                    ("Hear my word", Icon::PLAY, PlaybackSource::Recording),
                    ("Model, then mine", Icon::COMPARE, PlaybackSource::Both),
                ];
                for (label, icon, source) in playback_items.into_iter().take(if was_spoken { 4 } else { 2 }) {
                    if Button::row(ui, label).icon(icon).clicked(ui) {
                        exercise.play_word(index, source, player);
                    }
                }
                ui.separator();
                if Button::row(ui, "Practise this word").icon(Icon::TARGET).clicked(ui) {
                    *action = exercise.make_word_course(index).map(PractiseAction::StartNested);
                }
                if Button::row(ui, "Change how it is said…").icon(Icon::EDIT).clicked(ui) {
                    *action = Some(PractiseAction::EditPronunciation(word.bare_text().to_owned()));
                }
            },
        );
        is_open && action.is_none()
    }
}
