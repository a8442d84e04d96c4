//! Names and writes export files.

use std::{
    io,
    path::{Path, PathBuf},
};

use accentor_engine::{
    audio::{Audio, encode_wav},
    setup::write_atomically,
};
use itertools::Itertools;

use super::{ReservedPaths, render_student_page, render_textgrid};
use crate::review::ScoredRecording;

#[derive(Debug, thiserror::Error)]
#[error("{} cannot be written: {source}", path.display())]
pub struct SaveError {
    path: PathBuf,
    source: io::Error,
}

pub fn save_file(path: &Path, bytes: &[u8]) -> Result<(), SaveError> {
    write_atomically(path, bytes).map_err(|source| SaveError { path: path.to_owned(), source })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordingExportKind {
    Report,
    /// With a WAV file next to it, since Praat reads few of the formats that mobile phones record.
    TextGrid,
}

/// Keeps words of letters and digits, with inner hyphens and apostrophes, which prevents path traversal.
pub fn sanitise_file_stem(text: &str) -> String {
    const MAX_STEM_BYTES: usize = 120;
    const JOINERS: [char; 2] = ['-', '\''];
    let is_unsafe =
        |c: char| c.is_whitespace() || c.is_control() || (c.is_ascii_punctuation() && !JOINERS.contains(&c));
    let words = text.split(is_unsafe).map(|word| word.trim_matches(JOINERS));
    let words = words.filter(|word| !word.is_empty()).join(" ");
    let stem = words[..words.floor_char_boundary(MAX_STEM_BYTES)].trim_end();
    avoid_reserved_name(stem)
}

/// Prefixes a `stem` that is empty, or that names a device on Windows whatever follows its first dot.
fn avoid_reserved_name(stem: &str) -> String {
    let base = stem.split('.').next().unwrap_or_default().trim_end();
    let letters = base.trim_end_matches(char::is_numeric).to_ascii_lowercase();
    if stem.is_empty() || ["con", "prn", "aux", "nul", "com", "lpt"].contains(&letters.as_str()) {
        format!("Accentor {stem}").trim_end().to_owned()
    } else {
        stem.to_owned()
    }
}

/// The whole stem of the recording's file, after the student's name unless the stem contains it.
fn build_export_stem(scored: &ScoredRecording) -> String {
    /// Leaves room for a counter and an extension within the usual limit of 255 bytes.
    const MAX_STEM_BYTES: usize = 230;
    let file_stem = Path::new(&scored.file).file_stem().unwrap_or_default().to_string_lossy();
    let to_words = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        format!(" {} ", words.format(" ")).to_lowercase()
    };
    let stem = match scored.get_student_label() {
        Some(student) if !to_words(&file_stem).contains(&to_words(student)) => {
            format!("{} - {file_stem}", sanitise_file_stem(student))
        }
        _ => file_stem.into_owned(),
    };
    let stem = stem.replace(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c), "_");
    avoid_reserved_name(stem[..stem.floor_char_boundary(MAX_STEM_BYTES)].trim_start_matches(['.', ' ', '-']))
}

/// Writes one reading's files into `directory`, numbered if their name is present or in `reserved_paths`.
pub fn write_recording_export(
    kind: RecordingExportKind,
    directory: &Path,
    title: &str,
    scored: &ScoredRecording,
    audio: Option<&Audio>,
    reserved_paths: &ReservedPaths,
) -> Result<(), SaveError> {
    let stem = build_export_stem(scored);
    let build_path = |number: u32, extension: &str| match number {
        1 => directory.join(format!("{stem}.{extension}")),
        _ => directory.join(format!("{stem} ({number}).{extension}")),
    };
    let files = match (kind, audio) {
        (RecordingExportKind::Report, _) => {
            vec![("html", render_student_page(title, scored, audio).into_bytes())]
        }
        (RecordingExportKind::TextGrid, _) if scored.assessment.words.is_empty() => Vec::new(),
        (RecordingExportKind::TextGrid, Some(audio)) => {
            vec![
                ("TextGrid", render_textgrid(&scored.apply_marks()).into_bytes()),
                ("wav", encode_wav(audio)),
            ]
        }
        (RecordingExportKind::TextGrid, None) => {
            let source = io::Error::other("its recording can no longer be read");
            return Err(SaveError { path: build_path(1, "TextGrid"), source });
        }
    };
    let number = (1..u32::MAX)
        .find(|&number| {
            files.iter().all(|(extension, _)| reserved_paths.is_available(&build_path(number, extension)))
        })
        .expect("a directory has fewer than u32::MAX files");
    files.iter().try_for_each(|(extension, bytes)| save_file(&build_path(number, extension), bytes))
}
