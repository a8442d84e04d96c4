//! Merging a backup's database into the store. Rows are copied one at a time, with new ids.

use std::collections::{BTreeSet, HashMap, HashSet};

use accentor_engine::setup::Progress;
use itertools::Itertools;
use rusqlite::{Connection, params, types::Value};
use sha2::{Digest, Sha256};

use super::{
    DEFAULT_LEARNER_NAME, Json, Learner, LearnerId, StoreError, learner,
    table::{NamedValues, Table, query_integers, read_tables},
};

/// What a restore added.
#[derive(Debug, Default, PartialEq)]
pub struct RestoreReport {
    pub class_count: usize,
    /// The names given to classes that differ from an existing class of the same name.
    pub renamed_classes: Vec<String>,
    pub learner_count: usize,
    pub attempt_count: usize,
    pub pronunciation_count: usize,
    /// Another teacher, whose own attempts were skipped because a PIN protects them.
    pub skipped_teacher: Option<String>,
}

/// New rowids by table name and old rowid.
type IdMap<'a> = HashMap<(&'a str, i64), i64>;

struct Merger<'a> {
    source: &'a Connection,
    target: &'a Connection,
    tables: &'a [Table],
    progress: &'a Progress,
}

/// `pin` is the backup's verified PIN, if it protects a profile other than `teacher`.
pub(super) fn merge_database(
    source: &Connection,
    target: &Connection,
    teacher: &Learner,
    pin: Option<&str>,
    progress: &Progress,
) -> Result<RestoreReport, StoreError> {
    let merger = Merger { source, target, tables: &read_tables(target)?, progress };
    let mut report = RestoreReport::default();
    for id in query_integers(source, "SELECT id FROM classes ORDER BY id", [])? {
        merger.merge_class(id, &mut report)?;
    }
    for profile in learner::query_learners(source)? {
        if let Some(target_id) = merger.find_or_add_profile(&profile, teacher, &mut report)? {
            report.attempt_count += merger.merge_profile(&profile, target_id)?;
        }
    }
    if let Some(pin) = pin {
        let sql = "UPDATE learners SET pin_hash = ? WHERE id = ? AND pin_hash IS NULL";
        target.execute(sql, params![teacher.hash_pin(pin), teacher.id])?;
    }
    Ok(report)
}

impl<'a> Merger<'a> {
    /// A class has no identity across stores. It is skipped if an equal one exists, and otherwise added
    /// whole, so that neither version's marks replace the other's.
    fn merge_class(&self, id: i64, report: &mut RestoreReport) -> Result<(), StoreError> {
        let name: String =
            self.source.query_row("SELECT name FROM classes WHERE id = ?", [id], |row| row.get(0))?;
        let rows = self.collect_rows(self.source, "classes", id)?;
        self.progress.begin_stage(&name, rows.len() as u64);
        let mut source_digest = None;
        let mut free_name = name.clone();
        for copy_number in 1.. {
            let same_name_ids =
                query_integers(self.target, "SELECT id FROM classes WHERE name = ?", [&free_name])?;
            if same_name_ids.is_empty() {
                break;
            }
            if source_digest.is_none() {
                source_digest = Some(self.hash_class(self.source, id)?);
            }
            for same_name_id in same_name_ids {
                if Some(self.hash_class(self.target, same_name_id)?) == source_digest {
                    return Ok(());
                }
            }
            let suffix = if copy_number == 1 { String::new() } else { format!(" {copy_number}") };
            free_name = format!("{name} (restored{suffix})");
        }
        let mut id_map = IdMap::new();
        for (table, rowid) in rows {
            self.copy_row(table, rowid, &mut id_map)?;
            self.progress.advance(1);
        }
        self.target.execute(
            "UPDATE classes SET name = ? WHERE id = ?",
            params![free_name, id_map[&("classes", id)]],
        )?;
        report.class_count += 1;
        report.renamed_classes.extend((free_name != name).then_some(free_name));
        Ok(())
    }

    /// A digest of everything in a class but its name, independent of the values of its ids.
    fn hash_class(&self, db: &Connection, id: i64) -> Result<Vec<u8>, StoreError> {
        let rows = self.collect_rows(db, "classes", id)?;
        let ordinals: IdMap =
            rows.iter().map(|(table, rowid)| (table.name.as_str(), *rowid)).zip(0..).collect();
        let mut hasher = Sha256::new();
        for &(table, rowid) in &rows {
            for (name, value) in self.read_row(db, table, rowid, &ordinals)? {
                match value {
                    _ if table.name == "classes" && name == "name" => {}
                    Value::Blob(bytes) => hasher.update(Sha256::digest(bytes)),
                    other => hasher.update(format!("{}.{name}={other:?}", table.name)),
                }
            }
        }
        Ok(hasher.finalize().to_vec())
    }

    /// `None` for another teacher with a PIN, since a learner's profile cannot have one.
    fn find_or_add_profile(
        &self,
        profile: &Learner,
        teacher: &Learner,
        report: &mut RestoreReport,
    ) -> Result<Option<LearnerId>, StoreError> {
        if profile.identity == teacher.identity {
            return Ok(Some(teacher.id));
        }
        if profile.is_teacher && teacher.name == DEFAULT_LEARNER_NAME {
            let name = learner::validate_unique_name(self.target, &profile.name, Some(teacher.id));
            let sql = "UPDATE learners SET name = coalesce(?, name), settings = ? WHERE id = ?";
            self.target.execute(sql, params![name.ok(), Json(profile.settings), teacher.id])?;
            return Ok(Some(teacher.id));
        }
        if profile.is_teacher && profile.name.to_lowercase() == teacher.name.to_lowercase() {
            return Ok(Some(teacher.id));
        }
        if profile.has_pin() {
            let has_attempts =
                self.source.prepare("SELECT 1 FROM attempts WHERE learner = ?")?.exists([profile.id])?;
            report.skipped_teacher = has_attempts.then(|| profile.name.clone());
            return Ok(None);
        }
        if let Some(existing) = learner::find_by_identity(self.target, &profile.identity)? {
            return Ok(Some(existing.id));
        }
        report.learner_count += 1;
        Ok(Some(
            learner::insert_numbered(self.target, &profile.identity, &profile.name, profile.settings)?.id,
        ))
    }

    /// Returns the number of attempts added. Unique constraints keep existing lessons and model readings.
    fn merge_profile(&self, profile: &Learner, target_id: LearnerId) -> Result<usize, StoreError> {
        let rows = self.collect_rows(self.source, "learners", profile.id.into())?;
        self.progress.begin_stage(&profile.name, rows.len() as u64);
        let mut id_map = IdMap::from([(("learners", profile.id.into()), target_id.into())]);
        let sql = "SELECT made_at, text FROM attempts WHERE learner = ?";
        let existing_attempts: HashSet<(i64, String)> =
            self.target.prepare(sql)?.query_map([target_id], |row| row.try_into())?.try_collect()?;
        let mut key_query = self.source.prepare("SELECT made_at, text FROM attempts WHERE id = ?")?;
        for (table, rowid) in rows {
            let is_skipped = match table.name.as_str() {
                // The totals are a cache, and hold an attempt's old id.
                "learners" | "sound_totals" => true,
                "attempts" => {
                    existing_attempts.contains(&key_query.query_row([rowid], |row| row.try_into())?)
                }
                _ => false,
            };
            if !is_skipped {
                self.copy_row(table, rowid, &mut id_map)?;
            }
            self.progress.advance(1);
        }
        Ok(id_map.keys().filter(|(table, _)| *table == "attempts").count())
    }

    /// The row `root_id` of `root_table` and every row that depends on it, parents first, then by rowid.
    fn collect_rows(
        &self,
        db: &Connection,
        root_table: &str,
        root_id: i64,
    ) -> Result<Vec<(&'a Table, i64)>, StoreError> {
        let mut rows: Vec<(&Table, i64)> = Vec::new();
        for table in self.tables {
            let mut rowids = BTreeSet::from_iter((table.name == root_table).then_some(root_id));
            for column in &table.columns {
                let parents =
                    rows.iter().filter(|(parent, _)| column.parent_table.as_ref() == Some(&parent.name));
                let parent_ids = parents.map(|(_, rowid)| rowid).join(",");
                if !parent_ids.is_empty() {
                    let sql = format!(
                        r#"SELECT rowid FROM "{}" WHERE "{}" IN (SELECT value FROM json_each(?))"#,
                        table.name, column.name
                    );
                    rowids.extend(query_integers(db, &sql, [format!("[{parent_ids}]")])?);
                }
            }
            rows.extend(rowids.into_iter().map(|rowid| (table, rowid)));
        }
        Ok(rows)
    }

    /// Omits the row's own id and translates its foreign keys. Empty if a parent is not in `id_map`.
    fn read_row(
        &self,
        db: &Connection,
        table: &Table,
        rowid: i64,
        id_map: &IdMap,
    ) -> Result<NamedValues, StoreError> {
        if self.progress.is_cancelled() {
            return Err(StoreError::Cancelled);
        }
        let mut statement =
            db.prepare_cached(&format!(r#"SELECT * FROM "{}" WHERE rowid = ?"#, table.name))?;
        let read_values = |row: &rusqlite::Row| {
            let mut values = NamedValues::new();
            for column in
                table.columns.iter().filter(|column| !column.is_rowid || column.parent_table.is_some())
            {
                let value = match (&column.parent_table, row.get(column.name.as_str())?) {
                    (Some(parent), Value::Integer(id)) => match id_map.get(&(parent.as_str(), id)) {
                        Some(&new_id) => Value::Integer(new_id),
                        None => return Ok(NamedValues::new()),
                    },
                    (_, value) => value,
                };
                values.push((column.name.clone(), value));
            }
            Ok(values)
        };
        Ok(statement.query_row([rowid], read_values)?)
    }

    fn copy_row(&self, table: &'a Table, rowid: i64, id_map: &mut IdMap<'a>) -> Result<(), StoreError> {
        let values = self.read_row(self.source, table, rowid, id_map)?;
        if !values.is_empty()
            && let Some(new_id) = table.insert_or_ignore(self.target, &values)?
        {
            id_map.insert((&table.name, rowid), new_id);
        }
        Ok(())
    }
}
