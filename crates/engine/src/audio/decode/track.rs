//! Decodes the packets of one track, and finds lost audio from their timestamps.

use symphonia::core::{
    codecs::audio::AudioCodecParameters,
    errors::Error,
    formats::{
        FormatReader, Track, TrackType,
        well_known::{FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MKV},
    },
    packet::Packet,
    units::TimeBase,
};

use super::{
    DecodeError, MAX_DURATION_SECONDS, check_duration, codec::PacketDecoder, flac::FrameEdges, matroska,
    timeline::Timeline,
};

/// Timestamps are rounded, so a smaller step between packets is no loss.
const MIN_GAP_SECONDS: f64 = 0.005;
/// Intact files often have a few undecodable packets at either end, or a slightly wrong duration.
pub const MIN_EDGE_LOSS_SECONDS: f64 = 0.1;
/// Each resynchronisation wraps the reader in another.
const MAX_RESYNC_COUNT: usize = 100;

fn to_seconds(ticks: f64, time_base: TimeBase) -> f64 {
    ticks * f64::from(time_base.numer.get()) / f64::from(time_base.denom.get())
}

pub struct TrackDecoder {
    pub track_id: u32,
    parameters: AudioCodecParameters,
    time_base: TimeBase,
    decoder: Option<PacketDecoder>,
    planes: Vec<Vec<f32>>,
    /// Recorders that write MP4 or WebM leave steps in their timestamps, which mean a loss only after an
    /// error.
    has_exact_timestamps: bool,
    follows_error: bool,
    has_started: bool,
    /// The timestamp, in seconds, at which the decoded audio ends.
    decoded_end: Option<f64>,
    /// The same for all packets, decodable or not.
    packet_end: f64,
}

impl TrackDecoder {
    pub fn new(track: &Track, has_exact_timestamps: bool) -> Result<Self, DecodeError> {
        let parameters =
            track.codec_params.as_ref().and_then(|all| all.audio()).ok_or(DecodeError::NoSound)?;
        Ok(TrackDecoder {
            track_id: track.id,
            parameters: parameters.clone(),
            time_base: track.time_base.ok_or(DecodeError::NoSound)?,
            decoder: None,
            planes: Vec::new(),
            has_exact_timestamps,
            follows_error: false,
            has_started: false,
            decoded_end: None,
            packet_end: 0.0,
        })
    }

    /// Declares that bytes before the first packet were lost, so that its timestamp is the length of a gap.
    pub fn start_at_zero(&mut self) {
        (self.decoded_end, self.has_started) = (Some(0.0), true);
    }

    pub fn to_seconds(&self, ticks: u64) -> f64 {
        to_seconds(ticks as f64, self.time_base)
    }

    pub fn decode_packet(&mut self, packet: &Packet, timeline: &mut Timeline) -> Result<(), DecodeError> {
        let start = to_seconds(packet.pts.get() as f64, self.time_base);
        let step = start - *self.decoded_end.get_or_insert(start);
        self.packet_end = start + self.to_seconds(packet.block_dur().get());
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            empty => empty.insert(PacketDecoder::new(&self.parameters, packet)?),
        };
        let rate = match decoder.decode(packet, &mut self.planes) {
            Ok(rate) => rate,
            Err(error) => {
                self.follows_error = true;
                timeline.record_error(error);
                return Ok(());
            }
        };
        let min_step = if self.has_started { MIN_GAP_SECONDS } else { MIN_EDGE_LOSS_SECONDS };
        if (self.has_exact_timestamps || self.follows_error) && step > min_step {
            // A step beyond the limit is a corrupt timestamp, so the length of the loss is unknown.
            timeline.mark_lost(if step < MAX_DURATION_SECONDS.into() { step } else { 0.0 });
        }
        timeline.push(&mut self.planes, rate)?;
        let duration = self.planes[0].len() as f64 / f64::from(rate);
        self.decoded_end = Some(self.packet_end.max(start + duration));
        (self.follows_error, self.has_started) = (false, true);
        Ok(())
    }

    /// Decodes `packet` only for the state that later packets need. Its audio counts as lost.
    pub fn discard_packet(&mut self, packet: &Packet) {
        self.follows_error = true;
        if let Some(decoder) = &mut self.decoder {
            _ = decoder.decode(packet, &mut self.planes);
        }
    }

    /// `expected_end` is the timestamp, in seconds, at which the container says that the track ends.
    pub fn finish(self, expected_end: Option<f64>, timeline: &mut Timeline) {
        let shortfall = expected_end.unwrap_or(0.0).max(self.packet_end) - self.decoded_end.unwrap_or(0.0);
        if shortfall > MIN_EDGE_LOSS_SECONDS {
            timeline.mark_lost(shortfall);
        }
    }
}

/// `header` is the start of the file.
pub fn read_track(
    mut format: Box<dyn FormatReader + '_>,
    header: &[u8],
    flac_edges: Option<&FrameEdges>,
    timeline: &mut Timeline,
) -> Result<(), DecodeError> {
    let format_id = format.format_info().format;
    let track = format.default_track(TrackType::Audio).ok_or(DecodeError::NoSound)?;
    let mut decoder = TrackDecoder::new(track, format_id == FORMAT_ID_FLAC)?;
    let mut expected_end = track.duration.map(|duration| decoder.to_seconds(duration.get()));
    check_duration(expected_end.unwrap_or(0.0))?;
    let media = format.media_info();
    let media_end =
        media.duration.zip(media.time_base).map(|(ticks, base)| to_seconds(ticks.get() as f64, base));
    let (mut resync_count, mut is_last_frame) = (0, false);
    let error = loop {
        match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == decoder.track_id => {
                if let Some(edges) = flac_edges {
                    if decoder.decoded_end.is_none() && !packet.data.starts_with(&edges.first) {
                        decoder.start_at_zero();
                    }
                    is_last_frame = packet.data.ends_with(&edges.last);
                }
                decoder.decode_packet(&packet, timeline)?
            }
            Ok(Some(_)) => {}
            Ok(None) => break None,
            Err(error) if format_id != FORMAT_ID_MKV || resync_count == MAX_RESYNC_COUNT => {
                break Some(error);
            }
            Err(error) => match matroska::resume_at_next_cluster(format, header) {
                Some(resumed) => {
                    (format, resync_count, decoder.follows_error) = (resumed, resync_count + 1, true)
                }
                None => break Some(error),
            },
        }
    };
    if is_last_frame {
        expected_end = None;
    } else if flac_edges.is_some() && expected_end.is_none() {
        timeline.mark_lost(0.0);
    }
    if let Some(error) = error.filter(|_| !is_last_frame) {
        // Matroska states only the duration of its longest track, which says nothing about an intact file.
        expected_end = expected_end.or(media_end);
        let is_past_expected_end =
            expected_end.is_none_or(|end| end + MIN_EDGE_LOSS_SECONDS < decoder.packet_end);
        // With no usable duration, the error is the only sign of a loss. Intact streamed WebM ends with an
        // I/O error.
        if is_past_expected_end && (format_id == FORMAT_ID_ISOMP4 || !matches!(error, Error::IoError(_))) {
            timeline.mark_lost(0.0);
        }
        match error.into() {
            error @ DecodeError::Unreadable(_) => return Err(error),
            error => timeline.record_error(error),
        }
    }
    decoder.finish(expected_end, timeline);
    Ok(())
}
