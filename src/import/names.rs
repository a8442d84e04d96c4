//! Infers student names from the paths of recordings.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::{
    dates::{is_compact_date, remove_dates},
    platform::PlatformPath,
};

const SEPARATORS: [char; 4] = [' ', '_', '-', '.'];

/// Words in paths that are not personal names, including "new recording" in students' own languages.
const STOP_WORDS: &str = "assignment assignments attempt aud audio copy downloads files final homework img lesson memo new \
    ptt reading readings rec record recording recordings resubmission sound submission submissions submitted take \
    untitled version vid video voice whatsapp work working \
    aufnahme enregistrement grabación gravação neue nouvel nueva nuova registrazione запись новая 录音 新录音 新規録音 \
    녹음 새로운";

/// The name in one path component. In a directory's name, 20270105 is taken for a student number.
fn extract_name(component: &str, is_file_stem: bool) -> Option<String> {
    let without_dates = remove_dates(component);
    let words = without_dates.split_inclusive(SEPARATORS);
    let rest: String =
        words.filter(|word| !(is_file_stem && is_compact_date(word.trim_end_matches(SEPARATORS)))).collect();
    // A number beside a date is a recorder's counter.
    let is_name = |name: &&str| rest == component || name.contains(char::is_alphabetic);
    let trimmed = if rest == component { &rest } else { rest.trim_start_matches(SEPARATORS) };
    strip_stop_words(trimmed).filter(is_name).map(str::to_owned)
}

fn is_stop_word(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit()).to_lowercase();
    STOP_WORDS.split_whitespace().contains(&&letters[..])
}

/// `component` up to its first stop word, after skipping any leading stop words and the numbers that follow.
fn strip_stop_words(component: &str) -> Option<&str> {
    if component.eq_ignore_ascii_case("student work") {
        return None;
    }
    let mut words = component
        .split_inclusive(SEPARATORS)
        .map(|word| (word.len(), word.trim_end_matches(SEPARATORS)))
        .peekable();
    let mut start = 0;
    if words.peek().is_some_and(|(_, word)| is_stop_word(word)) {
        let is_skippable = |word: &str| {
            is_stop_word(word)
                || word == "at"
                || word.starts_with("WA0")
                || !word.contains(char::is_alphabetic)
        };
        start = words.peeking_take_while(|(_, word)| is_skippable(word)).map(|(length, _)| length).sum();
    }
    let length: usize = words.take_while(|(_, word)| !is_stop_word(word)).map(|(length, _)| length).sum();
    Some(component[start..start + length].trim_matches(SEPARATORS)).filter(|name| !name.is_empty())
}

/// The student name in a `/`-separated path: from an LMS pattern, else a directory name, else the file stem.
pub(super) fn infer_student_name(path: &str) -> Option<String> {
    let path: String = path.nfc().collect();
    let (directories, file) = path.rsplit_once('/').unwrap_or(("", &path));
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    // Browsers add a number to a repeated download: "ana (1)".
    let is_copy_suffix =
        |suffix: &str| suffix.strip_suffix(')').is_some_and(|number| number.parse::<u8>().is_ok());
    let stem =
        stem.rsplit_once('(').filter(|(_, suffix)| is_copy_suffix(suffix)).map_or(stem, |(name, _)| name);
    if let Some(platform) = PlatformPath::parse(&path) {
        return platform.get_student_name();
    }
    directories
        .split('/')
        .find_map(|directory| extract_name(directory, false))
        .or_else(|| extract_name(stem, true))
}

/// Formats a name from a path for the roster: "ana_lopez" becomes "Ana Lopez".
pub fn format_display_name(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let words =
        name.split(|c: char| c == '_' || c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    if name.contains(char::is_uppercase) {
        words.collect_vec().join(" ")
    } else {
        words.map(capitalise).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infers_names_from_lms_and_manual_paths() {
        for (path, expected) in [
            ("Ana Lopez_81234_assignsubmission_file/New Recording 3.m4a", Some("Ana Lopez")),
            ("Ana Lopez_81234_assignsubmission_file_x.m4a", Some("Ana Lopez")),
            ("lopezana_LATE_4412_9912345_memo.m4a", Some("lopezana")),
            ("Week 3_alopez_attempt_2027-01-02-10-00-00_a.mp3", Some("alopez")),
            ("1234-5678 - Ana Lopez - Jan 5, 2027 930 AM/a.wav", Some("Ana Lopez")),
            ("Student Work/Submitted files/Ana Lopez/Week 3/Version 1/a.webm", Some("Ana Lopez")),
            ("Recording 2 - Ana Lopez.m4a", Some("Ana Lopez")),
            ("ana_lopez_reading_2 (1).wav", Some("ana_lopez")),
            ("ana/think.m4a", Some("ana")),
            ("student_12.wav", Some("student_12")),
            ("9643/1.flac", Some("9643")),
            ("WhatsApp Audio 2027-01-02 at 10.15.01.ogg", None),
            ("New Recording 14.m4a", None),
            ("Nueva grabacio\u{301}n 2.m4a", None),
            ("Новая запись.m4a", None),
            ("Participant_123_assignsubmission_file/a.m4a", Some("Participant 123")),
            ("studenttest_4499_9912345_a.m4a", None),
            ("2027-01-05.m4a", None),
            ("20270105.m4a", None),
            ("20270105_101500.m4a", None),
            ("270105_1015.mp3", None),
            ("2027_01_05_10_15_00_2.wav", None),
            ("05.01.2027 10.15.wav", None),
            ("Jan 5, 2027 at 10.15 AM.m4a", None),
            ("5 January 2027.m4a", None),
            ("2027年1月5日.m4a", None),
            ("2027-01-05/ana.wav", Some("ana")),
            ("2027-01-05 Ana Lopez.wav", Some("Ana Lopez")),
            ("ana_2027-01-05.wav", Some("ana")),
            ("ana_20270105_101500_reading.wav", Some("ana")),
            ("Jun 2.wav", Some("Jun 2")),
            ("20210105/think.wav", Some("20210105")),
            ("新录音 3 李明.m4a", Some("李明")),
        ] {
            assert_eq!(infer_student_name(path).as_deref(), expected, "{path}");
        }
    }
}
