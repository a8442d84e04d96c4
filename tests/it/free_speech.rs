//! Free speech: ASR transcription, and the rejection of hallucinated words.

use std::{
    cell::RefCell,
    f32::consts::TAU,
    sync::{Arc, OnceLock},
};

use accentor_engine::{
    acoustic::{ModelError, Transcriber},
    audio::Audio,
    scoring::{
        Assessment, AssessmentRequest, AssessmentStream, HypothesisVerifier, Settings, Status, Strictness,
        UtteranceScorer, assess,
    },
    setup::Progress,
    text::{Accent, UserDictionary},
};
use itertools::Itertools;
use rand::prelude::*;

use crate::speech::{ASSESSOR, concatenate, generate_audio, synthesize};

fn assess_free(audio: &Audio) -> Assessment {
    static TRANSCRIBER: OnceLock<Arc<Transcriber>> = OnceLock::new();
    let progress = Progress::default();
    TRANSCRIBER.get_or_init(|| ASSESSOR.load_transcriber(&progress, 1).unwrap());
    let request =
        AssessmentRequest::for_free_speech(Settings::default(), &UserDictionary::default(), &progress);
    assess(&*ASSESSOR, audio, &request).unwrap().assessment
}

fn normalize_text(text: &str) -> String {
    text.to_lowercase().replace(['.', ',', '!', '?'], "")
}

fn generate_music(seconds: f32) -> Audio {
    generate_audio(seconds, |time| {
        let hertz = [220.0, 277.0, 330.0, 440.0, 370.0, 294.0, 247.0][(time * 2.5) as usize % 7];
        let tone: f32 = (1..6).map(|n| (TAU * n as f32 * hertz * time).sin() / n as f32).sum();
        0.1 * tone * (-3.0 * (time * 2.5).fract()).exp()
    })
}

#[test]
fn sentence_is_transcribed_with_spelled_out_numbers_and_scored() {
    let text = "My brother keeps seventeen yellow fish in the kitchen.";
    let assessment = assess_free(&synthesize(text));
    assert_eq!(normalize_text(&assessment.text), normalize_text(text));
    assert_eq!(assessment.scores.unwrap().completeness, 100.0);
}

#[test]
fn silence_noise_and_music_yield_no_words() {
    let mut rng = SmallRng::seed_from_u64(1);
    let modulated_noise =
        generate_audio(4.0, |time| rng.random_range(-0.2..0.2) * (TAU * time / 3.0).sin().powi(4));
    for audio in
        [generate_audio(0.0, |_| 0.0), generate_audio(5.0, |_| 0.0), modulated_noise, generate_music(6.0)]
    {
        let assessment = assess_free(&audio);
        assert_eq!((assessment.status, assessment.text.as_str()), (Status::NoSpeech, ""));
    }
}

#[test]
fn speech_around_long_music_is_transcribed_without_insertions() {
    let [first, last] =
        ["We walked to the river before breakfast.", "Then we went home and made some coffee."];
    let assessment =
        assess_free(&concatenate(&[&synthesize(first), &generate_music(62.0), &synthesize(last)]));
    assert_eq!(normalize_text(&assessment.text), normalize_text(&format!("{first} {last}")));
}

#[test]
fn speech_longer_than_thirty_seconds_is_fully_transcribed() {
    let places =
        ["garden", "kitchen", "station", "library", "market", "hospital", "river", "forest", "office"];
    let sentences =
        places.map(|place| format!("Early the next morning we all walked slowly over to the {place}."));
    let audio = synthesize(&sentences.join(" "));
    assert!(audio.duration_seconds() > 31.0);
    let text = normalize_text(&assess_free(&audio).text);
    assert_eq!(text.split(' ').filter(|word| places.contains(word)).collect_vec(), places, "{text}");
}

#[test]
fn mismatched_hypothesis_is_rejected_and_hallucinated_words_are_dropped() {
    let stream = RefCell::new(AssessmentStream::from(synthesize("The weather is lovely today.")));
    let verifier = HypothesisVerifier { accent: Accent::American, dictionary: &UserDictionary::default() };
    let next_hypothesis = |rejected: &str| {
        Ok::<_, ModelError>(match rejected {
            "" => "Please subscribe for more cooking shows.".to_owned(),
            _ => "The weather is lovely today. Thanks for watching, everybody!".to_owned(),
        })
    };
    let result = verifier.find_verified(next_hypothesis, |transcript| {
        ASSESSOR.score_reading(&mut stream.borrow_mut(), transcript, Strictness::Normal)
    });
    assert_eq!(result.unwrap().unwrap().text, "The weather is lovely today.");
}
