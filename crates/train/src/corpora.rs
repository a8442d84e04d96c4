//! Corpus loaders for LibriSpeech, speechocean762 and the Speech Accent Archive, in their published layouts.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use accentor_engine::{
    audio::{self, Audio},
    table::{TableRow, read_table},
    text::{Accent, Pronunciation, Transcript, parse_pronunciation},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

/// Five female and five male speakers of LibriSpeech dev-clean, excluded from all training.
const HELD_OUT_NATIVE_SPEAKERS: [&str; 10] =
    ["84", "1919", "2277", "3853", "6319", "251", "777", "2428", "3752", "6295"];
/// Learners are split by speaker into this many folds.
pub const FOLD_COUNT: usize = 5;

#[derive(Clone, Debug)]
pub struct Utterance {
    pub id: String,
    pub speaker: String,
    pub path: PathBuf,
    pub text: String,
}

impl Utterance {
    pub fn load_audio(&self) -> Result<Audio> {
        audio::decode_file(&self.path).with_context(|| self.path.display().to_string())
    }

    pub fn parse_transcript(&self) -> Result<Transcript> {
        Transcript::parse(&self.text, Accent::American).with_context(|| format!("the text of {}", self.id))
    }
}

fn read_text_file(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a Kaldi-style table: each line is a key, white space and a value.
fn read_kaldi_table(path: &Path) -> Result<BTreeMap<String, String>> {
    let text = read_text_file(path)?;
    let rows = text.lines().filter_map(|line| line.split_once(char::is_whitespace));
    Ok(rows.map(|(key, value)| (key.to_owned(), value.trim().to_owned())).collect())
}

fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory).with_context(|| format!("cannot read {}", directory.display()))?;
    Ok(entries.map_ok(|entry| entry.path()).collect::<Result<Vec<_>, _>>()?.into_iter().sorted().collect())
}

pub struct NativeCorpus {
    pub training: Vec<Utterance>,
    pub held_out: Vec<Utterance>,
}

/// Loads the LibriSpeech `clean` subsets that are present.
pub fn load_librispeech(corpora_directory: &Path) -> Result<NativeCorpus> {
    let mut paths = list_directory(&corpora_directory.join("LibriSpeech"))?;
    paths.retain(|subset| subset.file_name().is_some_and(|name| name.to_string_lossy().contains("clean")));
    for _level in ["speakers", "chapters", "files"] {
        paths = paths
            .iter()
            .filter(|path| path.is_dir())
            .map(|path| list_directory(path))
            .flatten_ok()
            .try_collect()?;
    }
    let mut utterances = Vec::new();
    for transcript_path in paths.iter().filter(|path| path.to_string_lossy().ends_with(".trans.txt")) {
        for (id, text) in read_kaldi_table(transcript_path)? {
            let speaker = id.split('-').next().unwrap_or_default().to_owned();
            utterances.push(Utterance {
                path: transcript_path.with_file_name(format!("{id}.flac")),
                id,
                speaker,
                text,
            });
        }
    }
    ensure!(!utterances.is_empty(), "{} holds no clean subset of LibriSpeech", corpora_directory.display());
    let (held_out, training) = utterances
        .into_iter()
        .partition(|utterance| HELD_OUT_NATIVE_SPEAKERS.contains(&utterance.speaker.as_str()));
    Ok(NativeCorpus { training, held_out })
}

/// The experts' ratings of a sentence, from 0 to 10.
#[derive(Clone, Debug, Deserialize)]
pub struct SentenceRatings {
    pub total: f32,
    pub accuracy: f32,
    pub fluency: f32,
    pub prosodic: f32,
    pub words: Vec<WordRatings>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct WordRatings {
    pub text: String,
    pub accuracy: f32,
    #[serde(deserialize_with = "list_or_string")]
    pub phones: Pronunciation,
    /// One rating per phone, from 0 to 2.
    #[serde(rename = "phones-accuracy")]
    pub phone_ratings: Vec<f32>,
}

/// Corpus releases store a word's phones either as a list or as one string.
fn list_or_string<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Pronunciation, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Phones {
        List(Vec<String>),
        String(String),
    }
    let arpabet = match Phones::deserialize(deserializer)? {
        Phones::List(list) => list.join(" "),
        Phones::String(string) => string,
    };
    parse_pronunciation(&arpabet).map_err(serde::de::Error::custom)
}

#[derive(Clone, Debug)]
pub struct LearnerUtterance {
    pub utterance: Utterance,
    pub ratings: SentenceRatings,
    pub is_child: bool,
    pub is_female: bool,
    pub fold: usize,
}

impl LearnerUtterance {
    /// The transcript with each word's pronunciation fixed to the phones that the experts rated.
    pub fn parse_rated_transcript(&self) -> Result<Transcript> {
        let text = self
            .ratings
            .words
            .iter()
            .map(|word| format!("{}{{{}}}", word.text, word.phones.iter().join(" ")))
            .join(" ");
        Utterance { text, ..self.utterance.clone() }.parse_transcript()
    }
}

pub fn load_speechocean(corpora_directory: &Path, split: &str) -> Result<Vec<LearnerUtterance>> {
    let root = corpora_directory.join("speechocean762");
    let mut ratings: HashMap<String, SentenceRatings> =
        serde_json::from_str(&read_text_file(&root.join("resource/scores.json"))?)?;
    let read_split_table = |name: &str| read_kaldi_table(&root.join(split).join(name));
    let (texts, speakers, ages, sexes) = (
        read_split_table("text")?,
        read_split_table("utt2spk")?,
        read_split_table("spk2age")?,
        read_split_table("spk2gender")?,
    );
    let folds: HashMap<&String, usize> = ages.keys().zip((0..FOLD_COUNT).cycle()).collect();
    let mut build_learner = |id: &String, path: &String| {
        let speaker = speakers.get(id)?;
        let text = texts.get(id)?.clone();
        Some(LearnerUtterance {
            utterance: Utterance { id: id.clone(), speaker: speaker.clone(), path: root.join(path), text },
            ratings: ratings.remove(id)?,
            is_child: ages.get(speaker)?.parse::<u32>().ok()? < 18,
            is_female: sexes.get(speaker)? == "f",
            fold: folds[speaker],
        })
    };
    let paths = read_split_table("wav.scp")?;
    paths
        .iter()
        .map(|(id, path)| {
            build_learner(id, path).with_context(|| format!("the labels of {id} are incomplete"))
        })
        .collect()
}

pub struct ArchiveSpeaker {
    pub utterance: Utterance,
    pub language: String,
    pub country: String,
    /// The age in years at which the speaker began to learn English.
    pub onset_age: f32,
    /// True for every second speaker among US natives and non-natives. Encoding all of them would be slow.
    pub is_sampled: bool,
}

impl ArchiveSpeaker {
    pub fn is_us_native(&self) -> bool {
        self.language == "english" && self.country == "usa"
    }
}

/// Loads the Speech Accent Archive. The scoring models are evaluated on it and never trained on it.
pub fn load_accent_archive(corpora_directory: &Path) -> Result<Vec<ArchiveSpeaker>> {
    let root = corpora_directory.join("speech-accent-archive");
    let text = read_text_file(&root.join("reading-passage.txt"))?;
    let table_path = root.join("speakers.csv");
    let parse_speaker = |TableRow { line, cells: [name, language, country, onset_age], error }: TableRow<
        4,
    >| {
        ensure!(error.is_none(), error.unwrap_or_default());
        let describe_missing = |column| format!("line {line} has no {column}");
        let (name, language) = (
            name.context(describe_missing("filename"))?,
            language.context(describe_missing("native_language"))?,
        );
        let onset_age =
            onset_age.and_then(|age| age.replace(',', ".").parse().ok()).filter(|age: &f32| age.is_finite());
        let onset_age = onset_age.context(describe_missing("number for age_onset"))?;
        let [language, country] = [language, country.unwrap_or_default()].map(|label| label.to_lowercase());
        let path = root.join(format!("recordings/{name}.wav"));
        let utterance = Utterance { id: name.clone(), speaker: name, path, text: text.clone() };
        Ok(ArchiveSpeaker { utterance, language, country, onset_age, is_sampled: false })
    };
    let rows = read_table(&table_path, [&["filename"], &["native_language"], &["country"], &["age_onset"]])?;
    ensure!(
        rows.iter().any(|row| row.cells[2].is_some()),
        "{} names no speaker's country",
        table_path.display()
    );
    let speakers = rows.into_iter().map(parse_speaker).collect::<Result<Vec<_>>>();
    let mut speakers = speakers.with_context(|| format!("in {}", table_path.display()))?;
    let eligible =
        speakers.iter_mut().filter(|speaker| speaker.is_us_native() || speaker.language != "english");
    eligible.step_by(2).for_each(|speaker| speaker.is_sampled = true);
    Ok(speakers)
}
