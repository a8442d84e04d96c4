//! Utterance verification: the input features and rejection threshold of the network that decides whether
//! a recording is a reading of the transcript.

use super::{
    acoustic_models::UtterancePosteriors,
    phone_features::{UtterancePhoneFeatures, compress_llr},
};
use crate::{
    decoder::{Alignment, AlignmentItem, STATES_PER_PHONE},
    stats::mean,
    text::Transcript,
};

/// The verifier's input dimension.
pub const VERIFIER_FEATURE_DIM: usize = 13;

/// Returns the verifier logit above which a reading of `phone_count` phones is rejected.
pub fn compute_rejection_threshold(phone_count: usize) -> f32 {
    // False rejection is the costlier error, and one sentence from a weak reader can match very poorly.
    const SENTENCE_THRESHOLD: f32 = 5.0;
    // The threshold is scaled down below this count, as a few phones never give so high a logit.
    const FULL_THRESHOLD_PHONES: f32 = 10.0;
    // Over several sentences, even a weak reader's logit is far below this.
    const PASSAGE_THRESHOLD: f32 = -1.0;
    const SENTENCE_PHONES: f32 = 40.0;
    let phone_count = phone_count as f32;
    let passage_weight = (phone_count / SENTENCE_PHONES - 1.0).clamp(0.0, 1.0);
    SENTENCE_THRESHOLD * (phone_count / FULL_THRESHOLD_PHONES).min(1.0)
        + (PASSAGE_THRESHOLD - SENTENCE_THRESHOLD) * passage_weight
}

/// Computes the verifier's input. `alignment` must contain at least one read word.
pub fn extract_verifier_features(
    posteriors: &UtterancePosteriors,
    transcript: &Transcript,
    alignment: &Alignment,
    phone_features: &UtterancePhoneFeatures,
) -> [f32; VERIFIER_FEATURE_DIM] {
    // The length feature saturates here: longer readings add no confidence and were not in training.
    const MAX_PHONE_COUNT: usize = 60;
    // Runs of omissions are capped: how much text is unread says nothing about whether the read part matches.
    const MAX_OMITTED_RUN_WORDS: usize = 3;
    let phones = &phone_features.phones;
    let runs = alignment
        .items
        .chunk_by(|a, b| matches!((a, b), (AlignmentItem::Omitted(_), AlignmentItem::Omitted(_))));
    let omitted_phone_counts =
        runs.flat_map(|run| run.iter().take(MAX_OMITTED_RUN_WORDS)).map(|item| match item {
            AlignmentItem::Omitted(id) => id.get_word(transcript).pronunciations[0].len(),
            _ => 0,
        });
    let aligned_speech_frames: f32 =
        alignment.phones().map(|phone| posteriors.estimate_speech_frames(phone.frames())).sum();
    let aligned_frames: usize = alignment.phones().map(|phone| phone.frames().len()).sum();
    [
        (phones.len().min(MAX_PHONE_COUNT) as f32).ln(),
        (omitted_phone_counts.sum::<usize>() as f32 / phones.len() as f32).ln_1p(),
        3.0 * aligned_speech_frames
            / posteriors.estimate_speech_frames(0..posteriors.features.frame_count()).max(1.0),
        3.0 * aligned_speech_frames / aligned_frames as f32,
        3.0 * mean(alignment.phones().map(|phone| f32::from(phone.frames().len() == STATES_PER_PHONE))),
        mean(phones.iter().map(|phone| phone.distance)),
        mean(phones.iter().map(|phone| phone.posterior_stats.native.mean_log)),
        mean(phones.iter().map(|phone| phone.posterior_stats.adapted.mean_log)),
        3.0 * mean(phones.iter().map(|phone| phone.posterior_stats.native.peak)),
        3.0 * mean(phones.iter().map(|phone| phone.posterior_stats.adapted.peak)),
        mean(phones.iter().map(|phone| compress_llr(phone.gop.adapted.find_top_two_llrs()[0]))),
        mean(phones.iter().map(|phone| compress_llr(phone.gop.adapted.deletion_llr))),
        3.0 * mean(posteriors.adapted.units.iter().map(|units| units.iter().copied().fold(0.0, f32::max))),
    ]
}
