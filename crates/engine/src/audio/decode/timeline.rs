//! Collects decoded audio at [`SAMPLE_RATE`], so that memory does not depend on the file's rate.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::{DecodeError, check_duration};
use crate::audio::{
    Audio, Channel, Damage, Decoded, Resampler, SAMPLE_RATE, crosstalk::Spectrogram, wav::quantize_sample,
};

const SUPPORTED_SAMPLE_RATES: RangeInclusive<u32> = 4_000..=384_000;
const MAX_CHANNELS: usize = 8;
/// Speech is usually on the first two of a surround recording's channels, or on the third, its centre.
const FRONT_CHANNEL_COUNT: usize = 3;
/// An edit that removes no more than this from either end only hides the encoder's delay and padding.
const MAX_ENCODER_PADDING_FRAMES: f64 = 3072.0;

#[derive(Default)]
pub struct Timeline {
    rate: u32,
    resamplers: Vec<Resampler>,
    channels: Vec<Vec<f32>>,
    /// Ranges of samples.
    gaps: Vec<Range<usize>>,
    /// Seconds lost since the last sample. They become a gap if audio follows, and a truncation if none does.
    pending_loss: Option<f64>,
    first_error: Option<DecodeError>,
}

fn to_sample_count(seconds: f64) -> usize {
    (seconds * f64::from(SAMPLE_RATE)).round() as usize
}

fn to_seconds(sample_count: usize) -> f64 {
    sample_count as f64 / f64::from(SAMPLE_RATE)
}

impl Timeline {
    fn len(&self) -> usize {
        self.channels.first().map_or(0, Vec::len)
    }

    /// `seconds` is zero when the length of the loss is unknown.
    pub fn mark_lost(&mut self, seconds: f64) {
        *self.pending_loss.get_or_insert(0.0) += seconds;
    }

    /// The first error is reported if the file yields no audio at all.
    pub fn record_error(&mut self, error: DecodeError) {
        self.first_error.get_or_insert(error);
    }

    pub fn push(&mut self, planes: &mut [Vec<f32>], rate: u32) -> Result<(), DecodeError> {
        if !SUPPORTED_SAMPLE_RATES.contains(&rate) || planes.is_empty() {
            return Err(DecodeError::Unsupported(format!("{} channels at {rate} Hz", planes.len())));
        }
        let channel_count = planes.len().min(MAX_CHANNELS);
        if rate != self.rate || channel_count > self.resamplers.len() || self.pending_loss.is_some() {
            self.flush();
            // When stereo follows mono, the mono part belongs to every channel.
            while self.channels.len() < channel_count {
                self.channels.push(self.channels.first().cloned().unwrap_or_default());
            }
            if let Some(seconds) = self.pending_loss.take() {
                check_duration(to_seconds(self.len()) + seconds)?;
                let gap = self.len()..self.len() + to_sample_count(seconds);
                self.channels.iter_mut().for_each(|samples| samples.resize(gap.end, 0.0));
                self.gaps.push(gap);
            }
            self.rate = rate;
            self.resamplers = self.channels.iter().map(|_| Resampler::new(rate, SAMPLE_RATE)).collect();
        }
        planes.iter_mut().flatten().filter(|sample| !sample.is_finite()).for_each(|sample| *sample = 0.0);
        for (resampler, samples, plane) in
            itertools::izip!(&mut self.resamplers, &mut self.channels, planes.iter().cycle())
        {
            resampler.push(plane, samples);
        }
        check_duration(to_seconds(self.len()))
    }

    /// Appends the audio and the losses of the next concatenated file.
    pub fn append(&mut self, mut next: Timeline) -> Result<(), DecodeError> {
        if self.len() == 0 && self.pending_loss.is_none() {
            *self = next;
            return Ok(());
        }
        self.push(&mut next.channels, SAMPLE_RATE)?;
        let offset = self.len() - next.len();
        self.gaps.extend(next.gaps.iter().map(|gap| gap.start + offset..gap.end + offset));
        self.pending_loss = next.pending_loss;
        Ok(())
    }

    fn flush(&mut self) {
        for (resampler, samples) in self.resamplers.drain(..).zip(&mut self.channels) {
            resampler.finish(samples);
        }
    }

    /// Keeps only `edits`, which are ranges of seconds in playing order.
    pub fn apply_edits(&mut self, edits: &[Range<f64>]) -> Result<(), DecodeError> {
        self.flush();
        let (length, padding) = (self.len(), MAX_ENCODER_PADDING_FRAMES / f64::from(self.rate));
        if matches!(edits, [edit] if edit.start <= padding && edit.end >= to_seconds(length) - padding) {
            return Ok(());
        }
        let is_end_played = edits.iter().any(|edit| edit.end > to_seconds(length));
        self.pending_loss.take_if(|_| !is_end_played);
        let to_index = |seconds| to_sample_count(seconds).min(length);
        let edits = edits.iter().map(|edit| to_index(edit.start)..to_index(edit.end)).collect_vec();
        check_duration(to_seconds(edits.iter().map(Range::len).sum()))?;
        for samples in &mut self.channels {
            *samples = edits.iter().flat_map(|edit| &samples[edit.clone()]).copied().collect();
        }
        let (gaps, mut offset) = (std::mem::take(&mut self.gaps), 0);
        for edit in edits {
            let relocate = |index: usize| index.clamp(edit.start, edit.end) - edit.start + offset;
            let played = gaps.iter().filter(|gap| gap.start < edit.end && gap.end > edit.start);
            self.gaps.extend(played.map(|gap| relocate(gap.start)..relocate(gap.end)));
            offset += edit.len();
        }
        Ok(())
    }

    pub fn require_audio(mut self) -> Result<Self, DecodeError> {
        self.flush();
        if self.len() == 0 { Err(self.first_error.unwrap_or(DecodeError::NoSound)) } else { Ok(self) }
    }

    /// Channels are never mixed: a mix would cancel an inverted channel and take in a dead one's hiss.
    pub fn into_decoded(self, requested: Option<usize>) -> Result<Decoded, DecodeError> {
        let channel_count = self.channels.len();
        let requested = requested.filter(|_| channel_count > 1);
        if let Some(number) = requested.filter(|number| !(1..=channel_count).contains(number)) {
            return Err(DecodeError::NoSuchChannel { number, channel_count });
        }
        let channels = (self.channels.into_iter().zip(1..))
            .filter(|&(_, number)| requested.is_none_or(|requested| requested == number))
            .map(|(mut samples, number)| {
                remove_dc_offset(&mut samples);
                let energy: f64 = samples.iter().map(|&sample| f64::from(sample).powi(2)).sum();
                (
                    number > FRONT_CHANNEL_COUNT,
                    energy,
                    Channel { number, audio: quantize_samples(samples).into() },
                )
            })
            .sorted_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)))
            .map(|(.., channel)| channel)
            .dedup_by(|a, b| a.audio == b.audio);
        let gaps = self.gaps.iter().map(|gap| to_seconds(gap.start) as f32..to_seconds(gap.end) as f32);
        let damage = Damage { gaps: gaps.collect(), is_truncated: self.pending_loss.is_some() };
        Ok(Decoded { channels: drop_redundant_channels(channels.collect()), damage })
    }
}

/// Keeps each channel that has a sound source which no earlier channel has.
fn drop_redundant_channels(mut channels: Vec<Channel>) -> Vec<Channel> {
    let mut distinct_channels: Vec<Spectrogram> = Vec::new();
    if channels.len() > 1 {
        channels.retain(|channel| {
            let spectrogram = Spectrogram::new(&channel.audio.samples);
            let is_distinct = distinct_channels.iter().all(|other| spectrogram.has_source_absent_from(other));
            distinct_channels.extend(is_distinct.then_some(spectrogram));
            is_distinct
        });
    }
    channels
}

fn quantize_samples(mut samples: Vec<f32>) -> Audio {
    // Some programs write floats on the scale of integers.
    let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
    let gain = if peak > 2.0 { 1.0 / peak } else { 1.0 };
    // Recordings are saved with 16 bits. Rounding here gives a saved one the same scores as its file.
    samples.iter_mut().for_each(|sample| *sample = quantize_sample(*sample * gain));
    Audio { samples }
}

fn remove_dc_offset(samples: &mut [f32]) {
    // Below this a file is left alone, so that a saved recording comes back as it was.
    const MIN_DC_OFFSET: f32 = 1e-3;
    let mean = (samples.iter().map(|&sample| f64::from(sample)).sum::<f64>() / samples.len() as f64) as f32;
    if mean.abs() > MIN_DC_OFFSET {
        samples.iter_mut().for_each(|sample| *sample -= mean);
    }
}
