//! Writing a file so that either the old one or the whole new one is left, even if the process is killed.
//!
//! On Linux the data goes to an unnamed file (`O_TMPFILE`), which the kernel frees with the process. Other
//! systems, and file systems such as FAT and NFS, need a named temporary file. That one is visible and
//! private, and if it is abandoned, the next write to its directory removes it.

#[cfg(test)]
mod tests;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use tempfile::NamedTempFile;

const TEMPORARY_EXTENSION: &str = "accentor-partial";

/// Creates the parent directory if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically_with(path, |mut file| file.write_all(bytes))
}

/// Like [`write_atomically`], but `write` streams the contents, which need not fit in memory.
pub fn write_atomically_with<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(directory)?;
    #[cfg(target_os = "linux")]
    match create_unnamed_file(directory) {
        Ok(file) => fill_unnamed_file(&file, directory, path, write)?,
        Err(_) => fill_named_file(directory, path, write)?,
    }
    #[cfg(not(target_os = "linux"))]
    fill_named_file(directory, path, write)?;
    // The new name survives a power cut only once its directory is on the disk. Windows and a write-only
    // drop directory let nobody open the directory, but the file is saved all the same.
    _ = File::open(directory).and_then(|directory| directory.sync_all());
    Ok(())
}

/// `tempfile::tempfile_in` does not say whether its file can be linked, and ignores the umask.
#[cfg(target_os = "linux")]
fn create_unnamed_file(directory: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, open};

    // Linking the file needs procfs.
    fs::metadata("/proc/self/fd")?;
    Ok(open(directory, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o666))?.into())
}

#[cfg(target_os = "linux")]
fn fill_unnamed_file<E: From<io::Error>>(
    file: &File,
    directory: &Path,
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    write(file)?;
    if let Ok(existing) = fs::metadata(path) {
        _ = file.set_permissions(existing.permissions());
    }
    file.sync_all()?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |target: &Path| Ok(linkat(CWD, &source, CWD, target, AtFlags::SYMLINK_FOLLOW)?);
    let linked: io::Result<()> = link(path);
    match linked {
        // A link cannot replace a file.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            _ = file.try_lock();
            create_temporary_name(directory, link)?.persist(path).map_err(|error| error.error)?;
        }
        result => result?,
    }
    // Btrfs ignores a sync of a file that has no name.
    Ok(file.sync_all()?)
}

fn fill_named_file<E: From<io::Error>>(
    directory: &Path,
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    // Created as any new file is, so that the umask decides the final permissions.
    let temporary = create_temporary_name(directory, |path| File::create_new(path))?;
    let file = temporary.as_file();
    let permissions = fs::metadata(path).or_else(|_| file.metadata())?.permissions();
    // Some file systems keep no permissions or locks.
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    _ = file.try_lock();
    write(file)?;
    file.sync_all()?;
    _ = file.set_permissions(permissions);
    temporary.persist(path).map_err(io::Error::from)?;
    Ok(())
}

fn create_temporary_name<T>(
    directory: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    remove_abandoned_files(directory);
    tempfile::Builder::new().prefix("").suffix(&format!(".{TEMPORARY_EXTENSION}")).make_in(directory, create)
}

/// A writer locks its file before the first byte, so one that has data and no lock has no writer.
fn remove_abandoned_files(directory: &Path) {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in
        paths.filter(|path| path.extension().is_some_and(|extension| extension == TEMPORARY_EXTENSION))
    {
        let has_data = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
        if has_data && File::open(&path).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            _ = fs::remove_file(path);
        }
    }
}
