//! Text normalisation and G2P: written forms, and the words and phones expected for them.

use std::assert_matches;

use accentor_engine::text::{Accent, TextError, Transcript, strip_inline_pronunciations};
use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};

fn parse_text(text: &str) -> Transcript {
    Transcript::parse(text, Accent::American).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn get_default_form(text: &str) -> String {
    parse_text(text).iter_primary_words().map(|word| word.text.to_lowercase()).join(" ")
}

fn list_spoken_forms(text: &str) -> Vec<String> {
    let join_words = |words: &Vec<accentor_engine::text::Word>| {
        words.iter().map(|word| word.text.to_lowercase()).join(" ")
    };
    let tokens = parse_text(text).tokens;
    let choices = tokens.iter().map(|token| token.spoken_forms.iter().map(join_words).collect_vec());
    choices.multi_cartesian_product().map(|parts| parts.join(" ")).collect()
}

fn get_default_phones(text: &str) -> String {
    parse_text(text).iter_primary_words().flat_map(|word| &word.pronunciations[0]).join(" ")
}

fn is_variant_accepted(word: &str, accent: Accent, expected: &str) -> bool {
    let transcript = Transcript::parse(word, accent).unwrap();
    let mut variants = transcript.tokens[0].spoken_forms[0][0].pronunciations.iter();
    variants.any(|pronunciation| {
        pronunciation.iter().map(|stressed_phone| stressed_phone.phone).join(" ") == expected
    })
}

#[test]
fn numbers_and_symbols_expand_to_spoken_forms() {
    // The first spoken form is the default; the others are also accepted.
    let cases: &[(&str, &[&str])] = &[
        ("$8.50", &["eight dollars and fifty cents", "eight fifty", "eight dollars fifty"]),
        ("$1", &["one dollar", "a dollar"]),
        ("$0.99", &["ninety nine cents"]),
        ("£2.5 million", &["two point five million pounds"]),
        ("$1,200", &["one thousand two hundred dollars", "twelve hundred dollars"]),
        ("3rd", &["third"]),
        ("101st", &["one hundred first", "a hundred and first"]),
        ("9:15", &["nine fifteen", "quarter past nine", "a quarter after nine"]),
        ("9:05 p.m.", &["nine oh five p m", "five past nine p m"]),
        ("7am", &["seven a m"]),
        ("12:00", &["twelve o'clock", "twelve"]),
        ("2019", &["twenty nineteen", "two thousand nineteen", "two thousand and nineteen"]),
        ("2005", &["two thousand five", "twenty oh five"]),
        ("1900", &["nineteen hundred"]),
        ("the 1990s", &["the nineteen nineties"]),
        ("1,000,001", &["one million one", "a million and one"]),
        ("305", &["three hundred five", "three hundred and five", "three oh five"]),
        ("007", &["zero zero seven", "oh oh seven"]),
        (".14", &["point one four", "point fourteen"]),
        ("3.14", &["three point one four"]),
        ("-5°C", &["minus five degrees celsius", "negative five degrees"]),
        ("40%", &["forty percent"]),
        ("1½", &["one and a half"]),
        ("2 3/4", &["two and three quarters", "two and three fourths"]),
        ("24/7", &["twenty four seven"]),
        ("5 km", &["five kilometers"]),
        ("10–12", &["ten to twelve"]),
        (
            "May 5, 2020",
            &["may fifth twenty twenty", "may the fifth twenty twenty", "may five twenty twenty"],
        ),
        ("5 Jan.", &["the fifth of january", "fifth january"]),
        ("3/4/2021", &["march fourth twenty twenty one", "the third of april twenty twenty one"]),
        ("555-0123", &["five five five zero one two three"]),
        ("Q&A", &["q and a"]),
        ("St. Paul", &["saint paul", "street paul"]),
        ("on Main St. today", &["on main street today"]),
        ("Dr. Lee", &["doctor lee"]),
        ("No. 7", &["number seven"]),
        ("I said no.", &["i said no"]),
        ("Henry VIII", &["henry the eighth"]),
        ("World War II", &["world war two"]),
        ("e.g. this", &["for example this", "e g this"]),
        ("in the US now", &["in the u s now"]),
        ("TELL US NOW", &["tell us now"]),
        ("mp3", &["m p three"]),
    ];
    for (text, expected_forms) in cases {
        assert_eq!(get_default_form(text), expected_forms[0], "{text}");
        let actual_forms = list_spoken_forms(text);
        expected_forms.iter().for_each(|expected_form| {
            assert!(actual_forms.iter().any(|r| r == expected_form), "{expected_form} in {actual_forms:?}")
        });
    }
}

#[test]
fn initialisms_use_letter_names() {
    assert_eq!(get_default_phones("Q&A"), "K Y UW1 AH0 N D EY1");
    assert_eq!(get_default_phones("USA"), "Y UW2 EH2 S EY1");
    assert_eq!(get_default_phones("U.S.A."), "Y UW1 EH1 S EY1");
    assert_eq!(get_default_phones("two XQZs"), "T UW1 EH1 K S K Y UW1 Z IY1 Z");
}

#[test]
fn typography_does_not_change_phones() {
    let expected =
        get_default_phones("Don't stop: the naive cafe's first pronunciation is well known, a follow up.");
    for text in [
        "“Don’t stop”—the naïve café’s ﬁrst pronun-\nciation is well-\nknown… a follow‑up.",
        "DON'T STOP: THE NAIVE CAFE'S FIRST PRONUNCIATION IS WELL KNOWN, A FOLLOW UP.",
        "\u{feff}'Don`t\u{a0}stop' – the nai\u{308}ve cafe\u{301}'s first pro\u{ad}nun\u{200b}ciation is well-known,a follow up 🙂",
        "Don't stop.The naive cafe's first¹ pronun- ciation is\r\nwell known, a follow up",
    ] {
        let without_stress = |phones: &str| phones.replace(['0', '1', '2'], "");
        assert_eq!(without_stress(&get_default_phones(text)), without_stress(&expected), "{text}");
    }
}

#[test]
fn spans_and_words_preserve_written_form() {
    let text = "“Café” costs $3{TH R IY}!";
    let transcript = parse_text(text);
    assert_eq!(
        transcript.tokens.iter().map(|token| &text[token.span.clone()]).collect_vec(),
        ["Café", "costs", "$3"]
    );
    assert_eq!(transcript.tokens[0].spoken_forms[0][0].text, "Café");
    assert_eq!(strip_inline_pronunciations(text), "“Café” costs $3!");
}

#[test]
fn accepts_native_variants_but_not_learner_errors() {
    for (word, phones) in [("either", "AY DH ER"), ("at", "AH T"), ("thought", "TH AA T"), ("live", "L AY V")]
    {
        assert!(is_variant_accepted(word, Accent::American, phones), "{word}");
    }
    for (word, phones) in [("going", "G OW IH N"), ("good", "G IH D"), ("car", "K AA"), ("bath", "B AA TH")] {
        assert!(!is_variant_accepted(word, Accent::American, phones), "{word}");
    }
}

#[test]
fn british_accent_adds_variants_to_american() {
    let forms = [
        ("car", "K AA"),
        ("car", "K AA R"),
        ("near", "N IH AH"),
        ("better", "B EH T AH"),
        ("dancing", "D AA N S IH NG"),
        ("after", "AA F T AH"),
        ("stop", "S T AO P"),
        ("student", "S T Y UW D AH N T"),
        ("tomato", "T AH M AA T OW"),
    ];
    for (word, phones) in forms {
        assert!(is_variant_accepted(word, Accent::British, phones), "{word}");
    }
    for (word, phones) in [("very", "V EH AH IY"), ("cat", "K AA T"), ("passion", "P AA SH AH N")] {
        assert!(!is_variant_accepted(word, Accent::British, phones), "{word}");
    }
}

#[test]
fn braces_yield_exactly_one_pronunciation() {
    for text in ["read{R EH1 D}", "read {r eh d}", "well-read{R EH D}", "Zzyzx.{R EH D}"] {
        let transcript = Transcript::parse(text, Accent::British).unwrap();
        let word = transcript.iter_primary_words().exactly_one().ok().unwrap();
        assert_eq!(
            word.pronunciations.iter().flatten().map(|stressed_phone| stressed_phone.phone).join(" "),
            "R EH D"
        );
    }
}

#[test]
fn invalid_text_returns_specific_error() {
    let get_error = |text: &str| Transcript::parse(text, Accent::American).unwrap_err();
    assert_eq!(get_error(" … ?"), TextError::Empty);
    assert_eq!(get_error("read{R EH D"), TextError::UnpairedBrace);
    assert_eq!(get_error("{R EH D} it"), TextError::BracesWithoutWord);
    assert_eq!(get_error("read{ }"), TextError::EmptyBraces("read".into()));
    assert_eq!(
        get_error("read{R EE D}").to_string(),
        "In the braces after \"read\", \"EE\" is not an ARPAbet phone."
    );
    assert_matches!(get_error(&"a".repeat(500)), TextError::LongWord(_));
    assert_eq!(get_error(&"go ".repeat(10_001)), TextError::TooLong);
    assert_eq!(parse_text(&"go ".repeat(10_000)).tokens.len(), 10_000);
}

pub fn assert_well_formed(transcript: &Transcript) {
    assert!(
        transcript
            .tokens
            .iter()
            .tuple_windows()
            .all(|(a, b)| a.span.start <= b.span.start && a.span.end <= b.span.end)
    );
    for token in &transcript.tokens {
        assert!(transcript.text.get(token.span.clone()).is_some_and(|written| !written.is_empty()));
        assert!(!token.spoken_forms.is_empty() && token.spoken_forms.iter().all(|words| !words.is_empty()));
        for word in token.spoken_forms.iter().flatten() {
            assert!(!word.text.is_empty() && !word.pronunciations.is_empty(), "{word:?}");
            assert!(word.pronunciations.iter().all(|pronunciation| !pronunciation.is_empty()), "{word:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_yields_well_formed_transcript_or_error(text in r"(\PC|[a-zA-Z]{1,6}|[ '.{}\n\u{ad}\u{301}½-]){0,12}") {
        if let Ok(transcript) = Transcript::parse(&text, Accent::British) {
            assert_well_formed(&transcript);
        }
    }

    #[test]
    fn digits_are_always_expanded(text in r"([$£€#]?[0-9]{1,5}([.,:/ %-]|st|s|km|pm|½){0,2}){1,6}") {
        let transcript = parse_text(&text);
        assert_well_formed(&transcript);
        prop_assert!(transcript.iter_primary_words().all(|word| !word.text.contains(char::is_numeric)));
        let is_covered = |at: usize| transcript.tokens.iter().any(|token| token.span.contains(&at));
        prop_assert!(text.match_indices(char::is_numeric).all(|(at, _)| is_covered(at)));
    }

    #[test]
    fn braces_override_preceding_word(
        word in "[a-zA-Zé]{1,9}(-[a-z]{1,5})?|[0-9]{1,4}",
        expected in prop::collection::vec(prop::sample::select(&accentor_engine::text::Phone::ALL[..]), 1..8),
    ) {
        let transcript = parse_text(&format!("Say: {word}{{{}}}, please.", expected.iter().join(" ")));
        let said = transcript.iter_primary_words().collect_vec();
        prop_assert_eq!(said.iter().map(|word| &word.text[..]).collect_vec(), ["Say", &word, "please"]);
        prop_assert_eq!(said[1].pronunciations.iter().flatten().map(|stressed_phone| stressed_phone.phone).collect_vec(), expected);
    }
}

#[test]
fn oov_word_uses_g2p_and_is_marked_guessed() {
    let transcript = parse_text("The blorfing Snickleton's hat");
    assert_eq!(
        transcript.iter_primary_words().map(|word| word.is_oov).collect_vec(),
        [false, true, true, false]
    );
    assert!(is_variant_accepted("blorfing", Accent::American, "B L AO R F IH NG"));
    assert!(is_variant_accepted("Snickleton's", Accent::American, "S N IH K AH L T AH N Z"));
}

#[test]
fn phones_align_to_their_graphemes() {
    let cases = [
        ("Think", "Th i n k"),
        ("months", "m o n th s"),
        ("make", "m a k"),
        ("weather", "w ea th er"),
        ("box", "b o x x"),
        ("knight", "kn igh t"),
        ("happy", "h a pp y"),
        ("laugh", "l au gh"),
        ("café", "c a f é"),
        ("singing", "s i ng i ng"),
        ("follow-up", "f o ll ow u p"),
        ("watch", "w a tch"),
    ];
    for (word, expected) in cases {
        let transcript = parse_text(word);
        let phones = transcript.tokens[0].spoken_forms[0][0].pronunciations[0]
            .iter()
            .map(|stressed_phone| stressed_phone.phone)
            .collect_vec();
        let letters = accentor_engine::text::find_grapheme_spans(word, &phones);
        assert_eq!(letters.into_iter().map(|span| &word[span]).join(" "), expected);
    }
}
