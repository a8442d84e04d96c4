//! The four plots of the Details view.

use std::ops::Range;

use accentor_engine::{
    acoustic::spectrum::FRAME_SHIFT_SECONDS, audio::SAMPLE_RATE, scoring::Grade, text::Notation,
};
use egui::{Align2, Color32, FontId, Rect, Response, Role, Stroke, TextureId, Ui, WidgetInfo, vec2};
use egui_plot::{
    AxisHints, FilledArea, GridMark, Line, LineStyle, Plot, PlotBounds, PlotImage, PlotPoint, PlotResponse,
    PlotUi, Span, VLine,
};
use itertools::Itertools;

use super::data::{DetailsData, ENVELOPE_HOP_SECONDS, PhoneSegment, PitchContour, SEMITONE_RANGE};
use crate::app::{
    labels::get_symbol_font,
    theme::{GAP, Palette, TypeStyle},
};

const AXIS_WIDTH: f32 = 52.0;
const NYQUIST_KILOHERTZ: f64 = SAMPLE_RATE as f64 / 2000.0;
const MAX_PLOT_POINTS: usize = 1200;
/// With more phones or words than this in view, each is too narrow to draw.
const MAX_VISIBLE_SEGMENTS: usize = 250;

/// A lane's response, and the rectangle that its time axis spans.
pub type LaneResponse = (Response, Rect);

pub struct Lanes<'a> {
    pub data: &'a DetailsData,
    pub view: Range<f32>,
    pub playhead: Option<f32>,
    pub palette: &'a Palette,
}

struct LaneSpec {
    name: &'static str,
    height: f32,
    y_range: [f64; 2],
    y_ticks: &'static [(f64, &'static str)],
    has_time_axis: bool,
}

impl Lanes<'_> {
    pub fn show_phones(&self, ui: &mut Ui, notation: Notation) -> LaneResponse {
        let y_ticks = &[(0.5, "sounds"), (1.5, "words")];
        let lane = LaneSpec {
            name: "Words and sounds",
            height: 54.0,
            y_range: [0.0, 2.0],
            y_ticks,
            has_time_axis: false,
        };
        let plot_response = self.show_plot(ui, lane, |_| {});
        let painter = ui.painter_at(*plot_response.transform.frame());
        let paint_chip = |seconds: &Range<f32>, row: f64, text: &str, font: FontId, (fill, text_colour)| {
            let corners = [PlotPoint::new(seconds.start, row), PlotPoint::new(seconds.end, row + 1.0)];
            let rect =
                plot_response.transform.rect_from_values(&corners[0], &corners[1]).shrink2(vec2(0.5, 1.0));
            painter.rect_filled(rect, 4.0, fill);
            let galley = painter.layout_no_wrap(text.to_owned(), font, text_colour);
            if galley.size().x <= rect.width() + 2.0 {
                painter.galley(
                    Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size()).min,
                    galley,
                    text_colour,
                );
            }
            rect
        };
        for (seconds, text) in
            collect_if_drawable(self.data.words.iter().filter(|word| self.is_visible(&word.0)))
        {
            paint_chip(seconds, 1.0, text, TypeStyle::Small.font(), (self.palette.inset, self.palette.text));
        }
        for segment in self.collect_visible_segments() {
            let (tone, font) =
                (self.palette.grade(segment.grade), get_symbol_font(notation)(TypeStyle::Small.font().size));
            let rect = paint_chip(
                &segment.seconds,
                0.0,
                notation.get_symbol(segment.phone),
                font,
                (tone.tint, tone.foreground),
            );
            // The line width encodes the grade for colour-blind users.
            if segment.grade != Grade::Good {
                let line_width = if segment.grade == Grade::Wrong { 4.0 } else { 1.5 };
                painter.hline(
                    rect.x_range(),
                    rect.bottom() - line_width / 2.0,
                    Stroke::new(line_width, tone.solid),
                );
            }
        }
        (plot_response.response, *plot_response.transform.frame())
    }

    pub fn show_waveform(&self, ui: &mut Ui) -> LaneResponse {
        let to_envelope_index =
            |seconds: f32| ((seconds / ENVELOPE_HOP_SECONDS) as usize).min(self.data.envelope.len());
        let step =
            (to_envelope_index(self.view.end) - to_envelope_index(self.view.start)) / MAX_PLOT_POINTS + 1;
        // Aligning to a multiple of `step` prevents aliasing flicker while dragging.
        let first = to_envelope_index(self.view.start) / step * step;
        let peaks = self.data.envelope[first..to_envelope_index(self.view.end)].chunks(step);
        let highs =
            peaks.map(|peaks| f64::from(peaks.iter().fold(0.015, |high, peak| peak.max(high)))).collect_vec();
        let lows = highs.iter().map(|high| -high).collect_vec();
        let times = (0..highs.len())
            .map(|i| (first + i * step) as f64 * f64::from(ENVELOPE_HOP_SECONDS))
            .collect_vec();
        let lane = LaneSpec {
            name: "Waveform",
            height: 70.0,
            y_range: [-1.05, 1.05],
            y_ticks: &[(0.0, "wave")],
            has_time_axis: false,
        };
        let plot_response = self.show_plot(ui, lane, |plot| {
            for segment in
                self.collect_visible_segments().into_iter().filter(|segment| segment.grade != Grade::Good)
            {
                let span = Span::new("", f64::from(segment.seconds.start)..=f64::from(segment.seconds.end));
                plot.span(span.fill(self.palette.grade(segment.grade).tint).border_width(0.0));
            }
            self.paint_boundaries(plot, self.palette.line);
            if !times.is_empty() {
                plot.add(
                    FilledArea::new("", &times, &lows, &highs)
                        .fill_color(self.palette.brand.solid)
                        .allow_hover(false),
                );
            }
        });
        (plot_response.response, *plot_response.transform.frame())
    }

    pub fn show_spectrogram(&self, ui: &mut Ui, frames: &Range<usize>, texture: TextureId) -> LaneResponse {
        let y_ticks = &[(1.0, "1 kHz"), (4.0, "4 kHz"), (7.0, "7 kHz")];
        let lane = LaneSpec {
            name: "Spectrogram",
            height: 140.0,
            y_range: [0.0, NYQUIST_KILOHERTZ],
            y_ticks,
            has_time_axis: false,
        };
        let plot_response = self.show_plot(ui, lane, |plot| {
            let middle = (frames.start + frames.end).saturating_sub(1) as f32 / 2.0 * FRAME_SHIFT_SECONDS;
            let size = vec2(frames.len() as f32 * FRAME_SHIFT_SECONDS, NYQUIST_KILOHERTZ as f32);
            plot.image(
                PlotImage::new("", texture, PlotPoint::new(middle, NYQUIST_KILOHERTZ / 2.0), size)
                    .allow_hover(false),
            );
            self.paint_boundaries(plot, Color32::from_white_alpha(70));
        });
        (plot_response.response, *plot_response.transform.frame())
    }

    pub fn show_pitch(&self, ui: &mut Ui) -> LaneResponse {
        let y_range = [-SEMITONE_RANGE, SEMITONE_RANGE].map(f64::from);
        let y_ticks = &[(-8.0, "low"), (0.0, "usual"), (8.0, "high")];
        let plot_response = self.show_plot(
            ui,
            LaneSpec { name: "Melody plot", height: 150.0, y_range, y_ticks, has_time_axis: true },
            |plot| {
                self.paint_boundaries(plot, self.palette.inset);
                self.paint_contour(
                    plot,
                    &self.data.model_pitch,
                    self.palette.good.solid,
                    LineStyle::dashed_dense(),
                );
                self.paint_contour(plot, &self.data.pitch, self.palette.brand.solid, LineStyle::Solid);
            },
        );
        (plot_response.response, *plot_response.transform.frame())
    }

    fn paint_contour(&self, plot: &mut PlotUi, contour: &PitchContour, colour: Color32, style: LineStyle) {
        let step = ((self.view.end - self.view.start) / FRAME_SHIFT_SECONDS) as usize / MAX_PLOT_POINTS + 1;
        for run in contour
            .iter()
            .filter(|run| run.len() > step && self.is_visible(&(run[0][0]..run[run.len() - 1][0])))
        {
            let points = run.iter().step_by(step).map(|point| point.map(f64::from)).collect_vec();
            plot.line(Line::new("", points).stroke(Stroke::new(2.5, colour)).style(style).allow_hover(false));
        }
    }

    fn paint_boundaries(&self, plot: &mut PlotUi, colour: Color32) {
        for edge in self
            .collect_visible_segments()
            .into_iter()
            .flat_map(|segment| [segment.seconds.start, segment.seconds.end])
            .dedup()
        {
            plot.vline(VLine::new("", edge).stroke(Stroke::new(1.0, colour)).allow_hover(false));
        }
    }

    fn collect_visible_segments(&self) -> Vec<&PhoneSegment> {
        collect_if_drawable(self.data.segments.iter().filter(|segment| self.is_visible(&segment.seconds)))
    }

    fn is_visible(&self, seconds: &Range<f32>) -> bool {
        seconds.start < self.view.end && seconds.end > self.view.start
    }

    /// Disables egui_plot's pan and zoom: all lanes share one view, which is clamped to the recording.
    fn show_plot(&self, ui: &mut Ui, lane: LaneSpec, contents: impl FnOnce(&mut PlotUi)) -> PlotResponse<()> {
        let LaneSpec { name, height, y_range: [bottom, top], y_ticks, has_time_axis } = lane;
        let style_axis = |axis: AxisHints<'static>| {
            axis.tick_label_font(TypeStyle::Small.font()).tick_label_color(self.palette.muted)
        };
        let format_y_tick = move |mark: GridMark, _: &_| {
            y_ticks.iter().filter(|(value, _)| *value == mark.value).map(|mark| mark.1).collect()
        };
        let format_x_tick = |mark: GridMark, _: &_| format!("{} s", (mark.value * 100.0).round() / 100.0);
        let plot_response = Plot::new(name)
            .height(height)
            .min_size(vec2(64.0, height))
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .allow_double_click_reset(false)
            .show_x(false)
            .show_y(false)
            .show_grid(false)
            .show_background(false)
            .show_axes([has_time_axis, true])
            .custom_x_axes(vec![style_axis(
                AxisHints::new_x().formatter(format_x_tick).label_spacing(59.0..=60.0),
            )])
            .custom_y_axes(vec![style_axis(
                AxisHints::new_y().formatter(format_y_tick).min_thickness(AXIS_WIDTH),
            )])
            .y_grid_spacer(move |_| {
                y_ticks.iter().map(|&(value, _)| GridMark { value, step_size: top - bottom }).collect()
            })
            .show(ui, |plot| {
                let (start, end) = (self.view.start.into(), self.view.end.into());
                plot.set_plot_bounds(PlotBounds::from_min_max([start, bottom], [end, top]));
                contents(plot);
                if let Some(seconds) = self.playhead {
                    plot.vline(VLine::new("", seconds).stroke(Stroke::new(2.0, self.palette.accented.solid)));
                }
            });
        plot_response.response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        ui.add_space(2.0 - GAP);
        plot_response
    }
}

/// Collects `in_view`, or nothing if it has more than [`MAX_VISIBLE_SEGMENTS`] items.
fn collect_if_drawable<T>(in_view: impl Iterator<Item = T>) -> Vec<T> {
    let in_view = in_view.take(MAX_VISIBLE_SEGMENTS + 1).collect_vec();
    if in_view.len() > MAX_VISIBLE_SEGMENTS { Vec::new() } else { in_view }
}
