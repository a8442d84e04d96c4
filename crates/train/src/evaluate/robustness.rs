//! Channel robustness: the change in the accent score when a recording is degraded.

use anyhow::Result;

use super::{
    harness::{EvaluationHarness, get_accent_score, score_features},
    statistics::mean,
};
use crate::{augmentation::AugmentedUtterance, channel::Channel, map_with_progress};

const CONDITIONS: [(&str, Channel); 6] = [
    ("quiet", Channel::Quiet(24.0)),
    ("narrow", Channel::Narrow),
    ("opus", Channel::Opus(16_000)),
    ("noise", Channel::Noise { decibels_down: 20.0, tilt: 1.0 }),
    ("room", Channel::Room { echoes: 4, cutoff_hz: 200.0 }),
    ("silence", Channel::Silence(3)),
];
/// Selects two of each speaker's twenty sentences.
const SENTENCE_STRIDE: usize = 10;

pub fn report_robustness(harness: &EvaluationHarness) -> Result<()> {
    let (learners, scorers) = harness.load_learners()?;
    let sample: Vec<_> = learners.iter().step_by(SENTENCE_STRIDE).collect();
    let score_changes = map_with_progress("Conditions", &sample, |learner| {
        let (utterance, transcript) = (&learner.utterance, learner.utterance.parse_transcript()?);
        let compute_score = |augmented: AugmentedUtterance| {
            anyhow::Ok(get_accent_score(&score_features(
                scorers.get_scorer(learner),
                &augmented.extract_features(&harness.workspace)?,
                &transcript,
            )?))
        };
        let clean = compute_score(AugmentedUtterance::clean(utterance))?;
        let compute_change = |&(name, channel)| {
            Ok(compute_score(AugmentedUtterance::with_channels(utterance, name, &[channel]))? - clean)
        };
        CONDITIONS.iter().map(compute_change).collect::<Result<Vec<f32>>>()
    })?;
    println!("| Condition, on {} readings | Mean move | Mean signed move |\n|---|---|---|", sample.len());
    for (index, (name, _)) in CONDITIONS.iter().enumerate() {
        let score_changes = || score_changes.iter().map(|score_changes| score_changes[index]);
        println!("| {name} | {:.2} | {:+.2} |", mean(score_changes().map(f32::abs)), mean(score_changes()));
    }
    Ok(())
}
