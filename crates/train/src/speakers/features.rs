//! Extracts [`SpeakerFeatureStats`] for corpus speakers, cached by feature format and native model checksum.

use accentor_engine::{
    audio::Audio,
    profile::SpeakerFeatureStats,
    scoring::{ModelFiles, PronunciationScorer, model_files::compute_checksum},
};
use anyhow::Result;
use itertools::Itertools;

use crate::{
    Workspace,
    augmentation::AugmentedUtterance,
    channel::Channel,
    corpora::{self, ArchiveSpeaker, LearnerUtterance, Utterance},
    map_with_progress,
};

/// The augmented version of a learner utterance that is always band-limited to 8 kHz sampling.
const NARROWBAND_VERSION: usize = 1;

pub struct LabelledSpeaker {
    pub feature_stats: SpeakerFeatureStats,
    pub language: String,
    pub country: Option<String>,
}

/// A speaker of speechocean762.
pub struct RatedSpeaker {
    pub feature_stats: SpeakerFeatureStats,
    /// The statistics of the first ten sentences, and of the others.
    pub halves: Vec<SpeakerFeatureStats>,
    /// The mean of the experts' total scores, from 0 to 100.
    pub score: f32,
    pub is_child: bool,
    pub fold: usize,
}

/// A section of the Speech Accent Archive's elicitation paragraph.
#[derive(Clone, Copy)]
pub enum PassageSection {
    FirstHalf,
    SecondHalf,
    Whole,
}

pub struct SpeakerFeatureExtractor<'a> {
    workspace: &'a Workspace,
    scorer: PronunciationScorer,
    cache_version: String,
}

impl<'a> SpeakerFeatureExtractor<'a> {
    pub fn new(workspace: &'a Workspace) -> Result<Self> {
        let files = ModelFiles::from_environment();
        let model_checksum =
            compute_checksum(&[files.read("native.onnx")?, files.read("lexical.bin")?].concat());
        let cache_version = format!("{}-{}", SpeakerFeatureStats::FORMAT_VERSION, &model_checksum[..8]);
        Ok(SpeakerFeatureExtractor {
            workspace,
            scorer: PronunciationScorer::load(&files, 1)?,
            cache_version,
        })
    }

    /// Each speaker with their row index in the archive's table. The many US natives are subsampled.
    pub fn list_archive_speakers(&self) -> Result<Vec<(usize, ArchiveSpeaker)>> {
        let speakers = corpora::load_accent_archive(&self.workspace.corpora)?.into_iter().enumerate();
        Ok(speakers.filter(|(_, speaker)| speaker.is_sampled || !speaker.is_us_native()).collect())
    }

    pub fn extract_archive_speakers(&self, section: PassageSection) -> Result<Vec<LabelledSpeaker>> {
        map_with_progress("Speech Accent Archive", &self.list_archive_speakers()?, |(_, speaker)| {
            let augmented = AugmentedUtterance::clean(&speaker.utterance);
            let mut halves =
                self.load_or_compute(&augmented, "archive", || self.compute_stats(&augmented, 2))?;
            let feature_stats = match section {
                PassageSection::FirstHalf => halves.remove(0),
                PassageSection::SecondHalf => halves.remove(1),
                PassageSection::Whole => halves.into_iter().sum(),
            };
            Ok(LabelledSpeaker {
                feature_stats,
                language: speaker.language.clone(),
                country: Some(speaker.country.clone()),
            })
        })
    }

    pub fn extract_learners(&self) -> Result<Vec<RatedSpeaker>> {
        let learners = corpora::load_speechocean(&self.workspace.corpora, "train")?;
        let speakers = learners.chunk_by(|a, b| a.utterance.speaker == b.utterance.speaker).collect_vec();
        map_with_progress("speechocean762", &speakers, |sentences: &&[LearnerUtterance]| {
            let augment =
                |learner| AugmentedUtterance::for_learner(learner, NARROWBAND_VERSION, self.workspace);
            let augmented_utterances =
                sentences.iter().map(|learner| augment(&learner.utterance)).collect_vec();
            let halves =
                self.sum_chunks("learner", &augmented_utterances, augmented_utterances.len().div_ceil(2))?;
            let total: f32 = sentences.iter().map(|learner| learner.ratings.total).sum();
            Ok(RatedSpeaker {
                feature_stats: halves.iter().cloned().sum(),
                halves,
                score: 10.0 * total / sentences.len() as f32,
                is_child: sentences[0].is_child,
                fold: sentences[0].fold,
            })
        })
    }

    /// The statistics of each of one speaker's wideband `utterances`, after band-limiting to 8 kHz sampling.
    pub fn extract_narrowband(&self, utterances: &[Utterance]) -> Result<Vec<SpeakerFeatureStats>> {
        let augmented_utterances = utterances
            .iter()
            .map(|utterance| AugmentedUtterance::with_channels(utterance, "narrow", &[Channel::Narrow]));
        self.sum_chunks("narrowed", &augmented_utterances.collect_vec(), 1)
    }

    /// Sums the statistics over each `chunk_size` utterances of one speaker.
    fn sum_chunks(
        &self,
        kind: &str,
        augmented_utterances: &[AugmentedUtterance],
        chunk_size: usize,
    ) -> Result<Vec<SpeakerFeatureStats>> {
        let sum = |augmented_utterances: &[AugmentedUtterance]| {
            augmented_utterances.iter().map(|augmented| self.compute_stats(augmented, 1)).flatten_ok().sum()
        };
        self.load_or_compute(&augmented_utterances[0], kind, || {
            augmented_utterances.chunks(chunk_size).map(sum).collect()
        })
    }

    fn compute_stats(
        &self,
        augmented: &AugmentedUtterance,
        part_count: usize,
    ) -> Result<Vec<SpeakerFeatureStats>> {
        let (audio, features) = (
            Audio { samples: augmented.load_source_samples()? },
            augmented.extract_features(self.workspace)?,
        );
        Ok(SpeakerFeatureStats::extract_parts(
            &self.scorer.acoustic_models,
            &audio,
            &features,
            &augmented.utterance.parse_transcript()?,
            part_count,
        )?)
    }

    fn load_or_compute(
        &self,
        augmented: &AugmentedUtterance,
        kind: &str,
        compute: impl FnOnce() -> Result<Vec<SpeakerFeatureStats>>,
    ) -> Result<Vec<SpeakerFeatureStats>> {
        let speaker = &augmented.utterance.speaker;
        self.workspace
            .load_or_compute(&format!("speaker-stats.{}.{kind}.{speaker}", self.cache_version), compute)
    }
}
