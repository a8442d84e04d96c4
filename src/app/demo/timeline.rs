//! The steps with a time axis: the spectrogram, the posteriorgram and the best path.

use accentor_engine::text::{Phone, PhoneClass};
use egui::{Align2, Color32, Pos2, Rect, Stroke, TextureHandle, Ui, lerp, pos2, vec2};
use itertools::Itertools;

use super::{
    components::{self, SMALL_FONT_SIZE},
    pipeline::{DemoResult, LexicalModelKind},
};
use crate::app::theme::{self, DARK, GAP};

const AXIS_WIDTH: f32 = 96.0;
const WORD_ROW_HEIGHT: f32 = 22.0;
/// A phone is labelled if it has the highest posterior for at least this many consecutive frames.
const MIN_LABEL_FRAMES: usize = 4;
const BARS_HEIGHT: f32 = 40.0;
/// The distance at which a phone's bar reaches full height.
const MAX_BAR_DISTANCE: f32 = 10.0;

pub struct Timeline<'a> {
    ui: &'a mut Ui,
    result: &'a DemoResult,
    /// The plot area. The words are drawn below it.
    plot: Rect,
    /// The progress of the reveal animation, from 0 to 1.
    reveal_fraction: f32,
    playhead: Option<f32>,
}

impl<'a> Timeline<'a> {
    pub fn new(ui: &'a mut Ui, result: &'a DemoResult, reveal_fraction: f32, playhead: Option<f32>) -> Self {
        let area = ui.max_rect();
        let plot = Rect::from_min_max(
            area.min + vec2(AXIS_WIDTH, 0.0),
            area.max - vec2(0.0, 2.0 * WORD_ROW_HEIGHT + 2.0),
        );
        Timeline { ui, result, plot, reveal_fraction, playhead }
    }

    pub fn show_spectrogram(mut self) {
        self.paint_image("Spectrogram", &self.result.spectrogram, self.plot, self.reveal_fraction);
        for kilohertz in [1.0, 3.0, 5.0, 7.0] {
            self.paint_axis_label(
                lerp(self.plot.bottom()..=self.plot.top(), kilohertz / 8.0),
                &format!("{kilohertz} kHz"),
            );
        }
        self.paint_words();
    }

    pub fn show_posteriorgram(mut self) {
        self.paint_image("Posteriorgram", &self.result.posteriorgram, self.plot, self.reveal_fraction);
        let y = |row: f32| lerp(self.plot.y_range(), row / Phone::COUNT as f32);
        for class in Phone::ALL.chunk_by(|a, b| a.class() == b.class()) {
            let first = class[0].index() as f32;
            self.paint_axis_label(y(first + class.len() as f32 / 2.0), get_class_label(class[0].class()));
            self.ui.painter().hline(self.plot.x_range(), y(first), Stroke::new(1.0, DARK.line));
        }
        let argmax_units = self
            .result
            .trace
            .posteriors
            .iter()
            .map(|units| units.iter().position_max_by(|a, b| a.total_cmp(b)));
        let (mut start, mut label_rects) = (0, Vec::new());
        for (frames, unit) in argmax_units.dedup_with_count() {
            let x = self.frame_to_x(start as f32 + frames as f32 / 2.0);
            start += frames;
            if let Some(phone) = unit.and_then(|unit| Phone::ALL.get(unit))
                && frames >= MIN_LABEL_FRAMES
                && x <= self.get_reveal_x()
            {
                // The top rows have no space above them, so their labels go below.
                let (row, anchor) = match phone.index() as f32 {
                    row @ ..3.0 => (row + 1.0, Align2::CENTER_TOP),
                    row => (row, Align2::CENTER_BOTTOM),
                };
                let name = self.ui.painter().layout_no_wrap(
                    phone.ipa().into(),
                    theme::phonetic_font(19.0),
                    DARK.text,
                );
                let rect = anchor.anchor_size(pos2(x, y(row)), name.size());
                if !label_rects.iter().any(|other: &Rect| other.intersects(rect.shrink2(vec2(0.0, 5.0)))) {
                    self.ui.painter().galley(rect.min, name, DARK.text);
                    label_rects.push(rect);
                }
            }
        }
        self.paint_words();
    }

    pub fn show_path(mut self, model: LexicalModelKind) {
        let result = self.result;
        let trellis = model.get_trellis(&result.trace);
        let grid = self.plot.with_max_y(self.plot.bottom() - BARS_HEIGHT);
        self.paint_image("Best path", &result.trellises[model as usize], grid, 1.0);
        let y = |row: f32| lerp(grid.bottom()..=grid.top(), row / trellis.scores.nrows() as f32);
        // Label the longest words first, then the others where they do not overlap.
        let mut label_ys: Vec<f32> = Vec::new();
        for (rows, word) in trellis.words.iter().sorted_by_key(|(rows, _)| std::cmp::Reverse(rows.len())) {
            let middle = y((rows.start + rows.end) as f32 / 2.0);
            if label_ys.iter().all(|other| (other - middle).abs() >= SMALL_FONT_SIZE + 1.0) {
                label_ys.push(middle);
                self.paint_axis_label(middle, word);
            }
        }
        let corners = trellis.path.iter().dedup_by(|a, b| a[0] / 2 == b[0] / 2 && a[1] / 2 == b[1] / 2);
        let points =
            corners.map(|&[frame, row]| pos2(self.frame_to_x(frame as f32 + 0.5), y(row as f32 + 0.5)));
        let points: Vec<Pos2> = points.take_while(|point| point.x <= self.get_reveal_x()).collect();
        let painter = self.ui.painter();
        if let Some(&head) = points.last().filter(|_| self.reveal_fraction < 1.0) {
            painter.circle_filled(head, 6.0, DARK.text);
        }
        for (from, to) in points.into_iter().tuple_windows() {
            painter.line_segment([from, to], Stroke::new(2.0, DARK.text));
        }
        for (phone, frames) in result.iter_phone_frames() {
            let (left, right) = (self.frame_to_x(frames.start as f32), self.frame_to_x(frames.end as f32));
            if let Some(distance) = trellis.compute_distance(frames).filter(|_| right <= self.get_reveal_x())
            {
                let top =
                    self.plot.bottom() - 2.0 - (distance / MAX_BAR_DISTANCE).min(1.0) * (BARS_HEIGHT - 6.0);
                let bar = Rect::from_x_y_ranges(left + 0.5..=right - 0.5, top..=self.plot.bottom());
                painter.rect_filled(bar, 1.5, DARK.grade(phone.grade).solid);
            }
        }
        self.paint_axis_label(self.plot.bottom() - 12.0, "distance");
        let distance_box = Rect::from_min_size(grid.right_bottom() - vec2(200.0, 78.0), vec2(190.0, 68.0));
        painter.rect_filled(distance_box, 12.0, DARK.page.gamma_multiply(0.85));
        let distance = format!("{:.2}", trellis.distance);
        components::paint_text(
            self.ui,
            distance_box.center_top(),
            Align2::CENTER_TOP,
            &distance,
            theme::bold_font(34.0),
            DARK.text,
        );
        let below = distance_box.center_bottom() - vec2(0.0, 4.0);
        components::paint_text(
            self.ui,
            below,
            Align2::CENTER_BOTTOM,
            "distance from native",
            components::small_font(),
            DARK.muted,
        );
        self.paint_words();
    }

    fn paint_image(&mut self, name: &str, texture: &TextureHandle, rect: Rect, fraction: f32) {
        components::add_accessible_node(self.ui, rect, egui::Role::Image, name);
        let (painter, full_uv) = (self.ui.painter(), Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)));
        painter.rect_filled(rect, 0.0, DARK.card);
        painter.image(
            texture.id(),
            rect.with_max_x(lerp(rect.x_range(), fraction)),
            full_uv.with_max_x(fraction),
            Color32::WHITE,
        );
    }

    /// Staggers the words on two lines, since a short word's time span is narrower than its label.
    fn paint_words(&self) {
        let (trace, painter) = (&self.result.trace, self.ui.painter());
        let words = self.result.transcript_view.words().iter().filter_map(|word| {
            let word_result = word.result.as_ref()?;
            Some((
                [word_result.start?, word_result.end?]
                    .map(|time| self.frame_to_x(trace.find_frame(time) as f32)),
                word.bare_text(),
            ))
        });
        for (index, ([left, right], word)) in
            words.take_while(|([left, _], _)| *left <= self.get_reveal_x()).enumerate()
        {
            let top = self.plot.bottom() + 4.0;
            painter.hline(left + 1.0..=right - 1.0, top, Stroke::new(2.0, DARK.muted));
            let label_position = pos2(left.midpoint(right), top + 1.0 + WORD_ROW_HEIGHT * (index % 2) as f32);
            painter.vline(label_position.x, top..=label_position.y, Stroke::new(1.0, DARK.line));
            painter.text(
                label_position,
                Align2::CENTER_TOP,
                word,
                theme::bold_font(SMALL_FONT_SIZE + 1.0),
                DARK.text,
            );
        }
        if let Some(seconds) = self.playhead {
            painter.vline(
                self.frame_to_x(trace.find_frame(seconds) as f32),
                self.plot.y_range(),
                Stroke::new(2.0, DARK.accented.solid),
            );
        }
    }

    fn paint_axis_label(&self, y: f32, text: &str) {
        self.ui.painter().text(
            pos2(self.plot.left() - GAP, y),
            Align2::RIGHT_CENTER,
            text,
            components::small_font(),
            DARK.muted,
        );
    }

    fn frame_to_x(&self, frame: f32) -> f32 {
        lerp(self.plot.x_range(), frame / self.result.trace.source_frames.len() as f32)
    }

    fn get_reveal_x(&self) -> f32 {
        lerp(self.plot.x_range(), self.reveal_fraction)
    }
}

fn get_class_label(class: PhoneClass) -> &'static str {
    match class {
        PhoneClass::Vowel => "vowels",
        PhoneClass::Stop => "stops",
        PhoneClass::Affricate => "affricates",
        PhoneClass::Fricative => "fricatives",
        PhoneClass::Nasal => "nasals",
        PhoneClass::Approximant => "l, r, w, y",
    }
}
