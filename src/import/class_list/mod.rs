//! The students in a class list: typed, pasted from a spreadsheet, or saved by one.

#[cfg(test)]
mod tests;

use std::{collections::HashSet, sync::LazyLock};

use accentor_engine::table::{
    DELIMITERS, HeaderAliases, MAX_TITLE_ROWS, find_columns, is_total, parse_records,
};
use csv::StringRecord;
use itertools::Itertools;
use regex::Regex;

use super::{
    RosterEntry,
    dates::remove_dates,
    id_cells::{EMAIL, parse_id},
    roster::tokenise_name,
};

// Teachers of English often get their lists in another language.
const FULL_NAME_HEADERS: HeaderAliases = &[
    "full name",
    "student name",
    "pupil name",
    "display name",
    "name",
    "names",
    "student",
    "students",
    "pupil",
    "learner",
    "nom",
    "nombre",
    "nome",
    "姓名",
    "氏名",
    "이름",
];
const FIRST_NAME_HEADERS: HeaderAliases =
    &["first name", "given name", "forename", "student first name", "first", "prénom", "vorname"];
const LAST_NAME_HEADERS: HeaderAliases = &[
    "last name",
    "surname",
    "family name",
    "student last name",
    "last",
    "apellido",
    "apellidos",
    "apellido(s)",
    "cognome",
    "nachname",
    "nom de famille",
    "sobrenome",
];

/// The first that a list has is the student's ID. Canvas's "ID" is the one in its file names.
const IDS: HeaderAliases = &[
    "student id",
    "student number",
    "student no",
    "id number",
    "id",
    "user id",
    "sis user id",
    "org defined id",
    "pupil id",
    "learner id",
    "admission number",
    "admission no",
    "roll number",
    "roll no",
    "matriculation number",
    "matrikelnummer",
    "matricule",
    "matrícula",
    "学号",
    "学籍番号",
    "학번",
    "username",
    "login",
    "login id",
    "sis login id",
];
/// In Moodle's grading worksheet it holds "Participant 123", with the number of that assignment's download.
const IDENTIFIER: HeaderAliases = &["identifier"];
/// Rows of a Canvas gradebook that are not students.
const CANVAS_ROWS: [&str; 3] = ["Points Possible", "Student, Test", "Test Student"];
/// In a list without a header, a shorter number is a line number or a mark.
const MIN_ID_DIGITS: usize = 3;

/// One student a line. Under a header only the columns of names and IDs count, and what stands above it is a
/// title.
pub fn parse_class_list(list: &str) -> Vec<RosterEntry> {
    let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut leading_rows = parse_records(list, delimiter).take(MAX_TITLE_ROWS).enumerate();
        leading_rows
            .find(|(_, row)| !Columns::new(row).name.is_empty())
            .map(|(index, header)| (delimiter, index, header))
    });
    let count_non_empty = |row: &StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
    let mut entries = match headers.max_by_key(|(_, _, header)| count_non_empty(header)) {
        None => {
            let lines = list.lines().filter(|line| !is_header_without_names(line));
            lines.unique_by(|line| normalise_row(line)).map(parse_line).collect_vec()
        }
        Some((delimiter, index, header)) => {
            let columns = Columns::new(&header);
            let parse_row = |row: StringRecord| {
                if count_non_empty(&header) == 1 {
                    parse_line(&row.iter().join("\t"))
                } else {
                    columns.parse_row(&row)
                }
            };
            let rows = parse_records(list, delimiter).skip(index).filter(|row| *row != header);
            rows.unique_by(|row| normalise_row(&row.iter().join("\t"))).map(parse_row).collect()
        }
    };
    entries.retain(|entry| is_student_name(&entry.name));
    // A value that different students share, such as a year of birth, is not an ID.
    let owners_by_id = entries.iter().flat_map(|entry| entry.other_ids.iter().map(move |id| (id, entry)));
    let is_shared =
        |owners: &Vec<&RosterEntry>| owners.iter().any(|owner| are_different_students(owners[0], owner));
    let shared_ids: HashSet<String> = (owners_by_id.into_group_map().into_iter())
        .filter_map(|(id, owners)| is_shared(&owners).then(|| id.clone()))
        .collect();
    for entry in &mut entries {
        let mut ids =
            std::mem::take(&mut entry.other_ids).into_iter().filter(|id| !shared_ids.contains(id)).unique();
        (entry.id, entry.other_ids) = (ids.next(), ids.collect());
    }
    // Rows that differ in any cell are different students, unless an ID or the name and email are equal.
    let mut keys = HashSet::new();
    entries.retain(|entry| {
        let email_key = entry.email.as_ref().map(|email| format!("{} {email}", entry.name).to_lowercase());
        entry.id.clone().or(email_key).is_none_or(|key| keys.insert(key))
    });
    entries
}

/// Whether `line` is the header of a list that has only IDs or email addresses.
fn is_header_without_names(line: &str) -> bool {
    let mut rows = DELIMITERS.into_iter().flat_map(|delimiter| parse_records(line, delimiter));
    rows.any(|row| [IDS, EMAIL].iter().any(|aliases| !find_columns(&row, aliases).is_empty()))
}

/// Equal for repeated rows.
fn normalise_row(row: &str) -> String {
    row.split_whitespace().join(" ").to_lowercase()
}

/// Whether the names differ, or the same number of ID cells hold different values.
fn are_different_students(a: &RosterEntry, b: &RosterEntry) -> bool {
    tokenise_name(&a.name) != tokenise_name(&b.name)
        || (a.other_ids.len() == b.other_ids.len() && a.other_ids != b.other_ids)
}

fn is_student_name(name: &str) -> bool {
    let without_dates = remove_dates(name);
    // A line such as "Printed on 5 January 2027" is a title or a footer. A plain number is a student's.
    let has_date = without_dates != name && !name.bytes().all(|byte| byte.is_ascii_digit());
    name.contains(char::is_alphanumeric)
        && !has_date
        && !is_total(name)
        && !CANVAS_ROWS.iter().any(|row| row.eq_ignore_ascii_case(name))
}

/// Indices into a header row.
struct Columns {
    name: Vec<usize>,
    ids: Vec<usize>,
    email: Option<usize>,
    identifier: Option<usize>,
}

impl Columns {
    fn new(header: &StringRecord) -> Self {
        let find_column = |names: &[&str]| find_columns(header, names).first().copied();
        let (mut name, identifier) = (find_name_columns(header), find_column(IDENTIFIER));
        if name.is_empty() {
            name.extend(identifier);
        }
        let ids = IDS.iter().filter_map(|&name| find_column(&[name])).collect();
        Columns { name, ids, email: find_column(EMAIL), identifier }
    }

    fn parse_row(&self, row: &StringRecord) -> RosterEntry {
        let get_id = |column: usize| parse_id(row.get(column)?);
        let identifier = self.identifier.and_then(get_id);
        let participant_number =
            identifier.as_ref().and_then(|cell| Some(cell.rsplit_once(' ')?.1.to_owned()));
        let identifier = identifier.filter(|_| participant_number.is_none());
        RosterEntry {
            other_ids: self.ids.iter().copied().filter_map(get_id).chain(identifier).collect(),
            email: self.email.and_then(get_id),
            submission_ids: participant_number.into_iter().collect(),
            ..RosterEntry::from(&self.name.iter().filter_map(|&column| row.get(column)).join(" ")[..])
        }
    }
}

fn find_name_columns(header: &StringRecord) -> Vec<usize> {
    let [full, first, last] = [FULL_NAME_HEADERS, FIRST_NAME_HEADERS, LAST_NAME_HEADERS]
        .map(|names| find_columns(header, names).first().copied());
    // If only a first-name or a last-name column exists, a "Name" column supplies the other part.
    let parts = if first.or(last).is_some() { [first.or(full), last.or(full)] } else { [full, None] };
    parts.into_iter().flatten().collect()
}

/// The cells are joined into the name, except for line numbers, dates, IDs and email addresses.
fn parse_line(line: &str) -> RosterEntry {
    static CELL_SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[\t;"]|,\b|^\s*([0-9]+[.)]|[-*•])\s"#).expect("the pattern is constant")
    });
    let is_id = |cell: &str| {
        cell.chars().filter(char::is_ascii_digit).count() >= MIN_ID_DIGITS
            && cell.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let is_date =
        |cell: &str| !cell.bytes().all(|byte| byte.is_ascii_digit()) && remove_dates(cell).trim().is_empty();
    let cells =
        CELL_SEPARATOR.split(line).map(|cell| cell.trim_matches([' ', ','])).filter(|cell| !is_date(cell));
    // A comma with a space after it is part of "Lopez, Ana", but not of "Ana Lopez, 4412".
    let split_cell = |cell| match str::split(cell, ", ").any(|part| is_id(part) || part.contains('@')) {
        true if remove_dates(cell) == cell => str::split(cell, ", ").collect(),
        _ => vec![cell],
    };
    let cells = cells.flat_map(split_cell).collect_vec();
    let is_name = |cell: &&&str| cell.contains(char::is_alphabetic) && !cell.contains('@') && !is_id(cell);
    let name = cells.iter().filter(is_name).join(" ");
    // Some classes identify students only by ID number or email address.
    if name.is_empty() {
        return RosterEntry::from(&cells.join(" ")[..]);
    }
    RosterEntry {
        other_ids: cells.iter().filter(|cell| is_id(cell)).map(|&cell| cell.to_owned()).collect(),
        email: cells.iter().find(|cell| cell.contains('@')).map(|&cell| cell.to_owned()),
        ..RosterEntry::from(&name[..])
    }
}
