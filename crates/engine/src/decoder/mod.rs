//! The HMM decoder: state tying, the KL-HMM lexical model, decoding graph construction, Viterbi beam search
//! for forced alignment, local rescoring for GOP, and DTW.

mod alignment;
mod distances;
pub(crate) mod dtw;
mod graph;
mod kl_hmm;
mod rescoring;
mod state_tying;
mod viterbi;

pub use alignment::{AlignedPhone, AlignedWord, Alignment, AlignmentItem};
pub use distances::PhoneDistances;
pub use graph::{LongJumpPolicy, MiscueCosts, WordId};
pub use kl_hmm::{LexicalModel, LexicalModelKind, ScoredAlignment};
pub(crate) use rescoring::LocalRescorer;
pub use state_tying::{STATES_PER_PHONE, StateTying, Triphone, UNIT_COUNT, Unit, get_unit_index};
