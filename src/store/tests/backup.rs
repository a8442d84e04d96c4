use std::{assert_matches, io::Write};

use accentor_engine::text::{UserDictionary, parse_pronunciation};

use super::{sample::*, *};

fn write_backup(store: &Store, teacher: &Learner) -> PathBuf {
    let path = store.directory().join("backup");
    store.write_backup(teacher, &path, &Progress::default()).unwrap();
    path
}

fn restore_backup(
    store: &Store,
    teacher: &Learner,
    path: &Path,
    pin: &str,
) -> Result<RestoreReport, ArchiveError> {
    let progress = Progress::default();
    store.restore_backup(&store.open_backup(path, &progress)?, teacher, pin, &progress)
}

fn create_empty_store(teacher_name: &str) -> (TempDir, Store, Learner) {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path()).unwrap();
    let teacher = store.add_learner(teacher_name).unwrap();
    store.set_teacher(teacher.id, true).unwrap();
    (directory, store, teacher)
}

fn set_pronunciation(store: &Store, word: &str, arpabet: &str) -> UserDictionary {
    let pronunciations = vec![parse_pronunciation(arpabet).unwrap()];
    UserDictionary::update(store.directory(), |dictionary| dictionary.set(word, pronunciations)).unwrap()
}

fn write_zip(path: &Path, entries: &[(&str, &[u8])]) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in entries {
        let options =
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn backup_restores_everything_on_new_computer_once() {
    let (_source_directory, source, ana) = create_teacher_store(2);
    source.delete_class(add_marked_class(&source, "Deleted, so that ids differ", 1)).unwrap();
    add_marked_class(&source, "7A", 2);
    add_marked_class(&source, "7B", 3);
    source.save_lesson(ana.id, "Week 1", "I think so.", b"file").unwrap();
    source.save_attempt(source.add_learner("Ben").unwrap().id, &build_attempt(9)).unwrap();
    let dictionary = set_pronunciation(&source, "Zoe", "Z OW1 IY0");
    let path = write_backup(&source, &ana);

    let (_target_directory, target, teacher) = create_empty_store(DEFAULT_LEARNER_NAME);
    let expected = RestoreReport {
        class_count: 2,
        learner_count: 1,
        attempt_count: 3,
        pronunciation_count: 1,
        ..Default::default()
    };
    assert_eq!(restore_backup(&target, &teacher, &path, "2468").unwrap(), expected);
    assert_eq!(restore_backup(&target, &teacher, &path, "2468").unwrap(), RestoreReport::default());

    assert!(snapshot_classes(&target) == snapshot_classes(&source));
    let [teacher, ben] = &target.list_learners().unwrap()[..] else { panic!("expected two profiles") };
    assert_eq!(
        (teacher.name.as_str(), teacher.verify_pin("2468"), teacher.verify_pin("")),
        ("Ana", true, false)
    );
    assert_eq!(
        (load_attempts(&target, teacher), load_attempts(&target, ben)),
        (vec![build_attempt(0), build_attempt(1)], vec![build_attempt(9)])
    );
    assert_eq!(UserDictionary::load(target.directory()).unwrap(), dictionary);
    assert_eq!(count_rows_by_table(&target), count_rows_by_table(&source));
    assert_eq!(fs::read_dir(target.directory().join("accentor-scratch")).unwrap().count(), 0);
}

#[test]
fn restore_keeps_newer_work_and_adds_older_class_beside_it() {
    let (_directory, store, ana) = create_teacher_store(2);
    add_marked_class(&store, "7A", 1);
    let changed_class = add_marked_class(&store, "7B", 2);
    set_pronunciation(&store, "Zoe", "Z OW1");
    store.set_model_reading(ana.id, "text", Some(&build_attempt(7).audio)).unwrap();
    let (path, old_class) = (write_backup(&store, &ana), snapshot_class(&store, changed_class));

    store
        .set_marks(store.load_class(changed_class).unwrap().submissions[0].id, &create_marks("Newer"))
        .unwrap();
    store.delete_attempt(store.load_history(ana.id).unwrap()[0].id).unwrap();
    store.save_attempt(ana.id, &build_attempt(2)).unwrap();
    store.set_model_reading(ana.id, "text", Some(&build_attempt(8).audio)).unwrap();
    store.set_pin(&ana, Some("1357")).unwrap();
    let dictionary = set_pronunciation(&store, "Zoe", "Z OW1 IY0");
    let mut expected_classes = snapshot_classes(&store);
    expected_classes.push(("7B (restored)".to_owned(), old_class));

    assert_eq!(restore_backup(&store, &ana, &path, "").unwrap().renamed_classes, ["7B (restored)"]);
    assert_eq!(restore_backup(&store, &ana, &path, "").unwrap(), RestoreReport::default());
    assert!(snapshot_classes(&store) == expected_classes);
    assert_eq!(load_attempts(&store, &ana), [0, 1, 2].map(build_attempt));
    assert_eq!(store.load_model_reading(ana.id, "text").unwrap(), Some(build_attempt(8).audio));
    assert_eq!(UserDictionary::load(store.directory()).unwrap(), dictionary);
    assert!(store.load_learner(ana.id).unwrap().verify_pin("1357"));
}

#[test]
fn another_teachers_backup_needs_its_pin_and_does_not_expose_their_attempts() {
    let (_source_directory, source, ana) = create_teacher_store(2);
    add_marked_class(&source, "7B", 1);
    let path = write_backup(&source, &ana);
    let (_target_directory, target, omar) = create_empty_store("Omar");
    target.set_pin(&omar, Some("1357")).unwrap();
    let student = target.add_learner("Ben").unwrap();
    let is_rejected = |error| matches!(error, Some(ArchiveError::Store(StoreError::Validation(_))));

    assert!(is_rejected(restore_backup(&target, &omar, &path, "1357").err()));
    assert!(is_rejected(restore_backup(&target, &student, &path, "2468").err()));
    assert!(is_rejected(target.write_backup(&student, &path, &Progress::default()).err()));
    assert!(is_rejected(target.import_learner(&path, &Progress::default()).err()));
    assert_eq!(target.list_classes().unwrap(), []);

    let expected =
        RestoreReport { class_count: 1, skipped_teacher: Some("Ana".to_owned()), ..Default::default() };
    assert_eq!(restore_backup(&target, &omar, &path, "2468").unwrap(), expected);
    assert!(target.load_learner(omar.id).unwrap().verify_pin("1357"));
}

#[test]
fn backup_of_every_schema_version_restores() {
    for version in 1..=SCHEMA_VERSION {
        let database = format!("{}/tests/data/stores/version-{version}.db", env!("CARGO_MANIFEST_DIR"));
        let (directory, store, teacher) = create_empty_store(DEFAULT_LEARNER_NAME);
        let (path, manifest) = (directory.path().join("backup"), br#"{"format": 1, "pronunciations": {}}"#);
        write_zip(&path, &[("backup.json", manifest), (DATABASE_FILE_NAME, &fs::read(&database).unwrap())]);
        restore_backup(&store, &teacher, &path, "1234").unwrap();
        assert_eq!(load_attempts(&store, &teacher), [0, 1].map(build_attempt));
        fs::create_dir(directory.path().join("original")).unwrap();
        fs::copy(&database, directory.path().join("original").join(DATABASE_FILE_NAME)).unwrap();
        let original = Store::open(&directory.path().join("original")).unwrap();
        store.save_preferences(&original.load_preferences().unwrap()).unwrap();
        assert_eq!(count_rows_by_table(&store), count_rows_by_table(&original));
        let get_students =
            |store: &Store| store.load_class(store.list_classes().unwrap()[0].0).unwrap().students;
        assert_eq!(get_students(&store), get_students(&original));
        let (name, submissions) = snapshot_classes(&store).remove(0);
        assert_eq!((name.as_str(), submissions[0].marks.comment.as_str()), ("7B", "Well read"));
    }
}

#[test]
fn damaged_or_newer_backup_is_rejected() {
    let (_source_directory, source, ana) = create_teacher_store(2);
    let path = write_backup(&source, &ana);
    let (_target_directory, target, _) = create_empty_store("Ana");
    let open_error = || target.open_backup(&path, &Progress::default()).err();
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    for damaged in [&bytes[..], &bytes[..middle], b"text"] {
        fs::write(&path, damaged).unwrap();
        assert_matches!(open_error(), Some(ArchiveError::MalformedBackup(_)));
    }
    write_zip(&path, &[("backup.json", br#"{"format": 2}"#)]);
    assert_matches!(open_error(), Some(ArchiveError::UnsupportedVersion(2)));
    assert!(!target.is_damaged());
}

#[test]
fn cancelled_backup_or_restore_and_full_disk_change_nothing() {
    let (_source_directory, source, ana) = create_teacher_store(2);
    add_marked_class(&source, "7B", 2);
    let path = write_backup(&source, &ana);
    let (bytes, cancelled) = (fs::read(&path).unwrap(), Progress::default());
    cancelled.cancel();
    source.save_attempt(ana.id, &build_attempt(2)).unwrap();
    assert_matches!(source.write_backup(&ana, &path, &cancelled), Err(ArchiveError::Cancelled));
    assert!(fs::read(&path).unwrap() == bytes);
    assert!(
        source
            .write_backup(&ana, &source.directory().join(DATABASE_FILE_NAME), &Progress::default())
            .is_err()
    );

    let (_target_directory, target, teacher) = create_empty_store("Ana");
    let backup = target.open_backup(&path, &Progress::default()).unwrap();
    let handle = Arc::new(OnceLock::<Progress>::new());
    let observed_handle = handle.clone();
    // Profiles are merged after the classes.
    let progress = handle.get_or_init(|| {
        Progress::with_observer(move |state| {
            if state.label == "Ana" {
                observed_handle.get().unwrap().cancel();
            }
        })
    });
    assert_matches!(target.restore_backup(&backup, &teacher, "2468", progress), Err(ArchiveError::Cancelled));
    target.simulate_full_disk(true);
    let result = target.restore_backup(&backup, &teacher, "2468", &Progress::default());
    assert_matches!(result, Err(ArchiveError::Store(StoreError::DiskFull)));
    assert_eq!((target.list_classes().unwrap(), load_attempts(&target, &teacher)), (vec![], vec![]));
}
