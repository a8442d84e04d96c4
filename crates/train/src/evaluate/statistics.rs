//! Evaluation metrics.

use std::fmt;

/// Accumulates in f64, as there may be millions of values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    sum / count
}

pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    accentor_engine::stats::median(values).unwrap_or(f32::NAN)
}

pub fn pearson(pairs: impl IntoIterator<Item = (f32, f32)>) -> f64 {
    let (xs, ys): (Vec<f32>, Vec<f32>) = pairs.into_iter().unzip();
    let [xs, ys] = [xs, ys].map(|values| {
        let mean = mean(values.iter().copied());
        values.into_iter().map(|value| f64::from(value) - mean).collect::<Vec<_>>()
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&xs, &ys) / (dot(&xs, &xs) * dot(&ys, &ys)).sqrt()
}

/// ROC AUC: the probability that a value of `higher` exceeds one of `lower`, with ties counting half.
pub fn auc(higher: &[f32], lower: &[f32]) -> f64 {
    mean(itertools::iproduct!(higher, lower).map(|(a, b)| (f32::from(a > b) + f32::from(a >= b)) / 2.0))
}

/// The F1 score of (predicted, actual) pairs.
pub fn f1(pairs: impl IntoIterator<Item = (bool, bool)>) -> f64 {
    let accumulate = |(true_positives, positive_sum): (f64, f64), (a, b): (bool, bool)| {
        (true_positives + f64::from(a && b), positive_sum + f64::from(a) + f64::from(b))
    };
    let (true_positives, positive_sum) = pairs.into_iter().fold((0.0, 0.0), accumulate);
    2.0 * true_positives / positive_sum
}

/// A count of positive cases and their total. It displays as a percentage and the total.
#[derive(Clone, Copy, Default)]
pub struct Proportion {
    pub positive_count: usize,
    pub total_count: usize,
}

impl FromIterator<bool> for Proportion {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let accumulate = |proportion: Proportion, is_positive| Proportion {
            positive_count: proportion.positive_count + usize::from(is_positive),
            total_count: proportion.total_count + 1,
        };
        cases.into_iter().fold(Proportion::default(), accumulate)
    }
}

impl fmt::Display for Proportion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.1}% of {}",
            100.0 * self.positive_count as f64 / self.total_count as f64,
            self.total_count
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_match_known_values() {
        assert!((pearson([(1., 2.), (2., 1.), (3., 4.), (4., 3.)]) - 0.6).abs() < 1e-12);
        assert_eq!(auc(&[3., 2.], &[2., 1.]), 0.875);
        assert_eq!(f1([(true, true), (true, false), (false, true), (false, true), (false, false)]), 0.4);

        assert_eq!(Proportion::from_iter([true, false, false]).to_string(), "33.3% of 3");
    }
}
