//! Audio: file decoding, resampling, level monitoring and endpointing.

mod crosstalk;
mod decode;
mod decoded;
mod endpoint;
mod monitor;
mod resample;
mod serialization;
mod wav;
mod wav_header;

pub use decode::{DecodeError, MAX_DURATION_MINUTES, decode_bytes, decode_file};
pub use decoded::{Channel, Damage, Decoded, format_channel};
pub use endpoint::{EndpointRule, EndpointRules, Endpointer};
pub use monitor::{InputMonitor, InputProblem, InputState};
pub use resample::{Resampler, resample};
pub use wav::{decode_wav, encode_wav, quantize_sample};

/// The sample rate, in hertz, of all audio after decoding or capture.
pub const SAMPLE_RATE: u32 = 16_000;

/// Mono PCM at [`SAMPLE_RATE`], with full scale at ±1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Audio {
    pub samples: Vec<f32>,
}

impl Audio {
    pub fn duration_seconds(&self) -> f32 {
        self.samples.len() as f32 / SAMPLE_RATE as f32
    }
}
