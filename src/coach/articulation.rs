//! Midsagittal positions of the tongue, lips and jaw for each phone.
//!
//! Points are on a square of 200 units, with the face looking left and y running down.

use accentor_engine::text::{
    Phone::{self, *},
    PhoneClass,
};

/// The tongue's upper edge: tip, blade, front, middle, back and root.
pub type TongueContour = [(u8, u8); 6];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LipShape {
    Relaxed,
    Spread,
    /// Protruded, without close rounding.
    Flared,
    Rounded,
    Closed,
    OnTeeth,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArticulatorPose {
    pub tongue: TongueContour,
    pub lips: LipShape,
    /// The jaw's downward offset, in diagram units.
    pub jaw_opening: u8,
}

impl ArticulatorPose {
    /// Whether the tip of the tongue reaches past the teeth.
    pub fn is_tongue_out(&self) -> bool {
        self.tongue[0].0 < 55
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Articulation {
    pub pose: ArticulatorPose,
    /// The final pose of a diphthong.
    pub glide: Option<ArticulatorPose>,
    /// The point of closure or constriction.
    pub constriction: Option<(u8, u8)>,
    pub class: PhoneClass,
    pub is_voiced: bool,
}

const NEUTRAL: TongueContour = [(66, 113), (76, 105), (94, 99), (116, 99), (135, 112), (144, 140)];
const HIGH_FRONT: TongueContour = [(63, 107), (70, 94), (86, 80), (108, 80), (127, 101), (135, 138)];
const HIGH_BACK: TongueContour = [(76, 116), (86, 106), (102, 92), (122, 85), (139, 101), (143, 138)];
const ALVEOLAR: TongueContour = [(59, 89), (68, 87), (86, 96), (112, 99), (133, 111), (142, 140)];
const POSTALVEOLAR: TongueContour = [(64, 99), (71, 87), (86, 81), (108, 87), (130, 106), (140, 139)];
const RETROFLEX: TongueContour = [(80, 85), (86, 90), (98, 101), (118, 98), (139, 113), (151, 141)];
const VELAR: TongueContour = [(70, 115), (82, 105), (100, 86), (122, 77), (138, 94), (142, 136)];

fn get_pose(phone: Phone) -> ArticulatorPose {
    use LipShape::*;
    let (tongue, lips, jaw_opening) = match phone {
        IY => (HIGH_FRONT, Spread, 2),
        Y => (HIGH_FRONT, Relaxed, 2),
        IH => ([(64, 111), (72, 100), (89, 89), (110, 89), (130, 106), (139, 139)], Relaxed, 6),
        EY => ([(65, 114), (73, 103), (89, 93), (110, 92), (129, 108), (138, 140)], Spread, 9),
        EH => ([(66, 118), (75, 108), (91, 100), (112, 99), (132, 113), (142, 141)], Relaxed, 12),
        AE => ([(67, 126), (76, 117), (93, 111), (114, 110), (135, 121), (147, 145)], Spread, 20),
        AA | AY | AW => ([(71, 130), (82, 125), (100, 120), (122, 113), (143, 120), (154, 144)], Relaxed, 22),
        AO | OY => ([(76, 126), (86, 120), (104, 111), (125, 102), (145, 113), (153, 141)], Flared, 16),
        OW => ([(75, 121), (86, 114), (103, 103), (124, 96), (143, 109), (149, 140)], Flared, 11),
        UH => ([(73, 116), (84, 108), (101, 98), (121, 93), (139, 107), (146, 139)], Flared, 6),
        UW => (HIGH_BACK, Rounded, 4),
        W => (HIGH_BACK, Rounded, 2),
        AH | HH => ([(69, 119), (79, 113), (97, 107), (119, 104), (138, 115), (147, 142)], Relaxed, 12),
        ER => (RETROFLEX, Relaxed, 6),
        R => (RETROFLEX, Flared, 4),
        P | B | M => (NEUTRAL, Closed, 2),
        F | V => (NEUTRAL, OnTeeth, 3),
        TH | DH => ([(43, 109), (58, 105), (84, 100), (112, 100), (133, 112), (141, 140)], Relaxed, 12),
        T | D | N => (ALVEOLAR, Relaxed, 5),
        L => ([(60, 89), (68, 90), (84, 108), (112, 106), (137, 109), (148, 140)], Relaxed, 10),
        S | Z => ([(60, 96), (69, 91), (88, 96), (112, 97), (133, 110), (142, 140)], Spread, 1),
        SH | ZH => (POSTALVEOLAR, Flared, 2),
        CH | JH => ([(63, 92), (70, 81), (86, 80), (108, 87), (130, 106), (140, 139)], Flared, 2),
        K | G | NG => (VELAR, Relaxed, 8),
    };
    ArticulatorPose { tongue, lips, jaw_opening }
}

impl Articulation {
    pub fn for_phone(phone: Phone) -> Self {
        let glide = match phone {
            EY => Some(IY),
            AY | OY => Some(IH),
            OW | AW => Some(UW),
            _ => None,
        };
        let constriction = match phone {
            P | B | M => Some((39, 98)),
            F | V => Some((49, 103)),
            TH | DH => Some((50, 106)),
            T | D | N | L | S | Z => Some((62, 89)),
            SH | ZH | CH | JH => Some((71, 82)),
            K | G | NG => Some((125, 79)),
            _ => None,
        };
        let is_voiced = phone.is_voiced();
        Articulation {
            pose: get_pose(phone),
            glide: glide.map(get_pose),
            constriction,
            class: phone.class(),
            is_voiced,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phone_has_distinct_articulation() {
        for [a, b] in accentor_engine::profile::iter_phone_pairs() {
            assert_ne!(Articulation::for_phone(a), Articulation::for_phone(b), "{a} {b}");
        }
    }
}
