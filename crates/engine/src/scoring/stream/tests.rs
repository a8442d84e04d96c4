use super::*;
use crate::{
    audio::{InputMonitor, SAMPLE_RATE, decode_bytes},
    scoring::{
        Assessor, Settings, UtteranceScorer, WordStatus, assess,
        fixtures::{StubScorer, make_assessment},
    },
    setup::Progress,
    text::UserDictionary,
};

const CHUNK_SAMPLES: usize = SAMPLE_RATE as usize / 50;

fn make_request(text: &str) -> AssessmentRequest {
    AssessmentRequest::for_text(text, Settings::default(), &UserDictionary::default()).unwrap()
}

/// Feeds `speech` and then silence in 20 ms chunks until the endpoint. Returns the stream and its tasks'
/// kinds.
fn record_until_endpoint(
    scorer: &dyn UtteranceScorer,
    text: &str,
    speech: &[f32],
) -> (AssessmentStream, Vec<TaskKind>) {
    let (mut stream, mut monitor) = (AssessmentStream::default(), InputMonitor::new(SAMPLE_RATE));
    stream.track_reading(make_request(text));
    let (mut samples, mut task_kinds) = (speech.iter().copied().chain(std::iter::repeat(0.0)), Vec::new());
    while !stream.is_endpoint() {
        let chunk: Vec<f32> = samples.by_ref().take(CHUNK_SAMPLES).collect();
        monitor.push(&chunk);
        stream.accept_samples(&chunk);
        stream.accept_input_state(monitor.get_state());
        if let Some(task) = stream.next_task() {
            task_kinds.extend(stream.running_tasks.last().map(|task| task.kind));
            // A failed task must not stall the stream.
            _ = task.run(scorer);
        }
    }
    (stream, task_kinds)
}

/// Half a second of silence, then a tone for one second.
fn make_tone() -> Vec<f32> {
    (0..24_000).map(|index| if index < 8_000 { 0.0 } else { 0.3 * (index as f32 * 0.06).sin() }).collect()
}

fn assert_trailing_silence(stream: &AssessmentStream, expected_seconds: f32) {
    let seconds = stream.input_state().trailing_silence_seconds;
    assert!((seconds - expected_seconds).abs() < 0.03, "the stream ended after {seconds} s of silence");
}

#[test]
fn finished_reading_ends_early_with_the_result_of_its_check() {
    let scorer = StubScorer::new("test", |_, transcript| Ok(make_assessment(&transcript.text)));
    let (mut stream, task_kinds) = record_until_endpoint(&scorer, "I think so.", &make_tone());
    assert_trailing_silence(&stream, 1.3);
    let (finished, assessment) = stream.finish();
    assert_eq!((assessment, task_kinds.len()), (Some(make_assessment("I think so.")), 1));
    assert!((finished.audio().duration_seconds() - 2.0).abs() < 0.05);
}

#[test]
fn unfinished_reading_waits_and_keeps_the_final_check() {
    let scorer = StubScorer::new("test", |_, transcript| {
        let mut assessment = make_assessment(&transcript.text);
        assessment.words[2].status = WordStatus::Omitted;
        Ok(assessment)
    });
    let (mut stream, task_kinds) = record_until_endpoint(&scorer, "I think so.", &make_tone());
    assert_trailing_silence(&stream, 6.0);
    let (finished, assessment) = stream.finish();
    assert_eq!((assessment.is_some(), task_kinds.len()), (true, 2));
    assert!((finished.audio().duration_seconds() - 5.0).abs() < 0.05);
}

#[test]
fn failed_checks_leave_the_whole_recording_to_be_assessed() {
    let scorer = StubScorer::new("test", |_, _| panic!("intentional panic"));
    let (mut stream, task_kinds) = record_until_endpoint(&scorer, "I think so.", &make_tone());
    assert_trailing_silence(&stream, 6.0);
    let (finished, assessment) = stream.finish();
    assert_eq!((assessment, task_kinds.len()), (None, 2));
    assert!(finished.audio() == stream.audio());
}

#[test]
fn speech_after_a_check_discards_its_result() {
    let scorer = StubScorer::new("test", |_, transcript| Ok(make_assessment(&transcript.text)));
    let (mut stream, _) = record_until_endpoint(&scorer, "I think so.", &make_tone());
    let input = stream.input_state();
    stream.accept_input_state(InputState { speech_seconds: input.speech_seconds + 0.1, ..input });
    assert!(!stream.is_endpoint());
    assert_eq!(stream.finish().1, None);
}

fn load_passage() -> (Audio, String) {
    const REPETITIONS: usize = 8;
    let clip = decode_bytes(include_bytes!("../../../../../assets/example.flac")).unwrap();
    (
        Audio { samples: clip.samples.repeat(REPETITIONS) },
        "I think her birthday is on a Monday. ".repeat(REPETITIONS),
    )
}

#[test]
fn streaming_result_equals_offline_result() {
    let ((audio, text), assessor) = (load_passage(), Assessor::load(&Progress::default(), 1).unwrap());
    let mut stream = AssessmentStream::default();
    for seconds in [5, 14] {
        stream.accept_samples(&audio.samples[stream.audio().samples.len()..seconds * SAMPLE_RATE as usize]);
        assessor.encode_stream(&mut stream).unwrap();
    }
    stream.accept_samples(&audio.samples[stream.audio().samples.len()..]);
    let source_frames = assessor.extract_features(&audio).unwrap().source_frames;
    let reused_count = stream.cache.as_ref().unwrap().features.count_reusable_vectors(&source_frames);
    assert!(reused_count > 0, "no encoder vectors were reused");
    let offline = assess(&assessor, &audio, &make_request(&text)).unwrap();
    assert!(offline.assessment.scores.is_some());
    assert_eq!(assess(&assessor, &mut stream, &make_request(&text)).unwrap(), offline);
}

#[test]
fn live_passage_is_encoded_during_speech_and_equals_its_file() {
    let ((audio, text), assessor) = (load_passage(), Assessor::load(&Progress::default(), 1).unwrap());
    let (mut stream, task_kinds) = record_until_endpoint(&assessor, &text, &audio.samples);
    assert!(task_kinds.contains(&TaskKind::Encode), "{task_kinds:?}");
    assert_trailing_silence(&stream, 1.3);
    let (finished, live) = stream.finish();
    assert_eq!(live, Some(assess(&assessor, finished.audio(), &make_request(&text)).unwrap().assessment));
}
