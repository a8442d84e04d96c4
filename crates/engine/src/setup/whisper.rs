//! Downloads Whisper's weights (openai/whisper-base, MIT): the encoder for scoring, and the decoder for ASR.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
};

use safetensors::tensor::TensorInfo;

use super::{HubFile, Progress, SetupError, fetch_file, map_file_error};

/// The size of the length field that precedes a safetensors file's JSON header.
const HEADER_LENGTH_BYTES: u64 = 8;

const HEADER: HubFile = HubFile {
    description: "the speech model",
    repository: "openai/whisper-base",
    revision: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    path: "model.safetensors",
    byte_range: 0..28_256,
    sha256: "29c33ac9ad2b990256d6a6765534c02edd89ddae6b92e1d6fa190a910fda2248",
};

const ENCODER: HubFile = HubFile {
    byte_range: 208_041_568..290_403_936,
    sha256: "8b102503cb59a289da2992a8dad50eac9b648f5ce2558aafead2f99747845ce7",
    ..HEADER
};

const DECODER: HubFile = HubFile {
    description: "the speech recogniser",
    byte_range: HEADER.byte_range.end..ENCODER.byte_range.start,
    sha256: "d57c741e834c3c41713ce37e0a5c32914f53e9246ebab014ca49179020efe0ec",
    ..HEADER
};

const VOCABULARY: HubFile = HubFile {
    path: "vocab.json",
    byte_range: 0..835_550,
    sha256: "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9",
    ..DECODER
};

pub(crate) const WHISPER_CHECKSUMS: [&str; 4] =
    [HEADER.sha256, ENCODER.sha256, DECODER.sha256, VOCABULARY.sha256];

/// Downloads all Whisper files that are not in the cache.
pub fn fetch_whisper(progress: &Progress) -> Result<(), SetupError> {
    [HEADER, ENCODER, DECODER, VOCABULARY]
        .iter()
        .try_for_each(|hub_file| fetch_file(hub_file, progress).map(drop))
}

/// Returns the complete safetensors file.
pub fn load_whisper_weights(progress: &Progress) -> Result<Vec<u8>, SetupError> {
    let mut weights = Vec::with_capacity(ENCODER.byte_range.end as usize);
    [HEADER, DECODER, ENCODER]
        .iter()
        .try_for_each(|hub_file| append_file(hub_file, &mut weights, progress))?;
    Ok(weights)
}

/// Returns vocab.json, a JSON object that maps each token to its ID.
pub fn load_whisper_vocabulary(progress: &Progress) -> Result<Vec<u8>, SetupError> {
    let mut json = Vec::new();
    append_file(&VOCABULARY, &mut json, progress)?;
    Ok(json)
}

fn append_file(hub_file: &HubFile, bytes: &mut Vec<u8>, progress: &Progress) -> Result<(), SetupError> {
    let path = fetch_file(hub_file, progress)?;
    File::open(&path).and_then(|mut file| file.read_to_end(bytes)).map(drop).map_err(map_file_error(&path))
}

/// Returns a safetensors file that contains only the `model.encoder.*` tensors.
pub fn load_encoder_weights(progress: &Progress) -> Result<Vec<u8>, SetupError> {
    let header_path = fetch_file(&HEADER, progress)?;
    let skipped_bytes = (DECODER.byte_range.end - DECODER.byte_range.start) as usize;
    let mut weights = fs::read(&header_path)
        .and_then(|header| Ok(build_encoder_header(&header, skipped_bytes)?))
        .map_err(map_file_error(&header_path))?;
    append_file(&ENCODER, &mut weights, progress)?;
    Ok(weights)
}

/// Builds a header for the encoder's tensors, with their offsets reduced by `skipped_bytes`.
fn build_encoder_header(header: &[u8], skipped_bytes: usize) -> serde_json::Result<Vec<u8>> {
    let entries: BTreeMap<String, serde_json::Value> =
        serde_json::from_slice(header.get(HEADER_LENGTH_BYTES as usize..).unwrap_or_default())?;
    let mut encoder_tensors = BTreeMap::new();
    for (name, entry) in entries.into_iter().filter(|(name, _)| name.starts_with("model.encoder.")) {
        let mut tensor: TensorInfo = serde_json::from_value(entry)?;
        let (start, end) = tensor.data_offsets;
        tensor.data_offsets = (start.saturating_sub(skipped_bytes), end.saturating_sub(skipped_bytes));
        encoder_tensors.insert(name, tensor);
    }
    let mut json = serde_json::to_vec(&encoder_tensors)?;
    // Padding keeps the tensors aligned.
    json.resize(json.len().next_multiple_of(8), b' ');
    Ok([&(json.len() as u64).to_le_bytes(), json.as_slice()].concat())
}

#[cfg(test)]
mod tests {
    use safetensors::SafeTensors;

    use super::*;

    #[test]
    fn encoder_weights_form_valid_safetensors_file() {
        let weights = load_encoder_weights(&Progress::default()).unwrap();
        let tensors = SafeTensors::deserialize(&weights).unwrap();
        assert_eq!(tensors.len(), 97);
        let positions = tensors.tensor("model.encoder.embed_positions.weight").unwrap();
        assert_eq!(positions.shape(), [1500, 512]);
        // The first position is 256 sines and 256 cosines of zero.
        let first: Vec<f32> = bytemuck::pod_collect_to_vec(&positions.data()[..512 * 4]);
        assert_eq!(first, [[0.0; 256], [1.0; 256]].concat());
    }
}
