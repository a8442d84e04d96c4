//! Teacher review: marks, per-recording summaries and the class overview.

mod marks;
mod overview;
mod summary;
#[cfg(test)]
pub(crate) mod tests;

pub use marks::{Marks, ScoreKind};
pub use overview::{ClassOverview, DifficultWord, PhoneCounts, PhoneCountsRow, Substitution, WordOccurrence};
pub use summary::{ReadingSummary, is_word_correct};

use accentor_engine::scoring::{Assessment, Settings};

use crate::import::Identity;

/// One recording's assessment, with all the metadata that exports need.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoredRecording {
    pub file: String,
    pub student: Option<String>,
    pub identity: Identity,
    /// The automatic assessment, without the marks.
    pub assessment: Assessment,
    pub marks: Marks,
    pub settings: Settings,
    pub model_version: String,
    /// `None` unless it was compared with a model reading.
    pub reference_distance: Option<f32>,
}

/// A student who handed nothing in.
#[derive(Clone, Debug, PartialEq)]
pub struct AbsentStudent {
    pub name: String,
    pub identity: Identity,
}

impl AbsentStudent {
    pub fn get_label(&self) -> &str {
        self.identity.label.as_deref().unwrap_or(&self.name)
    }
}

impl From<&str> for AbsentStudent {
    fn from(name: &str) -> Self {
        AbsentStudent { name: name.to_owned(), identity: Identity::default() }
    }
}

impl ScoredRecording {
    /// The student's name, with an ID where another student has the same name.
    pub fn get_student_label(&self) -> Option<&str> {
        self.identity.label.as_deref().or(self.student.as_deref())
    }

    /// The student's name, or the file name if there is none.
    pub fn title(&self) -> &str {
        self.get_student_label().unwrap_or(&self.file)
    }

    pub fn summarise(&self) -> ReadingSummary {
        ReadingSummary::from_assessment(&self.assessment, &self.marks)
    }

    pub fn apply_marks(&self) -> Assessment {
        self.marks.apply(&self.assessment)
    }
}
