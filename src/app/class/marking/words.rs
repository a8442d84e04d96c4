//! The card with a submission's words and miscue counts.

use accentor_engine::text::Notation;
use egui::{Label, Ui};

use super::loaded_submission::LoadedSubmission;
use crate::{
    app::{
        player::Player,
        theme::{Palette, TypeStyle},
        widgets,
    },
    review::ReadingSummary,
};

pub fn show(ui: &mut Ui, player: &mut Player, notation: Notation, loaded: &mut LoadedSubmission) {
    let ReadingSummary { correct, misread, skipped, extra, words_correct_per_minute, .. } = loaded.summary;
    ui.horizontal_wrapped(|ui| {
        ui.label(
            TypeStyle::Strong
                .text(format!("{:.0} words correct per minute", words_correct_per_minute.unwrap_or(0.0))),
        );
        widgets::show_muted(
            ui,
            format!("{correct} correct · {misread} misread · {skipped} skipped · {extra} extra"),
        );
    });
    if !loaded.misread.is_empty() {
        ui.add(
            Label::new(
                TypeStyle::Body
                    .text(format!("Misread: {}", loaded.misread))
                    .color(Palette::from_context(ui.ctx()).wrong.foreground),
            )
            .truncate(),
        );
    }
    widgets::show_caption(
        ui,
        "Click a word to hear it and change its marks, or a score above to type your own.",
    );
    // While nothing is playing, highlight the selected word.
    let selected_start = loaded.selected_word.and_then(|index| loaded.marked_assessment.words[index].start);
    if let Some(selection) =
        loaded.transcript_view.show(ui, notation, player.get_playhead().or(selected_start))
    {
        loaded.selected_word = Some(selection.word);
        loaded.play_word(player, selection.word);
    }
    ui.horizontal_wrapped(widgets::show_grade_legend);
}
