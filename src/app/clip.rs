//! Audio clips for playback.

use std::ops::Range;

use accentor_engine::audio::{Audio, SAMPLE_RATE};

use super::job::BoxError;

/// Gain-normalised audio that is ready to play.
pub struct Clip {
    pub samples: Vec<f32>,
    /// The clip's time range in the displayed recording, if it was cut from that recording.
    pub seconds: Option<Range<f32>>,
}

impl Clip {
    /// Copies the range `seconds` of `audio`, or all of it, and peak-normalises it so that a quiet learner
    /// is as loud as the model.
    pub fn new(audio: &Audio, seconds: Option<Range<f32>>) -> Self {
        let seconds = seconds.unwrap_or(0.0..audio.duration_seconds());
        let to_sample_index =
            |time: f32| ((time * SAMPLE_RATE as f32).round() as usize).min(audio.samples.len());
        let segment =
            &audio.samples[to_sample_index(seconds.start)..to_sample_index(seconds.end.max(seconds.start))];
        let peak = audio.samples.iter().fold(0.0_f32, |peak, sample| peak.max(sample.abs()));
        let gain = (0.7 / peak).min(10.0);
        Clip { samples: segment.iter().map(|sample| sample * gain).collect(), seconds: None }
    }

    /// Like [`Clip::new`], but the clip also drives the playhead.
    pub fn from_recording(audio: &Audio, seconds: Option<Range<f32>>) -> Self {
        let playhead_range = seconds
            .clone()
            .map_or(0.0..audio.duration_seconds(), |seconds| seconds.start.max(0.0)..seconds.end);
        Clip { seconds: Some(playhead_range), ..Clip::new(audio, seconds) }
    }
}

/// Enqueues the next clip. Fails once playback has stopped.
pub type ClipSink<'a> = &'a dyn Fn(Clip) -> Result<(), BoxError>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_range_is_clamped_to_recording() {
        let audio = Audio { samples: vec![0.35; 16_000] };
        assert_eq!(Clip::new(&audio, Some(-0.5..0.25)).samples, [0.7; 4_000]);
        assert_eq!(Clip::new(&audio, Some(0.75..3.0)).samples.len(), 4_000);
        assert!(Clip::new(&audio, Some(2.0..3.0)).samples.is_empty());
    }
}
