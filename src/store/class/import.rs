//! Imports submissions in three steps: queue, copy and score. Each step leaves the store consistent, and the
//! last two resume after an interruption.

use std::path::Path;

use accentor_engine::{
    acoustic::ModelError,
    audio::Decoded,
    parallel,
    scoring::{AssessError, Assessment, AssessmentRequest, Settings, Status, UtteranceScorer, assess},
    setup::Progress,
    text::UserDictionary,
};
use itertools::Itertools;
use rusqlite::{Connection, Row, params};

use super::{
    AssignmentId, ClassId, DeletedFile, StudentId, SubmissionId,
    decoded::{StoredRecording, is_version_1_copy, save_decoded, save_scored_channel, upgrade_unmarked},
    deletion::find_deletion,
    matching::{add_new_senders, match_students},
    query_rows,
    submission::{read_given_identity, save_result},
};
use crate::{
    import::{Identity, RecordingSource, format_display_name},
    store::{Json, Store, StoreError},
};

pub type SubmissionScoringError = Box<dyn std::error::Error + Send + Sync>;

/// A submission's text is its `own_text`, or else its assignment's.
const SELECT_WITH_TEXT: &str = "SELECT s.*, coalesce(s.own_text, a.text) AS text, a.settings \
                         FROM submissions s JOIN assignments a ON a.id = s.assignment";

/// The files of an import that were not added.
#[derive(Debug, Default)]
pub struct SkippedFiles {
    pub repeat_count: usize,
    pub deleted: Vec<DeletedFile>,
}

enum Skipped {
    Repeat,
    Deleted(Box<DeletedFile>),
}

/// The fields that distinguish two submissions with the same audio digest.
struct SubmissionOrigin {
    file: String,
    student: Option<StudentId>,
    given_name: Option<String>,
    given_id: Option<String>,
    text: String,
}

impl SubmissionOrigin {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(SubmissionOrigin {
            file: row.get("file")?,
            student: row.get("student")?,
            given_name: row.get("given_name")?,
            given_id: read_given_identity(row)?.get_exported_id().map(str::to_owned),
            text: row.get("text")?,
        })
    }

    /// Equal digests are not enough: two students may submit the same silence or empty file, and
    /// each needs a row.
    fn is_duplicate_of(&self, other: &SubmissionOrigin, has_audio: bool) -> bool {
        let (path, other_path) = (Path::new(&self.file), Path::new(&other.file));
        let is_same_path = path.ends_with(other_path) || other_path.ends_with(path);
        let is_same_student = self.student.is_some() && self.student == other.student;
        let has_other_id =
            self.given_id.is_some() && other.given_id.is_some() && self.given_id != other.given_id;
        if has_other_id && !is_same_student {
            return false;
        }
        let is_same_sender = self.given_name == other.given_name
            || (self.given_id.is_some() && self.given_id == other.given_id)
            || is_same_student;
        let may_be_same_sender = is_same_sender || self.student.is_none() || other.student.is_none();
        self.text == other.text && ((is_same_sender && has_audio) || (may_be_same_sender && is_same_path))
    }
}

/// The submission that store version 1 made from the file of the queued submission `id`, which is `own`.
fn find_version_1_copy(
    db: &Connection,
    id: SubmissionId,
    own: &SubmissionOrigin,
    decoded: Option<&Decoded>,
) -> Result<Option<SubmissionId>, StoreError> {
    let sql = format!(
        "{SELECT_WITH_TEXT} WHERE a.id = (SELECT assignment FROM submissions WHERE id = ?) AND s.source IS NULL \
         AND s.id NOT IN (SELECT submission FROM submission_damage)"
    );
    for (earlier, origin) in
        query_rows(db, &sql, [id], |row| Ok((row.get("id")?, SubmissionOrigin::from_row(row)?)))?
    {
        if own.is_duplicate_of(&origin, false) && is_version_1_copy(db, earlier, decoded)? {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// A model error leaves the submission pending. Any other cause is saved as its result.
fn assess_submission(
    scorer: &dyn UtteranceScorer,
    recording: &StoredRecording,
    text: &str,
    settings: Settings,
    dictionary: &UserDictionary,
) -> Result<Assessment, ModelError> {
    let result = AssessmentRequest::for_text(text, settings, dictionary).and_then(|request| {
        assess(scorer, &recording.decoded, &request.with_channel(recording.chosen_channel))
    });
    let (message, text) = match result {
        Ok(result) => return Ok(result.assessment),
        Err(AssessError::Model(error)) => return Err(error),
        Err(ref error @ AssessError::AmbiguousChannels(ref candidates)) => {
            (format!("{error} Choose the student's channel."), &candidates[0].text[..])
        }
        Err(ref error) => (error.to_string(), text),
    };
    Ok(Assessment::unscored(Status::Error, message, text, recording.decoded.loudest().duration_seconds()))
}

impl Store {
    /// Queues `recordings`, oldest first. A class without a roster gets one from their student names.
    pub fn queue_submissions(
        &self,
        assignment: AssignmentId,
        recordings: &[RecordingSource],
    ) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            let sql = "SELECT class, text FROM assignments WHERE id = ?";
            let (class, text): (ClassId, String) = tx.query_row(sql, [assignment], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let lacks_roster = !tx.prepare("SELECT 1 FROM students WHERE class = ?")?.exists([class])?;
            for recording in recordings.iter().sorted_by_key(|recording| recording.modified) {
                let name = recording.student.as_deref().map(format_display_name).filter(|name| !name.is_empty());
                // A platform's user ID is read from the path, and may not be comparable with the class list's
                // IDs.
                let path_id = Identity::default().with_ids_from_path(&recording.name).student_id;
                let given_id = recording.identity.student_id.as_ref().filter(|id| Some(*id) != path_id.as_ref());
                let own_text = recording.text.as_ref().filter(|row_text| row_text.split_whitespace().ne(text.split_whitespace()));
                tx.execute(
                    "INSERT INTO submissions (assignment, file, given_name, given_id, given_email, own_text, source) \
                     VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![assignment, recording.name, name, given_id, recording.identity.email, own_text, Json(recording)],
                )?;
            }
            if lacks_roster { add_new_senders(tx, assignment) } else { match_students(tx, class) }
        })
    }

    /// Copies every queued file's sound into the store.
    pub fn copy_queued_submissions(&self, progress: &Progress) -> Result<SkippedFiles, StoreError> {
        let sql = "SELECT id, source FROM submissions WHERE source IS NOT NULL ORDER BY id";
        let queued = self.with_connection(|db| {
            query_rows(db, sql, [], |row| Ok((row.get(0)?, row.get::<_, Json<RecordingSource>>(1)?.0)))
        })?;
        progress.begin_stage("Copying the files", queued.len() as u64);
        let copy_one = |(id, recording): &(SubmissionId, RecordingSource)| {
            let skipped = if progress.is_cancelled() { None } else { self.copy_submission(*id, recording)? };
            progress.advance(1);
            Ok(skipped)
        };
        let mut files = SkippedFiles::default();
        parallel::map_ordered(&queued, copy_one, |result: Result<_, StoreError>| {
            result.map(|skipped| match skipped {
                Some(Skipped::Repeat) => files.repeat_count += 1,
                Some(Skipped::Deleted(file)) => files.deleted.push(*file),
                None => {}
            })
        })?;
        Ok(files)
    }

    fn copy_submission(
        &self,
        id: SubmissionId,
        recording: &RecordingSource,
    ) -> Result<Option<Skipped>, StoreError> {
        let decoded = recording.decode(None);
        let digest = RecordingSource::compute_digest(&decoded);
        self.with_transaction(|tx| {
            let Some(origin) =
                query_rows(tx, &format!("{SELECT_WITH_TEXT} WHERE s.id = ? AND s.source IS NOT NULL"), [id], SubmissionOrigin::from_row)?
                    .pop()
            else {
                return Ok(None);
            };
            let sql = format!(
                "{SELECT_WITH_TEXT} WHERE s.digest = ? AND a.id = (SELECT assignment FROM submissions WHERE id = ?)"
            );
            if query_rows(tx, &sql, params![digest, id], SubmissionOrigin::from_row)?
                .iter()
                .any(|other| origin.is_duplicate_of(other, decoded.is_ok()))
            {
                tx.execute("DELETE FROM submissions WHERE id = ?", [id])?;
                return Ok(Some(Skipped::Repeat));
            }
            if let Some(earlier) = find_version_1_copy(tx, id, &origin, decoded.as_ref().ok())? {
                decoded.iter().try_for_each(|decoded| upgrade_unmarked(tx, earlier, digest, decoded))?;
                tx.execute("DELETE FROM submissions WHERE id = ?", [id])?;
                return Ok(Some(Skipped::Repeat));
            }
            if let Some(file) = find_deletion(tx, id, digest, decoded.as_ref().ok())? {
                tx.execute("DELETE FROM submissions WHERE id = ?", [id])?;
                return Ok(Some(Skipped::Deleted(Box::new(file))));
            }
            tx.execute("UPDATE submissions SET source = NULL, digest = ? WHERE id = ?", params![digest, id])?;
            save_decoded(tx, id, decoded.as_ref().ok())?;
            if let Err(error) = &decoded {
                save_result(
                    tx,
                    id,
                    &Assessment::unscored(Status::Error, error.to_string(), &origin.text, 0.0),
                    "",
                )?;
            }
            Ok(None)
        })
    }

    /// Whether [`Store::score_pending_submissions`] has any work.
    pub fn has_pending_submissions(&self) -> Result<bool, StoreError> {
        let sql = "SELECT EXISTS (SELECT 1 FROM submissions WHERE is_waiting AND source IS NULL)";
        self.with_connection(|db| Ok(db.query_row(sql, [], |row| row.get(0))?))
    }

    /// Scores all copied, pending submissions in parallel, and saves each result as it completes.
    pub fn score_pending_submissions(
        &self,
        scorer: &dyn UtteranceScorer,
        dictionary: &UserDictionary,
        progress: &Progress,
    ) -> Result<(), SubmissionScoringError> {
        let sql = format!("{SELECT_WITH_TEXT} WHERE s.is_waiting AND s.source IS NULL ORDER BY s.id");
        let parse_row =
            |row: &Row| Ok((row.get("id")?, row.get("text")?, row.get::<_, Json<_>>("settings")?.0));
        let pending = self.with_connection(|db| query_rows(db, &sql, [], parse_row))?;
        progress.begin_stage("Listening", pending.len() as u64);
        let score_one = |(id, text, settings): &(SubmissionId, String, Settings)| {
            if !progress.is_cancelled()
                && let Some(recording) = self.load_recording(*id)?
            {
                let assessment = assess_submission(scorer, &recording, text, *settings, dictionary)?;
                self.with_transaction(|tx| {
                    save_scored_channel(tx, *id, assessment.channel)?;
                    save_result(tx, *id, &assessment, scorer.model_version())
                })?;
            }
            progress.advance(1);
            Ok(())
        };
        parallel::map_ordered(&pending, score_one, |result| result)
    }
}
