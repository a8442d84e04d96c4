use rand::prelude::*;

use super::*;

const NO_BEAM: BeamWidths = BeamWidths { emitting: f32::MAX, epsilon: f32::MAX };

/// A node and a state index within its HMM.
type State = (usize, usize);
/// Whether gated nodes are open before a frame, and the frame's acoustic cost per emission ID.
type Frame = (bool, [f32; 8]);

/// Returns the cost and state sequence of the best path from `(node, substate)`, by exhaustive search.
fn search_exhaustively(
    graph: &DecodingGraph,
    frames: &[Frame],
    (node, substate): State,
) -> (f32, Vec<State>) {
    let current = &graph.nodes[node];
    let select_best = |a: (f32, Vec<State>), b: (f32, Vec<State>)| if b.0 < a.0 { b } else { a };
    let follow_arcs = |frames: &[Frame]| {
        let candidates = current.arcs.iter().map(|&(next, arc_cost)| {
            let substate = match graph.nodes[next as usize].kind {
                NodeKind::Hmm { first_substate, .. } => first_substate.into(),
                _ => 0,
            };
            let (cost, path) = search_exhaustively(graph, frames, (next as usize, substate));
            (cost + arc_cost, path)
        });
        candidates.fold(
            (if frames.is_empty() { current.final_cost } else { f32::INFINITY }, Vec::new()),
            select_best,
        )
    };
    match (current.kind, frames) {
        (NodeKind::Hmm { .. }, []) | (NodeKind::GatedEpsilon, [(false, _), ..]) => {
            (f32::INFINITY, Vec::new())
        }
        (NodeKind::Hmm { emissions, .. }, [(_, costs), remaining @ ..]) => {
            let advanced = if substate + 1 < STATES_PER_PHONE {
                search_exhaustively(graph, remaining, (node, substate + 1))
            } else {
                follow_arcs(remaining)
            };
            let (cost, path) = select_best(search_exhaustively(graph, remaining, (node, substate)), advanced);
            (cost + costs[usize::from(emissions[substate])], [vec![(node, substate)], path].concat())
        }
        _ => follow_arcs(frames),
    }
}

fn expand_to_states((segments, end): (Vec<PathSegment>, usize)) -> Vec<State> {
    let state = |frame| {
        let segment = segments[segments.partition_point(|segment| segment.start_frames[0] <= frame) - 1];
        (segment.node, segment.start_frames.partition_point(|&start| start <= frame) - 1)
    };
    (0..end).map(state).collect()
}

#[test]
fn decoder_matches_exhaustive_search() {
    let mut compared_count = 0;
    for seed in 0..600 {
        let mut rng = StdRng::seed_from_u64(seed);
        let mut graph = DecodingGraph::default();
        let node_emissions: [&[usize]; 8] = [&[], &[0], &[1, 2, 3], &[], &[], &[4, 5], &[6], &[]];
        for (node, emissions) in node_emissions.into_iter().enumerate() {
            match emissions {
                [] if node == 3 => graph.add_gated_node(),
                [] => graph.add_epsilon_node(),
                _ => graph.add_hmm(emissions),
            };
        }
        for (from, to) in itertools::iproduct!(0..8, 0..8) {
            let emits = !node_emissions[from].is_empty() || !node_emissions[to].is_empty();
            if (from < to || emits && from != to) && rng.random_bool(0.3) {
                graph.add_arc(from, to, rng.random());
            }
        }
        graph.set_final_cost(4, rng.random());
        graph.set_final_cost(7, rng.random());
        let frames: Vec<Frame> = (0..rng.random_range(1..7)).map(|_| rng.random()).collect();
        let (cost, path) = search_exhaustively(&graph, &frames, (0, 0));
        if cost.is_finite() {
            let open_gates: Vec<bool> = frames.iter().map(|frame| frame.0).collect();
            let decoded = graph.decode(&open_gates, NO_BEAM, |frame, emission| frames[frame].1[emission]);
            assert_eq!(expand_to_states(decoded), path, "seed {seed}");
            compared_count += 1;
        }
    }
    assert!(compared_count > 200);
}

/// Decodes a linear graph in which each HMM matches six frames. The graph has no final node.
fn decode_linear_graph(frame_count: usize) -> (Vec<PathSegment>, usize) {
    let mut graph = DecodingGraph::default();
    graph.add_epsilon_node();
    for hmm_index in 0..20_000 {
        graph.add_hmm(&[0, 1, 2].map(|substate| (STATES_PER_PHONE * hmm_index + substate) % 60));
        graph.add_arc(hmm_index, hmm_index + 1, 0.0);
    }
    let beam = BeamWidths { emitting: 20.0, epsilon: 20.0 };
    graph.decode(&vec![true; frame_count], beam, |frame, emission| f32::from(emission != frame / 2 % 60))
}

#[test]
fn traceback_survives_compaction_and_excludes_incomplete_hmm() {
    let (segments, end) = decode_linear_graph(6 * 19_000 + 3);
    let make_segment = |hmm_index: usize| PathSegment {
        node: hmm_index + 1,
        start_frames: [0, 2, 4].map(|frame| 6 * hmm_index + frame),
    };
    assert!(segments.into_iter().eq((0..19_000).map(make_segment)));
    assert_eq!(end, 6 * 19_000);
}
