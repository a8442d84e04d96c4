//! Reads delimited tables (CSV and TSV) as spreadsheets export them.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use itertools::Itertools;

use crate::text_file::{FileError, get_file_name, read_text};

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("\"{name}\" has no header row with a column named \"{column}\".")]
    MissingHeader { name: String, column: &'static str },
    #[error("\"{name}\" has two columns for \"{column}\". Remove or rename one.")]
    DuplicateColumn { name: String, column: &'static str },
    #[error("In \"{name}\", a quotation mark on line {line} is never closed.")]
    UnterminatedQuote { name: String, line: u64 },
}

pub const DELIMITERS: [u8; 4] = *b",;\t|";
/// The number of leading rows searched for the header, which may follow a title and notes.
pub const MAX_TITLE_ROWS: usize = 30;

/// The accepted headers of a column, in order of precedence. The first is the canonical name.
pub type HeaderAliases = &'static [&'static str];

pub struct TableRow<const N: usize> {
    pub line: u64,
    /// One entry per requested column. `None` where the cell is empty or the table lacks the column.
    pub cells: [Option<String>; N],
    /// An error message, if the row is malformed.
    pub error: Option<String>,
}

pub fn parse_records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    // Parsing cannot fail: the input is a string, and rows may have any length.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

pub fn find_columns(header: &StringRecord, names: &[&str]) -> Vec<usize> {
    let normalise = |cell: &str| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut by_name = names
        .iter()
        .map(|name| header.iter().positions(|cell| normalise(cell) == normalise(name)).collect_vec());
    by_name.find(|columns| !columns.is_empty()).unwrap_or_default()
}

/// Whether this cell labels a spreadsheet's sum of the rows above.
pub fn is_total(cell: &str) -> bool {
    ["total", "totals", "average"].iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// The delimiter and index of the row that has `columns[0]` and the most other columns; the first on a tie.
fn find_header(text: &str, columns: &[HeaderAliases]) -> Option<(u8, usize)> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        let leading_rows = parse_records(text, delimiter).take(MAX_TITLE_ROWS).enumerate();
        leading_rows.filter(|(_, row)| !find_columns(row, columns[0]).is_empty()).map(move |(index, row)| {
            let missing_count = columns.iter().filter(|names| find_columns(&row, names).is_empty()).count();
            (missing_count, index, delimiter)
        })
    });
    candidates
        .min_by_key(|&(missing_count, index, _)| (missing_count, index))
        .map(|(_, index, delimiter)| (delimiter, index))
}

/// Reads the rows below the header, except empty rows, totals and repeated headers. `columns[0]`
/// is required.
pub fn read_table<const N: usize>(
    path: &Path,
    columns: [HeaderAliases; N],
) -> Result<Vec<TableRow<N>>, TableError> {
    let (text, name) = (read_text(path)?, get_file_name(path));
    let (delimiter, header_index) = find_header(&text, &columns)
        .ok_or_else(|| TableError::MissingHeader { name: name.clone(), column: columns[0][0] })?;
    let mut rows = parse_records(&text, delimiter).skip(header_index);
    let header = rows.next().unwrap_or_default();
    let find_position = |names: &HeaderAliases| {
        let to_duplicate_error = |_| TableError::DuplicateColumn { name: name.clone(), column: names[0] };
        find_columns(&header, names).into_iter().at_most_one().map_err(to_duplicate_error)
    };
    let positions: Vec<_> = columns.iter().map(find_position).try_collect()?;

    let parse_row = |row: StringRecord| {
        let (line, start) =
            row.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        if row.iter().any(|cell| cell.contains('\n')) && has_unterminated_quote(&text[start..], delimiter) {
            return Err(TableError::UnterminatedQuote { name: name.clone(), line });
        }
        let get_cell =
            |column: usize| row.get(positions[column]?).filter(|cell| !cell.is_empty()).map(str::to_owned);
        let error = row.iter().skip(header.len()).any(|cell| !cell.is_empty()).then(|| format!(
            "Line {line} has more cells than the header. Put quotation marks around a text that holds \"{}\".",
            char::from(delimiter).escape_default(),
        ));
        Ok(TableRow { line, cells: std::array::from_fn(get_cell), error })
    };
    let is_data = |row: &StringRecord| {
        // Only the key cell marks a totals row: in a row with a file name, "Total" may be the text to read.
        let key =
            positions[0].and_then(|index| row.get(index)).filter(|cell| !cell.is_empty()).unwrap_or(&row[0]);
        row.as_slice().contains(char::is_alphanumeric) && !is_total(key) && *row != header
    };
    rows.filter(is_data).map(parse_row).collect()
}

/// Whether the first row of `text` has a quoted cell that is not closed at a cell boundary. The CSV reader
/// would merge the following rows into such a cell.
fn has_unterminated_quote(text: &str, delimiter: u8) -> bool {
    let ends_cell = |byte: &u8| *byte == delimiter || *byte == b'\n';
    let mut bytes = text.trim_start_matches('\n').bytes().peekable();
    loop {
        if bytes.next_if_eq(&b'"').is_some() {
            loop {
                if !bytes.any(|byte| byte == b'"') {
                    return true;
                }
                if bytes.next_if_eq(&b'"').is_none() {
                    break;
                }
            }
            if bytes.peek().is_some_and(|byte| !ends_cell(byte)) {
                return true;
            }
        }
        if bytes.find(ends_cell) != Some(delimiter) {
            return false;
        }
    }
}
