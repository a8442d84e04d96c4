//! Small dense neural networks: training and ONNX export.

pub mod autoencoder;
mod export;
mod matmul;
mod network;
mod trainer;

pub use export::{OutputActivation, to_onnx, to_onnx_after_softmax};
pub use matmul::matmul;
pub use network::{Batch, Dropout, Layer, Network};
pub use trainer::{OptimizerConfig, compute_logistic_loss, run_epoch};
