//! Builds the [`Assessment`] of a reading that passed utterance verification.

use std::ops::Range;

use ndarray::{Array2, s};

use super::{
    Assessment, Grade, PhoneResult, Scores, Status, Strictness, WordResult, WordStatus,
    distances::NativeDistances,
    grading::{
        MIN_DETECTOR_SCORE, compute_error_penalty, compute_phone_score, detect_insertions,
        detect_misplaced_stress, diagnose_phone, is_accepted_variant, scale_score,
    },
    outputs::scorer,
    phone_features::UtterancePhoneFeatures,
};
use crate::{
    acoustic::UtteranceFeatures,
    decoder::{AlignedWord, Alignment, AlignmentItem, WordId},
    stats::mean,
    text::{StressedPhone, Transcript},
};

pub struct AssessmentBuilder<'a> {
    pub features: &'a UtteranceFeatures,
    pub transcript: &'a Transcript,
    pub alignment: &'a Alignment,
    pub phone_features: &'a UtterancePhoneFeatures,
    pub distances: NativeDistances,
    /// The scorer's and the detector's outputs, one row per read phone.
    pub scores: Array2<f32>,
    pub logits: Array2<f32>,
    pub strictness: Strictness,
}

impl AssessmentBuilder<'_> {
    pub fn build(&self) -> Assessment {
        let word_ranges: Vec<Range<usize>> =
            self.phone_features.segments.iter().flat_map(|segment| segment.words.clone()).collect();
        let mut remaining_ranges = word_ranges.iter().cloned();
        let words: Vec<WordResult> = (self.alignment.items.iter())
            .map(|item| match item {
                AlignmentItem::Read(word) => self.build_read_word(
                    word,
                    remaining_ranges.next().expect("the segments contain every read word"),
                ),
                AlignmentItem::Omitted(id) => self.build_omitted_word(*id),
                AlignmentItem::Inserted { frames, repeats } => self.build_inserted_speech(frames, *repeats),
            })
            .collect();
        let expected_word_count = words.iter().filter(|word| word.status != WordStatus::Inserted).count();
        let compute_mean_score = |column| mean(self.scores.column(column).iter().copied());
        let penalty = compute_error_penalty(self.logits.view());
        Assessment {
            status: Status::Scored,
            message: None,
            text: self.transcript.text.clone(),
            seconds: self.features.duration_seconds,
            scores: Some(Scores {
                accent: scale_score(compute_mean_score(scorer::ACCENT) - penalty),
                accuracy: scale_score(compute_mean_score(scorer::ACCURACY) - penalty),
                fluency: scale_score(compute_mean_score(scorer::FLUENCY)),
                prosody: scale_score(compute_mean_score(scorer::PROSODY)),
                completeness: 100.0 * word_ranges.len() as f32 / expected_word_count as f32,
            }),
            native_distance: Some(self.distances.overall),
            words,
            warnings: Vec::new(),
            channel: None,
            damage: Default::default(),
            missing_audio: Vec::new(),
        }
    }

    fn build_read_word(&self, word: &AlignedWord, phone_range: Range<usize>) -> WordResult {
        let (scores, logits) =
            (self.scores.slice(s![phone_range.clone(), ..]), self.logits.slice(s![phone_range.clone(), ..]));
        let phone_features = &self.phone_features.phones[phone_range.clone()];
        let mut phones: Vec<PhoneResult> = itertools::izip!(
            &word.phones,
            &self.distances.words[&word.id],
            phone_features,
            scores.rows(),
            logits.rows()
        )
        .map(|(phone, &distance, phone_features, scores, logits)| {
            let score = compute_phone_score(phone, phone_features, scores, logits);
            let grade = self.strictness.grade(score);
            let Range { start, end } = self.features.get_time_range(&phone.frames());
            PhoneResult {
                start: Some(start),
                end: Some(end),
                score,
                distance: Some(distance),
                grade,
                heard: diagnose_phone(phone.stressed_phone.phone, phone_features, logits)
                    .filter(|_| grade != Grade::Good),
                ..build_omitted_phone(phone.stressed_phone)
            }
        })
        .collect();
        let pronunciation: Vec<StressedPhone> = word.iter_stressed_phones().collect();
        for (position, phone) in phones.iter_mut().enumerate() {
            phone.heard.take_if(|recognized| {
                is_accepted_variant(word.id.get_word(self.transcript), &pronunciation, position, *recognized)
            });
        }
        let insertions = detect_insertions(phone_range, &self.phone_features.phones, self.logits.view());
        let misplaced_stress =
            detect_misplaced_stress(word.id.get_word(self.transcript), &pronunciation, scores);

        // The word score is capped by its worst phone, and by any insertion or stress error.
        let [_, accented_threshold] = Strictness::Normal.thresholds();
        let iter_phone_scores = || phones.iter().map(|phone| phone.score);
        let mut ceiling = (mean(iter_phone_scores()) + iter_phone_scores().fold(100.0, f32::min)) / 2.0;
        if !insertions.is_empty() || misplaced_stress.is_some() {
            ceiling = ceiling.min(accented_threshold - 2.0);
        }
        WordResult {
            status: WordStatus::Read,
            score: Some(scale_score(mean(scores.column(scorer::WORD).iter().copied())).min(ceiling)),
            start: phones[0].start,
            end: phones[phones.len() - 1].end,
            phones,
            added_sounds: insertions,
            misplaced_stress,
            ..self.build_omitted_word(word.id)
        }
    }

    fn build_omitted_word(&self, id: WordId) -> WordResult {
        let word = id.get_word(self.transcript);
        WordResult {
            text: word.text.clone(),
            span: Some(self.transcript.tokens[id.token].span.clone()),
            status: WordStatus::Omitted,
            score: Some(0.0),
            start: None,
            end: None,
            guessed: word.is_oov,
            phones: word.pronunciations[0].iter().copied().map(build_omitted_phone).collect(),
            added_sounds: Vec::new(),
            misplaced_stress: None,
            audio_missing: false,
        }
    }

    fn build_inserted_speech(&self, frames: &Range<usize>, repeats: Option<WordId>) -> WordResult {
        let Range { start, end } = self.features.get_time_range(frames);
        WordResult {
            text: repeats.map(|id| id.get_word(self.transcript).text.clone()).unwrap_or_default(),
            span: None,
            status: WordStatus::Inserted,
            score: None,
            start: Some(start),
            end: Some(end),
            guessed: false,
            phones: Vec::new(),
            added_sounds: Vec::new(),
            misplaced_stress: None,
            audio_missing: false,
        }
    }
}

pub(super) fn build_omitted_phone(stressed_phone: StressedPhone) -> PhoneResult {
    PhoneResult {
        phone: stressed_phone.phone,
        ipa: stressed_phone.ipa().to_owned(),
        stress: stressed_phone.stress,
        start: None,
        end: None,
        score: MIN_DETECTOR_SCORE,
        distance: None,
        grade: Grade::Wrong,
        heard: Some(super::RecognizedPhone::Deleted),
    }
}
