//! The text front end: normalization, tokenization, lexicon lookup and grapheme-to-phoneme (G2P) conversion.

mod abbreviations;
mod british;
mod confusability;
mod dictionary;
mod error;
pub mod g2p;
mod lexicon;
mod morphology;
mod normalize;
mod notation;
mod numbers;
mod parse;
mod phone;
mod punctuation;
mod quantities;
mod tokenize;
mod transcript;
mod user_dictionary;

pub(crate) use dictionary::is_in_dictionary;
pub use dictionary::iter_dictionary;
pub use error::TextError;
pub use g2p::find_grapheme_spans;
pub use lexicon::look_up_pronunciations;
pub use notation::Notation;
pub use parse::{MAX_TEXT_BYTES, MAX_WORDS, strip_inline_pronunciations};
pub use phone::{Phone, PhoneClass, Pronunciation, Stress, StressedPhone, UnknownPhone, parse_pronunciation};
pub use punctuation::{PunctuatedWord, restore_punctuation};
pub use transcript::{Accent, Token, Transcript, Word};
pub use user_dictionary::{DictionaryError, UserDictionary};
