//! `accentor demo`

use accentor_engine::text::{Accent, Transcript};
use itertools::Itertools;

use super::{CommandError, CommandResult};
use crate::{
    app::{DEMO_SENTENCES, DemoOptions, run_demo},
    device::{Device, Direction},
};

/// More words would not fit on the screen at the demo's font size.
const MAX_WORDS: usize = 25;

#[derive(clap::Args)]
pub(super) struct DemoArguments {
    /// A sentence for visitors to read, in place of the built-in ones; may be given several times
    #[arg(long, value_name = "TEXT", default_values = DEMO_SENTENCES, hide_default_value = true)]
    text: Vec<String>,
    /// Part of the name of the microphone to use, in place of the computer's usual one
    #[arg(long, value_name = "NAME")]
    microphone: Option<String>,
    /// Forget a visitor's reading after this long with no key pressed
    #[arg(long, value_name = "SECONDS", default_value_t = 45, value_parser = clap::value_parser!(u16).range(10..))]
    idle: u16,
    /// Open a window instead of filling the screen
    #[arg(long)]
    windowed: bool,
}

impl DemoArguments {
    pub(super) fn run(self) -> CommandResult {
        let options = DemoOptions {
            transcripts: self.text.iter().map(|text| parse_sentence(text)).try_collect()?,
            microphone: self.microphone.as_deref().map(find_microphone).transpose()?,
            idle_timeout_seconds: self.idle.into(),
        };
        Ok(run_demo(options, !self.windowed)?)
    }
}

fn parse_sentence(text: &str) -> Result<Transcript, CommandError> {
    let transcript = Transcript::parse(text, Accent::American).map_err(CommandError::usage)?;
    match transcript.iter_primary_words().count() {
        ..=MAX_WORDS => Ok(transcript),
        words => {
            Err(CommandError::usage(format!("a text has {words} words, and the screen holds {MAX_WORDS}")))
        }
    }
}

fn find_microphone(name: &str) -> Result<Device, CommandError> {
    let devices = Direction::Microphone.list_devices();
    let matching = devices.iter().find(|device| device.name.to_lowercase().contains(&name.to_lowercase()));
    matching.cloned().ok_or_else(|| {
        let names = devices.iter().map(|device| format!("\n  {}", device.name)).join("");
        CommandError::usage(format!(
            "no microphone is called \"{name}\"; this computer has {}{names}",
            devices.len()
        ))
    })
}
