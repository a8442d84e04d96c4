//! The evaluation harness: selects the speakers and the models that an evaluation uses.

use accentor_engine::{
    acoustic::UtteranceFeatures,
    scoring::{Assessment, ModelFiles, PronunciationScorer, Strictness},
    text::Transcript,
};
use anyhow::{Context, Result};

use crate::{
    Workspace,
    corpora::{self, ArchiveSpeaker, FOLD_COUNT, LearnerUtterance, Utterance},
};

/// Settings are tuned on the development speakers, so that the test speakers' results are unbiased.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum SpeakerSubset {
    Development,
    Test,
    All,
}

impl SpeakerSubset {
    fn includes(self, is_development: bool) -> bool {
        self == SpeakerSubset::All || is_development == (self == SpeakerSubset::Development)
    }
}

const DEVELOPMENT_FOLD_COUNT: usize = 2;
const DEVELOPMENT_NATIVES: [&str; 4] = ["84", "2277", "777", "3752"];

#[derive(Debug, clap::Args)]
pub struct EvaluationHarness {
    #[command(flatten)]
    pub workspace: Workspace,
    /// Which of the held-out speakers to measure
    #[arg(long, value_enum, default_value = "all")]
    speakers: SpeakerSubset,
    /// Score this split of speechocean762 with the product's models. Without it, the train split is
    /// cross-validated with the fold models that training left in the work directory
    #[arg(long)]
    split: Option<String>,
}

/// One scorer per cross-validation fold, or only the production scorer.
pub struct FoldScorers(Vec<PronunciationScorer>);

impl FoldScorers {
    pub fn get_scorer(&self, learner: &LearnerUtterance) -> &PronunciationScorer {
        &self.0[learner.fold % self.0.len()]
    }
}

impl EvaluationHarness {
    /// Whether a development or test speaker is in the selected subset.
    pub fn includes_speaker(&self, is_development: bool) -> bool {
        self.speakers.includes(is_development)
    }

    pub fn includes_fold(&self, fold: usize) -> bool {
        self.includes_speaker(fold < DEVELOPMENT_FOLD_COUNT)
    }

    pub fn load_production_scorer(&self) -> Result<PronunciationScorer> {
        Ok(PronunciationScorer::load(&ModelFiles::from_environment(), 1)?)
    }

    pub fn is_cross_validating(&self) -> bool {
        self.split.is_none()
    }

    pub fn load_learners(&self) -> Result<(Vec<LearnerUtterance>, FoldScorers)> {
        let mut learners =
            corpora::load_speechocean(&self.workspace.corpora, self.split.as_deref().unwrap_or("train"))?;
        if let Some(split) = &self.split {
            if split == "train" {
                println!("The product's models were trained on these speakers, so the figures are too high.");
            }
            return Ok((learners, FoldScorers(vec![self.load_production_scorer()?])));
        }
        learners.retain(|learner| self.includes_fold(learner.fold));
        let fold_count = learners.iter().map(|learner| learner.fold + 1).max().unwrap_or(FOLD_COUNT);
        let scorers = (0..fold_count).map(|fold| {
            PronunciationScorer::load(&ModelFiles::Directory(self.workspace.get_fold_directory(fold)), 1)
        });
        let scorers = scorers
            .collect::<Result<_, _>>()
            .context("cross-validation needs `accentor train scoring` to have run")?;
        Ok((learners, FoldScorers(scorers)))
    }

    pub fn load_natives(&self) -> Result<Vec<Utterance>> {
        let mut natives = corpora::load_librispeech(&self.workspace.corpora)?.held_out;
        natives.retain(|utterance| {
            self.speakers.includes(DEVELOPMENT_NATIVES.contains(&utterance.speaker.as_str()))
        });
        Ok(natives)
    }

    /// The sampled speakers, of whom a third are for development.
    pub fn load_archive_speakers(&self) -> Result<Vec<ArchiveSpeaker>> {
        let speakers = corpora::load_accent_archive(&self.workspace.corpora)?.into_iter();
        Ok(speakers
            .filter(|speaker| speaker.is_sampled)
            .enumerate()
            .filter(|(index, _)| self.speakers.includes(index % 3 == 0))
            .map(|(_, speaker)| speaker)
            .collect())
    }
}

pub fn score_features(
    scorer: &PronunciationScorer,
    features: &UtteranceFeatures,
    transcript: &Transcript,
) -> Result<Assessment> {
    Ok(scorer.score_utterance(
        &scorer.acoustic_models.compute_posteriors(features)?,
        transcript,
        Strictness::Normal,
    )?)
}

/// A rejected recording scores zero.
pub fn get_accent_score(assessment: &Assessment) -> f32 {
    assessment.scores.map_or(0.0, |scores| scores.accent)
}
