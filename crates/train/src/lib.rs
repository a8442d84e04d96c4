//! Training recipes: from the corpora to the files in models/, and their [evaluation](evaluate). See
//! docs/training.md.

mod adapt;
pub mod augmentation;
pub mod channel;
pub mod corpora;
mod datasets;
pub mod error_injection;
pub mod evaluate;
pub mod g2p;
mod mlp;
mod model_set;
mod native;
mod neural;
mod ratings;
pub mod reference;
mod scoring;
pub mod speakers;
mod splice;
mod stable_hash;
pub mod synthetic;
pub mod text_independent;
mod workspace;

pub use datasets::{TrainingDatasets, TrainingOptions};
pub use model_set::train_scoring_models;
pub use workspace::{Workspace, map_with_progress, write_file};
