use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
};

use accentor_engine::{
    acoustic::ModelError,
    audio::encode_wav,
    scoring::{
        Assessment, Grade, Status,
        fixtures::{StubScorer, make_assessment},
    },
    setup::Progress,
    text::UserDictionary,
};
use tempfile::{TempDir, tempdir};

use super::*;
use crate::{
    import::find_recordings,
    review::{Marks, ScoreKind},
};

pub(super) struct ClassFixture {
    directory: TempDir,
    pub store: Store,
    pub class: ClassId,
    pub assignment: AssignmentId,
}

fn assess_without_errors(_: &Audio, transcript: &Transcript) -> Result<Assessment, ModelError> {
    Ok(make_assessment(&transcript.text))
}

pub(super) fn build_wav(amplitude: u8) -> Vec<u8> {
    encode_wav(&Audio {
        samples: [f32::from(amplitude) / 256.0, -f32::from(amplitude) / 256.0].repeat(4_000),
    })
}

impl ClassFixture {
    pub fn new(roster: &[&str]) -> Self {
        let directory = tempdir().unwrap();
        let store = Store::open(&directory.path().join("store")).unwrap();
        let class = store.add_class("7B", &roster.iter().map(|&name| name.into()).collect_vec()).unwrap();
        let assignment = store.add_assignment(class, "One", "I think so.", Settings::default()).unwrap();
        ClassFixture { directory, store, class, assignment }
    }

    pub fn queue_files(&self, files: &[(&str, &[u8])]) {
        let source_directory = self.create_directory().join("files");
        for (name, bytes) in files {
            fs::create_dir_all(source_directory.join(name).parent().unwrap()).unwrap();
            fs::write(source_directory.join(name), bytes).unwrap();
        }
        self.store.queue_submissions(self.assignment, &find_recordings(&source_directory).unwrap()).unwrap();
    }

    pub fn create_directory(&self) -> std::path::PathBuf {
        tempfile::tempdir_in(self.directory.path()).unwrap().keep()
    }

    fn process_queue(
        &self,
        assess: impl Fn(&Audio, &Transcript) -> Result<Assessment, ModelError> + Send + Sync,
        progress: &Progress,
    ) -> usize {
        let duplicate_count = self.store.copy_queued_submissions(progress).unwrap().repeat_count;
        self.store
            .score_pending_submissions(&StubScorer::new("v1", assess), &UserDictionary::default(), progress)
            .unwrap();
        duplicate_count
    }

    pub fn import_files(&self, files: &[(&str, &[u8])]) -> usize {
        self.queue_files(files);
        self.process_queue(assess_without_errors, &Progress::default())
    }

    pub fn load_class(&self) -> Class {
        self.store.load_class(self.class).unwrap()
    }

    fn get_absent_labels(&self) -> Vec<String> {
        self.load_class()
            .list_absent_names(self.assignment)
            .iter()
            .map(|student| student.get_label().to_owned())
            .collect()
    }

    pub fn list_counted_files(&self) -> Vec<String> {
        self.load_class()
            .submissions
            .into_iter()
            .filter(|submission| submission.is_counted)
            .map(|submission| submission.file)
            .sorted()
            .collect()
    }
}

#[test]
fn matches_roster_and_leaves_unknown_names_unassigned() {
    let fixture = ClassFixture::new(&["Ana López", "Ben Ito", "Cy Roy"]);
    fixture.import_files(&[
        ("lopez_ana.wav", &build_wav(1)),
        ("dee.wav", &build_wav(2)),
        ("New Recording.wav", &build_wav(3)),
    ]);
    assert_eq!(fixture.get_absent_labels(), ["Ben Ito", "Cy Roy"]);
    let unnamed =
        fixture.load_class().submissions.into_iter().find(|submission| submission.name.is_none()).unwrap();
    fixture.store.assign_submission_to_name(unnamed.id, "Ben Ito").unwrap();
    fixture.store.add_students(fixture.class, &["Dee Park".into()]).unwrap();
    assert_eq!(fixture.get_absent_labels(), ["Cy Roy"]);
    assert!(
        fixture
            .load_class()
            .submissions
            .iter()
            .all(|submission| submission.student.is_some() && submission.is_scored())
    );
}

#[test]
fn submission_is_pending_only_after_audio_is_copied() {
    let fixture = ClassFixture::new(&[]);
    let has_pending_after = |files: &[(&str, &[u8])]| {
        fixture.queue_files(files);
        fixture.store.copy_queued_submissions(&Progress::default()).unwrap();
        fixture.store.queue_rescoring(fixture.assignment).unwrap();
        fixture.store.has_pending_submissions().unwrap()
    };
    assert!(!has_pending_after(&[("ana.wav", b"")]));
    assert!(has_pending_after(&[("ben.wav", &build_wav(1))]));
}

#[test]
fn scoring_panic_fails_only_one_submission() {
    let fixture = ClassFixture::new(&[]);
    fixture.queue_files(&[("ana.wav", &build_wav(1)), ("ben.wav", &build_wav(200))]);
    let panicking_assess = |audio: &Audio, transcript: &Transcript| {
        assert!(audio.samples[0] > 0.5, "a bug");
        assess_without_errors(audio, transcript)
    };
    fixture.process_queue(panicking_assess, &Progress::default());
    let submissions =
        fixture.load_class().submissions.into_iter().sorted_by_key(|submission| submission.file.clone());
    let problems = submissions.map(|submission| submission.summary.unwrap().problem).collect_vec();
    assert_eq!(problems, [Some(accentor_engine::parallel::Panicked.to_string()), None]);
}

#[test]
fn empty_roster_is_filled_from_file_names() {
    let fixture = ClassFixture::new(&[]);
    fixture.import_files(&[
        ("ana_lopez.wav", &build_wav(1)),
        ("Ben/a.wav", &build_wav(2)),
        ("Ben/b.wav", &build_wav(3)),
    ]);
    assert_eq!(
        fixture.load_class().students.iter().map(|student| &student.label).collect_vec(),
        ["Ana Lopez", "Ben"]
    );
}

#[test]
fn deduplicates_files_per_student() {
    let fixture = ClassFixture::new(&["Ana", "Ben", "Cy", "Dee"]);
    let (silence, unique_audio) = (build_wav(0), build_wav(1));
    let files: [(&str, &[u8]); 5] = [
        ("Ana/a.wav", &silence),
        ("Ben/a.wav", &silence),
        ("Cy/a.wav", b""),
        ("Dee/a.wav", b""),
        ("Dee/b.wav", &unique_audio),
    ];
    assert_eq!(fixture.import_files(&files), 0);
    let moved = fixture
        .load_class()
        .submissions
        .into_iter()
        .find(|submission| submission.file == "Dee/b.wav")
        .unwrap();
    fixture.store.assign_submission_to_name(moved.id, "Cy").unwrap();
    assert_eq!(fixture.import_files(&files), 5);
    assert_eq!(fixture.import_files(&[("b.wav", &unique_audio), ("ana (1).wav", &silence)]), 2);
    assert_eq!(fixture.load_class().submissions.len(), 5);
}

#[test]
fn counts_latest_scored_submission() {
    let fixture = ClassFixture::new(&["Ana"]);
    fixture.import_files(&[("ana_2.wav", &build_wav(1))]);
    fixture.import_files(&[("ana_1.wav", &build_wav(2))]);
    fixture.import_files(&[("ana_3.wav", b"not a recording")]);
    assert_eq!(fixture.list_counted_files(), ["ana_1.wav"]);
    let corrupt = fixture.load_class().submissions[2].summary.clone().unwrap();
    assert_eq!(corrupt.status, Status::Error);
    assert!(corrupt.problem.unwrap().contains("not a kind of recording"));
}

#[test]
fn counts_all_table_rows_with_distinct_texts() {
    let fixture = ClassFixture::new(&["Ana"]);
    let directory = fixture.create_directory();
    (1..=3).for_each(|number| fs::write(directory.join(format!("{number}.wav")), build_wav(number)).unwrap());
    fs::write(
        directory.join("t.csv"),
        "file,text,student\n1.wav,I think so.,Ana\n2.wav,Hello there.,Ana\n3.wav,Bad{,Ana",
    )
    .unwrap();
    fixture
        .store
        .queue_submissions(fixture.assignment, &find_recordings(&directory.join("t.csv")).unwrap())
        .unwrap();
    fixture.process_queue(assess_without_errors, &Progress::default());
    assert_eq!(fixture.list_counted_files().len(), 3);
    let count_words = |submission: &Submission| {
        fixture.store.load_scored_recording(submission.id).unwrap().assessment.words.len()
    };
    assert_eq!(fixture.load_class().submissions.iter().map(count_words).collect_vec(), [3, 2, 0]);
}

#[test]
fn import_resumes_from_any_step_without_rescoring() {
    let mut fixture = ClassFixture::new(&[]);
    let count = 3 * accentor_engine::parallel::get_core_count();
    let files = (0..count).map(|number| (format!("s{number}.wav"), build_wav(number as u8))).collect_vec();
    fixture.queue_files(&files.iter().map(|(name, bytes)| (&name[..], &bytes[..])).collect_vec());
    // Simulates a crash between queueing and copying.
    drop(fixture.store);
    fixture.store = Store::open(&fixture.directory.path().join("store")).unwrap();

    let (calls, first_run) = (AtomicUsize::new(0), Progress::default());
    let cancelling_assess = |audio: &Audio, transcript: &Transcript| {
        calls.fetch_add(1, Ordering::Relaxed);
        first_run.cancel();
        assess_without_errors(audio, transcript)
    };
    fixture.process_queue(cancelling_assess, &first_run);
    let scored = fixture.load_class().submissions.iter().filter(|submission| submission.is_scored()).count();
    assert!((1..count).contains(&scored));

    let offline = fixture.store.score_pending_submissions(
        &StubScorer::new("v1", |_, _| {
            Err(ModelError::File { path: "encoder".into(), cause: std::io::Error::other("offline") })
        }),
        &UserDictionary::default(),
        &Progress::default(),
    );
    assert_eq!(offline.unwrap_err().to_string(), "The model file encoder cannot be used: offline");
    fixture.process_queue(cancelling_assess, &Progress::default());
    assert!(
        fixture
            .load_class()
            .submissions
            .iter()
            .all(|submission| submission.is_scored() && !submission.is_pending)
    );
    assert_eq!(calls.into_inner(), count);
}

#[test]
fn marks_survive_rescoring_and_leave_assessment_unchanged() {
    let fixture = ClassFixture::new(&[]);
    fixture.import_files(&[("ana.wav", &build_wav(1))]);
    let id = fixture.load_class().submissions[0].id;
    let automatic = fixture.store.load_scored_recording(id).unwrap().assessment;
    let mut marks = Marks::default();
    marks.scores.insert(ScoreKind::Accent, 55.0);
    marks.set_phone_mark(&automatic, 1, 0, Some(Grade::Accented));
    marks.set_word_mark(&automatic, 2, Some(false));
    fixture.store.set_marks(id, &marks).unwrap();

    fixture.store.queue_rescoring(fixture.assignment).unwrap();
    let rescored = automatic.with_error(1, 0, Grade::Wrong, None);
    fixture.process_queue(|_, _| Ok(rescored.clone()), &Progress::default());
    let scored = fixture.store.load_scored_recording(id).unwrap();
    assert_eq!((&scored.assessment, &scored.marks), (&rescored, &marks));
    assert_eq!(scored.apply_marks().words[1].phones[0].grade, Grade::Accented);
    let summary = fixture.load_class().submissions[0].summary.clone().unwrap();
    assert_eq!((summary.score(ScoreKind::Accent), summary.misread), (Some(55.0), 1));
}

#[test]
fn deleting_student_assignment_or_class_erases_audio_from_database() {
    type Deletion = fn(&ClassFixture) -> Result<(), StoreError>;
    let deletions: [Deletion; 3] = [
        |fixture| fixture.store.delete_student(fixture.load_class().students[0].id),
        |fixture| fixture.store.delete_assignment(fixture.assignment),
        |fixture| fixture.store.delete_class(fixture.class),
    ];
    for delete in deletions {
        let fixture = ClassFixture::new(&[]);
        fixture.import_files(&[("ana.wav", &build_wav(77))]);
        let audio_bytes = &build_wav(77)[100..164];
        let contains_audio = || {
            let file = fs::read(fixture.store.directory().join(crate::store::DATABASE_FILE_NAME)).unwrap();
            file.windows(64).any(|bytes| bytes == audio_bytes)
        };
        assert!(contains_audio());
        delete(&fixture).unwrap();
        assert!(!contains_audio());
    }
}
