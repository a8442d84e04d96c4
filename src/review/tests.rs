use accentor_engine::{
    scoring::{Grade, RecognizedPhone, WordStatus, fixtures::make_assessment},
    text::Phone,
};

use super::*;

pub fn build_scored_recording(student: &str, assessment: Assessment) -> ScoredRecording {
    ScoredRecording {
        file: "a.wav".to_owned(),
        student: Some(student.to_owned()),
        identity: Identity::default(),
        assessment,
        marks: Marks::default(),
        settings: Settings::default(),
        model_version: "v1".to_owned(),
        reference_distance: None,
    }
}

const HEARD_AS_S: Option<RecognizedPhone> = Some(RecognizedPhone::Phone(Phone::S));

#[test]
fn accented_word_is_correct_but_misread_or_skipped_is_not() {
    // Fifteen phones, which last 1.5 s.
    let mut result = make_assessment("Think big red fish go").with_error(0, 0, Grade::Wrong, HEARD_AS_S);
    result = result.with_error(1, 0, Grade::Wrong, None).with_error(1, 1, Grade::Wrong, None);
    let skipped = &mut result.words[2];
    (skipped.status, skipped.start, skipped.end) = (WordStatus::Omitted, None, None);
    let mut repeat = result.words[3].clone();
    (repeat.status, repeat.span, repeat.phones) = (WordStatus::Inserted, None, Vec::new());
    result.words.splice(3..3, [repeat.clone(), repeat]);

    let mut marks = Marks::default();
    let summary = ReadingSummary::from_assessment(&result, &marks);
    assert_eq!((summary.correct, summary.misread, summary.skipped, summary.extra), (3, 1, 1, 1));
    assert_eq!(summary.words_correct_per_minute, Some(120.0));

    marks.set_phone_mark(&result, 1, 0, Some(Grade::Good));
    marks.set_word_mark(&result, 2, Some(true));
    let summary = ReadingSummary::from_assessment(&result, &marks);
    assert_eq!(
        (summary.correct, summary.count_miscues(), summary.words_correct_per_minute),
        (5, Some(1), Some(200.0))
    );
}

#[test]
fn number_counts_as_one_word() {
    let mut result = make_assessment("eight fifty");
    result.words[1].span = result.words[0].span.clone();
    let mut marks = Marks::default();
    assert_eq!(ReadingSummary::from_assessment(&result, &marks).correct, 1);
    marks.set_word_mark(&result, 1, Some(false));
    assert_eq!(
        (marks.get_word_mark(&result, 0), ReadingSummary::from_assessment(&result, &marks).misread),
        (None, 1)
    );
}

#[test]
fn phone_mark_survives_word_and_phone_index_shifts() {
    let (before, mut marks) = (make_assessment("Go when"), Marks::default());
    marks.set_phone_mark(&before, 1, 1, Some(Grade::Wrong));
    let mut after = make_assessment("Go when{HH W EH N}");
    after.words.insert(0, accentor_engine::scoring::WordResult { span: None, ..after.words[0].clone() });
    let marked = marks.apply(&after);
    let flagged: Vec<_> = marked
        .iter_read_phones()
        .filter(|phone| phone.grade == Grade::Wrong)
        .map(|phone| phone.phone)
        .collect();
    assert_eq!(flagged, [Phone::EH]);
}

#[test]
fn overview_counts_students_and_applies_marks() {
    let th_as_s = || make_assessment("I Think, think so").with_error(1, 0, Grade::Wrong, HEARD_AS_S);
    let mut results = [
        build_scored_recording("Ana", th_as_s().with_error(2, 0, Grade::Wrong, HEARD_AS_S)),
        build_scored_recording("Ben", th_as_s()),
        build_scored_recording("Cy", th_as_s()),
    ];
    results[2].marks.set_phone_mark(&th_as_s(), 1, 0, Some(Grade::Good));
    let overview = ClassOverview::from_results(&results);
    let flagged_rates: Vec<_> =
        overview.rows.iter().map(|row| row.phone_counts[Phone::TH.index()].compute_flagged_rate()).collect();
    assert_eq!(flagged_rates, [Some(0.5), Some(1.0), Some(0.5), Some(0.0)]);
    let [substitution] = &overview.substitutions[..] else { panic!("{:?}", overview.substitutions) };
    assert_eq!(
        (
            substitution.expected,
            substitution.heard,
            substitution.occurrence_count,
            substitution.examples.len()
        ),
        (Phone::TH, Phone::S, 3, 2)
    );
    assert_eq!(
        (substitution.examples[1].recording_index, substitution.examples[1].seconds.clone()),
        (1, 0.1..0.5)
    );
    assert_eq!(overview.hardest_words.iter().map(|word| &word.word[..]).collect::<Vec<_>>(), ["Think"]);
}
