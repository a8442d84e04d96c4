//! Agreement with the experts of speechocean762.

use accentor_engine::scoring::{
    Assessment, Grade, PhoneResult, Scores, Status, Strictness, WordResult, WordStatus,
};
use anyhow::Result;

use super::{
    harness::{EvaluationHarness, get_accent_score},
    statistics::{Proportion, f1, mean, pearson},
};
use crate::{
    augmentation::AugmentedUtterance,
    corpora::{LearnerUtterance, SentenceRatings},
    map_with_progress,
};

struct ScoredUtterance<'a> {
    learner: &'a LearnerUtterance,
    /// Scored with each pronunciation fixed to the corpus's transcription.
    rated: Assessment,
    plain: Assessment,
}

impl ScoredUtterance<'_> {
    fn iter_words(&self) -> impl Iterator<Item = Option<&WordResult>> {
        let words = self.rated.words.iter().filter(|word| word.status != WordStatus::Inserted);
        words.map(Some).chain(std::iter::repeat(None))
    }

    /// Each expert phone rating with its result, which is `None` for a rejected recording.
    fn iter_phones(&self) -> impl Iterator<Item = (f32, Option<&PhoneResult>)> {
        self.learner.ratings.words.iter().zip(self.iter_words()).flat_map(|(ratings, word)| {
            ratings
                .phone_ratings
                .iter()
                .enumerate()
                .map(move |(index, &rating)| (rating, word.map(|word| &word.phones[index])))
        })
    }
}

pub fn report_expert_agreement(harness: &EvaluationHarness) -> Result<()> {
    let (learners, scorers) = harness.load_learners()?;
    let results = map_with_progress("Learners", &learners, |learner| {
        let (scorer, features) = (
            scorers.get_scorer(learner),
            AugmentedUtterance::clean(&learner.utterance).extract_features(&harness.workspace)?,
        );
        let posteriors = scorer.acoustic_models.compute_posteriors(&features)?;
        let rated =
            scorer.score_utterance(&posteriors, &learner.parse_rated_transcript()?, Strictness::Normal)?;
        Ok(ScoredUtterance {
            learner,
            rated,
            plain: scorer.score_utterance(
                &posteriors,
                &learner.utterance.parse_transcript()?,
                Strictness::Normal,
            )?,
        })
    })?;
    println!(
        "| Speakers | Sentences | Phone | Word | Accent | Accent, plain text | Accuracy | Fluency | Prosody | `wrong` F1 | `native_distance` |"
    );
    println!("|{}", "---|".repeat(11));
    let print_group = |name, is_member: fn(&LearnerUtterance) -> bool| {
        print_row(name, &results.iter().filter(|result| is_member(result.learner)).collect::<Vec<_>>());
    };
    print_group("All", |_| true);
    print_group("Children", |learner| learner.is_child);
    print_group("Adults", |learner| !learner.is_child);
    print_group("Female", |learner| learner.is_female);
    print_group("Male", |learner| !learner.is_female);

    println!(
        "\nRefused: {}",
        results.iter().map(|result| result.rated.status != Status::Scored).collect::<Proportion>()
    );
    let phones = || {
        results
            .iter()
            .flat_map(ScoredUtterance::iter_phones)
            .filter_map(|(rating, phone)| Some((rating, phone?.grade)))
    };
    for grade in [Grade::Good, Grade::Accented, Grade::Wrong] {
        let proportion: Proportion = phones().map(|(_, actual)| actual == grade).collect();
        let rating = mean(phones().filter(|&(_, actual)| actual == grade).map(|(rating, _)| rating));
        println!("{grade:?}: {proportion} phones, with a mean expert rating of {rating:.2}");
    }
    let perfect = phones().filter(|&(rating, _)| rating == 2.0);
    println!(
        "Flagged though every expert accepted them: {}",
        perfect.map(|(_, grade)| grade != Grade::Good).collect::<Proportion>()
    );
    Ok(())
}

fn print_row(name: &str, results: &[&ScoredUtterance]) {
    let phones = || results.iter().flat_map(|result| result.iter_phones());
    let words =
        results.iter().flat_map(|result| result.learner.ratings.words.iter().zip(result.iter_words()));
    let sentence_correlation =
        |get_score: fn(Scores) -> f32, get_rating: fn(&SentenceRatings) -> f32| {
            pearson(results.iter().map(|result| {
                (result.rated.scores.map_or(0.0, get_score), get_rating(&result.learner.ratings))
            }))
        };
    let distances = results
        .iter()
        .filter_map(|result| Some((result.rated.native_distance?.phone_level, result.learner.ratings.total)));
    let metrics = [
        pearson(phones().map(|(rating, phone)| (rating, phone.map_or(0.0, |phone| phone.score)))),
        pearson(
            words.map(|(ratings, word)| (ratings.accuracy, word.and_then(|word| word.score).unwrap_or(0.0))),
        ),
        sentence_correlation(|scores| scores.accent, |ratings| ratings.total),
        pearson(results.iter().map(|result| (get_accent_score(&result.plain), result.learner.ratings.total))),
        sentence_correlation(|scores| scores.accuracy, |ratings| ratings.accuracy),
        sentence_correlation(|scores| scores.fluency, |ratings| ratings.fluency),
        sentence_correlation(|scores| scores.prosody, |ratings| ratings.prosodic),
        f1(phones()
            .map(|(rating, phone)| (phone.is_none_or(|phone| phone.grade == Grade::Wrong), rating < 0.5))),
        pearson(distances),
    ];
    println!("| {name} | {} | {} |", results.len(), metrics.map(|metric| format!("{metric:.3}")).join(" | "));
}
