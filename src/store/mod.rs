//! Persistent storage: one SQLite database, which also holds the audio.
//!
//! A row and its audio are written in one transaction, so a crash or a full disk leaves both or neither.

mod archive;
mod attempt;
mod backup;
pub mod class;
mod column;
mod deferred;
mod directory;
mod integrity;
mod learner;
mod lesson;
mod merge;
mod preferences;
mod rescue;
mod table;
#[cfg(test)]
pub(crate) mod tests;

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

pub use archive::{ArchiveError, ImportSummary, LEARNER_EXTENSION};
pub use attempt::{Attempt, AttemptId, AttemptSummary, CachedPhoneTotals, PhoneSummary, ScoringConditions};
pub use backup::{BACKUP_EXTENSION, Backup};
pub use column::{Json, Wav};
use directory::DirectoryLock;
pub use learner::{DEFAULT_LEARNER_NAME, Learner, LearnerId};
pub use lesson::{LessonId, ReceivedLesson};
pub use merge::RestoreReport;
pub use preferences::{Preferences, TextSize, ThemeChoice};
pub use rescue::RescueReport;
use rusqlite::{Connection, ErrorCode, Params, Transaction, TransactionBehavior};

pub const DATABASE_FILE_NAME: &str = "accentor.db";
const JOURNAL_NAME: &str = "accentor.db-journal";

/// Migration `n` upgrades the schema from version `n` to `n + 1`. A released migration must not change.
const MIGRATIONS: &[&str] = &[
    concat!(include_str!("schema/1-learners.sql"), include_str!("schema/1-classes.sql")),
    include_str!("schema/2-identities.sql"),
];
pub const SCHEMA_VERSION: u32 = MIGRATIONS.len() as u32;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("Accentor is already open in another window. Use that one, or close it and try again.")]
    AlreadyOpen,
    #[error(
        "Your saved work is from a newer Accentor (format {0}), and was left as it is. Update Accentor to open it."
    )]
    UnsupportedVersion(u32),
    #[error("The disk is full. Everything saved before is safe. Free some space and try again.")]
    DiskFull,
    #[error(
        "The file of saved work ({DATABASE_FILE_NAME}) is damaged, so Accentor has stopped writing to it: {0}"
    )]
    Corrupt(String),
    #[error("The folder {} cannot be used: {source}", path.display())]
    Directory { path: PathBuf, source: io::Error },
    /// A request that failed validation. The message is shown to the user.
    #[error("{0}")]
    Validation(String),
    #[error("That has been deleted.")]
    NotFound,
    #[error("Cancelled.")]
    Cancelled,
    #[error("Saved work could not be read or written: {0}")]
    Database(rusqlite::Error),
}

impl StoreError {
    fn log_kind(&self) {
        let sqlite_code = match self {
            StoreError::Database(error) => error.sqlite_error().map(|error| error.extended_code),
            _ => None,
        };
        tracing::warn!(name: "store failed", error = self as &dyn std::error::Error, sqlite_code);
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => StoreError::DiskFull,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                StoreError::Corrupt(error.to_string())
            }
            _ if integrity::is_damaged_value_error(&error) => StoreError::Corrupt(error.to_string()),
            _ if matches!(error, rusqlite::Error::QueryReturnedNoRows) => StoreError::NotFound,
            _ => StoreError::Database(error),
        }
    }
}

/// A cloneable, thread-safe handle to the database.
#[derive(Clone)]
pub struct Store(Arc<StoreState>);

struct StoreState {
    connection: Mutex<Connection>,
    directory: PathBuf,
    was_interrupted: bool,
    /// The first corruption error. Once it is set, the database file is closed.
    corruption: OnceLock<String>,
    /// Declared after `connection`, so that it is dropped last.
    lock: DirectoryLock,
}

impl Drop for StoreState {
    fn drop(&mut self) {
        if self.corruption.get().is_none() {
            integrity::write_stamp(&self.directory);
        }
    }
}

impl Store {
    /// Opens the store in `directory`, creating or migrating it as needed. Reads the whole file first if
    /// [`Store::needs_integrity_check`].
    pub fn open(directory: &Path) -> Result<Store, StoreError> {
        let _span = tracing::info_span!("open store");
        Store::lock_and_migrate(directory).inspect_err(StoreError::log_kind)
    }

    fn lock_and_migrate(directory: &Path) -> Result<Store, StoreError> {
        let lock = DirectoryLock::acquire(directory)?;
        // SQLite deletes its journal on commit, so an existing journal indicates an interrupted transaction.
        let was_interrupted = directory.join(JOURNAL_NAME).exists();
        let needs_check = Store::needs_integrity_check(directory);
        let mut connection = connect(directory)?;
        let version = get_schema_version(&connection)?;
        if version > SCHEMA_VERSION {
            return Err(StoreError::UnsupportedVersion(version));
        }
        if needs_check {
            integrity::check_database(&connection)?;
        }
        migrate(&mut connection, SCHEMA_VERSION)?;
        let (connection, directory) = (Mutex::new(connection), directory.to_owned());
        let store = Store(Arc::new(StoreState {
            connection,
            directory,
            was_interrupted,
            corruption: OnceLock::new(),
            lock,
        }));
        store.apply_deferred_writes();
        Ok(store)
    }

    pub fn directory(&self) -> &Path {
        &self.0.directory
    }

    /// Whether the previous process exited during a transaction, which has now been rolled back.
    pub fn was_interrupted(&self) -> bool {
        self.0.was_interrupted
    }

    /// Whether a query has found corruption. Every later one fails, until [`Store::rescue`] and a new `open`.
    pub fn is_damaged(&self) -> bool {
        self.0.corruption.get().is_some()
    }

    fn with_connection<T>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.with_connection_mut(|connection| query(connection))
    }

    /// Runs `operation` in a transaction, which is committed only if it succeeds.
    fn with_transaction<T>(
        &self,
        operation: impl FnOnce(&Transaction) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.with_connection_mut(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = operation(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    fn with_connection_mut<T>(
        &self,
        operation: impl FnOnce(&mut Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut connection = self.lock_connection();
        if let Some(cause) = self.0.corruption.get() {
            return Err(StoreError::Corrupt(cause.clone()));
        }
        let result = operation(&mut connection).inspect_err(StoreError::log_kind);
        if let Err(StoreError::Corrupt(cause)) = &result {
            // Release the file and the lock now, since workers can hold this handle during the rescue.
            if let Ok(placeholder) = Connection::open_in_memory() {
                *connection = placeholder;
            }
            integrity::remove_stamp(&self.0.directory);
            self.0.lock.release();
            self.0.corruption.get_or_init(|| cause.clone());
        }
        result
    }

    /// Executes one statement, and fails with `NotFound` if it affects no rows.
    fn execute_required(&self, sql: &str, params: impl Params) -> Result<(), StoreError> {
        self.with_transaction(
            |tx| if tx.execute(sql, params)? == 0 { Err(StoreError::NotFound) } else { Ok(()) },
        )
    }

    fn lock_connection(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls back its transaction, so a poisoned connection is still consistent.
        self.0.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn connect(directory: &Path) -> Result<Connection, StoreError> {
    let path = directory.join(DATABASE_FILE_NAME);
    let connection = Connection::open(&path)?;
    // SQLite gives the journal the database's permissions.
    directory::restrict_to_owner(&path);
    connection.busy_timeout(Duration::from_secs(10))?;
    // The default rollback journal is kept: unlike a write-ahead log, it can be read on a full disk and
    // leaves no copy of a deleted voice behind. EXTRA syncs the journal's deletion, which is the commit, and
    // macOS flushes the drive's cache only with fullfsync.
    connection.execute_batch(
        "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA cell_size_check = ON",
    )?;
    Ok(connection)
}

fn get_schema_version(connection: &Connection) -> Result<u32, StoreError> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Applies the migrations up to `target_version`, and leaves foreign keys enforced.
fn migrate(connection: &mut Connection, target_version: u32) -> Result<(), StoreError> {
    let version = get_schema_version(connection)?;
    if version == 0 {
        connection.pragma_update(None, "auto_vacuum", "FULL")?;
    }
    // Dropping a table in order to rebuild it must not cascade.
    connection.pragma_update(None, "foreign_keys", false)?;
    for (migration, next_version) in MIGRATIONS.iter().zip(1..=target_version).skip(version as usize) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", next_version)?;
        transaction.commit()?;
    }
    Ok(connection.pragma_update(None, "foreign_keys", true)?)
}
