//! Detecting corruption before anything is written.
//!
//! A full check reads the whole file, so a clean close records the file's size and modification time in a
//! stamp, and the check is skipped while they match.

use std::{fs, path::Path, time::UNIX_EPOCH};

use rusqlite::{Connection, types::ValueRef};
use serde::de::IgnoredAny;

use super::{
    DATABASE_FILE_NAME, SCHEMA_VERSION, Store, StoreError, column::is_intact_wav, table::read_tables,
};

const STAMP_NAME: &str = "accentor.checked";
/// SQLite accepts a zeroed last overflow page, but it leaves a text that ends in a run of NULs.
const ZEROED_SUFFIX: [u8; 16] = [0; 16];
const JSON_COLUMNS: [&str; 9] =
    ["assessment", "damage", "json", "marks", "other_ids", "settings", "source", "submission_ids", "summary"];

/// Corruption inside a value, which leaves the b-tree structure valid.
#[derive(Debug, thiserror::Error)]
#[error("a stored value is damaged")]
pub(super) struct DamagedValue;

pub(super) fn is_damaged_value_error(error: &rusqlite::Error) -> bool {
    match error {
        rusqlite::Error::FromSqlConversionFailure(_, _, cause) => cause.is::<DamagedValue>(),
        rusqlite::Error::Utf8Error(..) => true,
        _ => false,
    }
}

pub(super) fn is_intact_value(column_name: &str, value: ValueRef) -> bool {
    match value {
        ValueRef::Text(bytes) => str::from_utf8(bytes).is_ok_and(|text| {
            if JSON_COLUMNS.contains(&column_name) {
                serde_json::from_str::<IgnoredAny>(text).is_ok()
            } else {
                !bytes.ends_with(&ZEROED_SUFFIX)
            }
        }),
        ValueRef::Blob(bytes) if column_name == "wav" => is_intact_wav(bytes),
        _ => true,
    }
}

impl Store {
    /// Whether the database in `directory` was not closed cleanly, has been modified since, or needs a
    /// migration.
    pub fn needs_integrity_check(directory: &Path) -> bool {
        compute_stamp(directory)
            .is_some_and(|stamp| fs::read_to_string(directory.join(STAMP_NAME)).ok() != Some(stamp))
    }
}

fn compute_stamp(directory: &Path) -> Option<String> {
    let metadata = directory.join(DATABASE_FILE_NAME).metadata().ok()?;
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some(format!("{SCHEMA_VERSION} {} {}", metadata.len(), modified.as_nanos()))
}

/// A failure costs only a check at the next start.
pub(super) fn write_stamp(directory: &Path) {
    if let Some(stamp) = compute_stamp(directory) {
        _ = fs::write(directory.join(STAMP_NAME), stamp);
    }
}

pub(super) fn remove_stamp(directory: &Path) {
    _ = fs::remove_file(directory.join(STAMP_NAME));
}

pub(super) fn check_database(db: &Connection) -> Result<(), StoreError> {
    let result: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if result != "ok" {
        return Err(StoreError::Corrupt(result.lines().last().unwrap_or_default().to_owned()));
    }
    for table in read_tables(db)? {
        let mut query = db.prepare(&format!(r#"SELECT * FROM "{}""#, table.name))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            for (index, column) in table.columns.iter().enumerate() {
                if !is_intact_value(&column.name, row.get_ref(index)?) {
                    return Err(StoreError::Corrupt(format!(
                        "{}.{}: {DamagedValue}",
                        table.name, column.name
                    )));
                }
            }
        }
    }
    Ok(())
}
