//! Loads the trained scoring models, embedded in the executable or from a directory.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use crate::acoustic::{ModelDefect, ModelError, ModelSource, OnnxModel};

/// The JSON file that maps each model file name to its SHA-256.
pub const MANIFEST_FILE: &str = "manifest.json";

macro_rules! built_in {
    ($($name:literal),+) => { &[$(($name, include_bytes!(concat!("../../../../models/", $name)))),+] };
}

static BUILT_IN_FILES: &[(&str, &[u8])] = built_in!(
    "manifest.json",
    "native.onnx",
    "adapted.onnx",
    "lexical.bin",
    "scorer.onnx",
    "detector.onnx",
    "gate.onnx"
);

/// The source of the model files.
#[derive(Clone, Debug)]
pub enum ModelFiles {
    BuiltIn,
    Directory(PathBuf),
}

impl ModelFiles {
    /// Uses the directory in `ACCENTOR_MODELS_DIR` if it is set, and otherwise the embedded models.
    pub fn from_environment() -> Self {
        std::env::var_os("ACCENTOR_MODELS_DIR")
            .map_or(ModelFiles::BuiltIn, |directory| ModelFiles::Directory(directory.into()))
    }

    /// Files in a directory are verified against the manifest, as corrupt weights can give plausible scores.
    pub fn read(&self, name: &str) -> Result<Cow<'static, [u8]>, ModelError> {
        let ModelFiles::Directory(directory) = self else {
            return Ok(BUILT_IN_FILES
                .iter()
                .find(|file| file.0 == name)
                .expect("the name is an embedded model file")
                .1
                .into());
        };
        let bytes = read_file(&directory.join(name))?;
        if name != MANIFEST_FILE {
            let manifest: BTreeMap<String, String> = serde_json::from_slice(&self.read(MANIFEST_FILE)?)
                .map_err(|cause| ModelError::damaged(MANIFEST_FILE, cause))?;
            if manifest.get(name) != Some(&compute_checksum(&bytes)) {
                return Err(ModelError::damaged(name, ModelDefect::ChecksumMismatch));
            }
        }
        Ok(bytes.into())
    }

    pub fn load_network(&self, name: &str, thread_count: usize) -> Result<OnnxModel, ModelError> {
        OnnxModel::open(name, ModelSource::Bytes(self.read(name)?), thread_count)
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, ModelError> {
    fs::read(path).map_err(|cause| ModelError::File { path: path.to_owned(), cause })
}

/// Returns the SHA-256 of `bytes` in lower-case hexadecimal.
pub fn compute_checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_names_corrupt_or_missing_file() {
        let directory = tempfile::tempdir().unwrap();
        BUILT_IN_FILES
            .iter()
            .for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
        let files = ModelFiles::Directory(directory.path().into());
        assert!(
            BUILT_IN_FILES.iter().all(|(name, _)| files.read(name).is_ok()),
            "the manifest is up to date"
        );

        let mut bytes = files.read("scorer.onnx").unwrap().into_owned();
        bytes[5000] ^= 1;
        fs::write(directory.path().join("scorer.onnx"), bytes).unwrap();
        assert!(files.read("scorer.onnx").unwrap_err().to_string().contains("scorer.onnx is damaged"));
        fs::remove_file(directory.path().join("gate.onnx")).unwrap();
        assert!(files.read("gate.onnx").unwrap_err().to_string().contains("gate.onnx cannot be used"));
    }
}
