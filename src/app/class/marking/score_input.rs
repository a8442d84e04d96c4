//! Parses a score that a teacher types.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// Accepts a whole number from 0 to 100, or a fraction such as `7,5/10`, which is rounded to a percentage.
/// A lone `7,5` is rejected: scores are whole numbers, and it probably belongs to another scale.
pub fn parse_score(text: &str) -> Option<u8> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"([0-9]+(?:\.[0-9]{1,2})?)";
        Regex::new(&format!(r"^\s*{number}\s*(?:%|/\s*{number})?\s*$")).expect("the pattern is constant")
    });
    // NFKC maps the full-width digits of East Asian keyboards to ASCII.
    let text = text.nfkc().collect::<String>().replace(',', ".");
    let captures = PATTERN.captures(&text)?;
    let value: f64 = captures[1].parse().ok()?;
    let score = match captures.get(2) {
        Some(maximum) => 100.0 * value / maximum.as_str().parse::<f64>().ok()?,
        None if value.fract() == 0.0 => value,
        None => return None,
    };
    (0.0..=100.0).contains(&score).then(|| score.round() as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_whole_numbers_and_fractions() {
        for (text, expected) in [
            ("0", 0),
            (" 100 ", 100),
            ("85 %", 85),
            ("80,0", 80),
            ("８５", 85),
            ("8/10", 80),
            ("7,5 / 10", 75),
            ("13.5/20", 68),
        ] {
            assert_eq!(parse_score(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn rejects_ambiguous_and_out_of_range_input() {
        for text in
            ["", "7,5", "7.5", "101", "-5", "11/10", "8/0", "0/0", "8/", "8 5", "1,000", "1e1", "NaN", "B+"]
        {
            assert_eq!(parse_score(text), None, "{text}");
        }
    }
}
