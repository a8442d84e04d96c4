//! Locates the frames of a FLAC file. Its header's length is absent when streamed, and stale after a lossless
//! trim.

use std::{
    io::{Read, Seek, SeekFrom},
    sync::LazyLock,
};

use regex::bytes::Regex;

use super::{
    layout::{Layout, read_bytes},
    mpeg::ID3V1_BYTES,
};

const EDGE_BYTES: usize = 8;
const SIGNATURE_BYTES: u64 = 8;
const SCAN_BLOCK_BYTES: u64 = 64 << 10;

/// The marker and the header of the STREAMINFO block.
static SIGNATURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)fLaC[\x00\x80]\x00\x00\x22").expect("the pattern is constant"));

/// The first and the last bytes after the metadata. In an intact file they belong to valid frames.
pub struct FrameEdges {
    pub first: [u8; EDGE_BYTES],
    pub last: [u8; EDGE_BYTES],
}

/// `None` for a file that is not FLAC.
pub fn read_layout(source: &mut (impl Read + Seek), length: u64) -> Option<Layout> {
    let mut offset = match read_bytes::<10>(source, 0)? {
        [b'I', b'D', b'3', _, _, _, size @ ..] => {
            10 + size.iter().fold(0, |size, &byte| size << 7 | u64::from(byte))
        }
        _ => 0,
    };
    read_bytes(source, offset).filter(|marker| marker == b"fLaC")?;
    offset += 4;
    let mut is_last_block = false;
    while !is_last_block {
        let block_header = u32::from_be_bytes(read_bytes(source, offset)?);
        // Zeroed metadata would be walked four bytes at a time.
        (block_header != 0).then_some(())?;
        is_last_block = block_header >> 31 == 1;
        offset += 4 + u64::from(block_header & 0xff_ffff);
    }
    let next_offset = find_signature(source, offset);
    let mut end = next_offset.unwrap_or(length);
    // Symphonia takes a tag for a part of the last frame, whose checksum then fails.
    let tag_offset = end.saturating_sub(ID3V1_BYTES as u64);
    if &read_bytes(source, tag_offset)? == b"TAG" {
        end = tag_offset;
    }
    let first = read_bytes(source, offset)?;
    let last = read_bytes(source, end.checked_sub(EDGE_BYTES as u64)?)?;
    Some(Layout {
        end: Some(end),
        next_offset,
        flac_edges: Some(FrameEdges { first, last }),
        ..Layout::default()
    })
}

/// The offset of the first FLAC file that starts at or after `offset`.
fn find_signature(source: &mut (impl Read + Seek), mut offset: u64) -> Option<u64> {
    let mut block = Vec::new();
    loop {
        block.clear();
        source.seek(SeekFrom::Start(offset)).ok()?;
        let overlapping_block = &mut source.by_ref().take(SCAN_BLOCK_BYTES + SIGNATURE_BYTES);
        overlapping_block.read_to_end(&mut block).ok().filter(|&length| length > 0)?;
        if let Some(signature) = SIGNATURE.find(&block) {
            return Some(offset + signature.start() as u64);
        }
        offset += SCAN_BLOCK_BYTES;
    }
}
