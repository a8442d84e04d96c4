//! Display labels and formatting for results.

use accentor_engine::{
    scoring::{Grade, PhoneResult, RecognizedPhone, Settings, Strictness},
    text::{Accent, Notation},
};
use egui::FontId;
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::theme;

pub const ACCENT_LABELS: [(Accent, &str); 2] = [(Accent::American, "American"), (Accent::British, "British")];
pub const STRICTNESS_LABELS: [(Strictness, &str); 3] =
    [(Strictness::Gentle, "Gentle"), (Strictness::Normal, "Normal"), (Strictness::Strict, "Strict")];

/// Returns the label of `value` in a table such as [`ACCENT_LABELS`].
pub fn get_label<T: PartialEq>(choices: &[(T, &'static str)], value: T) -> &'static str {
    choices.iter().find(|(choice, _)| *choice == value).map_or("", |(_, label)| label)
}

pub fn get_symbol_font(notation: Notation) -> fn(f32) -> FontId {
    match notation {
        Notation::Ipa => theme::phonetic_font,
        Notation::Respelling => FontId::proportional,
    }
}

pub fn get_grade_label(grade: Grade) -> &'static str {
    match grade {
        Grade::Good => "Good",
        Grade::Accented => "Almost",
        Grade::Wrong => "Not yet",
    }
}

pub fn format_phone_label(result: &PhoneResult, notation: Notation) -> String {
    let diagnosis = match result.heard {
        Some(RecognizedPhone::Phone(heard)) => {
            format!("\nIt sounded like {}.", notation.format_with_example(heard))
        }
        Some(RecognizedPhone::Deleted) => "\nIt was left out.".to_owned(),
        None => String::new(),
    };
    let expected = notation.format_with_example(result.to_stressed_phone());
    format!("{expected}\n{}: {:.0} out of 100.{diagnosis}", get_grade_label(result.grade), result.score)
}

/// Such as "1 reading" or "12 readings".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn to_local_date(time: Timestamp) -> Date {
    TimeZone::system().to_datetime(time).date()
}

/// Such as "Today, 14:05" or "3 Feb 2027, 09:30".
pub fn format_timestamp(time: Timestamp) -> String {
    let format = if to_local_date(time) == to_local_date(Timestamp::now()) {
        "Today, %H:%M"
    } else {
        "%-d %b %Y, %H:%M"
    };
    TimeZone::system().to_datetime(time).strftime(format).to_string()
}

/// Such as "American accent, normal marking".
pub fn format_settings(settings: Settings) -> String {
    let strictness = get_label(&STRICTNESS_LABELS, settings.strictness).to_lowercase();
    format!("{} accent, {strictness} marking", get_label(&ACCENT_LABELS, settings.accent))
}

/// Such as "40 seconds" or "12 minutes".
pub fn format_duration(seconds: f32) -> String {
    match seconds.round() as usize {
        seconds @ ..120 => format_count(seconds, "second"),
        seconds => format_count((seconds + 30) / 60, "minute"),
    }
}
