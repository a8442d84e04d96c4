//! `accentor batch`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use accentor_engine::{scoring::Status, setup, text::UserDictionary};
use itertools::chain;

use super::{
    CommandResult,
    batch_scorer::{BatchScorer, discover_recordings, ensure_all_scored},
    exports::{BatchExporter, ExportOptions},
    options::{ReferenceOptions, ScoringOptions},
};
use crate::{
    import::RecordingSource,
    report,
    review::{ScoreKind, ScoredRecording},
};

#[derive(clap::Args)]
pub(super) struct BatchArguments {
    /// A folder or zip of recordings, or a table (CSV or TSV) with the columns file, text and student
    source: PathBuf,
    #[command(flatten)]
    options: ScoringOptions,
    #[command(flatten)]
    reference_options: ReferenceOptions,
    /// Print one JSON result a line, in input order
    #[arg(long)]
    jsonl: bool,
    #[command(flatten)]
    exports: ExportOptions,
}

impl BatchArguments {
    pub fn run(self) -> CommandResult {
        let recordings = discover_recordings(&self.source)?;
        let title = self.source.file_stem().unwrap_or_default().to_string_lossy();
        let dictionary_path = UserDictionary::get_path(&setup::get_data_directory());
        let input_paths = chain!(
            [&self.source, &dictionary_path],
            &self.options.text.text_file,
            &self.reference_options.reference
        )
        .map(PathBuf::as_path)
        .chain(recordings.iter().flat_map(RecordingSource::list_input_paths));
        let mut exporter = BatchExporter::new(&self.exports, &title, input_paths)?;
        let scorer = BatchScorer::new(&self.options, &recordings)?
            .with_reference(&self.reference_options, &recordings)?;
        let mut stdout = io::stdout().lock();
        // The exports are still written if standard output fails, as it does in a pipe to `head`.
        let mut stdout_result = Ok(());
        let mut print_line = |line: String| {
            let result = writeln!(stdout, "{line}");
            if self.exports.is_empty() {
                return result;
            }
            if stdout_result.is_ok() {
                stdout_result = result;
            }
            Ok(())
        };
        if !self.jsonl {
            print_line(format!("{}  WCPM  File", ScoreKind::ALL.map(ScoreKind::label).join("  ")))?;
        }
        let (mut unscored_count, mut remaining_recordings) = (0, recordings.iter());
        scorer.score_all(
            &recordings,
            |scored, _| scored,
            |scored| {
                print_line(if self.jsonl { report::to_json_line(&scored) } else { format_row(&scored) })?;
                unscored_count += usize::from(scored.assessment.status != Status::Scored);
                exporter.add_reading(scored, remaining_recordings.next());
                Ok(())
            },
        )?;
        exporter.write_files()?;
        stdout_result?;
        ensure_all_scored(unscored_count, recordings.len())
    }
}

fn format_row(scored: &ScoredRecording) -> String {
    let summary = scored.summarise();
    let format_cell = |title: &str, value: String| format!("{value:>0$}", title.len());
    let scores =
        ScoreKind::ALL.map(|kind| format_cell(kind.label(), report::format_score(&summary, kind))).join("  ");
    let rate = format_cell("WCPM", report::format_rounded(summary.words_correct_per_minute));
    let problem = summary.problem.map_or(String::new(), |problem| format!(": {problem}"));
    format!("{scores}  {rate}  {}{problem}", scored.file).replace(char::is_control, " ")
}
