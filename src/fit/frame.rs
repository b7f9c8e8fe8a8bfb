//! A scan in units of its own steps and noise, so that no unit or offset can change a fit.

use crate::linalg::order::middle;
use crate::linalg::sequence::{bounds, interpolate};
use crate::linalg::simd::{ln, zip_map};
use crate::noise::Noise;
use crate::scan::Series;

/// Gaps in a block of the local spacing. Rows that nearly coincide, up to this many, do not shrink it.
const SPACING_BLOCK: usize = 8;
/// Rows that a typical value is taken from.
const TYPICAL_ROWS: usize = 101;
/// The least level, in counts a row, that a weight is taken from.
pub const LEAST_COUNTS: f64 = 0.05;
/// In steps: a position farther from the scan is taken to be here, so that a band stays finite.
const FARTHEST: f64 = 1e30;

pub struct Frame {
    /// Positions, in mean steps from the first.
    pub u: Vec<f64>,
    /// The usual distance between rows near each.
    pub spacing: Vec<f64>,
    pub y: Vec<f64>,
    /// A long average has the variance of rows with variance 1 / weight, times the signal if `counts`.
    pub weight: Vec<f64>,
    pub counts: bool,
    /// Variance that may be noise or signal.
    pub doubt: Option<Vec<f64>>,
    /// x = origin + step × u.
    pub origin: f64,
    pub step: f64,
    /// The signal is offset + unit × y.
    pub offset: f64,
    pub unit: f64,
}

/// A curve's posterior mean and variance at some points.
#[derive(Clone, Debug, Default)]
pub struct Moments {
    pub mean: Vec<f64>,
    pub variance: Vec<f64>,
}

impl Frame {
    pub fn new(series: &Series, noise: &Noise) -> Self {
        let (x, counts) = (&series.x, noise.proportional);
        let (origin, gaps) = (x[0], x.len() - 1);
        let step = if gaps > 0 { (x[gaps] - origin) / gaps as f64 } else { 1.0 };
        let usual_weight = typical(&noise.weight);
        let (offset, unit) =
            if counts { (0.0, usual_weight.recip()) } else { (typical(&series.y), usual_weight.sqrt().recip()) };
        let (u, long_run) = (zip_map([x], |[x]| (x - origin) / step), noise.long_run());
        Self {
            spacing: spacing(&u),
            u,
            y: zip_map([&series.y], |[y]| (y - offset) / unit),
            weight: zip_map([&noise.weight], |[weight]| weight / usual_weight / long_run),
            counts,
            doubt: noise.doubt.as_ref().map(|doubt| zip_map([doubt], move |[doubt]| doubt / unit / unit)),
            origin,
            step,
            offset,
            unit,
        }
    }

    pub fn rows(&self) -> usize {
        self.u.len()
    }

    /// u of the last row.
    pub fn span(&self) -> f64 {
        self.u[self.rows() - 1]
    }

    /// The nearest positions to `x` inside the scan, as u.
    pub fn inside(&self, x: &[f64]) -> Vec<f64> {
        let (origin, step, span) = (self.origin, self.step, self.span());
        zip_map([x], move |[x]| ((x - origin) / step).max(0.0).min(span))
    }

    /// How far each `x` is from the scan, in steps.
    pub fn beyond(&self, x: &[f64]) -> Vec<f64> {
        let (origin, step, span) = (self.origin, self.step, self.span());
        zip_map([x], move |[x]| (((x - origin) / step - span / 2.0).abs() - span / 2.0).clamp(0.0, FARTHEST))
    }

    /// The y of a signal of 0, if no row is under it.
    pub fn floor(&self) -> Option<f64> {
        let zero = -self.offset / self.unit;
        (self.counts || bounds(&self.y).0 >= zero).then_some(zero)
    }

    /// Each row's inverse variance under this signal.
    pub fn precision(&self, signal: &[f64]) -> Vec<f64> {
        if !self.counts {
            return self.weight.clone();
        }
        zip_map([&self.weight, signal], |[weight, signal]| weight / signal.max(LEAST_COUNTS / weight))
    }

    /// Each row's −2 ln likelihood under this signal, less that of a perfect fit.
    pub fn deviance(&self, signal: &[f64]) -> Vec<f64> {
        let columns = [&self.y[..], &self.weight, signal];
        if self.counts {
            zip_map(
                columns,
                #[inline(always)]
                |[y, weight, mean]| 2.0 * weight * (mean - y + y * ln((y / mean).max(1e-300))),
            )
        } else {
            zip_map(columns, |[y, weight, mean]| weight * (y - mean) * (y - mean))
        }
    }

    /// ln p(y | signal): of the counts, or as a density in y's own unit.
    pub fn log_likelihood(&self, signal: &[f64]) -> f64 {
        use std::f64::consts::TAU;
        let perfect = if self.counts {
            // Gosper's form of Stirling's series for ln k!.
            zip_map(
                [&self.y, &self.weight],
                #[inline(always)]
                |[y, weight]| if y > 0.0 { ln(TAU * (y * weight + 1.0 / 6.0)) } else { 0.0 },
            )
        } else {
            let log_unit = self.unit.ln();
            zip_map(
                [&self.weight],
                #[inline(always)]
                |[weight]| ln(TAU / weight) + 2.0 * log_unit,
            )
        };
        -self.deviance(signal).iter().zip(perfect).map(|(deviance, perfect)| deviance + perfect).sum::<f64>() / 2.0
    }

    /// The range of y, and at least the noise.
    pub fn range(&self) -> f64 {
        let (low, high) = bounds(&self.y);
        (high - low).max(1.0)
    }
}

/// The median of evenly spread rows.
fn typical(values: &[f64]) -> f64 {
    let mut sample: Vec<f64> = values.iter().copied().step_by(values.len().div_ceil(TYPICAL_ROWS)).collect();
    middle(&mut sample)
}

/// The mean gap in blocks of rows, then the median of three blocks, so that a hole in the scan does not count.
fn spacing(u: &[f64]) -> Vec<f64> {
    let gaps = u.len() - 1;
    if gaps < 3 {
        return vec![1.0; u.len()];
    }
    let blocks = (gaps / SPACING_BLOCK).max(3);
    let edges: Vec<usize> = (0..=blocks).map(|block| block * gaps / blocks).collect();
    let means: Vec<f64> = edges.windows(2).map(|ends| (u[ends[1]] - u[ends[0]]) / (ends[1] - ends[0]) as f64).collect();
    let medians: Vec<f64> = means.windows(3).map(|m| m[0].min(m[1]).max(m[0].max(m[1]).min(m[2])).max(1e-12)).collect();
    let middles: Vec<f64> = edges[1..blocks].windows(2).map(|ends| u[(ends[0] + ends[1]) / 2]).collect();
    interpolate(&middles, &medians, u)
}
