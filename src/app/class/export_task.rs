//! Renders and writes one export of an assignment. It runs on a worker thread.

use std::path::PathBuf;

use accentor_engine::{
    setup::Progress,
    text::{Transcript, UserDictionary},
};
use itertools::Itertools;

use crate::{
    app::{files::FileDialogs, job::BoxError},
    import::Lesson,
    report::{self, ExportFormat, RecordingExportKind, ReservedPaths},
    review::ScoredRecording,
    store::{
        Store,
        class::{Assignment, Class, SubmissionId, get_name_sort_key},
    },
};

#[derive(Clone, Copy)]
pub enum ExportKind {
    Csv,
    ClassReport,
    Json,
    Directory(RecordingExportKind),
    StudentReport(SubmissionId),
    Lesson,
}

pub struct ExportTask {
    pub store: Store,
    pub dictionary: UserDictionary,
    /// Reloaded from the store, since the displayed copy may lag behind an import.
    pub class: Class,
    pub assignment: Assignment,
}

impl ExportTask {
    pub fn run(
        &self,
        kind: ExportKind,
        file_dialogs: &dyn FileDialogs,
        progress: &Progress,
    ) -> Result<PathBuf, BoxError> {
        let title = &self.assignment.title;
        let (stem, absent) =
            (format!("{} {title}", self.class.name), self.class.list_absent_names(self.assignment.id));
        let (stem, format, bytes) = match kind {
            ExportKind::Csv => {
                (stem, ExportFormat::Csv, report::render_csv(&self.load_recordings(progress)?, &absent))
            }
            ExportKind::Json => (
                stem,
                ExportFormat::Json,
                report::to_json_array(&self.load_recordings(progress)?).into_bytes(),
            ),
            ExportKind::ClassReport => (
                stem,
                ExportFormat::Html,
                report::render_class_page(title, &self.class.name, &self.load_recordings(progress)?, &absent)
                    .into_bytes(),
            ),
            ExportKind::StudentReport(id) => {
                let (recording, audio) =
                    (self.store.load_scored_recording(id)?, self.store.load_submission_audio(id)?);
                (
                    format!("{} {title}", recording.title()),
                    ExportFormat::Html,
                    report::render_student_page(title, &recording, audio.as_ref()).into_bytes(),
                )
            }
            ExportKind::Lesson => (title.clone(), ExportFormat::Lesson, self.build_lesson()?.to_bytes()),
            ExportKind::Directory(file_kind) => {
                let extension =
                    if file_kind == RecordingExportKind::Report { "reports" } else { "textgrids" };
                let (submission_ids, directory) = (
                    self.get_counted_submissions()?,
                    file_dialogs.pick_save_path(&stem, extension, progress)?,
                );
                let results = self.map_submissions(&submission_ids, progress, |id, recording| {
                    let audio = self.store.load_submission_audio(id)?;
                    Ok(report::write_recording_export(
                        file_kind,
                        &directory,
                        title,
                        &recording,
                        audio.as_ref(),
                        &ReservedPaths::default(),
                    ))
                })?;
                let errors = results.into_iter().filter_map(Result::err).collect_vec();
                if errors.is_empty() {
                    return Ok(directory);
                }
                let summary = format!("{} of {} could not be saved.", errors.len(), submission_ids.len());
                return Err(format!("{summary}\n{}", errors.iter().take(3).join("\n")).into());
            }
        };
        let path = file_dialogs.pick_save_path(&stem, format.extension(), progress)?;
        format.check_replaceable(&path)?;
        report::save_file(&path, &bytes)?;
        Ok(path)
    }

    /// Returns the submissions that count towards the results, sorted by name.
    fn get_counted_submissions(&self) -> Result<Vec<SubmissionId>, BoxError> {
        let submissions = self.class.iter_submissions(self.assignment.id);
        if submissions.clone().any(|submission| submission.is_pending) {
            return Err("Some recordings are still to be scored. Export when they are done.".into());
        }
        Ok(submissions
            .filter(|s| s.is_counted)
            .sorted_by_cached_key(|s| get_name_sort_key(s.title()))
            .map(|s| s.id)
            .collect())
    }

    fn map_submissions<T>(
        &self,
        submissions: &[SubmissionId],
        progress: &Progress,
        callback: impl Fn(SubmissionId, ScoredRecording) -> Result<T, BoxError>,
    ) -> Result<Vec<T>, BoxError> {
        progress.begin_stage(&self.assignment.title, submissions.len() as u64);
        let process_submission = |&id| {
            progress.advance(1);
            if progress.is_cancelled() {
                Err("The export was cancelled.".into())
            } else {
                callback(id, self.store.load_scored_recording(id)?)
            }
        };
        submissions.iter().map(process_submission).collect()
    }

    fn load_recordings(&self, progress: &Progress) -> Result<Vec<ScoredRecording>, BoxError> {
        self.map_submissions(&self.get_counted_submissions()?, progress, |_, recording| Ok(recording))
    }

    fn build_lesson(&self) -> Result<Lesson, BoxError> {
        let Assignment { id, title, text, settings, .. } = self.assignment.clone();
        let dictionary = self.dictionary.select_entries(&Transcript::parse_with_dictionary(
            &text,
            settings.accent,
            &self.dictionary,
        )?);
        Ok(Lesson {
            title,
            text,
            settings,
            dictionary,
            model_reading: self.store.load_assignment_reading(id)?,
        })
    }
}
