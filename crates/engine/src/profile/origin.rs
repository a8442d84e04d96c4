//! First language (L1) and country identification, and the speaker's position in the accent embedding.
//!
//! No score depends on these. The built-in model has its own licence, so a build can exclude it.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};

use super::{AccentMap, AccentMapData, Classifier, LanguageRegion, Prediction, SpeakerFeatureStats};
use crate::acoustic::{ModelDefect, ModelError};

/// The environment variable that holds the path of a user-trained model.
const MODEL_PATH_VARIABLE: &str = "ACCENTOR_ORIGIN_MODEL";
pub const ORIGIN_FILE: &str = "origin.bin";
/// A language is reported only if its probability is at least this.
pub const CONFIDENCE_THRESHOLD: f32 = 0.7;

#[cfg(feature = "origin")]
const BUILT_IN: Option<&[u8]> = Some(include_bytes!("../../../../models/origin.bin"));
#[cfg(not(feature = "origin"))]
const BUILT_IN: Option<&[u8]> = None;

/// The serialized form of an [`OriginModel`].
#[derive(Serialize, Deserialize)]
pub struct OriginModelData {
    /// [`SpeakerFeatureStats::FORMAT_VERSION`] at training time.
    pub format_version: u32,
    pub languages: Classifier,
    pub countries: Vec<CountryClassifier>,
    pub map: AccentMapData,
}

/// Classifies the speakers of one L1 by country.
#[derive(Serialize, Deserialize)]
pub struct CountryClassifier {
    pub language: String,
    pub classifier: Classifier,
    /// Whether its accuracy on held-out speakers is significantly above chance.
    pub beats_chance: bool,
}

/// Why the L1 prediction is inconclusive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AbstentionReason {
    TooLittleSpeech,
    NoClearFit,
}

/// The predicted L1 and country of a speaker.
#[derive(Clone, Debug)]
pub struct OriginPrediction {
    /// All of the model's languages, by descending probability.
    pub languages: Vec<Prediction>,
    /// Set if the most probable language should not be reported as the result.
    pub abstention: Option<AbstentionReason>,
    /// Conditional on the most probable language. Empty on abstention, or if it has no country classifier.
    pub countries: Vec<Prediction>,
    pub countries_beat_chance: bool,
    /// The position in the [`AccentMap`].
    pub embedding: [f32; 2],
}

/// The L1 classifier, the country classifiers and the accent embedding.
pub struct OriginModel {
    languages: Classifier,
    countries: Vec<CountryClassifier>,
    map: AccentMap,
}

impl OriginModel {
    pub fn is_available() -> bool {
        BUILT_IN.is_some() || std::env::var_os(MODEL_PATH_VARIABLE).is_some()
    }

    /// Loads the model at `ACCENTOR_ORIGIN_MODEL`, or else the built-in one. Returns `None` without either.
    pub fn load() -> Result<Option<Self>, ModelError> {
        match std::env::var_os(MODEL_PATH_VARIABLE) {
            Some(path) => OriginModel::from_file(path.as_ref()).map(Some),
            None => BUILT_IN.map(|bytes| OriginModel::from_bytes(ORIGIN_FILE, bytes)).transpose(),
        }
    }

    pub fn from_file(path: &Path) -> Result<Self, ModelError> {
        let bytes = fs::read(path).map_err(|cause| ModelError::File { path: path.into(), cause })?;
        OriginModel::from_bytes(&path.display().to_string(), &bytes)
    }

    fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, ModelError> {
        if postcard::from_bytes(bytes) != Ok(SpeakerFeatureStats::FORMAT_VERSION) {
            return Err(ModelError::damaged(name, ModelDefect::OutdatedOriginFormat));
        }
        let OriginModelData { languages, countries, map, .. } =
            postcard::from_bytes(bytes).map_err(|cause| ModelError::damaged(name, cause))?;
        let regions_match_labels = map.regions.iter().map(|region| &region.language).eq(&languages.labels);
        if !regions_match_labels
            || !languages.is_consistent()
            || !countries.iter().all(|country_model| country_model.classifier.is_consistent())
        {
            return Err(ModelError::damaged(name, ModelDefect::InconsistentTables));
        }
        Ok(OriginModel { languages, countries, map: AccentMap::open(name, map)? })
    }

    pub fn regions(&self) -> &[LanguageRegion] {
        &self.map.regions
    }

    pub fn predict(&self, stats: &SpeakerFeatureStats) -> Result<OriginPrediction, ModelError> {
        let features = stats.compute_features();
        let logits = self.languages.linear.predict(&features);
        let languages = self.languages.rank_labels(&logits);
        let abstention = match stats.has_enough_speech() {
            false => Some(AbstentionReason::TooLittleSpeech),
            true => (languages[0].probability < CONFIDENCE_THRESHOLD).then_some(AbstentionReason::NoClearFit),
        };
        let countries = self
            .countries
            .iter()
            .find(|country_model| abstention.is_none() && country_model.language == languages[0].label);
        Ok(OriginPrediction {
            abstention,
            countries: countries
                .map_or_else(Vec::new, |country_model| country_model.classifier.classify(&features)),
            countries_beat_chance: countries.is_some_and(|country_model| country_model.beats_chance),
            embedding: self.map.embed_logits(&logits)?,
            languages,
        })
    }
}

#[cfg(all(test, feature = "origin"))]
mod tests {
    use super::*;
    use crate::acoustic::onnx::{GraphBuilder, make_int_attribute};

    fn load_built_in_model() -> OriginModel {
        OriginModel::from_bytes(ORIGIN_FILE, BUILT_IN.unwrap()).unwrap()
    }

    #[test]
    fn confident_prediction_embeds_nearest_its_language() {
        let map = load_built_in_model().map;
        let languages = 0..map.regions.len();
        // With little speech the remaining probability is spread out or goes to one competitor, and the
        // logits have an arbitrary offset.
        for (predicted, competitor, offset) in
            itertools::iproduct!(languages.clone(), languages.clone(), [0.0, -9.0])
        {
            let mut probabilities = vec![0.01; languages.len()];
            probabilities[predicted] += 0.8;
            probabilities[competitor] += 1.0 - probabilities.iter().sum::<f32>();
            let logits: Vec<f32> = probabilities.iter().map(|p| p.ln() + offset).collect();
            let nearest =
                LanguageRegion::find_nearest(&map.regions, map.embed_logits(&logits).unwrap()).unwrap();
            assert_eq!(nearest.language, map.regions[predicted].language, "{probabilities:?}");
        }
    }

    #[test]
    fn loads_format_1_and_passes_logits_to_map() {
        let mut graph = GraphBuilder::default();
        let logits = graph.add_input();
        let point = graph.add_node("Concat", &[logits, logits], &[make_int_attribute("axis", 1)]);
        // Built from tuples, so that changing the structs cannot change this fixture.
        let outputs = vec![(vec![0f32], 3f32), (vec![0.0], -1.0)];
        let languages = (vec!["czech", "thai"], 0usize, vec![0f32], outputs);
        let regions = vec![("czech", [3f32, 0.0], 1f32), ("thai", [0.0, 3.0], 1.0)];
        let file = (1u32, languages, Vec::<()>::new(), graph.finish("map", point), regions);
        let model = OriginModel::from_bytes("mine.bin", &postcard::to_vec(&file).unwrap()).unwrap();
        let origin = model.predict(&SpeakerFeatureStats::default()).unwrap();
        assert_eq!((origin.languages[0].label.as_str(), origin.embedding), ("czech", [3.0, -1.0]));
    }

    #[test]
    fn lists_all_languages_and_abstains_without_speech() {
        let origin = load_built_in_model().predict(&SpeakerFeatureStats::default()).unwrap();
        assert_eq!(
            (origin.languages.len(), origin.abstention, origin.countries.len()),
            (9, Some(AbstentionReason::TooLittleSpeech), 0)
        );
        assert!(
            (origin.languages.iter().map(|prediction| prediction.probability).sum::<f32>() - 1.0).abs()
                < 1e-5
        );
    }

    #[test]
    fn error_names_corrupt_model() {
        let error = OriginModel::from_bytes("mine.bin", &BUILT_IN.unwrap()[..5000]).err().unwrap();
        assert!(error.to_string().contains("mine.bin is damaged"));
    }

    #[test]
    fn rejects_other_format_version() {
        let newer = [&[SpeakerFeatureStats::FORMAT_VERSION as u8 + 1], &BUILT_IN.unwrap()[1..]].concat();
        let error = OriginModel::from_bytes("mine.bin", &newer).err().unwrap();
        assert!(error.to_string().contains("train origin"));
    }
}
