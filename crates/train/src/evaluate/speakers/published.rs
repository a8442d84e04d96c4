//! Reproduces Kyriakopoulos, Gales and Knill (2017): base features, phone distances and both, with one
//! network architecture.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::speaker_set::SpeakerSet;
use crate::{
    evaluate::{
        EvaluationHarness,
        plot::{LinePlot, PlotSeries},
    },
    speakers::{
        GRADE_FEATURE_SETS, build_grading_task, network,
        space::FeatureSet,
        task::ClassificationTask,
        train_grader,
        validation::{AccuracyEstimate, select_indices},
    },
};

const QUARTILE_LABELS: [&str; 4] = ["Weakest quarter", "Second", "Third", "Strongest quarter"];

/// A feature set's name, its task and the network's held-out logits.
type FeatureSetResult = (&'static str, ClassificationTask, Vec<Vec<f32>>);

pub fn report_published_experiments(harness: &EvaluationHarness) -> Result<()> {
    let (speaker_set, seed) = (SpeakerSet::new(harness)?, harness.workspace.seed);
    let [published @ .., (_, best_feature_set)] = GRADE_FEATURE_SETS;
    speaker_set.print_grades(&published, |feature_set| {
        let (space, scores) = build_grading_task(feature_set, &speaker_set.learners);
        network::predict_held_out_grades(&space.rows, &scores, seed)
    });

    let evaluate_feature_sets = |build_task: &dyn Fn(&FeatureSet) -> Option<ClassificationTask>| {
        let results = published.iter().map(|&(name, feature_set)| {
            let task = build_task(feature_set).context("the archive is too small")?;
            let scores = network::predict_held_out_logits(&task.space.rows, &task.classes, seed);
            anyhow::Ok((name, task, scores))
        });
        results.collect::<Result<Vec<FeatureSetResult>>>()
    };
    let languages = evaluate_feature_sets(&|feature_set| {
        ClassificationTask::for_languages(feature_set, &speaker_set.archive)
    })?;
    print_accuracies(&speaker_set, "First language", &languages);
    for language in ["spanish", "english"] {
        let countries = evaluate_feature_sets(&|feature_set| {
            ClassificationTask::for_countries(feature_set, &speaker_set.archive, language)
        })?;
        print_accuracies(&speaker_set, &format!("Country, {language}"), &countries);
    }
    let (_, task, scores) = &languages[1];
    speaker_set.print_confusion_matrix(task, scores);

    let grader = train_grader(best_feature_set, &speaker_set.learners);
    let grades = speaker_set
        .archive
        .iter()
        .map(|speaker| grader.predict(&speaker.feature_stats.compute_features())[0])
        .collect_vec();
    print_accuracy_by_quartile(&speaker_set, &languages, &grades).save(&harness.workspace, "proficiency")
}

fn print_accuracies(speaker_set: &SpeakerSet, title: &str, results: &[FeatureSetResult]) {
    let print_row = |name: &str, outcomes: &[(usize, usize)]| {
        println!(
            "| {name} | {} | {} |",
            AccuracyEstimate::compute_overall(outcomes),
            AccuracyEstimate::compute_balanced(outcomes)
        );
    };
    let task = &results[0].1;
    let classes = speaker_set.select_evaluated(task, task.classes.iter().copied());
    let sizes = classes.iter().sorted().dedup_with_count().collect_vec();
    let class_summary =
        sizes.iter().map(|(size, class)| format!("{} {size}", task.labels[**class])).join(", ");
    println!("\n| {title}: {class_summary} | Accuracy | Balanced accuracy |\n|---|---|---|");
    let majority_class = sizes.iter().max().map_or(0, |size| *size.1);
    print_row("The majority class", &classes.iter().map(|&class| (class, majority_class)).collect_vec());
    results
        .iter()
        .for_each(|(name, task, scores)| print_row(name, &speaker_set.select_predictions(task, scores)));
}

/// The archive has no ratings, so its learners are ranked by the predicted `grades`.
fn print_accuracy_by_quartile(
    speaker_set: &SpeakerSet,
    results: &[FeatureSetResult],
    grades: &[f32],
) -> LinePlot {
    let members = &results[0].1.members;
    let learners = (0..members.len())
        .filter(|&row| {
            speaker_set.includes(members[row]) && speaker_set.archive[members[row]].language != "english"
        })
        .sorted_by(|&a, &b| grades[members[a]].total_cmp(&grades[members[b]]))
        .collect_vec();
    let quartiles = learners.chunks(learners.len().div_ceil(QUARTILE_LABELS.len())).collect_vec();
    let upper_bounds =
        quartiles.iter().map(|quartile| format!("{:.0}", grades[members[quartile[quartile.len() - 1]]]));
    println!(
        "\n| {} learners | {} |\n|---|{}",
        learners.len(),
        QUARTILE_LABELS.join(" | "),
        "---|".repeat(QUARTILE_LABELS.len())
    );
    println!("| Highest grade | {} |", upper_bounds.format(" | "));
    let build_series = |(colour, (name, task, scores)): (usize, &FeatureSetResult)| {
        let outcomes = task.pair_with_predictions(scores);
        let accuracies = quartiles
            .iter()
            .map(|quartile| AccuracyEstimate::compute_overall(&select_indices(&outcomes, quartile)))
            .collect_vec();
        println!("| {name} | {} |", accuracies.iter().format(" | "));
        let points =
            (0..).zip(accuracies).map(|(quartile, accuracy)| (f64::from(quartile), accuracy.value.into()));
        PlotSeries {
            name: (*name).to_owned(),
            colour_index: colour,
            is_dashed: false,
            points: points.collect(),
        }
    };
    LinePlot {
        axis_titles: ["Learners, by the model's grade", "First language right"],
        x_ticks: (0..)
            .zip(QUARTILE_LABELS)
            .map(|(quartile, name)| (f64::from(quartile), name.to_owned()))
            .collect(),
        y_ticks: (0..=5).map(|tick| (f64::from(tick) / 5.0, format!("{}%", 20 * tick))).collect(),
        lines: results.iter().enumerate().map(build_series).collect(),
    }
}
