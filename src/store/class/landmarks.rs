//! Landmark hashes, which two recordings share if they have about half a second of the same samples at any
//! offset.

use accentor_engine::audio::{Audio, SAMPLE_RATE};
use itertools::Itertools;
use sha2::{Digest, Sha256};

/// A peak is greater than every other sample within this distance.
const PEAK_RADIUS_SAMPLES: usize = SAMPLE_RATE as usize / 40;
const INTERVALS_PER_HASH: usize = 4;

/// Hashes each run of intervals between successive peaks. A gain or a DC offset does not move the peaks.
pub(super) fn compute_landmark_hashes(audio: &Audio) -> Vec<[u8; 32]> {
    let samples = &audio.samples;
    let is_peak = |&index: &usize| {
        (1..=PEAK_RADIUS_SAMPLES)
            .all(|offset| samples[index - offset].max(samples[index + offset]) < samples[index])
    };
    let peaks = (PEAK_RADIUS_SAMPLES..samples.len().saturating_sub(PEAK_RADIUS_SAMPLES)).filter(is_peak);
    let intervals = peaks.tuple_windows().map(|(a, b)| ((b - a) as u32).to_le_bytes()).collect_vec();
    intervals.windows(INTERVALS_PER_HASH).map(|run| Sha256::digest(run.as_flattened()).into()).collect()
}
