//! A hash for seeds and cache keys. Unlike [`std::hash`], it is the same on every platform and Rust release.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The first eight bytes, big-endian, of the SHA-256 of `value` in postcard's wire format. It depends on the
/// order of fields and variants, and not on their names.
pub fn compute_stable_hash(value: impl Serialize) -> u64 {
    let bytes = postcard::to_vec(&value).expect("a key has no sequence of unknown length");
    u64::from_be_bytes(*Sha256::digest(bytes).first_chunk().expect("a SHA-256 digest has 32 bytes"))
}

/// A file name for the result that is computed from `inputs`.
pub fn format_cache_key(prefix: &str, inputs: impl Serialize) -> String {
    format!("{prefix}-{:016x}", compute_stable_hash(inputs))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::Channel;

    /// The expected values are from `sha256sum`, of the bytes in the comments.
    #[test]
    fn hashes_have_fixed_values() {
        // 01 03 6d 61 70
        assert_eq!(compute_stable_hash((1_u64, "map")), 0xb9a1_e01d_6796_dbb7);
        // ac 02
        assert_eq!(compute_stable_hash(300_usize), 0x6ab5_d0d8_23d6_c395);
        // 02 01 00 00 00 c0 41
        assert_eq!(
            format_cache_key("clip", vec![Channel::Narrow, Channel::Quiet(24.0)]),
            "clip-3bb46ec040ea1118"
        );
    }

    #[test]
    fn hash_depends_on_field_boundaries() {
        assert_ne!(compute_stable_hash(("ab", "c")), compute_stable_hash(("a", "bc")));
    }
}
