//! Means and medians.

use itertools::Itertools;

/// Returns the arithmetic mean, or zero if `values` is empty.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    checked_mean(values).unwrap_or(0.0)
}

/// Returns the arithmetic mean, or `None` if `values` is empty.
pub fn checked_mean(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f32)
}

pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let sorted = values.into_iter().sorted_by(f32::total_cmp).collect_vec();
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mean_and_median_match_reference_values() {
        assert_eq!([mean([1., 2., 6.]), mean([])], [3.0, 0.0]);
        assert_eq!(
            [median([3., 1., 2.]), median([4., 1., 2., 3.]), median([])],
            [Some(2.0), Some(2.5), None]
        );
    }
}
