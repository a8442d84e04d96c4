//! The frozen whisper-base encoder: mel filterbank energies to the acoustic models' input features.

pub(super) mod graph;
mod rotation;

use std::ops::Range;

use half::{f16, slice::HalfFloatSliceExt};
use ndarray::{Array2, ArrayView2, Axis, s};

use super::{ModelError, OnnxModel, mel::compute_log_mel};
use crate::setup::{self, Progress};

/// Dimension of one layer's output.
pub(crate) const HIDDEN_DIM: usize = 512;
/// The layers whose outputs are concatenated, counted from 1.
const OUTPUT_LAYERS: [usize; 2] = [4, 6];
/// Dimension of an encoder feature vector.
pub const ENCODER_DIM: usize = HIDDEN_DIM * OUTPUT_LAYERS.len();
/// The frame subsampling factor: 10 ms mel frames per encoder vector.
pub const FRAMES_PER_VECTOR: usize = 2;

// Windows start at fixed offsets, so that speech can be encoded incrementally.
const WINDOW_SHIFT_VECTORS: usize = 400;
const CONTEXT_VECTORS: usize = 25;
/// A remainder up to this length is merged into the previous window.
const MAX_TAIL_VECTORS: usize = 100;
const MAX_WINDOW_VECTORS: usize = CONTEXT_VECTORS + WINDOW_SHIFT_VECTORS + MAX_TAIL_VECTORS;

/// Numeric precision of the encoder's matrix products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Dynamic int8 quantization. The acoustic models are trained on these features.
    Int8,
    /// The baseline for measuring the speed and error of `Int8`.
    Float,
}

/// The Whisper encoder, run over overlapping windows.
pub struct Encoder(OnnxModel);

impl Encoder {
    /// The cache file's name. Its number is the revision of the graph builder, and is part of the model
    /// version.
    pub(crate) fn get_graph_name(precision: Precision) -> &'static str {
        match precision {
            Precision::Int8 => "encoder-2-int8.onnx",
            Precision::Float => "encoder-2-float.onnx",
        }
    }

    /// Downloads ONNX Runtime and the weights if missing, and caches the graph built from them.
    pub fn load(progress: &Progress, precision: Precision, thread_count: usize) -> Result<Self, ModelError> {
        let name = Encoder::get_graph_name(precision);
        let build = || graph::build_encoder_graph(&setup::load_encoder_weights(progress)?, precision);
        OnnxModel::open_cached(name, progress, thread_count, build).map(Encoder)
    }

    /// Encodes `[frames, 80]` mel energies to `[frames / FRAMES_PER_VECTOR, ENCODER_DIM]` features.
    /// `cached_features` holds the leading vectors that are already final, and may be empty.
    pub fn encode(
        &self,
        mel_powers: ArrayView2<f32>,
        cached_features: &[f16],
    ) -> Result<Array2<f16>, ModelError> {
        let vector_count = mel_powers.nrows() / FRAMES_PER_VECTOR;
        let mut features = vec![f16::ZERO; vector_count * ENCODER_DIM];
        features[..cached_features.len()].copy_from_slice(cached_features);
        for Window { input_range, output_range } in
            split_into_windows(vector_count).skip(cached_features.len() / ENCODER_DIM / WINDOW_SHIFT_VECTORS)
        {
            let input =
                compute_log_mel(mel_powers.slice(s![
                    input_range.start * FRAMES_PER_VECTOR..input_range.end * FRAMES_PER_VECTOR,
                    ..
                ]));
            let output = self.0.run(&[input.view().insert_axis(Axis(0)).into_dyn()], ENCODER_DIM)?;
            let mut output = output.into_raw_vec_and_offset().0;
            let output = &mut output[(output_range.start - input_range.start) * ENCODER_DIM..]
                [..output_range.len() * ENCODER_DIM];
            output.as_chunks_mut::<HIDDEN_DIM>().0.iter_mut().for_each(|vector| rotation::rotate(vector));
            features[output_range.start * ENCODER_DIM..output_range.end * ENCODER_DIM]
                .convert_from_f32_slice(output);
        }
        Ok(Array2::from_shape_vec((vector_count, ENCODER_DIM), features).expect("one row per vector"))
    }
}

/// Counts the leading vectors, out of `vector_count`, that appending speech cannot change.
pub(super) fn count_final_vectors(vector_count: usize) -> usize {
    split_into_windows(vector_count).last().map_or(0, |last| last.output_range.start)
}

struct Window {
    input_range: Range<usize>,
    output_range: Range<usize>,
}

fn split_into_windows(vector_count: usize) -> impl Iterator<Item = Window> {
    let window_count =
        vector_count.saturating_sub(MAX_TAIL_VECTORS).div_ceil(WINDOW_SHIFT_VECTORS).max(vector_count.min(1));
    (0..window_count).map(move |index| {
        let output_range = index * WINDOW_SHIFT_VECTORS..if index + 1 == window_count {
            vector_count
        } else {
            (index + 1) * WINDOW_SHIFT_VECTORS
        };
        Window {
            input_range: output_range.start.saturating_sub(CONTEXT_VECTORS)
                ..(output_range.end + CONTEXT_VECTORS).min(vector_count),
            output_range,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_partition_vectors_and_fit_positional_embedding() {
        for vector_count in 0..3 * WINDOW_SHIFT_VECTORS {
            assert!(
                split_into_windows(vector_count).flat_map(|window| window.output_range).eq(0..vector_count)
            );
            assert!(
                split_into_windows(vector_count)
                    .all(|window| (1..=MAX_WINDOW_VECTORS).contains(&window.input_range.len()))
            );
        }
    }
}
