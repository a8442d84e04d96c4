//! A class's students: their IDs, their labels, and adding a class list to them.

use std::collections::HashSet;

use itertools::{Itertools, chain};
use rusqlite::{Connection, params};

use super::{
    AssignmentId, ClassId, StudentId, get_name_sort_key, query_rows, submission::read_given_identity,
    validate_name,
};
use crate::{
    import::{Identity, RosterEntry, format_label},
    store::{Json, StoreError},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Student {
    pub id: StudentId,
    /// The name, with an ID where another student of the class has the same name.
    pub label: String,
    pub entry: RosterEntry,
    /// The user IDs that came with the student's submissions.
    pub(super) given_ids: Vec<String>,
    pub(super) given_submission_ids: Vec<(AssignmentId, String)>,
}

impl Student {
    /// The class list's ID, or else a learning platform's.
    pub fn get_student_id(&self) -> Option<&str> {
        self.entry.id.as_deref().or(self.given_ids.first().map(String::as_str))
    }

    /// For an export of a submission that came with `given`.
    pub(super) fn build_identity(&self, given: &Identity) -> Identity {
        Identity {
            student_id: self.get_student_id().map(str::to_owned),
            email: self.entry.email.clone().or(given.email.clone()),
            submission_id: given.submission_id.clone(),
            label: Some(self.label.clone()),
            is_unmatched: false,
        }
    }
}

/// In the order of their labels.
pub(super) fn load_students(db: &Connection, class: ClassId) -> Result<Vec<Student>, StoreError> {
    add_labels(db, read_students(db, class)?)
}

/// Reads the submissions only of those students whose names decide the label of `id`.
pub(super) fn load_student(db: &Connection, id: StudentId) -> Result<Student, StoreError> {
    let sql = "SELECT class, name FROM students WHERE id = ?";
    let (class, name): (_, String) = db.query_row(sql, [id], |row| row.try_into())?;
    let (mut students, name) = (read_students(db, class)?, name.to_lowercase());
    students.retain(|student| student.entry.name.to_lowercase() == name);
    add_labels(db, students)?.into_iter().find(|student| student.id == id).ok_or(StoreError::NotFound)
}

fn read_students(db: &Connection, class: ClassId) -> Result<Vec<Student>, StoreError> {
    query_rows(db, "SELECT * FROM students WHERE class = ? ORDER BY id", [class], |row| {
        Ok(Student {
            id: row.get("id")?,
            label: row.get("name")?,
            entry: RosterEntry {
                name: row.get("name")?,
                id: row.get("roster_id")?,
                email: row.get("email")?,
                other_ids: row.get::<_, Json<_>>("other_ids")?.0,
                submission_ids: row.get::<_, Json<_>>("submission_ids")?.0,
            },
            given_ids: Vec::new(),
            given_submission_ids: Vec::new(),
        })
    })
}

/// Also fills the IDs from the submissions, on which the labels depend.
fn add_labels(db: &Connection, mut students: Vec<Student>) -> Result<Vec<Student>, StoreError> {
    for student in &mut students {
        let sql =
            "SELECT assignment, file, given_id, given_email FROM submissions WHERE student = ? ORDER BY id";
        let given =
            query_rows(db, sql, [student.id], |row| Ok((row.get("assignment")?, read_given_identity(row)?)))?;
        student.given_ids = given.iter().filter_map(|(_, given)| given.student_id.clone()).unique().collect();
        student.given_submission_ids = given
            .into_iter()
            .filter_map(|(assignment, given)| Some((assignment, given.submission_id?)))
            .unique()
            .collect();
    }
    let groups = students.iter_mut().into_group_map_by(|student| student.entry.name.to_lowercase());
    for group in groups.into_values().filter(|group| group.len() > 1) {
        let get_id =
            |student: &Student| student.get_student_id().map(str::to_owned).or(student.entry.email.clone());
        let id_counts = group.iter().filter_map(|student| get_id(student)).counts();
        for (student, ordinal) in group.into_iter().zip(1..) {
            let id = get_id(student).filter(|id| id_counts[id] == 1);
            student.label =
                format_label(&student.entry.name, &id.unwrap_or_else(|| format!("no. {ordinal}")));
        }
    }
    students.sort_by_cached_key(|student| get_name_sort_key(&student.label));
    Ok(students)
}

pub(super) fn insert_student(
    db: &Connection,
    class: ClassId,
    entry: &RosterEntry,
) -> Result<StudentId, StoreError> {
    let sql = "INSERT INTO students (class, name, roster_id, email, other_ids, submission_ids) \
               VALUES (?, ?, ?, ?, ?, ?) RETURNING id";
    let (name, other_ids, submission_ids) =
        (validate_name(&entry.name)?, Json(&entry.other_ids), Json(&entry.submission_ids));
    let values = params![class, name, entry.id, entry.email, other_ids, submission_ids];
    Ok(db.prepare_cached(sql)?.query_row(values, |row| row.get(0))?)
}

/// Adds the IDs of `entry` to `student`. A name that came from a file is replaced by the class list's.
fn update_student(db: &Connection, student: &Student, entry: &RosterEntry) -> Result<(), StoreError> {
    let old = &student.entry;
    let name =
        if old.id.is_none() && old.email.is_none() && !entry.is_anonymous() && !old.has_name(&entry.name) {
            validate_name(&entry.name)?
        } else {
            old.name.clone()
        };
    let id = old.id.as_ref().or(entry.id.as_ref());
    let other_ids = chain!(&old.other_ids, &entry.id, &entry.other_ids).filter(|other| Some(*other) != id);
    let submission_ids = chain(&old.submission_ids, &entry.submission_ids).unique().collect_vec();
    let (email, other_ids) = (entry.email.as_ref().or(old.email.as_ref()), other_ids.unique().collect_vec());
    db.execute(
        "UPDATE students SET name = ?, roster_id = ?, email = ?, other_ids = ?, submission_ids = ? WHERE id = ?",
        params![name, id, email, Json(other_ids), Json(submission_ids), student.id],
    )?;
    Ok(())
}

/// `entry` is one of `roster`.
fn shares_id(student: &Student, entry: &RosterEntry, roster: &[RosterEntry]) -> bool {
    let old = &student.entry;
    let mut ids = chain!(&old.id, &old.other_ids, &student.given_ids, [&old.name]);
    let mut submission_ids =
        chain(&old.submission_ids, student.given_submission_ids.iter().map(|(_, id)| id));
    // A participant number from another assignment may be another student's now.
    let is_other_person = || {
        old.contradicts(entry)
            || (!old.has_name(&entry.name) && roster.iter().any(|other| old.has_name(&other.name)))
    };
    // Siblings may share an email address, so it identifies a student only together with the name.
    ids.any(|id| entry.has_id(id))
        || (submission_ids.any(|id| entry.submission_ids.contains(id)) && !is_other_person())
        || (entry.email.as_ref().is_some_and(|email| old.has_email(email))
            && old.has_name(&entry.name)
            && !old.contradicts(entry))
}

/// Adds the entries that are not students of `class` yet, and the IDs of those that are.
pub(super) fn add_roster(db: &Connection, class: ClassId, roster: &[RosterEntry]) -> Result<(), StoreError> {
    let mut students = load_students(db, class)?;
    let mut entries_without_match = Vec::new();
    for entry in roster {
        let Some(index) = students.iter().position(|student| shares_id(student, entry, roster)) else {
            entries_without_match.push(entry);
            continue;
        };
        let student = students.remove(index);
        if student.entry.id.is_some() && !entry.is_anonymous() && !student.entry.shares_name_word(&entry.name)
        {
            return Err(StoreError::Validation(format!(
                "{} has the same ID as {}, who is in the class already. Correct the list, or rename the student first.",
                entry.name, student.label
            )));
        }
        update_student(db, &student, entry)?;
    }
    let is_compatible = |student: &Student, entry: &RosterEntry| {
        !student.entry.contradicts(entry) && student.entry.has_name(&entry.name)
    };
    let mut updated = HashSet::new();
    for &entry in &entries_without_match {
        let candidates = students.iter().filter(|student| is_compatible(student, entry)).collect_vec();
        let Some(student) = candidates.iter().find(|student| updated.insert(student.id)) else {
            insert_student(db, class, entry)?;
            continue;
        };
        if !entry.has_any_id() {
            continue;
        }
        update_student(db, student, entry)?;
        // The pairing of same-name students is arbitrary, so the teacher is asked whose the recordings are.
        let entry_count = entries_without_match.iter().filter(|entry| is_compatible(student, entry)).count();
        if candidates.len() > 1 || entry_count > 1 {
            let sql = "UPDATE submissions SET student = NULL, given_name = ?, is_assigned_by_teacher = 0 \
                       WHERE student = ?";
            db.execute(sql, params![student.entry.name, student.id])?;
        }
    }
    Ok(())
}
