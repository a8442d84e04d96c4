//! Speed and error of the int8 encoder relative to float32, on one core.
//!
//! `cargo bench --bench encoder -- RECORDING`

use std::{error::Error, path::Path, time::Instant};

use accentor_engine::{
    acoustic::{Encoder, Precision, UtteranceFeatures},
    audio,
    setup::Progress,
};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().skip(1).find(|argument| argument != "--bench").ok_or("name a recording")?;
    let audio = audio::decode_file(Path::new(&path))?;
    let mut outputs = Vec::new();
    for precision in [Precision::Float, Precision::Int8] {
        let encoder = Encoder::load(&Progress::default(), precision, 1)?;
        let features = UtteranceFeatures::extract(&audio, &encoder, None)?;
        let mut min_seconds = f32::INFINITY;
        for _ in 0..15 {
            let start = Instant::now();
            UtteranceFeatures::extract(&audio, &encoder, None)?;
            min_seconds = min_seconds.min(start.elapsed().as_secs_f32());
        }
        println!("{precision:?}: {:.0} ms for {:.1} s", 1000.0 * min_seconds, audio.duration_seconds());
        outputs.push(features.get_vectors(0..features.vector_count()));
    }
    let error = ((&outputs[1] - &outputs[0]).pow2().sum() / outputs[0].pow2().sum()).sqrt();
    println!("Relative error of Int8: {:.1}%", 100.0 * error);
    Ok(())
}
