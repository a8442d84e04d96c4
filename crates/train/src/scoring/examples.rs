//! Training examples for the scorer, the detector and the verifier, built with the inference-time aligner.

use accentor_engine::{
    decoder::{AlignedWord, Alignment},
    scoring::{
        acoustic_models::UtterancePosteriors,
        outputs::{detector, scorer},
        phone_features::{DETECTOR_COLUMNS, SCORER_COLUMNS, UtterancePhoneFeatures},
        segments::ScoringSegment,
        utterance_verification,
    },
    text::Transcript,
};
use half::f16;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// The target of each output, or `None` where it is unknown and masked from the loss.
pub type ScorerTargets = [Option<f32>; scorer::OUTPUT_DIM];
pub type DetectorTargets = [Option<bool>; detector::OUTPUT_DIM];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SpeechSource {
    Learner { fold: usize },
    Native,
    Synthetic,
    Spliced,
}

/// The examples from one augmented utterance.
#[derive(Serialize, Deserialize)]
pub struct UtteranceExamples {
    pub source: SpeechSource,
    pub scorer_examples: Vec<ScorerExample>,
    pub detector_examples: Vec<DetectorExample>,
    pub verifier_examples: Vec<VerifierExample>,
}

#[derive(Serialize, Deserialize)]
pub struct ScorerExample {
    pub rows: Vec<f16>,
    pub sentence: ScoringSegment,
    pub targets: Vec<ScorerTargets>,
}

#[derive(Serialize, Deserialize)]
pub struct DetectorExample {
    pub row: Vec<f16>,
    pub targets: DetectorTargets,
}

#[derive(Serialize, Deserialize)]
pub struct VerifierExample {
    pub features: [f32; utterance_verification::VERIFIER_FEATURE_DIM],
    pub is_mismatch: bool,
}

/// An utterance's posteriors, force-aligned with a transcript.
pub struct AlignedUtterance<'a> {
    posteriors: &'a UtterancePosteriors<'a>,
    transcript: &'a Transcript,
    pub alignment: Alignment,
    phone_features: UtterancePhoneFeatures,
}

impl<'a> AlignedUtterance<'a> {
    pub fn new(posteriors: &'a UtterancePosteriors, transcript: &'a Transcript) -> Self {
        let alignment = posteriors.align(transcript);
        AlignedUtterance {
            posteriors,
            transcript,
            phone_features: UtterancePhoneFeatures::extract(posteriors, transcript, &alignment),
            alignment,
        }
    }
}

fn to_f16_vec(rows: ArrayView2<f32>) -> Vec<f16> {
    rows.iter().map(|&value| f16::from_f32(value)).collect()
}

/// Stacks stored f16 rows into a `[rows, width]` f32 matrix.
pub fn stack_rows<'a>(rows: impl Iterator<Item = &'a [f16]>, width: usize) -> Array2<f32> {
    use half::slice::HalfFloatSliceExt;
    let values = rows.collect::<Vec<_>>().concat().to_f32_vec();
    Array2::from_shape_vec((values.len() / width, width), values).expect("the length is a multiple of width")
}

impl UtteranceExamples {
    pub fn new(source: SpeechSource) -> Self {
        UtteranceExamples {
            source,
            scorer_examples: Vec::new(),
            detector_examples: Vec::new(),
            verifier_examples: Vec::new(),
        }
    }

    /// `get_targets` returns the targets of each phone of a word.
    pub fn add_scorer_examples(
        &mut self,
        aligned: &AlignedUtterance,
        get_targets: impl FnMut(&AlignedWord) -> Vec<ScorerTargets>,
    ) {
        let targets: Vec<_> = aligned.alignment.read_words().flat_map(get_targets).collect();
        self.scorer_examples.extend(aligned.phone_features.segments.iter().map(|sentence| ScorerExample {
            rows: to_f16_vec(aligned.phone_features.slice_features(sentence.phone_range(), SCORER_COLUMNS)),
            sentence: sentence.clone(),
            targets: targets[sentence.phone_range()].to_vec(),
        }));
    }

    /// Skips phones that have no target.
    pub fn add_detector_examples(
        &mut self,
        aligned: &AlignedUtterance,
        get_targets: impl FnMut(&AlignedWord) -> Vec<DetectorTargets>,
    ) {
        for (index, targets) in aligned.alignment.read_words().flat_map(get_targets).enumerate() {
            if targets.iter().any(Option::is_some) {
                self.detector_examples.push(DetectorExample {
                    row: to_f16_vec(
                        aligned.phone_features.slice_features(index..index + 1, DETECTOR_COLUMNS),
                    ),
                    targets,
                });
            }
        }
    }

    pub fn add_verifier_example(&mut self, aligned: &AlignedUtterance, is_mismatch: bool) {
        if !aligned.phone_features.phones.is_empty() {
            let features = utterance_verification::extract_verifier_features(
                aligned.posteriors,
                aligned.transcript,
                &aligned.alignment,
                &aligned.phone_features,
            );
            self.verifier_examples.push(VerifierExample { features, is_mismatch });
        }
    }
}
