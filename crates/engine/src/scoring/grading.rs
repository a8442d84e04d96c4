//! Mispronunciation detection and diagnosis (MDD): maps network outputs to scores, grades and error types.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Axis};

use super::{
    Grade, InsertedPhone, MisplacedStress, ModelPair, RecognizedPhone, Strictness,
    outputs::{detector, scorer},
    phone_features::PhoneFeatures,
};
use crate::{
    decoder::{AlignedPhone, Triphone},
    stats::mean,
    text::{Phone, Stress, StressedPhone, Word},
};

/// The detector's error logit above which a phone is no longer `good` at normal strictness.
const ERROR_LOGIT_THRESHOLD: f32 = 0.0;
/// The lowest score ceiling that the detector imposes, and the score of a phone in an omitted word.
pub const MIN_DETECTOR_SCORE: f32 = 20.0;
/// Points subtracted from a phone's score per unit of `softplus(error logit)`.
const PHONE_PENALTY_POINTS: f32 = 2.0;
/// Points subtracted from the utterance's accent and accuracy scores if every phone is an error.
const MAX_UTTERANCE_PENALTY_POINTS: f32 = 20.0;
/// Sigmoid temperature of that penalty, so that a borderline phone does not make the score jump.
const PENALTY_TEMPERATURE: f32 = 2.0;
const DELETION_LOGIT_THRESHOLD: f32 = 0.5;
const INSERTION_LOGIT_THRESHOLD: f32 = 0.0;
const STRESS_LOGIT_MARGIN: f32 = 0.3;
/// A competitor is certain under the native model when its log-likelihood ratio (LLR) reaches
/// [`CERTAIN_LLR_PER_FRAME`] times the phone's frame count, clamped to this range.
const CERTAIN_LLR_RANGE: Range<f32> = 40.0..120.0;
const CERTAIN_LLR_PER_FRAME: f32 = 5.0;
const MAX_NATIVE_ERROR_LOGIT: f32 = 0.5;
/// Subtracted from the LLR of a competitor that is not confusable with the canonical phone.
const DISTANT_COMPETITOR_PENALTY: f32 = 8.0;

impl Strictness {
    /// Returns the scores below which a phone is `wrong` and `accented`, in that order.
    pub fn thresholds(self) -> [f32; 2] {
        match self {
            Strictness::Gentle => [40.0, 70.0],
            Strictness::Normal => [50.0, 80.0],
            Strictness::Strict => [60.0, 88.0],
        }
    }

    /// Maps a score from 0 to 100 to its grade.
    pub fn grade(self, score: f32) -> Grade {
        match self.thresholds() {
            [wrong_threshold, _] if score < wrong_threshold => Grade::Wrong,
            [_, accented_threshold] if score < accented_threshold => Grade::Accented,
            _ => Grade::Good,
        }
    }
}

/// Scales a network score from 0..1 to 0..100. A soft knee replaces clipping at the top, to preserve ranking.
pub fn scale_score(raw_score: f32) -> f32 {
    const KNEE: f32 = 88.0;
    match 100.0 * raw_score {
        points if points > KNEE => KNEE + (100.0 - KNEE) * ((points - KNEE) / (100.0 - KNEE)).tanh(),
        points => points.max(0.0),
    }
}

/// Returns a phone's score from 0 to 100. Human raters overlook a fluent speaker's phone errors and the
/// scorer learns that bias, so the detector's error logit sets a ceiling on the scorer's output.
pub fn compute_phone_score(
    phone: &AlignedPhone,
    phone_features: &PhoneFeatures,
    scores: ArrayView1<f32>,
    logits: ArrayView1<f32>,
) -> f32 {
    if may_assimilate(phone.triphone) {
        return (100.0 * scores[scorer::PHONE]).clamp(0.0, 100.0);
    }
    let [wrong_threshold, accented_threshold] = Strictness::Normal.thresholds();
    let error_margin = (logits[detector::ERROR] - ERROR_LOGIT_THRESHOLD)
        .max(compute_native_error_logit(phone, phone_features));
    // A marginal detection gives `accented`; only a confident one gives `wrong`.
    let ceiling_drop = if error_margin < 0.0 {
        8.0 * error_margin
    } else {
        error_margin + error_margin * error_margin / 2.0
    };
    let max_ceiling = if is_deleted(logits) { wrong_threshold - 5.0 } else { 100.0 };
    let penalty = PHONE_PENALTY_POINTS * logits[detector::ERROR].exp().ln_1p();
    (100.0 * scores[scorer::PHONE] - penalty)
        .clamp(0.0, (accented_threshold - ceiling_drop).clamp(MIN_DETECTOR_SCORE, max_ceiling))
}

/// Native speakers assimilate S or Z to an adjacent SH, as in "this shop", so its absence is not an error.
fn may_assimilate(Triphone { left, phone, right }: Triphone) -> bool {
    matches!(phone, Phone::S | Phone::Z) && [left, right].contains(&Some(Phone::SH))
}

/// The adapted model accepts substitutions that raters accept, such as "sink" for "think", and the detector
/// relies on it. So a confusable competitor that is certain under the native model also makes the phone
/// `accented`. The result is on the scale of the detector's error logit.
fn compute_native_error_logit(phone: &AlignedPhone, phone_features: &PhoneFeatures) -> f32 {
    let llr_threshold = (CERTAIN_LLR_PER_FRAME * phone.frames().len() as f32)
        .clamp(CERTAIN_LLR_RANGE.start, CERTAIN_LLR_RANGE.end);
    (20.0 * (phone_features.gop.native.best_confusable_llr / llr_threshold - 1.0)).min(MAX_NATIVE_ERROR_LOGIT)
}

/// Returns the penalty on the utterance's raw accent and accuracy scores, on their scale of 0 to 1.
/// `logits` has shape `[phones, detector::OUTPUT_DIM]`.
pub fn compute_error_penalty(logits: ArrayView2<f32>) -> f32 {
    MAX_UTTERANCE_PENALTY_POINTS / 100.0
        * mean(
            logits
                .column(detector::ERROR)
                .iter()
                .map(|logit| 1.0 / (1.0 + (-logit / PENALTY_TEMPERATURE).exp())),
        )
}

fn is_deleted(logits: ArrayView1<f32>) -> bool {
    logits[detector::DELETION] > DELETION_LOGIT_THRESHOLD && logits[detector::ERROR] > ERROR_LOGIT_THRESHOLD
}

/// Diagnoses a mispronounced phone as a deletion, or as the best competitor if that outscores `expected`.
pub fn diagnose_phone(
    expected: Phone,
    phone_features: &PhoneFeatures,
    logits: ArrayView1<f32>,
) -> Option<RecognizedPhone> {
    if is_deleted(logits) {
        return Some(RecognizedPhone::Deleted);
    }
    let score_competitor = |competitor: Phone| {
        let llrs = phone_features.gop.as_ref().map(|gop| gop.substitution_llrs[competitor.index()]);
        let llr = (llrs.native + llrs.adapted) / 2.0;
        llr - if expected.is_confusable_with(competitor) { 0.0 } else { DISTANT_COMPETITOR_PENALTY }
    };
    // A vowel that wins a consonant's frames, or the reverse, is usually the adjacent phone.
    let is_plausible = |&competitor: &Phone| {
        expected.is_confusable_with(competitor) || competitor.is_vowel() == expected.is_vowel()
    };
    Phone::ALL
        .into_iter()
        .filter(is_plausible)
        .map(|competitor| (competitor, score_competitor(competitor)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|&(_, score)| score > 0.0)
        .map(|(competitor, _)| RecognizedPhone::Phone(competitor))
}

/// Whether `phones`, with `recognized` at `position`, is an accepted pronunciation of `word`, as "at" is
/// with æ for ə.
pub fn is_accepted_variant(
    word: &Word,
    phones: &[StressedPhone],
    position: usize,
    recognized: RecognizedPhone,
) -> bool {
    let realized = phones.iter().enumerate().filter_map(|(index, stressed_phone)| match recognized {
        _ if index != position => Some(stressed_phone.phone),
        RecognizedPhone::Phone(phone) => Some(phone),
        RecognizedPhone::Deleted => None,
    });
    word.pronunciations
        .iter()
        .any(|accepted| accepted.iter().map(|stressed_phone| stressed_phone.phone).eq(realized.clone()))
}

/// Detects phone insertions in `word`, a range of the utterance's phones. An insertion between two words
/// is assigned to the word with the higher logit.
pub fn detect_insertions(
    word: Range<usize>,
    phone_features: &[PhoneFeatures],
    logits: ArrayView2<f32>,
) -> Vec<InsertedPhone> {
    let get_insertion_logit = |index: usize, side: usize| {
        logits.get([index, detector::INSERTION[side]]).map_or(f32::MIN, |&logit| logit)
    };
    let owns_left_boundary = word
        .start
        .checked_sub(1)
        .is_none_or(|before| get_insertion_logit(word.start, 0) >= get_insertion_logit(before, 1));
    let owns_right_boundary = get_insertion_logit(word.end - 1, 1) > get_insertion_logit(word.end, 0);
    let slots = word
        .clone()
        .skip(usize::from(!owns_left_boundary))
        .map(|index| (index, 0))
        .chain(owns_right_boundary.then_some((word.end - 1, 1)));
    let insertions = slots.filter_map(|(index, side)| {
        let ModelPair { native, adapted } =
            phone_features[index].gop.as_ref().map(|gop| gop.insertions[side]);
        let (phone, llr) = if native.1 > adapted.1 { native } else { adapted };
        (get_insertion_logit(index, side) > INSERTION_LOGIT_THRESHOLD && llr > 0.0)
            .then_some(InsertedPhone { phone, position: index - word.start + side })
    });
    insertions.collect()
}

/// Detects primary stress that is clearly on a vowel where no accepted pronunciation has it.
pub fn detect_misplaced_stress(
    word: &Word,
    phones: &[StressedPhone],
    scores: ArrayView2<f32>,
) -> Option<MisplacedStress> {
    let is_primary = |stressed_phone: &StressedPhone| stressed_phone.stress == Some(Stress::Primary);
    let stress_logits = scores.index_axis(Axis(1), scorer::STRESSED);
    let vowels: Vec<usize> = (0..phones.len()).filter(|&index| phones[index].phone.is_vowel()).collect();
    let expected = phones.iter().position(is_primary)?;
    let (syllable, &heard) =
        vowels.iter().enumerate().max_by(|a, b| stress_logits[*a.1].total_cmp(&stress_logits[*b.1]))?;
    let is_accepted = word.pronunciations.iter().any(|pronunciation| {
        let mut variant_vowels =
            pronunciation.iter().filter(|stressed_phone| stressed_phone.phone.is_vowel());
        variant_vowels.clone().count() == vowels.len() && variant_vowels.nth(syllable).is_some_and(is_primary)
    });
    (!is_accepted
        && stress_logits[heard] > STRESS_LOGIT_MARGIN
        && stress_logits[expected] < -STRESS_LOGIT_MARGIN)
        .then_some(MisplacedStress { expected, heard })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Accent, Transcript, parse_pronunciation};

    #[test]
    fn accepts_strong_form_of_function_word() {
        let transcript = Transcript::parse("at", Accent::American).unwrap();
        let (word, weak_form) =
            (&transcript.tokens[0].spoken_forms[0][0], parse_pronunciation("AH0 T").unwrap());
        assert!(is_accepted_variant(word, &weak_form, 0, RecognizedPhone::Phone(Phone::AE)));
        assert!(!is_accepted_variant(word, &weak_form, 0, RecognizedPhone::Phone(Phone::IY)));
        assert!(!is_accepted_variant(word, &weak_form, 1, RecognizedPhone::Deleted));
    }
}
