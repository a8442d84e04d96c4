//! Evaluates `reference_distance`, with one US native's reading of the archive's paragraph as the reference.

use accentor_engine::scoring::compare_readings;
use anyhow::Result;
use itertools::Itertools;

use super::{
    harness::{EvaluationHarness, score_features},
    statistics::{Proportion, auc, median},
};
use crate::{augmentation::AugmentedUtterance, corpora::ArchiveSpeaker, map_with_progress};

/// The result depends on the reference speaker, so it is reported for each of the first few US natives.
const REFERENCE_COUNT: usize = 3;

struct ComparisonResult {
    distance: f32,
    differing_word_count: usize,
    word_count: usize,
}

pub fn report_model_reading(harness: &EvaluationHarness) -> Result<()> {
    let (scorer, mut speakers) = (harness.load_production_scorer()?, harness.load_archive_speakers()?);
    let extract_features = |speaker: &ArchiveSpeaker| {
        AugmentedUtterance::clean(&speaker.utterance).extract_features(&harness.workspace)
    };
    let reference_speakers =
        speakers.extract_if(.., |speaker| speaker.is_us_native()).take(REFERENCE_COUNT).collect_vec();
    let references = map_with_progress("Models", &reference_speakers, |speaker| {
        Ok(scorer.acoustic_models.compute_native_posteriors(&extract_features(speaker)?)?)
    })?;
    let results = map_with_progress("Readings", &speakers, |speaker| {
        let features = extract_features(speaker)?;
        let posteriors = scorer.acoustic_models.compute_native_posteriors(&features)?;
        let assessment = score_features(&scorer, &features, &speaker.utterance.parse_transcript()?)?;
        let results =
            references.iter().map(|reference| compare_readings(&posteriors, reference)).map(|comparison| {
                ComparisonResult {
                    distance: comparison.as_ref().map_or(f32::MAX, |comparison| comparison.distance),
                    differing_word_count: comparison
                        .map_or(0, |comparison| comparison.find_differing_words(&assessment).len()),
                    word_count: assessment.words.len(),
                }
            });
        Ok(results.collect_vec())
    })?;
    println!(
        "| Model | AUC | US natives: median distance | Words marked | Learners: median distance | Words marked |"
    );
    println!("|---|---|---|---|---|---|");
    for (reference_index, speaker) in reference_speakers.iter().enumerate() {
        let [(natives, native_cells), (learners, learner_cells)] = [true, false].map(|is_native| {
            let group =
                speakers.iter().zip(&results).filter(|(speaker, _)| speaker.is_us_native() == is_native);
            let group = group.map(|(_, results)| &results[reference_index]).collect_vec();
            let flagged_rate = Proportion {
                positive_count: group.iter().map(|result| result.differing_word_count).sum(),
                total_count: group.iter().map(|result| result.word_count).sum(),
            };
            let distances = group.iter().map(|result| result.distance).collect_vec();
            let cells = format!("{:.2}, of {} | {flagged_rate}", median(distances.clone()), distances.len());
            (distances, cells)
        });
        println!(
            "| {} | {:.3} | {native_cells} | {learner_cells} |",
            speaker.utterance.id,
            auc(&learners, &natives)
        );
    }
    Ok(())
}
