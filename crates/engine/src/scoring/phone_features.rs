//! Per-phone input features of the scorer and the mispronunciation detector: phonetic context, durations,
//! KL-HMM distances, phone posteriors, GOP features, prosody and mean-pooled encoder features.

use std::ops::Range;

use itertools::Itertools;
use ndarray::{Array2, ArrayView2, s};

use super::{
    acoustic_models::{Posteriorgram, UtterancePosteriors},
    gop::GopFeatures,
    model_pair::{AcousticModelKind, ModelPair},
    prosody::{PROSODY_DIM, ProsodyBaseline},
    segments::{ScoringSegment, WordGap, measure_gaps, split_into_segments},
};
use crate::{
    acoustic::ENCODER_DIM,
    decoder::{AlignedPhone, Alignment, STATES_PER_PHONE, UNIT_COUNT, Unit},
    stats::{mean, median},
    text::{Phone, PhoneClass, Stress, Transcript},
};

/// A neighbour's one-hot class: silence, then each [`PhoneClass`].
const NEIGHBOUR_CLASS_COUNT: usize = 1 + PhoneClass::COUNT;
// The widths of the `push_*_features` functions, with the terms in the order in which they are pushed.
const CONTEXT_DIM: usize = 1 + Phone::COUNT + 2 * (NEIGHBOUR_CLASS_COUNT + 3) + 1;
const DURATION_DIM: usize = 2 + STATES_PER_PHONE + 2 * 3;
const DISTANCE_DIM: usize = STATES_PER_PHONE + 2;
const POSTERIOR_DIM: usize = UNIT_COUNT + 1;
const GOP_DIM: usize = Phone::COUNT + 2 + 1 + 3 + 1 + 3 + 2 * ABSENT_NEIGHBOUR_GOP.len();
/// The columns of one acoustic model, including its median distance.
const MODEL_DIM: usize = DISTANCE_DIM + POSTERIOR_DIM + GOP_DIM + 1;
/// The GOP summary that stands in for a neighbour beyond the ends of the utterance.
const ABSENT_NEIGHBOUR_GOP: [f32; 4] = [-2.0, -2.0, 0.0, -2.0];

/// The number of columns before the phone's mean encoder vector.
const LOCAL_FEATURE_DIM: usize =
    CONTEXT_DIM + DURATION_DIM + AcousticModelKind::ALL.len() * MODEL_DIM + PROSODY_DIM;
pub const PHONE_FEATURE_DIM: usize = LOCAL_FEATURE_DIM + ENCODER_DIM;
/// The detector's input. It excludes the encoder features, which would reveal speaker identity.
pub const DETECTOR_COLUMNS: Range<usize> = 0..LOCAL_FEATURE_DIM;
/// The scorer's input. It excludes column 0, the canonical stress, because the scorer predicts stress.
pub const SCORER_COLUMNS: Range<usize> = 1..PHONE_FEATURE_DIM;

/// The features of every phone that was read, in alignment order.
pub struct UtterancePhoneFeatures {
    /// Shape: `[phones, PHONE_FEATURE_DIM]`.
    matrix: Array2<f32>,
    pub phones: Vec<PhoneFeatures>,
    /// The segments that the networks score independently.
    pub segments: Vec<ScoringSegment>,
}

/// The features of one phone that grading and utterance verification read directly.
pub struct PhoneFeatures {
    /// The mean KL-HMM local score under the native model, in nats.
    pub distance: f32,
    pub gop: ModelPair<GopFeatures>,
    pub posterior_stats: ModelPair<PosteriorStats>,
}

/// Statistics of the canonical phone's posterior over its aligned frames.
#[derive(Clone, Copy)]
pub struct PosteriorStats {
    /// The mean log posterior: the usual GOP score of DNN acoustic models (Kaldi's LPP).
    pub mean_log: f32,
    pub mean: f32,
    pub peak: f32,
}

impl PosteriorStats {
    fn new(posteriorgram: &Posteriorgram, phone: &AlignedPhone) -> Self {
        let iter_posteriors = || {
            posteriorgram.units[phone.frames()].iter().map(|units| units[phone.stressed_phone.phone.index()])
        };
        PosteriorStats {
            mean_log: mean(iter_posteriors().map(compute_floored_log)),
            mean: mean(iter_posteriors()),
            peak: iter_posteriors().fold(0.0, f32::max),
        }
    }
}

fn compute_floored_log(probability: f32) -> f32 {
    (probability + 1e-5).ln()
}

/// Compresses a log-likelihood ratio: nearly linear around zero, logarithmic in the tails.
pub fn compress_llr(llr: f32) -> f32 {
    (llr / 5.0).asinh()
}

impl UtterancePhoneFeatures {
    /// Computes the features of every phone in `alignment`.
    pub fn extract(posteriors: &UtterancePosteriors, transcript: &Transcript, alignment: &Alignment) -> Self {
        let aligned_phones: Vec<&AlignedPhone> = alignment.phones().collect();
        let posteriorgrams = ModelPair { native: &*posteriors.native, adapted: &*posteriors.adapted };
        let divergences: Vec<_> = aligned_phones
            .iter()
            .map(|phone| {
                posteriorgrams.map(|posteriorgram| posteriors.compute_frame_divergences(posteriorgram, phone))
            })
            .collect();
        let compute_distance =
            |index: usize, model: AcousticModelKind| mean(divergences[index][model].iter().copied());
        // The median distance measures speaker and channel mismatch, and is robust to a few errors.
        let median_distances = AcousticModelKind::ALL.map(|model| {
            median((0..aligned_phones.len()).map(|index| compute_distance(index, model)))
                .unwrap_or(0.0)
                .ln_1p()
        });
        let phones: Vec<PhoneFeatures> = (aligned_phones.iter().enumerate())
            .map(|(index, phone)| PhoneFeatures {
                distance: compute_distance(index, AcousticModelKind::Native),
                gop: posteriorgrams.map(|posteriorgram| {
                    GopFeatures::compute(posteriors, posteriorgram, &aligned_phones, index)
                }),
                posterior_stats: posteriorgrams
                    .map(|posteriorgram| PosteriorStats::new(posteriorgram, phone)),
            })
            .collect();

        let gaps = measure_gaps(posteriors.features, transcript, alignment);
        let baseline = ProsodyBaseline::new(posteriors.features, &aligned_phones);
        let mut values = Vec::with_capacity(aligned_phones.len() * PHONE_FEATURE_DIM);
        for (word, (before, after)) in alignment.read_words().zip(gaps.iter().tuple_windows()) {
            for (position, phone) in word.phones.iter().enumerate() {
                let index = values.len() / PHONE_FEATURE_DIM;
                push_context_features(&mut values, phone, word.phones.len());
                push_duration_features(
                    &mut values,
                    phone,
                    [(position == 0, before), (position + 1 == word.phones.len(), after)],
                );

                for model in AcousticModelKind::ALL {
                    push_distance_features(&mut values, phone, &divergences[index][model]);
                    push_posterior_features(&mut values, &posteriorgrams[model].units[phone.frames()]);
                    push_gop_features(&mut values, phone, &phones, index, model);
                }
                values.extend(median_distances);
                values.extend(baseline.compute_features(posteriors.features, phone));
                assert_eq!(values.len() % PHONE_FEATURE_DIM, LOCAL_FEATURE_DIM);
                values.extend(posteriors.features.compute_mean_vector(phone.frames()));
            }
        }
        let matrix = Array2::from_shape_vec((aligned_phones.len(), PHONE_FEATURE_DIM), values)
            .expect("one row per phone");
        UtterancePhoneFeatures { matrix, phones, segments: split_into_segments(alignment, &gaps) }
    }

    /// Returns the rows `phones`, restricted to `columns`: [`SCORER_COLUMNS`] or [`DETECTOR_COLUMNS`].
    pub fn slice_features(&self, phones: Range<usize>, columns: Range<usize>) -> ArrayView2<'_, f32> {
        self.matrix.slice(s![phones, columns])
    }
}

fn push_context_features(values: &mut Vec<f32>, phone: &AlignedPhone, word_length: usize) {
    values.push(f32::from(phone.stressed_phone.stress == Some(Stress::Unstressed)));
    values.extend(Phone::ALL.map(|other| f32::from(other == phone.stressed_phone.phone)));
    let get_class_index = |unit: Unit| unit.map_or(0, |phone| phone.class() as usize + 1);
    for neighbour in [phone.triphone.left, phone.triphone.right] {
        values.extend((0..NEIGHBOUR_CLASS_COUNT).map(|other| f32::from(other == get_class_index(neighbour))));
        // Lets the networks allow for native assimilation, as in "this shop".
        let canonical = phone.stressed_phone.phone;
        let neighbour_flags = neighbour
            .map(|other| [other == canonical, other.is_confusable_with(canonical), other.is_voiced()]);
        values.extend(neighbour_flags.unwrap_or_default().map(f32::from));
    }
    values.push((word_length as f32).ln());
}

/// `edges` holds, for the left and right side, whether it is a word boundary and the adjacent gap.
fn push_duration_features(values: &mut Vec<f32>, phone: &AlignedPhone, edges: [(bool, &WordGap); 2]) {
    values.extend([(phone.frames().len() as f32).ln(), f32::from(phone.frames().len() == STATES_PER_PHONE)]);
    values.extend(
        phone
            .state_boundaries
            .windows(2)
            .map(|state_bounds| ((state_bounds[1] - state_bounds[0]) as f32).ln()),
    );
    for (is_edge, gap) in edges {
        let gap_features = [1.0, (gap.hesitation_seconds / 0.1).ln_1p(), f32::from(gap.has_inserted_speech)];
        values.extend(gap_features.map(|value| value * f32::from(is_edge)));
    }
}

fn push_distance_features(values: &mut Vec<f32>, phone: &AlignedPhone, divergences: &[f32]) {
    let start = phone.frames().start;
    values.extend(phone.state_boundaries.windows(2).map(|state_bounds| {
        mean(divergences[state_bounds[0] - start..state_bounds[1] - start].iter().copied())
    }));
    values.extend([
        mean(divergences.iter().copied()),
        divergences.iter().copied().fold(f32::INFINITY, f32::min),
    ]);
}

fn push_posterior_features(values: &mut Vec<f32>, frames: &[[f32; UNIT_COUNT]]) {
    let means: [f32; UNIT_COUNT] = std::array::from_fn(|unit| mean(frames.iter().map(|units| units[unit])));
    values.extend(means.map(compute_floored_log));
    values.push(means.iter().map(|&probability| -probability * compute_floored_log(probability)).sum());
}

/// Includes the neighbours' GOP features, which help to separate a mispronounced phone from an adjacent one.
fn push_gop_features(
    values: &mut Vec<f32>,
    phone: &AlignedPhone,
    phones: &[PhoneFeatures],
    index: usize,
    model: AcousticModelKind,
) {
    let (gop, stats) = (&phones[index].gop[model], phones[index].posterior_stats[model]);
    values.extend(gop.substitution_llrs.map(compress_llr));
    values.extend(gop.find_top_two_llrs().map(compress_llr));
    values.push(compress_llr(gop.best_confusable_llr));
    values.extend([gop.deletion_llr, gop.insertions[0].1, gop.insertions[1].1].map(compress_llr));
    values.push((gop.find_top_two_llrs()[0] / phone.frames().len() as f32).asinh());
    values.extend([stats.mean_log, stats.mean, compute_floored_log(stats.peak)]);
    for neighbour in [index.checked_sub(1), Some(index + 1)] {
        values.extend(neighbour.and_then(|index| phones.get(index)).map_or(
            ABSENT_NEIGHBOUR_GOP,
            |neighbour| {
                let gop = &neighbour.gop[model];
                let insertion_llr = gop.insertions[0].1.max(gop.insertions[1].1);
                [
                    compress_llr(gop.find_top_two_llrs()[0]),
                    compress_llr(gop.deletion_llr),
                    neighbour.posterior_stats[model].mean_log,
                    compress_llr(insertion_llr),
                ]
            },
        ));
    }
}
