//! Builds the scoring networks' training targets for learner, native, synthetic and spliced speech.

use accentor_engine::{
    decoder::AlignedWord,
    scoring::{
        acoustic_models::UtterancePosteriors,
        outputs::{detector, scorer},
    },
    text::{Stress, StressedPhone, Transcript},
};
use anyhow::Result;
use rand::prelude::*;

use super::examples::{AlignedUtterance, DetectorTargets, ScorerTargets, SpeechSource, UtteranceExamples};
use crate::{
    corpora::{LearnerUtterance, Utterance},
    error_injection::{FixedSide, InjectedError, Mispronunciation, set_pronunciation},
    ratings::{PhoneRating, map_phone_ratings},
    splice::SplicedUtterance,
    synthetic::SyntheticUtterance,
};

/// Slightly above the experts' maximum (1.0 after scaling), which good learners also reach.
const NATIVE_TARGET_SCORE: f32 = 1.05;
/// An expert rating below this means that the phone was substituted or deleted.
const MISPRONOUNCED_RATING_THRESHOLD: f32 = 0.5;
const WORD_ALTERATION_PROBABILITY: f64 = 0.4;
const NATIVE_ALTERATION_COUNT: usize = 4;

const MASKED_TARGETS: DetectorTargets = [None; detector::OUTPUT_DIM];
const NO_ERROR_TARGETS: DetectorTargets = [Some(false); detector::OUTPUT_DIM];

pub fn label_learner(
    posteriors: &UtterancePosteriors,
    learner: &LearnerUtterance,
    other: &Utterance,
    rng: &mut SmallRng,
) -> Result<UtteranceExamples> {
    let mut examples = UtteranceExamples::new(SpeechSource::Learner { fold: learner.fold });
    let ratings = &learner.ratings;
    let get_phone_ratings = |word: &AlignedWord| map_phone_ratings(word, &ratings.words[word.id.token]);
    let scorer_targets = |word: &AlignedWord| {
        let mut targets: ScorerTargets = [None; scorer::OUTPUT_DIM];
        targets[scorer::WORD] = Some(ratings.words[word.id.token].accuracy / 10.0);
        targets[scorer::ACCENT] = Some(ratings.total / 10.0);
        targets[scorer::ACCURACY] = Some(ratings.accuracy / 10.0);
        targets[scorer::FLUENCY] = Some(ratings.fluency / 10.0);
        targets[scorer::PROSODY] = Some(ratings.prosodic / 10.0);
        let with_rating = |rating: Option<PhoneRating>| {
            targets[scorer::PHONE] = rating.map(|rating| rating.value / 2.0);
            targets
        };
        get_phone_ratings(word).into_iter().map(with_rating).collect()
    };
    let (rated, plain) = (learner.parse_rated_transcript()?, learner.utterance.parse_transcript()?);
    examples.add_scorer_examples(&AlignedUtterance::new(posteriors, &rated), scorer_targets);
    if plain.tokens.len() != ratings.words.len() {
        return Ok(examples);
    }
    let aligned = AlignedUtterance::new(posteriors, &plain);
    examples.add_scorer_examples(&aligned, scorer_targets);
    examples.add_verifier_example(&aligned, false);
    add_alternative_transcripts(&mut examples, posteriors, &learner.utterance, other, rng)?;

    // The detector must distinguish AH from AA, so it is not trained on the corpus's own transcriptions.
    let is_perfect = |rating: &Option<PhoneRating>| {
        rating.is_some_and(|rating| rating.is_same_phone && rating.value == 2.0)
    };
    let is_perfect_word = |word: &AlignedWord| get_phone_ratings(word).iter().all(is_perfect);
    examples.add_detector_examples(&aligned, |word| {
        let targets = |rating: Option<PhoneRating>| {
            let mut targets = if is_perfect_word(word) { NO_ERROR_TARGETS } else { MASKED_TARGETS };
            if is_perfect(&rating) {
                targets[detector::ERROR] = Some(false);
                targets[detector::DELETION] = Some(false);
            } else if rating.is_some_and(|rating| rating.value < MISPRONOUNCED_RATING_THRESHOLD) {
                targets[detector::ERROR] = Some(true);
            }
            targets
        };
        get_phone_ratings(word).into_iter().map(targets).collect()
    });
    add_altered_transcript(
        &mut examples,
        posteriors,
        &plain,
        aligned.alignment.read_words().filter(|word| is_perfect_word(word)),
        rng,
    );
    Ok(examples)
}

pub fn label_native(
    posteriors: &UtterancePosteriors,
    utterance: &Utterance,
    other: &Utterance,
    rng: &mut SmallRng,
) -> Result<UtteranceExamples> {
    let mut examples = UtteranceExamples::new(SpeechSource::Native);
    let transcript = utterance.parse_transcript()?;
    let aligned = AlignedUtterance::new(posteriors, &transcript);
    examples.add_scorer_examples(&aligned, |word| {
        let mut targets = build_stress_targets(word, None);
        for targets in &mut targets {
            targets[scorer::PHONE] = Some(1.0);
            targets[scorer::WORD..=scorer::PROSODY].fill(Some(NATIVE_TARGET_SCORE));
        }
        targets
    });
    examples.add_detector_examples(&aligned, |word| vec![NO_ERROR_TARGETS; word.phones.len()]);
    examples.add_verifier_example(&aligned, false);
    add_alternative_transcripts(&mut examples, posteriors, utterance, other, rng)?;
    for _ in 0..NATIVE_ALTERATION_COUNT {
        add_altered_transcript(&mut examples, posteriors, &transcript, aligned.alignment.read_words(), rng);
    }
    Ok(examples)
}

pub fn label_synthetic(
    posteriors: &UtterancePosteriors,
    synthetic: &SyntheticUtterance,
    other: &SyntheticUtterance,
) -> UtteranceExamples {
    let mut examples = UtteranceExamples::new(SpeechSource::Synthetic);
    let aligned = AlignedUtterance::new(posteriors, &synthetic.canonical);
    let get_error = |word: &AlignedWord| {
        synthetic.mispronunciations[word.id.token].as_ref().map(|mispronunciation| mispronunciation.error)
    };
    examples.add_scorer_examples(&aligned, |word| build_stress_targets(word, get_error(word)));
    examples.add_detector_examples(&aligned, |word| match &synthetic.mispronunciations[word.id.token] {
        Some(mispronunciation) if mispronunciation.is_unstressed_vowel_substitution() => {
            vec![MASKED_TARGETS; word.phones.len()]
        }
        _ => build_detector_targets(word.phones.len(), get_error(word)),
    });
    examples.add_verifier_example(&aligned, false);
    if other.canonical.text != synthetic.canonical.text {
        examples.add_verifier_example(&AlignedUtterance::new(posteriors, &other.canonical), true);
    }
    examples
}

pub fn label_spliced(posteriors: &UtterancePosteriors, spliced: &SplicedUtterance) -> UtteranceExamples {
    let mut examples = UtteranceExamples::new(SpeechSource::Spliced);
    examples.add_detector_examples(&AlignedUtterance::new(posteriors, &spliced.canonical), |word| {
        build_detector_targets(
            word.phones.len(),
            spliced.mispronunciations[word.id.token].as_ref().map(|mispronunciation| mispronunciation.error),
        )
    });
    examples
}

/// Adds verifier examples: `other`'s text as a mismatch and, sometimes, the true text followed by unread
/// text as a match.
fn add_alternative_transcripts(
    examples: &mut UtteranceExamples,
    posteriors: &UtterancePosteriors,
    utterance: &Utterance,
    other: &Utterance,
    rng: &mut SmallRng,
) -> Result<()> {
    if other.text != utterance.text {
        examples.add_verifier_example(&AlignedUtterance::new(posteriors, &other.parse_transcript()?), true);
    }
    if rng.random_bool(0.1) {
        let text =
            format!("{} {}", utterance.text, vec![other.text.as_str(); rng.random_range(1..6)].join(" "));
        examples.add_verifier_example(
            &AlignedUtterance::new(posteriors, &Utterance { text, ..utterance.clone() }.parse_transcript()?),
            false,
        );
    }
    Ok(())
}

/// Injects errors into the transcript, in a random subset of `correct_words`.
fn add_altered_transcript<'a>(
    examples: &mut UtteranceExamples,
    posteriors: &UtterancePosteriors,
    transcript: &Transcript,
    correct_words: impl Iterator<Item = &'a AlignedWord>,
    rng: &mut SmallRng,
) {
    let mut altered = transcript.clone();
    let (mut errors, mut is_correct) =
        (vec![None; transcript.tokens.len()], vec![false; transcript.tokens.len()]);
    for word in correct_words
        .filter(|word| transcript.tokens[word.id.token].spoken_forms[word.id.spoken_form].len() == 1)
    {
        is_correct[word.id.token] = true;
        let spoken: Vec<StressedPhone> = word.iter_stressed_phones().collect();
        if let Some(mispronunciation) = Mispronunciation::sample(&spoken, FixedSide::Spoken, rng)
            .filter(|_| rng.random_bool(WORD_ALTERATION_PROBABILITY))
        {
            set_pronunciation(&mut altered, word.id.token, &mispronunciation.canonical);
            errors[word.id.token] = Some(mispronunciation.error);
        }
    }
    // In unaltered words, only the phones adjacent to an altered word give new examples.
    let follows_error = |token: usize| errors[..token].last().is_some_and(Option::is_some);
    let precedes_error = |token: usize| errors.get(token + 1).is_some_and(Option::is_some);
    examples.add_detector_examples(&AlignedUtterance::new(posteriors, &altered), |word| {
        let (token, phone_count) = (word.id.token, word.phones.len());
        if errors[token].is_some() {
            return build_detector_targets(phone_count, errors[token]);
        }
        let is_adjacent =
            |index| index == 0 && follows_error(token) || index + 1 == phone_count && precedes_error(token);
        let mut adjacent_targets = NO_ERROR_TARGETS;
        detector::INSERTION.iter().for_each(|&output| adjacent_targets[output] = None);
        (0..phone_count)
            .map(
                |index| {
                    if is_correct[token] && is_adjacent(index) { adjacent_targets } else { MASKED_TARGETS }
                },
            )
            .collect()
    });
}

fn build_detector_targets(phone_count: usize, error: Option<InjectedError>) -> Vec<DetectorTargets> {
    let mut targets = vec![NO_ERROR_TARGETS; phone_count];
    match error {
        None => {}
        // A stress shift also changes vowel quality.
        Some(InjectedError::StressShift { .. }) => targets.fill(MASKED_TARGETS),
        Some(InjectedError::Substitution { position, .. }) => targets[position][detector::ERROR] = Some(true),
        Some(InjectedError::Deletion { position }) => {
            targets[position][detector::ERROR] = Some(true);
            targets[position][detector::DELETION] = Some(true);
        }
        Some(InjectedError::Insertion { position }) => {
            for (index, output) in
                [Some(position), position.checked_sub(1)].into_iter().zip(detector::INSERTION)
            {
                if let Some(targets) = index.and_then(|index| targets.get_mut(index)) {
                    targets[output] = Some(true);
                }
            }
        }
    }
    targets
}

/// Labels the vowel with primary stress, in a word with more than one vowel.
fn build_stress_targets(word: &AlignedWord, error: Option<InjectedError>) -> Vec<ScorerTargets> {
    let mut primaries = word
        .iter_stressed_phones()
        .enumerate()
        .filter(|(_, stressed_phone)| stressed_phone.stress == Some(Stress::Primary));
    let stressed = match (error, primaries.next(), primaries.next()) {
        (Some(InjectedError::StressShift { position }), ..) | (_, Some((position, _)), None) => {
            Some(position)
        }
        _ => None,
    };
    let stressed = stressed.filter(|_| {
        word.iter_stressed_phones().filter(|stressed_phone| stressed_phone.phone.is_vowel()).count() > 1
    });
    let targets = |(index, stressed_phone): (usize, StressedPhone)| {
        let mut targets = [None; scorer::OUTPUT_DIM];
        targets[scorer::STRESSED] =
            stressed.filter(|_| stressed_phone.phone.is_vowel()).map(|position| f32::from(position == index));
        targets
    };
    word.iter_stressed_phones().enumerate().map(targets).collect()
}
