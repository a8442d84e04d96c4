//! The names and IDs that learning platforms write into the paths of their downloads.

use std::sync::LazyLock;

use regex::Regex;

use super::dates::is_compact_date;

/// `user` identifies a student in every assignment, `submission` in one assignment only.
static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        // Moodle
        r"^(?<name>.+?)_(?<submission>[0-9]+)_assignsubmission_",
        // Brightspace
        r"^(?<user>[0-9]+)-[0-9]+ - (?<name>.+?) ?- ",
        // Blackboard
        r"_(?<user>(?<name>[^_]+))_attempt_[0-9]{4}-[0-9]{2}-",
        // Canvas, with and without anonymous grading
        r"^(?:LATE_)?(?<name>anon)_(?<submission>[0-9A-Za-z]{5})_[0-9]+_",
        r"^(?<name>[^_0-9]+)(?:_LATE|_late)?_(?<user>[0-9]{3,})_[0-9]{5,}_",
    ]
    .map(|pattern| Regex::new(pattern).expect("the patterns are constant"))
});

/// What replaces every name under anonymous grading. Other languages are still separated by ID.
const ANONYMOUS_NAMES: [&str; 7] =
    ["anon", "Participant", "Participante", "Partecipante", "Teilnehmerin", "Deelnemer", "参加者"];
/// Canvas's "Student, Test", as its file names spell it.
const CANVAS_TEST_STUDENT: &str = "studenttest";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PlatformPath<'a> {
    name: &'a str,
    pub user_id: Option<&'a str>,
    pub submission_id: Option<&'a str>,
    /// The path components before the one that the platform named.
    pub parent_directory: &'a str,
}

impl<'a> PlatformPath<'a> {
    /// `path` has `/` between its components.
    pub fn parse(path: &'a str) -> Option<Self> {
        let mut offset = 0;
        path.split('/').find_map(|component| {
            let parent_directory = &path[..offset];
            offset += component.len() + 1;
            let captures = PATTERNS.iter().find_map(|pattern| pattern.captures(component))?;
            let get_group = |group| captures.name(group).map(|found| found.as_str());
            let (user_id, submission_id) = (get_group("user"), get_group("submission"));
            // A recorder's "ana_20270105_101500_1" has the shape of a Canvas name.
            let is_timestamp = user_id.is_some_and(|id| {
                is_compact_date(id) && !component.starts_with(id) && id != &captures["name"]
            });
            (!is_timestamp).then_some(PlatformPath {
                name: get_group("name")?,
                user_id,
                submission_id,
                parent_directory,
            })
        })
    }

    /// None for a test account.
    pub fn get_student_name(&self) -> Option<String> {
        self.get_anonymous_name().or((self.name != CANVAS_TEST_STUDENT).then(|| self.name.to_owned()))
    }

    fn get_anonymous_name(&self) -> Option<String> {
        Some(format!(
            "{} {}",
            self.name,
            self.submission_id.filter(|_| ANONYMOUS_NAMES.contains(&self.name))?
        ))
    }
}

/// The name of an anonymous sender includes the ID, as in Moodle's grading table: "Participant 123".
pub fn find_anonymous_name(path: &str) -> Option<String> {
    PlatformPath::parse(path)?.get_anonymous_name()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_gives_a_user_id_or_a_submission_id() {
        for (path, user_id, submission_id) in [
            ("Week 1/Ana Lopez_81234_assignsubmission_file/a.m4a", None, Some("81234")),
            ("Participant_123_assignsubmission_file_a.m4a", None, Some("123")),
            ("lopezana_LATE_4412_9912345_memo.m4a", Some("4412"), None),
            ("LATE_anon_x7Kq2_9912345_memo.m4a", None, Some("x7Kq2")),
            ("Week 3_alopez_attempt_2027-01-02-10-00-00_a.mp3", Some("alopez"), None),
            ("1234-5678 - Ana Lopez - Jan 5, 2027 930 AM/a.wav", Some("1234"), None),
        ] {
            let parsed = PlatformPath::parse(path).unwrap();
            assert_eq!((parsed.user_id, parsed.submission_id), (user_id, submission_id), "{path}");
        }
        assert_eq!(PlatformPath::parse("ana_20270105_101500_1.m4a"), None);
    }
}
