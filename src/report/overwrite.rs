//! Decides which existing files an export may replace.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Component, Path, PathBuf},
};

use crate::import::Lesson;

/// Bytes read from each end of a file to identify it.
const PROBE_BYTES: u64 = 64 << 10;
/// Every CSV export since the first release has these columns.
const REQUIRED_CSV_COLUMNS: &str = "student,file,status,accent,accuracy,fluency,prosody,completeness,\
    words_correct_per_minute,words_correct,misread,skipped,extra,seconds,marked_by_teacher,comment,problem,text";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExportFormat {
    Csv,
    Html,
    Json,
    Lesson,
}

#[derive(Debug, thiserror::Error)]
pub enum OverwriteError {
    #[error("An export cannot replace {}: it is an input or another export.", .0.display())]
    Reserved(PathBuf),
    #[error("An export cannot replace {}: it is another kind of file. Choose another name.", .0.display())]
    OtherFormat(PathBuf),
    /// The only refusal that the user may override.
    #[error("An export cannot replace {}: Accentor did not make it. Choose another name.", .0.display())]
    NotAnExport(PathBuf),
    #[error("An export cannot replace {}, which cannot be read: {}.", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
}

impl ExportFormat {
    pub fn extension(self) -> &'static str {
        match self {
            ExportFormat::Csv => "csv",
            ExportFormat::Html => "html",
            ExportFormat::Json => "json",
            ExportFormat::Lesson => Lesson::EXTENSION,
        }
    }

    /// Succeeds if `path` is absent, empty, or an earlier export in this format.
    pub fn check_replaceable(self, path: &Path) -> Result<(), OverwriteError> {
        // A path that cannot be examined cannot be written either, and the write reports why.
        let Ok(metadata) = resolve_parent(path).symlink_metadata() else { return Ok(()) };
        if !metadata.is_file() {
            return Err(OverwriteError::OtherFormat(path.into()));
        }
        let [head, tail] = read_ends(&resolve_parent(path), metadata.len())
            .map_err(|error| OverwriteError::Unreadable(path.into(), error))?;
        if head.is_empty() || self.is_export(&String::from_utf8_lossy(&head), &String::from_utf8_lossy(&tail))
        {
            Ok(())
        } else if self.matches_extension(path) && is_text(&head) {
            Err(OverwriteError::NotAnExport(path.into()))
        } else {
            Err(OverwriteError::OtherFormat(path.into()))
        }
    }

    fn matches_extension(self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        extension == self.extension() || (self == ExportFormat::Html && extension == "htm")
    }

    fn is_export(self, head: &str, tail: &str) -> bool {
        match self {
            // A column that Accentor does not write holds somebody's work.
            ExportFormat::Csv => {
                let (columns, empty_export) = (parse_header(head), super::render_csv(&[], &[]));
                columns.is_superset(&parse_header(REQUIRED_CSV_COLUMNS))
                    && columns.is_subset(&parse_header(&String::from_utf8_lossy(&empty_export)))
            }
            ExportFormat::Html => {
                head.starts_with("<!DOCTYPE html>") && tail.contains("<footer>Made with Accentor.")
            }
            ExportFormat::Json => {
                head == "[\n\n]\n"
                    || (head.starts_with("[\n{\"format\":") && tail.contains("\"model_version\":"))
            }
            ExportFormat::Lesson => head.starts_with(r#"{"accentor":"lesson""#),
        }
    }
}

fn parse_header(csv_text: &str) -> HashSet<&str> {
    csv_text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default().split(',').collect()
}

/// Text has no null byte, except in UTF-16.
fn is_text(head: &[u8]) -> bool {
    !head.contains(&0) || encoding_rs::Encoding::for_bom(head).is_some()
}

/// The first and the last [`PROBE_BYTES`] of a file of `size` bytes.
fn read_ends(path: &Path, size: u64) -> io::Result<[Vec<u8>; 2]> {
    let (mut file, mut ends) = (File::open(path)?, [Vec::new(), Vec::new()]);
    for (offset, bytes) in [0, size.saturating_sub(PROBE_BYTES)].into_iter().zip(&mut ends) {
        file.seek(SeekFrom::Start(offset))?;
        (&file).take(PROBE_BYTES).read_to_end(bytes)?;
    }
    Ok(ends)
}

/// Canonicalises `path` as it will resolve once its missing directories have been created.
fn resolve_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let absolute_path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        absolute_path.components().fold(PathBuf::new(), |mut resolved, component| {
            match component {
                Component::ParentDir => _ = resolved.pop(),
                _ => resolved.push(component),
            }
            resolved.canonicalize().unwrap_or(resolved)
        })
    })
}

/// As [`resolve_path`], but a link in the last component is not followed.
fn resolve_parent(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(name) => resolve_path(&path.with_file_name(".")).join(name),
        None => resolve_path(path),
    }
}

/// The inputs and the named exports of one run, with links resolved.
#[derive(Default)]
pub struct ReservedPaths(HashSet<PathBuf>);

impl ReservedPaths {
    pub fn new<'a>(input_paths: impl IntoIterator<Item = &'a Path>) -> Self {
        ReservedPaths(input_paths.into_iter().map(resolve_path).collect())
    }

    pub fn reserve_path(&mut self, path: &Path) -> Result<(), OverwriteError> {
        if self.0.insert(resolve_path(path)) { Ok(()) } else { Err(OverwriteError::Reserved(path.into())) }
    }

    /// Whether `path` is neither reserved nor present, even as a broken link.
    pub(super) fn is_available(&self, path: &Path) -> bool {
        resolve_parent(path).symlink_metadata().is_err() && !self.0.contains(&resolve_path(path))
    }
}
