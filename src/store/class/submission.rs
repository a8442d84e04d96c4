//! Stores students' submissions.

use std::collections::HashMap;

use accentor_engine::{
    audio::Audio,
    scoring::{Assessment, Status},
};
use rusqlite::{Connection, Row, params};

use super::{
    AssignmentId, ClassId, Student, StudentId, attempts, matching::set_candidates, query_audio, query_rows,
    student::load_student,
};
use crate::{
    import::{Identity, format_label},
    review::{Marks, ReadingSummary, ScoredRecording},
    store::{Json, Store, StoreError, column::row_id, deferred::DeferredWrite},
};

row_id!(SubmissionId);

#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    pub id: SubmissionId,
    pub assignment: AssignmentId,
    pub student: Option<StudentId>,
    /// If `student` is `None`, the students whom the name matches equally well.
    pub candidates: Vec<Student>,
    /// The student's label, or else the name and ID that came with the file.
    pub name: Option<String>,
    pub given_name: Option<String>,
    /// The IDs that came with the file.
    pub given: Identity,
    pub(super) has_id_from_table: bool,
    pub(super) is_assigned_by_teacher: bool,
    pub(super) is_chosen: bool,
    pub(super) is_declined: bool,
    pub file: String,
    /// Set only if a table gave a text other than the assignment's.
    pub own_text: Option<String>,
    /// Queued for scoring or rescoring.
    pub is_pending: bool,
    /// None until it is first scored.
    pub summary: Option<ReadingSummary>,
    pub model_version: String,
    /// One of a student's attempts at a text counts. A submission without a student is exported too.
    pub is_counted: bool,
}

impl Submission {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.file)
    }

    /// Whether class means and totals include it.
    pub fn is_in_class_totals(&self) -> bool {
        self.is_counted && self.student.is_some()
    }

    pub fn is_scored(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary.status == Status::Scored)
    }
}

const JOINED_TABLES: &str =
    "submissions s JOIN assignments a ON a.id = s.assignment LEFT JOIN students t ON t.id = s.student";

/// The IDs in a row of `submissions`: a table's, or else those in the path.
pub(super) fn read_given_identity(row: &Row) -> rusqlite::Result<Identity> {
    let given =
        Identity { student_id: row.get("given_id")?, email: row.get("given_email")?, ..Identity::default() };
    Ok(given.with_ids_from_path(&row.get::<_, String>("file")?))
}

/// `student`'s identity, or else the one that came with the file of `row`.
fn read_identity(row: &Row, student: Option<&Student>) -> rusqlite::Result<Identity> {
    let given = read_given_identity(row)?;
    if let Some(student) = student {
        return Ok(student.build_identity(&given));
    }
    let label = row.get::<_, Option<String>>("given_name")?.map(|name| match given.get_exported_id() {
        Some(id) if !name.to_lowercase().ends_with(&id.to_lowercase()) => format_label(&name, id),
        _ => name,
    });
    Ok(Identity { label, is_unmatched: true, ..given })
}

pub(super) fn load_submissions(
    db: &Connection,
    class: ClassId,
    students: &[Student],
) -> Result<Vec<Submission>, StoreError> {
    let sql = format!("SELECT s.* FROM {JOINED_TABLES} WHERE a.class = ? ORDER BY s.id");
    let students_by_id: HashMap<_, _> = students.iter().map(|student| (Some(student.id), student)).collect();
    let mut submissions = query_rows(db, &sql, [class], |row| {
        Ok(Submission {
            id: row.get("id")?,
            assignment: row.get("assignment")?,
            student: row.get("student")?,
            candidates: Vec::new(),
            name: read_identity(
                row,
                students_by_id.get(&row.get::<_, Option<StudentId>>("student")?).copied(),
            )?
            .label,
            given_name: row.get("given_name")?,
            given: read_given_identity(row)?,
            has_id_from_table: row.get::<_, Option<String>>("given_id")?.is_some(),
            is_assigned_by_teacher: row.get("is_assigned_by_teacher")?,
            is_declined: row.get("is_declined")?,
            is_chosen: row.get("is_chosen")?,
            file: row.get("file")?,
            own_text: row.get("own_text")?,
            is_pending: row.get("is_waiting")?,
            summary: row.get::<_, Option<Json<_>>>("summary")?.map(|Json(summary)| summary),
            model_version: row.get("model_version")?,
            is_counted: true,
        })
    })?;
    set_candidates(&mut submissions, students);
    attempts::set_counting_attempts(&mut submissions);
    Ok(submissions)
}

pub(super) fn parse_marks(row: &Row) -> rusqlite::Result<Marks> {
    Ok(row.get::<_, Option<Json<_>>>("marks")?.map(|Json(marks)| marks).unwrap_or_default())
}

/// Does nothing if the submission was deleted while it was being scored.
pub(super) fn save_result(
    db: &Connection,
    id: SubmissionId,
    assessment: &Assessment,
    model_version: &str,
) -> Result<(), StoreError> {
    for marks in query_rows(db, "SELECT marks FROM submissions WHERE id = ?", [id], parse_marks)? {
        db.execute("REPLACE INTO submission_results VALUES (?, ?)", params![id, Json(assessment)])?;
        let sql = "UPDATE submissions SET is_waiting = 0, summary = ?, model_version = ? WHERE id = ?";
        db.execute(
            sql,
            params![Json(ReadingSummary::from_assessment(assessment, &marks)), model_version, id],
        )?;
    }
    Ok(())
}

fn query_scored_recording(db: &Connection, id: SubmissionId) -> Result<ScoredRecording, StoreError> {
    let sql = format!(
        "SELECT s.*, coalesce(t.name, s.given_name) AS name, a.settings, r.assessment \
         FROM {JOINED_TABLES} JOIN submission_results r ON r.submission = s.id WHERE s.id = ?"
    );
    let student_id: Option<StudentId> =
        db.query_row("SELECT student FROM submissions WHERE id = ?", [id], |row| row.get(0))?;
    let student = student_id.map(|student| load_student(db, student)).transpose()?;
    let parse_row = |row: &Row| {
        Ok(ScoredRecording {
            file: row.get("file")?,
            student: row.get("name")?,
            identity: read_identity(row, student.as_ref())?,
            assessment: row.get::<_, Json<_>>("assessment")?.0,
            marks: parse_marks(row)?,
            settings: row.get::<_, Json<_>>("settings")?.0,
            model_version: row.get("model_version")?,
            reference_distance: None,
        })
    };
    Ok(db.query_row(&sql, [id], parse_row)?)
}

pub(super) fn query_submission_audio(db: &Connection, id: SubmissionId) -> Result<Option<Audio>, StoreError> {
    query_audio(db, "SELECT wav FROM submission_sounds WHERE submission = ?", [id])
}

pub(in crate::store) fn save_marks(
    db: &Connection,
    id: SubmissionId,
    marks: &Marks,
) -> Result<(), StoreError> {
    let reading = query_scored_recording(db, id)?;
    attempts::prepare_marking(db, id, &reading.summarise())?;
    let summary = ReadingSummary::from_assessment(&reading.assessment, marks);
    let sql = "UPDATE submissions SET marks = ?, summary = ? WHERE id = ?";
    Ok(db.execute(sql, params![Json(marks), Json(summary), id]).map(drop)?)
}

impl Store {
    /// Fails with `NotFound` unless the submission has a summary.
    pub fn load_scored_recording(&self, id: SubmissionId) -> Result<ScoredRecording, StoreError> {
        self.with_connection(|db| query_scored_recording(db, id))
    }

    /// `None` if the file could not be decoded.
    pub fn load_submission_audio(&self, id: SubmissionId) -> Result<Option<Audio>, StoreError> {
        self.with_connection(|db| query_submission_audio(db, id))
    }

    pub fn set_marks(&self, id: SubmissionId, marks: &Marks) -> Result<(), StoreError> {
        self.with_transaction(|tx| save_marks(tx, id, marks))
            .inspect_err(|error| self.defer_if_corrupt(error, || DeferredWrite::Marks(id, marks.clone())))
    }

    /// Existing results remain until new ones replace them. Marks are never cleared.
    pub fn queue_rescoring(&self, id: AssignmentId) -> Result<(), StoreError> {
        let sql = "UPDATE submissions SET is_waiting = 1 \
                   WHERE assignment = ? AND id IN (SELECT submission FROM submission_sounds)";
        self.with_transaction(|tx| Ok(tx.execute(sql, [id]).map(drop)?))
    }
}
