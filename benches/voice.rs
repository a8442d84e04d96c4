//! TTS latency from a text to its first audio, excluding model loading.
//!
//! `cargo bench --bench voice`

use std::{error::Error, time::Instant};

use accentor::coach::{DifficultyLevel, get_material};
use accentor_engine::{
    setup::Progress,
    text::{Accent, Transcript},
    tts::{LengthScale, Synthesizer},
};

/// One sentence in this many is timed.
const SENTENCE_STRIDE: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let synthesizer = Synthesizer::load(&Progress::default())?;
    println!("Loading: {} ms\n", start.elapsed().as_millis());
    let sentences = |level| {
        let sentences = get_material().sentences.iter().filter(|sentence| sentence.level == level);
        (
            format!("{} sentences", DifficultyLevel::name(level)),
            sentences.step_by(SENTENCE_STRIDE).map(|sentence| sentence.text).collect(),
        )
    };
    let passages = get_material().passages.iter().map(|passage| passage.text).collect::<Vec<_>>();
    println!("| Texts | Pace | Median | Slowest |\n|---|---|---|---|");
    for (name, texts) in
        DifficultyLevel::ALL.map(sentences).into_iter().chain([("Passages".to_owned(), passages)])
    {
        for (pace_name, pace) in [("normal", LengthScale::NORMAL), ("slow", LengthScale::SLOW)] {
            let mut times = Vec::new();
            for text in &texts {
                let start = Instant::now();
                let transcript = Transcript::parse(text, Accent::American)?;
                synthesizer
                    .synthesize_phrases(&transcript, pace)
                    .next()
                    .ok_or("the synthesizer produced no audio")??;
                times.push(start.elapsed().as_millis());
            }
            times.sort_unstable();
            println!(
                "| {name} | {pace_name} | {} ms | {} ms |",
                times[times.len() / 2],
                times[times.len() - 1]
            );
        }
    }
    Ok(())
}
