//! The Viterbi beam search decoder. Time and memory are linear in the number of frames.

#[cfg(test)]
mod tests;
mod token_passing;

use self::token_passing::ViterbiDecoder;
use super::STATES_PER_PHONE;

/// A weighted graph of left-to-right HMMs with self-loops, and of non-emitting (epsilon) nodes.
#[derive(Default)]
pub struct DecodingGraph {
    nodes: Vec<Node>,
}

struct Node {
    kind: NodeKind,
    arcs: Vec<(u32, f32)>,
    /// Infinite unless this is a final node. Only epsilon nodes can be final.
    final_cost: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum NodeKind {
    Epsilon,
    GatedEpsilon,
    /// An HMM with fewer than [`STATES_PER_PHONE`] states uses the slots from `first_substate` onwards.
    Hmm {
        first_substate: u8,
        emissions: [u16; STATES_PER_PHONE],
    },
}

/// Pruning thresholds: a path whose cost exceeds the best by more than the beam is dropped.
#[derive(Clone, Copy)]
pub struct BeamWidths {
    pub emitting: f32,
    /// Narrower, because epsilon nodes have a large fan-out.
    pub epsilon: f32,
}

/// One traversal of an HMM on the best path. It ends where the next segment starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathSegment {
    pub node: usize,
    /// The start frame of each state. Slots that a shorter HMM does not use have zero duration.
    pub start_frames: [usize; STATES_PER_PHONE],
}

impl DecodingGraph {
    /// The first node added is the start node, and must be an epsilon node.
    pub fn add_epsilon_node(&mut self) -> usize {
        self.add_node(NodeKind::Epsilon)
    }

    /// Adds an epsilon node that can be traversed only before the frames flagged in `open_gates`.
    pub fn add_gated_node(&mut self) -> usize {
        self.add_node(NodeKind::GatedEpsilon)
    }

    /// Adds an HMM with one state per emission ID (pdf-id). `emissions` has 1 to [`STATES_PER_PHONE`]
    /// entries.
    pub fn add_hmm(&mut self, emissions: &[usize]) -> usize {
        let first_substate = STATES_PER_PHONE - emissions.len();
        let emissions =
            std::array::from_fn(|substate| emissions[substate.saturating_sub(first_substate)] as u16);
        self.add_node(NodeKind::Hmm { first_substate: first_substate as u8, emissions })
    }

    fn add_node(&mut self, kind: NodeKind) -> usize {
        self.nodes.push(Node { kind, arcs: Vec::new(), final_cost: f32::INFINITY });
        self.nodes.len() - 1
    }

    /// `cost` must be non-negative.
    pub fn add_arc(&mut self, from: usize, to: usize, cost: f32) {
        self.nodes[from].arcs.push((to as u32, cost));
    }

    pub fn set_final_cost(&mut self, node: usize, cost: f32) {
        self.nodes[node].final_cost = cost;
    }

    /// Returns the best path and its end frame. `open_gates` has one flag per frame, and
    /// `acoustic_cost(frame, emission)` is called at most once per pair. If no surviving path reaches a final
    /// node, returns the completed HMMs of the best partial path.
    pub fn decode(
        &self,
        open_gates: &[bool],
        beam: BeamWidths,
        mut acoustic_cost: impl FnMut(usize, usize) -> f32,
    ) -> (Vec<PathSegment>, usize) {
        let mut decoder = ViterbiDecoder::new(self);
        let emissions = self.nodes.iter().flat_map(|node| match node.kind {
            NodeKind::Hmm { emissions, .. } => emissions,
            _ => [0; STATES_PER_PHONE],
        });
        let mut cost_cache = vec![(usize::MAX, 0.0); emissions.max().map_or(0, usize::from) + 1];
        for (frame, &is_open) in open_gates.iter().enumerate() {
            decoder.propagate_tokens(frame as u32, beam.epsilon, is_open);
            let best_cost = decoder.add_acoustic_costs(|emission| {
                if cost_cache[emission].0 != frame {
                    cost_cache[emission] = (frame, acoustic_cost(frame, emission));
                }
                cost_cache[emission].1
            });
            decoder.prune(best_cost, beam.emitting);
        }
        decoder.finish(open_gates.len())
    }
}
