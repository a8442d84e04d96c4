//! Field values for [`tracing`] events.
//!
//! Accentor's log file must hold no user data, so it omits messages and strings. It keeps an event's `name:`,
//! numbers, booleans, labels, and the variant of an error that is passed as `&dyn Error`.

use std::error::Error;

/// A string that is part of the program. It implements [`Error`] because that is the only kind of field value
/// whose type a subscriber can check.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Label(&'static str);

/// Converts `text` to a field value that the log file keeps.
pub fn to_label(text: &'static str) -> Box<dyn Error> {
    Box::new(Label(text))
}
