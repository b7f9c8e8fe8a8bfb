//! Stationary correlations, as functions of t = |x − x′| / scale.

use std::f64::consts::TAU;

use super::term::Scalar;
use crate::linalg::simd::{exp, ln, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    SquaredExponential,
    Matern12,
    Matern32,
    Matern52,
    PoweredExponential { power: Scalar },
    Cauchy { power: Scalar, decay: Scalar },
    Cosine,
}

/// A correlation and its derivatives. Those that a caller does not read are never computed.
#[derive(Clone, Copy, Default)]
pub struct Jet {
    pub value: f64,
    /// In t.
    pub slope: f64,
    /// Valid only if the field is differentiable.
    pub curvature: f64,
    /// In ln power.
    pub by_power: f64,
    /// In ln decay.
    pub by_decay: f64,
}

/// exp(−x), but 0 where it is so small that products of it would be subnormal, which is slow.
#[inline(always)]
pub fn falling(x: f64) -> f64 {
    if x < 200.0 { exp(-x) } else { 0.0 }
}

impl Family {
    pub fn is_differentiable(self) -> bool {
        match self {
            Self::Matern12 => false,
            Self::PoweredExponential { power } | Self::Cauchy { power, .. } => power == Scalar::fixed(2.0),
            _ => true,
        }
    }

    /// Replaces each t by what `read` takes from its jet.
    #[inline(always)]
    pub fn map(self, distances: &mut [f64], read: impl Fn(f64, Jet) -> f64) {
        match self {
            Self::SquaredExponential => each(distances, read, squared_exponential),
            Self::Matern12 => each(distances, read, matern12),
            Self::Matern32 => each(distances, read, matern32),
            Self::Matern52 => each(distances, read, matern52),
            Self::PoweredExponential { power } => {
                each(
                    distances,
                    read,
                    #[inline(always)]
                    move |t| powered_exponential(t, power.value),
                );
            }
            // The rational quadratic, which is the usual one, takes half the work.
            Self::Cauchy { power: Scalar { value: 2.0, .. }, decay } => {
                each(
                    distances,
                    read,
                    #[inline(always)]
                    move |t| cauchy((t * t, 2.0 * t, raised(t, 2.0).2), decay.value),
                );
            }
            Self::Cauchy { power, decay } => {
                each(
                    distances,
                    read,
                    #[inline(always)]
                    move |t| cauchy(raised(t, power.value), decay.value),
                );
            }
            Self::Cosine => each(distances, read, cosine),
        }
    }
}

#[inline(always)]
fn each(distances: &mut [f64], read: impl Fn(f64, Jet) -> f64, jet: impl Fn(f64) -> Jet) {
    vectorised(
        #[inline(always)]
        move || {
            for distance in distances {
                // Its cube stays finite.
                let t = distance.min(1e100);
                *distance = read(t, jet(t));
            }
        },
    );
}

#[inline(always)]
fn plain(value: f64, slope: f64, curvature: f64) -> Jet {
    Jet { value, slope, curvature, ..Jet::default() }
}

#[inline(always)]
fn squared_exponential(t: f64) -> Jet {
    let value = falling(t * t / 2.0);
    plain(value, -t * value, (t * t - 1.0) * value)
}

#[inline(always)]
fn matern12(t: f64) -> Jet {
    let value = falling(t);
    plain(value, -value, value)
}

#[inline(always)]
fn matern32(t: f64) -> Jet {
    let z = 3_f64.sqrt() * t;
    let tail = falling(z);
    plain((1.0 + z) * tail, -3.0 * t * tail, 3.0 * (z - 1.0) * tail)
}

#[inline(always)]
fn matern52(t: f64) -> Jet {
    let z = 5_f64.sqrt() * t;
    let third = falling(z) * (1.0 / 3.0);
    plain((3.0 + z * (3.0 + z)) * third, -5.0 * t * (1.0 + z) * third, 5.0 * (z * (z - 1.0) - 1.0) * third)
}

#[inline(always)]
fn cosine(t: f64) -> Jet {
    let (sine, cosine) = (TAU * t.fract()).sin_cos();
    plain(cosine, -TAU * sine, -TAU * TAU * cosine)
}

/// u = t^power, du/dt, and du / d ln power.
#[inline(always)]
fn raised(t: f64, power: f64) -> (f64, f64, f64) {
    let positive = t.max(f64::MIN_POSITIVE);
    let log = power * ln(positive);
    let u = if t > 0.0 { exp(log) } else { 0.0 };
    (u, power * u / positive, u * log)
}

#[inline(always)]
fn powered_exponential(t: f64, power: f64) -> Jet {
    let (u, by_t, by_power) = raised(t, power);
    let value = falling(u);
    Jet { by_power: -by_power * value, ..plain(value, -by_t * value, (4.0 * u - 2.0) * value) }
}

#[inline(always)]
fn cauchy((u, by_t, by_power): (f64, f64, f64), decay: f64) -> Jet {
    let exponent = decay * ln(1.0 + u);
    let value = falling(exponent);
    let by_u = -decay * value / (1.0 + u);
    let curvature = by_u * (2.0 - 4.0 * (decay + 1.0) * u / (1.0 + u));
    Jet { value, slope: by_u * by_t, curvature, by_power: by_u * by_power, by_decay: -exponent * value }
}
