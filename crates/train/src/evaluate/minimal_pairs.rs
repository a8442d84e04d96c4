//! Isolated words by native speakers, scored against their own text and against the other word of a minimal
//! pair.

use std::path::Path;

use accentor_engine::{
    scoring::{Assessment, Grade, PhoneResult, RecognizedPhone},
    table::{TableRow, read_table},
    text::{Phone, parse_pronunciation},
};
use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{
    harness::{EvaluationHarness, get_accent_score, score_features},
    statistics::{Proportion, median},
};
use crate::{augmentation::AugmentedUtterance, corpora::Utterance, map_with_progress};

struct MinimalPair {
    /// Its text is the spoken word, with its phones in braces.
    utterance: Utterance,
    group: &'static str,
    other_text: String,
    /// The position of the phone in which the two words differ.
    phone_index: usize,
    spoken_phone: Phone,
}

struct PairResult {
    own_text: Assessment,
    other_text: Assessment,
}

/// Hillenbrand's speaker IDs start with b, g, m or w, for boy, girl, man or woman.
fn get_group(file: &str, speaker: &str) -> &'static str {
    match (file.starts_with("hillenbrand/"), speaker.starts_with(['b', 'g'])) {
        (false, _) => "Consonants",
        (true, false) => "Adults' vowels",
        (true, true) => "Children's vowels",
    }
}

fn parse_pair(root: &Path, row: TableRow<7>) -> Result<MinimalPair> {
    if let Some(error) = row.error {
        bail!(error);
    }
    let [
        Some(file),
        Some(speaker),
        Some(word),
        Some(phones),
        Some(other_word),
        Some(other_phones),
        Some(index),
    ] = row.cells
    else {
        bail!("a cell is empty, or its column is missing");
    };
    let phone_index: usize = index.parse().with_context(|| format!("index {index} is not a number"))?;
    let pronunciation = parse_pronunciation(&phones)?;
    let spoken =
        pronunciation.get(phone_index).with_context(|| format!("{phones} has no phone at index {index}"))?;
    Ok(MinimalPair {
        group: get_group(&file, &speaker),
        utterance: Utterance {
            id: file.replace('/', "-"),
            speaker,
            path: root.join(file),
            text: format!("{word}{{{phones}}}"),
        },
        other_text: format!("{other_word}{{{other_phones}}}"),
        phone_index,
        spoken_phone: spoken.phone,
    })
}

/// Every second speaker, in the order of their IDs, is a development speaker.
fn load_pairs(harness: &EvaluationHarness) -> Result<Vec<MinimalPair>> {
    let root = harness.workspace.corpora.join("minimal-pairs");
    let table = root.join("pairs.tsv");
    let rows = read_table(
        &table,
        [&["file"], &["speaker"], &["word"], &["phones"], &["other_word"], &["other_phones"], &["index"]],
    )?;
    let parse_row = |row: TableRow<7>| {
        let line = row.line;
        parse_pair(&root, row).with_context(|| format!("line {line} of {}", table.display()))
    };
    let mut pairs: Vec<_> = rows.into_iter().map(parse_row).try_collect()?;
    let speakers = pairs.iter().map(|pair| pair.utterance.speaker.clone()).sorted().dedup();
    let development_speakers = speakers.step_by(2).collect_vec();
    pairs.retain(|pair| harness.includes_speaker(development_speakers.contains(&pair.utterance.speaker)));
    Ok(pairs)
}

pub fn report_minimal_pairs(harness: &EvaluationHarness) -> Result<()> {
    let (scorer, pairs) = (harness.load_production_scorer()?, load_pairs(harness)?);
    let results = map_with_progress("Minimal pairs", &pairs, |pair| {
        let features = AugmentedUtterance::clean(&pair.utterance).extract_features(&harness.workspace)?;
        let score_text = |text: &str| {
            let utterance = Utterance { text: text.to_owned(), ..pair.utterance.clone() };
            score_features(&scorer, &features, &utterance.parse_transcript()?)
        };
        Ok(PairResult {
            own_text: score_text(&pair.utterance.text)?,
            other_text: score_text(&pair.other_text)?,
        })
    })?;

    println!(
        "| Words | Own text: every phone good | Median accent | Other text: flagged | Flagged and named | Red | Median accent |"
    );
    println!("|---|---|---|---|---|---|---|");
    let groups = pairs.iter().zip(&results).into_group_map_by(|(pair, _)| pair.group);
    for (group, cases) in groups.into_iter().sorted_by_key(|(group, _)| *group) {
        let is_all_good = |assessment: &Assessment| {
            assessment.scores.is_some()
                && assessment.iter_read_phones().all(|phone| phone.grade == Grade::Good)
        };
        let all_good: Proportion = cases.iter().map(|(_, result)| is_all_good(&result.own_text)).collect();
        // A rejected recording has no phones, so it counts as a miss.
        let count_where = |predicate: fn(&PhoneResult, Phone) -> bool| -> Proportion {
            let test_case = |(pair, result): &(&MinimalPair, &PairResult)| {
                let phone = result.other_text.iter_read_phones().nth(pair.phone_index);
                phone.is_some_and(|phone| predicate(phone, pair.spoken_phone))
            };
            cases.iter().map(test_case).collect()
        };
        let flagged = count_where(|phone, _| phone.grade != Grade::Good);
        let named = count_where(|phone, spoken| phone.heard == Some(RecognizedPhone::Phone(spoken)));
        let red = count_where(|phone, _| phone.grade == Grade::Wrong);
        let own_accent = median(cases.iter().map(|(_, result)| get_accent_score(&result.own_text)));
        let other_accent = median(cases.iter().map(|(_, result)| get_accent_score(&result.other_text)));
        println!(
            "| {group} | {all_good} | {own_accent:.0} | {flagged} | {named} | {red} | {other_accent:.0} |"
        );
    }
    Ok(())
}
