//! `accentor score`

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    slice,
};

use accentor_engine::{
    scoring::{Grade, PhoneResult, WordResult, WordStatus},
    text::Notation,
};
use clap::builder::styling::{AnsiColor, Style};
use itertools::Itertools;

use super::{
    CommandResult,
    batch_scorer::{BatchScorer, print_warnings},
    options::{ReferenceOptions, ScoringOptions},
};
use crate::{
    coach::select_advice,
    import::RecordingSource,
    report::{describe_errors, format_score, to_json_line},
    review::{ScoreKind, ScoredRecording},
};

#[derive(clap::Args)]
pub(super) struct ScoreArguments {
    /// A recording in any usual format, or a learner's hand-in file
    audio: PathBuf,
    #[command(flatten)]
    options: ScoringOptions,
    #[command(flatten)]
    reference_options: ReferenceOptions,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ScoreArguments {
    pub fn run(self) -> CommandResult {
        let recording = RecordingSource::from_file(&self.audio);
        let recordings = slice::from_ref(&recording);
        let scorer = BatchScorer::new(&self.options, recordings)?
            .with_reference(&self.reference_options, recordings)?;
        let (scored, _) = scorer.score_recording(&recording);
        print_warnings(&scored);
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", to_json_line(&scored))?;
        } else if scored.assessment.scores.is_some() {
            let use_colour =
                out.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            if self.options.free {
                writeln!(out, "Heard: {}\n", scored.assessment.text)?;
            }
            write_summary(&mut out, &scored, use_colour)?;
        }
        scored.assessment.message.map_or(Ok(()), |message| Err(format!("{}: {message}", scored.file).into()))
    }
}

fn write_summary(out: &mut impl Write, scored: &ScoredRecording, use_colour: bool) -> io::Result<()> {
    let (assessment, summary) = (&scored.assessment, scored.summarise());
    let scores = ScoreKind::ALL.map(|kind| format!("{} {}", kind.label(), format_score(&summary, kind)));
    writeln!(out, "{}", scores.join("   "))?;
    if let Some(distance) = scored.reference_distance {
        writeln!(out, "Distance from the model reading {distance:.2}")?;
    }
    writeln!(out)?;
    let width = assessment.words.iter().map(|word| word.text.chars().count()).max().unwrap_or(0);
    for word in &assessment.words {
        let score =
            word.score.filter(|_| !word.audio_missing).map_or(String::new(), |score| format!("{score:.0}"));
        writeln!(out, "  {:width$}  {score:>3}  {}", word.text, format_word_phones(word, use_colour))?;
    }
    if assessment.iter_read_phones().any(|phone| phone.grade != Grade::Good) {
        writeln!(out, "\n  (almost)  [not yet]")?;
    }
    for (advice, number) in select_advice(assessment, Notation::Ipa).iter().zip(1..) {
        writeln!(out, "\n{number}. {}\n   {}", advice.diagnosis, advice.remedy)?;
    }
    Ok(())
}

fn format_word_phones(word: &WordResult, use_colour: bool) -> String {
    let format_phone = |phone: &PhoneResult| {
        let (colour, open, close) = match phone.grade {
            Grade::Good => (AnsiColor::Green, "", ""),
            Grade::Accented => (AnsiColor::Yellow, "(", ")"),
            Grade::Wrong => (AnsiColor::Red, "[", "]"),
        };
        let style = if use_colour { colour.on_default() } else { Style::new() };
        format!("{style}{open}{}{close}{style:#}", phone.ipa)
    };
    match word.status {
        WordStatus::Omitted if word.audio_missing => "sound missing from the file".to_owned(),
        WordStatus::Omitted => "skipped".to_owned(),
        WordStatus::Inserted => if word.text.is_empty() { "extra speech" } else { "repeated" }.to_owned(),
        WordStatus::Read => {
            let notes = describe_errors(word)
                .chain(word.guessed.then(|| "pronunciation guessed".to_owned()))
                .join(", ");
            format!("{}   {notes}", word.phones.iter().map(format_phone).join(" ")).trim_end().to_owned()
        }
    }
}
