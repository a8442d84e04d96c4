//! Fits the [`TextIndependentScorer`] to the experts' total scores by ridge regression.

use accentor_engine::scoring::TextIndependentScorer;
use anyhow::Result;
use itertools::Itertools;
use ndarray::{Array1, Axis};

use super::{
    Workspace,
    augmentation::{AugmentedUtterance, LEARNER_VERSION_COUNT},
    corpora, map_with_progress,
    speakers::linear::solve_conjugate_gradient,
};

const RIDGE_PENALTY: f32 = 3000.0;
/// Every Nth native utterance is included, with a target score of 100.
const NATIVE_STRIDE: usize = 12;

pub struct RegressionExample {
    features: Array1<f32>,
    score: f32,
    /// `None` for native speakers.
    fold: Option<usize>,
}

pub fn train_text_independent_scorer(workspace: &Workspace) -> Result<()> {
    workspace
        .save_model("impression.bin", &postcard::to_vec(&fit_scorer(&collect_examples(workspace)?, None).0)?)
}

/// Each learner utterance gives two examples: one clean and one augmented.
pub fn collect_examples(workspace: &Workspace) -> Result<Vec<RegressionExample>> {
    let learners = corpora::load_speechocean(&workspace.corpora, "train")?;
    let natives = corpora::load_librispeech(&workspace.corpora)?.training;
    let learner_items =
        learners.iter().zip((1..LEARNER_VERSION_COUNT).cycle()).flat_map(|(learner, version)| {
            let augment = |version| AugmentedUtterance::for_learner(&learner.utterance, version, workspace);
            [0, version].map(|version| (augment(version), 10.0 * learner.ratings.total, Some(learner.fold)))
        });
    let native_items = natives
        .iter()
        .step_by(NATIVE_STRIDE)
        .map(|native| (AugmentedUtterance::for_native(native, workspace), 100.0, None));
    map_with_progress(
        "Mean features",
        &learner_items.chain(native_items).collect_vec(),
        |&(ref augmented, score, fold)| {
            Ok(RegressionExample {
                features: TextIndependentScorer::pool_features(&augmented.extract_features(workspace)?),
                score,
                fold,
            })
        },
    )
}

pub fn fit_scorer(examples: &[RegressionExample], held_out_fold: Option<usize>) -> TextIndependentScorer {
    let training = examples
        .iter()
        .filter(|example| example.fold.is_none() || example.fold != held_out_fold)
        .collect_vec();
    let rows = training.iter().map(|example| example.features.view()).collect_vec();
    let rows = ndarray::stack(Axis(0), &rows).expect("row widths match");
    let scores: Array1<f32> = training.iter().map(|example| example.score).collect();
    let (feature_means, mean_score) =
        (rows.sum_axis(Axis(0)) / training.len() as f32, scores.sum() / training.len() as f32);
    let feature_deviations = rows.std_axis(Axis(0), 0.0);
    let rows = (rows - &feature_means) / &feature_deviations;
    let targets = rows.t().dot(&(scores - mean_score).insert_axis(Axis(1)));
    let weights = solve_conjugate_gradient(rows.t().dot(&rows).view(), RIDGE_PENALTY, targets)
        .remove_axis(Axis(1))
        / feature_deviations;
    let intercept = mean_score - weights.dot(&feature_means);
    TextIndependentScorer(weights.into_iter().chain([intercept]).collect())
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn ridge_shrinks_slope_and_excludes_held_out_fold() {
        let example = |x: f32, score, fold| RegressionExample { features: array![x], score, fold };
        let mut examples =
            (0..1500).flat_map(|_| [example(1.0, 40.0, None), example(5.0, 80.0, Some(1))]).collect_vec();
        examples.push(example(9.0, -1e4, Some(0)));
        // With the example count equal to `RIDGE_PENALTY`, the slope of 10 is halved.
        let TextIndependentScorer(coefficients) = fit_scorer(&examples, Some(0));
        assert!(
            (coefficients[0] - 5.0).abs() < 0.01 && (coefficients[1] - 45.0).abs() < 0.05,
            "{coefficients:?}"
        );
    }
}
