//! Converts speakers' feature statistics to a centred and scaled design matrix.

use accentor_engine::profile::{
    FeatureGroup, LinearModel, MeanAccumulator, SPEAKER_FEATURE_DIM, SpeakerFeatureStats, compute_deviations,
};
use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::linear::DualModel;
use crate::neural::matmul;

/// Contiguous feature groups in column order, each with the total variance that it is scaled to.
pub type FeatureSet = [(FeatureGroup, f32)];

/// A feature set, centred and scaled on the given speakers without using their labels.
pub struct FeatureSpace {
    first_column: usize,
    centres: Vec<f32>,
    scales: Array1<f32>,
    /// Shape: `[speakers, features]`.
    pub rows: Array2<f32>,
}

impl FeatureSpace {
    pub fn new(feature_set: &FeatureSet, speakers: &[&SpeakerFeatureStats]) -> Self {
        let mut totals = vec![MeanAccumulator::default(); SPEAKER_FEATURE_DIM];
        for feature_stats in speakers {
            totals.iter_mut().zip(feature_stats.compute_features()).for_each(|(total, mean)| *total += mean);
        }
        let first_column = feature_set[0].0.column_range().start;
        let totals = &totals[first_column..feature_set[feature_set.len() - 1].0.column_range().end];
        let mut space = FeatureSpace {
            first_column,
            centres: totals.iter().map(|total| total.sum / total.count.max(1.0)).collect(),
            scales: Array1::ones(totals.len()),
            rows: Array2::default((0, 0)),
        };
        let rows = space.compute_rows(speakers);
        let variances = rows.var_axis(Axis(0), 0.0);
        for &(group, target_variance) in feature_set {
            let columns =
                s![group.column_range().start - first_column..group.column_range().end - first_column];
            let variances = variances.slice(columns);
            // Only the base features differ in their units.
            let totals = match group {
                FeatureGroup::Base => &variances * variances.len() as f32,
                _ => Array1::from_elem(variances.len(), variances.sum()),
            };
            space.scales.slice_mut(columns).assign(&(target_variance / (totals + 1e-4)).sqrt());
        }
        FeatureSpace { rows: rows * &space.scales, ..space }
    }

    fn compute_rows(&self, speakers: &[&SpeakerFeatureStats]) -> Array2<f32> {
        let values = speakers.iter().flat_map(|feature_stats| {
            compute_deviations(&feature_stats.compute_features()[self.first_column..], &self.centres)
        });
        let rows = Array2::from_shape_vec((speakers.len(), self.centres.len()), values.collect());
        rows.expect("one row per speaker") * &self.scales
    }

    /// The Gram matrix of `rows`. Shape: `[speakers, speakers]`.
    pub fn compute_gram(&self) -> Array2<f32> {
        matmul(self.rows.view(), self.rows.t())
    }

    /// The dot products of the rows of `others` with `rows`. Shape: `[others, speakers]`.
    pub fn compute_cross_gram(&self, others: &[&SpeakerFeatureStats]) -> Array2<f32> {
        matmul(self.compute_rows(others).view(), self.rows.t())
    }

    /// Converts `model`, fitted on all rows, to primal weights, with its outputs multiplied by
    /// `output_scale`.
    pub fn to_linear_model(&self, model: &DualModel, output_scale: f32) -> LinearModel {
        let weights = matmul(model.coefficients.t(), self.rows.view()) * &self.scales * output_scale;
        let output = |(weights, bias): (ArrayView1<f32>, &f32)| (weights.to_vec(), bias * output_scale);
        LinearModel {
            first_column: self.first_column,
            prior_means: self.centres.clone(),
            outputs: weights.rows().into_iter().zip(&model.biases).map(output).collect(),
        }
    }
}
