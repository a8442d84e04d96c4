//! Students who share a name, and the IDs that separate them.

use std::fs;

use super::{
    tests::{ClassFixture, build_wav},
    *,
};
use crate::import::{find_recordings, parse_class_list};

const TWO_ANAS: &str = "Name,ID,Email\nAna Lopez,4412,a@example.org\nAna Lopez,4413,b@example.org";

fn build_moodle_path(name: &str, id: u32) -> String {
    format!("{name}_{id}_assignsubmission_file/a.wav")
}

impl ClassFixture {
    fn with_class_list(list: &str) -> Self {
        let fixture = ClassFixture::new(&[]);
        fixture.add_class_list(list);
        fixture
    }

    fn add_class_list(&self, list: &str) {
        self.store.add_students(self.class, &parse_class_list(list)).unwrap();
    }

    fn import_moodle(&self, name: &str, ids: &[u32]) {
        let files = ids.iter().map(|&id| (build_moodle_path(name, id), build_wav(id as u8))).collect_vec();
        self.import_files(&files.iter().map(|(path, bytes)| (&path[..], &bytes[..])).collect_vec());
    }

    fn get_labels(&self) -> Vec<String> {
        self.load_class().students.into_iter().map(|student| student.label).collect()
    }

    /// For each submission in the order of the paths, its student's label or "?" and the candidate count.
    pub(super) fn get_owners(&self) -> Vec<String> {
        let submissions =
            self.load_class().submissions.into_iter().filter(|s| s.assignment == self.assignment);
        let format_owner = |s: Submission| match s.student {
            Some(_) => s.title().to_owned(),
            None => format!("?{}", s.candidates.len()),
        };
        submissions.sorted_by_key(|s| s.file.clone()).map(format_owner).collect()
    }

    pub(super) fn find_submission(&self, file: &str) -> SubmissionId {
        self.load_class().submissions.iter().rfind(|s| s.file == file).unwrap().id
    }

    fn start_next_assignment(&mut self) {
        self.assignment =
            self.store.add_assignment(self.class, "Two", "Go on.", Settings::default()).unwrap();
    }
}

#[test]
fn anonymous_participants_are_separate_students_even_with_identical_audio() {
    let (fixture, silence) = (ClassFixture::new(&[]), build_wav(0));
    let paths = [123, 124, 125].map(|id| build_moodle_path("Participant", id));
    let files = paths.each_ref().map(|path| (&path[..], &silence[..]));
    assert_eq!((fixture.import_files(&files), fixture.import_files(&files)), (0, 3));
    assert_eq!(fixture.get_owners(), ["Participant 123", "Participant 124", "Participant 125"]);
    assert_eq!(fixture.list_counted_files(), paths);

    fixture.add_class_list("Identifier,Full name\nParticipant 124,Ben Ito");
    assert_eq!(fixture.get_owners(), ["Participant 123", "Ben Ito", "Participant 125"]);
}

#[test]
fn user_id_in_path_or_table_selects_among_students_of_one_name() {
    let fixture = ClassFixture::with_class_list(TWO_ANAS);
    fixture.import_files(&[
        ("4412.wav", &build_wav(1)),
        ("Ana Lopez.wav", &build_wav(2)),
        ("lopezana_4413_99123_a.wav", &build_wav(3)),
    ]);
    let directory = fixture.create_directory();
    (4..=5)
        .for_each(|number| fs::write(directory.join(format!("t{number}.wav")), build_wav(number)).unwrap());
    let table = "file,student,student_id,email\nt4.wav,Ana Lopez,4413,\nt5.wav,Ana Lopez,,A@example.org";
    fs::write(directory.join("t.csv"), table).unwrap();
    fixture
        .store
        .queue_submissions(fixture.assignment, &find_recordings(&directory.join("t.csv")).unwrap())
        .unwrap();
    let (first, second) = ("Ana Lopez (4412)", "Ana Lopez (4413)");
    assert_eq!(fixture.get_owners(), [first, "?2", second, second, first]);
    let identity = fixture.store.load_scored_recording(fixture.find_submission("4412.wav")).unwrap().identity;
    assert_eq!(
        (identity.get_exported_id(), identity.email.as_deref()),
        (Some("4412"), Some("a@example.org"))
    );
}

#[test]
fn submission_id_is_asked_about_once_in_each_assignment() {
    let mut fixture = ClassFixture::with_class_list(TWO_ANAS);
    fixture.import_moodle("Ana Lopez", &[11, 12]);
    assert_eq!(fixture.get_owners(), ["?2", "?2"]);
    let id = fixture.find_submission(&build_moodle_path("Ana Lopez", 11));
    fixture.store.assign_submission(id, fixture.load_class().students[1].id).unwrap();
    fixture.import_files(&[("Ana Lopez_11_assignsubmission_file/b.wav", &build_wav(1))]);
    assert_eq!(fixture.get_owners(), ["Ana Lopez (4413)", "Ana Lopez (4413)", "?2"]);

    fixture.start_next_assignment();
    fixture.import_moodle("Ana Lopez", &[57]);
    assert_eq!(fixture.get_owners(), ["?2"]);
    fixture.add_class_list("Identifier,Full name,Email address\nParticipant 57,Ana Lopez,a@example.org");
    assert_eq!((fixture.get_owners(), fixture.get_labels().len()), (vec!["Ana Lopez (4412)".to_owned()], 2));
}

#[test]
fn student_keeps_one_identity_when_submission_id_changes() {
    let mut fixture = ClassFixture::new(&[]);
    fixture.import_moodle("Ben Ito", &[11]);
    fixture.start_next_assignment();
    fixture.import_moodle("Ben Ito", &[57]);
    assert_eq!((fixture.get_owners(), fixture.get_labels().len()), (vec!["Ben Ito".to_owned()], 1));
}

#[test]
fn submission_id_of_another_assignment_identifies_nobody() {
    let worksheet = "Identifier,Full name\nParticipant 11,Ana Lopez\nParticipant 12,Ben Ito";
    for list in ["", worksheet] {
        let mut fixture = ClassFixture::with_class_list(list);
        fixture.add_class_list("Ana Lopez\nBen Ito");
        fixture.import_moodle("Ana Lopez", &[11]);
        fixture.import_moodle("Ben Ito", &[12]);
        fixture.start_next_assignment();
        fixture.import_moodle("Ben Ito", &[11]);
        fixture.import_moodle("Cy Roy", &[12]);
        assert_eq!(fixture.get_owners(), ["Ben Ito", "?0"], "{list}");
        fixture.add_class_list("Identifier,Full name\nParticipant 11,Ben Ito\nParticipant 13,Ana Lopez");
        assert_eq!(fixture.get_labels(), ["Ana Lopez", "Ben Ito"]);
        assert_eq!(fixture.load_class().submissions[0].title(), "Ana Lopez");
    }
}

#[test]
fn one_students_id_with_anothers_name_is_asked_about_once() {
    let fixture = ClassFixture::with_class_list("Ana Lopez,4412\nBen Ito,5001");
    fixture.import_files(&[("itoben_4412_99123_a.wav", &build_wav(1))]);
    assert_eq!(fixture.get_owners(), ["?2"]);
    let class = fixture.load_class();
    fixture.store.assign_submission(class.submissions[0].id, class.students[1].id).unwrap();
    fixture.import_files(&[("itoben_4412_99124_b.wav", &build_wav(2))]);
    assert_eq!(fixture.get_owners(), ["Ben Ito", "Ben Ito"]);
}

#[test]
fn rows_with_one_name_and_different_emails_are_not_one_student() {
    for (list, expected_owners) in
        [("Ana Lopez", ["?1", "?1"]), ("Ana Lopez,a@example.org", ["Ana Lopez", "?1"])]
    {
        let fixture = ClassFixture::with_class_list(list);
        let directory = fixture.create_directory();
        for number in 1..=2 {
            fs::write(directory.join(format!("t{number}.wav")), build_wav(number)).unwrap();
        }
        let table = "file,student,email\nt1.wav,Ana Lopez,a@example.org\nt2.wav,Ana Lopez,b@example.org";
        fs::write(directory.join("t.csv"), table).unwrap();
        let recordings = find_recordings(&directory.join("t.csv")).unwrap();
        fixture.store.queue_submissions(fixture.assignment, &recordings).unwrap();
        assert_eq!(fixture.get_owners(), expected_owners);
    }
}

#[test]
fn later_class_list_adds_second_student_of_one_name_without_ids() {
    let fixture = ClassFixture::new(&["Ana Lopez"]);
    for _ in 0..2 {
        fixture.add_class_list("1. Ana Lopez\n2. Ana Lopez");
        assert_eq!(fixture.get_labels(), ["Ana Lopez (no. 1)", "Ana Lopez (no. 2)"]);
    }
}

#[test]
fn two_senders_never_become_one_student() {
    let fixture = ClassFixture::new(&["Ana Lopez"]);
    fixture.import_moodle("Ana Lopez", &[11, 12]);
    assert_eq!(fixture.get_owners(), ["?1", "?1"]);
    let id = fixture.find_submission(&build_moodle_path("Ana Lopez", 12));
    fixture.store.assign_submission_to_name(id, "Ana Lopez").unwrap();
    assert_eq!(fixture.get_owners(), ["?2", "Ana Lopez (no. 2)"]);

    let fixture = ClassFixture::new(&[]);
    fixture.import_moodle("Ana Lopez", &[11, 12]);
    assert_eq!((fixture.get_labels().len(), fixture.list_counted_files().len()), (2, 2));
}

#[test]
fn platform_id_contradicts_class_list_only_where_they_are_comparable() {
    let files: [(&str, &[u8]); 2] =
        [("itoben_5001_99123_a.wav", &build_wav(1)), ("lopezana_4413_99124_a.wav", &build_wav(2))];
    for (list, expected_owner) in
        [("Ana Lopez,4412\nBen Ito,5001", "?1"), ("Ana Lopez,S001\nBen Ito,S002", "Ana Lopez")]
    {
        let fixture = ClassFixture::with_class_list(list);
        fixture.import_files(&files);
        assert_eq!(fixture.get_owners(), ["Ben Ito", expected_owner]);
    }
}

#[test]
fn later_class_list_adds_ids_and_asks_which_of_two_students_recording_is_from() {
    let fixture = ClassFixture::new(&["Ana Lopez", "Ben Ito"]);
    fixture.import_files(&[("Ana Lopez.wav", &build_wav(1)), ("Ben Ito.wav", &build_wav(2))]);
    for _ in 0..2 {
        fixture.add_class_list(&format!("{TWO_ANAS}\nBen Ito,5001,"));
        assert_eq!(fixture.get_labels(), ["Ana Lopez (4412)", "Ana Lopez (4413)", "Ben Ito"]);
        assert_eq!(fixture.get_owners(), ["?2", "Ben Ito"]);
    }
    assert_eq!(fixture.load_class().students[2].get_student_id(), Some("5001"));
    let error = fixture.store.add_students(fixture.class, &parse_class_list("Cy Roy,5001")).unwrap_err();
    assert!(error.to_string().starts_with("Cy Roy has the same ID as Ben Ito"), "{error}");
}

#[test]
fn senders_that_version_1_merged_are_separated_with_their_marks() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(crate::store::DATABASE_FILE_NAME);
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/stores/version-1.db"), &path).unwrap();
    let sql = "UPDATE submissions SET file = 'Participant_12_assignsubmission_file/a.wav', student = (SELECT id FROM students);
               INSERT INTO submissions (id, assignment, student, file, given_name)
               SELECT 0, assignment, student, 'Participant_11_assignsubmission_file/a.wav', given_name FROM submissions;
               UPDATE submissions SET given_name = 'Participant';
               UPDATE students SET name = 'Participant'";
    Connection::open(path).unwrap().execute_batch(sql).unwrap();
    let store = Store::open(directory.path()).unwrap();
    let load_class = || store.load_class(store.list_classes().unwrap()[0].0).unwrap();
    let assignment = load_class().assignments[0].id;
    assert_eq!(load_class().find_merged_senders(assignment).len(), 1);
    store.separate_merged_senders(assignment).unwrap();
    let class = load_class();
    assert!(class.find_merged_senders(assignment).is_empty());
    assert_eq!(
        class.submissions.iter().map(Submission::title).collect_vec(),
        ["Participant 11", "Participant 12"]
    );
    assert_eq!(store.load_scored_recording(class.submissions[1].id).unwrap().marks.comment, "Well read");
    store.delete_student(class.submissions[1].student.unwrap()).unwrap();
    assert_eq!(load_class().submissions.len(), 1);
}
