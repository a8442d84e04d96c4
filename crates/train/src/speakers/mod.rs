//! Trains the speaker profile's models: grade, first language, country and the accent map.

pub mod features;
pub mod linear;
pub mod map;
pub mod network;
pub mod space;
pub mod task;
pub mod validation;

use std::path::Path;

use accentor_engine::profile::{
    CountryClassifier, FeatureGroup::*, LinearModel, ORIGIN_FILE, OriginModelData, SpeakerFeatureStats,
};
use anyhow::{Result, bail};
use itertools::Itertools;
use rand::prelude::*;

use self::{
    features::{LabelledSpeaker, PassageSection, RatedSpeaker, SpeakerFeatureExtractor},
    linear::fit_ridge,
    space::{FeatureSet, FeatureSpace},
    task::{ClassificationTask, MIN_CLASS_SPEAKERS},
};
use super::{Workspace, write_file};

/// The three published feature sets, followed by the best-performing one.
pub const GRADE_FEATURE_SETS: [(&str, &FeatureSet); 4] = [
    ("Base", &[(Base, 1.0)]),
    ("Distances", &[(Distances, 1.0)]),
    ("Both", &[(Base, 1.0), (Distances, 1.0)]),
    ("Both, with posteriors", &[(Base, 0.5), (Distances, 0.5), (Posteriors, 1.5)]),
];
pub const ORIGIN_FEATURE_SET: &FeatureSet = &[(Posteriors, 0.3), (MeanVector, 0.15), (PhoneVectors, 1.0)];

pub fn train_speaker_models(workspace: &Workspace) -> Result<()> {
    let extractor = SpeakerFeatureExtractor::new(workspace)?;
    let learners = extractor.extract_learners()?;
    let graders = GRADE_FEATURE_SETS.map(|(_, feature_set)| train_grader(feature_set, &learners));
    workspace.save_model("grade.bin", &postcard::to_vec(&graders)?)?;
    let path = workspace.models.join(ORIGIN_FILE);
    train_origin_models(
        &extractor.extract_archive_speakers(PassageSection::Whole)?,
        &mut workspace.create_rng("map"),
        &path,
    )
}

/// The learners' feature space and expert scores.
pub fn build_grading_task(feature_set: &FeatureSet, learners: &[RatedSpeaker]) -> (FeatureSpace, Vec<f32>) {
    let space =
        FeatureSpace::new(feature_set, &learners.iter().map(|learner| &learner.feature_stats).collect_vec());
    (space, learners.iter().map(|learner| learner.score).collect())
}

pub fn train_grader(feature_set: &FeatureSet, learners: &[RatedSpeaker]) -> LinearModel {
    let (space, scores) = build_grading_task(feature_set, learners);
    space.to_linear_model(&fit_ridge(space.compute_gram().view(), &scores), 1.0)
}

pub fn train_origin_models(speakers: &[LabelledSpeaker], rng: &mut SmallRng, path: &Path) -> Result<()> {
    let Some(task) = ClassificationTask::for_languages(ORIGIN_FEATURE_SET, speakers) else {
        bail!("Training needs at least two languages with {MIN_CLASS_SPEAKERS} speakers each.");
    };
    let print_accuracy = |task: &ClassificationTask| {
        println!(
            "{}: balanced accuracy {} by cross-validation",
            task.labels.join(", "),
            task.compute_accuracy()
        )
    };
    print_accuracy(&task);
    let languages = speakers.iter().map(|speaker| &speaker.language).unique();
    for language in languages.filter(|language| !task.labels.contains(language)) {
        eprintln!("{language} is left out, as it has fewer than {MIN_CLASS_SPEAKERS} speakers.");
    }
    let countries = task.labels.iter().filter_map(|language| {
        let task = ClassificationTask::for_countries(ORIGIN_FEATURE_SET, speakers, language)
            .inspect(print_accuracy)?;
        let (classifier, beats_chance) = (task.train_classifier(), task.beats_chance());
        Some(CountryClassifier { language: language.clone(), classifier, beats_chance })
    });
    let (countries, all_rows) = (countries.collect(), (0..task.members.len()).collect_vec());
    let map = map::train_accent_map(&task, &all_rows, rng);
    let tables = OriginModelData {
        format_version: SpeakerFeatureStats::FORMAT_VERSION,
        languages: task.train_classifier(),
        countries,
        map,
    };
    write_file(path, &postcard::to_vec(&tables)?)
}
