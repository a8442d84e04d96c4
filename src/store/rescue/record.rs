//! SQLite's record format, read from a payload that may have gaps.

use std::ops::Range;

use accentor_engine::audio::decode_wav;
use rusqlite::types::Value;

const WAV_HEADER_SIZE: usize = 44;

pub struct Record {
    /// `None` for an index entry, whose last value is the rowid.
    pub rowid: Option<i64>,
    /// `None` for an unreadable value.
    pub values: Vec<Option<Value>>,
    /// Whether a value is a WAV file in which silence replaces a gap.
    pub has_audio_gap: bool,
    pub byte_count: usize,
}

/// Advances `bytes` past the integer.
pub fn read_varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0_i64;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | i64::from(*bytes.split_off_first()?))
}

/// `gaps` are the zero-filled ranges of `payload`, in order.
pub fn parse_record(rowid: Option<i64>, payload: &[u8], gaps: &[Range<usize>]) -> Option<Record> {
    let mut rest = payload;
    let mut offset = usize::try_from(read_varint(&mut rest)?).ok()?;
    let mut header = payload.get(payload.len() - rest.len()..offset)?;
    let mut record = Record { rowid, values: Vec::new(), has_audio_gap: false, byte_count: payload.len() };
    while !header.is_empty() {
        let serial_type = usize::try_from(read_varint(&mut header)?).ok()?;
        let size = match serial_type {
            0..=4 => serial_type,
            5 => 6,
            6 | 7 => 8,
            8 | 9 => 0,
            10 | 11 => return None,
            _ => (serial_type - 12) / 2,
        };
        let bytes = payload.get(offset..)?.get(..size)?;
        let gap = gaps.iter().find(|gap| gap.start.max(offset) < gap.end.min(offset + size));
        let is_partial_wav =
            gap.is_some_and(|gap| gap.start >= offset + WAV_HEADER_SIZE && decode_wav(bytes).is_ok());
        record.has_audio_gap |= is_partial_wav;
        record.values.push(decode_value(serial_type, bytes).filter(|_| gap.is_none() || is_partial_wav));
        offset += size;
    }
    (offset == payload.len()).then_some(record)
}

fn decode_value(serial_type: usize, bytes: &[u8]) -> Option<Value> {
    Some(match serial_type {
        0 => Value::Null,
        1..=6 => {
            let sign_extended = i64::from(bytes[0].cast_signed());
            Value::Integer(bytes[1..].iter().fold(sign_extended, |value, &byte| value << 8 | i64::from(byte)))
        }
        7 => Value::Real(f64::from_be_bytes(bytes.try_into().ok()?)),
        8 | 9 => Value::Integer(serial_type as i64 - 8),
        _ if serial_type.is_multiple_of(2) => Value::Blob(bytes.to_vec()),
        _ => Value::Text(String::from_utf8(bytes.to_vec()).ok()?),
    })
}
