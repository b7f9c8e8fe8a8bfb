//! What is to be fitted: the rows, what the caller has fixed, and the range of what is free.

use super::knots::Knots;
use crate::linalg::order::middle;
use crate::linalg::sequence::{bounds, runs};
use crate::prior::covariance::Profile;
use crate::prior::hypocrisy::Hypocrisy;

/// A fitted amplitude is at least this many errors of the scan's mean. The prior's mean is fitted too, and without
/// this floor the band of a flat scan would leave its error out and close.
const LEAST_AMPLITUDE: f64 = 3.0;
/// And at most this many times the scan's range. A polynomial would drive it up until the noise drowned in rounding.
const MOST_AMPLITUDE: f64 = 30.0;
/// A constant ℓ is at least this share of the mean step, which bounds the nodes where the rows are clustered.
const LEAST_SHARE_OF_STEP: f64 = 0.05;
/// Rows each way that give the local step.
const STEP_ROWS: usize = 4;

/// The part of the prior that the caller has fixed.
#[derive(Clone, Debug)]
pub struct Settings {
    pub length_scale: Option<Profile>,
    pub amplitude: Option<Profile>,
    pub mean: Option<f64>,
    /// τ². None infers it.
    pub tolerance: Option<f64>,
    pub shape: Hypocrisy,
}

/// One complete prior.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub knots: Knots,
    /// Unused if the amplitude is fixed.
    pub log_amplitude: f64,
    pub mean: f64,
}

/// Values at rising x, with independent noise.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub variance: Vec<f64>,
}

pub struct Problem<'a> {
    pub rows: &'a Rows,
    pub settings: &'a Settings,
    /// The sd of y about the prior's mean, and at least the noise's.
    pub spread: f64,
    /// The spread over the typical noise.
    pub contrast: f64,
    /// The bounds on ln amplitude, and on a constant ln ℓ.
    pub amplitudes: (f64, f64),
    pub lengths: (f64, f64),
}

impl<'a> Problem<'a> {
    /// There must be two rows or more.
    pub fn new(rows: &'a Rows, settings: &'a Settings) -> Self {
        let (count, span) = (rows.x.len() as f64, rows.x[rows.x.len() - 1] - rows.x[0]);
        let precision: f64 = rows.variance.iter().map(|variance| variance.recip()).sum();
        let (noise, centre) = ((count / precision).sqrt(), settings.mean.unwrap_or_else(|| rows.mean()));
        let spread = (rows.y.iter().map(|y| (y - centre).powi(2)).sum::<f64>() / count).sqrt().max(noise);
        let (low, high) = bounds(&rows.y);
        let mut steps: Vec<f64> = rows.x.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let step = middle(&mut steps).max(LEAST_SHARE_OF_STEP * span / count);
        Self {
            rows,
            settings,
            spread,
            contrast: spread / noise,
            amplitudes: ((LEAST_AMPLITUDE / precision.sqrt()).ln(), (MOST_AMPLITUDE * spread.max(high - low)).ln()),
            lengths: (step.ln(), span.ln()),
        }
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.rows.x[0], self.rows.x[self.rows.x.len() - 1]]
    }

    /// The least ln ℓ at x. Where the rows lie closer than usual, it may follow them.
    pub fn shortest(&self, x: f64) -> f64 {
        let rows = &self.rows.x;
        let row = rows.partition_point(|&row| row < x);
        let (first, last) = (row.saturating_sub(STEP_ROWS), (row + STEP_ROWS).min(rows.len() - 1));
        ((rows[last] - rows[first]) / (last - first) as f64).ln().min(self.lengths.0)
    }

    pub fn amplitude(&self, log_amplitude: f64) -> Profile {
        self.settings.amplitude.clone().unwrap_or(Profile::Constant(log_amplitude.exp()))
    }
}

impl Rows {
    /// Unweighted.
    pub fn mean(&self) -> f64 {
        self.y.iter().sum::<f64>() / self.y.len() as f64
    }

    /// The weighted mean of the rows between each pair of edges. The outer edges are the first and last x.
    pub fn binned(&self, edges: &[f64]) -> Self {
        let mut bins = Self::default();
        for run in runs(&edges[1..edges.len() - 1], &self.x).filter(|run| !run.is_empty()) {
            let variance = run.clone().map(|row| self.variance[row].recip()).sum::<f64>().recip();
            let mean = |column: &[f64]| {
                let first = column[run.start];
                first + run.clone().map(|row| (column[row] - first) * (variance / self.variance[row])).sum::<f64>()
            };
            bins.x.push(mean(&self.x));
            bins.y.push(mean(&self.y));
            bins.variance.push(variance);
        }
        bins
    }
}
