//! Writes that failed because the database is corrupt. Each is kept as a file until the rescued store opens.

use std::fs;

use accentor_engine::{
    audio::{Audio, decode_wav},
    setup::write_atomically,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{
    Attempt, LearnerId, Store, StoreError,
    attempt::insert_attempt,
    class::{SubmissionId, save_marks},
};
use crate::review::Marks;

const DIRECTORY_NAME: &str = "accentor-unsaved";

/// A stored format. The row IDs stay valid, because a rescue keeps them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DeferredWrite {
    Attempt(LearnerId, Box<Attempt>),
    Marks(SubmissionId, Marks),
}

/// `Audio`'s own implementation decodes it as an imported file, which removes any DC offset.
pub(super) fn deserialize_exact_audio<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Audio, D::Error> {
    let wav = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(Error::custom)?;
    decode_wav(&wav).map_err(Error::custom)
}

impl DeferredWrite {
    /// Idempotent, since the process can end between the commit and the removal of the file.
    fn apply(&self, db: &Connection) -> Result<(), StoreError> {
        match self {
            DeferredWrite::Attempt(learner_id, attempt) => {
                let sql = "SELECT EXISTS (SELECT 1 FROM attempts WHERE learner = l.id AND made_at = ?) \
                           FROM learners l WHERE id = ?";
                let is_saved =
                    db.query_row(sql, params![attempt.made_at.as_millisecond(), learner_id], |row| {
                        row.get(0)
                    })?;
                if is_saved { Ok(()) } else { insert_attempt(db, *learner_id, attempt).map(drop) }
            }
            DeferredWrite::Marks(id, marks) => save_marks(db, *id, marks),
        }
    }
}

impl Store {
    /// The caller reports `error` in any case, so a failure to write the file is ignored.
    pub(super) fn defer_if_corrupt(&self, error: &StoreError, build_write: impl FnOnce() -> DeferredWrite) {
        if let StoreError::Corrupt(_) = error
            && let Ok(json) = serde_json::to_vec(&build_write())
        {
            let file_name = format!("{:020}.json", Timestamp::now().as_nanosecond());
            _ = write_atomically(&self.directory().join(DIRECTORY_NAME).join(file_name), &json);
        }
    }

    /// Oldest first. After a failure, such as a full disk, the remaining files are kept for the next start.
    pub(super) fn apply_deferred_writes(&self) {
        let directory = self.directory().join(DIRECTORY_NAME);
        for path in
            fs::read_dir(&directory).into_iter().flatten().flatten().map(|entry| entry.path()).sorted()
        {
            let write =
                fs::read(&path).ok().and_then(|json| serde_json::from_slice::<DeferredWrite>(&json).ok());
            let Some(write) = write else { continue };
            match self.with_transaction(|tx| write.apply(tx)) {
                Ok(()) | Err(StoreError::NotFound) => _ = fs::remove_file(path),
                Err(_) => return,
            }
        }
        _ = fs::remove_dir(directory);
    }
}
