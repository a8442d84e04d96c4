//! Character-level normalization of quotes, dashes, diacritics, ligatures and invisible characters.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Non-ASCII symbols that have a spoken form.
const SPOKEN_SYMBOLS: &str = "£€¥¢°×÷§–";

/// Normalized text with a mapping back to byte offsets in the original.
pub(super) struct NormalizedText {
    pub text: String,
    /// For each byte of `text`, its byte range in the original.
    source_spans: Vec<Range<usize>>,
}

impl NormalizedText {
    pub fn new(original: &str) -> Self {
        let mut normalized = NormalizedText { text: String::new(), source_spans: Vec::new() };
        for (start, character) in original.char_indices() {
            let end = start + character.len_utf8();
            if is_combining_mark(character)
                && let Some(last) = normalized.source_spans.last_mut()
            {
                last.end = end;
                continue;
            }
            push_normalized(character, &mut normalized.text);
            normalized.source_spans.resize(normalized.text.len(), start..end);
        }
        normalized
    }

    /// Maps the non-empty byte range `span` of `text` to the original.
    pub fn to_source_span(&self, span: &Range<usize>) -> Range<usize> {
        self.source_spans[span.start].start..self.source_spans[span.end - 1].end
    }
}

pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
}

fn push_normalized(character: char, text: &mut String) {
    match character {
        '’' | '‘' | 'ʼ' | '`' | '´' | '′' | '＇' => text.push('\''),
        '‐' | '‑' | '−' => text.push('-'),
        '⁄' => text.push('/'),
        '℃' => text.push_str("°C"),
        '℉' => text.push_str("°F"),
        // Kept for the tokenizer: a soft hyphen at the end of a line marks a hyphenated word.
        '\u{ad}' => text.push(character),
        // Footnote marks.
        '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' => text.push(' '),
        '¼'..='¾' | '⅐'..='⅞' => {
            text.push(' ');
            character.nfkd().for_each(|part| push_normalized(part, text));
        }
        _ if character.is_ascii() || SPOKEN_SYMBOLS.contains(character) => text.push(character),
        _ if is_invisible(character) => {}
        _ if character.is_alphanumeric() || ('！'..='～').contains(&character) => {
            text.push_str(deunicode::deunicode_char(character).unwrap_or(" "));
        }
        _ => text.push(if character.is_whitespace() { ' ' } else { ';' }),
    }
}
