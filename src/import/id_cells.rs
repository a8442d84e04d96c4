//! The ID and email cells of rosters and recording tables.

use std::sync::LazyLock;

use accentor_engine::table::HeaderAliases;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

pub(super) const EMAIL: HeaderAliases = &[
    "email",
    "email address",
    "student email",
    "e-mail-adresse",
    "adresse de courriel",
    "courriel",
    "correo",
    "dirección de correo",
    "mail",
];

/// An ID or email address without Brightspace's `#` or a spreadsheet's number format. None for a placeholder,
/// a formula's error, or a number that exponent notation has rounded.
pub(super) fn parse_id(cell: &str) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)^(n/?a|none|null|[a-z/0]+[!?]|[0-9]([.,][0-9]+)?e\+[0-9]+)$",
            r"^([0-9]+|[0-9]{1,3}(?:[, ][0-9]{3})+)(?:[.,]00?)?$",
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are constant"))
    });
    let [placeholder, formatted_integer] = &*PATTERNS;
    let id: String = cell.trim_start_matches(['#', '\'', '=']).trim_matches('"').nfkc().collect();
    let id =
        formatted_integer.captures(&id).map_or(id.clone(), |captures| captures[1].replace([',', ' '], ""));
    (id.contains(char::is_alphanumeric) && !placeholder.is_match(&id)).then_some(id)
}
