//! UI tests of first-language identification.

use accentor_engine::{
    scoring::Assessor,
    tts::{LengthScale, Synthesizer},
};

use super::*;
use crate::coach::get_material;

#[test]
fn l1_is_predicted_only_on_request_and_not_from_one_sentence() {
    let mut window = TestWindow::new();
    window.enter_custom_text("I think so.");
    window.score_recording(StubRecording::Perfect);
    window.click("My sounds");
    window.wait_for_text("Guess my language");
    assert!(!window.has_text("knows only"));
    window.click("Guess my language");
    window.wait_for_text("Not sure yet");
    assert!(
        window.has_text("knows only these first languages: Arabic") && !window.has_text("Map of accents")
    );
    window.click("Hide the guess");
    assert!(!window.has_text("knows only"));
}

#[test]
fn passage_yields_l1_prediction_and_map_position() {
    let text = get_material().passages.last().unwrap().text;
    let transcript = Transcript::parse(text, Default::default()).unwrap();
    let audio = Synthesizer::load(&Progress::default())
        .unwrap()
        .synthesize_transcript(&transcript, LengthScale::NORMAL)
        .unwrap();
    let assessor = Arc::new(Assessor::load(&Progress::default(), 1).unwrap());
    let engine = Engine::with_loader(move |_| Ok(assessor.clone()));
    let mut window = TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine);
    window.enter_custom_text(text);
    window.drop_file("reading.wav", &encode_wav(&audio));
    window.click("Score it");
    window.wait_for_text("Try again");
    window.click("My sounds");
    window.click("Guess my language");
    window.wait_for_text("Map of accents");
    assert!(window.has_text("speaker of English") && window.has_text("You are nearest to English"));
}
