//! `accentor setup`

use std::path::PathBuf;

use accentor_engine::{acoustic::Transcriber, parallel, scoring::Assessor, setup, tts::Synthesizer};

use super::{CommandError, CommandResult, progress};

#[derive(clap::Args)]
pub(super) struct SetupArguments {
    /// Also copy the downloads to a folder, for computers without a network
    #[arg(long, value_name = "FOLDER")]
    export: Option<PathBuf>,
    /// Take the downloads from such a folder
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

impl SetupArguments {
    pub fn run(self) -> CommandResult {
        if let Some(directory) = self.from {
            if !directory.is_dir() {
                return Err(CommandError::usage(format!("{} is not a folder.", directory.display())));
            }
            setup::set_offline_directory(directory);
        }
        setup::invalidate_cache_stamps();
        let progress = progress::create_download_progress();
        Assessor::load(&progress, parallel::get_core_count())?;
        Synthesizer::load(&progress)?;
        // Loading graphs that are already built does not verify the downloaded weights.
        setup::fetch_whisper(&progress)?;
        Transcriber::load(&progress, 1)?;
        if let Some(directory) = &self.export {
            setup::export_downloads(directory, &progress)?;
        }
        drop(progress);
        eprintln!(
            "Accentor is ready, and needs no internet from now on. Its downloads are in {}",
            setup::get_cache_directory().display()
        );
        if let Some(directory) = self.export {
            eprintln!(
                "Take {} to another computer, and name it in `accentor setup --from FOLDER`.",
                directory.display()
            );
        }
        Ok(())
    }
}
