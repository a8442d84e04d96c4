//! Text normalization of tokens with digits: money, times, dates, measures, fractions and codes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::numbers::{
    SpokenForms, combine_forms, pluralize, spell_number, spell_two_digits, to_forms, verbalize_bare_number,
    verbalize_cardinal, verbalize_digits, verbalize_fraction, verbalize_integer, verbalize_ordinal,
    verbalize_quantity, verbalize_year,
};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// `(symbol, singular, plural)`. "|" separates alternative spoken forms.
const UNITS: [(&str, &str, &str); 27] = [
    ("%", "percent", "percent"),
    ("¢", "cent", "cents"),
    ("€", "euro", "euros"),
    ("$", "dollar", "dollars"),
    ("°C", "degree Celsius|degree|degree C.", "degrees Celsius|degrees|degrees C.|degrees centigrade"),
    ("°F", "degree Fahrenheit|degree|degree F.", "degrees Fahrenheit|degrees|degrees F."),
    ("°", "degree", "degrees"),
    ("km/h", "kilometer per hour|kilometer an hour", "kilometers per hour|kilometers an hour"),
    ("mph", "mile per hour|mile an hour", "miles per hour|miles an hour|M. P. H."),
    ("km", "kilometer", "kilometers"),
    ("cm", "centimeter", "centimeters"),
    ("mm", "millimeter", "millimeters"),
    ("kg", "kilogram|kilo", "kilograms|kilos"),
    ("mg", "milligram", "milligrams"),
    ("ml", "milliliter", "milliliters"),
    ("lbs", "pound", "pounds"),
    ("lb", "pound", "pounds"),
    ("oz", "ounce", "ounces"),
    ("ft", "foot", "feet|foot"),
    ("min", "minute", "minutes"),
    ("hrs", "hour", "hours"),
    ("hr", "hour", "hours"),
    ("GB", "gigabyte", "gigabytes|G. B."),
    ("MB", "megabyte", "megabytes|M. B."),
    ("m", "meter|million", "meters|million"),
    ("g", "gram", "grams"),
    ("p", "penny|P.", "pence|P."),
];

const NUMBER: &str = r"(?:[0-9]{1,3}(?:,[0-9]{3})+\b|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+";
const MERIDIEM: &str = r"([aApP])(?:\. ?[mM]\b\.?|[mM]\b)";

type Verbalizer = fn(&Captures) -> Option<SpokenForms>;

/// Tried in order: the first rule whose pattern matches and whose verbalizer accepts the values applies.
static RULES: LazyLock<Vec<(Regex, Verbalizer)>> = LazyLock::new(|| {
    let unit = |(symbol, ..): &(&str, _, _)| {
        regex::escape(symbol) + if symbol.ends_with(|c: char| c.is_ascii_alphabetic()) { r"\b" } else { "" }
    };
    let units = UNITS.iter().map(unit).join("|");
    let scale = r"(?: ?((?i-u:thousand|million|billion|trillion))\b|(k|K|m|M|bn|B)\b)?";
    let rules: [(String, Verbalizer); 13] = [
        (format!(r"([$£€¥]) ?({NUMBER}){scale}"), verbalize_money),
        (format!(r"([0-9]{{1,2}})(?:[:.]([0-5][0-9]))? ?{MERIDIEM}"), verbalize_time),
        (r"([0-9]{1,2}):([0-5][0-9])\b".into(), verbalize_time),
        (r"([0-9]{4})-([0-9]{2})-([0-9]{2})\b".into(), |c| {
            verbalize_date(parse_group(c, 2)?, parse_group(c, 3)?, parse_group(c, 1)?)
        }),
        (r"([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4}|[0-9]{2})\b".into(), verbalize_numeric_date),
        (r"(?:[0-9]{1,4}-)?[0-9]{3}-[0-9]{3,4}-[0-9]{4}\b|[0-9]{3}-[0-9]{4}\b".into(), |c| {
            Some(verbalize_digits(&c[0]))
        }),
        (r"(?:([0-9]{1,9}) {1,2})?([0-9]{1,2})/([0-9]{1,3})\b".into(), verbalize_mixed_fraction),
        (r"([0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,12})(?i-u:st|nd|rd|th)\b".into(), |c| {
            Some(verbalize_ordinal(parse_group(c, 1)?))
        }),
        (r"([0-9]{1,3}0)'?[sS]\b".into(), verbalize_decade),
        (format!(r"({NUMBER}) ?({units})"), verbalize_measure),
        (r"[0-9]+(?:\.[0-9]+){2,}".into(), verbalize_dotted_number),
        (r"([0-9]{1,3}(?:,[0-9]{3})+)\b(?:\.[0-9]+)?".into(), |c| Some(verbalize_quantity(&c[0]))),
        (NUMBER.into(), |c| Some(verbalize_bare_number(&c[0]))),
    ];
    let anchored = |pattern: String| {
        Regex::new(&format!("^(?:{})", pattern.replace(r"\b", r"(?-u:\b)")))
            .expect("the patterns are constant")
    };
    rules.into_iter().map(|(pattern, verbalizer)| (anchored(pattern), verbalizer)).collect()
});

/// Returns the byte length and spoken forms of the numeric token at the start of `text`, if there is one.
pub(super) fn verbalize_numeric_token(text: &str) -> Option<(usize, SpokenForms)> {
    RULES.iter().find_map(|(pattern, verbalizer)| {
        let captures = pattern.captures(text)?;
        Some((captures[0].len(), verbalizer(&captures)?))
    })
}

fn parse_group(captures: &Captures, group: usize) -> Option<u64> {
    captures.get(group)?.as_str().replace(',', "").parse().ok()
}

fn verbalize_money(captures: &Captures) -> Option<SpokenForms> {
    let [unit, units, minor_unit, minor_units] = match &captures[1] {
        "$" => ["dollar", "dollars", "cent", "cents"],
        "£" => ["pound", "pounds", "penny", "pence"],
        "€" => ["euro", "euros", "cent", "cents"],
        _ => ["yen", "yen", "sen", "sen"],
    };
    let amount = &captures[2];
    if let Some(scale) = captures.get(3).or(captures.get(4)) {
        let scale = match scale.as_str() {
            "k" | "K" => "thousand",
            "m" | "M" => "million",
            "bn" | "B" => "billion",
            word => word,
        };
        return Some(combine_forms(&[
            verbalize_quantity(amount),
            to_forms(&[scale]),
            to_forms(&[units, unit, ""]),
        ]));
    }
    let (major_amount, minor_amount) = amount.split_once('.').unwrap_or((amount, "00"));
    if minor_amount.len() != 2 {
        return Some(combine_forms(&[verbalize_quantity(amount), to_forms(&[units])]));
    }
    let minor_amount: u64 = minor_amount.parse().ok()?;
    let cents = format!(
        "{} {}",
        spell_number(minor_amount),
        if minor_amount == 1 { minor_unit } else { minor_units }
    );
    let dollars = match major_amount {
        "" | "0" if minor_amount > 0 => return Some(vec![cents]),
        "1" => combine_forms(&[to_forms(&["one", "a"]), to_forms(&[unit])]),
        // "A five dollar bill" has the singular.
        _ => combine_forms(&[
            verbalize_integer(major_amount),
            to_forms(&[units, if minor_amount == 0 { unit } else { "" }]),
        ]),
    };
    if minor_amount == 0 {
        return Some(dollars);
    }
    let (with_unit, without_unit): (SpokenForms, SpokenForms) =
        dollars.into_iter().partition(|form| form.contains(unit));
    let short = combine_forms(&[
        if without_unit.is_empty() { verbalize_integer(major_amount) } else { without_unit },
        vec![spell_two_digits(minor_amount)],
    ]);
    Some(
        [combine_forms(&[with_unit, vec![format!("and {cents}"), spell_number(minor_amount), cents]]), short]
            .concat(),
    )
}

fn verbalize_time(captures: &Captures) -> Option<SpokenForms> {
    let (hour, minute) =
        (parse_group(captures, 1).filter(|&hour| hour <= 24)?, parse_group(captures, 2).unwrap_or(0));
    let spell_12_hour = |hour: u64| spell_number((hour + 11) % 12 + 1);
    let (this_hour, next_hour) = (spell_12_hour(hour), spell_12_hour(hour + 1));
    let meridiem = captures.get(3).map(|letter| format!("{}. M.", letter.as_str().to_uppercase()));
    let mut forms = match minute {
        0 if meridiem.is_some() => vec![this_hour.clone(), format!("{this_hour} o'clock")],
        0 => vec![
            format!("{this_hour} o'clock"),
            this_hour.clone(),
            spell_number(hour),
            format!("{} hundred", spell_number(hour)),
        ],
        _ => vec![
            format!("{} {}", spell_number(hour), spell_two_digits(minute)),
            format!("{this_hour} {}", spell_two_digits(minute)),
        ],
    };
    let quarter = to_forms(&["quarter", "a quarter"]);
    forms.extend(match minute {
        15 => combine_forms(&[quarter, to_forms(&["past", "after"]), vec![this_hour]]),
        30 => vec![format!("half past {this_hour}")],
        45 => combine_forms(&[quarter, vec![format!("to {next_hour}")]]),
        5 | 10 | 20 | 25 => {
            combine_forms(&[vec![spell_number(minute)], to_forms(&["past", "after"]), vec![this_hour]])
        }
        35 | 40 | 50 | 55 => vec![format!("{} to {next_hour}", spell_number(60 - minute))],
        _ => Vec::new(),
    });
    Some(combine_forms(&[forms.into_iter().unique().collect(), vec![meridiem.unwrap_or_default()]]))
}

fn verbalize_date(month: u64, day: u64, year: u64) -> Option<SpokenForms> {
    let month = MONTHS.get(month.checked_sub(1)? as usize)?;
    let day = verbalize_ordinal(Some(day).filter(|day| (1..=31).contains(day))?).remove(0);
    let days = vec![format!("{month} {day}"), format!("the {day} of {month}"), format!("{month} the {day}")];
    Some(combine_forms(&[days, verbalize_year(year).into_iter().take(2).collect()]))
}

/// 3/4/2021 is ambiguous, so both month-first and day-first forms are accepted.
fn verbalize_numeric_date(captures: &Captures) -> Option<SpokenForms> {
    let (first, second, year) =
        (parse_group(captures, 1)?, parse_group(captures, 2)?, parse_group(captures, 3)?);
    let mut forms = [verbalize_date(first, second, year), verbalize_date(second, first, year)]
        .into_iter()
        .flatten()
        .concat();
    forms.push(format!("{} {} {}", spell_number(first), spell_number(second), verbalize_year(year)[0]));
    Some(forms)
}

fn verbalize_mixed_fraction(captures: &Captures) -> Option<SpokenForms> {
    let (numerator, denominator) = (parse_group(captures, 2)?, parse_group(captures, 3)?);
    let is_proper = (1..denominator).contains(&numerator);
    if let Some(integer_part) = parse_group(captures, 1) {
        return is_proper.then(|| {
            combine_forms(&[
                verbalize_cardinal(integer_part),
                to_forms(&["and"]),
                verbalize_fraction(numerator, denominator),
            ])
        });
    }
    let mut forms = if is_proper { verbalize_fraction(numerator, denominator) } else { Vec::new() };
    if (numerator, denominator) == (1, 2) {
        forms.push("half".to_owned());
    }
    // As in 24/7, 9/11 and a score of 7/10.
    forms.extend(combine_forms(&[
        vec![spell_number(numerator)],
        to_forms(&["", "out of", "over"]),
        vec![spell_number(denominator)],
    ]));
    Some(forms)
}

fn verbalize_decade(captures: &Captures) -> Option<SpokenForms> {
    Some(vec![pluralize(&verbalize_year(parse_group(captures, 1)?)[0])])
}

fn verbalize_measure(captures: &Captures) -> Option<SpokenForms> {
    let (_, singular_names, plural_names) = UNITS.iter().find(|(symbol, ..)| *symbol == &captures[2])?;
    // "A 5 km race" has the singular.
    let names = if &captures[1] == "1" {
        singular_names.split('|').collect_vec()
    } else {
        plural_names.split('|').chain(singular_names.split('|').take(1)).unique().collect()
    };
    Some(combine_forms(&[verbalize_quantity(&captures[1]), to_forms(&names)]))
}

/// Verbalizes a version or section number, such as 2.4.1.
fn verbalize_dotted_number(captures: &Captures) -> Option<SpokenForms> {
    let parts = captures[0].split('.').map(|part| verbalize_integer(part).remove(0)).collect_vec();
    Some(vec![parts.join(" point "), parts.join(" dot "), parts.join(" ")])
}
