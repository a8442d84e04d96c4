//! Results as JSON. The names are a public interface (docs/command-line.md).

use accentor_engine::scoring::{Assessment, Settings};
use serde::Serialize;

use crate::review::{Marks, ScoredRecording};

#[derive(Serialize)]
struct JsonResult<'a> {
    format: u32,
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    student: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    student_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    submission_id: Option<&'a str>,
    #[serde(flatten)]
    assessment: &'a Assessment,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference_distance: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    words_correct_per_minute: Option<f32>,
    settings: Settings,
    model_version: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    teacher: Option<&'a Marks>,
}

fn to_json_result(scored: &ScoredRecording) -> JsonResult<'_> {
    JsonResult {
        format: 1,
        file: &scored.file,
        student: scored.student.as_deref(),
        student_id: scored.identity.get_exported_id(),
        email: scored.identity.email.as_deref(),
        submission_id: scored.identity.submission_id.as_deref(),
        assessment: &scored.assessment,
        reference_distance: scored.reference_distance,
        words_correct_per_minute: scored.summarise().words_correct_per_minute,
        settings: scored.settings,
        model_version: &scored.model_version,
        teacher: Some(&scored.marks).filter(|marks| !marks.is_empty()),
    }
}

pub fn to_json_line(scored: &ScoredRecording) -> String {
    serde_json::to_string(&to_json_result(scored)).expect("a result serialises to JSON")
}

/// A JSON array, with one result per line.
pub fn to_json_array(results: &[ScoredRecording]) -> String {
    format!("[\n{}\n]\n", itertools::join(results.iter().map(to_json_line), ",\n"))
}
