//! `accentor train`.

use accentor_train::{self as train, TrainingOptions, Workspace};

use super::{CommandResult, train_origin::CustomCorpusArgs};

#[derive(clap::Subcommand)]
pub enum TrainCommand {
    /// Train the MLPs, the lexical model and the scoring networks
    Scoring {
        #[command(flatten)]
        workspace: Workspace,
        #[command(flatten)]
        options: TrainingOptions,
    },
    /// Train the speaker-level grade, and the models of first language, country and the map
    Speakers(Workspace),
    /// Train the models of first language, country and the map on speakers of your own
    Origin(CustomCorpusArgs),
    /// Measure the distances between native speakers' phones
    Reference(Workspace),
    /// Fit the score from sound alone, which free speech uses
    Impression(Workspace),
    /// Train the spelling-to-sound model on the dictionary, and print its accuracy
    Spelling {
        #[arg(long, default_value = "models/spelling.bin")]
        out: std::path::PathBuf,
    },
}

impl TrainCommand {
    pub(super) fn run(self) -> CommandResult {
        let result = match self {
            TrainCommand::Spelling { out } => {
                train::g2p::train_g2p(&out).map(|accuracy| println!("{accuracy}"))
            }
            TrainCommand::Speakers(workspace) => train::speakers::train_speaker_models(&workspace),
            TrainCommand::Origin(speakers) => speakers.train_model(),
            TrainCommand::Impression(workspace) => {
                train::text_independent::train_text_independent_scorer(&workspace)
            }
            TrainCommand::Reference(workspace) => train::reference::train_native_reference(&workspace),
            TrainCommand::Scoring { workspace, options } => train::train_scoring_models(&workspace, &options),
        };
        Ok(result.map_err(|error| format!("{error:#}"))?)
    }
}
