//! The exports of `accentor batch`.

use std::{
    cell::LazyCell,
    error::Error,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{CommandError, CommandResult};
use crate::{
    import::RecordingSource,
    report::{self, ExportFormat, OverwriteError, RecordingExportKind, ReservedPaths},
    review::ScoredRecording,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Exports")]
pub(super) struct ExportOptions {
    /// A table of the results, for spreadsheets
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// A report on the whole class
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// All the results as one JSON array
    #[arg(long, value_name = "FILE")]
    json_file: Option<PathBuf>,
    /// A report with its sound for each recording
    #[arg(long, value_name = "FOLDER")]
    reports: Option<PathBuf>,
    /// A Praat TextGrid and a WAV for each recording
    #[arg(long, value_name = "FOLDER")]
    textgrids: Option<PathBuf>,
    /// Replace a CSV, HTML or JSON file that Accentor did not make. An input is never replaced
    #[arg(long)]
    force: bool,
}

type Renderer = fn(&str, &[ScoredRecording]) -> Vec<u8>;

impl ExportOptions {
    pub fn is_empty(&self) -> bool {
        self.list_files().next().is_none() && self.reports.is_none() && self.textgrids.is_none()
    }

    /// The exports that hold the whole batch.
    fn list_files(&self) -> impl Iterator<Item = (&Path, ExportFormat, Renderer)> {
        let files: [(_, _, Renderer); 3] = [
            (&self.csv, ExportFormat::Csv, |_, readings| report::render_csv(readings, &[])),
            (&self.html, ExportFormat::Html, |title, readings| {
                report::render_class_page(title, "Class report", readings, &[]).into_bytes()
            }),
            (&self.json_file, ExportFormat::Json, |_, readings| report::to_json_array(readings).into_bytes()),
        ];
        files.into_iter().filter_map(|(path, format, render)| Some((path.as_deref()?, format, render)))
    }

    fn check_replaceable(&self, path: &Path, format: ExportFormat) -> Result<(), String> {
        match format.check_replaceable(path) {
            Err(OverwriteError::NotAnExport(_)) if self.force => Ok(()),
            Err(error @ OverwriteError::NotAnExport(_)) => {
                Err(format!("{error} To replace it, add --force."))
            }
            result => result.map_err(|error| error.to_string()),
        }
    }
}

/// Writes every export that it can, and collects the errors of the rest.
pub(super) struct BatchExporter<'a> {
    options: &'a ExportOptions,
    title: &'a str,
    reserved_paths: ReservedPaths,
    readings: Vec<ScoredRecording>,
    errors: Vec<Box<dyn Error>>,
}

impl<'a> BatchExporter<'a> {
    /// Fails with a usage error if an export would replace one of `input_paths` or another protected file.
    pub fn new<'p>(
        options: &'a ExportOptions,
        title: &'a str,
        input_paths: impl IntoIterator<Item = &'p Path>,
    ) -> Result<Self, CommandError> {
        let mut reserved_paths = ReservedPaths::new(input_paths);
        for (path, format, _) in options.list_files() {
            reserved_paths.reserve_path(path).map_err(CommandError::usage)?;
            options.check_replaceable(path, format).map_err(CommandError::usage)?;
        }
        Ok(BatchExporter { options, title, reserved_paths, readings: Vec::new(), errors: Vec::new() })
    }

    /// The audio is decoded again, since results queued for output must not hold theirs in memory.
    pub fn add_reading(&mut self, reading: ScoredRecording, recording: Option<&RecordingSource>) {
        let audio =
            LazyCell::new(|| Some(recording?.decode(reading.assessment.channel).ok()?.into_audio(None)));
        let ExportOptions { reports, textgrids, .. } = self.options;
        for (kind, directory) in
            [(RecordingExportKind::Report, reports), (RecordingExportKind::TextGrid, textgrids)]
        {
            if let Some(directory) = directory
                && let Err(error) = report::write_recording_export(
                    kind,
                    directory,
                    self.title,
                    &reading,
                    audio.as_ref(),
                    &self.reserved_paths,
                )
            {
                self.errors.push(error.into());
            }
        }
        if self.options.list_files().next().is_some() {
            self.readings.push(reading);
        }
    }

    /// Writes the exports of the whole batch. The error names every export that failed, one a line.
    pub fn write_files(mut self) -> CommandResult {
        for (path, format, render) in self.options.list_files() {
            // The file may have appeared during the batch.
            if let Err(error) = self.options.check_replaceable(path, format) {
                self.errors.push(error.into());
            } else if let Err(error) = report::save_file(path, &render(self.title, &self.readings)) {
                self.errors.push(error.into());
            }
        }
        if self.errors.is_empty() { Ok(()) } else { Err(self.errors.iter().join("\nerror: ").into()) }
    }
}
