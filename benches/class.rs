//! Class import throughput: thirty one-minute recordings, from their selection to the last scored row.
//!
//! The recordings are TTS output at thirty speeds, as 44.1 kHz WAV. Frame time covers egui's layout and
//! tessellation, not GPU work. Run it with `cargo bench --bench class`.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use accentor::{
    app::{App, Environment, engine::Engine, files::FileDialogs, job::BoxError},
    coach::get_material,
    store::Store,
};
use accentor_engine::{
    audio::{SAMPLE_RATE, resample},
    scoring::Settings,
    setup::Progress,
    text::{Accent, Transcript},
    tts::LengthScale,
};
use egui_kittest::{Harness, kittest::Queryable};
use hound::{SampleFormat, WavSpec, WavWriter};

const STUDENT_COUNT: u32 = 30;
const FILE_FORMAT: WavSpec =
    WavSpec { channels: 1, sample_rate: 44_100, bits_per_sample: 32, sample_format: SampleFormat::Float };

/// Stub file dialogs that all return this path.
struct StubFileDialogs(PathBuf);

impl FileDialogs for StubFileDialogs {
    fn pick_file(&self, _: &str, _: &Progress) -> Result<PathBuf, BoxError> {
        Ok(self.0.clone())
    }

    fn pick_save_path(&self, title: &str, _: &str, progress: &Progress) -> Result<PathBuf, BoxError> {
        self.pick_file(title, progress)
    }
}

/// Returns the recordings' text.
fn write_recordings(directory: &Path, engine: &Engine) -> Result<String, BoxError> {
    let synthesizer = engine.get_synthesizer(&Progress::default())?;
    let (mut text, mut samples) = (String::new(), Vec::new());
    for sentence in &get_material().sentences {
        if samples.len() < 60 * SAMPLE_RATE as usize {
            samples.extend(
                synthesizer
                    .synthesize_transcript(
                        &Transcript::parse(sentence.text, Accent::American)?,
                        LengthScale::NORMAL,
                    )?
                    .samples,
            );
            text += &format!("{} ", sentence.text);
        }
    }
    println!("{STUDENT_COUNT} recordings of about {} s", samples.len() / SAMPLE_RATE as usize);
    fs::create_dir(directory)?;
    for student in 0..STUDENT_COUNT {
        let mut file = WavWriter::create(directory.join(format!("student {student}.wav")), FILE_FORMAT)?;
        let resampled = resample(&samples, SAMPLE_RATE - 375 + 25 * student, FILE_FORMAT.sample_rate);
        resampled.into_iter().try_for_each(|sample| file.write_sample(sample))?;
        file.finalize()?;
    }
    Ok(text)
}

fn main() -> Result<(), BoxError> {
    let (root, engine) = (tempfile::tempdir()?, Engine::default());
    let [recordings_directory, directory] = ["files", "store"].map(|name| root.path().join(name));
    let text = write_recordings(&recordings_directory, &engine)?;
    let store = Store::open(&directory)?;
    store.set_teacher(store.add_learner("Teacher")?.id, true)?;
    store.add_assignment(store.add_class("Benchmark", &[])?, "One minute", &text, Settings::default())?;
    drop(store);
    engine.load_models(&Progress::default())?;

    let environment =
        Environment { directory, engine, file_dialogs: Arc::new(StubFileDialogs(recordings_directory)) };
    let mut harness =
        Harness::builder().with_size([1280.0, 800.0]).build_eframe(|cc| App::new(&cc.egui_ctx, environment));
    for button in ["Class", "One minute", "Add recordings", "A folder"] {
        harness.run_steps(3);
        let mut buttons =
            harness.query_all(egui_kittest::kittest::by().role(egui::Role::Button).label_contains(button));
        buttons.next().ok_or(button)?.click_accesskit();
    }
    let (started, mut frame_times) = (Instant::now(), Vec::new());
    let count_rows = |harness: &Harness<App>, text| harness.query_all_by_label_contains(text).count();
    while count_rows(&harness, "Student 0") == 0 || count_rows(&harness, "Waiting to be scored") > 0 {
        let frame_started = Instant::now();
        harness.step();
        std::hint::black_box(harness.ctx.tessellate(harness.output().shapes.clone(), 1.0));
        frame_times.push(frame_started.elapsed());
        thread::sleep(Duration::from_millis(50));
    }
    println!("{} scored in {:.1?}", count_rows(&harness, ", Accent "), started.elapsed());
    frame_times.sort();
    println!(
        "frames meanwhile: median {:.1?}, slowest {:.1?}",
        frame_times[frame_times.len() / 2],
        frame_times[frame_times.len() - 1]
    );
    Ok(())
}
