//! The noise's size, its dependence on level and position, and its correlation.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Result;
use crate::scan::{Excluded, Scan, Series};
use crate::warning::Warning;

/// What the caller says about the noise.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NoiseOptions {
    pub model: Model,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    #[default]
    Auto,
    Poisson,
    Gaussian,
    Anscombe,
}

/// The noise that a fit used.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct NoiseSummary {
    pub model: Model,
    pub scale: f64,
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
}

/// A scan made ready for a fit: its usable rows, and their noise.
#[derive(Clone, Debug)]
pub struct Observed {
    pub series: Series,
    pub noise: Noise,
    pub excluded: Excluded,
    pub warnings: Vec<Warning>,
}

impl Observed {
    pub fn new(_scan: &Scan, _options: &NoiseOptions) -> Result<Self> {
        todo!()
    }

    /// The noise sd, per unit exposure, of each of the scan's own rows, given the signal in each. NaN where left out.
    pub fn row_sd(&self, _scan: &Scan, _signal: &[f64]) -> Vec<f64> {
        todo!()
    }
}
