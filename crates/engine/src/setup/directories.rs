//! The locations of the cache, data and offline download directories.

use std::{
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use directories::ProjectDirs;

/// Returns the directory for downloads and files derived from them. It is safe to delete.
pub fn get_cache_directory() -> PathBuf {
    resolve_directory("ACCENTOR_CACHE_DIR", ProjectDirs::cache_dir, "accentor-cache")
}

/// Returns the directory for learners, recordings and settings. It is the local one, so that Windows does not
/// copy recordings to a roaming profile.
pub fn get_data_directory() -> PathBuf {
    resolve_directory("ACCENTOR_DATA_DIR", ProjectDirs::data_local_dir, "accentor-data")
}

static OFFLINE_DIRECTORY: OnceLock<PathBuf> = OnceLock::new();

/// Sets the directory that is searched before downloading. Only the first call has an effect.
pub fn set_offline_directory(directory: PathBuf) {
    OFFLINE_DIRECTORY.get_or_init(|| directory);
}

/// Returns the directory of user-supplied files that would otherwise be downloaded.
pub(super) fn get_offline_directory() -> Option<PathBuf> {
    let configured = OFFLINE_DIRECTORY.get().cloned().or_else(|| read_env_path("ACCENTOR_DOWNLOADS_DIR"));
    configured.or_else(|| find_beside_executable("downloads"))
}

pub(super) fn find_beside_executable(name: &str) -> Option<PathBuf> {
    Some(env::current_exe().ok()?.with_file_name(name)).filter(|path| path.exists())
}

pub(super) fn read_env_path(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn resolve_directory(
    variable: &str,
    get_platform_default: fn(&ProjectDirs) -> &Path,
    fallback: &str,
) -> PathBuf {
    read_env_path(variable)
        .or_else(|| ProjectDirs::from("", "", "Accentor").map(|dirs| get_platform_default(&dirs).to_owned()))
        .unwrap_or_else(|| fallback.into())
}
