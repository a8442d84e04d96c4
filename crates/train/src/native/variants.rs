//! Native models with other senone counts or front ends, for comparison with the published results.

use accentor_engine::{
    acoustic::{FRAMES_PER_VECTOR, OnnxModel, UtteranceFeatures},
    decoder::{LexicalModel, StateTying, UNIT_COUNT},
    text::Transcript,
};
use anyhow::Result;
use half::f16;

use super::{
    MlpConfig, NativeModels,
    bootstrap::{
        BootstrapAlignment, FrameLabels, TIED_STATE_COUNT, bootstrap_alignment, compute_plp_frames,
        rebuild_forest,
    },
    gaussian::FEATURE_DIMENSION,
    run_viterbi_training,
};
use crate::{
    TrainingDatasets, TrainingOptions, Workspace, augmentation::AugmentedUtterance, map_with_progress, mlp,
};

/// The monophones with silence, followed by the sizes to which the trees are pruned.
pub const SENONE_COUNTS: [usize; 6] = [UNIT_COUNT, 180, 420, 1000, 1900, TIED_STATE_COUNT];
/// The trees are built on all the native speech, and the models are trained on every Nth utterance.
const UTTERANCE_STRIDE: usize = 10;
/// The PLP network's input context on each side of the frames that it classifies.
const CONTEXT_FRAMES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrontEnd {
    Encoder,
    Plp,
}

impl FrontEnd {
    /// The front end's part of a checkpoint name.
    pub fn name(self) -> &'static str {
        match self {
            FrontEnd::Encoder => "encoder",
            FrontEnd::Plp => "plp",
        }
    }

    pub fn extract_features(
        self,
        augmented: &AugmentedUtterance,
        workspace: &Workspace,
    ) -> Result<UtteranceFeatures> {
        let features = augmented.extract_features(workspace)?;
        if self == FrontEnd::Encoder {
            return Ok(features);
        }
        let frames = compute_plp_frames(augmented, &features)?;
        let stacked =
            itertools::iproduct!(0..features.vector_count(), 0..FRAMES_PER_VECTOR + 2 * CONTEXT_FRAMES)
                .map(|(vector, offset)| {
                    (FRAMES_PER_VECTOR * vector + offset).saturating_sub(CONTEXT_FRAMES).min(frames.len() - 1)
                })
                .flat_map(|frame| frames[frame][..FEATURE_DIMENSION].iter().copied().map(f16::from_f32))
                .collect();
        Ok(features.with_features(stacked))
    }
}

/// The training utterances and state tyings that the variants share.
pub struct VariantTrainer<'a> {
    workspace: &'a Workspace,
    front_end: FrontEnd,
    utterances: Vec<(UtteranceFeatures, Transcript)>,
    labels: Vec<Option<FrameLabels>>,
    /// One per entry of [`SENONE_COUNTS`].
    tyings: Vec<StateTying>,
}

impl<'a> VariantTrainer<'a> {
    pub fn prepare(workspace: &'a Workspace, front_end: FrontEnd) -> Result<Self> {
        let natives = TrainingDatasets::load(workspace, &TrainingOptions::FULL)?.natives_for_mlps;
        let augmented_utterances: Vec<AugmentedUtterance> =
            natives.iter().map(|utterance| AugmentedUtterance::for_native(utterance, workspace)).collect();
        let BootstrapAlignment { labels, .. } =
            bootstrap_alignment(workspace, &augmented_utterances, TrainingOptions::FULL.symbols.into())?;
        let tyings = workspace.load_or_compute("variant-tyings", || {
            let forest = rebuild_forest(workspace, &augmented_utterances, &labels)?;
            let tree_tyings =
                SENONE_COUNTS[1..].iter().map(|senone_count| forest.prune_to_tying(senone_count - 1));
            Ok([StateTying::new(|triphone, _| triphone.phone.index())]
                .into_iter()
                .chain(tree_tyings)
                .collect())
        })?;
        let (augmented_utterances, labels): (Vec<_>, _) =
            augmented_utterances.into_iter().zip(labels).step_by(UTTERANCE_STRIDE).unzip();
        let utterances = map_with_progress("Native features", &augmented_utterances, |augmented| {
            Ok((front_end.extract_features(augmented, workspace)?, augmented.utterance.parse_transcript()?))
        })?;
        Ok(VariantTrainer { workspace, front_end, utterances, labels, tyings })
    }

    pub fn compute_total_hours(&self) -> f32 {
        self.utterances.iter().map(|(features, _)| features.duration_seconds).sum::<f32>() / 3600.0
    }

    /// Trains the MLP and KL-HMM for one of [`SENONE_COUNTS`]. All variants have the same HMM states.
    pub fn train_variant(&self, senone_count: usize) -> Result<(OnnxModel, LexicalModel)> {
        let tying_index = SENONE_COUNTS
            .iter()
            .position(|&count| count == senone_count)
            .expect("senone_count is in SENONE_COUNTS");
        let name = &format!("variant-{}-{senone_count}", self.front_end.name());
        let config = match self.front_end {
            FrontEnd::Encoder => MlpConfig { name, ..MlpConfig::PRODUCTION },
            // Five layers including input and output. It has no pretrained encoder, so it trains for longer.
            FrontEnd::Plp => MlpConfig { name, hidden_sizes: &[512; 3], repeat_count: 3 },
        };
        let NativeModels { mlp, kl_hmm } = self.workspace.load_or_compute(name, || {
            let [state_tying, senone_tying] =
                [SENONE_COUNTS.len() - 1, tying_index].map(|tying_index| self.tyings[tying_index].clone());
            run_viterbi_training(
                self.workspace,
                &config,
                &self.utterances,
                BootstrapAlignment { state_tying, senone_tying, labels: self.labels.clone() },
            )
        })?;
        Ok((mlp::load_as_onnx(&mlp, kl_hmm.senone_count())?, kl_hmm))
    }
}
