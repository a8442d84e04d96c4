//! Phonetic confusability of phone pairs.

use std::sync::LazyLock;

use super::{Phone, parse_pronunciation};

/// The phones of a group differ by about one step of place, manner, voicing, height or length.
const CONFUSION_GROUPS: &str = "IY IH EY, IH EH EY, EH AE AH, AE AA AH, AE AY EY, AA AH AO OW, AA AY AW, AO OW AW, AO OY OW, \
    UH UW OW, UH AH ER, ER AO, ER AA, ER EH, IH AH, IH AY, OY AY, P B F, B V W, F V, T D, K G, P T K, B D G, \
    T TH S, TH F, D DH Z, DH TH, DH V, DH L, S Z, S SH CH, T CH, CH JH, JH ZH Z, SH ZH, JH Y, ZH Y, ZH R, JH D, \
    HH F, HH K, HH SH, M N NG, M B, N L D, NG G, L R W";

static CONFUSABILITY_TABLE: LazyLock<[[bool; Phone::COUNT]; Phone::COUNT]> = LazyLock::new(|| {
    let mut confusable = [[false; Phone::COUNT]; Phone::COUNT];
    for group in
        CONFUSION_GROUPS.split(',').map(|group| parse_pronunciation(group).expect("groups are ARPAbet"))
    {
        for (a, b) in itertools::iproduct!(&group, &group) {
            confusable[a.phone.index()][b.phone.index()] = a != b;
        }
    }
    confusable
});

impl Phone {
    /// Whether the phones differ by about one phonetic feature. `false` for identical phones.
    pub fn is_confusable_with(self, other: Phone) -> bool {
        CONFUSABILITY_TABLE[self.index()][other.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phone_has_confusable_phones_of_same_major_class() {
        for phone in Phone::ALL {
            let confusable: Vec<Phone> =
                Phone::ALL.into_iter().filter(|&other| phone.is_confusable_with(other)).collect();
            assert!(!confusable.is_empty() && !confusable.contains(&phone), "{phone}");
            assert!(confusable.iter().all(|other| other.is_vowel() == phone.is_vowel()), "{phone}");
        }
    }
}
