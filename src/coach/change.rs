//! Compares two assessments of the same text.

use std::collections::HashMap;

use accentor_engine::{
    scoring::{Assessment, PhoneResult, WordStatus},
    text::{Notation, Phone},
};
use itertools::Itertools;

const MAX_LISTED_PHONES: usize = 2;
/// A score near a grade threshold can cross it by chance, even when one recording is played twice.
const MIN_SCORE_CHANGE: f32 = 10.0;

/// Indices into the later assessment: of the word, and of the phone within it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhoneLocation {
    pub word_index: usize,
    pub phone_index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssessmentChange {
    /// The later accent score minus the earlier one.
    pub accent_delta: f32,
    /// The phones whose grade improved.
    pub improved: Vec<PhoneLocation>,
    pub regressed: Vec<PhoneLocation>,
}

/// None unless both are scored readings of the same text.
pub fn compare_assessments(before: &Assessment, after: &Assessment) -> Option<AssessmentChange> {
    let accent_delta = after.scores?.accent - before.scores.filter(|_| before.text == after.text)?.accent;
    let previous_results: HashMap<_, _> =
        iter_graded_phones(before).map(|(key, _, result)| (key, result)).collect();
    let mut change = AssessmentChange { accent_delta, improved: Vec::new(), regressed: Vec::new() };
    for (key, location, new) in iter_graded_phones(after) {
        match previous_results.get(&key).filter(|old| (new.score - old.score).abs() >= MIN_SCORE_CHANGE) {
            Some(old) if new.grade < old.grade => change.improved.push(location),
            Some(old) if new.grade > old.grade => change.regressed.push(location),
            _ => {}
        }
    }
    Some(change)
}

/// The token's byte offset, the phone, and its occurrence index in that token. Unlike [`PhoneLocation`], it
/// is stable across readings that skip different words or use different pronunciations.
type PhoneKey = (usize, Phone, usize);

fn iter_graded_phones(
    assessment: &Assessment,
) -> impl Iterator<Item = (PhoneKey, PhoneLocation, &PhoneResult)> {
    let read_words = assessment.words.iter().enumerate().filter(|(_, word)| word.status == WordStatus::Read);
    let locations =
        read_words.flat_map(|(word_index, result)| {
            let text_offset = result.span.as_ref().map_or(0, |span| span.start);
            result.phones.iter().enumerate().map(move |(phone_index, phone)| {
                (text_offset, PhoneLocation { word_index, phone_index }, phone)
            })
        });
    let mut occurrence_counts = HashMap::new();
    locations.map(move |(text_offset, location, result)| {
        let occurrence = *occurrence_counts
            .entry((text_offset, result.phone))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        ((text_offset, result.phone, occurrence), location, result)
    })
}

impl AssessmentChange {
    pub fn format_summary(&self, after: &Assessment, notation: Notation) -> String {
        let format_list = |locations: &[PhoneLocation]| {
            let format_phone = |location: &PhoneLocation| {
                let word = &after.words[location.word_index];
                format!(
                    "{} in “{}”",
                    notation.get_symbol(word.phones[location.phone_index].to_stressed_phone()),
                    word.text
                )
            };
            let mut names = locations.iter().take(MAX_LISTED_PHONES).map(format_phone);
            match locations.len().saturating_sub(MAX_LISTED_PHONES) {
                0 => names.join(" and "),
                remaining_count => format!("{} and {remaining_count} more", names.join(", ")),
            }
        };
        match (self.improved.as_slice(), self.regressed.as_slice()) {
            ([], []) => "Your sounds were much the same as last time.".to_owned(),
            (improved, []) => format!("Better than last time: {}.", format_list(improved)),
            ([], regressed) => format!("Not as clear as last time: {}.", format_list(regressed)),
            (improved, regressed) => {
                format!(
                    "Better than last time: {}. Not as clear: {}.",
                    format_list(improved),
                    format_list(regressed)
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use accentor_engine::scoring::{Grade, fixtures::make_assessment};

    use super::*;

    #[test]
    fn matches_phones_by_text_offset() {
        let mut before = make_assessment("I think this test").with_error(1, 0, Grade::Wrong, None);
        before.words.remove(0);
        before.scores.as_mut().unwrap().accent = 84.0;
        let after = make_assessment("I think this test").with_error(3, 3, Grade::Accented, None);
        let change = compare_assessments(&before, &after).unwrap();
        assert_eq!(
            (change.accent_delta, &change.regressed[..]),
            (6.0, &[PhoneLocation { word_index: 3, phone_index: 3 }][..])
        );
        assert_eq!(
            change.format_summary(&after, Notation::Ipa),
            "Better than last time: θ in “think”. Not as clear: t in “test”."
        );
    }

    #[test]
    fn ignores_grade_change_below_min_score_change() {
        let mut before = make_assessment("think");
        before.words[0].phones[0].score = 60.0;
        let after = make_assessment("think").with_error(0, 0, Grade::Accented, None);
        assert_eq!(compare_assessments(&before, &after).unwrap().regressed, []);
    }

    #[test]
    fn returns_none_for_different_texts() {
        assert_eq!(compare_assessments(&make_assessment("one"), &make_assessment("two")), None);
    }
}
