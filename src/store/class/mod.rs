//! A teacher's classes, with their students and assignments.

#[cfg(test)]
mod attempt_tests;
mod attempts;
mod decoded;
#[cfg(test)]
mod decoded_tests;
mod deletion;
#[cfg(test)]
mod identity_tests;
mod import;
mod landmarks;
mod matching;
mod student;
mod submission;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use accentor_engine::{audio::Audio, scoring::Settings, text::Transcript};
pub use deletion::DeletedFile;
pub use import::{SkippedFiles, SubmissionScoringError};
use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
pub use student::Student;
pub(super) use submission::save_marks;
pub use submission::{Submission, SubmissionId};
use unicode_normalization::UnicodeNormalization;

use super::{Json, Store, StoreError, Wav, column::row_id};
use crate::{
    import::{Identity, RosterEntry},
    review::AbsentStudent,
};

row_id!(ClassId);
row_id!(StudentId);
row_id!(AssignmentId);

/// Its text and settings are immutable, so that all its scores are comparable.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub id: AssignmentId,
    pub title: String,
    pub text: String,
    pub settings: Settings,
    pub has_model_reading: bool,
}

/// A class, without its audio and full assessments.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    pub id: ClassId,
    pub name: String,
    /// Sorted by name.
    pub students: Vec<Student>,
    /// Sorted oldest first, as are `submissions`.
    pub assignments: Vec<Assignment>,
    pub submissions: Vec<Submission>,
}

impl Class {
    fn load(db: &Connection, id: ClassId) -> Result<Class, StoreError> {
        let sql = "SELECT id, title, text, settings, id IN (SELECT assignment FROM assignment_readings) \
                   FROM assignments WHERE class = ? ORDER BY id";
        let parse_assignment = |row: &Row| {
            let Json(settings) = row.get(3)?;
            Ok(Assignment {
                id: row.get(0)?,
                title: row.get(1)?,
                text: row.get(2)?,
                settings,
                has_model_reading: row.get(4)?,
            })
        };
        let students = student::load_students(db, id)?;
        Ok(Class {
            id,
            name: db.query_row("SELECT name FROM classes WHERE id = ?", [id], |row| row.get(0))?,
            assignments: query_rows(db, sql, [id], parse_assignment)?,
            submissions: submission::load_submissions(db, id, &students)?,
            students,
        })
    }

    pub fn find_assignment(&self, id: AssignmentId) -> Option<&Assignment> {
        self.assignments.iter().find(|assignment| assignment.id == id)
    }

    pub fn iter_submissions(&self, id: AssignmentId) -> impl DoubleEndedIterator<Item = &Submission> + Clone {
        self.submissions.iter().filter(move |submission| submission.assignment == id)
    }

    /// The students who have handed something in.
    pub fn get_submitter_ids(&self, id: AssignmentId) -> HashSet<StudentId> {
        self.iter_submissions(id).filter_map(|submission| submission.student).collect()
    }

    /// The students who have handed nothing in.
    pub fn list_absent_names(&self, id: AssignmentId) -> Vec<AbsentStudent> {
        let submitter_ids = self.get_submitter_ids(id);
        let absent_students = self.students.iter().filter(|student| !submitter_ids.contains(&student.id));
        absent_students
            .map(|student| AbsentStudent {
                name: student.entry.name.clone(),
                identity: student.build_identity(&Identity::default()),
            })
            .collect()
    }
}

fn query_rows<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    parse_row: impl Fn(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>, StoreError> {
    Ok(db.prepare_cached(sql)?.query_map(params, parse_row)?.try_collect()?)
}

fn query_audio(db: &Connection, sql: &str, params: impl Params) -> Result<Option<Audio>, StoreError> {
    Ok(db.query_row(sql, params, |row| row.get(0)).optional()?.map(|Wav(audio)| audio))
}

fn validate_name(name: &str) -> Result<String, StoreError> {
    let name: String = name.split_whitespace().join(" ").nfc().collect();
    if name.is_empty() { Err(StoreError::Validation("Type a name first.".to_owned())) } else { Ok(name) }
}

fn get_assignment_class(db: &Connection, id: AssignmentId) -> Result<ClassId, StoreError> {
    Ok(db.query_row("SELECT class FROM assignments WHERE id = ?", [id], |row| row.get(0))?)
}

/// A key that sorts "Émile" among the other names with E.
pub fn get_name_sort_key(name: &str) -> String {
    deunicode::deunicode(name).to_lowercase()
}

impl Store {
    /// Each class's ID and name, oldest first.
    pub fn list_classes(&self) -> Result<Vec<(ClassId, String)>, StoreError> {
        self.with_connection(|db| {
            query_rows(db, "SELECT id, name FROM classes ORDER BY id", [], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })
        })
    }

    pub fn load_class(&self, id: ClassId) -> Result<Class, StoreError> {
        self.with_connection(|db| Class::load(db, id))
    }

    pub fn add_class(&self, name: &str, roster: &[RosterEntry]) -> Result<ClassId, StoreError> {
        let sql = "INSERT INTO classes (name) VALUES (?) RETURNING id";
        self.with_transaction(|tx| {
            let class = tx.query_row(sql, [validate_name(name)?], |row| row.get(0))?;
            student::add_roster(tx, class, roster)?;
            Ok(class)
        })
    }

    pub fn rename_class(&self, id: ClassId, name: &str) -> Result<(), StoreError> {
        self.execute_required("UPDATE classes SET name = ? WHERE id = ?", params![validate_name(name)?, id])
    }

    pub fn delete_class(&self, id: ClassId) -> Result<(), StoreError> {
        self.execute_required("DELETE FROM classes WHERE id = ?", [id])
    }

    /// Students that the class already has gain the IDs of `roster`. Recordings without a student are matched
    /// again.
    pub fn add_students(&self, class: ClassId, roster: &[RosterEntry]) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            student::add_roster(tx, class, roster)?;
            matching::match_students(tx, class)
        })
    }

    pub fn rename_student(&self, id: StudentId, name: &str) -> Result<(), StoreError> {
        let name = validate_name(name)?;
        self.with_transaction(|tx| {
            let class = tx.query_row("SELECT class FROM students WHERE id = ?", [id], |row| row.get(0))?;
            let students = student::load_students(tx, class)?;
            let has_id = students
                .iter()
                .any(|own| own.id == id && own.get_student_id().or(own.entry.email.as_deref()).is_some());
            if !has_id && students.iter().any(|other| other.id != id && other.entry.has_name(&name)) {
                return Err(StoreError::Validation(format!(
                    "The class already has a student called {name}."
                )));
            }
            tx.execute("UPDATE students SET name = ? WHERE id = ?", params![name, id])?;
            Ok(())
        })
    }

    pub fn add_assignment(
        &self,
        class: ClassId,
        title: &str,
        text: &str,
        settings: Settings,
    ) -> Result<AssignmentId, StoreError> {
        Transcript::parse(text, settings.accent)
            .map_err(|error| StoreError::Validation(error.to_string()))?;
        let sql = "INSERT INTO assignments (class, title, text, settings) VALUES (?, ?, ?, ?) RETURNING id";
        let title = validate_name(title)?;
        self.with_transaction(|tx| {
            Ok(tx.query_row(sql, params![class, title, text.trim(), Json(settings)], |row| row.get(0))?)
        })
    }

    pub fn rename_assignment(&self, id: AssignmentId, title: &str) -> Result<(), StoreError> {
        self.execute_required(
            "UPDATE assignments SET title = ? WHERE id = ?",
            params![validate_name(title)?, id],
        )
    }

    pub fn delete_assignment(&self, id: AssignmentId) -> Result<(), StoreError> {
        self.execute_required("DELETE FROM assignments WHERE id = ?", [id])
    }

    pub fn set_assignment_reading(&self, id: AssignmentId, audio: Option<&Audio>) -> Result<(), StoreError> {
        match audio {
            Some(audio) => self
                .execute_required("REPLACE INTO assignment_readings VALUES (?, ?)", params![id, Wav(audio)]),
            None => self.execute_required("DELETE FROM assignment_readings WHERE assignment = ?", [id]),
        }
    }

    pub fn load_assignment_reading(&self, id: AssignmentId) -> Result<Option<Audio>, StoreError> {
        self.with_connection(|db| {
            query_audio(db, "SELECT wav FROM assignment_readings WHERE assignment = ?", [id])
        })
    }
}
