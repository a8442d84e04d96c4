//! Stores with a damaged page. SQLite's `dbstat` says what each page held, and so what may be lost.

use std::{
    assert_matches,
    collections::{BTreeSet, HashMap},
};

use itertools::Itertools;

use super::{sample::*, *};

const PAGE_SIZE: usize = 4096;
const ATTEMPT_COUNT: u32 = 6;

struct Fixture {
    bytes: Vec<u8>,
    /// The b-tree name and the page type, by page index. Pointer maps are absent.
    pages: HashMap<usize, (String, String)>,
    submissions: Vec<SubmissionSnapshot>,
}

fn create_fixture(version: u32) -> Fixture {
    let (directory, store, ana) = create_teacher_store(0);
    for number in 0..ATTEMPT_COUNT {
        store.save_attempt(ana.id, &create_attempt(number)).unwrap();
    }
    let submissions = snapshot_class(&store, add_marked_class(&store, "7B", 2));
    let mut path = directory.path().join(DATABASE_FILE_NAME);
    if version == 1 {
        path = convert_to_version_1(&path);
    }
    let db = Connection::open(&path).unwrap();
    let mut query = db.prepare("SELECT pageno - 1, name, pagetype FROM dbstat").unwrap();
    let pages = query.query_map([], |row| Ok((row.get::<_, u32>(0)? as usize, (row.get(1)?, row.get(2)?))));
    let pages = pages.unwrap().try_collect().unwrap();
    Fixture { bytes: fs::read(path).unwrap(), pages, submissions }
}

/// Writes a version 1 database with the rows of `source`, and without their checksums.
fn convert_to_version_1(source: &Path) -> PathBuf {
    let path = source.with_file_name("version-1.db");
    let mut db = Connection::open(&path).unwrap();
    migrate(&mut db, 1).unwrap();
    let tables = table::read_tables(&db).unwrap();
    db.execute("ATTACH ? AS source", [source.to_str()]).unwrap();
    for table in tables {
        let names = table.columns.iter().map(|column| column.name.as_str());
        let values =
            names.map(|name| if name == "wav" { "substr(wav, 1, length(wav) - 4)" } else { name }).join(", ");
        db.execute(&format!("INSERT INTO main.{0} SELECT {values} FROM source.{0}", table.name), []).unwrap();
    }
    path
}

/// The last one has a result that spans overflow pages.
fn create_attempt(number: u32) -> Attempt {
    let repeat_count = if number == ATTEMPT_COUNT - 1 { 10 } else { 1 };
    Attempt {
        assessment: make_assessment(["I think so."].repeat(repeat_count).join(" ").as_str()),
        ..build_attempt(number)
    }
}

fn write_database(bytes: &[u8]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(DATABASE_FILE_NAME), bytes).unwrap();
    directory
}

fn zero_page(bytes: &[u8], page_index: usize) -> Vec<u8> {
    let mut damaged = bytes.to_vec();
    damaged[page_index * PAGE_SIZE..][..PAGE_SIZE].fill(0);
    damaged
}

/// Opens `bytes`, through a rescue if they are found to be damaged.
fn open_or_rescue(bytes: &[u8]) -> (TempDir, Store, Option<RescueReport>) {
    let directory = write_database(bytes);
    match Store::open(directory.path()) {
        Ok(store) => return (directory, store, None),
        Err(error) => assert_matches!(error, StoreError::Corrupt(_), "{error}"),
    }
    let report = Store::rescue(directory.path(), &Progress::default()).unwrap();
    assert!(fs::read(&report.damaged_file).unwrap() == bytes, "the damaged file was modified");
    let store = Store::open(directory.path()).unwrap();
    integrity::check_database(&store.lock_connection()).unwrap();
    assert!(!store.lock_connection().prepare("PRAGMA foreign_key_check").unwrap().exists([]).unwrap());
    (directory, store, Some(report))
}

/// The index of the last sample that differs, after checking that at most one page of them does.
fn find_gap_end(actual: &Audio, expected: &Audio) -> Option<usize> {
    let differing = actual.samples.iter().zip_eq(&expected.samples).positions(|(a, b)| a != b).collect_vec();
    assert!(differing.len() <= PAGE_SIZE / 2);
    differing.last().copied()
}

#[test]
fn zeroing_any_page_loses_no_profile_pin_name_or_mark() {
    check_every_zeroed_page(SCHEMA_VERSION);
}

#[test]
fn zeroing_any_page_of_version_1_loses_only_what_it_held() {
    check_every_zeroed_page(1);
}

fn check_every_zeroed_page(version: u32) {
    let fixture = create_fixture(version);
    let (mut covered, mut exported_count) = (BTreeSet::new(), 0);
    for page_index in 0..fixture.bytes.len() / PAGE_SIZE {
        let (tree, kind) =
            fixture.pages.get(&page_index).map_or(("map", "map"), |(a, b)| (a.as_str(), b.as_str()));
        println!("page {}: {kind} of {tree}", page_index + 1);
        covered.insert((tree == "sqlite_schema", kind));
        let (_directory, store, report) = open_or_rescue(&zero_page(&fixture.bytes, page_index));
        let losses = report.as_ref().map(|report| report.losses.join("\n")).unwrap_or_default();
        let has_copy = version > 1 && fixture.pages.values().any(|(name, _)| *name == format!("{tree}_copy"));
        let is_hit = |table: &str| tree == table && kind != "internal" && !has_copy;
        // Version 1 has no checksums, so a zeroed last page of a recording looks like silence.
        let check_audio = |actual: &Audio, expected: &Audio| {
            if let Some(gap_end) = find_gap_end(actual, expected) {
                assert_eq!(kind, "overflow");
                assert!(
                    losses.contains("gap or noise: 1")
                        || (version == 1 && gap_end == expected.samples.len() - 1)
                );
            }
        };
        assert!(report.is_some() || (version == 1 && kind == "overflow"), "the damage went unnoticed");
        let has_rows =
            table::read_tables(&store.lock_connection()).unwrap().iter().any(|table| is_hit(&table.name));
        assert!(has_rows || losses.is_empty(), "{losses}");

        let [ana] = &store.list_learners().unwrap()[..] else { panic!("expected one profile") };
        assert!(ana.is_teacher);
        assert_eq!([ana.name != "Ana", !ana.has_pin(), losses.contains("PIN")], [is_hit("learners"); 3]);
        let attempts = load_attempts(&store, ana);
        for actual in &attempts {
            let expected = create_attempt((actual.made_at.as_second() - 1_900_000_000) as u32);
            assert_eq!(actual.assessment, expected.assessment);
            assert_eq!(actual.conditions != expected.conditions, is_hit("attempts"));
            check_audio(&actual.audio, &expected.audio);
        }
        assert!(
            store.load_history(ana.id).unwrap().iter().all(|summary| summary.text.starts_with("I think"))
        );
        let lost_count = ATTEMPT_COUNT as usize - attempts.len();
        let cell_count = usize::from(fixture.bytes[page_index * PAGE_SIZE + 4]);
        match (tree, kind) {
            ("attempt_contents", "leaf") => assert_eq!(lost_count, cell_count),
            ("attempt_contents", "overflow") => assert!(lost_count <= 1),
            _ => assert_eq!(lost_count, 0),
        }
        assert_eq!(lost_count > 0, losses.contains(&format!("Readings that are lost: {lost_count}")));
        for directory in report.iter().filter_map(|report| report.recordings_directory.as_ref()) {
            exported_count += fs::read_dir(directory).unwrap().count();
        }

        let [(class, name)] = &store.list_classes().unwrap()[..] else { panic!("expected one class") };
        assert_eq!(name != "7B", is_hit("classes"));
        assert_eq!(store.load_class(*class).unwrap().assignments[0].text, "I think so.");
        assert_eq!(store.has_pending_submissions().unwrap(), is_hit("submission_results"));
        score_submissions(&store);
        for (actual, expected) in snapshot_class(&store, *class).iter().zip_eq(&fixture.submissions) {
            assert_eq!(actual.assessment, expected.assessment);
            assert_eq!(actual.student, expected.student);
            assert_eq!(
                [actual.marks != expected.marks, losses.contains("any marks")],
                [is_hit("submissions"); 2]
            );
            match &actual.audio {
                Some(audio) => check_audio(audio, expected.audio.as_ref().unwrap()),
                None => assert!(
                    (tree, kind) == ("submission_sounds", "leaf")
                        && losses.contains("recordings that are lost")
                ),
            }
        }
        store.export_learner(ana, &store.directory().join("export"), &Progress::default()).unwrap();
    }
    let expected = [
        (true, "internal"),
        (true, "leaf"),
        (false, "internal"),
        (false, "leaf"),
        (false, "overflow"),
        (false, "map"),
    ];
    assert!(expected.iter().all(|kind| covered.contains(kind)), "{covered:?}");
    assert!(exported_count > 0, "no recording was kept without its result");
}

#[test]
fn store_of_every_version_is_rescued_without_its_header_or_schema_page() {
    let versions =
        (1..=SCHEMA_VERSION).flat_map(|first| (first..=SCHEMA_VERSION).map(move |last| (first, last)));
    // `VACUUM` assigns other root pages, before or after the migration.
    for ((version, migrated_version), [before, after]) in
        versions.cartesian_product([["", ""], ["VACUUM", ""], ["", "VACUUM"]])
    {
        let path = format!("{}/tests/data/stores/version-{version}.db", env!("CARGO_MANIFEST_DIR"));
        let directory = write_database(&fs::read(path).unwrap());
        let mut db = connect(directory.path()).unwrap();
        db.execute_batch(before).unwrap();
        migrate(&mut db, migrated_version).unwrap();
        db.execute_batch(after).unwrap();
        let bytes = fs::read(directory.path().join(DATABASE_FILE_NAME)).unwrap();
        println!("version {version}, {before:?}, version {migrated_version}, {after:?}");
        let (_intact_directory, intact, _) = open_or_rescue(&bytes);
        let is_schema_page =
            |page: &[u8]| page.windows(12).any(|text| text == b"CREATE TABLE" || text == b"CREATE INDEX");
        for page_index in bytes.chunks(PAGE_SIZE).positions(is_schema_page).chain([0]) {
            let (_directory, store, report) = open_or_rescue(&zero_page(&bytes, page_index));
            assert!(report.unwrap().losses.is_empty());
            assert_eq!(count_rows_by_table(&store), count_rows_by_table(&intact));
            assert_eq!(store.list_learners().unwrap(), intact.list_learners().unwrap());
            assert_eq!(load_attempts(&store, &store.list_learners().unwrap()[0]), [0, 1].map(build_attempt));
            assert!(snapshot_classes(&store) == snapshot_classes(&intact));
        }
    }
}

#[test]
fn truncated_or_scrambled_file_is_rescued_into_usable_store() {
    use rand::{Rng, RngExt, SeedableRng, rngs::StdRng};

    let (bytes, mut rng) = (create_fixture(SCHEMA_VERSION).bytes, StdRng::seed_from_u64(1));
    let mut cases = vec![bytes[..bytes.len() * 3 / 4].to_vec(), bytes[..50].to_vec()];
    for _ in 0..8 {
        let mut scrambled = zero_page(&bytes, 0);
        for _ in 0..8 {
            let page_index = rng.random_range(0..bytes.len() / PAGE_SIZE);
            // The page type stays, so that the cells are parsed.
            rng.fill_bytes(&mut scrambled[page_index * PAGE_SIZE..][5..PAGE_SIZE]);
        }
        cases.push(scrambled);
    }
    for case in cases {
        let (_directory, store, report) = open_or_rescue(&case);
        let attempt_count: usize =
            store.list_learners().unwrap().iter().map(|learner| load_attempts(&store, learner).len()).sum();
        assert!(report.unwrap().saved.contains(&("Readings", attempt_count as u32)));
        store.list_classes().unwrap().iter().for_each(|(id, _)| drop(store.load_class(*id).unwrap()));
    }
}

#[test]
fn corruption_found_while_open_stops_all_writes_and_defers_attempts_and_marks() {
    let fixture = create_fixture(SCHEMA_VERSION);
    let is_target = |(_, (tree, _)): &(&usize, &(String, String))| tree == "attempts_in_order";
    let damaged = zero_page(&fixture.bytes, *fixture.pages.iter().find(is_target).unwrap().0);
    let directory = write_database(&damaged);
    // As after a disk fault, which changes neither the size nor the modification time.
    integrity::write_stamp(directory.path());
    let store = Store::open(directory.path()).unwrap();
    let ana = store.list_learners().unwrap().remove(0);
    assert!(!store.is_damaged());
    let submission_id = store.load_class(store.list_classes().unwrap()[0].0).unwrap().submissions[0].id;

    assert_matches!(store.save_attempt(ana.id, &build_attempt(9)), Err(StoreError::Corrupt(_)));
    for comment in ["First", "Second"] {
        assert_matches!(store.set_marks(submission_id, &create_marks(comment)), Err(StoreError::Corrupt(_)));
    }
    assert_matches!(store.rename_learner(ana.id, "Anna"), Err(StoreError::Corrupt(_)));
    assert_matches!(store.save_preferences(&Preferences::default()), Err(StoreError::Corrupt(_)));
    assert_matches!(Store::open(directory.path()).err(), Some(StoreError::Corrupt(_)));
    let cancelled = Progress::default();
    cancelled.cancel();
    assert_matches!(Store::rescue(directory.path(), &cancelled), Err(StoreError::Cancelled));
    assert!(fs::read(directory.path().join(DATABASE_FILE_NAME)).unwrap() == damaged);

    Store::rescue(directory.path(), &Progress::default()).unwrap();
    let store = Store::open(directory.path()).unwrap();
    let expected = (0..ATTEMPT_COUNT).map(create_attempt).chain([build_attempt(9)]).collect_vec();
    assert!(load_attempts(&store, &ana) == expected);
    assert_eq!(store.load_scored_recording(submission_id).unwrap().marks.comment, "Second");
    assert!(!directory.path().join("accentor-unsaved").exists());
}

#[test]
fn changed_byte_in_audio_or_json_is_detected_and_rescued() {
    let bytes = create_fixture(SCHEMA_VERSION).bytes;
    let wav = accentor_engine::audio::encode_wav(&build_attempt(0).audio);
    for (pattern, expected_losses) in
        [(&wav[..200], &["Recordings with a gap or noise: 1"][..]), (br#""comment":""#, &[])]
    {
        let mut damaged = bytes.clone();
        let offset = bytes.windows(pattern.len()).position(|window| window == pattern).unwrap();
        damaged[offset + pattern.len() - 1] ^= 1;
        let (_directory, store, report) = open_or_rescue(&damaged);
        assert_eq!(report.unwrap().losses, expected_losses);
        assert_eq!(load_attempts(&store, &store.list_learners().unwrap()[0]).len(), ATTEMPT_COUNT as usize);
        assert_eq!(snapshot_classes(&store)[0].1[1].marks.comment, "Well read, Chloe");
    }
}

#[test]
fn every_copy_index_covers_all_columns_of_its_table() {
    let (_directory, store, _) = create_store(0);
    let sql = "SELECT tbl_name, (SELECT count(*) FROM pragma_table_info(tbl_name) WHERE NOT pk)
            - (SELECT count(*) FROM pragma_index_info(s.name))
        FROM sqlite_schema s WHERE name = tbl_name || '_copy' ORDER BY 1";
    let db = store.lock_connection();
    let missing_counts: Vec<(String, i64)> =
        db.prepare(sql).unwrap().query_map([], |row| row.try_into()).unwrap().try_collect().unwrap();
    let tables = ["assignments", "attempts", "classes", "learners", "students", "submissions"];
    assert_eq!(missing_counts, tables.map(|table| (table.to_owned(), 0)));
}
