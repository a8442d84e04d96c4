use std::sync::atomic::{AtomicUsize, Ordering};

use super::{StubRecording::*, *};

/// Counts its calls, and panics in the first `panic_count` of them.
#[derive(Default)]
struct SpyScorer {
    call_count: AtomicUsize,
    panic_count: usize,
}

impl Scorer for SpyScorer {}

impl UtteranceScorer for SpyScorer {
    fn score_reading(
        &self,
        stream: &mut AssessmentStream,
        transcript: &Transcript,
        strictness: Strictness,
    ) -> Result<Assessment, ModelError> {
        assert!(self.call_count.fetch_add(1, Ordering::Relaxed) >= self.panic_count, "intentional panic");
        LoudnessScorer.score_reading(stream, transcript, strictness)
    }

    fn model_version(&self) -> &str {
        "test"
    }
}

fn open_window_with(scorer: Arc<SpyScorer>) -> TestWindow {
    let engine = Engine::with_loader(move |_| Ok(scorer.clone()))
        .with_microphone(|| make_stub_recorder(Lisped.to_audio()));
    let mut window = TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine);
    window.enter_custom_text("I think so.");
    window
}

#[test]
fn endpointing_reuses_assessment_from_final_pause() {
    let scorer = Arc::new(SpyScorer::default());
    let mut window = open_window_with(scorer.clone());
    window.click("Record");
    window.wait_for_text("Accent 64 out of 100");
    assert_eq!(scorer.call_count.load(Ordering::Relaxed), 1);
    let attempt = window.get_store().load_attempt(window.load_attempts()[0].id).unwrap();
    assert!(attempt.audio.duration_seconds() >= 3.5);
}

#[test]
fn uncertain_last_word_extends_timeout_and_keeps_trailing_silence() {
    let mut window = open_window_with(Arc::default());
    window.enter_custom_text("An oath.");
    window.click("Record");
    window.wait_for_text("Accent 64 out of 100");
    assert!(
        window.get_store().load_attempt(window.load_attempts()[0].id).unwrap().audio.duration_seconds() > 6.0
    );
}

#[test]
fn scorer_panic_affects_only_one_recording() {
    let mut window = open_window_with(Arc::new(SpyScorer { panic_count: 1, ..SpyScorer::default() }));
    window.drop_file("reading.wav", &encode_wav(&Lisped.to_audio()));
    window.click("Score it");
    window.wait_for_text("Accentor hit a fault of its own");
    window.click("Record");
    window.wait_for_text("Accent 64 out of 100");
    assert_eq!(window.load_attempts().len(), 1);
}
