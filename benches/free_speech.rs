//! Time to transcribe and score thirty seconds of free speech on two cores.
//!
//! `cargo bench --bench free_speech -- RECORDING...` joins the recordings and takes their first thirty
//! seconds.

use std::{error::Error, path::Path, time::Instant};

use accentor_engine::{
    audio::{self, Audio, SAMPLE_RATE},
    scoring::{AssessmentRequest, Assessor, Settings, assess},
    setup::Progress,
    text::UserDictionary,
};

const RUN_COUNT: usize = 5;
const SAMPLE_COUNT: usize = 30 * SAMPLE_RATE as usize;

fn main() -> Result<(), Box<dyn Error>> {
    let mut samples = Vec::new();
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        samples.extend(audio::decode_file(Path::new(&path))?.samples);
    }
    let audio =
        Audio { samples: samples.get(..SAMPLE_COUNT).ok_or("name thirty seconds of recordings")?.to_vec() };
    let (start, progress) = (Instant::now(), Progress::default());
    let assessor = Assessor::load(&progress, 2)?;
    let _transcriber = assessor.load_transcriber(&progress, 2)?;
    let request =
        AssessmentRequest::for_free_speech(Settings::default(), &UserDictionary::default(), &progress);
    println!("Loaded in {:.0?}", start.elapsed());

    let (mut times, mut word_count) = (Vec::new(), 0);
    for _ in 0..RUN_COUNT {
        let start = Instant::now();
        let assessment = assess(&assessor, &audio, &request)?.assessment;
        times.push(start.elapsed());
        word_count = assessment.message.map_or(Ok(assessment.words.len()), Err)?;
    }
    times.sort();
    println!(
        "{word_count} words transcribed and scored in {:.2?} (median), {:.2?} at worst",
        times[RUN_COUNT / 2],
        times[RUN_COUNT - 1]
    );
    Ok(())
}
