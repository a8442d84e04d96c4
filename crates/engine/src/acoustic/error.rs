//! Errors from loading or running a model.

use std::{convert::Infallible, io, path::PathBuf};

use crate::setup::SetupError;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("The model file {name} is damaged or belongs to another version of Accentor: {cause}")]
    Damaged { name: String, cause: ModelDefect },
    #[error("The model file {} cannot be used: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl ModelError {
    pub fn damaged(name: &str, cause: impl Into<ModelDefect>) -> Self {
        ModelError::Damaged { name: name.to_owned(), cause: cause.into() }
    }
}

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
pub enum ModelDefect {
    #[error("it does not match its checksum in manifest.json")]
    ChecksumMismatch,
    #[error("its tables do not fit together")]
    InconsistentTables,
    #[error("`accentor train origin` makes a new one")]
    OutdatedOriginFormat,
    #[error("{tensor} is not made of 32-bit floats")]
    TensorType { tensor: String },
    #[error("its output is not a number")]
    NanOutput,
    #[error("its output has the wrong size")]
    OutputSize,
    #[error(transparent)]
    Shape(#[from] ndarray::ShapeError),
    #[error(transparent)]
    Runtime(#[from] ort::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Postcard(#[from] postcard::DeserializerError<postcard::UnexpectedEnd, Infallible>),
    #[error(transparent)]
    Protobuf(#[from] prost::DecodeError),
    #[error(transparent)]
    Safetensors(#[from] safetensors::SafeTensorError),
}
