//! A zip, read entry by entry in bounded memory.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    path::Path,
};

use accentor_engine::{
    audio::{DecodeError, decode_bytes},
    setup::get_cache_directory,
    text_file::decode_text,
};
use zip::{ZipArchive, result::ZipError};

use super::{HandIn, ImportError, garbled_names::is_legacy_encoded, get_file_name, lesson, map_file_error};

pub const MAX_ZIP_BYTES: u64 = 2 << 30;
const MAX_IN_MEMORY_BYTES: u64 = 32 << 20;
/// Several times the text of the longest recording.
const MAX_TEXT_BYTES: u64 = 256 << 10;
/// General purpose bit 11. The library also sets it for a name from the Info-ZIP Unicode Path field.
const UTF8_FLAG: u16 = 1 << 11;

pub(super) struct ZipReader<'a> {
    path: &'a Path,
    archive: ZipArchive<BufReader<File>>,
}

pub(super) struct ZipEntry {
    /// The path, separated by `/`.
    pub name: String,
    /// The name is in a legacy encoding, and `name` is only a guess at it.
    pub is_name_garbled: bool,
    pub size: u64,
    pub index: usize,
    pub checksum: u32,
    /// Unix time in seconds.
    pub modified: i64,
}

pub(super) enum Contents {
    Memory(Vec<u8>),
    /// A private, unlinked file, which the system removes even if the process is killed.
    File(File),
}

impl<'a> ZipReader<'a> {
    pub fn open(path: &'a Path) -> Result<Self, ImportError> {
        let file = BufReader::new(File::open(path).map_err(map_file_error(path))?);
        Ok(ZipReader { path, archive: ZipArchive::new(file).map_err(map_zip_error(path))? })
    }

    pub fn list_files(&mut self) -> Result<Vec<ZipEntry>, ImportError> {
        let (mut files, mut total_bytes) = (Vec::new(), 0_u64);
        // Some GBK names are valid UTF-8 by chance, so one legacy name discredits all unflagged ones.
        let has_legacy_names = self.archive.file_names_raw().any(is_legacy_encoded);
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index_raw(index).map_err(map_zip_error(self.path))?;
            total_bytes = total_bytes.saturating_add(entry.size());
            if total_bytes > MAX_ZIP_BYTES {
                return Err(ImportError::ZipTooLarge(get_file_name(self.path)));
            }
            if entry.is_file() {
                let name = entry.name().map_err(map_zip_error(self.path))?.replace('\\', "/");
                let modified = entry.last_modified().and_then(to_unix_seconds).unwrap_or(0);
                let is_unicode =
                    entry.flags().as_u16() & UTF8_FLAG != 0 && str::from_utf8(entry.name_raw()).is_ok();
                let is_name_garbled = has_legacy_names && !is_unicode;
                files.push(ZipEntry {
                    name,
                    is_name_garbled,
                    size: entry.size(),
                    index,
                    checksum: entry.crc32(),
                    modified,
                });
            }
        }
        Ok(files)
    }

    /// Reads at most `max_bytes` of an entry. Fails if its CRC is not `checksum` or it exceeds
    /// its declared size.
    pub fn read_entry(
        &mut self,
        index: usize,
        checksum: u32,
        max_bytes: u64,
    ) -> Result<Vec<u8>, ImportError> {
        let mut bytes = Vec::new();
        self.copy_entry(index, checksum, max_bytes, &mut bytes)?;
        Ok(bytes)
    }

    /// `None` unless `entry` is plain text of at most [`MAX_TEXT_BYTES`].
    pub fn read_text(&mut self, entry: &ZipEntry) -> Option<String> {
        if entry.size > MAX_TEXT_BYTES {
            return None;
        }
        decode_text(&self.read_entry(entry.index, entry.checksum, MAX_ZIP_BYTES).ok()?)
    }

    /// A whole recording or hand-in. Containers need random access, so a large one goes to a temporary file.
    pub fn extract_recording(&mut self, index: usize, checksum: u32) -> Result<Contents, ImportError> {
        let head = self.read_entry(index, checksum, MAX_IN_MEMORY_BYTES + 1)?;
        if head.len() as u64 <= MAX_IN_MEMORY_BYTES {
            return Ok(Contents::Memory(head));
        } else if head.starts_with(HandIn::SIGNATURE) {
            return self.read_entry(index, checksum, lesson::MAX_FILE_BYTES).map(Contents::Memory);
        } else if let Err(error @ DecodeError::NotAudio) = decode_bytes(&head) {
            return Err(error.into());
        }
        drop(head);
        // The system's temporary directory is often in memory.
        let directory = get_cache_directory();
        let mut file = fs::create_dir_all(&directory)
            .and_then(|()| tempfile::tempfile_in(&directory))
            .map_err(map_file_error(&directory))?;
        self.copy_entry(index, checksum, MAX_ZIP_BYTES, &mut file)?;
        Ok(Contents::File(file))
    }

    fn copy_entry(
        &mut self,
        index: usize,
        checksum: u32,
        max_bytes: u64,
        output: &mut impl Write,
    ) -> Result<(), ImportError> {
        let to_zip_error = map_zip_error(self.path);
        let entry = self.archive.by_index(index).map_err(&to_zip_error)?;
        if entry.crc32() != checksum {
            return Err(
                map_file_error(self.path)(io::Error::other("it has changed since it was added")).into()
            );
        }
        let size = entry.size();
        let byte_count = io::copy(&mut entry.take(max_bytes.min(size.saturating_add(1))), output)
            .map_err(|error| to_zip_error(error.into()))?;
        if byte_count > size {
            return Err(to_zip_error(io::Error::other("an entry is larger than it says").into()));
        }
        Ok(())
    }
}

fn map_zip_error(path: &Path) -> impl Fn(ZipError) -> ImportError {
    move |source| ImportError::Zip { name: get_file_name(path), source }
}

fn to_unix_seconds(time: zip::DateTime) -> Option<i64> {
    let date = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok()?;
    let midnight = jiff::tz::TimeZone::system().to_timestamp(date.into()).ok()?.as_second();
    Some(midnight + i64::from(time.hour()) * 3600 + i64::from(time.minute()) * 60 + i64::from(time.second()))
}
