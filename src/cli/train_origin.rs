//! `accentor train origin`: trains the origin models on a corpus that the user has recorded and labelled.

use std::path::PathBuf;

use accentor_engine::{
    profile::{MIN_PHONE_COUNT, SpeakerFeatureStats},
    scoring::Assessor,
    setup::Progress,
    text::{Accent, Transcript},
};
use accentor_train::{
    map_with_progress,
    speakers::{features::LabelledSpeaker, train_origin_models},
};
use anyhow::{Context, Result};
use itertools::Itertools;
use rand::prelude::*;

use crate::import::{self, RecordingSource};

#[derive(clap::Args)]
pub struct CustomCorpusArgs {
    /// LANGUAGE=SOURCE or LANGUAGE/COUNTRY=SOURCE, where SOURCE is a folder, zip or table as for `batch`
    #[arg(required = true, num_args = 2.., value_name = "GROUP")]
    groups: Vec<SpeakerGroup>,
    /// The text of the recordings that have none of their own
    #[arg(long)]
    text: Option<String>,
    /// The model to write. To use it, name it in ACCENTOR_ORIGIN_MODEL
    #[arg(long)]
    out: PathBuf,
}

impl CustomCorpusArgs {
    pub fn train_model(&self) -> Result<()> {
        train_origin_models(
            &load_speakers(&self.groups, self.text.as_deref())?,
            &mut SmallRng::seed_from_u64(1),
            &self.out,
        )
    }
}

/// Speakers who share a first language and, optionally, a country.
#[derive(Clone, Debug)]
struct SpeakerGroup {
    language: String,
    country: Option<String>,
    path: PathBuf,
}

impl std::str::FromStr for SpeakerGroup {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        let (label, path) =
            argument.split_once('=').ok_or("write it as LANGUAGE=SOURCE or LANGUAGE/COUNTRY=SOURCE")?;
        let mut names =
            label.splitn(2, '/').map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty());
        Ok(SpeakerGroup {
            language: names.next().ok_or("it names no language")?,
            country: names.next(),
            path: path.into(),
        })
    }
}

/// `text` is the default for recordings without a text.
fn load_speakers(speaker_groups: &[SpeakerGroup], text: Option<&str>) -> Result<Vec<LabelledSpeaker>> {
    // Every path is validated before the models are loaded.
    let groups: Vec<_> =
        speaker_groups.iter().map(|group| import::find_recordings(&group.path)).try_collect()?;
    let assessor = Assessor::load(&Progress::default(), 1)?;
    let compute_stats = |recording: &RecordingSource| {
        let text = recording.text.as_deref().or(text).or(recording.offered_text.as_deref());
        let transcript =
            Transcript::parse(text.context("it has no text; give one with --text")?, Accent::American)?;
        anyhow::Ok(SpeakerFeatureStats::extract(&assessor, &recording.load_audio()?, &transcript)?)
    };
    let mut labelled = Vec::new();
    for (SpeakerGroup { language, country, .. }, recordings) in speaker_groups.iter().zip(groups) {
        let speakers = recordings
            .iter()
            .into_group_map_by(|recording| recording.student.as_ref().unwrap_or(&recording.name));
        let speakers = speakers.into_iter().sorted_by_key(|speaker| speaker.0).collect_vec();
        let speaker_stats = map_with_progress(language, &speakers, |(_, recordings)| {
            let recording_stats =
                recordings.iter().map(|recording| compute_stats(recording).context(recording.name.clone()));
            recording_stats.sum::<Result<SpeakerFeatureStats>>()
        })?;
        for ((name, _), feature_stats) in speakers.iter().zip(speaker_stats) {
            if feature_stats.has_enough_speech() {
                labelled.push(LabelledSpeaker {
                    feature_stats,
                    language: language.clone(),
                    country: country.clone(),
                });
            } else {
                eprintln!(
                    "{name} is left out, with {} of the {MIN_PHONE_COUNT} sounds needed.",
                    feature_stats.count_phones()
                );
            }
        }
    }
    Ok(labelled)
}
