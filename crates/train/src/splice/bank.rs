//! An index of the force-aligned phone segments of the native speech: the hosts and donors for splicing.

use std::{collections::HashMap, ops::Range, path::Path};

use accentor_engine::{
    acoustic::{DensePosteriors, OnnxModel},
    decoder::{AlignedPhone, LexicalModel},
    text::{Phone, Stress, StressedPhone},
};
use anyhow::Result;
use itertools::Itertools;
use rand::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    TrainingDatasets, Workspace, augmentation::AugmentedUtterance, corpora::Utterance, map_with_progress,
    mlp, native::NativeModels,
};

/// A donor segment needs at least this mean phone posterior, and this length in samples.
const MIN_DONOR_POSTERIOR: f32 = 0.7;
pub(super) const MIN_DONOR_SAMPLES: usize = 720;

/// A phone, with its sample range in the unaugmented recording.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PhoneSegment {
    pub stressed_phone: StressedPhone,
    pub neighbours: [Option<Phone>; 2],
    pub samples: Range<usize>,
    pub is_confident: bool,
}

/// Each token's phone segments. Empty if the aligned words do not match the tokens one to one.
type WordSegments = Vec<Vec<PhoneSegment>>;

/// A sample range of an utterance.
pub(super) struct AudioClip<'a> {
    pub utterance: &'a Utterance,
    pub samples: Range<usize>,
}

/// Segments grouped by LibriSpeech chapter, since a chapter has one speaker, room and microphone.
pub struct SegmentBank<'a> {
    chapters: HashMap<&'a Path, Vec<(&'a Utterance, WordSegments)>>,
}

fn get_chapter_directory(utterance: &Utterance) -> &Path {
    utterance.path.parent().expect("a recording path has a parent directory")
}

impl<'a> SegmentBank<'a> {
    pub fn new(workspace: &Workspace, datasets: &'a TrainingDatasets, native: &NativeModels) -> Result<Self> {
        let natives: Vec<_> = datasets.natives_for_mlps.iter().chain(&datasets.natives_for_scoring).collect();
        let words = workspace.load_or_compute("segments", || {
            let mlp = mlp::load_as_onnx(&native.mlp, native.kl_hmm.senone_count())?;
            map_with_progress("Natives' phones", &natives, |utterance| {
                segment_utterance(utterance, workspace, &mlp, &native.kl_hmm)
            })
        })?;
        let chapters = natives
            .into_iter()
            .zip(words)
            .into_group_map_by(|(utterance, _)| get_chapter_directory(utterance));
        Ok(SegmentBank { chapters })
    }

    pub(super) fn get_word_segments(&self, host: &'a Utterance) -> &WordSegments {
        let mut chapter = self.chapters[get_chapter_directory(host)].iter();
        &chapter
            .find(|(other, _)| other.id == host.id)
            .expect("the segment bank contains every native utterance")
            .1
    }

    /// Unit selection: the confident segment of `target`'s phone, from another utterance of the chapter,
    /// that best matches its context, stress and duration.
    pub(super) fn find_donor(
        &self,
        host: &'a Utterance,
        target: &PhoneSegment,
        rng: &mut SmallRng,
    ) -> Option<AudioClip<'a>> {
        let is_unstressed =
            |segment: &PhoneSegment| segment.stressed_phone.stress == Some(Stress::Unstressed);
        let context_similarity = |pair: (Option<Phone>, Option<Phone>)| match pair {
            (a, b) if a == b => 3.0,
            (Some(a), Some(b)) if a.is_confusable_with(b) => 2.0,
            (Some(a), Some(b)) if a.is_vowel() == b.is_vowel() => 1.2,
            _ => 0.0,
        };
        let others =
            self.chapters[get_chapter_directory(host)].iter().filter(|(other, _)| other.id != host.id);
        let (utterance, segment, _) = others
            .flat_map(|(other, words)| words.iter().flatten().map(move |segment| (*other, segment)))
            .filter(|(_, segment)| {
                segment.stressed_phone.phone == target.stressed_phone.phone && segment.is_confident
            })
            .filter(|(_, segment)| segment.samples.len() >= MIN_DONOR_SAMPLES)
            .map(|(utterance, segment)| {
                let context: f32 =
                    segment.neighbours.into_iter().zip(target.neighbours).map(context_similarity).sum();
                let duration_mismatch =
                    (segment.samples.len() as f32 / target.samples.len() as f32).ln().abs();
                let score = context - 2.0 * duration_mismatch
                    + f32::from(is_unstressed(segment) == is_unstressed(target));
                (utterance, segment, score + rng.random::<f32>())
            })
            .max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some(AudioClip { utterance, samples: segment.samples.clone() })
    }
}

fn segment_utterance(
    utterance: &Utterance,
    workspace: &Workspace,
    mlp: &OnnxModel,
    kl_hmm: &LexicalModel,
) -> Result<WordSegments> {
    let (augmented, transcript) =
        (AugmentedUtterance::for_native(utterance, workspace), utterance.parse_transcript()?);
    let features = augmented.extract_features(workspace)?;
    let posteriors = DensePosteriors::infer(mlp, kl_hmm.senone_count(), &features)?;
    let alignment = kl_hmm.align(&transcript, &posteriors.to_sparse(), None);
    if !alignment.read_words().map(|word| word.id.token).eq(0..transcript.tokens.len()) {
        return Ok(WordSegments::new());
    }
    let to_segment = |phone: &AlignedPhone| {
        let phone_posterior = |frame| {
            kl_hmm.compute_unit_posteriors(posteriors.get_frame(frame))[phone.stressed_phone.phone.index()]
        };
        PhoneSegment {
            stressed_phone: phone.stressed_phone,
            neighbours: [phone.triphone.left, phone.triphone.right],
            samples: augmented.to_original_samples(features.get_time_range(&phone.frames())),
            is_confident: phone.frames().map(phone_posterior).sum::<f32>()
                > MIN_DONOR_POSTERIOR * phone.frames().len() as f32,
        }
    };
    Ok(alignment.read_words().map(|word| word.phones.iter().map(to_segment).collect()).collect())
}
