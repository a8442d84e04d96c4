//! A smoke test of `accentor train scoring` and `accentor evaluate`, on corpora of a few minutes.

use std::{fs, path::Path, process::Command};

use itertools::Itertools;

use crate::get_project_path;

/// Returns each row's audio file and its other cells.
fn read_speech_table(name: &str) -> Vec<(std::path::PathBuf, csv::StringRecord)> {
    let directory = get_project_path("../shared/speech");
    let rows = csv::Reader::from_path(directory.join(name)).unwrap().into_records().map(Result::unwrap);
    rows.map(|row| (directory.join(&row[0]), row)).collect()
}

fn get_utterance_id(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn write_librispeech(corpora: &Path) {
    for (path, row) in read_speech_table("natives.csv") {
        let id = get_utterance_id(&path);
        let directory = corpora.join("LibriSpeech/dev-clean").join(&row[2]).join(id);
        fs::create_dir_all(&directory).unwrap();
        fs::copy(&path, directory.join(format!("{id}.flac"))).unwrap();
        fs::write(directory.join(format!("{id}.trans.txt")), format!("{id} {}\n", &row[1])).unwrap();
    }
}

fn write_speechocean(corpora: &Path) {
    let labels = get_project_path("../shared/corpora/labels/speechocean762");
    let root = corpora.join("speechocean762");
    for file in ["resource/scores.json", "train/text", "train/utt2spk", "train/spk2age", "train/spk2gender"] {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), fs::read(labels.join(file)).unwrap()).unwrap();
    }
    let rows = read_speech_table("learners.csv");
    let mut lines = rows.iter().map(|(path, _)| format!("{} {}", get_utterance_id(path), path.display()));
    fs::write(root.join("train/wav.scp"), lines.join("\n")).unwrap();
}

#[test]
#[ignore = "needs ../shared/speech and ../shared/corpora/labels"]
fn training_lowers_loss_resumes_and_writes_loadable_models() {
    let directory = tempfile::tempdir().unwrap();
    let [corpora, work, models] = ["corpora", "work", "models"].map(|name| directory.path().join(name));
    write_librispeech(&corpora);
    write_speechocean(&corpora);
    let run_command = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_accentor"));
        command.args(arguments).current_dir(directory.path());
        command.envs([
            ("ACCENTOR_CORPORA", &corpora),
            ("ACCENTOR_WORK", &work),
            ("ACCENTOR_MODELS_DIR", &models),
        ]);
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{arguments:?}: {stderr}");
        (stdout, stderr)
    };
    let train_arguments = ["train", "scoring", "--symbols", "118"];
    let (_, log) = run_command(&train_arguments);
    let losses = log.lines().filter_map(|line| line.split_once("cross-entropy ")?.1.parse::<f32>().ok());
    let losses = losses.collect_vec();
    assert!(losses[1] < losses[0], "the native MLP's loss did not fall: {losses:?}");

    let manifest_path = models.join("manifest.json");
    let manifest = fs::read_to_string(&manifest_path).unwrap();
    assert_ne!(manifest, fs::read_to_string(get_project_path("models/manifest.json")).unwrap());
    fs::remove_dir_all(&models).unwrap();
    let (_, log) = run_command(&train_arguments);
    assert!(!log.contains("cross-entropy"), "the second run did not resume from the checkpoints: {log}");
    assert_eq!(fs::read_to_string(&manifest_path).unwrap(), manifest);

    // So little data gives poor models. Both commands need only load them and run.
    for arguments in [&["evaluate", "experts"][..], &["evaluate", "experts", "--split", "train"]] {
        let (report, _) = run_command(arguments);
        assert!(report.contains("| All | 40 |"), "{report}");
    }
}
