//! The training loop: one epoch of AdamW over a list of examples.

use std::ops::Range;

use ndarray::Array2;
use rand::prelude::*;
use rayon::prelude::*;

use super::{Batch, Dropout, Network};

/// Each minibatch is split into this many shards, which run in parallel. It is fixed, so that results do not
/// depend on the core count.
const SHARD_COUNT: usize = 2;
const WARM_UP_STEPS: f32 = 60.0;

pub struct OptimizerConfig {
    pub batch_size: usize,
    /// The learning rate is interpolated linearly from the start of this range to its end.
    pub learning_rates: Range<f32>,
    pub weight_decay: f32,
    pub dropout: Dropout,
}

/// Returns the weighted binary cross-entropy and overwrites `logit` with its gradient. Both are zero if
/// `target` is `None`.
pub fn compute_logistic_loss(logit: &mut f32, target: Option<bool>, weight: f32) -> f32 {
    let probability = 1.0 / (1.0 + (-logit.clamp(-15.0, 15.0)).exp());
    let error = target.map_or(0.0, |target| probability - f32::from(target));
    *logit = weight * error;
    -weight * (1.0 - error.abs()).ln()
}

/// `compute_loss` returns the summed loss of some examples, and overwrites the network's outputs with its
/// gradient. Returns the mean loss per example over the last tenth of the epoch.
pub fn run_epoch<E: Sync>(
    network: &mut Network,
    examples: &[E],
    config: &OptimizerConfig,
    rng: &mut SmallRng,
    make_batch: impl Fn(&[E]) -> Batch + Sync,
    compute_loss: impl Fn(&[E], &mut Array2<f32>) -> f32 + Sync,
) -> f32 {
    let zeros = vec![0.0; network.parameters.len()];
    let mut shards = [(); SHARD_COUNT].map(|()| (zeros.clone(), SmallRng::from_rng(rng)));
    let (mut first_moments, mut second_moments) = (zeros.clone(), zeros);
    let step_count = examples.len().div_ceil(config.batch_size);
    let mut losses = Vec::new();
    for (step, examples) in (1..).zip(examples.chunks(config.batch_size)) {
        let shard_inputs = examples.par_chunks(examples.len().div_ceil(SHARD_COUNT)).zip(&mut shards);
        let shard_losses = shard_inputs.map(|(examples, (gradient, rng))| {
            let (mut output, tape) = network.forward(make_batch(examples), config.dropout, rng);
            let loss = compute_loss(examples, &mut output);
            network.backward(tape, output, gradient);
            loss
        });
        losses.push(shard_losses.sum::<f32>() / examples.len() as f32);

        let Range { start, end } = config.learning_rates;
        let learning_rate = (start + (end - start) * step as f32 / step_count as f32)
            * (step as f32 / WARM_UP_STEPS).min(1.0);
        let (first_correction, second_correction) = (1.0 - 0.9f32.powi(step), 1.0 - 0.99f32.powi(step));
        let (step_size, decay_factor) = (
            learning_rate * second_correction.sqrt() / first_correction,
            1.0 - learning_rate * config.weight_decay,
        );
        let [(first, _), (second, _)] = &mut shards;
        for (weight, first_moment, second_moment, first, second) in
            itertools::izip!(&mut network.parameters, &mut first_moments, &mut second_moments, first, second)
        {
            // The offset keeps the moments of dead units from becoming subnormal, which is very slow.
            let gradient = std::mem::take(first) + std::mem::take(second) + 1e-12;
            *first_moment += 0.1 * (gradient - *first_moment);
            *second_moment += 0.01 * (gradient * gradient - *second_moment);
            *weight = *weight * decay_factor - step_size * *first_moment / (second_moment.sqrt() + 1e-5);
        }
    }
    let final_losses = &losses[losses.len() * 9 / 10..];
    final_losses.iter().sum::<f32>() / final_losses.len() as f32
}
