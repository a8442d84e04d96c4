//! Synthetic non-speech (music, humming, breath and knocks), which the verifier must reject for
//! any transcript.

use std::f32::consts::TAU;

use accentor_engine::{
    audio::{Audio, SAMPLE_RATE},
    scoring::acoustic_models::AcousticModels,
};
use anyhow::Result;
use rand::prelude::*;

use super::examples::{AlignedUtterance, SpeechSource, UtteranceExamples};
use crate::{Workspace, corpora::Utterance, map_with_progress};

const CLIP_COUNT: usize = 400;

pub fn generate_examples(
    workspace: &Workspace,
    models: &AcousticModels,
    texts: &[Utterance],
) -> Result<Vec<UtteranceExamples>> {
    map_with_progress("Non-speech clips", &Vec::from_iter(0..CLIP_COUNT), |index| {
        let name = format!("non-speech{index}");
        let features = workspace
            .load_or_extract_features(&name, || Ok(synthesize_clip(&mut workspace.create_rng(&name))))?;
        let (posteriors, rng) =
            (models.compute_posteriors(&features)?, &mut workspace.create_rng(("texts", &name)));
        let mut examples = UtteranceExamples::new(SpeechSource::Synthetic);
        for word_count in [1, 1, 1, 2, 3, 7] {
            let utterance = texts.choose(rng).expect("texts is not empty");
            let text = utterance.text.split_whitespace().rev().take(word_count).collect::<Vec<_>>().join(" ");
            examples.add_verifier_example(
                &AlignedUtterance::new(
                    &posteriors,
                    &Utterance { text, ..utterance.clone() }.parse_transcript()?,
                ),
                true,
            );
        }
        Ok(examples)
    })
}

/// Mixes up to three tracks, each a sequence of harmonic tones or noise bursts, over a low noise floor.
fn synthesize_clip(rng: &mut SmallRng) -> Audio {
    let sample_rate = SAMPLE_RATE as f32;
    let sample_count = (rng.random_range(1.0..4.5) * sample_rate) as usize;
    let mut samples: Vec<f32> = (0..sample_count).map(|_| rng.random_range(-3e-4..3e-4)).collect();
    for _ in 0..[1, 1, 2, 3][rng.random_range(0..4)] {
        let (is_noise, has_slow_attack) = (rng.random_bool(0.4), rng.random_bool(0.4));
        let (log2_base_hz, harmonics) = (rng.random_range(6.3..8.8f32), rng.random_range(1..14));
        let (decay, low_pass_alpha) = (rng.random_range(1.0..12.0), rng.random_range(0.05..1.0));
        let note_samples =
            (rng.random_range(0.15..if has_slow_attack { 2.0 } else { 0.8 }) * sample_rate) as usize;
        for note in samples.chunks_mut(note_samples) {
            let (frequency_hz, mut noise) =
                ((log2_base_hz + rng.random_range(0..12) as f32 / 12.0).exp2(), 0.0);
            for (index, sample) in note.iter_mut().enumerate() {
                let (time, note_progress) = (index as f32 / sample_rate, index as f32 / note_samples as f32);
                noise += low_pass_alpha * (rng.random_range(-1.0..1.0) - noise);
                let tone =
                    || (1..=harmonics).map(|n| (TAU * n as f32 * frequency_hz * time).sin() / n as f32).sum();
                let envelope = if has_slow_attack {
                    (TAU * note_progress / 2.0).sin().powi(2)
                } else {
                    (-decay * note_progress).exp()
                };
                *sample += 0.1 * envelope * if is_noise { noise } else { tone() };
            }
        }
    }
    Audio { samples }
}
