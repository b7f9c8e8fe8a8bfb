//! A vector register with arithmetic operators, so that a long formula reads as it would for a single number.

use std::f64::consts::LOG2_E;
use std::ops::{Add, AddAssign, Div, Mul, Range, Sub};

use pulp::Simd;

use super::lanes::{LANES, with_simd};
use super::simd::{EXP_SERIES, ROUNDER};

#[derive(Clone, Copy)]
pub struct Vector<S: Simd> {
    simd: S,
    pub lanes: S::f64s,
}

/// The values, filled up with `filler` to a whole number of the widest vectors.
pub fn padded(values: &[f64], filler: f64) -> Vec<f64> {
    let mut padded = Vec::with_capacity(values.len().next_multiple_of(LANES));
    padded.extend_from_slice(values);
    padded.resize(values.len().next_multiple_of(LANES), filler);
    padded
}

/// The whole vectors of padded, rising `points` that hold any inside `range`, as indices of points.
#[inline(always)]
pub fn within(points: &[f64], range: Range<f64>) -> Range<usize> {
    let vectors = points.as_chunks::<LANES>().0;
    let first = vectors.partition_point(|vector| vector[LANES - 1] <= range.start);
    LANES * first..LANES * vectors.partition_point(|vector| vector[0] < range.end).max(first)
}

impl<S: Simd> Vector<S> {
    /// How many numbers one holds.
    pub const WIDTH: usize = size_of::<S::f64s>() / size_of::<f64>();

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self { simd, lanes: simd.splat_f64s(value) }
    }

    /// The numbers from index `first` on.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64], first: usize) -> Self {
        Self { simd, lanes: S::as_simd_f64s(&values[first..first + Self::WIDTH]).0[0] }
    }

    /// Adds it to the numbers from index `first` on.
    #[inline(always)]
    pub fn add_to(self, values: &mut [f64], first: usize) {
        let target = &mut S::as_mut_simd_f64s(&mut values[first..first + Self::WIDTH]).0[0];
        *target = self.simd.add_f64s(*target, self.lanes);
    }

    /// Another vector, with this value in every lane.
    #[inline(always)]
    pub fn filled(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn with(self, lanes: S::f64s) -> Self {
        Self { lanes, ..self }
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.simd.reduce_sum_f64s(self.lanes)
    }

    /// self × factor + addend.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(self.simd.mul_add_e_f64s(self.lanes, factor.lanes, addend.lanes))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f64s(self.lanes))
    }

    #[inline(always)]
    pub fn max(self, least: f64) -> Self {
        self.with(self.simd.max_f64s(self.lanes, self.simd.splat_f64s(least)))
    }

    /// Itself where `test` is positive, and 0 elsewhere.
    #[inline(always)]
    pub fn where_positive(self, test: Self) -> Self {
        let zero = self.simd.splat_f64s(0.0);
        self.with(self.simd.select_f64s(self.simd.greater_than_f64s(test.lanes, zero), self.lanes, zero))
    }

    /// As [`super::simd::exp`], for lanes within ±700.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let simd = self.simd;
        let shifted = self * LOG2_E + (ROUNDER + 1023.0);
        let rest = self - (shifted - (ROUNDER + 1023.0)) * std::f64::consts::LN_2;
        let power_of_two = simd.mul_u64s(simd.transmute_u64s_f64s(shifted.lanes), simd.splat_u64s(1 << 52));
        let mut sum = self.filled(0.0);
        for &term in EXP_SERIES.iter().rev() {
            sum = sum.mul_add(rest, self.filled(term));
        }
        sum * self.with(simd.transmute_f64s_u64s(power_of_two))
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $operator for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$instruction(self.lanes, other.lanes))
            }
        }

        impl<S: Simd> $operator<f64> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.filled(other))
            }
        }

        impl<S: Simd> $operator<Vector<S>> for f64 {
            type Output = Vector<S>;

            #[inline(always)]
            fn $method(self, other: Vector<S>) -> Vector<S> {
                other.filled(self).$method(other)
            }
        }
    };
}

operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<S: Simd> AddAssign for Vector<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// A function of position that is zero outside a range.
pub trait Bump {
    fn support(&self) -> Range<f64>;

    fn at<S: Simd>(&self, u: Vector<S>) -> Vector<S>;
}

/// The sum of the bumps at rising `u`.
pub fn sum_of<B: Bump>(bumps: impl IntoIterator<Item = B>, u: &[f64]) -> Vec<f64> {
    let points = padded(u, u.last().copied().unwrap_or_default());
    let mut sum = vec![0.0; points.len()];
    with_simd!(|simd| add_bumps(simd, bumps, &points, &mut sum));
    sum.truncate(u.len());
    sum
}

#[inline(always)]
fn add_bumps<S: Simd, B: Bump>(simd: S, bumps: impl IntoIterator<Item = B>, points: &[f64], sum: &mut [f64]) {
    for bump in bumps {
        for first in within(points, bump.support()).step_by(Vector::<S>::WIDTH) {
            bump.at(Vector::load(simd, points, first)).add_to(sum, first);
        }
    }
}
