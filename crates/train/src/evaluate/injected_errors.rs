//! Injects one error into a sentence, and counts its detection and diagnosis.

use accentor_engine::{
    scoring::{Assessment, Grade, RecognizedPhone, WordResult, WordStatus},
    text::{
        Phone::{self, *},
        StressedPhone,
    },
};
use rand::prelude::*;

use super::statistics::Proportion;
use crate::error_injection::{FixedSide, InjectedError, Mispronunciation};

/// Common learner substitutions, as (canonical, spoken). Training samples from all similar phones.
#[rustfmt::skip]
const CONFUSIONS: [(Phone, Phone); 23] = [
    (TH, S), (TH, T), (TH, F), (DH, D), (DH, Z), (V, W), (V, B), (V, F), (R, L), (L, R), (L, N), (NG, N),
    (Z, S), (SH, S), (SH, CH), (JH, CH), (JH, Y), (P, B), (IH, IY), (IY, IH), (AE, EH), (UH, UW), (AH, AA),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InjectedErrorKind {
    Confusion,
    DroppedSound,
    AddedSound,
    Stress,
}

/// Injects an error of `kind` into one of `words`, which are (token index, pronunciation) pairs. Each
/// applicable confusion is equally likely.
pub fn inject_error(
    kind: InjectedErrorKind,
    words: &[(usize, Vec<StressedPhone>)],
    fixed_side: FixedSide,
    is_eligible: impl Fn(&Mispronunciation) -> bool,
    rng: &mut SmallRng,
) -> Option<(usize, Mispronunciation)> {
    let mut confusions = CONFUSIONS;
    confusions.shuffle(rng);
    confusions.into_iter().find_map(|(canonical, spoken)| {
        let (original, substitute) =
            if fixed_side == FixedSide::Spoken { (spoken, canonical) } else { (canonical, spoken) };
        let mut candidates = Vec::new();
        for (token, word) in words {
            let positions = (0..word.len()).filter(|&position| word[position].phone == original);
            let mispronunciations = match kind {
                InjectedErrorKind::Confusion => positions
                    .map(|position| {
                        Mispronunciation::substitute_phone(word, fixed_side, position, substitute)
                    })
                    .collect(),
                InjectedErrorKind::DroppedSound => {
                    Vec::from_iter(Mispronunciation::sample_deletion(word, fixed_side, rng))
                }
                InjectedErrorKind::AddedSound => {
                    Vec::from_iter(Mispronunciation::sample_insertion(word, fixed_side, rng))
                }
                InjectedErrorKind::Stress => Vec::from_iter(Mispronunciation::sample_stress_shift(word, rng)),
            };
            candidates.extend(
                mispronunciations
                    .into_iter()
                    .filter(|mispronunciation| is_eligible(mispronunciation))
                    .map(|mispronunciation| (*token, mispronunciation)),
            );
        }
        candidates.choose(rng).cloned()
    })
}

pub struct DetectionResult {
    pub kind: InjectedErrorKind,
    pub mispronunciation: Mispronunciation,
    is_detected: bool,
    is_diagnosed: bool,
    others_flagged: Vec<bool>,
}

impl DetectionResult {
    /// `span` is the byte range of the mispronounced token.
    pub fn new(
        kind: InjectedErrorKind,
        mispronunciation: Mispronunciation,
        span: &std::ops::Range<usize>,
        assessment: &Assessment,
    ) -> Self {
        let is_target_word =
            |word: &&WordResult| word.span.as_ref() == Some(span) && word.status == WordStatus::Read;
        let mut result = DetectionResult {
            kind,
            mispronunciation,
            is_detected: false,
            is_diagnosed: false,
            others_flagged: Vec::new(),
        };
        let Some(word) = assessment.words.iter().find(is_target_word) else { return result };
        result.others_flagged = word.phones.iter().map(|phone| phone.grade != Grade::Good).collect();
        let mut check_phone = |position: usize, heard| {
            (result.others_flagged.remove(position), word.phones[position].heard == Some(heard))
        };
        (result.is_detected, result.is_diagnosed) = match result.mispronunciation.error {
            InjectedError::Substitution { position, spoken } => {
                check_phone(position, RecognizedPhone::Phone(spoken))
            }
            InjectedError::Deletion { position } => check_phone(position, RecognizedPhone::Deleted),
            InjectedError::Insertion { position } => {
                let spoken = result.mispronunciation.spoken[position].phone;
                (
                    !word.added_sounds.is_empty(),
                    word.added_sounds.iter().any(|added| (added.position, added.phone) == (position, spoken)),
                )
            }
            InjectedError::StressShift { position } => (
                word.misplaced_stress.is_some(),
                word.misplaced_stress.is_some_and(|stress| stress.heard == position),
            ),
        };
        result
    }
}

pub fn print_detection_results(results: &[DetectionResult]) {
    println!("\n| Fault | Flagged | Named rightly | The word's other phones flagged |\n|---|---|---|---|");
    for kind in [
        InjectedErrorKind::Confusion,
        InjectedErrorKind::DroppedSound,
        InjectedErrorKind::AddedSound,
        InjectedErrorKind::Stress,
    ] {
        let of_kind = || results.iter().filter(|result| result.kind == kind);
        let detection_rate: Proportion = of_kind().map(|result| result.is_detected).collect();
        let diagnosis_rate: Proportion = of_kind().map(|result| result.is_diagnosed).collect();
        let false_alarm_rate: Proportion =
            of_kind().flat_map(|result| result.others_flagged.iter().copied()).collect();
        if detection_rate.total_count > 0 {
            println!("| {kind:?} | {detection_rate} | {diagnosis_rate} | {false_alarm_rate} |");
        }
    }
    let by_confusion = CONFUSIONS.map(|(canonical, spoken)| {
        let is_this_confusion = |result: &&DetectionResult| {
            matches!(result.mispronunciation.error, InjectedError::Substitution { position, spoken: substitute } if (result.mispronunciation.canonical[position].phone, substitute) == (canonical, spoken))
        };
        format!("{canonical}>{spoken} {}", results.iter().filter(is_this_confusion).map(|result| result.is_detected).collect::<Proportion>())
    });
    println!("\nFlagged, as asked>said: {}", by_confusion.join(", "));
}
