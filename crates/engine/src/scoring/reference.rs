//! Template matching: compares a reading with a reference recording of the same text by DTW on posteriors.

use std::ops::Range;

use itertools::Itertools;

use super::{Assessment, WordResult, WordStatus};
use crate::{
    acoustic::TimedPosteriors,
    decoder::dtw::{self, SparseDistribution},
};

/// A word farther than this from the reference, in nats, exceeds the usual variation between native speakers.
const WORD_DISTANCE_THRESHOLD: f32 = 4.5;

/// The DTW alignment of a reading with a reference recording.
#[derive(Clone, Debug, PartialEq)]
pub struct ReferenceMatch {
    /// The mean local score along the warping path, in nats; lower is closer.
    pub distance: f32,
    /// Non-empty and ordered by time.
    path: Vec<PathPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct PathPoint {
    seconds: f32,
    reference_seconds: f32,
    score: f32,
}

/// Aligns `reading` with `reference`, ignoring silence in both. Returns `None` if either has no speech.
pub fn compare_readings(reading: &TimedPosteriors, reference: &TimedPosteriors) -> Option<ReferenceMatch> {
    let ((frames, seconds), (reference_frames, reference_seconds)) =
        (select_speech_frames(reading), select_speech_frames(reference));
    let to_path_point = |step: dtw::WarpStep| PathPoint {
        seconds: seconds[step.query],
        reference_seconds: reference_seconds[step.reference],
        score: step.score,
    };
    let path =
        dtw::find_warping_path(&frames, &reference_frames).into_iter().map(to_path_point).collect_vec();
    Some(ReferenceMatch { distance: compute_mean_score(&path)?, path })
}

/// Returns the frames with a silence posterior below 0.5, and their times in seconds.
pub(super) fn select_speech_frames(posteriors: &TimedPosteriors) -> (Vec<SparseDistribution>, Vec<f32>) {
    let frames = posteriors.frames.iter().zip(&posteriors.times_seconds).filter_map(|(frame, &seconds)| {
        let silence_posterior: f32 = frame
            .iter()
            .filter(|entry| entry.0 >= posteriors.first_silence_senone)
            .map(|entry| entry.1)
            .sum();
        let entries = frame.iter().filter(|entry| entry.1 > 0.0).map(|(senone, p)| (senone as u16, p));
        (silence_posterior < 0.5).then(|| (entries.collect::<SparseDistribution>(), seconds))
    });
    frames.unzip()
}

fn compute_mean_score(points: &[PathPoint]) -> Option<f32> {
    let total: f64 = points.iter().map(|point| f64::from(point.score)).sum();
    (!points.is_empty()).then(|| (total / points.len() as f64) as f32)
}

impl ReferenceMatch {
    /// Returns the mean local score of each word of `assessment`, or `None` for a word without speech frames.
    pub fn compute_word_distances(&self, assessment: &Assessment) -> Vec<Option<f32>> {
        let compute_distance = |word: &WordResult| {
            compute_mean_score(
                self.path.get(self.find_path_index(word.start?)..self.find_path_index(word.end?))?,
            )
        };
        assessment.words.iter().map(compute_distance).collect()
    }

    /// Returns the indices of the read words beyond native variation, by descending distance.
    pub fn find_differing_words(&self, assessment: &Assessment) -> Vec<usize> {
        let distances = self.compute_word_distances(assessment).into_iter().enumerate();
        distances
            .filter_map(|(index, distance)| Some((index, distance?)))
            .filter(|&(index, distance)| {
                distance > WORD_DISTANCE_THRESHOLD && assessment.words[index].status == WordStatus::Read
            })
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .map(|(index, _)| index)
            .collect()
    }

    /// Returns the mean local score over the interval `seconds` of the reference, or `None` if it is empty
    /// or has no speech.
    pub fn compute_reference_interval_distance(&self, seconds: Range<f32>) -> Option<f32> {
        let [start, end] = [seconds.start, seconds.end]
            .map(|time| self.path.partition_point(|point| point.reference_seconds < time));
        compute_mean_score(self.path.get(start..end)?)
    }

    /// Maps a time in the reading to the aligned time in the reference, both in seconds.
    pub fn map_to_reference_time(&self, seconds: f32) -> f32 {
        self.path[self.find_path_index(seconds).min(self.path.len() - 1)].reference_seconds
    }

    fn find_path_index(&self, seconds: f32) -> usize {
        self.path.partition_point(|point| point.seconds < seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        acoustic::{NegLogProb, SparseFrame},
        scoring::fixtures::make_assessment,
    };

    const SILENCE_SENONE: usize = 9;

    /// Builds one-hot posteriors in which each of `senones` lasts `frames_per_senone` frames.
    fn make_posteriors(senones: &[usize], frames_per_senone: usize) -> TimedPosteriors {
        let make_frame = |senone| {
            SparseFrame::new(
                &(0..=SILENCE_SENONE)
                    .map(|k| NegLogProb::from_nats(if k == senone { 0.0 } else { 20.0 }))
                    .collect_vec(),
            )
        };
        let frames =
            senones.iter().flat_map(|&senone| vec![make_frame(senone); frames_per_senone]).collect_vec();
        TimedPosteriors {
            times_seconds: (0..frames.len()).map(|t| t as f32 / 100.0).collect(),
            frames,
            first_silence_senone: SILENCE_SENONE,
        }
    }

    #[test]
    fn distance_is_invariant_to_rate_and_pauses() {
        let comparison = compare_readings(
            &make_posteriors(&[SILENCE_SENONE, 1, SILENCE_SENONE, 2, 3], 10),
            &make_posteriors(&[1, 2, 3], 4),
        )
        .unwrap();
        assert_eq!(comparison.distance, 0.0);
        assert!((0.04..0.08).contains(&comparison.map_to_reference_time(0.35)));
    }

    #[test]
    fn finds_differing_word() {
        let comparison = compare_readings(
            &make_posteriors(&[1, 2, 7, 8, 5, 6], 10),
            &make_posteriors(&[1, 2, 3, 4, 5, 6], 7),
        )
        .unwrap();
        assert_eq!(comparison.find_differing_words(&make_assessment("we go to")), [1]);
    }

    #[test]
    fn reversed_interval_has_no_distance() {
        let posteriors = make_posteriors(&[1, 2, 3], 10);
        let comparison = compare_readings(&posteriors, &posteriors).unwrap();
        assert_eq!(comparison.compute_reference_interval_distance(0.1..0.2), Some(0.0));
        assert_eq!(comparison.compute_reference_interval_distance(Range { start: 0.2, end: 0.1 }), None);
    }

    #[test]
    fn returns_none_for_silent_reference() {
        assert_eq!(compare_readings(&make_posteriors(&[1], 5), &make_posteriors(&[SILENCE_SENONE], 5)), None);
    }
}
