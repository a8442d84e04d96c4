//! View model of the transcript widget's words, built from a transcript or an assessment.

use std::ops::Range;

use accentor_engine::{
    scoring::{Assessment, Grade, PhoneResult, RecognizedPhone, WordResult, WordStatus},
    text::{
        Notation, Phone, PunctuatedWord, StressedPhone, Transcript, find_grapheme_spans, restore_punctuation,
    },
};

pub struct DisplayWord {
    /// Includes the surrounding punctuation.
    pub text: String,
    /// The byte range of the word itself within `text`.
    pub letters: Range<usize>,
    /// The word's byte range in the full text. `None` for an insertion.
    pub span: Option<Range<usize>>,
    pub expected_phones: Vec<StressedPhone>,
    pub is_oov: bool,
    pub result: Option<WordResult>,
}

pub fn from_transcript(transcript: &Transcript) -> Vec<DisplayWord> {
    let words = transcript.tokens.iter().flat_map(|token| {
        token.spoken_forms[0].iter().map(|word| {
            let display_word = DisplayWord::new(&word.text, word.pronunciations[0].clone(), word.is_oov);
            DisplayWord { span: Some(token.span.clone()), ..display_word }
        })
    });
    attach_punctuation(&transcript.text, words.collect())
}

pub fn from_assessment(assessment: &Assessment) -> Vec<DisplayWord> {
    let words = assessment.words.iter().map(|word| {
        let text = if word.text.is_empty() { "…" } else { &word.text };
        let display_word = DisplayWord::new(
            text,
            word.phones.iter().map(PhoneResult::to_stressed_phone).collect(),
            word.guessed,
        );
        DisplayWord { span: word.span.clone(), result: Some(word.clone()), ..display_word }
    });
    attach_punctuation(&assessment.text, words.collect())
}

fn attach_punctuation(text: &str, words: Vec<DisplayWord>) -> Vec<DisplayWord> {
    let punctuated_words =
        restore_punctuation(text, words.iter().map(|word| (word.span.clone(), &word.text[..])));
    let with_punctuation =
        |(word, PunctuatedWord { text, word_span: letters })| DisplayWord { text, letters, ..word };
    words.into_iter().zip(punctuated_words).map(with_punctuation).collect()
}

impl DisplayWord {
    fn new(text: &str, expected_phones: Vec<StressedPhone>, is_oov: bool) -> Self {
        DisplayWord {
            text: text.to_owned(),
            letters: 0..text.len(),
            span: None,
            expected_phones,
            is_oov,
            result: None,
        }
    }

    pub fn bare_text(&self) -> &str {
        &self.text[self.letters.clone()]
    }

    pub fn status(&self) -> Option<WordStatus> {
        self.result.as_ref().map(|result| result.status)
    }

    pub fn is_skipped(&self) -> bool {
        self.result.as_ref().is_some_and(WordResult::is_skipped)
    }

    /// Returns the accessible name.
    pub fn format_label(&self) -> String {
        let text = self.bare_text();
        match (self.status(), self.result.as_ref().and_then(|result| result.score)) {
            (Some(WordStatus::Omitted), _) if !self.is_skipped() => format!("{text}, sound missing"),
            (Some(WordStatus::Omitted), _) => format!("{text}, skipped"),
            (Some(WordStatus::Inserted), _) => format!("{text}, extra speech"),
            (_, Some(score)) => format!("{text}, {score:.0} out of 100"),
            _ if self.is_oov => format!("{text}, pronunciation guessed"),
            _ => text.to_owned(),
        }
    }

    /// The phone results, or an empty slice if the word was not read.
    pub fn phones(&self) -> &[PhoneResult] {
        self.result
            .as_ref()
            .filter(|result| result.status == WordStatus::Read)
            .map_or(&[], |result| &result.phones)
    }

    /// Returns the byte ranges of `text` that spell flagged phones, sorted and non-overlapping.
    pub fn find_flagged_letters(&self) -> Vec<(Range<usize>, Grade)> {
        if self.phones().iter().all(|phone| phone.grade == Grade::Good) {
            return Vec::new();
        }
        let phones: Vec<Phone> = self.expected_phones.iter().map(|phone| phone.phone).collect();
        let mut ranges: Vec<(Range<usize>, Grade)> = Vec::new();
        for (letters, phone) in find_grapheme_spans(self.bare_text(), &phones).into_iter().zip(self.phones())
        {
            let letters = letters.start + self.letters.start..letters.end + self.letters.start;
            match ranges.last_mut() {
                _ if phone.grade == Grade::Good || letters.is_empty() => {}
                Some((last, grade)) if last.end > letters.start => {
                    (last.end, *grade) = (last.end.max(letters.end), phone.grade.max(*grade));
                }
                _ => ranges.push((letters, phone.grade)),
            }
        }
        ranges
    }

    /// Returns a short annotation that describes the word's most severe error.
    pub fn format_note(&self, notation: Notation) -> Option<(String, Option<Grade>)> {
        let Some(result) = &self.result else {
            return self.is_oov.then(|| ("a guess".to_owned(), None));
        };
        let diagnosed = self.phones().iter().filter(|phone| phone.heard.is_some());
        let worst = diagnosed.min_by(|a, b| a.score.total_cmp(&b.score));
        let (text, grade) = match (result.status, worst.and_then(|phone| Some((phone, phone.heard?)))) {
            (WordStatus::Omitted, _) if result.audio_missing => return Some(("no sound".to_owned(), None)),
            (WordStatus::Omitted, _) => ("skipped".to_owned(), Grade::Wrong),
            (WordStatus::Inserted, _) => {
                return Some((if result.text.is_empty() { "extra" } else { "repeated" }.to_owned(), None));
            }
            (_, Some((phone, RecognizedPhone::Phone(heard)))) => {
                let flagged_count = self.phones().iter().filter(|phone| phone.grade != Grade::Good).count();
                let [expected, heard] =
                    [phone.to_stressed_phone(), heard.into()].map(|phone| notation.get_symbol(phone));
                let prefix = if flagged_count > 1 { format!("{expected} ") } else { String::new() };
                (format!("{prefix}sounded like {heard}"), phone.grade)
            }
            (_, Some((phone, RecognizedPhone::Deleted))) => {
                (format!("{} left out", notation.get_symbol(phone.to_stressed_phone())), phone.grade)
            }
            _ => match (result.added_sounds.first(), result.misplaced_stress) {
                (Some(added), _) => (format!("extra {}", notation.get_symbol(added.phone)), Grade::Accented),
                (None, Some(_)) => ("stress moved".to_owned(), Grade::Accented),
                (None, None) => return None,
            },
        };
        Some((text, Some(grade)))
    }
}

#[cfg(test)]
mod tests {
    use accentor_engine::text::Accent;

    use super::*;

    fn get_display_texts(text: &str) -> Vec<String> {
        from_transcript(&Transcript::parse(text, Accent::American).unwrap())
            .into_iter()
            .map(|word| word.text)
            .collect()
    }

    #[test]
    fn preserves_case_and_punctuation() {
        assert_eq!(get_display_texts("“Stop,” said Tom (twice)."), ["“Stop,”", "said", "Tom", "(twice)."]);
    }

    #[test]
    fn hides_braces_and_expands_numbers() {
        assert_eq!(get_display_texts("I read{R EH1 D}, 21!"), ["I", "read,", "twenty", "one!"]);
    }
}
