//! `accentor profile`

use std::{
    collections::HashMap,
    error::Error,
    io::{self, Write},
    path::PathBuf,
};

use accentor_engine::{
    audio::Audio,
    parallel,
    profile::{
        AbstentionReason, Grades, OriginModel, OriginPrediction, PhoneStatistics, Prediction, Profile,
        SpeakerFeatureStats,
    },
    scoring::Status,
    text::Phone,
};
use itertools::Itertools;
use serde_json::json;

use super::{
    CommandResult,
    batch_scorer::{BatchScorer, discover_recordings, ensure_all_scored},
    options::ScoringOptions,
};
use crate::review::ScoredRecording;

#[derive(clap::Args)]
pub(super) struct ProfileArguments {
    /// A folder or zip of recordings, or a table (CSV or TSV) with the columns file, text and student
    source: PathBuf,
    #[command(flatten)]
    options: ScoringOptions,
    /// Print one JSON profile a line
    #[arg(long)]
    jsonl: bool,
    /// Also print the guess at each speaker's first language and country, which JSON always has
    #[arg(long)]
    origin: bool,
}

/// Why a recording was not scored.
type ScoringFailure = (Status, String);

#[derive(Default)]
struct SpeakerAccumulator {
    name: String,
    /// The name, with an ID where another student has the same name.
    label: String,
    /// Several where the recordings come from several Moodle assignments.
    ids: Vec<String>,
    /// None until one of their recordings has been scored.
    statistics: Option<PhoneStatistics>,
    feature_stats: SpeakerFeatureStats,
    first_failure: Option<ScoringFailure>,
}

impl ProfileArguments {
    pub fn run(self) -> CommandResult {
        let recordings = discover_recordings(&self.source)?;
        let scorer = BatchScorer::new(&self.options, &recordings)?;
        let (mut speakers, mut speaker_indices, mut unscored_count) =
            (Vec::<SpeakerAccumulator>::new(), HashMap::new(), 0);
        let measure_one =
            |scored: ScoredRecording, audio| (measure_recording(&scorer, &scored, audio), scored);
        scorer.score_all(&recordings, measure_one, |(measurements, scored)| {
            let index = *speaker_indices.entry(scored.title().to_owned()).or_insert_with_key(|label| {
                let name = scored.student.as_ref().unwrap_or(label).clone();
                speakers.push(SpeakerAccumulator {
                    name,
                    label: label.clone(),
                    ..SpeakerAccumulator::default()
                });
                speakers.len() - 1
            });
            let speaker = &mut speakers[index];
            speaker.ids.extend(scored.identity.get_exported_id().map(str::to_owned));
            match measurements {
                Ok((statistics, feature_stats)) => {
                    speaker.feature_stats += &feature_stats;
                    *speaker.statistics.get_or_insert_default() += &statistics;
                }
                Err(failure) => {
                    eprintln!("{}: {}", scored.file, failure.1);
                    speaker.first_failure.get_or_insert(failure);
                    unscored_count += 1;
                }
            }
            Ok(())
        })?;
        let needs_origin = (self.jsonl || self.origin) && unscored_count < recordings.len();
        let model = if needs_origin { OriginModel::load()? } else { None };
        let mut stdout = io::stdout().lock();
        for speaker in &speakers {
            let origin = model.as_ref().map(|model| model.predict(&speaker.feature_stats)).transpose()?;
            writeln!(
                stdout,
                "{}",
                if self.jsonl {
                    speaker.to_json(origin.as_ref())
                } else {
                    speaker.format_table(origin.as_ref())
                }
            )?;
        }
        ensure_all_scored(unscored_count, recordings.len())
    }
}

/// An error or a panic fails only this recording.
fn measure_recording(
    scorer: &BatchScorer,
    scored: &ScoredRecording,
    audio: Option<Audio>,
) -> Result<(PhoneStatistics, SpeakerFeatureStats), ScoringFailure> {
    let assessment = &scored.assessment;
    let audio = audio.filter(|_| assessment.status == Status::Scored);
    let audio = audio.ok_or_else(|| (assessment.status, assessment.message.clone().unwrap_or_default()))?;
    let compute = || {
        Ok((
            PhoneStatistics::extract(&audio, assessment),
            scorer.compute_feature_stats(&audio, &assessment.text)?,
        ))
    };
    let result: Result<_, Box<dyn Error>> =
        parallel::catch_panic(compute).unwrap_or_else(|panic_message| Err(panic_message.into()));
    result.map_err(|cause| (Status::Error, cause.to_string()))
}

impl SpeakerAccumulator {
    fn to_json(&self, origin: Option<&OriginPrediction>) -> String {
        let mut profile = self.build_profile_json(origin);
        if let Ok(id) = self.ids.iter().all_equal_value() {
            profile["student_id"] = json!(id);
        }
        profile.to_string()
    }

    fn build_profile_json(&self, origin: Option<&OriginPrediction>) -> serde_json::Value {
        let Some(profile) = self.statistics.as_ref().map(Profile::new) else {
            let (status, message) = self.first_failure.clone().unzip();
            return json!({ "format": 1, "student": self.name, "status": status, "message": message });
        };
        json!({
            "format": 1,
            "student": self.name,
            "status": Status::Scored,
            "speech_seconds": profile.speech_seconds(),
            "phones": Phone::ALL.as_slice(),
            "distances": profile.distances(),
            "merged_pairs": profile.find_merged_pairs(),
            "grades": Grades::predict(&self.feature_stats),
            "first_language": origin.map_or(&[][..], |origin| &origin.languages),
            "not_sure": origin.and_then(|origin| origin.abstention),
            "country": origin.map_or(&[][..], |origin| &origin.countries),
            "country_beats_chance": origin.is_some_and(|origin| origin.countries_beat_chance),
            "map": origin.filter(|_| self.feature_stats.has_enough_speech()).map(|origin| origin.embedding),
        })
    }

    fn format_table(&self, origin: Option<&OriginPrediction>) -> String {
        let Some(profile) = self.statistics.as_ref().map(Profile::new) else {
            return format!("{}: no recording was scored\n", self.label);
        };
        let measured = Phone::ALL
            .into_iter()
            .filter(|&a| Phone::ALL.into_iter().any(|b| a != b && profile.get_distance(a, b).is_some()));
        let measured = measured.collect_vec();
        let merged = profile.find_merged_pairs().iter().map(|[a, b]| format!("{a}-{b}")).join(", ");
        let format_cell =
            |a, b| profile.get_distance(a, b).map_or("   .".to_owned(), |distance| format!("{distance:4.0}"));
        let rows = measured.iter().enumerate().skip(1).map(|(row, &a)| {
            format!("{:2}{}\n", a.arpabet(), measured[..row].iter().map(|&b| format_cell(a, b)).join(""))
        });
        format!(
            "{}: {:.0} s of speech{}; merged sounds: {}\n{}{}  {}\n",
            self.label,
            profile.speech_seconds(),
            Grades::predict(&self.feature_stats)
                .map_or_else(String::new, |grades| format!("; grade {:.0}", grades.overall)),
            if merged.is_empty() { "none found" } else { &merged },
            origin.map_or_else(String::new, format_origin),
            rows.collect::<String>(),
            measured.iter().dropping_back(1).map(|phone| format!("{:>4}", phone.arpabet())).join(""),
        )
    }
}

fn format_origin(origin: &OriginPrediction) -> String {
    let format_guesses = |guesses: &[Prediction]| {
        guesses.iter().map(|guess| format!("{} {:.0}%", guess.label, 100.0 * guess.probability)).join(", ")
    };
    let language = match origin.abstention {
        Some(AbstentionReason::TooLittleSpeech) => "not sure, as there is too little speech".to_owned(),
        Some(AbstentionReason::NoClearFit) => format!("not sure ({})", format_guesses(&origin.languages)),
        None => format_guesses(&origin.languages),
    };
    let country = if origin.countries_beat_chance {
        format!("Country, a guess: {}\n", format_guesses(&origin.countries))
    } else {
        String::new()
    };
    format!("First language, a guess: {language}\n{country}")
}
