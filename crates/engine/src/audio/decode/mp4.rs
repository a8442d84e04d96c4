//! What Symphonia's MP4 reader does not expose: where a file ends, edit lists, and the names of unknown
//! codecs.

use std::{
    io::{Read, Seek},
    iter,
    ops::Range,
};

use super::layout::{Layout, read_bytes};

const MAX_MOVIE_BYTES: u64 = 64 << 20;

/// A big-endian unsigned integer of `width` bytes.
fn read_integer(bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
    Some(bytes.get(offset..offset + width)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

/// Walks the top-level boxes.
pub fn read_layout(source: &mut (impl Read + Seek), length: u64) -> Layout {
    let (mut movie, mut offset) = (Vec::new(), 0);
    let (mut has_fragments, mut is_in_fragment) = (false, false);
    while let Some((kind, body)) = read_box_header(source, offset, length) {
        match &kind {
            b"ftyp" if !movie.is_empty() => return Layout { movie, ..Layout::split_at(offset) },
            b"moov" if movie.is_empty() => {
                _ = source.by_ref().take(MAX_MOVIE_BYTES.min(body.end - body.start)).read_to_end(&mut movie);
            }
            b"moof" => (has_fragments, is_in_fragment) = (true, true),
            b"mdat" if body.end <= length => is_in_fragment = false,
            // The index of the fragments follows the last one.
            b"mfra" => has_fragments = false,
            // The reader cannot find the fragments after an overwritten box.
            _ if !kind.iter().all(u8::is_ascii_graphic) => is_in_fragment |= has_fragments,
            _ => {}
        }
        offset = body.end;
    }
    Layout { movie, is_truncated: is_in_fragment, ..Layout::default() }
}

/// The type of the box at `offset` and the range of its body, at whose start `source` is left.
fn read_box_header(
    source: &mut (impl Read + Seek),
    offset: u64,
    length: u64,
) -> Option<([u8; 4], Range<u64>)> {
    let header: [u8; 8] = read_bytes(source, offset)?;
    let body = match read_integer(&header, 0, 4)? {
        0 => offset + 8..length,
        1 => offset + 16..offset.checked_add(u64::from_be_bytes(read_bytes(source, offset + 8)?))?,
        box_length => offset + 8..offset + box_length,
    };
    (body.start <= body.end).then_some((*header.last_chunk()?, body))
}

/// The bodies of the child boxes of type `kind`.
fn find_boxes<'a>(mut parent: &'a [u8], kind: &str) -> impl Iterator<Item = &'a [u8]> {
    let children = iter::from_fn(move || {
        let child = parent.split_off(..read_integer(parent, 0, 4)? as usize)?;
        Some((child.get(4..8)?, child.get(8..)?))
    });
    children.filter(move |&(child_kind, _)| child_kind == kind.as_bytes()).map(|(_, body)| body)
}

/// `path` is box types joined with slashes.
fn find_box<'a>(parent: &'a [u8], path: &str) -> Option<&'a [u8]> {
    path.split('/').try_fold(parent, |parent, kind| find_boxes(parent, kind).next())
}

/// The byte width of the times in a box, which depends on its version.
fn get_time_width(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}

/// The field after the creation and modification times: the ID in `tkhd`, the timescale in `mvhd` and `mdhd`.
fn read_header_field(parent: &[u8], path: &str) -> Option<u64> {
    let body = find_box(parent, path)?;
    read_integer(body, 4 + 2 * get_time_width(body), 4).filter(|&value| value > 0)
}

/// The ranges of seconds that a player plays of track `track_id`, in order. None if it has no edit list.
pub fn parse_edit_list(movie: &[u8], track_id: u32) -> Option<Vec<Range<f64>>> {
    let track =
        find_boxes(movie, "trak").find(|track| read_header_field(track, "tkhd") == Some(track_id.into()))?;
    let movie_timescale = read_header_field(movie, "mvhd")? as f64;
    let media_timescale = read_header_field(track, "mdia/mdhd")? as f64;
    let list = find_box(track, "edts/elst")?;
    let width = get_time_width(list);
    // An entry whose media time is -1 plays nothing.
    let entries = list.get(8..)?.chunks_exact(2 * width + 4).filter(|entry| entry[width] < 0x80);
    let edits = entries.map(|entry| {
        let start = read_integer(entry, width, width)? as f64 / media_timescale;
        // A fragmented file is written before its duration is known.
        Some(match read_integer(entry, 0, width)? {
            0 => start..f64::INFINITY,
            duration => start..start + duration as f64 / movie_timescale,
        })
    });
    edits.collect::<Option<Vec<_>>>().filter(|edits| !edits.is_empty())
}

pub fn find_amr_codec(movie: &[u8]) -> Option<&'static str> {
    find_boxes(movie, "trak").find_map(|track| match find_box(track, "mdia/minf/stbl/stsd")?.get(12..16)? {
        b"samr" => Some("AMR"),
        b"sawb" => Some("AMR-WB"),
        _ => None,
    })
}
