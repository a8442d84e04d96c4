use std::fs;

use itertools::Itertools;

use super::{
    StubRecording::*,
    class::{create_assignment, run_export, submit_recording},
    *,
};

#[test]
fn duplicate_names_are_disambiguated_in_every_export() {
    let mut window =
        create_assignment("Name,ID,Email\nAna Lopez,4412,a@example.org\nAna Lopez,4413,b@example.org");
    submit_recording(&mut window, "lopezana_4413_99123_a.wav", Perfect, "Ana Lopez (4413), Accent 90");
    window.wait_for_text("Not handed in: Ana Lopez (4412)");
    let row = "Ana Lopez (77), Ana Lopez (4412) or Ana Lopez (4413)?";
    submit_recording(
        &mut window,
        "Ana Lopez_77_assignsubmission_file_a.wav",
        Lisped,
        &format!("{row}, Accent 64"),
    );
    window.click(row);
    window.click("Read by");
    window.click("Ana Lopez (4412)");
    window.click("Back");

    let table = fs::read_to_string(run_export(&mut window, "Table for Excel", "7B.csv")).unwrap();
    let rows = table.lines().collect_vec();
    assert!(rows[1].starts_with("Ana Lopez,") && rows[1].contains(",4412,a@example.org,77"), "{table}");
    assert!(rows[2].starts_with("Ana Lopez,") && rows[2].contains(",4413,b@example.org,"), "{table}");
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(run_export(&mut window, "Full results", "7B.json")).unwrap())
            .unwrap();
    assert_eq!([&json[0]["student_id"], &json[1]["student_id"]], ["4412", "4413"]);
    let page = fs::read_to_string(run_export(&mut window, "Class report", "7B.html")).unwrap();
    let directory = run_export(&mut window, "A report for each", "reports");
    let file_names =
        fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for (file_name, id) in file_names.sorted().zip_eq(["4412", "4413"]) {
        assert!(file_name.contains(id), "{file_name}");
        assert!(page.contains(&format!("<th><bdi>Ana Lopez ({id})</bdi></th>")));
    }
}

#[test]
fn class_totals_exclude_unmatched_recording() {
    let mut window = create_assignment("Ben Ito");
    submit_recording(&mut window, "ben.wav", Perfect, "Ben Ito, Accent 90");
    submit_recording(&mut window, "dee.wav", Lisped, "Dee, Not in the class list, Accent 64");
    let page = fs::read_to_string(run_export(&mut window, "Class report", "7B.html")).unwrap();
    assert!(
        page.contains("<bdi>Dee</bdi>") && !page.contains("All together") && !page.contains("Hardest words")
    );
    window.click("At a glance");
    window.wait_for_text("None were found.");
    assert!(!window.has_text("Hear “"));
    window.click("Back");
    window.wait_until("the mean without Dee's 64", |window| {
        window
            .collect_labels()
            .iter()
            .any(|label| label.starts_with("Week 1,") && label.contains("Accent 90"))
    });
}

#[test]
fn counted_attempt_is_selectable_and_deleted_file_is_not_reimported() {
    let mut window = create_assignment("Ana");
    submit_recording(&mut window, "ana_1.wav", Lisped, "Ana, Accent 64");
    window.click("Ana, Accent 64");
    window.type_into("Comment", "Good pace");
    window.click("Back");
    submit_recording(&mut window, "ana_2.wav", Perfect, "Ana, Another attempt counts, Accent 90");
    window.click("Review");
    window.click("Count this one");
    window.click("Back");
    window.click("Ana, This attempt counts, Accent 90");
    window.click("More");
    window.click("Delete recording");
    window.click("Delete");
    window.wait_for_text("Ana, Marked by you, Accent 64");
    submit_recording(&mut window, "ana_2.wav", Perfect, "Left out 1 recording that you had deleted.");
    window.wait_for_text("Ana, Marked by you, Accent 64");
    window.click("Bring back");
    window.wait_for_text("Ana, Another attempt counts, Accent 90");
}

#[test]
fn new_class_form_accepts_dropped_roster() {
    let mut window = TestWindow::new();
    for label in ["Settings", "Teacher", "Class", "New class"] {
        window.click(label);
    }
    window.drop_file("list.csv", b"Student,ID\n    Points Possible,\n\"Kim, Ed\",4412");
    window.wait_for_text("1 student: Kim, Ed (4412)");
}
