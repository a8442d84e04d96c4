//! A minimised or covered window gets `App::logic` calls and no frames.

use super::{StubRecording::*, *};

/// Calls `App::logic` as eframe does for a hidden window: only after a repaint request.
#[track_caller]
pub fn run_hidden_until<A: eframe::App>(
    harness: &mut Harness<'static, A>,
    description: &str,
    condition: impl Fn(&A) -> bool,
) {
    let (ctx, deadline) = (harness.ctx.clone(), Instant::now() + Duration::from_secs(120));
    let mut frame = eframe::Frame::_new_kittest();
    while !condition(harness.state()) {
        assert!(Instant::now() < deadline, "timed out waiting for {description}");
        if ctx.has_requested_repaint() {
            _ = ctx.run_logic(&egui::RawInput::default(), |ctx| harness.state_mut().logic(ctx, &mut frame));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Delivers no audio before [`GatedMicrophone::release`], so that all of it arrives while the window is
/// hidden.
#[derive(Clone, Default)]
pub struct GatedMicrophone {
    start_signal: Arc<std::sync::OnceLock<()>>,
    /// Each open input holds a clone.
    open_token: Arc<()>,
}

impl GatedMicrophone {
    pub fn attach(&self, engine: Engine, audio: Audio) -> Engine {
        let (start_signal, open_token) = (self.start_signal.clone(), Arc::downgrade(&self.open_token));
        engine.with_microphone(move || {
            let (start_signal, open_token) = (start_signal.clone(), open_token.upgrade());
            Recorder::from_chunks(stream_chunks(audio.clone()).inspect(move |_| {
                let _held = &open_token;
                start_signal.wait();
            }))
        })
    }

    pub fn release(&self) {
        assert!(self.is_open());
        self.start_signal.set(()).unwrap();
    }

    pub fn is_open(&self) -> bool {
        Arc::strong_count(&self.open_token) > 1
    }
}

fn open_window_with_microphone(audio: Audio) -> (TestWindow, GatedMicrophone) {
    let microphone = GatedMicrophone::default();
    let engine = microphone.attach(Engine::with_loader(|_| Ok(Arc::new(LoudnessScorer))), audio);
    (TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine), microphone)
}

fn record_hidden(window: &mut TestWindow, microphone: &GatedMicrophone) {
    microphone.release();
    run_hidden_until(&mut window.harness, "the microphone to close", |_| !microphone.is_open());
}

#[test]
fn reading_is_endpointed_and_saved_without_later_speech() {
    let silence = vec![0.0; 16_000 * 7];
    let samples = [Lisped.to_audio().samples, silence, Perfect.to_audio().samples].concat();
    let (mut window, microphone) = open_window_with_microphone(Audio { samples });
    window.enter_custom_text("I think so.");
    window.click("Record");
    record_hidden(&mut window, &microphone);
    let store = window.get_store();
    let learner = store.list_learners().unwrap()[0].id;
    run_hidden_until(&mut window.harness, "a saved attempt", |_| {
        !store.load_history(learner).unwrap().is_empty()
    });
    window.wait_for_text("Accent 64 out of 100");
    assert_eq!(window.load_attempts().len(), 1);
}

#[test]
fn silent_reading_times_out() {
    let (mut window, microphone) = open_window_with_microphone(Silence.to_audio());
    window.click("Record");
    record_hidden(&mut window, &microphone);
    window.wait_for_text("Try again");
    assert!(window.has_text("No sound is coming from the microphone") && window.load_attempts().is_empty());
}

#[test]
fn free_speech_is_endpointed() {
    let (mut window, microphone) = open_window_with_microphone(Lisped.to_audio());
    window.click("Speak freely");
    window.click("Record");
    record_hidden(&mut window, &microphone);
    window.wait_for_text("Is this what you meant to say?");
}

#[test]
fn microphone_test_times_out() {
    let (mut window, microphone) = open_window_with_microphone(Lisped.to_audio());
    window.click("Settings");
    window.click("Test microphone");
    record_hidden(&mut window, &microphone);
    window.wait_for_text("Test microphone");
}

#[test]
fn model_reading_is_endpointed_and_saved_only_on_request() {
    let (window, microphone) =
        open_window_with_microphone(Audio { samples: Perfect.to_audio().samples[..32_000].to_vec() });
    let mut window = class::create_assignment_in(window, "Ana");
    window.click("Text and lesson");
    window.click("Record my reading");
    window.click("Record");
    record_hidden(&mut window, &microphone);
    window.wait_for_text("Recording stopped.");
    let store = window.get_store();
    let assignment = store.load_class(store.list_classes().unwrap()[0].0).unwrap().assignments[0].id;
    assert_eq!(store.load_assignment_reading(assignment).unwrap(), None);
    window.click("Save");
    window.wait_for_text("Play my reading");
    // The speech ends at 2.5 s, and 1 s of the trailing silence is kept.
    let seconds = store.load_assignment_reading(assignment).unwrap().unwrap().duration_seconds();
    assert!((seconds - 3.5).abs() < 0.1, "{seconds}");
}

#[test]
fn class_import_continues() {
    let mut window = class::create_assignment_in(TestWindow::new(), "Ana");
    window.drop_file("ana.wav", &encode_wav(&Lisped.to_audio()));
    let store = window.get_store();
    let class = store.list_classes().unwrap()[0].0;
    run_hidden_until(&mut window.harness, "a scored submission", |_| {
        store.load_class(class).unwrap().submissions.iter().any(|submission| !submission.is_pending)
    });
    window.wait_for_text("Ana, Accent 64");
}
