//! Matrix multiplication with the `gemm` crate.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

/// `sum += left · right`, on the calling thread.
pub fn add_matmul(mut sum: ArrayViewMut2<f32>, left: ArrayView2<f32>, right: ArrayView2<f32>) {
    assert_eq!((sum.nrows(), sum.ncols(), left.ncols()), (left.nrows(), right.ncols(), right.nrows()));
    // SAFETY: the views are valid for their shapes and strides, the shapes agree, and `sum` is exclusive.
    unsafe {
        gemm::gemm(
            sum.nrows(),
            sum.ncols(),
            left.ncols(),
            sum.as_mut_ptr(),
            sum.strides()[1],
            sum.strides()[0],
            true,
            left.as_ptr(),
            left.strides()[1],
            left.strides()[0],
            right.as_ptr(),
            right.strides()[1],
            right.strides()[0],
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

pub fn matmul(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    add_matmul(result.view_mut(), left, right);
    result
}
