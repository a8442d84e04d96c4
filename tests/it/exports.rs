//! Which files the exports of `accentor batch` replace, and what a failed export does.

use std::{fs, io, process::Command};

use tempfile::{TempDir, tempdir};

use crate::{
    command_line::{CommandOutput, run_accentor},
    get_project_path,
    import::write_file,
    import_names::write_legacy_zip,
};

/// Two empty recordings, which get results without the models.
fn create_class() -> TempDir {
    let directory = tempdir().unwrap();
    for name in ["class/ana.mp3", "class/ana.txt", "class/ben.mp3"] {
        write_file(&directory, name, "");
    }
    directory
}

fn run_batch(directory: &TempDir, arguments: &str) -> CommandOutput {
    run_accentor(directory.path(), &format!("batch --text Hi {arguments}").split(' ').collect::<Vec<_>>())
}

/// Asserts a usage error that contains `cause`, with the file at `name` unchanged.
fn assert_rejected(directory: &TempDir, arguments: &str, name: &str, cause: &str) {
    let path = directory.path().join(name);
    let original = fs::read(&path).unwrap();
    let run = run_batch(directory, arguments);
    assert_eq!((run.status, &run.stdout[..]), (2, ""), "{arguments}: {}", run.stderr);
    assert!(run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    assert_eq!(fs::read(path).unwrap(), original, "{arguments}");
}

#[test]
fn writes_exports_when_standard_output_is_closed() {
    let directory = create_class();
    let (_, closed_pipe) = io::pipe().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_accentor"))
        .args(["batch", "class", "--text", "Hi", "--csv", "results.csv"])
        .env("ACCENTOR_DATA_DIR", directory.path().join("data"))
        .current_dir(&directory)
        .stdout(closed_pipe)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(fs::read_to_string(directory.path().join("results.csv")).unwrap().contains("ben.mp3"));
}

#[test]
fn never_replaces_input() {
    let directory = create_class();
    write_file(&directory, "table.csv", "file\nclass/ana.mp3\n");
    write_file(&directory, "model.json", "");
    for (arguments, name) in [
        ("class --csv class/ana.mp3", "class/ana.mp3"),
        ("class --html class/ana.txt", "class/ana.txt"),
        ("class --csv absent/../class/ben.mp3", "class/ben.mp3"),
        ("table.csv --json-file class/ana.mp3", "class/ana.mp3"),
        ("table.csv --csv ./table.csv", "table.csv"),
        ("class --reference model.json --json-file model.json", "model.json"),
    ] {
        assert_rejected(&directory, &format!("{arguments} --force"), name, "it is an input");
    }
}

#[cfg(unix)]
#[test]
fn never_replaces_input_through_link() {
    let directory = create_class();
    write_file(&directory, "target.csv", "");
    for (target, link) in
        [("class", "alias"), ("class/ana.mp3", "link.csv"), ("../target.csv", "class/cy.wav")]
    {
        std::os::unix::fs::symlink(target, directory.path().join(link)).unwrap();
    }
    for name in ["alias/ana.mp3", "link.csv", "target.csv"] {
        assert_rejected(&directory, &format!("class --force --csv {name}"), name, "it is an input");
    }
}

#[test]
fn never_replaces_another_kind_of_file() {
    let directory = create_class();
    run_batch(&directory, "class --html report.html");
    write_file(&directory, "notes.txt", "Notes");
    write_file(
        &directory,
        "misnamed.csv",
        fs::read(get_project_path("tests/data/formats/clean.wav")).unwrap(),
    );
    for name in ["notes.txt", "misnamed.csv", "report.html"] {
        for prefix in ["", "absent/../"] {
            assert_rejected(&directory, &format!("class --force --csv {prefix}{name}"), name, "another kind");
        }
    }
}

#[test]
fn replaces_foreign_file_only_with_force() {
    let directory = create_class();
    run_batch(&directory, "class --csv extended.csv");
    let export = fs::read_to_string(directory.path().join("extended.csv")).unwrap();
    for (option, name, contents) in [
        ("--csv", "gradebook.CSV", "student,file,mark\nAna,a.wav,8\n"),
        ("--csv", "extended.csv", &export.replace("\r\n", ",homework\r\n")),
        ("--html", "index.html", "<!DOCTYPE html>\n<p>Made with Accentor."),
        ("--json-file", "list.json", "[1]"),
    ] {
        let path = write_file(&directory, name, contents);
        assert_rejected(&directory, &format!("class {option} {name}"), name, "--force");
        run_batch(&directory, &format!("class {option} {name} --force"));
        let replaced = fs::read_to_string(path).unwrap();
        assert!(replaced != contents && replaced.contains("The file is empty."), "{name}");
    }
}

#[test]
fn replaces_empty_file_and_exports_of_this_and_first_release() {
    let directory = create_class();
    let names = ["results.csv", "results.html", "results.json"];
    for name in names {
        write_file(
            &directory,
            name,
            fs::read(get_project_path("tests/data/exports-0.1.0").join(name)).unwrap(),
        );
    }
    write_file(&directory, "empty", "");
    for student in ["Cyril", "Deepa"] {
        write_file(&directory, &format!("class/{student}.wav"), "");
        run_batch(&directory, "class --csv results.csv --html results.html --json-file results.json");
        run_batch(&directory, "class --csv empty");
        for name in names.into_iter().chain(["empty"]) {
            assert!(fs::read_to_string(directory.path().join(name)).unwrap().contains(student), "{name}");
        }
    }
}

#[test]
fn failed_export_stops_neither_batch_nor_other_exports() {
    let directory = tempdir().unwrap();
    let audio = fs::read(get_project_path("tests/data/formats/clean.wav")).unwrap();
    for name in ["class/take_1 a.wav", "class/b.wav", "blocked"] {
        write_file(&directory, name, &audio);
    }
    let exports =
        "--reports blocked --csv blocked/r.csv --textgrids class --json-file r.json --jsonl".split(' ');
    let arguments: Vec<_> = ["batch", "class", "--text", "I think so."].into_iter().chain(exports).collect();
    let run = run_accentor(directory.path(), &arguments);
    assert_eq!((run.status, run.stdout.matches("\"scored\"").count()), (1, 2), "{}", run.stderr);
    for name in ["b.html", "take_1 a.html", "r.csv"] {
        assert!(run.stderr.contains(&format!("{name} cannot be written")), "{}", run.stderr);
    }
    for name in ["r.json", "class/take_1 a (2).TextGrid", "class/take_1 a (2).wav", "class/b (2).TextGrid"] {
        assert!(directory.path().join(name).is_file(), "{name}");
    }
    assert!(fs::read(directory.path().join("class/b.wav")).unwrap() == audio);
}

#[test]
fn class_report_and_student_report_do_not_collide() {
    let directory = create_class();
    run_batch(&directory, "class --reports out --html out/ana.html");
    let is_class_report =
        |name: &str| fs::read_to_string(directory.path().join(name)).unwrap().contains("Class report");
    assert_eq!(["out/ana.html", "out/ana (2).html"].map(is_class_report), [true, false]);
}

#[test]
fn warns_about_garbled_names_and_exports_no_student() {
    let directory = tempdir().unwrap();
    write_legacy_zip(&directory, &[(b"\xc0\xee\xbb\xaa.wav", None)]);
    let run = run_batch(&directory, "class.zip --jsonl");
    assert!(run.stderr.contains("warning: 1 file name is not in Unicode"), "{}", run.stderr);
    let result: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(result["file"].is_string() && result["student"].is_null(), "{result}");
}
