use std::{assert_matches, thread, time::SystemTime};

use tempfile::TempDir;

use super::{
    mock_hub::{MockHub, Reply},
    *,
};
use crate::setup::cache::{compute_sha256, remove_stamps};

pub(super) struct Fixture {
    hub: MockHub,
    downloader: Downloader,
    file: HubFile,
    directory: TempDir,
}

pub(super) fn make_content() -> Vec<u8> {
    (0..400_000_u32).map(|i| (i % 251) as u8).collect()
}

fn make_expected_bytes() -> Vec<u8> {
    make_content()[1000..300_000].to_vec()
}

impl Fixture {
    pub fn new(replies: &[Reply]) -> Self {
        let (hub, directory) = (MockHub::serve(make_content(), replies), TempDir::new().unwrap());
        let (offline_directory, cache_directory) =
            (Some(directory.path().to_owned()), directory.path().join("cache"));
        let file = HubFile {
            description: "the weights",
            repository: "maker/model",
            revision: "abc",
            path: "deep/weights.bin",
            byte_range: 1000..300_000,
            sha256: compute_sha256(make_expected_bytes().as_slice()).unwrap().leak(),
        };
        Fixture {
            downloader: Downloader {
                hub_url: hub.url(),
                offline_directory,
                cache_directory,
                initial_backoff: Duration::ZERO,
            },
            hub,
            file,
            directory,
        }
    }

    fn fetch(&self) -> Result<PathBuf, SetupError> {
        self.downloader.fetch_file(&self.file, &Progress::default())
    }

    pub fn assert_fetches(&self) -> PathBuf {
        let path = self.fetch().unwrap();
        assert!(fs::read(&path).unwrap() == make_expected_bytes());
        path
    }
}

#[test]
fn downloads_range_once_and_reports_progress() {
    let (fixture, progress) = (Fixture::new(&[Reply::Range]), Progress::default());
    fixture.downloader.fetch_file(&fixture.file, &progress).unwrap();
    assert_eq!((progress.get_state().done, progress.get_state().total), (299_000, 299_000));
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000]);
}

#[test]
fn resumes_after_broken_connection() {
    let fixture = Fixture::new(&[Reply::TruncateAfter(5000), Reply::Range]);
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000, 6000]);
}

#[test]
fn offline_error_gives_instructions_and_next_run_resumes() {
    let fixture = Fixture::new(&[Reply::TruncateAfter(5000), Reply::Disconnect, Reply::Range]);
    let message = fixture.fetch().unwrap_err().to_string();
    assert!(message.contains("Connect to the internet"), "{message}");
    assert!(message.contains("/maker/model/resolve/abc/deep/weights.bin"), "{message}");
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000, 6000, 6000]);
}

#[test]
fn cancelled_download_keeps_partial_file() {
    let fixture = Fixture::new(&[Reply::Range, Reply::Range]);
    let handle = std::sync::Arc::new(std::sync::OnceLock::<Progress>::new());
    let inner = handle.clone();
    let progress = handle.get_or_init(|| {
        Progress::with_observer(move |state| {
            inner.get().filter(|_| state.done > 0).map_or((), Progress::cancel)
        })
    });
    assert_matches!(fixture.downloader.fetch_file(&fixture.file, progress), Err(SetupError::Cancelled));
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000, 1000 + progress.get_state().done as usize]);
}

#[test]
fn handles_server_that_ignores_range_header() {
    Fixture::new(&[Reply::TruncateAfter(5000), Reply::FullContent]).assert_fetches();
}

#[test]
fn rejects_and_removes_corrupt_download() {
    let fixture = Fixture::new(&[Reply::Corrupt, Reply::Range]);
    assert_matches!(fixture.fetch(), Err(SetupError::HashMismatch { .. }));
    fixture.assert_fetches();
}

#[test]
fn restarts_after_corrupt_partial_file() {
    let fixture = Fixture::new(&[Reply::Range, Reply::Range, Reply::Range]);
    let path = fixture.assert_fetches();
    fs::remove_file(&path).unwrap();
    fs::write(path.with_added_extension("part"), [7; 500]).unwrap();
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000, 1500, 1000]);
}

#[test]
fn reports_http_status() {
    assert_matches!(
        Fixture::new(&[Reply::NotFound]).fetch(),
        Err(SetupError::HttpStatus { status: 404, .. })
    );
}

#[test]
fn replaces_corrupt_cached_file_and_keeps_touched_one() {
    let fixture = Fixture::new(&[Reply::Range, Reply::Range]);
    let path = fixture.assert_fetches();
    File::options().write(true).open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts().len(), 1);
    fs::write(&path, b"cut short").unwrap();
    fixture.assert_fetches();
}

#[test]
fn detects_silent_corruption_after_stamps_are_removed() {
    let fixture = Fixture::new(&[Reply::Range, Reply::Range]);
    let path = fixture.assert_fetches();
    let mut file = File::options().write(true).open(&path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(b"rot").unwrap();
    file.set_modified(modified).unwrap();
    remove_stamps(&fixture.downloader.cache_directory);
    fixture.assert_fetches();
}

#[test]
fn concurrent_fetches_share_one_download() {
    let fixture = Fixture::new(&[Reply::Range]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| fixture.assert_fetches());
        }
    });
    assert_eq!(fixture.hub.get_range_starts(), [1000]);
}

#[test]
fn uses_exported_file_without_network() {
    let (connected, offline) = (Fixture::new(&[Reply::Range]), Fixture::new(&[]));
    let path = connected.assert_fetches();
    fs::copy(&path, offline.directory.path().join(path.file_name().unwrap())).unwrap();
    offline.assert_fetches();
}

#[test]
fn verifies_local_file_without_network() {
    let fixture = Fixture::new(&[]);
    let local_path = fixture.directory.path().join("weights.bin");
    fs::write(&local_path, &make_content()[..2000]).unwrap();
    assert!(fixture.fetch().unwrap_err().to_string().contains("weights.bin is damaged"));
    fs::write(&local_path, make_content()).unwrap();
    fixture.assert_fetches();
}

#[test]
fn retries_429_and_5xx_and_resumes() {
    let replies = [
        Reply::Busy(429, 0),
        Reply::TruncateAfter(5000),
        Reply::Busy(500, 0),
        Reply::Busy(503, 0),
        Reply::Range,
    ];
    let fixture = Fixture::new(&replies);
    fixture.assert_fetches();
    assert_eq!(fixture.hub.get_range_starts(), [1000, 1000, 6000, 6000, 6000]);
}

#[test]
fn reports_status_after_last_retry() {
    let fixture = Fixture::new(&[Reply::Busy(503, 0); 10]);
    assert_matches!(fixture.fetch(), Err(SetupError::HttpStatus { status: 503, .. }));
    assert_eq!(fixture.hub.get_range_starts().len(), 1 + retry::MAX_RETRY_COUNT as usize);
}

#[test]
fn cancels_during_retry_after_delay() {
    let (fixture, progress) = (Fixture::new(&[Reply::Busy(429, 240), Reply::Range]), Progress::default());
    thread::scope(|scope| {
        let download = scope.spawn(|| fixture.downloader.fetch_file(&fixture.file, &progress));
        while !download.is_finished() && !progress.get_state().label.ends_with("again in 240 s") {
            thread::sleep(Duration::from_millis(5));
        }
        progress.cancel();
        assert_matches!(download.join().unwrap(), Err(SetupError::Cancelled));
    });
    assert_eq!(fixture.hub.get_range_starts(), [1000]);
}

/// Runs itself in a child process, since the environment is shared by all tests.
#[test]
fn downloads_through_proxy_from_environment() {
    const CHILD_FLAG: &str = "ACCENTOR_TEST_PROXY_CHILD";
    if env::var_os(CHILD_FLAG).is_some() {
        Fixture::new(&[]).assert_fetches();
        return;
    }
    let proxy = MockHub::serve(make_content(), &[Reply::Range]);
    let output = std::process::Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .envs([(CHILD_FLAG, "1"), ("ALL_PROXY", &proxy.url()), ("NO_PROXY", ""), ("no_proxy", "")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(proxy.get_range_starts(), [1000]);
}
