//! Deleted submissions are remembered, so that adding their files again does not restore them.

use accentor_engine::audio::Decoded;
use itertools::Itertools;
use rusqlite::{Connection, Row, ToSql, params};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    AssignmentId, StudentId, SubmissionId, landmarks::compute_landmark_hashes, query_rows,
    submission::read_given_identity,
};
use crate::{
    import::RecordingSource,
    store::{Json, Store, StoreError, Wav},
};

type Fingerprint = [u8; 32];

/// `student_key` avoids the student's row ID, which changes when a backup is restored.
const SELECT_SUBMISSIONS: &str = "SELECT *, id IN (SELECT submission FROM submission_sounds) AS has_audio, \
     (SELECT wav FROM submission_sounds WHERE submission = submissions.id \
      AND submission NOT IN (SELECT submission FROM submission_damage)) AS version_1_wav, \
     (SELECT t.name || coalesce(t.roster_id, '') FROM students t WHERE t.id = student) AS student_key \
     FROM submissions";

/// A file that an import skipped because the teacher had deleted it.
#[derive(Clone, Debug, PartialEq)]
pub struct DeletedFile {
    pub assignment: AssignmentId,
    recording: RecordingSource,
    fingerprints: Vec<Fingerprint>,
}

/// A submission is recognised by any of `audio_hashes` together with its path or its sender, since two
/// students may send the same silence. A file without audio is recognised by its path. Before a file is
/// copied, only its path and modification time are known.
fn compute_fingerprints(
    row: &Row,
    audio_hashes: Option<&[Fingerprint]>,
) -> rusqlite::Result<Vec<Fingerprint>> {
    let (file, text): (String, Option<String>) = (row.get("file")?, row.get("own_text")?);
    let (name, given) = (row.get::<_, Option<String>>("given_name")?, read_given_identity(row)?);
    let student: Option<String> = row.get("student_key")?;
    let mut keys = Vec::new();
    if let Some(Json(source)) = row.get::<_, Option<Json<RecordingSource>>>("source")? {
        keys.push(json!(["queued", text, file, source.modified]));
    }
    if audio_hashes.is_none() {
        keys.push(json!(["unreadable", text, file]));
    }
    for hash in audio_hashes.unwrap_or_default() {
        keys.push(json!(["path", text, hash, file]));
        keys.push(json!(["sender", text, hash, name, given.get_exported_id()]));
        keys.extend(student.as_ref().map(|student| json!(["student", text, hash, student])));
    }
    Ok(keys.iter().map(|key| Sha256::digest(key.to_string()).into()).collect())
}

/// Remembers the submissions whose `column` equals `value`.
fn remember_deletions(db: &Connection, column: &str, value: impl ToSql) -> Result<(), StoreError> {
    let sql = format!("{SELECT_SUBMISSIONS} WHERE {column} = ?");
    let read_row = |row: &Row| {
        let mut hashes = Vec::from_iter(row.get::<_, Option<Fingerprint>>("digest")?);
        // The file of a version 1 submission may decode to more or fewer samples now, and so to another
        // digest.
        if let Some(Wav(audio)) = row.get("version_1_wav")? {
            hashes.extend(compute_landmark_hashes(&audio));
        }
        let fingerprints = compute_fingerprints(row, row.get::<_, bool>("has_audio")?.then_some(&hashes))?;
        Ok((row.get::<_, AssignmentId>("assignment")?, fingerprints))
    };
    let mut statement = db.prepare_cached("INSERT OR IGNORE INTO deleted_submissions VALUES (?, ?)")?;
    for (assignment, fingerprints) in query_rows(db, &sql, [value], read_row)? {
        for fingerprint in fingerprints {
            statement.execute(params![assignment, fingerprint])?;
        }
    }
    Ok(())
}

/// Whether the queued submission `id` was deleted before. `decoded` is None for a file that could not be
/// read.
pub(super) fn find_deletion(
    db: &Connection,
    id: SubmissionId,
    digest: Fingerprint,
    decoded: Option<&Decoded>,
) -> Result<Option<DeletedFile>, StoreError> {
    let sql = "SELECT 1 FROM deleted_submissions JOIN submissions USING (assignment) WHERE id = ?";
    if !db.prepare_cached(sql)?.exists([id])? {
        return Ok(None);
    }
    let hashes = decoded.map(|decoded| {
        let landmarks = decoded.channels.iter().flat_map(|channel| compute_landmark_hashes(&channel.audio));
        landmarks.chain([digest]).collect_vec()
    });
    let file = db.query_row(&format!("{SELECT_SUBMISSIONS} WHERE id = ?"), [id], |row| {
        Ok(DeletedFile {
            assignment: row.get("assignment")?,
            recording: row.get::<_, Json<_>>("source")?.0,
            fingerprints: compute_fingerprints(row, hashes.as_deref())?,
        })
    })?;
    let mut query =
        db.prepare_cached("SELECT 1 FROM deleted_submissions WHERE assignment = ? AND fingerprint = ?")?;
    for fingerprint in &file.fingerprints {
        if query.exists(params![file.assignment, fingerprint])? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

impl Store {
    pub fn delete_submission(&self, id: SubmissionId) -> Result<(), StoreError> {
        self.delete_and_remember("submissions", "id", id)
    }

    /// With all their recordings.
    pub fn delete_student(&self, id: StudentId) -> Result<(), StoreError> {
        self.delete_and_remember("students", "student", id)
    }

    /// `column` is the column of `submissions` that refers to the row `id` of `table`.
    fn delete_and_remember(
        &self,
        table: &str,
        column: &str,
        id: impl ToSql + Copy,
    ) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            remember_deletions(tx, column, id)?;
            let row_count = tx.execute(&format!("DELETE FROM {table} WHERE id = ?"), [id])?;
            if row_count == 0 { Err(StoreError::NotFound) } else { Ok(()) }
        })
    }

    /// Forgets that `files` were deleted, and queues them again.
    pub fn restore_deleted(&self, files: &[DeletedFile]) -> Result<(), StoreError> {
        for (assignment, files) in files.iter().into_group_map_by(|file| file.assignment) {
            self.with_transaction(|tx| {
                let sql = "DELETE FROM deleted_submissions WHERE assignment = ? AND fingerprint = ?";
                let mut fingerprints = files.iter().flat_map(|file| &file.fingerprints);
                Ok(fingerprints.try_for_each(|fingerprint| {
                    tx.execute(sql, params![assignment, fingerprint]).map(drop)
                })?)
            })?;
            self.queue_submissions(
                assignment,
                &files.iter().map(|file| file.recording.clone()).collect_vec(),
            )?;
        }
        Ok(())
    }
}
