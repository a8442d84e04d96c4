//! MP3 and ADTS files, which are bare sequences of frames and may be several files concatenated.
//!
//! Frames have no timestamps, so each is located in the file: bytes between two frames are lost audio.

use std::{io::Cursor, sync::LazyLock};

use regex::bytes::Regex;
use symphonia::core::{
    errors::Error,
    formats::{TrackType, well_known::FORMAT_ID_ADTS},
    io::ReadOnlySource,
    packet::Packet,
    units::{Duration, Timestamp},
};

use super::{
    DecodeError, check_duration, probe_format,
    timeline::Timeline,
    track::{MIN_EDGE_LOSS_SECONDS, TrackDecoder},
};

/// After the first part, fewer frames than this are a miscount in a header or false matches in a tag.
const MIN_PART_FRAMES: usize = 4;
/// An MP3 frame may keep this much of its data in earlier frames.
const MAX_RESERVOIR_BYTES: usize = 511;
const MAX_SIDE_INFO_BYTES: usize = 36;
pub const ID3V1_BYTES: usize = 128;
/// Recorders pad a file to a whole sector, which takes fewer zeros than this.
const MIN_ZEROED_TAIL_BYTES: usize = 1024;

/// The start of a tag, or of the header frame of another file.
static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s-u)ID3[\x02-\x04]\x00|\ATAG|APETAGEX|LYRICSBEGIN|\xff[\xe0-\xff]..(..)?\x00{7,32}(Xing|Info|VBRI)";
    Regex::new(pattern).expect("the pattern is constant")
});

/// One of the concatenated files.
struct Part {
    decoder: TrackDecoder,
    /// Each with the number of bytes that were skipped before it.
    frames: Vec<(usize, Packet)>,
    /// From the Xing or VBRI header, in samples, with the encoder's delay and padding.
    stated_length: Option<u64>,
    /// The offset after the last frame.
    end: usize,
    ends_inside_frame: bool,
    is_adts: bool,
}

pub fn read_parts(file: Vec<u8>, timeline: &mut Timeline) -> Result<(), DecodeError> {
    let mut parts = vec![demux_part(&file, 0)?];
    let mut offset = parts[0].end;
    loop {
        offset += if file[offset..].starts_with(b"TAG") { ID3V1_BYTES } else { 0 };
        match (offset < file.len()).then(|| demux_part(&file, offset)) {
            Some(Ok(part)) if part.end > offset => {
                offset = part.end;
                parts.extend((part.frames.len() >= MIN_PART_FRAMES).then_some(part));
            }
            Some(Err(DecodeError::TooLong)) => return Err(DecodeError::TooLong),
            _ => break,
        }
    }
    drop(file);
    check_duration(parts.iter().map(|part| part.decoder.to_seconds(part.count_samples())).sum())?;
    parts.into_iter().try_for_each(|part| part.decode_frames(timeline))
}

/// The bits of the frame header at the start of `frame` that stay the same throughout one encoded stream.
fn get_stream_signature(frame: &[u8], is_adts: bool) -> Option<[u8; 4]> {
    let &[sync, version, rate, mode] = frame.first_chunk()?;
    Some(match is_adts {
        true => [sync, version, rate & 0xfd, mode & 0xc0],
        false => [sync, version & 0xfe, rate & 0x0c, u8::from(mode >= 0xc0)],
    })
}

fn demux_part(file: &[u8], start: usize) -> Result<Part, DecodeError> {
    // Given a seekable source, Symphonia estimates a length from the bit rate and drops the frames beyond it.
    let mut format = probe_format(ReadOnlySource::new(Cursor::new(&file[start..])))?;
    let is_adts = format.format_info().format == FORMAT_ID_ADTS;
    let track = format.default_track(TrackType::Audio).ok_or(DecodeError::NoSound)?;
    let trimmed_length = u64::from(track.delay.unwrap_or(0)) + u64::from(track.padding.unwrap_or(0));
    let stated_length =
        track.num_frames.filter(|&length| length > 0 && !is_adts).map(|length| length + trimmed_length);
    let decoder = TrackDecoder::new(track, true)?;
    let mut part =
        Part { decoder, frames: Vec::new(), stated_length, end: start, ends_inside_frame: false, is_adts };
    let (mut signature, mut length) = (None, 0);
    while stated_length.is_none_or(|stated| length < stated) {
        let mut packet = match format.next_packet() {
            Ok(Some(packet)) => packet,
            Err(Error::DecodeError(_) | Error::Unsupported(_)) => continue,
            Ok(None) | Err(_) => {
                let is_cut = get_stream_signature(&file[part.end..], is_adts)
                    .is_some_and(|next| Some(next) == signature);
                // An interrupted copy or download leaves zeros, which start inside the last frame.
                let tail = file.get(part.end.saturating_sub(1)..part.end + MIN_ZEROED_TAIL_BYTES);
                part.ends_inside_frame =
                    is_cut || tail.is_some_and(|tail| tail.iter().all(|&byte| byte == 0));
                break;
            }
        };
        let Some(frame) = locate_frame(file, part.end, &packet.data, is_adts) else { continue };
        let frame_signature = get_stream_signature(&file[frame.start..], is_adts);
        let skipped = if signature.is_none() { 0 } else { frame.start - part.end };
        if let Some(boundary) = BOUNDARY.find(&file[part.end..part.end + skipped]) {
            part.ends_inside_frame = boundary.start() > 0 && file[part.end] == 0xff;
            part.end += boundary.start();
            break;
        }
        if signature.is_some() && frame_signature != signature {
            // Directly after a frame, this is another stream. After lost bytes, it is a false match.
            if skipped == 0 { break } else { continue }
        }
        // Symphonia's duration of an MP3 frame still includes the samples that are trimmed.
        let played = packet.dur.saturating_sub(packet.trim_start);
        packet.trim_end = if stated_length.is_some() { packet.trim_end.min(played) } else { Duration::ZERO };
        packet.dur = played.saturating_sub(packet.trim_end);
        length += packet.block_dur().get();
        check_duration(part.decoder.to_seconds(length))?;
        (signature, part.end) = (frame_signature, frame.end);
        part.frames.push((skipped, packet));
    }
    Ok(part)
}

/// The first frame from `offset` on that holds `payload`. Symphonia keeps an MP3 header but removes an ADTS
/// one.
fn locate_frame(file: &[u8], offset: usize, payload: &[u8], is_adts: bool) -> Option<std::ops::Range<usize>> {
    (offset..file.len()).filter(|&start| file[start] == 0xff).find_map(|start| {
        let has_checksum = file.get(start + 1)? & 1 == 0;
        let header_length = if is_adts { 7 + 2 * usize::from(has_checksum) } else { 0 };
        file.get(start + header_length..)?
            .starts_with(payload)
            .then(|| start..start + header_length + payload.len())
    })
}

impl Part {
    fn count_samples(&self) -> u64 {
        self.frames.iter().map(|(_, packet)| packet.block_dur().get()).sum()
    }

    fn decode_frames(mut self, timeline: &mut Timeline) -> Result<(), DecodeError> {
        let length = self.count_samples();
        let frame_bytes: usize = self.frames.iter().map(|(_, packet)| packet.data.len()).sum();
        // Encoders may leave a few bytes between frames. A lost frame is longer.
        let min_lost_bytes = frame_bytes / self.frames.len().max(1) / 2;
        self.frames
            .iter_mut()
            .filter(|(skipped, _)| *skipped < min_lost_bytes)
            .for_each(|(skipped, _)| *skipped = 0);
        let lost_bytes: usize = self.frames.iter().map(|(skipped, _)| skipped).sum();
        let mut shortfall = self.stated_length.map(|stated| stated.saturating_sub(length) as f64);
        let mut samples_per_byte = length as f64 / frame_bytes as f64;
        // The header gives the exact loss, unless the end is missing too. The mean bit rate gives an
        // estimate.
        if let Some(lost_samples) =
            shortfall.take_if(|samples| *samples < 3.0 * samples_per_byte * lost_bytes as f64)
        {
            samples_per_byte = lost_samples / lost_bytes as f64;
        }
        let (mut timestamp, mut missing_reservoir_bytes) = (0, 0);
        for (skipped, packet) in &mut self.frames {
            timestamp += (*skipped as f64 * samples_per_byte).round() as u64;
            packet.pts = Timestamp::new(timestamp as i64);
            timestamp += packet.block_dur().get();
            if *skipped > 0 && !self.is_adts {
                missing_reservoir_bytes = MAX_RESERVOIR_BYTES;
            }
            if missing_reservoir_bytes > 0 {
                let data_bytes =
                    packet.data.len().saturating_sub(MAX_SIDE_INFO_BYTES).max(packet.data.len() / 2);
                missing_reservoir_bytes = missing_reservoir_bytes.saturating_sub(data_bytes);
                self.decoder.discard_packet(packet);
            } else {
                self.decoder.decode_packet(packet, timeline)?;
            }
        }
        let missing_seconds =
            self.decoder.to_seconds(self.stated_length.unwrap_or(0).saturating_sub(timestamp));
        if missing_seconds > MIN_EDGE_LOSS_SECONDS || (self.ends_inside_frame && self.stated_length.is_none())
        {
            timeline.mark_lost(missing_seconds);
        }
        self.decoder.finish(None, timeline);
        Ok(())
    }
}
