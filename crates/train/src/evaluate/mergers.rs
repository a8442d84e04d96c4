//! Merger detection on TTS speech with injected phone mergers.

use accentor_engine::{
    acoustic::UtteranceFeatures,
    audio::{self, Audio},
    profile::{CONFUSABLE_PAIRS, MIN_COUNT_FOR_MERGER, Profile},
    text::{Accent, Phone, Transcript},
    tts::{LengthScale, Speaker},
};
use anyhow::Result;
use itertools::Itertools;

use super::{harness::EvaluationHarness, statistics::Proportion};
use crate::{
    Workspace, map_with_progress,
    reference::{compute_phone_statistics, select_covering_transcripts},
    stable_hash::format_cache_key,
    synthetic::LazySynthesizer,
};

/// Slightly above the minimum for a decision, since a deleted phone is not counted.
const MIN_PHONE_OCCURRENCES: usize = MIN_COUNT_FOR_MERGER as usize + 5;

/// For each pair, synthesizes a few of `sentences` with the second phone substituted for the first.
pub fn report_mergers(harness: &EvaluationHarness, sentences: &[&str]) -> Result<()> {
    let (scorer, synthesizer) = (harness.load_production_scorer()?, LazySynthesizer::new(Speaker::Ljspeech));
    let transcripts = sentences.iter().map(|sentence| Transcript::parse(sentence, Accent::American));
    let transcripts: Vec<Transcript> = transcripts.try_collect()?;
    let build_profile = |phones: &[Phone], merger: Option<[Phone; 2]>| {
        let statistics = select_covering_transcripts(&transcripts, phones, MIN_PHONE_OCCURRENCES)
            .into_iter()
            .map(|index| {
                let (audio, features) =
                    synthesize_with_merger(&transcripts[index], merger, &synthesizer, &harness.workspace)?;
                compute_phone_statistics(&scorer, &audio, &features, &transcripts[index])
            });
        anyhow::Ok(Profile::new(&statistics.sum::<Result<_>>()?))
    };
    let profiles =
        map_with_progress("Injected mergers", &CONFUSABLE_PAIRS, |&pair| build_profile(&pair, Some(pair)))?;
    let (testable, untestable): (Vec<_>, Vec<_>) = CONFUSABLE_PAIRS
        .into_iter()
        .zip(profiles)
        .partition(|(pair, profile)| profile.has_enough_occurrences(*pair));
    let (detected, missed): (Vec<_>, Vec<_>) =
        testable.into_iter().partition(|(pair, profile)| profile.find_merged_pairs().contains(pair));
    let false_alarm_rate: Proportion =
        detected.iter().map(|(_, profile)| profile.find_merged_pairs().len() > 1).collect();
    for (outcome, cases) in [("Found", detected), ("Missed", missed), ("Too little speech", untestable)] {
        println!(
            "{outcome}: {} [{}]",
            cases.len(),
            cases.iter().map(|([a, b], _)| format!("{a}-{b}")).format(" ")
        );
    }
    println!("Another pair was named beside {false_alarm_rate} found");
    let control_profile = build_profile(&[Phone::IY, Phone::IH, Phone::TH, Phone::S], None)?;
    let checked_count =
        CONFUSABLE_PAIRS.into_iter().filter(|&pair| control_profile.has_enough_occurrences(pair)).count();
    println!(
        "With none injected, of {checked_count} pairs checked: {:?}",
        control_profile.find_merged_pairs()
    );
    Ok(())
}

fn synthesize_with_merger(
    transcript: &Transcript,
    merger: Option<[Phone; 2]>,
    synthesizer: &LazySynthesizer,
    workspace: &Workspace,
) -> Result<(Audio, UtteranceFeatures)> {
    let mut words = transcript.iter_primary_words().map(|word| word.pronunciations[0].clone()).collect_vec();
    if let Some([original, substitute]) = merger {
        words
            .iter_mut()
            .flatten()
            .filter(|stressed_phone| stressed_phone.phone == original)
            .for_each(|stressed_phone| stressed_phone.phone = substitute);
    }
    let cache_key = format_cache_key("merger", &words);
    let wav = workspace.load_or_compute(&cache_key, || {
        Ok(audio::encode_wav(&synthesizer.synthesize(&words, LengthScale::NORMAL)?))
    })?;
    let audio = audio::decode_wav(&wav)?;
    let features = workspace.load_or_extract_features(&cache_key, || Ok(audio.clone()))?;
    Ok((audio, features))
}
