//! Files with several voices, and damaged files, in practice and in a class.

use std::io::Cursor;

use super::{StubRecording::*, *};

const TEXT: &str = "I think so.";

/// A perfect reading on the left channel, and after it `right` on the right channel.
fn encode_two_voices(right: StubRecording) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: 16_000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    let left_frames = Perfect.to_audio().samples.into_iter().map(|sample| [sample, 0.0]);
    let right_frames = right.to_audio().samples.into_iter().take(32_000).map(|sample| [0.0, sample]);
    left_frames.chain(right_frames).flatten().for_each(|sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

fn encode_truncated() -> Vec<u8> {
    encode_wav(&Perfect.to_audio())[..64_044].to_vec()
}

#[test]
fn practise_prompts_for_channel_and_warns_of_damaged_file() {
    let mut window = practise::open_with_text(TEXT);
    window.drop_file("two.wav", &encode_two_voices(Lisped));
    window.click("Score it");
    window.wait_for_text("Which channel?");
    assert!(window.load_attempts().is_empty());
    window.click("Use channel 2 (right)");
    window.wait_for_text("sounded like s");
    let attempt = window.get_store().load_attempt(window.load_attempts()[0].id).unwrap();
    assert!(
        attempt.assessment.channel == Some(2)
            && attempt.audio.samples[..48_000].iter().all(|sample| sample.abs() < 0.01)
    );

    window.drop_file("cut.wav", &encode_truncated());
    window.click("Score it");
    window.wait_for_text("sound is missing after 2.0 s");
}

#[test]
fn class_prompts_for_channel_and_warns_of_damaged_file() {
    let mut window = class::create_assignment("Ana\nBen");
    window.drop_file("ben.wav", &encode_truncated());
    window.wait_for_text("Ben, The file is damaged");
    window.drop_file("ana.wav", &encode_two_voices(Lisped));
    window.click("Ana, There are different readings");
    window.click("Use channel 2 (right)");
    window.wait_for_text("sounded like s");
    window.click("Use channel 1 (left)");
    window.wait_until("the other channel's result", |window| !window.has_text("sounded like s"));
}
