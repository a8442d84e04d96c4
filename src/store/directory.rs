//! The data directory: its permissions, its lock and its scratch subdirectory.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
};

use super::StoreError;

const SCRATCH_NAME: &str = "accentor-scratch";

/// The system releases it when the process ends, however it ends.
pub(super) struct DirectoryLock(pub(super) File);

impl DirectoryLock {
    /// Also creates `directory`, makes it private, and removes the scratch data of a killed process.
    pub fn acquire(directory: &Path) -> Result<Self, StoreError> {
        let to_error = map_directory_error(directory);
        create_private_directory(directory).map_err(to_error)?;
        let file = File::create(directory.join("accentor.lock")).map_err(to_error)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::AlreadyOpen),
            Err(TryLockError::Error(source)) => return Err(to_error(source)),
        }
        _ = fs::remove_dir_all(directory.join(SCRATCH_NAME));
        Ok(DirectoryLock(file))
    }

    pub fn release(&self) {
        _ = self.0.unlock();
    }
}

impl Drop for DirectoryLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started holds a copy of the handle.
        self.release();
    }
}

/// Holds a second database during a restore or a rescue. Removed on drop, or by the next lock holder.
pub(super) struct ScratchDirectory(tempfile::TempDir);

impl ScratchDirectory {
    pub fn create(data_directory: &Path) -> io::Result<Self> {
        let parent = data_directory.join(SCRATCH_NAME);
        create_private_directory(&parent)?;
        tempfile::tempdir_in(parent).map(ScratchDirectory)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

pub(super) fn map_directory_error(directory: &Path) -> impl Fn(io::Error) -> StoreError + Copy {
    move |source| match source.kind() {
        io::ErrorKind::StorageFull => StoreError::DiskFull,
        _ => StoreError::Directory { path: directory.to_owned(), source },
    }
}

fn create_private_directory(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    restrict_to_owner(directory);
    Ok(())
}

/// Removes group and other permissions where the file system has them. A sticky directory, such as `/tmp`,
/// is shared by design and keeps its own. On Windows the user's profile is private already.
pub(super) fn restrict_to_owner(path: &Path) {
    #[cfg(unix)]
    if let Ok(metadata) = path.metadata() {
        use std::os::unix::fs::PermissionsExt;

        let mode = metadata.permissions().mode();
        if mode & 0o077 != 0 && mode & 0o1000 == 0 {
            _ = fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700));
        }
    }
    #[cfg(not(unix))]
    let _ = path;
}
