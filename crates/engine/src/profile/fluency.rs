//! Baseline speaker features: durations, pauses, miscue rates, word length and prosodic variability.

use itertools::Itertools;

use super::MeanAccumulator;
use crate::{
    acoustic::UtteranceFeatures,
    decoder::{AlignedPhone, Alignment, AlignmentItem, STATES_PER_PHONE},
    text::Stress,
};

pub(super) const FLUENCY_FEATURE_DIM: usize = 15;
/// Shorter gaps between words are stop closures, not pauses.
const MIN_PAUSE_SECONDS: f32 = 0.2;

pub(super) fn extract_fluency_features(
    features: &UtteranceFeatures,
    alignment: &Alignment,
) -> [MeanAccumulator; FLUENCY_FEATURE_DIM] {
    let (vowels, consonants): (Vec<_>, Vec<_>) =
        alignment.phones().partition(|phone| phone.stressed_phone.phone.is_vowel());
    let (unstressed, stressed): (Vec<_>, Vec<_>) =
        vowels.iter().copied().partition(|vowel| vowel.stressed_phone.stress == Some(Stress::Unstressed));
    let get_log_duration = |phone: &&AlignedPhone| (phone.frames().len() as f32).ln();
    let get_peak_level =
        |phone: &&AlignedPhone| features.levels_db[phone.frames()].iter().copied().fold(f32::MIN, f32::max);
    let get_mean_log_pitch = |phone: &&AlignedPhone| {
        let octaves = MeanAccumulator::from_values(
            features.pitch_hz[phone.frames()].iter().flatten().map(|hertz| hertz.log2()),
        );
        (octaves.count > 0.0).then(|| octaves.sum / octaves.count)
    };
    let times = alignment.read_words().map(|word| features.get_time_range(&word.frames()));
    let gaps = times.tuple_windows().map(|(word, next)| next.start - word.end).collect_vec();
    let compute_item_rate = |is_counted: fn(&AlignmentItem) -> bool| {
        MeanAccumulator::from_values(alignment.items.iter().map(|item| f32::from(is_counted(item))))
    };
    [
        MeanAccumulator::from_values(stressed.iter().map(get_log_duration)),
        MeanAccumulator::from_values(unstressed.iter().map(get_log_duration)),
        MeanAccumulator::from_values(consonants.iter().map(get_log_duration)),
        MeanAccumulator::from_values(
            alignment.phones().map(|phone| f32::from(phone.frames().len() == STATES_PER_PHONE)),
        ),
        MeanAccumulator::from_values(gaps.iter().map(|&gap| f32::from(gap > MIN_PAUSE_SECONDS))),
        MeanAccumulator::from_values(gaps.iter().map(|&gap| f32::from(gap > 3.0 * MIN_PAUSE_SECONDS))),
        MeanAccumulator::from_values(gaps.iter().map(|&gap| (gap / MIN_PAUSE_SECONDS).ln_1p())),
        compute_item_rate(|item| matches!(item, AlignmentItem::Omitted(_))),
        compute_item_rate(|item| matches!(item, AlignmentItem::Inserted { .. })),
        MeanAccumulator::from_values(alignment.read_words().map(|word| word.phones.len() as f32)),
        MeanAccumulator::from_values(alignment.read_words().map(|word| {
            f32::from(
                word.iter_stressed_phones().filter(|stressed_phone| stressed_phone.phone.is_vowel()).count()
                    > 1,
            )
        })),
        compute_mean_absolute_delta(vowels.iter().map(get_log_duration)),
        compute_mean_absolute_delta(consonants.iter().map(get_log_duration)),
        compute_mean_absolute_delta(vowels.iter().map(get_peak_level)),
        compute_mean_absolute_delta(vowels.iter().filter_map(get_mean_log_pitch)),
    ]
}

/// Accumulates the absolute differences between consecutive values.
fn compute_mean_absolute_delta(values: impl Iterator<Item = f32>) -> MeanAccumulator {
    MeanAccumulator::from_values(values.tuple_windows().map(|(a, b)| (b - a).abs()))
}
