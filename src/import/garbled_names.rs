//! File names in a legacy encoding such as GBK or CP850. Nothing records which, so they name no student.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::RecordingSource;

/// The scripts whose letters take two bytes in UTF-8, as a Chinese character does in GBK.
const TWO_BYTE_SCRIPTS: [&str; 9] =
    ["Latin", "Greek", "Cyrillic", "Armenian", "Hebrew", "Arabic", "Syriac", "Thaana", "Nko"];

/// Whether `name` is not UTF-8, or is so only by chance, which puts letters of different scripts side by
/// side.
pub(super) fn is_legacy_encoded(name: &[u8]) -> bool {
    static MIXED_SCRIPTS: LazyLock<Regex> = LazyLock::new(|| {
        let mut patterns = TWO_BYTE_SCRIPTS.iter().map(|script| {
            format!(r"[\p{{{script}}}--\p{{ASCII}}][\x80-\x{{7ff}}--\p{{{script}}}--\p{{Common}}--\p{{Inherited}}]")
        });
        Regex::new(&patterns.join("|")).expect("the pattern is constant")
    });
    !str::from_utf8(name).is_ok_and(|name| !MIXED_SCRIPTS.is_match(name))
}

/// Clears each student that was parsed from the non-ASCII part of a garbled name.
pub(super) fn clear_garbled_students(recordings: &mut [RecordingSource]) {
    for recording in recordings.iter_mut().filter(|recording| recording.is_name_garbled) {
        recording.is_name_garbled = recording.student.take_if(|student| !student.is_ascii()).is_some();
    }
}

/// Explains why some of `recordings` have no student. `None` if no name is garbled.
pub fn describe_garbled_names(recordings: &[RecordingSource]) -> Option<String> {
    let garbled_count = recordings.iter().filter(|recording| recording.is_name_garbled).count();
    let subject = match garbled_count {
        0 => return None,
        1 => "1 file name is".to_owned(),
        _ => format!("{garbled_count} file names are"),
    };
    Some(format!(
        "{subject} not in Unicode and may show the wrong letters, so no student's name was taken from there. \
         Unpack the zip on the computer that made it, or zip the files again with UTF-8 names."
    ))
}
