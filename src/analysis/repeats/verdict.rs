//! The tests' results, weighed into what the report says.

use super::RepeatsNoise;
use super::differences::{Difference, Local, ShapeDifference};
use super::exchange::{self, Chances, SIGNIFICANCE};
use super::grid::Grid;
use super::merge::Merge;
use super::period;
use super::residuals::{NOISE_LAG, Residuals};
use super::standing::Standing;
use super::table::{Table, mean};
use crate::error::Result;
use crate::progress::Progress;

/// Level, shape, drift and local differences share the chance of a false alarm equally.
const TESTS: f64 = 4.0;
/// A difference that lasts for more than this many points is no noise,
const LASTING_LAG: usize = 8;
/// and is a difference in shape if it has this share of the residuals' variance.
const LASTING_SHARE: f64 = 0.4;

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
        let residuals = Residuals::new(merge);
        let (scores, local) = (&residuals.scores, Local::search(merge, &residuals, grid, TESTS));
        let least = as_sent.least().min(local.p_value);
        progress.reach(0.6)?;

        // A bright scan's ranks depend on the signal's height, so shape is judged again with the scales taken out.
        let scaled = significant(least).then(|| Chances::new(scores, seed));
        let shapes_differ =
            scaled.is_some_and(|scaled| significant(scaled.least().min(local.p_value)) || lasting(scores));
        let standing = Standing::new(merge, scores);
        let is_outlier = |&scan: &usize| standing.odd_scale[scan] || shapes_differ && standing.odd_shape[scan];

        let (expected, finite) = (merge.expected(), |value: f64| value.is_finite().then_some(value));
        let variance_ratio = expected.as_ref().and_then(|expected| finite(merge.scatter.ratio(expected)));
        let (noise_ratio, lag1) = if shapes_differ {
            let over =
                |expected: Vec<f64>| mean(merge.scatter.informative().map(|at| residuals.noise[at] / expected[at]));
            (expected.map(over), 1.0 - scores.semivariance(1) / scores.semivariance(NOISE_LAG))
        } else {
            (variance_ratio, scores.lag1())
        };
        Ok(Self {
            p_value: (TESTS * least).min(1.0),
            drifting: significant(as_sent.drift) || scaled.is_some_and(|scaled| significant(scaled.drift)),
            outliers: (0..ranks.scans()).filter(|_| significant(least)).filter(is_outlier).collect(),
            scale_sd: standing.scale_sd,
            shape_difference: shapes_differ.then(|| ShapeDifference::new(merge, &residuals.noise)),
            differences: local.differences,
            noise: RepeatsNoise { variance_ratio, lag1: finite(lag1), period: period::find(scores) },
            noise_ratio,
        })
    }

    pub fn exchangeable(&self) -> bool {
        self.p_value >= SIGNIFICANCE
    }
}

/// A difference that fills the scan sets the scatter that the tests go by, and so escapes them.
fn lasting(scores: &Table) -> bool {
    scores.semivariance(LASTING_LAG) < (1.0 - LASTING_SHARE) * scores.mean_square()
}
