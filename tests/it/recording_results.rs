//! The results of damaged files and of files with several voices, through the command line.

use std::{fs, path::Path, process::Command};

use accentor::import::HandIn;
use accentor_engine::audio::{Audio, Decoded, decode_file};
use itertools::Itertools;
use serde_json::Value;
use tempfile::tempdir;

use crate::{
    command_line::run_accentor,
    get_project_path,
    whole_files::{encode_stereo, find_misjudged_layouts, mix_signals},
};

const EXAMPLE_TEXT: &str = "I think her birthday is on a Monday.";

fn score_json(directory: &Path, arguments: &[&str]) -> Value {
    let run = run_accentor(directory, &[&["score", "--json"], arguments].concat());
    run.parse_json_lines().pop().unwrap_or_else(|| panic!("{}", run.stderr))
}

fn list_warning_kinds(result: &Value) -> Vec<&str> {
    result["warnings"].as_array().unwrap().iter().map(|warning| warning["kind"].as_str().unwrap()).collect()
}

/// Asserts that `damaged` has lost words of `intact`, without blame, and that its other words keep their
/// times.
fn assert_damage_is_not_a_miscue(intact: &Value, damaged: &Value) {
    let name = &damaged["file"];
    assert_eq!(list_warning_kinds(damaged), ["damaged_file"], "{name}");
    assert_eq!(damaged["scores"]["completeness"], 100.0, "{name}");
    let [before, after] = [intact, damaged].map(|result| {
        result["words"].as_array().unwrap().iter().filter(|word| word["status"] != "inserted").collect_vec()
    });
    assert!(after.iter().any(|word| word["audio_missing"] == true), "{name}");
    for (before, after) in before.iter().zip_eq(after).filter(|(_, word)| word["audio_missing"] != true) {
        let shift = before["start"].as_f64().unwrap() - after["start"].as_f64().unwrap();
        assert!(shift.abs() < 0.15, "{name}: {} moved by {shift} s", after["text"]);
    }
}

fn write_damaged_copies(directory: &Path, name: &str, zeroed_length: usize) -> [String; 2] {
    let mut file = fs::read(directory.join(name)).unwrap();
    let names = [format!("cut-{name}"), format!("zeroed-{name}")];
    fs::write(directory.join(&names[0]), &file[..file.len() * 6 / 10]).unwrap();
    let start = file.len() * 45 / 100;
    file[start..start + zeroed_length].fill(0);
    fs::write(directory.join(&names[1]), file).unwrap();
    names
}

#[test]
fn words_in_missing_audio_are_not_skipped_words() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    fs::copy(get_project_path("assets/example.flac"), directory.join("a.flac")).unwrap();
    let intact = score_json(directory, &["a.flac", "--text", EXAMPLE_TEXT]);
    assert!(list_warning_kinds(&intact).is_empty());
    for name in write_damaged_copies(directory, "a.flac", 2_000) {
        assert_damage_is_not_a_miscue(&intact, &score_json(directory, &[&name, "--text", EXAMPLE_TEXT]));
        let run = run_accentor(directory, &["score", &name, "--text", EXAMPLE_TEXT]);
        assert!(run.stderr.contains("The file is damaged"), "{}", run.stderr);
        assert!(!run.stdout.contains("skipped") && !run.stdout.contains("long stop"), "{}", run.stdout);
    }
    let decoded = Decoded::from_file(&directory.join("zeroed-a.flac"), None).unwrap();
    let (student, lesson_title, text) = ("Ana".into(), "One".into(), EXAMPLE_TEXT.into());
    let hand_in =
        HandIn { student, lesson_title, text, audio: decoded.loudest().clone(), damage: decoded.damage };
    hand_in.save(&directory.join("hand-in")).unwrap();
    assert_damage_is_not_a_miscue(&intact, &score_json(directory, &["hand-in"]));
    // A word that the reader did leave out, far from the damage, still counts.
    let result = score_json(directory, &["cut-a.flac", "--text", &format!("Yesterday {EXAMPLE_TEXT}")]);
    assert!(result["scores"]["completeness"].as_f64().unwrap() < 90.0);
    assert!(result["words"][0]["status"] == "omitted" && result["words"][0]["audio_missing"].is_null());
}

#[test]
fn channel_that_reads_text_is_scored_and_two_readings_need_choice() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    let quiet =
        mix_signals(&[(&decode_file(&get_project_path("assets/example.flac")).unwrap().samples, 0.25, 0)]);
    for (name, loud_text) in
        [("other.wav", "Please open your books at page twelve."), ("both.wav", EXAMPLE_TEXT)]
    {
        let loud = mix_signals(&[(&crate::speech::synthesize(loud_text).samples, 1.0, 12_000)]);
        fs::write(directory.join(name), encode_stereo(&loud, &quiet)).unwrap();
    }
    let result = score_json(directory, &["other.wav", "--text", EXAMPLE_TEXT]);
    assert_eq!((&result["channel"], list_warning_kinds(&result)), (&2.into(), vec!["several_speakers"]));

    let run = run_accentor(directory, &["score", "both.wav", "--text", EXAMPLE_TEXT]);
    assert!(run.status == 1 && run.stdout.is_empty() && run.stderr.contains("--channel 2"), "{}", run.stderr);
    let chosen = score_json(directory, &["both.wav", "--text", EXAMPLE_TEXT, "--channel", "right"]);
    assert_eq!(chosen["channel"], 2);
    assert!(chosen["words"][0]["start"].as_f64().unwrap() < 0.7);

    let run =
        run_accentor(directory, &["score", "other.wav", "--text", EXAMPLE_TEXT, "--reference", "both.wav"]);
    assert!(run.status == 1 && run.stderr.contains("--reference-channel 2"), "{}", run.stderr);
    let free = score_json(directory, &["other.wav", "--free"]);
    assert!(free["message"].as_str().unwrap().contains("--channel 2"), "{free}");
}

/// Two microphones on one speaker, whose signals differ enough for the decoder to keep both.
fn list_single_speaker_layouts(voice: &[f32]) -> [(&'static str, Vec<u8>); 3] {
    // The knock has a quarter of the voice's energy, which leaves the left channel the louder.
    let amplitude = (voice.iter().map(|sample| sample * sample).sum::<f32>() / 1_600.0).sqrt();
    let knock = (0..800).map(|index| amplitude * (index as f32 * 0.4).sin()).collect_vec();
    let fade = |from: f32, to: f32| {
        let gain = |index: usize| from + (to - from) * index as f32 / voice.len() as f32;
        voice.iter().enumerate().map(|(index, sample)| sample * gain(index)).collect_vec()
    };
    [
        ("knock", encode_stereo(voice, &mix_signals(&[(voice, 0.5, 0), (&knock, 1.0, 0)]))),
        ("delay", encode_stereo(voice, &mix_signals(&[(voice, 0.7, 2_400)]))),
        ("moving speaker", encode_stereo(&fade(1.0, 0.03), &fade(0.03, 1.0))),
    ]
}

#[test]
fn one_reading_on_two_different_microphones_needs_no_choice() {
    let directory = tempdir().unwrap();
    let voice = decode_file(&get_project_path("assets/example.flac")).unwrap();
    for (name, file) in list_single_speaker_layouts(&voice.samples) {
        assert_eq!(Decoded::from_bytes(&file, None).unwrap().channels.len(), 2, "{name}");
        fs::write(directory.path().join(name), file).unwrap();
        let result = score_json(directory.path(), &[name, "--text", EXAMPLE_TEXT]);
        assert_eq!(result["scores"]["completeness"], 100.0, "{name}: {}", result["message"]);
        assert!(list_warning_kinds(&result).is_empty(), "{name}");
    }
}

#[test]
fn reference_distance_is_that_of_the_scored_channel() {
    let directory = tempdir().unwrap();
    let reference = get_project_path("assets/example.flac");
    for (name, file) in list_single_speaker_layouts(&decode_file(&reference).unwrap().samples) {
        fs::write(directory.path().join(name), file).unwrap();
        let arguments = [name, "--text", EXAMPLE_TEXT, "--reference", reference.to_str().unwrap()];
        let result = score_json(directory.path(), &arguments);
        let channel = result["channel"].to_string();
        let expected = score_json(directory.path(), &[&arguments[..], &["--channel", &channel]].concat());
        assert_eq!(result["reference_distance"].as_f64().unwrap(), expected["reference_distance"], "{name}");
    }
}

#[test]
fn two_readers_who_start_together_need_a_choice() {
    let directory = tempdir().unwrap();
    let student = decode_file(&get_project_path("assets/example.flac")).unwrap();
    let teacher = crate::speech::synthesize(EXAMPLE_TEXT);
    let file = encode_stereo(&teacher.samples, &mix_signals(&[(&student.samples, 0.25, 0)]));
    fs::write(directory.path().join("both.wav"), file).unwrap();
    let result = score_json(directory.path(), &["both.wav", "--text", EXAMPLE_TEXT]);
    assert!(result["message"].as_str().is_some_and(|message| message.contains("--channel 2")), "{result}");
}

/// The path and the text of each recording in a table of `../shared/speech`.
fn read_speech_table(name: &str) -> Vec<(String, String)> {
    let directory = get_project_path("../shared/speech");
    let rows = csv::Reader::from_path(directory.join(name)).unwrap().into_records().map(Result::unwrap);
    rows.map(|row| (directory.join(&row[0]).display().to_string(), row[1].to_owned())).collect()
}

fn run_ffmpeg(directory: &Path, input_options: &str, input: &str, output_options: &str) {
    let mut command = Command::new("ffmpeg");
    command
        .args(["-nostdin", "-v", "error", "-y"])
        .args(input_options.split_whitespace())
        .args(["-i", input]);
    assert!(command.args(output_options.split(' ')).current_dir(directory).status().unwrap().success());
}

#[test]
#[ignore = "needs ../shared/speech and ffmpeg"]
fn real_recordings_are_scored_whole_and_their_damage_is_reported() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    let natives = read_speech_table("natives.csv");
    let ((first, first_text), (second, second_text)) = (&natives[1], &natives[2]);
    let intact = score_json(directory, &[first, "--text", first_text]);
    let assert_whole = |name: &str, text: &str| {
        let result = score_json(directory, &[name, "--text", text]);
        assert!(
            result["scores"]["completeness"] == 100.0 && list_warning_kinds(&result).is_empty(),
            "{name}"
        );
    };
    for extension in ["mp3", "ogg", "opus"] {
        let parts = [("b", second), ("a", first)].map(|(stem, input)| {
            run_ffmpeg(directory, "", input, &format!("{stem}.{extension}"));
            fs::read(directory.join(format!("{stem}.{extension}"))).unwrap()
        });
        fs::write(directory.join("joined"), parts.concat()).unwrap();
        assert_whole("joined", &format!("{second_text} {first_text}"));
    }
    for options in
        ["-ac 6 six.m4a", "-ac 6 six.opus", "-rf64 always rf64.wav", "-ar 44100 -q:a 4 -write_xing 0 v.mp3"]
    {
        run_ffmpeg(directory, "", first, options);
        assert_whole(options.rsplit(' ').next().unwrap(), first_text);
    }
    run_ffmpeg(directory, "", first, "a.flac");
    run_ffmpeg(directory, "", first, "-movflags faststart a.m4a");
    for (name, zeroed_length) in
        [("a.flac", 8_000), ("a.mp3", 2_000), ("a.m4a", 4_000), ("a.opus", 1_000), ("a.ogg", 1_000)]
    {
        for name in write_damaged_copies(directory, name, zeroed_length) {
            assert_damage_is_not_a_miscue(&intact, &score_json(directory, &[&name, "--text", first_text]));
        }
    }
    run_ffmpeg(directory, "-f lavfi -i color=size=32x32:rate=5", second, "-shortest video.mp4");
    run_ffmpeg(directory, "-ss 4.9", "video.mp4", "-c copy trimmed.mp4");
    let trimmed = Decoded::from_file(&directory.join("trimmed.mp4"), None).unwrap();
    let expected_seconds = decode_file(&directory.join("video.mp4")).unwrap().duration_seconds() - 4.9;
    assert!((trimmed.loudest().duration_seconds() - expected_seconds).abs() < 0.15);
}

#[test]
#[ignore = "needs ../shared/speech"]
fn real_voices_on_two_channels_are_told_from_one_voice_on_both() {
    let load =
        |name| read_speech_table(name).into_iter().map(|(path, _)| decode_file(path.as_ref()).unwrap());
    let normalize = |audio: Audio| {
        let power =
            audio.samples.iter().map(|sample| sample * sample).sum::<f32>() / audio.samples.len() as f32;
        Audio { samples: mix_signals(&[(&audio.samples, 0.05 / power.sqrt(), 0)]) }
    };
    let pairs = load("natives.csv").map(normalize).zip(load("learners.csv").step_by(4).map(normalize));
    let misjudged = pairs.flat_map(|(a, b)| [find_misjudged_layouts(&a, &b), find_misjudged_layouts(&b, &a)]);
    assert_eq!(misjudged.flatten().collect_vec(), [""; 0]);
}
