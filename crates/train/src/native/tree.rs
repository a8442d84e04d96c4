//! Phonetic decision trees for state tying (Young, Odell and Woodland, 1994): one tree per HMM state
//! position of each phone, split by questions about the left and right context.

use std::collections::BTreeMap;

use accentor_engine::{
    decoder::{STATES_PER_PHONE, StateTying, Triphone, UNIT_COUNT, get_unit_index},
    text::{Phone, parse_pronunciation},
};

use super::gaussian::GaussianStats;

/// The phone classes of the context questions. Each single phone, and silence, is also a question.
const PHONE_CLASSES: &str = "IY IH EH AE AA AO UH UW AH ER EY AY OY OW AW, IY IH EH AE EY, IY IH, IY EY AY OY Y, IY Y, \
    IY IH EY AY OY Y, EH AE EY, AE AW AY AA, AA AO AY AW OY, AA AO AH OW, UW UH OW AW W, UW UH OW AO OY W, UW W, AO OW OY, \
    IH AH EH UH, AH IH, ER R, L W, L OW AO W, L R W Y, L R ER W, M N NG, M N, N NG, P B T D K G, P T K, B D G, P B, T D, K G, \
    K G NG, P B M, P B M F V, P B M F V W, F V, F TH, TH DH, V DH, T D N, T D N S Z, T D N S Z TH DH L, S Z, \
    S Z SH ZH CH JH, SH ZH CH JH, SH ZH CH JH Y, CH JH, F TH S SH, F TH S SH HH, V DH Z ZH, F V TH DH S Z SH ZH, \
    P T K CH F TH S SH HH, B D G JH V DH Z ZH, P B T D K G CH JH F V TH DH S Z SH ZH, M N NG L R W Y";
/// The minimum occupancy of a leaf, and the minimum log likelihood gain of a split.
const MIN_LEAF_FRAMES: f64 = 150.0;
const MIN_SPLIT_GAIN: f64 = 150.0;

/// Gaussian statistics for each triphone and HMM state position.
pub type TreeStats = BTreeMap<(Triphone, usize), GaussianStats>;

#[derive(Clone, Copy)]
struct ContextQuestion {
    is_left_context: bool,
    /// One bit per unit.
    class_mask: u64,
}

impl ContextQuestion {
    fn get_context_unit(is_left_context: bool, triphone: Triphone) -> usize {
        get_unit_index(if is_left_context { triphone.left } else { triphone.right })
    }

    fn matches_context(self, triphone: Triphone) -> bool {
        self.class_mask >> Self::get_context_unit(self.is_left_context, triphone) & 1 == 1
    }
}

/// The roots come first. A split node has a question and the index of its "no" child, which "yes" follows.
/// Nodes are in creation order, so any prefix is a smaller forest.
pub struct DecisionForest(Vec<Option<(ContextQuestion, usize)>>);

const ROOT_COUNT: usize = Phone::COUNT * STATES_PER_PHONE;

type NodeStats<'a> = Vec<(Triphone, &'a GaussianStats)>;

impl DecisionForest {
    /// Splits greedily by likelihood gain, until there are `leaf_count` leaves or no split meets
    /// the thresholds.
    pub fn build(tree_stats: &TreeStats, leaf_count: usize) -> Self {
        let classes: Vec<u64> =
            (PHONE_CLASSES.split(',').map(|class| parse_pronunciation(class).expect("classes are ARPAbet")))
                .map(|class| class.iter().map(|stressed_phone| 1 << stressed_phone.phone.index()).sum())
                .chain((0..UNIT_COUNT).map(|unit| 1 << unit))
                .collect();
        let mut node_stats: Vec<NodeStats> = vec![Vec::new(); ROOT_COUNT];
        for (&(triphone, hmm_position), stats) in tree_stats {
            node_stats[triphone.phone.index() * STATES_PER_PHONE + hmm_position].push((triphone, stats));
        }
        let mut best_splits: Vec<_> =
            node_stats.iter().map(|node_stats| find_best_split(node_stats, &classes)).collect();
        let mut nodes = vec![None; ROOT_COUNT];
        for _ in ROOT_COUNT..leaf_count {
            let candidates =
                best_splits.iter().enumerate().filter_map(|(node, split)| Some((node, (*split)?)));
            let Some((node, (_, question))) = candidates.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
                break;
            };
            nodes[node] = Some((question, nodes.len()));
            best_splits[node] = None;
            let (yes, no) = std::mem::take(&mut node_stats[node])
                .into_iter()
                .partition(|&(triphone, _)| question.matches_context(triphone));
            for child in [no, yes] {
                best_splits.push(find_best_split(&child, &classes));
                node_stats.push(child);
                nodes.push(None);
            }
        }
        DecisionForest(nodes)
    }

    /// The state tying given by the forest when it had `leaf_count` leaves. Each phone's state
    /// IDs are contiguous.
    pub fn prune_to_tying(&self, leaf_count: usize) -> StateTying {
        let get_split = |node: usize| {
            self.0[node].filter(|&(_, child)| child < ROOT_COUNT + 2 * (leaf_count - ROOT_COUNT))
        };
        let mut state_ids = vec![0; self.0.len()];
        let (mut stack, mut id_counter): (Vec<usize>, _) = ((0..ROOT_COUNT).rev().collect(), 0..);
        while let Some(node) = stack.pop() {
            match get_split(node) {
                Some((_, child)) => stack.extend([child, child + 1]),
                None => state_ids[node] = id_counter.next().expect("the counter is unbounded"),
            }
        }
        StateTying::new(|triphone, hmm_position| {
            let mut node = triphone.phone.index() * STATES_PER_PHONE + hmm_position;
            while let Some((question, child)) = get_split(node) {
                node = child + usize::from(question.matches_context(triphone));
            }
            state_ids[node]
        })
    }
}

fn find_best_split(node_stats: &NodeStats, classes: &[u64]) -> Option<(f64, ContextQuestion)> {
    let mut parent_stats = GaussianStats::default();
    node_stats.iter().for_each(|(_, stats)| parent_stats.merge(stats));
    let mut best = None;
    for is_left_context in [true, false] {
        let mut stats_by_context = vec![GaussianStats::default(); UNIT_COUNT];
        node_stats.iter().for_each(|&(triphone, stats)| {
            stats_by_context[ContextQuestion::get_context_unit(is_left_context, triphone)].merge(stats)
        });
        for &class_mask in classes {
            let mut child_stats = [GaussianStats::default(), GaussianStats::default()];
            stats_by_context
                .iter()
                .enumerate()
                .for_each(|(unit, stats)| child_stats[(class_mask >> unit & 1) as usize].merge(stats));
            let gain = child_stats.iter().map(GaussianStats::compute_log_likelihood).sum::<f64>()
                - parent_stats.compute_log_likelihood();
            if child_stats.iter().all(|child| child.count >= MIN_LEAF_FRAMES)
                && gain > best.map_or(MIN_SPLIT_GAIN, |(gain, _)| gain)
            {
                best = Some((gain, ContextQuestion { is_left_context, class_mask }));
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unseen_context_backs_off_to_its_phone_class() {
        let make_triphone = |left| Triphone { left: Some(left), phone: Phone::AE, right: None };
        let mut tree_stats = TreeStats::new();
        for (left, value) in
            [(Phone::M, 1.0), (Phone::NG, 1.0), (Phone::S, -1.0), (Phone::T, -1.0), (Phone::L, -1.0)]
        {
            (0..400).for_each(|_| {
                tree_stats.entry((make_triphone(left), 0)).or_default().accumulate(&[value; 40])
            });
        }
        let forest = DecisionForest::build(&tree_stats, 1000);
        let get_state =
            |leaf_count, left| forest.prune_to_tying(leaf_count).get_state(make_triphone(left), 0);
        assert_eq!(forest.prune_to_tying(1000).state_count(), ROOT_COUNT + 2, "one split, and silence");
        assert_eq!(get_state(1000, Phone::N), get_state(1000, Phone::M));
        assert_ne!(get_state(1000, Phone::N), get_state(1000, Phone::S));
        assert_eq!(get_state(ROOT_COUNT, Phone::N), get_state(ROOT_COUNT, Phone::S));
    }
}
