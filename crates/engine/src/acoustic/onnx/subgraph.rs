//! Subgraph extraction from a third-party ONNX model.

use std::collections::HashSet;

use prost::{DecodeError, Message, bytes::Bytes};

use super::{Node, OperatorSet, ValueInfo};

/// Nodes and initializers stay encoded, which preserves unknown protobuf fields.
#[derive(Message)]
struct OpaqueGraph {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    nodes: Vec<Bytes>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    initializers: Vec<Bytes>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct OpaqueModel {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, required, tag = "7")]
    graph: OpaqueGraph,
    #[prost(message, repeated, tag = "8")]
    operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
struct TensorName {
    #[prost(string, tag = "8")]
    name: String,
}

/// Extracts the subgraph that computes `outputs` from the intermediate tensor `input`, or from the model's
/// inputs if it is `None`. The named tensors must be `f32`.
pub fn extract_subgraph(model: Bytes, input: Option<&str>, outputs: &[&str]) -> Result<Vec<u8>, DecodeError> {
    let mut model = OpaqueModel::decode(model)?;
    let graph = &mut model.graph;
    let mut required_tensors: HashSet<String> = outputs.iter().map(ToString::to_string).collect();
    // Nodes are topologically sorted, so one reverse pass finds all dependencies.
    for encoded in std::mem::take(&mut graph.nodes).into_iter().rev() {
        let node = Node::decode(&encoded[..])?;
        if node.outputs.iter().any(|name| required_tensors.contains(name) && Some(name.as_str()) != input) {
            required_tensors.extend(node.inputs);
            graph.nodes.push(encoded);
        }
    }
    graph.nodes.reverse();
    for encoded in std::mem::take(&mut graph.initializers) {
        if required_tensors.contains(&TensorName::decode(&encoded[..])?.name) {
            graph.initializers.push(encoded);
        }
    }
    graph.inputs.retain(|info| required_tensors.contains(&info.name));
    graph.inputs.extend(input.map(ValueInfo::new_f32));
    graph.outputs = outputs.iter().map(ValueInfo::new_f32).collect();
    Ok(model.encode_to_vec())
}
