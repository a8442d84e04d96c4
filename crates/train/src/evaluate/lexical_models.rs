//! Reproduces the published KL-HMM experiments: the correlation of expert ratings with distances from native
//! models alone.

use std::collections::HashMap;

use accentor_engine::{
    acoustic::{DensePosteriors, OnnxModel, UtteranceFeatures},
    decoder::{LexicalModel, LexicalModelKind, PhoneDistances},
    scoring::{acoustic_models::AcousticModels, compare_readings},
    tts::{LengthScale, Speaker},
};
use anyhow::Result;
use itertools::Itertools;
use rand::prelude::*;

use super::{
    EvaluationHarness,
    plot::{LinePlot, PlotSeries},
    statistics::{mean, median, pearson},
};
use crate::{
    Workspace,
    augmentation::AugmentedUtterance,
    corpora::{self, LearnerUtterance},
    map_with_progress,
    native::variants::{FrontEnd, SENONE_COUNTS, VariantTrainer},
    synthetic::LazySynthesizer,
};

/// Every Nth learner sentence is evaluated, and every Mth of those is also compared with TTS.
const SENTENCE_STRIDE: usize = 2;
const INSTANCE_BASED_STRIDE: usize = 3;
const PLP_SENONE_COUNTS: [usize; 2] = [SENONE_COUNTS[0], 1000];
const COLUMNS: [&str; 4] =
    ["Probabilistic, phone", "Probabilistic, word", "Deterministic, phone", "Deterministic, word"];
/// On ISLE: the senone count, and a correlation for each of [`COLUMNS`].
const PUBLISHED_CORRELATIONS: [(usize, [f64; 4]); 6] = [
    (40, [0.58, 0.48, 0.53, 0.40]),
    (183, [0.63, 0.53, 0.55, 0.40]),
    (419, [0.66, 0.57, 0.61, 0.50]),
    (1013, [0.68, 0.60, 0.64, 0.54]),
    (1915, [0.67, 0.59, 0.67, 0.55]),
    (2832, [0.67, 0.59, 0.67, 0.58]),
];
const BOOTSTRAP_SAMPLE_COUNT: usize = 1000;

/// The phone-level and word-level distances, or `None` if no word was aligned.
type LevelDistances = Option<[f32; 2]>;
/// Under the probabilistic and the deterministic model.
type ModelDistances = [LevelDistances; 2];

fn get_level_distances(distances: &PhoneDistances) -> LevelDistances {
    (!distances.0.is_empty())
        .then(|| [distances.compute_phone_level_mean(), distances.compute_word_level_mean()])
}

pub fn report_lexical_models(harness: &EvaluationHarness) -> Result<()> {
    let workspace = &harness.workspace;
    let learners = corpora::load_speechocean(&workspace.corpora, "train")?
        .into_iter()
        .step_by(SENTENCE_STRIDE)
        .collect_vec();
    let by_encoder = measure_variants(workspace, &learners, FrontEnd::Encoder, &SENONE_COUNTS)?;
    let by_plp = measure_variants(workspace, &learners, FrontEnd::Plp, &PLP_SENONE_COUNTS)?;
    let models = harness.load_production_scorer()?.acoustic_models;
    let utterances = extract_learner_features(workspace, &learners, FrontEnd::Encoder)?;
    let production_distances = compute_distances(&utterances, &models.native, &models.lexical_model)?;

    print_header(&["Features", "Latent symbols"]);
    for (front_end_name, rows) in [("Encoder", &by_encoder), ("PLP", &by_plp)] {
        for (senone_count, distances) in rows {
            print_row(&format!("{front_end_name} | {senone_count}"), learners.iter().zip(distances));
        }
    }
    let production_name = format!("Encoder, all the speech | {}", models.lexical_model.senone_count());
    print_row(&production_name, learners.iter().zip(&production_distances));
    let rows =
        by_encoder.iter().chain(&by_plp).map(|(_, distances)| distances).chain([&production_distances]);
    let unaligned = rows.map(|row| row.iter().filter(|distances| distances.contains(&None)).count()).max();
    println!("\nOf {} sentences, at most {} are unaligned in a row.", learners.len(), unaligned.unwrap_or(0));
    let (low, high) = compute_bootstrap_interval(workspace, &learners, &production_distances);
    println!("The last row's first figure has a 95% interval of {low:.3} to {high:.3}.\n");

    print_groups(&learners, &production_distances);
    print_instance_based(workspace, &models, &utterances, &production_distances)?;
    build_plot(&learners, &by_encoder).save(workspace, "lexical-models")
}

fn extract_learner_features<'a>(
    workspace: &Workspace,
    learners: &'a [LearnerUtterance],
    front_end: FrontEnd,
) -> Result<Vec<(&'a LearnerUtterance, UtteranceFeatures)>> {
    map_with_progress("Learners' features", learners, |learner| {
        Ok((learner, front_end.extract_features(&AugmentedUtterance::clean(&learner.utterance), workspace)?))
    })
}

/// For each of `senone_counts`, the count that the trees actually gave and every utterance's distances.
fn measure_variants(
    workspace: &Workspace,
    learners: &[LearnerUtterance],
    front_end: FrontEnd,
    senone_counts: &[usize],
) -> Result<Vec<(usize, Vec<ModelDistances>)>> {
    workspace.load_or_compute(&format!("variant-{}-distances", front_end.name()), || {
        let trainer = VariantTrainer::prepare(workspace, front_end)?;
        eprintln!("Training on {:.1} hours of native speech", trainer.compute_total_hours());
        let utterances = extract_learner_features(workspace, learners, front_end)?;
        let measure_variant = |&senone_count: &usize| {
            let (mlp, kl_hmm) = trainer.train_variant(senone_count)?;
            Ok((kl_hmm.senone_count(), compute_distances(&utterances, &mlp, &kl_hmm)?))
        };
        senone_counts.iter().map(measure_variant).collect()
    })
}

fn compute_distances(
    utterances: &[(&LearnerUtterance, UtteranceFeatures)],
    mlp: &OnnxModel,
    kl_hmm: &LexicalModel,
) -> Result<Vec<ModelDistances>> {
    map_with_progress("Learners", utterances, |(learner, features)| {
        let dense = DensePosteriors::infer(mlp, kl_hmm.senone_count(), features)?;
        let (sparse, transcript) = (dense.to_sparse(), learner.utterance.parse_transcript()?);
        Ok([LexicalModelKind::KlHmm, LexicalModelKind::Deterministic].map(|kind| {
            get_level_distances(&kl_hmm.force_align(kind, &transcript, &dense, &sparse).distances)
        }))
    })
}

/// The correlation is negated, as a smaller distance should mean a higher rating.
fn compute_correlation<'a>(
    sentences: impl Iterator<Item = (&'a LearnerUtterance, LevelDistances)>,
    level: usize,
) -> f64 {
    -pearson(sentences.filter_map(|(learner, levels)| Some((levels?[level], learner.ratings.total))))
}

fn compute_correlations<'a>(
    sentences: impl Iterator<Item = (&'a LearnerUtterance, &'a ModelDistances)> + Clone,
) -> [f64; 4] {
    std::array::from_fn(|column| {
        compute_correlation(
            sentences.clone().map(|(learner, distances)| (learner, distances[column / 2])),
            column % 2,
        )
    })
}

fn print_header(leading_columns: &[&str]) {
    println!("| {} | {} |", leading_columns.join(" | "), COLUMNS.join(" | "));
    println!("|{}", "---|".repeat(leading_columns.len() + COLUMNS.len()));
}

fn print_row<'a>(
    name: &str,
    sentences: impl Iterator<Item = (&'a LearnerUtterance, &'a ModelDistances)> + Clone,
) {
    println!(
        "| {name} | {} |",
        compute_correlations(sentences).map(|correlation| format!("{correlation:.3}")).join(" | ")
    );
}

/// The 95% bootstrap interval. Speakers are resampled, as one speaker's sentences are correlated.
fn compute_bootstrap_interval(
    workspace: &Workspace,
    learners: &[LearnerUtterance],
    distances: &[ModelDistances],
) -> (f64, f64) {
    let by_speaker =
        learners.iter().zip(distances).into_group_map_by(|(learner, _)| &learner.utterance.speaker);
    let speakers = by_speaker
        .iter()
        .sorted_by_key(|(name, _)| *name)
        .map(|(_, sentence_values)| sentence_values)
        .collect_vec();
    let rng = &mut workspace.create_rng("lexical models' interval");
    let resample = |_| {
        let sample = speakers.iter().flat_map(|_| speakers[rng.random_range(0..speakers.len())]);
        compute_correlation(sample.map(|&(learner, distances)| (learner, distances[0])), 0)
    };
    let correlations = (0..BOOTSTRAP_SAMPLE_COUNT).map(resample).sorted_by(f64::total_cmp).collect_vec();
    (
        correlations[BOOTSTRAP_SAMPLE_COUNT / 40],
        correlations[BOOTSTRAP_SAMPLE_COUNT - 1 - BOOTSTRAP_SAMPLE_COUNT / 40],
    )
}

fn print_groups(learners: &[LearnerUtterance], distances: &[ModelDistances]) {
    let totals = learners.iter().map(|learner| (&learner.utterance.speaker, learner.ratings.total));
    let speaker_ratings: HashMap<_, f32> =
        totals.into_group_map().into_iter().map(|(speaker, totals)| (speaker, mean(totals) as f32)).collect();
    let median_rating = median(speaker_ratings.values().copied());
    let is_stronger =
        |learner: &LearnerUtterance| speaker_ratings[&learner.utterance.speaker] > median_rating;
    type Split<'a> = ([&'a str; 2], &'a dyn Fn(&LearnerUtterance) -> bool);
    let splits: [Split; 3] = [
        (["Stronger half", "Weaker half"], &is_stronger),
        (["Children", "Adults"], &|learner| learner.is_child),
        (["Female", "Male"], &|learner| learner.is_female),
    ];
    print_header(&["Speakers", "Sentences"]);
    for (names, is_first) in splits {
        for (name, side) in names.into_iter().zip([true, false]) {
            let group = learners.iter().zip(distances).filter(|(learner, _)| is_first(learner) == side);
            print_row(&format!("{name} | {}", group.clone().count()), group);
        }
    }
}

/// The corpus has no native recordings of its sentences, so the references are synthesized.
fn print_instance_based(
    workspace: &Workspace,
    models: &AcousticModels,
    utterances: &[(&LearnerUtterance, UtteranceFeatures)],
    production_distances: &[ModelDistances],
) -> Result<()> {
    let synthesizer = LazySynthesizer::new(Speaker::Ljspeech);
    let sentences = utterances.iter().zip(production_distances).step_by(INSTANCE_BASED_STRIDE).collect_vec();
    let rows = map_with_progress(
        "Model readings",
        &sentences,
        |&((learner, features), &[kl_hmm, deterministic])| {
            let transcript = learner.utterance.parse_transcript()?;
            let reference_features = workspace.load_or_extract_features(
                &format!("{}.model-voice", learner.utterance.id),
                || {
                    let words = transcript
                        .iter_primary_words()
                        .map(|word| word.pronunciations[0].clone())
                        .collect_vec();
                    synthesizer.synthesize(&words, LengthScale::NORMAL)
                },
            )?;
            let posteriors = models.compute_posteriors(&reference_features)?;
            let alignment = posteriors.force_align(LexicalModelKind::KlHmm, &transcript).alignment;
            let comparison = compare_readings(
                &models.compute_native_posteriors(features)?,
                &posteriors.to_native_posteriors(),
            );
            let instance = comparison.and_then(|comparison| {
                // A phone that the MLP classifies as silence is not on the DTW path, and gets the path's
                // mean.
                get_level_distances(&PhoneDistances::measure(alignment.read_words(), |phone| {
                    comparison
                        .compute_reference_interval_distance(
                            reference_features.get_time_range(&phone.frames()),
                        )
                        .unwrap_or(comparison.distance)
                }))
            });
            Ok((*learner, [instance, kl_hmm, deterministic]))
        },
    )?;
    println!("\n| Lexical model, on {} sentences | Phone | Word |\n|---|---|---|", rows.len());
    for (index, name) in ["Instance-based", "Probabilistic", "Deterministic"].into_iter().enumerate() {
        let [phone, word] = [0, 1].map(|level| {
            compute_correlation(
                rows.iter().map(|(learner, sentence_values)| (*learner, sentence_values[index])),
                level,
            )
        });
        println!("| {name} | {phone:.3} | {word:.3} |");
    }
    Ok(())
}

fn build_plot(learners: &[LearnerUtterance], rows: &[(usize, Vec<ModelDistances>)]) -> LinePlot {
    let measured_rows = rows.iter().map(|(senone_count, distances)| {
        (*senone_count, compute_correlations(learners.iter().zip(distances)))
    });
    let measured_rows = measured_rows.collect_vec();
    let to_log_scale = |senone_count: usize| (senone_count as f64).ln();
    let sources = [("here", &measured_rows[..], false), ("published", &PUBLISHED_CORRELATIONS[..], true)];
    let lines = itertools::iproduct!(sources, 0..COLUMNS.len()).map(|((source, rows, is_dashed), column)| {
        PlotSeries {
            name: format!("{}: {source}", COLUMNS[column]),
            colour_index: column,
            is_dashed,
            points: rows
                .iter()
                .map(|(senone_count, correlations)| (to_log_scale(*senone_count), correlations[column]))
                .collect(),
        }
    });
    LinePlot {
        axis_titles: ["Latent symbols", "Correlation with the ratings"],
        x_ticks: SENONE_COUNTS
            .map(|senone_count| (to_log_scale(senone_count), senone_count.to_string()))
            .into(),
        y_ticks: (3..=8).map(|tenths| (f64::from(tenths) / 10.0, format!("0.{tenths}"))).collect(),
        lines: lines.collect(),
    }
}
