//! The built-in texts, from assets/material.

use std::sync::LazyLock;

use accentor_engine::text::Phone;
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DifficultyLevel {
    Easy,
    Medium,
    Hard,
}

impl DifficultyLevel {
    pub const ALL: [DifficultyLevel; 3] =
        [DifficultyLevel::Easy, DifficultyLevel::Medium, DifficultyLevel::Hard];

    pub fn name(self) -> &'static str {
        match self {
            DifficultyLevel::Easy => "Easy",
            DifficultyLevel::Medium => "Medium",
            DifficultyLevel::Hard => "Hard",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PracticeSentence {
    pub text: &'static str,
    pub level: DifficultyLevel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PracticePassage {
    pub title: &'static str,
    pub text: &'static str,
    pub level: DifficultyLevel,
}

/// Pairs of words that differ in one phone.
#[derive(Clone, Debug, PartialEq)]
pub struct MinimalPairDrill {
    pub phones: [Phone; 2],
    /// In the order of `phones`.
    pub pairs: Vec<[&'static str; 2]>,
    /// Contains both phones.
    pub sentence: &'static str,
}

impl MinimalPairDrill {
    /// The texts to read, in order: each pair, then the sentence. TTS of two isolated words is too short to
    /// score well, so each pair is embedded in a carrier sentence.
    pub fn build_texts(&self) -> Vec<String> {
        let pairs =
            self.pairs.iter().map(|[first, second]| format!("I say {first} first and {second} second."));
        pairs.chain([self.sentence.to_owned()]).collect()
    }
}

#[derive(Debug)]
pub struct PracticeMaterial {
    pub sentences: Vec<PracticeSentence>,
    pub passages: Vec<PracticePassage>,
    /// Sentences that together contain every phone at least three times.
    pub placement_test: Vec<&'static str>,
    /// A phone's most useful drill comes before its others.
    pub drills: Vec<MinimalPairDrill>,
}

pub fn get_material() -> &'static PracticeMaterial {
    static MATERIAL: LazyLock<PracticeMaterial> =
        LazyLock::new(|| parse_material().expect("the embedded material is well formed"));
    &MATERIAL
}

/// The drill that contrasts `target` with `heard`, or else the first drill for `target`.
pub fn find_drill(target: Phone, heard: Option<Phone>) -> Option<&'static MinimalPairDrill> {
    let with_target = || get_material().drills.iter().filter(move |drill| drill.phones.contains(&target));
    let exact = with_target()
        .find(|drill| heard.is_some_and(|heard| heard != target && drill.phones.contains(&heard)));
    exact.or_else(|| with_target().next())
}

fn parse_material() -> Option<PracticeMaterial> {
    let level = |name: &str| DifficultyLevel::ALL.into_iter().find(|level| level.name() == name);
    let parse_sentence =
        |[name, text]: [&'static str; 2]| Some(PracticeSentence { text, level: level(name)? });
    let parse_passage =
        |[name, title, text]: [&'static str; 3]| Some(PracticePassage { title, text, level: level(name)? });
    let parse_drill = |[first, second, pairs, sentence]: [&'static str; 4]| {
        let pairs = pairs.split(' ').map(|pair| pair.split('/').collect_array()).collect::<Option<_>>()?;
        Some(MinimalPairDrill { phones: [first.parse().ok()?, second.parse().ok()?], pairs, sentence })
    };
    Some(PracticeMaterial {
        sentences: parse_rows(include_str!("../../assets/material/sentences.txt"), parse_sentence)?,
        passages: parse_rows(include_str!("../../assets/material/passages.txt"), parse_passage)?,
        placement_test: parse_rows(include_str!("../../assets/material/placement.txt"), |[text]| Some(text))?,
        drills: parse_rows(include_str!("../../assets/material/drills.txt"), parse_drill)?,
    })
}

fn parse_rows<T, const FIELD_COUNT: usize>(
    contents: &'static str,
    parse: impl Fn([&'static str; FIELD_COUNT]) -> Option<T>,
) -> Option<Vec<T>> {
    let lines = contents.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| parse(line.split('|').map(str::trim).collect_array()?)).collect()
}

impl PracticeMaterial {
    /// Everything that a learner may be asked to read.
    pub fn iter_texts(&self) -> impl Iterator<Item = String> {
        let plain_texts = self.sentences.iter().map(|sentence| sentence.text);
        let plain_texts = plain_texts
            .chain(self.passages.iter().map(|passage| passage.text))
            .chain(self.placement_test.clone());
        plain_texts.map(str::to_owned).chain(self.drills.iter().flat_map(MinimalPairDrill::build_texts))
    }
}

/// The phones of a built-in text, from each word's default pronunciation.
pub(super) fn get_default_phones(text: &str) -> Vec<Phone> {
    let transcript = accentor_engine::text::Transcript::parse(text, Default::default())
        .expect("every built-in text parses");
    transcript
        .iter_primary_words()
        .flat_map(|word| &word.pronunciations[0])
        .map(|stressed_phone| stressed_phone.phone)
        .collect()
}

#[cfg(test)]
mod tests {
    use accentor_engine::{
        profile::CONFUSABLE_PAIRS,
        text::{Accent, Transcript, look_up_pronunciations},
    };

    use super::*;

    #[test]
    fn every_word_is_in_the_lexicon() {
        let transcripts = get_material()
            .iter_texts()
            .map(|text| Transcript::parse(&text, Accent::American).unwrap())
            .collect_vec();
        let guessed = transcripts.iter().flat_map(Transcript::iter_primary_words).filter(|word| word.is_oov);
        assert_eq!(guessed.map(|word| &word.text).join(" "), "");
    }

    #[test]
    fn material_meets_minimum_counts_without_duplicates() {
        let PracticeMaterial { sentences, passages, drills, .. } = get_material();
        assert!(sentences.len() >= 200 && passages.len() >= 10 && drills.len() >= 25);
        assert_eq!(get_material().iter_texts().duplicates().join("; "), "");
    }

    #[test]
    fn each_level_has_longer_sentences_and_every_phone() {
        let lengths = DifficultyLevel::ALL.map(|level| {
            let texts =
                get_material().sentences.iter().filter(|sentence| sentence.level == level).collect_vec();
            let phones = texts.iter().flat_map(|sentence| get_default_phones(sentence.text)).collect_vec();
            assert_eq!(Phone::ALL.iter().filter(|phone| !phones.contains(phone)).join(" "), "", "{level:?}");
            phones.len() / texts.len()
        });
        assert!(lengths[0] + 5 < lengths[1] && lengths[1] + 5 < lengths[2], "{lengths:?}");
    }

    #[test]
    fn placement_test_covers_every_phone_three_times() {
        let counts = get_material().placement_test.iter().flat_map(|text| get_default_phones(text)).counts();
        assert_eq!(
            Phone::ALL.iter().filter(|phone| counts.get(phone).is_none_or(|&count| count < 3)).join(" "),
            ""
        );
    }

    #[test]
    fn drill_pairs_differ_only_in_target_phone() {
        let get_accepted_pronunciations = |word| {
            let phones = |pronunciation: Vec<accentor_engine::text::StressedPhone>| {
                pronunciation.iter().map(|stressed_phone| stressed_phone.phone).collect_vec()
            };
            look_up_pronunciations(word, Accent::American).into_iter().map(phones).collect_vec()
        };
        let mut invalid_pairs = Vec::new();
        for MinimalPairDrill { phones, pairs, sentence } in &get_material().drills {
            assert!(
                pairs.len() >= 3 && phones.iter().all(|phone| get_default_phones(sentence).contains(phone)),
                "{sentence}"
            );
            for pair in pairs {
                let [first, second] = pair.map(get_default_phones);
                let differences = first.iter().zip(&second).filter(|(a, b)| a != b).map(|(&a, &b)| [a, b]);
                let is_minimal = first.len() == second.len() && differences.eq([*phones]);
                // If one word's pronunciation were accepted for the other, the drill could not be failed.
                if !is_minimal
                    || get_accepted_pronunciations(pair[0])
                        .iter()
                        .any(|pronunciation| get_accepted_pronunciations(pair[1]).contains(pronunciation))
                {
                    invalid_pairs.push(pair.join("/"));
                }
            }
        }
        assert_eq!(invalid_pairs.join(" "), "");
    }

    #[test]
    fn every_phone_and_every_merger_has_a_drill() {
        assert!(Phone::ALL.into_iter().all(|phone| find_drill(phone, None).is_some()));
        for [a, b] in CONFUSABLE_PAIRS {
            assert!(find_drill(a, Some(b)).unwrap().phones.contains(&b), "{a} {b}");
        }
    }
}
