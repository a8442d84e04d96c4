//! Matches a recording to the text file of the same stem, in any letter case.

use std::{cmp::Reverse, collections::HashMap, path::Path};

use itertools::Itertools;

use super::{fold_name, has_extension};

/// In order of precedence.
const EXTENSIONS: [&str; 2] = ["txt", "lab"];

/// Text files by their case-folded stem. `T` locates a file: a path, or a zip entry.
pub(super) struct SidecarIndex<T>(HashMap<String, Vec<(String, T)>>);

fn strip_extension(name: &str) -> String {
    Path::new(name).with_extension("").to_string_lossy().into_owned()
}

impl<T> SidecarIndex<T> {
    /// Indexes the text files among `files`, which are (name, locator) pairs.
    pub fn new(files: impl IntoIterator<Item = (String, T)>) -> Self {
        let text_files = files.into_iter().filter(|(name, _)| has_extension(name, &EXTENSIONS));
        SidecarIndex(text_files.into_group_map_by(|(name, _)| fold_name(&strip_extension(name))))
    }

    /// The text files for `recording_name`: an exact stem first, then by extension, lower case first.
    pub fn find_candidates(&self, recording_name: &str) -> impl Iterator<Item = &T> {
        let stem = strip_extension(recording_name);
        let candidates = self.0.get(&fold_name(&stem)).into_iter().flatten();
        let ranked = candidates.sorted_by_key(|(name, _)| {
            (strip_extension(name) != stem, !has_extension(name, &EXTENSIONS[..1]), Reverse(name))
        });
        ranked.map(|(_, locator)| locator)
    }
}
