//! The checksum-verified download cache.
//!
//! A file is hashed once. A stamp file beside it then records its hash, size and modification time, and the
//! file is trusted while those match.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read},
    path::{Path, PathBuf},
    thread,
    time::{Duration, UNIX_EPOCH},
};

use sha2::{Digest, Sha256};

use super::{Progress, SetupError, get_cache_directory, map_file_error};

const STAMP_EXTENSION: &str = "verified";
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) fn get_download_cache_directory() -> PathBuf {
    get_cache_directory().join("downloads")
}

/// Forces every download to be rehashed at its next use, to detect corruption that preserved size and mtime.
pub fn invalidate_cache_stamps() {
    remove_stamps(&get_download_cache_directory());
}

fn list_stamps(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == STAMP_EXTENSION))
}

/// Lists the verified hub downloads, which excludes the ONNX Runtime library.
pub(super) fn list_verified_downloads() -> impl Iterator<Item = PathBuf> {
    let is_from_hub =
        |path: &PathBuf| path.file_name().is_some_and(|name| !name.to_string_lossy().contains("onnxruntime"));
    list_stamps(&get_download_cache_directory()).map(|stamp| stamp.with_extension("")).filter(is_from_hub)
}

pub(super) fn remove_stamps(directory: &Path) {
    for stamp in list_stamps(directory) {
        // Errors are ignored: a read-only cache could not be repaired anyway.
        let _ = fs::remove_file(stamp);
    }
}

pub(super) struct CachedFile<'a> {
    pub path: PathBuf,
    pub sha256: &'a str,
}

impl CachedFile<'_> {
    /// Calls `create` unless the file exists with the expected hash. `create` must verify what it writes.
    pub fn ensure_verified(
        &self,
        progress: &Progress,
        create: impl FnOnce() -> Result<(), SetupError>,
    ) -> Result<(), SetupError> {
        if self.has_valid_stamp() {
            return Ok(());
        }
        let _lock = self.acquire_lock(progress)?;
        if self.has_valid_stamp() {
            return Ok(());
        }
        if !has_hash(&self.path, self.sha256) {
            create()?;
        }
        let stamp = self.path.with_added_extension(STAMP_EXTENSION);
        self.compute_fingerprint().and_then(|text| fs::write(&stamp, text)).map_err(map_file_error(&stamp))
    }

    fn compute_fingerprint(&self) -> io::Result<String> {
        let metadata = fs::metadata(&self.path)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(format!("{} {} {}", self.sha256, metadata.len(), modified.as_nanos()))
    }

    fn has_valid_stamp(&self) -> bool {
        let stamp = fs::read_to_string(self.path.with_added_extension(STAMP_EXTENSION));
        matches!((stamp, self.compute_fingerprint()), (Ok(stamp), Ok(fingerprint)) if stamp == fingerprint)
    }

    /// The OS releases the lock when the file is closed, so a killed process leaves no stale lock.
    fn acquire_lock(&self, progress: &Progress) -> Result<File, SetupError> {
        let path = self.path.with_added_extension("lock");
        if let Some(directory) = path.parent() {
            fs::create_dir_all(directory).map_err(map_file_error(directory))?;
        }
        let file = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(&path)
            .map_err(map_file_error(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => progress.begin_stage("Waiting for another download", 0),
                Err(TryLockError::Error(error)) => return Err(map_file_error(&path)(error)),
            }
            progress.check_cancelled()?;
            thread::sleep(POLL_INTERVAL);
        }
    }
}

pub(super) fn has_hash(path: &Path, expected: &str) -> bool {
    File::open(path).and_then(compute_sha256).is_ok_and(|hash| hash == expected)
}

pub(super) fn compute_sha256(mut reader: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
