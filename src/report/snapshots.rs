//! Snapshots of the HTML reports.

use accentor_engine::{
    audio::Audio,
    scoring::{Assessment, Grade, RecognizedPhone, Status, WordStatus, fixtures::make_assessment},
    text::Phone,
};
use regex::Regex;

use super::{render_class_page, render_student_page};
use crate::review::{ScoredRecording, tests::build_scored_recording};

const TEXT: &str = "I think the bath is free.";

fn build_recordings() -> [ScoredRecording; 3] {
    let mut result =
        make_assessment(TEXT).with_error(1, 0, Grade::Wrong, Some(RecognizedPhone::Phone(Phone::S)));
    result = result.with_error(3, 1, Grade::Accented, None);
    let omitted = &mut result.words[4];
    (omitted.status, omitted.start, omitted.end) = (WordStatus::Omitted, None, None);
    let mut marked = build_scored_recording("Ana <López>", result);
    marked.marks.comment = "Good pace & clear \"r\".".to_owned();
    let unscored = Assessment::unscored(Status::NoSpeech, "No speech was heard.", TEXT, 1.0);
    [marked, build_scored_recording("Ben", make_assessment(TEXT)), build_scored_recording("Cy", unscored)]
}

/// Puts each tag on a line of its own, and leaves out the static style and script.
fn format_page(html: &str) -> String {
    let static_content = Regex::new(r"(?s)<(style|script)>.*?</(style|script)>|sha256-[^']*").unwrap();
    static_content.replace_all(html, "…").replace('\n', "").replace("><", ">\n<")
}

#[test]
fn class_page_matches_snapshot() {
    let page = render_class_page("Week 1", "7B", &build_recordings(), &["Dee".into()]);
    insta::assert_snapshot!("class_page", format_page(&page));
}

#[test]
fn student_pages_match_snapshots() {
    let [marked, _, unscored] = build_recordings();
    let audio = Audio { samples: vec![0.25; 8] };
    insta::assert_snapshot!(
        "student_page",
        format_page(&render_student_page("Week 1", &marked, Some(&audio)))
    );
    insta::assert_snapshot!(
        "unscored_student_page",
        format_page(&render_student_page("Week 1", &unscored, None))
    );
}
