//! A randomized Hadamard rotation of the encoder's residual stream, for accurate int8 activations.
//!
//! A few of Whisper's channels are outliers, tens of times larger than the others, and would dominate the
//! quantization range. Rotation spreads them over all channels. Hadamard · signs · Hadamard is its own
//! inverse and preserves the all-ones vector, so it commutes with layer normalization.

use super::HIDDEN_DIM;

pub fn rotate(vector: &mut [f32]) {
    assert_eq!(vector.len(), HIDDEN_DIM);
    apply_hadamard(vector);
    for (index, value) in vector.iter_mut().enumerate() {
        *value *= SIGNS[index];
    }
    apply_hadamard(vector);
}

/// Pseudo-random signs, the first positive, scaled to cancel the gain of the two Hadamard transforms.
const SIGNS: [f32; HIDDEN_DIM] = {
    let mut signs = [1.0 / HIDDEN_DIM as f32; HIDDEN_DIM];
    let (mut index, mut state) = (1, 1u32);
    while index < HIDDEN_DIM {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if state >> 31 == 1 {
            signs[index] = -signs[index];
        }
        index += 1;
    }
    signs
};

fn apply_hadamard(vector: &mut [f32]) {
    for half_length in (0..HIDDEN_DIM.ilog2()).map(|stage| 1 << stage) {
        for block in vector.chunks_exact_mut(2 * half_length) {
            let (low, high) = block.split_at_mut(half_length);
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_spreads_outlier_and_is_self_inverse() {
        let mut vector = [1.0; HIDDEN_DIM];
        vector[7] = 101.0;
        let original = vector;
        rotate(&mut vector);
        assert!(vector.iter().all(|value| value.abs() < 20.0));
        assert!((vector.iter().sum::<f32>() - 612.0).abs() < 1e-2, "rotation preserves the mean");
        rotate(&mut vector);
        assert!(vector.iter().zip(original).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}
