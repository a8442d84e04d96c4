//! The evaluations reported in the docs, run through the production scoring path.

pub mod experts;
pub mod free_speech;
mod harness;
pub mod heatmap;
mod injected_errors;
pub mod lexical_models;
pub mod mergers;
pub mod minimal_pairs;
pub mod miscues;
pub mod model_reading;
pub mod natives;
pub mod passages;
mod plot;
pub mod robustness;
pub mod speakers;
pub mod statistics;
pub mod synthetic_errors;

pub use harness::EvaluationHarness;
