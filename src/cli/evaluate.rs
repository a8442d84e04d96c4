//! `accentor evaluate`.

use accentor_train::evaluate::{self, EvaluationHarness};

use super::CommandResult;
use crate::coach::get_material;

#[derive(clap::Args)]
pub struct EvaluateArguments {
    /// What to measure
    #[arg(value_enum, default_value = "experts")]
    figures: Vec<Evaluation>,
    #[command(flatten)]
    harness: EvaluationHarness,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Evaluation {
    /// Agreement with the experts of speechocean762
    Experts,
    /// False alarms on native speech, and faults planted in its text
    Natives,
    /// Faults spoken by a synthetic voice that training has not heard
    Voice,
    /// Single words by natives, against their own text and their minimal pair's
    MinimalPairs,
    /// US natives and learners of the Speech Accent Archive
    Archive,
    /// The same readings through worse microphones, rooms and codecs
    Robustness,
    /// Omitted and inserted words, and other sentences
    Miscues,
    /// Words that are found in the wrong line of a passage
    Passages,
    /// Learners scored from their transcripts, against their true text
    FreeSpeech,
    /// The phone distances of natives and learners
    Heatmap,
    /// Mergers planted with the model voice
    Mergers,
    /// `reference_distance`, with a US native's reading as the model
    ModelReading,
    /// Trains and compares native models with 40 to 2,800 latent symbols, and the three lexical models
    LexicalModels,
    /// The speaker-level grade, first language and country
    Speakers,
    /// Base features, phone distances and both, in a network for grade, first language and country
    PhoneDistances,
}

impl EvaluateArguments {
    pub(super) fn run(self) -> CommandResult {
        for evaluation in self.figures {
            println!("\n## {evaluation:?}\n");
            let report = match evaluation {
                Evaluation::Experts => evaluate::experts::report_expert_agreement,
                Evaluation::Natives => evaluate::natives::report_natives,
                Evaluation::Voice => evaluate::synthetic_errors::report_synthetic_errors,
                Evaluation::MinimalPairs => evaluate::minimal_pairs::report_minimal_pairs,
                Evaluation::Archive => evaluate::natives::report_archive,
                Evaluation::Robustness => evaluate::robustness::report_robustness,
                Evaluation::Miscues => evaluate::miscues::report_miscues,
                Evaluation::Passages => evaluate::passages::report_passages,
                Evaluation::FreeSpeech => evaluate::free_speech::report_free_speech,
                Evaluation::Heatmap => evaluate::heatmap::report_heatmap,
                Evaluation::Mergers => report_mergers,
                Evaluation::ModelReading => evaluate::model_reading::report_model_reading,
                Evaluation::LexicalModels => evaluate::lexical_models::report_lexical_models,
                Evaluation::Speakers => evaluate::speakers::report_speakers,
                Evaluation::PhoneDistances => evaluate::speakers::published::report_published_experiments,
            };
            report(&self.harness).map_err(|error| format!("{error:#}"))?;
        }
        Ok(())
    }
}

fn report_mergers(harness: &EvaluationHarness) -> anyhow::Result<()> {
    let sentences: Vec<_> = get_material().sentences.iter().map(|sentence| sentence.text).collect();
    evaluate::mergers::report_mergers(harness, &sentences)
}
