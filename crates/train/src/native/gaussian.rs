//! Diagonal Gaussians on PLP features, for the bootstrap alignments and decision tree clustering.

use accentor_engine::acoustic::plp::CEPSTRUM_DIM;
use ndarray::{Array2, Axis};

/// The cepstra with their deltas and delta-deltas.
pub const FEATURE_DIMENSION: usize = 3 * CEPSTRUM_DIM;
/// Padded to a multiple of the SIMD width.
const PADDED_DIMENSION: usize = FEATURE_DIMENSION.next_multiple_of(8);
/// Features are standardised, so one floor applies to every dimension.
const VARIANCE_FLOOR: f64 = 0.02;

pub type PlpFrame = [f32; PADDED_DIMENSION];

/// Appends deltas and delta-deltas to `cepstra` (`[frames, CEPSTRA]`), and applies per-utterance CMVN.
pub fn add_deltas_and_normalise(cepstra: Array2<f32>) -> Vec<PlpFrame> {
    let compute_deltas = |x: &Array2<f32>| {
        let get_value =
            |t: usize, offset: isize, c: usize| x[[t.saturating_add_signed(offset).min(x.nrows() - 1), c]];
        Array2::from_shape_fn(x.dim(), |(t, c)| {
            get_value(t, 1, c) - get_value(t, -1, c) + 2.0 * (get_value(t, 2, c) - get_value(t, -2, c))
        })
    };
    let deltas = compute_deltas(&cepstra);
    let delta_deltas = compute_deltas(&deltas);
    let mut frames = vec![[0.0; PADDED_DIMENSION]; cepstra.nrows()];
    for (order, features) in [cepstra, deltas, delta_deltas].into_iter().enumerate() {
        for (index, column) in features.axis_iter(Axis(1)).enumerate() {
            let (mean, deviation) = (column.mean().unwrap_or(0.0), column.std(0.0).max(1e-6));
            frames
                .iter_mut()
                .zip(column)
                .for_each(|(frame, value)| frame[order * CEPSTRUM_DIM + index] = (value - mean) / deviation);
        }
    }
    frames
}

/// Sufficient statistics of a diagonal Gaussian.
#[derive(Clone)]
pub struct GaussianStats {
    pub count: f64,
    sums: [f64; PADDED_DIMENSION],
    squared_sums: [f64; PADDED_DIMENSION],
}

impl Default for GaussianStats {
    fn default() -> Self {
        GaussianStats { count: 0.0, sums: [0.0; PADDED_DIMENSION], squared_sums: [0.0; PADDED_DIMENSION] }
    }
}

impl GaussianStats {
    pub fn accumulate(&mut self, frame: &PlpFrame) {
        self.count += 1.0;
        for (sum, square, &value) in itertools::izip!(&mut self.sums, &mut self.squared_sums, frame) {
            *sum += f64::from(value);
            *square += f64::from(value * value);
        }
    }

    pub fn merge(&mut self, other: &GaussianStats) {
        self.count += other.count;
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, addend)| *sum += addend);
        self.squared_sums.iter_mut().zip(&other.squared_sums).for_each(|(square, addend)| *square += addend);
    }

    /// Smoothed with one pseudo-count of a standard Gaussian, which is the result when `count` is zero.
    fn estimate_mean_and_variance(&self, dimension: usize) -> (f64, f64) {
        let mean = self.sums[dimension] / (self.count + 1.0);
        (mean, ((self.squared_sums[dimension] + 1.0) / (self.count + 1.0) - mean * mean).max(VARIANCE_FLOOR))
    }

    fn compute_log_determinant(&self) -> f64 {
        (0..FEATURE_DIMENSION)
            .map(|dimension| self.estimate_mean_and_variance(dimension).1)
            .product::<f64>()
            .ln()
    }

    /// The log likelihood of the accumulated frames under their own Gaussian, up to a constant per frame.
    pub fn compute_log_likelihood(&self) -> f64 {
        -0.5 * self.count * self.compute_log_determinant()
    }

    pub fn to_gaussian(&self) -> DiagonalGaussian {
        DiagonalGaussian {
            means: std::array::from_fn(|dimension| self.estimate_mean_and_variance(dimension).0 as f32),
            precisions: std::array::from_fn(|dimension| {
                1.0 / self.estimate_mean_and_variance(dimension).1 as f32
            }),
            log_determinant: self.compute_log_determinant() as f32,
        }
    }
}

pub struct DiagonalGaussian {
    means: PlpFrame,
    precisions: PlpFrame,
    log_determinant: f32,
}

impl DiagonalGaussian {
    /// The negative log likelihood of `frame`, up to a constant.
    pub fn compute_cost(&self, frame: &PlpFrame) -> f32 {
        let mut lanes = [0.0; 8];
        for dimension in 0..PADDED_DIMENSION {
            lanes[dimension % 8] +=
                (frame[dimension] - self.means[dimension]).powi(2) * self.precisions[dimension];
        }
        0.5 * (lanes.iter().sum::<f32>() + self.log_determinant)
    }
}
