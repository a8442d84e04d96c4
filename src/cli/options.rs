//! Options that several commands share.

use std::path::PathBuf;

use accentor_engine::{
    scoring::{Settings, Strictness},
    setup::get_data_directory,
    text::{Accent, UserDictionary},
    text_file::read_text,
};

use super::CommandError;

#[derive(clap::Args)]
pub(super) struct TextOptions {
    /// The text that is read. ARPAbet in braces fixes a word's sounds: read{R EH1 D}
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// A file that holds the text
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    pub text_file: Option<PathBuf>,
    /// Which native forms are accepted; British adds to the American ones
    #[arg(long, value_enum, default_value_t)]
    pub accent: Accent,
}

impl TextOptions {
    pub const MISSING_TEXT_MESSAGE: &str =
        "There is no text to compare with. Give one with --text or --text-file.";

    pub fn load_text(&self) -> Result<Option<String>, CommandError> {
        match &self.text_file {
            Some(path) => Ok(Some(read_text(path).map_err(CommandError::usage)?.trim().to_owned())),
            None => Ok(self.text.clone()),
        }
    }

    /// Loads the pronunciations set in the app, so that the app and the command line give the same scores.
    pub fn load_dictionary(&self) -> Result<UserDictionary, CommandError> {
        Ok(UserDictionary::load(&get_data_directory())?)
    }
}

#[derive(clap::Args)]
pub(super) struct ScoringOptions {
    #[command(flatten)]
    pub text: TextOptions,
    /// There is no text: write down what is said, and score that
    #[arg(long, conflicts_with_all = ["text", "text_file"])]
    pub free: bool,
    /// How readily a sound is flagged
    #[arg(long, value_enum, default_value_t)]
    strictness: Strictness,
    /// The channel to score, when several hold speech: left, right or a number from 1
    #[arg(long, value_parser = parse_channel)]
    pub channel: Option<usize>,
}

#[derive(clap::Args)]
pub(super) struct ReferenceOptions {
    /// A model reading of the same text to compare with
    #[arg(long, value_name = "AUDIO", conflicts_with = "free")]
    pub reference: Option<PathBuf>,
    /// As --channel, for the model reading of --reference
    #[arg(long, value_name = "CHANNEL", requires = "reference", value_parser = parse_channel)]
    pub reference_channel: Option<usize>,
}

fn parse_channel(value: &str) -> Result<usize, &'static str> {
    match value.to_lowercase().as_str() {
        "left" => Ok(1),
        "right" => Ok(2),
        number => {
            number.parse().ok().filter(|&number| number > 0).ok_or("expected left, right or a number from 1")
        }
    }
}

impl ScoringOptions {
    pub fn to_settings(&self) -> Settings {
        Settings { accent: self.text.accent, strictness: self.strictness }
    }
}
