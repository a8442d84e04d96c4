//! Splicing augmentation: makes non-words from native recordings by deleting a phone segment, or by
//! substituting or inserting one from the same speaker.
//!
//! The encoder is biased towards real words. TTS can also produce a non-word such as "birsday", but in only
//! one voice.

mod bank;

use std::ops::Range;

use anyhow::Result;
use rand::prelude::*;

pub use self::bank::SegmentBank;
use accentor_engine::{
    acoustic::UtteranceFeatures,
    text::{Pronunciation, Transcript},
};

use self::bank::{AudioClip, MIN_DONOR_SAMPLES, PhoneSegment};
use super::{
    Workspace,
    augmentation::sample_channels,
    channel::{apply_channels, perturb_speed},
    corpora::Utterance,
    error_injection::{FixedSide, InjectedError, Mispronunciation, set_pronunciation},
};

const MAX_HOST_WORDS: usize = 24;
const ERROR_PROBABILITY: f64 = 0.5;
/// Control words are spliced with the same phone, so that a splice artefact does not predict an error.
const CONTROL_PROBABILITY: f64 = 0.25;
const CROSSFADE_SAMPLES: usize = 96;

/// The host's sample range to remove, and the clip that replaces it.
type SpliceEdit<'a> = (Range<usize>, Option<AudioClip<'a>>);

pub struct SplicedUtterance<'a> {
    /// The host's transcript, with the pronunciations that its speaker used.
    pub canonical: Transcript,
    /// One entry per token.
    pub mispronunciations: Vec<Option<Mispronunciation>>,
    host: &'a Utterance,
    cache_key: String,
    /// Sorted by sample offset.
    edits: Vec<SpliceEdit<'a>>,
}

impl<'a> SegmentBank<'a> {
    /// Makes `version_count` spliced versions of each host that has at most `MAX_HOST_WORDS` words.
    pub fn splice_utterances(
        &self,
        hosts: impl Iterator<Item = &'a Utterance>,
        version_count: usize,
        workspace: &Workspace,
    ) -> Result<Vec<SplicedUtterance<'a>>> {
        let hosts = hosts.filter(|host| (1..=MAX_HOST_WORDS).contains(&self.get_word_segments(host).len()));
        itertools::iproduct!(hosts, 0..version_count)
            .map(|(host, version)| self.splice_utterance(host, version, workspace))
            .collect()
    }

    fn splice_utterance(
        &self,
        host: &'a Utterance,
        version: usize,
        workspace: &Workspace,
    ) -> Result<SplicedUtterance<'a>> {
        let cache_key = format!("{}.splice{version}", host.id);
        let rng = &mut workspace.create_rng(&cache_key);
        let (mut canonical, mut mispronunciations, mut edits) =
            (host.parse_transcript()?, Vec::new(), Vec::new());
        for (token_index, segments) in self.get_word_segments(host).iter().enumerate() {
            let word: Pronunciation = segments.iter().map(|segment| segment.stressed_phone).collect();
            set_pronunciation(&mut canonical, token_index, &word);
            let has_error =
                rng.random_bool(if word.len() > 2 { ERROR_PROBABILITY } else { ERROR_PROBABILITY / 3.0 });
            let mispronunciation =
                Mispronunciation::sample(&word, FixedSide::Canonical, rng).filter(|_| has_error);
            let edit = mispronunciation
                .as_ref()
                .and_then(|mispronunciation| self.plan_edit(host, segments, mispronunciation, rng));
            mispronunciations.push(mispronunciation.filter(|_| edit.is_some()));
            edits.extend(edit.or_else(|| {
                let control = segments.choose(rng).filter(|_| rng.random_bool(CONTROL_PROBABILITY))?;
                Some((control.samples.clone(), Some(self.find_donor(host, control, rng)?)))
            }));
        }
        Ok(SplicedUtterance { canonical, mispronunciations, host, cache_key, edits })
    }

    /// The edit that realises `mispronunciation`, or `None` for a stress shift or if there is no
    /// donor segment.
    fn plan_edit(
        &self,
        host: &'a Utterance,
        word: &[PhoneSegment],
        mispronunciation: &Mispronunciation,
        rng: &mut SmallRng,
    ) -> Option<SpliceEdit<'a>> {
        match mispronunciation.error {
            InjectedError::Substitution { position, .. } => {
                let target = PhoneSegment {
                    stressed_phone: mispronunciation.spoken[position],
                    ..word[position].clone()
                };
                Some((target.samples.clone(), Some(self.find_donor(host, &target, rng)?)))
            }
            InjectedError::Deletion { position } => Some((word[position].samples.clone(), None)),
            InjectedError::Insertion { position } => {
                let splice_offset =
                    word.get(position).map_or(word[word.len() - 1].samples.end, |next| next.samples.start);
                let target = PhoneSegment {
                    stressed_phone: mispronunciation.spoken[position],
                    neighbours: [position.checked_sub(1), Some(position)]
                        .map(|index| Some(word.get(index?)?.stressed_phone.phone)),
                    samples: 0..2 * MIN_DONOR_SAMPLES,
                    is_confident: true,
                };
                Some((splice_offset..splice_offset, Some(self.find_donor(host, &target, rng)?)))
            }
            InjectedError::StressShift { .. } => None,
        }
    }
}

impl SplicedUtterance<'_> {
    pub fn extract_features(&self, workspace: &Workspace) -> Result<UtteranceFeatures> {
        workspace.load_or_extract_features(&self.cache_key, || {
            let rng = &mut workspace.create_rng(("channels", &self.cache_key));
            let speed_percent = [90, 100, 100, 100, 110, 120][rng.random_range(0..6)];
            let channels = sample_channels([0.15, 0.2, 0.2, 0.05], rng);
            apply_channels(&channels, perturb_speed(&self.render_samples()?, speed_percent), rng)
        })
    }

    fn render_samples(&self) -> Result<Vec<f32>> {
        let host = self.host.load_audio()?.samples;
        let (mut output, mut copy_start) = (Vec::new(), 0);
        for (removed, clip) in &self.edits {
            append_with_crossfade(&mut output, &host, copy_start..removed.start);
            if let Some(AudioClip { utterance, samples }) = clip {
                append_with_crossfade(&mut output, &utterance.load_audio()?.samples, samples.clone());
            }
            copy_start = removed.end;
        }
        append_with_crossfade(&mut output, &host, copy_start..host.len());
        Ok(output)
    }
}

/// Appends `source[range]`, crossfading the end of `output` with the samples that precede `range`.
fn append_with_crossfade(output: &mut Vec<f32>, source: &[f32], range: Range<usize>) {
    let end = range.end.min(source.len());
    let start = range.start.min(end);
    let overlap = CROSSFADE_SAMPLES.min(output.len()).min(start);
    let fade_start = output.len() - overlap;
    for (index, (old, new)) in output[fade_start..].iter_mut().zip(&source[start - overlap..]).enumerate() {
        *old += (new - *old) * index as f32 / overlap as f32;
    }
    output.extend(&source[start..end]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossfade_is_smooth_and_preserves_length() {
        let mut output = vec![1.0; 500];
        append_with_crossfade(&mut output, &[-1.0; 900], 300..700);
        assert_eq!(output.len(), 900);
        assert!(output.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.03));
    }
}
