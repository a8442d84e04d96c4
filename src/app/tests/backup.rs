//! A teacher's backup and restore, and the rescue of a damaged store.

use std::{fs, io::Write};

use super::{StubRecording::*, *};
use crate::store::{
    DATABASE_FILE_NAME,
    tests::sample::{add_marked_class, snapshot_classes},
};

fn open_teacher_settings() -> TestWindow {
    let mut window = TestWindow::new();
    window.click("Settings");
    assert!(window.find_button("Restore").is_none());
    window.click("Teacher");
    window
}

#[test]
fn teachers_export_holds_classes_and_restores_behind_its_pin() {
    let mut source = open_teacher_settings();
    let store = source.get_store();
    add_marked_class(&store, "7B", 2);
    store.set_pin(&store.list_learners().unwrap()[0], Some("2468")).unwrap();
    source.score_recording(Lisped);
    source.click("Settings");
    let path = source.set_dialog_path("all.accentor-backup");
    source.click("Export");
    source.wait_for_text("Saved as");

    let mut target = open_teacher_settings();
    target.click("Class");
    target.click("Settings");
    fs::copy(path, target.set_dialog_path("all.accentor-backup")).unwrap();
    target.click("Restore");
    target.type_into("Backup PIN", "1357");
    target.click("Unlock");
    target.wait_for_text("That is not the PIN.");
    assert_eq!(target.get_store().list_classes().unwrap(), []);
    target.type_into("Backup PIN", "2468");
    target.click("Unlock");
    target.wait_for_text("Restored 1 class, 1 reading.");
    assert!(target.find_button("Remove PIN").is_some());
    assert!(snapshot_classes(&target.get_store()) == snapshot_classes(&store));
    target.click("Class");
    target.wait_for_text("7B");
    target.click("Progress");
    target.wait_for_text("Score 64");
}

#[test]
fn teacher_with_attempts_can_export_them_without_classes() {
    let mut window = open_teacher_settings();
    add_marked_class(&window.get_store(), "7B", 1);
    assert!(window.find_button("Save my practice").is_none());
    window.score_recording(Lisped);
    window.click("Settings");
    let path = window.set_dialog_path("me.accentor-learner");
    window.click("Save my practice");
    window.wait_for_text("Saved as");

    let (_directory, store, _) = crate::store::tests::create_store(0);
    let imported = store.import_learner(&path, &Default::default()).unwrap();
    assert_eq!((imported.new_attempt_count, store.list_classes().unwrap().len()), (1, 0));
}

#[test]
fn dropped_backup_is_restored_for_teacher_only() {
    let mut source = open_teacher_settings();
    add_marked_class(&source.get_store(), "7B", 1);
    let path = source.set_dialog_path("all.accentor-backup");
    source.click("Export");
    source.wait_for_text("Saved as");

    let (mut target, bytes) = (TestWindow::new(), fs::read(path).unwrap());
    target.drop_file("all.accentor-backup", &bytes);
    target.wait_for_text("Only the teacher can restore");
    for label in ["Settings", "Teacher", "Class"] {
        target.click(label);
    }
    target.drop_file("all.accentor-backup", &bytes);
    target.wait_for_text("Restored 1 class.");
}

#[test]
fn window_cancels_backup_while_store_is_busy() {
    let mut window = open_teacher_settings();
    let (store, path) = (window.get_store(), window.set_dialog_path("all.accentor-backup"));
    store.run_while_busy(|| {
        window.click("Export");
        window.wait_for_text("Backing up…");
        window.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Plus);
        window.drop_file("reading.wav", &encode_wav(&Perfect.to_audio()));
        window.set_dialog_path("all.accentor-backup");
        window.click("Cancel");
    });
    window.wait_until("the dialog to close", |window| !window.has_text("Backing up…"));
    assert!(!path.exists() && !window.has_text("Saved as"));
}

fn zero_header(database: &Path) {
    let mut file = fs::OpenOptions::new().write(true).open(database).unwrap();
    file.write_all(&[0; 4096]).unwrap();
}

#[test]
fn damaged_store_is_rescued_whether_found_at_start_or_in_use() {
    for is_restarted in [true, false] {
        let mut window = TestWindow::new();
        window.score_recording(Lisped);
        window.click("Settings");
        let directory = window.directory.clone();
        let database = directory.path().join("data").join(DATABASE_FILE_NAME);
        let mut open_window = (!is_restarted).then_some(window);
        zero_header(&database);
        let damaged = fs::read(&database).unwrap();
        if let Some(window) = &mut open_window {
            window.click("British");
        }
        let mut window = open_window.unwrap_or_else(|| TestWindow::open(directory));

        window.click("Rescue my work");
        window.wait_for_text("Readings: 1");
        window.wait_for_text("Nothing is missing.");
        assert!(fs::read(database.with_file_name("accentor-damaged-1.db")).unwrap() == damaged);
        window.click("Continue");
        window.click("Progress");
        window.wait_for_text("Score 64");
    }
}
