//! The storage format for recordings: 16-bit mono PCM WAV at [`SAMPLE_RATE`].

use std::io::Cursor;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use super::{Audio, SAMPLE_RATE};

const FULL_SCALE: f32 = 32_768.0;
const SPEC: WavSpec =
    WavSpec { channels: 1, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };

/// Rounds `sample` to the value that it has after saving and loading.
pub fn quantize_sample(sample: f32) -> f32 {
    f32::from(to_pcm16(sample)) / FULL_SCALE
}

fn to_pcm16(sample: f32) -> i16 {
    (sample * FULL_SCALE).round() as i16
}

/// Encodes `audio` as a WAV file, clipping samples outside ±1.
pub fn encode_wav(audio: &Audio) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::with_capacity(44 + 2 * audio.samples.len()));
    let mut write = || {
        let mut writer = WavWriter::new(&mut bytes, SPEC)?;
        let mut samples = writer.get_i16_writer(audio.samples.len() as u32);
        audio.samples.iter().for_each(|&sample| samples.write_sample(to_pcm16(sample)));
        samples.flush()?;
        writer.finalize()
    };
    write().expect("writing to memory cannot fail");
    bytes.into_inner()
}

/// Losslessly reads a file written by [`encode_wav`]. Use [`decode_bytes`](super::decode_bytes) for others.
pub fn decode_wav(bytes: &[u8]) -> Result<Audio, hound::Error> {
    let reader = WavReader::new(bytes)?;
    if reader.spec() != SPEC {
        return Err(hound::Error::Unsupported);
    }
    // hound reads one sample at a time, which is many times slower.
    let sample_count = reader.len() as usize;
    let data = reader
        .into_inner()
        .as_chunks()
        .0
        .get(..sample_count)
        .ok_or(hound::Error::FormatError("cut short"))?;
    Ok(Audio {
        samples: data.iter().map(|&sample| f32::from(i16::from_le_bytes(sample)) / FULL_SCALE).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_empty_audio_and_rejects_truncated_file() {
        assert_eq!(decode_wav(&encode_wav(&Audio::default())).unwrap(), Audio::default());
        let bytes = encode_wav(&Audio { samples: vec![0.5; 10] });
        assert!(decode_wav(&bytes[..bytes.len() - 1]).is_err());
    }

    #[test]
    fn round_trips_samples_and_saturates_overflow() {
        let audio = Audio { samples: vec![0.0, 0.25, -1.0, 1.5, -1.5] };
        assert_eq!(
            decode_wav(&encode_wav(&audio)).unwrap().samples,
            [0.0, 0.25, -1.0, 32_767.0 / 32_768.0, -1.0]
        );
    }
}
