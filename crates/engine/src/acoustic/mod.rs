//! The acoustic front end: VAD, mel, PLP and pitch features, the Whisper encoder, senone posteriors and ASR.

mod asr;
mod encoder;
mod error;
mod features;
mod inference;
mod mel;
pub mod onnx;
pub mod pitch;
pub mod plp;
mod posteriors;
pub mod spectrum;
mod vad;

pub use asr::Transcriber;
pub(crate) use asr::segment_speech;
pub(crate) use encoder::HIDDEN_DIM;
pub use encoder::{ENCODER_DIM, Encoder, FRAMES_PER_VECTOR, Precision};
pub use error::{ModelDefect, ModelError};
pub use features::UtteranceFeatures;
pub use inference::{ModelSource, OnnxModel};
pub use posteriors::{DensePosteriors, NegLogProb, SparseFrame, TimedPosteriors};
