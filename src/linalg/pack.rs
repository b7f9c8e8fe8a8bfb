//! Eight numbers computed on as one, so that a formula reads as it would for a single number.
//!
//! Inside [`super::simd::vectorised`], each operation becomes one or two vector instructions.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const WIDTH: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Pack(pub [f64; WIDTH]);

impl Pack {
    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let mut result = self;
        for value in &mut result.0 {
            *value = function(*value);
        }
        result
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let half: [f64; 4] = from_fn(|k| self.0[k] + self.0[k + 4]);
        (half[0] + half[2]) + (half[1] + half[3])
    }
}

/// The values in packs, the last one filled up with `filler`.
pub fn packed(values: &[f64], filler: f64) -> Vec<Pack> {
    let (whole, rest) = values.as_chunks();
    let last = (!rest.is_empty()).then(|| Pack(from_fn(|k| rest.get(k).copied().unwrap_or(filler))));
    whole.iter().copied().map(Pack).chain(last).collect()
}

/// The first `count` values.
pub fn unpacked(packs: &[Pack], count: usize) -> Vec<f64> {
    let mut values = Vec::with_capacity(packs.len() * WIDTH);
    packs.iter().for_each(|pack| values.extend_from_slice(&pack.0));
    values.truncate(count);
    values
}

#[inline(always)]
pub fn dot(a: &[Pack], b: &[Pack]) -> f64 {
    let mut sum = Pack::default();
    for (&a, &b) in a.iter().zip(b) {
        sum += a * b;
    }
    sum.sum()
}

macro_rules! operator {
    ($operator:ident, $method:ident) => {
        impl $operator for Pack {
            type Output = Pack;

            #[inline(always)]
            fn $method(mut self, other: Pack) -> Pack {
                for k in 0..WIDTH {
                    self.0[k] = self.0[k].$method(other.0[k]);
                }
                self
            }
        }

        impl $operator<f64> for Pack {
            type Output = Pack;

            #[inline(always)]
            fn $method(self, other: f64) -> Pack {
                self.$method(Pack([other; WIDTH]))
            }
        }

        impl $operator<Pack> for f64 {
            type Output = Pack;

            #[inline(always)]
            fn $method(self, other: Pack) -> Pack {
                Pack([self; WIDTH]).$method(other)
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl AddAssign for Pack {
    #[inline(always)]
    fn add_assign(&mut self, other: Pack) {
        *self = *self + other;
    }
}
