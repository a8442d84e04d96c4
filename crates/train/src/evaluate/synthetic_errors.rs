//! Detection of errors spoken by a TTS voice that is not used in training, with substitutions in
//! unseen words.

use std::collections::HashSet;

use accentor_engine::{
    text::{Phone, iter_dictionary},
    tts::Speaker,
};
use anyhow::Result;

use super::{
    harness::{EvaluationHarness, score_features},
    injected_errors::{DetectionResult, InjectedErrorKind, inject_error, print_detection_results},
};
use crate::{
    TrainingDatasets, TrainingOptions,
    error_injection::{FixedSide, Mispronunciation},
    g2p::strip_stress,
    map_with_progress,
    synthetic::{LazySynthesizer, SyntheticUtterance},
};

pub fn report_synthetic_errors(harness: &EvaluationHarness) -> Result<()> {
    let (scorer, synthesizer) = (harness.load_production_scorer()?, LazySynthesizer::new(Speaker::John));
    let real_words: HashSet<Vec<Phone>> = iter_dictionary()
        .flat_map(|(_, variants)| variants)
        .map(|pronunciation| strip_stress(&pronunciation))
        .collect();
    let datasets = TrainingDatasets::load(&harness.workspace, &TrainingOptions::FULL)?;
    let training_words = datasets.synthetic_for_mlps.iter().chain(&datasets.synthetic_for_scoring);
    let training_words: HashSet<Vec<Phone>> = training_words
        .flat_map(|sentence| sentence.mispronunciations.iter().flatten())
        .map(|mispronunciation| strip_stress(&mispronunciation.canonical))
        .collect();

    let kinds = [
        InjectedErrorKind::Confusion,
        InjectedErrorKind::DroppedSound,
        InjectedErrorKind::Confusion,
        InjectedErrorKind::AddedSound,
        InjectedErrorKind::Confusion,
        InjectedErrorKind::Stress,
        InjectedErrorKind::Confusion,
    ];
    let cases: Vec<_> = harness.load_natives()?.into_iter().zip(kinds.into_iter().cycle()).collect();
    let results = map_with_progress("Synthetic errors", &cases, |(utterance, kind)| {
        let mut sentence = SyntheticUtterance::without_errors(utterance)?;
        let words: Vec<_> = sentence
            .canonical
            .iter_primary_words()
            .map(|word| word.pronunciations[0].clone())
            .enumerate()
            .collect();
        let is_unseen = |mispronunciation: &Mispronunciation| {
            *kind != InjectedErrorKind::Confusion
                || !real_words.contains(&strip_stress(&mispronunciation.spoken))
                    && !training_words.contains(&strip_stress(&mispronunciation.canonical))
                    && !mispronunciation.is_unstressed_vowel_substitution()
        };
        let rng = &mut harness.workspace.create_rng(("spoken", &utterance.id));
        let Some((token, mispronunciation)) =
            inject_error(*kind, &words, FixedSide::Canonical, is_unseen, rng)
        else {
            return Ok(None);
        };
        sentence.mispronunciations[token] = Some(mispronunciation.clone());
        let assessment = score_features(
            &scorer,
            &sentence.extract_features(&synthesizer, &harness.workspace)?,
            &sentence.canonical,
        )?;
        Ok(Some(DetectionResult::new(
            *kind,
            mispronunciation,
            &sentence.canonical.tokens[token].span,
            &assessment,
        )))
    })?;
    print_detection_results(&results.into_iter().flatten().collect::<Vec<_>>());
    Ok(())
}
