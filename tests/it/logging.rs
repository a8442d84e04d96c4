//! The log file, through the real binary.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use accentor_engine::setup::get_cache_directory;
use tempfile::TempDir;

use crate::{command_line::run_accentor, get_project_path};

/// Each name, path and misspelt word that the tests give to the program contains this.
const MARKER: &str = "zanzibar";

/// Holds the inputs and `cache`, which links to the user's cached models and has its own log.
fn create_directory() -> TempDir {
    let directory = tempfile::Builder::new().prefix(MARKER).tempdir().unwrap();
    let path = directory.path();
    fs::copy(get_project_path("tests/data/formats/clean.wav"), path.join("zanzibar-good.wav")).unwrap();
    fs::write(path.join("zanzibar-bad.mp3"), "zanzibar is not audio").unwrap();
    assert_eq!(run_accentor(path, &["score", "zanzibar-good.wav", "--text", "I think so."]).status, 0);
    fs::create_dir(path.join("cache")).unwrap();
    for entry in fs::read_dir(get_cache_directory()).unwrap().map(Result::unwrap) {
        if entry.file_name() == "downloads"
            || entry.path().extension().is_some_and(|extension| extension == "onnx")
        {
            std::os::unix::fs::symlink(entry.path(), path.join("cache").join(entry.file_name())).unwrap();
        }
    }
    directory
}

fn run_command(directory: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accentor"));
    command.args(arguments).current_dir(directory).env("RUST_LOG", "trace");
    command
        .env("ACCENTOR_CACHE_DIR", directory.join("cache"))
        .env("ACCENTOR_DATA_DIR", directory.join("data"));
    let output = command.output().unwrap();
    assert!(!directory.join("data").exists());
    output
}

#[test]
fn log_holds_events_and_no_user_data() {
    let directory = create_directory();
    let path = directory.path();
    let table = "file,text,student\nzanzibar-good.wav,I think so.,Ana Zanzibar\n\
        zanzibar-bad.mp3,I think so.,Ben Zanzibar\nzanzibar-missing.wav,I think so.,Cy Zanzibar\n\
        zanzibar-good.wav,zanzibar{QQ},Dee Zanzibar\n";
    fs::write(path.join("zanzibar.csv"), table).unwrap();
    let runs: [(&[&str], i32); 6] = [
        (&["score", "zanzibar-good.wav", "--text", "I think so, Zanzibar.", "--json"], 0),
        (&["score", "zanzibar-bad.mp3", "--text", "I think so.", "--json"], 1),
        (&["score", "zanzibar-good.wav", "--text", "zanzibar{QQ}"], 1),
        (&["batch", "zanzibar.csv", "--csv", "zanzibar-bad.mp3"], 2),
        (&["batch", "zanzibar.csv", "--jsonl"], 1),
        (&["batch", "zanzibar.csv", "--csv", "zanzibar-bad.mp3/zanzibar.csv"], 1),
    ];
    for (arguments, expected_status) in runs {
        let output = run_command(path, arguments);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(expected_status), "{arguments:?}: {printed}");
        assert!(printed.contains(MARKER), "{arguments:?}: {printed}");
    }

    let log_path = path.join("cache/accentor.log");
    let log = fs::read_to_string(&log_path).unwrap();
    for user_data in [MARKER, "think", "qq", ".wav", ".mp3", ".csv"] {
        assert!(!log.to_lowercase().contains(user_data), "{user_data} is in {log}");
    }
    assert_eq!(
        log.matches(&format!("started version=\"{}\"", env!("CARGO_PKG_VERSION"))).count(),
        runs.len()
    );
    for event in [
        "finished exit_status=0",
        "failed exit_status=1",
        "usage error",
        "load ONNX Runtime elapsed_ms=",
        "load scoring models",
        "compute posteriors seconds=",
        "align and score elapsed_ms=",
        "decode elapsed_ms=",
        "decoding failed error=ImportError::Audio/DecodeError::",
        "assess is_free_speech=false elapsed_ms=",
    ] {
        assert!(log.contains(event), "{event} is not in {log}");
    }
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&log_path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn unwritable_log_does_not_affect_scoring() {
    let directory = create_directory();
    fs::create_dir(directory.path().join("cache/accentor.log")).unwrap();
    let output =
        run_command(directory.path(), &["score", "zanzibar-good.wav", "--text", "I think so.", "--json"]);
    assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap()), (Some(0), String::new()));
}
