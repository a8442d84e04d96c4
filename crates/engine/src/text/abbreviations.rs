//! Text normalization of abbreviations, initialisms and Roman numerals.

use itertools::Itertools;

use super::{
    is_in_dictionary,
    numbers::{SpokenForms, spell_number, to_forms, verbalize_ordinal},
    quantities::MONTHS,
};

/// The text before and after a word.
pub(super) struct WordContext<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

impl WordContext<'_> {
    pub fn get_previous_word(&self) -> &str {
        let before = self.before.trim_end_matches([' ', '.', '\n', '\r']);
        before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
    }

    pub fn get_next_word(&self) -> &str {
        let after = self.after.trim_start_matches([' ', '.', '\n', '\r']);
        after.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
    }

    /// Whether the surrounding text has no lower case, in which case capitals do not indicate an initialism.
    fn is_uppercase_context(&self) -> bool {
        const CONTEXT_CHARS: usize = 12;
        !self
            .before
            .chars()
            .rev()
            .take(CONTEXT_CHARS)
            .chain(self.after.chars().take(CONTEXT_CHARS))
            .any(|c| c.is_ascii_lowercase())
    }
}

pub(super) fn is_month(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase()) && find_month(word).is_some()
}

fn find_month(word: &str) -> Option<&'static str> {
    let has_prefix =
        |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let has_valid_length =
        |name: &&str| word.len() == 3 || word.len() == name.len() || word.eq_ignore_ascii_case("sept");
    MONTHS.into_iter().find(|name| has_prefix(name) && has_valid_length(name))
}

/// Spells out `word`. Each letter name ends in a full stop, as in CMUdict.
pub(super) fn spell_letters(word: &str) -> String {
    word.chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| format!("{}.", letter.to_ascii_uppercase()))
        .join(" ")
}

/// Returns the expansions of the lower-case abbreviation `word`, most likely first.
fn expand_abbreviation(word: &str, context: &WordContext) -> Option<&'static [&'static str]> {
    let is_capitalised = |word: &str| word.starts_with(|c: char| c.is_ascii_uppercase());
    let follows_name = context.before.ends_with(' ')
        && !context.before.ends_with(". ")
        && is_capitalised(context.get_previous_word());
    let is_title = is_capitalised(context.get_next_word()) && !follows_name;
    let before_number = context.get_next_word().starts_with(|c: char| c.is_ascii_digit());
    let has_full_stop = context.after.starts_with('.');
    Some(match word {
        "st" if is_title => &["saint", "street"],
        "st" => &["street", "saint"],
        "dr" if follows_name && !is_capitalised(context.get_next_word()) => &["drive", "doctor"],
        "dr" => &["doctor", "drive"],
        "prof" => &["professor", "prof"],
        "mt" => &["mount"],
        "ave" if has_full_stop || follows_name => &["avenue", "ave"],
        "rd" => &["road"],
        "blvd" => &["boulevard"],
        "jr" => &["junior"],
        "sr" => &["senior"],
        "capt" => &["captain"],
        "sgt" => &["sergeant"],
        "lt" => &["lieutenant"],
        "gen" if has_full_stop => &["general", "gen"],
        "gov" if has_full_stop => &["governor", "gov"],
        "rev" if has_full_stop => &["reverend", "rev"],
        "dept" => &["department"],
        "approx" => &["approximately"],
        "ltd" => &["limited"],
        "vs" => &["versus", "V. S."],
        "e.g" => &["for example", "E. G."],
        "i.e" => &["I. E.", "that is"],
        "ph.d" | "phd" => &["P. H. D."],
        "km" => &["kilometers", "kilometer", "K. M."],
        "kg" => &["kilograms", "kilogram", "kilos"],
        "no" if has_full_stop && before_number => &["number", "no"],
        "p" if has_full_stop && before_number => &["page", "P."],
        "pp" if before_number => &["pages"],
        "fig" if has_full_stop && before_number => &["figure", "fig"],
        "vol" if before_number => &["volume"],
        "ch" if before_number => &["chapter"],
        "mon" if has_full_stop => &["Monday", "mon"],
        "tue" | "tues" => &["Tuesday"],
        "thu" | "thur" | "thurs" => &["Thursday"],
        "fri" => &["Friday"],
        _ => return None,
    })
}

fn parse_roman_numeral(word: &str) -> Option<u64> {
    const UNITS: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let units = word.trim_start_matches('X');
    let tens = word.len() - units.len();
    let value = tens * 10 + UNITS.iter().position(|numeral| *numeral == units)?;
    (tens <= 3).then_some(value as u64)
}

fn verbalize_roman_numeral(word: &str, context: &WordContext) -> Option<SpokenForms> {
    const NUMBERED_NOUNS: [&str; 7] = ["chapter", "part", "war", "act", "book", "volume", "section"];
    let value = parse_roman_numeral(word)?;
    let follows_numbered_noun =
        NUMBERED_NOUNS.iter().any(|noun| noun.eq_ignore_ascii_case(context.get_previous_word()));
    let (cardinal_form, ordinal_form) = (spell_number(value), format!("the {}", verbalize_ordinal(value)[0]));
    let follows_name = context.get_previous_word().starts_with(|c: char| c.is_ascii_uppercase());
    match word.len() {
        // "The book I read" is far more common than "Book I".
        1 if !follows_name || context.is_uppercase_context() => None,
        1 if follows_numbered_noun => Some(vec![cardinal_form, word.to_owned()]),
        1 => (word != "I" || !context.after.starts_with([' ', '\'']))
            .then(|| vec![word.to_owned(), ordinal_form]),
        _ if follows_numbered_noun || !follows_name => {
            Some(vec![cardinal_form, ordinal_form, spell_letters(word)])
        }
        _ => Some(vec![ordinal_form, cardinal_form, spell_letters(word)]),
    }
}

/// Returns the spoken forms of `word`, which consists of letters, apostrophes and internal full stops.
pub(super) fn verbalize_word(word: &str, context: &WordContext) -> SpokenForms {
    let lower = word.to_ascii_lowercase();
    if let Some(forms) = expand_abbreviation(&lower, context) {
        return to_forms(forms);
    }
    if let Some(forms) = verbalize_roman_numeral(word, context) {
        return forms;
    }
    let (as_word, as_letters) = (word.to_owned(), spell_letters(word));
    if let Some(name) = find_month(word).filter(|name| name.len() > word.len() && is_month(word)) {
        let in_date = context.get_next_word().starts_with(|c: char| c.is_ascii_digit())
            || context.before.trim_end().ends_with(|c: char| c.is_ascii_digit());
        return if in_date || !is_in_dictionary(word) {
            to_forms(&[name, word])
        } else {
            to_forms(&[word, name])
        };
    }
    let is_initial = word.len() == 1 && word != lower && word != "I" && context.after.starts_with(['.', '&']);
    if word.contains('.') || is_initial || (word == "A" && context.before.ends_with('&')) {
        return vec![as_letters];
    }
    // The plural of an abbreviation, as in "DVDs" and "UFO's".
    let stem = word.strip_suffix('s').map(|stem| stem.trim_end_matches('\''));
    let is_uppercase = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase());
    if let Some(stem) =
        stem.filter(|stem| is_uppercase(stem) && !is_in_dictionary(word) && !is_in_dictionary(stem))
    {
        return vec![format!("{}'s", spell_letters(stem))];
    }
    let may_be_initialism = is_uppercase(word) && word.len() <= 5;
    let is_likely_initialism = may_be_initialism && !context.is_uppercase_context();
    match is_in_dictionary(word) {
        true if is_likely_initialism && word == "US" => vec![as_letters, as_word],
        true if is_likely_initialism && word.len() <= 3 => vec![as_word, as_letters],
        true => vec![as_word],
        false if word.contains('\'') => vec![as_word],
        false if !lower.contains(['a', 'e', 'i', 'o', 'u', 'y']) => vec![as_letters],
        false if is_likely_initialism && word.len() <= 3 => vec![as_letters, as_word],
        false if is_likely_initialism || (may_be_initialism && word.len() <= 3) => vec![as_word, as_letters],
        false => vec![as_word],
    }
}
