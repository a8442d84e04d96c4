//! Mutation fuzzing of every parser. A parser may reject an input, but what it accepts must be valid.
//!
//! `ACCENTOR_FUZZ_SECONDS=120 scripts/test fuzz:: --nocapture` runs more than the default cases. Failing
//! inputs are left in `target/tmp`, and so is the latest input, in case of a crash.

use std::{
    fs,
    io::{Cursor, Write},
    path::Path,
    time::{Duration, Instant},
};

use accentor::import::{self, HandIn, Lesson};
use accentor_engine::{
    audio::{self, Audio, MAX_DURATION_MINUTES},
    decoder::LexicalModel,
    parallel::catch_panic,
    scoring::{Assessor, ModelFiles, PronunciationScorer, Settings, Strictness},
    setup::Progress,
    text::{Accent, Transcript, UserDictionary, parse_pronunciation, strip_inline_pronunciations},
};
use itertools::Itertools;
use rand::prelude::*;

use crate::{get_project_path, text::assert_well_formed};

const MIN_CASES: usize = 60;
const TEXT: &str = "Dr. O’Neil read{R EH1 D} the 3rd Q&A at 9:15 p.m. on 1/2/2019: $8.50, 40%, 1½ km, -5°C, \
                    1,000,000th, the '90s, follow-\nup St. Zoë's USA #7 £3m 555-0134 Henry VIII 2x 3.14 a@b.org";
const BOUNDARY_INTEGERS: [&[u8]; 6] =
    [&[0; 4], &[0xff; 4], &[0xff, 0xff, 0xff, 0x7f], &[0x7f, 0xff, 0xff, 0xff], &[0, 0, 0, 1], &[1, 0]];
const DICTIONARY_TOKENS: [&str; 16] = [
    "{",
    "}",
    "\"",
    "\n",
    ",",
    ".",
    "-",
    "'",
    "0",
    "99999999999999999999",
    "½",
    "\u{301}",
    "\u{ad}",
    "İ",
    "ß",
    "李",
];

fn mutate(bytes: &mut Vec<u8>, rng: &mut SmallRng) {
    // Bias towards both ends of the file, where headers and indices control the most code.
    let offset = (rng.random::<f64>().powi(rng.random_range(1..5)) * bytes.len() as f64) as usize;
    let start = if rng.random_bool(0.7) { offset } else { bytes.len() - offset };
    let end = (start + rng.random_range(1..12)).min(bytes.len());
    let (replaced_length, replacement) = match rng.random_range(0..20) {
        0 => (usize::MAX, Vec::new()),
        1..3 => (end - start, Vec::new()),
        3..5 => (0, bytes[start..end].repeat(rng.random_range(1..40))),
        5..7 => (0, bytes[rng.random_range(0..=start)..].iter().copied().take(end - start).collect()),
        7..10 => (0, DICTIONARY_TOKENS.choose(rng).unwrap().as_bytes().to_vec()),
        10..14 => BOUNDARY_INTEGERS.choose(rng).map(|number| (number.len(), number.to_vec())).unwrap(),
        _ => (1, vec![rng.random()]),
    };
    bytes.splice(start..start.saturating_add(replaced_length).min(bytes.len()), replacement);
}

/// `parse` returns whether it accepted the file.
fn run_fuzzer(name: &str, seeds: &[Vec<u8>], mut parse: impl FnMut(&Path, &[u8]) -> bool) {
    let seconds = std::env::var("ACCENTOR_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (path, start) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), Instant::now());
    let mut run = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        parse(&path, bytes)
    };
    assert!(seeds.iter().all(|seed| run(seed)), "every seed input must be accepted");
    let (mut case_count, mut accepted_count, mut failure_count, mut slowest) = (0, 0, 0, Duration::ZERO);
    while case_count < MIN_CASES || start.elapsed().as_secs() < seconds {
        let rng = &mut SmallRng::seed_from_u64(case_count as u64);
        let mut bytes = seeds[case_count % seeds.len()].clone();
        (0..rng.random_range(1..6)).for_each(|_| mutate(&mut bytes, rng));
        let case_start = Instant::now();
        match catch_panic(|| run(&bytes)) {
            Ok(was_accepted) => accepted_count += usize::from(was_accepted),
            Err(_) => {
                failure_count += 1;
                fs::write(path.with_file_name(format!("fault-{}-{name}", failure_count % 20)), bytes)
                    .unwrap();
            }
        }
        (case_count, slowest) = (case_count + 1, slowest.max(case_start.elapsed()));
    }
    println!("{name}: {accepted_count} of {case_count} accepted, the slowest in {slowest:.0?}");
    assert_eq!(failure_count, 0, "the last failing inputs are next to {}", path.display());
}

fn is_valid_audio(audio: &Audio) -> bool {
    assert!(audio.samples.iter().all(|sample| sample.abs() <= 1.0));
    assert!(audio.duration_seconds() < (MAX_DURATION_MINUTES * 60 + 2) as f32);
    true
}

fn is_valid_transcript(text: &str, accent: Accent, dictionary: &UserDictionary) -> bool {
    assert!(strip_inline_pronunciations(text).len() <= text.len());
    Transcript::parse_with_dictionary(text, accent, dictionary).inspect(assert_well_formed).is_ok()
}

fn make_short_audio() -> Audio {
    Audio { samples: [0.25, -0.25].repeat(8) }
}

#[test]
fn fuzz_text_parser() {
    let seeds = [TEXT, "I{AY} think{TH IH1 NG K} so-so{S OW2 S OW0}, 12{t w eh l v}."];
    run_fuzzer("fuzz-text.txt", &seeds.map(Vec::from), |_, bytes| {
        let text = String::from_utf8_lossy(bytes).replace(char::REPLACEMENT_CHARACTER, "");
        is_valid_transcript(&text, Accent::British, &UserDictionary::default())
    });
}

#[test]
fn fuzz_audio_decoder() {
    let edited =
        ["no-xing.mp3", "trimmed.mp4"].map(|name| get_project_path("tests/data/formats/edited").join(name));
    let paths = crate::decoding::list_fixtures().into_iter().chain(edited);
    run_fuzzer("fuzz-recording", &paths.map(|path| fs::read(path).unwrap()).collect_vec(), |path, _| {
        audio::decode_file(path).is_ok_and(|audio| is_valid_audio(&audio))
    });
}

#[test]
fn fuzz_lesson_parser() {
    let mut dictionary = UserDictionary::default();
    dictionary.set("Zoë", vec![parse_pronunciation("Z OW1 IY0").unwrap()]);
    let (title, text) = ("One".to_owned(), "Zoë read{R EH1 D} 2 books.".to_owned());
    let lesson = Lesson {
        title,
        text,
        settings: Settings::default(),
        dictionary,
        model_reading: Some(make_short_audio()),
    };
    run_fuzzer("fuzz.accentor-lesson", &[lesson.to_bytes()], |path, _| {
        Lesson::open(path).is_ok_and(|lesson| {
            lesson.model_reading.iter().all(is_valid_audio)
                && is_valid_transcript(&lesson.text, lesson.settings.accent, &lesson.dictionary)
        })
    });
}

fn has_valid_audio(source: &Path) -> bool {
    let recordings = import::find_recordings(source).unwrap_or_default();
    recordings
        .iter()
        .filter(|recording| recording.load_audio().is_ok_and(|audio| is_valid_audio(&audio)))
        .count()
        > 0
}

#[test]
fn fuzz_hand_in_and_zip_parsers() {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let [student, lesson_title, text] = ["Ana López", "One", "I think so."].map(str::to_owned);
    HandIn { student, lesson_title, text, audio: make_short_audio(), damage: Default::default() }
        .save(&file)
        .unwrap();
    let hand_in = fs::read(&file).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [
        ("7B/Zoë_1_assignsubmission_file/a.wav", &audio::encode_wav(&make_short_audio())),
        ("7B/李/b", &hand_in),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    run_fuzzer("fuzz.accentor-hand-in", &[hand_in], |path, _| has_valid_audio(path));
    run_fuzzer("fuzz.zip", &[zip.finish().unwrap().into_inner()], |path, _| has_valid_audio(path));
}

#[test]
fn fuzz_table_and_roster_parsers() {
    let seeds = [
        "Class 7B\nFile,Text,Student\nana/ä.wav,\"Yes, \"\"I\"\"\nthink\",Ana López\n,,\nC:\\7B\\b.wav,So.,\n",
        "file;first name;surname\r\n7B/Zoë (1).wav;Zoë;O'Neil\r\n7B/Recording 2 - 李明.m4a;;\r\n",
    ];
    run_fuzzer("fuzz.csv", &seeds.map(Vec::from), |path, bytes| {
        let entries = import::parse_class_list(&String::from_utf8_lossy(bytes));
        let names: Vec<String> = entries.into_iter().map(|entry| entry.name).collect();
        assert!(names.iter().all(|name| !name.is_empty() && !name.contains('\n')));
        let roster = import::Roster::new(names.iter().map(String::as_str));
        assert!(
            names.iter().enumerate().all(|(index, name)| roster.find_best_matches(Some(name), "") == [index])
        );
        let rows = import::find_recordings(path).unwrap_or_default();
        rows.iter().for_each(|row| _ = roster.find_best_matches(row.student.as_deref(), &row.name));
        !rows.is_empty()
    });
}

/// The other model files are parsed by ONNX Runtime, and only after their checksums are verified.
#[test]
fn fuzz_lexical_model_parser() {
    let audio = audio::decode_file(&get_project_path("tests/data/formats/clean.wav")).unwrap();
    let features = Assessor::load(&Progress::default(), 1).unwrap().extract_features(&audio).unwrap();
    let transcript = Transcript::parse("I think so.", Accent::American).unwrap();
    let mut scorer = PronunciationScorer::load(&ModelFiles::BuiltIn, 1).unwrap();
    run_fuzzer(
        "fuzz-lexical.bin",
        &[ModelFiles::BuiltIn.read("lexical.bin").unwrap().into_owned()],
        |_, bytes| {
            let Ok(lexical) = LexicalModel::from_bytes(bytes) else { return false };
            scorer.acoustic_models.lexical_model = lexical;
            let result = scorer
                .acoustic_models
                .compute_posteriors(&features)
                .and_then(|posteriors| scorer.score_utterance(&posteriors, &transcript, Strictness::Normal));
            result.is_ok_and(|assessment| {
                assert!(assessment.iter_read_phones().all(|phone| (0.0..=100.0).contains(&phone.score)));
                true
            })
        },
    );
}
