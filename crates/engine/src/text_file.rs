//! Reads whole files, with a size limit.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("\"{name}\" cannot be used: {source}.")]
    Io { name: String, source: io::Error },
    #[error(
        "\"{0}\" is not plain text in UTF-8. Save it again as \"CSV UTF-8\", or as text with the encoding UTF-8."
    )]
    InvalidEncoding(String),
    #[error("\"{name}\" is too large: the limit is {} MB.", limit >> 20)]
    TooLarge { name: String, limit: u64 },
}

const MAX_TEXT_FILE_BYTES: u64 = 32 << 20;

/// The last component of `path`, for messages.
pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Wraps an I/O error with the `path` that caused it.
pub fn map_file_error(path: &Path) -> impl Fn(io::Error) -> FileError {
    move |source| FileError::Io { name: path.display().to_string(), source }
}

pub fn read_file_with_limit(path: &Path, max_bytes: u64) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(map_file_error(path))?;
    if bytes.len() as u64 > max_bytes {
        Err(FileError::TooLarge { name: get_file_name(path), limit: max_bytes })
    } else {
        Ok(bytes)
    }
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and normalises line endings to `\n`.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    decode_text(&read_file_with_limit(path, MAX_TEXT_FILE_BYTES)?)
        .ok_or_else(|| FileError::InvalidEncoding(get_file_name(path)))
}

/// `None` if `bytes` are not plain text in an encoding that [`read_text`] accepts.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') || text.starts_with(r"{\rtf") || text.starts_with("%PDF") {
        return None;
    }
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}
