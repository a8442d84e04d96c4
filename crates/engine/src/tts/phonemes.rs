//! Converts ARPAbet phones to the eSpeak IPA symbols that the Piper voices take.
//!
//! Both voices are American but were trained on eSpeak's British transcriptions, which lack æ, ɚ and oʊ.
//! They therefore produce a postvocalic r for ɑː, ɔː, ɜː, eə, iə and a final ə, and those symbols must be
//! avoided where the word has no r.

use super::phrases::{Phrase, PhraseWord};
use crate::text::{
    Phone::{self, *},
    Stress,
};

pub(super) fn phonemize_phrase(phrase: &Phrase) -> String {
    let words = phrase.iter().enumerate().map(|(index, word)| {
        let next_word = phrase.get(index + 1).filter(|_| word.punctuation.is_none());
        let vowel_follows = next_word.is_some_and(|next| next.phones[0].phone.is_vowel());
        let mut symbols = WordPhonemizer { word, vowel_follows }.phonemize();
        symbols.extend(word.punctuation);
        symbols
    });
    words.collect::<Vec<_>>().join(" ")
}

struct WordPhonemizer<'a> {
    word: &'a PhraseWord,
    vowel_follows: bool,
}

impl WordPhonemizer<'_> {
    fn phonemize(&self) -> String {
        let mut symbols = String::new();
        for (index, stressed_phone) in self.word.phones.iter().enumerate() {
            if stressed_phone.phone.is_vowel() {
                symbols.push_str(match self.get_stress(index) {
                    Stress::Primary if self.word.is_stressed => "ˈ",
                    Stress::Secondary if self.word.is_stressed => "ˌ",
                    _ => "",
                });
                symbols.push_str(self.get_vowel_symbol(index));
            }
            match stressed_phone.phone {
                R if self.is_r_in_vowel(index) => {}
                ER if self.is_before_vowel(index) => symbols.push('ɹ'),
                phone if !phone.is_vowel() => symbols.push_str(phone.ipa()),
                _ => {}
            }
        }
        symbols
    }

    fn get_phone(&self, index: usize) -> Option<Phone> {
        self.word.phones.get(index).map(|stressed_phone| stressed_phone.phone)
    }

    fn is_before_vowel(&self, index: usize) -> bool {
        self.get_phone(index + 1).map_or(self.vowel_follows, Phone::is_vowel)
    }

    fn is_r_in_vowel(&self, index: usize) -> bool {
        let previous = index.checked_sub(1).and_then(|before| self.get_phone(before));
        matches!(previous, Some(AA | IY | IH | EH | UH | AY | AW)) && !self.is_before_vowel(index)
    }

    /// Returns the stress at `index`. Without stress digits, the first vowel gets primary stress.
    fn get_stress(&self, index: usize) -> Stress {
        let phones = &self.word.phones;
        let has_primary = phones.iter().any(|stressed_phone| stressed_phone.stress == Some(Stress::Primary));
        let is_first = !phones[..index]
            .iter()
            .any(|stressed_phone| stressed_phone.phone.is_vowel() && stressed_phone.stress.is_none());
        phones[index].stress.unwrap_or(if is_first && !has_primary {
            Stress::Primary
        } else {
            Stress::Unstressed
        })
    }

    fn get_vowel_symbol(&self, index: usize) -> &'static str {
        let (phone, next) = (self.word.phones[index].phone, self.get_phone(index + 1));
        let is_unstressed = self.get_stress(index) == Stress::Unstressed;
        let has_coda_r = next == Some(R) && !self.get_phone(index + 2).is_some_and(Phone::is_vowel);
        match phone {
            IY | IH if has_coda_r => "iə",
            EH if has_coda_r => "eə",
            UH if has_coda_r => "ʊə",
            AA if has_coda_r => "ɑː",
            AY if has_coda_r => "aɪə",
            AW if has_coda_r => "aʊə",
            AO if !matches!(next, None | Some(R | L | T | Z)) => "ɒ",
            AH if is_unstressed => self.get_schwa_symbol(index),
            IY if is_unstressed && next.is_none_or(|next| next.is_vowel() || next == Z || next == D) => "i",
            ER if is_unstressed && (next.is_none() || self.is_before_vowel(index)) => "ə",
            ER => "ɜː",
            AE => "a",
            AA => "ɒ",
            AO => "ɔː",
            OW => "əʊ",
            _ => phone.ipa(),
        }
    }

    fn get_schwa_symbol(&self, index: usize) -> &'static str {
        let syllable_count =
            self.word.phones.iter().filter(|stressed_phone| stressed_phone.phone.is_vowel()).count();
        match self.get_phone(index + 1) {
            Some(_) if index == 0 && syllable_count == 1 => "ə",
            _ if index == 0 => "ɐ",
            Some(N | L | M | S) => "ə",
            _ if syllable_count > 1 => "ɐ",
            _ => "ə",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{text::parse_pronunciation, tts::phrases::split_words};

    fn phonemize_arpabet(words: &str) -> String {
        let words: Vec<_> = words.split('|').map(|word| parse_pronunciation(word).unwrap()).collect();
        phonemize_phrase(&split_words(&words)[0])
    }

    #[test]
    fn postvocalic_r_follows_training_convention() {
        assert_eq!(phonemize_arpabet("K AA1 R | K AA1 R | IH0 Z | R EH1 D"), "kˈɑː kˈɑːɹ ɪz ɹˈɛd.");
        assert_eq!(phonemize_arpabet("S OW1 F AH0 | S OW1 F ER0"), "sˈəʊfɐ sˈəʊfə.");
    }

    #[test]
    fn word_without_stress_digits_gets_one_primary_stress() {
        assert_eq!(phonemize_arpabet("HH AE P IY"), "hˈapi.");
    }

    #[test]
    fn each_phone_has_unique_symbols() {
        let symbol_strings: std::collections::HashSet<_> =
            Phone::ALL.map(|phone| phonemize_arpabet(&format!("B {phone} T"))).into();
        assert_eq!(symbol_strings.len(), Phone::COUNT);
    }
}
