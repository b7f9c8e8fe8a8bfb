//! Vector instructions, chosen at run time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Runs `kernel` compiled for the widest vector instructions that this processor has.
///
/// Only code inlined into the closure gains, so mark it and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// The same, for the instructions that `simd` stands for.
///
/// The bound makes the closure an `FnOnce` from the start. Otherwise it is called through a shim, which a large
/// kernel is not inlined into.
#[inline(always)]
pub fn vectorised_for<R>(simd: impl pulp::Simd, kernel: impl FnOnce() -> R) -> R {
    simd.vectorize(kernel)
}

/// `combine` applied across equally long columns, row by row, vectorised.
#[inline(always)]
pub fn zip_map<const N: usize>(columns: [&[f64]; N], combine: impl Fn([f64; N]) -> f64) -> Vec<f64> {
    vectorised(
        #[inline(always)]
        move || {
            // With one length for all and a fresh allocation, no bounds check or aliasing stands in the compiler's way.
            let (rows, mut columns) = (columns[0].len(), columns);
            let mut values = vec![0.0; rows];
            for column in &mut columns {
                *column = &column[..rows];
            }
            for row in 0..rows {
                let mut arguments = [0.0; N];
                for k in 0..N {
                    arguments[k] = columns[k][row];
                }
                values[row] = combine(arguments);
            }
            values
        },
    )
}

/// One instruction, unlike `f64::min`. It is `a` if either is NaN.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// Adding this leaves a number's nearest integer in the low bits.
pub(super) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Taylor's series for eˣ, long enough for |x| ≤ ½ ln 2.
pub(super) const EXP_SERIES: [f64; 12] = {
    let (mut terms, mut k) = ([1.0; 12], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// The polynomial with these coefficients, lowest first.
#[inline(always)]
fn horner<const N: usize>(coefficients: [f64; N], t: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * t + coefficient)
}

/// eˣ to 1e-13, with no call or branch, so that a loop around it vectorises. x is clamped to ±700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let x = x.clamp(-700.0, 700.0);
    let shifted = x * LOG2_E + ROUNDER;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    power_of_two * horner(EXP_SERIES, x - (shifted - ROUNDER) * LN_2)
}

/// ln x to 1e-13, in the manner of [`exp`]. x must be positive and finite.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ONE: u64 = 1.0_f64.to_bits();
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    const ODD: [f64; 8] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0];
    // x = 2ᵉ m with m in [√½, √2), and ln m = 2 artanh((m − 1) / (m + 1)).
    let biased = x.to_bits().wrapping_add(ONE - FRAC_1_SQRT_2.to_bits()) >> 52;
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub(biased << 52).wrapping_add(ONE));
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | biased) - (TWO_TO_52 + 1023.0);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * LN_2 + s * horner(ODD, s * s)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn vector_exp_and_ln_match_the_standard_ones(x in prop::collection::vec(-690.0..690.0, 1..40)) {
            let powers = zip_map([&x], |[x]| exp(x));
            let logs = zip_map([&powers], |[power]| ln(power));
            for ((x, power), log) in x.iter().zip(powers).zip(logs) {
                prop_assert!((power / f64::exp(*x) - 1.0).abs() < 2e-13);
                prop_assert!((log - power.ln()).abs() < 3e-13);
            }
        }
    }
}
