//! A table that lists recordings, with their texts and students.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use accentor_engine::table::{HeaderAliases, TableRow, read_table};
use itertools::Itertools;

use super::{
    Identity, ImportError, RecordingSource, RosterEntry, fold_name, get_file_name,
    id_cells::{EMAIL, parse_id},
    recording::RecordingLocation,
};

const FILE_HEADERS: HeaderAliases = &["file", "file name", "path", "audio file", "recording", "audio"];
const TEXT_HEADERS: HeaderAliases = &["text", "sentence", "passage", "transcript"];
const STUDENT_HEADERS: HeaderAliases = &["student", "student name", "learner", "speaker", "name"];
/// A column named just "id" usually numbers the recordings.
const STUDENT_ID: HeaderAliases =
    &["student id", "student number", "student no", "user id", "id number", "learner id"];

pub(super) fn read_recording_table(path: &Path) -> Result<Vec<RecordingSource>, ImportError> {
    let directory = path.parent().unwrap_or(Path::new(""));
    let mut directory_cache = DirectoryCache::default();
    let parse_row =
        |TableRow { line, cells: [file, text, student, student_id, email], error }: TableRow<5>| {
            let location = match (error, &file) {
                (Some(error), _) => RecordingLocation::Nowhere(error),
                (None, None) => RecordingLocation::Nowhere(format!("Line {line} names no file.")),
                (None, Some(raw_path)) => {
                    RecordingLocation::File(directory_cache.resolve_path(directory, raw_path).into())
                }
            };
            let recording = RecordingSource::new(file.unwrap_or_default().replace('\\', "/"), location)
                .with_hand_in_metadata();
            let [student_id, email] = [student_id, email].map(|cell| parse_id(&cell?));
            let student = student
                .map(|name| RosterEntry::from(&name[..]).name)
                .or(recording.student)
                .or(student_id.clone());
            RecordingSource {
                student,
                identity: Identity { student_id, email, ..Identity::default() },
                text,
                ..recording
            }
        };
    Ok(read_table(path, [FILE_HEADERS, TEXT_HEADERS, STUDENT_HEADERS, STUDENT_ID, EMAIL])?
        .into_iter()
        .map(parse_row)
        .collect())
}

/// The entries of each directory searched so far, keyed by NFC-normalised lower-case name.
#[derive(Default)]
struct DirectoryCache(HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>);

impl DirectoryCache {
    /// Tolerates paths written on Windows: backslashes, different letter case, and that
    /// computer's path prefix.
    fn resolve_path(&mut self, directory: &Path, raw_path: &str) -> PathBuf {
        let literal_path = directory.join(raw_path);
        if literal_path.exists() {
            return literal_path;
        }
        let components = raw_path
            .trim_matches('"')
            .split(['/', '\\'])
            .filter(|component| !component.is_empty())
            .collect_vec();
        let is_windows_root = raw_path.starts_with(r"\\")
            || components.first().is_some_and(|drive| drive.len() == 2 && drive.ends_with(':'));
        let start_indices = if is_windows_root { 1..components.len() } else { 0..1 };
        let directory = if raw_path.starts_with('/') { Path::new("/") } else { directory };
        let mut candidates = start_indices.filter_map(|start| {
            components[start..]
                .iter()
                .try_fold(directory.to_owned(), |path, component| self.find_child(&path, component))
        });
        candidates.next().unwrap_or(literal_path)
    }

    fn find_child(&mut self, directory: &Path, name: &str) -> Option<PathBuf> {
        Some(directory.join(name)).filter(|path| path.exists()).or_else(|| {
            let listing = self.0.entry(directory.to_owned()).or_insert_with(|| {
                let entries = directory.join(".").read_dir().into_iter().flatten().flatten();
                entries.map(|entry| entry.path()).into_group_map_by(|path| fold_name(&get_file_name(path)))
            });
            listing.get(&fold_name(name))?.iter().exactly_one().ok().cloned()
        })
    }
}
