//! Restores the source text's capitalization and punctuation to spoken words, for display.

use std::ops::Range;

use itertools::Itertools;

use super::strip_inline_pronunciations;

/// A word with its adjacent punctuation.
pub struct PunctuatedWord {
    pub text: String,
    /// The byte range of the word itself in `text`.
    pub word_span: Range<usize>,
}

/// Each of `words` has the byte range of its token in `text`, if any. A token such as `$8.50` stays
/// verbalized.
pub fn restore_punctuation<'a>(
    text: &str,
    words: impl Iterator<Item = (Option<Range<usize>>, &'a str)>,
) -> Vec<PunctuatedWord> {
    let make_unpunctuated = |word: &str| PunctuatedWord { text: word.to_owned(), word_span: 0..word.len() };
    let mut words = words.map(|(span, word)| (span, make_unpunctuated(word))).collect_vec();
    let mut spoken = words.iter_mut().filter_map(|(span, word)| Some((span.clone()?, word))).collect_vec();
    let mut tokens = spoken.chunk_by_mut(|a, b| a.0 == b.0).collect_vec();
    let spans = tokens.iter().map(|token_words| token_words[0].0.clone()).collect_vec();
    let get_separator =
        |from: usize, to: usize| strip_inline_pronunciations(text.get(from..to).unwrap_or_default());
    let mut leading_punctuation =
        spans.first().map(|first| get_separator(0, first.start).trim().to_owned()).unwrap_or_default();
    for (index, token_words) in tokens.iter_mut().enumerate() {
        let written = text.get(spans[index].clone()).unwrap_or_default();
        if let [(_, word)] = token_words
            && written.to_lowercase() == word.text.to_lowercase()
        {
            **word = make_unpunctuated(written);
        }
        let first = &mut token_words[0].1;
        first.text.insert_str(0, &leading_punctuation);
        first.word_span = first.word_span.start + leading_punctuation.len()
            ..first.word_span.end + leading_punctuation.len();

        let next = spans.get(index + 1);
        let gap = get_separator(spans[index].end, next.map_or(text.len(), |next| next.start));
        let (trailing_punctuation, next_leading_punctuation) =
            gap.rsplit_once(char::is_whitespace).filter(|_| next.is_some()).unwrap_or((&gap, ""));
        let last = token_words.len() - 1;
        token_words[last].1.text.extend(trailing_punctuation.split_whitespace());
        leading_punctuation = next_leading_punctuation.to_owned();
    }
    words.into_iter().map(|(_, word)| word).collect()
}
