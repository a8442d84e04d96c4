//! Text-independent feature extraction: VAD, Whisper encoder features, frame energy and pitch (F0).

use std::{convert::Infallible, ops::Range};

use half::{f16, slice::HalfFloatSliceExt};
use ndarray::{Array1, Array2, Axis, s};
use postcard::{DeserializerError, UnexpectedEnd};
use serde::{Deserialize, Serialize};

use super::{
    Encoder, ModelError,
    encoder::{ENCODER_DIM, FRAMES_PER_VECTOR, count_final_vectors},
    mel::{SPEECH_BANDS, compute_mel_powers},
    pitch::track_pitch,
    spectrum::FRAME_SHIFT_SECONDS,
    vad::detect_speech_frames,
};
use crate::audio::Audio;

/// The features of one utterance. A frame is 10 ms; an encoder vector covers [`FRAMES_PER_VECTOR`] frames.
///
/// Only frames selected by the VAD are stored, so use [`Self::get_time_range`] to convert indices to time.
#[derive(Clone, Serialize, Deserialize)]
pub struct UtteranceFeatures {
    /// Duration of the whole recording, before VAD.
    pub duration_seconds: f32,
    /// For each frame, its index in the recording before VAD.
    pub source_frames: Vec<u32>,
    /// Speech-band energy of each frame.
    pub levels_db: Vec<f32>,
    /// F0 of each frame; `None` if unvoiced.
    pub pitch_hz: Vec<Option<f32>>,
    #[serde(skip)]
    encoder_features: Vec<f16>,
}

impl UtteranceFeatures {
    /// Runs the VAD, the encoder and the pitch tracker on `audio`. Reuses the final encoder vectors of
    /// `prefix`, which must have been extracted from a prefix of `audio`.
    pub fn extract(
        audio: &Audio,
        encoder: &Encoder,
        prefix: Option<&UtteranceFeatures>,
    ) -> Result<Self, ModelError> {
        let mel_powers = compute_mel_powers(&audio.samples);
        let levels_db =
            mel_powers.slice(s![.., SPEECH_BANDS]).sum_axis(Axis(1)).mapv(|power| 10.0 * power.log10());
        let source_frames = detect_speech_frames(&levels_db.to_vec());
        let speech_indices: Vec<usize> = source_frames.iter().map(|&frame| frame as usize).collect();
        let cached_features = prefix.map(|prefix| {
            &prefix.encoder_features[..prefix.count_reusable_vectors(&source_frames) * ENCODER_DIM]
        });
        let encoder_features = encoder.encode(
            mel_powers.select(Axis(0), &speech_indices).view(),
            cached_features.unwrap_or_default(),
        )?;
        let pitch_hz = track_pitch(&audio.samples);
        Ok(UtteranceFeatures {
            duration_seconds: audio.duration_seconds(),
            levels_db: speech_indices.iter().map(|&frame| levels_db[frame]).collect(),
            pitch_hz: speech_indices.iter().map(|&frame| pitch_hz[frame]).collect(),
            encoder_features: encoder_features.into_raw_vec_and_offset().0,
            source_frames,
        })
    }

    /// Counts the leading vectors that stay valid for a longer recording whose VAD gave `source_frames`.
    pub fn count_reusable_vectors(&self, source_frames: &[u32]) -> usize {
        count_final_vectors(
            self.source_frames.iter().zip(source_frames).take_while(|(a, b)| a == b).count()
                / FRAMES_PER_VECTOR,
        )
    }

    pub fn frame_count(&self) -> usize {
        self.source_frames.len()
    }

    pub fn vector_count(&self) -> usize {
        self.frame_count() / FRAMES_PER_VECTOR
    }

    /// Replaces the encoder features with a row-major `[vector_count, dimension]` matrix.
    pub fn with_features(self, encoder_features: Vec<f16>) -> Self {
        UtteranceFeatures { encoder_features, ..self }
    }

    fn feature_dim(&self) -> usize {
        self.encoder_features.len().checked_div(self.vector_count()).unwrap_or(ENCODER_DIM)
    }

    /// Returns the encoder vectors in the range `vectors`. Shape: `[vectors.len(), dimension]`.
    pub fn get_vectors(&self, vectors: Range<usize>) -> Array2<f32> {
        let feature_dim = self.feature_dim();
        let values =
            self.encoder_features[vectors.start * feature_dim..vectors.end * feature_dim].to_f32_vec();
        Array2::from_shape_vec((vectors.len(), feature_dim), values).expect("one row per vector")
    }

    /// Mean-pools the encoder vectors that overlap `frames`. Panics if no vector does.
    pub fn compute_mean_vector(&self, frames: Range<usize>) -> Array1<f32> {
        let vectors = frames.start / FRAMES_PER_VECTOR..frames.end.div_ceil(FRAMES_PER_VECTOR);
        self.get_vectors(vectors).mean_axis(Axis(0)).expect("the frame range is not empty")
    }

    /// Applies the VAD selection to `rows`, which has one row per frame of the whole recording.
    pub fn select_speech_rows(&self, rows: &Array2<f32>) -> Array2<f32> {
        rows.select(Axis(0), &Vec::from_iter(self.source_frames.iter().map(|&frame| frame as usize)))
    }

    pub fn get_vector(&self, index: usize) -> &[f16] {
        &self.encoder_features[index * self.feature_dim()..][..self.feature_dim()]
    }

    /// Serializes for the training cache. The encoder features are appended as raw bytes, which is much
    /// faster.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = postcard::to_vec(self).expect("numeric fields always serialize");
        bytes.extend_from_slice(bytemuck::cast_slice(&self.encoder_features));
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DeserializerError<UnexpectedEnd, Infallible>> {
        let (header, feature_bytes) = postcard::take_from_bytes::<Self>(bytes)?;
        Ok(UtteranceFeatures { encoder_features: bytemuck::pod_collect_to_vec(feature_bytes), ..header })
    }

    /// Converts the non-empty range `frames` to start and end times in the recording, in seconds.
    pub fn get_time_range(&self, frames: &Range<usize>) -> Range<f32> {
        self.source_frames[frames.start] as f32 * FRAME_SHIFT_SECONDS
            ..(self.source_frames[frames.end - 1] + 1) as f32 * FRAME_SHIFT_SECONDS
    }
}
