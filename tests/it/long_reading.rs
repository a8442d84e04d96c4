//! Forced alignment and utterance verification on several minutes of real speech.

use accentor::import::find_recordings;
use accentor_engine::{
    audio::{Audio, SAMPLE_RATE},
    parallel::get_core_count,
    scoring::{AssessmentRequest, AssessmentStream, Assessor, Status, Strictness, WordStatus, assess},
    setup::Progress,
    text::{Accent, Transcript},
};
use itertools::Itertools;

const SKIPPED_LINES: [usize; 3] = [3, 9, 10];
const LINES_BEFORE_LONG_PAUSES: [usize; 2] = [5, 8];

#[test]
#[ignore = "reads real voices from ../shared"]
fn words_align_to_their_lines_across_pauses_and_skipped_lines() {
    let table = crate::get_project_path("../shared/speech/natives.csv");
    let (mut text, mut audio, mut lines) = (String::new(), Audio::default(), Vec::new());
    for (line_index, line) in find_recordings(&table).unwrap().into_iter().enumerate() {
        text += &format!("{}.\n", line.text.as_ref().unwrap());
        let start = audio.duration_seconds();
        if !SKIPPED_LINES.contains(&line_index) {
            audio.samples.extend(line.load_audio().unwrap().samples);
        }
        lines.push((text.len(), start..audio.duration_seconds()));
        if LINES_BEFORE_LONG_PAUSES.contains(&line_index) {
            audio.samples.resize(audio.samples.len() + 20 * SAMPLE_RATE as usize, 0.0);
        }
    }
    let transcript = Transcript::parse(&text, Accent::American).unwrap();
    let assessor = Assessor::load(&Progress::default(), get_core_count()).unwrap();
    let result =
        assess(&assessor, &audio, &AssessmentRequest::for_transcript(transcript.clone(), Strictness::Normal))
            .unwrap()
            .assessment;

    let misaligned = result.words.iter().filter(|word| {
        let Some(span) = &word.span else { return false };
        let (_, seconds) = lines.iter().find(|(end, _)| span.start < *end).unwrap();
        match word.start.zip(word.end) {
            Some((start, end)) => !seconds.contains(&((start + end) / 2.0)),
            None => !seconds.is_empty(),
        }
    });
    let misaligned = misaligned.map(|word| (&word.text, word.start)).collect_vec();
    let word_count = result.words.iter().filter(|word| word.status != WordStatus::Inserted).count();
    assert!(word_count >= transcript.tokens.len(), "{:?}", result.message);
    assert!(misaligned.len() * 100 <= word_count, "of {word_count} words: {misaligned:?}");
}

#[test]
#[ignore = "reads real voices from ../shared"]
fn different_passage_is_rejected_and_partial_reading_is_scored() {
    let assessor = Assessor::load(&Progress::default(), get_core_count()).unwrap();
    let tables = ["natives", "learners"].map(|group| {
        find_recordings(&crate::get_project_path(&format!("../shared/speech/{group}.csv"))).unwrap()
    });
    let requests = tables.each_ref().map(|lines| {
        let text = lines.iter().map(|line| line.text.as_ref().unwrap()).join("\n");
        AssessmentRequest::for_transcript(
            Transcript::parse(&text, Accent::American).unwrap(),
            Strictness::Normal,
        )
    });
    for (matching_index, lines) in tables.iter().enumerate() {
        let samples = lines[..8].iter().flat_map(|line| line.load_audio().unwrap().samples).collect();
        let mut stream = AssessmentStream::from(Audio { samples });
        let mut get_status = |request| assess(&assessor, &mut stream, request).unwrap().assessment.status;
        assert_eq!(
            [get_status(&requests[matching_index]), get_status(&requests[1 - matching_index])],
            [Status::Scored, Status::DifferentText]
        );
    }
}
