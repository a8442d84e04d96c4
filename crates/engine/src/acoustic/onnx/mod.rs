//! A minimal ONNX graph writer. Protobuf field numbers follow onnx.proto.

mod subgraph;

use half::f16;
use ndarray::{ArrayView2, Axis};
use prost::Message;

pub use self::subgraph::extract_subgraph;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, optional, tag = "7")]
    graph: Option<GraphProto>,
    #[prost(message, repeated, tag = "8")]
    operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(string, tag = "1")]
    domain: String,
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    outputs: Vec<String>,
    #[prost(string, tag = "4")]
    operator: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    domain: String,
}

/// An ONNX node attribute.
#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

pub fn make_int_attribute(name: &str, value: i64) -> Attribute {
    Attribute { name: name.into(), int: Some(value), ints: Vec::new(), kind: 2 }
}

pub fn make_ints_attribute(name: &str, values: &[i64]) -> Attribute {
    Attribute { name: name.into(), int: None, ints: values.to_vec(), kind: 7 }
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    dimensions: Vec<i64>,
    #[prost(int32, tag = "2")]
    element_type: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "vec", tag = "9")]
    data: Vec<u8>,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    value_type: Option<ValueType>,
}

impl ValueInfo {
    fn new_f32(name: impl ToString) -> Self {
        let tensor = Some(TensorType { element_type: f32::TYPE });
        ValueInfo { name: name.to_string(), value_type: Some(ValueType { tensor }) }
    }
}

#[derive(Message)]
struct ValueType {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    element_type: i32,
}

/// A Rust type that is an ONNX tensor element type.
pub trait TensorElement: bytemuck::Pod {
    /// The `TensorProto.DataType` code.
    const TYPE: i32;
}

macro_rules! elements {
    ($($rust:ty = $code:literal),+) => { $(impl TensorElement for $rust { const TYPE: i32 = $code; })+ };
}

elements!(f32 = 1, i8 = 3, i64 = 7, f16 = 10);

const MICROSOFT_DOMAIN: &str = "com.microsoft";

/// A handle to a tensor in a graph.
#[derive(Clone, Copy)]
pub struct Value(Option<usize>);

impl Value {
    /// An omitted optional input.
    pub const ABSENT: Value = Value(None);

    fn to_name(self) -> String {
        self.0.map_or_else(String::new, |index| format!("v{index}"))
    }
}

/// Builds an ONNX model node by node.
#[derive(Default)]
pub struct GraphBuilder {
    graph: GraphProto,
    value_count: usize,
}

impl GraphBuilder {
    fn allocate_value(&mut self) -> Value {
        self.value_count += 1;
        Value(Some(self.value_count))
    }

    /// Declares the next graph input: an `f32` tensor of any shape.
    pub fn add_input(&mut self) -> Value {
        let value = self.allocate_value();
        self.graph.inputs.push(ValueInfo::new_f32(value.to_name()));
        value
    }

    /// Adds an initializer. `data` is row-major and must fill `shape`.
    pub fn add_constant<T: TensorElement>(
        &mut self,
        shape: &[usize],
        data: impl IntoIterator<Item = T>,
    ) -> Value {
        let data: Vec<T> = data.into_iter().collect();
        assert_eq!(shape.iter().product::<usize>(), data.len());
        let value = self.allocate_value();
        self.graph.initializers.push(Tensor {
            dimensions: shape.iter().map(|&size| size as i64).collect(),
            element_type: T::TYPE,
            name: value.to_name(),
            data: bytemuck::cast_slice(&data).to_vec(),
        });
        value
    }

    /// Adds a one-dimensional initializer.
    pub fn add_vector<T: TensorElement>(&mut self, data: &[T]) -> Value {
        self.add_constant(&[data.len()], data.iter().copied())
    }

    /// Adds a node and returns its output. The prefix `ms.` in `operator` selects the `com.microsoft` domain.
    pub fn add_node(&mut self, operator: &str, inputs: &[Value], attributes: &[Attribute]) -> Value {
        let (domain, operator) =
            operator.strip_prefix("ms.").map_or(("", operator), |name| (MICROSOFT_DOMAIN, name));
        let output = self.allocate_value();
        self.graph.nodes.push(Node {
            inputs: inputs.iter().map(|input| input.to_name()).collect(),
            outputs: vec![output.to_name()],
            operator: operator.into(),
            attributes: attributes.to_vec(),
            domain: domain.into(),
        });
        output
    }

    /// Adds `x · weights + bias` in int8, with a dynamic scale for `x` and a scale per column of `weights`.
    /// `weights` has shape `[inputs, outputs]`.
    pub fn add_quantized_affine(&mut self, x: Value, weights: ArrayView2<f32>, bias: Value) -> Value {
        // Weights use 7 bits: AVX2 accumulates pairs of products in 16 bits, which would saturate with 8.
        const MAX_QUANTIZED_WEIGHT: f32 = 63.0;
        let scales =
            weights.fold_axis(Axis(0), f32::MIN_POSITIVE, |a, w| a.max(w.abs() / MAX_QUANTIZED_WEIGHT));
        let quantized_weights = (&weights / &scales).mapv(|level| level.round() as i8);
        let quantized_weights = self.add_constant(weights.shape(), quantized_weights.iter().copied());
        let scales = self.add_vector(&scales.to_vec());
        self.add_node("ms.DynamicQuantizeMatMul", &[x, quantized_weights, scales, Value::ABSENT, bias], &[])
    }

    /// Declares `output` as the graph output and serializes the model to `.onnx` bytes.
    pub fn finish(mut self, name: &str, output: Value) -> Vec<u8> {
        self.graph.name = name.into();
        self.graph.outputs.push(ValueInfo::new_f32(output.to_name()));
        let operator_sets = [("", 17), (MICROSOFT_DOMAIN, 1)]
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version });
        ModelProto { ir_version: 8, graph: Some(self.graph), operator_sets: operator_sets.into() }
            .encode_to_vec()
    }
}
