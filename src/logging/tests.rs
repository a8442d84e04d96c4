use std::{error::Error, fs, io, thread};

use itertools::Itertools;
use tempfile::tempdir;

use super::{file::MAX_FILE_BYTES, *};
use crate::{
    device::{DeviceError, Direction},
    store::StoreError,
};

/// Returns what `emit` logs, without each line's time, process, level and target.
fn capture_log(emit: impl FnOnce()) -> Vec<String> {
    let directory = tempdir().unwrap();
    let path = directory.path().join("new/accentor.log");
    tracing::subscriber::with_default(build_subscriber(path.clone()), emit);
    let log = fs::read_to_string(path).unwrap();
    log.lines().map(|line| line.split_once(": ").unwrap().1.to_owned()).collect()
}

#[test]
fn keeps_only_numbers_and_labels_from_own_targets() {
    let name = "Ana".to_owned();
    let lines = capture_log(|| {
        tracing::error!(name: "dependency", target: "symphonia", count = 1);
        tracing::info!(
            name: "example",
            { text = name.as_str(), display = %name, debug = ?name, bytes = name.as_bytes(),
              count = 3, seconds = 1.5, is_cached = true, model = to_label("native") },
            "message about {name}"
        );
        drop(tracing::info_span!("stage", text = name.as_str(), count = 2));
    });
    let [event, span] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!(event, "example count=3 seconds=1.50 is_cached=true model=\"native\"");
    assert!(span.starts_with("stage count=2 elapsed_ms="), "{span}");
}

#[test]
fn reduces_errors_to_their_kinds() {
    let source = io::Error::new(io::ErrorKind::PermissionDenied, "Ana");
    let errors: [Box<dyn Error>; 3] = [
        StoreError::Directory { path: "/home/ana".into(), source }.into(),
        DeviceError::SelectedDeviceMissing(Direction::Microphone, "Ana's headset".into()).into(),
        "Ana".into(),
    ];
    let lines = capture_log(|| errors.iter().for_each(|error| tracing::warn!(name: "failed", error)));
    let expected = [
        "failed error=StoreError::Directory/io::PermissionDenied",
        "failed error=DeviceError::SelectedDeviceMissing",
        "failed error=other",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn logs_panic_location_without_message() {
    install_panic_hook();
    let lines = capture_log(|| _ = panic::catch_unwind(|| panic!("Ana")));
    assert_eq!(lines, [format!("panicked file=\"{}\" line={}", file!(), line!() - 1)]);
}

#[test]
fn source_paths_omit_home_directory() {
    for (path, expected) in [
        ("src/app/job.rs", "src/app/job.rs"),
        ("/home/ana/.cargo/registry/src/index-1949/egui-0.38.0/src/ui.rs", "egui-0.38.0/src/ui.rs"),
        ("/home/ana/src/accentor/target/release/build/out/bindings.rs", "bindings.rs"),
    ] {
        assert_eq!(strip_build_directory(path), expected);
    }
}

#[test]
fn concurrent_writers_keep_lines_whole_and_size_bounded() {
    const WRITER_COUNT: u64 = 4;
    const LINE_BYTES: u64 = 1000;
    let directory = tempdir().unwrap();
    let path = directory.path().join("accentor.log");
    thread::scope(|scope| {
        for writer_index in 0..WRITER_COUNT {
            let file = LogFile::new(path.clone());
            let line = writer_index.to_string().repeat(LINE_BYTES as usize - 1);
            scope.spawn(move || (0..MAX_FILE_BYTES / LINE_BYTES).for_each(|_| _ = file.append_line(&line)));
        }
    });
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    let logs = [path.with_added_extension("1"), path].map(|path| fs::read_to_string(path).unwrap());
    assert!(logs[0].len() as u64 >= MAX_FILE_BYTES);
    for log in logs {
        assert!(log.len() as u64 <= MAX_FILE_BYTES + WRITER_COUNT * LINE_BYTES);
        assert!(log.lines().all(|line| line.len() as u64 == LINE_BYTES - 1 && line.bytes().all_equal()));
    }
}
