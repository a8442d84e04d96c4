//! The reference transcript: tokens, their spoken forms, and each word's pronunciation variants.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Pronunciation;

/// Selects the accepted pronunciations. British variants are accepted in addition to the American ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Accent {
    #[default]
    American,
    British,
}

/// A parsed text, from which the decoding graph is built.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// The original text.
    pub text: String,
    /// Never empty.
    pub tokens: Vec<Token>,
}

/// One written token: a word, or an expression such as `$8.50` that has several spoken forms.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// The byte range in [`Transcript::text`].
    pub span: Range<usize>,
    /// Alternative word sequences, most common first. Neither the list nor any sequence is empty.
    pub spoken_forms: Vec<Vec<Word>>,
}

/// A spoken word with its pronunciation variants.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    /// Most common first. Neither the list nor any pronunciation is empty.
    pub pronunciations: Vec<Pronunciation>,
    /// The word is out of vocabulary, so its pronunciations come from G2P.
    pub is_oov: bool,
}

impl Transcript {
    /// Iterates over the words of each token's most common spoken form.
    pub fn iter_primary_words(&self) -> impl Iterator<Item = &Word> {
        self.tokens.iter().flat_map(|token| &token.spoken_forms[0])
    }
}
