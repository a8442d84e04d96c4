//! Pronunciation errors and miscues in synthesised speech, which is deterministic.
//!
//! The models were trained on errors in `Ljspeech`. `John` is held out, and needs the `train` feature.
//! `known_failures` lists what the product gets wrong today: remove entries, and never add one.

use std::sync::LazyLock;

use accentor_engine::{
    audio::Audio,
    scoring::{Assessment, Grade, RecognizedPhone, Status, Strictness, WordResult, WordStatus},
    setup::Progress,
    text::{Accent, Phone, Transcript},
    tts::{LengthScale, Speaker, Synthesizer},
};
use itertools::Itertools;

use crate::speech::{assess_text, assess_with_accent, concatenate, generate_audio};

static VOICES: LazyLock<Vec<(Speaker, Synthesizer)>> = LazyLock::new(|| {
    let speakers = [
        #[cfg(feature = "train")]
        Speaker::John,
        Speaker::Ljspeech,
    ];
    speakers
        .map(|speaker| (speaker, Synthesizer::load_speaker(speaker, 1, &Progress::default()).unwrap()))
        .into()
});

/// Braces in `text` make the voice mispronounce a word. The model voice speaks a script, as in the window.
fn synthesize(speaker: Speaker, voice: &Synthesizer, text: &str) -> Audio {
    let transcript = Transcript::parse(text, Accent::American).unwrap();
    if speaker == Speaker::Ljspeech {
        return voice.synthesize_transcript(&transcript, LengthScale::NORMAL).unwrap();
    }
    let words = transcript.iter_primary_words().map(|word| word.pronunciations[0].clone()).collect_vec();
    voice.synthesize_words(&words, LengthScale::NORMAL).unwrap()
}

/// Runs each case in each voice. A case is (spoken text, data), and a known failure is "Speaker: spoken
/// text".
#[track_caller]
fn assert_cases<T>(
    cases: &[(&str, T)],
    known_failures: &[&str],
    check: impl Fn(&Audio, &T) -> Result<(), String>,
) {
    let failures = VOICES.iter().cartesian_product(cases).filter_map(|((speaker, voice), (spoken, data))| {
        // A bar is a pause between two utterances.
        let (parts, pause) = (
            spoken.split(" | ").map(|part| synthesize(*speaker, voice, part)).collect_vec(),
            generate_audio(0.4, |_| 0.0),
        );
        let audio = concatenate(&itertools::intersperse(&parts, &pause).collect_vec());
        Some((format!("{speaker:?}: {spoken}"), check(&audio, data).err()?))
    });
    let regressions = failures.filter(|(case, _)| !known_failures.contains(&case.as_str()));
    let report = regressions.map(|(case, error)| format!("{case} => {error}")).join("\n");
    assert!(report.is_empty(), "{report}");
}

fn check_equal<T: PartialEq + std::fmt::Debug>(actual: T, expected: T) -> Result<(), String> {
    if actual == expected { Ok(()) } else { Err(format!("expected {expected:?}, got {actual:?}")) }
}

fn find_word(assessment: Assessment, text: &str) -> Result<WordResult, String> {
    let word =
        assessment.words.into_iter().find(|word| word.text == text && word.status != WordStatus::Inserted);
    word.ok_or(format!("no word {text:?}; the status is {:?}", assessment.status))
}

fn list_errors(word: &WordResult) -> Vec<(Phone, Option<RecognizedPhone>)> {
    let flagged = word.phones.iter().filter(|phone| phone.grade != Grade::Good);
    flagged.map(|phone| (phone.phone, phone.heard)).collect()
}

/// Checks that the word has no flagged phone, in a reading of the text.
fn check_no_errors(audio: &Audio, &(text, word): &(&str, &str)) -> Result<(), String> {
    let word = find_word(assess_text(audio, text), word)?;
    check_equal((list_errors(&word), word.misplaced_stress), (vec![], None))
}

#[test]
fn flags_and_names_only_substituted_phone() {
    let cases = [
        ("I think{S IH1 NG K} so", ("I think so", "think", Phone::TH, Phone::S)),
        ("It is my birthday{B ER1 S D EY2}", ("It is my birthday", "birthday", Phone::TH, Phone::S)),
        ("We saw the village{W IH1 L IH0 JH}", ("We saw the village", "village", Phone::V, Phone::W)),
        ("He has a rabbit{L AE1 B AH0 T}", ("He has a rabbit", "rabbit", Phone::R, Phone::L)),
        ("They said live{L AY1 V} again", ("They said live{L IH1 V} again", "live", Phone::IH, Phone::AY)),
    ];
    assert_cases(&cases, &[], |audio, &(text, word, expected, heard)| {
        check_equal(
            list_errors(&find_word(assess_text(audio, text), word)?),
            vec![(expected, Some(RecognizedPhone::Phone(heard)))],
        )
    });
}

#[test]
fn flags_nothing_in_correct_word() {
    let cases = [
        ("I think so", "think"),
        ("It is my birthday", "birthday"),
        ("We saw the village", "village"),
        ("He has a rabbit", "rabbit"),
    ];
    assert_cases(&cases.map(|case| (case.0, case)), &[], check_no_errors);
}

#[test]
fn grades_deleted_final_phone_as_wrong() {
    let cases = [
        ("We walked the dog in the park", "We walked the dogs in the park"),
        ("She has two dog", "She has two dogs"),
    ];
    let known_failures = ["John: She has two dog", "Ljspeech: We walked the dog in the park"];
    assert_cases(&cases, &known_failures, |audio, text| {
        let word = find_word(assess_text(audio, text), "dogs")?;
        check_equal(
            (list_errors(&word), word.phones[3].grade),
            (vec![(Phone::Z, Some(RecognizedPhone::Deleted))], Grade::Wrong),
        )
    });
}

#[test]
fn inserted_phone_marks_only_its_word() {
    let cases = [("I like school{EH0 S K UW1 L} very much", "I like school very much")];
    assert_cases(&cases, &[], |audio, text| {
        let words = assess_text(audio, text).words;
        let marked = words.iter().filter_map(|word| {
            let (added, grade) =
                (word.added_sounds.first()?, word.score.map(|score| Strictness::Normal.grade(score)));
            Some((
                word.text.as_str(),
                added.position,
                added.phone.is_vowel(),
                grade.is_some_and(|grade| grade != Grade::Good),
            ))
        });
        check_equal(marked.collect_vec(), vec![("school", 0, true, true)])
    });
}

#[test]
fn detects_misplaced_stress() {
    let (december, hotel) = ("We stayed at the hotel in December", "The hotel is closed");
    let cases = [
        ("We stayed at the hotel in December{D IY1 S EH0 M B ER0}", (december, Some("December"))),
        ("The hotel{HH OW1 T AH0 L} is closed", (hotel, Some("hotel"))),
        (december, (december, None)),
        (hotel, (hotel, None)),
    ];
    let known_failures = ["Ljspeech: We stayed at the hotel in December{D IY1 S EH0 M B ER0}"];
    assert_cases(&cases, &known_failures, |audio, &(text, word)| {
        let result = assess_text(audio, text);
        let misplaced = result.words.iter().filter_map(|word| {
            word.misplaced_stress.map(|stress| (word.text.as_str(), stress.expected, stress.heard))
        });
        check_equal(
            (result.status, misplaced.collect_vec()),
            (Status::Scored, Vec::from_iter(word.map(|word| (word, 3, 1)))),
        )
    });
}

#[test]
fn accepts_native_variants_and_homographs() {
    let cases = [
        ("You can take either{IY1 DH ER0} road", ("You can take either road", "either")),
        ("You can take either{AY1 DH ER0} road", ("You can take either road", "either")),
        ("You can take either{IY1 DH ER0} one", ("You can take either one", "either")),
        ("You can take either{AY1 DH ER0} one", ("You can take either one", "either")),
        ("She caught{K AO1 T} the ball", ("She caught the ball", "caught")),
        ("She caught{K AA1 T} the ball", ("She caught the ball", "caught")),
        ("This is for{F AO1 R} my sister", ("This is for my sister", "for")),
        ("This is for{F ER0} my sister", ("This is for my sister", "for")),
        ("They said live{L IH1 V} again", ("They said live again", "live")),
        ("They said live{L AY1 V} again", ("They said live again", "live")),
        ("They said record{R EH1 K ER0 D} again", ("They said record again", "record")),
        ("They said record{R IH0 K AO1 R D} again", ("They said record again", "record")),
        ("I like this{DH IH1 SH} shop", ("I like this shop", "this")),
    ];
    let known_failures = [
        "John: You can take either{IY1 DH ER0} road",
        "Ljspeech: You can take either{IY1 DH ER0} road",
        "Ljspeech: You can take either{AY1 DH ER0} road",
    ];
    assert_cases(&cases, &known_failures, check_no_errors);
}

#[test]
fn flags_british_forms_only_in_american_setting() {
    let cases = [
        ("The bath{B AA1 TH} is by the garden{G AA1 D AH0 N}", ("The bath is by the garden", "bath")),
        ("My class{K L AA1 S} is in the garden{G AA1 D AH0 N}", ("My class is in the garden", "class")),
    ];
    let known_failures = [
        "John: The bath{B AA1 TH} is by the garden{G AA1 D AH0 N}",
        "John: My class{K L AA1 S} is in the garden{G AA1 D AH0 N}",
    ];
    assert_cases(&cases, &known_failures, |audio, &(text, word)| {
        let count_errors = |accent| {
            let result = assess_with_accent(audio, text, accent);
            [word, "garden"].map(|word| find_word(result.clone(), word).map(|word| list_errors(&word).len()))
        };
        check_equal([Accent::American, Accent::British].map(count_errors), [[Ok(1), Ok(1)], [Ok(0), Ok(0)]])
    });
}

/// The words, with omitted ones in brackets and a plus before inserted ones.
fn format_outline(assessment: &Assessment) -> String {
    let mut words = assessment.words.iter().map(|word| match word.status {
        WordStatus::Read => word.text.clone(),
        WordStatus::Omitted => format!("[{}]", word.text),
        WordStatus::Inserted => format!("+{}", word.text),
    });
    words.join(" ")
}

#[test]
fn marks_miscues_and_scores_other_words_as_usual() {
    let cases = [
        ("My brother keeps yellow fish", "My brother keeps [seven] yellow fish"),
        ("My brother keeps", "My brother keeps [seven] [yellow] [fish]"),
        ("My brother actually keeps seven yellow fish", "My brother + keeps seven yellow fish"),
        ("My brother keeps seven seven yellow fish", "My brother keeps +seven seven yellow fish"),
        (
            "My brother | My brother keeps seven yellow fish",
            "+My +brother My brother keeps seven yellow fish",
        ),
    ];
    let known_failures = ["John: My brother actually keeps seven yellow fish"];
    assert_cases(&cases, &known_failures, |audio, &expected| {
        let result = assess_text(audio, "My brother keeps seven yellow fish");
        check_equal(format_outline(&result).as_str(), expected)?;
        check_equal(result.scores.map(|scores| scores.completeness < 100.0), Some(expected.contains('[')))?;
        check_equal(list_errors(&find_word(result, "brother")?), vec![])
    });
}

#[test]
fn gives_no_score_for_different_sentence() {
    assert_cases(
        &[("The weather turned cold last night", "My brother keeps seven yellow fish")],
        &[],
        |audio, text| {
            let result = assess_text(audio, text);
            check_equal((result.status, result.scores), (Status::DifferentText, None))
        },
    );
}

/// (spoken word, (expected word, the phone that differs)).
const MINIMAL_PAIRS: [(&str, (&str, Phone)); 5] = [
    ("sheep", ("ship", Phone::IH)),
    ("seat", ("sit", Phone::IH)),
    ("right", ("light", Phone::L)),
    ("bed", ("bad", Phone::AE)),
    ("pan", ("fan", Phone::F)),
];

#[test]
fn flags_nothing_in_correct_single_word() {
    let known_failures = ["John: ship", "John: sit", "Ljspeech: ship", "Ljspeech: sit", "Ljspeech: bad"];
    assert_cases(&MINIMAL_PAIRS.map(|(_, (word, _))| (word, (word, word))), &known_failures, check_no_errors);
}

#[test]
fn flags_only_differing_phone_of_minimal_pair() {
    let known_failures = ["John: sheep", "John: bed", "Ljspeech: sheep", "Ljspeech: bed"];
    assert_cases(&MINIMAL_PAIRS, &known_failures, |audio, &(word, phone)| {
        let errors = list_errors(&find_word(assess_text(audio, word), word)?);
        check_equal(errors.iter().map(|error| error.0).collect_vec(), vec![phone])
    });
}

/// Bounds how far the known failures of `flags_nothing_in_correct_single_word` are off.
#[test]
fn scores_every_phone_of_correct_single_word_above_75() {
    let known_failures = ["John: ship", "Ljspeech: ship"];
    assert_cases(&MINIMAL_PAIRS.map(|(_, (word, _))| (word, word)), &known_failures, |audio, word| {
        let scores =
            find_word(assess_text(audio, word), word)?.phones.iter().map(|phone| phone.score).collect_vec();
        if scores.iter().all(|&score| score > 75.0) { Ok(()) } else { Err(format!("got {scores:?}")) }
    });
}
