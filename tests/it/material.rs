//! Scores the TTS rendering of all practice material, to check that the synthesizer and the scorer agree.

use accentor::coach::get_material;
use accentor_engine::{
    audio,
    scoring::{self, Assessment, AssessmentRequest, Assessor, Grade, Strictness},
    setup::Progress,
    text::{Accent, Transcript},
    tts::{LengthScale, Speaker, Synthesizer},
};
use itertools::Itertools;
use rayon::prelude::*;

fn load_models() -> (Assessor, Synthesizer) {
    let progress = Progress::default();
    (
        Assessor::load(&progress, 1).unwrap(),
        Synthesizer::load_speaker(Speaker::Ljspeech, 1, &progress).unwrap(),
    )
}

fn assess_text(assessor: &Assessor, audio: &audio::Audio, text: &str) -> Assessment {
    let transcript = Transcript::parse(text, Accent::American).unwrap();
    scoring::assess(assessor, audio, &AssessmentRequest::for_transcript(transcript, Strictness::Normal))
        .unwrap()
        .assessment
}

/// Each word is scored against its own text and against the other word of its minimal pair.
#[test]
fn tts_distinguishes_isolated_minimal_pairs() {
    let (assessor, synthesizer) = load_models();
    let pairs = get_material().drills.iter().map(|drill| drill.pairs[0]);
    let measure_distances = |[word, competitor]: [&str; 2]| {
        let audio = synthesizer
            .synthesize_transcript(&Transcript::parse(word, Accent::American).unwrap(), LengthScale::NORMAL)
            .unwrap();
        [word, competitor].map(|text| {
            assess_text(&assessor, &audio, text)
                .native_distance
                .map_or(f32::INFINITY, |distance| distance.phone_level)
        })
    };
    let distances: Vec<_> = pairs
        .flat_map(|[a, b]| [[a, b], [b, a]])
        .collect_vec()
        .into_par_iter()
        .map(measure_distances)
        .collect();
    let correct_count = distances
        .iter()
        .filter(|[target_distance, competitor_distance]| target_distance < competitor_distance)
        .count();
    let median =
        distances.iter().map(|pair| pair[0]).sorted_by(f32::total_cmp).nth(distances.len() / 2).unwrap();
    println!(
        "{correct_count} of {} words are nearer their own text, at a median of {median:.2}",
        distances.len()
    );
    assert!(correct_count * 100 >= 85 * distances.len() && median < 2.2);
}

#[test]
fn tts_scores_high_on_all_material() {
    let (assessor, synthesizer) = load_models();
    let synthesize_and_assess = |text: String| {
        let audio = synthesizer
            .synthesize_transcript(&Transcript::parse(&text, Accent::American).unwrap(), LengthScale::NORMAL)
            .unwrap();
        assess_text(&assessor, &audio, &text)
    };
    let results: Vec<_> =
        get_material().iter_texts().collect_vec().into_par_iter().map(synthesize_and_assess).collect();

    let is_low_scoring = |result: &&Assessment| {
        result.scores.is_none_or(|scores| scores.accent < 70.0 || scores.completeness < 100.0)
    };
    assert_eq!(
        results
            .iter()
            .filter(is_low_scoring)
            .map(|result| format!("{} {:?}", result.text, result.scores))
            .join("\n"),
        ""
    );
    let mean = results.iter().flat_map(|result| result.scores).map(|scores| scores.accent).sum::<f32>()
        / results.len() as f32;
    let phones = results.iter().flat_map(Assessment::iter_read_phones).collect_vec();
    let flagged_count = phones.iter().filter(|phone| phone.grade != Grade::Good).count();
    println!(
        "{} texts: mean accent {mean:.1}, {flagged_count} of {} phones flagged",
        results.len(),
        phones.len()
    );
    assert!(mean >= 88.0 && flagged_count * 100 <= 3 * phones.len());
}
