//! Number verbalization. Lists of spoken forms are ordered with the most common first.

use itertools::Itertools;
use num2words::Num2Words;

/// Alternative spoken forms, each a string of space-separated words.
pub(super) type SpokenForms = Vec<String>;

/// Longer numbers are said digit by digit.
const MAX_DIGITS: usize = 15;

pub(super) fn to_forms(forms: &[&str]) -> SpokenForms {
    forms.iter().map(|&form| form.to_owned()).collect()
}

/// Concatenates one form of each of `parts` in every combination, and keeps those with the lowest rank sums.
pub(super) fn combine_forms(parts: &[SpokenForms]) -> SpokenForms {
    const MAX_FORMS: usize = 12;
    let start = vec![(0, String::new())];
    let ranked = parts.iter().fold(start, |prefixes, part| {
        let joined = prefixes.iter().cartesian_product(part.iter().enumerate());
        let joined =
            joined.map(|((rank, prefix), (index, suffix))| (rank + index, format!("{prefix} {suffix}")));
        joined.sorted_by_key(|(rank, _)| *rank).take(MAX_FORMS).collect()
    });
    ranked.into_iter().map(|(_, form)| form.split_whitespace().join(" ")).collect()
}

fn format_words(number: Num2Words) -> String {
    // num2words inserts "and" inconsistently, so it is removed here and added by `insert_and`.
    let words = number.to_words().expect("whole numbers of up to twenty digits have words");
    words.split([' ', '-']).filter(|word| *word != "and").join(" ")
}

pub(super) fn spell_number(number: u64) -> String {
    format_words(Num2Words::new(number))
}

fn insert_and(form: &str) -> String {
    let words = form.split(' ').collect_vec();
    let is_scale = |word: &str| word.starts_with("thousand") || word.contains("illion");
    let last_scale = words.iter().rposition(|word| is_scale(word));
    let needs_and = |index: usize| match words.get(index + 1) {
        None => false,
        Some(next) if words[index] == "hundred" => !is_scale(next),
        Some(_) => {
            last_scale == Some(index) && !words[index..].iter().any(|word| word.starts_with("hundred"))
        }
    };
    words
        .iter()
        .enumerate()
        .map(|(i, word)| if needs_and(i) { format!("{word} and") } else { (*word).into() })
        .join(" ")
}

/// Adds the variants with "and", and with "a hundred" for "one hundred".
fn expand_variants(form: String) -> SpokenForms {
    let mut forms = vec![form.clone(), insert_and(&form)];
    forms.extend(
        forms.iter().filter_map(|form| Some(format!("a {}", form.strip_prefix("one ")?))).collect_vec(),
    );
    forms.into_iter().unique().collect()
}

pub(super) fn verbalize_cardinal(number: u64) -> SpokenForms {
    let mut forms = expand_variants(spell_number(number));
    if (1100..10_000).contains(&number) && number.is_multiple_of(100) && !number.is_multiple_of(1000) {
        forms.push(format!("{} hundred", spell_number(number / 100)));
    }
    forms
}

pub(super) fn verbalize_ordinal(number: u64) -> SpokenForms {
    expand_variants(format_words(Num2Words::new(number).ordinal()))
}

/// Spells the last two digits of a year or a time: "oh five", "fifteen".
pub(super) fn spell_two_digits(number: u64) -> String {
    if number < 10 { format!("oh {}", spell_number(number)) } else { spell_number(number) }
}

pub(super) fn verbalize_year(number: u64) -> SpokenForms {
    let (century, year_in_century) = (spell_number(number / 100), number % 100);
    let in_pairs = if year_in_century == 0 {
        format!("{century} hundred")
    } else {
        format!("{century} {}", spell_two_digits(year_in_century))
    };
    let mut forms = verbalize_cardinal(number);
    match number % 1000 {
        _ if number < 100 => forms.insert(0, spell_two_digits(number)),
        0 => {}
        1..10 => forms.push(in_pairs),
        _ => forms.insert(0, in_pairs),
    }
    forms
}

pub(super) fn verbalize_digits(digits: &str) -> SpokenForms {
    let words = digits
        .chars()
        .filter_map(|digit| digit.to_digit(10))
        .map(|digit| spell_number(digit.into()))
        .join(" ");
    [words.replace("zero", "oh"), words].into_iter().rev().dedup().collect()
}

/// Verbalizes an integer, with or without thousands separators.
pub(super) fn verbalize_integer(digits: &str) -> SpokenForms {
    let ungrouped = digits.replace(',', "");
    match ungrouped.parse() {
        Ok(number) if ungrouped.len() <= MAX_DIGITS && (ungrouped == "0" || !ungrouped.starts_with('0')) => {
            verbalize_cardinal(number)
        }
        _ => verbalize_digits(&ungrouped),
    }
}

/// Verbalizes an integer or a decimal.
pub(super) fn verbalize_quantity(digits: &str) -> SpokenForms {
    let Some((integer_part, fractional_part)) = digits.split_once('.') else {
        return verbalize_integer(digits);
    };
    let integer_part = match integer_part {
        "" => to_forms(&["", "zero"]),
        "0" => to_forms(&["zero", "", "oh", "nought"]),
        _ => verbalize_integer(integer_part),
    };
    let prefix = format!("{} point", integer_part[0]);
    let mut forms = combine_forms(&[integer_part, to_forms(&["point"]), verbalize_digits(fractional_part)]);
    if let (2, Ok(hundredths @ 10..)) = (fractional_part.len(), fractional_part.parse()) {
        forms.push(format!("{} {}", prefix.trim_start(), spell_number(hundredths)));
    }
    forms
}

/// Verbalizes a number without a unit, which may also be a year, a room number or a code.
pub(super) fn verbalize_bare_number(digits: &str) -> SpokenForms {
    let number = match digits.parse::<u64>() {
        Ok(0) if digits.len() == 1 => return to_forms(&["zero", "oh", "nought"]),
        Ok(number @ 100..) if !digits.starts_with('0') => number,
        _ => return verbalize_quantity(digits),
    };
    let common_forms = match number {
        1100..2100 => verbalize_year(number),
        ..10_000 => [verbalize_cardinal(number), verbalize_year(number)].concat(),
        _ => verbalize_integer(digits),
    };
    [common_forms, verbalize_digits(digits)].concat()
}

pub(super) fn verbalize_fraction(numerator: u64, denominator: u64) -> SpokenForms {
    let names = match denominator {
        2 => to_forms(&["half"]),
        4 => to_forms(&["quarter", "fourth"]),
        _ => vec![verbalize_ordinal(denominator)[0].trim_start_matches("one ").to_owned()],
    };
    if numerator != 1 {
        return combine_forms(&[
            vec![spell_number(numerator)],
            names.iter().map(|name| pluralize(name)).collect(),
        ]);
    }
    let article = if names[0].starts_with('e') { "an" } else { "a" };
    combine_forms(&[to_forms(&[article, "one"]), names])
}

/// Pluralizes the last word of `form`.
pub(super) fn pluralize(form: &str) -> String {
    match form {
        "half" => "halves".to_owned(),
        _ if form.ends_with('x') => format!("{form}es"),
        _ => form.strip_suffix('y').map_or_else(|| format!("{form}s"), |stem| format!("{stem}ies")),
    }
}
