//! Maps the experts' phone ratings from the corpus's transcription to the force-aligned phones.

use accentor_engine::{decoder::AlignedWord, text::Phone};
use ndarray::Array2;

use super::corpora::WordRatings;

/// An expert rating, from 0 to 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhoneRating {
    pub value: f32,
    /// False where the corpus transcribes another phone, such as AH for the vowel of "not".
    pub is_same_phone: bool,
}

/// One rating per phone of `word`. `None` where the corpus's transcription lacks it, such as the R of "for".
pub fn map_phone_ratings(word: &AlignedWord, ratings: &WordRatings) -> Vec<Option<PhoneRating>> {
    let aligned_phones: Vec<Phone> = word.phones.iter().map(|phone| phone.stressed_phone.phone).collect();
    let corpus_phones: Vec<Phone> =
        ratings.phones.iter().map(|stressed_phone| stressed_phone.phone).collect();
    let to_rating = |(&phone, corpus_index): (&Phone, Option<usize>)| {
        corpus_index.map(|index| PhoneRating {
            value: ratings.phone_ratings[index],
            is_same_phone: corpus_phones[index] == phone,
        })
    };
    aligned_phones.iter().zip(align_phones(&aligned_phones, &corpus_phones)).map(to_rating).collect()
}

/// For each of `aligned_phones`, its index in `corpus_phones` under the minimum edit distance alignment.
fn align_phones(aligned_phones: &[Phone], corpus_phones: &[Phone]) -> Vec<Option<usize>> {
    const GAP_COST: usize = 2;
    let substitution_cost = |i: usize, j: usize| match (aligned_phones[i], corpus_phones[j]) {
        (a, b) if a == b => 0,
        (a, b) if a.is_vowel() == b.is_vowel() => 2,
        _ => 5,
    };
    let mut costs = Array2::from_shape_fn((aligned_phones.len() + 1, corpus_phones.len() + 1), |(i, j)| {
        GAP_COST * (i + j)
    });
    for (i, j) in itertools::iproduct!(0..aligned_phones.len(), 0..corpus_phones.len()) {
        costs[[i + 1, j + 1]] = (costs[[i, j]] + substitution_cost(i, j))
            .min(costs[[i, j + 1]] + GAP_COST)
            .min(costs[[i + 1, j]] + GAP_COST);
    }
    let mut corpus_indices = vec![None; aligned_phones.len()];
    let (mut i, mut j) = (aligned_phones.len(), corpus_phones.len());
    while i > 0 && j > 0 {
        if costs[[i, j]] == costs[[i - 1, j - 1]] + substitution_cost(i - 1, j - 1) {
            (i, j) = (i - 1, j - 1);
            corpus_indices[i] = Some(j);
        } else if costs[[i, j]] == costs[[i - 1, j]] + GAP_COST {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    corpus_indices
}

#[cfg(test)]
mod tests {
    use super::{Phone::*, *};

    #[test]
    fn aligns_british_and_american_transcriptions() {
        assert_eq!(align_phones(&[N, AA, T], &[N, AH, T]), [Some(0), Some(1), Some(2)]);
        assert_eq!(align_phones(&[P, AA, R, K], &[P, AA, K]), [Some(0), Some(1), None, Some(2)]);
        assert_eq!(align_phones(&[N, UW], &[N, Y, UW]), [Some(0), Some(2)]);
    }
}
