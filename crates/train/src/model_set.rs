//! Runs the training stages in order, and writes the scoring model sets.

use std::{collections::BTreeMap, path::Path};

use accentor_engine::scoring::model_files::{MANIFEST_FILE, compute_checksum};
use anyhow::{Result, ensure};

use super::{
    Workspace,
    adapt::train_adapted_mlps,
    datasets::{TrainingDatasets, TrainingOptions},
    mlp,
    native::{self, NativeModels},
    neural::{Network, OutputActivation, to_onnx},
    scoring::{self, FoldNetworks},
    splice::SegmentBank,
    write_file,
};

/// Writes the production models, and one model set per fold with that fold's learners held out.
pub fn train_scoring_models(workspace: &Workspace, options: &TrainingOptions) -> Result<()> {
    let datasets = TrainingDatasets::load(workspace, options)?;
    check_checkpoint_options(workspace, options)?;
    let native = native::train_native_models(workspace, options.symbols.into(), &datasets.natives_for_mlps)?;
    let segment_bank = SegmentBank::new(workspace, &datasets, &native)?;
    let adapted = train_adapted_mlps(workspace, &datasets, &segment_bank, &native)?;
    let folds = scoring::train_scoring_networks(workspace, &datasets, &segment_bank, &native, &adapted)?;
    for (fold, networks) in folds.iter().enumerate() {
        write_model_set(
            &workspace.get_fold_directory(fold),
            &native,
            &adapted[fold],
            std::slice::from_ref(networks),
        )?;
    }
    write_model_set(&workspace.models, &native, &Network::average(&adapted), &folds)
}

/// Records `options` on the first run, and fails if existing checkpoints were made with different ones.
fn check_checkpoint_options(workspace: &Workspace, options: &TrainingOptions) -> Result<()> {
    let current = format!("--every {} --symbols {}", options.every, options.symbols);
    let stored = workspace.load_or_compute("options", || Ok(current.clone()))?;
    ensure!(
        stored == current,
        "the checkpoints in {} were made with {stored}. Delete its checkpoints directory, or name another with --work",
        workspace.work.display()
    );
    Ok(())
}

fn write_model_set(
    directory: &Path,
    native: &NativeModels,
    adapted: &Network,
    folds: &[FoldNetworks],
) -> Result<()> {
    let export_ensemble = |name: &str, members: fn(&FoldNetworks) -> &[Network]| {
        to_onnx(name, &folds.iter().flat_map(members).cloned().collect::<Vec<_>>(), OutputActivation::Linear)
    };
    let files = [
        ("native.onnx", mlp::export_onnx(&native.mlp, native.kl_hmm.senone_count())),
        ("adapted.onnx", mlp::export_onnx(adapted, native.kl_hmm.senone_count())),
        ("lexical.bin", postcard::to_vec(&native.kl_hmm)?),
        ("scorer.onnx", export_ensemble("scorer", |fold| &fold.scorers)),
        ("detector.onnx", export_ensemble("detector", |fold| std::slice::from_ref(&fold.detector))),
        ("gate.onnx", export_ensemble("gate", |fold| std::slice::from_ref(&fold.verifier))),
    ];
    files.iter().try_for_each(|(name, bytes)| write_file(&directory.join(name), bytes))?;
    let manifest: BTreeMap<_, _> =
        files.iter().map(|(name, bytes)| (name, compute_checksum(bytes))).collect();
    write_file(&directory.join(MANIFEST_FILE), &serde_json::to_vec_pretty(&manifest)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_checkpoints_made_with_other_options() {
        let directory = tempfile::tempdir().unwrap();
        let workspace =
            Workspace { corpora: "".into(), work: directory.path().into(), models: "".into(), seed: 1 };
        let quick = TrainingOptions { every: 10, ..TrainingOptions::FULL };
        check_checkpoint_options(&workspace, &quick).unwrap();
        check_checkpoint_options(&workspace, &quick).unwrap();
        let error = check_checkpoint_options(&workspace, &TrainingOptions::FULL).unwrap_err();
        assert!(error.to_string().contains("were made with --every 10"));
    }
}
