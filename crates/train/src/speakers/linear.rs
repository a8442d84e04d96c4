//! Ridge regression and linear discriminant analysis (LDA). There are far more features than speakers, so
//! both are fitted in the dual form, on the Gram matrix.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::validation::{cross_validate, select_indices};
use crate::neural::matmul;

const RIDGE_PENALTY: f32 = 0.04;
const LDA_PENALTY: f32 = 0.003;
const MAX_ITERATIONS: usize = 300;
/// Conjugate gradient stops when every squared residual norm is below this fraction of its initial value.
const TOLERANCE: f32 = 1e-10;

pub struct DualModel {
    /// Dual coefficients, `[training rows, outputs]`: the weights are linear combinations of the
    /// training rows.
    pub coefficients: Array2<f32>,
    pub biases: Array1<f32>,
}

pub fn fit_ridge(gram: ArrayView2<f32>, scores: &[f32]) -> DualModel {
    let one_class = vec![0; scores.len()];
    let scores = Array1::from(scores.to_vec()).insert_axis(Axis(1));
    let system = centre_within_classes(centre_within_classes(gram, &one_class).t(), &one_class);
    let solution = solve_conjugate_gradient(
        system.view(),
        RIDGE_PENALTY,
        centre_within_classes(scores.view(), &one_class),
    );
    let coefficients = centre_within_classes(solution.view(), &one_class);
    let residuals = scores - matmul(gram, coefficients.view());
    DualModel { coefficients, biases: compute_class_means(residuals.view(), &one_class).remove_axis(Axis(0)) }
}

/// `classes` are numbered from zero, and have equal weight regardless of their size.
pub fn fit_lda(gram: ArrayView2<f32>, classes: &[usize]) -> DualModel {
    let averaging = compute_class_means(Array2::eye(classes.len()).view(), classes);
    let contrasts = (&averaging - &compute_mean_row(averaging.view())).reversed_axes();
    // Woodbury's identity turns the inverse of the within-class covariance into that of a small matrix.
    let system = centre_within_classes(centre_within_classes(gram, classes).t(), classes);
    let targets = centre_within_classes(matmul(gram, contrasts.view()).view(), classes);
    let solution = solve_conjugate_gradient(system.view(), LDA_PENALTY, targets);
    let coefficients = (contrasts - centre_within_classes(solution.view(), classes)) / LDA_PENALTY;
    let class_scores = compute_class_means(matmul(gram, coefficients.view()).view(), classes);
    DualModel { coefficients, biases: -(compute_mean_row(class_scores.view()) + class_scores.diag()) / 2.0 }
}

/// The cross-validated outputs for each row of `cross_gram`, from a model fitted without that speaker.
pub fn predict_held_out<T: Copy + PartialOrd + Sync>(
    gram: &Array2<f32>,
    cross_gram: &Array2<f32>,
    targets: &[T],
    fit: fn(ArrayView2<f32>, &[T]) -> DualModel,
) -> Vec<Vec<f32>> {
    cross_validate(targets, |training, held_out| {
        let model = fit(
            gram.select(Axis(0), training).select(Axis(1), training).view(),
            &select_indices(targets, training),
        );
        let cross_gram = cross_gram.select(Axis(0), held_out).select(Axis(1), training);
        matmul(cross_gram.view(), model.coefficients.view()) + model.biases
    })
}

fn compute_mean_row(rows: ArrayView2<f32>) -> Array1<f32> {
    rows.mean_axis(Axis(0)).expect("rows is not empty")
}

fn compute_class_means(rows: ArrayView2<f32>, classes: &[usize]) -> Array2<f32> {
    let sizes = classes.iter().counts();
    let mut means = Array2::zeros((sizes.len(), rows.ncols()));
    for (row, class) in rows.rows().into_iter().zip(classes) {
        means.row_mut(*class).scaled_add(1.0 / sizes[class] as f32, &row);
    }
    means
}

/// Subtracts each row's class mean, and scales so that the scatter matrix is the mean class covariance.
fn centre_within_classes(rows: ArrayView2<f32>, classes: &[usize]) -> Array2<f32> {
    let sizes = classes.iter().counts();
    let weights =
        Array1::from_iter(classes.iter().map(|class| ((sizes.len() * sizes[class]) as f32).powf(-0.5)));
    (&rows - compute_class_means(rows, classes).select(Axis(0), classes)) * weights.insert_axis(Axis(1))
}

/// Solves `(system + penalty · I) · x = targets` by conjugate gradients. `system` is positive semidefinite.
pub fn solve_conjugate_gradient(system: ArrayView2<f32>, penalty: f32, targets: Array2<f32>) -> Array2<f32> {
    let column_dots = |a: &Array2<f32>, b: &Array2<f32>| (a * b).sum_axis(Axis(0)) + f32::MIN_POSITIVE;
    let (mut solution, mut direction, mut residual) =
        (Array2::zeros(targets.dim()), targets.clone(), targets);
    let initial_squared_norm = column_dots(&residual, &residual);
    let mut squared_norm = initial_squared_norm.clone();
    for _ in 0..MAX_ITERATIONS {
        let system_product = matmul(system, direction.view()) + penalty * &direction;
        let step = &squared_norm / column_dots(&direction, &system_product);
        solution += &(&direction * &step);
        residual -= &(system_product * &step);
        let previous_squared_norm = std::mem::replace(&mut squared_norm, column_dots(&residual, &residual));
        if (&squared_norm / &initial_squared_norm).iter().all(|&ratio| ratio < TOLERANCE) {
            break;
        }
        direction = &residual + direction * (&squared_norm / previous_squared_norm);
    }
    solution
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn lda_matches_log_odds_of_two_gaussians() {
        // The means are 0 and 4, and the variances 1 and 6 average to 3.5 although the sizes differ.
        let rows = array![[-1.0], [1.0], [1.0], [4.0], [7.0]] / 10.0;
        let model = fit_lda(rows.dot(&rows.t()).view(), &[0, 0, 1, 1, 1]);
        let scores = (&rows * 0.5).t().dot(&model.coefficients).row(0).to_owned() + model.biases;
        let log_odds = 0.4 * (0.5 - 0.2) / (0.035 + LDA_PENALTY);
        assert!((scores[1] - scores[0] - log_odds).abs() < 1e-2, "{scores}");
    }

    #[test]
    fn ridge_penalty_shrinks_slope() {
        let rows = array![[1.0], [3.0]];
        let model = fit_ridge(rows.dot(&rows.t()).view(), &[10.0, 30.0]);
        let slope = rows.t().dot(&model.coefficients)[[0, 0]];
        assert!((slope - 10.0 / (1.0 + RIDGE_PENALTY)).abs() < 1e-3);
        assert!((model.biases[0] + 2.0 * slope - 20.0).abs() < 1e-3);
    }

    #[test]
    fn held_out_speakers_do_not_leak_into_training() {
        // Each speaker has a unique one-hot feature, so only leakage could predict their score.
        let (scores, gram) =
            ((0..10).map(|row| (row * 7 % 10) as f32).collect_vec(), Array2::eye(10) * 100.0);
        let predicted = predict_held_out(&gram, &gram, &scores, fit_ridge);
        assert!(predicted.iter().all(|score| (score[0] - 4.5).abs() < 0.6), "{predicted:?}");
    }
}
