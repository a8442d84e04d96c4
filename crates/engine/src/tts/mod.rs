//! Text-to-speech (TTS) with Piper. The input is the lexicon's phones, so it speaks the phones that are
//! scored.

mod length_scale;
mod network;
mod phonemes;
mod phrases;
mod speaker;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use serde::Deserialize;

pub use self::{length_scale::LengthScale, speaker::Speaker};
use self::{network::PiperModel, phrases::Phrase};
use crate::{
    acoustic::ModelDefect,
    audio::{Audio, SAMPLE_RATE, resample},
    setup::{self, Progress, SetupError},
    text::{Pronunciation, Transcript},
};

const PEAK_AMPLITUDE: f32 = 0.7;
const LEADING_SILENCE_SECONDS: f32 = 0.06;
const SENTENCE_PAUSE_SECONDS: f32 = 0.25;
/// The pause after a phrase that ends mid-sentence.
const PHRASE_PAUSE_SECONDS: f32 = 0.05;
/// The model was trained on sentences and articulates isolated words poorly, so a single word is synthesized
/// after this carrier phrase ("The word is,"), whose audio is discarded.
const CARRIER_PHRASE: &str = "ðə wˈɜːd ɪz,";

#[derive(Debug, thiserror::Error)]
pub enum TtsError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("The model voice's file {} cannot be read ({cause}). Run `accentor setup` to mend it.", path.display())]
    Damaged { path: PathBuf, cause: ModelDefect },
    #[error("The model voice failed: {0}")]
    Inference(#[from] ort::Error),
}

#[derive(Deserialize)]
struct PiperConfig {
    audio: AudioConfig,
    phoneme_id_map: HashMap<char, [i64; 1]>,
}

#[derive(Deserialize)]
struct AudioConfig {
    sample_rate: u32,
}

/// A deterministic speech synthesizer: the same input and length scale always give the same audio.
pub struct Synthesizer {
    network: Mutex<PiperModel>,
    config: PiperConfig,
}

impl Synthesizer {
    /// Loads the default speaker, downloading it on first use. Loading takes about a second, so do it in
    /// advance.
    pub fn load(progress: &Progress) -> Result<Synthesizer, TtsError> {
        let thread_count = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
        Synthesizer::load_speaker(Speaker::Ljspeech, thread_count, progress)
    }

    #[tracing::instrument(name = "load TTS", skip(speaker, progress))]
    pub fn load_speaker(
        speaker: Speaker,
        thread_count: usize,
        progress: &Progress,
    ) -> Result<Synthesizer, TtsError> {
        let environment = setup::load_runtime(progress)?;
        let [network, config] = speaker.get_files();
        let (network, config) =
            (setup::fetch_file(&network, progress)?, setup::fetch_file(&config, progress)?);
        let config = std::fs::read(&config)
            .and_then(|json| Ok(serde_json::from_slice(&json)?))
            .map_err(|error| TtsError::Damaged { path: config, cause: error.into() })?;
        let network = PiperModel::load(environment, &network, thread_count)
            .map_err(|cause| TtsError::Damaged { path: network, cause })?;
        Ok(Synthesizer { network: Mutex::new(network), config })
    }

    /// Synthesizes `words` as one declarative sentence, with each word's given stress.
    pub fn synthesize_words(
        &self,
        words: &[Pronunciation],
        length_scale: LengthScale,
    ) -> Result<Audio, TtsError> {
        concatenate_audio(
            phrases::split_words(words).iter().map(|phrase| self.synthesize_phrase(phrase, length_scale)),
        )
    }

    /// Synthesizes each word's most common pronunciation, with pauses and intonation from the punctuation.
    pub fn synthesize_transcript(
        &self,
        transcript: &Transcript,
        length_scale: LengthScale,
    ) -> Result<Audio, TtsError> {
        concatenate_audio(self.synthesize_phrases(transcript, length_scale))
    }

    /// Like [`Synthesizer::synthesize_transcript`], but lazily, phrase by phrase, so that playback can start
    /// early.
    pub fn synthesize_phrases(
        &self,
        transcript: &Transcript,
        length_scale: LengthScale,
    ) -> impl Iterator<Item = Result<Audio, TtsError>> {
        phrases::split_transcript(transcript, length_scale)
            .into_iter()
            .map(move |phrase| self.synthesize_phrase(&phrase, length_scale))
    }

    fn synthesize_phrase(&self, phrase: &Phrase, length_scale: LengthScale) -> Result<Audio, TtsError> {
        let symbols = phonemes::phonemize_phrase(phrase);
        // Piper's input is a start symbol, the phoneme symbols and an end symbol.
        let (ids, carrier_length) = match phrase.len() {
            1 => (
                self.encode_symbols(&format!("^{CARRIER_PHRASE} {symbols}$")),
                self.encode_symbols(&format!("^{CARRIER_PHRASE}")).len(),
            ),
            _ => (self.encode_symbols(&format!("^{symbols}$")), 0),
        };
        let speech = self.network.lock().unwrap_or_else(PoisonError::into_inner).synthesize(
            ids,
            carrier_length,
            length_scale,
        )?;
        let speech = resample(&speech, self.config.audio.sample_rate, SAMPLE_RATE);
        let is_mid_sentence = phrase.last().is_some_and(|word| word.punctuation == Some(','));
        let pause = if is_mid_sentence { PHRASE_PAUSE_SECONDS } else { SENTENCE_PAUSE_SECONDS };
        let gain = PEAK_AMPLITUDE / speech.iter().fold(0.01, |peak, sample| sample.abs().max(peak));
        let make_silence = |seconds: f32| std::iter::repeat_n(0.0, (seconds * SAMPLE_RATE as f32) as usize);
        let speech = speech.iter().map(|sample| sample * gain);
        Ok(Audio {
            samples: make_silence(LEADING_SILENCE_SECONDS)
                .chain(speech)
                .chain(make_silence(pause * length_scale.0))
                .collect(),
        })
    }

    /// Converts `symbols` to phoneme IDs, interspersed with the padding symbol as Piper requires.
    fn encode_symbols(&self, symbols: &str) -> Vec<i64> {
        let spaced = itertools::intersperse(symbols.chars(), '_');
        spaced.filter_map(|symbol| self.config.phoneme_id_map.get(&symbol)).flatten().copied().collect()
    }
}

fn concatenate_audio(chunks: impl Iterator<Item = Result<Audio, TtsError>>) -> Result<Audio, TtsError> {
    let mut audio = Audio::default();
    for chunk in chunks {
        audio.samples.extend(chunk?.samples);
    }
    Ok(audio)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{acoustic::pitch::track_pitch, text::parse_pronunciation};

    #[test]
    fn synthesis_is_deterministic_and_slowing_preserves_pitch() {
        let synthesizer = Synthesizer::load(&Progress::default()).unwrap();
        let words = ["HH AE1 P IY0", "B ER1 S D EY2"].map(|word| parse_pronunciation(word).unwrap());
        let (normal, slow) = (
            synthesizer.synthesize_words(&words, LengthScale::NORMAL).unwrap(),
            synthesizer.synthesize_words(&words, LengthScale::SLOW).unwrap(),
        );
        assert!(normal == synthesizer.synthesize_words(&words, LengthScale::NORMAL).unwrap());
        assert!((0.8..2.0).contains(&normal.duration_seconds()), "{}", normal.duration_seconds());
        assert!(slow.duration_seconds() > 1.25 * normal.duration_seconds());
        for audio in [normal, slow] {
            let voiced: Vec<f32> = track_pitch(&audio.samples).into_iter().flatten().collect();
            let mean = voiced.iter().sum::<f32>() / voiced.len() as f32;
            assert!((160.0..280.0).contains(&mean), "{mean} Hz is outside the speaker's F0 range");
        }
        assert_eq!(synthesizer.synthesize_words(&[], LengthScale::NORMAL).unwrap(), Audio::default());
    }
}
