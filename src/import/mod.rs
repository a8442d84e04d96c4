//! Imports users' files: texts, tables, directories, zips, lessons and hand-ins.

mod class_list;
mod collection;
mod dates;
mod garbled_names;
mod id_cells;
mod identity;
mod lesson;
mod names;
mod platform;
mod recording;
mod recording_table;
mod roster;
mod roster_entry;
mod sidecar;
mod zip_file;

use std::path::Path;

pub use class_list::parse_class_list;
pub use collection::find_recordings;
pub use garbled_names::describe_garbled_names;
pub use identity::{Identity, format_label};
pub use lesson::{HandIn, Lesson};
pub use names::format_display_name;
pub use platform::find_anonymous_name;
pub use recording::RecordingSource;
pub use roster::Roster;
pub use roster_entry::RosterEntry;
use unicode_normalization::UnicodeNormalization;
pub use zip_file::MAX_ZIP_BYTES;

use accentor_engine::{
    audio::DecodeError,
    table::TableError,
    text_file::{FileError, get_file_name, map_file_error},
};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("\"{0}\" unpacks to more than the limit of {gigabytes} GB.", gigabytes = MAX_ZIP_BYTES >> 30)]
    ZipTooLarge(String),
    #[error("\"{name}\" cannot be unpacked: {source}.")]
    Zip { name: String, source: zip::result::ZipError },
    #[error(
        "This is a zip, not one recording. Add it to an assignment by itself, or give it to `accentor batch`."
    )]
    NestedZip,
    /// An error in one row of a table.
    #[error("{0}")]
    InvalidRow(String),
    #[error("There are no recordings in \"{0}\".")]
    NoRecordings(String),
    #[error("This is not an Accentor {0} file, or it is damaged.")]
    InvalidFormat(&'static str),
    #[error("This {0} file is from a newer Accentor. Update Accentor to open it.")]
    UnsupportedVersion(&'static str),
    #[error(transparent)]
    Audio(#[from] DecodeError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Table(#[from] TableError),
}

/// The key under which Windows and macOS treat two file names as equal.
fn fold_name(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}

fn has_extension(name: impl AsRef<Path>, extensions: &[&str]) -> bool {
    name.as_ref()
        .extension()
        .is_some_and(|actual| extensions.iter().any(|extension| actual.eq_ignore_ascii_case(extension)))
}
