//! A diagonal-covariance Gaussian over the PLP cepstra of each phone.

use std::array::from_fn;

use super::{
    PhoneStatistics,
    statistics::{FEATURE_DIM, Moments},
};
use crate::text::Phone;

/// The minimum number of occurrences of a phone for its distances to be defined.
pub const MIN_COUNT_FOR_DISTANCE: u32 = 3;
/// Each variance is shrunk towards the speaker's pooled within-phone variance, weighted as this many frames.
const PRIOR_FRAMES: f64 = 100.0;
const VARIANCE_FLOOR: f64 = 1e-8;

pub(super) struct Gaussian {
    mean: [f64; FEATURE_DIM],
    variance: [f64; FEATURE_DIM],
}

impl Gaussian {
    /// `(KL(p||q) + KL(q||p)) / 2`, in which the log determinants cancel.
    pub fn compute_symmetric_kl(&self, other: &Gaussian) -> f32 {
        let term = |d: usize| {
            let (p, q, mean_difference) = (self.variance[d], other.variance[d], self.mean[d] - other.mean[d]);
            (p / q + q / p - 2.0 + mean_difference * mean_difference * (1.0 / p + 1.0 / q)) / 4.0
        };
        (0..FEATURE_DIM).map(term).sum::<f64>() as f32
    }
}

/// Returns a Gaussian per phone in [`Phone::ALL`] order, or `None` for a phone with too few occurrences.
pub(super) fn fit_gaussians(statistics: &PhoneStatistics) -> [Option<Gaussian>; Phone::COUNT] {
    let phone_moments = Phone::ALL.map(|phone| statistics.get_moments(phone));
    let scatter =
        |m: &Moments, d: usize| m.squared_sums[d] - m.sums[d].powi(2) / f64::from(m.frame_count.max(1));
    let frame_count: f64 = phone_moments.iter().map(|moments| f64::from(moments.frame_count)).sum();
    let pooled: [f64; FEATURE_DIM] =
        from_fn(|d| phone_moments.iter().map(|m| scatter(m, d)).sum::<f64>() / frame_count);
    phone_moments.map(|moments| {
        let frame_count = f64::from(moments.frame_count);
        let shrunk = |d| (scatter(moments, d) + PRIOR_FRAMES * pooled[d]) / (frame_count + PRIOR_FRAMES);
        (moments.occurrence_count >= MIN_COUNT_FOR_DISTANCE).then(|| Gaussian {
            mean: moments.sums.map(|sum| sum / frame_count),
            variance: from_fn(|d| shrunk(d).max(VARIANCE_FLOOR)),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_standard_normal() -> Gaussian {
        Gaussian { mean: [0.0; FEATURE_DIM], variance: [1.0; FEATURE_DIM] }
    }

    #[test]
    fn symmetric_kl_matches_reference_value() {
        // N(0, 1) and N(1, 4): ln 2 + 2/8 - 1/2 = .443147 one way, -ln 2 + 5/2 - 1/2 = 1.306853 the other.
        let mut other = make_standard_normal();
        (other.mean[3], other.variance[3]) = (1.0, 4.0);
        assert!((make_standard_normal().compute_symmetric_kl(&other) - 0.875).abs() < 1e-6);
        assert_eq!(
            make_standard_normal().compute_symmetric_kl(&other),
            other.compute_symmetric_kl(&make_standard_normal())
        );
        assert_eq!(other.compute_symmetric_kl(&other), 0.0);
    }

    #[test]
    fn symmetric_kl_matches_numerical_integral() {
        let other = Gaussian {
            mean: from_fn(|d| 0.2 * d as f64 - 1.0),
            variance: from_fn(|d| 0.4 + 0.15 * d as f64),
        };
        let density = |g: &Gaussian, d: usize, x: f64| {
            (-(x - g.mean[d]).powi(2) / (2.0 * g.variance[d])).exp()
                / (std::f64::consts::TAU * g.variance[d]).sqrt()
        };
        let integral: f64 = itertools::iproduct!(0..FEATURE_DIM, -1500..1500)
            .map(|(d, step)| [&make_standard_normal(), &other].map(|g| density(g, d, f64::from(step) * 0.01)))
            .map(|[p, q]| (p - q) * (p / q).ln() * 0.01 / 2.0)
            .sum();
        assert!((f64::from(make_standard_normal().compute_symmetric_kl(&other)) - integral).abs() < 1e-4);
    }
}
