//! The result of assessing one reading. Its JSON form is a public interface (docs/command-line.md).

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    audio::Damage,
    text::{Accent, Phone, Stress, StressedPhone, UnknownPhone},
};

/// Selects the score thresholds between [`Grade`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Strictness {
    Gentle,
    #[default]
    Normal,
    Strict,
}

/// The user's options for scoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    pub accent: Accent,
    pub strictness: Strictness,
}

/// Whether the recording was scored, or why it was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Scored,
    NoSpeech,
    DifferentText,
    Error,
}

/// The utterance-, word- and phone-level results for one recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub status: Status,
    /// The reason, for the user, when `status` is not [`Status::Scored`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub text: String,
    /// Duration of the recording.
    pub seconds: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scores: Option<Scores>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native_distance: Option<NativeDistance>,
    pub words: Vec<WordResult>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// The channel that was scored, counted from 1, where there was a choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channel: Option<usize>,
    /// What the decoder reported, so that the audio can be scored again elsewhere.
    #[serde(default, skip_serializing_if = "Damage::is_empty")]
    pub damage: Damage,
    /// Ranges of seconds that were not scored: the damage, widened to whole words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_audio: Vec<Range<f32>>,
}

/// A problem with the recording, not with the speaker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    DamagedFile,
    SeveralSpeakers,
}

impl Assessment {
    /// Creates a result without scores or words.
    pub fn unscored(status: Status, message: impl Into<String>, text: &str, seconds: f32) -> Self {
        Assessment {
            status,
            message: Some(message.into()),
            text: text.to_owned(),
            seconds,
            scores: None,
            native_distance: None,
            words: Vec::new(),
            warnings: Vec::new(),
            channel: None,
            damage: Damage::default(),
            missing_audio: Vec::new(),
        }
    }

    /// The duration of `seconds` without the missing audio in it.
    pub fn measure_intact_seconds(&self, seconds: Range<f32>) -> f32 {
        let overlap = |gap: &Range<f32>| (gap.end.min(seconds.end) - gap.start.max(seconds.start)).max(0.0);
        seconds.end - seconds.start - self.missing_audio.iter().map(overlap).sum::<f32>()
    }

    /// Iterates over the phones of the words with [`WordStatus::Read`].
    pub fn iter_read_phones(&self) -> impl Iterator<Item = &PhoneResult> {
        self.words.iter().filter(|word| word.status == WordStatus::Read).flat_map(|word| &word.phones)
    }
}

/// Utterance-level scores from 0 to 100; higher is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub accent: f32,
    pub accuracy: f32,
    pub fluency: f32,
    pub prosody: f32,
    /// The percentage of the text's words that were read.
    pub completeness: f32,
}

/// The mean KL-HMM local score under the native models, in nats; lower is closer to native speech.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NativeDistance {
    /// Averaged over phones.
    pub phone_level: f32,
    /// Averaged over the phones of each word, then over words.
    pub word_level: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordStatus {
    Read,
    Omitted,
    /// Extra speech, a repeat or a self-correction.
    Inserted,
}

/// The result for a word of the text, or for a segment of inserted speech.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WordResult {
    /// For inserted speech, the repeated word, or empty if the speech is not from the text.
    pub text: String,
    /// The byte range of this word's token in [`Assessment::text`]. `None` for inserted speech.
    pub span: Option<Range<usize>>,
    pub status: WordStatus,
    /// From 0 to 100. `None` for inserted speech.
    pub score: Option<f32>,
    /// Seconds from the start of the recording, as is `end`. `None` for an omitted word.
    pub start: Option<f32>,
    pub end: Option<f32>,
    /// The word is out of vocabulary (OOV), so its pronunciation comes from G2P.
    pub guessed: bool,
    pub phones: Vec<PhoneResult>,
    pub added_sounds: Vec<InsertedPhone>,
    pub misplaced_stress: Option<MisplacedStress>,
    /// Set on an omitted word that falls where the file is damaged. It is not the reader's miscue.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audio_missing: bool,
}

impl WordResult {
    /// Whether the reader left it out.
    pub fn is_skipped(&self) -> bool {
        self.status == WordStatus::Omitted && !self.audio_missing
    }
}

/// A phone insertion error, such as an epenthetic vowel before "school".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InsertedPhone {
    pub phone: Phone,
    /// The number of canonical phones of the word that precede it.
    pub position: usize,
}

/// A lexical stress error. Both fields are indices of vowels in [`WordResult::phones`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MisplacedStress {
    pub expected: usize,
    pub heard: usize,
}

/// The category of a score; see [`Strictness::grade`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Good,
    Accented,
    Wrong,
}

/// The result for one canonical phone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhoneResult {
    pub phone: Phone,
    pub ipa: String,
    pub stress: Option<Stress>,
    /// Seconds from the start of the recording, as is `end`. `None` in an omitted word.
    pub start: Option<f32>,
    pub end: Option<f32>,
    /// From 0 to 100.
    pub score: f32,
    /// The mean KL-HMM local score of its frames, in nats. `None` in an omitted word.
    pub distance: Option<f32>,
    pub grade: Grade,
    /// The diagnosis. `None` for a good phone, or if no competitor is convincing.
    pub heard: Option<RecognizedPhone>,
}

impl PhoneResult {
    pub fn to_stressed_phone(&self) -> StressedPhone {
        StressedPhone { phone: self.phone, stress: self.stress }
    }
}

/// What was produced instead of a canonical phone: a substitution or a deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum RecognizedPhone {
    Phone(Phone),
    Deleted,
}

impl From<RecognizedPhone> for String {
    fn from(recognized: RecognizedPhone) -> String {
        match recognized {
            RecognizedPhone::Phone(phone) => phone.to_string(),
            RecognizedPhone::Deleted => "-".to_owned(),
        }
    }
}

impl TryFrom<String> for RecognizedPhone {
    type Error = UnknownPhone;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name == "-" { Ok(RecognizedPhone::Deleted) } else { name.parse().map(RecognizedPhone::Phone) }
    }
}
