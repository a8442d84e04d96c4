mod archive;
mod backup;
mod rescue;
mod safety;
pub mod sample;
mod versions;

use std::{
    assert_matches,
    fs::{self, File},
};

use accentor_engine::{
    audio::Audio,
    scoring::{Grade, RecognizedPhone, Settings, fixtures::make_assessment},
    setup::Progress,
    text::Phone,
};
use jiff::Timestamp;
use tempfile::TempDir;

use super::*;

/// A deterministic attempt, distinct for each `seed`.
pub fn build_attempt(seed: u32) -> Attempt {
    let sample = |index: u32| ((index * (seed + 3)) % 2_000) as f32 / 32_768.0;
    Attempt {
        made_at: Timestamp::from_second(1_900_000_000 + i64::from(seed)).unwrap(),
        conditions: ScoringConditions { model_version: "test".into(), settings: Settings::default() },
        assessment: make_assessment("I think so.").with_error(
            1,
            0,
            Grade::Wrong,
            Some(RecognizedPhone::Phone(Phone::S)),
        ),
        audio: Audio { samples: (0..8_000).map(sample).collect() },
    }
}

pub fn create_store(attempt_count: u32) -> (TempDir, Store, Learner) {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path()).unwrap();
    let learner = store.add_learner("Ana").unwrap();
    store.save_attempts(learner.id, &(0..attempt_count).map(build_attempt).collect::<Vec<_>>()).unwrap();
    (directory, store, learner)
}

fn load_attempts(store: &Store, learner: &Learner) -> Vec<Attempt> {
    store
        .load_history(learner.id)
        .unwrap()
        .iter()
        .map(|summary| store.load_attempt(summary.id).unwrap())
        .collect()
}

impl Store {
    /// Any use of the store blocks until `operation` returns.
    pub(crate) fn run_while_busy(&self, operation: impl FnOnce()) {
        let _connection = self.lock_connection();
        operation();
    }

    /// Limits the page count, so that SQLite fails as it does on a full disk.
    pub(crate) fn simulate_full_disk(&self, is_full: bool) {
        self.lock_connection()
            .pragma_update(None, "max_page_count", if is_full { 1 } else { 1 << 30 })
            .unwrap();
    }
}

#[test]
fn attempt_round_trips_with_summary() {
    let (_directory, store, ana) = create_store(2);
    assert_eq!(load_attempts(&store, &ana), [build_attempt(0), build_attempt(1)]);
    let phones = store.load_history(ana.id).unwrap().remove(0).phones;
    assert!(phones.contains(&PhoneSummary { phone: Phone::TH, count: 1, flagged_count: 1, mean_score: 10 }));
    assert_eq!(phones.len(), 7);
}

#[test]
fn deleting_learner_erases_only_their_data() {
    let (directory, store, ana) = create_store(0);
    let other = store.add_learner("Zephyrine").unwrap();
    store.save_attempts(other.id, &vec![build_attempt(7); 60]).unwrap();
    store.set_model_reading(other.id, "text", Some(&build_attempt(7).audio)).unwrap();
    store.save_attempt(ana.id, &build_attempt(1)).unwrap();
    let wav = accentor_engine::audio::encode_wav(&build_attempt(7).audio);
    let find_traces = || {
        let file = fs::read(directory.path().join(DATABASE_FILE_NAME)).unwrap();
        [&wav[1_000..1_032], b"Zephyrine"].map(|trace| file.windows(trace.len()).any(|bytes| bytes == trace))
    };
    assert_eq!(find_traces(), [true, true]);
    store.delete_learner(other.id, &Progress::default()).unwrap();
    assert_eq!(find_traces(), [false, false]);
    assert_eq!(load_attempts(&store, &ana), [build_attempt(1)]);
}

#[test]
fn names_are_normalised_validated_and_not_run_as_sql() {
    let (_directory, store, _) = create_store(0);
    assert_eq!(
        store.add_learner("  李  '); DROP TABLE learners; ").unwrap().name,
        "李 '); DROP TABLE learners;"
    );
    for invalid_name in ["", " ", "ANA ", &"x".repeat(61)] {
        assert_matches!(store.add_learner(invalid_name), Err(StoreError::Validation(_)), "{invalid_name}");
    }
    assert_eq!(store.list_learners().unwrap().len(), 2);
}

#[test]
fn second_teacher_cannot_bypass_pin() {
    let (_directory, store, ana) = create_store(0);
    store.set_teacher(ana.id, true).unwrap();
    assert!(store.set_pin(&ana, Some("12a4")).is_err());
    store.set_pin(&ana, Some("0420")).unwrap();
    let ana = store.list_learners().unwrap().remove(0);
    assert_eq!(["0420", "420", ""].map(|pin| ana.verify_pin(pin)), [true, false, false]);
    assert!(store.set_teacher(store.add_learner("Ben").unwrap().id, true).is_err());
}

#[test]
fn totals_including_deleted_attempt_are_not_cached() {
    let (_directory, store, ana) = create_store(3);
    let history = store.load_history(ana.id).unwrap();
    let totals = CachedPhoneTotals { format: 1, last_attempt: history[2].id, totals: vec![1] };
    store.save_phone_totals(ana.id, &totals, 3).unwrap();
    assert_eq!(store.load_phone_totals(ana.id).unwrap().as_ref(), Some(&totals));
    store.delete_attempt(history[0].id).unwrap();
    store.save_phone_totals(ana.id, &totals, 3).unwrap();
    assert_eq!(store.load_phone_totals(ana.id).unwrap(), None);
}

#[test]
fn rejects_deleting_teacher_with_classes() {
    let (_directory, store, ana) = create_store(1);
    store.set_teacher(ana.id, true).unwrap();
    store.add_class("7B", &[]).unwrap();
    assert_matches!(store.delete_learner(ana.id, &Progress::default()), Err(StoreError::Validation(_)));
    assert_eq!(load_attempts(&store, &ana), [build_attempt(0)]);
}

#[test]
fn model_reading_is_deleted_with_last_lesson_of_its_text() {
    let (_directory, store, ana) = create_store(0);
    store.set_model_reading(ana.id, "text", Some(&build_attempt(7).audio)).unwrap();
    for title in ["Week 1", "Week 2"] {
        store.save_lesson(ana.id, title, "text", b"file").unwrap();
    }
    for lesson in store.list_received_lessons(ana.id).unwrap() {
        assert!(store.load_model_reading(ana.id, "text").unwrap().is_some());
        store.delete_lesson(lesson.id).unwrap();
    }
    assert_eq!(store.load_model_reading(ana.id, "text").unwrap(), None);
}
