//! Phone notations for display to learners: IPA or respelling.

use serde::{Deserialize, Serialize};

use super::{Phone, StressedPhone};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    #[default]
    Ipa,
    /// Ordinary letters, as in a school dictionary.
    Respelling,
}

impl Notation {
    /// Returns the symbol of `stressed_phone` in this notation.
    pub fn get_symbol(self, stressed_phone: impl Into<StressedPhone>) -> &'static str {
        let stressed_phone = stressed_phone.into();
        match self {
            Notation::Ipa => stressed_phone.ipa(),
            Notation::Respelling => get_respelling_and_example(stressed_phone.phone).0,
        }
    }

    /// Formats a phone with an example word, such as `θ as in “think”`.
    pub fn format_with_example(self, stressed_phone: impl Into<StressedPhone>) -> String {
        let stressed_phone = stressed_phone.into();
        format!("{} as in “{}”", self.get_symbol(stressed_phone), stressed_phone.get_example_word())
    }
}

impl StressedPhone {
    /// Returns a common word that contains this phone.
    pub fn get_example_word(self) -> &'static str {
        match self.ipa() {
            "ə" => "ago",
            "ɚ" => "teacher",
            _ => get_respelling_and_example(self.phone).1,
        }
    }
}

fn get_respelling_and_example(phone: Phone) -> (&'static str, &'static str) {
    use Phone::*;
    match phone {
        IY => ("ee", "see"),
        IH => ("ih", "sit"),
        EH => ("eh", "bed"),
        AE => ("a", "cat"),
        AA => ("ah", "father"),
        AO => ("aw", "saw"),
        UH => ("uu", "book"),
        UW => ("oo", "food"),
        AH => ("uh", "cup"),
        ER => ("er", "bird"),
        EY => ("ay", "day"),
        AY => ("eye", "my"),
        OY => ("oy", "boy"),
        OW => ("oh", "go"),
        AW => ("ow", "now"),
        P => ("p", "pen"),
        B => ("b", "bag"),
        T => ("t", "tea"),
        D => ("d", "dog"),
        K => ("k", "key"),
        G => ("g", "game"),
        CH => ("ch", "chair"),
        JH => ("j", "jump"),
        F => ("f", "fish"),
        V => ("v", "van"),
        TH => ("th", "think"),
        DH => ("dh", "this"),
        S => ("s", "sun"),
        Z => ("z", "zoo"),
        SH => ("sh", "shoe"),
        ZH => ("zh", "treasure"),
        HH => ("h", "hat"),
        M => ("m", "man"),
        N => ("n", "nose"),
        NG => ("ng", "sing"),
        L => ("l", "leg"),
        R => ("r", "red"),
        W => ("w", "wet"),
        Y => ("y", "yes"),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::text::{Accent, look_up_pronunciations};

    #[test]
    fn every_example_word_contains_its_phone() {
        for phone in Phone::ALL {
            let primary_pronunciation =
                &look_up_pronunciations(StressedPhone::from(phone).get_example_word(), Accent::American)[0];
            assert!(
                primary_pronunciation.iter().any(|stressed_phone| stressed_phone.phone == phone),
                "{phone}"
            );
        }
    }

    #[test]
    fn respellings_are_unique() {
        assert!(Phone::ALL.map(|phone| Notation::Respelling.get_symbol(phone)).iter().all_unique());
    }
}
