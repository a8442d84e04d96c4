//! The lesson and hand-in file formats. Both are JSON, with audio as base64-encoded WAV.

use std::path::Path;

use accentor_engine::{
    audio::{Audio, Damage},
    scoring::Settings,
    setup::write_atomically,
    text::UserDictionary,
    text_file::read_file_with_limit,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{ImportError, map_file_error};

const FORMAT_VERSION: u32 = 1;
/// Large enough for a recording of the maximum duration.
pub(super) const MAX_FILE_BYTES: u64 = 100 << 20;

/// A lesson file, which a teacher distributes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub title: String,
    pub text: String,
    pub settings: Settings,
    /// The teacher's pronunciations of words in the text.
    pub dictionary: UserDictionary,
    pub model_reading: Option<Audio>,
}

/// A learner's submission. It contains no score, since the teacher's computer scores it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandIn {
    pub student: String,
    pub lesson_title: String,
    pub text: String,
    pub audio: Audio,
    /// Of the file that `audio` was decoded from.
    #[serde(default, skip_serializing_if = "Damage::is_empty")]
    pub damage: Damage,
}

impl Lesson {
    pub const EXTENSION: &str = "accentor-lesson";
    const KIND: &str = "lesson";

    pub fn open(path: &Path) -> Result<Self, ImportError> {
        Self::from_bytes(&read_file_with_limit(path, MAX_FILE_BYTES)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ImportError> {
        decode_envelope(Self::KIND, bytes)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode_envelope(Self::KIND, self)
    }
}

impl HandIn {
    pub const EXTENSION: &str = "accentor-hand-in";
    const KIND: &str = "hand-in";
    /// The prefix that identifies a hand-in file, regardless of its name.
    pub(super) const SIGNATURE: &[u8] = br#"{"accentor":"hand-in""#;

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ImportError> {
        decode_envelope(Self::KIND, bytes)
    }

    pub fn save(&self, path: &Path) -> Result<(), ImportError> {
        Ok(write_atomically(path, &encode_envelope(Self::KIND, self)).map_err(map_file_error(path))?)
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    accentor: String,
    format: u32,
    contents: T,
}

fn encode_envelope(kind: &str, contents: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Envelope { accentor: kind.to_owned(), format: FORMAT_VERSION, contents })
        .expect("the contents serialise to JSON")
}

fn decode_envelope<T: DeserializeOwned>(kind: &'static str, bytes: &[u8]) -> Result<T, ImportError> {
    let to_format_error = |_| ImportError::InvalidFormat(kind);
    let header: Envelope<serde::de::IgnoredAny> = serde_json::from_slice(bytes).map_err(to_format_error)?;
    if header.accentor != kind {
        return Err(ImportError::InvalidFormat(kind));
    }
    if header.format > FORMAT_VERSION {
        return Err(ImportError::UnsupportedVersion(kind));
    }
    Ok(serde_json::from_slice::<Envelope<T>>(bytes).map_err(to_format_error)?.contents)
}
