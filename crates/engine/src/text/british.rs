//! Rules that derive Standard Southern British pronunciations, written with the nearest American phones.

use super::{Phone, Pronunciation, Stress, StressedPhone};

const SCHWA: StressedPhone = StressedPhone { phone: Phone::AH, stress: Some(Stress::Unstressed) };

/// The BATH lexical set: AA where American English has AE. No rule separates these from "mass" or "ant".
const BATH_STEMS: &str = "advance advantage after afternoon afterward answer ask aunt banana basket basketball \
    bath bathroom blast branch brass broadcast calf calves can't cast castle chance chant class classmate \
    classroom command craft dance demand disadvantage disaster draft draught enchant example fast fasten flask \
    forecast france gasp giraffe glance glass grant graph grasp grass half halves last laugh laughter mask mast \
    master nasty paragraph pass passport password past pasture path photograph plant plaster raft ranch rather \
    raspberry sample shaft shan't slant staff task telegraph trance vast";
const SUFFIXES: [&str; 13] = ["", "s", "es", "'s", "d", "ed", "ing", "r", "er", "rs", "ers", "est", "ly"];

/// Returns the British variants of one American pronunciation of `word`.
pub(super) fn derive_variants(word: &str, american: &[StressedPhone]) -> Vec<Pronunciation> {
    let rhotic = convert_vowels(word, american);
    let non_rhotic = remove_coda_r(&rhotic);
    // The NURSE vowel has no non-rhotic phone, and lies between ER and AH.
    let nurse_as_ah = replace_phone(&non_rhotic, Phone::ER, Phone::AH);
    // The rhotic variant covers linking r before a word that starts with a vowel.
    vec![non_rhotic, nurse_as_ah, rhotic]
}

fn replace_phone(phones: &[StressedPhone], from: Phone, to: Phone) -> Pronunciation {
    phones
        .iter()
        .map(|&stressed_phone| {
            if stressed_phone.phone == from {
                StressedPhone { phone: to, ..stressed_phone }
            } else {
                stressed_phone
            }
        })
        .collect()
}

fn is_bath_word(word: &str) -> bool {
    BATH_STEMS.split_whitespace().any(|stem| {
        let suffix = word.strip_prefix(stem);
        suffix.is_some_and(|suffix| SUFFIXES.contains(&suffix))
            || stem.strip_suffix('e').is_some_and(|stem| word.strip_prefix(stem) == Some("ing"))
    })
}

fn convert_vowels(word: &str, american: &[StressedPhone]) -> Pronunciation {
    let contains_any = |spellings: &[&str]| spellings.iter().any(|letters| word.contains(letters));
    let has_lot_vowel = contains_any(&["o", "wa", "qua", "wha"]);
    let keeps_yod = contains_any(&["tu", "du", "nu", "new", "dew", "tew", "neu"]);
    let is_bath = is_bath_word(word);
    let mut phones = Pronunciation::new();
    for (index, &stressed_phone) in american.iter().enumerate() {
        let after_alveolar = phones.last().is_some_and(|s| matches!(s.phone, Phone::T | Phone::D | Phone::N));
        let phone = match stressed_phone.phone {
            Phone::AE if is_bath && stressed_phone.stress != Some(Stress::Unstressed) => Phone::AA,
            Phone::AA if has_lot_vowel && !is_coda_r(american, index + 1) => Phone::AO,
            phone => phone,
        };
        if phone == Phone::UW && keeps_yod && after_alveolar {
            phones.push(Phone::Y.into());
        }
        phones.push(StressedPhone { phone, ..stressed_phone });
    }
    phones
}

fn is_vowel_at(phones: &[StressedPhone], index: usize) -> bool {
    phones.get(index).is_some_and(|stressed_phone| stressed_phone.phone.is_vowel())
}

fn is_coda_r(phones: &[StressedPhone], index: usize) -> bool {
    phones.get(index).is_some_and(|stressed_phone| stressed_phone.phone == Phone::R)
        && index > 0
        && is_vowel_at(phones, index - 1)
        && !is_vowel_at(phones, index + 1)
}

fn remove_coda_r(phones: &[StressedPhone]) -> Pronunciation {
    let mut result = Pronunciation::new();
    for (index, &stressed_phone) in phones.iter().enumerate() {
        if is_coda_r(phones, index) {
            // "car" and "door" only lose the r; "near", "hair" and "tour" glide to a schwa.
            if !matches!(phones[index - 1].phone, Phone::AA | Phone::AO) {
                result.push(SCHWA);
            }
        } else if stressed_phone.phone == Phone::ER && is_vowel_at(phones, index + 1) {
            result.extend([StressedPhone { phone: Phone::AH, ..stressed_phone }, Phone::R.into()]);
        } else if stressed_phone.phone == Phone::ER && stressed_phone.stress == Some(Stress::Unstressed) {
            result.push(SCHWA);
        } else {
            result.push(stressed_phone);
        }
    }
    result
}
