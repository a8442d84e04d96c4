//! Trains the scorer, the detector and the verifier. Each is trained once per fold with that fold's learners
//! held out; the production model is the ensemble of all folds.

mod classifiers;
mod examples;
mod labelling;
mod non_speech;
mod scorer;

use accentor_engine::{
    scoring::{ModelPair, acoustic_models::AcousticModels},
    tts::Speaker,
};
use anyhow::Result;
use rand::prelude::*;
use serde::{Deserialize, Serialize};

use self::examples::{SpeechSource, UtteranceExamples};
use super::{
    Workspace,
    augmentation::{AugmentedUtterance, LEARNER_VERSION_COUNT},
    corpora::FOLD_COUNT,
    datasets::TrainingDatasets,
    map_with_progress, mlp,
    native::NativeModels,
    neural::Network,
    splice::SegmentBank,
    synthetic::LazySynthesizer,
};

const SCORERS_PER_FOLD: usize = 2;
const SPLICE_VERSION_COUNT: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct FoldNetworks {
    pub scorers: Vec<Network>,
    pub detector: Network,
    pub verifier: Network,
}

pub fn train_scoring_networks(
    workspace: &Workspace,
    datasets: &TrainingDatasets,
    segment_bank: &SegmentBank,
    native: &NativeModels,
    adapted: &[Network],
) -> Result<Vec<FoldNetworks>> {
    let load_models = |adapted| {
        let networks = ModelPair { native: &native.mlp, adapted }
            .map(|network| mlp::load_as_onnx(network, native.kl_hmm.senone_count()));
        Ok(AcousticModels {
            lexical_model: native.kl_hmm.clone(),
            native: networks.native?,
            adapted: networks.adapted?,
        })
    };
    let fold_models: Vec<AcousticModels> = adapted.iter().map(load_models).collect::<Result<_>>()?;
    let mut examples = workspace
        .load_or_compute("examples", || collect_examples(workspace, datasets, segment_bank, &fold_models))?;
    examples.extend(non_speech::generate_examples(
        workspace,
        &fold_models[0],
        &datasets.natives_for_scoring,
    )?);
    map_with_progress("Scoring networks", &Vec::from_iter(0..FOLD_COUNT), |&fold| {
        let training_set: Vec<&UtteranceExamples> =
            examples.iter().filter(|utterance| utterance.source != SpeechSource::Learner { fold }).collect();
        let train_network =
            |name: String, train_network: fn(&[&UtteranceExamples], &mut SmallRng) -> Network| {
                workspace.load_or_compute(&name, || {
                    Ok(train_network(&training_set, &mut workspace.create_rng(&name)))
                })
            };
        Ok(FoldNetworks {
            scorers: (0..SCORERS_PER_FOLD)
                .map(|run| train_network(format!("scorer-{fold}-{run}"), scorer::train_scorer))
                .collect::<Result<_>>()?,
            detector: train_network(format!("detector-{fold}"), classifiers::train_detector)?,
            verifier: train_network(format!("verifier-{fold}"), classifiers::train_verifier)?,
        })
    })
}

fn collect_examples(
    workspace: &Workspace,
    datasets: &TrainingDatasets,
    segment_bank: &SegmentBank,
    fold_models: &[AcousticModels],
) -> Result<Vec<UtteranceExamples>> {
    let learner_versions: Vec<_> =
        itertools::iproduct!(&datasets.learners, 0..LEARNER_VERSION_COUNT).collect();
    let mut examples = map_with_progress("Learners' examples", &learner_versions, |&(learner, version)| {
        let rng = &mut workspace.create_rng(("examples", &learner.utterance.id, version));
        let features = AugmentedUtterance::for_learner(&learner.utterance, version, workspace)
            .extract_features(workspace)?;
        let other = &datasets.learners.choose(rng).expect("learners is not empty").utterance;
        labelling::label_learner(
            &fold_models[learner.fold].compute_posteriors(&features)?,
            learner,
            other,
            rng,
        )
    })?;
    examples.extend(map_with_progress("Natives' examples", &datasets.natives_for_scoring, |utterance| {
        let rng = &mut workspace.create_rng(("examples", &utterance.id));
        let features = AugmentedUtterance::for_native(utterance, workspace).extract_features(workspace)?;
        let other = datasets.natives_for_scoring.choose(rng).expect("natives_for_scoring is not empty");
        labelling::label_native(
            &fold_models[rng.random_range(0..FOLD_COUNT)].compute_posteriors(&features)?,
            utterance,
            other,
            rng,
        )
    })?);
    let spliced_utterances = segment_bank.splice_utterances(
        datasets.natives_for_scoring.iter(),
        SPLICE_VERSION_COUNT,
        workspace,
    )?;
    examples.extend(map_with_progress("Spliced utterances' examples", &spliced_utterances, |spliced| {
        let models = &fold_models[workspace.create_rng(&spliced.canonical.text).random_range(0..FOLD_COUNT)];
        Ok(labelling::label_spliced(
            &models.compute_posteriors(&spliced.extract_features(workspace)?)?,
            spliced,
        ))
    })?);
    let synthesizer = LazySynthesizer::new(Speaker::Ljspeech);
    examples.extend(map_with_progress("Synthetic examples", &datasets.synthetic_for_scoring, |synthetic| {
        let rng = &mut workspace.create_rng(&synthetic.canonical.text);
        let (models, features) = (
            &fold_models[rng.random_range(0..FOLD_COUNT)],
            synthetic.extract_features(&synthesizer, workspace)?,
        );
        let other = datasets.synthetic_for_scoring.choose(rng).expect("synthetic_for_scoring is not empty");
        Ok(labelling::label_synthetic(&models.compute_posteriors(&features)?, synthetic, other))
    })?);
    Ok(examples)
}
