//! Packets to samples. Symphonia decodes all but Opus and the AAC profiles beyond stereo AAC-LC.

use opus_pure::{MAX_PACKET_SAMPLES, OpusDecoder, OpusMSDecoder};
use rusty_aac::{AacDecoder, AudioSpecificConfig};
use symphonia::core::{
    codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, well_known::*},
    packet::Packet,
};

use super::DecodeError;

const OPUS_SAMPLE_RATE: u32 = 48_000;
/// For 3 to 8 channels: the index in an Opus frame of each channel in WAV order (RFC 7845, section 5.1.1.2).
const OPUS_CHANNEL_ORDERS: [&[usize]; 6] = [
    &[0, 2, 1],
    &[0, 1, 2, 3],
    &[0, 2, 1, 3, 4],
    &[0, 2, 1, 5, 3, 4],
    &[0, 2, 1, 6, 5, 3, 4],
    &[0, 2, 1, 7, 5, 6, 3, 4],
];
const UNSUPPORTED_CODECS: [(AudioCodecId, &str); 8] = [
    (CODEC_ID_AC3, "AC-3"),
    (CODEC_ID_EAC3, "E-AC-3"),
    (CODEC_ID_DCA, "DTS"),
    (CODEC_ID_MP1, "MP1"),
    (CODEC_ID_MP2, "MP2"),
    (CODEC_ID_SPEEX, "Speex"),
    (CODEC_ID_WAVPACK, "WavPack"),
    (CODEC_ID_WMA, "WMA"),
];

pub enum PacketDecoder {
    Symphonia(Box<dyn AudioDecoder>),
    Aac(Box<AacDecoder>),
    Opus(Box<OpusDecoder>, Vec<f32>),
    SurroundOpus(Box<OpusMSDecoder>, Vec<f32>),
}

impl PacketDecoder {
    pub fn new(parameters: &AudioCodecParameters, first_packet: &Packet) -> Result<Self, DecodeError> {
        if let Some((_, name)) = UNSUPPORTED_CODECS.iter().find(|(codec, _)| *codec == parameters.codec) {
            return Err(DecodeError::Unsupported((*name).to_owned()));
        }
        let channel_count = parameters.channels.as_ref().map_or(2, |channels| channels.count());
        if parameters.codec == CODEC_ID_OPUS {
            check_opus_mapping(parameters.extra_data.as_deref().unwrap_or_default())?;
            let (rate, buffer) = (OPUS_SAMPLE_RATE as i32, vec![0.0; MAX_PACKET_SAMPLES * channel_count]);
            let decoder = match channel_count {
                ..=2 => {
                    OpusDecoder::new(rate, channel_count).map(|opus| PacketDecoder::Opus(opus.into(), buffer))
                }
                _ => OpusMSDecoder::new(rate, channel_count, 1)
                    .map(|opus| PacketDecoder::SurroundOpus(opus.into(), buffer)),
            };
            return decoder
                .map_err(|_| DecodeError::Unsupported(format!("Opus with {channel_count} channels")));
        }
        let symphonia = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
        if parameters.codec != CODEC_ID_AAC {
            return Ok(PacketDecoder::Symphonia(symphonia?));
        }
        let create_aac_decoder = || match &parameters.extra_data {
            Some(config) => AacDecoder::with_config_bytes(config),
            None => Ok(AacDecoder::with_config(AudioSpecificConfig {
                object_type: 2,
                sample_rate: parameters.sample_rate.unwrap_or(0),
                channels: channel_count as u16,
            })),
        };
        // HE-AAC often has the header of AAC-LC at half the rate. Symphonia would then drop its upper band.
        let is_high_efficiency = |core_rate| {
            let frame = create_aac_decoder().and_then(|mut decoder| decoder.decode(&first_packet.data, None));
            frame.is_ok_and(|frame| Some(frame.sample_rate / 2) == core_rate)
        };
        match symphonia {
            Ok(decoder) if !is_high_efficiency(decoder.codec_params().sample_rate) => {
                Ok(PacketDecoder::Symphonia(decoder))
            }
            _ => match create_aac_decoder() {
                Ok(decoder) => Ok(PacketDecoder::Aac(decoder.into())),
                Err(error) => Err(DecodeError::Unsupported(format!("AAC: {error}"))),
            },
        }
    }

    /// Fills one plane a channel and returns the sample rate, which containers sometimes misstate.
    pub fn decode(&mut self, packet: &Packet, planes: &mut Vec<Vec<f32>>) -> Result<u32, DecodeError> {
        let (frame_count, buffer) = match self {
            PacketDecoder::Symphonia(decoder) => {
                let buffer = decoder.decode(packet)?;
                buffer.copy_to_vecs_planar(planes);
                return Ok(buffer.spec().rate());
            }
            PacketDecoder::Aac(decoder) => {
                let frame = decoder.decode(&packet.data, None).map_err(to_damaged)?;
                let stride = usize::from(frame.channels);
                *planes = (0..stride).map(|index| copy_channel(&frame.samples, index, stride)).collect();
                return Ok(frame.sample_rate);
            }
            // Opus has no checksum, and decodes a packet that was overwritten with zeros.
            _ if packet.data.len() > 8 && packet.data.iter().all(|&byte| byte == 0) => {
                return Err(to_damaged("an Opus packet holds only zeros"));
            }
            PacketDecoder::Opus(decoder, buffer) => {
                (decoder.decode(&packet.data, MAX_PACKET_SAMPLES, buffer), buffer)
            }
            PacketDecoder::SurroundOpus(decoder, buffer) => {
                (decoder.decode(&packet.data, MAX_PACKET_SAMPLES, buffer), buffer)
            }
        };
        let stride = buffer.len() / MAX_PACKET_SAMPLES;
        let end = frame_count.map_err(to_damaged)?.saturating_sub(packet.trim_end.get() as usize);
        let start = end.min(packet.trim_start.get() as usize);
        let order = if stride <= 2 { &[0, 1][..stride] } else { OPUS_CHANNEL_ORDERS[stride - 3] };
        *planes = order
            .iter()
            .map(|&index| copy_channel(&buffer[start * stride..end * stride], index, stride))
            .collect();
        Ok(OPUS_SAMPLE_RATE)
    }
}

/// Fails if `header` is an Opus header whose channels are neither mono, stereo nor surround (RFC 7845,
/// section 5.1.1).
pub fn check_opus_mapping(header: &[u8]) -> Result<(), DecodeError> {
    match header.get(18).filter(|_| header.starts_with(b"OpusHead")) {
        Some(family @ 2..) => {
            Err(DecodeError::Unsupported(format!("Opus with channel mapping family {family}")))
        }
        _ => Ok(()),
    }
}

fn copy_channel(interleaved: &[f32], index: usize, stride: usize) -> Vec<f32> {
    interleaved.iter().skip(index).step_by(stride).copied().collect()
}

fn to_damaged(cause: impl ToString) -> DecodeError {
    DecodeError::Damaged(cause.to_string())
}
