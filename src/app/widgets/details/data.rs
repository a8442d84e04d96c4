//! Plot data for the Details view, computed once on a worker thread.

use std::ops::Range;

use accentor_engine::{
    acoustic::{pitch::track_pitch, spectrum::FRAME_SHIFT_SECONDS},
    audio::{Audio, SAMPLE_RATE},
    scoring::{Assessment, Grade, WordResult, WordStatus},
    stats::median,
    text::StressedPhone,
};
use egui::ColorImage;
use itertools::Itertools;

use crate::app::widgets::Spectrogram;

/// Samples per point of the waveform envelope (2 ms).
const ENVELOPE_HOP_SAMPLES: usize = 32;
pub(super) const ENVELOPE_HOP_SECONDS: f32 = ENVELOPE_HOP_SAMPLES as f32 / SAMPLE_RATE as f32;
/// A texture width that every GPU supports.
const MAX_TEXTURE_WIDTH: usize = 2048;
/// Shorter voiced runs are mostly pitch tracking errors.
const MIN_CONTOUR_FRAMES: usize = 4;
pub(super) const SEMITONE_RANGE: f32 = 12.0;

pub(super) struct PhoneSegment {
    pub seconds: Range<f32>,
    pub phone: StressedPhone,
    pub grade: Grade,
}

/// Contiguous runs of `[seconds, semitones relative to the speaker's median F0]`.
pub(super) type PitchContour = Vec<Vec<[f32; 2]>>;

pub struct DetailsData {
    pub(super) seconds: f32,
    pub(super) segments: Vec<PhoneSegment>,
    pub(super) words: Vec<(Range<f32>, String)>,
    pub(super) pitch: PitchContour,
    /// The model reading's contour, time-warped to the learner's phone boundaries.
    pub(super) model_pitch: PitchContour,
    /// Peak amplitude per hop, normalised to a maximum of 1.
    pub(super) envelope: Vec<f32>,
    spectrogram: Spectrogram,
}

impl DetailsData {
    /// `model` is a model reading of the same text, with its own assessment.
    pub fn new(audio: &Audio, assessment: &Assessment, model: Option<(&Audio, &Assessment)>) -> Self {
        let segments = assessment.iter_read_phones().filter_map(|result| {
            Some(PhoneSegment {
                seconds: result.start?..result.end?,
                phone: result.to_stressed_phone(),
                grade: result.grade,
            })
        });
        let words =
            assessment.words.iter().filter_map(|word| Some((word.start?..word.end?, word.text.clone())));
        let model_pitch = model.map(|(model_audio, model)| {
            let segment_pairs = match_segments(model, assessment);
            compute_pitch_contour(model_audio, |seconds| warp_time(&segment_pairs, seconds))
        });
        DetailsData {
            seconds: audio.duration_seconds(),
            segments: segments.collect(),
            words: words.collect(),
            pitch: compute_pitch_contour(audio, Some),
            model_pitch: model_pitch.unwrap_or_default(),
            envelope: compute_envelope(&audio.samples),
            spectrogram: Spectrogram::new(&audio.samples),
        }
    }

    /// Renders `frames` as an image with low frequencies at the bottom.
    pub(super) fn render_spectrogram(&self, frames: Range<usize>) -> ColorImage {
        let width = frames.len().clamp(1, MAX_TEXTURE_WIDTH);
        self.spectrogram.render_image(width, |column| frames.start + column * frames.len() / width)
    }

    /// Returns a frame range that covers `view` (seconds). It is quantised so that dragging rarely
    /// rerenders.
    pub(super) fn get_texture_frames(&self, view: &Range<f32>) -> Range<usize> {
        let [start, end] = [view.start, view.end].map(|seconds| (seconds / FRAME_SHIFT_SECONDS) as usize);
        let step = (end - start).next_power_of_two().max(MAX_TEXTURE_WIDTH) / 2;
        start / step * step..(end + 1).next_multiple_of(step).min(self.spectrogram.frame_count())
    }
}

fn compute_envelope(samples: &[f32]) -> Vec<f32> {
    let peak = |samples: &[f32]| samples.iter().fold(1e-6, |peak, sample| sample.abs().max(peak));
    let global_peak = peak(samples);
    samples.chunks(ENVELOPE_HOP_SAMPLES).map(|chunk| peak(chunk) / global_peak).collect()
}

/// Normalising by each speaker's median F0 makes voices of different registers comparable. `map_time` maps a
/// frame's time to the plot's time axis.
fn compute_pitch_contour(audio: &Audio, map_time: impl Fn(f32) -> Option<f32>) -> PitchContour {
    let track = track_pitch(&audio.samples);
    let median_hz = median(track.iter().flatten().copied()).unwrap_or(1.0);
    let to_point = |(frame, hz): (usize, &Option<f32>)| {
        let semitones = 12.0 * ((*hz)? / median_hz).log2();
        (semitones.abs() < SEMITONE_RANGE)
            .then_some([map_time(frame as f32 * FRAME_SHIFT_SECONDS)?, semitones])
    };
    let points = track.iter().enumerate().map(to_point).collect_vec();
    let is_contiguous = |a: &Option<[f32; 2]>, b: &Option<[f32; 2]>| {
        a.zip(*b).is_some_and(|(a, b)| b[0] - a[0] < 0.1 && (b[1] - a[1]).abs() < 4.0)
    };
    let runs = points.chunk_by(is_contiguous).filter(|run| run.len() >= MIN_CONTOUR_FRAMES);
    runs.map(|run| run.iter().flatten().copied().collect()).collect()
}

/// Pairs the time ranges of corresponding phones in two readings, or of whole words if the phone counts
/// differ.
fn match_segments(from: &Assessment, to: &Assessment) -> Vec<[Range<f32>; 2]> {
    fn group_by_token(assessment: &Assessment) -> Vec<(usize, Vec<&WordResult>)> {
        let read_words = assessment.words.iter().filter(|word| word.status == WordStatus::Read);
        let groups = read_words.chunk_by(|word| word.span.as_ref().map_or(0, |span| span.start));
        groups.into_iter().map(|(byte_offset, words)| (byte_offset, words.collect())).collect()
    }
    let get_phone_times = |words: &[&WordResult]| {
        words
            .iter()
            .flat_map(|word| &word.phones)
            .filter_map(|phone| Some(phone.start?..phone.end?))
            .collect_vec()
    };
    let get_span = |times: &[Range<f32>]| Some(times.first()?.start..times.last()?.end);
    let matched = group_by_token(from)
        .into_iter()
        .merge_join_by(group_by_token(to), |a, b| a.0.cmp(&b.0))
        .filter_map(|pair| pair.both());
    matched
        .flat_map(|(from, to)| match (get_phone_times(&from.1), get_phone_times(&to.1)) {
            (from, to) if from.len() == to.len() => from.into_iter().zip(to).map(Into::into).collect_vec(),
            (from, to) => get_span(&from).zip(get_span(&to)).map(Into::into).into_iter().collect(),
        })
        .collect()
}

fn warp_time(segment_pairs: &[[Range<f32>; 2]], seconds: f32) -> Option<f32> {
    let [from, to] = segment_pairs.get(segment_pairs.partition_point(|[from, _]| from.end <= seconds))?;
    from.contains(&seconds).then(|| egui::remap(seconds, from.start..=from.end, to.start..=to.end))
}

#[cfg(test)]
mod tests {
    use accentor_engine::{acoustic::spectrum::FFT_BIN_COUNT, scoring::fixtures::make_assessment};

    use super::*;

    #[test]
    fn model_pitch_is_warped_to_learner_times_without_omitted_words() {
        let mut learner = make_assessment("we go to");
        learner.words[1].status = WordStatus::Omitted;
        for phone in &mut learner.words[2].phones {
            [phone.start, phone.end] = [phone.start, phone.end].map(|time| time.map(|time| 2.0 * time + 1.0));
        }
        let segment_pairs = match_segments(&make_assessment("we go to"), &learner);
        assert_eq!(warp_time(&segment_pairs, 0.3), None);
        assert!((warp_time(&segment_pairs, 0.45).unwrap() - 1.9).abs() < 1e-5);
    }

    #[test]
    fn spectrogram_peaks_at_tone_frequency() {
        let samples = (0..8000).map(|i| (std::f32::consts::TAU * i as f32 / 8.0).sin()).collect();
        let data = DetailsData::new(&Audio { samples }, &make_assessment("we"), None);
        let image = data.render_spectrogram(data.get_texture_frames(&(0.0..0.5)));
        assert_eq!([image.width(), image.height()], [50, FFT_BIN_COUNT]);
        // 2 kHz is a quarter of the way up.
        assert_eq!((0..FFT_BIN_COUNT).max_by_key(|&row| image[(25, row)].g()), Some(150));
    }
}
