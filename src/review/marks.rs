//! A teacher's overrides and comments. Marks are anchored to offsets in the text, so they survive rescoring.

use std::collections::BTreeMap;

use accentor_engine::{
    scoring::{Assessment, Grade, PhoneResult, Scores, WordResult, WordStatus},
    text::Phone,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScoreKind {
    Accent,
    Accuracy,
    Fluency,
    Prosody,
    Completeness,
}

impl ScoreKind {
    pub const ALL: [ScoreKind; 5] =
        [Self::Accent, Self::Accuracy, Self::Fluency, Self::Prosody, Self::Completeness];

    /// The label shown to learners and teachers.
    pub fn label(self) -> &'static str {
        ["Accent", "Sounds", "Fluency", "Melody", "Words read"][self as usize]
    }

    /// Completeness needs a percent sign, or it would look like a word count.
    pub fn unit(self) -> &'static str {
        if self == Self::Completeness { "%" } else { "" }
    }

    pub fn get_score(self, scores: &Scores) -> f32 {
        [scores.accent, scores.accuracy, scores.fluency, scores.prosody, scores.completeness][self as usize]
    }
}

/// The byte offset of a word's token in the text, and the word's index among that token's spoken words.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct WordAnchor {
    byte: usize,
    nth: usize,
}

/// The `nth` occurrence of `phone` in a word. A plain index would shift with the pronunciation variant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct PhoneAnchor {
    word: WordAnchor,
    phone: Phone,
    nth: usize,
}

fn get_word_anchor(words: &[WordResult], index: usize) -> Option<WordAnchor> {
    let span = words.get(index)?.span.as_ref()?;
    let preceding_spans = words[..index].iter().rev().filter_map(|word| word.span.as_ref());
    Some(WordAnchor { byte: span.start, nth: preceding_spans.take_while(|other| *other == span).count() })
}

fn get_phone_anchor(words: &[WordResult], word_index: usize, index: usize) -> Option<PhoneAnchor> {
    let phones = &words.get(word_index)?.phones;
    let phone = phones.get(index)?.phone;
    let nth = phones[..index].iter().filter(|other| other.phone == phone).count();
    Some(PhoneAnchor { word: get_word_anchor(words, word_index)?, phone, nth })
}

fn get_mark<K: PartialEq, V: Copy>(marks: &[(K, V)], anchor: Option<K>) -> Option<V> {
    marks.iter().find(|(other, _)| Some(other) == anchor.as_ref()).map(|(_, value)| *value)
}

fn set_mark<K: PartialEq, V>(marks: &mut Vec<(K, V)>, anchor: Option<K>, value: Option<V>) {
    marks.retain(|(other, _)| Some(other) != anchor.as_ref());
    marks.extend(anchor.zip(value));
}

/// Words and phones are addressed by their indices in an assessment of the text. `None` clears a mark.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub scores: BTreeMap<ScoreKind, f32>,
    pub comment: String,
    /// Whether a word counts as read correctly.
    words: Vec<(WordAnchor, bool)>,
    phones: Vec<(PhoneAnchor, Grade)>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        *self == Marks::default()
    }

    pub fn get_word_mark(&self, assessment: &Assessment, word: usize) -> Option<bool> {
        get_mark(&self.words, get_word_anchor(&assessment.words, word))
    }

    pub fn set_word_mark(&mut self, assessment: &Assessment, word: usize, is_correct: Option<bool>) {
        set_mark(&mut self.words, get_word_anchor(&assessment.words, word), is_correct);
    }

    pub fn get_phone_mark(&self, assessment: &Assessment, word: usize, phone: usize) -> Option<Grade> {
        get_mark(&self.phones, get_phone_anchor(&assessment.words, word, phone))
    }

    pub fn set_phone_mark(
        &mut self,
        assessment: &Assessment,
        word: usize,
        phone: usize,
        grade: Option<Grade>,
    ) {
        set_mark(&mut self.phones, get_phone_anchor(&assessment.words, word, phone), grade);
    }

    pub fn get_effective_score(&self, assessment: &Assessment, kind: ScoreKind) -> Option<f32> {
        self.scores.get(&kind).copied().or_else(|| Some(kind.get_score(&assessment.scores?)))
    }

    /// A copy of the `automatic` assessment with the marks applied.
    pub fn apply(&self, automatic: &Assessment) -> Assessment {
        let mut marked = automatic.clone();
        if let [Some(accent), Some(accuracy), Some(fluency), Some(prosody), Some(completeness)] =
            ScoreKind::ALL.map(|kind| self.get_effective_score(automatic, kind))
        {
            marked.scores = Some(Scores { accent, accuracy, fluency, prosody, completeness });
        }
        for (index, word) in marked.words.iter_mut().enumerate() {
            let original_phones = word.phones.clone();
            if word.status == WordStatus::Omitted && self.get_word_mark(automatic, index) == Some(true) {
                word.status = WordStatus::Read;
                word.phones.iter_mut().for_each(|phone| override_grade(phone, Grade::Good));
            }
            for (position, phone) in word.phones.iter_mut().enumerate() {
                if let Some(grade) =
                    self.get_phone_mark(automatic, index, position).filter(|&grade| grade != phone.grade)
                {
                    override_grade(phone, grade);
                }
            }
            if word.phones != original_phones {
                word.score = Some(
                    word.phones.iter().map(|phone| phone.score).sum::<f32>() / original_phones.len() as f32,
                );
            }
        }
        marked
    }
}

/// Also sets the score, so that it is consistent with `grade` at every strictness.
fn override_grade(phone: &mut PhoneResult, grade: Grade) {
    (phone.score, phone.heard) = match grade {
        Grade::Good => (100.0, None),
        Grade::Accented => (57.0, phone.heard),
        Grade::Wrong => (0.0, phone.heard),
    };
    phone.grade = grade;
}
