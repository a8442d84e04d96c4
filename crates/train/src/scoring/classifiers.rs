//! Trains the mispronunciation detector and the utterance verifier.

use accentor_engine::scoring::{outputs::detector, phone_features::DETECTOR_COLUMNS, utterance_verification};
use ndarray::Array2;
use rand::prelude::*;

use super::examples::{DetectorExample, SpeechSource, UtteranceExamples, VerifierExample, stack_rows};
use crate::neural::{Batch, Dropout, Layer, Network, OptimizerConfig, compute_logistic_loss, run_epoch};

/// Epochs over each speech source. Only in the first two does the audio contain non-words.
const SYNTHETIC_EPOCHS: usize = 25;
const SPLICED_EPOCHS: usize = 10;
const NATIVE_EPOCHS: usize = 3;
const LEARNER_EPOCHS: usize = 1;
const DETECTOR_HIDDEN_SIZE: usize = 256;

pub fn train_detector(utterances: &[&UtteranceExamples], rng: &mut SmallRng) -> Network {
    let get_epoch_count = |source| match source {
        SpeechSource::Synthetic => SYNTHETIC_EPOCHS,
        SpeechSource::Spliced => SPLICED_EPOCHS,
        SpeechSource::Native => NATIVE_EPOCHS,
        SpeechSource::Learner { .. } => LEARNER_EPOCHS,
    };
    let mut examples: Vec<&DetectorExample> = utterances
        .iter()
        .flat_map(|utterance| {
            std::iter::repeat_n(&utterance.detector_examples, get_epoch_count(utterance.source)).flatten()
        })
        .collect();
    examples.shuffle(rng);
    let make_batch = |examples: &[&DetectorExample]| {
        Batch::from_rows(stack_rows(examples.iter().map(|example| &example.row[..]), DETECTOR_COLUMNS.len()))
    };
    let compute_loss = |examples: &[&DetectorExample], outputs: &mut Array2<f32>| {
        let targets = examples.iter().flat_map(|example| example.targets);
        outputs.iter_mut().zip(targets).map(|(logit, target)| compute_logistic_loss(logit, target, 1.0)).sum()
    };
    let layers =
        [Layer::Hidden(DETECTOR_HIDDEN_SIZE), Layer::Hidden(128), Layer::Output(detector::OUTPUT_DIM)];
    let mut network =
        Network::new(make_batch(&examples[..examples.len().min(20_000)]).rows.view(), &layers, rng);
    let dropout = Dropout { input: 0.02, hidden: 0.1 };
    let config = OptimizerConfig { batch_size: 512, learning_rates: 2e-3..0.0, weight_decay: 0.1, dropout };
    run_epoch(&mut network, &examples, &config, rng, make_batch, compute_loss);
    network
}

pub fn train_verifier(utterances: &[&UtteranceExamples], rng: &mut SmallRng) -> Network {
    const EXAMPLE_COUNT: usize = 400_000;
    let verifier_examples = utterances.iter().flat_map(|utterance| &utterance.verifier_examples);
    let mut examples: Vec<&VerifierExample> = verifier_examples.cycle().take(EXAMPLE_COUNT).collect();
    examples.shuffle(rng);
    let make_batch = |examples: &[&VerifierExample]| {
        Batch::from_rows(Array2::from_shape_fn(
            (examples.len(), utterance_verification::VERIFIER_FEATURE_DIM),
            |(row, column)| examples[row].features[column],
        ))
    };
    let compute_loss = |examples: &[&VerifierExample], outputs: &mut Array2<f32>| {
        outputs
            .iter_mut()
            .zip(examples)
            .map(|(logit, example)| compute_logistic_loss(logit, Some(example.is_mismatch), 1.0))
            .sum()
    };
    let mut network =
        Network::new(make_batch(&examples).rows.view(), &[Layer::Hidden(32), Layer::Output(1)], rng);
    let config = OptimizerConfig {
        batch_size: 128,
        learning_rates: 5e-3..0.0,
        weight_decay: 0.05,
        dropout: Dropout::default(),
    };
    run_epoch(&mut network, &examples, &config, rng, make_batch, compute_loss);
    network
}
