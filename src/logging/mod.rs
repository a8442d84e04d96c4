//! The log file, which holds no speech, text, name or path of the user's. See docs/privacy.md.
//!
//! [`accentor_engine::diagnostics`] says which field values are kept.

mod fields;
mod file;
mod layer;
#[cfg(test)]
mod tests;

use std::{
    env::consts::{ARCH, OS},
    panic,
    path::{Path, PathBuf},
};

use accentor_engine::{diagnostics::to_label, parallel::get_core_count, setup::get_cache_directory};
use tracing::{Level, Subscriber};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt};

use self::{file::LogFile, layer::LogLayer};

/// Sends this process's events and the locations of its panics to the log file in the cache directory.
pub fn start_logging() {
    let subscriber = build_subscriber(get_cache_directory().join("accentor.log"));
    if tracing::subscriber::set_global_default(subscriber).is_err() {
        return;
    }
    install_panic_hook();
    tracing::info!(
        name: "started",
        version = to_label(env!("CARGO_PKG_VERSION")),
        os = to_label(OS),
        arch = to_label(ARCH),
        core_count = get_core_count(),
    );
}

fn build_subscriber(path: PathBuf) -> impl Subscriber + Send + Sync {
    // A target matches by prefix, so this admits the workspace's crates and no dependency.
    let targets = Targets::new().with_target("accentor", Level::INFO);
    tracing_subscriber::registry().with(LogLayer(LogFile::new(path))).with(targets)
}

/// A panic's message can quote the input, so only its location is logged.
fn install_panic_hook() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if let Some(location) = info.location() {
            let file = to_label(strip_build_directory(location.file()));
            tracing::error!(name: "panicked", file, line = location.line());
        }
        previous_hook(info);
    }));
}

/// After `cargo install`, an absolute source path includes the user's home directory.
fn strip_build_directory(source_path: &str) -> &str {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    if !Path::new(source_path).has_root() {
        return source_path;
    }
    let in_registry = source_path.rsplit_once("registry/src/").or(source_path.rsplit_once(r"registry\src\"));
    match in_registry.and_then(|(_, path)| path.split_once(SEPARATORS)) {
        Some((_registry_name, package_path)) => package_path,
        None => source_path.rsplit(SEPARATORS).next().unwrap_or_default(),
    }
}
