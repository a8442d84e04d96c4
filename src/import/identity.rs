//! What identifies a recording's student besides a name.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{RecordingSource, platform::PlatformPath};

/// Part of a queued [`RecordingSource`], so the fields are a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// From a roster, a table or a platform. The same in every assignment.
    pub student_id: Option<String>,
    pub email: Option<String>,
    /// Moodle's participant number or Canvas's anonymous ID. It differs between assignments.
    pub submission_id: Option<String>,
    /// Replaces the name in tables and file names where the name alone does not identify the student.
    pub label: Option<String>,
    /// The recording belongs to no student of the class, so it is excluded from the class's totals.
    pub is_unmatched: bool,
}

impl Identity {
    /// Fills the missing IDs from a learning platform's `path`.
    pub fn with_ids_from_path(self, path: &str) -> Self {
        let Some(platform) = PlatformPath::parse(path) else { return self };
        Identity {
            student_id: self.student_id.or(platform.user_id.map(str::to_owned)),
            submission_id: self.submission_id.or(platform.submission_id.map(str::to_owned)),
            ..self
        }
    }

    /// The value of `student_id` in exports.
    pub fn get_exported_id(&self) -> Option<&str> {
        self.student_id.as_deref().or(self.submission_id.as_deref())
    }
}

/// The label of a student who shares `name` with another.
pub fn format_label(name: &str, discriminator: &str) -> String {
    format!("{name} ({discriminator})")
}

/// Sets each recording's IDs and label, so that equal titles mean the same student.
pub(super) fn identify_students(mut recordings: Vec<RecordingSource>) -> Vec<RecordingSource> {
    let mut name_by_id = HashMap::new();
    for RecordingSource { name: path, student, identity, .. } in &mut recordings {
        *identity = std::mem::take(identity).with_ids_from_path(path);
        if let Some((id, name)) = identity.student_id.clone().zip(student.clone()) {
            identity.label = Some(name_by_id.entry(id).or_insert(name).clone());
        }
    }
    let get_name =
        |recording: &RecordingSource| recording.identity.label.clone().or(recording.student.clone());
    // Submission IDs differ between assignments, so they separate students only within one directory.
    let submissions = recordings.iter().filter_map(|recording| {
        let platform = PlatformPath::parse(&recording.name)?;
        Some((get_name(recording)?, platform.parent_directory, platform.submission_id?))
    });
    let shared_names: HashSet<String> = (submissions.unique().map(|(name, directory, _)| (name, directory)))
        .duplicates()
        .map(|(name, _)| name)
        .collect();
    let get_key = |recording: &RecordingSource| {
        let (name, Identity { student_id, email, submission_id, .. }) =
            (get_name(recording)?, &recording.identity);
        let submission_id = submission_id.clone().filter(|_| shared_names.contains(&name));
        Some((name, student_id.clone().or(email.as_deref().map(str::to_lowercase)).or(submission_id)?))
    };
    let keys = recordings.iter().map(get_key).collect_vec();
    let student_counts = keys.iter().flatten().unique().counts_by(|(name, _)| name);
    let has_students = recordings.iter().any(|recording| recording.student.is_some());
    for (recording, key) in recordings.iter_mut().zip(&keys) {
        if let Some((name, discriminator)) = key.as_ref().filter(|(name, _)| student_counts[name] > 1) {
            recording.identity.label = Some(format_label(name, discriminator));
        }
        recording.identity.is_unmatched = has_students && recording.student.is_none();
    }
    recordings
}
