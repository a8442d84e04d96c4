//! Font size selection and line wrapping of the transcript widget.

use accentor_engine::{scoring::WordStatus, text::Notation};
use egui::{FontId, Rect, Ui, Vec2, pos2, vec2};

use super::{paint, words::DisplayWord};
use crate::app::{labels, theme, widgets::layout_truncated};

pub const CHIP_GAP: f32 = 2.0;

const NOTE_HEIGHT: f32 = 18.0;

/// A longer text is a passage: smaller type, left-aligned, and without phone chips until it is scored.
pub const MAX_SENTENCE_WORDS: usize = 28;

/// Cached between frames, since measuring a long text is slow.
pub struct TranscriptLayout {
    /// The available size, the notation and the pixels per point.
    pub cache_key: (Vec2, Notation, f32),
    pub font_size: f32,
    pub cells: Vec<WordCell>,
    line_count: usize,
    pub height: f32,
}

pub struct WordCell {
    pub rect: Rect,
    pub chip_widths: Vec<f32>,
    pub flagged_letters: Vec<(std::ops::Range<usize>, accentor_engine::scoring::Grade)>,
}

impl TranscriptLayout {
    pub fn get_word_height(&self) -> f32 {
        (self.font_size * 1.42).round()
    }

    pub fn get_chip_height(&self) -> f32 {
        (10.0 + self.font_size * 0.5).round()
    }

    pub fn get_chip_font(&self) -> FontId {
        labels::get_symbol_font(self.cache_key.1)((6.0 + self.font_size * 0.3).round())
    }
}

pub fn count_transcript_words(words: &[DisplayWord]) -> usize {
    words.iter().filter(|word| word.status() != Some(WordStatus::Inserted)).count()
}

/// Uses the largest font size at which the text fits the available height or a single line.
pub fn compute_layout(ui: &Ui, words: &[DisplayWord], cache_key: (Vec2, Notation, f32)) -> TranscriptLayout {
    let word_count = count_transcript_words(words);
    let is_passage = word_count > MAX_SENTENCE_WORDS;
    let scales: &[f32] = match word_count {
        _ if is_passage => &[0.62],
        0..=2 => &[1.4, 1.0],
        _ => &[1.15, 1.0, 0.88, 0.78],
    };
    let layout_at_scale = |scale| {
        compute_layout_at_size(ui, words, cache_key, theme::TypeStyle::Hero.font().size * scale, is_passage)
    };
    let max_height = cache_key.0.y;
    let layouts = scales.iter().map(layout_at_scale);
    layouts
        .min_by_key(|layout| {
            if layout.height <= max_height || layout.line_count == 1 { 0 } else { layout.height as u32 }
        })
        .expect("scales is not empty")
}

fn compute_layout_at_size(
    ui: &Ui,
    words: &[DisplayWord],
    cache_key: (Vec2, Notation, f32),
    font_size: f32,
    is_passage: bool,
) -> TranscriptLayout {
    let (width, notation) = (cache_key.0.x, cache_key.1);
    let mut layout = TranscriptLayout {
        cache_key,
        font_size: font_size.round(),
        cells: Vec::new(),
        line_count: 0,
        height: 0.0,
    };
    let has_chips = !is_passage || words.iter().any(|word| word.result.is_some());
    let measure_width = |text: &str, font| layout_truncated(ui, text, font, width).size().x;
    for word in words {
        let measure_chip = |&stressed_phone| {
            (measure_width(notation.get_symbol(stressed_phone), layout.get_chip_font()) + 9.0)
                .max(font_size * 0.55)
        };
        let chip_widths: Vec<f32> =
            word.expected_phones.iter().filter(|_| has_chips).map(measure_chip).collect();
        let note = word.format_note(notation).map(|(note, _)| measure_width(&note, paint::get_note_font()));
        let chips = chip_widths.iter().map(|width| width + CHIP_GAP).sum::<f32>();
        let cell_width = measure_width(&word.text, paint::get_word_font(word, layout.font_size))
            .max(chips)
            .max(note.unwrap_or(0.0));
        let height = layout.get_word_height()
            + if has_chips { layout.get_chip_height() + 3.0 } else { 0.0 }
            + note.map_or(0.0, |_| NOTE_HEIGHT);
        let rect = Rect::from_min_size(pos2(0.0, 0.0), vec2(cell_width, height));
        layout.cells.push(WordCell { rect, chip_widths, flagged_letters: word.find_flagged_letters() });
    }

    let space = font_size * if has_chips { 0.42 } else { 0.28 };
    let widths: Vec<f32> = layout.cells.iter().map(|cell| cell.rect.width() + space).collect();
    let max_width = if is_passage { width + space } else { find_balanced_width(&widths, width + space) };
    let mut remaining_cells = &mut layout.cells[..];
    for count in wrap_lines(&widths, max_width) {
        let line = remaining_cells.split_off_mut(..count).expect("the lines cover the cells");
        let used_width = line.iter().map(|cell| cell.rect.width() + space).sum::<f32>() - space;
        let mut x = if is_passage { 0.0 } else { (width - used_width) / 2.0 };
        for cell in line.iter_mut() {
            cell.rect = cell.rect.translate(vec2(x.round(), layout.height));
            x += cell.rect.width() + space;
        }
        layout.line_count += 1;
        layout.height += line.iter().map(|cell| cell.rect.height()).fold(0.0, f32::max) + 4.0;
    }
    layout
}

/// Returns the number of items on each line after greedy wrapping at `max_width`.
fn wrap_lines(widths: &[f32], max_width: f32) -> Vec<usize> {
    let (mut lines, mut used_width) = (Vec::new(), 0.0);
    for width in widths {
        match lines.last_mut() {
            Some(count) if used_width + width <= max_width => {
                (*count, used_width) = (*count + 1, used_width + width)
            }
            _ => {
                lines.push(1);
                used_width = *width;
            }
        }
    }
    lines
}

/// Returns the smallest width that needs no more lines than `max_width`, which avoids a single-word last
/// line.
fn find_balanced_width(widths: &[f32], max_width: f32) -> f32 {
    let line_count = wrap_lines(widths, max_width).len();
    let candidates = (1..=25).map(|step| max_width * (1.0 - step as f32 * 0.02));
    candidates
        .take_while(|&candidate| wrap_lines(widths, candidate).len() == line_count)
        .last()
        .unwrap_or(max_width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_balanced_and_overlong_word_gets_own_line() {
        assert_eq!(wrap_lines(&[10.0; 6], 50.0), [5, 1]);
        assert_eq!(wrap_lines(&[10.0; 6], find_balanced_width(&[10.0; 6], 50.0)), [3, 3]);
        assert_eq!(wrap_lines(&[10.0, 80.0, 10.0], 50.0), [1, 1, 1]);
    }
}
