//! Checks the demo for memory growth over 500 visitors.
//!
//! The input is TTS output at several paces with added noise, delivered faster than real time. Each
//! recording is scored and every step is shown. Some visitors are silent, choose a built-in example, or
//! request the map.

mod memory;

use std::{
    sync::{Arc, Mutex, mpsc},
    thread::sleep,
    time::{Duration, Instant},
};

use accentor::{
    app::{DEMO_SENTENCES, Demo, DemoOptions, engine::Engine, job::BoxError},
    device::Recorder,
};
use accentor_engine::{
    audio::Audio,
    setup::Progress,
    text::{Accent, Transcript},
    tts::LengthScale,
};
use egui::{Key, TexturesDelta};
use egui_kittest::{Harness, TestRenderer, kittest::Queryable};
use itertools::Itertools;
use rand::prelude::*;

const VISITOR_COUNT: usize = 500;
const REPORT_INTERVAL: usize = 50;

/// The harness's default renderer would retain every texture.
struct NullRenderer;

impl TestRenderer for NullRenderer {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        delta.clear();
    }
}

fn main() -> Result<(), BoxError> {
    let (engine, transcript) = (Engine::default(), Transcript::parse(DEMO_SENTENCES[0], Accent::American)?);
    let synthesizer = engine.get_synthesizer(&Progress::default())?;
    let recordings: Vec<Audio> = [0.9, 1.1, 1.3]
        .into_iter()
        .map(|length_scale| synthesizer.synthesize_transcript(&transcript, LengthScale(length_scale)))
        .try_collect()?;
    let (next_samples, (done_sender, done_receiver)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
    let pending_samples = next_samples.clone();
    let engine = engine.with_microphone(move || {
        let (done_sender, pending_samples) = (
            done_sender.clone(),
            std::mem::take(&mut *pending_samples.lock().expect("the mutex is not poisoned")),
        );
        Recorder::from_chunks([pending_samples].into_iter().chain(std::iter::repeat_with(move || {
            _ = done_sender.send(());
            sleep(Duration::from_millis(20));
            vec![0.0; 320]
        })))
    });
    let options = DemoOptions { transcripts: vec![transcript], microphone: None, idle_timeout_seconds: 45.0 };
    let builder = Harness::builder().with_size([960.0, 540.0]).with_pixels_per_point(2.0).with_step_dt(0.1);
    let mut demo = builder.renderer(NullRenderer).build_eframe(|cc| Demo::new(&cc.egui_ctx, engine, options));
    wait_for_text(&mut demo, "Press it, then read")?;

    println!("{:>8}{:>16}{:>10}", "visitors", "resident, MB", "textures");
    let mut rng = StdRng::seed_from_u64(1);
    for visitor in 1..=VISITOR_COUNT {
        let is_silent = visitor % 25 == 3;
        if visitor % 25 == 7 {
            demo.key_press([Key::Num1, Key::Num2, Key::Num3, Key::Num4][visitor / 25 % 4]);
        } else {
            let gain = if is_silent { 0.0 } else { rng.random_range(0.2..1.0) };
            let leading_silence = std::iter::repeat_n(&0.0, rng.random_range(0..16_000));
            let samples = leading_silence.chain(&recordings[visitor % recordings.len()].samples);
            *next_samples.lock().expect("the mutex is not poisoned") =
                samples.map(|sample| gain * sample + rng.random_range(-0.002..0.002)).collect();
            done_receiver.try_iter().count();
            demo.key_press(Key::Space);
            wait_for_text(&mut demo, "Read this aloud")?;
            done_receiver.recv()?;
            demo.key_press(Key::Space);
        }
        if is_silent {
            wait_for_text(&mut demo, "No speech was heard")?;
            continue;
        }
        wait_for_text(&mut demo, "Spectrogram")?;
        for key in
            [Key::ArrowRight, Key::M, Key::M, Key::M, Key::ArrowRight, Key::ArrowRight, Key::ArrowRight]
        {
            demo.key_press(key);
            demo.step();
            std::hint::black_box(demo.ctx.tessellate(demo.output().shapes.clone(), 2.0));
        }
        if visitor % 10 == 1 {
            demo.key_press(Key::Y);
            wait_for_text(&mut demo, "Only a rough place")?;
        }
        if visitor % REPORT_INTERVAL == 0 {
            let megabytes = memory::read_megabytes("VmRSS");
            println!("{visitor:>8}{megabytes:>16.1}{:>10}", demo.ctx.tex_manager().read().num_allocated());
        }
    }
    Ok(())
}

fn wait_for_text(demo: &mut Harness<Demo>, text: &str) -> Result<(), BoxError> {
    let deadline = Instant::now() + Duration::from_secs(120);
    demo.run_steps(2);
    while demo.query_all_by_label_contains(text).next().is_none() {
        if Instant::now() > deadline {
            return Err(format!("timed out waiting for {text}").into());
        }
        sleep(Duration::from_millis(30));
        demo.step();
    }
    Ok(())
}
