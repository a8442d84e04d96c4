//! A private, size-bounded file to which several processes may append.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

/// A file of this size replaces the previous one, `NAME.1`.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct LogFile {
    path: PathBuf,
}

impl LogFile {
    pub fn new(path: PathBuf) -> Self {
        LogFile { path }
    }

    /// Opens the file for each line, as another process may have rotated it. One write in append mode keeps
    /// concurrent lines whole.
    pub fn append_line(&self, line: &str) -> io::Result<()> {
        if self.is_full() {
            self.rotate_file()?;
        }
        self.path.parent().map(fs::create_dir_all).transpose()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(&self.path)?.write_all(format!("{line}\n").as_bytes())
    }

    fn is_full(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() >= MAX_FILE_BYTES)
    }

    /// Fails, and does not wait, while another writer rotates the file.
    fn rotate_file(&self) -> io::Result<()> {
        let file = File::open(&self.path)?;
        file.try_lock()?;
        if self.is_full() { fs::rename(&self.path, self.path.with_added_extension("1")) } else { Ok(()) }
    }
}
