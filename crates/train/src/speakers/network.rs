//! The published baseline: one MLP architecture, used as a regressor and as a classifier.

use accentor_engine::profile::softmax;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis};
use rand::prelude::*;

use super::{
    task::BalancedSampler,
    validation::{cross_validate, select_indices},
};
use crate::neural::{Batch, Dropout, Layer, Network, OptimizerConfig, run_epoch};

const HIDDEN_LAYER: Layer = Layer::Hidden(64);
const EXAMPLE_COUNT: usize = 12_000;
const OPTIMIZER_CONFIG: OptimizerConfig = OptimizerConfig {
    batch_size: 32,
    learning_rates: 0.003..0.0,
    weight_decay: 1.0,
    dropout: Dropout { input: 0.1, hidden: 0.3 },
};
/// These standardise the target scores to approximately zero mean and unit variance.
const SCORE_MEAN: f32 = 70.0;
const SCORE_DEVIATION: f32 = 15.0;

/// Each speaker's predicted score, from a network trained without them with squared error loss.
pub fn predict_held_out_grades(rows: &Array2<f32>, scores: &[f32], seed: u64) -> Vec<f32> {
    let outputs = cross_validate_network(rows, scores, &vec![0; scores.len()], seed, |row, mut output| {
        output[0] -= (scores[row] - SCORE_MEAN) / SCORE_DEVIATION;
    });
    outputs.iter().map(|output| SCORE_MEAN + SCORE_DEVIATION * output[0]).collect()
}

/// Each speaker's class logits, from a network trained without them with cross-entropy loss.
pub fn predict_held_out_logits(rows: &Array2<f32>, classes: &[usize], seed: u64) -> Vec<Vec<f32>> {
    cross_validate_network(rows, classes, classes, seed, |row, mut output| {
        let probabilities = Array1::from(softmax(&output.to_vec()));
        output.assign(&probabilities);
        output[classes[row]] -= 1.0;
    })
}

/// The network has one output per class. `write_gradient` overwrites a row's outputs with its loss gradient.
fn cross_validate_network<T: PartialOrd + Sync>(
    rows: &Array2<f32>,
    targets: &[T],
    classes: &[usize],
    seed: u64,
    write_gradient: impl Fn(usize, ArrayViewMut1<f32>) + Sync,
) -> Vec<Vec<f32>> {
    cross_validate(targets, |training, held_out| {
        let (rng, sampler) =
            (&mut SmallRng::seed_from_u64(seed), BalancedSampler::new(&select_indices(classes, training)));
        let layers = [HIDDEN_LAYER, Layer::Output(sampler.0.len())];
        let mut network = Network::new(rows.select(Axis(0), training).view(), &layers, rng);
        let examples: Vec<usize> = (0..EXAMPLE_COUNT).map(|_| training[sampler.sample_row(rng)]).collect();
        let make_batch = |examples: &[usize]| Batch::from_rows(rows.select(Axis(0), examples));
        run_epoch(&mut network, &examples, &OPTIMIZER_CONFIG, rng, make_batch, |examples, outputs| {
            examples.iter().zip(outputs.rows_mut()).for_each(|(&row, output)| write_gradient(row, output));
            outputs.pow2().sum()
        });
        network.predict(rows.select(Axis(0), held_out))
    })
}
