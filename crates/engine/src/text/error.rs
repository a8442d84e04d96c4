//! The reasons for which a text is rejected.

use super::UnknownPhone;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TextError {
    #[error("The text has no words to read.")]
    Empty,
    #[error("The text is too long: the limit is 10,000 words.")]
    TooLong,
    #[error("\"{0}…\" is too long to be a word. Are spaces missing?")]
    LongWord(String),
    #[error("A brace has no partner. Write sounds like this: read{{R EH1 D}}.")]
    UnpairedBrace,
    #[error("Braces must follow the word whose sounds they give, like this: read{{R EH1 D}}.")]
    BracesWithoutWord,
    #[error("The braces after \"{0}\" are empty.")]
    EmptyBraces(String),
    #[error("In the braces after \"{word}\", {phone}.")]
    UnknownPhone { word: String, phone: UnknownPhone },
}
