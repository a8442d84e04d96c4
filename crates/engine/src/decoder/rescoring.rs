//! Local Viterbi rescoring of competing phone hypotheses, which gives the GOP log-likelihood ratios.

use std::ops::Range;

use super::{AlignedPhone, LexicalModel, STATES_PER_PHONE, Triphone};
use crate::{
    acoustic::{DensePosteriors, NegLogProb},
    text::Phone,
};

/// How far the rescoring window extends into an adjacent pause.
const MAX_PAUSE_EXTENSION_FRAMES: usize = 14;

/// Realigns a window for each competitor: the phone and the two nearest HMM states of each neighbour. Forced
/// alignment compresses a phone that was not spoken, so its own frames alone would be misleading.
pub struct LocalRescorer<'a> {
    model: &'a LexicalModel,
    posteriors: &'a DensePosteriors,
    left_neighbour: Option<Triphone>,
    right_neighbour: Option<Triphone>,
    /// The rescoring window.
    pub frames: Range<usize>,
    canonical_cost: f32,
}

impl<'a> LocalRescorer<'a> {
    /// Prepares to rescore `phones[index]`. `phones` holds all read phones, in order, of an utterance of
    /// `frame_count` frames.
    pub fn new(
        model: &'a LexicalModel,
        posteriors: &'a DensePosteriors,
        phones: &[&AlignedPhone],
        index: usize,
        frame_count: usize,
    ) -> Self {
        let canonical = phones[index];
        let (previous, next) =
            (index.checked_sub(1).map(|index| phones[index]), phones.get(index + 1).copied());
        let left_neighbour = previous.filter(|phone| {
            canonical.triphone.left.is_some() && phone.frames().end == canonical.frames().start
        });
        let right_neighbour = next.filter(|phone| {
            canonical.triphone.right.is_some() && phone.frames().start == canonical.frames().end
        });
        let start = left_neighbour.map_or_else(
            || {
                canonical
                    .frames()
                    .start
                    .saturating_sub(MAX_PAUSE_EXTENSION_FRAMES)
                    .max(previous.map_or(0, |phone| phone.frames().end))
            },
            |phone| phone.state_boundaries[1],
        );
        let end = right_neighbour.map_or_else(
            || {
                (canonical.frames().end + MAX_PAUSE_EXTENSION_FRAMES)
                    .min(next.map_or(frame_count, |phone| phone.frames().start))
            },
            |phone| phone.state_boundaries[STATES_PER_PHONE - 1],
        );
        let [left_neighbour, right_neighbour] =
            [left_neighbour, right_neighbour].map(|phone| phone.map(|phone| phone.triphone));
        let mut rescorer = LocalRescorer {
            model,
            posteriors,
            left_neighbour,
            right_neighbour,
            frames: start..end,
            canonical_cost: 0.0,
        };
        rescorer.canonical_cost = rescorer.compute_viterbi_cost(&[canonical.stressed_phone.phone]);
        rescorer
    }

    /// Returns the log-likelihood ratio of `competitor` against the canonical phone, in nats. An empty
    /// `competitor` is a deletion. The result is negative infinity if the window has too few frames for it.
    pub fn compute_llr(&self, competitor: &[Phone]) -> f32 {
        self.canonical_cost - self.compute_viterbi_cost(competitor)
    }

    fn compute_viterbi_cost(&self, hypothesis: &[Phone]) -> f32 {
        // Costs are integer `NegLogProb` steps, which are faster to compare than floats.
        const INFINITE_COST: i32 = i32::MAX / 2;
        let mut states: Vec<(usize, i32, i32)> = (self.build_senone_sequence(hypothesis).into_iter())
            .map(|senone| (senone, self.model.priors[senone].to_steps(), INFINITE_COST))
            .collect();
        // Silence at either end is optional. In the first frame, a state is entered from its predecessor's
        // cost.
        if self.left_neighbour.is_none() {
            states[0].2 = 0;
        }
        let mut entry_cost = 0;
        for frame in self.frames.clone() {
            let posteriors = self.posteriors.get_frame(frame);
            let mut predecessor_cost = std::mem::replace(&mut entry_cost, INFINITE_COST);
            for (senone, prior_cost, cost) in &mut states {
                // The negative log scaled likelihood of a hybrid HMM: -log(posterior / prior).
                let acoustic_cost = posteriors[*senone].to_steps() - *prior_cost;
                predecessor_cost = std::mem::replace(cost, predecessor_cost.min(*cost) + acoustic_cost);
            }
        }
        let final_states = states.iter().rev().take(1 + usize::from(self.right_neighbour.is_none()));
        let min_cost = final_states.map(|state| state.2).min().filter(|&cost| cost < INFINITE_COST / 2);
        min_cost.map_or(f32::INFINITY, |steps| steps as f32 * NegLogProb::NATS_PER_STEP)
    }

    /// Returns the senone sequence of the window, with the neighbours' contexts updated for `hypothesis`.
    fn build_senone_sequence(&self, hypothesis: &[Phone]) -> Vec<usize> {
        let tying = &self.model.tying;
        let [left, right] = [self.left_neighbour, self.right_neighbour]
            .map(|triphone| triphone.map(|triphone| triphone.phone));
        let mut states = Vec::with_capacity(4 * STATES_PER_PHONE);
        match self.left_neighbour {
            Some(left_neighbour) => {
                let left_neighbour =
                    Triphone { right: hypothesis.first().copied().or(right), ..left_neighbour };
                states
                    .extend((1..STATES_PER_PHONE).map(|substate| tying.get_state(left_neighbour, substate)));
            }
            None => states.push(tying.silence_state()),
        }
        for (index, &phone) in hypothesis.iter().enumerate() {
            let left = hypothesis[..index].last().copied().or(left);
            let triphone = Triphone { left, phone, right: hypothesis.get(index + 1).copied().or(right) };
            states.extend((0..STATES_PER_PHONE).map(|substate| tying.get_state(triphone, substate)));
        }
        match self.right_neighbour {
            Some(right_neighbour) => {
                let right_neighbour =
                    Triphone { left: hypothesis.last().copied().or(left), ..right_neighbour };
                states.extend(
                    (0..STATES_PER_PHONE - 1).map(|substate| tying.get_state(right_neighbour, substate)),
                );
            }
            None => states.push(tying.silence_state()),
        }
        states.into_iter().map(|state| self.model.get_senone(state)).collect()
    }
}
