//! The accent map: a variational autoencoder over a speaker's first-language posteriors.
//!
//! Trained on logits, it would also model the unlikely languages, whose logits vary most with the text, and
//! could then contradict the classifier's prediction.

use accentor_engine::{
    profile::{AccentMapData, LanguageRegion, softmax},
    stats::median,
};
use itertools::Itertools;
use ndarray::{Array1, Array2, Axis};
use rand::prelude::*;
use rand_distr::StandardNormal;

use super::{
    task::{BalancedSampler, ClassificationTask},
    validation::{argmax, select_indices},
};
use crate::neural::{Network, autoencoder, to_onnx_after_softmax};

const EXAMPLE_COUNT: usize = 8000;
/// The standard deviation of a logit across texts.
const LOGIT_NOISE_DEVIATION: f32 = 2.0;
/// Examples with a uniform posterior occupy the centre of the map, which moves the languages to its edge.
const UNIFORM_EXAMPLE_PROBABILITY: f64 = 0.45;
/// The standard deviation of the decoder's likelihood: smaller probability differences need not be encoded.
const RECONSTRUCTION_DEVIATION: f32 = 0.1;
/// Random restarts. The layout that agrees most often with the classifier's predictions is selected.
const RESTART_COUNT: usize = 12;

/// Trains on the held-out scores of the task members in `rows`, which are distributed like new speakers'.
pub fn train_accent_map(task: &ClassificationTask, rows: &[usize], rng: &mut SmallRng) -> AccentMapData {
    let (languages, members, calibration_scale) =
        (&task.labels, BalancedSampler::new(&select_indices(&task.classes, rows)), task.fit_calibration());
    let scores = rows
        .iter()
        .map(|&row| task.held_out_scores[row].iter().map(|score| score * calibration_scale).collect());
    let scores: Vec<Vec<f32>> = scores.collect();
    let examples =
        (0..EXAMPLE_COUNT).map(|_| perturb_scores(&scores[members.sample_row(rng)], rng)).collect_vec();
    let predict_language =
        |scores: &Vec<f32>| (!scores.iter().all_equal()).then(|| &languages[argmax(scores)]);
    let predictions = examples.iter().map(predict_language).collect_vec();
    let (examples, speakers) = (compute_probabilities(&examples), compute_probabilities(&scores));
    let train_layout = |_| {
        let encoder = autoencoder::train_encoder(examples.view(), RECONSTRUCTION_DEVIATION, rng);
        let fit_language_region = |(language, members): (&String, &Vec<usize>)| {
            fit_region(language, &encode_points(&encoder, speakers.select(Axis(0), members)))
        };
        let regions = languages.iter().zip(&members.0).map(fit_language_region).collect_vec();
        let nearest = |point| LanguageRegion::find_nearest(&regions, point).map(|region| &region.language);
        let nearest = encode_points(&encoder, examples.clone()).into_iter().map(nearest);
        let agreeing = nearest.zip(&predictions).filter(|(nearest, prediction)| nearest == *prediction);
        (agreeing.count(), encoder, regions)
    };
    let (_, encoder, regions) = (0..RESTART_COUNT)
        .map(train_layout)
        .max_by_key(|layout| layout.0)
        .expect("RESTART_COUNT is not zero");
    AccentMapData { encoder: to_onnx_after_softmax("map", &encoder), regions }
}

/// Simulates the same speaker's scores on another text: adds noise, and scales towards zero for less speech.
fn perturb_scores(scores: &[f32], rng: &mut SmallRng) -> Vec<f32> {
    let factor = if rng.random_bool(UNIFORM_EXAMPLE_PROBABILITY) { 0.0 } else { rng.random() };
    scores
        .iter()
        .map(|score| factor * (score + LOGIT_NOISE_DEVIATION * rng.sample::<f32, _>(StandardNormal)))
        .collect()
}

fn compute_probabilities(scores: &[Vec<f32>]) -> Array2<f32> {
    let values: Array1<f32> = scores.iter().flat_map(|scores| softmax(scores)).collect();
    values.into_shape_with_order((scores.len(), scores[0].len())).expect("row widths match")
}

fn encode_points(encoder: &Network, probabilities: Array2<f32>) -> Vec<[f32; 2]> {
    encoder.predict(probabilities).rows().into_iter().map(|point| [point[0], point[1]]).collect()
}

fn fit_region(language: &str, points: &[[f32; 2]]) -> LanguageRegion {
    let centre = [0, 1].map(|axis| median(points.iter().map(|point| point[axis])).unwrap_or(0.0));
    let distances = points.iter().map(|[x, y]| (x - centre[0]).hypot(y - centre[1]));
    LanguageRegion { language: language.to_owned(), centre, radius: median(distances).unwrap_or(0.0) }
}
