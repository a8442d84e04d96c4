//! The pronunciation of inflectional suffixes.

use super::{Phone, Pronunciation, Stress, StressedPhone};

/// Appends the allomorph of the plural or possessive suffix that the last phone of `stem` selects.
pub(super) fn append_s_suffix(mut stem: Pronunciation) -> Pronunciation {
    use Phone::*;
    match stem.last().map(|stressed_phone| stressed_phone.phone) {
        Some(S | Z | SH | ZH | CH | JH) => {
            stem.extend([StressedPhone { phone: IH, stress: Some(Stress::Unstressed) }, Z.into()]);
        }
        Some(P | T | K | F | TH) => stem.push(S.into()),
        _ => stem.push(Z.into()),
    }
    stem
}
