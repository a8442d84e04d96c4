//! Which of a student's attempts at one text counts.

use std::collections::HashMap;

use itertools::Itertools;
use rusqlite::{Connection, params};

use super::{AssignmentId, Class, Submission, SubmissionId, query_rows};
use crate::{
    review::{ReadingSummary, ScoreKind},
    store::{Json, Store, StoreError},
};

/// The submissions with the same assignment, student and text as submission `?1`, which is included.
const ATTEMPTS: &str = "SELECT s.id FROM submissions s JOIN submissions own ON own.id = ?1 \
     WHERE s.assignment = own.assignment AND s.student = own.student AND s.own_text IS own.own_text";

/// A comment on a file that has no score, such as "send it again", does not protect it.
fn is_protected(summary: &ReadingSummary) -> bool {
    summary.is_marked && ScoreKind::ALL.into_iter().any(|kind| summary.score(kind).is_some())
}

/// The chosen attempt counts, or else a marked one, or else the latest that has a score.
pub(super) fn set_counting_attempts(submissions: &mut [Submission]) {
    let matched = submissions.iter_mut().filter(|submission| submission.student.is_some());
    for attempts in matched.into_group_map_by(|s| (s.assignment, s.student, s.own_text.clone())).into_values()
    {
        let priorities = attempts
            .iter()
            .map(|s| (s.is_chosen, s.summary.as_ref().is_some_and(is_protected), s.is_scored(), s.id));
        let counting_id = priorities.max().map(|(.., id)| id);
        attempts.into_iter().for_each(|attempt| attempt.is_counted = Some(attempt.id) == counting_id);
    }
}

/// Call when `id` is about to be marked or has joined a student's attempts, so it displaces no marked
/// attempt.
pub(super) fn pin_marked_attempt(db: &Connection, id: SubmissionId) -> Result<(), StoreError> {
    let sql = format!("SELECT id, is_chosen, summary FROM submissions WHERE id IN ({ATTEMPTS})");
    let attempts = query_rows(db, &sql, [id], |row| {
        let is_marked =
            row.get::<_, Option<Json<ReadingSummary>>>(2)?.is_some_and(|summary| is_protected(&summary.0));
        Ok((row.get::<_, bool>(1)?, is_marked, row.get::<_, SubmissionId>(0)?))
    })?;
    let others = attempts.iter().filter(|attempt| attempt.0 || attempt.2 != id);
    if let Some(&(false, true, marked_id)) = others.max() {
        db.execute("UPDATE submissions SET is_chosen = 1 WHERE id = ?", [marked_id])?;
    }
    Ok(())
}

/// [`pin_marked_attempt`], unless `id` is marked already.
pub(super) fn prepare_marking(
    db: &Connection,
    id: SubmissionId,
    old: &ReadingSummary,
) -> Result<(), StoreError> {
    if is_protected(old) { Ok(()) } else { pin_marked_attempt(db, id) }
}

impl Class {
    /// The attempt that counts among those of `attempt`'s student at the same text.
    pub fn find_counting_attempt(&self, attempt: &Submission) -> Option<&Submission> {
        let mut counting = self.iter_submissions(attempt.assignment).filter(|s| s.is_in_class_totals());
        counting.find(|s| s.student == attempt.student && s.own_text == attempt.own_text)
    }

    /// The scored attempts that do not count only because an earlier one is marked or chosen, and that
    /// arrived after the teacher's last choice.
    pub fn find_later_attempts(&self, assignment: AssignmentId) -> Vec<&Submission> {
        let counting = self.iter_submissions(assignment).filter(|s| s.is_in_class_totals());
        let counting_ids: HashMap<_, _> = counting.map(|s| ((s.student, &s.own_text), s.id)).collect();
        let is_later =
            |s: &Submission| counting_ids.get(&(s.student, &s.own_text)).is_some_and(|&id| id < s.id);
        self.iter_submissions(assignment).filter(|s| s.is_scored() && !s.is_declined && is_later(s)).collect()
    }
}

impl Store {
    /// Makes `id` the attempt that counts, whatever its student sends later.
    pub fn choose_attempt(&self, id: SubmissionId) -> Result<(), StoreError> {
        self.execute_required(
            &format!("UPDATE submissions SET is_chosen = (id = ?1), is_declined = (id != ?1) WHERE id IN ({ATTEMPTS})"),
            params![id],
        )
    }
}
