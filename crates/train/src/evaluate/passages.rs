//! Long-form alignment: each learner's sentences are concatenated, so every word's true line is known.

use std::ops::Range;

use accentor_engine::{
    acoustic::UtteranceFeatures,
    audio::Audio,
    scoring::{PronunciationScorer, WordStatus},
    text::{Accent, Transcript},
};
use anyhow::Result;
use itertools::{Itertools, iproduct};

use super::{
    harness::{EvaluationHarness, score_features},
    statistics::{Proportion, mean},
};
use crate::{
    augmentation::AugmentedUtterance, corpora::LearnerUtterance, map_with_progress,
    stable_hash::format_cache_key,
};

/// A reader whose mean total rating (0 to 10) is below this is weak.
const WEAK_RATING_THRESHOLD: f64 = 5.0;
const SKIPPED_LINES: [usize; 5] = [3, 9, 10, 11, 12];

pub fn report_passages(harness: &EvaluationHarness) -> Result<()> {
    let (learners, scorers) = harness.load_learners()?;
    let readers = learners.iter().into_group_map_by(|learner| &learner.utterance.speaker);
    let readers = readers.into_values().sorted_by_key(|lines| &lines[0].utterance.id).collect_vec();
    println!("| Words in their own line, or omitted with it | Weak readers | Others |\n|---|---|---|");
    for (name, skipped) in
        [("Every line is read", &[][..]), ("Five lines of twenty are skipped", &SKIPPED_LINES)]
    {
        let word_results = map_with_progress(name, &readers, |lines| {
            check_word_alignment(harness, scorers.get_scorer(lines[0]), lines, skipped)
        })?;
        let [weak, others] = [true, false].map(|is_weak| {
            let group = readers.iter().zip(&word_results);
            let group = group.filter(|(lines, _)| {
                (mean(lines.iter().map(|line| line.ratings.total)) < WEAK_RATING_THRESHOLD) == is_weak
            });
            group.flat_map(|(_, word_results)| word_results.iter().copied()).collect::<Proportion>()
        });
        println!("| {name} | {weak} | {others} |");
    }
    let pairs: Vec<(_, _)> = readers.iter().circular_tuple_windows().collect();
    let rejections = map_with_progress("Other texts", &pairs, |(lines, other)| {
        check_rejections(harness, scorers.get_scorer(lines[0]), lines, other)
    })?;
    println!("\n| Refused | Share |\n|---|---|");
    let cases = [
        "A passage, with its text",
        "A passage, with another",
        "Its first line alone, with its text",
        "That line, with another passage",
    ];
    for (index, case) in cases.into_iter().enumerate() {
        println!(
            "| {case} | {} |",
            rejections.iter().map(|rejections| rejections[index]).collect::<Proportion>()
        );
    }
    Ok(())
}

struct ConcatenatedPassage {
    transcript: Transcript,
    /// Each line's end offset in the text, in bytes, and its time range, in seconds.
    lines: Vec<(usize, Range<f32>)>,
    features: UtteranceFeatures,
}

fn format_passage(lines: &[&LearnerUtterance]) -> String {
    lines.iter().map(|line| format!("{}.\n", line.utterance.text)).collect()
}

impl ConcatenatedPassage {
    fn concatenate(
        harness: &EvaluationHarness,
        lines: &[&LearnerUtterance],
        skipped: &[usize],
    ) -> Result<Self> {
        let (mut audio, mut line_spans) = (Audio::default(), Vec::new());
        for (line_index, line) in lines.iter().enumerate() {
            let start = audio.duration_seconds();
            if !skipped.contains(&line_index) {
                audio.samples.extend(line.utterance.load_audio()?.samples);
            }
            line_spans.push((format_passage(&lines[..=line_index]).len(), start..audio.duration_seconds()));
        }
        let utterance_ids: Vec<_> = lines.iter().map(|line| &line.utterance.id).collect();
        let cache_key = format_cache_key("passage", (utterance_ids, skipped));
        let (transcript, features) = (
            Transcript::parse(&format_passage(lines), Accent::American)?,
            harness.workspace.load_or_extract_features(&cache_key, || Ok(audio))?,
        );
        Ok(ConcatenatedPassage { transcript, lines: line_spans, features })
    }
}

fn check_rejections(
    harness: &EvaluationHarness,
    scorer: &PronunciationScorer,
    lines: &[&LearnerUtterance],
    other: &[&LearnerUtterance],
) -> Result<Vec<bool>> {
    let passage = ConcatenatedPassage::concatenate(harness, lines, &[])?;
    let first_line_features =
        AugmentedUtterance::clean(&lines[0].utterance).extract_features(&harness.workspace)?;
    let other = Transcript::parse(&format_passage(other), Accent::American)?;
    let cases = iproduct!([&passage.features, &first_line_features], [&passage.transcript, &other]);
    cases
        .map(|(features, transcript)| Ok(score_features(scorer, features, transcript)?.scores.is_none()))
        .collect()
}

/// For each word, whether it was aligned within its own line, or marked omitted if that line was skipped.
fn check_word_alignment(
    harness: &EvaluationHarness,
    scorer: &PronunciationScorer,
    lines: &[&LearnerUtterance],
    skipped: &[usize],
) -> Result<Vec<bool>> {
    let ConcatenatedPassage { transcript, lines: line_spans, features } =
        ConcatenatedPassage::concatenate(harness, lines, skipped)?;
    let result = score_features(scorer, &features, &transcript)?;
    if result.scores.is_none() {
        return Ok(vec![false; transcript.tokens.len()]);
    }
    let word_results = result.words.iter().filter_map(|word| {
        let byte_offset = word.span.as_ref()?.start;
        let (_, seconds) = line_spans.iter().find(|(end, _)| byte_offset < *end)?;
        Some(match word.status {
            WordStatus::Read => seconds.contains(&f32::midpoint(word.start?, word.end?)),
            _ => seconds.is_empty(),
        })
    });
    Ok(word_results.collect())
}
