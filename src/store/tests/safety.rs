//! Durability: existing attempts survive a crash, a full disk and other failures.

use std::{
    assert_matches, env,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use super::*;

const CHILD_DIRECTORY_VARIABLE: &str = "ACCENTOR_TEST_CHILD_DIRECTORY";

/// The child saves one attempt, then blocks in a second transaction that exceeds SQLite's page cache, so
/// that part of it is already in the file when the child is killed.
#[test]
fn killing_the_process_during_a_save_loses_only_that_save() {
    if let Some(directory) = env::var_os(CHILD_DIRECTORY_VARIABLE) {
        let store = Store::open(Path::new(&directory)).unwrap();
        let ana = store.list_learners().unwrap().remove(0);
        store.save_attempt(ana.id, &build_attempt(2)).unwrap();
        let large_attempt = Attempt { audio: Audio { samples: vec![0.5; 4_000_000] }, ..build_attempt(3) };
        _ = store.with_transaction(|tx| {
            attempt::insert_attempt(tx, ana.id, &large_attempt)?;
            println!("saving");
            io::stdin().read_line(&mut String::new()).unwrap();
            Err::<(), _>(StoreError::NotFound)
        });
        return;
    }
    let (directory, store, ana) = create_store(2);
    drop(store);
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(CHILD_DIRECTORY_VARIABLE, directory.path());
    let mut child = child.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap().ends_with("saving")));
    assert_matches!(Store::open(directory.path()).err(), Some(StoreError::AlreadyOpen));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(fs::metadata(directory.path().join(DATABASE_FILE_NAME)).unwrap().len() > 2_000_000);

    let store = Store::open(directory.path()).unwrap();
    assert!(store.was_interrupted());
    assert_eq!(load_attempts(&store, &ana), [0, 1, 2].map(build_attempt));
    drop(store);
    assert!(!Store::open(directory.path()).unwrap().was_interrupted());
}

#[test]
fn reports_full_disk_and_recovers() {
    let (_directory, store, ana) = create_store(2);
    store.simulate_full_disk(true);
    assert_matches!(store.save_attempt(ana.id, &build_attempt(2)), Err(StoreError::DiskFull));
    assert_eq!(load_attempts(&store, &ana), [0, 1].map(build_attempt));
    store.simulate_full_disk(false);
    store.save_attempt(ana.id, &build_attempt(2)).unwrap();
    assert_eq!(load_attempts(&store, &ana), [0, 1, 2].map(build_attempt));
}

#[test]
fn duplicated_lock_handle_does_not_keep_store_locked() {
    let (directory, store, _) = create_store(0);
    let _inherited_handle = store.0.lock.0.try_clone().unwrap();
    drop(store);
    assert!(Store::open(directory.path()).is_ok());
}

#[test]
fn rejects_corrupt_database_without_modifying_it() {
    let directory = tempfile::tempdir().unwrap();
    let (path, bytes) = (directory.path().join(DATABASE_FILE_NAME), b"not a database ".repeat(100));
    fs::write(&path, &bytes).unwrap();
    assert_matches!(Store::open(directory.path()).err(), Some(StoreError::Corrupt(_)));
    assert_eq!(fs::read(path).unwrap(), bytes);
}

#[test]
fn reading_a_damaged_value_stops_all_writes() {
    for sql in [
        "UPDATE attempts SET text = CAST(x'ff' AS TEXT)",
        "UPDATE attempt_contents SET assessment = substr(assessment, 1, 50)",
        "UPDATE attempt_contents SET wav = CAST(substr(wav, 1, length(wav) - 99) || zeroblob(99) AS BLOB)",
    ] {
        let (_directory, store, ana) = create_store(1);
        let id = store.load_history(ana.id).unwrap()[0].id;
        store.execute_required(sql, []).unwrap();
        assert_matches!(store.load_attempt(id).err(), Some(StoreError::Corrupt(_)), "{sql}");
        assert!(store.is_damaged());
    }
}

#[test]
fn commits_are_fully_synchronous() {
    let (_directory, store, _) = create_store(0);
    let get_pragma = |name| store.lock_connection().pragma_query_value(None, name, |row| row.get::<_, u8>(0));
    assert_eq!(["synchronous", "fullfsync", "foreign_keys"].map(|name| get_pragma(name).unwrap()), [3, 1, 1]);
}

#[cfg(unix)]
#[test]
fn existing_data_directory_becomes_private_unless_it_is_sticky() {
    use std::os::unix::fs::PermissionsExt;

    for (initial_mode, expected_mode) in [(0o755, 0o700), (0o1777, 0o1777)] {
        let (directory, store, _) = create_store(0);
        drop(store);
        let database = directory.path().join(DATABASE_FILE_NAME);
        fs::set_permissions(directory.path(), fs::Permissions::from_mode(initial_mode)).unwrap();
        fs::set_permissions(&database, fs::Permissions::from_mode(0o644)).unwrap();
        Store::open(directory.path()).unwrap();
        let modes =
            [directory.path(), &database].map(|path| path.metadata().unwrap().permissions().mode() & 0o7777);
        assert_eq!(modes, [expected_mode, 0o600]);
    }
}
