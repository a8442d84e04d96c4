//! TTS utterances with injected errors. The encoder is biased towards real words, so altered transcripts
//! alone would not train the models to detect a non-word such as "birsday".

use std::sync::OnceLock;

use accentor_engine::{
    acoustic::UtteranceFeatures,
    audio::Audio,
    setup::Progress,
    text::{Pronunciation, Transcript},
    tts::{LengthScale, Speaker, Synthesizer},
};
use anyhow::Result;
use rand::prelude::*;

use super::{
    Workspace,
    augmentation::sample_channels,
    channel::{Channel, apply_channels, perturb_speed},
    corpora::Utterance,
    error_injection::{FixedSide, Mispronunciation, apply_mispronunciations, set_pronunciation},
    stable_hash::format_cache_key,
};

const MAX_WORDS: usize = 11;
/// Learners also practise single words, which the corpora lack.
const SINGLE_WORD_PROBABILITY: f64 = 0.3;

/// A synthesizer that is loaded on the first cache miss.
pub struct LazySynthesizer {
    speaker: Speaker,
    /// One per thread, as a synthesizer handles one request at a time.
    synthesizers: Vec<OnceLock<Synthesizer>>,
}

impl LazySynthesizer {
    pub fn new(speaker: Speaker) -> Self {
        LazySynthesizer {
            speaker,
            synthesizers: (0..rayon::current_num_threads()).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn synthesize(&self, words: &[Pronunciation], length_scale: LengthScale) -> Result<Audio> {
        let synthesizer = &self.synthesizers[rayon::current_thread_index().unwrap_or(0)];
        if synthesizer.get().is_none() {
            synthesizer.set(Synthesizer::load_speaker(self.speaker, 1, &Progress::default())?).ok();
        }
        Ok(synthesizer.wait().synthesize_words(words, length_scale)?)
    }
}

pub struct SyntheticUtterance {
    /// The transcript, restricted to each word's default pronunciation.
    pub canonical: Transcript,
    /// One entry per token.
    pub mispronunciations: Vec<Option<Mispronunciation>>,
    speed_percent: u32,
    channels: Vec<Channel>,
}

impl SyntheticUtterance {
    /// The first `MAX_WORDS` words of `utterance`'s text, with no injected errors.
    pub fn without_errors(utterance: &Utterance) -> Result<Self> {
        let text = utterance.text.split_whitespace().take(MAX_WORDS).collect::<Vec<_>>().join(" ");
        let mut canonical = Utterance { text, ..utterance.clone() }.parse_transcript()?;
        for token in 0..canonical.tokens.len() {
            let words = &canonical.tokens[token].spoken_forms[0];
            let default_pronunciation: Pronunciation =
                words.iter().flat_map(|word| word.pronunciations[0].clone()).collect();
            set_pronunciation(&mut canonical, token, &default_pronunciation);
        }
        Ok(SyntheticUtterance {
            mispronunciations: vec![None; canonical.tokens.len()],
            canonical,
            speed_percent: 100,
            channels: Vec::new(),
        })
    }

    /// Injects errors into about half of the words, and shifts the pitch and formants at random.
    pub fn for_training(utterance: &Utterance, workspace: &Workspace) -> Result<Self> {
        let rng = &mut workspace.create_rng(("synthetic", &utterance.id));
        let words = utterance.text.split_whitespace().filter(|word| word.len() > 2);
        let word = words.choose(rng).filter(|_| rng.random_bool(SINGLE_WORD_PROBABILITY));
        let text = word.unwrap_or(&utterance.text).to_owned();
        let error_free = SyntheticUtterance::without_errors(&Utterance { text, ..utterance.clone() })?;
        let mut sample_mispronunciation = |word: &Pronunciation| match rng.random_range(0..100) {
            0..15 => Mispronunciation::sample_stress_shift(word, rng),
            15..70 if word.len() > 2 => Mispronunciation::sample(word, FixedSide::Canonical, rng),
            15..35 => Mispronunciation::sample(word, FixedSide::Canonical, rng),
            _ => None,
        };
        Ok(SyntheticUtterance {
            mispronunciations: error_free
                .canonical
                .iter_primary_words()
                .map(|word| sample_mispronunciation(&word.pronunciations[0]))
                .collect(),
            speed_percent: 5 * rng.random_range(15..24),
            channels: sample_channels([0.2, 0.25, 0.15, 0.0], rng),
            canonical: error_free.canonical,
        })
    }

    pub fn to_spoken_transcript(&self) -> Transcript {
        apply_mispronunciations(&self.canonical, &self.mispronunciations)
    }

    pub fn extract_features(
        &self,
        synthesizer: &LazySynthesizer,
        workspace: &Workspace,
    ) -> Result<UtteranceFeatures> {
        let words: Vec<Pronunciation> = self
            .to_spoken_transcript()
            .iter_primary_words()
            .map(|word| word.pronunciations[0].clone())
            .collect();
        let cache_key =
            format_cache_key(synthesizer.speaker.name(), (&words, self.speed_percent, &self.channels));
        let rng = &mut workspace.create_rng(&cache_key);
        workspace.load_or_extract_features(&cache_key, || {
            // The length scale cancels the duration change of speed perturbation, which leaves the pitch
            // and formant shift.
            let audio = synthesizer
                .synthesize(&words, LengthScale(LengthScale::NORMAL.0 * self.speed_percent as f32 / 100.0))?;
            apply_channels(&self.channels, perturb_speed(&audio.samples, self.speed_percent), rng)
        })
    }
}
