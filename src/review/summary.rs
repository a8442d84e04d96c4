//! Oral reading fluency metrics for one recording, as defined in docs/teacher.md.

use accentor_engine::scoring::{Assessment, Grade, Status, WordStatus};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Marks, ScoreKind};

/// Computed with the teacher's marks applied. The class store serialises it, so the fields are a
/// stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadingSummary {
    pub status: Status,
    /// The reason that there are no scores.
    pub problem: Option<String>,
    pub seconds: f32,
    /// In the order of [`ScoreKind::ALL`].
    scores: [Option<f32>; 5],
    pub words_correct_per_minute: Option<f32>,
    /// `correct`, `misread` and `skipped` count written tokens, so `$8.50` is one.
    pub correct: usize,
    pub misread: usize,
    pub skipped: usize,
    /// Runs of inserted speech, repeats and self-corrections. They are not errors.
    pub extra: usize,
    pub is_marked: bool,
    /// The messages of the assessment's warnings.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// As [`Assessment::channel`].
    #[serde(default)]
    pub channel: Option<usize>,
}

/// A word is correct if it was read and at most half of its phones are wrong, unless the teacher overrides
/// it. `marked` is the assessment with `marks` applied.
pub fn is_word_correct(marked: &Assessment, marks: &Marks, index: usize) -> bool {
    let word = &marked.words[index];
    let wrong_count = word.phones.iter().filter(|phone| phone.grade == Grade::Wrong).count();
    marks
        .get_word_mark(marked, index)
        .unwrap_or(word.status == WordStatus::Read && 2 * wrong_count <= word.phones.len())
}

impl ReadingSummary {
    pub fn from_assessment(automatic: &Assessment, marks: &Marks) -> Self {
        let marked = marks.apply(automatic);
        let words = &marked.words;
        let (extra, expected): (Vec<_>, Vec<_>) =
            (0..words.len()).partition(|&index| words[index].status == WordStatus::Inserted);
        // A word in missing audio counts only if the teacher has marked it correct.
        let is_counted = |&index: &usize| {
            !words[index].audio_missing || marks.get_word_mark(automatic, index) == Some(true)
        };
        let tokens = expected.chunk_by(|&a, &b| words[a].span == words[b].span);
        let tokens = tokens.filter(|token| token.iter().all(is_counted)).collect_vec();
        let correct = tokens
            .iter()
            .filter(|token| token.iter().all(|&index| is_word_correct(&marked, marks, index)))
            .count();
        let skipped = tokens
            .iter()
            .filter(|token| token.iter().all(|&index| words[index].status == WordStatus::Omitted))
            .count();
        // The clock runs from the first word of the text to the last, through pauses and repeats, but not
        // missing audio.
        let start = expected.iter().find_map(|&index| words[index].start);
        let end = expected.iter().rev().find_map(|&index| words[index].end);
        let seconds = start.zip(end).map(|(start, end)| automatic.measure_intact_seconds(start..end));
        let seconds = seconds.filter(|&seconds| seconds > 0.0);
        ReadingSummary {
            status: automatic.status,
            problem: automatic.message.clone(),
            seconds: automatic.seconds,
            scores: ScoreKind::ALL.map(|kind| marks.get_effective_score(automatic, kind)),
            words_correct_per_minute: seconds.map(|seconds| 60.0 * correct as f32 / seconds),
            correct,
            misread: tokens.len() - correct - skipped,
            skipped,
            extra: extra.chunk_by(|a, b| a + 1 == *b).count(),
            channel: automatic.channel,
            is_marked: !marks.is_empty(),
            warnings: automatic.warnings.iter().map(|warning| warning.message.clone()).collect(),
        }
    }

    pub fn score(&self, kind: ScoreKind) -> Option<f32> {
        self.scores[kind as usize]
    }

    /// None for a reading that was not scored.
    pub fn count_miscues(&self) -> Option<usize> {
        (self.status == Status::Scored).then_some(self.misread + self.skipped + self.extra)
    }
}
