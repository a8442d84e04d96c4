//! A back-off n-gram language model stored as a flat trie.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub const NGRAM_ORDER: usize = 8;
/// Costs are negative log probabilities, quantized with this many steps per nat to fit in one byte.
pub const COST_PER_NAT: f32 = 12.0;

/// The model state: for each length `n`, the trie node of the last `n` symbols, if it exists.
pub(super) type NGramState = [Option<u32>; NGRAM_ORDER];

/// Nodes in breadth-first order, siblings sorted by symbol. Node 0 is the empty history.
#[derive(Default, Serialize, Deserialize)]
pub struct NGramModel {
    symbols: Vec<u16>,
    child_counts: Vec<u16>,
    costs: Vec<u8>,
    back_off_costs: Vec<i8>,
    #[serde(skip)]
    first_children: OnceLock<Vec<u32>>,
}

impl NGramModel {
    pub(super) const EMPTY_HISTORY: NGramState = {
        let mut history = [None; NGRAM_ORDER];
        history[0] = Some(0);
        history
    };

    /// Adds the next node in breadth-first order.
    pub fn push(&mut self, symbol: u16, child_count: u16, probability: f32, back_off_weight: f32) {
        let quantize_cost = |factor: f32| (-factor.ln() * COST_PER_NAT).round();
        self.symbols.push(symbol);
        self.child_counts.push(child_count);
        self.costs.push(quantize_cost(probability) as u8);
        self.back_off_costs.push(quantize_cost(back_off_weight) as i8);
    }

    fn find_child(&self, node: usize, symbol: u16) -> Option<usize> {
        let first_children = self.first_children.get_or_init(|| {
            let starts = self.child_counts.iter().scan(1, |next, &count| {
                *next += u32::from(count);
                Some(*next - u32::from(count))
            });
            starts.collect()
        });
        let first = first_children[node] as usize;
        let siblings = &self.symbols[first..first + usize::from(self.child_counts[node])];
        Some(first + siblings.binary_search(&symbol).ok()?)
    }

    /// Returns the cost of `symbol` after `history`, backing off as needed, and the next history.
    pub(super) fn score_symbol(&self, history: &NGramState, symbol: u16) -> (i32, NGramState) {
        let (mut cost, mut is_found, mut next_history) = (0, false, Self::EMPTY_HISTORY);
        for length in (0..NGRAM_ORDER).rev() {
            let Some(node) = history[length].map(|node| node as usize) else { continue };
            let child = self.find_child(node, symbol);
            if !is_found {
                cost += child.map_or(self.back_off_costs[node].into(), |child| i32::from(self.costs[child]));
                is_found = child.is_some();
            }
            if let Some(slot) = next_history.get_mut(length + 1) {
                *slot = child.map(|child| child as u32);
            }
        }
        (cost, next_history)
    }
}
