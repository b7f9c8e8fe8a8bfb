//! The tests' results, weighed into what the report says.

use super::RepeatsNoise;
use super::differences::{Difference, Local, ShapeDifference, Standing};
use super::exchange::{self, Chances, SIGNIFICANCE};
use super::grid::Grid;
use super::merge::Merge;
use super::period;
use super::table::{Table, mean};
use crate::error::Result;
use crate::progress::Progress;

/// Level, shape, drift and local differences share the chance of a false alarm equally.
const TESTS: f64 = 4.0;
/// The lag by which noise is taken to be uncorrelated when it must be told from a real difference. A longer one
/// would take more of that difference for noise.
const NOISE_LAG: usize = 4;

pub struct Verdict {
    pub p_value: f64,
    pub drifting: bool,
    pub scale_sd: Vec<f64>,
    pub outliers: Vec<usize>,
    pub shape_difference: Option<ShapeDifference>,
    pub differences: Vec<Difference>,
    pub noise: RepeatsNoise,
    /// The noise's variance over the expected one, without the scans' real differences.
    pub noise_ratio: Option<f64>,
}

impl Verdict {
    pub fn new(merge: &Merge, ranks: &Table, grid: &Grid, seed: u64, progress: &Progress) -> Result<Self> {
        let significant = |chance: f64| TESTS * chance < SIGNIFICANCE;
        let as_sent = Chances::new(&exchange::scores(merge.stack, ranks), seed);
        progress.reach(0.4)?;
        let residuals = merge.residuals();
        let local = Local::search(merge, &residuals, grid, TESTS);
        let least = as_sent.level.min(as_sent.shape).min(as_sent.drift).min(local.p_value);
        progress.reach(0.6)?;

        // A bright scan's ranks depend on the signal's height, so shape is judged again with the scales taken out.
        let scaled = significant(least).then(|| Chances::new(&residuals, seed));
        let shapes_differ = scaled.is_some_and(|s| significant(s.level.min(s.shape).min(s.drift).min(local.p_value)));
        let standing = Standing::new(merge, &residuals);
        let is_outlier = |&scan: &usize| standing.odd_scale[scan] || shapes_differ && standing.odd_shape[scan];

        let variance = mean(residuals.cells().iter().map(|cell| cell * cell));
        let (noise_share, lag1) = if shapes_differ {
            let noise = residuals.semivariance(NOISE_LAG);
            ((noise / variance).min(1.0), 1.0 - residuals.semivariance(1) / noise)
        } else {
            (1.0, residuals.lag1())
        };
        let (expected, finite) = (merge.expected(), |value: f64| value.is_finite().then_some(value));
        let noise_over = |expected: &[f64]| mean(merge.scatter.informative().map(|at| merge.noise[at] / expected[at]));
        Ok(Self {
            p_value: (TESTS * least).min(1.0),
            drifting: significant(as_sent.drift) || scaled.is_some_and(|scaled| significant(scaled.drift)),
            outliers: (0..ranks.scans()).filter(|_| significant(least)).filter(is_outlier).collect(),
            scale_sd: standing.scale_sd,
            shape_difference: shapes_differ.then(|| ShapeDifference::new(merge, noise_share)),
            differences: local.differences,
            noise: RepeatsNoise {
                variance_ratio: expected.as_ref().and_then(|expected| finite(merge.scatter.ratio(expected))),
                lag1: finite(lag1),
                period: period::find(&residuals),
            },
            noise_ratio: expected.and_then(|expected| finite(noise_share * noise_over(&expected))),
        })
    }

    pub fn exchangeable(&self) -> bool {
        self.p_value >= SIGNIFICANCE
    }
}
