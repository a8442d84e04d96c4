//! Dynamic time warping (DTW) between two posteriorgrams: the instance-based (template) lexical model.
//!
//! Full DTW is quadratic. As in FastDTW, the sequences are aligned recursively at half resolution and the
//! search is limited to a band around that path, so time and memory are linear in the length.

use std::ops::Range;

use itertools::Itertools;

/// The sparse posteriors of one frame, as `(senone, probability)` pairs.
pub type SparseDistribution = Vec<(u16, f32)>;

/// The floor applied to probabilities before taking logarithms.
const PROBABILITY_FLOOR: f32 = 1e-4;
/// The half-width of the search band, in frames of the coarser level.
const BAND_RADIUS_FRAMES: usize = 12;
/// The number of senones retained in a downsampled frame.
const DOWNSAMPLED_TOP_K: usize = 96;

/// A pair of aligned frame indices, with the local score `KL(query || reference)` in nats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WarpStep {
    pub query: usize,
    pub reference: usize,
    pub score: f32,
}

/// Returns the minimum-cost path within the band, from the first frames to the last. It is empty if
/// `query` or `reference` is.
pub fn find_warping_path(query: &[SparseDistribution], reference: &[SparseDistribution]) -> Vec<WarpStep> {
    if query.is_empty() || reference.is_empty() {
        return Vec::new();
    }
    let bands = if query.len().min(reference.len()) <= 8 * BAND_RADIUS_FRAMES {
        vec![0..query.len(); reference.len()]
    } else {
        project_bands(
            &find_warping_path(&downsample(query), &downsample(reference)),
            query.len(),
            reference.len(),
        )
    };
    search_bands(query, reference, &bands)
}

/// Scores every pair of frames, for visualization. Takes quadratic time.
pub fn score_all_pairs<'a>(
    query: &'a [SparseDistribution],
    reference: &'a [SparseDistribution],
) -> impl Iterator<Item = WarpStep> + 'a {
    let mut scorer = LocalScorer::new(query, reference);
    itertools::iproduct!(0..reference.len(), 0..query.len()).map(move |(reference, query)| WarpStep {
        query,
        reference,
        score: scorer.score_cell(query, reference),
    })
}

fn downsample(frames: &[SparseDistribution]) -> Vec<SparseDistribution> {
    let average = |pair: &[SparseDistribution]| {
        let entries =
            pair.iter().flatten().map(|&(senone, probability)| (senone, probability / pair.len() as f32));
        let merged = entries
            .sorted_by_key(|entry| entry.0)
            .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
        merged.sorted_by(|a, b| b.1.total_cmp(&a.1)).take(DOWNSAMPLED_TOP_K).collect()
    };
    frames.chunks(2).map(average).collect()
}

/// Projects the `coarse` path to this resolution: the range of query frames for each reference frame.
fn project_bands(
    coarse: &[WarpStep],
    query_frame_count: usize,
    reference_frame_count: usize,
) -> Vec<Range<usize>> {
    let rows = coarse.chunk_by(|a, b| a.reference == b.reference).collect_vec();
    let band = |frame: usize| {
        let (first_row, last_row) = (
            rows[(frame / 2).saturating_sub(BAND_RADIUS_FRAMES)],
            rows[(frame / 2 + BAND_RADIUS_FRAMES).min(rows.len() - 1)],
        );
        2 * first_row[0].query.saturating_sub(BAND_RADIUS_FRAMES)
            ..(2 * (last_row[last_row.len() - 1].query + 1 + BAND_RADIUS_FRAMES)).min(query_frame_count)
    };
    (0..reference_frame_count).map(band).collect()
}

/// A backpointer: which sequence advanced to reach a cell.
#[derive(Clone, Copy)]
enum Transition {
    Both,
    Reference,
    Query,
}

fn search_bands(
    query: &[SparseDistribution],
    reference: &[SparseDistribution],
    bands: &[Range<usize>],
) -> Vec<WarpStep> {
    let mut scorer = LocalScorer::new(query, reference);
    let (mut previous_row, mut previous_start) = (Vec::<f64>::new(), 0);
    let mut backpointers: Vec<Vec<Transition>> = Vec::with_capacity(reference.len());
    for (row, band) in bands.iter().enumerate() {
        let get_previous_total =
            |column: usize| *previous_row.get(column.wrapping_sub(previous_start)).unwrap_or(&f64::INFINITY);
        let mut totals = Vec::with_capacity(band.len());
        let row_backpointers = band.clone().map(|column| {
            let diagonal =
                if (row, column) == (0, 0) { 0.0 } else { get_previous_total(column.wrapping_sub(1)) };
            let left = *totals.last().unwrap_or(&f64::INFINITY);
            let (total, transition) =
                [(get_previous_total(column), Transition::Reference), (left, Transition::Query)]
                    .into_iter()
                    .fold(
                        (diagonal, Transition::Both),
                        |best, other| if other.0 < best.0 { other } else { best },
                    );
            totals.push(total + f64::from(scorer.score_cell(column, row)));
            transition
        });
        backpointers.push(row_backpointers.collect());
        (previous_row, previous_start) = (totals, band.start);
    }
    let trace_back = |&(column, row): &(usize, usize)| match backpointers[row][column - bands[row].start] {
        Transition::Both => column.checked_sub(1).zip(row.checked_sub(1)),
        Transition::Reference => Some((column, row - 1)),
        Transition::Query => Some((column - 1, row)),
    };
    let cells = std::iter::successors(Some((query.len() - 1, reference.len() - 1)), trace_back).collect_vec();
    cells
        .into_iter()
        .rev()
        .map(|(query, reference)| WarpStep { query, reference, score: scorer.score_cell(query, reference) })
        .collect()
}

/// Caches one reference frame as a dense table, so that scoring along a row needs no logarithms.
struct LocalScorer<'a> {
    query: &'a [SparseDistribution],
    reference: &'a [SparseDistribution],
    entropies: Vec<f32>,
    neg_log_probs: Vec<f32>,
    row: Option<usize>,
}

impl<'a> LocalScorer<'a> {
    fn new(query: &'a [SparseDistribution], reference: &'a [SparseDistribution]) -> Self {
        let entropy =
            |frame: &SparseDistribution| frame.iter().map(|&(_, p)| p * compute_neg_log_prob(p)).sum();
        let max_senone = query.iter().chain(reference).flatten().map(|entry| entry.0).max().unwrap_or(0);
        let neg_log_probs = vec![compute_neg_log_prob(0.0); usize::from(max_senone) + 1];
        LocalScorer {
            query,
            reference,
            entropies: query.iter().map(entropy).collect(),
            neg_log_probs,
            row: None,
        }
    }

    fn score_cell(&mut self, column: usize, row: usize) -> f32 {
        if self.row != Some(row) {
            let cleared = self
                .row
                .replace(row)
                .into_iter()
                .flat_map(|old| &self.reference[old])
                .map(|entry| (entry.0, 0.0));
            for (senone, probability) in cleared.chain(self.reference[row].iter().copied()) {
                self.neg_log_probs[usize::from(senone)] = compute_neg_log_prob(probability);
            }
        }
        let cross_entropy: f32 =
            self.query[column].iter().map(|&(senone, p)| p * self.neg_log_probs[usize::from(senone)]).sum();
        (cross_entropy - self.entropies[column]).max(0.0)
    }
}

fn compute_neg_log_prob(probability: f32) -> f32 {
    -probability.max(PROBABILITY_FLOOR).ln()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    fn make_frame(senone: u16, probability: f32) -> SparseDistribution {
        vec![(senone, probability), (senone + 1, 1.0 - probability)]
    }

    fn sum_scores(path: &[WarpStep]) -> f32 {
        path.iter().map(|step| step.score).sum()
    }

    fn compute_exhaustive_cost(scorer: &mut LocalScorer, column: usize, row: usize) -> f32 {
        let (left, up) = (column.checked_sub(1), row.checked_sub(1));
        let predecessors = [left.zip(up), left.zip(Some(row)), Some(column).zip(up)];
        let min_cost = predecessors
            .into_iter()
            .flatten()
            .map(|(column, row)| compute_exhaustive_cost(scorer, column, row))
            .reduce(f32::min);
        min_cost.unwrap_or(0.0) + scorer.score_cell(column, row)
    }

    #[test]
    fn local_score_matches_reference_value() {
        // .5 ln(.5/.9) + .5 ln(.5/.1) = .510826
        assert!(
            (sum_scores(&find_warping_path(&[make_frame(3, 0.5)], &[make_frame(3, 0.9)])) - 0.510_826).abs()
                < 1e-5
        );
    }

    #[test]
    fn path_cost_matches_exhaustive_search() {
        let mut rng = SmallRng::seed_from_u64(1);
        for (columns, rows) in itertools::iproduct!(1..7, 1..7) {
            let mut make_frames =
                |count| (0..count).map(|_| make_frame(rng.random_range(0..3), rng.random())).collect_vec();
            let (query, reference) = (make_frames(columns), make_frames(rows));
            let best =
                compute_exhaustive_cost(&mut LocalScorer::new(&query, &reference), columns - 1, rows - 1);
            assert!((sum_scores(&find_warping_path(&query, &reference)) - best).abs() < 1e-3);
        }
    }

    #[test]
    fn banded_search_matches_full_search_with_rate_change_and_skip() {
        let mut rng = SmallRng::seed_from_u64(2);
        let senones = (0..400).map(|_| rng.random_range(0..500)).collect_vec();
        let mut make_sequence = |senones: &[u16], max_duration: usize| {
            senones
                .iter()
                .flat_map(|&senone| vec![make_frame(senone, 0.8); rng.random_range(1..=max_duration)])
                .collect_vec()
        };
        let reference = make_sequence(&senones, 4);
        let query = [make_sequence(&senones[..150], 9), make_sequence(&senones[220..], 2)].concat();
        let full_path = search_bands(&query, &reference, &vec![0..query.len(); reference.len()]);
        assert!((sum_scores(&find_warping_path(&query, &reference)) - sum_scores(&full_path)).abs() < 0.01);
    }

    #[test]
    fn empty_query_gives_empty_path() {
        assert_eq!(find_warping_path(&[], &[make_frame(0, 1.0)]), []);
    }
}
