//! Trains the native MLP and the KL-HMM on native speech only.

mod bootstrap;
mod gaussian;
mod kl_hmm;
mod tree;
pub mod variants;

use std::sync::Mutex;

use accentor_engine::{
    acoustic::{DensePosteriors, UtteranceFeatures},
    decoder::{Alignment, LexicalModel, StateTying},
    text::Transcript,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::{
    bootstrap::{BootstrapAlignment, FrameLabels, bootstrap_alignment, extract_frame_labels, get_tied_state},
    kl_hmm::KlHmmAccumulator,
};
use super::{
    Workspace, augmentation::AugmentedUtterance, corpora::Utterance, map_with_progress, mlp, neural::Network,
};

#[derive(Serialize, Deserialize)]
pub struct NativeModels {
    pub mlp: Network,
    pub kl_hmm: LexicalModel,
}

/// The learning rate range of each MLP epoch. The speech is realigned after every epoch.
const EPOCH_LEARNING_RATES: [std::ops::Range<f32>; 2] = [1.5e-3..7e-4, 7e-4..0.0];

/// An MLP's architecture and training length.
struct MlpConfig<'a> {
    /// The prefix of its checkpoint names.
    name: &'a str,
    hidden_sizes: &'a [usize],
    /// How many times each example occurs in an epoch.
    repeat_count: usize,
}

impl MlpConfig<'_> {
    const PRODUCTION: MlpConfig<'static> =
        MlpConfig { name: "native", hidden_sizes: &[512, 384], repeat_count: 1 };
}

pub fn train_native_models(
    workspace: &Workspace,
    senone_count: usize,
    utterances: &[Utterance],
) -> Result<NativeModels> {
    workspace.load_or_compute(MlpConfig::PRODUCTION.name, || {
        let augmented_utterances: Vec<AugmentedUtterance> =
            utterances.iter().map(|utterance| AugmentedUtterance::for_native(utterance, workspace)).collect();
        let loaded = map_with_progress("Native features", &augmented_utterances, |augmented| {
            Ok((augmented.extract_features(workspace)?, augmented.utterance.parse_transcript()?))
        })?;
        run_viterbi_training(
            workspace,
            &MlpConfig::PRODUCTION,
            &loaded,
            bootstrap_alignment(workspace, &augmented_utterances, senone_count)?,
        )
    })
}

fn run_viterbi_training(
    workspace: &Workspace,
    config: &MlpConfig,
    utterances: &[(UtteranceFeatures, Transcript)],
    initial_alignment: BootstrapAlignment,
) -> Result<NativeModels> {
    let BootstrapAlignment { state_tying, senone_tying, mut labels } = initial_alignment;
    let mut models: Option<NativeModels> = None;
    for (epoch, learning_rates) in EPOCH_LEARNING_RATES.into_iter().enumerate() {
        let aligned_count = labels.iter().flatten().count();
        eprintln!(
            "{aligned_count} of {} utterances are aligned, to {} states",
            labels.len(),
            state_tying.state_count()
        );
        let mlp = workspace.load_or_compute(&format!("{}-pass-{epoch}", config.name), || {
            let rng = &mut workspace.create_rng(("native MLP", epoch));
            let examples: Vec<_> = (utterances.iter().zip(&labels))
                .filter_map(|((features, _), labels)| Some((features, labels.as_ref()?)))
                .flat_map(|(features, labels)| {
                    mlp::collect_examples(features, |frame| {
                        Some(get_tied_state(&senone_tying, labels[frame]))
                    })
                })
                .collect();
            let mut network = models.as_ref().map_or_else(
                || mlp::initialise_network(&examples, config.hidden_sizes, senone_tying.state_count(), rng),
                |models| models.mlp.clone(),
            );
            mlp::train_epoch(&mut network, examples.repeat(config.repeat_count), learning_rates, rng);
            Ok(network)
        })?;
        let onnx = mlp::load_as_onnx(&mlp, senone_tying.state_count())?;

        // One Viterbi EM iteration. The first has no KL-HMM yet, and aligns with the
        // deterministic lexical model.
        let kl_hmm = models.map(|models| models.kl_hmm);
        let accumulator = Mutex::new(KlHmmAccumulator::new(&state_tying, &senone_tying));
        labels = map_with_progress("Realignment", utterances, |(features, transcript)| {
            let posteriors = DensePosteriors::infer(&onnx, senone_tying.state_count(), features)?;
            let labels = realign_utterance(features, transcript, &posteriors, kl_hmm.as_ref(), &senone_tying);
            if let Some(labels) = &labels {
                accumulator.lock().expect("the accumulator mutex is not poisoned").accumulate(
                    &state_tying,
                    labels,
                    &posteriors,
                );
            }
            Ok(labels)
        })?;
        models = Some(NativeModels {
            mlp,
            kl_hmm: accumulator.into_inner()?.estimate_model(&state_tying, &senone_tying),
        });
    }
    Ok(models.expect("at least one epoch ran"))
}

fn realign_utterance(
    features: &UtteranceFeatures,
    transcript: &Transcript,
    posteriors: &DensePosteriors,
    kl_hmm: Option<&LexicalModel>,
    senone_tying: &StateTying,
) -> Option<FrameLabels> {
    let frame_count = features.frame_count();
    let alignment = match kl_hmm {
        Some(model) => model.align(transcript, &posteriors.to_sparse(), None),
        None => Alignment::decode(transcript, senone_tying, None, frame_count, |frame, senone| {
            posteriors.get_frame(frame)[senone].to_nats()
        }),
    };
    extract_frame_labels(&alignment, frame_count)
}
