//! Goodness of pronunciation (GOP) features (after Witt and Young, 2000) under one acoustic model.
//!
//! For a canonical phone `p` and a competitor `q`, `LLR(q) = log p(O | q) - log p(O | p)`, where the frames
//! `O` around the phone are realigned for each hypothesis by [`LocalRescorer`]. Competitors are all
//! substitutions, the deletion and insertions on either side. Unlike classic GOP, the ratios are not
//! normalized by duration, and a positive value favours the competitor.

use super::acoustic_models::{Posteriorgram, UtterancePosteriors};
use crate::{
    decoder::{AlignedPhone, LocalRescorer},
    text::Phone,
};

/// The LLR floor, also given to competitors that are impossible or not evaluated.
const MIN_LLR: f32 = -150.0;
/// A phone is an insertion candidate only if its posterior exceeds this in some rescored frame.
const MIN_INSERTION_POSTERIOR: f32 = 0.03;

/// Log-likelihood ratios (LLRs) of competing hypotheses against the canonical phone, in nats.
#[derive(Clone)]
pub struct GopFeatures {
    /// Indexed by [`Phone::index`]. The canonical phone's own entry is the floor.
    pub substitution_llrs: [f32; Phone::COUNT],
    /// The highest substitution LLR among the phones confusable with the canonical one.
    pub best_confusable_llr: f32,
    pub deletion_llr: f32,
    /// The best inserted phone and its LLR, before and after the canonical phone.
    pub insertions: [(Phone, f32); 2],
}

impl GopFeatures {
    /// Computes the GOP features of `phones[index]`. `phones` holds all read phones in order.
    pub fn compute(
        posteriors: &UtterancePosteriors,
        posteriorgram: &Posteriorgram,
        phones: &[&AlignedPhone],
        index: usize,
    ) -> Self {
        let rescorer = LocalRescorer::new(
            posteriors.lexical_model,
            &posteriorgram.senones,
            phones,
            index,
            posteriors.features.frame_count(),
        );
        let compute_llr = |competitor: &[Phone]| rescorer.compute_llr(competitor).max(MIN_LLR);
        let canonical = phones[index].triphone;
        let window_posteriors = &posteriorgram.units[rescorer.frames.clone()];
        let insertion_candidates: Vec<Phone> = (Phone::ALL.into_iter())
            .filter(|&phone| {
                phone != canonical.phone
                    && window_posteriors.iter().any(|units| units[phone.index()] > MIN_INSERTION_POSTERIOR)
            })
            .collect();
        let insertions = [(canonical.left, true), (canonical.right, false)].map(|(neighbour, is_before)| {
            (insertion_candidates.iter().filter(|&&inserted| Some(inserted) != neighbour))
                .map(|&inserted| {
                    (
                        inserted,
                        compute_llr(&if is_before {
                            [inserted, canonical.phone]
                        } else {
                            [canonical.phone, inserted]
                        }),
                    )
                })
                .fold((Phone::AH, MIN_LLR), |best, next| if next.1 > best.1 { next } else { best })
        });
        let substitution_llrs =
            Phone::ALL.map(
                |competitor| if competitor == canonical.phone { MIN_LLR } else { compute_llr(&[competitor]) },
            );
        let confusable =
            Phone::ALL.into_iter().filter(|&competitor| canonical.phone.is_confusable_with(competitor));
        let best_confusable_llr =
            confusable.map(|competitor| substitution_llrs[competitor.index()]).fold(MIN_LLR, f32::max);
        GopFeatures { substitution_llrs, best_confusable_llr, deletion_llr: compute_llr(&[]), insertions }
    }

    /// Returns the two highest substitution LLRs, in descending order.
    pub fn find_top_two_llrs(&self) -> [f32; 2] {
        self.substitution_llrs
            .iter()
            .fold([MIN_LLR; 2], |[first, second], &next| [first.max(next), second.max(first.min(next))])
    }
}
