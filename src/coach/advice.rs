//! Selects and ranks the corrective feedback for an assessment.

use accentor_engine::{
    scoring::{
        Assessment, Grade, InsertedPhone, MisplacedStress, PhoneResult, RecognizedPhone, WordResult,
        WordStatus,
    },
    text::{Notation, Phone, Stress, StressedPhone, find_grapheme_spans},
};
use itertools::Itertools;

use super::technique::build_remedy;

const MAX_ADVICE_COUNT: usize = 3;
/// A pause of at least this duration is reported, unless the text has punctuation there.
const LONG_PAUSE_SECONDS: f32 = 0.6;
/// Articulation rate limits, excluding pauses. Native readers produce four to five syllables per second.
const SLOW_SYLLABLES_PER_SECOND: f32 = 2.3;
const FAST_SYLLABLES_PER_SECOND: f32 = 6.5;
/// The rate is not assessed below this length, as single words and short drills are normally slow.
const MIN_SYLLABLES_FOR_RATE: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AdviceTopic {
    /// `index` is the phone's index in its word.
    Phone {
        target: StressedPhone,
        heard: Option<RecognizedPhone>,
        index: usize,
    },
    InsertedPhone(Phone),
    Stress,
    SkippedWords,
    Pauses,
    SpeakingRate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub topic: AdviceTopic,
    /// The clearest example, as an index into [`Assessment::words`].
    pub word_index: Option<usize>,
    /// A description of the error, for the learner.
    pub diagnosis: String,
    /// An instruction for correcting it.
    pub remedy: String,
}

/// Advice with its priority, on a scale where one clearly wrong phone is about 1.
type RankedAdvice = (f32, Advice);

/// At most three items of advice, in descending priority.
pub fn select_advice(assessment: &Assessment, notation: Notation) -> Vec<Advice> {
    let read_words =
        assessment.words.iter().enumerate().filter(|(_, word)| word.status == WordStatus::Read).collect_vec();
    let added = read_words.iter().flat_map(|&(index, word)| {
        word.added_sounds.iter().map(move |&added| advise_on_insertion(index, word, added, notation))
    });
    let stress =
        read_words.iter().filter_map(|&(index, word)| advise_on_stress(index, word, word.misplaced_stress?));
    advise_on_phone_errors(&read_words, notation)
        .into_iter()
        .chain(added.take(1))
        .chain(stress.take(1))
        .chain(advise_on_omissions(assessment))
        .chain(advise_on_pauses(assessment))
        .chain(advise_on_speaking_rate(&read_words))
        .sorted_by(|a, b| b.0.total_cmp(&a.0))
        .take(MAX_ADVICE_COUNT)
        .map(|(_, advice)| advice)
        .collect()
}

struct PhoneError<'a> {
    word_index: usize,
    word: &'a WordResult,
    index: usize,
    result: &'a PhoneResult,
}

impl PhoneError<'_> {
    /// A diagnosed error weighs more, as it is actionable. An unstressed vowel weighs less, as it seldom
    /// changes a word's meaning.
    fn compute_weight(&self) -> f32 {
        let result = self.result;
        let grade_weight = if result.grade == Grade::Wrong { 0.8 } else { 0.3 };
        let diagnosis_bonus = if result.heard.is_some() { 0.15 } else { 0.0 };
        let stress_factor = if result.stress == Some(Stress::Unstressed) { 0.6 } else { 1.0 };
        (grade_weight + diagnosis_bonus + (100.0 - result.score) / 500.0) * stress_factor
    }
}

/// One item per phone, illustrated by its highest-weighted error. Repeated errors raise its priority.
fn advise_on_phone_errors(read_words: &[(usize, &WordResult)], notation: Notation) -> Vec<RankedAdvice> {
    let errors = read_words.iter().flat_map(|&(word_index, word)| {
        word.phones.iter().enumerate().map(move |(index, result)| PhoneError {
            word_index,
            word,
            index,
            result,
        })
    });
    let errors = errors
        .filter(|error| error.result.grade != Grade::Good)
        .sorted_by(|a, b| {
            a.result.phone.cmp(&b.result.phone).then(b.compute_weight().total_cmp(&a.compute_weight()))
        })
        .collect_vec();
    let build_advice = |cases: &[PhoneError]| {
        let PhoneError { word_index, word, index, result } = cases[0];
        let (outcome, remedy) = describe_error_and_remedy(result, index + 1 == word.phones.len(), notation);
        let mut diagnosis =
            format!("{} in “{}” {outcome}.", notation.get_symbol(result.to_stressed_phone()), word.text);
        if cases.len() > 1 {
            diagnosis += &format!(" This sound needs work in {} places.", cases.len());
        }
        let priority =
            cases.iter().zip(1_u16..100).map(|(case, rank)| case.compute_weight() / f32::from(rank)).sum();
        let topic = AdviceTopic::Phone { target: result.to_stressed_phone(), heard: result.heard, index };
        (priority, Advice { topic, word_index: Some(word_index), diagnosis, remedy })
    };
    errors.chunk_by(|a, b| a.result.phone == b.result.phone).map(build_advice).collect()
}

fn describe_error_and_remedy(result: &PhoneResult, ends_word: bool, notation: Notation) -> (String, String) {
    let instruction = build_remedy(result.to_stressed_phone(), None);
    match result.heard {
        Some(RecognizedPhone::Phone(heard)) => {
            let degree = if result.grade == Grade::Wrong { "" } else { "a little " };
            (
                format!("sounded {degree}like {}", notation.format_with_example(heard)),
                build_remedy(result.to_stressed_phone(), Some(heard)),
            )
        }
        Some(RecognizedPhone::Deleted) if ends_word => {
            ("was left out".into(), format!("Say the word to its very end. {instruction}"))
        }
        Some(RecognizedPhone::Deleted) => {
            ("was left out".into(), format!("Say the word slowly, with every sound. {instruction}"))
        }
        None if result.grade == Grade::Wrong => ("was not clear".into(), instruction),
        None => ("was almost right".into(), instruction),
    }
}

fn advise_on_insertion(
    index: usize,
    word: &WordResult,
    added: InsertedPhone,
    notation: Notation,
) -> RankedAdvice {
    let symbol = |position: usize| {
        word.phones.get(position).map_or("", |result| notation.get_symbol(result.to_stressed_phone()))
    };
    let (location, remedy) = match added.position {
        0 => ("before", format!("Start right on {}, with nothing before it.", symbol(0))),
        end if end >= word.phones.len() => (
            "after",
            format!("Stop on {}, and add nothing after it.", symbol(word.phones.len().saturating_sub(1))),
        ),
        position => (
            "inside",
            format!(
                "Go straight from {} to {}. Try it slowly, then faster.",
                symbol(position - 1),
                symbol(position)
            ),
        ),
    };
    let diagnosis = format!(
        "There was an extra sound {location} “{}”: {}.",
        word.text,
        notation.format_with_example(added.phone)
    );
    (
        0.9,
        Advice { topic: AdviceTopic::InsertedPhone(added.phone), word_index: Some(index), diagnosis, remedy },
    )
}

fn advise_on_stress(index: usize, word: &WordResult, stress: MisplacedStress) -> Option<RankedAdvice> {
    let phones = word.phones.iter().map(|result| result.phone).collect_vec();
    let letters = find_grapheme_spans(&word.text, &phones);
    let vowels = phones.iter().positions(|phone| phone.is_vowel()).collect_vec();
    // A syllable is taken to start at the consonant before its vowel.
    let first_letter = |syllable: usize| match vowels.get(syllable) {
        _ if syllable == 0 => Some(0),
        Some(&vowel) => Some(letters.get((vowel - 1).max(vowels[syllable - 1] + 1))?.start),
        None => Some(word.text.len()),
    };
    let describe_syllable = |vowel: usize| {
        let syllable = vowels.binary_search(&vowel).ok()?;
        let ordinal =
            ["first", "second", "third", "fourth", "fifth", "sixth"].get(syllable).unwrap_or(&"marked");
        let (start, end) = (first_letter(syllable)?, first_letter(syllable + 1)?);
        let [before, stressed, after] =
            [word.text.get(..start)?, word.text.get(start..end)?, word.text.get(end..)?];
        Some((
            ordinal,
            format!("{}{}{}", before.to_lowercase(), stressed.to_uppercase(), after.to_lowercase()),
        ))
    };
    let ((heard_ordinal, heard), (ordinal, expected)) =
        (describe_syllable(stress.heard)?, describe_syllable(stress.expected)?);
    let diagnosis = format!("In “{}”, the {heard_ordinal} part was the strongest: {heard}.", word.text);
    let remedy = format!("Make the {ordinal} part longer, louder and higher: {expected}.");
    Some((0.85, Advice { topic: AdviceTopic::Stress, word_index: Some(index), diagnosis, remedy }))
}

fn advise_on_omissions(assessment: &Assessment) -> Option<RankedAdvice> {
    let skipped = assessment.words.iter().positions(WordResult::is_skipped).collect_vec();
    let first = &assessment.words[*skipped.first()?].text;
    let diagnosis = match skipped.len() {
        1 => format!("The word “{first}” was skipped."),
        count => format!("{count} words were skipped, starting with “{first}”."),
    };
    let remedy = "Follow the text with your finger and say every word, even the small ones.".to_owned();
    let priority = 0.4 + 0.4 * skipped.len() as f32;
    Some((
        priority,
        Advice { topic: AdviceTopic::SkippedWords, word_index: Some(skipped[0]), diagnosis, remedy },
    ))
}

fn advise_on_pauses(assessment: &Assessment) -> Option<RankedAdvice> {
    let find_pause = |(index, (word, next)): (usize, (&WordResult, &WordResult))| {
        // The words of one token, such as a price, share a span and have no text between them.
        let between = assessment.text.get(word.span.as_ref()?.end..next.span.as_ref()?.start).unwrap_or("");
        let has_punctuation = between.contains(|c| ".,;:?!()—–…\n".contains(c));
        Some((index, assessment.measure_intact_seconds(word.end?..next.start?)))
            .filter(|&(_, seconds)| seconds >= LONG_PAUSE_SECONDS && !has_punctuation)
    };
    let pauses = assessment.words.iter().tuple_windows().enumerate().filter_map(find_pause).collect_vec();
    let &(index, _) = pauses.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let (word, next) = (&assessment.words[index].text, &assessment.words[index + 1].text);
    let diagnosis = match pauses.len() {
        1 => format!("There was a long stop between “{word}” and “{next}”."),
        count => format!("There were {count} long stops. The longest came after “{word}”."),
    };
    let remedy = format!("Read the text in your head first. Then say “{word} {next}” in one breath.");
    let priority = (0.3 + 0.25 * pauses.len() as f32).min(1.2);
    Some((priority, Advice { topic: AdviceTopic::Pauses, word_index: Some(index), diagnosis, remedy }))
}

fn advise_on_speaking_rate(read_words: &[(usize, &WordResult)]) -> Option<RankedAdvice> {
    let syllable_count =
        read_words.iter().flat_map(|(_, word)| &word.phones).filter(|result| result.phone.is_vowel()).count();
    let seconds: f32 = read_words.iter().filter_map(|(_, word)| Some(word.end? - word.start?)).sum();
    let (diagnosis, remedy) = match syllable_count as f32 / seconds {
        _ if syllable_count < MIN_SYLLABLES_FOR_RATE => return None,
        ..SLOW_SYLLABLES_PER_SECOND => (
            "You read quite slowly.",
            "Listen to the model and speak along with it. Keep small words such as “the” and “to” short.",
        ),
        FAST_SYLLABLES_PER_SECOND.. => {
            ("You read very fast.", "Slow down a little, and give the important words more time.")
        }
        _ => return None,
    };
    Some((
        0.45,
        Advice {
            topic: AdviceTopic::SpeakingRate,
            word_index: None,
            diagnosis: diagnosis.into(),
            remedy: remedy.into(),
        },
    ))
}

#[cfg(test)]
mod tests {
    use accentor_engine::scoring::fixtures::make_assessment;

    use super::*;

    fn collect_advice_texts(assessment: &Assessment) -> Vec<String> {
        select_advice(assessment, Notation::Ipa)
            .iter()
            .map(|advice| format!("{} {}", advice.diagnosis, advice.remedy))
            .collect()
    }

    #[test]
    fn error_free_reading_gets_no_advice() {
        assert!(collect_advice_texts(&make_assessment("I think the weather is better today.")).is_empty());
    }

    #[test]
    fn substitution_gets_diagnosis_and_remedy() {
        let result = make_assessment("I think so").with_error(
            1,
            0,
            Grade::Wrong,
            Some(RecognizedPhone::Phone(Phone::S)),
        );
        let advice = select_advice(&result, Notation::Respelling).remove(0);
        assert_eq!(advice.diagnosis, "th in “think” sounded like s as in “sun”.");
        assert!(advice.remedy.starts_with("Your tongue was too far back. Put the tip"));
        assert_eq!(advice.word_index, Some(1));
    }

    #[test]
    fn every_phone_has_distinct_remedy() {
        let get_remedy = |phone: Phone| {
            let result = make_assessment(&format!("word{{{phone}}}")).with_error(0, 0, Grade::Wrong, None);
            select_advice(&result, Notation::Ipa).remove(0).remedy
        };
        assert_eq!(Phone::ALL.map(get_remedy).iter().unique().count(), Phone::COUNT);
    }

    #[test]
    fn returns_top_three_by_priority() {
        let result = make_assessment("very good thick thin dogs")
            .with_error(0, 0, Grade::Accented, None)
            .with_error(1, 1, Grade::Accented, Some(RecognizedPhone::Phone(Phone::UW)))
            .with_error(2, 0, Grade::Wrong, None)
            .with_error(3, 0, Grade::Wrong, Some(RecognizedPhone::Phone(Phone::T)))
            .with_error(4, 3, Grade::Wrong, Some(RecognizedPhone::Deleted));
        assert_eq!(
            select_advice(&result, Notation::Ipa).iter().map(|advice| &advice.diagnosis).collect_vec(),
            [
                "θ in “thin” sounded like t as in “tea”. This sound needs work in 2 places.",
                "z in “dogs” was left out.",
                "ʊ in “good” sounded a little like uː as in “food”."
            ]
        );
    }

    #[test]
    fn describes_insertions_and_stress_errors() {
        let mut result = make_assessment("school hotel");
        result.words[0].added_sounds.push(InsertedPhone { phone: Phone::EH, position: 0 });
        result.words[1].misplaced_stress = Some(MisplacedStress { expected: 3, heard: 1 });
        assert_eq!(
            collect_advice_texts(&result),
            [
                "There was an extra sound before “school”: ɛ as in “bed”. Start right on s, with nothing before it.",
                "In “hotel”, the first part was the strongest: HOtel. \
                 Make the second part longer, louder and higher: hoTEL."
            ]
        );
    }

    #[test]
    fn omitted_word_gets_no_phone_advice() {
        let mut result =
            make_assessment("a red car").with_error(1, 0, Grade::Wrong, Some(RecognizedPhone::Deleted));
        result.words[1].status = WordStatus::Omitted;
        assert_eq!(
            select_advice(&result, Notation::Ipa).iter().map(|a| a.topic).collect_vec(),
            [AdviceTopic::SkippedWords]
        );
    }

    #[test]
    fn reports_pause_only_without_punctuation() {
        for (text, expected_count) in [("stop now", 1), ("stop, now", 0)] {
            let mut result = make_assessment(text);
            result.words[1].start = Some(2.0);
            assert_eq!(
                collect_advice_texts(&result).iter().filter(|text| text.contains("long stop")).count(),
                expected_count
            );
        }
    }

    #[test]
    fn reports_slow_and_fast_speaking_rates() {
        for (time_scale, diagnosis) in [(2.5, "You read quite slowly."), (0.4, "You read very fast.")] {
            let mut result = make_assessment("I think the weather is better today.");
            for word in &mut result.words {
                [word.start, word.end] =
                    [word.start, word.end].map(|time| time.map(|time| time * time_scale));
            }
            assert_eq!(select_advice(&result, Notation::Ipa)[0].diagnosis, diagnosis);
        }
    }
}
