//! Aggregates a class's errors by phone, word and substitution.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use accentor_engine::{
    scoring::{Grade, RecognizedPhone, Status, WordResult, WordStatus},
    stats::checked_mean,
    text::Phone,
};
use itertools::Itertools;

use super::ScoredRecording;

const MAX_LIST_LENGTH: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PhoneCounts {
    pub total: usize,
    /// Graded anything but good.
    pub flagged: usize,
}

impl PhoneCounts {
    pub fn compute_flagged_rate(self) -> Option<f32> {
        (self.total > 0).then(|| self.flagged as f32 / self.total as f32)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PhoneCountsRow {
    pub title: String,
    /// Indexed by [`Phone::index`].
    pub phone_counts: [PhoneCounts; Phone::COUNT],
}

impl PhoneCountsRow {
    fn new(title: &str) -> Self {
        PhoneCountsRow { title: title.to_owned(), phone_counts: [PhoneCounts::default(); Phone::COUNT] }
    }
}

/// One occurrence of a word in one student's recording.
#[derive(Clone, Debug, PartialEq)]
pub struct WordOccurrence {
    /// An index into the recordings that the overview was built from.
    pub recording_index: usize,
    pub title: String,
    pub word: String,
    pub seconds: Range<f32>,
    score: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DifficultWord {
    pub word: String,
    pub mean_score: f32,
    /// One per student who had a phone flagged in it, in ascending score.
    pub examples: Vec<WordOccurrence>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Substitution {
    pub expected: Phone,
    pub heard: Phone,
    pub occurrence_count: usize,
    /// One per student who made it, in ascending phone score.
    pub examples: Vec<WordOccurrence>,
}

/// Computed with the teacher's marks applied. The word and substitution lists are sorted worst first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClassOverview {
    /// One row per distinct title, in input order. If there are several, a row of totals comes first.
    pub rows: Vec<PhoneCountsRow>,
    /// The phones that occur in any recording.
    pub phones: Vec<Phone>,
    pub hardest_words: Vec<DifficultWord>,
    pub substitutions: Vec<Substitution>,
}

fn keep_lowest_per_student(examples: Vec<WordOccurrence>) -> Vec<WordOccurrence> {
    examples
        .into_iter()
        .sorted_by(|a, b| a.score.total_cmp(&b.score))
        .unique_by(|example| example.title.clone())
        .collect()
}

impl ClassOverview {
    pub fn from_results(results: &[ScoredRecording]) -> Self {
        let mut rows = Vec::<PhoneCountsRow>::new();
        let mut totals = PhoneCountsRow::new("All together");
        let mut words = BTreeMap::<String, (Vec<f32>, Vec<WordOccurrence>)>::new();
        let mut substitutions = BTreeMap::<(Phone, Phone), Vec<WordOccurrence>>::new();
        for (index, scored) in
            results.iter().enumerate().filter(|(_, r)| r.assessment.status == Status::Scored)
        {
            let row = rows.iter().position(|row| row.title == scored.title()).unwrap_or_else(|| {
                rows.push(PhoneCountsRow::new(scored.title()));
                rows.len() - 1
            });
            let make_occurrence = |word: &WordResult, score| {
                let (title, seconds) = (scored.title().to_owned(), word.start?..word.end?);
                Some(WordOccurrence {
                    recording_index: index,
                    title,
                    word: word.text.clone(),
                    seconds,
                    score,
                })
            };
            for word in scored.apply_marks().words.iter().filter(|word| word.status == WordStatus::Read) {
                let (scores, flagged_occurrences) = words.entry(word.text.to_lowercase()).or_default();
                scores.extend(word.score);
                if word.phones.iter().any(|phone| phone.grade != Grade::Good) {
                    flagged_occurrences.extend(word.score.and_then(|score| make_occurrence(word, score)));
                }
                for phone in &word.phones {
                    for counts in
                        [&mut rows[row], &mut totals].map(|row| &mut row.phone_counts[phone.phone.index()])
                    {
                        counts.total += 1;
                        counts.flagged += usize::from(phone.grade != Grade::Good);
                    }
                    if let (Some(RecognizedPhone::Phone(heard)), Some(example)) =
                        (phone.heard, make_occurrence(word, phone.score))
                    {
                        substitutions.entry((phone.phone, heard)).or_default().push(example);
                    }
                }
            }
        }
        let difficult_words = words.into_values().filter_map(|(scores, flagged_occurrences)| {
            let (word, mean_score) = (flagged_occurrences.first()?.word.clone(), checked_mean(scores)?);
            Some(DifficultWord { word, mean_score, examples: keep_lowest_per_student(flagged_occurrences) })
        });
        let substitutions = substitutions.into_iter().map(|((expected, heard), occurrences)| Substitution {
            expected,
            heard,
            occurrence_count: occurrences.len(),
            examples: keep_lowest_per_student(occurrences),
        });
        let phones =
            Phone::ALL.into_iter().filter(|phone| totals.phone_counts[phone.index()].total > 0).collect();
        if rows.len() > 1 {
            rows.insert(0, totals);
        }
        ClassOverview {
            rows,
            phones,
            // Sorted by mean score: by error count, a frequent word such as "the" would rank first.
            hardest_words: difficult_words
                .sorted_by(|a, b| a.mean_score.total_cmp(&b.mean_score))
                .take(MAX_LIST_LENGTH)
                .collect(),
            substitutions: substitutions
                .sorted_by_key(|substitution| {
                    Reverse((substitution.examples.len(), substitution.occurrence_count))
                })
                .take(MAX_LIST_LENGTH)
                .collect(),
        }
    }
}
