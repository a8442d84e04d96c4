//! Estimates the native reference for phone distances, which a learner's heatmap is compared with.

use std::cmp::Reverse;

use accentor_engine::{
    acoustic::UtteranceFeatures,
    audio::Audio,
    profile::{NativeReference, PhoneStatistics, Profile},
    scoring::{ModelFiles, PronunciationScorer, Strictness},
    text::{Phone, Transcript},
};
use anyhow::Result;
use itertools::Itertools;

use super::{
    Workspace,
    augmentation::AugmentedUtterance,
    corpora::{self, Utterance},
    map_with_progress,
};

/// Each speaker's sample contains every phone this many times, where their utterances allow it.
const MIN_PHONE_OCCURRENCES: usize = 6;

pub fn train_native_reference(workspace: &Workspace) -> Result<()> {
    let scorer = PronunciationScorer::load(&ModelFiles::from_environment(), 1)?;
    let profiles = map_with_progress("Native speakers", &sample_speaker_utterances(workspace)?, |sample| {
        let augmented_utterances =
            sample.iter().map(|utterance| AugmentedUtterance::for_native(utterance, workspace));
        let statistics =
            augmented_utterances.map(|augmented| measure_utterance(&scorer, &augmented, workspace));
        Ok(Profile::new(&statistics.sum::<Result<_>>()?))
    })?;
    workspace.save_model("reference.bin", &postcard::to_vec(&NativeReference::from_profiles(&profiles))?)
}

/// A subset of each training speaker's utterances that covers all phones.
fn sample_speaker_utterances(workspace: &Workspace) -> Result<Vec<Vec<Utterance>>> {
    let natives = corpora::load_librispeech(&workspace.corpora)?.training;
    let select_utterances = |utterances: &[Utterance]| {
        let transcripts: Vec<Transcript> =
            utterances.iter().map(Utterance::parse_transcript).try_collect()?;
        Ok(select_covering_transcripts(&transcripts, &Phone::ALL, MIN_PHONE_OCCURRENCES)
            .into_iter()
            .map(|index| utterances[index].clone())
            .collect())
    };
    natives.chunk_by(|a, b| a.speaker == b.speaker).map(select_utterances).collect()
}

/// The channel effects apply to the alignment only: the phones are measured in the audio without them.
pub fn measure_utterance(
    scorer: &PronunciationScorer,
    augmented: &AugmentedUtterance,
    workspace: &Workspace,
) -> Result<PhoneStatistics> {
    compute_phone_statistics(
        scorer,
        &Audio { samples: augmented.load_source_samples()? },
        &augmented.extract_features(workspace)?,
        &augmented.utterance.parse_transcript()?,
    )
}

pub fn compute_phone_statistics(
    scorer: &PronunciationScorer,
    audio: &Audio,
    features: &UtteranceFeatures,
    transcript: &Transcript,
) -> Result<PhoneStatistics> {
    let assessment = scorer.score_utterance(
        &scorer.acoustic_models.compute_posteriors(features)?,
        transcript,
        Strictness::Normal,
    )?;
    Ok(PhoneStatistics::extract(audio, &assessment))
}

/// Greedy set cover: the indices of `transcripts` that together contain each of `phones` `min_occurrences`
/// times, or as often as possible.
pub fn select_covering_transcripts(
    transcripts: &[Transcript],
    phones: &[Phone],
    min_occurrences: usize,
) -> Vec<usize> {
    let count_phones = |transcript: &Transcript| {
        let stressed_phones = transcript.iter_primary_words().flat_map(|word| &word.pronunciations[0]);
        let counts = stressed_phones.map(|stressed_phone| stressed_phone.phone).counts();
        phones.iter().map(|phone| counts.get(phone).copied().unwrap_or(0)).collect_vec()
    };
    let mut unused = transcripts.iter().map(count_phones).enumerate().collect_vec();
    let (mut missing, mut selected) = (vec![min_occurrences; phones.len()], Vec::new());
    loop {
        let gains =
            unused.iter().map(|(_, counts)| counts.iter().zip(&missing).map(|(&a, &b)| a.min(b)).sum());
        let best = gains.enumerate().min_by_key(|&(_, gain): &(_, usize)| Reverse(gain));
        let Some((best, 1..)) = best else { return selected };
        let (index, counts) = unused.remove(best);
        missing.iter_mut().zip(counts).for_each(|(missing, count)| *missing = missing.saturating_sub(count));
        selected.push(index);
    }
}

#[cfg(test)]
mod tests {
    use accentor_engine::text::Accent;

    use super::*;

    #[test]
    fn selects_greedily_until_coverage_stops_improving() {
        let transcripts = ["no", "thin", "thick thin", "beige", "thumb"];
        let transcripts = transcripts.map(|text| Transcript::parse(text, Accent::American).unwrap());
        assert_eq!(select_covering_transcripts(&transcripts, &[Phone::TH, Phone::ZH], 3), [2, 1, 3]);
    }
}
