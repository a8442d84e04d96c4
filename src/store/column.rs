//! Column adapters for row IDs, JSON values and WAV audio.

use accentor_engine::audio::{Audio, decode_wav, encode_wav};
use rusqlite::{
    ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::integrity::DamagedValue;

/// Declares the id type of a table.
macro_rules! row_id {
    ($name:ident) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            Default,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            serde::Serialize,
            serde::Deserialize,
        )]
        pub struct $name(i64);

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, target: rusqlite::types::Assign) -> rusqlite::Result<()> {
                target.assign_int(self.0)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                value.as_i64().map($name)
            }
        }
    };
}
pub(super) use row_id;

pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(target)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?).map(Json).map_err(|error| {
            if error.is_data() { FromSqlError::other(error) } else { FromSqlError::other(DamagedValue) }
        })
    }
}

/// A WAV file followed by its CRC-32, since SQLite cannot detect damage inside a value. Audio that store
/// version 1 wrote has no checksum.
pub struct Wav<T = Audio>(pub T);

impl Wav<&Audio> {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = encode_wav(self.0);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }
}

pub(super) fn is_intact_wav(bytes: &[u8]) -> bool {
    let Some((&[b'R', b'I', b'F', b'F', ref body_length @ ..], body)) = bytes.split_first_chunk::<8>() else {
        return false;
    };
    let Some(checksum) = body.get(u32::from_le_bytes(*body_length) as usize..) else { return false };
    checksum.is_empty() || checksum == crc32fast::hash(&bytes[..bytes.len() - checksum.len()]).to_le_bytes()
}

impl ToSql for Wav<&Audio> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.to_bytes().to_sql(target)
    }
}

impl FromSql for Wav {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let bytes = Some(value.as_blob()?).filter(|bytes| is_intact_wav(bytes));
        bytes
            .and_then(|bytes| decode_wav(bytes).ok())
            .map(Wav)
            .ok_or_else(|| FromSqlError::other(DamagedValue))
    }
}
