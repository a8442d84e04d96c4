//! Copying a damaged file's rows into an empty database of the same schema version, with their ids.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::Path,
};

use accentor_engine::{
    audio::decode_wav,
    scoring::{Assessment, Settings},
    setup::Progress,
};
use itertools::Itertools;
use rusqlite::{
    Connection, ErrorCode,
    types::{Value, ValueRef},
};

use super::{layout::Layout, pages::DamagedFile};
use crate::store::{
    StoreError, Wav,
    directory::map_directory_error,
    integrity::is_intact_value,
    table::{NamedValues, Table, query_integers, read_tables},
};

/// A lost row of these is rebuilt, so that the rows that depend on it are kept.
const PARENT_TABLES: [&str; 6] =
    ["learners", "attempts", "classes", "students", "assignments", "submissions"];

#[derive(Default)]
pub struct TableDamage {
    /// Rows may be missing that nothing else refers to.
    pub has_lost_rows: bool,
    /// Rows that were kept with some values lost.
    pub incomplete_rowids: Vec<i64>,
    pub damaged_audio_count: usize,
}

pub struct RowCopier<'a> {
    pub file: &'a DamagedFile,
    pub layout: &'a Layout,
    pub target: &'a Connection,
    /// Receives the recordings whose attempt is unreadable.
    pub recordings_directory: &'a Path,
    pub progress: &'a Progress,
}

/// The known values of rows that could not be inserted, by rowid.
type PartialRows = BTreeMap<i64, NamedValues>;

impl RowCopier<'_> {
    /// Foreign keys must be off. Returns the damage by table name.
    pub fn copy_rows(&self) -> Result<HashMap<String, TableDamage>, StoreError> {
        let mut tables = read_tables(self.target)?;
        // A cache, which may include lost attempts.
        tables.retain(|table| table.name != "sound_totals");
        self.progress.begin_stage("Copying what can be read", self.file.byte_count());
        let copied: Vec<_> = tables.iter().map(|table| self.copy_table(table)).try_collect()?;
        let mut damage_by_table = HashMap::new();
        // Children first, since a rebuilt row can itself refer to a lost one.
        for (table, (mut damage, mut partial_rows)) in tables.iter().zip(copied).rev() {
            damage.has_lost_rows &= !self.add_index_values(table, &mut partial_rows)?;
            for rowid in self.find_referenced_rowids(table, &tables)? {
                partial_rows.entry(rowid).or_default();
            }
            for (rowid, mut values) in partial_rows {
                let is_incomplete = values.len() < table.count_value_columns();
                if PARENT_TABLES.contains(&table.name.as_str()) {
                    self.add_fallback_values(table, rowid, &mut values)?;
                }
                if self.insert_row(table, rowid, &values)? {
                    damage.incomplete_rowids.extend(is_incomplete.then_some(rowid));
                } else {
                    damage.has_lost_rows = true;
                }
            }
            damage_by_table.insert(table.name.clone(), damage);
        }
        Ok(damage_by_table)
    }

    fn copy_table(&self, table: &Table) -> Result<(TableDamage, PartialRows), StoreError> {
        let (mut damage, mut partial_rows) = (TableDamage::default(), PartialRows::new());
        let is_complete = self.file.visit_records(self.get_root_page(&table.name), |record| {
            self.progress.advance(record.byte_count as u64);
            if self.progress.is_cancelled() {
                return Err(StoreError::Cancelled);
            }
            let Some(rowid) = record.rowid else { return Ok(()) };
            // A row from before `ADD COLUMN` is shorter than its table.
            let stored =
                table.columns.iter().zip(record.values).filter(|(column, _)| !column.is_rowid).collect_vec();
            let stored_count = stored.len();
            let mut has_damaged_audio = record.has_audio_gap;
            let readable = stored.into_iter().filter_map(|(column, value)| {
                let value = match value? {
                    Value::Blob(wav) if !is_intact_value(&column.name, ValueRef::Blob(&wav)) => {
                        has_damaged_audio = true;
                        Value::Blob(Wav(&decode_wav(&wav).ok()?).to_bytes())
                    }
                    value => value,
                };
                is_well_formed(&column.name, &value).then(|| (column.name.clone(), value))
            });
            let values: NamedValues = readable.collect();
            if values.len() == stored_count && self.insert_row(table, rowid, &values)? {
                damage.damaged_audio_count += usize::from(has_damaged_audio);
            } else if PARENT_TABLES.contains(&table.name.as_str()) {
                partial_rows.insert(rowid, values);
            } else {
                damage.has_lost_rows = true;
                if let ("attempt_contents", Some((_, Value::Blob(wav)))) =
                    (table.name.as_str(), values.last())
                {
                    let path = self.recordings_directory.join(format!("{rowid}.wav"));
                    let written =
                        fs::create_dir_all(self.recordings_directory).and_then(|()| fs::write(path, wav));
                    written.map_err(map_directory_error(self.recordings_directory))?;
                }
            }
            Ok(())
        })?;
        damage.has_lost_rows |= !is_complete;
        Ok((damage, partial_rows))
    }

    /// 0, which is no page, if the schema has lost it.
    fn get_root_page(&self, name: &str) -> u32 {
        self.layout.root_pages.get(name).copied().unwrap_or(0)
    }

    fn insert_row(&self, table: &Table, rowid: i64, values: &NamedValues) -> Result<bool, StoreError> {
        let values = [("rowid".to_owned(), Value::Integer(rowid))].into_iter().chain(values.iter().cloned());
        match table.insert_or_ignore(self.target, &values.collect()) {
            // `OR IGNORE` does not cover a value of the wrong type.
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => Ok(false),
            result => Ok(result?.is_some()),
        }
    }

    /// An index holds a second copy of its columns. Returns whether an intact index held all of `table`.
    fn add_index_values(&self, table: &Table, partial_rows: &mut PartialRows) -> Result<bool, StoreError> {
        let sql =
            "SELECT list.name, info.name FROM pragma_index_list(?) list, pragma_index_info(list.name) info
            ORDER BY list.name, info.seqno";
        let index_columns: Vec<(String, Option<String>)> =
            self.target.prepare(sql)?.query_map([&table.name], |row| row.try_into())?.try_collect()?;
        let mut row_query =
            self.target.prepare(&format!(r#"SELECT 1 FROM "{}" WHERE rowid = ?"#, table.name))?;
        let mut has_full_copy = false;
        for (index, columns) in index_columns.into_iter().into_group_map() {
            let is_complete = self.file.visit_records(self.get_root_page(&index), |mut entry| {
                if let Some(Some(Value::Integer(rowid))) = entry.values.pop()
                    && entry.rowid.is_none()
                    && !row_query.exists([rowid])?
                {
                    let values = partial_rows.entry(rowid).or_default();
                    for (name, value) in columns.iter().zip(entry.values) {
                        if let (Some(name), Some(value)) = (name, value)
                            && values.iter().all(|(known, _)| known != name)
                            && is_well_formed(name, &value)
                        {
                            values.push((name.clone(), value));
                        }
                    }
                }
                Ok(())
            })?;
            has_full_copy |= is_complete && columns.len() == table.count_value_columns();
        }
        Ok(has_full_copy)
    }

    /// The missing rows of `parent` that other rows refer to.
    fn find_referenced_rowids(&self, parent: &Table, tables: &[Table]) -> Result<Vec<i64>, StoreError> {
        let mut rowids = Vec::new();
        for table in tables {
            for column in
                table.columns.iter().filter(|column| column.parent_table.as_ref() == Some(&parent.name))
            {
                let (child, key, parent) = (&table.name, &column.name, &parent.name);
                let sql = format!(
                    r#"SELECT DISTINCT "{key}" FROM "{child}"
                    WHERE "{key}" NOT NULL AND "{key}" NOT IN (SELECT rowid FROM "{parent}")"#
                );
                rowids.extend(query_integers(self.target, &sql, [])?);
            }
        }
        Ok(rowids)
    }

    /// Gives each required column that has no value one derived from the row's children, or a placeholder.
    fn add_fallback_values(
        &self,
        table: &Table,
        rowid: i64,
        values: &mut NamedValues,
    ) -> Result<(), StoreError> {
        for column in table.columns.iter().filter(|column| column.is_required && !column.is_rowid) {
            if values.iter().any(|(name, _)| *name == column.name) {
                continue;
            }
            let expression = match (table.name.as_str(), column.name.as_str(), column.type_name.as_str()) {
                (_, "settings", _) => "?2",
                ("learners", "identity", _) => "lower(hex(randomblob(16)))",
                ("learners", "name", _) => "'Rescued learner ' || ?1",
                ("classes", "name", _) => "'Rescued class ' || ?1",
                ("students", "name", _) => {
                    "coalesce((SELECT given_name FROM submissions WHERE student = ?1 AND given_name NOT NULL
                        AND given_name NOT IN (SELECT name FROM students)), 'Rescued student ' || ?1)"
                }
                ("submissions", "file", _) => "'Rescued recording ' || ?1",
                ("assignments", "title", _) => "'Rescued assignment ' || ?1",
                ("assignments", "class", _) => {
                    "coalesce((SELECT t.class FROM submissions s JOIN students t ON t.id = s.student
                        WHERE s.assignment = ?1), 0)"
                }
                ("assignments", "text", _) => {
                    "coalesce((SELECT r.assessment ->> 'text' FROM submissions s
                        JOIN submission_results r ON r.submission = s.id
                        WHERE s.assignment = ?1 AND s.own_text IS NULL), 'The text was lost.')"
                }
                (_, _, "TEXT") => "''",
                (_, _, "BLOB") => "x''",
                // As a foreign key, this collects the orphans under one rebuilt parent.
                _ => "0",
            };
            let settings = serde_json::to_string(&Settings::default()).expect("Settings is plain data");
            let value =
                self.target
                    .query_row(&format!("SELECT {expression}, ?2"), (rowid, settings), |row| row.get(0))?;
            values.push((column.name.clone(), value));
        }
        Ok(())
    }
}

/// Whether the app can decode `value`.
fn is_well_formed(column_name: &str, value: &Value) -> bool {
    match (column_name, value) {
        ("assessment", Value::Text(json)) => serde_json::from_str::<Assessment>(json).is_ok(),
        ("wav", Value::Blob(bytes)) => decode_wav(bytes).is_ok(),
        _ => is_intact_value(column_name, value.into()),
    }
}
