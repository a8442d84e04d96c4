//! The demo's sentences, and synthesized example readings for venues where no microphone can be used.

use accentor_engine::{
    text::{
        Phone::{self, *},
        Transcript,
    },
    tts::LengthScale,
};

/// Each contains enough phones at least three times to fill a distance heatmap.
pub const DEMO_SENTENCES: [&str; 3] = [
    "Thirty visitors sat in the little red theatre and listened to these three stories.",
    "We will visit the very busy village with three lovely friends this evening.",
    "My brother thinks that the weather will be better in the south at the start of next month.",
];

/// Parameters for a synthesized reading of any sentence.
pub struct DemoExample {
    pub name: &'static str,
    /// `[expected, substituted]` phone pairs.
    substitutions: &'static [[Phone; 2]],
    /// Always differs from the pace of the instance-based model's template, so that the DTW path is not
    /// trivial.
    pub pace: LengthScale,
}

pub const EXAMPLES: [DemoExample; 4] = [
    DemoExample { name: "no mistakes", substitutions: &[], pace: LengthScale(1.3) },
    DemoExample { name: "s and z for th", substitutions: &[[TH, S], [DH, Z]], pace: LengthScale(1.15) },
    DemoExample { name: "l for r, b for v", substitutions: &[[R, L], [V, B]], pace: LengthScale(1.2) },
    DemoExample { name: "ee for i", substitutions: &[[IH, IY]], pace: LengthScale(1.25) },
];

impl DemoExample {
    /// Returns the transcript to synthesize.
    pub fn apply_substitutions(&self, transcript: &Transcript) -> Transcript {
        let mut modified = transcript.clone();
        let words = modified.tokens.iter_mut().flat_map(|token| &mut token.spoken_forms[0]);
        for stressed_phone in words.flat_map(|word| &mut word.pronunciations[0]) {
            let substitution =
                self.substitutions.iter().find(|[expected, _]| *expected == stressed_phone.phone);
            stressed_phone.phone = substitution.map_or(stressed_phone.phone, |[_, substituted]| *substituted);
        }
        modified
    }
}

#[cfg(test)]
mod tests {
    use accentor_engine::{profile::MIN_COUNT_FOR_DISTANCE, text::Accent};
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_sentence_fills_heatmap_and_contains_each_examples_phones() {
        for sentence in DEMO_SENTENCES {
            let transcript = Transcript::parse(sentence, Accent::American).unwrap();
            let phones = transcript.iter_primary_words().flat_map(|word| &word.pronunciations[0]);
            let counts = phones.counts_by(|stressed_phone| stressed_phone.phone).into_values();
            assert!(
                counts.filter(|&count| count >= MIN_COUNT_FOR_DISTANCE as usize).count() >= 9,
                "{sentence}"
            );
            assert!(
                EXAMPLES[1..].iter().all(|example| example.apply_substitutions(&transcript) != transcript),
                "{sentence}"
            );
        }
    }
}
