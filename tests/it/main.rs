//! The integration tests, as one binary so that they link once.

mod aligner;
mod command_line;
mod decoding;
#[cfg(target_os = "linux")]
mod desktop;
mod exports;
mod free_speech;
mod fuzz;
mod import;
mod import_names;
#[cfg(unix)]
mod logging;
mod long_reading;
mod material;
#[cfg(target_os = "linux")]
mod microphone;
mod profile;
mod recording_results;
mod snapshots;
mod speech;
mod spoken_errors;
mod student_ids;
mod text;
#[cfg(feature = "train")]
mod training;
#[cfg(target_os = "linux")]
mod virtual_desktop;
mod whole_files;

fn get_project_path(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
