//! `accentor phones`

use std::io::{self, Write};

use accentor_engine::text::{Transcript, Word};
use itertools::Itertools;

use super::{CommandError, CommandResult, options::TextOptions};

pub(super) fn print_phones(options: &TextOptions) -> CommandResult {
    let text = options.load_text()?.ok_or(CommandError::usage(TextOptions::MISSING_TEXT_MESSAGE))?;
    let transcript = Transcript::parse_with_dictionary(&text, options.accent, &options.load_dictionary()?)?;
    let mut stdout = io::stdout().lock();
    for token in &transcript.tokens {
        writeln!(
            stdout,
            "{}",
            token.spoken_forms.iter().map(|words| words.iter().map(format_word).join(" ")).join("\n  or ")
        )?;
    }
    Ok(())
}

fn format_word(word: &Word) -> String {
    let variants = word.pronunciations.iter().map(|pronunciation| pronunciation.iter().join(" ")).join(" | ");
    format!("{}{{{variants}}}{}", word.text, if word.is_oov { " (guessed)" } else { "" })
}
