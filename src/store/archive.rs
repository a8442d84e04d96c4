//! Exports and imports a learner as one zip file, for backup or transfer. docs/privacy.md gives the layout.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufReader, BufWriter, Read, Write},
    path::Path,
};

use accentor_engine::{
    audio::{Audio, decode_wav, encode_wav},
    scoring::{Assessment, Settings},
    setup::{Progress, write_atomically_with},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use super::{Attempt, DATABASE_FILE_NAME, Learner, ScoringConditions, Store, StoreError, backup, learner};

pub const LEARNER_EXTENSION: &str = "accentor-learner";
const FORMAT_VERSION: u32 = 1;
pub(super) const MANIFEST_NAME: &str = "learner.json";
/// Twice the size of a recording of the maximum duration.
const MAX_ENTRY_BYTES: u64 = 128 << 20;
/// Attempts are imported in transactions of about this many samples.
const BATCH_SAMPLES: usize = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("This is not a learner exported from Accentor, or the file is damaged: {0}")]
    Malformed(String),
    #[error("This is not a backup from Accentor, or the file is damaged: {0}")]
    MalformedBackup(String),
    #[error("This file was made by a newer Accentor (format {0}). Update Accentor to open it.")]
    UnsupportedVersion(u32),
    #[error("The file could not be read or written: {0}")]
    Io(#[from] io::Error),
    #[error("Cancelled.")]
    Cancelled,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<ZipError> for ArchiveError {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => ArchiveError::Io(error),
            other => to_malformed_error(other),
        }
    }
}

pub(super) fn to_malformed_error(cause: impl ToString) -> ArchiveError {
    ArchiveError::Malformed(cause.to_string())
}

#[derive(Deserialize)]
pub(super) struct VersionHeader {
    pub format: u32,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    identity: String,
    name: String,
    settings: Settings,
    attempts: usize,
    /// The text of each model reading.
    model_readings: Vec<String>,
    /// The title and text of each lesson.
    lessons: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct AttemptEntry {
    made_at: Timestamp,
    #[serde(flatten)]
    conditions: ScoringConditions,
    assessment: Assessment,
}

#[derive(Debug, PartialEq)]
pub struct ImportSummary {
    pub learner: Learner,
    pub new_attempt_count: usize,
}

fn format_entry_name(directory: &str, index: usize, extension: &str) -> String {
    format!("{directory}/{:05}.{extension}", index + 1)
}

fn advance_progress(progress: &Progress) -> Result<(), ArchiveError> {
    progress.advance(1);
    if progress.is_cancelled() { Err(ArchiveError::Cancelled) } else { Ok(()) }
}

impl Store {
    /// Writes `path` atomically.
    pub fn export_learner(
        &self,
        learner: &Learner,
        path: &Path,
        progress: &Progress,
    ) -> Result<(), ArchiveError> {
        self.require_export_path(path)?;
        write_atomically_with(path, |file| self.write_learner(learner, file, progress))
    }

    /// Refuses a `path` that is the database itself.
    pub(super) fn require_export_path(&self, path: &Path) -> Result<(), ArchiveError> {
        if path.canonicalize().ok() == Some(self.directory().join(DATABASE_FILE_NAME).canonicalize()?) {
            let message = "That file holds your saved work. Choose another name.";
            return Err(StoreError::Validation(message.to_owned()).into());
        }
        Ok(())
    }

    fn write_learner(&self, learner: &Learner, file: &File, progress: &Progress) -> Result<(), ArchiveError> {
        let (history, lessons) = (self.load_history(learner.id)?, self.list_received_lessons(learner.id)?);
        let manifest = Manifest {
            format: FORMAT_VERSION,
            identity: learner.identity.clone(),
            name: learner.name.clone(),
            settings: learner.settings,
            attempts: history.len(),
            model_readings: self.list_model_reading_texts(learner.id)?,
            lessons: lessons.iter().map(|lesson| (lesson.title.clone(), lesson.text.clone())).collect(),
        };
        let mut zip = ZipWriter::new(BufWriter::new(file));
        let mut add_entry = |name: &str, bytes: &[u8]| -> Result<(), ArchiveError> {
            // WAV audio compresses poorly, so it is stored uncompressed.
            let method =
                if name.ends_with("json") { CompressionMethod::Deflated } else { CompressionMethod::Stored };
            zip.start_file(name, SimpleFileOptions::default().compression_method(method))?;
            Ok(zip.write_all(bytes)?)
        };
        add_entry(MANIFEST_NAME, &serde_json::to_vec_pretty(&manifest).map_err(io::Error::from)?)?;
        progress.begin_stage("Writing recordings", history.len() as u64);
        for (index, summary) in history.iter().enumerate() {
            let Attempt { made_at, conditions, assessment, audio } = self.load_attempt(summary.id)?;
            let json = serde_json::to_vec(&AttemptEntry { made_at, conditions, assessment })
                .map_err(io::Error::from)?;
            add_entry(&format_entry_name("attempts", index, "json"), &json)?;
            add_entry(&format_entry_name("attempts", index, "wav"), &encode_wav(&audio))?;
            advance_progress(progress)?;
        }
        for (index, text) in manifest.model_readings.iter().enumerate() {
            let audio = self.load_model_reading(learner.id, text)?.ok_or(StoreError::NotFound)?;
            add_entry(&format_entry_name("model-readings", index, "wav"), &encode_wav(&audio))?;
        }
        for (index, lesson) in lessons.iter().enumerate() {
            add_entry(&format_entry_name("lessons", index, "lesson"), &self.load_lesson_file(lesson.id)?)?;
        }
        Ok(zip.finish()?.flush()?)
    }

    /// Idempotent: adds only what the store lacks, so a repeated or resumed import creates no duplicates.
    pub fn import_learner(&self, path: &Path, progress: &Progress) -> Result<ImportSummary, ArchiveError> {
        let mut archive = ArchiveReader::open(path)?;
        if archive.contains(backup::MANIFEST_NAME) {
            let message = "This is a teacher's backup. In Settings, choose Teacher, then Restore.";
            return Err(StoreError::Validation(message.to_owned()).into());
        }
        let VersionHeader { format } = archive.read_json(MANIFEST_NAME)?;
        if format > FORMAT_VERSION {
            return Err(ArchiveError::UnsupportedVersion(format));
        }
        let manifest: Manifest = archive.read_json(MANIFEST_NAME)?;
        let learner = self.find_or_add_learner(&manifest)?;
        let existing_attempts: HashSet<_> = self
            .load_history(learner.id)?
            .into_iter()
            .map(|summary| (summary.made_at, summary.text))
            .collect();

        progress.begin_stage("Reading recordings", manifest.attempts as u64);
        let (mut batch, mut new_attempt_count) = (Vec::new(), 0);
        for index in 0..manifest.attempts {
            let AttemptEntry { made_at, conditions, assessment } =
                archive.read_json(&format_entry_name("attempts", index, "json"))?;
            if !existing_attempts.contains(&(made_at, assessment.text.clone())) {
                let audio = archive.read_audio(&format_entry_name("attempts", index, "wav"))?;
                batch.push(Attempt { made_at, conditions, assessment, audio });
                new_attempt_count += 1;
            }
            if batch.iter().map(|attempt| attempt.audio.samples.len()).sum::<usize>() > BATCH_SAMPLES {
                self.save_attempts(learner.id, &std::mem::take(&mut batch))?;
            }
            advance_progress(progress)?;
        }
        self.save_attempts(learner.id, &batch)?;

        let (existing_readings, existing_lessons) =
            (self.list_model_reading_texts(learner.id)?, self.list_received_lessons(learner.id)?);
        for (index, text) in
            manifest.model_readings.iter().enumerate().filter(|(_, text)| !existing_readings.contains(text))
        {
            let audio = archive.read_audio(&format_entry_name("model-readings", index, "wav"))?;
            self.set_model_reading(learner.id, text, Some(&audio))?;
        }
        for (index, (title, text)) in manifest.lessons.iter().enumerate().rev() {
            if !existing_lessons.iter().any(|existing| existing.title == *title && existing.text == *text) {
                self.save_lesson(
                    learner.id,
                    title,
                    text,
                    &archive.read_bytes(&format_entry_name("lessons", index, "lesson"))?,
                )?;
            }
        }
        Ok(ImportSummary { learner, new_attempt_count })
    }

    /// Matches by identity. A new learner whose name is in use gets a numeric suffix, and an unused default
    /// profile is removed.
    fn find_or_add_learner(&self, manifest: &Manifest) -> Result<Learner, StoreError> {
        self.with_transaction(|tx| {
            if let Some(existing) = learner::find_by_identity(tx, &manifest.identity)? {
                return Ok(existing);
            }
            learner::remove_unused_default_learner(tx)?;
            learner::insert_numbered(tx, &manifest.identity, &manifest.name, manifest.settings)
        })
    }
}

/// Entries are read by names made here, so the archive cannot choose a path on the disk.
pub(super) struct ArchiveReader(pub ZipArchive<BufReader<File>>);

impl ArchiveReader {
    pub fn open(path: &Path) -> Result<Self, ArchiveError> {
        Ok(ArchiveReader(ZipArchive::new(BufReader::new(File::open(path)?))?))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    fn read_bytes(&mut self, name: &str) -> Result<Vec<u8>, ArchiveError> {
        let entry = self.0.by_name(name).map_err(|_| to_malformed_error(format!("it has no {name}")))?;
        let mut bytes = Vec::new();
        entry
            .take(MAX_ENTRY_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| to_malformed_error(format!("{name}: {error}")))?;
        if bytes.len() as u64 > MAX_ENTRY_BYTES {
            return Err(to_malformed_error(format!("{name} is larger than {} MB", MAX_ENTRY_BYTES >> 20)));
        }
        Ok(bytes)
    }

    pub fn read_json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, ArchiveError> {
        serde_json::from_slice(&self.read_bytes(name)?)
            .map_err(|error| to_malformed_error(format!("{name}: {error}")))
    }

    fn read_audio(&mut self, name: &str) -> Result<Audio, ArchiveError> {
        decode_wav(&self.read_bytes(name)?).map_err(|error| to_malformed_error(format!("{name}: {error}")))
    }
}
