//! Builds the ASR encoder and decoder ONNX graphs from Whisper's published weights.

use half::f16;
use ndarray::{Array1, Array2, Axis};

use super::{ENCODER_POSITIONS, HEAD_DIM, LAYER_COUNT};
use crate::acoustic::{
    ModelError, Precision,
    encoder::{
        HIDDEN_DIM,
        graph::{HEAD_COUNT, Linear, WhisperGraphBuilder, rotate_rows},
    },
    onnx::{Value, make_int_attribute, make_ints_attribute},
};

type Result<T> = std::result::Result<T, ModelError>;

/// Builds the graph from 30 s of log-mel input to each decoder layer's cross-attention keys and values.
/// Output shape: `[2 * LAYER_COUNT, HEAD_COUNT, ENCODER_POSITIONS, HEAD_DIM]`.
pub fn build_asr_encoder_graph(weights: &[u8]) -> Result<Vec<u8>> {
    let mut builder = WhisperGraphBuilder::new(weights, Precision::Int8)?;
    let mut residual = builder.add_embedding(ENCODER_POSITIONS)?;
    for layer in (0..LAYER_COUNT).map(|layer| format!("encoder.layers.{layer}")) {
        residual = builder.add_self_attention(&layer, residual)?;
        residual = builder.add_feed_forward(&layer, residual)?;
    }
    let encoder_output = builder.add_layer_norm(residual);
    let head_shape = builder.graph.add_vector(&[1, -1, HEAD_COUNT, HEAD_DIM as i64]);
    let mut outputs = Vec::new();
    for (layer, projection_name) in itertools::iproduct!(0..LAYER_COUNT, ["k", "v"]) {
        let name = format!("decoder.layers.{layer}.encoder_attn.{projection_name}_proj");
        let x =
            builder.add_affine(encoder_output, &builder.load_input_projection(&name, "encoder.layer_norm")?);
        let x = builder.graph.add_node("Reshape", &[x, head_shape], &[]);
        outputs.push(builder.graph.add_node(
            "Transpose",
            &[x],
            &[make_ints_attribute("perm", &[0, 2, 1, 3])],
        ));
    }
    let output = builder.graph.add_node("Concat", &outputs, &[make_int_attribute("axis", 0)]);
    Ok(builder.graph.finish("whisper-base listener", output))
}

/// Builds one decoder step. Its vocabulary is the Whisper IDs `tokens`, renumbered by their index there.
///
/// Inputs: the token, its position, `2 * LAYER_COUNT` cross-attention tensors, and as many self-attention
/// KV cache tensors. Output: this token's keys and values, followed by the next token's logits.
pub fn build_asr_decoder_graph(weights: &[u8], tokens: &[usize]) -> Result<Vec<u8>> {
    let mut builder = WhisperGraphBuilder::new(weights, Precision::Int8)?;
    let embeddings = builder.load_matrix("decoder.embed_tokens.weight")?.select(Axis(0), tokens);
    let positions = builder.load_matrix("decoder.embed_positions.weight")?;
    let embedded = [embeddings.clone(), positions].map(|table| add_embedding_lookup(&mut builder, table));
    let mut residual = builder.graph.add_node("Add", &embedded, &[]);
    let mut add_kv_inputs =
        || [(); LAYER_COUNT].map(|()| [builder.graph.add_input(), builder.graph.add_input()]);
    let (cross_kv, past_kv) = (add_kv_inputs(), add_kv_inputs());

    let mut outputs = Vec::new();
    for (index, (cross_kv, past_kv)) in cross_kv.into_iter().zip(past_kv).enumerate() {
        let layer = format!("decoder.layers.{index}");
        let (self_attention, x) = (format!("{layer}.self_attn"), builder.add_layer_norm(residual));
        let new_kv = [
            add_projection(&mut builder, &self_attention, "k", x)?,
            add_projection(&mut builder, &self_attention, "v", x)?,
        ];
        outputs.extend(new_kv);
        let self_kv = [0, 1].map(|i| {
            builder.graph.add_node("Concat", &[past_kv[i], new_kv[i]], &[make_int_attribute("axis", 1)])
        });
        residual = add_attention(&mut builder, &self_attention, residual, self_kv)?;
        residual = add_attention(&mut builder, &format!("{layer}.encoder_attn"), residual, cross_kv)?;
        residual = builder.add_feed_forward(&layer, residual)?;
    }
    let output_projection = Linear { weights: embeddings, bias: Array1::zeros(tokens.len()) };
    let x = builder.add_layer_norm(residual);
    outputs.push(builder.add_affine(x, &builder.fold_layer_norm(output_projection, "decoder.layer_norm")?));
    let output = builder.graph.add_node("Concat", &outputs, &[make_int_attribute("axis", 2)]);
    Ok(builder.graph.finish("whisper-base writer", output))
}

/// Declares the next graph input as an index, and gathers that row of the rotated `table`.
fn add_embedding_lookup(builder: &mut WhisperGraphBuilder, mut table: Array2<f32>) -> Value {
    const ONNX_FLOAT: i64 = 1;
    const ONNX_INT64: i64 = 7;
    rotate_rows(&mut table);
    let graph = &mut builder.graph;
    let row_index = graph.add_input();
    let row_index = graph.add_node("Cast", &[row_index], &[make_int_attribute("to", ONNX_INT64)]);
    let table =
        graph.add_constant(&[table.nrows(), HIDDEN_DIM], table.iter().map(|&value| f16::from_f32(value)));
    let row = graph.add_node("Gather", &[table, row_index], &[]);
    graph.add_node("Cast", &[row], &[make_int_attribute("to", ONNX_FLOAT)])
}

fn add_projection(
    builder: &mut WhisperGraphBuilder,
    attention: &str,
    projection_name: &str,
    x: Value,
) -> Result<Value> {
    let layer = builder.load_input_projection(
        &format!("{attention}.{projection_name}_proj"),
        &format!("{attention}_layer_norm"),
    )?;
    Ok(builder.add_affine(x, &layer))
}

fn add_attention(
    builder: &mut WhisperGraphBuilder,
    attention: &str,
    residual: Value,
    [keys, values]: [Value; 2],
) -> Result<Value> {
    let x = builder.add_layer_norm(residual);
    let query = add_projection(builder, attention, "q", x)?;
    let x = builder.graph.add_node(
        "ms.MultiHeadAttention",
        &[query, keys, values],
        &[make_int_attribute("num_heads", HEAD_COUNT)],
    );
    let x = builder.add_affine(x, &builder.load_output_projection(&format!("{attention}.out_proj"))?);
    Ok(builder.graph.add_node("Add", &[residual, x], &[]))
}
