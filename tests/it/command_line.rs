//! End-to-end tests of the command line.

use std::{fs, path::Path, process::Command};

use itertools::Itertools;
use serde_json::Value;
use tempfile::tempdir;

use crate::get_project_path;

pub struct CommandOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn parse_json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Runs the binary in `directory` and asserts that it writes nothing to the data directory.
pub fn run_accentor(directory: &Path, arguments: &[&str]) -> CommandOutput {
    let data_directory = tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_accentor"));
    let raw_output = command
        .args(arguments)
        .current_dir(directory)
        .env("ACCENTOR_DATA_DIR", data_directory.path())
        .output()
        .unwrap();
    assert_eq!(fs::read_dir(data_directory.path()).unwrap().count(), 0);
    let [stdout, stderr] =
        [raw_output.stdout, raw_output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    CommandOutput { status: raw_output.status.code().unwrap(), stdout, stderr }
}

fn get_accent_score(result: &Value) -> f64 {
    result["scores"]["accent"].as_f64().unwrap_or_else(|| panic!("{result}"))
}

#[test]
fn score_prints_documented_result() {
    let output = run_accentor(
        &get_project_path("tests/data/formats"),
        &["score", "clean.wav", "--text", "I think{TH IH NG K} so.", "--json", "--reference", "clean.flac"],
    );
    let [result] = &output.parse_json_lines()[..] else { panic!("{}", output.stderr) };
    assert_eq!(
        (output.status, &result["format"], &result["file"], &result["status"]),
        (0, &1.into(), &"clean.wav".into(), &"scored".into())
    );
    let phones = result["words"][1]["phones"].as_array().unwrap();
    assert_eq!(phones.iter().map(|phone| phone["phone"].as_str().unwrap()).join(" "), "TH IH NG K");
    assert!(
        result["reference_distance"].as_f64().unwrap() < 0.5
            && result["native_distance"]["phone_level"].is_number()
    );

    let text_output = run_accentor(
        &get_project_path("tests/data/formats"),
        &["score", "clean.wav", "--text", "I think so."],
    );
    assert!(text_output.stdout.starts_with("Accent ") && text_output.stdout.contains("think"));
}

#[test]
fn usage_and_input_errors_have_distinct_exit_codes_and_messages() {
    let cases: [(&[&str], i32, &str); 7] = [
        (&["score", "clean.wav"], 2, "--text"),
        (&["score", "clean.wav", "--text-file", "absent.txt"], 2, "absent.txt"),
        (&["batch", "absent", "--text", "Hi"], 2, "absent"),
        (&["batch", "."], 2, "--text"),
        (&["score", "clean.wav", "--text", " "], 1, "no words"),
        (&["score", "absent.wav", "--text", "Hi"], 1, "cannot be read"),
        (&["score", "make.sh", "--text", "Hi"], 1, "not a kind of recording"),
    ];
    for (arguments, status, expected_message) in cases {
        let output = run_accentor(&get_project_path("tests/data/formats"), arguments);
        assert_eq!((output.status, &output.stdout[..]), (status, ""), "{arguments:?}");
        assert!(output.stderr.contains(expected_message), "{}", output.stderr);
    }
}

#[test]
fn batch_outputs_results_in_input_order_and_writes_exports() {
    let directory = tempdir().unwrap();
    let silence =
        accentor_engine::audio::encode_wav(&accentor_engine::audio::Audio { samples: vec![0.0; 32_000] });
    let speech = fs::read(get_project_path("tests/data/formats/memo.m4a")).unwrap();
    for (name, bytes) in
        [("a.m4a", &speech[..]), ("b.m4a", &speech[..900]), ("c.wav", &[]), ("d.wav", &silence)]
    {
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    let table = "file,student\nd.wav,Di\na.m4a,Al\nc.wav,Al\ngone.wav,Di\nb.m4a,Bo\n";
    fs::write(directory.path().join("class.csv"), table).unwrap();
    let run_batch = |extra_arguments: &[&str]| {
        run_accentor(
            directory.path(),
            &[&["batch", "class.csv", "--text", "I think so."], extra_arguments].concat(),
        )
    };

    let output = run_batch(&[
        "--jsonl",
        "--csv",
        "out/r.csv",
        "--html",
        "out/r.html",
        "--reports",
        "out",
        "--textgrids",
        "out",
    ]);
    let outcomes = output
        .parse_json_lines()
        .iter()
        .map(|result| format!("{} {}", result["file"], result["status"]).replace('"', ""))
        .collect_vec();
    assert_eq!(outcomes, ["d.wav no_speech", "a.m4a scored", "c.wav error", "gone.wav error", "b.m4a error"]);
    assert!(
        output
            .parse_json_lines()
            .iter()
            .all(|result| result["message"].is_string() != result["scores"].is_object())
    );
    assert_eq!(output.status, 1);
    for name in ["r.csv", "r.html", "Al - a.html", "Al - c.html", "Al - a.TextGrid", "Al - a.wav"] {
        assert!(directory.path().join("out").join(name).is_file(), "{name}");
    }

    assert_eq!(run_batch(&["--csv", "./class.csv"]).status, 2);
    assert_eq!(fs::read_to_string(directory.path().join("class.csv")).unwrap(), table);
    assert_eq!(run_batch(&["--csv", "both", "--html", "./both"]).status, 2);
    fs::write(directory.path().join("text"), "I think so.").unwrap();
    assert_eq!(
        run_accentor(directory.path(), &["batch", "a.m4a", "--text-file", "text", "--csv", "text"]).status,
        2
    );

    let profiles =
        run_accentor(directory.path(), &["profile", "class.csv", "--text", "I think so.", "--jsonl"])
            .parse_json_lines();
    let outcomes = profiles
        .iter()
        .map(|profile| format!("{} {}", profile["student"], profile["status"]).replace('"', ""));
    assert_eq!(outcomes.collect_vec(), ["Di no_speech", "Al scored", "Bo error"]);
    assert_eq!(profiles[1]["distances"].as_array().unwrap().len(), 39);
}

/// File names, with the ffmpeg options that produce each.
const FORMATS: [(&str, &str); 15] = [
    ("8k.wav", "-ar 8000"),
    ("96k-32bit.wav", "-ar 96000 -c:a pcm_s32le"),
    ("8bit.wav", "-ar 22050 -c:a pcm_u8"),
    ("float.wav", "-ar 44100 -c:a pcm_f32le"),
    ("mulaw.wav", "-ar 8000 -c:a pcm_mulaw"),
    ("dead-channel.wav", "-af pan=stereo|c1=c0"),
    ("inverted.wav", "-af pan=stereo|c0=c0|c1=-1*c0"),
    ("offset.wav", "-af volume=0.8,dcshift=0.1"),
    ("memo.m4a", "-ar 44100 -b:a 64k"),
    ("message.ogg", "-c:a libopus -b:a 24k"),
    ("browser.webm", "-c:a libopus -b:a 48k -ac 2 -live 1"),
    ("song.mp3", "-ar 44100 -b:a 96k"),
    ("lossless.flac", "-ar 48000"),
    ("video.mp4", "-f lavfi -i color=size=64x64 -shortest -c:v mpeg4 -ar 48000"),
    ("misnamed.wav", "-f mp3 -b:a 64k"),
];

#[test]
#[ignore = "reads real voices from ../shared"]
fn real_recording_scores_within_three_points_in_every_format() {
    for table in ["natives.csv", "learners.csv"] {
        let recordings =
            accentor::import::find_recordings(&get_project_path("../shared/speech").join(table)).unwrap();
        let (recording, directory) = (&recordings[recordings.len() / 2], tempdir().unwrap());
        fs::write(
            directory.path().join("0.wav"),
            accentor_engine::audio::encode_wav(&recording.load_audio().unwrap()),
        )
        .unwrap();
        for (name, options) in FORMATS {
            let mut ffmpeg = Command::new("ffmpeg");
            ffmpeg
                .current_dir(&directory)
                .args("-nostdin -loglevel error -i 0.wav".split(' '))
                .args(options.split(' '));
            assert!(ffmpeg.arg(name).status().unwrap().success(), "{name}");
        }
        let results = run_accentor(
            directory.path(),
            &["batch", ".", "--jsonl", "--text", recording.text.as_ref().unwrap()],
        )
        .parse_json_lines();
        let score_deltas = results[1..]
            .iter()
            .map(|result| {
                (result["file"].to_string(), get_accent_score(result) - get_accent_score(&results[0]))
            })
            .collect_vec();
        println!("{table}: {score_deltas:.1?}");
        assert!(
            score_deltas.len() == FORMATS.len() && score_deltas.iter().all(|(_, delta)| delta.abs() <= 3.0)
        );
    }
}
