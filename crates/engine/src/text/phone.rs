//! The 39 ARPAbet phones of American English.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Vowel, or a consonant's manner of articulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PhoneClass {
    Vowel,
    Stop,
    Affricate,
    Fricative,
    Nasal,
    Approximant,
}

impl PhoneClass {
    pub const COUNT: usize = PhoneClass::Approximant as usize + 1;
}

macro_rules! phones {
    ($($class:ident: $($name:ident $ipa:literal),+;)+) => {
        /// Ordered by class. Trained models index phones in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Phone { $($($name),+),+ }

        impl Phone {
            pub const ALL: [Phone; Phone::COUNT] = [$($(Phone::$name),+),+];

            pub fn arpabet(self) -> &'static str {
                match self { $($(Phone::$name => stringify!($name)),+),+ }
            }

            pub fn ipa(self) -> &'static str {
                match self { $($(Phone::$name => $ipa),+),+ }
            }

            pub fn class(self) -> PhoneClass {
                match self { $($(Phone::$name)|+ => PhoneClass::$class),+ }
            }
        }
    };
}

phones! {
    Vowel: IY "iː", IH "ɪ", EH "ɛ", AE "æ", AA "ɑ", AO "ɔ", UH "ʊ", UW "uː", AH "ʌ", ER "ɝ",
        EY "eɪ", AY "aɪ", OY "ɔɪ", OW "oʊ", AW "aʊ";
    Stop: P "p", B "b", T "t", D "d", K "k", G "ɡ";
    Affricate: CH "tʃ", JH "dʒ";
    Fricative: F "f", V "v", TH "θ", DH "ð", S "s", Z "z", SH "ʃ", ZH "ʒ", HH "h";
    Nasal: M "m", N "n", NG "ŋ";
    Approximant: L "l", R "ɹ", W "w", Y "j";
}

impl Phone {
    pub const COUNT: usize = 39;

    /// The position in [`Phone::ALL`].
    pub fn index(self) -> usize {
        self as usize
    }

    pub fn is_voiced(self) -> bool {
        use Phone::*;
        !matches!(self, P | T | K | CH | F | TH | S | SH | HH)
    }

    pub fn is_vowel(self) -> bool {
        self.class() == PhoneClass::Vowel
    }
}

impl fmt::Display for Phone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.arpabet())
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("\"{0}\" is not an ARPAbet phone")]
pub struct UnknownPhone(pub String);

impl FromStr for Phone {
    type Err = UnknownPhone;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Phone::ALL.into_iter().find(|phone| phone.arpabet().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownPhone(name.to_owned()))
    }
}

/// Lexical stress: the ARPAbet digits 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stress {
    Unstressed,
    Primary,
    Secondary,
}

/// A phone with its lexical stress, which is `None` for consonants and for vowels written without a digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StressedPhone {
    pub phone: Phone,
    pub stress: Option<Stress>,
}

impl StressedPhone {
    pub fn ipa(self) -> &'static str {
        match (self.phone, self.stress) {
            (Phone::AH, Some(Stress::Unstressed)) => "ə",
            (Phone::ER, Some(Stress::Unstressed)) => "ɚ",
            (phone, _) => phone.ipa(),
        }
    }
}

impl From<Phone> for StressedPhone {
    fn from(phone: Phone) -> Self {
        StressedPhone { phone, stress: None }
    }
}

impl FromStr for StressedPhone {
    type Err = UnknownPhone;

    fn from_str(symbol: &str) -> Result<Self, Self::Err> {
        let digits = [('0', Stress::Unstressed), ('1', Stress::Primary), ('2', Stress::Secondary)];
        let (name, stress) = digits
            .into_iter()
            .find_map(|(digit, stress)| Some((symbol.strip_suffix(digit)?, Some(stress))))
            .unwrap_or((symbol, None));
        let phone: Phone = name.parse().map_err(|_| UnknownPhone(symbol.to_owned()))?;
        Ok(StressedPhone { phone, stress: stress.filter(|_| phone.is_vowel()) })
    }
}

impl fmt::Display for StressedPhone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = match self.stress {
            None => "",
            Some(Stress::Unstressed) => "0",
            Some(Stress::Primary) => "1",
            Some(Stress::Secondary) => "2",
        };
        write!(f, "{}{digit}", self.phone)
    }
}

/// The phone sequence of one word.
pub type Pronunciation = Vec<StressedPhone>;

/// Parses space-separated ARPAbet phones, such as `R EH1 D`.
pub fn parse_pronunciation(arpabet: &str) -> Result<Pronunciation, UnknownPhone> {
    arpabet.split_whitespace().map(str::parse).collect()
}
