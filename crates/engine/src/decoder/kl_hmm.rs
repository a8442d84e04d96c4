//! The lexical model, which relates tied HMM states to senones: Kullback-Leibler HMM (KL-HMM) or
//! deterministic.
//!
//! In a KL-HMM each state holds a categorical distribution `y` over the senones, estimated on native speech.
//! The local score of a frame with posteriors `z` is `KL(z || y) = sum z[d] * ln(z[d] / y[d])`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Alignment, MiscueCosts, PhoneDistances, StateTying, UNIT_COUNT, get_unit_index};
use crate::{
    acoustic::{DensePosteriors, ModelDefect, NegLogProb, SparseFrame},
    stats::mean,
    text::Transcript,
};

/// How a tied state's local score is computed from the senone posteriors `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexicalModelKind {
    /// The decision trees map the state to one senone `j`, as in a hybrid HMM. The local score is `-log
    /// z[j]`.
    Deterministic,
    /// The state has a learned distribution `y`. The local score is `KL(z || y)`.
    KlHmm,
}

/// A strict forced alignment and the phone distances along it.
#[derive(Clone, Debug)]
pub struct ScoredAlignment {
    pub alignment: Alignment,
    pub distances: PhoneDistances,
}

/// The parameters of both kinds of lexical model, over one state tying.
#[derive(Clone, Serialize, Deserialize)]
pub struct LexicalModel {
    pub tying: StateTying,
    /// The deterministic model: the senone of each tied state.
    pub state_to_senone: Vec<u16>,
    /// The KL-HMM's state distributions, row-major. Shape: `[states, senones]`.
    pub distributions: Vec<NegLogProb>,
    /// The prior of each senone in native speech.
    pub priors: Vec<NegLogProb>,
    /// The senone range of each phone, then of silence.
    pub unit_senones: Vec<Range<usize>>,
}

impl LexicalModel {
    /// Deserializes a postcard file and validates its table sizes and indices.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelDefect> {
        let model: Self = postcard::from_bytes(bytes)?;
        let (state_count, senone_count) = (model.tying.state_count(), model.senone_count());
        let is_consistent = model.tying.is_consistent()
            && model.state_to_senone.len() == state_count
            && model.state_to_senone.iter().all(|&senone| usize::from(senone) < senone_count)
            && model.distributions.len() == state_count * senone_count
            && model.unit_senones.len() == UNIT_COUNT
            && model.unit_senones.iter().all(|range| range.start < range.end && range.end <= senone_count);
        is_consistent.then_some(model).ok_or(ModelDefect::InconsistentTables)
    }

    pub fn senone_count(&self) -> usize {
        self.priors.len()
    }

    /// Senones from this index upwards are silence.
    pub fn first_silence_senone(&self) -> usize {
        self.unit_senones[get_unit_index(None)].start
    }

    /// Returns the senone of the tied state `state` in the deterministic model.
    pub fn get_senone(&self, state: usize) -> usize {
        usize::from(self.state_to_senone[state])
    }

    /// Returns the KL-HMM local score of `frame` in the tied state `state`, in nats.
    pub fn compute_kl_divergence(&self, frame: &SparseFrame, state: usize) -> f32 {
        let expected = &self.distributions[state * self.senone_count()..][..self.senone_count()];
        frame.compute_kl_divergence(expected).max(0.0)
    }

    /// Aligns `transcript` with `frames` under the KL-HMM. Miscues are allowed only with `miscue_costs`.
    pub fn align(
        &self,
        transcript: &Transcript,
        frames: &[SparseFrame],
        miscue_costs: Option<MiscueCosts>,
    ) -> Alignment {
        Alignment::decode(transcript, &self.tying, miscue_costs, frames.len(), |frame, state| {
            self.compute_kl_divergence(&frames[frame], state)
        })
    }

    /// Returns the local score in nats. `dense` and `sparse` must be the same frame.
    pub fn compute_local_score(
        &self,
        kind: LexicalModelKind,
        dense: &[NegLogProb],
        sparse: &SparseFrame,
        state: usize,
    ) -> f32 {
        match kind {
            LexicalModelKind::Deterministic => dense[self.get_senone(state)].to_nats(),
            LexicalModelKind::KlHmm => self.compute_kl_divergence(sparse, state),
        }
    }

    /// Strict forced alignment, as in the published method: every word is read once, in order. `sparse` must
    /// be derived from `dense`.
    pub fn force_align(
        &self,
        kind: LexicalModelKind,
        transcript: &Transcript,
        dense: &DensePosteriors,
        sparse: &[SparseFrame],
    ) -> ScoredAlignment {
        let score = |frame: usize, state: usize| {
            self.compute_local_score(kind, dense.get_frame(frame), &sparse[frame], state)
        };
        let alignment = Alignment::decode(transcript, &self.tying, None, sparse.len(), score);
        let distances = PhoneDistances::measure(alignment.read_words(), |phone| {
            mean(
                phone
                    .iter_frame_states()
                    .map(|(frame, substate)| score(frame, self.tying.get_state(phone.triphone, substate))),
            )
        });
        ScoredAlignment { alignment, distances }
    }

    /// Sums the senone posteriors of `frame` per phone, with silence last.
    pub fn compute_unit_posteriors(&self, frame: &[NegLogProb]) -> [f32; UNIT_COUNT] {
        std::array::from_fn(|unit| NegLogProb::sum_probabilities(&frame[self.unit_senones[unit].clone()]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        decoder::STATES_PER_PHONE,
        text::{Accent, Phone},
    };

    #[test]
    fn both_kinds_align_phones_with_expected_local_scores() {
        // Each state has its own senone, with a negative log probability of 1 nat.
        let tying = StateTying::new_monophone();
        let senone_count = tying.state_count();
        let make_peaked_distribution = |peak: usize, nats: f32| {
            (0..senone_count)
                .map(move |senone| NegLogProb::from_nats(if senone == peak { nats } else { 20.0 }))
        };
        let model = LexicalModel {
            tying,
            state_to_senone: (0..senone_count as u16).collect(),
            distributions: (0..senone_count).flat_map(|state| make_peaked_distribution(state, 1.0)).collect(),
            priors: make_peaked_distribution(0, 0.0).collect(),
            unit_senones: Vec::new(),
        };
        let spoken = itertools::iproduct!([(Phone::S, 0.5), (Phone::IY, 2.0)], 0..STATES_PER_PHONE, 0..2);
        let frames = spoken.flat_map(|((phone, nats), substate, _)| {
            make_peaked_distribution(phone.index() * STATES_PER_PHONE + substate, nats)
        });
        let dense = DensePosteriors::new(senone_count, frames.collect());
        let transcript = Transcript::parse("see", Accent::American).unwrap();
        for (kind, expected) in
            [(LexicalModelKind::Deterministic, [0.5, 2.0]), (LexicalModelKind::KlHmm, [1.0, 1.0])]
        {
            let result = model.force_align(kind, &transcript, &dense, &dense.to_sparse());
            assert!(result.alignment.phones().map(|phone| phone.frames()).eq([0..6, 6..12]));
            assert_eq!(result.distances.iter_phones().count(), 2);
            assert!(
                result.distances.iter_phones().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
                "{kind:?}"
            );
        }
    }
}
