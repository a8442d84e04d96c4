//! Exports. Names and texts are escaped in every format, to prevent formula, markup and path injection.

mod csv;
mod files;
mod formatting;
mod html;
mod json;
mod overwrite;
#[cfg(test)]
mod snapshots;
#[cfg(test)]
mod tests;
mod textgrid;

pub use csv::render_csv;
pub use files::{RecordingExportKind, SaveError, sanitise_file_stem, save_file, write_recording_export};
pub use formatting::{describe_errors, format_rounded, format_score};
pub use html::{render_class_page, render_student_page};
pub use json::{to_json_array, to_json_line};
pub use overwrite::{ExportFormat, OverwriteError, ReservedPaths};
pub use textgrid::render_textgrid;
