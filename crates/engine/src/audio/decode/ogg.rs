//! Ogg files, which may be several streams in a chain and may have lost pages.
//!
//! Symphonia skips a corrupt page but gives the next page the lost one's timestamps, so the pages are indexed
//! here.

use std::{io::Cursor, iter, ops::Range};

use itertools::Itertools;
use symphonia::core::{
    checksum::Crc32,
    formats::TrackType,
    io::{Monitor, ReadOnlySource},
    packet::Packet,
    units::Timestamp,
};

use super::{
    DecodeError, check_duration, codec::check_opus_mapping, probe_format, timeline::Timeline,
    track::TrackDecoder,
};

const SIGNATURE: &[u8] = b"OggS";
const HEADER_BYTES: usize = 27;

struct Page {
    bytes: Range<usize>,
    is_first: bool,
    is_last: bool,
    /// The timestamp at the end of the last packet that ends on this page.
    granule: i64,
    serial: u32,
    sequence: u32,
    /// Packets that both start and end on this page.
    whole_packet_count: usize,
}

/// None unless a whole page with a correct checksum starts at `offset`.
fn parse_page(file: &[u8], offset: usize) -> Option<Page> {
    let header = file.get(offset..offset + HEADER_BYTES).filter(|header| header.starts_with(SIGNATURE))?;
    let lacing = file[offset + HEADER_BYTES..].get(..header[26].into())?;
    let length = HEADER_BYTES + lacing.len() + lacing.iter().map(|&size| usize::from(size)).sum::<usize>();
    let page = file.get(offset..offset + length)?;
    let mut checksum = Crc32::new(0);
    [&page[..22], &[0; 4], &page[26..]].iter().for_each(|bytes| checksum.process_buf_bytes(bytes));
    let read_u32 = |offset: usize| header[offset..].first_chunk().copied().map(u32::from_le_bytes);
    let ending_count = lacing.iter().filter(|&&size| size < 255).count();
    (Some(checksum.crc()) == read_u32(22)).then_some(Page {
        bytes: offset..offset + length,
        is_first: header[5] & 2 != 0,
        is_last: header[5] & 4 != 0,
        granule: i64::from_le_bytes(*header[6..].first_chunk()?),
        serial: read_u32(14)?,
        sequence: read_u32(18)?,
        whole_packet_count: ending_count.saturating_sub((header[5] & 1).into()),
    })
}

pub fn starts_with_page(file: &[u8]) -> bool {
    parse_page(file, 0).is_some()
}

pub fn read_chain(file: &[u8], timeline: &mut Timeline) -> Result<(), DecodeError> {
    let find_page = |start: usize| (start..file.len()).find_map(|offset| parse_page(file, offset));
    let pages = iter::successors(find_page(0), |page| find_page(page.bytes.end)).collect_vec();
    let mut total_seconds = 0.0;
    let mut links = Vec::new();
    for pages in pages.chunk_by(|page, next| page.is_first || !next.is_first) {
        match demux_link(file, pages) {
            Ok((decoder, packets)) => {
                total_seconds +=
                    packets.iter().map(|packet| decoder.to_seconds(packet.dur.get())).sum::<f64>();
                check_duration(total_seconds)?;
                links.push(Some((decoder, packets, &pages[pages.len() - 1])));
            }
            Err(error) => {
                timeline.record_error(error);
                links.push(None);
            }
        }
    }
    for link in links {
        let Some((mut decoder, packets, last_page)) = link else {
            timeline.mark_lost(0.0);
            continue;
        };
        packets.iter().try_for_each(|packet| decoder.decode_packet(packet, timeline))?;
        decoder.finish(None, timeline);
        // Some recorders never flag a last page, so only the remains of a further page prove a loss.
        let end = last_page.bytes.end;
        if !last_page.is_last && end < file.len() && parse_page(file, end).is_none() {
            timeline.mark_lost(0.0);
        }
    }
    Ok(())
}

/// `pages` are the intact pages of one link of the chain.
fn demux_link(file: &[u8], pages: &[Page]) -> Result<(TrackDecoder, Vec<Packet>), DecodeError> {
    let bytes = pages.iter().map(|page| &file[page.bytes.clone()]).collect_vec().concat();
    // The first page of an Opus stream has one lacing value, and then the header.
    check_opus_mapping(bytes.get(HEADER_BYTES + 1..).unwrap_or_default())?;
    let mut format = probe_format(ReadOnlySource::new(Cursor::new(bytes)))?;
    let mut decoder =
        TrackDecoder::new(format.default_track(TrackType::Audio).ok_or(DecodeError::NoSound)?, true)?;
    let mut packets = iter::from_fn(|| format.next_packet().ok().flatten())
        .filter(|packet| packet.track_id == decoder.track_id)
        .collect_vec();
    let serial = decoder.track_id;
    let own_pages = pages.iter().filter(|page| page.serial == serial && page.granule >= 0);
    for (previous, page) in own_pages.tuple_windows() {
        if page.sequence.wrapping_sub(previous.sequence) == 1 {
            continue;
        }
        if previous.granule == 0 {
            // A capture of a live stream starts at a later page too, but has no bytes in between.
            if previous.bytes.end < page.bytes.start {
                decoder.start_at_zero();
            }
            continue;
        }
        // Timestamps count back from the end of the page that follows the loss.
        let first = packets.partition_point(|packet| packet.pts.get() < previous.granule);
        let last = packets.len().min(first + page.whole_packet_count);
        let mut timestamp = page.granule;
        for packet in packets[first..last].iter_mut().rev() {
            timestamp -= packet.block_dur().get() as i64;
            packet.pts = Timestamp::new(timestamp);
        }
    }
    Ok((decoder, packets))
}
