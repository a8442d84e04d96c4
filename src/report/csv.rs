//! CSV export, with one row per recording.

use std::sync::LazyLock;

use ::csv::{Terminator, WriterBuilder};
use accentor_engine::{scoring::Status, text::strip_inline_pronunciations};
use itertools::{Itertools, chain};
use regex::Regex;

use crate::{
    import::Identity,
    review::{AbsentStudent, ScoreKind, ScoredRecording},
};

const HEADER: [&str; 21] = [
    "student",
    "file",
    "status",
    "accent",
    "accuracy",
    "fluency",
    "prosody",
    "completeness",
    "words_correct_per_minute",
    "words_correct",
    "misread",
    "skipped",
    "extra",
    "seconds",
    "marked_by_teacher",
    "comment",
    "problem",
    "text",
    "student_id",
    "email",
    "submission_id",
];
/// Excel splits a row if a cell exceeds 32,767 UTF-16 code units.
const MAX_CELL_CHARACTERS: usize = 16_000;

/// `absent` names the students who handed nothing in.
pub fn render_csv(results: &[ScoredRecording], absent: &[AbsentStudent]) -> Vec<u8> {
    let absent = absent.iter().map(|student| {
        let leading_cells =
            [format_name(&student.name, &student.identity), String::new(), "not_handed_in".to_owned()];
        let ids = format_ids(&student.identity);
        leading_cells.into_iter().pad_using(HEADER.len() - ids.len(), |_| String::new()).chain(ids).collect()
    });
    // Without the byte-order mark, Excel reads accents and other scripts as the local code page.
    let mut writer =
        WriterBuilder::new().terminator(Terminator::CRLF).from_writer("\u{feff}".as_bytes().to_vec());
    for row in chain!([HEADER.map(str::to_owned).to_vec()], results.iter().map(build_row), absent) {
        writer.write_record(row).expect("all rows have the same length");
    }
    writer.into_inner().expect("flushing to a Vec cannot fail")
}

fn build_row(scored: &ScoredRecording) -> Vec<String> {
    let summary = scored.summarise();
    // Whole numbers read the same whether the decimal mark is a point or a comma.
    let format_integer = |value: Option<f32>| value.map_or(String::new(), |value| format!("{value:.0}"));
    let count =
        |count: usize| if summary.status == Status::Scored { count.to_string() } else { String::new() };
    let status = serde_json::json!(summary.status).as_str().unwrap_or_default().to_owned();
    let text = strip_inline_pronunciations(&scored.assessment.text);
    chain!(
        [
            format_name(scored.student.as_deref().unwrap_or_default(), &scored.identity),
            escape_cell(&scored.file),
            status
        ],
        ScoreKind::ALL.map(|kind| format_integer(summary.score(kind))),
        [format_integer(summary.words_correct_per_minute)],
        [summary.correct, summary.misread, summary.skipped, summary.extra].map(count),
        [format_integer(Some(summary.seconds)), if summary.is_marked { "yes" } else { "no" }.to_owned()],
        [scored.marks.comment.as_str(), &chain!(&summary.problem, &summary.warnings).join(" "), &text]
            .map(escape_cell),
        format_ids(&scored.identity),
    )
    .collect()
}

/// Where no ID or email address separates two students of one name, the label does.
fn format_name(name: &str, identity: &Identity) -> String {
    let has_id = identity.get_exported_id().is_some() || identity.email.is_some();
    escape_cell(identity.label.as_deref().filter(|_| !has_id).unwrap_or(name))
}

fn format_ids(identity: &Identity) -> [String; 3] {
    [identity.get_exported_id(), identity.email.as_deref(), identity.submission_id.as_deref()]
        .map(|id| escape_cell(id.unwrap_or_default()))
}

/// Whether a spreadsheet would convert `text` to a number, a currency amount, a date, a time or a boolean.
fn is_auto_converted(text: &str) -> bool {
    static VALUE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let months = "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june|july|\
                      august|september|october|november|december";
        Regex::new(&format!("(?i)^([-0-9/:.,%e $£€()]|[ap]m|{months})+$")).expect("the pattern is constant")
    });
    (VALUE_PATTERN.is_match(text) && text.contains(|c: char| c.is_ascii_digit()))
        || ["true", "false"].iter().any(|value| text.eq_ignore_ascii_case(value))
}

/// Prefixes an apostrophe to text that a spreadsheet would run as a formula or convert, such as 007 or 3-4.
fn escape_cell(text: &str) -> String {
    let text =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ");
    let text: String = text.chars().take(MAX_CELL_CHARACTERS).collect();
    let is_plain_number =
        text.len() < 12 && !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_auto_converted(&text) && !is_plain_number {
        return format!("'{text}");
    }
    // Where the list separator is a semicolon, Excel starts a new cell at each one.
    let is_formula = |part: &str| {
        part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    text.split(';').map(|part| if is_formula(part) { format!("'{part}") } else { part.to_owned() }).join(";")
}
