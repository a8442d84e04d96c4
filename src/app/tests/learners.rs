use itertools::Itertools;

use super::{StubRecording::*, *};
use crate::store::{TextSize, ThemeChoice};

fn add_learner(window: &mut TestWindow, name: &str) {
    window.click("Me: switch learner");
    window.type_into("Your name", name);
    window.click("Start");
}

#[test]
fn learners_have_separate_histories() {
    let mut window = TestWindow::new();
    window.score_recording(Lisped);
    add_learner(&mut window, "Ben");
    window.click("No, I am new");
    assert!(!window.has_text("Accent 64"));
    window.click("Progress");
    window.wait_for_text("Nothing here yet");

    let mut window = window.restart();
    window.wait_for_text("Who is practising?");
    window.click("Me");
    window.click("Progress");
    window.wait_for_text("Score 64");
}

#[test]
fn first_name_claims_default_profile() {
    let get_names = |window: &TestWindow| -> Vec<String> {
        window.get_store().list_learners().unwrap().into_iter().map(|learner| learner.name).collect()
    };
    let mut window = TestWindow::new();
    add_learner(&mut window, "Ana");
    assert_eq!(get_names(&window), ["Ana"]);

    let mut window = TestWindow::new();
    window.score_recording(Lisped);
    add_learner(&mut window, "Ana");
    window.click("Yes, keep my work");
    assert_eq!((get_names(&window), window.load_attempts().len()), (vec!["Ana".to_owned()], 1));
}

#[test]
fn arabic_name_is_stored_unchanged() {
    let mut window = TestWindow::new();
    add_learner(&mut window, "محمد بن علي");
    assert_eq!(window.get_store().list_learners().unwrap()[0].name, "محمد بن علي");
}

#[test]
fn zoom_keys_update_text_size_preference() {
    let mut window = TestWindow::new();
    for (key, size, zoom) in [
        (Key::Plus, TextSize::Large, 1.2),
        (Key::Equals, TextSize::Larger, 1.5),
        (Key::Minus, TextSize::Large, 1.2),
        (Key::Num0, TextSize::Normal, 1.0),
    ] {
        window.harness.key_press_modifiers(egui::Modifiers::COMMAND, key);
        window.harness.run_steps(2);
        assert_eq!(
            (window.get_store().load_preferences().unwrap().text_size, window.harness.ctx.zoom_factor()),
            (size, zoom)
        );
    }
}

#[test]
fn learner_round_trips_through_export_and_import() {
    let mut window = TestWindow::new();
    window.score_recording(Lisped);
    window.click("Settings");
    window.type_into("Your name", "Ana");
    window.click("Save");
    window.set_dialog_path("ana.accentor-learner");
    window.click("Export");
    window.wait_for_text("Saved as");
    window.click("Delete…");
    window.click("Delete for good");
    window.wait_for_text("Who is practising?");
    assert_eq!(window.get_store().list_learners().unwrap(), []);

    window.click("Import a learner");
    window.wait_for_text("Imported Ana: 1 new reading.");
    window.click("Ana");
    window.click("Progress");
    window.wait_for_text("Score 64");
}

#[test]
fn switching_learner_cancels_export_and_leaves_no_file() {
    let mut window = TestWindow::new();
    window.score_recording(Lisped);
    window.click("Settings");
    window.set_dialog_path("me.accentor-learner");
    let file_dialogs = window.file_dialogs.clone();
    let dialog_guard = file_dialogs.0.lock().unwrap();
    window.click("Export");
    window.click("Me: switch learner");
    window.wait_for_text("The export was stopped");
    drop(dialog_guard);
    window.drop_file("week.accentor-lesson", b"");
    window.wait_for_text("Choose your name first");
    let directory = window.directory.clone();
    drop(window);
    let names = std::fs::read_dir(directory.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.sorted().collect_vec(), ["data", "reading.wav", "week.accentor-lesson"]);
}

#[test]
fn class_screen_requires_teacher_role_and_pin() {
    let mut window = TestWindow::new();
    assert!(window.find_button("Class").is_none());
    window.click("Settings");
    window.click("Teacher");
    window.wait_for_text("It does not encrypt the files");
    window.click("Set a PIN");
    window.type_into("New PIN", "2468");
    window.type_into("The same PIN again", "2468");
    window.click("Save PIN");

    add_learner(&mut window, "Ben");
    window.click("Settings");
    window.click("Teacher");
    window.wait_for_text("Me is already the teacher");
    assert!(window.find_button("Class").is_none());

    let mut window = window.restart();
    window.click("Me");
    window.type_into("PIN", "1357");
    window.click("Unlock");
    window.wait_for_text("That is not the PIN.");
    window.type_into("PIN", "2468");
    window.harness.key_press(Key::Enter);
    window.click("Class");
}

#[test]
fn settings_persist_across_restart() {
    let mut window = TestWindow::new();
    window.click("Settings");
    for choice in ["Light", "Letters", "British", "120%"] {
        window.click(choice);
    }
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    let mut window = window.restart();
    window.score_recording(Lisped);
    window.wait_for_text("th as in “think”");
    assert_eq!(window.harness.ctx.zoom_factor(), 1.2);
    assert_eq!(window.get_store().load_preferences().unwrap().theme, ThemeChoice::Light);
    assert_eq!(
        window.get_store().list_learners().unwrap()[0].settings.accent,
        accentor_engine::text::Accent::British
    );
}

#[test]
fn second_instance_is_blocked_until_first_exits() {
    let mut first = TestWindow::new();
    let mut second = TestWindow::open(first.directory.clone());
    second.wait_for_text("already open in another window");
    first.score_recording(Lisped);
    drop(first);
    second.click("Try again");
    second.click("Progress");
    second.wait_for_text("Score 64");
}
