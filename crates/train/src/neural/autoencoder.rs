//! A variational autoencoder (VAE) with a two-dimensional latent space.

use ndarray::{Array2, ArrayView2, Axis, s};
use rand::prelude::*;
use rand_distr::StandardNormal;

use super::{Batch, Dropout, Layer, Network, OptimizerConfig, run_epoch};

const HIDDEN_LAYER: Layer = Layer::Hidden(32);
/// Each round trains the decoder and then the encoder.
const ROUND_COUNT: usize = 24;
const STEPS_PER_ROUND: usize = 150;
const BATCH_SIZE: usize = 64;

/// A row index of the data, and its noise sample for the reparameterisation trick.
type VaeExample = (usize, [f32; 2]);

/// Trains a VAE on `data` and returns its encoder, which outputs two means and then two log standard
/// deviations. `noise_deviation` is the standard deviation of the decoder's Gaussian likelihood.
pub fn train_encoder(data: ArrayView2<f32>, noise_deviation: f32, rng: &mut SmallRng) -> Network {
    let mut encoder = Network::new(data, &[HIDDEN_LAYER, Layer::Output(4)], rng);
    let prior = ndarray::array![[-1.0, -1.0], [1.0, 1.0]];
    let mut decoder = Network::new(prior.view(), &[HIDDEN_LAYER, Layer::Output(data.ncols())], rng);
    let select_rows = |examples: &[VaeExample]| {
        data.select(Axis(0), &Vec::from_iter(examples.iter().map(|example| example.0)))
    };
    let precision = noise_deviation.powi(-2);
    for round in 0..ROUND_COUNT {
        let learning_rate = 0.01 * (1.0 - round as f32 / ROUND_COUNT as f32);
        let schedule = OptimizerConfig {
            batch_size: BATCH_SIZE,
            learning_rates: learning_rate..learning_rate,
            weight_decay: 0.0,
            dropout: Dropout::default(),
        };
        let sample_example =
            |_| (rng.random_range(0..data.nrows()), [(); 2].map(|()| rng.sample(StandardNormal)));
        let examples: Vec<VaeExample> = (0..STEPS_PER_ROUND * BATCH_SIZE).map(sample_example).collect();

        let make_latent_batch = |examples: &[VaeExample]| {
            Batch::from_rows(sample_latents(&encoder.predict(select_rows(examples)), examples))
        };
        run_epoch(&mut decoder, &examples, &schedule, rng, make_latent_batch, |examples, output| {
            *output -= &select_rows(examples);
            output.pow2().sum() / 2.0
        });
        let make_batch = |examples: &[VaeExample]| Batch::from_rows(select_rows(examples));
        run_epoch(&mut encoder, &examples, &schedule, rng, make_batch, |examples, output| {
            let targets = select_rows(examples);
            compute_encoder_loss(examples, output, |latents| {
                (decoder.predict(latents) - &targets).pow2().sum_axis(Axis(1)) * precision / 2.0
            })
        });
    }
    encoder
}

fn sample_latents(encoded: &Array2<f32>, examples: &[VaeExample]) -> Array2<f32> {
    let noise = Array2::from_shape_fn((examples.len(), 2), |(row, axis)| examples[row].1[axis]);
    &encoded.slice(s![.., ..2]) + encoded.slice(s![.., 2..]).exp() * noise
}

/// Returns the negative ELBO and overwrites `encoded` with its gradient. The latent space has only two
/// dimensions, so the gradient of `reconstruction_loss` is computed by finite differences.
fn compute_encoder_loss(
    examples: &[VaeExample],
    encoded: &mut Array2<f32>,
    reconstruction_loss: impl Fn(Array2<f32>) -> ndarray::Array1<f32>,
) -> f32 {
    const FINITE_DIFFERENCE_STEP: f32 = 0.01;
    let latents = sample_latents(encoded, examples);
    let mut loss = reconstruction_loss(latents.clone()).sum();
    for axis in 0..2 {
        let [above, below] = [FINITE_DIFFERENCE_STEP, -FINITE_DIFFERENCE_STEP].map(|step| {
            let mut perturbed = latents.clone();
            perturbed.column_mut(axis).mapv_inplace(|value| value + step);
            reconstruction_loss(perturbed)
        });
        for (row, gradient) in ((above - below) / (2.0 * FINITE_DIFFERENCE_STEP)).into_iter().enumerate() {
            let (mean, log_deviation) = (encoded[[row, axis]], encoded[[row, axis + 2]]);
            let variance = (2.0 * log_deviation).exp();
            loss += (mean * mean + variance - 1.0) / 2.0 - log_deviation;
            encoded[[row, axis]] = gradient + mean;
            encoded[[row, axis + 2]] = gradient * (latents[[row, axis]] - mean) + variance - 1.0;
        }
    }
    loss
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_dimensional_clusters_stay_separate_in_latent_space() {
        let rng = &mut SmallRng::seed_from_u64(1);
        let data =
            Array2::from_shape_fn((100, 5), |(row, d)| f32::from(row % 5 == d) + rng.random_range(-0.1..0.1));
        let encoder = train_encoder(data.view(), 0.15, rng);
        let latents = encoder.predict(data).slice_move(s![.., ..2]);
        let squared_distance = |a: usize, b: usize| (&latents.row(a) - &latents.row(b)).pow2().sum();
        for row in 5..100 {
            assert_eq!(
                (0..5).min_by(|&a, &b| squared_distance(row, a).total_cmp(&squared_distance(row, b))),
                Some(row % 5)
            );
        }
        assert!(
            (0.3..2.0).contains(&latents.pow2().mean().unwrap()),
            "the latent variance is close to the prior's"
        );
    }
}
