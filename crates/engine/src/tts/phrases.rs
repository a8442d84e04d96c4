//! Prosodic phrasing: splits text into the phrases that are synthesized independently.

use super::LengthScale;
use crate::text::{Pronunciation, Token, Transcript};

/// The model was trained on sentences, and a phrase cannot be played until it is fully synthesized.
const MAX_PHRASE_WORDS: usize = 40;
/// Limits phone count times length scale in the first phrase, which bounds latency to about 0.3 s.
const MAX_FIRST_PHRASE_COST: f32 = 60.0;

/// Words before which a phrase break is natural.
const CONNECTIVES: &str = "and or but because if when while that which who where as at by for from in on to \
    with about after before into than";
/// Words that carry no sentence stress unless they end a clause.
const FUNCTION_WORDS: &str = "a an the and or but as at by for from in of on to with am is are was were be been \
    has have had can could would will shall i you he she it we they me him us them my your his her its our \
    their than if there";
/// Abbreviations that never end a sentence, whatever the case of the next word.
const NON_FINAL_ABBREVIATIONS: &str = "mr mrs ms dr prof st mt capt sgt lt gen gov rev vs e.g i.e";

pub(super) type Phrase = Vec<PhraseWord>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct PhraseWord {
    pub phones: Pronunciation,
    pub is_stressed: bool,
    is_connective: bool,
    /// The punctuation mark that follows the word.
    pub punctuation: Option<char>,
}

pub(super) fn split_words(words: &[Pronunciation]) -> Vec<Phrase> {
    let words = words.iter().filter(|phones| !phones.is_empty());
    split_into_phrases(
        words
            .map(|phones| PhraseWord {
                phones: phones.clone(),
                is_stressed: true,
                is_connective: false,
                punctuation: None,
            })
            .collect(),
    )
}

pub(super) fn split_transcript(transcript: &Transcript, length_scale: LengthScale) -> Vec<Phrase> {
    let mut words = Vec::new();
    for (index, token) in transcript.tokens.iter().enumerate() {
        let next = transcript.tokens.get(index + 1);
        let gap =
            transcript.text.get(token.span.end..next.map_or(transcript.text.len(), |next| next.span.start));
        let gap = gap.unwrap_or_default();
        let is_non_final_abbreviation =
            next.is_some_and(|next| is_non_final_abbreviation(transcript, token, next));
        let gap = gap.strip_prefix('.').filter(|_| is_non_final_abbreviation).unwrap_or(gap);
        let punctuation = find_punctuation(gap).or(next.is_none().then_some('.'));
        let spoken_form = &token.spoken_forms[0];
        for (position, word) in spoken_form.iter().enumerate() {
            let punctuation = punctuation.filter(|_| position + 1 == spoken_form.len());
            words.push(PhraseWord {
                phones: word.pronunciations[0].clone(),
                is_stressed: !is_in_list(FUNCTION_WORDS, &word.text) || punctuation.is_some(),
                is_connective: is_in_list(CONNECTIVES, &word.text),
                punctuation,
            });
        }
    }
    let mut phrases = split_into_phrases(words);
    if let Some(first) = phrases.first_mut()
        && let Some(length) = find_first_split(first, length_scale)
    {
        let remainder = first.split_off(length);
        first[length - 1].punctuation.get_or_insert(',');
        phrases.insert(1, remainder);
    }
    phrases
}

fn is_in_list(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a full stop after `token` does not end a sentence, as in "Mr. Smith", "J. Smith" and "the U.S.
/// army".
fn is_non_final_abbreviation(transcript: &Transcript, token: &Token, next: &Token) -> bool {
    let [written, following] =
        [token, next].map(|token| transcript.text.get(token.span.clone()).unwrap_or_default());
    let is_abbreviation = written.chars().all(|c| c.is_ascii_alphabetic() || c == '.')
        && !written.eq_ignore_ascii_case(&token.spoken_forms[0][0].text);
    let is_initial = matches!(written.as_bytes(), [b'A'..=b'Z']) && written != "I";
    is_in_list(NON_FINAL_ABBREVIATIONS, written)
        || is_initial
        || is_abbreviation && !following.starts_with(char::is_uppercase)
}

/// Returns the word count at which to split `phrase`, if it exceeds [`MAX_FIRST_PHRASE_COST`].
fn find_first_split(phrase: &Phrase, length_scale: LengthScale) -> Option<usize> {
    let mut cost = 0.0;
    let max_length = phrase.iter().position(|word| {
        cost += word.phones.len() as f32 * length_scale.0;
        cost > MAX_FIRST_PHRASE_COST
    })?;
    // Both parts have at least two words, and the second is synthesized while the first plays.
    let lengths = (max_length / 3).max(2)..=max_length.min(phrase.len().saturating_sub(2));
    lengths.max_by_key(|&length| {
        let (last, next) = (&phrase[length - 1], &phrase[length]);
        (
            last.punctuation.is_some(),
            last.is_stressed,
            next.is_connective,
            next.is_connective || !next.is_stressed,
        )
    })
}

fn find_punctuation(gap: &str) -> Option<char> {
    let sentence_end = gap.chars().find(|c| ".?!".contains(*c)).or(gap.contains("\n\n").then_some('.'));
    sentence_end.or(gap.contains([',', ';', ':', '(', ')', '—', '…']).then_some(','))
}

fn split_into_phrases(words: Vec<PhraseWord>) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    for mut sentence in
        words.split_inclusive(|word| word.punctuation.is_some_and(|punctuation| punctuation != ','))
    {
        if sentence.iter().all(|word| matches!(word.punctuation, Some(',' | '.'))) {
            // Items of a word list, such as a minimal pair, are synthesized separately for equal prosody.
            phrases.extend(
                sentence.iter().map(|word| vec![PhraseWord { punctuation: Some('.'), ..word.clone() }]),
            );
            continue;
        }
        while !sentence.is_empty() {
            let (length, final_punctuation) = if sentence.len() > MAX_PHRASE_WORDS {
                let last_comma =
                    sentence[..MAX_PHRASE_WORDS].iter().rposition(|word| word.punctuation.is_some());
                (last_comma.map_or(MAX_PHRASE_WORDS, |last| last + 1), ',')
            } else {
                (sentence.len(), '.')
            };
            let mut phrase = sentence[..length].to_vec();
            phrase[length - 1].punctuation.get_or_insert(final_punctuation);
            phrases.push(phrase);
            sentence = &sentence[length..];
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::parse_pronunciation;

    fn get_phrase_lengths(text: &str, length_scale: LengthScale) -> Vec<usize> {
        split_transcript(&Transcript::parse(text, Default::default()).unwrap(), length_scale)
            .iter()
            .map(Vec::len)
            .collect()
    }

    #[test]
    fn splits_only_long_first_phrase_at_natural_break() {
        let sentence = "The children walked slowly to the station because their parents were late. ";
        assert_eq!(get_phrase_lengths(sentence, LengthScale::NORMAL), [12]);
        assert_eq!(get_phrase_lengths(&sentence.repeat(2), LengthScale::SLOW), [7, 5, 12]);
        assert_eq!(get_phrase_lengths(&sentence.replace("slowly", "slowly,"), LengthScale::SLOW), [4, 8]);
    }

    #[test]
    fn splits_word_list_into_single_words() {
        assert_eq!(get_phrase_lengths("sheep, ship", LengthScale::SLOW), [1, 1]);
        assert_eq!(get_phrase_lengths("Yes, I do.", LengthScale::SLOW), [3]);
    }

    #[test]
    fn abbreviation_full_stop_does_not_end_sentence() {
        assert_eq!(
            get_phrase_lengths("Mr. Smith met Dr. J. Jones. So did I. We left.", LengthScale::NORMAL),
            [6, 3, 2]
        );
        assert_eq!(
            get_phrase_lengths("The U.S. army left the U.K. We did not.", LengthScale::NORMAL),
            [8, 3]
        );
    }

    #[test]
    fn splits_unpunctuated_text_without_losing_words() {
        let phrases = split_words(&vec![parse_pronunciation("G OW1").unwrap(); 90]);
        assert_eq!(phrases.iter().map(Vec::len).collect::<Vec<_>>(), [40, 40, 10]);
        assert_eq!([phrases[0][39].punctuation, phrases[2][9].punctuation], [Some(','), Some('.')]);
    }
}
