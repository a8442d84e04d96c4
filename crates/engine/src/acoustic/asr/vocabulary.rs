//! The ASR output vocabulary.
//!
//! It is restricted to Whisper's tokens of English letters and basic punctuation. Excluding digits makes
//! the decoder spell numbers as spoken; excluding brackets suppresses annotations such as `[Music]`.

use std::{collections::HashMap, ops::Range};

use itertools::Itertools;
use regex::Regex;

use crate::acoustic::ModelError;

/// Whisper's IDs of the special tokens. They come first in this vocabulary, in the same order.
const SPECIAL_TOKEN_IDS: Range<usize> = 50_257..50_364;
pub const END_TOKEN: usize = 0;
pub const START_TOKEN: usize = 1;
const ENGLISH_TOKEN: usize = 2;
const TRANSCRIBE_TOKEN: usize = 50_359 - SPECIAL_TOKEN_IDS.start;
pub const NO_SPEECH_TOKEN: usize = 50_362 - SPECIAL_TOKEN_IDS.start;
const NO_TIMESTAMPS_TOKEN: usize = 50_363 - SPECIAL_TOKEN_IDS.start;
/// The prompt that follows [`START_TOKEN`].
pub const TASK_TOKENS: [usize; 3] = [ENGLISH_TOKEN, TRANSCRIBE_TOKEN, NO_TIMESTAMPS_TOKEN];

/// The allowed subwords as `(Whisper ID, text)`, sorted by ID.
pub struct Vocabulary(Vec<(usize, String)>);

impl Vocabulary {
    pub fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        let ids: HashMap<String, usize> =
            serde_json::from_slice(json).map_err(|cause| ModelError::damaged("vocab.json", cause))?;
        // vocab.json encodes a space as Ġ.
        let allowed = Regex::new("^(Ġ?'?[A-Za-z]+|[-'.,?!])$").expect("the pattern is valid");
        let subwords = ids.into_iter().filter(|(subword, _)| allowed.is_match(subword));
        Ok(Vocabulary(subwords.map(|(subword, id)| (id, subword.replace('Ġ', " "))).sorted().collect()))
    }

    pub fn list_whisper_ids(&self) -> Vec<usize> {
        SPECIAL_TOKEN_IDS.chain(self.0.iter().map(|&(id, _)| id)).collect()
    }

    /// Lists the text tokens, except word-initial ones (with a leading space) that occur in `rejected_text`.
    pub fn list_allowed_tokens(&self, rejected_text: &str) -> impl Iterator<Item = usize> {
        let is_suppressed = move |subword: &str| subword.starts_with(' ') && rejected_text.contains(subword);
        self.0
            .iter()
            .positions(move |(_, subword)| !is_suppressed(subword))
            .map(|index| SPECIAL_TOKEN_IDS.len() + index)
    }

    pub fn detokenize(&self, tokens: &[usize]) -> String {
        tokens.iter().map(|token| self.0[token - SPECIAL_TOKEN_IDS.len()].1.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allows_only_letters_and_basic_punctuation() {
        let json = r#"{"'s": 9, "Ġit": 4, "Ġ[": 5, "Ġ12": 6, "{": 7, "Ã©": 8, ".": 13, "...": 14}"#;
        let vocabulary = Vocabulary::from_json(json.as_bytes()).unwrap();
        let tokens = vocabulary.list_allowed_tokens("").collect_vec();
        assert_eq!(vocabulary.detokenize(&tokens), " it's.");
        assert_eq!(vocabulary.list_whisper_ids()[tokens[0]..], [4, 9, 13]);
        assert_eq!(vocabulary.detokenize(&vocabulary.list_allowed_tokens(" its own.").collect_vec()), "'s.");
    }
}
