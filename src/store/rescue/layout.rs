//! Which schema version a damaged file has, and where each of its b-trees starts.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rusqlite::{Connection, types::Value};

use super::pages::DamagedFile;
use crate::store::{SCHEMA_VERSION, StoreError, migrate};

const SCHEMA_ROOT_PAGE: u32 = 1;

pub struct Layout {
    pub version: u32,
    /// By the name of the table or index.
    pub root_pages: HashMap<String, u32>,
}

/// A row of `sqlite_schema`.
#[derive(PartialEq)]
struct SchemaEntry {
    name: String,
    root_page: u32,
    sql: Option<String>,
}

/// Lost schema rows are taken from an empty database of the same version: with `auto_vacuum`, root pages
/// depend only on the migrations, and on the version at which another program last ran `VACUUM`.
pub fn infer_layout(file: &DamagedFile) -> Result<Layout, StoreError> {
    let mut surviving = Vec::new();
    file.visit_records(SCHEMA_ROOT_PAGE, |record| {
        if let [_, Some(Value::Text(name)), _, Some(Value::Integer(root_page)), sql] = &record.values[..] {
            let sql = if let Some(Value::Text(sql)) = sql { Some(sql.clone()) } else { None };
            surviving.push(SchemaEntry { name: name.clone(), root_page: *root_page as u32, sql });
        }
        Ok(())
    })?;
    let versions = match file.schema_version {
        Some(version) if version > SCHEMA_VERSION => return Err(StoreError::UnsupportedVersion(version)),
        Some(version @ 1..) => version..=version,
        _ => 1..=SCHEMA_VERSION,
    };
    let candidates: Vec<_> = versions
        .flat_map(|version| (0..=version).rev().map(move |vacuumed_version| (version, vacuumed_version)))
        .map(|(version, vacuumed_version)| {
            build_reference_schema(version, vacuumed_version).map(|schema| (version, schema))
        })
        .try_collect()?;
    let score_match = |(_, schema): &(u32, Vec<SchemaEntry>)| {
        let root_pages: HashSet<u32> = schema.iter().map(|entry| entry.root_page).collect();
        (surviving.iter().filter(|entry| schema.contains(entry)).count(), root_pages == file.root_pages)
    };
    let (version, mut schema) =
        candidates.into_iter().max_by_key(score_match).expect("versions is not empty");
    schema.retain(|reference| surviving.iter().all(|entry| entry.root_page != reference.root_page));
    let root_pages = schema.into_iter().chain(surviving).map(|entry| (entry.name, entry.root_page)).collect();
    Ok(Layout { version, root_pages })
}

/// A `vacuumed_version` of 0 means no `VACUUM`.
fn build_reference_schema(version: u32, vacuumed_version: u32) -> Result<Vec<SchemaEntry>, StoreError> {
    let mut db = Connection::open_in_memory()?;
    if vacuumed_version > 0 {
        migrate(&mut db, vacuumed_version)?;
        db.execute_batch("VACUUM")?;
    }
    migrate(&mut db, version)?;
    let mut query = db.prepare("SELECT name, rootpage, sql FROM sqlite_schema WHERE rootpage > 0")?;
    let entries = query
        .query_map([], |row| Ok(SchemaEntry { name: row.get(0)?, root_page: row.get(1)?, sql: row.get(2)? }));
    Ok(entries?.try_collect()?)
}
