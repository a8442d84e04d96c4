//! The editable scores of a submission.

use std::cell::Cell;

use egui::{DragValue, Key, Ui};

use super::score_input::parse_score;
use crate::{
    app::{
        notices::Notices,
        theme::{Palette, TypeStyle},
        widgets::{self, Button, Icon, Severity},
    },
    review::{Marks, ScoreKind, ScoredRecording},
};

#[derive(Default)]
pub struct ScoreFields {
    /// The focused field's text, while it does not parse and has not been reported.
    invalid_input: Option<(ScoreKind, String)>,
}

impl ScoreFields {
    pub fn show(&mut self, ui: &mut Ui, recording: &mut ScoredRecording, notices: &mut Notices) {
        ui.columns(ScoreKind::ALL.len(), |columns| {
            for (ui, kind) in columns.iter_mut().zip(ScoreKind::ALL) {
                ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
                widgets::show_caption(ui, kind.label());
                ui.horizontal(|ui| self.show_score(ui, recording, kind, notices));
            }
        });
    }

    /// Also call it when the page is left: a field that is no longer drawn never sees its loss of focus.
    pub fn report_invalid_input(&mut self, notices: &mut Notices) {
        if let Some((_, text)) = self.invalid_input.take().filter(|(_, text)| !text.is_empty()) {
            let advice = "Type a whole number from 0 to 100, or a mark such as 7.5/10.";
            notices.notify(Severity::Error, format!("“{text}” was not saved. {advice}"));
        }
    }

    fn show_score(
        &mut self,
        ui: &mut Ui,
        recording: &mut ScoredRecording,
        kind: ScoreKind,
        notices: &mut Notices,
    ) {
        let ScoredRecording { assessment, marks, .. } = recording;
        let Some(score) = marks.get_effective_score(assessment, kind) else {
            let label = format!("Give a score for {}", kind.label());
            if Button::quiet("Give one").accessible_label(label).small().clicked(ui) {
                marks.scores.insert(kind, 50.0);
            }
            return;
        };
        let has_focus = self.show_field(ui, marks, kind, score);
        if !has_focus && self.invalid_input.as_ref().is_some_and(|(edited_kind, _)| *edited_kind == kind) {
            match ui.input(|input| input.key_pressed(Key::Escape)) {
                true => self.invalid_input = None,
                false => self.report_invalid_input(notices),
            }
        }
        let undo_label = match assessment.scores {
            Some(scores) => format!("Back to Accentor's {:.0} for {}", kind.get_score(&scores), kind.label()),
            None => format!("Remove your score for {}", kind.label()),
        };
        if marks.scores.contains_key(&kind)
            && Button::quiet(undo_label).icon_only(Icon::RETRY).small().clicked(ui)
        {
            marks.scores.remove(&kind);
        }
    }

    /// Each keystroke updates `marks`, so leaving the page loses nothing. Invalid text restores the original
    /// score. Returns whether the field has the focus.
    fn show_field(&mut self, ui: &mut Ui, marks: &mut Marks, kind: ScoreKind, score: f32) -> bool {
        let (tone, mut displayed_score) = (Palette::from_context(ui.ctx()).score(score), score.round() as u8);
        let style = ui.style_mut();
        style.text_styles.insert(style.drag_value_text_style.clone(), TypeStyle::Title.font());
        style.visuals.override_text_color = Some(tone.foreground);
        style.visuals.widgets.inactive.weak_bg_fill = tone.tint;
        style.visuals.widgets.inactive.bg_stroke = egui::Stroke::NONE;
        let original_id = ui.scope_id().with(("score before editing", kind.label()));
        let (original_mark, original_score) = ui
            .data(|data| data.get_temp(original_id))
            .unwrap_or((marks.scores.get(&kind).copied(), displayed_score));
        let typed_text = Cell::new(None);
        let parse_input = |text: &str| {
            typed_text.set(Some(text.trim().to_owned()));
            Some(parse_score(text).unwrap_or(original_score).into())
        };
        let input = DragValue::new(&mut displayed_score).range(0..=100).speed(0.3).suffix(kind.unit());
        let field = ui.add_sized([64.0, 42.0], input.custom_parser(parse_input));
        let (has_focus, has_lost_focus) = (field.has_focus(), field.lost_focus());
        ui.data_mut(|data| {
            if has_focus || has_lost_focus {
                data.insert_temp(original_id, (original_mark, original_score));
            } else {
                data.remove::<(Option<f32>, u8)>(original_id);
            }
        });
        field
            .accessible_name(format!("{} score", kind.label()))
            .on_hover_text("Click to type your own score");
        match typed_text.take() {
            Some(text) if parse_score(&text).is_none() => {
                marks.scores.remove(&kind);
                marks.scores.extend(original_mark.map(|mark| (kind, mark)));
                self.invalid_input = Some((kind, text));
                return has_focus;
            }
            Some(_) => self.invalid_input = None,
            None => {}
        }
        if displayed_score != score.round() as u8 {
            marks.scores.insert(kind, displayed_score.into());
        }
        has_focus
    }
}
