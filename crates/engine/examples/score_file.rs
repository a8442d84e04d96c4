//! Scores a recording of a text:
//! `cargo run --release -p accentor-engine --example score_file -- FILE TEXT`

use accentor_engine::{
    audio::Decoded,
    scoring::{AssessmentRequest, Assessor, Settings, assess},
    setup::Progress,
    text::UserDictionary,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, text] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: score_file FILE TEXT".into());
    };
    let decoded = Decoded::from_file(path.as_ref(), None)?;
    let request = AssessmentRequest::for_text(text, Settings::default(), &UserDictionary::default())?;
    let assessment = assess(&Assessor::load(&Progress::default(), 1)?, &decoded, &request)?.assessment;
    let scores = assessment.scores.ok_or_else(|| assessment.message.unwrap_or_default())?;
    println!("accent {:.0}, fluency {:.0}", scores.accent, scores.fluency);
    for word in &assessment.words {
        println!("{:>3.0} {}", word.score.unwrap_or_default(), word.text);
    }
    Ok(())
}
