//! The Piper voices (rhasspy/piper-voices), at a pinned revision.

use crate::setup::HubFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Speaker {
    /// The default voice: female, American English.
    Ljspeech,
    /// Male, American English; for synthetic test speech.
    John,
}

impl Speaker {
    /// The voice's name in rhasspy/piper-voices.
    pub fn name(self) -> &'static str {
        match self {
            Speaker::Ljspeech => "ljspeech",
            Speaker::John => "john",
        }
    }

    /// Returns the ONNX model and its JSON configuration.
    pub(super) fn get_files(self) -> [HubFile; 2] {
        let file = |(path, size, sha256)| HubFile {
            description: "the model voice",
            repository: "rhasspy/piper-voices",
            revision: "787e2bde51f316fdd6727dbe37b765f37c766413",
            path,
            byte_range: 0..size,
            sha256,
        };
        let files = match self {
            Speaker::Ljspeech => [
                (
                    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
                    63_531_379,
                    "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
                ),
                (
                    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json",
                    4_972,
                    "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
                ),
            ],
            Speaker::John => [
                (
                    "en/en_US/john/medium/en_US-john-medium.onnx",
                    63_531_379,
                    "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
                ),
                (
                    "en/en_US/john/medium/en_US-john-medium.onnx.json",
                    4_965,
                    "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
                ),
            ],
        };
        files.map(file)
    }
}
