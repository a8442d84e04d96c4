//! Self-contained, printable HTML reports that make no network requests. maud escapes every interpolated
//! value.

mod class;
mod student;
#[cfg(test)]
mod tests;

use accentor_engine::text::{Notation, StressedPhone};
use base64::{Engine, prelude::BASE64_STANDARD};
pub use class::render_class_page;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
pub use student::render_student_page;

use crate::review::ScoredRecording;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const RATE_LABEL: &str = "Words correct per minute";

/// Wraps `text` in `<bdi>`, so that right-to-left text does not reorder adjacent text.
fn isolate_text(text: &str) -> Markup {
    html! { bdi { (text) } }
}

fn join_markup(items: impl IntoIterator<Item = Markup>, separator: &str) -> Markup {
    html! {
        @for (index, item) in items.into_iter().enumerate() {
            @if index > 0 { (separator) }
            (item)
        }
    }
}

/// `report::overwrite` recognises an export by its doctype and by the start of its footer.
fn render_page(title: &str, subtitle: &str, body: Markup, results: &[ScoredRecording]) -> String {
    // A browser normalises line endings before it hashes the script.
    let script = SCRIPT.replace('\r', "");
    let policy = format!(
        "default-src 'none'; media-src data:; style-src 'unsafe-inline'; script-src 'sha256-{}'",
        BASE64_STANDARD.encode(Sha256::digest(&script))
    );
    let conditions = results.iter().filter(|scored| scored.assessment.scores.is_some()).map(|scored| {
        let (accent, strictness) =
            (scored.settings.accent, format!("{:?}", scored.settings.strictness).to_lowercase());
        format!(" {accent:?} English, {strictness} marking, models {}.", scored.model_version)
    });
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (isolate_text(title)) }
                    p.muted { (isolate_text(subtitle)) }
                }
                (body)
                footer { "Made with Accentor. Scores run from 0 to 100." (conditions.unique().join("")) }
                script { (PreEscaped(script)) }
            }
        }
    };
    page.into_string()
}

fn format_phone_with_example(phone: impl Into<StressedPhone>) -> String {
    Notation::Ipa.format_with_example(phone)
}

fn render_note(label: &str, content: Markup) -> Markup {
    html! { p.note { b { (label) ":" } " " (content) } }
}

/// Each of `rows` holds its `<td>` elements: one for each of `text_headers`, then of `number_headers`.
fn render_table(
    class: &str,
    text_headers: &[&str],
    number_headers: &[&str],
    rows: impl Iterator<Item = Markup>,
) -> Markup {
    html! {
        table class=(class) {
            thead {
                tr {
                    @for header in text_headers { th { (header) } }
                    @for header in number_headers { th.number { (header) } }
                }
            }
            tbody { @for cells in rows { tr { (cells) } } }
        }
    }
}
