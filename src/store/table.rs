//! The schema as SQLite reports it, so that copying rows needs no list of tables or columns.

use itertools::Itertools;
use rusqlite::{Connection, Row, params_from_iter, types::Value};

use super::StoreError;

pub(super) struct Table {
    pub name: String,
    pub columns: Vec<Column>,
}

pub(super) struct Column {
    pub name: String,
    pub type_name: String,
    /// `NOT NULL`, without a default.
    pub is_required: bool,
    /// An `INTEGER PRIMARY KEY`.
    pub is_rowid: bool,
    /// The table whose rowid this foreign key holds.
    pub parent_table: Option<String>,
}

/// Values by column name.
pub(super) type NamedValues = Vec<(String, Value)>;

/// Every table comes after the tables that it references.
pub(super) fn read_tables(db: &Connection) -> Result<Vec<Table>, StoreError> {
    let sql =
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY name";
    let names: Vec<String> = db.prepare(sql)?.query_map([], |row| row.get(0))?.try_collect()?;
    let mut remaining: Vec<Table> = names.into_iter().map(|name| read_table(db, name)).try_collect()?;
    let mut sorted = Vec::new();
    while !remaining.is_empty() {
        let is_ready = |table: &Table| {
            !remaining.iter().any(|other| other.name != table.name && table.references(&other.name))
        };
        sorted.push(remaining.remove(remaining.iter().position(is_ready).unwrap_or(0)));
    }
    Ok(sorted)
}

fn read_table(db: &Connection, name: String) -> Result<Table, StoreError> {
    let sql = r#"SELECT name, type, "notnull" AND dflt_value IS NULL,
            pk AND type = 'INTEGER' AND (SELECT max(pk) FROM pragma_table_info(?1)) = 1,
            (SELECT "table" FROM pragma_foreign_key_list(?1) WHERE "from" = name)
        FROM pragma_table_info(?1) ORDER BY cid"#;
    let read_column = |row: &Row| {
        Ok(Column {
            name: row.get(0)?,
            type_name: row.get(1)?,
            is_required: row.get(2)?,
            is_rowid: row.get(3)?,
            parent_table: row.get(4)?,
        })
    };
    let columns = db.prepare(sql)?.query_map([&name], read_column)?.try_collect()?;
    Ok(Table { name, columns })
}

impl Table {
    /// The number of columns besides the rowid.
    pub fn count_value_columns(&self) -> usize {
        self.columns.iter().filter(|column| !column.is_rowid).count()
    }

    fn references(&self, parent: &str) -> bool {
        self.columns.iter().any(|column| column.parent_table.as_deref() == Some(parent))
    }

    /// Returns the new rowid, or `None` if the row violates a uniqueness, `NOT NULL` or `CHECK` constraint.
    pub fn insert_or_ignore(&self, db: &Connection, values: &NamedValues) -> rusqlite::Result<Option<i64>> {
        let sql = format!(
            r#"INSERT OR IGNORE INTO "{}" ("{}") VALUES ({})"#,
            self.name,
            values.iter().map(|(name, _)| name).join(r#"", ""#),
            values.iter().map(|_| "?").join(", ")
        );
        let row_count =
            db.prepare_cached(&sql)?.execute(params_from_iter(values.iter().map(|(_, value)| value)))?;
        Ok((row_count == 1).then(|| db.last_insert_rowid()))
    }
}

/// The first column of every row, such as ids.
pub(super) fn query_integers(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<Vec<i64>, StoreError> {
    Ok(db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.try_collect()?)
}
