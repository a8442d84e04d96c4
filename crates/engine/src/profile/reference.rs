//! Reference phone distances of native speakers.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Profile;
use crate::{stats::median, text::Phone};

static NATIVE_REFERENCE: LazyLock<NativeReference> = LazyLock::new(|| {
    postcard::from_bytes(crate::embedded::NATIVE_REFERENCE)
        .expect("the embedded model is validated by a test")
});

/// The median relative distance of each phone pair, in the order of [`Phone::ALL`].
#[derive(Debug, Serialize, Deserialize)]
pub struct NativeReference(Vec<Vec<Option<f32>>>);

impl NativeReference {
    pub fn from_profiles(natives: &[Profile]) -> Self {
        let compute_median =
            |a, b| median(natives.iter().filter_map(|native| native.get_relative_distance(a, b)));
        NativeReference(Phone::ALL.map(|a| Phone::ALL.map(|b| compute_median(a, b)).to_vec()).to_vec())
    }
}

impl Profile {
    /// Divides the relative distance by its median over native speakers.
    pub fn get_ratio_to_native(&self, a: Phone, b: Phone) -> Option<f32> {
        Some(self.get_relative_distance(a, b)? / get_native_relative_distance(a, b).filter(|_| a != b)?)
    }
}

/// Returns the median of [`Profile::get_relative_distance`] over native speakers.
pub fn get_native_relative_distance(a: Phone, b: Phone) -> Option<f32> {
    *NATIVE_REFERENCE.0.get(a.index())?.get(b.index())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{profile::iter_phone_pairs, text::Phone::*};

    #[test]
    fn reference_covers_all_pairs_and_separates_dissimilar_phones() {
        let distance = |a, b| get_native_relative_distance(a, b).unwrap();
        assert!(iter_phone_pairs().all(|[a, b]| distance(a, b) > 0.0 && distance(a, b) == distance(b, a)));
        for [phone, similar, dissimilar] in [[IY, IH, AA], [M, N, S], [S, Z, L], [AO, OW, IY]] {
            assert!(3.0 * distance(phone, similar) < distance(phone, dissimilar), "{phone}");
        }
    }
}
