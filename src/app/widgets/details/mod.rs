//! The Details view: phone segments, waveform, spectrogram and pitch on a shared time axis.

mod data;
mod lanes;

use std::ops::Range;

use accentor_engine::text::Notation;
use egui::{Response, TextureHandle, TextureOptions, Ui};

pub use self::data::DetailsData;
use self::lanes::Lanes;
use super::{Button, Icon, show_caption, show_left_right, show_pill};
use crate::app::theme::{GAP, Palette};

const MIN_VIEW_SECONDS: f32 = 0.25;
/// A long recording initially shows only its start, since nothing is legible when fully zoomed out.
const MAX_INITIAL_VIEW_SECONDS: f32 = 8.0;
const MARGIN_SECONDS: f32 = 0.15;
const ZOOM_STEP: f32 = 1.6;

pub struct DetailsView {
    data: DetailsData,
    view: Range<f32>,
    spectrogram: Option<(Range<usize>, TextureHandle)>,
}

impl DetailsView {
    pub fn new(data: DetailsData) -> Self {
        let start = data.words.first().map_or(0.0, |word| word.0.start - MARGIN_SECONDS);
        let end = data.words.last().map_or(data.seconds, |word| word.0.end + MARGIN_SECONDS);
        let mut details = DetailsView { data, view: 0.0..0.0, spectrogram: None };
        details.set_view(start, (end - start).min(MAX_INITIAL_VIEW_SECONDS));
        details
    }

    /// Keeps the current view, so `data` must describe the same recording.
    pub fn replace_data(&mut self, data: DetailsData) {
        self.data = data;
    }

    /// `playhead` is in seconds of this recording. Returns a time range that the user asked to play.
    pub fn show(&mut self, ui: &mut Ui, notation: Notation, playhead: Option<f32>) -> Option<Range<f32>> {
        let play_view = self.show_toolbar(ui);
        if let Some(seconds) = playhead.filter(|seconds| {
            *seconds > self.view.end + MARGIN_SECONDS || *seconds < self.view.start - MARGIN_SECONDS
        }) {
            self.set_view(seconds, self.get_view_seconds());
        }
        let frames = self.data.get_texture_frames(&self.view);
        let (frames, texture) = match self.spectrogram.take().filter(|cached| cached.0 == frames) {
            Some(cached) => cached,
            None => (
                frames.clone(),
                ui.ctx().load_texture(
                    "spectrogram",
                    self.data.render_spectrogram(frames),
                    TextureOptions::LINEAR,
                ),
            ),
        };
        let lanes = Lanes {
            data: &self.data,
            view: self.view.clone(),
            playhead,
            palette: Palette::from_context(ui.ctx()),
        };
        let responses = [
            lanes.show_phones(ui, notation),
            lanes.show_waveform(ui),
            lanes.show_spectrogram(ui, &frames, texture.id()),
            lanes.show_pitch(ui),
        ];
        self.spectrogram = Some((frames, texture));
        let clicked =
            responses.iter().filter_map(|(response, frame)| self.handle_input(ui, response, *frame)).last();
        clicked.or(play_view.then(|| self.view.clone()))
    }

    /// Returns whether the visible range should be played.
    fn show_toolbar(&mut self, ui: &mut Ui) -> bool {
        let (palette, has_model) = (Palette::from_context(ui.ctx()), !self.data.model_pitch.is_empty());
        let mut is_play_clicked = false;
        let buttons = |ui: &mut Ui| {
            let (width, middle) = (self.get_view_seconds(), f32::midpoint(self.view.start, self.view.end));
            let mut show_button = |label, icon, enabled| {
                Button::quiet(label).icon_only(icon).small().enabled(enabled).clicked(ui)
            };
            if show_button("Later", Icon::RIGHT, self.view.end < self.data.seconds - 0.01) {
                self.set_view(middle, width);
            }
            if show_button("Earlier", Icon::LEFT, self.view.start > 0.0) {
                self.set_view(middle - width, width);
            }
            if show_button("Zoom in", Icon::ZOOM_IN, width > MIN_VIEW_SECONDS + 0.01) {
                self.zoom_view(ZOOM_STEP, middle);
            }
            if show_button("Zoom out", Icon::ZOOM_OUT, width < self.data.seconds - 0.01) {
                self.zoom_view(1.0 / ZOOM_STEP, middle);
            }
            is_play_clicked = show_button("Play this part", Icon::PLAY, true);
        };
        show_left_right(ui, 30.0, buttons, |ui| {
            ui.add_space(GAP * 1.5);
            show_caption(ui, "Melody:");
            show_pill(ui, "You", palette.brand);
            if has_model {
                show_pill(ui, "Model (dashed)", palette.good);
            }
        });
        is_play_clicked
    }

    /// Dragging pans, Ctrl+wheel or a pinch zooms, and a click returns the time range of the phone under it.
    fn handle_input(&mut self, ui: &Ui, response: &Response, frame: egui::Rect) -> Option<Range<f32>> {
        let seconds_per_point = self.get_view_seconds() / frame.width().max(1.0);
        let hovered_seconds = response
            .hover_pos()
            .map(|position| self.view.start + (position.x - frame.left()) * seconds_per_point);
        let mut pan_points = response.drag_delta().x;
        if let Some(seconds) = hovered_seconds {
            self.zoom_view(ui.input(|input| input.zoom_delta()), seconds);
            pan_points += ui.input(|input| input.smooth_scroll_delta.x);
        }
        self.set_view(self.view.start - pan_points * seconds_per_point, self.get_view_seconds());
        let seconds = hovered_seconds.filter(|_| response.clicked())?;
        self.data
            .segments
            .iter()
            .map(|segment| segment.seconds.clone())
            .find(|segment| segment.contains(&seconds))
    }

    fn get_view_seconds(&self) -> f32 {
        self.view.end - self.view.start
    }

    fn zoom_view(&mut self, factor: f32, anchor_seconds: f32) {
        let width = (self.get_view_seconds() / factor).max(MIN_VIEW_SECONDS);
        self.set_view(
            anchor_seconds - (anchor_seconds - self.view.start) * width / self.get_view_seconds(),
            width,
        );
    }

    fn set_view(&mut self, start: f32, width: f32) {
        let width = width.min(self.data.seconds).max(MIN_VIEW_SECONDS);
        let start = start.min(self.data.seconds - width).max(0.0);
        self.view = start..start + width;
    }
}

#[cfg(test)]
mod tests {
    use accentor_engine::{audio::Audio, scoring::fixtures::make_assessment};
    use egui_kittest::{Harness, kittest::Queryable};

    use super::*;
    use crate::app::theme;

    struct State {
        details: DetailsView,
        playhead: Option<f32>,
        requested_range: Option<Range<f32>>,
    }

    fn create_harness() -> Harness<'static, State> {
        let audio = Audio { samples: (0..160_000).map(|i| (i as f32 / 12.0).sin()).collect() };
        let details = DetailsView::new(DetailsData::new(&audio, &make_assessment("think"), None));
        let mut is_theme_installed = false;
        let show = move |ui: &mut Ui, state: &mut State| {
            // Fonts take effect in the pass after they are set.
            if !std::mem::replace(&mut is_theme_installed, true) {
                return theme::install_theme(ui.ctx());
            }
            state.requested_range =
                state.details.show(ui, Notation::Ipa, state.playhead).or(state.requested_range.take());
        };
        let mut harness =
            Harness::new_ui_state(show, State { details, playhead: None, requested_range: None });
        harness.run();
        harness
    }

    #[test]
    fn zoom_in_narrows_playback_range() {
        let mut harness = create_harness();
        let before = harness.state().details.get_view_seconds();
        for label in ["Zoom in", "Play this part"] {
            harness.get_by_label(label).click();
            harness.run();
        }
        let requested_range = harness.state().requested_range.clone().unwrap();
        assert!((requested_range.end - requested_range.start - before / ZOOM_STEP).abs() < 1e-4);
    }

    #[test]
    fn click_plays_phone_under_pointer() {
        let mut harness = create_harness();
        harness.get_by_label("Spectrogram").click();
        harness.run();
        assert_eq!(harness.state().requested_range, Some(0.3..0.4));
    }

    #[test]
    fn view_follows_playhead() {
        let mut harness = create_harness();
        harness.state_mut().playhead = Some(6.0);
        harness.run();
        assert!(harness.state().details.view.contains(&6.0));
    }
}
