use super::{StubRecording::*, *};

fn record_answer(reading: StubRecording) -> TestWindow {
    let engine = Engine::with_loader(|_| Ok(Arc::new(LoudnessScorer)));
    let engine = engine.with_microphone(move || make_stub_recorder(reading.to_audio()));
    let mut window = TestWindow::with_engine(Arc::new(tempfile::tempdir().unwrap()), engine);
    window.click("Speak freely");
    window.wait_for_text("What did you do yesterday?");
    window.click("Record");
    window
}

#[test]
fn answer_is_scored_and_saved_only_against_confirmed_transcript() {
    let mut window = record_answer(Lisped);
    window.wait_for_text("Is this what you meant to say?");
    assert_eq!(window.harness.get_by_label("Your words").value().unwrap(), "I sink so.");
    assert!(!window.has_text("out of 100") && window.load_attempts().is_empty());

    window.type_into("Your words", "I think so.");
    window.click("Yes, score it");
    window.wait_for_text("It sounded like s as in “sun”.");
    assert_eq!(window.load_attempts()[0].text, "I think so.");
    window.click("My sounds");
    window.wait_for_text("Sound map");

    window.click("Practise");
    window.click("Next question");
    window.wait_for_text("What is your favourite food");
    window.click("Back");
    window.click("Back");
    window.wait_for_text("Find your sounds");
}

#[test]
fn mismatched_transcript_can_be_corrected_without_rerecording() {
    let mut window = record_answer(Perfect);
    window.type_into("Your words", MISMATCHED_TEXT);
    window.click("Yes, score it");
    window.wait_for_text("Those words do not match the recording");
    window.type_into("Your words", "I think so.");
    window.click("Yes, score it");
    window.wait_for_text("Accent 90");
    assert_eq!(window.load_attempts().len(), 1);
}

#[test]
fn recorded_answer_opens_without_drag_and_drop() {
    let mut window = TestWindow::new();
    std::fs::write(window.set_dialog_path("answer.wav"), encode_wav(&Lisped.to_audio())).unwrap();
    window.click("Speak freely");
    window.click("Open a recording");
    window.wait_for_text("Is this what you meant to say?");
}

#[test]
fn silence_skips_transcript_confirmation() {
    let mut window = record_answer(Silence);
    window.wait_for_text("No sound is coming from the microphone");
    window.wait_until("the question again", |window| window.find_button("Record").is_some());
    assert!(!window.has_text("Your words"));
}
