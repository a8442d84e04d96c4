use std::fs;

use accentor_engine::{
    audio::Audio,
    scoring::{Grade, RecognizedPhone, fixtures::make_assessment},
    text::Phone,
};
use itertools::Itertools;

use super::*;
use crate::review::{ScoreKind, tests::build_scored_recording};

#[test]
fn csv_escapes_names_and_writes_numeric_scores() {
    let names = ["=1+1", " @SUM(A1)", "a;=1", "-2", "007", "3-4", "9643", "李, \"Ming\"\r\n"];
    let file =
        render_csv(&names.map(|name| build_scored_recording(name, make_assessment("Go"))), &["+Ana".into()]);
    assert!(file.starts_with("\u{feff}student,file,status,accent".as_bytes()) && file.ends_with(b"\r\n"));
    let rows: Vec<_> = ::csv::Reader::from_reader(&file[..]).into_records().try_collect().unwrap();
    let expected = ["'=1+1", "'@SUM(A1)", "a;'=1", "'-2", "'007", "'3-4", "9643", "李, \"Ming\"", "'+Ana"];
    assert_eq!(rows.iter().map(|row| &row[0]).collect_vec(), expected);
    assert_eq!((&rows[0][2], &rows[0][3], &rows[8][2]), ("scored", "90", "not_handed_in"));
}

#[test]
fn csv_escapes_date_and_currency_like_names() {
    let names = ["May 1", "3-Jun", "9:15 am", "$5", "TRUE", "May", "Maria 2"];
    let file = render_csv(&[], &names.map(Into::into));
    let actual = ::csv::Reader::from_reader(&file[..]).into_records().map(|row| row.unwrap()[0].to_owned());
    assert_eq!(actual.collect_vec(), ["'May 1", "'3-Jun", "'9:15 am", "'$5", "'TRUE", "May", "Maria 2"]);
}

#[test]
fn html_escapes_names_texts_and_comments() {
    let markup = "\"><i>&";
    let mut marked = build_scored_recording(
        markup,
        make_assessment("Think").with_error(0, 0, Grade::Wrong, Some(RecognizedPhone::Phone(Phone::S))),
    );
    marked.assessment.words[0].text = markup.to_owned();
    (marked.marks.comment, marked.model_version, marked.assessment.message) =
        (markup.into(), markup.into(), Some(markup.into()));
    let mut unscored = marked.clone();
    (unscored.assessment.words, unscored.assessment.text) = (Vec::new(), markup.into());
    let class = render_class_page(markup, markup, &[marked.clone(), unscored.clone()], &[markup.into()]);
    for page in [
        render_student_page(markup, &marked, Some(&Audio::default())),
        render_student_page(markup, &unscored, None),
        class,
    ] {
        assert!(!page.contains("<i>") && page.contains("&quot;&gt;&lt;i&gt;&amp;"));
    }
}

#[test]
fn student_report_preserves_punctuation() {
    let page =
        render_student_page("One", &build_scored_recording("Ana", make_assessment("“Stop,” I said.")), None);
    let words = page.split("<b>").skip(1).filter_map(|part| Some(part.split_once("</b>")?.0));
    assert_eq!(words.collect_vec(), ["“Stop,”", "I", "said."]);
}

#[test]
fn json_separates_teacher_marks_from_scores() {
    let mut marked = build_scored_recording("Ana", make_assessment("Go"));
    marked.marks.scores.insert(ScoreKind::Accent, 40.0);
    let json: serde_json::Value = serde_json::from_str(&to_json_array(&[marked])).unwrap();
    assert_eq!(
        (&json[0]["scores"]["accent"], &json[0]["teacher"]["scores"]["accent"]),
        (&90.0.into(), &40.0.into())
    );
}

#[test]
fn textgrid_covers_full_duration_and_escapes_quotes() {
    let mut result = make_assessment("Go on");
    (result.seconds, result.words[1].start, result.words[1].text) = (1.0, Some(0.25), "o\"n".to_owned());
    let grid = render_textgrid(&result);
    let words = grid.split("intervals: size = 4").nth(1).unwrap().split("item [2]").next().unwrap();
    let values = words.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).join(" ");
    assert_eq!(values, r#"0 0.2 "Go" 0.2 0.25 "" 0.25 0.4 "o""n" 0.4 1 """#);
}

#[test]
fn export_names_keep_whole_stem_and_replace_nothing() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("Ana.wav"), "the original").unwrap();
    let reserved_paths = ReservedPaths::new([directory.path().join("Ben.TextGrid").as_path()]);
    let cases = [
        ("a", "take_1 a.wav", "take_1 a"),
        ("a", "take_1 a.mp3", "take_1 a (2)"),
        ("Ana Lopez", "7B/ana_lopez.v1.2 (1).m4a", "ana_lopez.v1.2 (1)"),
        ("Al", "Al/final.wav", "Al - final"),
        ("Ana", "../Ana.mp3", "Ana (2)"),
        ("Ben", "Ben.mp3", "Ben (2)"),
        ("../Ana", "a.wav", "Ana - a"),
        ("C:\\Ana", "why?.wav", "C Ana - why_"),
        ("con", "con.1.wav", "Accentor con.1"),
        ("..", "..", "Accentor"),
        ("9643", "9643.wav", "9643"),
        ("-Min-jun O'Neil", "1.wav", "Min-jun O'Neil - 1"),
    ];
    for (student, file, expected_stem) in cases {
        let mut reading = build_scored_recording(student, make_assessment("Go"));
        reading.file = file.to_owned();
        write_recording_export(
            RecordingExportKind::TextGrid,
            directory.path(),
            "",
            &reading,
            Some(&Audio::default()),
            &reserved_paths,
        )
        .unwrap();
        for extension in ["TextGrid", "wav"] {
            assert!(
                directory.path().join(format!("{expected_stem}.{extension}")).is_file(),
                "{expected_stem}"
            );
        }
    }
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2 * cases.len() + 1);
    assert_eq!(fs::read_to_string(directory.path().join("Ana.wav")).unwrap(), "the original");
}
