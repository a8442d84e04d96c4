//! Miscue detection: scores learners against transcripts with a word added, a word removed, or another text.

use accentor_engine::scoring::{Assessment, Status, Strictness, WordStatus};
use anyhow::Result;
use rand::prelude::*;

use super::{harness::EvaluationHarness, statistics::Proportion};
use crate::{augmentation::AugmentedUtterance, corpora::Utterance, map_with_progress};

/// Thresholds on the experts' total rating, from 0 to 10.
const MIN_GOOD_RATING: f32 = 8.0;
const MAX_WEAK_RATING: f32 = 4.0;
const MIN_WORD_LETTERS: usize = 3;

#[derive(Default)]
struct MiscueResult {
    total_rating: f32,
    is_rejected: bool,
    has_miscue: bool,
    omission_detected: Option<bool>,
    insertion_detected: Option<bool>,
    mismatch_rejected: Option<bool>,
}

pub fn report_miscues(harness: &EvaluationHarness) -> Result<()> {
    let (learners, scorers) = harness.load_learners()?;
    let is_long = |word: &&str| word.len() >= MIN_WORD_LETTERS;
    let outcomes = map_with_progress("Altered texts", &learners, |learner| {
        let (scorer, utterance) = (scorers.get_scorer(learner), &learner.utterance);
        let features = AugmentedUtterance::clean(utterance).extract_features(&harness.workspace)?;
        let posteriors = scorer.acoustic_models.compute_posteriors(&features)?;
        let score_against = |words: &[&str]| -> Result<Assessment> {
            let transcript = Utterance { text: words.join(" "), ..utterance.clone() }.parse_transcript()?;
            Ok(scorer.score_utterance(&posteriors, &transcript, Strictness::Normal)?)
        };
        let words: Vec<&str> = utterance.text.split_whitespace().collect();
        let unaltered = score_against(&words)?;
        let mut outcome = MiscueResult {
            total_rating: learner.ratings.total,
            is_rejected: unaltered.status != Status::Scored,
            has_miscue: unaltered.words.iter().any(|word| word.status != WordStatus::Read),
            ..MiscueResult::default()
        };
        if learner.ratings.total < MIN_GOOD_RATING {
            return Ok(outcome);
        }
        let rng = &mut harness.workspace.create_rng(("miscues", &utterance.id));
        let others = learners.iter().filter(|other| other.utterance.text != utterance.text);
        let other: Vec<&str> =
            others.choose(rng).map_or(Vec::new(), |other| other.utterance.text.split_whitespace().collect());
        outcome.mismatch_rejected = Some(score_against(&other)?.status != Status::Scored);
        if let Some(unspoken_word) =
            other.into_iter().filter(is_long).filter(|word| !words.contains(word)).choose(rng)
        {
            let (before, after) = words.split_at(rng.random_range(0..=words.len()));
            let result = score_against(&[before, &[unspoken_word], after].concat())?;
            let mut omitted = result.words.iter().filter(|word| word.status == WordStatus::Omitted);
            outcome.omission_detected =
                Some(omitted.any(|word| word.text.eq_ignore_ascii_case(unspoken_word)));
        }
        if let Some(removed_index) =
            (0..words.len()).filter(|&index| words.len() > 2 && is_long(&words[index])).choose(rng)
        {
            let result = score_against(&[&words[..removed_index], &words[removed_index + 1..]].concat())?;
            outcome.insertion_detected =
                Some(result.words.iter().any(|word| word.status == WordStatus::Inserted));
        }
        Ok(outcome)
    })?;
    let print_row = |name: &str, get_case: fn(&MiscueResult) -> Option<bool>| {
        println!("| {name} | {} |", outcomes.iter().filter_map(get_case).collect::<Proportion>())
    };
    println!("| Case | Share |\n|---|---|");
    print_row("Omission found", |outcome| outcome.omission_detected);
    print_row("Insertion found", |outcome| outcome.insertion_detected);
    print_row("Another sentence refused", |outcome| outcome.mismatch_rejected);
    print_row("A miscue in a good, unaltered reading", |outcome| {
        (outcome.total_rating >= MIN_GOOD_RATING).then_some(outcome.has_miscue)
    });
    print_row("A miscue in a weak reading", |outcome| {
        (outcome.total_rating <= MAX_WEAK_RATING).then_some(outcome.has_miscue)
    });
    print_row("A weak reading refused", |outcome| {
        (outcome.total_rating <= MAX_WEAK_RATING).then_some(outcome.is_rejected)
    });
    print_row("Any reading refused", |outcome| Some(outcome.is_rejected));
    Ok(())
}
