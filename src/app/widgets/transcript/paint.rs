//! Paints words and phone chips. Each grade has a shape as well as a colour: plain, dashed, or filled and
//! wavy.

use std::ops::Range;

use accentor_engine::scoring::{Grade, WordStatus};
use egui::{
    Align2, FontId, Painter, Pos2, Rangef, Rect, Sense, Shape, Stroke, TextFormat, Ui,
    epaint::{RoundedRect, tessellator::path::rounded_rectangle},
    pos2,
    text::{CCursor, LayoutJob},
    vec2,
};

use super::DisplayWord;
use crate::app::{
    labels,
    theme::{self, Palette},
    widgets::show_caption,
};

pub fn get_word_font(word: &DisplayWord, size: f32) -> FontId {
    match word.status() {
        Some(WordStatus::Inserted) => FontId::proportional(size * 0.7),
        _ => theme::bold_font(size),
    }
}

pub fn get_note_font() -> FontId {
    FontId::proportional(12.5)
}

pub fn paint_word(
    ui: &Ui,
    rect: Rect,
    word: &DisplayWord,
    flagged_letters: &[(Range<usize>, Grade)],
    size: f32,
    is_highlighted: bool,
) {
    let (palette, painter) = (Palette::from_context(ui.ctx()), ui.painter());
    let was_read = word.status().is_none_or(|status| status == WordStatus::Read);
    let default_colour = if was_read { palette.text } else { palette.muted };
    let mut job = LayoutJob::default();
    let mut append = |bytes: Range<usize>, colour| {
        job.append(&word.text[bytes], 0.0, TextFormat::simple(get_word_font(word, size), colour));
    };
    let mut byte_offset = 0;
    for (letters, grade) in flagged_letters {
        append(byte_offset..letters.start, default_colour);
        append(letters.clone(), palette.grade(*grade).foreground);
        byte_offset = letters.end;
    }
    append(byte_offset..word.text.len(), default_colour);
    let galley = painter.layout_job(job);
    let text = Rect::from_center_size(rect.center(), galley.size());
    if is_highlighted {
        painter.rect_filled(text.expand2(vec2(5.0, 0.0)), 9.0, palette.brand.tint);
    }

    let x = |byte: usize| {
        text.left() + galley.pos_from_cursor(CCursor::new(word.text[..byte].chars().count())).left()
    };
    let underline_y = rect.center().y + size * 0.5;
    for (letters, grade) in flagged_letters {
        paint_underline(
            painter,
            Rangef::new(x(letters.start), x(letters.end)).shrink(1.0),
            underline_y,
            *grade,
            palette,
        );
    }
    let (start, end) = (x(word.letters.start), x(word.letters.end));
    if word.is_skipped() {
        painter.hline(start..=end, rect.center().y + size * 0.06, Stroke::new(2.5, palette.wrong.solid));
    } else if word.is_oov && word.result.is_none() {
        painter.extend(Shape::dotted_line(
            &[pos2(start, underline_y), pos2(end, underline_y)],
            palette.muted,
            6.0,
            1.3,
        ));
    }
    painter.galley(text.min, galley, default_colour);
}

fn paint_underline(painter: &Painter, xs: Rangef, y: f32, grade: Grade, palette: &Palette) {
    let stroke = Stroke::new(2.2, palette.grade(grade).solid);
    if grade == Grade::Wrong {
        let wave =
            (0..=xs.span() as usize).map(|x| pos2(xs.min + x as f32, y + 1.6 * (x as f32 * 0.75).sin()));
        painter.line(wave.collect(), stroke);
    } else {
        painter.extend(Shape::dashed_line(&[pos2(xs.min, y), pos2(xs.max, y)], stroke, 5.0, 3.0));
    }
}

pub fn paint_chip(ui: &Ui, rect: Rect, symbol: &str, font: FontId, grade: Option<Grade>) {
    let (palette, painter) = (Palette::from_context(ui.ctx()), ui.painter());
    let (fill, text_colour) = match grade {
        None => (palette.page, palette.muted),
        Some(Grade::Wrong) => (palette.wrong.solid, palette.on_solid),
        Some(grade) => (palette.grade(grade).tint, palette.grade(grade).foreground),
    };
    let radius = rect.height() / 4.0;
    painter.rect_filled(rect, radius, fill);
    if grade == Some(Grade::Accented) {
        let mut outline = Vec::new();
        rounded_rectangle(&mut outline, RoundedRect::new(rect.shrink(0.75), radius));
        outline.extend(outline.first().copied());
        painter.extend(Shape::dashed_line(&outline, Stroke::new(1.5, palette.accented.solid), 4.0, 2.5));
    }
    painter.text(rect.center(), Align2::CENTER_CENTER, symbol, font, text_colour);
}

pub fn paint_note(ui: &Ui, bottom: Pos2, text: &str, grade: Option<Grade>) {
    let palette = Palette::from_context(ui.ctx());
    let colour = grade.map_or(palette.muted, |grade| palette.grade(grade).foreground);
    ui.painter().text(bottom, Align2::CENTER_BOTTOM, text, get_note_font(), colour);
}

/// Call inside a horizontal layout.
pub fn show_grade_legend(ui: &mut Ui) {
    for grade in [Grade::Good, Grade::Accented, Grade::Wrong] {
        let (swatch, _) = ui.allocate_exact_size(vec2(16.0, 16.0), Sense::hover());
        paint_chip(ui, swatch, "", get_note_font(), Some(grade));
        ui.add_space(-3.0);
        show_caption(ui, labels::get_grade_label(grade));
    }
}
