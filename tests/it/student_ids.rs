//! Students who share a name, through `batch` and `profile`.

use std::{fs, path::Path};

use itertools::Itertools;
use tempfile::{TempDir, tempdir};

use crate::{command_line::run_accentor, get_project_path};

fn create_recordings(paths: &[&str]) -> TempDir {
    let directory = tempdir().unwrap();
    for path in paths.iter().map(|path| directory.path().join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(get_project_path("tests/data/formats/clean.wav"), path).unwrap();
    }
    directory
}

/// Each line of the output as "student/student_id".
fn list_students(directory: &Path, arguments: &[&str]) -> Vec<String> {
    let run = run_accentor(directory, &[arguments, &["--text", "I think so.", "--jsonl"]].concat());
    let format_student = |line: &serde_json::Value| {
        assert_eq!(line["status"], "scored");
        ["student", "student_id"].map(|field| line[field].as_str().unwrap_or_default()).join("/")
    };
    run.parse_json_lines().iter().map(format_student).collect()
}

#[test]
fn moodle_participants_are_separate_and_a_student_is_pooled_across_assignments() {
    let directory = create_recordings(&[
        "in/1/Ana_11_assignsubmission_file/a.wav",
        "in/1/Ana_12_assignsubmission_file/a.wav",
        "in/1/Ben_13_assignsubmission_file/a.wav",
        "in/2/Ben_57_assignsubmission_file/a.wav",
        "in/3/Participant_123_assignsubmission_file/a.wav",
        "in/3/Participant_124_assignsubmission_file/a.wav",
    ]);
    assert_eq!(
        list_students(directory.path(), &["profile", "in"]),
        ["Ana/11", "Ana/12", "Ben/", "Participant 123/123", "Participant 124/124"]
    );
}

#[test]
fn tables_ids_separate_students_in_results_profiles_and_exports() {
    let directory = create_recordings(&["1.wav", "2.wav", "3.wav"]);
    let table = "file,student,Student ID\n1.wav,Ana Lopez,4412\n2.wav,Ana Lopez,4413\n3.wav,Ana López,4412";
    fs::write(directory.path().join("in.csv"), table).unwrap();
    assert_eq!(list_students(directory.path(), &["profile", "in.csv"]), ["Ana Lopez/4412", "Ana Lopez/4413"]);
    assert_eq!(
        list_students(directory.path(), &["batch", "in.csv", "--csv", "out.csv", "--html", "out.html"]),
        ["Ana Lopez/4412", "Ana Lopez/4413", "Ana López/4412"]
    );
    let mut reader = csv::Reader::from_path(directory.path().join("out.csv")).unwrap();
    let column = reader.headers().unwrap().iter().position(|name| name == "student_id").unwrap();
    assert_eq!(
        reader.records().map(|row| row.unwrap()[column].to_owned()).collect_vec(),
        ["4412", "4413", "4412"]
    );
    let page = fs::read_to_string(directory.path().join("out.html")).unwrap();
    assert_eq!(page.matches("<th><bdi>Ana L").count(), 2);
}
