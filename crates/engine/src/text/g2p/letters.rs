//! Maps each phone of a word to its grapheme, for highlighting.

use std::ops::Range;

use itertools::Itertools;

use super::G2P_MODEL;
use crate::text::{Phone, normalize::NormalizedText};

/// Letter pairs that form one consonant grapheme, whichever letter the phone was aligned to.
const DIGRAPHS: [&[u8]; 13] =
    [b"th", b"sh", b"ch", b"ph", b"wh", b"gh", b"ck", b"ng", b"kn", b"wr", b"gn", b"dg", b"tc"];

/// Returns the byte range in `word` of each phone's grapheme: "th" for the TH of "think". If the spelling
/// cannot be aligned, as in "8" or "Mr", every phone gets the whole word.
pub fn find_grapheme_spans(word: &str, phones: &[Phone]) -> Vec<Range<usize>> {
    let normalized = NormalizedText::new(word);
    let bytes = normalized.text.to_ascii_lowercase().into_bytes().into_iter().enumerate();
    let (positions, letters): (Vec<usize>, Vec<u8>) =
        bytes.filter(|(_, byte)| byte.is_ascii_lowercase()).unzip();
    let chunks = G2P_MODEL.letter_costs.align(&letters, phones).filter(|_| !word.contains(char::is_numeric));
    let Some(chunks) = chunks else { return vec![0..word.len(); phones.len()] };

    let mut spans = chunks
        .iter()
        .enumerate()
        .flat_map(|(letter_index, chunk)| chunk.clone().map(move |_| letter_index..letter_index + 1))
        .collect_vec();
    for letter_index in chunks.iter().positions(Range::is_empty) {
        let next = Some(chunks[letter_index].start).filter(|&next| next < phones.len());
        let previous =
            chunks[letter_index].start.checked_sub(1).filter(|&previous| spans[previous].end == letter_index);
        if let Some(phone_index) = assign_silent_letter(&letters[letter_index..], previous, next, phones) {
            spans[phone_index] =
                spans[phone_index].start.min(letter_index)..spans[phone_index].end.max(letter_index + 1);
        }
    }
    spans
        .into_iter()
        .map(|span| normalized.to_source_span(&(positions[span.start]..positions[span.end - 1] + 1)))
        .collect()
}

/// Returns the phone whose grapheme includes the silent letter that starts `letters`. `None` for the e of
/// "make".
fn assign_silent_letter(
    letters: &[u8],
    previous: Option<usize>,
    next: Option<usize>,
    phones: &[Phone],
) -> Option<usize> {
    let filter_vowel = |index: Option<usize>| index.filter(|&index| phones[index].is_vowel());
    let filter_consonant = |index: Option<usize>| index.filter(|&index| !phones[index].is_vowel());
    let starts_digraph = letters.get(..2).is_some_and(|pair| pair[0] == pair[1] || DIGRAPHS.contains(&pair));
    match letters {
        [b'a' | b'e' | b'i' | b'o' | b'u', ..] => filter_vowel(previous).or(filter_vowel(next)),
        [b'g', b'h', ..] if next.is_none_or(|next| phones[next] != Phone::F) => previous.or(next),
        _ if starts_digraph && filter_consonant(next).is_some() => next,
        _ => previous.or(next),
    }
}
