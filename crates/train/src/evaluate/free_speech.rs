//! Free-speech evaluation: compares scores from ASR hypotheses with scores from the reference text.

use accentor_engine::{
    acoustic::Transcriber,
    profile::{self, PhoneStatistics, Profile},
    scoring::{
        Assessment, HypothesisVerifier, ModelFiles, Status, Strictness, TextIndependentScorer,
        build_free_speech_result,
    },
    setup::Progress,
    text::{Accent, UserDictionary},
};
use anyhow::Result;
use itertools::Itertools;

use super::{
    harness::{EvaluationHarness, get_accent_score},
    statistics::{Proportion, mean, pearson},
};
use crate::{
    augmentation::AugmentedUtterance,
    corpora::{FOLD_COUNT, LearnerUtterance},
    g2p::compute_edit_distance,
    map_with_progress,
    stable_hash::format_cache_key,
    text_independent,
};

/// ASR is slow, so only every fifth sentence is used.
const SENTENCE_STRIDE: usize = 5;

struct FreeSpeechResult<'a> {
    learner: &'a LearnerUtterance,
    /// From the reference text, then from the ASR hypothesis.
    assessments: [Assessment; 2],
    statistics: [PhoneStatistics; 2],
    /// The hypothesis's accent score before interpolation with the text-independent score.
    uninterpolated_score: f32,
}

pub fn report_free_speech(harness: &EvaluationHarness) -> Result<()> {
    let (learners, scorers) = harness.load_learners()?;
    let transcriber = Transcriber::load(&Progress::default(), 1)?;
    // The model version covers the ASR graphs, and its scoring revision covers changes to ASR decoding.
    let asr_version = ModelFiles::BuiltIn.compute_version()?;
    let text_independent_scorers = if harness.is_cross_validating() {
        let examples = text_independent::collect_examples(&harness.workspace)?;
        (0..FOLD_COUNT).map(|fold| text_independent::fit_scorer(&examples, Some(fold))).collect()
    } else {
        vec![TextIndependentScorer::load_built_in()]
    };
    let checker = HypothesisVerifier { accent: Accent::American, dictionary: &UserDictionary::default() };
    let sample = learners.iter().step_by(SENTENCE_STRIDE).collect_vec();
    let results = map_with_progress("Learners", &sample, |&learner| {
        let (scorer, utterance) = (scorers.get_scorer(learner), &learner.utterance);
        let (audio, features) = (
            utterance.load_audio()?,
            AugmentedUtterance::clean(utterance).extract_features(&harness.workspace)?,
        );
        let transcribe = |rejected_text: &str| {
            let name =
                format_cache_key(&format!("transcripts/{}", utterance.id), (&asr_version, rejected_text));
            harness
                .workspace
                .load_or_compute(&name, || Ok(transcriber.transcribe(&audio, &features, rejected_text)?))
        };
        let posteriors = scorer.acoustic_models.compute_posteriors(&features)?;
        let score_transcript =
            |transcript: &_| scorer.score_utterance(&posteriors, transcript, Strictness::Normal);
        let best_assessment = checker.find_verified(transcribe, score_transcript)?;
        let uninterpolated_score = best_assessment.as_ref().map_or(0.0, get_accent_score);
        let free = build_free_speech_result(
            best_assessment,
            &features,
            &text_independent_scorers[learner.fold % text_independent_scorers.len()],
        );
        let assessments = [score_transcript(&utterance.parse_transcript()?)?, free];
        let statistics =
            assessments.each_ref().map(|assessment| PhoneStatistics::extract(&audio, assessment));
        Ok(FreeSpeechResult { learner, assessments, statistics, uninterpolated_score })
    })?;
    println!(
        "| Speakers | Sentences | Word error rate | Refused | Accent r, true text | Accent r, transcript \
         | Accent: shift, mean move | `native_distance`: shift, r |\n|{}",
        "---|".repeat(8)
    );
    let print_group = |name, is_member: fn(&LearnerUtterance) -> bool| {
        print_row(name, &results.iter().filter(|result| is_member(result.learner)).collect_vec());
    };
    print_group("All", |_| true);
    print_group("Children", |learner| learner.is_child);
    print_group("Adults", |learner| !learner.is_child);
    print_group("Rated 8 or more", |learner| learner.ratings.total >= 8.0);
    print_group("Rated 5 or less", |learner| learner.ratings.total <= 5.0);
    let uninterpolated_score =
        results.iter().map(|result| (result.uninterpolated_score, result.learner.ratings.total));
    println!("\nWithout the text-independent score, accent r is {:.3}", pearson(uninterpolated_score));
    print_phone_distances(&results);
    Ok(())
}

fn split_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphabetic() && c != '\'');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn print_row(name: &str, results: &[&FreeSpeechResult]) {
    let (mut errors, mut word_count) = (0, 0);
    for result in results {
        let reference = split_words(&result.learner.utterance.text);
        errors += compute_edit_distance(&split_words(&result.assessments[1].text), &reference);
        word_count += reference.len();
    }
    let expert_correlation =
        |condition: usize| {
            pearson(results.iter().map(|result| {
                (get_accent_score(&result.assessments[condition]), result.learner.ratings.total)
            }))
        };
    let pairs = |get_metric: fn(&Assessment) -> Option<f32>| {
        let pair = |result: &&FreeSpeechResult| {
            get_metric(&result.assessments[0]).zip(get_metric(&result.assessments[1]))
        };
        results.iter().filter_map(pair).collect_vec()
    };
    let mean_difference = |pairs: &[(f32, f32)]| mean(pairs.iter().map(|(scripted, free)| free - scripted));
    let accents = pairs(|assessment| Some(assessment.scores?.accent));
    let distances = pairs(|assessment| Some(assessment.native_distance?.phone_level));
    println!(
        "| {name} | {} | {:.1}% | {} | {:.3} | {:.3} | {:+.1}, {:.1} | {:+.2}, {:.3} |",
        results.len(),
        100.0 * errors as f64 / word_count as f64,
        results
            .iter()
            .map(|result| result.assessments[1].status != Status::Scored)
            .collect::<Proportion>()
            .positive_count,
        expert_correlation(0),
        expert_correlation(1),
        mean_difference(&accents),
        mean(accents.iter().map(|(scripted, free)| (free - scripted).abs())),
        mean_difference(&distances),
        pearson(distances.iter().copied()),
    );
}

fn print_phone_distances(results: &[FreeSpeechResult]) {
    let mut pairs = Vec::new();
    for speaker_results in results.chunk_by(|a, b| a.learner.utterance.speaker == b.learner.utterance.speaker)
    {
        let [scripted, free] = [0, 1].map(|condition| {
            Profile::new(&speaker_results.iter().map(|result| result.statistics[condition].clone()).sum())
        });
        pairs.extend(
            profile::iter_phone_pairs()
                .filter_map(|[a, b]| scripted.get_distance(a, b).zip(free.get_distance(a, b))),
        );
    }
    println!(
        "The {} distances between a speaker's phones that both profiles have agree at r {:.3}, and move by {:.0}%",
        pairs.len(),
        pearson(pairs.iter().copied()),
        100.0 * mean(pairs.iter().map(|(scripted, free)| (free - scripted).abs()))
            / mean(pairs.iter().map(|pair| pair.0)),
    );
}
