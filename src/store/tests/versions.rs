//! Backward compatibility: the files in tests/data/stores, written by released versions, must always open.
//!
//! After adding a migration, run these tests once with `ACCENTOR_WRITE_STORE=1` to write the new fixture.

use std::assert_matches;

use accentor_engine::{
    scoring::{ModelFiles, Strictness, fixtures::StubScorer},
    text::{Accent, Notation, UserDictionary},
};

use super::*;
use crate::{import::RecordingSource, review::Marks};

const SETTINGS: Settings = Settings { accent: Accent::British, strictness: Strictness::Strict };

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/stores").join(name)
}

fn build_marks() -> Marks {
    let mut marks = Marks::default();
    marks.comment = "Well read".to_owned();
    marks.set_phone_mark(&build_attempt(6).assessment, 1, 0, Some(Grade::Good));
    marks
}

/// Inserts a row into every table that holds user data.
fn write_fixture(path: &Path) {
    let (directory, store, ana) = create_store(2);
    store.set_learner_settings(ana.id, SETTINGS).unwrap();
    store.set_teacher(ana.id, true).unwrap();
    store.set_pin(&ana, Some("1234")).unwrap();
    store.set_model_reading(ana.id, "I think so.", Some(&build_attempt(5).audio)).unwrap();
    store.save_lesson(ana.id, "Week 1", "I think so.", b"file").unwrap();
    store
        .save_preferences(&Preferences { notation: Notation::Respelling, ..Preferences::default() })
        .unwrap();
    let class = store.add_class("7B", &crate::import::parse_class_list("Ben,4412,ben@example.org")).unwrap();
    let assignment = store.add_assignment(class, "Week 1", "I think so.", SETTINGS).unwrap();
    store.set_assignment_reading(assignment, Some(&build_attempt(5).audio)).unwrap();
    let recording = directory.path().join("Ben.wav");
    fs::write(&recording, accentor_engine::audio::encode_wav(&build_attempt(6).audio)).unwrap();
    store.queue_submissions(assignment, &[RecordingSource::from_file(&recording)]).unwrap();
    store.copy_queued_submissions(&Progress::default()).unwrap();
    let scorer = StubScorer::new("test", |_, _| Ok(build_attempt(6).assessment));
    store.score_pending_submissions(&scorer, &UserDictionary::default(), &Progress::default()).unwrap();
    store.set_marks(store.load_class(class).unwrap().submissions[0].id, &build_marks()).unwrap();
    store
        .queue_submissions(assignment, &[RecordingSource::from_file(&directory.path().join("deleted.wav"))])
        .unwrap();
    store.delete_submission(store.load_class(class).unwrap().submissions[1].id).unwrap();
    fs::copy(directory.path().join(DATABASE_FILE_NAME), path).unwrap();
    let export = get_fixture_path("format-1.accentor-learner");
    if !export.exists() {
        store.export_learner(&store.list_learners().unwrap()[0], &export, &Progress::default()).unwrap();
    }
}

fn read_schema(store: &Store) -> Vec<String> {
    let db = store.lock_connection();
    let mut query = db.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn assert_is_fixture_learner(store: &Store, ana: &Learner) {
    assert_eq!((ana.name.as_str(), ana.settings), ("Ana", SETTINGS));
    assert_eq!(load_attempts(store, ana), [0, 1].map(build_attempt));
    assert_eq!(store.load_model_reading(ana.id, "I think so.").unwrap(), Some(build_attempt(5).audio));
    assert_eq!(store.list_received_lessons(ana.id).unwrap()[0].title, "Week 1");
}

#[test]
fn opens_every_schema_version_without_data_loss() {
    for version in 1..=SCHEMA_VERSION {
        let path = get_fixture_path(&format!("version-{version}.db"));
        if version == SCHEMA_VERSION && !path.exists() && std::env::var_os("ACCENTOR_WRITE_STORE").is_some() {
            write_fixture(&path);
        }
        let directory = tempfile::tempdir().unwrap();
        fs::copy(path, directory.path().join(DATABASE_FILE_NAME)).unwrap();
        let store = Store::open(directory.path()).unwrap();
        assert_eq!(read_schema(&store), read_schema(&create_store(0).1), "a released migration has changed");

        let ana = store.list_learners().unwrap().remove(0);
        assert_is_fixture_learner(&store, &ana);
        assert!(ana.is_teacher && ana.verify_pin("1234") && !ana.verify_pin("4321"));
        assert_eq!(store.load_preferences().unwrap().notation, Notation::Respelling);
        let class = store.load_class(store.list_classes().unwrap()[0].0).unwrap();
        assert_eq!((class.students[0].label.as_str(), class.assignments[0].settings), ("Ben", SETTINGS));
        assert_eq!(
            store.load_assignment_reading(class.assignments[0].id).unwrap(),
            Some(build_attempt(5).audio)
        );
        assert_eq!(class.students[0].get_student_id(), (version >= 2).then_some("4412"));
        let submission = &class.submissions[0];
        assert_eq!(store.load_submission_audio(submission.id).unwrap().unwrap().samples.len(), 8_000);
        let scored = store.load_scored_recording(submission.id).unwrap();
        assert_eq!((scored.assessment, scored.marks), (build_attempt(6).assessment, build_marks()));
    }
}

#[test]
fn imports_every_archive_format_without_data_loss() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path()).unwrap();
    let imported =
        store.import_learner(&get_fixture_path("format-1.accentor-learner"), &Progress::default()).unwrap();
    assert_is_fixture_learner(&store, &imported.learner);
    assert!(!imported.learner.is_teacher);
}

#[test]
fn results_of_the_released_models_compare_with_new_ones() {
    // The fixture was scored by a stub, so give it the version that release 0.1.0 writes.
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(DATABASE_FILE_NAME);
    fs::copy(get_fixture_path("version-1.db"), &path).unwrap();
    let sql = "UPDATE attempts SET model_version = '4-07362eb4'; UPDATE submissions SET model_version = '4-07362eb4'";
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let store = Store::open(directory.path()).unwrap();
    let model_version = ModelFiles::BuiltIn.compute_version().unwrap();

    let submission = store.load_class(store.list_classes().unwrap()[0].0).unwrap().submissions.remove(0);
    assert_eq!((&submission.model_version, submission.is_pending), (&model_version, false));

    let (ana, export) = (store.list_learners().unwrap().remove(0), directory.path().join("export"));
    store.export_learner(&ana, &export, &Progress::default()).unwrap();
    let other_store = Store::open(&directory.path().join("other")).unwrap();
    let imported = other_store.import_learner(&export, &Progress::default()).unwrap().learner;
    let expected = ScoringConditions { model_version, settings: Settings::default() };
    for history in [store.load_history(ana.id), other_store.load_history(imported.id)] {
        let conditions: Vec<_> = history.unwrap().into_iter().map(|attempt| attempt.conditions).collect();
        assert_eq!(conditions, [expected.clone(), expected.clone()]);
    }
}

#[test]
fn rejects_newer_schema_without_modifying_it() {
    let (directory, store, _) = create_store(1);
    store.lock_connection().pragma_update(None, "user_version", SCHEMA_VERSION + 1).unwrap();
    drop(store);
    let read_database = || fs::read(directory.path().join(DATABASE_FILE_NAME)).unwrap();
    let before = read_database();
    assert_matches!(Store::open(directory.path()).err(), Some(StoreError::UnsupportedVersion(_)));
    assert!(read_database() == before);
}
