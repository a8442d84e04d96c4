//! Automatic speech recognition (ASR): the whisper-base encoder and decoder, with greedy decoding.

mod graph;
mod segmentation;
mod vocabulary;

use std::{cell::OnceCell, iter, ops::Range};

use ndarray::{Array2, ArrayView, ArrayView2, ArrayViewD, Axis, s};

use self::vocabulary::{END_TOKEN, NO_SPEECH_TOKEN, START_TOKEN, TASK_TOKENS, Vocabulary};
use super::{
    FRAMES_PER_VECTOR, ModelError, OnnxModel, UtteranceFeatures,
    encoder::{HIDDEN_DIM, graph::HEAD_COUNT},
    mel::{MEL_BAND_COUNT, compute_log_mel, compute_mel_powers},
};
use crate::{
    audio::Audio,
    setup::{self, Progress},
    stats::mean,
};

/// The same in the encoder and the decoder.
const LAYER_COUNT: usize = 6;
const HEAD_DIM: usize = HIDDEN_DIM / HEAD_COUNT as usize;
/// The decoder was trained only on 30 s inputs, so shorter ones are padded.
const ENCODER_POSITIONS: usize = 1500;
const MAX_SEGMENT_FRAMES: usize = ENCODER_POSITIONS * FRAMES_PER_VECTOR;
/// A longer segment is split in two and decoded again if decoding does not reach the end token.
const MAX_UNSPLIT_FRAMES: usize = 600;
/// Bounds the output length by the fastest speaking rate; [`EXTRA_TOKENS`] allows for punctuation.
const MIN_FRAMES_PER_TOKEN: usize = 12;
const EXTRA_TOKENS: usize = 6;
/// Whisper's belief that nobody speaks, above which a transcript under [`MIN_MEAN_LOG_PROBABILITY`] is
/// dropped.
const NO_SPEECH_THRESHOLD: f32 = 0.6;
/// The stricter threshold after a rejected hypothesis, so that noise is not decoded repeatedly.
const RETRY_NO_SPEECH_THRESHOLD: f32 = 0.3;
/// Per token, with the end token. This and [`NO_SPEECH_THRESHOLD`] are Whisper's own thresholds.
const MIN_MEAN_LOG_PROBABILITY: f32 = -1.0;

/// Splits the frames at pauses into the segments, of at most 30 s, that are decoded independently.
pub fn segment_speech(features: &UtteranceFeatures) -> Vec<Range<usize>> {
    segmentation::split_into_segments(&features.levels_db, MAX_SEGMENT_FRAMES)
}

/// The Whisper speech recognizer. It can be called from several threads concurrently.
pub struct Transcriber {
    encoder: OnnxModel,
    decoder: OnnxModel,
    vocabulary: Vocabulary,
}

impl Transcriber {
    /// The cached encoder and decoder graphs. Their revisions change with the weights or the graph builder.
    pub(crate) const GRAPH_FILES: [&str; 2] = ["listener-2.onnx", "writer-2.onnx"];

    /// Downloads missing files. Each later call uses up to `thread_count` threads.
    #[tracing::instrument(name = "load ASR", skip(progress))]
    pub fn load(progress: &Progress, thread_count: usize) -> Result<Self, ModelError> {
        let [encoder_file, decoder_file] = Self::GRAPH_FILES;
        let vocabulary = Vocabulary::from_json(&setup::load_whisper_vocabulary(progress)?)?;
        let cached_weights = OnceCell::new();
        let get_weights = || -> Result<&Vec<u8>, ModelError> {
            if let Some(weights) = cached_weights.get() {
                return Ok(weights);
            }
            let weights = setup::load_whisper_weights(progress)?;
            progress.begin_stage("Preparing the speech recogniser", 0);
            Ok(cached_weights.get_or_init(|| weights))
        };
        let encoder = OnnxModel::open_cached(encoder_file, progress, thread_count, || {
            graph::build_asr_encoder_graph(get_weights()?)
        })?;
        let build = || graph::build_asr_decoder_graph(get_weights()?, &vocabulary.list_whisper_ids());
        Ok(Transcriber {
            encoder,
            decoder: OnnxModel::open_cached(decoder_file, progress, thread_count, build)?,
            vocabulary,
        })
    }

    /// Returns an unverified hypothesis, which may contain hallucinated words. Tokens that begin a word of
    /// `rejected_text`, the concatenation of rejected hypotheses, are suppressed.
    #[tracing::instrument(name = "transcribe", skip_all)]
    pub fn transcribe(
        &self,
        audio: &Audio,
        features: &UtteranceFeatures,
        rejected_text: &str,
    ) -> Result<String, ModelError> {
        let mel_powers = features.select_speech_rows(&compute_mel_powers(&audio.samples));
        let allowed_tokens: Vec<usize> =
            iter::once(END_TOKEN).chain(self.vocabulary.list_allowed_tokens(rejected_text)).collect();
        let no_speech_threshold =
            if rejected_text.is_empty() { NO_SPEECH_THRESHOLD } else { RETRY_NO_SPEECH_THRESHOLD };
        let mut pending_segments = segment_speech(features);
        pending_segments.reverse();
        let mut text = String::new();
        while let Some(frames) = pending_segments.pop() {
            let (tokens, is_complete) = self.decode_greedy(
                mel_powers.slice(s![frames.clone(), ..]),
                &allowed_tokens,
                no_speech_threshold,
            )?;
            if is_complete || frames.len() <= MAX_UNSPLIT_FRAMES {
                text = text + " " + self.vocabulary.detokenize(&tokens).trim();
            } else {
                let quarter = frames.len() / 4;
                let split_frame = segmentation::find_quietest_frame(
                    &features.levels_db,
                    frames.start + quarter..frames.end - quarter,
                );
                pending_segments.extend([split_frame..frames.end, frames.start..split_frame]);
            }
        }
        Ok(text.trim().to_owned())
    }

    /// Returns the greedy token sequence, and `false` if a loop or the length limit stopped decoding.
    fn decode_greedy(
        &self,
        mel_powers: ArrayView2<f32>,
        allowed_tokens: &[usize],
        no_speech_threshold: f32,
    ) -> Result<(Vec<usize>, bool), ModelError> {
        let mut padded = Array2::zeros((MAX_SEGMENT_FRAMES, MEL_BAND_COUNT));
        padded.slice_mut(s![..mel_powers.nrows(), ..]).assign(&mel_powers);
        let input = compute_log_mel(padded.view()).insert_axis(Axis(0)).into_dyn();
        let cross_kv =
            self.encoder.run(&[input.view()], HEAD_COUNT as usize * ENCODER_POSITIONS * HEAD_DIM)?;
        let mut state = DecoderState { decoder: &self.decoder, cross_kv, past_kv: Default::default() };

        let mut logits = state.decode_step(START_TOKEN)?;
        let no_speech_probability = compute_log_probability(&logits, NO_SPEECH_TOKEN).exp();
        for token in TASK_TOKENS {
            logits = state.decode_step(token)?;
        }
        let (mut tokens, mut log_probabilities, mut has_ended) = (Vec::new(), Vec::new(), false);
        while tokens.len() < mel_powers.nrows() / MIN_FRAMES_PER_TOKEN + EXTRA_TOKENS
            && !segmentation::is_looping(&tokens)
        {
            let token = allowed_tokens
                .iter()
                .copied()
                .max_by(|&a, &b| logits[a].total_cmp(&logits[b]))
                .unwrap_or(END_TOKEN);
            log_probabilities.push(compute_log_probability(&logits, token));
            has_ended = token == END_TOKEN;
            if has_ended {
                break;
            }
            tokens.push(token);
            logits = state.decode_step(token)?;
        }
        let is_silence = is_silence(no_speech_probability, no_speech_threshold, &log_probabilities);
        Ok(if is_silence { (Vec::new(), true) } else { (tokens, has_ended) })
    }
}

fn compute_log_probability(logits: &[f32], token: usize) -> f32 {
    -logits.iter().map(|logit| (logit - logits[token]).exp()).sum::<f32>().ln()
}

/// Whisper's rule. The no-speech probability alone is often high for real speech.
fn is_silence(no_speech_probability: f32, threshold: f32, log_probabilities: &[f32]) -> bool {
    no_speech_probability > threshold && mean(log_probabilities.iter().copied()) < MIN_MEAN_LOG_PROBABILITY
}

struct DecoderState<'a> {
    decoder: &'a OnnxModel,
    /// Cross-attention cache: a row of keys and a row of values per layer.
    cross_kv: Array2<f32>,
    /// Self-attention cache: the keys and values of the tokens decoded so far.
    past_kv: [Vec<f32>; 2 * LAYER_COUNT],
}

impl DecoderState<'_> {
    /// Feeds `token`, extends the cache and returns the next token's logits.
    fn decode_step(&mut self, token: usize) -> Result<Vec<f32>, ModelError> {
        fn make_view<'a>(shape: &[usize], values: &'a [f32]) -> ArrayViewD<'a, f32> {
            ArrayView::from_shape(shape, values).expect("the shape matches the value count")
        }
        let position = self.past_kv[0].len() / HIDDEN_DIM;
        let scalars = [token as f32, position as f32];
        let cross_kv =
            self.cross_kv.as_slice().expect("the encoder output is contiguous").chunks(self.cross_kv.ncols());
        let inputs: Vec<_> = (scalars.chunks(1).map(|scalar| make_view(&[1, 1], scalar)))
            .chain(
                cross_kv
                    .map(|tensor| make_view(&[1, HEAD_COUNT as usize, ENCODER_POSITIONS, HEAD_DIM], tensor)),
            )
            .chain(self.past_kv.iter().map(|tensor| make_view(&[1, position, HIDDEN_DIM], tensor)))
            .collect();
        let mut output = self.decoder.run(&inputs, 1)?.into_raw_vec_and_offset().0;
        let logits = output.split_off(self.past_kv.len() * HIDDEN_DIM);
        self.past_kv
            .iter_mut()
            .zip(output.chunks(HIDDEN_DIM))
            .for_each(|(tensor, new_kv)| tensor.extend(new_kv));
        Ok(logits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_needs_both_a_high_no_speech_probability_and_a_low_mean_log_probability() {
        let (confident, unsure) = ([-0.1, -1.9, -0.2], [-0.9, -2.5, -0.4]);
        assert!(is_silence(0.9, NO_SPEECH_THRESHOLD, &unsure));
        assert!(!is_silence(0.9, NO_SPEECH_THRESHOLD, &confident));
        assert!(!is_silence(0.5, NO_SPEECH_THRESHOLD, &unsure));
    }
}
