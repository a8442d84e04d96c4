//! Latency of the learner's UI operations, and frame times during and after each.
//!
//! `cargo bench --bench window -- SCALE`. Scale 1 is typical use: 1,000 saved attempts, a one-minute passage
//! and a custom text of 1,000 words. The default is 10, which needs 3 GB of disk.
//!
//! Frame time covers egui's layout and tessellation with the accessibility tree enabled, minus run-queue
//! wait time. It excludes GPU work.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use accentor::{
    app::{App, Environment, engine::Engine, files::FileDialogs, job::BoxError},
    coach,
    store::{Attempt, CachedPhoneTotals, ScoringConditions, Store},
};
use accentor_engine::{
    audio::Audio,
    profile::PhoneStatistics,
    scoring::{AssessmentRequest, Settings, assess},
    setup::Progress,
    text::Transcript,
    tts::LengthScale,
};
use egui::{Event, Role};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

const ATTEMPT_COUNT: usize = 1_000;
const DISTINCT_ATTEMPT_COUNT: usize = 10;
const PASSAGES_PER_MINUTE: usize = 4;
const CUSTOM_TEXT_WORDS: usize = 1_000;
const IDLE_FRAME_COUNT: usize = 40;
/// Frames are paced like a display's, so the idle frames overlap any background work that a screen starts.
const FRAME_INTERVAL: Duration = Duration::from_millis(15);

/// Stub file dialogs that all return this path.
struct StubFileDialogs(PathBuf);

impl FileDialogs for StubFileDialogs {
    fn pick_file(&self, _: &str, _: &Progress) -> Result<PathBuf, BoxError> {
        Ok(self.0.clone())
    }

    fn pick_save_path(&self, _: &str, _: &str, _: &Progress) -> Result<PathBuf, BoxError> {
        Ok(self.0.clone())
    }
}

fn main() -> Result<(), BoxError> {
    let scale = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10);
    let (directory, engine) = (tempfile::tempdir()?, Engine::default());
    populate_store(&Store::open(directory.path())?, &engine, scale)?;
    let file_dialogs = Arc::new(StubFileDialogs(directory.path().join("export")));
    let environment = Environment { directory: directory.path().to_owned(), engine, file_dialogs };
    let words = coach::get_material().sentences.iter().flat_map(|sentence| sentence.text.split(' '));
    let custom_text = words.cycle().take(CUSTOM_TEXT_WORDS * scale).join(" ");

    println!("{:<28}{:>10}{:>15}{:>22}", "ms", "takes", "slowest frame", "then: median, slowest");
    let started = Instant::now();
    let harness =
        Harness::builder().with_size([1920.0, 1080.0]).build_eframe(|cc| App::new(&cc.egui_ctx, environment));
    let mut window = BenchWindow(harness);
    window.print_row("Start-up to Practise", started.elapsed(), Duration::ZERO);
    window.measure_click("My sounds", "My sounds", "Sound map");
    window.measure_click("Settings", "Settings", "Strictness");
    window.measure_click("Practise", "Practise", "Record");
    window.measure_click("Lessons", "Lessons", "For me");
    window.click_and_wait("Close", "Record");

    window.click_and_wait("Own text", "Practise it");
    window.0.input_mut().events.push(Event::Paste(custom_text));
    let paste_time = window.measure_frame();
    window.print_row("Pasting an own text", paste_time, paste_time);
    window.measure_click("Showing it", "Practise it", "Press Space");
    window.measure_click("Progress", "Progress", "All readings");
    window.measure_click("Back to the text", "Practise", "Press Space");

    window.click_and_wait("Progress", "All readings");
    window.measure_click(
        "A saved sentence",
        coach::get_material().sentences[20 * (DISTINCT_ATTEMPT_COUNT - 1)].text,
        "Words read",
    );
    window.measure_click("Its details", "Details", "Spectrogram");
    window.click_and_wait("Details", "Words read");
    window.click_and_wait("Progress", "All readings");
    window.measure_click("A saved passage", &coach::get_material().passages[0].text[..30], "Words read");
    window.measure_click("Its details", "Details", "Spectrogram");
    while window.click("Zoom out") {
        window.measure_frame();
    }
    window.print_row("All of it in view", Duration::ZERO, Duration::ZERO);

    window.click_and_wait("Learner: switch", "Who is practising?");
    window.measure_click("Switching learner", "Learner", "Record");
    window.click_and_wait("Progress", "All readings");
    window.click_and_wait("Older", "Newer");
    window.click_and_wait("Delete reading", "Delete for good");
    window.measure_click(
        "Deleting a reading",
        "Delete for good",
        &format!("{} in all", ATTEMPT_COUNT * scale + DISTINCT_ATTEMPT_COUNT),
    );
    window.measure_click("My sounds after it", "My sounds", "Sound map");

    window.click_and_wait("Settings", "Strictness");
    window.measure_click("Export", "Export", "Saved as");
    window.click_and_wait("Delete…", "Delete for good");
    window.measure_click("Deleting the learner", "Delete for good", "Who is practising?");
    window.measure_click("Import", "Import a learner", "Imported");
    Ok(())
}

struct BenchWindow(Harness<'static, App>);

impl BenchWindow {
    /// Clicks the enabled button with this label, or else the first with this prefix. Returns whether one
    /// exists.
    fn click(&self, label: &str) -> bool {
        let buttons =
            self.0.query_all_by_role(Role::Button).filter(|node| !node.accesskit_node().is_disabled());
        let labelled = buttons.filter_map(|node| Some((node.accesskit_node().label()?, node)));
        let button =
            labelled.filter(|(name, _)| name.starts_with(label)).min_by_key(|(name, _)| name != label);
        button.map(|(_, button)| button.click_accesskit()).is_some()
    }

    /// Returns the time until `expected_text` appears, and the slowest frame time until then.
    fn click_and_wait(&mut self, button: &str, expected_text: &str) -> (Duration, Duration) {
        self.0.run_steps(3);
        assert!(self.click(button), "there is no button called {button}");
        let started = Instant::now();
        let mut slowest = self.measure_frame().max(self.measure_frame());
        while self.0.query_all_by_label_contains(expected_text).next().is_none() {
            std::thread::sleep((started.elapsed() / 20).min(4 * FRAME_INTERVAL));
            slowest = slowest.max(self.measure_frame());
        }
        let elapsed = started.elapsed();
        self.0.run_steps(3);
        (elapsed, slowest)
    }

    fn measure_click(&mut self, name: &str, button: &str, expected_text: &str) {
        let (elapsed, slowest) = self.click_and_wait(button, expected_text);
        self.print_row(name, elapsed, slowest);
    }

    fn measure_frame(&mut self) -> Duration {
        let (started, initial_wait) = (Instant::now(), read_run_queue_wait());
        self.0.step();
        std::hint::black_box(self.0.ctx.tessellate(self.0.output().shapes.clone(), 1.0));
        started.elapsed().saturating_sub(read_run_queue_wait() - initial_wait)
    }

    fn print_row(&mut self, name: &str, elapsed: Duration, slowest: Duration) {
        let measure_idle_frame = |_| {
            std::thread::sleep(FRAME_INTERVAL);
            self.measure_frame()
        };
        let frames = (0..IDLE_FRAME_COUNT).map(measure_idle_frame).sorted().collect_vec();
        let [elapsed, slowest, median, slowest_idle] =
            [elapsed, slowest, frames[IDLE_FRAME_COUNT / 2], frames[IDLE_FRAME_COUNT - 1]]
                .map(|time| time.as_secs_f64() * 1e3);
        println!("{name:<28}{elapsed:>10.1}{slowest:>15.1}{median:>13.2}{slowest_idle:>9.2}");
    }
}

/// Returns this thread's cumulative run-queue wait time. Zero except on Linux.
fn read_run_queue_wait() -> Duration {
    let schedstat = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    Duration::from_nanos(schedstat.split(' ').nth(1).and_then(|field| field.parse().ok()).unwrap_or(0))
}

/// Saves a year of scored TTS attempts with their full audio, followed by one passage.
fn populate_store(store: &Store, engine: &Engine, scale: usize) -> Result<(), BoxError> {
    let progress = Progress::default();
    let (scorer, synthesizer, settings) =
        (engine.get_scorer(&progress)?, engine.get_synthesizer(&progress)?, Settings::default());
    let make_attempt = |text: &str, repeat_count: usize| -> Result<Attempt, BoxError> {
        let once = synthesizer
            .synthesize_transcript(&Transcript::parse(text, settings.accent)?, LengthScale::NORMAL)?;
        let audio = Audio { samples: once.samples.repeat(repeat_count) };
        let transcript = Transcript::parse(&vec![text; repeat_count].join(" "), settings.accent)?;
        let assessment =
            assess(&*scorer, &audio, &AssessmentRequest::for_transcript(transcript, settings.strictness))?
                .assessment;
        let conditions = ScoringConditions { model_version: scorer.model_version().to_owned(), settings };
        Ok(Attempt { made_at: Timestamp::now(), conditions, assessment, audio })
    };
    let sentences = coach::get_material().sentences.iter().step_by(20).take(DISTINCT_ATTEMPT_COUNT);
    let mut attempts: Vec<_> = sentences.map(|sentence| make_attempt(sentence.text, 1)).try_collect()?;
    let passage = make_attempt(coach::get_material().passages[0].text, PASSAGES_PER_MINUTE * scale)?;

    let compute_statistics =
        |attempt: &Attempt| PhoneStatistics::extract(&attempt.audio, &attempt.assessment);
    let (batch_statistics, mut statistics) =
        (attempts.iter().map(compute_statistics).sum(), compute_statistics(&passage));
    let (learner, batches) =
        (store.add_learner("Learner")?.id, ATTEMPT_COUNT * scale / DISTINCT_ATTEMPT_COUNT);
    for batches_left in (1..=batches).rev() {
        let made_at = Timestamp::now() - SignedDuration::from_hours((batches_left * 8_760 / batches) as i64);
        attempts.iter_mut().for_each(|attempt| attempt.made_at = made_at);
        store.save_attempts(learner, &attempts)?;
        statistics += &batch_statistics;
    }
    // As in daily use, the cached totals include all but the last few attempts.
    let last_attempt = store.save_attempt(learner, &passage)?.id;
    let totals = CachedPhoneTotals {
        format: PhoneStatistics::FORMAT_VERSION,
        last_attempt,
        totals: statistics.to_bytes(),
    };
    store.save_phone_totals(learner, &totals, (ATTEMPT_COUNT * scale + 1) as u32)?;
    attempts.iter_mut().for_each(|attempt| attempt.made_at = Timestamp::now());
    Ok(store.save_attempts(learner, &attempts)?)
}
