//! Detects channels that hold one reading, from their alignments.
//!
//! Wind or a knock at one microphone, or a speaker who moves, makes the channels differ as signals. Their
//! phones still start at the same times, apart from a constant delay, which those of two readers do not.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Assessment, WordStatus};

/// The delays between channels that are tried: multiples of the step, up to the maximum in either direction.
const DELAY_STEP_SECONDS: f32 = 0.01;
const MAX_DELAY_STEPS: i16 = 25;
const MAX_START_ERROR_SECONDS: f32 = 0.025;
const MIN_MATCHED_FRACTION: f32 = 0.7;
/// Fewer phones than this can match by chance when two readers speak together.
const MIN_MATCHED_PHONE_COUNT: usize = 10;

/// Removes each result whose speech another has too. Of equivalent results, the one that has the most words
/// stays, and on a tie the earliest.
pub fn remove_repeated_readings(results: &mut Vec<Assessment>) {
    results.sort_by_key(|result| {
        Reverse(result.words.iter().filter(|word| word.status == WordStatus::Read).count())
    });
    for index in (0..results.len()).rev() {
        let mut others = results.iter().enumerate().filter(|&(other_index, _)| other_index != index);
        if others.any(|(_, other)| is_contained_in(&results[index], other)) {
            results.remove(index);
        }
    }
}

fn is_contained_in(result: &Assessment, other: &Assessment) -> bool {
    let [phones, other_phones] = [result, other].map(|assessment| {
        let phones = assessment.iter_read_phones();
        phones.filter_map(|phone| Some((phone.start?, phone.end?, phone.phone))).collect_vec()
    });
    // Extra speech may be a second reader's, so it counts as unmatched.
    let spoken_words = result.words.iter().filter(|word| word.status != WordStatus::Omitted);
    let speech_seconds: f32 = spoken_words.filter_map(|word| Some(word.end? - word.start?)).sum();
    (-MAX_DELAY_STEPS..=MAX_DELAY_STEPS).any(|step| {
        let matched = phones.iter().filter(|(start, _, phone)| {
            let expected_start = start + f32::from(step) * DELAY_STEP_SECONDS;
            let first =
                other_phones.partition_point(|other| other.0 < expected_start - MAX_START_ERROR_SECONDS);
            let mut candidates = other_phones[first..]
                .iter()
                .take_while(|other| other.0 <= expected_start + MAX_START_ERROR_SECONDS);
            candidates.any(|other| other.2 == *phone)
        });
        let durations = matched.map(|(start, end, _)| end - start).collect_vec();
        durations.len() >= MIN_MATCHED_PHONE_COUNT
            && durations.iter().sum::<f32>() >= MIN_MATCHED_FRACTION * speech_seconds
    })
}
