//! Kernels for slices too short for the compiler's own vectorised loops, which only pay from about 32 numbers.

use pulp::Simd;

/// The numbers in the widest vector. Kernels are fastest on slices that hold a multiple of it.
pub const LANES: usize = 8;

/// Evaluates the body with the widest vector instructions that this processor has, as a [`pulp::Simd`].
/// Only code inlined into the body gains.
macro_rules! with_simd {
    (|$simd:ident| $body:expr) => {
        match pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $crate::linalg::simd::vectorised_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $crate::linalg::simd::vectorised_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $crate::linalg::simd::vectorised_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = pulp::Scalar::new();
                $body
            }
        }
    };
}
pub(crate) use with_simd;

/// Σ aᵢbᵢ over two equally long slices.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let mut sum = simd.splat_f64s(0.0);
    for (&a, &b) in a.iter().zip(b) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    if !a_tail.is_empty() {
        sum = simd.mul_add_e_f64s(simd.partial_load_f64s(a_tail), simd.partial_load_f64s(b_tail), sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// target += factor × source, over two equally long slices.
#[inline(always)]
pub fn axpy<S: Simd>(simd: S, target: &mut [f64], factor: f64, source: &[f64]) {
    let (source, source_tail) = S::as_simd_f64s(&source[..target.len()]);
    let (target, target_tail) = S::as_mut_simd_f64s(target);
    let factor = simd.splat_f64s(factor);
    for (target, &source) in target.iter_mut().zip(source) {
        *target = simd.mul_add_e_f64s(factor, source, *target);
    }
    if !target_tail.is_empty() {
        let sum = simd.mul_add_e_f64s(factor, simd.partial_load_f64s(source_tail), simd.partial_load_f64s(target_tail));
        simd.partial_store_f64s(target_tail, sum);
    }
}
