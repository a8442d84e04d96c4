//! Output column indices of the scorer and the mispronunciation detector.

/// The scorer's outputs per phone. Scores range from 0 to 1; a word or utterance score is the mean of its
/// column over the phones.
pub mod scorer {
    pub const PHONE: usize = 0;
    pub const WORD: usize = 1;
    pub const ACCENT: usize = 2;
    pub const ACCURACY: usize = 3;
    pub const FLUENCY: usize = 4;
    pub const PROSODY: usize = 5;
    /// The logit that a vowel carries its word's primary stress.
    pub const STRESSED: usize = 6;
    pub const OUTPUT_DIM: usize = STRESSED + 1;
}

/// The detector's outputs per phone, all logits.
pub mod detector {
    /// The phone was substituted or deleted.
    pub const ERROR: usize = 0;
    pub const DELETION: usize = 1;
    /// A phone was inserted before it, and after it.
    pub const INSERTION: [usize; 2] = [2, 3];
    pub const OUTPUT_DIM: usize = INSERTION[1] + 1;
}
