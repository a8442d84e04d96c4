//! The model version, `REVISION-MANIFEST[-FIXED]`.
//!
//! `MANIFEST` is a hash of the scoring models' manifest. `FIXED` is a hash of everything else that was
//! trained or built: the files of [`embedded`], Whisper's weights, and the revisions of the graphs built from
//! them.

use itertools::Itertools;

use super::model_files::{MANIFEST_FILE, ModelFiles, compute_checksum};
use crate::{
    acoustic::{Encoder, ModelError, Precision, Transcriber},
    embedded,
    setup::WHISPER_CHECKSUMS,
};

/// Increment whenever a code change alters the scores given by the same models.
const SCORING_REVISION: u32 = 4;
/// The `FIXED` part of release 0.1.0. It is omitted, because stored results of that release have no such
/// part.
const DEFAULT_FIXED_HASH: &str = "4811ee74";

impl ModelFiles {
    /// Results are comparable only between equal versions.
    pub fn compute_version(&self) -> Result<String, ModelError> {
        let whisper_parts = itertools::chain!(
            [Encoder::get_graph_name(Precision::Int8)],
            Transcriber::GRAPH_FILES,
            WHISPER_CHECKSUMS
        );
        let mut fixed_parts = embedded::list_files();
        fixed_parts.extend(whisper_parts.map(str::as_bytes));
        Ok(format_version(&self.read(MANIFEST_FILE)?, &fixed_parts))
    }
}

fn format_version(manifest: &[u8], fixed_parts: &[&[u8]]) -> String {
    let compute_short_hash = |bytes: &[u8]| compute_checksum(bytes)[..8].to_owned();
    let version = format!("{SCORING_REVISION}-{}", compute_short_hash(manifest));
    let fixed_hash =
        compute_short_hash(fixed_parts.iter().map(|part| compute_checksum(part)).join("").as_bytes());
    if fixed_hash == DEFAULT_FIXED_HASH { version } else { format!("{version}-{fixed_hash}") }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    /// Update the expected version only together with a model or the scoring revision.
    #[test]
    fn unchanged_models_keep_the_released_version() {
        assert_eq!(ModelFiles::BuiltIn.compute_version().unwrap(), "4-07362eb4");
    }

    #[test]
    fn change_to_any_part_changes_version() {
        let versions = [
            format_version(b"manifest", &[b"a", b"b"]),
            format_version(b"manifest 2", &[b"a", b"b"]),
            format_version(b"manifest", &[b"c", b"b"]),
            format_version(b"manifest", &[b"a", b"c"]),
        ];
        assert!(versions.iter().all_unique(), "{versions:?}");
    }

    #[test]
    fn only_the_origin_model_is_not_covered() {
        let manifest = ModelFiles::BuiltIn.read(MANIFEST_FILE).unwrap();
        let is_covered = |bytes: &[u8]| {
            embedded::list_files().contains(&bytes)
                || str::from_utf8(&manifest).unwrap().contains(&compute_checksum(bytes))
        };
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../models")).unwrap();
        let uncovered_names = entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| {
                path.extension().is_some_and(|extension| extension == "bin" || extension == "onnx")
            })
            .filter(|path| !is_covered(&fs::read(path).unwrap()))
            .map(|path| path.file_name().unwrap().to_owned());
        assert_eq!(uncovered_names.collect_vec(), ["origin.bin"]);
    }
}
