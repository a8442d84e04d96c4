//! Native file dialogs.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
};

use accentor_engine::setup::Progress;
use directories::UserDirs;
use rfd::FileDialog;

use super::job::BoxError;
use crate::report::sanitise_file_stem;

/// Every method blocks, so call it from a job. If the user selects nothing, it cancels `progress` and fails.
pub trait FileDialogs: Send + Sync {
    fn pick_file(&self, title: &str, progress: &Progress) -> Result<PathBuf, BoxError>;

    fn pick_files(&self, title: &str, progress: &Progress) -> Result<Vec<PathBuf>, BoxError> {
        Ok(vec![self.pick_file(title, progress)?])
    }

    fn pick_directory(&self, title: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        self.pick_file(title, progress)
    }

    /// `stem` may be any text, such as a student's name.
    fn pick_save_path(&self, stem: &str, extension: &str, progress: &Progress) -> Result<PathBuf, BoxError>;
}

pub struct SystemDialogs;

/// False on Wayland, where winit delivers no dropped files. winit chooses Wayland by these variables.
fn is_drop_supported() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !(cfg!(target_os = "linux") && (is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET")))
}

fn make_missing_dialog_error() -> BoxError {
    let alternative = if is_drop_supported() { ", or drag the file onto Accentor" } else { "" };
    format!("This computer has no window for choosing files. Install zenity or xdg-desktop-portal-gtk{alternative}.").into()
}

impl FileDialogs for SystemDialogs {
    fn pick_file(&self, title: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        run_dialog(progress, || FileDialog::new().set_title(title).pick_file())?
            .ok_or_else(make_missing_dialog_error)
    }

    fn pick_files(&self, title: &str, progress: &Progress) -> Result<Vec<PathBuf>, BoxError> {
        run_dialog(progress, || {
            FileDialog::new().set_title(title).pick_files().filter(|paths| !paths.is_empty())
        })?
        .ok_or_else(make_missing_dialog_error)
    }

    fn pick_directory(&self, title: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        run_dialog(progress, || FileDialog::new().set_title(title).pick_folder())?
            .ok_or_else(make_missing_dialog_error)
    }

    /// Falls back to the downloads directory if no dialog is available, so the caller should show the path.
    fn pick_save_path(&self, stem: &str, extension: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        let stem = sanitise_file_stem(stem);
        match run_dialog(progress, || {
            FileDialog::new().set_file_name(format!("{stem}.{extension}")).save_file()
        })? {
            // Any other extension is kept as part of the stem, so that no other kind of file is replaced.
            Some(path) if path.extension().is_some_and(|chosen| chosen.eq_ignore_ascii_case(extension)) => {
                Ok(path)
            }
            Some(path) => Ok(find_unused_path(&path, extension)),
            None => {
                let user_directories =
                    UserDirs::new().ok_or("This account has no home folder to save in.")?;
                let directory = user_directories
                    .download_dir()
                    .filter(|directory| directory.is_dir())
                    .unwrap_or(user_directories.home_dir());
                Ok(find_unused_path(&directory.join(stem), extension))
            }
        }
    }
}

/// Appends `extension`, with a numeric suffix if that path exists: the user has not confirmed an overwrite.
fn find_unused_path(stem: &Path, extension: &str) -> PathBuf {
    let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!(" {number}")));
    let mut paths = suffixes.map(|suffix| {
        let mut name = stem.as_os_str().to_owned();
        name.push(format!("{suffix}.{extension}"));
        PathBuf::from(name)
    });
    paths.find(|path| !path.exists()).expect("the suffix sequence is infinite")
}

thread_local! {
    static HAS_DIALOG_FAILED: Cell<bool> = const { Cell::new(false) };
}

/// With neither a portal nor zenity, rfd returns `None` as it does for Cancel. The only difference is the
/// error that it logs on the calling thread.
struct DialogErrorLogger;

impl log::Log for DialogErrorLogger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Error && metadata.target() == "rfd::backend::xdg_desktop_portal"
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            HAS_DIALOG_FAILED.set(true);
        }
    }

    fn flush(&self) {}
}

/// `None` when no dialog could be shown.
fn run_dialog<T>(progress: &Progress, show: impl FnOnce() -> Option<T>) -> Result<Option<T>, BoxError> {
    if log::set_logger(&DialogErrorLogger).is_ok() {
        log::set_max_level(log::LevelFilter::Error);
    }
    let selection = show();
    if !HAS_DIALOG_FAILED.take() && selection.is_none() {
        progress.cancel();
    }
    if progress.is_cancelled() { Err("No file was chosen.".into()) } else { Ok(selection) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appended_extension_does_not_overwrite_existing_file() {
        let directory = tempfile::tempdir().unwrap();
        let stem = directory.path().join("7B");
        assert_eq!(find_unused_path(&stem, "csv"), directory.path().join("7B.csv"));
        std::fs::write(directory.path().join("7B.csv"), "").unwrap();
        assert_eq!(find_unused_path(&stem, "csv"), directory.path().join("7B 2.csv"));
    }
}
