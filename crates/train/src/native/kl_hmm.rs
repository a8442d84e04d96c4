//! Estimates the KL-HMM's state distributions from the native MLP's senone posteriors.

use accentor_engine::{
    acoustic::{DensePosteriors, NegLogProb},
    decoder::{LexicalModel, STATES_PER_PHONE, StateTying, Triphone, UNIT_COUNT, get_unit_index},
    text::Phone,
};
use ndarray::{Array1, Array2, Axis};

use super::bootstrap::{FrameLabels, get_tied_state};

/// Each state is smoothed towards its phone's distribution with this many pseudo-frames, so that a rare
/// state is not overconfident.
const PHONE_PRIOR_FRAMES: f32 = 8.0;
/// Bounds the cost of any senone, so that one outlier frame cannot dominate a phone's score.
const PROBABILITY_FLOOR: f32 = 2e-6;

/// Posterior sums, `[states, senones]`. A state's mean posterior is the `y` that minimises `KL(z || y)`.
pub struct KlHmmAccumulator(Array2<f32>);

impl KlHmmAccumulator {
    pub fn new(state_tying: &StateTying, senone_tying: &StateTying) -> Self {
        KlHmmAccumulator(Array2::zeros((state_tying.state_count(), senone_tying.state_count())))
    }

    pub fn accumulate(
        &mut self,
        state_tying: &StateTying,
        labels: &FrameLabels,
        posteriors: &DensePosteriors,
    ) {
        for (frame, &label) in labels.iter().enumerate() {
            let sums =
                self.0.row_mut(get_tied_state(state_tying, label)).into_slice().expect("rows are contiguous");
            sums.iter_mut()
                .zip(posteriors.get_frame(frame))
                .for_each(|(sum, neg_log_prob)| *sum += neg_log_prob.to_probability());
        }
    }

    pub fn estimate_model(&self, state_tying: &StateTying, senone_tying: &StateTying) -> LexicalModel {
        let mut senone_of_state = vec![senone_tying.silence_state() as u16; state_tying.state_count()];
        let mut unit_of_state = vec![get_unit_index(None); state_tying.state_count()];
        let mut unit_senones = vec![senone_tying.silence_state()..senone_tying.state_count(); UNIT_COUNT];
        let units = || Phone::ALL.into_iter().map(Some).chain([None]);
        for phone in Phone::ALL {
            let (mut first, mut last) = (usize::MAX, 0);
            for (left, right, hmm_position) in itertools::iproduct!(units(), units(), 0..STATES_PER_PHONE) {
                let [state, senone] = [state_tying, senone_tying]
                    .map(|tying| tying.get_state(Triphone { left, phone, right }, hmm_position));
                (senone_of_state[state], unit_of_state[state]) = (senone as u16, phone.index());
                (first, last) = (first.min(senone), last.max(senone));
            }
            unit_senones[phone.index()] = first..last + 1;
        }

        let mut unit_sums = Array2::from_elem((UNIT_COUNT, senone_tying.state_count()), 1e-6);
        for (sums, &unit) in self.0.rows().into_iter().zip(&unit_of_state) {
            unit_sums.row_mut(unit).scaled_add(1.0, &sums);
        }
        let normalise = |sums: Array1<f32>| {
            let total = sums.sum();
            sums.into_iter().map(move |sum| NegLogProb::from_nats(-(sum / total + PROBABILITY_FLOOR).ln()))
        };
        let distributions = self.0.rows().into_iter().zip(&unit_of_state).flat_map(|(sums, &unit)| {
            normalise(&sums + &unit_sums.row(unit) * (PHONE_PRIOR_FRAMES / unit_sums.row(unit).sum()))
        });
        LexicalModel {
            tying: state_tying.clone(),
            state_to_senone: senone_of_state,
            distributions: distributions.collect(),
            priors: normalise(unit_sums.sum_axis(Axis(0))).collect(),
            unit_senones,
        }
    }
}
