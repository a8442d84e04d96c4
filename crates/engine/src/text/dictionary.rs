//! The CMUdict pronunciation dictionary, binary-searched in its embedded text so that start-up parses
//! nothing.

use itertools::Itertools;

use super::{Pronunciation, parse_pronunciation};
use crate::embedded::CMUDICT;

fn split_entry(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

fn parse_phones(arpabet: &str) -> Pronunciation {
    parse_pronunciation(arpabet).expect("every entry is validated by a test")
}

/// Returns the ARPAbet strings of the lower-case `word`.
fn find_entries(word: &str) -> impl Iterator<Item = &'static str> {
    // Invariant: `low` and `high` are at line starts.
    let (mut low, mut high) = (0, CMUDICT.len());
    while low < high {
        let start = CMUDICT[..(low + high) / 2].rfind('\n').map_or(0, |end| end + 1);
        let line = CMUDICT[start..].lines().next().unwrap_or_default();
        if split_entry(line).0 < word {
            low = start + line.len() + 1;
        } else {
            high = start;
        }
    }
    CMUDICT[low..].lines().map(split_entry).take_while(move |entry| entry.0 == word).map(|entry| entry.1)
}

/// Whether CMUdict contains `word`, ignoring case.
pub fn is_in_dictionary(word: &str) -> bool {
    find_entries(&word.to_lowercase()).next().is_some()
}

/// Returns the unamended CMUdict pronunciations of the lower-case `word`.
pub(super) fn look_up_word(word: &str) -> Vec<Pronunciation> {
    find_entries(word).map(parse_phones).collect()
}

/// Iterates over all CMUdict words, in lower case and sorted, with their unamended pronunciations.
pub fn iter_dictionary() -> impl Iterator<Item = (&'static str, Vec<Pronunciation>)> {
    CMUDICT.lines().map(split_entry).peekable().batching(|lines| {
        let word = lines.peek()?.0;
        Some((
            word,
            lines.peeking_take_while(|entry| entry.0 == word).map(|entry| parse_phones(entry.1)).collect(),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_search_finds_every_word() {
        let mut count = 0;
        for (word, pronunciations) in iter_dictionary() {
            assert_eq!(look_up_word(word), pronunciations, "{word}");
            count += 1;
        }
        assert!(count > 125_000);
    }

    #[test]
    fn binary_search_rejects_absent_words() {
        for word in ["", "!", "thinkk", "zzzzzzz", "é"] {
            assert!(!is_in_dictionary(word), "{word}");
        }
    }
}
