//! The speaking rate of synthesized speech.

/// The factor applied to phone durations (Piper's `length_scale`). Higher is slower.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LengthScale(pub f32);

impl LengthScale {
    pub const NORMAL: LengthScale = LengthScale(1.05);
    pub const SLOW: LengthScale = LengthScale(1.6);
}
