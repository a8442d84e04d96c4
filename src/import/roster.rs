//! Matches a recording's name and path against a class roster.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

pub struct Roster<'a>(Vec<StudentName<'a>>);

struct StudentName<'a> {
    original: &'a str,
    words: Vec<String>,
    /// Each rotation of `words`, concatenated, as LMS exports join them with the family name first or last.
    concatenations: Vec<String>,
    /// The initial and the family name.
    login: Option<String>,
}

impl<'a> Roster<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        Roster(names.into_iter().map(StudentName::new).collect())
    }

    /// The indices of the students who best match the `candidate` name or `path`. A tie gives several.
    pub fn find_best_matches(&self, candidate: Option<&str>, path: &str) -> Vec<usize> {
        let exact = self.0.iter().positions(|name| Some(name.original) == candidate).collect_vec();
        if !exact.is_empty() {
            return exact;
        }
        let (candidate, path) =
            (tokenise_name(candidate.unwrap_or_default()), path.split('/').map(tokenise_name).collect_vec());
        let matches = self
            .0
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((index, name.score_match(&candidate, &path)?)));
        matches.max_set_by_key(|entry| entry.1).into_iter().map(|(index, _)| index).collect()
    }
}

impl<'a> StudentName<'a> {
    fn new(original: &'a str) -> Self {
        let words = tokenise_name(original);
        let concatenations =
            (0..words.len()).map(|split| [&words[split..], &words[..split]].concat().concat()).collect();
        let login = match &words[..] {
            [first, .., last] => Some(first.chars().take(1).chain(last.chars()).collect()),
            _ => None,
        };
        StudentName { original, words, concatenations, login }
    }

    fn is_contained_in(&self, component: &[String]) -> bool {
        let has_every_word = !self.words.is_empty() && self.words.iter().all(|word| component.contains(word));
        has_every_word || component.iter().any(|word| self.concatenations.contains(word))
    }

    /// The match quality as (tier, tie-breaker); higher is better.
    fn score_match(&self, candidate: &[String], path: &[Vec<String>]) -> Option<(u8, usize)> {
        let (name_words, joined) = (&self.words, candidate.concat());
        if self.concatenations.contains(&joined) {
            Some((4, usize::from(name_words == candidate)))
        } else if self.is_contained_in(candidate) {
            Some((3, name_words.len()))
        } else if name_words.len() > 1 && path.iter().any(|component| self.is_contained_in(component)) {
            Some((2, name_words.len()))
        } else {
            let is_number = |word: &String| word.starts_with(char::is_numeric);
            let mut non_numeric_words = candidate.iter().filter(|word| !is_number(word)).peekable();
            let is_partial_match = !name_words.iter().any(is_number)
                && non_numeric_words.peek().is_some()
                && non_numeric_words.all(|word| name_words.contains(word));
            (is_partial_match || self.login == Some(joined)).then_some((1, 0))
        }
    }
}

/// Splits into lower-case words without diacritics, also at case and digit boundaries, as in "anaLopez2".
pub(super) fn tokenise_name(text: &str) -> Vec<String> {
    let mut normalised = String::new();
    for (previous, character) in std::iter::once(' ').chain(text.nfc()).tuple_windows() {
        if (previous.is_lowercase() && character.is_uppercase())
            || previous.is_numeric() != character.is_numeric()
        {
            normalised.push(' ');
        }
        // Other scripts are not transliterated, since different names can have the same romanisation.
        let is_latin = matches!(character, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
        match deunicode::deunicode_char(character).filter(|_| is_latin) {
            Some(ascii) => normalised.push_str(ascii),
            None if matches!(character, '\'' | '’') => {}
            None => normalised.push(character),
        }
    }
    let is_separator = |c: char| c.is_whitespace() || c.is_ascii_punctuation();
    normalised.to_lowercase().split(is_separator).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::names::infer_student_name;

    #[test]
    fn matches_path_to_zero_one_or_many_students() {
        let roster = Roster::new(["Ana López", "Ana Kim", "Bjørn O'Neil", "李明", "Student 1", "Mei", "?"]);
        let cases: [(&str, &[usize]); 14] = [
            ("LOPEZ, Ana.wav", &[0]),
            ("lopezana_4412_9912345_a.wav", &[0]),
            ("week3-AnaKim2.mp3", &[1]),
            ("7B/ana kim.mp3", &[1]),
            ("akim.wav", &[1]),
            ("bjorn_2.wav", &[2]),
            ("bjorn oneil.wav", &[2]),
            ("李明.m4a", &[3]),
            ("mei week 3.m4a", &[5]),
            ("黎明.m4a", &[]),
            ("ana.wav", &[0, 1]),
            ("Ana Garcia.wav", &[]),
            ("student 2.wav", &[]),
            ("Recording 1.wav", &[]),
        ];
        for (path, expected) in cases {
            assert_eq!(
                roster.find_best_matches(infer_student_name(path).as_deref(), path),
                expected,
                "{path}"
            );
        }
    }
}
