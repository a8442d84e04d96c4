//! Parses text into a [`Transcript`].

use itertools::Itertools;

use super::{
    Accent, TextError, Token, Transcript, UserDictionary, Word,
    lexicon::predict_pronunciations,
    look_up_pronunciations,
    normalize::{NormalizedText, is_invisible},
    tokenize::{RawToken, tokenize},
};

/// The maximum number of tokens in a text.
pub const MAX_WORDS: usize = 10_000;
/// Enough for [`MAX_WORDS`] words that all have inline pronunciations in braces.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

impl Transcript {
    /// Normalizes and tokenizes `text`, and finds the pronunciations of each word. A word can be followed by
    /// an inline pronunciation, as in `read{R EH1 D}`.
    pub fn parse(text: &str, accent: Accent) -> Result<Transcript, TextError> {
        Transcript::parse_with_dictionary(text, accent, &UserDictionary::default())
    }

    /// Inline pronunciations take precedence over `user_dictionary`, and that over the built-in lexicon.
    pub fn parse_with_dictionary(
        text: &str,
        accent: Accent,
        user_dictionary: &UserDictionary,
    ) -> Result<Transcript, TextError> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(TextError::TooLong);
        }
        let normalized = NormalizedText::new(text);
        let build_token = |raw_token: RawToken| {
            let span = normalized.to_source_span(&raw_token.span);
            let written: String = text[span.clone()].chars().filter(|&c| !is_invisible(c)).collect();
            let overrides = raw_token
                .inline_pronunciation
                .map(|phones| vec![phones])
                .or_else(|| user_dictionary.get(&written).map(<[_]>::to_vec));
            if let Some(pronunciations) = overrides {
                return Token {
                    span,
                    spoken_forms: vec![vec![Word { text: written, pronunciations, is_oov: false }]],
                };
            }
            let build_spoken_form = |form: &String| {
                let mut words =
                    form.split(' ').map(|word| build_word(word, accent, user_dictionary)).collect_vec();
                if let [word] = &mut words[..]
                    && word.text == normalized.text[raw_token.span.clone()]
                {
                    word.text.clone_from(&written);
                }
                words
            };
            Token {
                span,
                spoken_forms: raw_token.spoken_forms.iter().unique().map(build_spoken_form).collect(),
            }
        };
        let tokens = tokenize(&normalized.text, MAX_WORDS)?.into_iter().map(build_token).collect_vec();
        if tokens.is_empty() {
            return Err(TextError::Empty);
        }
        Ok(Transcript { text: text.to_owned(), tokens })
    }
}

fn build_word(word: &str, accent: Accent, user_dictionary: &UserDictionary) -> Word {
    let known = user_dictionary.get(word).map_or_else(|| look_up_pronunciations(word, accent), <[_]>::to_vec);
    let is_oov = known.is_empty();
    let pronunciations = if is_oov { predict_pronunciations(word, accent) } else { known };
    Word { text: word.replace('.', ""), pronunciations, is_oov }
}

/// Removes inline pronunciations from `text`, for display.
pub fn strip_inline_pronunciations(text: &str) -> String {
    let mut parts = text.split('{');
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |stripped, part| {
        stripped + part.split_once('}').map_or(part, |(_, after)| after)
    })
}
