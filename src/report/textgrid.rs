//! Praat TextGrid export, in the long text format.

use std::fmt::Write;

use accentor_engine::{
    scoring::{Assessment, PhoneResult, RecognizedPhone, WordStatus},
    text::Phone,
};

use super::formatting::get_grade_key;

type Interval = (f32, f32, String);

/// Four tiers: words, phones, grades, and what was heard.
pub fn render_textgrid(assessment: &Assessment) -> String {
    let words = assessment.words.iter().filter_map(|word| {
        let label = match word.status {
            WordStatus::Inserted if word.text.is_empty() => "(extra)".to_owned(),
            WordStatus::Inserted => format!("({})", word.text),
            _ => word.text.clone(),
        };
        Some((word.start?, word.end?, label))
    });
    let build_phone_tier = |label: fn(&PhoneResult) -> &'static str| {
        assessment
            .iter_read_phones()
            .filter_map(|phone| Some((phone.start?, phone.end?, label(phone).to_owned())))
            .collect()
    };
    let get_heard_label = |phone: &PhoneResult| match phone.heard {
        Some(RecognizedPhone::Phone(heard)) => Phone::arpabet(heard),
        Some(RecognizedPhone::Deleted) => "-",
        None => "",
    };
    let tiers: [(&str, Vec<Interval>); 4] = [
        ("words", words.collect()),
        ("phones", build_phone_tier(|phone| phone.phone.arpabet())),
        ("grades", build_phone_tier(|phone| get_grade_key(phone.grade))),
        ("heard", build_phone_tier(get_heard_label)),
    ];
    let mut output = String::new();
    write_tiers(&mut output, assessment.seconds, tiers).expect("writing to a String cannot fail");
    output
}

fn write_tiers(output: &mut String, end: f32, tiers: [(&str, Vec<Interval>); 4]) -> std::fmt::Result {
    writeln!(output, "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n")?;
    writeln!(output, "xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {}\nitem []:", tiers.len())?;
    for ((name, intervals), number) in tiers.into_iter().zip(1..) {
        let intervals = fill_gaps(intervals, end);
        writeln!(
            output,
            "    item [{number}]:\n        class = \"IntervalTier\"\n        name = \"{name}\""
        )?;
        writeln!(
            output,
            "        xmin = 0\n        xmax = {end}\n        intervals: size = {}",
            intervals.len()
        )?;
        for ((from, to, label), number) in intervals.into_iter().zip(1..) {
            writeln!(
                output,
                "        intervals [{number}]:\n            xmin = {from}\n            xmax = {to}"
            )?;
            writeln!(
                output,
                "            text = \"{}\"",
                label.replace('"', "\"\"").replace(char::is_control, " ")
            )?;
        }
    }
    Ok(())
}

/// Praat requires intervals of positive duration that cover `0..end` without gaps.
fn fill_gaps(intervals: Vec<Interval>, end: f32) -> Vec<Interval> {
    const MIN_INTERVAL_SECONDS: f32 = 0.001;
    let (mut filled, mut time) = (Vec::new(), 0.0);
    for (from, to, label) in intervals {
        for (until, label) in [(from.min(end), String::new()), (to.min(end), label)] {
            if until > time + MIN_INTERVAL_SECONDS {
                filled.push((time, until, label));
                time = until;
            }
        }
    }
    if time < end {
        filled.push((time, end, String::new()));
    }
    filled
}
