//! The noise's variance at each point, from the scatter between the scans.

use super::table::mean;
use crate::linalg::order::median;
use crate::linalg::sequence::{around, bounds, window_sums};

/// The degrees of freedom behind a local variance. More are steadier, and follow a change less closely.
const LOCAL_FREEDOM: f64 = 400.0;
/// The same, for telling that the scans scatter far more at one feature.
const FEATURE_FREEDOM: f64 = 12.0;
/// How unlikely, in sd, a scatter must be to count as a real difference and not as noise.
const UNLIKELY: f64 = 4.0;
/// A stated variance that is right to within this factor has the right shape too.
const PLAUSIBLE: f64 = 3.0;
/// The gain in −2 ln L that a variance needs to displace a simpler one.
const CLEARLY_BETTER: f64 = 20.0;

/// The variance between the scans at each point, for a cell of weight 1.
pub struct Scatter {
    pub seen: Vec<f64>,
    /// 0 where the point says nothing about the noise.
    pub freedom: Vec<f64>,
}

impl Scatter {
    /// The mean of seen over expected.
    pub fn ratio(&self, expected: &[f64]) -> f64 {
        mean(self.informative().map(|point| self.seen[point] / expected[point]))
    }

    /// The noise's variance, which passes over the few points at which the scans really differ. Unless `expected`
    /// is about right, the variance may depend on `level` in any of the usual ways.
    pub fn noise(&self, expected: Option<&[f64]>, level: &[f64]) -> Vec<f64> {
        let mut candidates = Vec::from_iter(expected.map(|expected| self.follow(expected)));
        if let (Some(expected), [noise]) = (expected, &candidates[..]) {
            let factor = median(noise.iter().zip(expected).map(|(noise, expected)| noise / expected));
            if (1.0 / PLAUSIBLE..PLAUSIBLE).contains(&factor) {
                return candidates.swap_remove(0);
            }
        }
        candidates.extend(shapes(level).map(|shape| self.follow(&shape)));
        let scored = candidates.into_iter().map(|noise| (self.deviance(&noise), noise));
        scored.reduce(|best, next| if next.0 < best.0 - CLEARLY_BETTER { next } else { best }).unwrap_or_default().1
    }

    /// `shape` times a factor that varies along the scan as far as the scatter shows that it does.
    pub fn follow(&self, shape: &[f64]) -> Vec<f64> {
        let total: f64 = self.freedom.iter().sum();
        if total == 0.0 {
            return vec![0.0; shape.len()];
        }
        let ratios: Vec<f64> = self.seen.iter().zip(shape).map(|(seen, shape)| seen / shape).collect();
        let typical = total / self.informative().count() as f64;
        let reach = (LOCAL_FREEDOM / typical / 4.0).max(4.0);
        let weights = window_sums(&self.freedom, reach);
        let smooth = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let mut terms = vec![0.0; ratios.len()];
            self.informative().for_each(|point| terms[point] = self.freedom[point] * value(point));
            window_sums(&terms, reach).iter().zip(&weights).map(|(sum, weight)| sum / weight).collect()
        };
        // Cube roots of a variance are nearly normal, and a start from them is not carried off by a spike.
        let roots = smooth(&|point| ratios[point].cbrt() / (1.0 - 2.0 / (9.0 * self.freedom[point])));
        let mut local: Vec<f64> = roots.iter().map(|root| root.powi(3)).collect();
        for _ in 0..3 {
            local = smooth(&|point| ratios[point].min(local[point] * limit(self.freedom[point])));
        }
        let overall = mean(self.informative().map(|point| local[point]));
        let variation = mean(self.informative().map(|point| (local[point] / overall - 1.0).powi(2)));
        let trust = (1.0 - 1.0 / (2.0 * reach * typical * variation)).max(0.0);
        // Far from any informative point, the window's weights underflow.
        let factor = |local: f64| if local > 0.0 { overall + trust * (local - overall) } else { overall };
        local.iter().zip(shape).map(|(&local, shape)| factor(local) * shape).collect()
    }

    /// `noise`, raised to the scatter wherever that is clearly larger.
    pub fn with_differences(&self, noise: &[f64]) -> Vec<f64> {
        let excess = |points: std::ops::Range<usize>| {
            let points = points.filter(|&point| self.freedom[point] > 0.0);
            let freedom: f64 = points.clone().map(|point| self.freedom[point]).sum();
            let ratio = mean(points.map(|point| self.seen[point] / noise[point]));
            if ratio > limit(freedom) { ratio } else { 1.0 }
        };
        let at = |point: usize| {
            let reach = (FEATURE_FREEDOM / self.freedom[point].max(1.0) / 2.0).ceil() as usize;
            noise[point] * excess(point..point + 1).max(excess(around(point, reach, noise.len())))
        };
        (0..noise.len()).map(at).collect()
    }

    pub fn informative(&self) -> impl Iterator<Item = usize> {
        (0..self.freedom.len()).filter(|&point| self.freedom[point] > 0.0)
    }

    /// −2 ln L, with no point's say unbounded.
    fn deviance(&self, variance: &[f64]) -> f64 {
        let at = |point: usize| {
            let misfit = (self.seen[point] / variance[point]).min(2.0 * limit(self.freedom[point]));
            self.freedom[point] * (variance[point].ln() + misfit)
        };
        self.informative().map(at).sum()
    }
}

/// The most that χ² over its degrees of freedom reaches by chance, after Wilson and Hilferty.
fn limit(freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    (1.0 - variance + UNLIKELY * variance.sqrt()).powi(3)
}

/// A variance that is constant, or goes as the level, as the level above a pedestal, or as its square.
fn shapes(level: &[f64]) -> [Vec<f64>; 4] {
    let size = positive(level.iter().map(|level| level.abs()).collect());
    let (lowest, middle) = (bounds(level).0, median(level.iter().copied()));
    let raised = positive(level.iter().map(|level| (level - lowest) + (middle - lowest)).collect());
    let squares = size.iter().map(|size| size * size).collect();
    [vec![1.0; level.len()], size, raised, squares]
}

/// Raises zeros and gaps to the least positive value.
pub fn positive(values: Vec<f64>) -> Vec<f64> {
    let least = values.iter().copied().filter(|&value| value > 0.0).reduce(f64::min).unwrap_or(1.0);
    values.into_iter().map(|value| value.max(least)).collect()
}
