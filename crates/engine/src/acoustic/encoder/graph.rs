//! Builds the encoder's ONNX graph from Whisper's published weights. The ASR graphs share its layers.

use ndarray::{Array1, Array2};
use safetensors::{Dtype, SafeTensors};

use super::{HIDDEN_DIM, MAX_WINDOW_VECTORS, OUTPUT_LAYERS, Precision, rotation::rotate};
use crate::acoustic::{
    ModelDefect, ModelError,
    onnx::{GraphBuilder, Value, make_int_attribute, make_ints_attribute},
};

pub const HEAD_COUNT: i64 = 8;
/// The tanh approximation of GELU: nearly twice as fast as the erf form, and within 0.001 of it.
const GELU: &str = "ms.FastGelu";

type Result<T> = std::result::Result<T, ModelError>;

/// Returns the serialized graph. Its input is `[1, MEL_BAND_COUNT, frames]`; its output concatenates the
/// layer-normalized, still rotated, [`OUTPUT_LAYERS`].
pub fn build_encoder_graph(weights: &[u8], precision: Precision) -> Result<Vec<u8>> {
    let mut builder = WhisperGraphBuilder::new(weights, precision)?;
    let mut residual = builder.add_embedding(MAX_WINDOW_VECTORS)?;
    let mut outputs = Vec::new();
    for layer in 1..=OUTPUT_LAYERS[OUTPUT_LAYERS.len() - 1] {
        let name = format!("encoder.layers.{}", layer - 1);
        residual = builder.add_self_attention(&name, residual)?;
        residual = builder.add_feed_forward(&name, residual)?;
        if OUTPUT_LAYERS.contains(&layer) {
            outputs.push(builder.add_layer_norm(residual));
        }
    }
    let output = builder.graph.add_node("Concat", &outputs, &[make_int_attribute("axis", 2)]);
    Ok(builder.graph.finish("whisper-base encoder", output))
}

fn make_weights_error(cause: impl Into<ModelDefect>) -> ModelError {
    ModelError::damaged("model.safetensors", cause)
}

/// An affine layer. `weights` has shape `[outputs, inputs]`.
pub struct Linear {
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

pub fn rotate_rows(matrix: &mut Array2<f32>) {
    for mut row in matrix.rows_mut() {
        let mut values = row.to_vec();
        rotate(&mut values);
        row.assign(&Array1::from(values));
    }
}

/// Adds Whisper's layers to an ONNX graph, with the residual stream in the rotated basis.
pub struct WhisperGraphBuilder<'a> {
    pub graph: GraphBuilder,
    weights: SafeTensors<'a>,
    precision: Precision,
}

impl<'a> WhisperGraphBuilder<'a> {
    pub fn new(weights: &'a [u8], precision: Precision) -> Result<Self> {
        let weights = SafeTensors::deserialize(weights).map_err(make_weights_error)?;
        Ok(WhisperGraphBuilder { graph: GraphBuilder::default(), weights, precision })
    }

    /// Loads the tensor `model.{name}`, flattening all dimensions after the first.
    pub fn load_matrix(&self, name: &str) -> Result<Array2<f32>> {
        let tensor = self.weights.tensor(&format!("model.{name}")).map_err(make_weights_error)?;
        if tensor.dtype() != Dtype::F32 {
            return Err(make_weights_error(ModelDefect::TensorType { tensor: name.to_owned() }));
        }
        let values: Vec<f32> = bytemuck::pod_collect_to_vec(tensor.data());
        let row_count = tensor.shape()[0];
        Array2::from_shape_vec((row_count, values.len() / row_count), values).map_err(make_weights_error)
    }

    fn load_vector(&self, name: &str) -> Result<Array1<f32>> {
        Ok(self.load_matrix(name)?.column(0).to_owned())
    }

    fn load_linear(&self, name: &str) -> Result<Linear> {
        let weights = self.load_matrix(&format!("{name}.weight"))?;
        let has_bias = !name.ends_with("k_proj");
        let bias =
            if has_bias { self.load_vector(&format!("{name}.bias"))? } else { Array1::zeros(HIDDEN_DIM) };
        Ok(Linear { weights, bias })
    }

    pub fn load_input_projection(&self, name: &str, norm: &str) -> Result<Linear> {
        self.fold_layer_norm(self.load_linear(name)?, norm)
    }

    /// Folds the gain and bias of the layer norm `norm`, and the rotation, into a layer that reads the
    /// residual stream.
    pub fn fold_layer_norm(&self, mut layer: Linear, norm: &str) -> Result<Linear> {
        layer.bias += &layer.weights.dot(&self.load_vector(&format!("{norm}.bias"))?);
        layer.weights *= &self.load_vector(&format!("{norm}.weight"))?;
        rotate_rows(&mut layer.weights);
        Ok(layer)
    }

    /// Loads a layer that writes to the residual stream, and rotates its output.
    pub fn load_output_projection(&self, name: &str) -> Result<Linear> {
        let Linear { weights, bias } = self.load_linear(name)?;
        let (mut weights, mut bias) = (weights.reversed_axes(), bias.to_vec());
        rotate_rows(&mut weights);
        rotate(&mut bias);
        Ok(Linear { weights: weights.reversed_axes(), bias: bias.into() })
    }

    /// Adds the graph input, both convolutions, the positional embedding and the rotation.
    pub fn add_embedding(&mut self, max_positions: usize) -> Result<Value> {
        let mut x = self.graph.add_input();
        x = self.graph.add_node("Transpose", &[x], &[make_ints_attribute("perm", &[0, 2, 1])]);
        // The first layer is cheap, and int8 quantization would lose spectral detail.
        x = self.add_convolution("encoder.conv1", 1, Precision::Float, x)?;
        x = self.add_convolution("encoder.conv2", 2, self.precision, x)?;

        let table =
            self.load_matrix("encoder.embed_positions.weight")?.into_iter().take(max_positions * HIDDEN_DIM);
        let table = self.graph.add_constant(&[max_positions, HIDDEN_DIM], table);
        let length = self.graph.add_node(
            "Shape",
            &[x],
            &[make_int_attribute("start", 1), make_int_attribute("end", 2)],
        );
        let zero = self.graph.add_vector(&[0i64]);
        let positions = self.graph.add_node("Slice", &[table, zero, length], &[]);
        x = self.graph.add_node("Add", &[x, positions], &[]);

        let mut rotation = Array2::eye(HIDDEN_DIM);
        rotate_rows(&mut rotation);
        let rotation = self.graph.add_constant(&[HIDDEN_DIM, HIDDEN_DIM], rotation);
        Ok(self.graph.add_node("MatMul", &[x, rotation], &[]))
    }

    /// A convolution of kernel size 3, as a matrix product over spliced frames (im2col), followed by GELU.
    fn add_convolution(&mut self, name: &str, stride: i64, precision: Precision, x: Value) -> Result<Value> {
        let ends = [-2, -1, i64::MAX];
        let Linear { weights, bias } = self.load_linear(name)?;
        let channels = weights.ncols() / ends.len();
        let weights = Array2::from_shape_fn(weights.dim(), |(output, input)| {
            weights[[output, input % channels * ends.len() + input / channels]]
        });
        let [padding, time_axis, stride] =
            [&[0, 1, 0, 0, 1, 0][..], &[1], &[stride]].map(|values| self.graph.add_vector(values));
        let padded = self.graph.add_node("Pad", &[x, padding], &[]);
        let neighbours = (0..).zip(ends).map(|(start, end)| {
            let [start, end] = [start, end].map(|bound| self.graph.add_vector(&[bound]));
            self.graph.add_node("Slice", &[padded, start, end, time_axis, stride], &[])
        });
        let neighbours: Vec<Value> = neighbours.collect();
        let x = self.graph.add_node("Concat", &neighbours, &[make_int_attribute("axis", 2)]);
        let x = self.add_affine_with_precision(precision, x, &Linear { weights, bias });
        Ok(self.graph.add_node(GELU, &[x], &[]))
    }

    /// Layer norm without gain or bias. ONNX Runtime's `LayerNormalization` takes twice as long as these
    /// nodes.
    pub fn add_layer_norm(&mut self, x: Value) -> Value {
        let (graph, channel_axis) = (&mut self.graph, [make_ints_attribute("axes", &[2])]);
        let mean = graph.add_node("ReduceMean", &[x], &channel_axis);
        let centred = graph.add_node("Sub", &[x, mean], &[]);
        let squares = graph.add_node("Mul", &[centred, centred], &[]);
        let variance =
            [graph.add_node("ReduceMean", &[squares], &channel_axis), graph.add_vector(&[1e-5f32])];
        let variance = graph.add_node("Add", &variance, &[]);
        let deviation = graph.add_node("Sqrt", &[variance], &[]);
        self.divide_frames(centred, deviation)
    }

    /// Multiplies by the reciprocal, which is faster than a broadcast division.
    fn divide_frames(&mut self, x: Value, divisors: Value) -> Value {
        let factors = self.graph.add_node("Reciprocal", &[divisors], &[]);
        self.graph.add_node("Mul", &[x, factors], &[])
    }

    pub fn add_self_attention(&mut self, layer: &str, residual: Value) -> Result<Value> {
        let x = self.add_layer_norm(residual);
        let mut inputs = Vec::new();
        for projection_name in ["q", "k", "v"] {
            let norm = format!("{layer}.self_attn_layer_norm");
            let projection =
                self.load_input_projection(&format!("{layer}.self_attn.{projection_name}_proj"), &norm)?;
            inputs.push(self.add_affine(x, &projection));
        }
        let x = self.graph.add_node(
            "ms.MultiHeadAttention",
            &inputs,
            &[make_int_attribute("num_heads", HEAD_COUNT)],
        );
        let x = self.add_affine(x, &self.load_output_projection(&format!("{layer}.self_attn.out_proj"))?);
        Ok(self.graph.add_node("Add", &[residual, x], &[]))
    }

    pub fn add_feed_forward(&mut self, layer: &str, residual: Value) -> Result<Value> {
        let x = self.add_layer_norm(residual);
        let x = self.add_affine(
            x,
            &self.load_input_projection(&format!("{layer}.fc1"), &format!("{layer}.final_layer_norm"))?,
        );
        let x = self.graph.add_node(GELU, &[x], &[]);
        let output = self.load_output_projection(&format!("{layer}.fc2"))?;
        let x = match self.precision {
            Precision::Float => self.add_affine(x, &output),
            // A few frames have outlier activations here, so each frame is scaled separately.
            Precision::Int8 => {
                let frame_max = self.graph.add_node("ReduceMax", &[x], &[make_ints_attribute("axes", &[2])]);
                let min_scale = self.graph.add_vector(&[0.5f32]);
                let scale = self.graph.add_node("Max", &[frame_max, min_scale], &[]);
                let x = self.divide_frames(x, scale);
                let x =
                    self.add_affine(x, &Linear { weights: output.weights, bias: Array1::zeros(HIDDEN_DIM) });
                let x = self.graph.add_node("Mul", &[x, scale], &[]);
                let bias = self.graph.add_vector(&output.bias.to_vec());
                self.graph.add_node("Add", &[x, bias], &[])
            }
        };
        Ok(self.graph.add_node("Add", &[residual, x], &[]))
    }

    pub fn add_affine(&mut self, x: Value, layer: &Linear) -> Value {
        self.add_affine_with_precision(self.precision, x, layer)
    }

    fn add_affine_with_precision(&mut self, precision: Precision, x: Value, layer: &Linear) -> Value {
        let (weights, bias) = (layer.weights.t(), self.graph.add_vector(&layer.bias.to_vec()));
        match precision {
            Precision::Float => {
                let weights = self.graph.add_constant(weights.shape(), weights.iter().copied());
                let product = self.graph.add_node("MatMul", &[x, weights], &[]);
                self.graph.add_node("Add", &[product, bias], &[])
            }
            Precision::Int8 => self.graph.add_quantized_affine(x, weights, bias),
        }
    }
}
