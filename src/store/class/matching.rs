//! Which student a submission belongs to: by ID first, then by name. Where two fit, the teacher chooses.

use std::collections::HashSet;

use itertools::Itertools;
use rusqlite::{Connection, params};

use super::{
    AssignmentId, Class, ClassId, Student, StudentId, Submission, SubmissionId,
    attempts::pin_marked_attempt,
    get_assignment_class,
    student::{insert_student, load_students},
    submission,
};
use crate::{
    import::{Identity, Roster, RosterEntry, find_anonymous_name},
    store::{Store, StoreError},
};

impl Student {
    /// Whether one of the student's submissions has an ID of `submission`. A submission ID is valid in one
    /// assignment.
    fn has_sent_id_of(&self, submission: &Submission) -> bool {
        let Identity { student_id, submission_id, .. } = &submission.given;
        student_id.as_ref().is_some_and(|id| self.given_ids.contains(id))
            || submission_id
                .clone()
                .is_some_and(|id| self.given_submission_ids.contains(&(submission.assignment, id)))
    }

    /// A worksheet does not name its assignment, so its number belongs to the first assignment that uses it.
    fn has_worksheet_id_of(&self, submission: &Submission) -> bool {
        submission.given.submission_id.as_ref().is_some_and(|id| {
            let first_use = self.given_submission_ids.iter().find(|(_, used_id)| used_id == id);
            self.entry.submission_ids.contains(id)
                && first_use.is_none_or(|(assignment, _)| *assignment == submission.assignment)
        })
    }
}

/// Indices into `students` of those whom the IDs of `submission` identify.
fn find_by_id(students: &[Student], submission: &Submission) -> Vec<usize> {
    let Identity { student_id, email, .. } = &submission.given;
    let rules: [&dyn Fn(&Student) -> bool; 4] = [
        &|student| student_id.as_ref().is_some_and(|id| student.entry.has_id(id)),
        &|student| student.has_worksheet_id_of(submission),
        &|student| student.has_sent_id_of(submission),
        &|student| email.as_ref().is_some_and(|email| student.entry.has_email(email)),
    ];
    let mut matches = rules.into_iter().map(|rule| students.iter().positions(rule).collect_vec());
    matches.find(|indices| !indices.is_empty()).unwrap_or_default()
}

/// Indices into `students`. Where the ID is one student's and the name is another's, both are candidates.
fn find_candidates(students: &[Student], roster: &Roster, submission: &Submission) -> Vec<usize> {
    let by_id = find_by_id(students, submission);
    let by_name = roster.find_best_matches(submission.given_name.as_deref(), &submission.file);
    let by_both = by_id.iter().copied().filter(|index| by_name.contains(index)).collect_vec();
    if !by_both.is_empty() {
        return by_both;
    }
    let by_either = [by_id, by_name].concat();
    let senders =
        by_either.iter().copied().filter(|&index| students[index].has_sent_id_of(submission)).collect_vec();
    if senders.is_empty() { by_either } else { senders }
}

/// Fills the candidates of each submission that has no student.
pub(super) fn set_candidates(submissions: &mut [Submission], students: &[Student]) {
    let roster = Roster::new(students.iter().map(|student| &student.entry.name[..]));
    for submission in submissions.iter_mut().filter(|submission| submission.student.is_none()) {
        let indices = find_candidates(students, &roster, submission);
        // Students type their ID into a file's name, alone or beside a name that others share.
        let is_named = |index: &usize| students[*index].entry.is_id_in_path(&submission.file);
        let named = match indices.len() {
            0 if submission.given.get_exported_id().is_none() => {
                (0..students.len()).filter(is_named).collect()
            }
            _ if find_by_id(students, submission).is_empty() => {
                indices.iter().copied().filter(is_named).collect()
            }
            _ => Vec::new(),
        };
        let indices = if named.is_empty() { indices } else { named };
        submission.candidates = indices.into_iter().map(|index| students[index].clone()).collect();
    }
}

fn differs(a: &Option<String>, b: &Option<String>) -> bool {
    a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| !a.eq_ignore_ascii_case(b))
}

/// Whether the IDs, or else the email addresses, show that two people sent `a` and `b`.
fn has_different_sender(a: &Submission, b: &Submission) -> bool {
    differs(&a.given.student_id, &b.given.student_id)
        || (a.given.student_id.is_none() && differs(&a.given.email, &b.given.email))
        || (a.assignment == b.assignment && differs(&a.given.submission_id, &b.given.submission_id))
}

/// Also keeps a marked attempt of `student` counting.
fn set_student(db: &Connection, id: SubmissionId, student: StudentId) -> Result<(), StoreError> {
    db.execute(
        "UPDATE submissions SET student = ?1, is_chosen = 0, is_declined = 0 WHERE id = ?2 AND student IS NOT ?1",
        params![student, id],
    )?;
    pin_marked_attempt(db, id)
}

/// Gives each submission of `class` that has no student its only candidate, unless an ID contradicts that.
pub(super) fn match_students(db: &Connection, class: ClassId) -> Result<(), StoreError> {
    let students = load_students(db, class)?;
    let submissions = submission::load_submissions(db, class, &students)?;
    let get_only_candidate =
        |submission: &Submission| Some(submission.candidates.iter().exactly_one().ok()?.id);
    let by_student = submissions.iter().into_group_map_by(|s| s.student.or_else(|| get_only_candidate(s)));
    // A platform's user IDs are often not the school's. They are comparable once any of them is in the class
    // list.
    let given_ids: HashSet<_> = submissions.iter().filter_map(|s| s.given.student_id.as_ref()).collect();
    let are_ids_comparable =
        given_ids.iter().any(|id| students.iter().any(|student| student.entry.has_id(id)));
    for submission in &submissions {
        let [student] = &submission.candidates[..] else { continue };
        let is_contradicted = || {
            ((are_ids_comparable || submission.has_id_from_table)
                && differs(&submission.given.student_id, &student.entry.id))
                || differs(&submission.given.email, &student.entry.email)
                || by_student[&Some(student.id)].iter().any(|other| has_different_sender(submission, other))
        };
        if !find_by_id(&students, submission).is_empty() || !is_contradicted() {
            set_student(db, submission.id, student.id)?;
        }
    }
    Ok(())
}

/// Equal for the submissions of one person in one assignment.
fn get_sender_key(submission: &Submission) -> Option<(Option<String>, Option<String>, Option<String>)> {
    let (name, given) = (submission.given_name.as_ref()?.to_lowercase(), &submission.given);
    Some(match given.get_exported_id() {
        Some(id) => (Some(id.to_owned()), None, None),
        None => (None, Some(name), given.email.as_deref().map(str::to_lowercase)),
    })
}

fn insert_sender(
    db: &Connection,
    class: ClassId,
    submission: &Submission,
    name: &str,
) -> Result<StudentId, StoreError> {
    let id = submission.given.student_id.clone().filter(|_| submission.has_id_from_table);
    let entry = RosterEntry { id, email: submission.given.email.clone(), ..RosterEntry::from(name) };
    insert_student(db, class, &entry)
}

/// Makes a student of each group of submissions.
fn insert_senders(db: &Connection, class: ClassId, groups: &[Vec<&Submission>]) -> Result<(), StoreError> {
    for group in groups {
        let student = insert_sender(db, class, group[0], group[0].given_name.as_deref().unwrap_or_default())?;
        group.iter().try_for_each(|submission| set_student(db, submission.id, student))?;
    }
    match_students(db, class)
}

fn group_by_sender<'a>(submissions: impl Iterator<Item = &'a Submission>) -> Vec<Vec<&'a Submission>> {
    let groups = submissions.filter_map(|s| Some((get_sender_key(s)?, s))).into_group_map();
    groups.into_values().sorted_by_key(|group| group[0].id).collect()
}

pub(super) fn add_new_senders(db: &Connection, assignment: AssignmentId) -> Result<(), StoreError> {
    let class = Class::load(db, get_assignment_class(db, assignment)?)?;
    insert_senders(db, class.id, &class.find_new_senders(assignment))
}

impl Class {
    /// The submissions of each named sender who fits no student.
    pub fn find_new_senders(&self, assignment: AssignmentId) -> Vec<Vec<&Submission>> {
        group_by_sender(
            self.iter_submissions(assignment).filter(|s| s.student.is_none() && s.candidates.is_empty()),
        )
    }

    /// The submissions of each sender whom store version 1 merged into another student of the same name.
    pub fn find_merged_senders(&self, assignment: AssignmentId) -> Vec<Vec<&Submission>> {
        let with_id = self.iter_submissions(assignment).filter(|s| s.given.get_exported_id().is_some());
        let automatic = with_id.filter(|s| !s.is_assigned_by_teacher && !s.has_id_from_table);
        let by_student = automatic.filter_map(|s| Some((s.student?, s))).into_group_map();
        let merged = by_student.into_values().flat_map(|own| {
            let first = own[0];
            own.into_iter().filter(move |other| has_different_sender(first, other))
        });
        group_by_sender(merged)
    }
}

fn assign_by_teacher(
    db: &Connection,
    class: ClassId,
    id: SubmissionId,
    student: StudentId,
) -> Result<(), StoreError> {
    set_student(db, id, student)?;
    db.execute("UPDATE submissions SET is_assigned_by_teacher = 1 WHERE id = ?", [id])?;
    match_students(db, class)
}

fn get_submission_class(db: &Connection, id: SubmissionId) -> Result<ClassId, StoreError> {
    let sql = "SELECT assignment FROM submissions WHERE id = ?";
    get_assignment_class(db, db.query_row(sql, [id], |row| row.get(0))?)
}

impl Store {
    /// Other submissions with the same ID and no student follow it.
    pub fn assign_submission(&self, id: SubmissionId, student: StudentId) -> Result<(), StoreError> {
        self.with_transaction(|tx| assign_by_teacher(tx, get_submission_class(tx, id)?, id, student))
    }

    /// Gives a submission to a new student. Without an ID to tell them apart, a student of this `name` is
    /// reused.
    pub fn assign_submission_to_name(&self, id: SubmissionId, name: &str) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            let class = Class::load(tx, get_submission_class(tx, id)?)?;
            let submission = class.submissions.iter().find(|s| s.id == id).ok_or(StoreError::NotFound)?;
            let same_name =
                class.students.iter().filter(|student| student.entry.has_name(name)).exactly_one();
            let student = match same_name {
                Ok(student) if submission.given == Identity::default() => student.id,
                _ => insert_sender(tx, class.id, submission, name)?,
            };
            assign_by_teacher(tx, class.id, id, student)
        })
    }

    /// Makes a student of each of [`Class::find_new_senders`].
    pub fn add_new_senders(&self, assignment: AssignmentId) -> Result<(), StoreError> {
        self.with_transaction(|tx| add_new_senders(tx, assignment))
    }

    /// Makes a student of each of [`Class::find_merged_senders`].
    pub fn separate_merged_senders(&self, assignment: AssignmentId) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            let class = Class::load(tx, get_assignment_class(tx, assignment)?)?;
            insert_senders(tx, class.id, &class.find_merged_senders(assignment))?;
            // Version 1 named every anonymous sender "Participant".
            for submission in Class::load(tx, class.id)?.iter_submissions(assignment) {
                let Some(name) = find_anonymous_name(&submission.file) else { continue };
                let sql = "UPDATE students SET name = ?1 WHERE id = ?2 AND name || ' ' || ?3 = ?1";
                tx.execute(sql, params![name, submission.student, submission.given.submission_id])?;
            }
            Ok(())
        })
    }
}
