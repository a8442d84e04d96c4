//! Frame-level senone posteriors from an MLP acoustic model, in dense and sparse (top-k) form.

use std::sync::{Arc, LazyLock};

use super::{
    ModelError, OnnxModel, UtteranceFeatures, encoder::FRAMES_PER_VECTOR, spectrum::FRAME_SHIFT_SECONDS,
};

/// A negative log probability, quantized to one byte in steps of 1/12 nat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct NegLogProb(u8);

impl NegLogProb {
    const STEPS_PER_NAT: f32 = 12.0;
    /// The quantization step.
    pub const NATS_PER_STEP: f32 = 1.0 / Self::STEPS_PER_NAT;

    /// Rounds `nats` to the nearest step, saturating at 0 and 255 steps.
    pub fn from_nats(nats: f32) -> Self {
        // Adding 2²³ rounds the value into the low mantissa bits. Unlike a cast, this vectorizes.
        const ROUNDING_OFFSET: f32 = (1 << 23) as f32;
        NegLogProb(((nats * Self::STEPS_PER_NAT).clamp(0.0, 255.0) + ROUNDING_OFFSET).to_bits() as u8)
    }

    pub fn to_steps(self) -> i32 {
        self.0.into()
    }

    pub fn to_nats(self) -> f32 {
        f32::from(self.0) * Self::NATS_PER_STEP
    }

    pub fn to_probability(self) -> f32 {
        PROBABILITY_TABLE[usize::from(self.0)]
    }

    pub fn sum_probabilities(neg_log_probs: &[NegLogProb]) -> f32 {
        let table = &*PROBABILITY_TABLE;
        neg_log_probs.iter().map(|neg_log_prob| table[usize::from(neg_log_prob.0)]).sum()
    }
}

static PROBABILITY_TABLE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|step| (-NegLogProb(step as u8).to_nats()).exp()));

/// The posterior of every senone in every frame. Shape: `[frames, senones]`.
pub struct DensePosteriors {
    senone_count: usize,
    /// Reference-counted, so that incremental inference shares complete blocks with the previous result.
    blocks: Vec<Arc<Vec<NegLogProb>>>,
}

impl DensePosteriors {
    /// Encoder vectors per MLP batch. A batch shares its quantization scales, so outputs depend on batching.
    const BLOCK_VECTORS: usize = 256;
    const BLOCK_FRAMES: usize = Self::BLOCK_VECTORS * FRAMES_PER_VECTOR;

    /// `neg_log_probs` is row-major, with shape `[frames, senone_count]`.
    pub fn new(senone_count: usize, neg_log_probs: Vec<NegLogProb>) -> Self {
        let blocks =
            neg_log_probs.chunks(Self::BLOCK_FRAMES * senone_count).map(|block| Arc::new(block.to_vec()));
        DensePosteriors { senone_count, blocks: blocks.collect() }
    }

    /// Runs `mlp`, which outputs log posteriors for the [`FRAMES_PER_VECTOR`] frames of each encoder vector.
    pub fn infer(
        mlp: &OnnxModel,
        senone_count: usize,
        features: &UtteranceFeatures,
    ) -> Result<Self, ModelError> {
        let mut posteriors = DensePosteriors::new(senone_count, Vec::new());
        posteriors.infer_remaining(mlp, features)?;
        Ok(posteriors)
    }

    /// Appends the frames of `features` that follow a prefix from [`DensePosteriors::clone_prefix`].
    pub fn infer_remaining(
        &mut self,
        mlp: &OnnxModel,
        features: &UtteranceFeatures,
    ) -> Result<(), ModelError> {
        for start in
            (self.frame_count() / FRAMES_PER_VECTOR..features.vector_count()).step_by(Self::BLOCK_VECTORS)
        {
            let input =
                features.get_vectors(start..(start + Self::BLOCK_VECTORS).min(features.vector_count()));
            let output_length = input.nrows() * FRAMES_PER_VECTOR * self.senone_count;
            mlp.run_and_read(&[input.view().into_dyn()], output_length, |log_posteriors| {
                self.blocks.push(Arc::new(
                    log_posteriors
                        .iter()
                        .map(|log_posterior| NegLogProb::from_nats(-log_posterior))
                        .collect(),
                ));
            })?;
        }
        Ok(())
    }

    /// Returns the complete blocks that depend only on the first `vector_count` encoder vectors.
    pub fn clone_prefix(&self, vector_count: usize) -> Self {
        DensePosteriors {
            senone_count: self.senone_count,
            blocks: self.blocks[..vector_count / Self::BLOCK_VECTORS].to_vec(),
        }
    }

    pub fn frame_count(&self) -> usize {
        self.blocks.iter().map(|block| block.len() / self.senone_count).sum()
    }

    pub fn get_frame(&self, frame: usize) -> &[NegLogProb] {
        &self.blocks[frame / Self::BLOCK_FRAMES][frame % Self::BLOCK_FRAMES * self.senone_count..]
            [..self.senone_count]
    }

    pub fn to_sparse(&self) -> Vec<SparseFrame> {
        (0..self.frame_count()).map(|frame| SparseFrame::new(self.get_frame(frame))).collect()
    }
}

/// The most probable senones of one frame, at most 16, with their posteriors renormalized to sum to one.
#[derive(Clone, Debug)]
pub struct SparseFrame {
    senones: [u16; SparseFrame::TOP_K],
    probabilities: [f32; SparseFrame::TOP_K],
    entropy: f32,
}

impl SparseFrame {
    const TOP_K: usize = 16;
    /// Senones more than this many quantization steps less probable than the best are pruned before ranking.
    const BEAM_STEPS: u8 = 72;

    pub fn new(neg_log_probs: &[NegLogProb]) -> Self {
        const CHUNK_LENGTH: usize = 16;
        let minimum = |neg_log_probs: &[NegLogProb]| {
            neg_log_probs.iter().fold(u8::MAX, |minimum, next| minimum.min(next.0))
        };
        let limit = minimum(neg_log_probs).saturating_add(Self::BEAM_STEPS);
        let mut candidates: Vec<(NegLogProb, u16)> = Vec::with_capacity(4 * Self::TOP_K);
        let mut collect_candidates = |chunk: &[NegLogProb], start: usize| {
            candidates.extend(chunk.iter().copied().zip(start as u16..).filter(|entry| entry.0.0 <= limit));
        };
        // A phone's senones are contiguous, so most chunks contain no candidate.
        let (chunks, remainder) = neg_log_probs.as_chunks::<CHUNK_LENGTH>();
        for (index, chunk) in chunks.iter().enumerate() {
            if minimum(chunk) <= limit {
                collect_candidates(chunk, index * CHUNK_LENGTH);
            }
        }
        collect_candidates(remainder, neg_log_probs.len() - remainder.len());
        if candidates.len() > Self::TOP_K {
            candidates.select_nth_unstable(Self::TOP_K);
            candidates.truncate(Self::TOP_K);
        }
        let total: f32 = candidates.iter().map(|(neg_log_prob, _)| neg_log_prob.to_probability()).sum();
        let mut frame =
            SparseFrame { senones: [0; Self::TOP_K], probabilities: [0.0; Self::TOP_K], entropy: 0.0 };
        let log_total = total.ln();
        for (slot, (neg_log_prob, senone)) in candidates.into_iter().enumerate() {
            frame.senones[slot] = senone;
            frame.probabilities[slot] = neg_log_prob.to_probability() / total;
            frame.entropy += frame.probabilities[slot] * (neg_log_prob.to_nats() + log_total);
        }
        frame
    }

    /// Iterates over `(senone, probability)` pairs. Unused slots have probability zero.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> + '_ {
        self.senones.iter().map(|&senone| usize::from(senone)).zip(self.probabilities)
    }

    /// In nats.
    pub fn entropy(&self) -> f32 {
        self.entropy
    }

    /// Computes `KL(self || expected)` in nats. `expected` is indexed by senone.
    pub fn compute_kl_divergence(&self, expected: &[NegLogProb]) -> f32 {
        // Independent accumulators avoid a serial dependency chain.
        let mut sums = [0.0; 4];
        for slot in 0..Self::TOP_K {
            sums[slot % 4] +=
                self.probabilities[slot] * f32::from(expected[usize::from(self.senones[slot])].0);
        }
        sums.iter().sum::<f32>() * NegLogProb::NATS_PER_STEP - self.entropy
    }
}

/// The native model's sparse posteriors for the frames selected by the VAD, with their timestamps.
#[derive(Clone, Debug)]
pub struct TimedPosteriors {
    pub frames: Vec<SparseFrame>,
    /// The time of each frame in the recording.
    pub times_seconds: Vec<f32>,
    /// Senones from this index upwards are silence.
    pub first_silence_senone: usize,
}

impl TimedPosteriors {
    pub fn new(frames: Vec<SparseFrame>, features: &UtteranceFeatures, first_silence_senone: usize) -> Self {
        let times_seconds = features
            .source_frames
            .iter()
            .map(|&source_frame| source_frame as f32 * FRAME_SHIFT_SECONDS)
            .collect();
        TimedPosteriors { frames, times_seconds, first_silence_senone }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kl_divergence_matches_reference_value() {
        // z = (1, 1/e, 1/e²) / 1.503215 = (.665241, .244728, .090031), whose entropy is .832396.
        let frame = SparseFrame::new(&[0.5, 1.5, 2.5].map(NegLogProb::from_nats));
        assert!((frame.entropy() - 0.832_396).abs() < 1e-5);
        // With -log y = (1.5, .75, 1.25): .665241·1.5 + .244728·.75 + .090031·1.25 − .832396.
        assert!(
            (frame.compute_kl_divergence(&[1.5, 0.75, 1.25].map(NegLogProb::from_nats)) - 0.461_550).abs()
                < 1e-5
        );
    }

    #[test]
    fn neg_log_prob_rounds_and_saturates() {
        let nats = [-3.0, 0.04, 0.05, 1.0, 21.2, 30.0, f32::INFINITY];
        assert_eq!(nats.map(|nats| NegLogProb::from_nats(nats).0), [0, 0, 1, 12, 254, 255, 255]);
    }

    #[test]
    fn sparse_frame_keeps_top_k_senones() {
        let neg_log_probs: Vec<NegLogProb> =
            (0..100).rev().map(|rank| NegLogProb::from_nats(rank as f32 / 12.0)).collect();
        let frame = SparseFrame::new(&neg_log_probs);
        assert!(frame.iter().all(|(senone, _)| senone >= 100 - SparseFrame::TOP_K));
        assert!((frame.iter().map(|(_, probability)| probability).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}
