//! The native and learner-adapted acoustic models, and the posteriorgrams that they produce.

use std::{ops::Range, sync::Arc};

use super::ModelPair;
use crate::{
    acoustic::{DensePosteriors, ModelError, OnnxModel, SparseFrame, TimedPosteriors, UtteranceFeatures},
    decoder::{AlignedPhone, LexicalModel, LexicalModelKind, ScoredAlignment, UNIT_COUNT, get_unit_index},
    stats::mean,
    text::Transcript,
};

/// Two MLPs over the same senone set, and the KL-HMM lexical model that decodes their posteriors.
pub struct AcousticModels {
    pub lexical_model: LexicalModel,
    /// The MLP trained on native speech only.
    pub native: OnnxModel,
    /// The native MLP, fine-tuned on the learner phones that human raters accepted.
    pub adapted: OnnxModel,
}

impl AcousticModels {
    /// Runs both MLPs on `features`.
    pub fn compute_posteriors<'a>(
        &'a self,
        features: &'a UtteranceFeatures,
    ) -> Result<UtterancePosteriors<'a>, ModelError> {
        let ModelPair { native, adapted } = self.extend_posteriorgrams(None, features)?;
        Ok(UtterancePosteriors { features, lexical_model: &self.lexical_model, native, adapted })
    }

    /// Computes the frames of `features` that follow those in `prefix`.
    pub(super) fn extend_posteriorgrams(
        &self,
        prefix: Option<ModelPair<Posteriorgram>>,
        features: &UtteranceFeatures,
    ) -> Result<ModelPair<Arc<Posteriorgram>>, ModelError> {
        let extend = |mut posteriorgram: Posteriorgram, mlp| {
            posteriorgram.senones.infer_remaining(mlp, features)?;
            let new_frames = (posteriorgram.units.len()..features.frame_count())
                .map(|frame| posteriorgram.senones.get_frame(frame));
            posteriorgram.sparse.extend(new_frames.clone().map(SparseFrame::new));
            posteriorgram
                .units
                .extend(new_frames.map(|frame| self.lexical_model.compute_unit_posteriors(frame)));
            Ok::<_, ModelError>(Arc::new(posteriorgram))
        };
        let create_empty = || Posteriorgram::empty(self.lexical_model.senone_count());
        let prefix = prefix.unwrap_or_else(|| ModelPair { native: create_empty(), adapted: create_empty() });
        Ok(ModelPair {
            native: extend(prefix.native, &self.native)?,
            adapted: extend(prefix.adapted, &self.adapted)?,
        })
    }

    /// Runs only the native MLP.
    pub fn compute_native_posteriors(
        &self,
        features: &UtteranceFeatures,
    ) -> Result<TimedPosteriors, ModelError> {
        let dense = DensePosteriors::infer(&self.native, self.lexical_model.senone_count(), features)?;
        Ok(TimedPosteriors::new(dense.to_sparse(), features, self.lexical_model.first_silence_senone()))
    }
}

/// One acoustic model's frame-level posteriors, in three forms.
pub struct Posteriorgram {
    /// Shape: `[frames, senones]`.
    pub senones: DensePosteriors,
    /// The most probable senones of each frame.
    pub sparse: Vec<SparseFrame>,
    /// Senone posteriors summed per phone, with silence last. Shape: `[frames, UNIT_COUNT]`.
    pub units: Vec<[f32; UNIT_COUNT]>,
}

impl Posteriorgram {
    fn empty(senone_count: usize) -> Self {
        Posteriorgram {
            senones: DensePosteriors::new(senone_count, Vec::new()),
            sparse: Vec::new(),
            units: Vec::new(),
        }
    }

    /// Returns the leading frames that depend only on the first `vector_count` encoder vectors.
    pub(super) fn clone_prefix(&self, vector_count: usize) -> Self {
        let senones = self.senones.clone_prefix(vector_count);
        let frame_count = senones.frame_count();
        Posteriorgram {
            senones,
            sparse: self.sparse[..frame_count].to_vec(),
            units: self.units[..frame_count].to_vec(),
        }
    }
}

/// Both posteriorgrams of one utterance, with its features and the lexical model.
pub struct UtterancePosteriors<'a> {
    pub features: &'a UtteranceFeatures,
    pub lexical_model: &'a LexicalModel,
    pub native: Arc<Posteriorgram>,
    pub adapted: Arc<Posteriorgram>,
}

impl UtterancePosteriors<'_> {
    /// Force-aligns `transcript`, without miscues, using the native MLP and the lexical model `kind`.
    pub fn force_align(&self, kind: LexicalModelKind, transcript: &Transcript) -> ScoredAlignment {
        self.lexical_model.force_align(kind, transcript, &self.native.senones, &self.native.sparse)
    }

    /// Returns the native posteriors with timestamps, the input of template matching by DTW.
    pub fn to_native_posteriors(&self) -> TimedPosteriors {
        TimedPosteriors::new(
            self.native.sparse.clone(),
            self.features,
            self.lexical_model.first_silence_senone(),
        )
    }

    /// Returns the mean KL-HMM local score of `phone` under the native model, in nats.
    pub fn compute_phone_distance(&self, phone: &AlignedPhone) -> f32 {
        mean(self.compute_frame_divergences(&self.native, phone))
    }

    /// Returns the KL-HMM local score of each frame of `phone`, in nats.
    pub fn compute_frame_divergences(&self, posteriorgram: &Posteriorgram, phone: &AlignedPhone) -> Vec<f32> {
        let score = |(frame, substate): (usize, usize)| {
            self.lexical_model.compute_kl_divergence(
                &posteriorgram.sparse[frame],
                self.lexical_model.tying.get_state(phone.triphone, substate),
            )
        };
        phone.iter_frame_states().map(score).collect()
    }

    /// Returns the expected number of speech frames in `frames`: the sum of `1 - P(silence)`.
    pub fn estimate_speech_frames(&self, frames: Range<usize>) -> f32 {
        self.adapted.units[frames].iter().map(|units| (1.0 - units[get_unit_index(None)]).max(0.0)).sum()
    }
}
