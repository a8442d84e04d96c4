//! Finds the recordings in a directory, a zip, a table or a single file.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use accentor_engine::text_file::read_text;
use itertools::Itertools;

use super::{
    HandIn, ImportError, RecordingSource,
    garbled_names::clear_garbled_students,
    get_file_name, has_extension, lesson, map_file_error,
    names::infer_student_name,
    recording::RecordingLocation,
    recording_table,
    sidecar::SidecarIndex,
    zip_file::{ZipEntry, ZipReader},
};

/// Files with any other extension are treated as recordings, since extensions are often wrong or missing.
const DOCUMENT_EXTENSIONS: [&str; 26] = [
    "txt",
    "lab",
    "csv",
    "tsv",
    "json",
    "jsonl",
    "md",
    "html",
    "htm",
    "xml",
    "pdf",
    "doc",
    "docx",
    "odt",
    "rtf",
    "xls",
    "xlsx",
    "ods",
    "pptx",
    "jpg",
    "jpeg",
    "png",
    "textgrid",
    "ini",
    "db",
    lesson::Lesson::EXTENSION,
];

/// Returns the recordings in table row order, or else sorted by name. The result is never empty.
pub fn find_recordings(source: &Path) -> Result<Vec<RecordingSource>, ImportError> {
    let mut recordings = if fs::metadata(source).map_err(map_file_error(source))?.is_dir() {
        assign_students(scan_directory(source)?, source, false)
    } else if has_extension(source, &["zip"]) {
        assign_students(scan_zip(source)?, source, true)
    } else if has_extension(source, &["csv", "tsv", "tab", "txt", "xls", "xlsx", "ods"]) {
        assign_students_to_rows(recording_table::read_recording_table(source)?)
    } else {
        // A file may be readable in a directory that cannot be listed.
        let siblings = list_directory(&source.with_file_name(".")).unwrap_or_default();
        let mut recording = describe_file(source, get_file_name(source), &index_sidecars(&siblings));
        recording.student = recording.student.or_else(|| infer_student_name(&recording.name));
        vec![recording]
    };
    clear_garbled_students(&mut recordings);
    if recordings.is_empty() {
        Err(ImportError::NoRecordings(get_file_name(source)))
    } else {
        Ok(super::identity::identify_students(recordings))
    }
}

fn is_system_file(name: &str) -> bool {
    (name.starts_with('.') && !matches!(name, "." | "..")) || name == "__MACOSX"
}

fn list_directory(directory: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(directory)?.map_ok(|entry| entry.path()).collect()
}

fn index_sidecars(paths: &[PathBuf]) -> SidecarIndex<&PathBuf> {
    SidecarIndex::new(paths.iter().map(|path| (get_file_name(path), path)))
}

fn describe_file(path: &Path, name: String, sidecars: &SidecarIndex<&PathBuf>) -> RecordingSource {
    let get_modified_time = || path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
    let (text_path, offered_text) = sidecars
        .find_candidates(&get_file_name(path))
        // Distinct non-Unicode names can have the same lossy form.
        .filter(|text_path| {
            path.file_stem().and_then(OsStr::to_str).is_some() || text_path.file_stem() == path.file_stem()
        })
        .find_map(|text_path| Some((text_path.to_path_buf(), read_text(text_path).ok()?.trim().to_owned())))
        .unzip();
    let mut recording = RecordingSource {
        modified: get_modified_time().map_or(0, |since_epoch| since_epoch.as_secs() as i64),
        offered_text,
        text_path,
        ..RecordingSource::new(name, RecordingLocation::File(path.into()))
    }
    .with_hand_in_metadata();
    recording.is_name_garbled =
        recording.student.is_none() && recording.name.contains(char::REPLACEMENT_CHARACTER);
    recording
}

fn scan_directory(root: &Path) -> Result<Vec<RecordingSource>, ImportError> {
    let (mut recordings, mut pending_directories) = (Vec::new(), vec![(root.to_owned(), String::new())]);
    // Symbolic links to directories are followed, with cycle detection.
    let mut visited = HashSet::new();
    while let Some((directory, prefix)) = pending_directories.pop() {
        if !visited.insert(directory.canonicalize().map_err(map_file_error(&directory))?) {
            continue;
        }
        let paths = list_directory(&directory).map_err(map_file_error(&directory))?;
        let sidecars = index_sidecars(&paths);
        for path in &paths {
            let name = get_file_name(path);
            if is_system_file(&name) {
                continue;
            } else if path.is_dir() {
                pending_directories.push((path.clone(), format!("{prefix}{name}/")));
            } else if !has_extension(&name, &DOCUMENT_EXTENSIONS) && (path.is_file() || !path.exists()) {
                recordings.push(describe_file(path, format!("{prefix}{name}"), &sidecars));
            }
        }
    }
    Ok(recordings)
}

fn scan_zip(path: &Path) -> Result<Vec<RecordingSource>, ImportError> {
    let mut zip = ZipReader::open(path)?;
    let entries = zip.list_files()?;
    let sidecars = SidecarIndex::new(entries.iter().map(|entry| (entry.name.clone(), entry)));
    let is_recording = |entry: &&ZipEntry| {
        !entry.name.split('/').any(is_system_file) && !has_extension(&entry.name, &DOCUMENT_EXTENSIONS)
    };
    let to_recording = |&ZipEntry { ref name, is_name_garbled, index, checksum, modified, .. }: &ZipEntry| {
        let text = sidecars.find_candidates(name).find_map(|entry| zip.read_text(entry));
        let mut recording = RecordingSource {
            modified,
            offered_text: text.map(|text| text.trim().to_owned()),
            ..RecordingSource::new(
                name.clone(),
                RecordingLocation::Zip { archive: path.into(), index, checksum },
            )
        };
        if zip
            .read_entry(index, checksum, HandIn::SIGNATURE.len() as u64)
            .is_ok_and(|head| head == HandIn::SIGNATURE)
        {
            recording = recording.with_metadata_from(zip.read_entry(index, checksum, lesson::MAX_FILE_BYTES));
        }
        recording.is_name_garbled = is_name_garbled && !name.is_ascii() && recording.student.is_none();
        recording
    };
    Ok(entries.iter().filter(is_recording).map(to_recording).collect())
}

/// Sorts `recordings` by name, and infers missing student names from their paths.
fn assign_students(
    mut recordings: Vec<RecordingSource>,
    source: &Path,
    is_zip: bool,
) -> Vec<RecordingSource> {
    recordings.sort_by(|a, b| a.name.cmp(&b.name));
    let prefix_length = measure_wrapper_prefix(&recordings, is_zip);
    let source_name =
        source.canonicalize().ok().and_then(|path| Some(path.file_stem()?.to_string_lossy().into_owned()));
    for recording in &mut recordings {
        recording.student =
            recording.student.take().or_else(|| infer_student_name(&recording.name[prefix_length..]));
    }
    // The source's own name is used as the student only if no recording has another name.
    if recordings.iter().all(|recording| recording.student.is_none()) {
        let by_source = source_name.and_then(|name| infer_student_name(&format!("{name}/")));
        for recording in &mut recordings {
            recording.student = infer_student_name(&recording.name).or_else(|| by_source.clone());
        }
    }
    recordings
}

/// If the table names no students, infers them from the paths, ignoring the common directory prefix.
fn assign_students_to_rows(mut rows: Vec<RecordingSource>) -> Vec<RecordingSource> {
    if rows.iter().all(|row| row.student.is_none()) {
        let first = rows.first().map(|row| row.name.clone()).unwrap_or_default();
        let mut prefixes = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
        let prefix_length = prefixes
            .find(|directory| rows.iter().all(|row| row.name.starts_with(directory)))
            .map_or(0, str::len);
        rows.iter_mut().for_each(|row| row.student = infer_student_name(&row.name[prefix_length..]));
    }
    rows
}

/// The length in bytes of the common directory prefix that names a class or an assignment, not a student.
fn measure_wrapper_prefix(recordings: &[RecordingSource], is_zip: bool) -> usize {
    let mut length = 0;
    loop {
        let first_components =
            recordings.iter().map(|recording| recording.name[length..].split_once('/')).collect_vec();
        let Ok(Some(first_component)) = first_components
            .iter()
            .map(|split| split.map(|(first_component, _)| first_component))
            .all_equal_value()
        else {
            return length;
        };
        // A directory of files may be one student's, but zipping a directory always adds one
        // top-level entry.
        let has_only_subdirectories =
            first_components.iter().flatten().all(|(_, remainder)| remainder.contains('/'));
        let is_wrapper = has_only_subdirectories || (is_zip && length == 0);
        if recordings.len() < 2
            || !is_wrapper
            || super::platform::PlatformPath::parse(first_component).is_some()
        {
            return length;
        }
        length += first_component.len() + 1;
    }
}
