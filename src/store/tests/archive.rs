use std::{assert_matches, io::Write};

use super::*;

fn export_archive(store: &Store, learner: &Learner) -> PathBuf {
    let path = store.directory().join("export");
    store.export_learner(learner, &path, &Progress::default()).unwrap();
    path
}

fn import_archive(store: &Store, path: &Path) -> Result<ImportSummary, ArchiveError> {
    store.import_learner(path, &Progress::default())
}

#[test]
fn archive_round_trips_and_separates_learners_with_same_name() {
    let (_source_directory, store, ana) = create_store(3);
    store.set_model_reading(ana.id, "I think so.", Some(&build_attempt(9).audio)).unwrap();
    store.save_lesson(ana.id, "Week 1", "I think so.", b"file").unwrap();
    let (_target_directory, target_store, namesake) = create_store(1);
    let ImportSummary { learner, new_attempt_count: new_attempts } =
        import_archive(&target_store, &export_archive(&store, &ana)).unwrap();
    assert_eq!((learner.name.as_str(), new_attempts), ("Ana 2", 3));
    assert_eq!(load_attempts(&target_store, &learner), [0, 1, 2].map(build_attempt));
    assert_eq!(load_attempts(&target_store, &namesake), [build_attempt(0)]);
    assert_eq!(
        target_store.load_model_reading(learner.id, "I think so.").unwrap(),
        Some(build_attempt(9).audio)
    );
    assert_eq!(
        target_store.load_lesson_file(target_store.list_received_lessons(learner.id).unwrap()[0].id).unwrap(),
        b"file"
    );

    target_store.save_attempt(learner.id, &build_attempt(3)).unwrap();
    assert_eq!(
        import_archive(&store, &export_archive(&target_store, &learner)).unwrap(),
        ImportSummary { learner: ana.clone(), new_attempt_count: 1 }
    );
    assert_eq!(load_attempts(&store, &ana), [0, 1, 2, 3].map(build_attempt));
}

#[test]
fn import_replaces_default_profile_only_if_unused() {
    let (_source_directory, store, ana) = create_store(1);
    for (attempt_count, expected) in [(0, &["Ana"][..]), (1, &["Ana", DEFAULT_LEARNER_NAME])] {
        let (_target_directory, target_store, default_learner) = create_store(attempt_count);
        target_store.rename_learner(default_learner.id, DEFAULT_LEARNER_NAME).unwrap();
        import_archive(&target_store, &export_archive(&store, &ana)).unwrap();
        let names: Vec<_> =
            target_store.list_learners().unwrap().into_iter().map(|learner| learner.name).collect();
        assert_eq!(names, expected);
    }
}

#[test]
fn cancelled_export_preserves_existing_file() {
    let (_directory, store, ana) = create_store(2);
    let (path, progress) = (store.directory().join("export"), Progress::default());
    fs::write(&path, "old").unwrap();
    progress.cancel();
    assert!(store.export_learner(&ana, &path, &progress).is_err());
    assert_eq!(fs::read(path).unwrap(), b"old");
}

#[test]
fn rejects_truncated_or_newer_archive_without_adding_learner() {
    let (_source_directory, store, ana) = create_store(2);
    let path = export_archive(&store, &ana);
    let (_target_directory, target_store, _) = create_store(0);
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    assert_matches!(import_archive(&target_store, &path), Err(ArchiveError::Malformed(_)));

    let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
    zip.start_file("learner.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(br#"{"format": 2}"#).unwrap();
    zip.finish().unwrap();
    assert_matches!(import_archive(&target_store, &path), Err(ArchiveError::UnsupportedVersion(2)));
    assert_eq!(target_store.list_learners().unwrap().len(), 1);
}
