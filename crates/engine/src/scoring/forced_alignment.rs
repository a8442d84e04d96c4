//! Forced alignment with miscue detection (omissions, repetitions, insertions).
//!
//! Miscue costs, in nats, grow with the speaker's distance from native speech, so that an accent is not
//! decoded as a miscue.

use super::{ModelPair, acoustic_models::UtterancePosteriors};
use crate::{
    decoder::{AlignedWord, Alignment, AlignmentItem, LongJumpPolicy, MiscueCosts, WordId},
    stats::mean,
    text::Transcript,
};

/// Base costs, for a speaker within [`BASELINE_DISTANCE`]. An omission is cheap, because the frames of a
/// spoken word are expensive on any other path.
const OMISSION_COST: f32 = 2.0;
const REPETITION_COST: f32 = 45.0;
const INSERTION_COST: f32 = 37.0;
const LONG_JUMP_COST: f32 = 65.0;
const GARBAGE_FRAME_COST: f32 = 4.6;
const INTRA_WORD_PAUSE_COST: f32 = 4.0;
/// The mean phone distance of a clear speaker. Above it a poor match is weaker evidence of a miscue, so
/// each cost grows by its slope per unit of excess distance.
const BASELINE_DISTANCE: f32 = 2.0;
const OMISSION_SLOPE: f32 = 10.0;
/// Steep, or the decoder would align any slowly spoken word as a repetition.
const REPETITION_SLOPE: f32 = 60.0;
const INSERTION_SLOPE: f32 = 12.0;
const LONG_JUMP_SLOPE: f32 = 30.0;
const GARBAGE_FRAME_SLOPE: f32 = 1.2;
/// A longer text is a passage, where a weak reader's slow words always resemble words elsewhere. Long jumps
/// cost more there, backward ones most: a false match needs a jump back, and a skipped line does not.
const MAX_SENTENCE_TOKENS: usize = 30;
const PASSAGE_SKIP_SLOPE: f32 = 70.0;
const PASSAGE_RESTART_SLOPE: f32 = 120.0;
/// Caps on the long jump costs, which determine the beam width and hence the decoding time.
const MAX_SKIP_COST: f32 = 250.0;
const MAX_RESTART_COST: f32 = 400.0;
/// Above this excess distance, long jumps in a passage are allowed only after a pause.
const MAX_FLUENT_EXCESS_DISTANCE: f32 = 0.3;
/// A word whose phones are on average this short and this distant is spurious: aligned, but not spoken.
const SPURIOUS_MAX_FRAMES_PER_PHONE: usize = 5;
const SPURIOUS_MIN_DISTANCE: f32 = 7.0;
const SPURIOUS_DISTANCE_SLOPE: f32 = 0.6;
/// The native model matches learners worse, so its pass offsets and scales the excess distance.
const NATIVE_EXCESS_OFFSET: f32 = 1.0;
const NATIVE_EXCESS_SCALE: f32 = 2.0;
/// The first pass estimates the speaker's mean distance, for which this prefix of a long reading suffices.
const MAX_FIRST_PASS_FRAMES: usize = 2000;

impl UtterancePosteriors<'_> {
    /// Returns the adapted model's alignment; see [`Self::align_with_both_models`].
    pub fn align(&self, transcript: &Transcript) -> Alignment {
        self.align_with_both_models(transcript).adapted
    }

    /// Returns the native and the adapted model's alignments. The first gives the distances and selects the
    /// pronunciation variants. The second, which is more accurate for learners, is constrained to those
    /// variants and gives the times and miscues.
    pub fn align_with_both_models(&self, transcript: &Transcript) -> ModelPair<Alignment> {
        let decode = |transcript, frames, costs| self.lexical_model.align(transcript, frames, Some(costs));
        let compute_excess_distance = |alignment: &Alignment| {
            (mean(alignment.phones().map(|phone| self.compute_phone_distance(phone))) - BASELINE_DISTANCE)
                .max(0.0)
        };
        let frames = &self.native.sparse;
        let mut native = decode(
            transcript,
            &frames[..frames.len().min(MAX_FIRST_PASS_FRAMES)],
            compute_miscue_costs(transcript, NATIVE_EXCESS_OFFSET),
        );
        let mut excess_distance = compute_excess_distance(&native);
        if frames.len() > MAX_FIRST_PASS_FRAMES || native.has_miscues() && excess_distance > 0.0 {
            let costs = compute_miscue_costs(
                transcript,
                NATIVE_EXCESS_OFFSET + NATIVE_EXCESS_SCALE * excess_distance,
            );
            // Most readings of a passage have no long jump, and decoding without them is several times
            // faster.
            let without_long_jumps = (is_passage(transcript) && !native.may_have_long_jump()).then(|| {
                decode(transcript, frames, MiscueCosts { long_jumps: LongJumpPolicy::Nowhere, ..costs })
            });
            native = without_long_jumps
                .filter(|candidate| !candidate.may_have_long_jump())
                .unwrap_or_else(|| decode(transcript, frames, costs));
            excess_distance = compute_excess_distance(&native);
        }
        let mut constrained_transcript = transcript.clone();
        for word in native.read_words() {
            let WordId { token, spoken_form, word: word_index } = word.id;
            constrained_transcript.tokens[token].spoken_forms[spoken_form][word_index].pronunciations =
                vec![word.iter_stressed_phones().collect()];
        }
        let mut costs = compute_miscue_costs(transcript, excess_distance);
        if is_passage(transcript) && !native.may_have_long_jump() {
            costs.long_jumps = LongJumpPolicy::Nowhere;
        }
        let mut alignment = decode(&constrained_transcript, &self.adapted.sparse, costs);
        for item in &mut alignment.items {
            if let AlignmentItem::Read(word) = item
                && self.is_spurious(word, excess_distance)
            {
                *item = AlignmentItem::Omitted(word.id);
            }
        }
        ModelPair { native, adapted: alignment }
    }

    /// Single-phone words are exempt, as they can be this short when spoken.
    fn is_spurious(&self, word: &AlignedWord, excess_distance: f32) -> bool {
        word.phones.len() > 1
            && word.frames().len() <= SPURIOUS_MAX_FRAMES_PER_PHONE * word.phones.len()
            && mean(word.phones.iter().map(|phone| self.compute_phone_distance(phone)))
                > SPURIOUS_MIN_DISTANCE + SPURIOUS_DISTANCE_SLOPE * excess_distance
    }
}

fn is_passage(transcript: &Transcript) -> bool {
    transcript.tokens.len() > MAX_SENTENCE_TOKENS
}

fn compute_miscue_costs(transcript: &Transcript, excess_distance: f32) -> MiscueCosts {
    let is_passage = is_passage(transcript);
    let [skip_slope, restart_slope] =
        if is_passage { [PASSAGE_SKIP_SLOPE, PASSAGE_RESTART_SLOPE] } else { [LONG_JUMP_SLOPE; 2] };
    MiscueCosts {
        omission: OMISSION_COST + OMISSION_SLOPE * excess_distance,
        repetition: REPETITION_COST + REPETITION_SLOPE * excess_distance,
        insertion: INSERTION_COST + INSERTION_SLOPE * excess_distance,
        intra_word_pause: INTRA_WORD_PAUSE_COST,
        long_skip: (LONG_JUMP_COST + skip_slope * excess_distance).min(MAX_SKIP_COST),
        long_restart: (LONG_JUMP_COST + restart_slope * excess_distance).min(MAX_RESTART_COST),
        long_jumps: if is_passage && excess_distance > MAX_FLUENT_EXCESS_DISTANCE {
            LongJumpPolicy::AfterPauses
        } else {
            LongJumpPolicy::Anywhere
        },
        garbage_frame: GARBAGE_FRAME_COST + GARBAGE_FRAME_SLOPE * excess_distance,
    }
}
