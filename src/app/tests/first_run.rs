use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use accentor_engine::scoring::ModelFiles;

use super::{StubRecording::*, *};

fn open_window_with(engine: Engine) -> TestWindow {
    TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine)
}

/// Simulates a download that stalls at 40% until the returned flag is set.
fn start_stalled_download() -> (TestWindow, Arc<AtomicBool>) {
    let is_complete = Arc::new(AtomicBool::new(false));
    let flag = is_complete.clone();
    let engine = Engine::with_loader(move |progress| {
        progress.begin_stage("Downloading the speech encoder", 10);
        progress.advance(4);
        while !flag.load(Relaxed) {
            if progress.is_cancelled() {
                return Err("Cancelled.".into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(Arc::new(LoudnessScorer))
    });
    (open_window_with(engine), is_complete)
}

#[test]
fn download_shows_progress_pauses_and_resumes() {
    let (mut window, is_complete) = start_stalled_download();
    window.wait_for_text("Downloading the speech encoder");
    window.wait_until("the bar at 40%", |window| {
        let bar = window.harness.get_by_label("Getting ready, just this once bar");
        bar.accesskit_node().numeric_value() == Some(40.0)
    });
    window.click("Cancel");
    window.wait_for_text("The download is paused");
    window.click("Try again");
    window.wait_for_text("Getting ready");
    is_complete.store(true, Relaxed);
    window.wait_until("the end of the download", |window| !window.has_text("Getting ready"));
}

#[test]
fn recording_submitted_during_download_is_scored_afterwards() {
    let (mut window, is_complete) = start_stalled_download();
    window.drop_file("reading.wav", &encode_wav(&Perfect.to_audio()));
    window.click("Score it");
    window.wait_for_text("Checking your sounds");
    is_complete.store(true, Relaxed);
    window.wait_for_text("Accent 90");
}

#[test]
fn corrupt_model_error_names_file() {
    let models = tempfile::tempdir().unwrap();
    std::fs::write(models.path().join("manifest.json"), "{}").unwrap();
    std::fs::write(models.path().join("scorer.onnx"), "rubbish").unwrap();
    let mut window = open_window_with(Engine::with_loader(move |_| {
        ModelFiles::Directory(models.path().into()).read("scorer.onnx")?;
        Ok(Arc::new(LoudnessScorer))
    }));
    window.wait_for_text("scorer.onnx is damaged");
    window.click("Progress");
    window.wait_for_text("Nothing here yet");
}
