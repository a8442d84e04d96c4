//! Letter-to-phone alignment by dynamic programming.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::COST_PER_NAT;
use crate::text::Phone;

/// A letter maps to a chunk of zero, one or two phones (two for the x of "box").
const CHUNK_COUNT: usize = 1 + Phone::COUNT + Phone::COUNT * Phone::COUNT;

/// Quantized `-log P(chunk | letter)`. Shape: `[26, CHUNK_COUNT]`.
#[derive(Serialize, Deserialize)]
pub struct LetterCosts(Vec<u8>);

fn get_cost_index(letter: u8, chunk: &[Phone]) -> usize {
    let chunk = chunk.iter().fold(0, |index, phone| index * Phone::COUNT + phone.index() + 1);
    usize::from(letter - b'a') * CHUNK_COUNT + chunk
}

impl LetterCosts {
    /// Estimates the costs, with additive smoothing, from aligned `(lower-case letter, chunk)` pairs.
    pub fn from_examples<'a>(examples: impl Iterator<Item = (u8, &'a [Phone])>) -> Self {
        let prior = |chunk: usize| if chunk > Phone::COUNT { 0.01 } else { 0.1 };
        let mut counts: Vec<f32> = (0..26 * CHUNK_COUNT).map(|index| prior(index % CHUNK_COUNT)).collect();
        examples.for_each(|(letter, chunk)| counts[get_cost_index(letter, chunk)] += 1.0);
        let costs = counts.chunks(CHUNK_COUNT).flat_map(|row| {
            let total: f32 = row.iter().sum();
            row.iter().map(move |count| ((total / count).ln() * COST_PER_NAT).round() as u8)
        });
        LetterCosts(costs.collect())
    }

    /// Returns the range of `phones` for each lower-case letter, or `None` if there are over two phones per
    /// letter.
    pub fn align(&self, letters: &[u8], phones: &[Phone]) -> Option<Vec<Range<usize>>> {
        if phones.len() > 2 * letters.len() {
            return None;
        }
        // best[i][j]: the minimum cost of aligning i letters with j phones, and the last chunk's length.
        let mut best = vec![vec![None::<(u32, usize)>; phones.len() + 1]; letters.len() + 1];
        best[0][0] = Some((0, 0));
        for (position, &letter) in letters.iter().enumerate() {
            for end in 0..=phones.len() {
                let score_chunk = |chunk_length: usize| {
                    let (previous_cost, _) = best[position][end - chunk_length]?;
                    Some((
                        previous_cost
                            + u32::from(self.0[get_cost_index(letter, &phones[end - chunk_length..end])]),
                        chunk_length,
                    ))
                };
                best[position + 1][end] = (0..=end.min(2)).filter_map(score_chunk).min();
            }
        }
        let (mut end, mut chunks) = (phones.len(), Vec::new());
        for row in best[1..].iter().rev() {
            let start = end - row[end]?.1;
            chunks.push(start..end);
            end = start;
        }
        chunks.reverse();
        Some(chunks)
    }
}
