//! Endpointing: the rules that decide when a live recording has ended.

use super::{InputState, MAX_DURATION_MINUTES};

/// The rule that ended a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndpointRule {
    LeadingSilence,
    TrailingSilence,
    FinishedReading,
    MaxDuration,
}

/// The threshold of each [`EndpointRule`]. A recording ends as soon as one is reached.
#[derive(Clone, Copy, Debug)]
pub struct EndpointRules {
    pub max_seconds: f32,
    /// Silence before the first speech.
    pub leading_silence_seconds: f32,
    /// Silence after speech.
    pub trailing_silence_seconds: f32,
}

impl EndpointRules {
    /// Silence after speech that is known to reach the last word of the text.
    const FINISHED_READING_SILENCE_SECONDS: f32 = 1.3;

    /// For reading a text. The trailing silence lets a slow reader work out the next word.
    pub const READING: Self = EndpointRules {
        max_seconds: MAX_DURATION_MINUTES as f32 * 60.0 - 1.0,
        leading_silence_seconds: 12.0,
        trailing_silence_seconds: 6.0,
    };

    /// Without a text, only silence shows that the speaker has finished. The maximum keeps the ASR transcript
    /// short enough for the speaker to check.
    pub const FREE_SPEECH: Self =
        EndpointRules { max_seconds: 90.0, trailing_silence_seconds: 4.0, ..Self::READING };

    /// For one sentence in a noisy venue, where the silence rules may never apply.
    pub const NOISY_SENTENCE: Self = EndpointRules { max_seconds: 20.0, ..Self::READING };
}

/// Applies [`EndpointRules`] to the state of the input.
#[derive(Clone, Copy, Debug)]
pub struct Endpointer {
    rules: EndpointRules,
    /// The [`InputState::speech_seconds`] at which the reading was found to be finished.
    finished_speech_seconds: Option<f32>,
}

impl Default for Endpointer {
    fn default() -> Self {
        Endpointer::new(EndpointRules::READING)
    }
}

impl Endpointer {
    pub fn new(rules: EndpointRules) -> Self {
        Endpointer { rules, finished_speech_seconds: None }
    }

    /// Records that the first `speech_seconds` of speech reach the last word. Further speech cancels this.
    pub fn mark_reading_finished(&mut self, speech_seconds: f32) {
        self.finished_speech_seconds = Some(speech_seconds);
    }

    pub fn detect_endpoint(&self, input: &InputState) -> Option<EndpointRule> {
        let (rule, remaining_seconds) = self.find_next_rule(input);
        (remaining_seconds <= 0.0).then_some(rule)
    }

    /// Returns the rule that applies first if no more speech follows, and the seconds until it does.
    pub fn find_next_rule(&self, input: &InputState) -> (EndpointRule, f32) {
        let (silence_rule, silence_seconds) = if input.speech_seconds == 0.0 {
            (EndpointRule::LeadingSilence, self.rules.leading_silence_seconds)
        } else if self.finished_speech_seconds == Some(input.speech_seconds) {
            (EndpointRule::FinishedReading, EndpointRules::FINISHED_READING_SILENCE_SECONDS)
        } else {
            (EndpointRule::TrailingSilence, self.rules.trailing_silence_seconds)
        };
        std::cmp::min_by(
            (silence_rule, silence_seconds - input.trailing_silence_seconds),
            (EndpointRule::MaxDuration, self.rules.max_seconds - input.duration_seconds),
            |a, b| a.1.total_cmp(&b.1),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::{EndpointRule::*, *};

    fn make_input(speech_seconds: f32, trailing_silence_seconds: f32) -> InputState {
        let duration_seconds = speech_seconds + trailing_silence_seconds;
        InputState { duration_seconds, speech_seconds, trailing_silence_seconds, ..InputState::default() }
    }

    #[test]
    fn leading_silence_ends_a_recording_after_12_seconds() {
        assert_eq!(Endpointer::default().detect_endpoint(&make_input(0.0, 11.9)), None);
        assert_eq!(Endpointer::default().detect_endpoint(&make_input(0.0, 12.0)), Some(LeadingSilence));
    }

    #[test]
    fn trailing_silence_allows_a_hesitation() {
        for (rules, timeout_seconds) in [(EndpointRules::READING, 6.0), (EndpointRules::FREE_SPEECH, 4.0)] {
            let detect = |seconds| Endpointer::new(rules).detect_endpoint(&make_input(2.0, seconds));
            assert_eq!(detect(timeout_seconds - 0.1), None);
            assert_eq!(detect(timeout_seconds), Some(TrailingSilence));
        }
    }

    #[test]
    fn finished_reading_ends_after_a_short_silence() {
        let mut endpointer = Endpointer::default();
        endpointer.mark_reading_finished(2.0);
        assert_eq!(endpointer.detect_endpoint(&make_input(2.0, 1.28)), None);
        assert_eq!(endpointer.detect_endpoint(&make_input(2.0, 1.3)), Some(FinishedReading));
        assert_eq!(endpointer.find_next_rule(&make_input(2.0, 1.0)), (FinishedReading, 1.3 - 1.0));
    }

    #[test]
    fn speech_after_a_finished_reading_restores_the_long_timeout() {
        let mut endpointer = Endpointer::default();
        endpointer.mark_reading_finished(2.0);
        assert_eq!(endpointer.detect_endpoint(&make_input(2.5, 5.9)), None);
        assert_eq!(endpointer.detect_endpoint(&make_input(2.5, 6.0)), Some(TrailingSilence));
    }

    #[test]
    fn max_duration_ends_continuous_speech() {
        for (rules, max_seconds) in [
            (EndpointRules::READING, MAX_DURATION_MINUTES as f32 * 60.0 - 1.0),
            (EndpointRules::FREE_SPEECH, 90.0),
            (EndpointRules::NOISY_SENTENCE, 20.0),
        ] {
            let detect = |seconds| Endpointer::new(rules).detect_endpoint(&make_input(seconds, 0.0));
            assert_eq!(detect(max_seconds - 0.1), None);
            assert_eq!(detect(max_seconds), Some(MaxDuration));
        }
    }
}
