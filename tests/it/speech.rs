//! The assessor on non-speech, long silences and real voices.

use std::{f32::consts::TAU, sync::LazyLock};

use accentor_engine::{
    audio::{self, Audio, SAMPLE_RATE},
    scoring::{self, Assessment, AssessmentRequest, Assessor, Grade, Status, Strictness},
    setup::Progress,
    text::{Accent, Transcript},
    tts::{LengthScale, Synthesizer},
};
use itertools::Itertools;
use rand::prelude::*;

pub static ASSESSOR: LazyLock<Assessor> = LazyLock::new(|| Assessor::load(&Progress::default(), 1).unwrap());

/// Braces in `text` override a word's pronunciation, which injects errors.
pub fn synthesize(text: &str) -> Audio {
    static SYNTHESIZER: LazyLock<Synthesizer> =
        LazyLock::new(|| Synthesizer::load(&Progress::default()).unwrap());
    SYNTHESIZER
        .synthesize_transcript(&Transcript::parse(text, Accent::American).unwrap(), LengthScale::NORMAL)
        .unwrap()
}

pub fn assess_with_accent(audio: &Audio, text: &str, accent: Accent) -> Assessment {
    let request =
        AssessmentRequest::for_transcript(Transcript::parse(text, accent).unwrap(), Strictness::Normal);
    scoring::assess(&*ASSESSOR, audio, &request).unwrap().assessment
}

pub fn assess_text(audio: &Audio, text: &str) -> Assessment {
    assess_with_accent(audio, text, Accent::American)
}

fn get_accent_score(assessment: &Assessment) -> f32 {
    assessment.scores.unwrap_or_else(|| panic!("{assessment:?}")).accent
}

pub fn generate_audio(seconds: f32, mut wave: impl FnMut(f32) -> f32) -> Audio {
    let rate = SAMPLE_RATE as f32;
    Audio { samples: (0..(seconds * rate) as usize).map(|index| wave(index as f32 / rate)).collect() }
}

pub fn concatenate(parts: &[&Audio]) -> Audio {
    Audio { samples: parts.iter().flat_map(|part| part.samples.iter().copied()).collect() }
}

#[test]
fn silence_breath_hum_and_music_are_not_scored() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut lowpass_noise = 0.0;
    let breath = |time: f32| {
        lowpass_noise += 0.3 * (rng.random_range(-0.2..0.2) - lowpass_noise);
        lowpass_noise * (TAU * time / 3.0).sin().powi(4)
    };
    let tone =
        |hertz: f32, time: f32| (1..6).map(|n| (TAU * n as f32 * hertz * time).sin() / n as f32).sum::<f32>();
    let tune = |time: f32| {
        let semitone = [0.0f32, 4.0, 7.0, 12.0, 9.0, 5.0, 2.0, 7.0][(time * 2.5) as usize % 8];
        0.1 * tone(220.0 * (semitone / 12.0).exp2(), time) * (-3.0 * (time * 2.5).fract()).exp()
    };
    for silent in [
        generate_audio(0.0, |_| 0.0),
        generate_audio(3.0, |_| 0.0),
        generate_audio(3.0, |time| 0.05 * tone(50.0, time)),
    ] {
        assert_eq!(assess_text(&silent, "I think so").status, Status::NoSpeech);
    }
    let humming = generate_audio(3.0, |time| 0.1 * tone(130.0, time) * (TAU * time / 6.0).sin().powi(2));
    for (name, audio) in
        [("breath", generate_audio(3.0, breath)), ("music", generate_audio(5.0, tune)), ("humming", humming)]
    {
        for text in ["Yes", "I think so", "My brother keeps seven yellow fish"] {
            assert_eq!(assess_text(&audio, text).scores, None, "{name} as {text}");
        }
    }
}

#[test]
fn long_silence_shifts_timestamps_but_not_score() {
    let text = "My brother keeps seven yellow fish";
    let (audio, silence) = (synthesize(text), generate_audio(20.0, |_| 0.0));
    let [unpadded, padded] =
        [&audio, &concatenate(&[&silence, &audio, &silence])].map(|audio| assess_text(audio, text));
    assert!((get_accent_score(&unpadded) - get_accent_score(&padded)).abs() < 2.0);
    assert!((padded.words[1].start.unwrap() - unpadded.words[1].start.unwrap() - 20.0).abs() < 0.04);
}

/// Each row of a table in ../shared/speech, with its assessment.
fn assess_table(table: &str) -> Vec<(csv::StringRecord, Assessment)> {
    let directory = crate::get_project_path("../shared/speech");
    let rows = csv::Reader::from_path(directory.join(table)).unwrap().into_records().map(Result::unwrap);
    let assess_row = |row: csv::StringRecord| {
        let assessment = assess_text(&audio::decode_file(&directory.join(&row[0])).unwrap(), &row[1]);
        (row, assessment)
    };
    rows.map(assess_row).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn all_learners_are_scored_and_weak_rank_below_strong() {
    let learners = assess_table("learners.csv");
    let get_score_range = |totals: std::ops::Range<u8>| {
        let group = learners.iter().filter(|(row, _)| totals.contains(&row[4].parse().unwrap()));
        group.map(|(_, assessment)| get_accent_score(assessment)).minmax().into_option().unwrap()
    };
    assert!(
        get_score_range(0..5).1 < get_score_range(8..11).0,
        "{:?} {:?}",
        get_score_range(0..5),
        get_score_range(8..11)
    );
    let [weak_mean, middle_mean, strong_mean] = [0..5, 5..8, 8..11].map(|totals| {
        let group = learners.iter().filter(|(row, _)| totals.contains(&row[4].parse::<u8>().unwrap()));
        let accents = group.map(|(_, assessment)| get_accent_score(assessment)).collect_vec();
        accents.iter().sum::<f32>() / accents.len() as f32
    });
    // The means are 34, 60 and 81.
    assert!(
        weak_mean + 15.0 < middle_mean && middle_mean + 15.0 < strong_mean,
        "{weak_mean} {middle_mean} {strong_mean}"
    );
    for phone in learners.iter().flat_map(|(_, assessment)| assessment.iter_read_phones()) {
        assert_eq!(phone.grade, Strictness::Normal.grade(phone.score));
        assert!(phone.grade != Grade::Good || phone.heard.is_none());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn natives_score_high_with_few_flags() {
    let natives = assess_table("natives.csv");
    assert!(natives.iter().all(|(_, assessment)| get_accent_score(assessment) > 85.0));
    let phones = natives.iter().flat_map(|(_, assessment)| assessment.iter_read_phones()).collect_vec();
    assert!(phones.iter().filter(|phone| phone.grade != Grade::Good).count() * 50 < phones.len());
}
