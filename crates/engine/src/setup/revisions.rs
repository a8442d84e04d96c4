//! Cleanup of cached graphs, which are named `KIND-REVISION.onnx` or `KIND-REVISION-VARIANT.onnx`.

use std::{fs, path::Path};

fn parse_kind_and_revision(path: &Path) -> Option<(&str, u32)> {
    let mut parts = path.file_name()?.to_str()?.strip_suffix(".onnx")?.split('-');
    Some((parts.next()?, parts.next()?.parse().ok()?))
}

/// Removes the files beside `path` that have the same kind and a lower revision.
pub fn remove_earlier_revisions(path: &Path) {
    let Some(((kind, revision), directory)) = parse_kind_and_revision(path).zip(path.parent()) else {
        return;
    };
    for other in fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if parse_kind_and_revision(&other).is_some_and(|parsed| parsed.0 == kind && parsed.1 < revision) {
            // A file that cannot be removed only wastes disk space.
            _ = fs::remove_file(other);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_only_earlier_revisions_of_same_kind() {
        let directory = tempfile::tempdir().unwrap();
        let files = [
            ("encoder-1-float.onnx", false),
            ("encoder-1-int8.onnx", false),
            ("encoder-2-float.onnx", true),
            ("encoder-2-int8.onnx", true),
            ("encoder-10-int8.onnx", true),
            ("encoder-1-notes.txt", true),
            ("writer-1.onnx", true),
        ];
        files.iter().for_each(|(name, _)| fs::write(directory.path().join(name), b"").unwrap());
        remove_earlier_revisions(&directory.path().join("encoder-2-int8.onnx"));
        assert_eq!(files.map(|(name, _)| (name, directory.path().join(name).exists())), files);
    }
}
