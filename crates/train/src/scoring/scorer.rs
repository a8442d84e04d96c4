//! Trains the scorer network to predict the experts' phone, word and sentence ratings.

use std::ops::Range;

use accentor_engine::scoring::{outputs::scorer, phone_features::SCORER_COLUMNS, segments::ScoringSegment};
use itertools::Itertools;
use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rand::prelude::*;

use super::examples::{ScorerExample, SpeechSource, UtteranceExamples, stack_rows};
use crate::{
    augmentation::LEARNER_VERSION_COUNT,
    neural::{Batch, Dropout, Layer, Network, OptimizerConfig, compute_logistic_loss, run_epoch},
};

/// Epochs over the learners' sentences, each of which has eight examples: four versions, two transcripts.
const EPOCH_COUNT: usize = 2;
const PAIRS_PER_STEP: usize = 16;
/// Native and synthetic sentences per learner sentence.
const NATIVE_RATIO: f32 = 0.12;
const SYNTHETIC_RATIO: f32 = 0.12;
const HIDDEN_SIZE: usize = 128;
/// Scales down the many encoder features, which would otherwise dominate and overfit the training speakers.
const ENCODER_SCALE: f32 = 0.2;
const INPUT_DROPOUT: f32 = 0.05;
const HIDDEN_DROPOUT: f32 = 0.03;
const LEARNING_RATE: f32 = 1e-3;
const WEIGHT_DECAY: f32 = 1.0;
/// Loss weights, relative to the phone loss.
const WORD_WEIGHT: f32 = 1.0;
const SENTENCE_WEIGHT: f32 = 3.0;
const STRESS_WEIGHT: f32 = 0.15;
/// Weights of the consistency loss between two augmentations of one utterance, for channel-invariant scores.
const SENTENCE_CONSISTENCY_WEIGHT: f32 = 8.0;
const PHONE_CONSISTENCY_WEIGHT: f32 = 0.5;

/// Two examples that are placed in the same minibatch.
type ExamplePair<'a> = [&'a ScorerExample; 2];

/// The augmented versions of each learner utterance must be adjacent in `utterances`.
pub fn train_scorer(utterances: &[&UtteranceExamples], rng: &mut SmallRng) -> Network {
    let learners =
        utterances.iter().filter(|utterance| matches!(utterance.source, SpeechSource::Learner { .. }));
    let mut examples: Vec<ExamplePair> = Vec::new();
    for mut versions in learners.chunks(LEARNER_VERSION_COUNT).into_iter().map(Itertools::collect_vec) {
        for _ in 0..EPOCH_COUNT {
            versions.shuffle(rng);
            let version_pairs =
                versions.iter().tuples().flat_map(|(a, b)| a.scorer_examples.iter().zip(&b.scorer_examples));
            examples.extend(version_pairs.map(ExamplePair::from));
        }
    }
    let learner_pair_count = examples.len() as f32;
    for (source, ratio) in [(SpeechSource::Native, NATIVE_RATIO), (SpeechSource::Synthetic, SYNTHETIC_RATIO)]
    {
        let mut pool = utterances
            .iter()
            .filter(|utterance| utterance.source == source)
            .flat_map(|utterance| &utterance.scorer_examples)
            .collect_vec();
        pool.shuffle(rng);
        examples.extend(
            pool.into_iter()
                .cycle()
                .tuples::<(_, _)>()
                .map(ExamplePair::from)
                .take((learner_pair_count * ratio) as usize),
        );
    }
    examples.shuffle(rng);

    let context_layer = Layer::Context(ScoringSegment::CONTEXT_COUNT);
    let layers =
        [Layer::Hidden(HIDDEN_SIZE), context_layer, context_layer, Layer::Output(scorer::OUTPUT_DIM)];
    let mut network =
        Network::new(make_batch(&examples[..examples.len().min(500)]).rows.view(), &layers, rng);
    let encoder_offset = SCORER_COLUMNS.len() - accentor_engine::acoustic::ENCODER_DIM;
    network.scale[encoder_offset..].iter_mut().for_each(|scale| *scale *= ENCODER_SCALE);
    let dropout = Dropout { input: INPUT_DROPOUT, hidden: HIDDEN_DROPOUT };
    let config = OptimizerConfig {
        batch_size: PAIRS_PER_STEP,
        learning_rates: LEARNING_RATE..0.0,
        weight_decay: WEIGHT_DECAY,
        dropout,
    };
    run_epoch(&mut network, &examples, &config, rng, make_batch, compute_loss);
    network
}

fn make_batch(pairs: &[ExamplePair]) -> Batch {
    let examples = pairs.as_flattened();
    Batch {
        rows: stack_rows(examples.iter().map(|example| &example.rows[..]), SCORER_COLUMNS.len()),
        mixings: examples.iter().map(|example| example.sentence.build_pooling_matrix()).collect(),
    }
}

fn compute_loss(pairs: &[ExamplePair], outputs: &mut Array2<f32>) -> f32 {
    let (mut loss, mut remaining) = (0.0, outputs.view_mut());
    for [first, second] in pairs {
        let (mut first_outputs, tail) = remaining.split_at(Axis(0), first.targets.len());
        let (mut second_outputs, tail) = tail.split_at(Axis(0), second.targets.len());
        remaining = tail;
        let is_same_utterance =
            first.targets == second.targets && first.sentence.words == second.sentence.words;
        let consistency_gradient =
            is_same_utterance.then(|| compute_consistency_gradient(&first_outputs - &second_outputs));
        loss += compute_sentence_loss(first, first_outputs.view_mut())
            + compute_sentence_loss(second, second_outputs.view_mut());
        if let Some(consistency_gradient) = consistency_gradient {
            first_outputs += &consistency_gradient;
            second_outputs -= &consistency_gradient;
        }
    }
    loss
}

/// The gradient of the consistency loss, from the output `differences` (`[phones, outputs]`) of a pair.
fn compute_consistency_gradient(mut differences: Array2<f32>) -> Array2<f32> {
    let phone_count = differences.nrows() as f32;
    for (output, mut column) in differences.columns_mut().into_iter().enumerate() {
        let mean = column.sum() / phone_count;
        match output {
            scorer::PHONE => column *= 2.0 * PHONE_CONSISTENCY_WEIGHT,
            scorer::ACCENT..=scorer::PROSODY => {
                column.fill(2.0 * SENTENCE_CONSISTENCY_WEIGHT * mean / phone_count)
            }
            _ => column.fill(0.0),
        }
    }
    differences
}

fn compute_sentence_loss(example: &ScorerExample, mut outputs: ArrayViewMut2<f32>) -> f32 {
    let (phone_count, phone_offset) = (example.targets.len(), example.sentence.phone_range().start);
    let mut loss = 0.0;
    let mut add_squared_error = |output: usize, phones: Range<usize>, weight: f32| {
        let target = example.targets[phones.start][output];
        let mut values = outputs.slice_mut(s![phones, output]);
        let error =
            target.map_or(0.0, |target| values.mean().expect("the phone range is not empty") - target);
        let gradient = 2.0 * weight * error / values.len() as f32;
        values.fill(gradient);
        loss += weight * error * error;
    };
    (0..phone_count).for_each(|phone| add_squared_error(scorer::PHONE, phone..phone + 1, 1.0));
    example.sentence.words.iter().for_each(|word| {
        add_squared_error(scorer::WORD, word.start - phone_offset..word.end - phone_offset, WORD_WEIGHT)
    });
    (scorer::ACCENT..=scorer::PROSODY)
        .for_each(|output| add_squared_error(output, 0..phone_count, SENTENCE_WEIGHT));
    for (logit, targets) in outputs.column_mut(scorer::STRESSED).iter_mut().zip(&example.targets) {
        loss +=
            compute_logistic_loss(logit, targets[scorer::STRESSED].map(|target| target > 0.5), STRESS_WEIGHT);
    }
    loss
}
