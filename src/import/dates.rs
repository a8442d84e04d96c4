//! Dates and times in file names and class lists, which must not become students.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

const YEAR: &str = "(?:19|20)[0-9]{2}";
const DAY: &str = "(?:[12][0-9]|3[01]|0?[1-9])";
const MONTH_NAME: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                          sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const COMPACT_DATE: &str = "20[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])";
const TIME: &str = "(?:[ _T,-]+(?:at )?[0-9]{1,2}[-.:_h ]?[0-9]{2}(?:[-.:_m ]?[0-9]{2})?(?: ?[ap]m)?)";

/// A date and its optional time, with the non-alphanumeric character on each side.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let weekday = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )";
    let forms = [
        format!("{YEAR}[-./_ 年]{DAY}[-./_ 月]{DAY}日?{TIME}?"),
        format!("{DAY}[-./_ ]{DAY}[-./_ ]{YEAR}{TIME}?"),
        format!("{DAY}[-./]{DAY}[-./][0-9]{{2}}{TIME}?"),
        format!("{DAY}(?:st|nd|rd|th)?[-._ ]*{MONTH_NAME}[-._, ]*{YEAR}{TIME}?"),
        format!("{MONTH_NAME}[-._ ]*{DAY}(?:st|nd|rd|th)?[-._, ]+{YEAR}{TIME}?"),
        // Without a year, "Jun 2" may be a student's second attempt, so a time is required.
        format!("(?:{MONTH_NAME} {DAY}|{DAY} {MONTH_NAME}){TIME}"),
        format!("{COMPACT_DATE}(?:{TIME}|[0-9]{{4}}(?:[0-9]{{2}})?)"),
        "[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9][-_][0-2][0-9][0-5][0-9](?:[0-5][0-9])?".to_owned(),
    ];
    let pattern = format!(r"(?i)(?:^|[\W_]){weekday}?(?:{})(?:$|[\W_])", forms.join("|"));
    Regex::new(&pattern).expect("the pattern is constant")
});

/// Whether `text` is a date such as 20270105. A student number may have the same form.
pub(super) fn is_compact_date(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{COMPACT_DATE}$")).expect("the pattern is constant"));
    PATTERN.is_match(text)
}

/// Replaces each date with a space. Compact dates without a time are kept.
pub(super) fn remove_dates(text: &str) -> Cow<'_, str> {
    DATE.replace_all(text, " ")
}
