//! Where the data suggest that a free parameter lies.

use std::ops::RangeInclusive;

use crate::linalg::order::middle;
use crate::linalg::sequence::{around, fourier};
use crate::prior::covariance::{Free, Model, Role};

/// Periods are sought in the data less their running mean over each of these many rows to a side, since a trend's
/// leakage hides a weak wave. This many are taken from each.
const TREND_ROWS: [usize; 3] = [crate::limits::POINTS, 24, 4];
const PERIODS: usize = 3;
/// The most points in the transform that finds them.
const MOST_BINS: usize = 1 << 22;

pub struct Scales {
    /// The data's rms about their prior mean.
    spread: f64,
    /// An upper bound on their independent noise, from differences.
    pub roughness: f64,
    step: f64,
    extent: f64,
}

fn positive_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.filter(|&value| value > 0.0).collect();
    (!values.is_empty()).then(|| middle(&mut values))
}

impl Scales {
    pub fn of(model: &Model) -> Self {
        let (x, y) = (&model.sites.x, &model.residual);
        let spread = Some((y.iter().map(|y| y * y).sum::<f64>() / y.len() as f64).sqrt()).filter(|&rms| rms > 0.0);
        let spread = spread.unwrap_or(1.0);
        // The median |difference| of unit normal noise is 0.95.
        let roughness = positive_median(y.windows(2).map(|pair| (pair[1] - pair[0]).abs())).unwrap_or(spread);
        let step = positive_median(x.windows(2).map(|pair| pair[1] - pair[0])).unwrap_or(1.0);
        Self { spread, roughness, step, extent: (x[x.len() - 1] - x[0]).max(step) }
    }

    /// The range of a parameter's log.
    pub fn bounds(&self, free: &Free) -> (f64, f64) {
        let (step, extent) = free.grid.map_or((self.step, self.extent), |size| (1.0, size as f64));
        let (faintest, brightest) = (1e-5 * self.roughness.min(self.spread) * free.unit, 1e4 * self.spread * free.unit);
        let (low, high) = match free.role {
            Role::Amplitude => (faintest, brightest),
            Role::Variance => (faintest * faintest, brightest * brightest),
            Role::Length => (step / 4.0, 100.0 * extent),
            Role::Period => (2.0 * step, 100.0 * extent),
            Role::Power => (0.1, 2.0),
            Role::Decay => (0.02, 50.0),
        };
        let [low, high] = free.range.map_or([low, high], |range| match range.between {
            [0.0, high] => [low.min(1e-3 * high), high],
            between => between,
        });
        (low.ln(), high.ln())
    }

    /// The log of an amplitude or variance that gives the data this sd.
    pub fn level(free: &Free, sd: f64) -> Option<f64> {
        match free.role {
            Role::Amplitude => Some((sd * free.unit).ln()),
            Role::Variance => Some(2.0 * (sd * free.unit).ln()),
            _ => None,
        }
    }

    /// A first guess at a parameter's log. A length lies `share` of the way along its rungs.
    pub fn guess(&self, free: &Free, rungs: &[f64], share: f64) -> f64 {
        let sd = if free.role == Role::Variance { self.roughness } else { self.spread };
        let guess = Self::level(free, sd).or_else(|| rungs.get((share * rungs.len() as f64) as usize).copied());
        let (low, high) = self.bounds(free);
        guess.unwrap_or(0.3).clamp(low, high)
    }

    /// The logs to try for a parameter in which the evidence may have several peaks. Others have none.
    pub fn rungs(&self, model: &Model, free: &Free) -> Vec<f64> {
        let (low, high) = self.bounds(free);
        // Beyond the scan's own length, one peak is all there is.
        let top = free.grid.map_or(self.extent, |size| size as f64).ln().clamp(low, high);
        let count = ((top - low) / std::f64::consts::LN_2).ceil().clamp(2.0, 40.0) as usize;
        let ladder = (0..count).map(|rung| low + (top - low) * (rung as f64 + 0.5) / count as f64);
        match free.role {
            Role::Length => ladder.collect(),
            Role::Period => {
                let strongest = |rows| {
                    self.strongest_periods(&model.sites.x, &detrended(&model.residual, rows), low.exp()..=high.exp())
                };
                let mut periods: Vec<f64> = TREND_ROWS.into_iter().flat_map(strongest).map(f64::ln).collect();
                periods.extend([top, (low + top) / 2.0]);
                periods.sort_by(f64::total_cmp);
                periods.dedup();
                periods
            }
            _ => Vec::new(),
        }
    }

    /// The highest peaks of the periodogram. The evidence's peaks in a period are far too narrow for a ladder.
    fn strongest_periods(&self, x: &[f64], y: &[f64], range: RangeInclusive<f64>) -> Vec<f64> {
        // Sixteen frequencies across each peak, and eight bins in the shortest period.
        let length = 16.0 * self.extent;
        let bins = ((8.0 * length / range.start()) as usize).clamp(64, MOST_BINS).next_power_of_two();
        let mut binned = vec![0.0; bins];
        for (position, y) in x.iter().zip(y) {
            binned[((position - x[0]) / length * bins as f64).round() as usize] += y;
        }
        let waves = fourier(binned);
        let power = |k: usize| waves[k].norm_sqr();
        let is_peak = |&k: &usize| power(k) > power(k - 1).max(power(k + 1)) && range.contains(&(length / k as f64));
        let mut peaks: Vec<usize> = (1..waves.len() - 1).filter(is_peak).collect();
        peaks.sort_by(|&a, &b| power(b).total_cmp(&power(a)));
        peaks.into_iter().take(PERIODS).map(|k| length / k as f64).collect()
    }
}

/// Each value less the mean of those within `reach` rows.
fn detrended(y: &[f64], reach: usize) -> Vec<f64> {
    let mut sums = vec![0.0];
    y.iter().enumerate().for_each(|(row, y)| sums.push(sums[row] + y));
    let trend = |row: usize| {
        let near = around(row, reach, y.len());
        (sums[near.end] - sums[near.start]) / near.len() as f64
    };
    y.iter().enumerate().map(|(row, y)| y - trend(row)).collect()
}
