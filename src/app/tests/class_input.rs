//! Typed scores, export paths and file names on the Class screen.

use std::{
    fs,
    io::{Cursor, Write},
};

use super::{
    class::{create_assignment, create_scored_assignment, run_export},
    *,
};

/// Types one character per frame.
fn type_score(window: &mut TestWindow, text: &str) {
    window.type_into("Accent score", &text[..1]);
    for character in text[1..].chars() {
        window.harness.root().type_text(&character.to_string());
        window.harness.step();
    }
}

#[test]
fn converts_typed_fraction_when_leaving_by_pointer() {
    let mut window = create_scored_assignment();
    for (text, expected) in [("8/10", 80), ("7,5/10", 75)] {
        window.click("Ana López");
        type_score(&mut window, text);
        window.find_button("Back").unwrap().click();
        window.wait_for_text(&format!("Ana López, Marked by you, Accent {expected}"));
    }
}

#[test]
fn keeps_typed_score_when_switching_screen() {
    let mut window = create_scored_assignment();
    window.click("Ana López");
    type_score(&mut window, "42");
    window.find_button("Settings").unwrap().click();
    window.wait_for_text("Strictness");
    window.click("Class");
    window.wait_until("the saved mark", |window| {
        let store = window.get_store();
        let class = store.load_class(store.list_classes().unwrap()[0].0).unwrap();
        let reading = store.load_scored_recording(class.submissions[0].id).unwrap();
        reading.marks.scores.values().eq([&42.0])
    });
}

#[test]
fn rejects_ambiguous_score_with_message() {
    let mut window = create_scored_assignment();
    for text in ["7,5", "150"] {
        window.click("Ana López");
        type_score(&mut window, text);
        window.harness.key_press(Key::Enter);
        window.wait_for_text(&format!("“{text}” was not saved."));
        window.click("Back");
        window.wait_for_text("Ana López, Accent 64");
    }
    window.click("Ana López");
    for text in ["80", "7,5"] {
        type_score(&mut window, text);
        window.harness.key_press(Key::Enter);
        window.harness.run_steps(4);
    }
    window.click("Back");
    window.wait_for_text("Ana López, Marked by you, Accent 80");
}

#[test]
fn reports_rejected_score_on_any_navigation() {
    for (button, expected_text) in [
        ("Settings", "Strictness"),
        ("Back", "Ana López, Accent 64"),
        ("Next (N)", "Read by Ben"),
        ("Me: switch learner", "Who is practising?"),
    ] {
        let mut window = create_scored_assignment();
        window.click("Ana López");
        type_score(&mut window, "150");
        assert!(!window.has_text("was not saved"), "{button}");
        window.find_button(button).unwrap().click();
        window.wait_for_text(expected_text);
        assert!(window.has_text("“150” was not saved."), "{button}");
    }
}

#[test]
fn corrected_or_cancelled_score_is_not_reported() {
    for (key, expected_row) in
        [(Key::Backspace, "Ana López, Marked by you, Accent 15"), (Key::Escape, "Ana López, Accent 64")]
    {
        let mut window = create_scored_assignment();
        window.click("Ana López");
        type_score(&mut window, "150");
        window.harness.key_press(key);
        window.harness.run_steps(4);
        window.find_button("Back").unwrap().click();
        window.wait_for_text(expected_row);
        assert!(!window.has_text("was not saved"), "{key:?}");
    }
}

#[test]
fn saves_typed_score_when_switching_learner() {
    let mut window = create_scored_assignment();
    window.click("Ana López");
    type_score(&mut window, "42");
    window.find_button("Me: switch learner").unwrap().click_accesskit();
    window.wait_for_text("Who is practising?");
    let store = window.get_store();
    let class = store.load_class(store.list_classes().unwrap()[0].0).unwrap();
    let marks = store.load_scored_recording(class.submissions[0].id).unwrap().marks;
    assert!(marks.scores.values().eq([&42.0]), "{:?}", marks.scores.values());
}

#[test]
fn export_replaces_only_earlier_export() {
    let mut window = create_scored_assignment();
    for (name, contents, cause) in [
        ("ana.wav", encode_wav(&StubRecording::Perfect.to_audio()), "another kind of file"),
        ("gradebook.csv", b"name,mark\nAna,8\n".to_vec(), "Accentor did not make it"),
    ] {
        let path = window.set_dialog_path(name);
        fs::write(&path, &contents).unwrap();
        window.click("Export");
        window.click("Table for Excel");
        window.wait_for_text(cause);
        assert!(fs::read(path).unwrap() == contents, "{name}");
    }
    let earlier_export = include_bytes!("../../../tests/data/exports-0.1.0/results.csv");
    fs::write(window.set_dialog_path("7B.csv"), earlier_export).unwrap();
    let table = fs::read_to_string(run_export(&mut window, "Table for Excel", "7B.csv")).unwrap();
    assert!(table.contains("Ana López"), "{table}");
}

#[test]
fn directory_export_names_every_failed_file() {
    let mut window = create_scored_assignment();
    fs::write(window.set_dialog_path("blocked"), "a file").unwrap();
    window.click("Export");
    window.click("A report for each student");
    for text in ["2 of 2 could not be saved", "lopez_ana.html", "ben.html"] {
        window.wait_for_text(text);
    }
}

#[test]
fn garbled_zip_name_is_explained_and_adds_no_student() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("NAME.wav", zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(&encode_wav(&StubRecording::Perfect.to_audio())).unwrap();
    let utf8_zip = writer.finish().unwrap().into_inner();
    let gbk_zip = regex::bytes::Regex::new("NAME").unwrap().replace_all(&utf8_zip, b"\xc0\xee\xbb\xaa");
    let mut window = create_assignment("");
    window.drop_file("class.zip", &gbk_zip);
    window.wait_for_text("1 file name is not in Unicode");
    window.wait_for_text("No name came with it, Accent 90");
}
