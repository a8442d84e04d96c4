//! Latency from the endpoint to displayed grades, and whether the live result equals that of the saved
//! audio.
//!
//! Recording stops 1.3 s after the last word if the reading is known to be complete by then, otherwise
//! later.
//!
//! `cargo bench --bench live -- TABLE`, where TABLE lists recordings as for `accentor batch`. Its first four
//! rows are used as sentences, and its first two minutes as one passage. All but the last seconds of the
//! passage arrive faster than real time, which only leaves less time for incremental encoding. GPU work is
//! not counted.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    thread::sleep,
    time::{Duration, Instant},
};

use accentor::{
    app::{App, Environment, engine::Engine, files::SystemDialogs, job::BoxError},
    device::Recorder,
    import::find_recordings,
    store::Store,
};
use accentor_engine::{
    audio::{Audio, InputMonitor, SAMPLE_RATE},
    scoring::{AssessmentRequest, assess},
    setup::Progress,
    text::Transcript,
};
use egui::{Key, Modifiers};
use egui_kittest::{Harness, kittest::Queryable};

const SENTENCE_COUNT: usize = 4;
const PASSAGE_SECONDS: f32 = 120.0;
const CHUNK_SAMPLES: usize = SAMPLE_RATE as usize / 50;
const SPEEDUP_FACTOR: f32 = 5.0;
const REAL_TIME_TAIL_SECONDS: f32 = 12.0;
const FRAME_INTERVAL: Duration = Duration::from_millis(20);

fn main() -> Result<(), BoxError> {
    let table = std::env::args().skip(1).find(|argument| argument != "--bench").ok_or("name a table")?;
    let engine = Engine::default();
    engine.load_models(&Progress::default())?;
    println!(
        "{:>10}{:>20}{:>20}{:>20}",
        "length, s", "stops after, ms", "then colours, ms", "same as the file"
    );
    let (mut passage, mut passage_audio) = (String::new(), Audio::default());
    for (index, line) in find_recordings(Path::new(&table))?.iter().cycle().enumerate() {
        let (audio, text) = (line.load_audio()?, line.text.as_ref().ok_or("a recording has no text")?);
        if index < SENTENCE_COUNT {
            measure_latency(&engine, text, &audio)?;
        }
        passage += &format!("{text}\n");
        passage_audio.samples.extend(audio.samples);
        if passage_audio.duration_seconds() >= PASSAGE_SECONDS {
            break;
        }
    }
    measure_latency(&engine, &passage, &passage_audio)
}

fn measure_latency(engine: &Engine, text: &str, audio: &Audio) -> Result<(), BoxError> {
    let (directory, last_speech) = (tempfile::tempdir()?, Arc::new(Mutex::new(Instant::now())));
    let (input_audio, last_speech_handle) = (audio.clone(), last_speech.clone());
    let environment = Environment {
        directory: directory.path().to_owned(),
        engine: engine
            .clone()
            .with_microphone(move || make_recorder(input_audio.clone(), last_speech_handle.clone())),
        file_dialogs: Arc::new(SystemDialogs),
    };
    let mut window =
        Harness::builder().with_size([1120.0, 740.0]).build_eframe(|cc| App::new(&cc.egui_ctx, environment));
    window.key_press(Key::T);
    window.run_steps(3);
    window.root().type_text(text);
    window.run_steps(2);
    window.key_press_modifiers(Modifiers::COMMAND, Key::Enter);
    window.run_steps(3);
    window.key_press(Key::Space);
    window.run_steps(2);
    let mut stopped_at = Instant::now();
    while window.query_by_label("Stop").is_some() {
        sleep(FRAME_INTERVAL);
        stopped_at = Instant::now();
        window.step();
    }
    let endpoint_delay = stopped_at - *last_speech.lock().expect("the mutex is not poisoned");
    while window.query_by_label("Try again").is_none() {
        sleep(Duration::from_millis(2));
        window.step();
    }
    std::hint::black_box(window.ctx.tessellate(window.output().shapes.clone(), 1.0));
    let result_latency = stopped_at.elapsed();
    drop(window);

    let store = Store::open(directory.path())?;
    let saved =
        store.load_history(store.list_learners()?[0].id)?.first().ok_or("the reading was not scored")?.id;
    let attempt = store.load_attempt(saved)?;
    let settings = attempt.conditions.settings;
    let transcript = Transcript::parse(&attempt.assessment.text, settings.accent)?;
    let offline_assessment = assess(
        &*engine.get_scorer(&Progress::default())?,
        &attempt.audio,
        &AssessmentRequest::for_transcript(transcript, settings.strictness),
    )?
    .assessment;
    println!(
        "{:>10.1}{:>20}{:>20}{:>20}",
        audio.duration_seconds(),
        endpoint_delay.as_millis(),
        result_latency.as_millis(),
        offline_assessment == attempt.assessment
    );
    Ok(())
}

/// After `audio`, it loops the lowest-energy 100 ms of `audio` as background noise.
fn make_recorder(audio: Audio, last_speech: Arc<Mutex<Instant>>) -> Recorder {
    let power = |chunk: &&[f32]| chunk.iter().map(|sample| sample * sample).sum::<f32>();
    let background = audio
        .samples
        .as_chunks::<{ 5 * CHUNK_SAMPLES }>()
        .0
        .iter()
        .map(|chunk| &chunk[..])
        .min_by(|a, b| power(a).total_cmp(&power(b)));
    let (background, seconds) = (background.unwrap_or_default().to_vec(), audio.duration_seconds());
    let mut samples = audio.samples.into_iter().chain(background.into_iter().cycle());
    let (mut monitor, mut deadline) = (InputMonitor::new(SAMPLE_RATE), Instant::now());
    Recorder::from_chunks(std::iter::repeat_with(move || {
        let speed = if monitor.get_state().duration_seconds < seconds - REAL_TIME_TAIL_SECONDS {
            SPEEDUP_FACTOR
        } else {
            1.0
        };
        deadline += Duration::from_secs_f32(CHUNK_SAMPLES as f32 / SAMPLE_RATE as f32 / speed);
        sleep(deadline.saturating_duration_since(Instant::now()));
        let chunk: Vec<f32> = samples.by_ref().take(CHUNK_SAMPLES).collect();
        monitor.push(&chunk);
        if monitor.get_state().trailing_silence_seconds == 0.0 {
            *last_speech.lock().expect("the mutex is not poisoned") = Instant::now();
        }
        chunk
    }))
}
