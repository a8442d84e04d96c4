//! A teacher's backup: the database and the pronunciations in one zip file. docs/backups.md gives the layout.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use accentor_engine::{
    setup::{Progress, write_atomically_with},
    text::UserDictionary,
};
use serde::{Deserialize, Serialize};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{
    ArchiveError, DATABASE_FILE_NAME, Learner, RestoreReport, Store, StoreError,
    archive::{self, ArchiveReader, VersionHeader},
    directory::ScratchDirectory,
    integrity, merge,
};

pub const BACKUP_EXTENSION: &str = "accentor-backup";
/// The version of the container. The database has its own schema version.
const FORMAT_VERSION: u32 = 1;
pub(super) const MANIFEST_NAME: &str = "backup.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    pronunciations: UserDictionary,
}

/// A backup that has been extracted, checked and migrated, and is ready for [`Store::restore_backup`].
pub struct Backup {
    store: Store,
    teacher: Option<Learner>,
    pronunciations: UserDictionary,
    /// After `store`, so that it is dropped last.
    _directory: ScratchDirectory,
}

impl Backup {
    /// Whether `teacher` must give the backup's PIN, as it protects a profile other than theirs.
    pub fn needs_pin(&self, teacher: &Learner) -> bool {
        self.teacher.as_ref().is_some_and(|owner| owner.has_pin() && owner.identity != teacher.identity)
    }

    pub fn verify_pin(&self, pin: &str) -> bool {
        self.teacher.as_ref().is_none_or(|owner| owner.verify_pin(pin))
    }
}

impl Store {
    /// Blocks every other use of the store until it returns. `path` appears only once it is complete.
    pub fn write_backup(
        &self,
        teacher: &Learner,
        path: &Path,
        progress: &Progress,
    ) -> Result<(), ArchiveError> {
        self.require_teacher(teacher)?;
        self.require_export_path(path)?;
        let pronunciations = UserDictionary::load(self.directory()).map_err(io::Error::other)?;
        let manifest = serde_json::to_vec_pretty(&Manifest { format: FORMAT_VERSION, pronunciations });
        let manifest = manifest.map_err(io::Error::from)?;
        let write_zip = |file: &File| -> Result<(), ArchiveError> {
            let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            let mut zip = ZipWriter::new(BufWriter::new(file));
            zip.start_file(MANIFEST_NAME, options)?;
            zip.write_all(&manifest)?;
            zip.start_file(DATABASE_FILE_NAME, options.large_file(true))?;
            let mut database = File::open(self.directory().join(DATABASE_FILE_NAME))?;
            progress.begin_stage("Writing the backup", database.metadata()?.len());
            copy_with_progress(&mut database, &mut zip, progress, ArchiveError::Io)?;
            Ok(zip.finish()?.flush()?)
        };
        progress.begin_stage("Checking saved work", 0);
        // The file is consistent while the connection is held outside a transaction.
        self.with_connection(|db| {
            integrity::check_database(db)?;
            Ok(write_atomically_with(path, write_zip))
        })?
    }

    /// Extracts the backup at `path` into the data directory, without changing this store.
    pub fn open_backup(&self, path: &Path, progress: &Progress) -> Result<Backup, ArchiveError> {
        let as_backup_error = |error| match error {
            ArchiveError::Malformed(cause) | ArchiveError::Store(StoreError::Corrupt(cause)) => {
                ArchiveError::MalformedBackup(cause)
            }
            ArchiveError::Store(StoreError::UnsupportedVersion(version)) => {
                ArchiveError::UnsupportedVersion(version)
            }
            other => other,
        };
        self.extract_backup(path, progress).map_err(as_backup_error)
    }

    fn extract_backup(&self, path: &Path, progress: &Progress) -> Result<Backup, ArchiveError> {
        let mut reader = ArchiveReader::open(path)?;
        if reader.contains(archive::MANIFEST_NAME) {
            let message =
                "This file holds one learner. To add it, switch learner and choose Import a learner.";
            return Err(StoreError::Validation(message.to_owned()).into());
        }
        let VersionHeader { format } = reader.read_json(MANIFEST_NAME)?;
        if format > FORMAT_VERSION {
            return Err(ArchiveError::UnsupportedVersion(format));
        }
        let Manifest { pronunciations, .. } = reader.read_json(MANIFEST_NAME)?;

        let directory = ScratchDirectory::create(self.directory())?;
        let mut entry = reader.0.by_name(DATABASE_FILE_NAME)?;
        if entry.compression() != CompressionMethod::Stored || entry.size() == 0 {
            return Err(archive::to_malformed_error(format!("{DATABASE_FILE_NAME} is compressed or empty")));
        }
        progress.begin_stage("Reading the backup", entry.size());
        let mut database = File::create(directory.path().join(DATABASE_FILE_NAME))?;
        copy_with_progress(&mut entry, &mut database, progress, archive::to_malformed_error)?;
        drop(database);

        progress.begin_stage("Checking the backup", 0);
        let store = Store::open(directory.path())?;
        let teacher = store.list_learners()?.into_iter().find(|learner| learner.is_teacher);
        Ok(Backup { store, teacher, pronunciations, _directory: directory })
    }

    /// Adds what this store lacks, in one transaction that blocks every other use of it. Replaces nothing.
    ///
    /// `pin` is checked if [`Backup::needs_pin`], and becomes the PIN of `teacher` if they have none.
    pub fn restore_backup(
        &self,
        backup: &Backup,
        teacher: &Learner,
        pin: &str,
        progress: &Progress,
    ) -> Result<RestoreReport, ArchiveError> {
        let teacher = self.require_teacher(teacher)?;
        let pin = backup.needs_pin(&teacher).then_some(pin);
        if pin.is_some_and(|pin| !backup.verify_pin(pin)) {
            return Err(StoreError::Validation("That is not the backup's PIN.".to_owned()).into());
        }
        // Fail before the transaction if the dictionary cannot be updated after it.
        UserDictionary::load(self.directory()).map_err(io::Error::other)?;
        let source = backup.store.lock_connection();
        let merged = self.with_transaction(|tx| merge::merge_database(&source, tx, &teacher, pin, progress));
        let mut report = merged.map_err(|error| match error {
            StoreError::Cancelled => ArchiveError::Cancelled,
            other => other.into(),
        })?;
        let add_missing_words = |dictionary: &mut UserDictionary| {
            let mut merged = backup.pronunciations.clone();
            merged.merge(dictionary);
            report.pronunciation_count = merged.words().count() - dictionary.words().count();
            *dictionary = merged;
        };
        UserDictionary::update(self.directory(), add_missing_words).map_err(io::Error::other)?;
        Ok(report)
    }

    /// Returns the current state of `learner`.
    fn require_teacher(&self, learner: &Learner) -> Result<Learner, StoreError> {
        let create_error = || StoreError::Validation("Only the teacher can back up or restore.".to_owned());
        Some(self.load_learner(learner.id)?).filter(|current| current.is_teacher).ok_or_else(create_error)
    }
}

fn copy_with_progress(
    source: &mut impl Read,
    target: &mut impl Write,
    progress: &Progress,
    map_read_error: fn(io::Error) -> ArchiveError,
) -> Result<(), ArchiveError> {
    let mut buffer = vec![0; 1 << 20];
    while let byte_count @ 1.. = source.read(&mut buffer).map_err(map_read_error)? {
        target.write_all(&buffer[..byte_count])?;
        progress.advance(byte_count as u64);
        if progress.is_cancelled() {
            return Err(ArchiveError::Cancelled);
        }
    }
    Ok(())
}
