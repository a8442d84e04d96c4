//! Stores learner profiles.

use accentor_engine::{scoring::Settings, setup::Progress};
use itertools::Itertools;
use rusqlite::{Connection, Row, params};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::{Json, Store, StoreError, column::row_id};

row_id!(LearnerId);

impl From<LearnerId> for i64 {
    fn from(id: LearnerId) -> i64 {
        id.0
    }
}

/// The first profile's name, so that a new user can start without typing one.
pub const DEFAULT_LEARNER_NAME: &str = "Me";
const MAX_NAME_CHARACTERS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Learner {
    pub id: LearnerId,
    pub name: String,
    pub settings: Settings,
    pub is_teacher: bool,
    pub(super) identity: String,
    pin_hash: Option<String>,
}

impl Learner {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Learner {
            id: row.get("id")?,
            name: row.get("name")?,
            settings: row.get::<_, Json<_>>("settings")?.0,
            is_teacher: row.get("is_teacher")?,
            identity: row.get("identity")?,
            pin_hash: row.get("pin_hash")?,
        })
    }

    pub fn has_pin(&self) -> bool {
        self.pin_hash.is_some()
    }

    pub fn verify_pin(&self, pin: &str) -> bool {
        self.pin_hash.as_ref().is_none_or(|hash| *hash == self.hash_pin(pin))
    }

    /// A salted hash keeps the PIN out of the database. The PIN restricts only the UI: the file
    /// is not encrypted.
    pub(super) fn hash_pin(&self, pin: &str) -> String {
        let digest = Sha256::new().chain_update(&self.identity).chain_update(pin).finalize();
        format!("{:02x}", digest.iter().format(""))
    }
}

impl Store {
    /// Sorted by name.
    pub fn list_learners(&self) -> Result<Vec<Learner>, StoreError> {
        self.with_connection(query_learners)
    }

    pub fn load_learner(&self, id: LearnerId) -> Result<Learner, StoreError> {
        self.with_connection(|db| {
            Ok(db.query_row("SELECT * FROM learners WHERE id = ?", [id], Learner::from_row)?)
        })
    }

    pub fn add_learner(&self, name: &str) -> Result<Learner, StoreError> {
        let identity = format!("{:032x}", rand::random::<u128>());
        self.with_transaction(|tx| {
            insert_learner(tx, &identity, &validate_unique_name(tx, name, None)?, Settings::default())
        })
    }

    pub fn rename_learner(&self, id: LearnerId, name: &str) -> Result<(), StoreError> {
        let name = self.with_connection(|db| validate_unique_name(db, name, Some(id)))?;
        self.execute_required("UPDATE learners SET name = ? WHERE id = ?", params![name, id])
    }

    pub fn set_learner_settings(&self, id: LearnerId, settings: Settings) -> Result<(), StoreError> {
        self.execute_required("UPDATE learners SET settings = ? WHERE id = ?", params![Json(settings), id])
    }

    /// At most one profile is the teacher's. Clearing `is_teacher` removes its PIN.
    pub fn set_teacher(&self, id: LearnerId, is_teacher: bool) -> Result<(), StoreError> {
        let other = self.list_learners()?.into_iter().find(|other| other.is_teacher && other.id != id);
        if let Some(teacher) = other.filter(|_| is_teacher) {
            return Err(StoreError::Validation(format!(
                "{} is already the teacher on this computer.",
                teacher.name
            )));
        }
        let sql = "UPDATE learners SET is_teacher = ?1, pin_hash = iif(?1, pin_hash, NULL) WHERE id = ?2";
        self.execute_required(sql, params![is_teacher, id])
    }

    pub fn set_pin(&self, teacher: &Learner, pin: Option<&str>) -> Result<(), StoreError> {
        let is_valid =
            |pin: &str| (4..=12).contains(&pin.len()) && pin.bytes().all(|byte| byte.is_ascii_digit());
        if !pin.is_none_or(is_valid) {
            return Err(StoreError::Validation("A PIN has 4 to 12 digits.".to_owned()));
        }
        let hash = pin.map(|pin| teacher.hash_pin(pin));
        self.execute_required(
            "UPDATE learners SET pin_hash = ? WHERE id = ? AND is_teacher",
            params![hash, teacher.id],
        )
    }

    /// Also deletes the learner's attempts and audio, which are overwritten in the database file.
    pub fn delete_learner(&self, id: LearnerId, progress: &Progress) -> Result<(), StoreError> {
        // Deleting the profile would delete the PIN, and expose the students' recordings to the
        // next teacher.
        if self.load_learner(id)?.is_teacher && !self.list_classes()?.is_empty() {
            return Err(StoreError::Validation("Delete your classes first, on the Class screen.".to_owned()));
        }
        // Delete in batches, since the journal needs as much free disk as a transaction deletes. Delete the
        // newest first, or auto-vacuum would move their pages into those freed by the oldest.
        let sql = "DELETE FROM attempts
            WHERE id IN (SELECT id FROM attempts WHERE learner = ? ORDER BY made_at DESC LIMIT 50)";
        let delete_batch = |tx: &rusqlite::Transaction| {
            tx.execute("DELETE FROM sound_totals WHERE learner = ?", [id])?;
            Ok(tx.execute(sql, [id])?)
        };
        progress.begin_stage("", self.load_history(id)?.len() as u64);
        while let deleted @ 1.. = self.with_transaction(delete_batch)? {
            progress.advance(deleted as u64);
        }
        self.execute_required("DELETE FROM learners WHERE id = ?", [id])
    }
}

pub(super) fn query_learners(db: &Connection) -> Result<Vec<Learner>, StoreError> {
    let mut learners: Vec<_> =
        db.prepare("SELECT * FROM learners")?.query_map([], Learner::from_row)?.try_collect()?;
    learners.sort_by_key(|learner| learner.name.to_lowercase());
    Ok(learners)
}

pub(super) fn insert_learner(
    db: &Connection,
    identity: &str,
    name: &str,
    settings: Settings,
) -> Result<Learner, StoreError> {
    let sql = "INSERT INTO learners (identity, name, settings) VALUES (?, ?, ?) RETURNING *";
    Ok(db.query_row(sql, params![identity, name, Json(settings)], Learner::from_row)?)
}

pub(super) fn find_by_identity(db: &Connection, identity: &str) -> Result<Option<Learner>, StoreError> {
    Ok(query_learners(db)?.into_iter().find(|learner| learner.identity == identity))
}

/// Appends a number to `name` if another learner has it.
pub(super) fn insert_numbered(
    db: &Connection,
    identity: &str,
    name: &str,
    settings: Settings,
) -> Result<Learner, StoreError> {
    let stem: String = name.chars().take(MAX_NAME_CHARACTERS - 5).collect();
    let mut name = validate_unique_name(db, name, None);
    for number in 2..=query_learners(db)?.len() + 1 {
        name = name.or_else(|_| validate_unique_name(db, &format!("{stem} {number}"), None));
    }
    insert_learner(db, identity, &name?, settings)
}

/// Removes the default profile if it was never renamed or used.
pub(super) fn remove_unused_default_learner(db: &Connection) -> Result<(), StoreError> {
    let sql = "DELETE FROM learners WHERE name = ? AND NOT is_teacher
        AND id NOT IN (SELECT learner FROM attempts)
        AND id NOT IN (SELECT learner FROM received_lessons)
        AND id NOT IN (SELECT learner FROM model_readings)";
    Ok(db.execute(sql, [DEFAULT_LEARNER_NAME]).map(drop)?)
}

/// Returns the normalised `name`, unless it is empty, too long, or used by a learner other than `owner`.
pub(super) fn validate_unique_name(
    db: &Connection,
    name: &str,
    owner: Option<LearnerId>,
) -> Result<String, StoreError> {
    let name: String = name.split_whitespace().join(" ").nfc().collect();
    let is_conflict =
        |other: &Learner| Some(other.id) != owner && other.name.to_lowercase() == name.to_lowercase();
    let message = if name.is_empty() {
        "Type a name first.".to_owned()
    } else if name.chars().count() > MAX_NAME_CHARACTERS {
        format!("A name can have at most {MAX_NAME_CHARACTERS} letters.")
    } else if query_learners(db)?.iter().any(is_conflict) {
        format!("There is already a profile called {name}. Add a letter or a last name.")
    } else {
        return Ok(name);
    };
    Err(StoreError::Validation(message))
}
