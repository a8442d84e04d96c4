//! Speaker grading and L1 identification through `accentor profile`.

use std::{f32::consts::TAU, fs, path::Path, process::Command, sync::LazyLock};

use accentor_engine::{
    audio::{Audio, SAMPLE_RATE, encode_wav},
    profile::{FeatureGroup, SpeakerFeatureStats},
    scoring::Assessor,
    setup::Progress,
    text::{Accent, Transcript},
    tts::{LengthScale, Synthesizer},
};
use itertools::Itertools;
use serde_json::Value;
use tempfile::tempdir;

const TEXT: &str = "My brother found three yellow shells near the harbour on Thursday morning. He washed them \
    carefully, wrapped them in brown paper, and posted them to our grandmother. She keeps such things in a glass \
    jar beside her kitchen window, where the neighbours can admire them all summer.";

fn synthesize(text: &str, pace: LengthScale) -> Audio {
    static SYNTHESIZER: LazyLock<Synthesizer> =
        LazyLock::new(|| Synthesizer::load(&Progress::default()).unwrap());
    SYNTHESIZER.synthesize_transcript(&Transcript::parse(text, Accent::American).unwrap(), pace).unwrap()
}

fn make_command(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accentor"));
    // Isolate the test from the developer's user dictionary.
    command.current_dir(directory).env("ACCENTOR_DATA_DIR", directory.join("data"));
    command
}

fn capture_stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.stdout.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn run_profiles(command: &mut Command) -> Vec<Value> {
    capture_stdout(command.arg("--jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn energy_above_telephone_band_does_not_affect_features() {
    let (assessor, text) =
        (Assessor::load(&Progress::default(), 1).unwrap(), "She sells fish at the seaside.");
    let clean = synthesize(text, LengthScale::NORMAL);
    let features_with_tone = |hertz: f32| {
        let tone = |index: usize| 0.05 * (TAU * (index as f32 * hertz / SAMPLE_RATE as f32).fract()).sin();
        let samples = clean.samples.iter().enumerate().map(|(index, sample)| sample + tone(index)).collect();
        let transcript = Transcript::parse(text, Accent::American).unwrap();
        let features = SpeakerFeatureStats::extract(&assessor, &Audio { samples }, &transcript)
            .unwrap()
            .compute_features();
        features[FeatureGroup::MeanVector.column_range()]
            .iter()
            .map(|mean| mean.sum / mean.count)
            .collect_vec()
    };
    let [baseline, above, below] = [0.0, 5000.0, 2000.0].map(features_with_tone);
    let squared_error =
        |features: Vec<f32>| features.iter().zip(&baseline).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
    let (above, below) = (squared_error(above), squared_error(below));
    assert!(above < below / 20.0, "{above} {below}");
}

#[cfg(feature = "origin")]
#[test]
fn origin_is_printed_only_on_request_and_short_recording_abstains() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("long.wav"), encode_wav(&synthesize(TEXT, LengthScale::NORMAL))).unwrap();
    fs::write(
        directory.path().join("short.wav"),
        encode_wav(&synthesize("I think so.", LengthScale::NORMAL)),
    )
    .unwrap();
    let table = format!("file\ttext\nlong.wav\t{TEXT}\nshort.wav\tI think so.\n");
    fs::write(directory.path().join("all.tsv"), table).unwrap();
    let profile_command = || {
        let mut command = make_command(directory.path());
        command.args(["profile", "all.tsv"]);
        command
    };

    let [long, short] = &run_profiles(&mut profile_command())[..] else { panic!() };
    assert_eq!(long["first_language"][0]["label"], "english");
    assert!(long["grades"]["overall"].as_f64().unwrap() > 75.0 && long["map"].is_array());
    assert_eq!(short["not_sure"], "too_little_speech");
    assert!(short["grades"].is_null() && short["map"].is_null());
    assert_eq!(short["first_language"].as_array().unwrap().len(), 9);
    assert!(!capture_stdout(&mut profile_command()).contains("language"));
    assert!(capture_stdout(profile_command().arg("--origin")).contains("First language, a guess: not sure"));
}

#[cfg(feature = "origin")]
#[test]
#[ignore = "reads real voices from ../shared"]
fn distinguishes_real_learners_from_natives() {
    let speech_directory = crate::get_project_path("../shared/speech");
    let directory = tempdir().unwrap();
    // No single speaker there has enough speech, so each table's first rows are pooled as one speaker.
    let mut table = csv::Writer::from_path(directory.path().join("all.csv")).unwrap();
    table.write_record(["file", "text", "student"]).unwrap();
    for (group, row_count) in [("learners", 12), ("natives", 6)] {
        for row in csv::Reader::from_path(speech_directory.join(format!("{group}.csv")))
            .unwrap()
            .records()
            .take(row_count)
        {
            let row = row.unwrap();
            table.write_record([speech_directory.join(&row[0]).to_str().unwrap(), &row[1], group]).unwrap();
        }
    }
    table.flush().unwrap();
    let results = run_profiles(make_command(directory.path()).args(["profile", "all.csv"]));
    assert_eq!(
        results.iter().map(|result| &result["first_language"][0]["label"]).collect_vec(),
        ["mandarin", "english"]
    );
    for features in ["base", "distances", "both", "overall"] {
        let [learner, native] = [0, 1].map(|speaker| results[speaker]["grades"][features].as_f64().unwrap());
        assert!(learner + 5.0 < native, "{features}: {learner} {native}");
    }
}

/// `.ci/run` selects this test by name.
#[cfg(not(feature = "origin"))]
#[test]
fn without_origin_model_gives_grade_and_no_first_language() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("long.wav"), encode_wav(&synthesize(TEXT, LengthScale::NORMAL))).unwrap();
    let profiles = run_profiles(make_command(directory.path()).args(["profile", "long.wav", "--text", TEXT]));
    assert!(profiles[0]["grades"]["overall"].as_f64().unwrap() > 75.0);
    assert_eq!(profiles[0]["first_language"], Value::Array(Vec::new()));
}

#[cfg(feature = "train")]
#[test]
fn trains_origin_model_on_custom_corpus() {
    let directory = tempdir().unwrap();
    // Each speaker is the TTS voice at a different resampling rate, and the two languages differ in pace.
    for (language, pace) in [("brisk", LengthScale(0.85)), ("drawled", LengthScale(1.3))] {
        let reading = synthesize(TEXT, pace);
        fs::create_dir_all(directory.path().join(language)).unwrap();
        for speaker in 0..=10 {
            let samples =
                accentor_engine::audio::resample(&reading.samples, 15_000 + 200 * speaker, SAMPLE_RATE);
            let path =
                if speaker == 5 { format!("{language}.wav") } else { format!("{language}/{speaker}.wav") };
            fs::write(directory.path().join(path), encode_wav(&Audio { samples })).unwrap();
        }
    }
    let train = ["train", "origin", "Brisk=brisk", "drawled=drawled", "--text", TEXT, "--out", "mine.bin"];
    assert!(
        capture_stdout(make_command(directory.path()).args(train))
            .starts_with("brisk, drawled: balanced accuracy")
    );

    fs::write(directory.path().join("new.csv"), "file\nbrisk.wav\ndrawled.wav\n").unwrap();
    let mut command = make_command(directory.path());
    let results = run_profiles(
        command.env("ACCENTOR_ORIGIN_MODEL", "mine.bin").args(["profile", "new.csv", "--text", TEXT]),
    );
    assert_eq!(
        results.iter().map(|result| &result["first_language"][0]["label"]).collect_vec(),
        ["brisk", "drawled"]
    );
}
