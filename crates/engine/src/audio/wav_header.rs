//! Repairs the chunk lengths in a WAV header left by a recorder that was killed or wrote to a pipe.
//! RF64 is WAV with its lengths in a `ds64` chunk.

/// The length of the file prefix that is searched for the `data` chunk.
pub(super) const MAX_HEADER_BYTES: u64 = 1 << 16;

/// Writers that cannot seek state a length of about 2 or 4 GiB.
const MIN_PLACEHOLDER_LENGTH: u32 = 0x7fff_0000;

pub(super) struct Repair {
    /// Whether the header states more audio than the file holds.
    pub is_truncated: bool,
}

fn is_rf64(header: &[u8]) -> bool {
    (header.starts_with(b"RF64") || header.starts_with(b"BW64")) && header.get(12..16) == Some(b"ds64")
}

fn read_u32(header: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*header.get(offset..)?.first_chunk()?))
}

/// Returns the byte offset of the `data` chunk's length field.
fn find_data_length_offset(header: &[u8]) -> Option<usize> {
    if !(header.starts_with(b"RIFF") || is_rf64(header)) || header.get(8..12)? != b"WAVE" {
        return None;
    }
    let mut chunk_offset = 12;
    loop {
        let length = read_u32(header, chunk_offset + 4)? as usize;
        if header[chunk_offset..].starts_with(b"data") {
            return Some(chunk_offset + 4);
        }
        chunk_offset += 8 + length + length % 2;
    }
}

/// Rewrites `header` as a RIFF header whose lengths agree with the file's. None if nothing needed a change.
pub(super) fn repair_header(header: &mut [u8], file_length: Option<u64>) -> Option<Repair> {
    let offset = find_data_length_offset(header)?;
    let data_offset = offset as u64 + 4;
    let available_length = file_length
        .and_then(|length| u32::try_from(length.checked_sub(data_offset)?).ok())
        .unwrap_or(u32::MAX);
    let (riff_length, mut declared_length) = (read_u32(header, 4)?, read_u32(header, offset)?);
    if is_rf64(header) {
        declared_length =
            u64::from_le_bytes(*header.get(28..)?.first_chunk()?).try_into().unwrap_or(u32::MAX);
    }
    let data_length =
        if declared_length == 0 { available_length } else { declared_length.min(available_length) };
    if !is_rf64(header)
        && data_length == declared_length
        && u64::from(riff_length) + 8 >= data_offset + u64::from(data_length)
    {
        return None;
    }
    header[..4].copy_from_slice(b"RIFF");
    // 0xFFFFFFFF means "unknown length".
    header[4..8].fill(0xff);
    header[offset..offset + 4].copy_from_slice(&data_length.to_le_bytes());
    // Some writers state the length of the whole file in place of the data's.
    let is_truncated = declared_length < MIN_PLACEHOLDER_LENGTH
        && u64::from(declared_length) > data_offset + u64::from(available_length);
    Some(Repair { is_truncated })
}
