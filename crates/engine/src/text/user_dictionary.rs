//! The user's pronunciation dictionary, which overrides the built-in lexicon.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Pronunciation, Transcript, normalize::NormalizedText, parse_pronunciation};
use crate::setup::write_atomically;

const FILE_NAME: &str = "pronunciations.json";
const FORMAT_VERSION: u32 = 1;

/// The stored form: human-readable ARPAbet strings for each word.
type SerializedEntries = BTreeMap<String, Vec<String>>;

/// Pronunciations by word. Lookup ignores case and diacritics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "SerializedEntries", try_from = "SerializedEntries")]
pub struct UserDictionary {
    words: BTreeMap<String, Vec<Pronunciation>>,
}

#[derive(Serialize, Deserialize)]
struct DictionaryFile {
    format: u32,
    words: UserDictionary,
}

#[derive(Debug, thiserror::Error)]
#[error("Your own pronunciations, in {}, cannot be used: {source}", path.display())]
pub struct DictionaryError {
    path: PathBuf,
    source: io::Error,
}

/// "Zoë" and "ZOE" share an entry.
fn normalize_key(word: &str) -> String {
    NormalizedText::new(word).text.trim().to_lowercase()
}

impl UserDictionary {
    pub fn get_path(data_directory: &Path) -> PathBuf {
        data_directory.join(FILE_NAME)
    }

    /// Loads the dictionary from `directory`, or returns an empty one if the file does not exist.
    pub fn load(directory: &Path) -> Result<Self, DictionaryError> {
        let path = Self::get_path(directory);
        // Notepad may prepend a byte-order mark.
        let read = || match serde_json::from_str(fs::read_to_string(&path)?.trim_start_matches('\u{feff}'))? {
            DictionaryFile { format: FORMAT_VERSION, words } => Ok(words),
            _ => Err(io::Error::other("they are from a newer Accentor")),
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            result => result.map_err(|source| DictionaryError { path, source }),
        }
    }

    /// Loads the dictionary in `directory`, applies `modify` and saves it. An unreadable file is left
    /// unchanged.
    pub fn update(directory: &Path, modify: impl FnOnce(&mut Self)) -> Result<Self, DictionaryError> {
        let mut file = DictionaryFile { format: FORMAT_VERSION, words: Self::load(directory)? };
        modify(&mut file.words);
        let path = Self::get_path(directory);
        let write_result = serde_json::to_vec_pretty(&file)
            .map_err(io::Error::from)
            .and_then(|json| write_atomically(&path, &json));
        write_result.map(|()| file.words).map_err(|source| DictionaryError { path, source })
    }

    pub fn get(&self, word: &str) -> Option<&[Pronunciation]> {
        if self.words.is_empty() { None } else { self.words.get(&normalize_key(word)).map(Vec::as_slice) }
    }

    /// Replaces the pronunciations of `word`. An empty list removes its entry.
    pub fn set(&mut self, word: &str, mut pronunciations: Vec<Pronunciation>) {
        pronunciations.retain(|phones| !phones.is_empty());
        if pronunciations.is_empty() {
            self.words.remove(&normalize_key(word));
        } else {
            self.words.insert(normalize_key(word), pronunciations);
        }
    }

    /// Iterates over the normalized words in sorted order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.keys().map(String::as_str)
    }

    /// Adds the entries of `other`, which take precedence.
    pub fn merge(&mut self, other: &UserDictionary) {
        self.words.extend(other.words.clone());
    }

    /// Returns the entries for the words of `transcript`.
    pub fn select_entries(&self, transcript: &Transcript) -> UserDictionary {
        let words = transcript.tokens.iter().flat_map(|token| token.spoken_forms.iter().flatten());
        let entries =
            words.filter_map(|word| Some((normalize_key(&word.text), self.get(&word.text)?.to_vec())));
        UserDictionary { words: entries.collect() }
    }
}

impl From<UserDictionary> for SerializedEntries {
    fn from(dictionary: UserDictionary) -> SerializedEntries {
        let arpabet = |pronunciations: Vec<Pronunciation>| {
            pronunciations.iter().map(|phones| phones.iter().join(" ")).collect()
        };
        dictionary.words.into_iter().map(|(word, pronunciations)| (word, arpabet(pronunciations))).collect()
    }
}

impl TryFrom<SerializedEntries> for UserDictionary {
    type Error = super::UnknownPhone;

    fn try_from(entries: SerializedEntries) -> Result<Self, Self::Error> {
        let mut dictionary = UserDictionary::default();
        for (word, pronunciations) in entries {
            dictionary
                .set(&word, pronunciations.iter().map(|arpabet| parse_pronunciation(arpabet)).try_collect()?);
        }
        Ok(dictionary)
    }
}
