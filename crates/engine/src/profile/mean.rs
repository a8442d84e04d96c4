//! A mean that can be accumulated over recordings.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// The sufficient statistics of a mean.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct MeanAccumulator {
    pub sum: f32,
    pub count: f32,
}

impl MeanAccumulator {
    pub(super) fn from_values(values: impl IntoIterator<Item = f32>) -> Self {
        let mut mean = MeanAccumulator::default();
        values.into_iter().for_each(|sum| mean += MeanAccumulator { sum, count: 1.0 });
        mean
    }
}

impl AddAssign for MeanAccumulator {
    fn add_assign(&mut self, other: MeanAccumulator) {
        (self.sum, self.count) = (self.sum + other.sum, self.count + other.count);
    }
}
