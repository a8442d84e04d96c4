//! Phoneme merger detection: pairs of phones that a speaker does not distinguish.

use itertools::Itertools;

use super::Profile;
use crate::text::Phone::{self, *};

/// The minimum number of occurrences of both phones before a merger is reported.
pub const MIN_COUNT_FOR_MERGER: u32 = 15;
/// A merged pair's distance is below this multiple of the native distance.
const MAX_DISTANCE_RATIO: f32 = 1.0;
/// One phone of a merged pair is recognized as the other in at least this fraction of its occurrences.
const MIN_CONFUSION_RATE: f32 = 0.2;

/// The contrasts that learners often merge. Cot-caught is excluded, since many native speakers merge it too.
#[rustfmt::skip]
pub const CONFUSABLE_PAIRS: [[Phone; 2]; 36] = [
    [IY, IH], [IH, EH], [EH, AE], [EH, EY], [AE, AH], [AE, AA], [AH, AA], [UH, UW], [AO, OW], [ER, AO],
    [ER, AH], [AY, EY], [AW, OW], [OY, AY], [TH, S], [TH, T], [TH, F], [DH, D], [DH, Z], [V, W],
    [V, B], [V, F], [R, L], [L, N], [R, W], [NG, N], [M, N], [Z, S], [SH, S], [SH, CH],
    [JH, CH], [JH, Y], [P, B], [P, F], [T, D], [K, G],
];

impl Profile {
    /// Whether both phones of `pair` occur often enough to test for a merger.
    pub fn has_enough_occurrences(&self, pair: [Phone; 2]) -> bool {
        pair.iter().all(|&phone| self.get_count(phone) >= MIN_COUNT_FOR_MERGER)
    }

    /// Returns the mergers by descending confusion rate. Distance alone varies too much between speakers.
    pub fn find_merged_pairs(&self) -> Vec<[Phone; 2]> {
        let is_close = |&[a, b]: &[Phone; 2]| {
            self.get_ratio_to_native(a, b).is_some_and(|ratio| ratio < MAX_DISTANCE_RATIO)
        };
        let close =
            CONFUSABLE_PAIRS.into_iter().filter(|&pair| self.has_enough_occurrences(pair)).filter(is_close);
        let confusions = close
            .map(|[a, b]| (self.compute_confusion_rate(a, b).max(self.compute_confusion_rate(b, a)), [a, b]));
        let merged = confusions.filter(|entry| entry.0 >= MIN_CONFUSION_RATE);
        merged.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|entry| entry.1).collect()
    }

    fn compute_confusion_rate(&self, expected: Phone, recognized: Phone) -> f32 {
        let moments = self.statistics.get_moments(expected);
        moments
            .confusion_counts
            .get(&recognized)
            .map_or(0.0, |&count| count as f32 / moments.occurrence_count as f32)
    }
}
