//! The noise's size, its dependence on level and position, and its correlation.
//!
//! All of it comes from differences of the data, before any fit: a level taken from residuals runs away and erases peaks.

mod columns;
mod differences;
mod dispersion;
mod estimate;
mod lattice;
mod observed;
mod options;
mod outliers;
mod plateau;
mod probes;
mod recording;
mod shape;
mod stated;
mod trend;

use serde::Serialize;
use utoipa::ToSchema;

pub use observed::{Observed, screen};
pub use options::{Model, NoiseOptions, Spikes};

/// The noise that a fit used.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct NoiseSummary {
    pub model: Model,
    /// The factor on the noise sd of counts, or on `sigma`. With neither, the typical sd itself.
    pub scale: f64,
    /// At lags of 1, 2, ... rows.
    pub correlation: Vec<f64>,
}

/// The noise in each row of a `Series`.
#[derive(Clone, Debug)]
pub struct Noise {
    /// The variance is 1 / weight, times the signal if `proportional` (as it is under `anscombe`).
    pub weight: Vec<f64>,
    pub proportional: bool,
    /// Variance that may be signal. It only widens the band.
    pub doubt: Option<Vec<f64>>,
    pub summary: NoiseSummary,
}

impl Noise {
    /// The factor by which correlation raises the variance of a long average.
    pub fn long_run(&self) -> f64 {
        1.0 + 2.0 * self.summary.correlation.iter().sum::<f64>()
    }

    fn add_doubt(&mut self, mut more: Vec<f64>) {
        if let Some(doubt) = &self.doubt {
            columns::apply(&mut more, [doubt], |more, [doubt]| more + doubt);
        }
        self.doubt = Some(more);
    }

    /// The variance of a point whose signal is `signal`.
    pub fn variance(&self, point: usize, signal: f64) -> f64 {
        (if self.proportional { signal.max(0.0) } else { 1.0 }) / self.weight[point]
    }
}
