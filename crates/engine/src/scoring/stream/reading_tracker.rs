//! Decides when to encode and when to assess a reading that is still being recorded.
//!
//! Silence alone cannot distinguish the end of a reading from a slow reader who is working out the next word.
//! So at each pause the speech so far is assessed (a check): if it reaches the last word, the endpointer
//! needs only a short silence, and that assessment is the result.

use super::task::TaskKind;
use crate::{
    audio::{Endpointer, InputState},
    scoring::{Assessment, Grade, Strictness, WordStatus},
    text::Transcript,
};

const MIN_CHECK_SILENCE_SECONDS: f32 = 0.5;
/// An apparently incomplete reading is rescored after this much trailing silence, in case it has ended.
const FINAL_CHECK_SILENCE_SECONDS: f32 = 3.5;
/// Lower bound on phone duration. Less speech than this times the phone count cannot cover the transcript.
const MIN_PHONE_SECONDS: f32 = 0.025;
/// Lower bound on the mean phone duration of a last word that was actually spoken.
const MIN_LAST_WORD_PHONE_SECONDS: f32 = 0.06;
/// Interval of incremental encoding. It starts after three intervals, since a single sentence gains nothing.
const ENCODE_INTERVAL_SECONDS: f32 = 4.0;
/// Lets the check at the end of a passage start while the previous pause's check is still running.
const MAX_CONCURRENT_CHECKS: usize = 2;

pub(super) struct ReadingTracker {
    next_encode_seconds: f32,
    /// The speech duration when the latest check started.
    checked_speech_seconds: f32,
    /// With less speech than this, a check cannot find the reading finished.
    min_speech_seconds: f32,
    is_final_check: bool,
    /// Whether the latest check gave the result, unless more speech follows.
    has_result: bool,
}

impl ReadingTracker {
    pub fn new(transcript: &Transcript) -> Self {
        let phone_count: usize =
            transcript.iter_primary_words().map(|word| word.pronunciations[0].len()).sum();
        ReadingTracker {
            next_encode_seconds: 3.0 * ENCODE_INTERVAL_SECONDS,
            checked_speech_seconds: 0.0,
            min_speech_seconds: phone_count as f32 * MIN_PHONE_SECONDS,
            is_final_check: false,
            has_result: false,
        }
    }

    /// Whether the latest check covers all the speech in `input`.
    pub fn is_checked(&self, input: &InputState) -> bool {
        self.checked_speech_seconds == input.speech_seconds
    }

    /// Returns the task that is due, which the caller must start.
    pub fn schedule_task(&mut self, input: &InputState, running_tasks: &[TaskKind]) -> Option<TaskKind> {
        // A check does the same encoding, and each concurrent task needs its own copy of the networks.
        if input.duration_seconds >= self.next_encode_seconds
            && input.trailing_silence_seconds == 0.0
            && running_tasks.is_empty()
        {
            self.next_encode_seconds = input.duration_seconds + ENCODE_INTERVAL_SECONDS;
            return Some(TaskKind::Encode);
        }
        let is_final = input.trailing_silence_seconds >= FINAL_CHECK_SILENCE_SECONDS;
        let (is_due, max_checks) = if self.is_checked(input) {
            (is_final && !self.is_final_check && !self.has_result && input.speech_seconds > 0.0, 1)
        } else {
            let may_be_finished = input.trailing_silence_seconds >= MIN_CHECK_SILENCE_SECONDS
                && input.speech_seconds >= self.min_speech_seconds;
            (is_final || may_be_finished, MAX_CONCURRENT_CHECKS)
        };
        if !is_due || running_tasks.contains(&TaskKind::Encode) || running_tasks.len() >= max_checks {
            return None;
        }
        (self.checked_speech_seconds, self.is_final_check, self.has_result) =
            (input.speech_seconds, is_final, false);
        Some(TaskKind::Check { speech_seconds: input.speech_seconds })
    }

    /// Takes the `assessment` of the first `speech_seconds` of speech. Returns whether it is the result,
    /// unless more speech follows.
    pub fn accept_check(
        &mut self,
        speech_seconds: f32,
        assessment: &Assessment,
        endpointer: &mut Endpointer,
    ) -> bool {
        self.min_speech_seconds = speech_seconds + count_unread_phones(assessment) as f32 * MIN_PHONE_SECONDS;
        if speech_seconds != self.checked_speech_seconds {
            return false;
        }
        let is_finished = has_reached_last_word(assessment);
        if is_finished {
            endpointer.mark_reading_finished(speech_seconds);
        }
        self.has_result = self.is_final_check || is_finished;
        self.has_result
    }
}

/// Counts the phones after the last word that was read.
fn count_unread_phones(assessment: &Assessment) -> usize {
    let unread = assessment.words.iter().rev().take_while(|word| word.status != WordStatus::Read);
    unread.map(|word| word.phones.len()).sum()
}

/// Whether the last words were actually spoken. Forced alignment can also compress unread words into the end
/// of the speech, where they get short durations and low scores.
fn has_reached_last_word(assessment: &Assessment) -> bool {
    let transcript_words = assessment.words.iter().filter(|word| word.status != WordStatus::Inserted);
    let last_words: Vec<_> = transcript_words.rev().take(2).collect();
    let Some(last) = last_words.first() else { return false };
    let seconds = last.end.zip(last.start).map_or(0.0, |(end, start)| end - start);
    let wrong_count =
        last.phones.iter().filter(|phone| Strictness::Gentle.grade(phone.score) == Grade::Wrong).count();
    last_words.iter().all(|word| word.status == WordStatus::Read)
        && seconds >= MIN_LAST_WORD_PHONE_SECONDS * last.phones.len() as f32
        && 2 * wrong_count < last.phones.len()
}
