//! A network's forward and backward passes.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, s};
use rand::prelude::*;
use serde::{Deserialize, Serialize};

use super::matmul::{add_matmul, matmul};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Layer {
    /// A dense layer of this many ReLU units.
    Hidden(usize),
    /// A residual ReLU layer whose input for each row is this many weighted sums of its sequence's rows.
    Context(usize),
    /// This many linear outputs.
    Output(usize),
}

/// A layer's sizes and its range in `parameters`: the `[input_size, output_size]` weights, then the biases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LayerLayout {
    pub layer: Layer,
    pub input_size: usize,
    pub output_size: usize,
    parameter_range: Range<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Network {
    /// Inputs are standardised as `(x - mean) * scale`.
    pub(super) mean: Vec<f32>,
    pub scale: Vec<f32>,
    pub(super) layers: Vec<LayerLayout>,
    pub(super) parameters: Vec<f32>,
}

pub struct Batch {
    pub rows: Array2<f32>,
    /// One mixing matrix per sequence for the context layers: `[mixture_count * n, n]` for `n` rows.
    pub mixings: Vec<Array2<f32>>,
}

impl Batch {
    /// For a network without context layers.
    pub fn from_rows(rows: Array2<f32>) -> Self {
        Batch { rows, mixings: Vec::new() }
    }
}

/// The dropout probabilities of inputs and of hidden units.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    pub input: f32,
    pub hidden: f32,
}

/// Activations saved for the backward pass: each layer's input, and its output before the residual addition.
pub(super) struct Tape {
    layers: Vec<(Array2<f32>, Array2<f32>)>,
    mixings: Vec<Array2<f32>>,
    dropout: Dropout,
}

impl Network {
    /// Initialises the weights randomly, and the input standardisation from `sample` (`[rows, features]`).
    pub fn new(sample: ArrayView2<f32>, layers: &[Layer], rng: &mut SmallRng) -> Self {
        let mean = sample.mean_axis(Axis(0)).expect("sample is not empty").to_vec();
        // The floor on the standard deviation limits the scale of rare indicator features.
        let scale = sample.std_axis(Axis(0), 0.0).mapv(|deviation| 1.0 / deviation.max(0.2)).to_vec();
        let mut network = Network { mean, scale, layers: Vec::new(), parameters: Vec::new() };
        let mut width = sample.ncols();
        for &layer in layers {
            let (input_size, output_size, gain) = match layer {
                Layer::Hidden(units) => (width, units, 1.7),
                Layer::Context(mixture_count) => (mixture_count * width, width, 1.0),
                Layer::Output(units) => (width, units, 0.3),
            };
            let (start, limit) = (network.parameters.len(), gain / (input_size as f32).sqrt());
            network.parameters.extend((0..input_size * output_size).map(|_| rng.random_range(-limit..limit)));
            network.parameters.extend(vec![0.0; output_size]);
            network.layers.push(LayerLayout {
                layer,
                input_size,
                output_size,
                parameter_range: start..network.parameters.len(),
            });
            width = output_size;
        }
        network
    }

    /// Averages the parameters of networks fine-tuned from one initialisation. The result performs like one
    /// network fine-tuned on all their data.
    pub fn average(networks: &[Network]) -> Network {
        let average_parameter = |index: usize| {
            networks.iter().map(|network| network.parameters[index]).sum::<f32>() / networks.len() as f32
        };
        Network {
            parameters: (0..networks[0].parameters.len()).map(average_parameter).collect(),
            ..networks[0].clone()
        }
    }

    pub(super) fn get_weights_and_biases(
        &self,
        layout: &LayerLayout,
    ) -> (ArrayView2<'_, f32>, ArrayView1<'_, f32>) {
        let (weights, biases) =
            self.parameters[layout.parameter_range.clone()].split_at(layout.input_size * layout.output_size);
        (
            ArrayView2::from_shape((layout.input_size, layout.output_size), weights).expect("shapes match"),
            biases.into(),
        )
    }

    /// For a network without context layers.
    pub fn predict(&self, rows: Array2<f32>) -> Array2<f32> {
        self.forward(Batch::from_rows(rows), Dropout::default(), &mut SmallRng::seed_from_u64(0)).0
    }

    pub(super) fn forward(&self, batch: Batch, dropout: Dropout, rng: &mut SmallRng) -> (Array2<f32>, Tape) {
        let mut x = batch.rows;
        x -= &ArrayView1::from(&self.mean);
        x *= &ArrayView1::from(&self.scale);
        apply_dropout(&mut x, dropout.input, rng);
        let mut tape = Tape { layers: Vec::new(), mixings: batch.mixings, dropout };
        for layout in &self.layers {
            let (input, residual) = match layout.layer {
                Layer::Context(mixture_count) => (mix_rows(&x, &tape.mixings, mixture_count), Some(x)),
                _ => (x, None),
            };
            let (weights, biases) = self.get_weights_and_biases(layout);
            let mut output =
                biases.broadcast((input.nrows(), layout.output_size)).expect("shapes match").to_owned();
            add_matmul(output.view_mut(), input.view(), weights);
            if matches!(layout.layer, Layer::Output(_)) {
                tape.layers.push((input, Array2::zeros((0, 0))));
                return (output, tape);
            }
            output.mapv_inplace(|value| value.max(0.0));
            apply_dropout(&mut output, dropout.hidden, rng);
            x = residual.map_or_else(|| output.clone(), |residual| residual + &output);
            tape.layers.push((input, output));
        }
        unreachable!("a network ends with an output layer")
    }

    /// Backpropagates `output_gradient`, and adds the parameter gradient to `gradient`.
    pub(super) fn backward(&self, tape: Tape, mut output_gradient: Array2<f32>, gradient: &mut [f32]) {
        let dropout_scale = 1.0 / (1.0 - tape.dropout.hidden);
        for (index, (layout, (input, output))) in self.layers.iter().zip(tape.layers).enumerate().rev() {
            let residual = matches!(layout.layer, Layer::Context(_)).then(|| output_gradient.clone());
            if !matches!(layout.layer, Layer::Output(_)) {
                output_gradient.zip_mut_with(&output, |output_gradient, &output| {
                    *output_gradient *= if output > 0.0 { dropout_scale } else { 0.0 }
                });
            }
            let (weights, biases) =
                gradient[layout.parameter_range.clone()].split_at_mut(layout.input_size * layout.output_size);
            let weights = ArrayViewMut2::from_shape((layout.input_size, layout.output_size), weights)
                .expect("shapes match");
            add_matmul(weights, input.t(), output_gradient.view());
            ArrayViewMut1::from(biases).scaled_add(1.0, &output_gradient.sum_axis(Axis(0)));
            if index > 0 {
                output_gradient = matmul(output_gradient.view(), self.get_weights_and_biases(layout).0.t());
                if let Some(residual) = residual {
                    output_gradient = backpropagate_mixing(output_gradient, &tape.mixings, residual);
                }
            }
        }
    }
}

fn apply_dropout(values: &mut Array2<f32>, probability: f32, rng: &mut SmallRng) {
    if probability > 0.0 {
        let mut random_bytes = vec![0u8; values.len()];
        rng.fill_bytes(&mut random_bytes);
        let (threshold, gain) = ((probability * 256.0) as u8, 1.0 / (1.0 - probability));
        for (value, random_byte) in
            values.as_slice_mut().expect("rows are contiguous").iter_mut().zip(random_bytes)
        {
            *value *= if random_byte < threshold { 0.0 } else { gain };
        }
    }
}

/// Each sequence's mixing matrix, its row range in the batch, and its row range in the mixed matrix.
fn iter_sequences<'a>(
    mixings: &'a [Array2<f32>],
) -> impl Iterator<Item = (ArrayView2<'a, f32>, Range<usize>, Range<usize>)> {
    mixings.iter().scan((0, 0), |(row, mixture), mixing| {
        (*row, *mixture) = (*row + mixing.ncols(), *mixture + mixing.nrows());
        Some((mixing.view(), *row - mixing.ncols()..*row, *mixture - mixing.nrows()..*mixture))
    })
}

fn mix_rows(x: &Array2<f32>, mixings: &[Array2<f32>], mixture_count: usize) -> Array2<f32> {
    let mut mixed = Array2::zeros((mixture_count * x.nrows(), x.ncols()));
    for (mixing, rows, mixed_rows) in iter_sequences(mixings) {
        add_matmul(mixed.slice_mut(s![mixed_rows, ..]), mixing, x.slice(s![rows, ..]));
    }
    mixed.into_shape_with_order((x.nrows(), mixture_count * x.ncols())).expect("shapes match")
}

fn backpropagate_mixing(
    output_gradient: Array2<f32>,
    mixings: &[Array2<f32>],
    mut sum: Array2<f32>,
) -> Array2<f32> {
    let shape = (output_gradient.len() / sum.ncols(), sum.ncols());
    let slope = output_gradient.into_shape_with_order(shape).expect("shapes match");
    for (mixing, rows, mixed_rows) in iter_sequences(mixings) {
        add_matmul(sum.slice_mut(s![rows, ..]), mixing.t(), slope.slice(s![mixed_rows, ..]));
    }
    sum
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A small network with every layer type, five input rows, and the mixing matrices of two sequences.
    pub fn build_test_network(seed: u64) -> (Network, Array2<f32>, [Array2<f32>; 2]) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let [rows, first, second] = [(5, 4), (6, 2), (9, 3)]
            .map(|shape| Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0)));
        let mut network =
            Network::new(rows.view(), &[Layer::Hidden(6), Layer::Context(3), Layer::Output(4)], rng);
        network.parameters.iter_mut().for_each(|parameter| *parameter += rng.random_range(-0.2..0.2));
        (network, rows, [first, second])
    }

    #[test]
    fn gradient_matches_finite_differences() {
        let (mut network, rows, mixings) = build_test_network(3);

        let run_forward = |network: &Network| {
            let batch = Batch { rows: rows.clone(), mixings: mixings.to_vec() };
            network.forward(batch, Dropout { input: 0.25, hidden: 0.25 }, &mut SmallRng::seed_from_u64(1))
        };
        let (output, tape) = run_forward(&network);
        let mut gradient = vec![0.0; network.parameters.len()];
        network.backward(tape, output, &mut gradient);
        assert!(gradient.iter().filter(|derivative| derivative.abs() > 0.05).count() > 50);
        for (index, derivative) in gradient.into_iter().enumerate() {
            let [above, below, _] = [1e-3, -2e-3, 1e-3].map(|step| {
                network.parameters[index] += step;
                run_forward(&network).0.mapv(|value| f64::from(value).powi(2) / 2.0).sum()
            });
            assert!(((above - below) / 2e-3 - f64::from(derivative)).abs() < 5e-3, "parameter {index}");
        }
    }
}
