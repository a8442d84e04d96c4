//! Building a new store from whatever is readable in a damaged one, which is kept under another name.

mod layout;
mod pages;
mod record;
mod repair;
mod rows;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use accentor_engine::setup::Progress;
use rusqlite::Connection;

use self::{pages::DamagedFile, rows::RowCopier};
use super::{
    DATABASE_FILE_NAME, JOURNAL_NAME, SCHEMA_VERSION, Store, StoreError, connect,
    directory::{DirectoryLock, ScratchDirectory, map_directory_error},
    integrity, migrate,
};

#[derive(Debug)]
pub struct RescueReport {
    /// The number of each kind of thing in the new store, with its name for the user.
    pub saved: Vec<(&'static str, u32)>,
    /// One sentence for each kind of loss.
    pub losses: Vec<String>,
    /// The damaged file, byte for byte.
    pub damaged_file: PathBuf,
    /// Holds the recordings whose result is lost, as WAV files.
    pub recordings_directory: Option<PathBuf>,
}

impl Store {
    /// Replaces the database in `directory`. After an error or a cancellation it is still in place.
    pub fn rescue(directory: &Path, progress: &Progress) -> Result<RescueReport, StoreError> {
        let _lock = DirectoryLock::acquire(directory)?;
        let to_error = map_directory_error(directory);
        let mut file = DamagedFile::open(&directory.join(DATABASE_FILE_NAME)).map_err(to_error)?;
        file.scan_links(progress)?;
        let layout = layout::infer_layout(&file)?;

        let scratch = ScratchDirectory::create(directory).map_err(to_error)?;
        let recordings = scratch.path().join("recordings");
        let mut db = connect(scratch.path())?;
        migrate(&mut db, layout.version)?;
        db.pragma_update(None, "foreign_keys", false)?;
        let tx = db.transaction()?;
        let copier = RowCopier {
            file: &file,
            layout: &layout,
            target: &tx,
            recordings_directory: &recordings,
            progress,
        };
        let losses = repair::repair_rows(&tx, &copier.copy_rows()?)?;
        tx.commit()?;
        migrate(&mut db, SCHEMA_VERSION)?;
        let saved = count_contents(&db)?;
        // Windows cannot rename an open file.
        drop((db, file));

        let mut candidates = (1..).map(|number| directory.join(format!("accentor-damaged-{number}.db")));
        let get_recordings_path = |path: &Path| path.with_extension("recordings");
        let damaged_file = candidates
            .find(|path| !path.exists() && !get_recordings_path(path).exists())
            .expect("the range is unbounded");
        let recordings_directory = recordings.exists().then(|| get_recordings_path(&damaged_file));
        if let Some(target) = &recordings_directory {
            fs::rename(recordings, target).map_err(to_error)?;
        }
        replace_database(directory, &scratch.path().join(DATABASE_FILE_NAME), &damaged_file)
            .map_err(to_error)?;
        integrity::write_stamp(directory);
        Ok(RescueReport { saved, losses, damaged_file, recordings_directory })
    }
}

fn replace_database(directory: &Path, replacement: &Path, damaged_file: &Path) -> io::Result<()> {
    let database = directory.join(DATABASE_FILE_NAME);
    // With a hard link there is no moment without a database. FAT has no links.
    fs::hard_link(&database, damaged_file).or_else(|_| fs::rename(&database, damaged_file))?;
    // SQLite would apply the old journal to the new file.
    if directory.join(JOURNAL_NAME).exists() {
        fs::rename(directory.join(JOURNAL_NAME), damaged_file.with_extension("db-journal"))?;
    }
    fs::rename(replacement, database)?;
    _ = File::open(directory).and_then(|directory| directory.sync_all());
    Ok(())
}

fn count_contents(db: &Connection) -> Result<Vec<(&'static str, u32)>, StoreError> {
    let sources = [
        ("Profiles", "learners"),
        ("Readings", "attempts"),
        ("Classes", "classes"),
        ("Students' recordings", "submission_sounds"),
        ("Readings with your marks", "submissions WHERE marks NOT NULL"),
    ];
    let count_rows = |(name, source)| {
        Ok((name, db.query_row(&format!("SELECT count(*) FROM {source}"), [], |row| row.get(0))?))
    };
    sources.into_iter().map(count_rows).collect()
}
