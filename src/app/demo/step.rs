//! The steps of the tour, and their captions.

use super::pipeline::LexicalModelKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TourStep {
    Spectrogram,
    Posteriorgram,
    Path,
    Colours,
    Heatmap,
    Map,
}

impl TourStep {
    pub const ALL: [(TourStep, &str); 6] = [
        (TourStep::Spectrogram, "Sound"),
        (TourStep::Posteriorgram, "Phones"),
        (TourStep::Path, "Path"),
        (TourStep::Colours, "Colours"),
        (TourStep::Heatmap, "Heatmap"),
        (TourStep::Map, "Map"),
    ];

    pub fn offset_by(self, offset: isize) -> Option<TourStep> {
        Some(TourStep::ALL.get((self as usize).checked_add_signed(offset)?)?.0)
    }

    pub fn get_captions(self, model: LexicalModelKind) -> [&'static str; 2] {
        match (self, model) {
            (TourStep::Spectrogram, _) => [
                "This is the voice",
                "A spectrogram: time runs to the right, high notes are at the top, and loud is bright.",
            ],
            (TourStep::Posteriorgram, _) => [
                "Which sound is it?",
                "A posteriorgram: a network trained on native speakers makes a guess, 100 times a second.",
            ],
            (TourStep::Path, LexicalModelKind::Deterministic) => [
                "Line it up with the text",
                "Viterbi finds the best path. Each state expects just one symbol: S = −log z[j].",
            ],
            (TourStep::Path, LexicalModelKind::KlHmm) => [
                "Line it up with the text",
                "Viterbi finds the best path. Each state expects a mix y, learnt from natives: S = KL(z ‖ y).",
            ],
            (TourStep::Path, LexicalModelKind::Instance) => [
                "Line it up with a model reading",
                "Time warping finds the best path. Each y is one frame of the model voice: S = KL(z ‖ y).",
            ],
            (TourStep::Colours, _) => [
                "Every sound gets a colour",
                "A scorer that learnt from expert listeners grades the KL-HMM's evidence.",
            ],
            (TourStep::Map, _) => [
                "A map of accents",
                "A variational autoencoder puts speakers who sound alike close together.",
            ],
            (TourStep::Heatmap, _) => [
                "How far apart are the sounds?",
                "An accent shows in the distances between a speaker's own sounds, whatever the voice.",
            ],
        }
    }
}
