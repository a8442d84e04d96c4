//! Trains the MLP acoustic model, which maps a feature vector to the senone posteriors of its frames.

use accentor_engine::acoustic::{FRAMES_PER_VECTOR, ModelError, ModelSource, OnnxModel, UtteranceFeatures};
use half::{f16, slice::HalfFloatSliceExt};
use ndarray::Array2;
use rand::prelude::*;

use super::neural::{Batch, Dropout, Layer, Network, OptimizerConfig, OutputActivation, run_epoch, to_onnx};

#[derive(Clone, Copy)]
pub struct FrameExample<'a> {
    vector: &'a [f16],
    senones: [u16; FRAMES_PER_VECTOR],
}

impl FrameExample<'_> {
    pub fn has_only_senone(&self, senone: usize) -> bool {
        self.senones == [senone as u16; FRAMES_PER_VECTOR]
    }
}

/// One example per feature vector whose frames all have a target senone.
pub fn collect_examples(
    features: &UtteranceFeatures,
    get_senone: impl Fn(usize) -> Option<usize>,
) -> impl Iterator<Item = FrameExample<'_>> {
    (0..features.vector_count()).filter_map(move |index| {
        let senones = [
            get_senone(FRAMES_PER_VECTOR * index)? as u16,
            get_senone(FRAMES_PER_VECTOR * index + 1)? as u16,
        ];
        Some(FrameExample { vector: features.get_vector(index), senones })
    })
}

fn stack_inputs(examples: &[FrameExample]) -> Array2<f32> {
    let width = examples[0].vector.len();
    let mut values = vec![0.0; examples.len() * width];
    examples
        .iter()
        .zip(values.chunks_exact_mut(width))
        .for_each(|(example, row)| example.vector.convert_to_f32_slice(row));
    Array2::from_shape_vec((examples.len(), width), values).expect("one row per example")
}

pub fn initialise_network(
    examples: &[FrameExample],
    hidden_sizes: &[usize],
    senone_count: usize,
    rng: &mut SmallRng,
) -> Network {
    let sample: Vec<FrameExample> =
        examples.iter().step_by(examples.len().div_ceil(20_000)).copied().collect();
    let layers = hidden_sizes
        .iter()
        .map(|&units| Layer::Hidden(units))
        .chain([Layer::Output(FRAMES_PER_VECTOR * senone_count)]);
    Network::new(stack_inputs(&sample).view(), &layers.collect::<Vec<_>>(), rng)
}

/// Trains for one shuffled epoch, with the learning rate interpolated linearly over `learning_rates`.
pub fn train_epoch(
    network: &mut Network,
    mut examples: Vec<FrameExample>,
    learning_rates: std::ops::Range<f32>,
    rng: &mut SmallRng,
) {
    examples.shuffle(rng);
    let schedule = OptimizerConfig {
        batch_size: 768,
        learning_rates,
        weight_decay: 0.05,
        dropout: Dropout { input: 0.1, hidden: 0.05 },
    };
    let make_batch = |examples: &[FrameExample]| Batch::from_rows(stack_inputs(examples));
    let loss = run_epoch(network, &examples, &schedule, rng, make_batch, compute_cross_entropy);
    eprintln!(
        "MLP pass over {} vectors: cross-entropy {:.3}",
        examples.len(),
        loss / FRAMES_PER_VECTOR as f32
    );
}

fn compute_cross_entropy(examples: &[FrameExample], outputs: &mut Array2<f32>) -> f32 {
    // A logit this far below the maximum has a negligible probability, so its exponential is skipped.
    const MIN_RELATIVE_LOGIT: f32 = -14.0;
    let senone_count = outputs.ncols() / FRAMES_PER_VECTOR;
    let frames = outputs.as_slice_mut().expect("rows are contiguous").chunks_exact_mut(senone_count);
    let mut loss = 0.0;
    for (logits, target) in frames.zip(examples.iter().flat_map(|example| example.senones.map(usize::from))) {
        let max_logit = logits.iter().fold(f32::MIN, |a, &b| if b > a { b } else { a });
        loss += max_logit - logits[target];
        logits.iter_mut().for_each(|x| {
            *x = if *x - max_logit > MIN_RELATIVE_LOGIT { (*x - max_logit).exp() } else { 0.0 }
        });
        let total: f32 = logits.iter().sum();
        logits.iter_mut().for_each(|x| *x *= 1.0 / total);
        logits[target] -= 1.0;
        loss += total.ln();
    }
    loss
}

pub fn export_onnx(network: &Network, senone_count: usize) -> Vec<u8> {
    to_onnx("mlp", std::slice::from_ref(network), OutputActivation::LogSoftmax(senone_count))
}

/// Loads `network` as the quantised ONNX model that inference uses.
pub fn load_as_onnx(network: &Network, senone_count: usize) -> Result<OnnxModel, ModelError> {
    OnnxModel::open("mlp", ModelSource::Bytes(export_onnx(network, senone_count).into()), 1)
}
