//! Offline English pronunciation assessment. The library has no window, sound device or database.
//!
//! Load an [`Assessor`](scoring::Assessor) once, then call [`assess`](scoring::assess) with audio and an
//! [`AssessmentRequest`](scoring::AssessmentRequest) for each recording. The first load downloads ONNX
//! Runtime and the Whisper encoder; [`setup`] is the only module that uses the network. This is
//! `examples/score_file.rs`:
//!
//! ```no_run
#![doc = include_str!("../examples/score_file.rs")]
//! ```
//!
//! # The pipeline
//!
//! ```text
//! samples -> VAD -> log-mel -> Whisper encoder -> native and adapted MLPs -> posteriorgrams --+
//! text -> transcript -> pronunciations (lexicon, G2P) -> decoding graph ----------------------+
//!                                                                                             |
//! Assessment <- scorer, detector <- utterance verification <- phone features <- Viterbi <-----+
//! ```
//!
//! Audio is mono `f32` at 16 kHz, a frame is 10 ms, and costs and distances are in nats. All audio passes
//! through an [`AssessmentStream`](scoring::AssessmentStream): a microphone delivers small chunks until the
//! [`Endpointer`](audio::Endpointer) ends the recording, and a file is one large chunk. Both give the same
//! result. For free speech, ASR supplies the text.
//!
//! | Stage | Module | Source |
//! |---|---|---|
//! | File decoding, resampling | [`audio`] | `audio/decode`, `audio/resample.rs` |
//! | Endpointing | [`audio`] | `audio/endpoint.rs`, `scoring/stream` |
//! | Text normalization, lexicon | [`text`] | `text/parse.rs`, `text/lexicon.rs` |
//! | Grapheme-to-phoneme conversion (G2P) | [`text::g2p`] | `text/g2p` |
//! | Voice activity detection (VAD) | [`acoustic`] | `acoustic/vad.rs` |
//! | Log-mel, encoder and pitch features | [`acoustic`] | `acoustic/features.rs` |
//! | Speech recognition (ASR) | [`acoustic`] | `acoustic/asr`, `scoring/free_speech.rs` |
//! | Senone posteriors | [`scoring::acoustic_models`] | `scoring/acoustic_models.rs` |
//! | Decoder: KL-HMM, graph, Viterbi beam search | [`decoder`] | `decoder/kl_hmm.rs`, `graph.rs`, `viterbi` |
//! | Forced alignment with miscues | [`scoring`] | `scoring/forced_alignment.rs` |
//! | Goodness of pronunciation (GOP) features | [`scoring::phone_features`] | `scoring/gop.rs` |
//! | Scorer and mispronunciation detector | [`scoring`] | `scoring/pronunciation_scorer.rs` |
//! | Speaker profile | [`profile`] | `profile` |
//! | Speech synthesis (TTS) | [`tts`] | `tts` |

pub mod acoustic;
pub mod audio;
pub mod decoder;
pub mod diagnostics;
mod embedded;
pub mod parallel;
pub mod profile;
pub mod scoring;
pub mod setup;
pub mod stats;
pub mod table;
pub mod text;
pub mod text_file;
pub mod tts;
