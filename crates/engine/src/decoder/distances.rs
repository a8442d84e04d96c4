//! Phone- and word-level confidence measures: mean local scores along an alignment.

use super::{AlignedPhone, AlignedWord, WordId};
use crate::stats::mean;

/// Each read word, in order, with the mean local score of each phone in nats. Lower is closer to native.
#[derive(Clone, Debug, PartialEq)]
pub struct PhoneDistances(pub Vec<(WordId, Vec<f32>)>);

impl PhoneDistances {
    /// Applies `distance` to every phone of `words`.
    pub fn measure<'a>(
        words: impl IntoIterator<Item = &'a AlignedWord>,
        distance: impl Fn(&AlignedPhone) -> f32,
    ) -> Self {
        let measure_word = |word: &AlignedWord| (word.id, word.phones.iter().map(&distance).collect());
        PhoneDistances(words.into_iter().map(measure_word).collect())
    }

    /// Iterates over the phone distances in alignment order.
    pub fn iter_phones(&self) -> impl Iterator<Item = f32> + '_ {
        self.0.iter().flat_map(|(_, phones)| phones.iter().copied())
    }

    /// Averages over all phones.
    pub fn compute_phone_level_mean(&self) -> f32 {
        mean(self.iter_phones())
    }

    /// Averages within each word, then over words.
    pub fn compute_word_level_mean(&self) -> f32 {
        mean(self.0.iter().map(|(_, phones)| mean(phones.iter().copied())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_level_mean_weights_words_equally() {
        let id = |token| WordId { token, spoken_form: 0, word: 0 };
        let distances = PhoneDistances(vec![(id(0), vec![6.0]), (id(1), vec![1.0, 2.0, 3.0])]);
        assert_eq!((distances.compute_phone_level_mean(), distances.compute_word_level_mean()), (3.0, 4.0));
    }
}
