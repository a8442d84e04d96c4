use std::fs;

use itertools::Itertools;

use super::{StubRecording::*, *};
use crate::import::{HandIn, Lesson};

const TEXT: &str = "I think the bath is free.";

/// Opens a teacher's window on the empty page of a new assignment.
pub fn create_assignment(roster: &str) -> TestWindow {
    create_assignment_in(TestWindow::new(), roster)
}

pub fn create_assignment_in(mut window: TestWindow, roster: &str) -> TestWindow {
    window.click("Settings");
    window.click("Teacher");
    window.click("Class");
    window.click("New class");
    window.type_into("Name of the class", "7B");
    window.type_into("Names of the students", roster);
    window.click("Make the class");
    window.click("New assignment");
    window.type_into("Title", "Week 1");
    window.type_into("Text to read", TEXT);
    window.click("Make the assignment");
    window.wait_for_text("Add the recordings");
    window
}

pub fn submit_recording(window: &mut TestWindow, file: &str, reading: StubRecording, expected_row: &str) {
    window.drop_file(file, &encode_wav(&reading.to_audio()));
    window.wait_for_text(expected_row);
    window.wait_until("the end of the import", |window| !window.has_text(" to go"));
}

/// Ana substitutes s for θ, Ben makes no errors, and Cy has no submission.
pub fn create_scored_assignment() -> TestWindow {
    let mut window = create_assignment("Ana López\nBen Ito\nCy Roy");
    submit_recording(&mut window, "lopez_ana.wav", Lisped, "Ana López, Accent 64");
    submit_recording(&mut window, "ben.wav", Perfect, "Ben Ito, Accent 90");
    window
}

fn list_student_rows(window: &TestWindow) -> Vec<String> {
    let rows = window.collect_labels().into_iter().filter(|label| label.contains(", WCPM "));
    rows.map(|row| row[..3].to_owned()).collect()
}

pub fn run_export(window: &mut TestWindow, item: &str, name: &str) -> PathBuf {
    let path = window.set_dialog_path(name);
    window.click("Export");
    window.click(item);
    window.wait_for_text(&format!("Saved {}", path.display()));
    path
}

#[test]
fn directory_import_adds_row_per_file_and_reports_errors() {
    let mut window = create_assignment("Ana\nBen\nCy\nDee\nEd");
    let directory = window.set_dialog_path("sent");
    fs::create_dir(&directory).unwrap();
    let files = [
        ("ana.m4a", encode_wav(&Lisped.to_audio())),
        ("ben.wav", encode_wav(&Silence.to_audio())),
        ("cy.mp3", vec![]),
        ("dee.ogg", b"broken".to_vec()),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(directory.join(name), bytes).unwrap());
    for expected in ["Ana, Accent 64", "Passed over 4 files"] {
        window.click("Add recordings");
        window.click("A folder");
        window.wait_for_text(expected);
    }
    for row in [
        "Ben, Silence.",
        "Cy, The file is empty.",
        "Dee, This is not a kind of recording",
        "Not handed in: Ed",
    ] {
        window.wait_for_text(row);
    }
    assert_eq!(list_student_rows(&window), ["Ana"]);
}

#[test]
fn results_table_sorts_and_filters() {
    let mut window = create_scored_assignment();
    assert_eq!(list_student_rows(&window), ["Ana", "Ben"]);
    window.click("Sort by Accent");
    window.click("Sort by Accent");
    assert_eq!(list_student_rows(&window), ["Ben", "Ana"]);
    window.type_into("Search", "lopez");
    assert_eq!(list_student_rows(&window), ["Ana"]);
}

#[test]
fn focus_is_preserved_during_scoring() {
    let mut window = create_scored_assignment();
    window.find_button("Sort by Accent").unwrap().focus();
    window.harness.run_steps(2);
    submit_recording(&mut window, "cy.wav", Perfect, "Cy Roy, Accent 90");
    assert!(window.find_button("Sort by Accent").unwrap().is_focused());
}

#[test]
fn unmatched_recording_is_assigned_and_latest_attempt_counts() {
    let mut window = create_scored_assignment();
    submit_recording(&mut window, "New Recording 3.wav", Perfect, "No name came with it, Accent 90");
    window.click("New Recording 3.wav");
    window.click("Read by");
    window.click("Ana López");
    window.click("Back");
    window.wait_for_text("Ana López, This attempt counts, Accent 90");
    window.wait_for_text("Ana López, Another attempt counts, Accent 64");
}

#[test]
fn ambiguous_name_lists_candidates_and_adds_no_student() {
    let mut window = create_assignment("Ana López\nAna Kim");
    submit_recording(&mut window, "ana.wav", Perfect, "Ana, Ana Kim or Ana López?, Accent 90");
    submit_recording(&mut window, "dee.wav", Lisped, "Dee, Not in the class list, Accent 64");
    window.click("Add 1 new student");
    window.wait_for_text("1 of 3 handed in");
}

/// Blocks while its mutex is locked, then scores 100 minus the transcript's phone count.
struct BlockingScorer(Arc<Mutex<()>>);

impl Scorer for BlockingScorer {}

impl UtteranceScorer for BlockingScorer {
    fn score_reading(
        &self,
        _: &mut AssessmentStream,
        transcript: &Transcript,
        _: Strictness,
    ) -> Result<Assessment, ModelError> {
        drop(self.0.lock());
        let mut result = make_assessment(&transcript.text);
        let phone_count = transcript.iter_primary_words().flat_map(|word| &word.pronunciations[0]).count();
        result.scores.as_mut().unwrap().accent = 100.0 - phone_count as f32;
        Ok(result)
    }

    fn model_version(&self) -> &str {
        "test"
    }
}

#[test]
fn pronunciation_changed_during_import_applies_to_all_recordings() {
    let scorer_lock = Arc::new(Mutex::new(()));
    let scorer = Arc::new(BlockingScorer(scorer_lock.clone()));
    let engine = Engine::with_loader(move |_| Ok(scorer.clone()));
    let mut window =
        create_assignment_in(TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine), "Ana");
    let guard = scorer_lock.lock().unwrap();
    window.drop_file("ana.wav", &encode_wav(&Perfect.to_audio()));
    window.wait_for_text("Ana, Waiting to be scored");
    window.wait_for_text("Listening");
    window.click("Text and lesson");
    window.click("bath");
    window.type_into("ARPAbet", "B AE1");
    window.click("Save");
    window.click("Results");
    drop(guard);
    // The text had 15 phones and now has 14.
    window.wait_for_text("Ana, Accent 86");
}

#[test]
fn marks_persist_across_navigation_restart_and_rescoring() {
    let mut window = create_scored_assignment();
    window.click("Ana López");
    window.click("think, ");
    window.click("Grade of sound 1");
    window.click("Mark as Good");
    window.click("Misread");
    window.wait_for_text("5 correct · 1 misread");
    window.wait_for_text("Misread: think");
    window.harness.key_press(Key::Escape);
    window.wait_until("the word's panel closed", |window| window.find_button("Close the word").is_none());
    window.type_into("Comment", "Nice pace");
    window.harness.key_press(Key::Escape);
    window.harness.run_steps(2);
    window.harness.key_press(Key::N);
    window.wait_for_text("Read by Ben Ito");

    let mut window = window.restart();
    window.click("Class");
    window.click("Week 1");
    window.click("More");
    window.click("Score all again");
    window.wait_until("the rescoring", |window| {
        !window.has_text("Waiting to be scored") && !window.has_text(" to go")
    });
    let table = fs::read_to_string(run_export(&mut window, "Table for Excel", "7B.csv")).unwrap();
    let rows = table.lines().collect_vec();
    assert!(
        rows[1].starts_with("Ana López,lopez_ana.wav,scored,64,") && rows[1].contains(",5,1,0,0,"),
        "{table}"
    );
    assert!(rows[1].contains("yes,Nice pace") && rows[3].starts_with("Cy Roy,,not_handed_in"), "{table}");
}

#[test]
fn score_override_can_be_reverted() {
    let mut window = create_scored_assignment();
    window.click("Ana López");
    window.type_into("Accent score", "80");
    window.harness.key_press(Key::Enter);
    window.click("Back");
    window.click("Ana López, Marked by you, Accent 80");
    window.click("Back to Accentor's 64");
    window.click("Back");
    window.wait_for_text("Ana López, Accent 64");
}

#[test]
fn overview_and_students_tab_summarise_class() {
    let mut window = create_scored_assignment();
    window.click("At a glance");
    for text in ["Flagged sounds by student", "1 student · 2 times", "Hear “bath”: Ana López"] {
        window.wait_for_text(text);
    }
    window.click("Back");
    window.wait_for_text("Week 1, 2 of 3 handed in");
    window.click("Students");
    window.click("Ana López, Week 1 64");
    window.wait_for_text("Hear “bath”: Week 1");
    assert!(!window.has_text("compare them with care"));
    window.click("Week 1");
    window.wait_for_text("lopez_ana.wav");
}

#[test]
fn overview_updates_after_each_mark() {
    let mut window = create_scored_assignment();
    for (word, phone_number, expected) in
        [("think, ", 1, "1 student · 1 time"), ("bath, ", 3, "None were found.")]
    {
        window.click("Results");
        window.click("Ana López");
        window.click(word);
        window.click(&format!("Grade of sound {phone_number}"));
        window.click("Mark as Good");
        window.click("Back");
        window.click("At a glance");
        window.wait_for_text(expected);
    }
}

#[test]
fn mixed_assignment_settings_show_notice() {
    let mut window = create_scored_assignment();
    window.click("Back");
    window.click("New assignment");
    window.type_into("Title", "Week 2");
    window.type_into("Text to read", TEXT);
    window.click("Strict");
    window.click("Make the assignment");
    submit_recording(&mut window, "ana.wav", Perfect, "Ana López, Accent 90");
    window.click("Back");
    window.click("Students");
    window.wait_for_text("Ana López, Week 1 64, Week 2 90");
    window.wait_for_text("compare them with care");
}

#[test]
fn writes_every_export_format() {
    let mut window = create_scored_assignment();
    let page = fs::read_to_string(run_export(&mut window, "Class report", "7B.html")).unwrap();
    assert!(page.contains("Ana López") && page.contains("Not handed in"));
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(run_export(&mut window, "Full results", "7B.json")).unwrap())
            .unwrap();
    assert_eq!(json[1]["student"], "Ben Ito");
    assert!(run_export(&mut window, "A report for each", "reports").join("Ben Ito - ben.html").is_file());
    assert!(run_export(&mut window, "TextGrids", "grids").join("Ana López - lopez_ana.TextGrid").is_file());
}

#[test]
fn lesson_includes_model_reading_and_dictionary_and_hand_in_is_rescored() {
    let mut window = create_assignment("Ana López");
    window.click("Text and lesson");
    fs::write(window.set_dialog_path("model.wav"), encode_wav(&Perfect.to_audio())).unwrap();
    window.click("Use a file");
    window.wait_for_text("Play my reading");
    window.click("bath");
    window.type_into("ARPAbet", "B AA1 TH");
    window.click("Save");
    let path = window.set_dialog_path("week 1");
    window.click("Save lesson file");
    window.wait_for_text("Saved ");
    let lesson = Lesson::open(&path).unwrap();
    assert_eq!(
        (&lesson.text[..], lesson.model_reading.map(|audio| audio.duration_seconds())),
        (TEXT, Some(3.0))
    );
    assert_eq!(lesson.dictionary.words().collect_vec(), ["bath"]);

    let hand_in_file = HandIn {
        student: "ana".into(),
        lesson_title: lesson.title,
        text: "Another text.".into(),
        audio: Lisped.to_audio(),
        damage: Default::default(),
    };
    hand_in_file.save(&path).unwrap();
    window.click("Remove my reading");
    window.click("Remove");
    window.wait_for_text("Record my reading");
    window.click("Results");
    window.drop_file("homework", &fs::read(path).unwrap());
    window.click("Ana López, Accent 64");
    window.wait_for_text("6 correct");
}

#[test]
fn classes_have_separate_students_and_assignments() {
    let mut window = create_scored_assignment();
    window.click("Back");
    window.click("All classes");
    window.click("New class");
    window.type_into("Name of the class", "8A");
    window.drop_file("list.txt", b"Ed Kim\nFlo Roy");
    window.wait_for_text("2 students: Ed Kim · Flo Roy");
    fs::write(window.set_dialog_path("list.csv"), "\u{feff}First name;Last name\r\nDee;Park\r\n").unwrap();
    window.click("Open a file");
    window.wait_for_text("1 student: Dee Park");
    window.click("Make the class");
    window.wait_for_text("1 student · 0 assignments");
    window.click("All classes");
    window.click("7B");
    window.wait_for_text("3 students · 1 assignment");
}

#[test]
fn interrupted_import_is_resumed() {
    let window = create_assignment("Ana");
    let (store, file) = (window.get_store(), window.set_dialog_path("ana.wav"));
    fs::write(&file, encode_wav(&Lisped.to_audio())).unwrap();
    let class = store.load_class(store.list_classes().unwrap()[0].0).unwrap();
    store
        .queue_submissions(class.assignments[0].id, &crate::import::find_recordings(&file).unwrap())
        .unwrap();
    drop(store);
    let mut window = window.restart();
    window.click("Class");
    window.click("Resume");
    window.click("Week 1");
    window.wait_for_text("Ana, Accent 64");
}

#[test]
fn deletes_recording_student_assignment_and_class() {
    let mut window = create_scored_assignment();
    let delete = |window: &mut TestWindow, noun: &str, expected: &str| {
        window.click("More");
        window.click(&format!("Delete {noun}"));
        window.click("Delete");
        window.wait_for_text(expected);
    };
    window.click("Ben Ito");
    delete(&mut window, "recording", "Not handed in: Ben Ito, Cy Roy");
    window.click("Back");
    window.click("Students");
    window.click("Ana López");
    delete(&mut window, "student", "2 students");
    window.click("Assignments");
    window.click("Week 1, 0 of 2 handed in");
    delete(&mut window, "assignment", "No assignments yet");
    delete(&mut window, "class", "Review a whole class in minutes");
}
