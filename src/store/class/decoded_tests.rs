//! Damage, channels and changed decoding in the class store.

use std::fs;

use accentor_engine::{
    audio::{Audio, decode_bytes, encode_wav},
    scoring::fixtures::{StubScorer, make_assessment},
    setup::Progress,
    text::UserDictionary,
};

use super::{SubmissionId, tests::ClassFixture};
use crate::store::tests::sample::create_marks;

fn read_fixture(name: &str) -> Vec<u8> {
    fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/formats").join(name)).unwrap()
}

#[test]
fn damage_warning_survives_rescoring_and_missing_words_are_not_miscues() {
    let fixture = ClassFixture::new(&["Ana"]);
    let file = read_fixture("clean.wav");
    // The example assessment has "I think" until 0.5 s and "so" until 0.7 s.
    fixture.import_files(&[("ana.wav", &file[..44 + 2 * 9_900])]);
    fixture.store.queue_rescoring(fixture.assignment).unwrap();
    let scorer = StubScorer::new("v2", |_, transcript| Ok(make_assessment(&transcript.text)));
    fixture
        .store
        .score_pending_submissions(&scorer, &UserDictionary::default(), &Progress::default())
        .unwrap();
    let submission = fixture.load_class().submissions.remove(0);
    let summary = submission.summary.unwrap();
    assert_eq!((&submission.model_version[..], summary.warnings.len()), ("v2", 1));
    assert_eq!((summary.correct, summary.misread, summary.skipped), (2, 0, 0));
    assert!((summary.words_correct_per_minute.unwrap() - 240.0).abs() < 0.1);

    let readings = [fixture.store.load_scored_recording(submission.id).unwrap()];
    let page = crate::report::render_student_page("One", &readings[0], None);
    assert!(page.contains("The file is damaged") && page.contains("<small>no sound</small>"));
    assert!(
        String::from_utf8(crate::report::render_csv(&readings, &[])).unwrap().contains("The file is damaged")
    );
    assert!(crate::report::render_class_page("One", "", &readings, &[]).contains("The file is damaged"));
}

/// A class whose only submission is `stored`, as store version 1 left it.
fn create_version_1_fixture(stored: &Audio, comment: &str) -> (ClassFixture, SubmissionId) {
    let fixture = ClassFixture::new(&["Ana"]);
    fixture.import_files(&[("ana.mp4", &encode_wav(stored))]);
    let id = fixture.load_class().submissions[0].id;
    fixture.store.execute_required("DELETE FROM submission_damage WHERE submission = ?", [id]).unwrap();
    fixture.store.set_marks(id, &create_marks(comment)).unwrap();
    (fixture, id)
}

/// A longer and a shorter file, each with the audio that version 1 stored for it.
fn load_changed_decodings() -> [(Vec<u8>, Audio); 2] {
    let song = read_fixture("song.mp3");
    [(song.repeat(2), song), (read_fixture("edited/trimmed.mp4"), read_fixture("video.mp4"))]
        .map(|(file, stored)| (file, decode_bytes(&stored).unwrap()))
}

#[test]
fn unmarked_version_1_submission_gets_audio_that_its_file_has_now() {
    for (file, stored) in load_changed_decodings() {
        let (fixture, id) = create_version_1_fixture(&stored, "");
        assert_eq!(fixture.import_files(&[("ana.mp4", &file)]), 1);
        assert_eq!(fixture.load_class().submissions.len(), 1);
        assert!(fixture.store.load_submission_audio(id).unwrap().unwrap() == decode_bytes(&file).unwrap());
        assert_eq!(fixture.import_files(&[("ana.mp4", &read_fixture("telephone.wav"))]), 0);
    }
}

#[test]
fn truncated_file_does_not_replace_version_1_submission() {
    let file = read_fixture("clean.wav");
    let stored = decode_bytes(&file).unwrap();
    let (fixture, id) = create_version_1_fixture(&stored, "");
    assert_eq!(fixture.import_files(&[("ana.mp4", &file[..file.len() / 4 * 2])]), 1);
    assert!(fixture.store.load_submission_audio(id).unwrap().unwrap() == stored);
}

#[test]
fn marked_version_1_submission_is_kept_and_more_audio_becomes_another_attempt() {
    for ((file, stored), expected_count) in load_changed_decodings().into_iter().zip([2, 1]) {
        let (fixture, id) = create_version_1_fixture(&stored, "Good");
        for _ in 0..2 {
            fixture.import_files(&[("ana.mp4", &file)]);
        }
        let submissions = fixture.load_class().submissions;
        assert_eq!((submissions.len(), submissions[0].is_counted), (expected_count, true));
        assert_eq!(fixture.store.load_scored_recording(id).unwrap().marks.comment, "Good");
        assert!(fixture.store.load_submission_audio(id).unwrap().unwrap() == stored);
        if let Some(later) = submissions.get(1) {
            assert!(
                fixture.store.load_submission_audio(later.id).unwrap().unwrap()
                    == decode_bytes(&file).unwrap()
            );
        }
        assert_eq!(fixture.import_files(&[("ana.mp4", &read_fixture("telephone.wav"))]), 0);
    }
}

#[test]
fn deleted_version_1_submission_stays_deleted_although_its_decoding_changed() {
    for (file, stored) in load_changed_decodings() {
        let (fixture, id) = create_version_1_fixture(&stored, "");
        fixture.store.delete_submission(id).unwrap();
        fixture.import_files(&[("ana.mp4", &file)]);
        assert_eq!(fixture.load_class().submissions.len(), 0);
        fixture.import_files(&[("ana.mp4", &read_fixture("telephone.wav"))]);
        assert_eq!(fixture.load_class().submissions.len(), 1, "other audio is a new attempt");
    }
}
