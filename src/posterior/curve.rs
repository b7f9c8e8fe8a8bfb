//! A posterior as replies give it: bands, draws and extras, in the caller's rows.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};
use utoipa::ToSchema;

use super::{Include, Positions, Posterior, PosteriorOptions};
use crate::error::Result;
use crate::numbers::Numbers;
use crate::progress::Progress;

/// Draws behind a simultaneous band. More steady its width, which these give to about 2%.
pub const SIMULTANEOUS_DRAWS: u64 = 400;
/// Numbers drawn at a time for it, which bounds memory.
const NUMBERS_AT_A_TIME: usize = 1 << 23;

/// How many sd each way hold the probability `level`.
pub fn z_score(level: f64) -> f64 {
    -Normal::standard().inverse_cdf((1.0 - level) / 2.0)
}

/// A noise-free signal and its band. The arrays are equally long, and `null` only where `x` is missing.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Curve {
    pub x: Numbers,
    pub mean: Numbers,
    pub sd: Numbers,
    pub lower: Numbers,
    pub upper: Numbers,
    /// Constrained realisations, one array a draw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<Vec<Numbers>>,
}

impl Curve {
    /// The mean and band of a posterior at `positions.points()`.
    pub fn band(posterior: &Posterior, positions: &Positions, level: f64) -> Self {
        let Band { lower, upper } = Band::new(posterior, positions, z_score(level));
        let (mean, sd) = (positions.to_rows(posterior.mean()), positions.to_rows(posterior.sd()));
        Self { x: positions.rows().to_vec().into(), mean, sd, lower, upper, samples: None }
    }

    /// The same, with the draws that `options` ask for.
    pub fn new(
        posterior: &Posterior,
        positions: &Positions,
        options: &PosteriorOptions,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let mut curve = Self::band(posterior, positions, options.level);
        if options.samples > 0 {
            let draws = posterior.samples(seed, 0..options.samples as u64, progress)?;
            curve.samples = Some(draws.into_iter().map(|draw| positions.to_rows(draw)).collect());
        }
        Ok(curve)
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Band {
    pub lower: Numbers,
    pub upper: Numbers,
}

impl Band {
    fn new(posterior: &Posterior, positions: &Positions, z: f64) -> Self {
        Self { lower: positions.to_rows(posterior.quantile(-z)), upper: positions.to_rows(posterior.quantile(z)) }
    }

    /// The band that holds a whole draw with probability `level`.
    fn simultaneous(
        posterior: &Posterior,
        positions: &Positions,
        level: f64,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let step = (NUMBERS_AT_A_TIME / posterior.spread.len().max(1)).max(1);
        let mut farthest = Vec::new();
        for first in (0..SIMULTANEOUS_DRAWS).step_by(step) {
            let draws = posterior.scatter.draws(seed, first..SIMULTANEOUS_DRAWS.min(first + step as u64), progress)?;
            farthest.extend(draws.iter().map(|draw| {
                let scores = draw.iter().zip(&posterior.spread).filter(|(_, spread)| **spread > 0.0);
                scores.map(|(deviation, spread)| deviation.abs() / spread).fold(0.0, f64::max)
            }));
        }
        farthest.sort_by(f64::total_cmp);
        // The draws cannot show a far tail. Past the last quantile that they do, the chance of
        // straying at all is in proportion to that of straying at one point.
        let seen = level.min(0.95);
        let z = farthest[(seen * farthest.len() as f64) as usize].max(z_score(seen));
        let at_one_point = 2.0 * Normal::standard().cdf(-z) * (1.0 - level) / (1.0 - seen);
        Ok(Self::new(posterior, positions, -Normal::standard().inverse_cdf(at_one_point / 2.0)))
    }
}

/// What `include` adds beside a curve.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Extras {
    /// d signal / dx.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derivative: Option<Curve>,
    /// A band that holds the whole signal with probability `level`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simultaneous: Option<Band>,
    /// The posterior covariance matrix at `x`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance: Option<Vec<Numbers>>,
}

impl Extras {
    /// `slope` gives the derivative's posterior at the same points, and is called only if that is asked for.
    pub fn new<'a>(
        posterior: &Posterior,
        slope: impl FnOnce() -> Result<Posterior<'a>>,
        positions: &Positions,
        options: &PosteriorOptions,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let mut extras = Self::default();
        if options.includes(Include::Derivative) {
            extras.derivative = Some(Curve::band(&slope()?, positions, options.level));
        }
        if options.includes(Include::Simultaneous) {
            extras.simultaneous = Some(Band::simultaneous(posterior, positions, options.level, seed, progress)?);
        }
        if options.includes(Include::Covariance) {
            let (matrix, rows) = (posterior.covariance(progress)?, positions.rows().len());
            let row = |row| match positions.point_of(row) {
                Some(point) => positions.to_rows(matrix.column(point).iter().copied().collect()),
                None => vec![f64::NAN; rows].into(),
            };
            extras.covariance = Some((0..rows).map(row).collect());
        }
        Ok(extras)
    }
}

/// A number read off a posterior, with its interval at `level`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub mean: f64,
    pub sd: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Estimate {
    /// The interval reaches `z` sd each way.
    pub fn new(mean: f64, sd: f64, z: f64) -> Self {
        Self { mean, sd, lower: mean - z * sd, upper: mean + z * sd }
    }
}
