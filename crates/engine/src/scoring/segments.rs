//! Inter-word gaps, and the splitting of a reading into the sentence-sized segments that are scored at once.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{
    acoustic::UtteranceFeatures,
    decoder::{AlignedWord, Alignment, AlignmentItem},
    text::Transcript,
};

/// About the length of the longest rated sentences in the training data.
const MAX_SEGMENT_PHONES: usize = 48;
/// Up to this much of a pause at a punctuation mark is not counted as hesitation.
const PUNCTUATION_PAUSE_SECONDS: f32 = 1.2;

/// The interval between two consecutive read words.
#[derive(Clone, Copy, Default)]
pub struct WordGap {
    seconds: f32,
    /// The gap's duration beyond the allowance for punctuation.
    pub hesitation_seconds: f32,
    pub has_inserted_speech: bool,
    is_punctuated: bool,
}

/// Returns the gap before each read word, and one after the last. The first and last have zero duration.
pub fn measure_gaps(
    features: &UtteranceFeatures,
    transcript: &Transcript,
    alignment: &Alignment,
) -> Vec<WordGap> {
    let mut gaps = vec![WordGap::default()];
    let mut previous: Option<&AlignedWord> = None;
    for item in &alignment.items {
        let gap = gaps.last_mut().expect("gaps is never empty");
        match item {
            AlignmentItem::Omitted(_) => {}
            AlignmentItem::Inserted { .. } => gap.has_inserted_speech = true,
            AlignmentItem::Read(word) => {
                if let Some(previous) = previous.replace(word) {
                    let separator_span = transcript.tokens[previous.id.token].span.end
                        ..transcript.tokens[word.id.token].span.start;
                    let punctuation = ['.', ',', ';', ':', '!', '?', '…', '—', '–', '(', ')'];
                    gap.is_punctuated =
                        transcript.text.get(separator_span).is_some_and(|text| text.contains(punctuation));
                    gap.seconds = features.get_time_range(&word.frames()).start
                        - features.get_time_range(&previous.frames()).end;
                    gap.hesitation_seconds =
                        (gap.seconds - f32::from(gap.is_punctuated) * PUNCTUATION_PAUSE_SECONDS).max(0.0);
                }
                gaps.push(WordGap::default());
            }
        }
    }
    gaps
}

/// Consecutive read words that the networks score together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoringSegment {
    /// Each word as a range of indices into the utterance's read phones. Non-empty.
    pub words: Vec<Range<usize>>,
}

impl ScoringSegment {
    /// Context vectors per phone: itself, the previous and next phones, the word mean and the segment mean.
    pub const CONTEXT_COUNT: usize = 5;

    pub fn phone_range(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }

    /// Builds the matrix that pools per-phone rows into their context vectors.
    /// Shape: `[CONTEXT_COUNT * phones, phones]`.
    pub fn build_pooling_matrix(&self) -> Array2<f32> {
        let segment_phones = self.phone_range();
        let mut matrix = Array2::zeros((Self::CONTEXT_COUNT * segment_phones.len(), segment_phones.len()));
        for (word, phone) in self.words.iter().flat_map(|word| word.clone().map(move |phone| (word, phone))) {
            let before = phone.saturating_sub(1).max(segment_phones.start)..phone;
            let after = phone + 1..(phone + 2).min(segment_phones.end);
            for (context_index, sources) in
                [phone..phone + 1, before, after, word.clone(), segment_phones.clone()]
                    .into_iter()
                    .enumerate()
            {
                for source in sources.clone() {
                    matrix[[
                        (phone - segment_phones.start) * Self::CONTEXT_COUNT + context_index,
                        source - segment_phones.start,
                    ]] = 1.0 / sources.len() as f32;
                }
            }
        }
        matrix
    }
}

/// Splits a reading recursively, preferring punctuation and long pauses, until each segment is short enough.
pub fn split_into_segments(alignment: &Alignment, gaps: &[WordGap]) -> Vec<ScoringSegment> {
    let ends = alignment.read_words().scan(0, |end, word| {
        *end += word.phones.len();
        Some(*end)
    });
    let words: Vec<Range<usize>> =
        [0].into_iter().chain(ends).tuple_windows().map(|(start, end)| start..end).collect();
    let mut segments = Vec::new();
    let mut pending = Vec::from_iter((!words.is_empty()).then_some(0..words.len()));
    while let Some(word_range) = pending.pop() {
        if word_range.len() == 1
            || words[word_range.end - 1].end - words[word_range.start].start <= MAX_SEGMENT_PHONES
        {
            segments.push(ScoringSegment { words: words[word_range].to_vec() });
        } else {
            let margin = (word_range.len() / 4).max(1);
            let score_boundary = |&word: &usize| gaps[word].seconds + f32::from(gaps[word].is_punctuated);
            let split_index = (word_range.start + margin..=word_range.end - margin)
                .max_by(|a, b| score_boundary(a).total_cmp(&score_boundary(b)));
            let split_index = split_index.expect("a range of two or more words has a boundary");
            pending.extend([split_index..word_range.end, word_range.start..split_index]);
        }
    }
    segments
}
