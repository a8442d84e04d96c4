//! Utterance scoring: forced alignment, phone features, utterance verification, then the scorer and the
//! mispronunciation detector.

use ndarray::{Array2, ArrayView1, Axis};

use super::{
    Assessment, ModelFiles, ModelPair, Status, Strictness,
    acoustic_models::{AcousticModels, UtterancePosteriors},
    assessment_builder::AssessmentBuilder,
    distances::NativeDistances,
    outputs::{detector, scorer},
    phone_features::{DETECTOR_COLUMNS, SCORER_COLUMNS, UtterancePhoneFeatures},
    utterance_verification,
};
use crate::{
    acoustic::{ModelError, OnnxModel, UtteranceFeatures},
    decoder::LexicalModel,
    text::Transcript,
};

/// A recording with fewer expected speech frames is rejected as `NoSpeech`.
const MIN_SPEECH_FRAMES: f32 = 8.0;

/// One set of trained models: everything after the encoder.
pub struct PronunciationScorer {
    pub acoustic_models: AcousticModels,
    scorer: OnnxModel,
    detector: OnnxModel,
    verifier: OnnxModel,
}

impl PronunciationScorer {
    /// Each acoustic model uses `thread_count` threads; the three small networks use one.
    pub fn load(files: &ModelFiles, thread_count: usize) -> Result<Self, ModelError> {
        let lexical_model = LexicalModel::from_bytes(&files.read("lexical.bin")?)
            .map_err(|cause| ModelError::damaged("lexical.bin", cause))?;
        Ok(PronunciationScorer {
            acoustic_models: AcousticModels {
                lexical_model,
                native: files.load_network("native.onnx", thread_count)?,
                adapted: files.load_network("adapted.onnx", thread_count)?,
            },
            scorer: files.load_network("scorer.onnx", 1)?,
            detector: files.load_network("detector.onnx", 1)?,
            verifier: files.load_network("gate.onnx", 1)?,
        })
    }

    /// Scores `posteriors` as a reading of `transcript`. A recording without speech, or of another text,
    /// gives an unscored [`Assessment`], not an error.
    pub fn score_utterance(
        &self,
        posteriors: &UtterancePosteriors,
        transcript: &Transcript,
        strictness: Strictness,
    ) -> Result<Assessment, ModelError> {
        let features: &UtteranceFeatures = posteriors.features;
        let reject = |status, message| {
            Ok(Assessment::unscored(status, message, &transcript.text, features.duration_seconds))
        };
        if posteriors.estimate_speech_frames(0..features.frame_count()) < MIN_SPEECH_FRAMES {
            return reject(Status::NoSpeech, "No speech was heard in the recording.");
        }
        let ModelPair { native: native_alignment, adapted: alignment } =
            posteriors.align_with_both_models(transcript);
        let phone_features = UtterancePhoneFeatures::extract(posteriors, transcript, &alignment);
        if phone_features.phones.is_empty()
            || native_alignment.read_words().next().is_none()
            || self.compute_rejection_logit(utterance_verification::extract_verifier_features(
                posteriors,
                transcript,
                &alignment,
                &phone_features,
            ))? > utterance_verification::compute_rejection_threshold(phone_features.phones.len())
        {
            return reject(
                Status::DifferentText,
                "The recording does not sound like a reading of this text.",
            );
        }
        let (mut scores, mut logits) =
            (Array2::zeros((0, scorer::OUTPUT_DIM)), Array2::zeros((0, detector::OUTPUT_DIM)));
        for segment in &phone_features.segments {
            let [scorer_input, detector_input] = [SCORER_COLUMNS, DETECTOR_COLUMNS].map(|columns| {
                phone_features.slice_features(segment.phone_range(), columns).to_owned().into_dyn()
            });
            let segment_scores = self.scorer.run(
                &[scorer_input.view(), segment.build_pooling_matrix().into_dyn().view()],
                scorer::OUTPUT_DIM,
            )?;
            let segment_logits = self.detector.run(&[detector_input.view()], detector::OUTPUT_DIM)?;
            scores.append(Axis(0), segment_scores.view()).expect("column counts match");
            logits.append(Axis(0), segment_logits.view()).expect("column counts match");
        }
        let distances = NativeDistances::new(posteriors, &native_alignment, &alignment);
        Ok(AssessmentBuilder {
            features,
            distances,
            transcript,
            alignment: &alignment,
            phone_features: &phone_features,
            scores,
            logits,
            strictness,
        }
        .build())
    }

    fn compute_rejection_logit(
        &self,
        verifier_input: [f32; utterance_verification::VERIFIER_FEATURE_DIM],
    ) -> Result<f32, ModelError> {
        Ok(self.verifier.run(&[ArrayView1::from(&verifier_input).insert_axis(Axis(0)).into_dyn()], 1)?.sum())
    }
}
