//! The training data of the scoring models, and its split between the MLPs and the scoring networks.

use anyhow::Result;
use rand::prelude::*;

use super::{
    Workspace,
    corpora::{self, LearnerUtterance, Utterance},
    synthetic::SyntheticUtterance,
};

const SYNTHETIC_MLP_UTTERANCES: usize = 1100;
const SYNTHETIC_SCORING_UTTERANCES: usize = 900;

#[derive(Clone, Debug, clap::Args)]
pub struct TrainingOptions {
    /// The number of senones (latent symbols)
    #[arg(long, default_value_t = Self::FULL.symbols, value_parser = clap::value_parser!(u16).range(118..=2800))]
    pub symbols: u16,
    /// Use only every Nth utterance, for a quick run
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub every: u16,
}

impl TrainingOptions {
    pub const FULL: TrainingOptions = TrainingOptions { symbols: 1000, every: 1 };
}

/// The scoring networks must be trained on posteriors of speech that the MLPs were not trained on. So native
/// and synthetic utterances are split between the two, and learners are cross-fitted by fold.
pub struct TrainingDatasets {
    pub natives_for_mlps: Vec<Utterance>,
    pub natives_for_scoring: Vec<Utterance>,
    pub synthetic_for_mlps: Vec<SyntheticUtterance>,
    pub synthetic_for_scoring: Vec<SyntheticUtterance>,
    pub learners: Vec<LearnerUtterance>,
}

impl TrainingDatasets {
    pub fn load(workspace: &Workspace, options: &TrainingOptions) -> Result<Self> {
        let stride = usize::from(options.every);
        let natives = corpora::load_librispeech(&workspace.corpora)?.training;
        let mut texts: Vec<&Utterance> = natives.iter().collect();
        texts.shuffle(&mut workspace.create_rng("synthetic texts"));
        let build_synthetic = |skip: usize, count: usize| -> Result<_> {
            texts
                .iter()
                .skip(skip)
                .take(count / stride)
                .map(|utterance| SyntheticUtterance::for_training(utterance, workspace))
                .collect()
        };
        let is_for_scoring =
            |utterance: &Utterance| workspace.create_rng(("split", &utterance.id)).random_bool(0.15);
        let (natives_for_scoring, natives_for_mlps) =
            natives.iter().step_by(stride).cloned().partition(is_for_scoring);
        Ok(TrainingDatasets {
            natives_for_mlps,
            natives_for_scoring,
            synthetic_for_mlps: build_synthetic(0, SYNTHETIC_MLP_UTTERANCES)?,
            synthetic_for_scoring: build_synthetic(SYNTHETIC_MLP_UTTERANCES, SYNTHETIC_SCORING_UTTERANCES)?,
            learners: corpora::load_speechocean(&workspace.corpora, "train")?
                .into_iter()
                .step_by(stride)
                .collect(),
        })
    }
}
