//! Matroska and WebM: where a file ends, and resynchronisation after damage, at which Symphonia's reader
//! stops.

use std::io::{Cursor, Read, Seek};

use symphonia::core::{
    formats::FormatReader,
    io::{ReadBytes, ReadOnlySource},
};

use super::{layout::Layout, probe_format};

const EBML_ID: u64 = 0x1a45_dfa3;
const SEGMENT_ID: u64 = 0x1853_8067;
const CLUSTER_ID: u64 = 0x1f43_b675;
const BLOCK_GROUP_ID: u64 = 0xa0;
const SIMPLE_BLOCK_ID: u64 = 0xa3;
/// In the seek index, this precedes the ID of the element that an entry points to.
const SEEK_ID_HEADER: [u8; 3] = [0x53, 0xab, 0x84];

/// Walks the elements down to the blocks, since a streamed file states no other sizes.
pub fn read_layout(source: &mut (impl Read + Seek), length: u64) -> Option<Layout> {
    source.rewind().ok()?;
    let mut offset = 0;
    loop {
        let (id, id_width) = read_variable_integer(source)?;
        if id == EBML_ID && offset > 0 {
            return Some(Layout::split_at(offset));
        }
        let (marked_size, size_width) = read_variable_integer(source)?;
        let size =
            if matches!(id, SEGMENT_ID | CLUSTER_ID) { 0 } else { marked_size ^ (1 << (7 * size_width)) };
        offset += id_width + size_width + size;
        if offset > length {
            let is_truncated = matches!(id, BLOCK_GROUP_ID | SIMPLE_BLOCK_ID);
            return Some(Layout { is_truncated, ..Layout::default() });
        }
        source.seek_relative(size as i64).ok()?;
    }
}

/// The value with its width marker, and the width in bytes.
fn read_variable_integer(source: &mut impl Read) -> Option<(u64, u64)> {
    let mut bytes = [0; 8];
    source.read_exact(&mut bytes[..1]).ok()?;
    let width = bytes[0].leading_zeros() as usize + 1;
    source.read_exact(bytes.get_mut(1..width)?).ok()?;
    Some((u64::from_be_bytes(bytes) >> (64 - 8 * width), width as u64))
}

/// A reader of the file's header followed by the next cluster after the position of `format`.
/// `header` is the start of the file. `None` if there is no further cluster.
pub fn resume_at_next_cluster<'a>(
    format: Box<dyn FormatReader + 'a>,
    header: &[u8],
) -> Option<Box<dyn FormatReader + 'a>> {
    let cluster_id = (CLUSTER_ID as u32).to_be_bytes();
    let first_cluster = (0..header.len()).find(|&offset| {
        header[offset..].starts_with(&cluster_id) && !header[..offset].ends_with(&SEEK_ID_HEADER)
    })?;
    let (mut stream, mut last_bytes) = (format.into_inner(), 0);
    while last_bytes != CLUSTER_ID as u32 {
        last_bytes = last_bytes << 8 | u32::from(stream.read_byte().ok()?);
    }
    let header = header[..first_cluster + cluster_id.len()].to_vec();
    probe_format(ReadOnlySource::new(Cursor::new(header).chain(stream))).ok()
}
