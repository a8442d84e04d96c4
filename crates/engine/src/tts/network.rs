//! Piper (VITS) inference, from phoneme IDs to samples.
//!
//! The vocoder needs 20 MB per second of speech, so it is split off and run on chunks of about a second.

use std::path::Path;

use ndarray::{ArrayView3, s};
use ort::{
    environment::Environment,
    session::{RunOptions, Session},
    value::Tensor,
};
use prost::bytes::Bytes;

use super::LengthScale;
use crate::acoustic::{ModelDefect, onnx};

/// Tensor names: each symbol's duration in frames, the latent frames, and the waveform.
const DURATIONS_TENSOR: &str = "/Ceil_output_0";
const LATENT_FRAMES_TENSOR: &str = "/Mul_7_output_0";
const WAVEFORM_TENSOR: &str = "output";
const SAMPLES_PER_FRAME: usize = 256;
const CHUNK_FRAMES: usize = 80;
/// The vocoder's receptive field on each side. With this much context, chunks join without artefacts.
const CONTEXT_FRAMES: usize = 11;

pub(super) struct PiperModel {
    acoustic_model: Session,
    vocoder: Session,
}

impl PiperModel {
    pub fn load(environment: &Environment, path: &Path, thread_count: usize) -> Result<Self, ModelDefect> {
        let model = Bytes::from(std::fs::read(path)?);
        let vocoder = onnx::extract_subgraph(model.clone(), Some(LATENT_FRAMES_TENSOR), &[WAVEFORM_TENSOR])?;
        let acoustic_model = onnx::extract_subgraph(model, None, &[LATENT_FRAMES_TENSOR, DURATIONS_TENSOR])?;
        let open = |subgraph: Vec<u8>| -> ort::Result<Session> {
            Session::builder(environment)?
                .with_intra_threads(thread_count)?
                .with_intra_op_spinning(false)?
                .with_memory_pattern(false)?
                .commit_from_memory(&subgraph)
        };
        Ok(PiperModel { acoustic_model: open(acoustic_model)?, vocoder: open(vocoder)? })
    }

    /// Synthesizes `phoneme_ids`, omitting the audio of the first `skip_count` of them.
    pub fn synthesize(
        &mut self,
        phoneme_ids: Vec<i64>,
        skip_count: usize,
        length_scale: LengthScale,
    ) -> ort::Result<Vec<f32>> {
        self.synthesize_in_chunks(phoneme_ids, skip_count, length_scale, CHUNK_FRAMES)
    }

    fn synthesize_in_chunks(
        &mut self,
        phoneme_ids: Vec<i64>,
        skip_count: usize,
        length_scale: LengthScale,
        chunk_frames: usize,
    ) -> ort::Result<Vec<f32>> {
        let (noise_scale, duration_noise_scale) = (0.0, 0.0);
        let inputs = ort::inputs![
            "input_lengths" => Tensor::from_array(([1], vec![phoneme_ids.len() as i64]))?,
            "input" => Tensor::from_array(([1, phoneme_ids.len()], phoneme_ids))?,
            "scales" => Tensor::from_array(([3], vec![noise_scale, length_scale.0, duration_noise_scale]))?,
        ];
        // Shrink the memory arena after the last run, so that the application does not hold it between
        // phrases.
        let (keep_arena, mut shrink_arena) = (RunOptions::new()?, RunOptions::new()?);
        shrink_arena.set("memory.enable_memory_arena_shrinkage", "cpu:0")?;
        let acoustic_outputs = self.acoustic_model.run_with_options(inputs, &shrink_arena)?;
        let first_frame = acoustic_outputs[DURATIONS_TENSOR].try_extract_tensor::<f32>()?.1[..skip_count]
            .iter()
            .sum::<f32>() as usize;
        let frames: ArrayView3<f32> = acoustic_outputs[LATENT_FRAMES_TENSOR]
            .try_extract_array()?
            .into_dimensionality()
            .map_err(ort::Error::wrap)?;
        let frame_count = frames.dim().2;
        let mut samples = Vec::new();
        for start in (first_frame..frame_count).step_by(chunk_frames) {
            let end = frame_count.min(start + chunk_frames);
            let input_range = start.saturating_sub(CONTEXT_FRAMES)..frame_count.min(end + CONTEXT_FRAMES);
            let chunk = Tensor::from_array(frames.slice(s![.., .., input_range.clone()]).to_owned())?;
            let options = if end == frame_count { &shrink_arena } else { &keep_arena };
            let vocoder_outputs = self.vocoder.run_with_options(ort::inputs![chunk], options)?;
            let waveform = &vocoder_outputs[WAVEFORM_TENSOR].try_extract_tensor::<f32>()?.1
                [(start - input_range.start) * SAMPLES_PER_FRAME..];
            samples.extend(&waveform[..(end - start) * SAMPLES_PER_FRAME]);
        }
        Ok(samples)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{setup::Progress, tts::Synthesizer};

    #[test]
    fn chunked_vocoder_output_matches_unchunked() {
        let synthesizer = Synthesizer::load(&Progress::default()).unwrap();
        let phoneme_ids = synthesizer.encode_symbols("^ʃiː lˈʊkt hˈɑːɹd æt ðə mˈæn ænd lˈɛft.$");
        let mut network = synthesizer.network.into_inner().unwrap();
        let unchunked =
            network.synthesize_in_chunks(phoneme_ids.clone(), 0, LengthScale::NORMAL, 10_000).unwrap();
        let chunked = network.synthesize(phoneme_ids, 0, LengthScale::NORMAL).unwrap();
        assert!(unchunked.len() > CHUNK_FRAMES * SAMPLES_PER_FRAME);
        assert!(itertools::zip_eq(unchunked, chunked).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
