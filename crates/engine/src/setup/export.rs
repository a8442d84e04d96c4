//! Exports the downloads to a directory, for offline installation on another computer.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use super::{
    Progress, SetupError, cache::list_verified_downloads, map_file_error, runtime::export_runtime,
    write_atomically_with,
};

/// Copies to `output_directory` ONNX Runtime, unless it is bundled, and every download verified since
/// [`invalidate_cache_stamps`](super::invalidate_cache_stamps).
pub fn export_downloads(output_directory: &Path, progress: &Progress) -> Result<(), SetupError> {
    fs::create_dir_all(output_directory).map_err(map_file_error(output_directory))?;
    progress.begin_stage("Exporting the downloads", 0);
    for path in list_verified_downloads() {
        let destination = output_directory.join(path.file_name().unwrap_or_default());
        write_atomically_with(&destination, |mut file| {
            io::copy(&mut File::open(&path)?, &mut file).map(drop)
        })
        .map_err(map_file_error(&destination))?;
    }
    export_runtime(output_directory, progress)
}
