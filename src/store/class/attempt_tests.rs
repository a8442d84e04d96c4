//! Deletions, and the attempt that counts.

use accentor_engine::setup::Progress;

use super::{
    tests::{ClassFixture, build_wav},
    *,
};
use crate::review::{Marks, ScoreKind};

impl ClassFixture {
    fn mark_file(&self, file: &str) {
        let mut marks = Marks::default();
        marks.scores.insert(ScoreKind::Accent, 55.0);
        self.store.set_marks(self.find_submission(file), &marks).unwrap();
    }

    fn copy_files(&self, files: &[(&str, &[u8])]) -> SkippedFiles {
        self.queue_files(files);
        self.store.copy_queued_submissions(&Progress::default()).unwrap()
    }
}

#[test]
fn deleted_attempt_stays_deleted_until_teacher_restores_it() {
    let fixture = ClassFixture::new(&["Ana", "Ben"]);
    let (kept, deleted) = (build_wav(1), build_wav(2));
    let files: [(&str, &[u8]); 2] = [("Ana/1.wav", &kept), ("Ana/2.wav", &deleted)];
    fixture.import_files(&files);
    fixture.store.delete_submission(fixture.find_submission("Ana/2.wav")).unwrap();
    fixture.mark_file("Ana/1.wav");

    let skipped = fixture.copy_files(&[files[0], files[1], ("Ben/2.wav", &deleted)]);
    assert_eq!((skipped.repeat_count, skipped.deleted.len()), (1, 1));
    assert_eq!(fixture.copy_files(&[("ana (1).wav", &deleted)]).deleted.len(), 1);
    assert_eq!(fixture.get_owners(), ["Ana", "Ben"]);

    fixture.store.restore_deleted(&skipped.deleted).unwrap();
    fixture.store.copy_queued_submissions(&Progress::default()).unwrap();
    assert_eq!(fixture.get_owners(), ["Ana", "Ana", "Ben"]);
    assert_eq!(fixture.list_counted_files(), ["Ana/1.wav", "Ben/2.wav"]);
}

#[test]
fn deleted_student_stays_deleted_but_new_audio_at_same_path_is_added() {
    let fixture = ClassFixture::new(&["Ana", "Ben"]);
    let files: [(&str, &[u8]); 2] = [("Ana/1.wav", &build_wav(1)), ("Ana/2.wav", b"")];
    fixture.import_files(&files);
    fixture.store.delete_student(fixture.load_class().students[0].id).unwrap();
    assert_eq!(fixture.copy_files(&files).deleted.len(), 2);
    assert!(fixture.load_class().submissions.is_empty());
    fixture.import_files(&[("Ana/1.wav", &build_wav(3))]);
    assert_eq!(fixture.get_owners(), ["?0"]);
}

#[test]
fn only_the_teachers_choice_replaces_a_marked_attempt() {
    let fixture = ClassFixture::new(&["Ana"]);
    fixture.import_files(&[("ana_1.wav", &build_wav(1))]);
    fixture.mark_file("ana_1.wav");
    fixture.import_files(&[("ana_2.wav", &build_wav(2))]);
    assert_eq!(fixture.list_counted_files(), ["ana_1.wav"]);
    assert_eq!(fixture.load_class().find_later_attempts(fixture.assignment).len(), 1);
    fixture.mark_file("ana_2.wav");
    assert_eq!(fixture.list_counted_files(), ["ana_1.wav"]);

    fixture.store.choose_attempt(fixture.find_submission("ana_2.wav")).unwrap();
    fixture.import_files(&[("ana_3.wav", &build_wav(3))]);
    assert_eq!(fixture.list_counted_files(), ["ana_2.wav"]);
    assert_eq!(fixture.load_class().find_later_attempts(fixture.assignment)[0].file, "ana_3.wav");
    fixture.store.choose_attempt(fixture.find_submission("ana_1.wav")).unwrap();
    assert!(fixture.load_class().find_later_attempts(fixture.assignment).is_empty());
}

#[test]
fn marked_recording_that_is_given_to_student_displaces_no_marked_attempt() {
    let fixture = ClassFixture::new(&["Ana"]);
    for (file, number) in [("ana.wav", 1), ("dee.wav", 2)] {
        fixture.import_files(&[(file, &build_wav(number))]);
        fixture.mark_file(file);
    }
    fixture
        .store
        .assign_submission(fixture.find_submission("dee.wav"), fixture.load_class().students[0].id)
        .unwrap();
    assert_eq!(fixture.list_counted_files(), ["ana.wav"]);
}
