//! Restoring the invariants between rescued rows, and describing what is lost.

use std::collections::HashMap;

use accentor_engine::scoring::{Assessment, Status};
use itertools::Itertools;
use rusqlite::{Connection, params};

use super::rows::TableDamage;
use crate::{
    review::{Marks, ReadingSummary},
    store::{Json, StoreError, attempt::pack_phone_summaries, table::query_integers},
};

const HAS_SOUND: &str = "id IN (SELECT submission FROM submission_sounds)";
const HAS_RESULT: &str = "id IN (SELECT submission FROM submission_results)";

/// Returns one sentence for the user about each kind of loss.
pub fn repair_rows(
    db: &Connection,
    damage: &HashMap<String, TableDamage>,
) -> Result<Vec<String>, StoreError> {
    delete_orphans(db)?;
    let lost_attempt_count = repair_attempts(db, &damage["attempts"].incomplete_rowids)?;
    let (lost_sound_count, lost_result_count) = repair_submissions(db)?;

    let count_incomplete = |table: &str| damage[table].incomplete_rowids.len();
    let counted_losses = [
        ("Readings that are lost", lost_attempt_count),
        ("Students' recordings that are lost", lost_sound_count),
        (
            "Students' recordings that have lost their file name and any marks",
            count_incomplete("submissions"),
        ),
        ("Students' recordings that must be scored again", lost_result_count),
        ("Recordings with a gap or noise", damage.values().map(|table| table.damaged_audio_count).sum()),
        ("Readings that no longer count in trends", count_incomplete("attempts")),
        ("Profiles that have lost their name, settings and any PIN", count_incomplete("learners")),
        ("Classes that have lost their name", count_incomplete("classes")),
        ("Students whose details need checking", count_incomplete("students")),
        ("Assignments that have lost their title and settings", count_incomplete("assignments")),
    ];
    let mut losses: Vec<String> = counted_losses
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(text, count)| format!("{text}: {count}"))
        .collect();
    let incomplete_tables = damage.iter().filter(|(_, table)| table.has_lost_rows);
    let descriptions =
        incomplete_tables.filter_map(|(name, _)| describe_table(name)).sorted().dedup().join(", ");
    if !descriptions.is_empty() {
        losses.push(format!("Some of these may be missing: {descriptions}"));
    }
    Ok(losses)
}

/// `None` for a table whose lost rows are counted exactly.
fn describe_table(name: &str) -> Option<&'static str> {
    Some(match name {
        "attempt_contents" | "submission_sounds" | "submission_results" => return None,
        "learners" => "profiles",
        "attempts" => "readings",
        "classes" => "classes",
        "students" => "students",
        "assignments" => "assignments",
        "submissions" => "students' recordings",
        "model_readings" | "assignment_readings" => "model readings",
        "received_lessons" => "lessons",
        "preferences" => "settings",
        _ => "details of classes",
    })
}

/// Deletes the rows whose parent could not be rebuilt.
fn delete_orphans(db: &Connection) -> Result<(), StoreError> {
    loop {
        let orphans: Vec<(String, i64)> = db
            .prepare(r#"SELECT "table", rowid FROM pragma_foreign_key_check"#)?
            .query_map([], |row| row.try_into())?
            .try_collect()?;
        if orphans.is_empty() {
            return Ok(());
        }
        for (table, rowid) in orphans {
            db.execute(&format!(r#"DELETE FROM "{table}" WHERE rowid = ?"#), [rowid])?;
        }
    }
}

/// Returns the number of attempts that were deleted for having no contents.
fn repair_attempts(db: &Connection, rebuilt_ids: &[i64]) -> Result<usize, StoreError> {
    let lost_count =
        db.execute("DELETE FROM attempts WHERE id NOT IN (SELECT attempt FROM attempt_contents)", [])?;
    let mut query = db.prepare("SELECT assessment FROM attempt_contents WHERE attempt = ?")?;
    for id in rebuilt_ids {
        for assessment in query.query_map([id], |row| row.get::<_, Json<Assessment>>(0))? {
            let Json(assessment) = assessment?;
            let score = assessment.scores.map_or(0.0, |scores| scores.accent);
            let sql = "UPDATE attempts SET text = ?, score = ?, sounds = ? WHERE id = ?";
            db.execute(sql, params![assessment.text, score, pack_phone_summaries(&assessment), id])?;
        }
    }
    Ok(lost_count)
}

/// Returns the number of lost recordings, and of lost results that were queued for scoring.
fn repair_submissions(db: &Connection) -> Result<(usize, usize), StoreError> {
    let select_ids =
        |condition: &str| query_integers(db, &format!("SELECT id FROM submissions WHERE {condition}"), []);
    // A file that could not be decoded has an error result and never had a sound.
    let lost_sound_ids = select_ids(&format!(
        "source IS NULL AND NOT {HAS_SOUND} AND NOT EXISTS (SELECT 1 FROM submission_results
            WHERE submission = id AND assessment ->> 'status' = 'error')"
    ))?;
    for id in &lost_sound_ids {
        let result = Assessment::unscored(Status::Error, "The recording was lost.", "", 0.0);
        let sql = "INSERT OR IGNORE INTO submission_results (submission, assessment) VALUES (?, ?)";
        db.execute(sql, params![id, Json(result)])?;
        // The summary is recomputed below.
        db.execute("UPDATE submissions SET summary = NULL WHERE id = ?", [id])?;
    }
    let sql = format!(
        "UPDATE submissions SET summary = NULL, is_waiting = {HAS_SOUND} WHERE summary NOT NULL AND NOT {HAS_RESULT}"
    );
    let lost_result_count = db.execute(&sql, [])?;
    for id in select_ids(&format!("summary IS NULL AND {HAS_RESULT}"))? {
        let sql = "SELECT assessment, marks FROM submissions JOIN submission_results ON submission = id WHERE id = ?";
        let (Json(assessment), marks): (Json<Assessment>, Option<Json<Marks>>) =
            db.query_row(sql, [id], |row| row.try_into())?;
        let summary =
            ReadingSummary::from_assessment(&assessment, &marks.map(|Json(marks)| marks).unwrap_or_default());
        db.execute(
            "UPDATE submissions SET summary = ?, is_waiting = 0 WHERE id = ?",
            params![Json(summary), id],
        )?;
    }
    Ok((lost_sound_ids.len(), lost_result_count))
}
