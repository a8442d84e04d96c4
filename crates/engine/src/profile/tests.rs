//! Profiles of a synthetic speaker, whose phones each have a distinct random mean.

use ndarray::Array2;
use rand::prelude::*;

use super::{statistics::FEATURE_DIM, *};
use crate::{scoring::RecognizedPhone, text::Phone::*};

/// Accumulates each phone `count` times. `realize` gives the phone produced, and `recognize` the diagnosis.
fn make_speaker(count: u32, realize: fn(Phone) -> Phone, recognize: fn(Phone) -> Phone) -> PhoneStatistics {
    let (mut statistics, rng) = (PhoneStatistics::default(), &mut SmallRng::seed_from_u64(0));
    for (phone, _) in itertools::iproduct!(Phone::ALL, 0..count) {
        let mean: [f32; FEATURE_DIM] = SmallRng::seed_from_u64(realize(phone).index() as u64).random();
        let frames = Array2::from_shape_fn((8, FEATURE_DIM), |(_, d)| mean[d] + rng.random::<f32>());
        let recognized = (recognize(phone) != phone).then(|| RecognizedPhone::Phone(recognize(phone)));
        statistics.add_phone(phone, recognized, frames.view());
    }
    statistics
}

fn keep_phone(phone: Phone) -> Phone {
    phone
}

fn merge_ih_into_iy(phone: Phone) -> Phone {
    if phone == IH { IY } else { phone }
}

#[test]
fn merger_requires_minimum_count() {
    let find_mergers =
        |count| Profile::new(&make_speaker(count, merge_ih_into_iy, merge_ih_into_iy)).find_merged_pairs();
    assert_eq!(find_mergers(MIN_COUNT_FOR_MERGER - 1), [[IY, IH]; 0]);
    assert_eq!(find_mergers(MIN_COUNT_FOR_MERGER), [[IY, IH]]);
}

#[test]
fn merger_requires_small_distance_and_confusions() {
    assert!(Profile::new(&make_speaker(30, merge_ih_into_iy, keep_phone)).find_merged_pairs().is_empty());
    assert!(Profile::new(&make_speaker(30, keep_phone, merge_ih_into_iy)).find_merged_pairs().is_empty());
}

#[test]
fn distance_requires_minimum_count() {
    let distance =
        |count| Profile::new(&make_speaker(count, keep_phone, keep_phone)).get_relative_distance(IY, IH);
    assert_eq!(distance(MIN_COUNT_FOR_DISTANCE - 1), None);
    assert!(distance(MIN_COUNT_FOR_DISTANCE).is_some_and(|distance| distance > 0.1));
}

#[test]
fn deserialized_statistics_sum_with_new_ones() {
    let half = make_speaker(MIN_COUNT_FOR_MERGER.div_ceil(2), merge_ih_into_iy, merge_ih_into_iy);
    let saved = PhoneStatistics::from_bytes(&half.to_bytes()).unwrap();
    assert_eq!(Profile::new(&[saved, half].into_iter().sum()).find_merged_pairs(), [[IY, IH]]);
    assert_eq!(PhoneStatistics::from_bytes(&[1, 2, 3]), None);
}
