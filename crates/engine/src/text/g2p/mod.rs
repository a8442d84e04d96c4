//! Grapheme-to-phoneme (G2P) conversion with a joint-sequence model: an n-gram over graphones, decoded by
//! beam search. Words are processed right to left, because English stress is assigned from the end.

mod alignment;
mod letters;
mod ngram;

use std::sync::LazyLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use alignment::LetterCosts;
pub use letters::find_grapheme_spans;
pub use ngram::{COST_PER_NAT, NGRAM_ORDER, NGramModel};

use super::{Pronunciation, Stress, morphology::append_s_suffix};

static G2P_MODEL: LazyLock<G2pModel> = LazyLock::new(|| {
    postcard::from_bytes(crate::embedded::G2P_MODEL).expect("the embedded model is validated by a test")
});

const BEAM_SIZE: usize = 20;
const MAX_PRONUNCIATIONS: usize = 3;
/// An alternative is accepted within 2 nats of the best, a probability ratio of about seven.
const N_BEST_MARGIN: i32 = 2 * COST_PER_NAT as i32;

/// A letter paired with its zero to two phones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Graphone {
    pub letter: u8,
    pub phones: Pronunciation,
}

/// The joint-sequence G2P model, with the letter-to-phone alignment costs.
#[derive(Serialize, Deserialize)]
pub struct G2pModel {
    pub letter_costs: LetterCosts,
    /// Indexed by n-gram symbol. The entry for [`G2pModel::BOUNDARY_SYMBOL`] has no letter.
    pub graphones: Vec<Graphone>,
    pub ngrams: NGramModel,
}

#[derive(Clone)]
struct Hypothesis {
    cost: i32,
    history: ngram::NGramState,
    reversed_phones: Pronunciation,
}

impl G2pModel {
    /// The symbol at both ends of a word.
    pub const BOUNDARY_SYMBOL: u16 = 0;

    /// Returns up to three non-empty pronunciations of the lower-case `word`, best first.
    pub fn predict(&self, word: &str) -> Vec<Pronunciation> {
        let history = self.ngrams.score_symbol(&NGramModel::EMPTY_HISTORY, Self::BOUNDARY_SYMBOL).1;
        let mut beam = vec![Hypothesis { cost: 0, history, reversed_phones: Vec::new() }];
        for letter in word.bytes().rev().filter(u8::is_ascii_lowercase) {
            let symbols = self.graphones.iter().positions(|graphone| graphone.letter == letter).collect_vec();
            let expansions = beam.iter().cartesian_product(symbols).map(|(hypothesis, symbol)| {
                let (cost, history) = self.ngrams.score_symbol(&hypothesis.history, symbol as u16);
                (hypothesis.cost + cost, history, hypothesis, symbol)
            });
            let best = expansions.k_smallest_by_key(BEAM_SIZE, |expansion| expansion.0).map(
                |(cost, history, hypothesis, symbol)| {
                    let added = self.graphones[symbol].phones.iter().rev();
                    Hypothesis {
                        cost,
                        history,
                        reversed_phones: hypothesis.reversed_phones.iter().chain(added).copied().collect(),
                    }
                },
            );
            beam = best.collect();
        }
        let finished =
            beam.into_iter().filter(|hypothesis| !hypothesis.reversed_phones.is_empty()).map(|hypothesis| {
                let cost =
                    hypothesis.cost + self.ngrams.score_symbol(&hypothesis.history, Self::BOUNDARY_SYMBOL).0;
                // The n-gram cannot enforce that a word has exactly one primary stress, so penalize
                // violations.
                let primary_stress_count = hypothesis
                    .reversed_phones
                    .iter()
                    .filter(|stressed_phone| stressed_phone.stress == Some(Stress::Primary))
                    .count();
                let penalty = if primary_stress_count == 1 { 0 } else { 2 * N_BEST_MARGIN };
                (cost + penalty, hypothesis.reversed_phones.into_iter().rev().collect_vec())
            });
        let ranked = finished.sorted_by_key(|hypothesis| hypothesis.0).collect_vec();
        let max_cost = ranked.first().map_or(0, |best| best.0 + N_BEST_MARGIN);
        let n_best =
            ranked.into_iter().filter(|hypothesis| hypothesis.0 <= max_cost).map(|hypothesis| hypothesis.1);
        n_best
            .unique_by(|phones| phones.iter().map(|stressed_phone| stressed_phone.phone).collect_vec())
            .take(MAX_PRONUNCIATIONS)
            .collect()
    }
}

/// Predicts the pronunciations of a lower-case out-of-vocabulary word with the built-in model.
pub(super) fn predict_word(word: &str) -> Vec<Pronunciation> {
    match word.strip_suffix("'s") {
        Some(stem) => G2P_MODEL.predict(stem).into_iter().map(append_s_suffix).collect(),
        None => G2P_MODEL.predict(word),
    }
}
