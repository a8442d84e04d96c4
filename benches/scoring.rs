//! Time and memory to score one recording on two cores, excluding model loading.
//!
//! `cargo bench --bench scoring -- RECORDING TEXT`

mod memory;

use std::{error::Error, path::Path, time::Instant};

use accentor_engine::{
    audio,
    scoring::{AssessmentRequest, Assessor, Strictness, assess},
    setup::Progress,
    text::{Accent, Transcript},
};
use itertools::Itertools;

const RUN_COUNT: usize = 21;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let (path, text) = arguments.collect_tuple().ok_or("name a recording and its text")?;
    let start = Instant::now();
    let assessor = Assessor::load(&Progress::default(), 2)?;
    println!("Loaded in {:.0?}", start.elapsed());

    let (mut times, mut seconds) = (Vec::new(), 0.0);
    for _ in 0..RUN_COUNT {
        let start = Instant::now();
        let (audio, transcript) =
            (audio::decode_file(Path::new(&path))?, Transcript::parse(&text, Accent::American)?);
        let assessment =
            assess(&assessor, &audio, &AssessmentRequest::for_transcript(transcript, Strictness::Normal))?
                .assessment;
        times.push(start.elapsed());
        seconds = assessment.message.map_or(Ok(assessment.seconds), Err)?;
    }
    times.sort();
    println!(
        "{seconds:.1} s decoded and scored in {:.0?} (median), {:.0?} at worst",
        times[RUN_COUNT / 2],
        times[RUN_COUNT - 1]
    );
    println!("Peak memory: {:.0} MB", memory::read_megabytes("VmHWM"));
    Ok(())
}
