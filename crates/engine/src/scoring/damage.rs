//! Assesses a damaged file from its intact audio, so that the damage is not held against the reader.

use std::{ops::Range, sync::Arc};

use itertools::Itertools;

use super::{
    Assessment, Status, Warning, WarningKind, WordResult, WordStatus, assessment_builder::build_omitted_phone,
};
use crate::audio::{Audio, Damage, SAMPLE_RATE};

/// Codec frames overlap, so the audio this close to a gap is unreliable too.
const GAP_MARGIN_SECONDS: f32 = 0.03;
/// A word that is aligned this close to a gap may be incomplete.
const WORD_MARGIN_SECONDS: f32 = 0.06;
/// The pause that replaces a gap: enough for the aligner to skip words, too short to count as hesitation.
const SPLICE_PAUSE_SECONDS: f32 = 0.1;

pub(super) fn assess_with_damage<E>(
    audio: &Arc<Audio>,
    damage: &Damage,
    mut assess: impl FnMut(Arc<Audio>) -> Result<Assessment, E>,
) -> Result<Assessment, E> {
    let duration = audio.duration_seconds();
    let Some(description) = damage.describe(duration) else { return assess(audio.clone()) };
    let gaps = damage.gaps.iter().cloned().chain(damage.is_truncated.then_some(duration..duration));
    let gaps = merge_ranges(gaps.map(|gap| {
        // A hand-in file can state any range.
        let start = (gap.start - GAP_MARGIN_SECONDS).clamp(0.0, duration);
        start..(gap.end + GAP_MARGIN_SECONDS).clamp(start, duration)
    }));
    let mut assessment = assess_excluding(audio, gaps.clone(), &mut assess)?;
    // A fragment of a word would be graded as a mispronunciation, so fragments are excluded in a second pass.
    let fragments = (assessment.words.iter().filter_map(|word| Some(word.start?..word.end?)))
        .filter_map(|word| {
            let gap = gaps.iter().find(|gap| is_near(&word, gap))?;
            Some(word.start.min(gap.start)..word.end.max(gap.end))
        })
        .collect_vec();
    if !fragments.is_empty() {
        let second = assess_excluding(audio, merge_ranges(gaps.into_iter().chain(fragments)), &mut assess)?;
        if second.status == Status::Scored {
            assessment = second;
        }
    }
    flag_missing_words(&mut assessment);
    let consequence = if assessment.status == Status::Scored { " Words there are not counted." } else { "" };
    assessment.warnings.push(Warning { kind: WarningKind::DamagedFile, message: description + consequence });
    Ok(Assessment { damage: damage.clone(), ..assessment })
}

fn is_near(a: &Range<f32>, b: &Range<f32>) -> bool {
    a.start <= b.end + WORD_MARGIN_SECONDS && b.start <= a.end + WORD_MARGIN_SECONDS
}

fn merge_ranges(ranges: impl Iterator<Item = Range<f32>>) -> Vec<Range<f32>> {
    let sorted = ranges.sorted_by(|a, b| a.start.total_cmp(&b.start));
    sorted
        .coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) })
        .collect()
}

/// Assesses `audio` without the `excluded` ranges of seconds. The result has the times of `audio`.
fn assess_excluding<E>(
    audio: &Audio,
    excluded: Vec<Range<f32>>,
    assess: impl FnOnce(Arc<Audio>) -> Result<Assessment, E>,
) -> Result<Assessment, E> {
    let to_index = |seconds: f32| ((seconds * SAMPLE_RATE as f32) as usize).min(audio.samples.len());
    let (mut spliced, mut offset) = (Audio::default(), 0);
    // Pairs of a time in `spliced` and the same instant in `audio`.
    let mut anchors = vec![(0.0, 0.0)];
    for range in &excluded {
        let (start, end) = (to_index(range.start), to_index(range.end));
        spliced.samples.extend(&audio.samples[offset..start]);
        spliced.samples.resize(spliced.samples.len() + to_index(SPLICE_PAUSE_SECONDS).min(end - start), 0.0);
        anchors.push((spliced.duration_seconds(), range.end));
        offset = end;
    }
    spliced.samples.extend(&audio.samples[offset..]);
    let mut assessment = assess(Arc::new(spliced))?;
    let restore_time = |time: &mut f32| {
        let (spliced, original) = anchors[anchors.partition_point(|anchor| anchor.0 <= *time).max(1) - 1];
        *time += original - spliced;
    };
    for word in &mut assessment.words {
        let phone_times = word.phones.iter_mut().flat_map(|phone| [&mut phone.start, &mut phone.end]);
        phone_times.chain([&mut word.start, &mut word.end]).flatten().for_each(restore_time);
    }
    Ok(Assessment { seconds: audio.duration_seconds(), missing_audio: excluded, ..assessment })
}

/// Flags the words that fall in `assessment.missing_audio`, and takes them out of the completeness.
fn flag_missing_words(assessment: &mut Assessment) {
    let Assessment { words, missing_audio, scores, .. } = assessment;
    let is_in_gap = |word: &WordResult| {
        let middle = word.start.zip(word.end).map(|(start, end)| start.midpoint(end));
        middle.is_some_and(|middle| missing_audio.iter().any(|gap| gap.contains(&middle)))
    };
    words.retain(|word| word.status != WordStatus::Inserted || !is_in_gap(word));
    for word in words.iter_mut().filter(|word| is_in_gap(word)) {
        word.phones.iter_mut().for_each(|phone| *phone = build_omitted_phone(phone.to_stressed_phone()));
        (word.status, word.score, word.start, word.end) = (WordStatus::Omitted, Some(0.0), None, None);
        (word.added_sounds, word.misplaced_stress) = (Vec::new(), None);
    }
    let read = words.iter().positions(|word| word.status == WordStatus::Read).collect_vec();
    let neighbours = itertools::chain!([None], read.iter().copied().map(Some), [None]);
    for (previous, next) in neighbours.tuple_windows() {
        let start = previous.and_then(|index| words[index].end).unwrap_or(0.0);
        let end = next.and_then(|index| words[index].start).unwrap_or(f32::INFINITY);
        if missing_audio.iter().any(|gap| is_near(&(start..end), gap)) {
            let between = previous.map_or(0, |index| index + 1)..next.unwrap_or(words.len());
            words[between]
                .iter_mut()
                .for_each(|word| word.audio_missing = word.status == WordStatus::Omitted);
        }
    }
    if let Some(scores) = scores {
        let skipped_count = words.iter().filter(|word| word.is_skipped()).count();
        scores.completeness = 100.0 * read.len() as f32 / (read.len() + skipped_count).max(1) as f32;
    }
}
