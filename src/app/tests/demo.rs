//! UI tests of the demo, with the real models.

use accentor_engine::{text::Accent, tts::LengthScale};

use super::{
    hidden_window::{GatedMicrophone, run_hidden_until},
    *,
};

const IDLE_TIMEOUT_SECONDS: f32 = 45.0;
const IDLE_TITLE: &str = "How does your English sound?";

struct DemoHarness {
    harness: Harness<'static, Demo>,
    _workers: WaitOnDrop,
}

impl DemoHarness {
    fn new(engine: Engine) -> Self {
        DemoHarness::with_idle_timeout(engine, IDLE_TIMEOUT_SECONDS)
    }

    fn with_idle_timeout(engine: Engine, idle_seconds: f32) -> Self {
        let transcripts =
            DEMO_SENTENCES.map(|text| Transcript::parse(text, Accent::American).unwrap()).to_vec();
        let options = DemoOptions { transcripts, microphone: None, idle_timeout_seconds: idle_seconds };
        let builder = Harness::builder().with_size([960.0, 540.0]).with_step_dt(0.01);
        let harness = builder.build_eframe(|cc| Demo::new(&cc.egui_ctx, engine, options));
        let mut demo = DemoHarness { _workers: WaitOnDrop(Workers::from_context(&harness.ctx)), harness };
        demo.wait_for_text("Press it, then read");
        demo
    }

    #[track_caller]
    fn wait_for_text(&mut self, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        self.harness.run_steps(2);
        while self.harness.query_all_by_label_contains(text).next().is_none() {
            assert!(Instant::now() < deadline, "timed out waiting for {text}");
            std::thread::sleep(Duration::from_millis(20));
            self.harness.step();
        }
    }

    #[track_caller]
    fn press_key(&mut self, key: Key, expected_text: &str) {
        self.harness.key_press(key);
        self.wait_for_text(expected_text);
    }

    fn advance_time(&mut self, seconds: f32) {
        self.harness.input_mut().time = Some(self.harness.ctx.time() + f64::from(seconds));
        self.harness.step();
    }

    fn count_textures(&self) -> usize {
        self.harness.ctx.tex_manager().read().num_allocated()
    }

    fn read_distance(&self) -> f32 {
        let labels =
            self.harness.query_all_by_role(Role::Label).filter_map(|node| node.accesskit_node().value());
        labels.filter_map(|label| label.parse().ok()).next().unwrap()
    }
}

#[test]
fn space_runs_all_steps_and_idle_timeout_frees_result() {
    let (engine, transcript) =
        (Engine::default(), Transcript::parse(DEMO_SENTENCES[0], Accent::American).unwrap());
    let audio = engine
        .get_synthesizer(&Progress::default())
        .unwrap()
        .synthesize_transcript(&transcript, LengthScale::SLOW)
        .unwrap();
    let mut demo = DemoHarness::new(engine.with_microphone(move || make_stub_recorder(audio.clone())));
    let initial_texture_count = demo.count_textures();
    demo.press_key(Key::Space, "Read this aloud");
    for step in ["Spectrogram", "Posteriorgram", "Best path", "Thirty, ", "Most alike here"] {
        demo.wait_for_text(step);
        demo.advance_time(10.0);
    }
    if cfg!(feature = "origin") {
        demo.wait_for_text("Map of accents");
        assert!(demo.harness.query_by_label_contains("You are nearest").is_none());
        demo.press_key(Key::Y, "You are nearest");
    }
    assert!(demo.count_textures() > initial_texture_count);
    demo.advance_time(IDLE_TIMEOUT_SECONDS);
    demo.wait_for_text(IDLE_TITLE);
    assert_eq!(demo.count_textures(), initial_texture_count);
}

#[test]
fn hidden_demo_closes_the_microphone_and_discards_the_reading_when_idle() {
    let (engine, transcript) =
        (Engine::default(), Transcript::parse(DEMO_SENTENCES[0], Accent::American).unwrap());
    let audio = engine
        .get_synthesizer(&Progress::default())
        .unwrap()
        .synthesize_transcript(&transcript, LengthScale::SLOW)
        .unwrap();
    let microphone = GatedMicrophone::default();
    let mut demo = DemoHarness::with_idle_timeout(microphone.attach(engine, audio), 1.0);
    demo.press_key(Key::Space, "Read this aloud");
    microphone.release();
    run_hidden_until(&mut demo.harness, "the microphone to close", |_| !microphone.is_open());
    run_hidden_until(&mut demo.harness, "the tour", Demo::is_touring);
    run_hidden_until(&mut demo.harness, "the idle timeout", |demo| !demo.is_touring());
}

#[test]
fn example_errors_raise_distance_under_each_lexical_model_without_microphone() {
    let mut demo =
        DemoHarness::new(Engine::default().with_microphone(|| Recorder::from_chunks(std::iter::empty())));
    demo.press_key(Key::Space, "Or press 1 to 4 for an example");
    let mut measure_distances = |example, name| {
        demo.press_key(example, name);
        ["one frame of the model voice", "just one symbol", "learnt from natives"].map(|model| {
            demo.press_key(Key::M, model);
            demo.read_distance()
        })
    };
    let (correct, mispronounced) =
        (measure_distances(Key::Num1, "voice: no mistakes"), measure_distances(Key::Num3, "voice: l for r"));
    assert!(
        correct.iter().zip(mispronounced).all(|(correct, mispronounced)| *correct < mispronounced),
        "{correct:?} {mispronounced:?}"
    );
    assert!(correct[0] != correct[1] && correct[1] != correct[2]);
    demo.press_key(Key::Escape, IDLE_TITLE);
}
