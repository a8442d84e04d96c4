//! Reliability and validity of the phone distances on real speakers.

use accentor_engine::{
    profile::{CONFUSABLE_PAIRS, PhoneStatistics, Profile, iter_phone_pairs},
    scoring::PronunciationScorer,
    text::Phone,
};
use anyhow::Result;
use itertools::Itertools;

use super::{
    harness::EvaluationHarness,
    statistics::{Proportion, auc, median, pearson},
};
use crate::{
    augmentation::AugmentedUtterance,
    corpora::{ArchiveSpeaker, Utterance},
    map_with_progress,
    reference::measure_utterance,
};

/// Every Nth learner is evaluated.
const LEARNER_STRIDE: usize = 2;

/// The statistics of each recording of one speaker.
type SpeakerStatistics = Vec<PhoneStatistics>;
/// The value that one heatmap view shows for a phone pair.
type DistanceMetric = fn(&Profile, Phone, Phone) -> Option<f32>;

pub fn report_heatmap(harness: &EvaluationHarness) -> Result<()> {
    let production_scorer = harness.load_production_scorer()?;
    let measure = |scorer: &PronunciationScorer, utterance: &Utterance| {
        measure_utterance(scorer, &AugmentedUtterance::clean(utterance), &harness.workspace)
    };

    let natives = harness.load_natives()?;
    let natives = natives.chunk_by(|a, b| a.speaker == b.speaker).collect_vec();
    let natives: Vec<SpeakerStatistics> = map_with_progress("Natives", &natives, |utterances| {
        utterances.iter().map(|utterance| measure(&production_scorer, utterance)).collect()
    })?;
    print_split_half_reliability("LibriSpeech natives", &natives);
    // The app reports mergers after every recording, so each recording can cause a false alarm.
    let cumulative_profiles = |speaker: &SpeakerStatistics| {
        (1..=speaker.len()).map(|count| build_profile(&speaker[..count])).collect_vec()
    };
    print_false_alarms(natives.iter().map(cumulative_profiles));

    let (learners, scorers) = harness.load_learners()?;
    let learners = learners
        .chunk_by(|a, b| a.utterance.speaker == b.utterance.speaker)
        .step_by(LEARNER_STRIDE)
        .collect_vec();
    let learners: Vec<SpeakerStatistics> = map_with_progress("Learners", &learners, |sentences| {
        sentences.iter().map(|learner| measure(scorers.get_scorer(learner), &learner.utterance)).collect()
    })?;
    print_split_half_reliability("speechocean762 learners", &learners);

    let mut speakers = harness.load_archive_speakers()?;
    speakers.retain(|speaker| speaker.is_us_native() || speaker.language == "spanish");
    let distances = map_with_progress("Speech Accent Archive", &speakers, |speaker| {
        Ok(Profile::new(&measure(&production_scorer, &speaker.utterance)?)
            .get_relative_distance(Phone::IY, Phone::IH))
    })?;
    println!("{} speakers have no IY-IH distance", distances.iter().filter(|entry| entry.is_none()).count());
    let select_distances = |is_member: &dyn Fn(&ArchiveSpeaker) -> bool| {
        speakers
            .iter()
            .zip(&distances)
            .filter(|entry| is_member(entry.0))
            .filter_map(|entry| *entry.1)
            .collect_vec()
    };
    let natives = select_distances(&ArchiveSpeaker::is_us_native);
    for (name, onset_ages) in
        [("any age", 0.0..f32::MAX), ("up to 10", 0.0..10.5), ("over 10", 10.5..f32::MAX)]
    {
        let spanish =
            select_distances(&|speaker| !speaker.is_us_native() && onset_ages.contains(&speaker.onset_age));
        println!(
            "IY-IH tells {} US natives from {} Spanish speakers who began English at {name} with AUC {:.3}",
            natives.len(),
            spanish.len(),
            auc(&natives, &spanish),
        );
    }
    Ok(())
}

fn build_profile(recordings: &[PhoneStatistics]) -> Profile {
    Profile::new(&recordings.iter().cloned().sum())
}

/// `speakers` has one profile for each prefix of a speaker's recordings.
fn print_false_alarms(speakers: impl Iterator<Item = Vec<Profile>>) {
    let summarise = |profiles: Vec<Profile>| {
        let checked = CONFUSABLE_PAIRS
            .iter()
            .filter(|&&pair| profiles.iter().any(|profile| profile.has_enough_occurrences(pair)));
        (profiles.iter().flat_map(Profile::find_merged_pairs).unique().collect_vec(), checked.count() as f32)
    };
    let (reported_pairs, checked): (Vec<_>, Vec<_>) = speakers.map(summarise).unzip();
    let false_alarm_rate: Proportion = reported_pairs.iter().map(|pairs| !pairs.is_empty()).collect();
    let counts = reported_pairs.concat().into_iter().sorted().dedup_with_count().sorted().rev();
    println!(
        "  {false_alarm_rate} told of a merger after any reading, with a median of {} pairs checked [{}]",
        median(checked),
        counts.map(|(count, [a, b])| format!("{a}-{b} {count}")).format(", "),
    );
}

/// Compares the first half of each speaker's recordings with every speaker's second half.
fn print_split_half_reliability(name: &str, speakers: &[SpeakerStatistics]) {
    let halves = speakers
        .iter()
        .map(|recordings| recordings.split_at(recordings.len() / 2))
        .map(|(a, b)| (build_profile(a), build_profile(b)));
    let (first_halves, second_halves): (Vec<_>, Vec<_>) = halves.unzip();
    println!(
        "{name}: {} speakers, a median of {:.0} s of speech in a half",
        speakers.len(),
        median(first_halves.iter().map(Profile::speech_seconds))
    );
    let metrics: [(&str, DistanceMetric); 2] =
        [("Yours", Profile::get_relative_distance), ("Difference", Profile::get_ratio_to_native)];
    for (metric_name, metric) in metrics {
        let correlate = |first: &Profile, second: &Profile| {
            pearson(
                iter_phone_pairs()
                    .filter_map(|[a, b]| Some((metric(first, a, b)?.ln(), metric(second, a, b)?.ln()))),
            ) as f32
        };
        let rows = first_halves
            .iter()
            .map(|first| second_halves.iter().map(|second| correlate(first, second)).collect_vec());
        let (same_speaker, others): (Vec<f32>, Vec<Vec<f32>>) =
            rows.enumerate().map(|(same_speaker, mut row)| (row.remove(same_speaker), row)).unzip();
        let nearest: Proportion = same_speaker
            .iter()
            .zip(&others)
            .map(|(same_speaker, others)| others.iter().all(|other| other < same_speaker))
            .collect();
        println!(
            "  {metric_name}: median r {:.3} with the speaker's other half, {:.3} with another speaker's; their own is the nearest for {nearest}",
            median(same_speaker),
            median(others.concat()),
        );
    }
}
