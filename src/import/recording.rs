//! A recording that has been located but not yet decoded.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use accentor_engine::{
    audio::{Audio, DecodeError, Decoded},
    text_file::read_file_with_limit,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    HandIn, Identity, ImportError, has_extension, lesson,
    zip_file::{Contents, ZipReader},
};

/// The class store serialises these until their files are copied, so the field names are a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordingSource {
    /// The path relative to the source, as shown in results.
    pub name: String,
    /// From a table, from a hand-in, or else from the path.
    pub student: Option<String>,
    #[serde(default)]
    pub identity: Identity,
    /// From a table.
    pub text: Option<String>,
    /// From a hand-in or a sidecar text file. Any text that the teacher supplies takes precedence.
    pub offered_text: Option<String>,
    /// Unix time in seconds, used only to order the files of one source.
    pub modified: i64,
    /// The student's part of `name` is not Unicode, so `student` is `None`.
    #[serde(skip)]
    pub(super) is_name_garbled: bool,
    /// The file on disk that `offered_text` was read from.
    #[serde(skip)]
    pub(super) text_path: Option<PathBuf>,
    pub(super) location: RecordingLocation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RecordingLocation {
    File(OsString),
    /// Entries are read by index, so their names never reach the file system.
    Zip {
        archive: OsString,
        index: usize,
        checksum: u32,
    },
    /// The error message for a table row that resolves to no file.
    Nowhere(String),
}

/// Whether the file starts with the hand-in signature. A pipe is not probed, as that would consume its data.
fn is_hand_in(path: &Path) -> bool {
    let start = |file| BufReader::new(file).fill_buf().map(|start| start.starts_with(HandIn::SIGNATURE));
    path.is_file() && File::open(path).and_then(start).unwrap_or(false)
}

impl RecordingSource {
    pub fn from_file(path: &Path) -> Self {
        RecordingSource::new(path.display().to_string(), RecordingLocation::File(path.into()))
            .with_hand_in_metadata()
    }

    pub(super) fn new(name: String, location: RecordingLocation) -> Self {
        RecordingSource {
            name,
            student: None,
            identity: Identity::default(),
            text: None,
            offered_text: None,
            modified: 0,
            is_name_garbled: false,
            text_path: None,
            location,
        }
    }

    /// The files on disk that hold its audio and its text.
    pub fn list_input_paths(&self) -> impl Iterator<Item = &Path> {
        let audio_path = match &self.location {
            RecordingLocation::File(path) | RecordingLocation::Zip { archive: path, .. } => {
                Some(Path::new(path))
            }
            RecordingLocation::Nowhere(_) => None,
        };
        audio_path.into_iter().chain(self.text_path.as_deref())
    }

    /// Reads the student name and the text, if the file is a hand-in.
    pub(super) fn with_hand_in_metadata(self) -> Self {
        match &self.location {
            RecordingLocation::File(path) if is_hand_in(path.as_ref()) => {
                let bytes = read_file_with_limit(path.as_ref(), lesson::MAX_FILE_BYTES);
                self.with_metadata_from(bytes.map_err(Into::into))
            }
            _ => self,
        }
    }

    /// A corrupt hand-in is ignored here, and reported by `decode`.
    pub(super) fn with_metadata_from(mut self, hand_in: Result<Vec<u8>, ImportError>) -> Self {
        if let Ok(hand_in) = hand_in.and_then(|bytes| HandIn::from_bytes(&bytes)) {
            (self.student, self.offered_text) = (Some(hand_in.student), Some(hand_in.text));
        }
        self
    }

    /// The loudest channel. Score a recording through [`RecordingSource::decode`].
    pub fn load_audio(&self) -> Result<Audio, ImportError> {
        Ok(self.decode(None)?.into_audio(None))
    }

    /// With a `channel` number, the result has only that channel. A mono file ignores it.
    pub fn decode(&self, channel: Option<usize>) -> Result<Decoded, ImportError> {
        let decode_contents = |bytes: Vec<u8>| {
            if bytes.starts_with(HandIn::SIGNATURE) {
                let HandIn { audio, damage, .. } = HandIn::from_bytes(&bytes)?;
                Ok(Decoded { damage, ..audio.into() })
            } else {
                Ok(Decoded::from_bytes(&bytes, channel)?)
            }
        };
        match &self.location {
            RecordingLocation::Nowhere(cause) => Err(ImportError::InvalidRow(cause.clone())),
            _ if has_extension(&self.name, &["zip"]) => Err(ImportError::NestedZip),
            RecordingLocation::Zip { archive, index, checksum } => {
                match ZipReader::open(archive.as_ref())?.extract_recording(*index, *checksum)? {
                    Contents::Memory(bytes) => decode_contents(bytes),
                    Contents::File(file) => Ok(Decoded::from_open_file(&file, channel)?),
                }
            }
            RecordingLocation::File(path) if is_hand_in(path.as_ref()) => {
                decode_contents(read_file_with_limit(path.as_ref(), lesson::MAX_FILE_BYTES)?)
            }
            RecordingLocation::File(path) if Path::new(path).is_dir() => {
                Err(DecodeError::Unreadable(io::ErrorKind::IsADirectory.into()).into())
            }
            RecordingLocation::File(path) => Ok(Decoded::from_file(path.as_ref(), channel)?),
        }
    }

    /// The SHA-256 of the decoded samples, independent of the path; or of the error message if
    /// decoding failed.
    pub fn compute_digest(decoded: &Result<Decoded, ImportError>) -> [u8; 32] {
        match decoded {
            Ok(decoded) => {
                let channels = decoded
                    .channels
                    .iter()
                    .map(|channel| bytemuck::cast_slice::<f32, u8>(&channel.audio.samples));
                channels.fold(Sha256::new(), Digest::chain_update).finalize().into()
            }
            Err(error) => Sha256::digest(error.to_string()).into(),
        }
    }
}
