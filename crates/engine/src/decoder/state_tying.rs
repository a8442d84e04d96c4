//! Triphone state tying (Kaldi's context dependency): maps each state of each triphone to a tied state.

use serde::{Deserialize, Serialize};

use crate::text::Phone;

/// Emitting states in a phone's left-to-right HMM.
pub const STATES_PER_PHONE: usize = 3;
/// The number of phones, plus one for silence.
pub const UNIT_COUNT: usize = Phone::COUNT + 1;

/// A phone, or `None` for silence.
pub type Unit = Option<Phone>;

/// Returns the index of `unit` in `0..UNIT_COUNT`. Silence is last.
pub fn get_unit_index(unit: Unit) -> usize {
    unit.map_or(Phone::COUNT, Phone::index)
}

/// A phone with its left and right context, which may cross word boundaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Triphone {
    pub left: Unit,
    pub phone: Phone,
    pub right: Unit,
}

/// A lookup table of tied states for all triphones, including unseen ones. Silence is the last state.
#[derive(Clone, Serialize, Deserialize)]
pub struct StateTying {
    table: Vec<u16>,
    state_count: usize,
}

impl StateTying {
    /// Tabulates `get_tied_state(triphone, substate)`, and appends the silence state.
    pub fn new(get_tied_state: impl Fn(Triphone, usize) -> usize) -> Self {
        let iter_units = || Phone::ALL.into_iter().map(Some).chain([None]);
        let table: Vec<u16> =
            itertools::iproduct!(Phone::ALL, iter_units(), iter_units(), 0..STATES_PER_PHONE)
                .map(|(phone, left, right, substate)| {
                    get_tied_state(Triphone { left, phone, right }, substate) as u16
                })
                .collect();
        let state_count = table.iter().max().map_or(0, |&last| usize::from(last)) + 2;
        StateTying { table, state_count }
    }

    /// Creates a monophone (context-independent) tying.
    pub fn new_monophone() -> Self {
        StateTying::new(|triphone, substate| triphone.phone.index() * STATES_PER_PHONE + substate)
    }

    /// Returns the tied state of `triphone` at `substate`, which is in `0..STATES_PER_PHONE`.
    pub fn get_state(&self, triphone: Triphone, substate: usize) -> usize {
        let context = (triphone.phone.index() * UNIT_COUNT + get_unit_index(triphone.left)) * UNIT_COUNT
            + get_unit_index(triphone.right);
        usize::from(self.table[context * STATES_PER_PHONE + substate])
    }

    pub fn state_count(&self) -> usize {
        self.state_count
    }

    pub fn silence_state(&self) -> usize {
        self.state_count - 1
    }

    pub(super) fn is_consistent(&self) -> bool {
        self.table.len() == Phone::COUNT * UNIT_COUNT * UNIT_COUNT * STATES_PER_PHONE
            // The last state is reserved for silence.
            && self.table.iter().all(|&state| usize::from(state) + 1 < self.state_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phone_tied_to_the_silence_state_is_inconsistent() {
        let mut tying = StateTying::new_monophone();
        assert!(tying.is_consistent());
        tying.table[0] = tying.silence_state() as u16;
        assert!(!tying.is_consistent());
    }
}
