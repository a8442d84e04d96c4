//! Time, memory and alignment accuracy on a ten-minute native reading, compared with each minute alone.
//!
//! The speech comes from the held-out LibriSpeech speakers, in corpus order.
//! Run it with `ACCENTOR_CORPORA=... cargo bench --features train --bench long_reading`.

mod memory;

use std::{env, ops::Range, path::Path, time::Instant};

use accentor_engine::{
    audio::Audio,
    parallel::get_core_count,
    scoring::{Assessment, AssessmentRequest, Assessor, Strictness, assess},
    setup::Progress,
    text::{Accent, Transcript},
};
use accentor_train::corpora::{Utterance, load_librispeech};
use anyhow::{Context, Result};

const MINUTES: usize = 10;

#[derive(Default)]
struct ConcatenatedReading {
    text: String,
    audio: Audio,
    /// Each utterance's end offset in `text` (bytes) and its time range in `audio` (seconds).
    utterance_spans: Vec<(usize, Range<f32>)>,
}

impl ConcatenatedReading {
    fn append_utterance(&mut self, utterance: &Utterance) -> Result<()> {
        let start = self.audio.duration_seconds();
        self.audio.samples.extend(utterance.load_audio()?.samples);
        self.text += &format!("{}.\n", utterance.text);
        self.utterance_spans.push((self.text.len(), start..self.audio.duration_seconds()));
        Ok(())
    }

    /// Returns the assessment and the elapsed seconds.
    fn assess_timed(&self, assessor: &Assessor) -> Result<(Assessment, f32)> {
        let started = Instant::now();
        let transcript = Transcript::parse(&self.text, Accent::American)?;
        let result = assess(
            assessor,
            &self.audio,
            &AssessmentRequest::for_transcript(transcript, Strictness::Normal),
        )?
        .assessment;
        Ok((result, started.elapsed().as_secs_f32()))
    }

    /// Returns, for each word of the text, whether it was aligned within its own utterance.
    fn check_alignment(&self, result: &Assessment) -> Vec<bool> {
        let words = result
            .words
            .iter()
            .filter_map(|word| Some((word.span.as_ref()?.start, word.start.zip(word.end))));
        let is_aligned = |(byte_offset, times): (usize, Option<(f32, f32)>)| {
            let (_, seconds) =
                &self.utterance_spans[self.utterance_spans.partition_point(|(end, _)| *end <= byte_offset)];
            times.is_some_and(|(start, end)| seconds.contains(&((start + end) / 2.0)))
        };
        words.map(is_aligned).collect()
    }
}

fn main() -> Result<()> {
    let corpora = env::var_os("ACCENTOR_CORPORA")
        .context("ACCENTOR_CORPORA must name the directory that contains LibriSpeech")?;
    let mut utterances = load_librispeech(Path::new(&corpora))?.held_out.into_iter();
    let assessor = Assessor::load(&Progress::default(), get_core_count())?;
    let (mut full_reading, mut per_minute_total) = (ConcatenatedReading::default(), 0.0);
    for minutes in 1..=MINUTES {
        let mut minute = ConcatenatedReading::default();
        while full_reading.audio.duration_seconds() < 60.0 * minutes as f32 {
            let utterance = utterances.next().context("there is too little speech")?;
            minute.append_utterance(&utterance)?;
            full_reading.append_utterance(&utterance)?;
        }
        per_minute_total += minute.assess_timed(&assessor)?.1;
    }
    let (result, seconds) = full_reading.assess_timed(&assessor)?;
    let (aligned, mean_minute_seconds) =
        (full_reading.check_alignment(&result), per_minute_total / MINUTES as f32);
    println!("{:.0} s of speech: {:?}", full_reading.audio.duration_seconds(), result.status);
    println!(
        "words aligned: {} of {}",
        aligned.iter().filter(|&&is_aligned| is_aligned).count(),
        aligned.len()
    );
    println!(
        "{seconds:.2} s, which is {:.2} times the {mean_minute_seconds:.2} s of a mean minute",
        seconds / mean_minute_seconds
    );
    println!("peak memory: {:.0} MB", memory::read_megabytes("VmHWM"));
    Ok(())
}
