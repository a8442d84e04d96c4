//! Frame-synchronous token passing: the decoder's active set, beam pruning and traceback.

use std::hint::select_unpredictable;

use super::{DecodingGraph, Node, NodeKind, PathSegment, STATES_PER_PHONE};

const NO_INDEX: u32 = u32::MAX;

/// The traceback information of the best path into one HMM state.
#[derive(Clone, Copy)]
struct Traceback {
    /// The index in `history` of the last completed HMM.
    backpointer: u32,
    start_frames: [u32; STATES_PER_PHONE],
}

/// An HMM with at least one state inside the beam.
struct ActiveHmm {
    node: u32,
    emissions: [u16; STATES_PER_PHONE],
    /// Relative to the best state of the previous frame.
    costs: [f32; STATES_PER_PHONE],
    tracebacks: [Traceback; STATES_PER_PHONE],
}

/// A hypothesis in transit between two HMMs.
#[derive(Clone, Copy)]
struct Token {
    node: u32,
    cost: f32,
    backpointer: u32,
}

pub(super) struct ViterbiDecoder<'a> {
    nodes: &'a [Node],
    active_hmms: Vec<ActiveHmm>,
    /// The best token at each epsilon node reached in this frame.
    epsilon_tokens: Vec<Token>,
    /// For each node, its index in `active_hmms` or `epsilon_tokens`.
    slots: Vec<u32>,
    token_queue: Vec<Token>,
    /// The traceback arena: completed HMMs, each with its node.
    history: Vec<(u32, Traceback)>,
    history_limit: usize,
}

impl<'a> ViterbiDecoder<'a> {
    pub fn new(graph: &'a DecodingGraph) -> Self {
        ViterbiDecoder {
            nodes: &graph.nodes,
            active_hmms: Vec::new(),
            epsilon_tokens: Vec::new(),
            slots: vec![NO_INDEX; graph.nodes.len()],
            token_queue: Vec::new(),
            history: Vec::new(),
            history_limit: 1 << 16,
        }
    }

    /// Takes the transitions into `frame`, within HMMs and along epsilon arcs, keeping each state's best
    /// path.
    pub fn propagate_tokens(&mut self, frame: u32, epsilon_beam: f32, are_gates_open: bool) {
        self.epsilon_tokens.drain(..).for_each(|token| self.slots[token.node as usize] = NO_INDEX);
        if frame == 0 {
            self.relax_token(
                Token { node: 0, cost: 0.0, backpointer: NO_INDEX },
                frame,
                epsilon_beam,
                are_gates_open,
            );
        }
        for ActiveHmm { node, costs, tracebacks, .. } in &mut self.active_hmms {
            if costs[STATES_PER_PHONE - 1].is_finite() {
                self.token_queue.push(Token {
                    node: *node,
                    cost: costs[STATES_PER_PHONE - 1],
                    backpointer: self.history.len() as u32,
                });
                self.history.push((*node, tracebacks[STATES_PER_PHONE - 1]));
            }
            for substate in (1..STATES_PER_PHONE).rev() {
                let advances = costs[substate - 1] <= costs[substate];
                let (predecessor, current) = (tracebacks[substate - 1], &mut tracebacks[substate]);
                current.backpointer =
                    select_unpredictable(advances, predecessor.backpointer, current.backpointer);
                for (index, start) in current.start_frames[..=substate].iter_mut().enumerate() {
                    let new_start = if index < substate { predecessor.start_frames[index] } else { frame };
                    *start = select_unpredictable(advances, new_start, *start);
                }
                costs[substate] = select_unpredictable(advances, costs[substate - 1], costs[substate]);
            }
        }
        // Epsilon closure: the queue grows as epsilon nodes are reached.
        let mut queue_index = 0;
        while let Some(&Token { node, cost, backpointer }) = self.token_queue.get(queue_index) {
            queue_index += 1;
            for &(node, arc_cost) in &self.nodes[node as usize].arcs {
                self.relax_token(
                    Token { node, cost: cost + arc_cost, backpointer },
                    frame,
                    epsilon_beam,
                    are_gates_open,
                );
            }
        }
        self.token_queue.clear();
    }

    #[inline(always)]
    fn relax_token(&mut self, token: Token, frame: u32, epsilon_beam: f32, are_gates_open: bool) {
        let slot = &mut self.slots[token.node as usize];
        match self.nodes[token.node as usize].kind {
            NodeKind::Hmm { first_substate, emissions } => {
                let traceback =
                    Traceback { backpointer: token.backpointer, start_frames: [frame; STATES_PER_PHONE] };
                if *slot == NO_INDEX {
                    *slot = self.active_hmms.len() as u32;
                    let costs = [f32::INFINITY; STATES_PER_PHONE];
                    self.active_hmms.push(ActiveHmm {
                        node: token.node,
                        emissions,
                        costs,
                        tracebacks: [traceback; STATES_PER_PHONE],
                    });
                }
                let (hmm, substate) = (&mut self.active_hmms[*slot as usize], usize::from(first_substate));
                if token.cost < hmm.costs[substate] {
                    (hmm.costs[substate], hmm.tracebacks[substate]) = (token.cost, traceback);
                }
            }
            NodeKind::GatedEpsilon if !are_gates_open => {}
            _ if token.cost > epsilon_beam => {}
            _ => {
                match self.epsilon_tokens.get_mut(*slot as usize) {
                    Some(existing) if existing.cost <= token.cost => return,
                    Some(existing) => *existing = token,
                    None => {
                        *slot = self.epsilon_tokens.len() as u32;
                        self.epsilon_tokens.push(token);
                    }
                }
                self.token_queue.push(token);
            }
        }
    }

    /// Adds the frame's acoustic cost to each active state, and returns the best total cost.
    pub fn add_acoustic_costs(&mut self, mut acoustic_cost: impl FnMut(usize) -> f32) -> f32 {
        let mut best_cost = f32::INFINITY;
        for hmm in &mut self.active_hmms {
            for (total, emission) in hmm.costs.iter_mut().zip(hmm.emissions) {
                if total.is_finite() {
                    *total += acoustic_cost(usize::from(emission));
                    best_cost = if *total < best_cost { *total } else { best_cost };
                }
            }
        }
        best_cost
    }

    /// Drops the states outside `beam`, and makes the remaining costs relative to `best_cost`.
    pub fn prune(&mut self, best_cost: f32, beam: f32) {
        let mut live_count = 0;
        self.active_hmms.retain_mut(|hmm| {
            hmm.costs =
                hmm.costs.map(|cost| if cost - best_cost <= beam { cost - best_cost } else { f32::INFINITY });
            let is_live = hmm.costs.iter().fold(false, |any_live, &cost| any_live | (cost <= beam));
            self.slots[hmm.node as usize] = if is_live { live_count } else { NO_INDEX };
            live_count += u32::from(is_live);
            is_live
        });
        if self.history.len() > self.history_limit {
            self.compact_history();
        }
    }

    /// Garbage-collects the history entries that no active state can reach (mark and compact).
    fn compact_history(&mut self) {
        let mut new_indices = vec![NO_INDEX; self.history.len()];
        for traceback in self.active_hmms.iter().flat_map(|hmm| &hmm.tracebacks) {
            let mut backpointer = traceback.backpointer;
            while backpointer != NO_INDEX && new_indices[backpointer as usize] == NO_INDEX {
                new_indices[backpointer as usize] = 0;
                backpointer = self.history[backpointer as usize].1.backpointer;
            }
        }
        let mut live_count = 0;
        for index in 0..new_indices.len() {
            if new_indices[index] != NO_INDEX {
                let (node, mut traceback) = self.history[index];
                traceback.backpointer =
                    new_indices.get(traceback.backpointer as usize).copied().unwrap_or(NO_INDEX);
                self.history[live_count] = (node, traceback);
                new_indices[index] = live_count as u32;
                live_count += 1;
            }
        }
        self.history.truncate(live_count);
        self.history_limit = self.history_limit.max(4 * live_count);
        for traceback in self.active_hmms.iter_mut().flat_map(|hmm| &mut hmm.tracebacks) {
            traceback.backpointer =
                new_indices.get(traceback.backpointer as usize).copied().unwrap_or(NO_INDEX);
        }
    }

    /// Traces back from the best final node, or from the best active state if no final node is reached.
    pub fn finish(mut self, frame_count: usize) -> (Vec<PathSegment>, usize) {
        let states = self.active_hmms.iter().flat_map(|hmm| hmm.costs.into_iter().zip(hmm.tracebacks));
        let best_partial = states
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, traceback)| (traceback.backpointer, traceback.start_frames[0] as usize));
        self.propagate_tokens(frame_count as u32, f32::INFINITY, true);
        let final_tokens = self
            .epsilon_tokens
            .iter()
            .map(|token| (token.cost + self.nodes[token.node as usize].final_cost, token.backpointer));
        let best_final = final_tokens.filter(|(cost, _)| cost.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
        let (last, end) = best_final
            .map(|(_, backpointer)| (backpointer, frame_count))
            .or(best_partial)
            .unwrap_or((NO_INDEX, 0));
        let get_history_entry = |index: u32| self.history.get(index as usize);
        let mut segments: Vec<PathSegment> =
            std::iter::successors(get_history_entry(last), |(_, traceback)| {
                get_history_entry(traceback.backpointer)
            })
            .map(|(node, traceback)| PathSegment {
                node: *node as usize,
                start_frames: traceback.start_frames.map(|frame| frame as usize),
            })
            .collect();
        segments.reverse();
        (segments, end)
    }
}
