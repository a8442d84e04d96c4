//! The decoder's full result: the channels that hold different audio, and the audio that the file has lost.

use std::{ops::Range, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Audio;

#[derive(Clone, Debug, PartialEq)]
pub struct Decoded {
    /// Never empty, and the loudest is first. A channel that only repeats another is dropped.
    pub channels: Vec<Channel>,
    pub damage: Damage,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// Counted from 1, which is the left channel.
    pub number: usize,
    /// Shared, so that scoring a long file does not copy it.
    pub audio: Arc<Audio>,
}

/// Results, hand-ins and the class store keep this, so the fields are a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Damage {
    /// Ascending ranges of seconds that were lost. Silence fills them, so that later audio keeps its times.
    pub gaps: Vec<Range<f32>>,
    /// Whether audio is missing after the last sample.
    pub is_truncated: bool,
}

impl From<Audio> for Decoded {
    fn from(audio: Audio) -> Self {
        Decoded { channels: vec![Channel { number: 1, audio: audio.into() }], damage: Damage::default() }
    }
}

impl Decoded {
    pub fn loudest(&self) -> &Audio {
        &self.channels[0].audio
    }

    /// The channel `number`, or the loudest if there is no such channel.
    pub fn get_audio(&self, number: Option<usize>) -> &Audio {
        &self.channels[self.find_index(number)].audio
    }

    /// As [`Decoded::get_audio`].
    pub fn into_audio(mut self, number: Option<usize>) -> Audio {
        Arc::unwrap_or_clone(self.channels.swap_remove(self.find_index(number)).audio)
    }

    fn find_index(&self, number: Option<usize>) -> usize {
        self.channels.iter().position(|channel| Some(channel.number) == number).unwrap_or(0)
    }
}

impl Damage {
    pub fn is_empty(&self) -> bool {
        self.gaps.is_empty() && !self.is_truncated
    }

    /// A message for the user, about a recording of `duration_seconds`. None for an intact file.
    pub fn describe(&self, duration_seconds: f32) -> Option<String> {
        let lost_seconds: f32 = self.gaps.iter().map(|gap| gap.end - gap.start).sum();
        let gaps = match &self.gaps[..] {
            [] => None,
            [gap] if lost_seconds < 0.1 => Some(format!("at {:.1} s", gap.start)),
            [gap] => Some(format!("from {:.1} s to {:.1} s", gap.start, gap.end)),
            gaps => Some(format!("in {} places ({lost_seconds:.1} s in all)", gaps.len())),
        };
        let end = self.is_truncated.then(|| format!("after {duration_seconds:.1} s"));
        let locations = gaps.into_iter().chain(end).join(" and ");
        (!self.is_empty()).then(|| format!("The file is damaged: sound is missing {locations}."))
    }
}

/// "channel 1 (left)", "channel 2 (right)", "channel 3".
pub fn format_channel(number: usize) -> String {
    match number {
        1 => "channel 1 (left)".to_owned(),
        2 => "channel 2 (right)".to_owned(),
        _ => format!("channel {number}"),
    }
}
