//! Bootstraps triphone alignments from a flat start, by Viterbi training of Gaussian HMMs on PLP features.

use accentor_engine::{
    acoustic::{UtteranceFeatures, plp::compute_plp},
    decoder::{Alignment, STATES_PER_PHONE, StateTying, Triphone},
    text::Transcript,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    gaussian::{self, DiagonalGaussian, GaussianStats, PlpFrame},
    tree::{DecisionForest, TreeStats},
};
use crate::{Workspace, augmentation::AugmentedUtterance, map_with_progress, stable_hash::format_cache_key};

pub const TIED_STATE_COUNT: usize = 2800;
const FLAT_START_ITERATIONS: usize = 10;
const FLAT_START_UTTERANCES: usize = 900;
/// Scales the log likelihoods: adjacent frames are correlated, so unscaled costs would exceed the beam.
const ACOUSTIC_SCALE: f32 = 0.35;

/// Each frame's triphone and HMM state position, or `None` for silence.
pub type FrameLabels = Vec<Option<(Triphone, usize)>>;

/// `None` if `alignment` has miscues, as when the search did not reach the end of the transcript.
pub fn extract_frame_labels(alignment: &Alignment, frame_count: usize) -> Option<FrameLabels> {
    let mut labels = vec![None; frame_count];
    for phone in alignment.phones() {
        phone
            .iter_frame_states()
            .for_each(|(frame, hmm_position)| labels[frame] = Some((phone.triphone, hmm_position)));
    }
    (!alignment.has_miscues()).then_some(labels)
}

pub fn get_tied_state(tying: &StateTying, label: Option<(Triphone, usize)>) -> usize {
    label.map_or(tying.silence_state(), |(triphone, hmm_position)| tying.get_state(triphone, hmm_position))
}

#[derive(Serialize, Deserialize)]
pub struct BootstrapAlignment {
    pub state_tying: StateTying,
    /// A coarser clustering from the same trees.
    pub senone_tying: StateTying,
    pub labels: Vec<Option<FrameLabels>>,
}

struct PlpUtterance {
    frames: Vec<PlpFrame>,
    transcript: Transcript,
}

/// The PLP features of the frames that remain in `features` after silence removal.
pub fn compute_plp_frames(
    augmented: &AugmentedUtterance,
    features: &UtteranceFeatures,
) -> Result<Vec<PlpFrame>> {
    Ok(gaussian::add_deltas_and_normalise(
        features.select_speech_rows(&compute_plp(&augmented.load_source_samples()?)),
    ))
}

fn load_plp_utterances(
    workspace: &Workspace,
    augmented_utterances: &[AugmentedUtterance],
) -> Result<Vec<PlpUtterance>> {
    map_with_progress("PLP features", augmented_utterances, |augmented| {
        let frames = compute_plp_frames(augmented, &augmented.extract_features(workspace)?)?;
        Ok(PlpUtterance { frames, transcript: augmented.utterance.parse_transcript()? })
    })
}

pub fn bootstrap_alignment(
    workspace: &Workspace,
    augmented_utterances: &[AugmentedUtterance],
    senone_count: usize,
) -> Result<BootstrapAlignment> {
    // Training and the evaluation of lexical models may pass different arguments.
    let utterance_keys: Vec<_> = augmented_utterances.iter().map(AugmentedUtterance::cache_key).collect();
    workspace.load_or_compute(&format_cache_key("bootstrap", (utterance_keys, senone_count)), || {
        train_from_flat_start(&load_plp_utterances(workspace, augmented_utterances)?, senone_count)
    })
}

/// Rebuilds the decision trees from bootstrap `labels`, for pruning to other leaf counts.
pub fn rebuild_forest(
    workspace: &Workspace,
    augmented_utterances: &[AugmentedUtterance],
    labels: &[Option<FrameLabels>],
) -> Result<DecisionForest> {
    let utterances = load_plp_utterances(workspace, augmented_utterances)?;
    Ok(DecisionForest::build(
        &accumulate_tree_stats(&utterances.iter().collect::<Vec<_>>(), labels),
        TIED_STATE_COUNT,
    ))
}

fn train_from_flat_start(utterances: &[PlpUtterance], senone_count: usize) -> Result<BootstrapAlignment> {
    let mut all: Vec<&PlpUtterance> = utterances.iter().collect();
    all.sort_by_key(|utterance| utterance.frames.len());
    all.retain(|utterance| !utterance.frames.is_empty());
    let shortest = &all[..FLAT_START_UTTERANCES.min(all.len())];

    let mut tying = StateTying::new_monophone();
    let mut labels: Vec<_> = shortest.iter().map(|utterance| Some(align_uniformly(utterance))).collect();
    for _ in 0..FLAT_START_ITERATIONS {
        labels = realign_utterances(shortest, &tying, &estimate_gaussians(shortest, &labels, &tying))?;
    }
    let all: Vec<&PlpUtterance> = utterances.iter().collect();
    labels = realign_utterances(&all, &tying, &estimate_gaussians(shortest, &labels, &tying))?;
    for _ in 0..2 {
        tying = DecisionForest::build(&accumulate_tree_stats(&all, &labels), TIED_STATE_COUNT / 2)
            .prune_to_tying(TIED_STATE_COUNT / 2);
        labels = realign_utterances(&all, &tying, &estimate_gaussians(&all, &labels, &tying))?;
    }
    let forest = DecisionForest::build(&accumulate_tree_stats(&all, &labels), TIED_STATE_COUNT);
    Ok(BootstrapAlignment {
        state_tying: forest.prune_to_tying(TIED_STATE_COUNT),
        senone_tying: forest.prune_to_tying(senone_count - 1),
        labels,
    })
}

/// The flat-start alignment: silence at both ends, and the other frames divided equally among the states.
fn align_uniformly(utterance: &PlpUtterance) -> FrameLabels {
    let phones: Vec<_> =
        utterance.transcript.iter_primary_words().flat_map(|word| &word.pronunciations[0]).collect();
    let margin = (utterance.frames.len() / 4).min(22);
    let speech = margin..utterance.frames.len() - margin;
    let label = |frame: usize| {
        let state = (frame - margin) * phones.len() * STATES_PER_PHONE / speech.len();
        (
            Triphone { left: None, phone: phones[state / STATES_PER_PHONE].phone, right: None },
            state % STATES_PER_PHONE,
        )
    };
    (0..utterance.frames.len()).map(|frame| speech.contains(&frame).then(|| label(frame))).collect()
}

fn iter_labelled_frames<'a>(
    utterances: &'a [&PlpUtterance],
    labels: &'a [Option<FrameLabels>],
) -> impl Iterator<Item = (&'a PlpFrame, &'a Option<(Triphone, usize)>)> {
    utterances
        .iter()
        .zip(labels)
        .flat_map(|(utterance, labels)| utterance.frames.iter().zip(labels.iter().flatten()))
}

fn estimate_gaussians(
    utterances: &[&PlpUtterance],
    labels: &[Option<FrameLabels>],
    tying: &StateTying,
) -> Vec<DiagonalGaussian> {
    let mut moments = vec![GaussianStats::default(); tying.state_count()];
    iter_labelled_frames(utterances, labels)
        .for_each(|(frame, &label)| moments[get_tied_state(tying, label)].accumulate(frame));
    moments.iter().map(GaussianStats::to_gaussian).collect()
}

fn accumulate_tree_stats(utterances: &[&PlpUtterance], labels: &[Option<FrameLabels>]) -> TreeStats {
    let mut tree_stats = TreeStats::new();
    for (frame, label) in iter_labelled_frames(utterances, labels) {
        if let Some(label) = label {
            tree_stats.entry(*label).or_default().accumulate(frame);
        }
    }
    tree_stats
}

fn realign_utterances(
    utterances: &[&PlpUtterance],
    tying: &StateTying,
    gaussians: &[DiagonalGaussian],
) -> Result<Vec<Option<FrameLabels>>> {
    map_with_progress("Gaussian alignments", utterances, |PlpUtterance { frames, transcript }| {
        let acoustic_cost =
            |frame: usize, state: usize| ACOUSTIC_SCALE * gaussians[state].compute_cost(&frames[frame]);
        Ok(extract_frame_labels(
            &Alignment::decode(transcript, tying, None, frames.len(), acoustic_cost),
            frames.len(),
        ))
    })
}
