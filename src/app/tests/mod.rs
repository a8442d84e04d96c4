//! UI tests, driven through the accessibility tree's labels.

mod backup;
mod channels;
mod class;
mod class_identity;
mod class_input;
mod demo;
mod first_run;
mod free;
mod hidden_window;
mod learners;
#[cfg(feature = "origin")]
mod origin;
mod practise;
mod progress;
mod recording;
mod snapshots;

use std::{
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use accentor_engine::{
    acoustic::ModelError,
    audio::{Audio, encode_wav},
    scoring::{
        Assessment, AssessmentStream, Grade, RecognizedPhone, Settings, Status, Strictness, UtteranceScorer,
        fixtures::make_assessment,
    },
    setup::Progress,
    text::{Phone, Transcript, UserDictionary},
};
use egui::{Key, Role, output::OutputEvent};
use egui_kittest::{
    Harness, Node,
    kittest::{NodeT, Queryable},
};
use tempfile::TempDir;

use super::{engine::Scorer, job::BoxError, workers::Workers, *};
use crate::device::Recorder;

/// A text for which the stub scorer always returns `Status::DifferentText`.
const MISMATCHED_TEXT: &str = "Something else.";

/// A stub scorer whose result depends on the peak amplitude, so that a test selects the result.
struct LoudnessScorer;

#[derive(Clone, Copy)]
pub enum StubRecording {
    Silence,
    /// Every θ is substituted with s.
    Lisped,
    Perfect,
}

impl Scorer for LoudnessScorer {}

impl UtteranceScorer for LoudnessScorer {
    fn score_reading(
        &self,
        stream: &mut AssessmentStream,
        transcript: &Transcript,
        _: Strictness,
    ) -> Result<Assessment, ModelError> {
        let audio = stream.audio();
        let peak = audio.samples.iter().copied().fold(0.0, f32::max);
        if peak < 0.1 {
            return Ok(Assessment::unscored(
                Status::NoSpeech,
                "Silence.",
                &transcript.text,
                audio.duration_seconds(),
            ));
        }
        if transcript.text == MISMATCHED_TEXT {
            return Ok(Assessment::unscored(
                Status::DifferentText,
                "Other.",
                &transcript.text,
                audio.duration_seconds(),
            ));
        }
        let mut result = make_assessment(&transcript.text);
        // Two channels with equal phone times would count as one reading.
        let onset_seconds =
            (audio.samples.iter().take_while(|&&sample| sample < 0.1).count() / 16_000) as f32;
        for word in &mut result.words {
            let phone_times = word.phones.iter_mut().flat_map(|phone| [&mut phone.start, &mut phone.end]);
            phone_times
                .chain([&mut word.start, &mut word.end])
                .flatten()
                .for_each(|time| *time += onset_seconds);
        }
        if peak < 0.9 {
            result.scores.as_mut().unwrap().accent = 64.0;
            for (word_index, word_result) in result.words.clone().iter().enumerate() {
                if let Some(phone) = word_result.phones.iter().position(|phone| phone.phone == Phone::TH) {
                    result = result.with_error(
                        word_index,
                        phone,
                        Grade::Wrong,
                        Some(RecognizedPhone::Phone(Phone::S)),
                    );
                }
            }
        }
        Ok(result)
    }

    /// Outputs "sink" for "think", masking the substitution as real ASR would.
    fn score_free_speech(
        &self,
        stream: &mut AssessmentStream,
        _: Settings,
        _: &UserDictionary,
        _: &Progress,
    ) -> Result<Assessment, ModelError> {
        Ok(if stream.audio().samples.iter().any(|&sample| sample > 0.1) {
            make_assessment("I sink so.")
        } else {
            Assessment::unscored(Status::NoSpeech, "Silence.", "", 0.0)
        })
    }

    fn model_version(&self) -> &str {
        "test"
    }
}

impl StubRecording {
    pub fn to_audio(self) -> Audio {
        let amplitude = [0.0, 0.5, 0.95][self as usize];
        Audio { samples: (0..48_000).map(|index| amplitude * (index as f32 * 0.06).sin()).collect() }
    }
}

/// Stub file dialogs that all return the most recently stored path.
#[derive(Default)]
struct StubFileDialogs(Mutex<PathBuf>);

impl FileDialogs for StubFileDialogs {
    fn pick_file(&self, _: &str, _: &Progress) -> Result<PathBuf, BoxError> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn pick_save_path(&self, title: &str, _: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        self.pick_file(title, progress)
    }
}

#[derive(Debug)]
struct StubDroppedFile(PathBuf);

impl egui::DroppedFile for StubDroppedFile {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub struct TestWindow {
    pub harness: Harness<'static, App>,
    pub directory: Arc<TempDir>,
    file_dialogs: Arc<StubFileDialogs>,
    /// Dropped last.
    _workers: WaitOnDrop,
}

/// The test process must not exit while a worker is inside ONNX Runtime.
struct WaitOnDrop(Workers);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        self.0.wait_until_idle(Duration::from_secs(60));
    }
}

/// Creates a recorder that delivers `audio` between silences, at ten times real time.
fn make_stub_recorder(audio: Audio) -> Recorder {
    Recorder::from_chunks(stream_chunks(audio))
}

fn stream_chunks(audio: Audio) -> impl Iterator<Item = Vec<f32>> + Send {
    let silence = std::iter::repeat(0.0);
    let mut samples = silence.clone().take(8_000).chain(audio.samples).chain(silence);
    std::iter::repeat_with(move || {
        std::thread::sleep(Duration::from_millis(2));
        samples.by_ref().take(320).collect()
    })
}

impl TestWindow {
    pub fn new() -> Self {
        TestWindow::open(Arc::new(tempfile::tempdir().unwrap()))
    }

    fn open(directory: Arc<TempDir>) -> Self {
        TestWindow::with_engine(directory, Engine::with_loader(|_| Ok(Arc::new(LoudnessScorer))))
    }

    /// The window is tall enough that no test needs to scroll.
    fn with_engine(directory: Arc<TempDir>, engine: Engine) -> Self {
        let file_dialogs = Arc::new(StubFileDialogs::default());
        let environment = Environment {
            directory: directory.path().join("data"),
            engine,
            file_dialogs: file_dialogs.clone(),
        };
        let harness = Harness::builder()
            .with_size([1100.0, 1800.0])
            .build_eframe(|cc| App::new(&cc.egui_ctx, environment));
        TestWindow {
            _workers: WaitOnDrop(Workers::from_context(&harness.ctx)),
            harness,
            directory,
            file_dialogs,
        }
    }

    pub fn restart(self) -> Self {
        let directory = self.directory.clone();
        drop(self);
        TestWindow::open(directory)
    }

    pub fn get_store(&self) -> Store {
        self.harness.state().running.as_ref().unwrap().app.services.store.clone()
    }

    /// Returns the first learner's attempts.
    fn load_attempts(&self) -> Vec<crate::store::AttemptSummary> {
        let store = self.get_store();
        store.load_history(store.list_learners().unwrap()[0].id).unwrap()
    }

    /// Returns the temporary path for `name`, and makes file dialogs return it too.
    pub fn set_dialog_path(&self, name: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        self.file_dialogs.0.lock().unwrap().clone_from(&path);
        path
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Runs frames until `condition` holds, with a 30 s timeout.
    #[track_caller]
    pub fn wait_until(&mut self, description: &str, condition: impl Fn(&TestWindow) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        self.harness.run_steps(2);
        while !condition(self) {
            assert!(
                Instant::now() < deadline,
                "timed out waiting for {description}: {:#?}",
                self.collect_labels()
            );
            std::thread::sleep(Duration::from_millis(5));
            self.harness.step();
        }
        self.harness.run_steps(2);
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        self.wait_until(text, |window| window.has_text(text));
    }

    fn collect_labels(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        nodes.filter_map(|node| node.label().or(node.value())).collect()
    }

    /// Finds the topmost enabled button with exactly this label, or else one whose label starts with it.
    fn find_button<'a>(&'a self, label: &'a str) -> Option<Node<'a>> {
        let buttons =
            self.harness.query_all_by_role(Role::Button).filter(|node| !node.accesskit_node().is_disabled());
        let labelled = buttons.filter_map(|node| Some((node.accesskit_node().label()?, node)));
        labelled
            .filter(|(name, _)| name.starts_with(label))
            .max_by_key(|(name, _)| name == label)
            .map(|(_, node)| node)
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.wait_until(label, |window| window.find_button(label).is_some());
        let Some(button) = self.find_button(label) else {
            panic!("{label} disappeared: {:#?}", self.collect_labels())
        };
        button.click_accesskit();
        self.harness.step();
        let events = &self.harness.output().platform_output.events;
        let is_clicked = events.iter().any(|event| matches!(event, OutputEvent::Clicked(_)));
        assert!(is_clicked, "the click on {label} was lost: {:#?}", self.collect_labels());
        self.harness.step();
    }

    /// Replaces the field's contents.
    #[track_caller]
    pub fn type_into(&mut self, label: &str, text: &str) {
        self.wait_for_text(label);
        // A caption above the field may have the same label.
        self.harness.get_all_by_label(label).next_back().unwrap().focus();
        self.harness.step();
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
        self.harness.root().type_text(text);
        self.harness.run_steps(2);
    }

    pub fn drop_file(&mut self, name: &str, bytes: &[u8]) {
        let path = self.set_dialog_path(name);
        std::fs::write(&path, bytes).unwrap();
        self.harness.input_mut().dropped_files.push(Arc::new(StubDroppedFile(path)));
        self.harness.step();
    }

    pub fn enter_custom_text(&mut self, text: &str) {
        self.click("Own text");
        self.type_into("Text to read", text);
        self.click("Practise it");
    }

    /// Submits a recording of the displayed text and waits for its result.
    pub fn score_recording(&mut self, reading: StubRecording) {
        self.drop_file("reading.wav", &encode_wav(&reading.to_audio()));
        self.click("Score it");
        self.wait_until("a result", |window| window.find_button("Try again").is_some());
    }
}
