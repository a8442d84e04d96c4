//! The data files that are compiled in and that `ACCENTOR_MODELS_DIR` does not replace.
//!
//! Every file here is covered by the model version. The optional origin model is not here: it affects no
//! score, and builds with and without it must give the same version.

macro_rules! embed_files {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $include:ident($path:literal);)+) => {
        $($(#[$doc])* pub static $name: &$type = $include!(concat!("../../../", $path));)+

        pub fn list_files() -> Vec<&'static [u8]> {
            vec![$($name.as_ref()),+]
        }
    };
}

embed_files! {
    TEXT_INDEPENDENT_MODEL: [u8] = include_bytes("models/impression.bin");
    G2P_MODEL: [u8] = include_bytes("models/spelling.bin");
    SPEAKER_GRADE_MODEL: [u8] = include_bytes("models/grade.bin");
    NATIVE_REFERENCE: [u8] = include_bytes("models/reference.bin");
    /// One `word PHONES` entry per line, sorted by the word's bytes, with the most common pronunciation
    /// first.
    CMUDICT: str = include_str("assets/lexicon/cmudict.txt");
    LEXICON_AMENDMENTS: str = include_str("assets/lexicon/amendments.txt");
    BRITISH_AMENDMENTS: str = include_str("assets/lexicon/british.txt");
}
