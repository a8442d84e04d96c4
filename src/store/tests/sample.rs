//! A teacher's store with classes, and a snapshot of its contents that is independent of ids.

use accentor_engine::{
    audio::encode_wav,
    scoring::{Assessment, fixtures::StubScorer},
    text::UserDictionary,
};

use super::*;
use crate::{import::RecordingSource, review::Marks, store::class::ClassId};

/// Adds a class in which each of `student_count` students has a scored recording with a comment.
pub fn add_marked_class(store: &Store, name: &str, student_count: u32) -> ClassId {
    let class = store.add_class(name, &[]).unwrap();
    let assignment = store.add_assignment(class, "Week 1", "I think so.", Settings::default()).unwrap();
    store.set_assignment_reading(assignment, Some(&build_attempt(5).audio)).unwrap();
    let directory = tempfile::tempdir().unwrap();
    for (number, student) in (0..student_count).zip(["Ben", "Chloe", "Dara", "Emil"]) {
        let path = directory.path().join(format!("{student}.wav"));
        fs::write(&path, encode_wav(&build_attempt(20 + number).audio)).unwrap();
        store.queue_submissions(assignment, &[RecordingSource::from_file(&path)]).unwrap();
        store
            .assign_submission_to_name(
                store.load_class(class).unwrap().submissions.last().unwrap().id,
                student,
            )
            .unwrap();
    }
    store.copy_queued_submissions(&Progress::default()).unwrap();
    score_submissions(store);
    for submission in store.load_class(class).unwrap().submissions {
        store.set_marks(submission.id, &create_marks(&format!("Well read, {}", submission.title()))).unwrap();
    }
    class
}

pub fn score_submissions(store: &Store) {
    let scorer = StubScorer::new("test", |_, _| Ok(build_attempt(6).assessment));
    store.score_pending_submissions(&scorer, &UserDictionary::default(), &Progress::default()).unwrap();
}

pub fn create_marks(comment: &str) -> Marks {
    let mut marks = Marks::default();
    comment.clone_into(&mut marks.comment);
    marks
}

/// Ana is the teacher, with the PIN 2468.
pub fn create_teacher_store(attempt_count: u32) -> (TempDir, Store, Learner) {
    let (directory, store, ana) = create_store(attempt_count);
    store.set_teacher(ana.id, true).unwrap();
    store.set_pin(&ana, Some("2468")).unwrap();
    let ana = store.load_learner(ana.id).unwrap();
    (directory, store, ana)
}

#[derive(Debug, PartialEq)]
pub struct SubmissionSnapshot {
    pub student: Option<String>,
    pub audio: Option<Audio>,
    pub assessment: Assessment,
    pub marks: Marks,
}

pub fn snapshot_class(store: &Store, id: ClassId) -> Vec<SubmissionSnapshot> {
    let snapshot_submission = |submission: class::Submission| {
        assert!(submission.is_scored());
        let reading = store.load_scored_recording(submission.id).unwrap();
        let audio = store.load_submission_audio(submission.id).unwrap();
        SubmissionSnapshot {
            student: submission.name,
            audio,
            assessment: reading.assessment,
            marks: reading.marks,
        }
    };
    store.load_class(id).unwrap().submissions.into_iter().map(snapshot_submission).collect()
}

pub fn snapshot_classes(store: &Store) -> Vec<(String, Vec<SubmissionSnapshot>)> {
    store.list_classes().unwrap().into_iter().map(|(id, name)| (name, snapshot_class(store, id))).collect()
}

/// Covers the tables that a snapshot omits, including those of later migrations.
pub fn count_rows_by_table(store: &Store) -> Vec<(String, u32)> {
    let db = store.lock_connection();
    let count_rows = |table: table::Table| {
        let row_count = db.query_row(&format!("SELECT count(*) FROM {}", table.name), [], |row| row.get(0));
        (table.name, row_count.unwrap())
    };
    table::read_tables(&db).unwrap().into_iter().map(count_rows).collect()
}
