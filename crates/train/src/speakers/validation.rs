//! Stratified cross-validation over speakers, with calibration and accuracy from the held-out scores.

use accentor_engine::profile::softmax;
use itertools::Itertools;
use ndarray::Array2;
use rayon::prelude::*;

use crate::corpora::FOLD_COUNT;

/// Each speaker's outputs from `predict(training, held_out)`. Folds are stratified: speakers are sorted by
/// target and assigned round-robin.
pub fn cross_validate<T: PartialOrd + Sync>(
    targets: &[T],
    predict: impl Fn(&[usize], &[usize]) -> Array2<f32> + Sync,
) -> Vec<Vec<f32>> {
    let order = (0..targets.len()).sorted_by(|&a, &b| targets[a].partial_cmp(&targets[b]).expect("no NaN"));
    let order = order.collect_vec();
    let outputs = (0..FOLD_COUNT).into_par_iter().flat_map_iter(|fold| {
        let held_out = order.iter().copied().skip(fold).step_by(FOLD_COUNT).collect_vec();
        let training = order.iter().copied().filter(|row| !held_out.contains(row)).collect_vec();
        let outputs = predict(&training, &held_out);
        held_out.into_iter().zip(outputs.rows()).map(|(row, output)| (row, output.to_vec())).collect_vec()
    });
    outputs.collect::<Vec<_>>().into_iter().sorted_by_key(|output| output.0).map(|output| output.1).collect()
}

pub fn select_indices<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

/// Temperature scaling: the logit scale that minimises the class-balanced cross-entropy of `cases`.
pub fn fit_calibration_scale<'a>(cases: impl Iterator<Item = (&'a Vec<f32>, &'a usize)> + Clone) -> f32 {
    let sizes = cases.clone().counts_by(|case| case.1);
    let loss = |scale: f32| {
        let cross_entropy = |(scores, class): (&Vec<f32>, &usize)| {
            // Label smoothing as in Platt scaling: one additional error is assumed, so that a small,
            // perfectly classified sample does not give probabilities of 1.
            let (log_probs, size) = (
                compute_calibrated_probabilities(scores, scale).into_iter().map(|p| p.max(1e-30).ln()),
                sizes[class],
            );
            let (log_probs, smoothing) = (log_probs.collect_vec(), 1.0 / (size * sizes.len() + 2) as f32);
            -((1.0 - smoothing) * log_probs[*class]
                + smoothing * log_probs.iter().sum::<f32>() / log_probs.len() as f32)
                / size as f32
        };
        cases.clone().map(cross_entropy).sum::<f32>()
    };
    let scales = (-80..=20).map(|step| 1.1f32.powi(step));
    scales
        .map(|scale| (loss(scale), scale))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("the scale grid is not empty")
        .1
}

fn compute_calibrated_probabilities(scores: &[f32], scale: f32) -> Vec<f32> {
    softmax(&scores.iter().map(|score| score * scale).collect_vec())
}

pub fn argmax(scores: &[f32]) -> usize {
    scores.iter().position_max_by(|a, b| a.total_cmp(b)).expect("scores is not empty")
}

/// An accuracy from 0 to 1, and the half-width of its 95% confidence interval.
#[derive(Clone, Copy)]
pub struct AccuracyEstimate {
    pub value: f32,
    pub margin: f32,
}

impl AccuracyEstimate {
    /// `cases` are pairs of the true and the predicted class.
    pub fn compute_overall(cases: &[(usize, usize)]) -> Self {
        AccuracyEstimate::compute_balanced(
            &cases.iter().map(|(class, prediction)| (0, usize::from(class != prediction))).collect_vec(),
        )
    }

    /// Balanced accuracy: the mean of the per-class recalls.
    pub fn compute_balanced(cases: &[(usize, usize)]) -> Self {
        let classes = cases.iter().copied().into_group_map();
        let (mut total, mut variance) = (0.0, 0.0);
        for (class, predictions) in classes.iter().sorted() {
            let correct_count = predictions.iter().filter(|&prediction| prediction == class).count() as f32;
            let size = predictions.len() as f32;
            // The Agresti-Coull interval (two added successes and failures) keeps a small
            // class's variance above zero.
            let adjusted = (correct_count + 2.0) / (size + 4.0);
            (total, variance) =
                (total + correct_count / size, variance + adjusted * (1.0 - adjusted) / (size + 4.0));
        }
        let class_count = classes.len() as f32;
        AccuracyEstimate { value: total / class_count, margin: 1.96 * variance.sqrt() / class_count }
    }
}

impl std::fmt::Display for AccuracyEstimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.1}% ± {:.1}", 100.0 * self.value, 100.0 * self.margin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_matches_empirical_odds() {
        // Three of four predictions are correct, so a logit margin of 10 should calibrate to odds of 3.
        let scores = [[10., 0.], [10., 0.], [10., 0.], [0., 10.]].map(Vec::from);
        let scale = fit_calibration_scale(scores.iter().cycle().zip(&[0; 400]));
        assert!((scale * 10.0 / 3f32.ln() - 1.0).abs() < 0.06);
    }

    #[test]
    fn small_error_free_sample_is_not_overconfident() {
        let scores = vec![10.0, 0.0];
        let scale = fit_calibration_scale(std::iter::repeat(&scores).zip(&[0; 10]));
        assert!((0.93..0.98).contains(&compute_calibrated_probabilities(&scores, scale)[0]));
    }

    #[test]
    fn only_balanced_accuracy_weights_classes_equally() {
        let cases = [(0, 0), (0, 0), (0, 0), (1, 0)];
        assert_eq!(
            [
                AccuracyEstimate::compute_balanced(&cases).value,
                AccuracyEstimate::compute_overall(&cases).value
            ],
            [0.5, 0.75]
        );
    }
}
