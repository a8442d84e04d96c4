//! A two-dimensional accent embedding in which speakers cluster by first language (L1).

use ndarray::{ArrayView1, Axis};
use serde::{Deserialize, Serialize};

use crate::acoustic::{ModelError, ModelSource, OnnxModel};

/// The serialized form of an [`AccentMap`].
#[derive(Serialize, Deserialize)]
pub struct AccentMapData {
    /// An autoencoder's encoder as ONNX: L1 logits to a point and its spread.
    pub encoder: Vec<u8>,
    /// In the order of the L1 classifier's labels.
    pub regions: Vec<LanguageRegion>,
}

/// The cluster of one L1 in the embedding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LanguageRegion {
    pub language: String,
    pub centre: [f32; 2],
    /// The median distance of its speakers from `centre`.
    pub radius: f32,
}

impl LanguageRegion {
    /// Returns the region whose centre is closest to the point.
    pub fn find_nearest(regions: &[LanguageRegion], [x, y]: [f32; 2]) -> Option<&LanguageRegion> {
        let distance = |region: &LanguageRegion| (region.centre[0] - x).hypot(region.centre[1] - y);
        regions.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// Projects L1 logits onto the embedding.
pub struct AccentMap {
    encoder: OnnxModel,
    pub regions: Vec<LanguageRegion>,
}

impl AccentMap {
    /// `name` labels errors.
    pub fn open(name: &str, AccentMapData { encoder, regions }: AccentMapData) -> Result<Self, ModelError> {
        Ok(AccentMap { encoder: OnnxModel::open(name, ModelSource::Bytes(encoder.into()), 1)?, regions })
    }

    /// Returns the point for `logits`, the unnormalized log probabilities of the languages.
    pub fn embed_logits(&self, logits: &[f32]) -> Result<[f32; 2], ModelError> {
        let point = self.encoder.run(&[ArrayView1::from(logits).insert_axis(Axis(0)).into_dyn()], 4)?;
        Ok([point[[0, 0]], point[[0, 1]]])
    }
}
