//! ONNX export of trained networks, with 8-bit quantisation, which runs two to three times as fast as f32.

use accentor_engine::acoustic::onnx::{GraphBuilder, Value};

use super::{Layer, Network};

#[derive(Clone, Copy)]
pub enum OutputActivation {
    Linear,
    /// Log-softmax over groups of this many outputs.
    LogSoftmax(usize),
}

/// Exports an ensemble that averages the outputs of `networks`. Its inputs are `[rows, features]` and, if
/// the networks have context layers, the mixing matrix of those rows.
pub fn to_onnx(name: &str, networks: &[Network], output: OutputActivation) -> Vec<u8> {
    let mut graph = GraphBuilder::default();
    let rows = graph.add_input();
    let mut mixing = None;
    let outputs: Vec<Value> =
        networks.iter().map(|network| add_network(&mut graph, network, rows, &mut mixing)).collect();
    let mut x = if let [only] = outputs[..] { only } else { graph.add_node("Mean", &outputs, &[]) };
    if let OutputActivation::LogSoftmax(group_size) = output {
        x = add_reshape(&mut graph, x, group_size);
        x = graph.add_node("LogSoftmax", &[x], &[]);
    }
    graph.finish(name, x)
}

/// Exports `network`, which was trained on probabilities, behind a softmax, so that the graph takes logits.
pub fn to_onnx_after_softmax(name: &str, network: &Network) -> Vec<u8> {
    let mut graph = GraphBuilder::default();
    let logits = graph.add_input();
    let probabilities = graph.add_node("Softmax", &[logits], &[]);
    let output = add_network(&mut graph, network, probabilities, &mut None);
    graph.finish(name, output)
}

fn add_reshape(graph: &mut GraphBuilder, x: Value, width: usize) -> Value {
    let shape = graph.add_vector(&[-1, width as i64]);
    graph.add_node("Reshape", &[x, shape], &[])
}

fn add_network(
    graph: &mut GraphBuilder,
    network: &Network,
    rows: Value,
    mixing: &mut Option<Value>,
) -> Value {
    let (mean, scale) = (graph.add_vector(&network.mean), graph.add_vector(&network.scale));
    let mut x = graph.add_node("Sub", &[rows, mean], &[]);
    x = graph.add_node("Mul", &[x, scale], &[]);
    for layout in &network.layers {
        let (weights, biases) = network.get_weights_and_biases(layout);
        let biases = graph.add_vector(&biases.to_vec());
        let mut y = x;
        if let Layer::Context(_) = layout.layer {
            let mixing = *mixing.get_or_insert_with(|| graph.add_input());
            y = graph.add_node("MatMul", &[mixing, y], &[]);
            y = add_reshape(graph, y, layout.input_size);
        }
        y = graph.add_quantized_affine(y, weights, biases);
        if !matches!(layout.layer, Layer::Output(_)) {
            y = graph.add_node("Relu", &[y], &[]);
        }
        x = if let Layer::Context(_) = layout.layer { graph.add_node("Add", &[x, y], &[]) } else { y };
    }
    x
}

#[cfg(test)]
mod tests {
    use accentor_engine::acoustic::{ModelSource, OnnxModel};
    use ndarray::{Array2, Axis, s};
    use rand::prelude::*;

    use super::*;
    use crate::neural::{Batch, Dropout, network::tests::build_test_network};

    #[test]
    fn onnx_output_matches_forward_pass() {
        let ((first, rows, [_, mixing]), (second, ..)) = (build_test_network(1), build_test_network(2));
        let rows = rows.slice(s![2.., ..]).to_owned();
        let networks = [first, second];
        let [a, b] = networks.each_ref().map(|network| {
            let batch = Batch { rows: rows.clone(), mixings: vec![mixing.clone()] };
            network.forward(batch, Dropout::default(), &mut SmallRng::seed_from_u64(0)).0
        });
        let mean = (a + b) / 2.0;
        let pairs = mean.to_shape((6, 2)).unwrap().to_owned();
        let log_softmax = &pairs - &pairs.exp().sum_axis(Axis(1)).ln().insert_axis(Axis(1));
        for (output, expected) in
            [(OutputActivation::Linear, mean), (OutputActivation::LogSoftmax(2), log_softmax)]
        {
            let model =
                OnnxModel::open("test", ModelSource::Bytes(to_onnx("test", &networks, output).into()), 1)
                    .unwrap();
            let actual: Array2<f32> =
                model.run(&[rows.view().into_dyn(), mixing.view().into_dyn()], expected.ncols()).unwrap();
            assert!((actual - expected).iter().all(|difference| difference.abs() < 3e-2));
        }
    }
}
