//! First-run downloads of models and ONNX Runtime, and the application's directories.
//!
//! This module is the product's only use of the network.

mod atomic_file;
mod cache;
mod directories;
mod download;
mod export;
mod progress;
mod revisions;
mod runtime;
mod whisper;

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

pub use atomic_file::{write_atomically, write_atomically_with};
pub use cache::invalidate_cache_stamps;
pub use directories::{get_cache_directory, get_data_directory, set_offline_directory};
pub(crate) use download::{HubFile, fetch_file};
pub use export::export_downloads;
pub use progress::{Progress, ProgressState};
pub(crate) use revisions::remove_earlier_revisions;
pub use runtime::RuntimeError;
pub(crate) use runtime::load_runtime;
pub use whisper::fetch_whisper;
pub(crate) use whisper::{
    WHISPER_CHECKSUMS, load_encoder_weights, load_whisper_vocabulary, load_whisper_weights,
};

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("The download was cancelled.")]
    Cancelled,
    #[error(
        "Could not download {description} ({cause}). Connect to the internet and try again; this is needed only \
         once. To stay offline, run `accentor setup --export FOLDER` on a connected computer, or get \
         {origin} there, and then `accentor setup --from FOLDER` here."
    )]
    Offline { description: &'static str, origin: String, cause: String },
    #[error("Could not download {description}: {url} answered with HTTP status {status}. Try again later.")]
    HttpStatus { description: &'static str, url: String, status: u16, retry_after: Option<Duration> },
    #[error(
        "{origin} is damaged or is not {description}: its SHA-256 is not the expected one. Get it again."
    )]
    HashMismatch { description: &'static str, origin: String },
    #[error("Could not use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("ONNX Runtime is not available: {0}. ORT_DYLIB_PATH can name its library, version 1.23.2.")]
    Runtime(#[from] RuntimeError),
}

fn map_file_error(path: &Path) -> impl Fn(io::Error) -> SetupError {
    move |source| SetupError::File { path: path.to_owned(), source }
}
