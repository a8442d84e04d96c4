use accentor_engine::text::Accent;

use super::{StubRecording::*, *};
use crate::{
    coach,
    import::{HandIn, Lesson},
    store::Preferences,
};

const TEXT: &str = "I think so.";

pub fn open_with_text(text: &str) -> TestWindow {
    let mut window = TestWindow::new();
    window.enter_custom_text(text);
    window
}

#[test]
fn substitution_is_diagnosed_with_advice() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Lisped);
    window.wait_for_text("θ as in “think”\nNot yet: 10 out of 100.\nIt sounded like s as in “sun”.");
    window.wait_for_text("Accent 64 out of 100");
    window.wait_for_text("Work on this");
    window.wait_for_text(coach::get_articulation_instruction(Phone::TH));
}

#[test]
fn retry_shows_score_change_only_under_same_settings() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Lisped);
    assert!(!window.has_text("last time"));
    window.score_recording(Perfect);
    window.wait_for_text("+26 since last time");
    window.wait_for_text("Better than last time: θ in “think”.");

    window.click("Settings");
    window.click("Strict");
    window.click("Practise");
    window.score_recording(Lisped);
    assert!(!window.has_text("last time"));
    assert_eq!(window.load_attempts()[2].conditions.settings.strictness, Strictness::Strict);
}

#[test]
fn example_needs_no_microphone_and_is_not_saved() {
    let mut window = TestWindow::new();
    window.click("Try an example");
    window.wait_for_text("A computer voice");
    window.wait_for_text("Accent ");
    window.click("Your turn");
    window.wait_for_text("Find your sounds");
    assert_eq!(window.load_attempts(), []);

    window.click("Try an example");
    window.wait_for_text("Accent ");
    window.score_recording(Perfect);
    assert!(!window.has_text("It is not saved") && window.load_attempts().len() == 1);
}

#[test]
fn silence_unreadable_file_and_empty_text_show_errors() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Silence);
    window.wait_for_text("No speech was heard");
    assert_eq!(window.load_attempts(), []);

    window.drop_file("photo.wav", b"this is no recording");
    window.wait_for_text("photo.wav could not be opened");
    window.enter_custom_text(" ");
    window.wait_for_text(&Transcript::parse(" ", Accent::American).unwrap_err().to_string());
}

#[test]
fn missing_microphone_error_names_device() {
    let window = TestWindow::new();
    let microphone = Some(crate::device::Device { id: "alsa:unplugged".into(), name: "Headset".into() });
    window.get_store().save_preferences(&Preferences { microphone, ..Preferences::default() }).unwrap();
    let mut window = window.restart();
    window.harness.key_press(Key::Space);
    window.wait_for_text("The microphone \"Headset\" is not plugged in.");
    assert!(window.find_button("Record").is_some());
}

#[test]
fn back_returns_from_nested_word_and_drill_courses() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Lisped);
    window.click("think,");
    window.click("Practise this word");
    window.wait_for_text("One word");
    window.score_recording(Lisped);
    assert_eq!(window.load_attempts()[1].text, "think");
    window.click("Drill");
    window.wait_for_text("θ or s");
    window.click("Back");
    window.wait_for_text("so, 95 out of 100");
}

#[test]
fn placement_test_leads_to_daily_set_on_weak_phone() {
    let mut window = TestWindow::new();
    for _ in 1..coach::get_material().placement_test.len() {
        window.score_recording(Lisped);
        window.click("Next");
    }
    window.score_recording(Lisped);
    window.click("Finish");
    window.wait_for_text("You did it!");
    window.wait_for_text("Drill θ as in “think”");
    window.click("Start today's set");
    window.wait_for_text("Picked for you: θ as in “think”.");
    window.restart().wait_for_text("Today's set");
}

#[test]
fn library_opens_sentences_drills_and_passages() {
    let mut window = TestWindow::new();
    let passage = coach::get_material().passages[0].title;
    for (tab, lesson) in [("Sentences", "Easy 2"), ("Sounds", "θ or s"), ("Passages", passage)] {
        window.click("Lessons");
        window.click(tab);
        window.click(lesson);
        assert!(window.has_text(lesson) && !window.has_text("For me"), "{lesson}");
    }
}

#[test]
fn full_disk_keeps_result_and_save_can_be_retried() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Lisped);
    window.get_store().simulate_full_disk(true);
    window.score_recording(Perfect);
    window.wait_for_text("This reading is not saved. The disk is full.");
    window.wait_for_text("Accent 90");
    assert_eq!(window.load_attempts().len(), 1);
    window.get_store().simulate_full_disk(false);
    window.click("Save again");
    window.wait_until("the save", |window| !window.has_text("not saved"));
    assert_eq!(window.load_attempts().len(), 2);
}

#[test]
fn lesson_is_stored_scored_with_its_settings_and_handed_in() {
    let settings = Settings { accent: Accent::British, strictness: Strictness::Gentle };
    let (title, model_reading) = ("Week 3".to_owned(), Some(Perfect.to_audio()));
    let lesson =
        Lesson { title, text: TEXT.into(), settings, dictionary: UserDictionary::default(), model_reading };
    let mut window = TestWindow::new();
    window.drop_file("week.accentor-lesson", &lesson.to_bytes());
    window.click("Hand in");
    window.wait_for_text("Record the lesson first");
    window.score_recording(Lisped);
    assert_eq!(window.load_attempts()[0].conditions.settings, settings);

    let mut window = window.restart();
    window.click("Lessons");
    window.click("Week 3");
    let path = window.set_dialog_path("handed in");
    window.click("Hand in");
    window.type_into("Your name", "Ana");
    window.click("Save");
    window.wait_for_text("Send this file to your teacher");
    let HandIn { student, lesson_title, audio, .. } =
        HandIn::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!((student.as_str(), lesson_title.as_str(), audio.duration_seconds()), ("Ana", "Week 3", 3.0));

    window.click("Lessons");
    window.click("Remove Week 3");
    window.wait_for_text("Remove this lesson?");
    window.click("Remove it");
    window.wait_for_text("Did your teacher send you a lesson file?");
}

#[test]
fn single_word_course_keeps_pronunciation_override() {
    let mut dictionary = UserDictionary::default();
    dictionary.set("Zorblatt", vec![accentor_engine::text::parse_pronunciation("Z UW1").unwrap()]);
    let (title, text) = ("Names".to_owned(), "I read{R EH1 D} Zorblatt.".to_owned());
    let lesson = Lesson { title, text, settings: Settings::default(), dictionary, model_reading: None };
    let mut window = TestWindow::new();
    window.drop_file("names.accentor-lesson", &lesson.to_bytes());
    window.wait_for_text("From your teacher");
    for (word, expected_text) in [("read", "read{R EH1 D}"), ("Zorblatt", "Zorblatt{Z UW1}")] {
        window.click(word);
        window.click("Practise this word");
        window.score_recording(Perfect);
        assert_eq!(window.load_attempts().last().unwrap().text, expected_text);
        window.click("Back");
    }
}

#[test]
fn custom_text_draft_is_restored_and_selected() {
    let mut window = open_with_text(TEXT);
    window.click("Own text");
    let get_text = |window: &TestWindow| window.harness.get_by_label("Text to read").value().unwrap();
    window.wait_for_text("Practise it");
    assert_eq!(get_text(&window), TEXT);
    window.harness.root().type_text("Hello.");
    window.click("Close");
    window.click("Own text");
    assert_eq!(get_text(&window), "Hello.");
}

#[test]
fn rerecorded_passage_is_shown_unscored_from_top_and_scrolls_by_key() {
    let engine = Engine::with_loader(|_| Ok(Arc::new(LoudnessScorer)));
    // A recorder that never delivers samples, so that the recording does not end.
    let empty_chunk = || {
        std::thread::sleep(Duration::from_millis(20));
        Vec::new()
    };
    let engine = engine.with_microphone(move || Recorder::from_chunks(std::iter::repeat_with(empty_chunk)));
    let mut window = TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine);
    window.harness.set_size(egui::vec2(900.0, 600.0));
    window.enter_custom_text(&format!("First {}", "more words ".repeat(150)));
    window.score_recording(Perfect);
    let scroll_past_first_word = |window: &mut TestWindow| {
        window.wait_for_text("First");
        (0..4).for_each(|_| {
            window.harness.key_press(Key::ArrowDown);
            window.harness.run_steps(4);
        });
        assert!(!window.has_text("First"));
    };
    scroll_past_first_word(&mut window);
    window.click("Try again");
    window.wait_for_text("Stop");
    assert!(!window.has_text("more, 95"));
    scroll_past_first_word(&mut window);
}

#[test]
fn model_reading_can_be_set_and_removed() {
    let mut window = open_with_text(TEXT);
    let store = window.get_store();
    let has_model =
        || store.load_model_reading(store.list_learners().unwrap()[0].id, TEXT).unwrap().is_some();
    window.drop_file("teacher.wav", &encode_wav(&Perfect.to_audio()));
    window.click("Use as the model");
    assert!(has_model());
    window.click("More");
    window.click("Use the model voice again");
    assert!(!has_model());
}

#[test]
fn guessed_pronunciation_is_indicated_and_editable() {
    let mut window = open_with_text("Hello Zorblatt.");
    window.click("Zorblatt, pronunciation guessed");
    window.click("Change how it is said");
    window.type_into("ARPAbet", "Z UW1");
    window.click("Save");
    window.wait_until("the word to be known", |window| {
        window.find_button("Zorblatt").is_some() && !window.has_text("guessed")
    });
}

#[test]
fn idle_window_does_not_repaint() {
    let mut window = open_with_text(TEXT);
    window.score_recording(Lisped);
    for screen in ["Practise", "My sounds", "Progress", "Settings"] {
        window.click(screen);
        window.wait_until("no repaint request", |window| !window.harness.ctx.has_requested_repaint());
    }
}

#[test]
fn text_with_weak_phone_shows_reminder() {
    let mut window = open_with_text("I think three things.");
    window.score_recording(Lisped);
    window.enter_custom_text("Good morning.");
    assert!(!window.has_text("Watch your"));
    window.enter_custom_text("Thank you.");
    window.wait_for_text("Watch your θ");
}

#[test]
fn result_scrolls_into_view_in_small_window() {
    let mut window = TestWindow::new();
    window.harness.set_size(egui::vec2(900.0, 600.0));
    window.score_recording(Lisped);
    window.wait_until("the scores in sight", |window| {
        window.harness.get_by_label("Fluency").rect().bottom() < 600.0
    });
    assert!(window.find_button("The, ").unwrap().rect().top() > 0.0);
}

#[test]
fn notice_causes_no_layout_shift_and_keeps_menu_open() {
    let mut window = TestWindow::new();
    window.click("More");
    let initial_rect = window.find_button("Record").unwrap().rect();
    window.drop_file("photo.wav", b"this is no recording");
    window.wait_for_text("could not be opened");
    assert!(window.has_text("Change how a word is said"));
    assert_eq!(window.find_button("Record").unwrap().rect(), initial_rect);
}
