//! Pronunciation scoring: audio and a transcript in, an [`Assessment`] out. Start at [`assess`].
//!
//! The stages are acoustic model inference, forced alignment, goodness of pronunciation (GOP) and other
//! phone features, utterance verification, and the scorer and mispronunciation detector networks.

pub mod acoustic_models;
mod assessment;
mod assessment_builder;
mod assessor;
mod channels;
mod damage;
mod distances;
#[cfg(any(test, feature = "fixtures"))]
pub mod fixtures;
mod forced_alignment;
mod free_speech;
mod gop;
mod grading;
pub mod model_files;
mod model_pair;
mod model_version;
pub mod outputs;
pub mod phone_features;
mod pronunciation_scorer;
mod prosody;
mod reference;
mod request;
mod same_reading;
pub mod segments;
mod stream;
mod text_independent;
mod trace;
pub mod utterance_verification;

pub use assessment::*;
pub use assessor::{Assessor, UtteranceScorer};
pub use free_speech::{HypothesisVerifier, build_free_speech_result};
pub use model_files::ModelFiles;
pub use model_pair::ModelPair;
pub use pronunciation_scorer::PronunciationScorer;
pub use reference::{ReferenceMatch, compare_readings};
pub use request::{AssessError, AssessmentRequest, AssessmentResult, AudioSource, assess};
pub use stream::{AssessmentStream, StreamTask};
pub use text_independent::TextIndependentScorer;
pub use trace::{PipelineTrace, Template, Trellis};
