//! Regression snapshots of the command line's JSON. `ACCENTOR_UPDATE_SNAPSHOTS=1` rewrites them.
//!
//! Float kernels differ between instruction sets, and the int8 encoder's rounding amplifies the difference,
//! so numbers are compared within about five times the difference between SSE and AVX2 kernels. The snapshots
//! of corpus recordings hold no text or phones.

use std::{env, fs, process::Command};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::get_project_path;

/// The largest allowed difference in any one value, and in the mean over all values.
struct Tolerance {
    max: f64,
    mean: f64,
}

const UTTERANCE_SCORE_TOLERANCE: Tolerance = Tolerance { max: 3.0, mean: 0.4 };
const NATIVE_DISTANCE_TOLERANCE: Tolerance = Tolerance { max: 0.3, mean: 0.06 };
/// A near tie between two alignments can move one phone's score or boundary arbitrarily far.
const PHONE_SCORE_TOLERANCE: Tolerance = Tolerance { max: f64::INFINITY, mean: 1.0 };
const PHONE_START_TOLERANCE: Tolerance = Tolerance { max: f64::INFINITY, mean: 0.004 };
/// The same near ties can change a recording's pronunciation variants or miscues.
const MIN_SAME_ALIGNMENT_SHARE: f64 = 0.8;

#[derive(Debug, Serialize, Deserialize)]
struct ResultSnapshot {
    file: String,
    status: String,
    scores: Vec<f64>,
    native_distances: Vec<f64>,
    /// For each word, the initial of its status and its phone count.
    alignment: String,
    phone_scores: Vec<f64>,
    phone_starts: Vec<f64>,
}

fn round_numbers<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<f64> {
    values.map(|value| (value.as_f64().unwrap_or(0.0) * 100.0).round() / 100.0).collect()
}

fn get_phones(word: &Value) -> &[Value] {
    word["phones"].as_array().unwrap()
}

impl ResultSnapshot {
    fn new(result: &Value) -> Self {
        let words = result["words"].as_array().unwrap();
        let round_object = |key: &str| round_numbers(result[key].as_object().unwrap().values());
        let round_phones =
            |key: &str| round_numbers(words.iter().flat_map(get_phones).map(|phone| &phone[key]));
        let format_word =
            |word: &Value| format!("{:.1}{}", word["status"].as_str().unwrap(), get_phones(word).len());
        ResultSnapshot {
            file: result["file"].as_str().unwrap().to_owned(),
            status: result["status"].as_str().unwrap().to_owned(),
            scores: round_object("scores"),
            native_distances: round_object("native_distance"),
            alignment: words.iter().map(format_word).join(" "),
            phone_scores: round_phones("score"),
            phone_starts: round_phones("start"),
        }
    }
}

fn run_for_json(arguments: &[&str]) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accentor"));
    let output = command.args(arguments).current_dir(get_project_path(".")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().try_collect().unwrap()
}

#[track_caller]
fn assert_within(name: &str, differences: impl Iterator<Item = f64>, tolerance: Tolerance) {
    let differences = differences.collect_vec();
    let max = differences.iter().copied().fold(0.0, f64::max);
    let mean = differences.iter().sum::<f64>() / differences.len() as f64;
    println!("{name}: max difference {max:.3}, mean {mean:.4}");
    assert!(max <= tolerance.max && mean <= tolerance.mean, "{name}: max difference {max}, mean {mean}");
}

#[test]
#[ignore = "needs ../shared/speech"]
fn results_for_real_voices_match_snapshot() {
    let tables = ["../shared/speech/learners.csv", "../shared/speech/natives.csv"];
    let results = tables.iter().flat_map(|table| run_for_json(&["batch", table, "--jsonl"]));
    let actual = results.map(|result| ResultSnapshot::new(&result)).collect_vec();
    let path = get_project_path("tests/data/snapshots/real-voices.jsonl");
    if env::var_os("ACCENTOR_UPDATE_SNAPSHOTS").is_some() {
        let lines = actual.iter().map(|result| serde_json::to_string(result).unwrap() + "\n");
        fs::write(&path, lines.collect::<String>()).unwrap();
    }
    let expected: Vec<ResultSnapshot> =
        fs::read_to_string(path).unwrap().lines().map(serde_json::from_str).try_collect().unwrap();

    let pairs = actual.iter().zip_eq(&expected).collect_vec();
    for (actual, expected) in &pairs {
        assert_eq!((&actual.file, &actual.status), (&expected.file, &expected.status));
    }
    let aligned =
        pairs.iter().filter(|(actual, expected)| actual.alignment == expected.alignment).collect_vec();
    let aligned_share = aligned.len() as f64 / pairs.len() as f64;
    println!("{} of {} alignments match", aligned.len(), pairs.len());
    assert!(aligned_share >= MIN_SAME_ALIGNMENT_SHARE, "only {aligned_share} of the alignments match");
    let compute_differences = |get_values: fn(&ResultSnapshot) -> &[f64]| {
        let values = aligned
            .iter()
            .flat_map(move |(actual, expected)| get_values(actual).iter().zip_eq(get_values(expected)));
        values.map(|(actual, expected)| (actual - expected).abs())
    };
    assert_within("scores", compute_differences(|result| &result.scores), UTTERANCE_SCORE_TOLERANCE);
    assert_within(
        "distances",
        compute_differences(|result| &result.native_distances),
        NATIVE_DISTANCE_TOLERANCE,
    );
    assert_within("phone scores", compute_differences(|result| &result.phone_scores), PHONE_SCORE_TOLERANCE);
    assert_within("phone starts", compute_differences(|result| &result.phone_starts), PHONE_START_TOLERANCE);
}

/// Collects the path of every leaf, with array indices left out.
fn collect_field_paths(value: &Value, path: &str, paths: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, value)| collect_field_paths(value, &format!("{path}.{key}"), paths));
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().for_each(|item| collect_field_paths(item, &format!("{path}[]"), paths));
        }
        _ => paths.push(path.to_owned()),
    }
}

fn list_fields(value: &Value) -> String {
    let mut paths = Vec::new();
    collect_field_paths(value, "", &mut paths);
    paths.iter().sorted().dedup().join("\n")
}

#[test]
fn result_fields_match_snapshot() {
    let audio = "tests/data/formats/clean.wav";
    let results = run_for_json(&["score", audio, "--text", "I think so.", "--json", "--reference", audio]);
    insta::assert_snapshot!("result_fields", list_fields(&results[0]));
}

#[cfg(feature = "origin")]
#[test]
#[ignore = "needs ../shared/speech"]
fn profile_fields_match_snapshot() {
    let profiles = run_for_json(&["profile", "../shared/speech/natives.csv", "--jsonl"]);
    insta::assert_snapshot!("profile_fields", list_fields(&profiles.into()));
}
