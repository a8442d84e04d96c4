//! Formats scores and errors for reports and the command line.

use accentor_engine::scoring::{Grade, RecognizedPhone, WordResult};

use crate::review::{ReadingSummary, ScoreKind};

/// Rounds to an integer, or gives a dash for `None`.
pub fn format_rounded(value: Option<f32>) -> String {
    value.map_or("–".to_owned(), |value| format!("{value:.0}"))
}

pub fn format_score(summary: &ReadingSummary, kind: ScoreKind) -> String {
    let score = summary.score(kind);
    format_rounded(score) + score.map_or("", |_| kind.unit())
}

/// The grade's name in the JSON output.
pub(super) fn get_grade_key(grade: Grade) -> &'static str {
    match grade {
        Grade::Good => "good",
        Grade::Accented => "accented",
        Grade::Wrong => "wrong",
    }
}

/// A short label for each error in `word`.
pub fn describe_errors(word: &WordResult) -> impl Iterator<Item = String> {
    let heard = word.phones.iter().filter_map(|phone| match phone.heard? {
        RecognizedPhone::Phone(heard) => Some(format!("{}→{}", phone.to_stressed_phone().ipa(), heard.ipa())),
        RecognizedPhone::Deleted => Some(format!("no {}", phone.to_stressed_phone().ipa())),
    });
    let added = word.added_sounds.iter().map(|added| format!("extra {}", added.phone.ipa()));
    heard.chain(added).chain(word.misplaced_stress.map(|_| "stress moved".to_owned()))
}
