//! Transcript widget: the words in large type, with a chip per phone under each word.

mod layout;
mod paint;
mod words;

use accentor_engine::{
    scoring::Assessment,
    text::{Notation, Transcript},
};
use egui::{CursorIcon, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use self::layout::{CHIP_GAP, MAX_SENTENCE_WORDS, TranscriptLayout, compute_layout, count_transcript_words};
use super::paint_focus_ring;
use crate::app::labels;
pub use paint::show_grade_legend;
pub use words::DisplayWord;

pub struct TranscriptView {
    words: Vec<DisplayWord>,
    layout: Option<TranscriptLayout>,
    /// Overrides the maximum height, which is otherwise derived from the window height.
    max_height: Option<f32>,
}

/// A clicked word or phone. `word` indexes the assessment's words, or the transcript's default words.
pub struct WordSelection {
    pub word: usize,
    pub phone: Option<usize>,
    pub rect: Rect,
}

impl TranscriptView {
    pub fn from_transcript(transcript: &Transcript) -> Self {
        TranscriptView { words: words::from_transcript(transcript), layout: None, max_height: None }
    }

    pub fn from_assessment(assessment: &Assessment) -> Self {
        TranscriptView { words: words::from_assessment(assessment), layout: None, max_height: None }
    }

    pub fn set_max_height(&mut self, height: f32) {
        self.max_height = Some(height);
    }

    pub fn words(&self) -> &[DisplayWord] {
        &self.words
    }

    pub fn is_passage(&self) -> bool {
        count_transcript_words(&self.words) > MAX_SENTENCE_WORDS
    }

    /// Highlights the word at `playhead` (seconds).
    pub fn show(&mut self, ui: &mut Ui, notation: Notation, playhead: Option<f32>) -> Option<WordSelection> {
        let is_scored = self.words.iter().any(|word| word.result.is_some());
        let default_height = ui.ctx().content_rect().height() - if is_scored { 560.0 } else { 500.0 };
        let available_size = vec2(ui.available_width(), self.max_height.unwrap_or(default_height));
        let cache_key = (available_size, notation, ui.pixels_per_point());
        self.layout.take_if(|layout| layout.cache_key != cache_key);
        let layout = self.layout.get_or_insert_with(|| compute_layout(ui, &self.words, cache_key));
        let (id, area) = ui.allocate_space(vec2(cache_key.0.x, layout.height));
        // The margin lets Tab move the focus to the line just outside the viewport.
        let expanded_viewport = ui.clip_rect().expand(150.0);
        let mut selection = None;
        for (index, (word, cell)) in self.words.iter().zip(&layout.cells).enumerate() {
            let rect = cell.rect.translate(area.min.to_vec2());
            if !expanded_viewport.intersects(rect) {
                continue;
            }
            let mut select_if_clicked = |response: &Response, phone| {
                if response.clicked() {
                    selection = Some(WordSelection { word: index, phone, rect });
                }
            };
            let word_rect = rect.with_max_y(rect.top() + layout.get_word_height());
            let response = add_click_target(ui, word_rect, id.with(index), || word.format_label());
            let times = word.result.as_ref().and_then(|result| Some(result.start?..result.end?));
            let is_playing = times.zip(playhead).is_some_and(|(times, now)| times.contains(&now));
            paint::paint_word(
                ui,
                word_rect,
                word,
                &cell.flagged_letters,
                layout.font_size,
                is_playing || response.hovered(),
            );
            select_if_clicked(&response, None);

            let chips_width = cell.chip_widths.iter().map(|width| width + CHIP_GAP).sum::<f32>() - CHIP_GAP;
            let mut corner = pos2(rect.center().x - chips_width / 2.0, word_rect.bottom() + 2.0);
            for (phone_index, (&stressed_phone, &width)) in
                word.expected_phones.iter().zip(&cell.chip_widths).enumerate()
            {
                let chip = Rect::from_min_size(corner, vec2(width, layout.get_chip_height()));
                corner.x += width + CHIP_GAP;
                let result = word.phones().get(phone_index);
                let label = || match result {
                    Some(result) => labels::format_phone_label(result, notation),
                    None => notation.format_with_example(stressed_phone),
                };
                let id = id.with((index, phone_index));
                let response = if result.is_some() {
                    add_click_target(ui, chip, id, label)
                } else {
                    ui.interact(chip, id, Sense::hover())
                };
                let grade = result.map(|result| result.grade);
                paint::paint_chip(
                    ui,
                    chip,
                    notation.get_symbol(stressed_phone),
                    layout.get_chip_font(),
                    grade,
                );
                if response.hovered() || response.has_focus() {
                    response.show_tooltip_text(label());
                }
                select_if_clicked(&response, Some(phone_index));
            }
            if let Some((note, grade)) = word.format_note(notation) {
                paint::paint_note(ui, rect.center_bottom(), &note, grade);
            }
        }
        selection
    }
}

fn add_click_target(ui: &Ui, rect: Rect, id: egui::Id, label: impl Fn() -> String) -> Response {
    let response = ui.interact(rect, id, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, label()));
    paint_focus_ring(ui, &response, 7.0);
    response.on_hover_cursor(CursorIcon::PointingHand)
}
