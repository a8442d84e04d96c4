//! The pronunciation lexicon: CMUdict with amendments and dialect variants, and G2P for other words.

use std::{collections::HashMap, sync::LazyLock};

use itertools::Itertools;

use super::{
    Accent, Phone, Pronunciation, Stress, StressedPhone, british, dictionary::look_up_word, g2p,
    morphology::append_s_suffix, parse_pronunciation,
};

static AMENDMENTS: LazyLock<Amendments> =
    LazyLock::new(|| Amendments::parse(crate::embedded::LEXICON_AMENDMENTS));
static BRITISH_AMENDMENTS: LazyLock<Amendments> =
    LazyLock::new(|| Amendments::parse(crate::embedded::BRITISH_AMENDMENTS));

/// The `(operator, pronunciation)` edits of each word, in the notation described in amendments.txt.
struct Amendments(HashMap<&'static str, Vec<(&'static str, Pronunciation)>>);

impl Amendments {
    fn parse(file: &'static str) -> Self {
        let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let changes = lines.flat_map(|line| {
            let (word, operator, variants) =
                line.splitn(3, ' ').collect_tuple().expect("every line is validated by a test");
            let parse_phones =
                |arpabet| parse_pronunciation(arpabet).expect("every line is validated by a test");
            variants.split('|').map(move |arpabet| (word, (operator, parse_phones(arpabet))))
        });
        Amendments(changes.into_group_map())
    }

    fn apply(&self, word: &str, variants: &mut Vec<Pronunciation>) {
        for (operator, pronunciation) in self.0.get(word).into_iter().flatten() {
            match *operator {
                "-" => variants.retain(|other| other != pronunciation),
                "<" => variants.insert(0, pronunciation.clone()),
                _ => variants.push(pronunciation.clone()),
            }
        }
    }
}

/// Returns the accepted pronunciations of `word`, most common first. Empty if it is out of vocabulary (OOV).
pub fn look_up_pronunciations(word: &str, accent: Accent) -> Vec<Pronunciation> {
    let word = word.to_lowercase();
    add_dialect_variants(&word, look_up_amended(&word), accent)
}

/// Predicts the pronunciations of an OOV word by G2P. `word` must contain a letter.
pub(super) fn predict_pronunciations(word: &str, accent: Accent) -> Vec<Pronunciation> {
    let word = word.to_lowercase();
    let mut predictions = g2p::predict_word(&word);
    if predictions.is_empty() {
        // G2P predicted no phones, so fall back to the letter names.
        let letters = word.chars().filter(char::is_ascii_lowercase);
        predictions.push(letters.flat_map(|letter| look_up_word(&format!("{letter}.")).remove(0)).collect());
    }
    add_dialect_variants(&word, predictions, accent)
}

fn look_up_amended(word: &str) -> Vec<Pronunciation> {
    let mut variants = look_up_word(word);
    // "goin'" is native, but accepting it would hide the common confusion of NG with N.
    let ends_in =
        |pronunciation: &Pronunciation, phone| pronunciation.last().is_some_and(|s| s.phone == phone);
    if word.ends_with("ing") && variants.iter().any(|pronunciation| ends_in(pronunciation, Phone::NG)) {
        variants.retain(|pronunciation| !ends_in(pronunciation, Phone::N));
    }
    AMENDMENTS.apply(word, &mut variants);
    if variants.is_empty() { derive_possessive(word) } else { variants }
}

/// Derives forms in `'s` or `s'` by rule, since CMUdict lists few of them.
fn derive_possessive(word: &str) -> Vec<Pronunciation> {
    match word.strip_suffix("'s") {
        Some(stem) => look_up_word(stem).into_iter().map(append_s_suffix).collect(),
        None => word.strip_suffix('\'').map(look_up_word).unwrap_or_default(),
    }
}

fn add_dialect_variants(word: &str, mut variants: Vec<Pronunciation>, accent: Accent) -> Vec<Pronunciation> {
    let merged = variants.iter().map(|pronunciation| apply_mergers(pronunciation)).collect_vec();
    if accent == Accent::British {
        BRITISH_AMENDMENTS.apply(word, &mut variants);
        variants.extend(
            variants
                .iter()
                .flat_map(|pronunciation| british::derive_variants(word, pronunciation))
                .collect_vec(),
        );
    }
    variants.into_iter().chain(merged).unique_by(|pronunciation| to_variant_key(pronunciation)).collect()
}

/// Applies the cot-caught and marry-merry mergers, which many Americans have.
fn apply_mergers(pronunciation: &[StressedPhone]) -> Pronunciation {
    let merge_vowel = |(index, stressed_phone): (usize, &StressedPhone)| {
        let before_r = pronunciation.get(index + 1).is_some_and(|next| next.phone == Phone::R);
        let phone = match stressed_phone.phone {
            Phone::AO if !before_r => Phone::AA,
            Phone::AE if before_r => Phone::EH,
            phone => phone,
        };
        StressedPhone { phone, ..*stressed_phone }
    };
    pronunciation.iter().enumerate().map(merge_vowel).collect()
}

/// Returns the deduplication key: the phones and the index of the syllable with primary stress.
fn to_variant_key(pronunciation: &[StressedPhone]) -> (Vec<Phone>, usize) {
    let mut vowels = pronunciation.iter().filter(|stressed_phone| stressed_phone.phone.is_vowel());
    let stressed_syllable = vowels.position(|stressed_phone| stressed_phone.stress == Some(Stress::Primary));
    (
        pronunciation.iter().map(|stressed_phone| stressed_phone.phone).collect(),
        stressed_syllable.unwrap_or(0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amendments_are_valid_and_remove_only_existing_entries() {
        for (word, changes) in AMENDMENTS.0.iter().chain(&BRITISH_AMENDMENTS.0) {
            for (operator, pronunciation) in changes {
                assert!(["+", "-", "<"].contains(operator), "{word}");
                assert!(*operator != "-" || look_up_word(word).contains(pronunciation), "{word}");
            }
            assert!(!look_up_pronunciations(word, Accent::British).is_empty(), "{word}");
        }
    }
}
