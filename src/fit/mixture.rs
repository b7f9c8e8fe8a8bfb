//! The line model, averaged with the splines wherever it predicts better.

use super::frame::{Frame, Moments};
use super::lines::{self, DOF_COST, Laplace};
use super::splines::Splines;
use crate::error::Result;
use crate::linalg::sequence::{interpolate, sum, window_sums};
use crate::linalg::simd::{exp, zip_map};
use crate::prior::Reading;
use crate::progress::Progress;

/// With fewer rows the lines' shape costs more than it saves.
const LEAST_ROWS: usize = 100;
/// Rows each way over which the two are compared.
const WINDOW: f64 = 20.0;
/// The factor on the local loss in the odds' exponent.
const SHARPNESS: f64 = 0.12;
/// The factor there on the whole scan's loss for each of the splines' degrees of freedom, and the most that that counts for.
const OVERALL: (f64, f64) = (1.5, 4.0);
/// In counts, the line model is kept above this share of the splines.
const FLOOR: f64 = 0.1;

pub struct Mixture {
    pub lines: Laplace,
    /// The line model's weight at each row.
    share: Vec<f64>,
    pub at_rows: Moments,
    pub effective_dof: f64,
}

impl Mixture {
    /// None if the scan has no lines.
    pub fn fit(frame: &Frame, splines: &Splines, progress: &Progress) -> Result<Option<Self>> {
        if frame.rows() < LEAST_ROWS {
            return Ok(None);
        }
        Ok(lines::for_curve(frame, splines, progress)?.map(|lines| Self::weigh(frame, splines, lines)))
    }

    fn weigh(frame: &Frame, splines: &Splines, lines: Laplace) -> Self {
        let (theirs, ours) =
            (&splines.at_rows, kept_positive(frame, lines.moments(&frame.u, Reading::Value), &splines.at_rows));
        let weight = frame.precision(&zip_map([&ours.mean, &theirs.mean], |[a, b]| (a + b) / 2.0));
        let freedom = zip_map([&weight, &ours.variance, &theirs.variance], |[weight, a, b]| {
            (weight * a).min(1.0) - (weight * b).min(1.0)
        });
        let loss = zip_map([&weight, &frame.y, &ours.mean, &theirs.mean, &freedom], |[weight, y, a, b, freedom]| {
            weight * ((y - a).powi(2) - (y - b).powi(2)) + DOF_COST * freedom
        });
        let overall = (OVERALL.0 * sum(&loss) / splines.effective_dof()).clamp(-OVERALL.1, OVERALL.1);
        let share = zip_map(
            [&window_sums(&loss, WINDOW)],
            #[inline(always)]
            |[local]| 1.0 / (1.0 + exp(SHARPNESS * local + overall)),
        );
        let leverage =
            zip_map([&share, &weight, &ours.variance, &splines.leverage], |[share, weight, variance, theirs]| {
                share * (weight * variance).min(1.0) + (1.0 - share) * theirs
            });
        Self { at_rows: blend(&share, &ours, theirs), lines, share, effective_dof: sum(&leverage) }
    }

    pub fn share(&self, frame: &Frame, u: &[f64]) -> Vec<f64> {
        interpolate(&frame.u, &self.share, u)
    }

    /// The average at rising `u` inside the scan.
    pub fn moments(&self, frame: &Frame, splines: &Splines, u: &[f64], reading: Reading) -> Moments {
        if reading == Reading::Value && u == frame.u {
            return self.at_rows.clone();
        }
        let (ours, theirs) = (self.lines.moments(u, reading), splines.moments(frame, u, reading));
        let ours = if reading == Reading::Value { kept_positive(frame, ours, &theirs) } else { ours };
        blend(&self.share(frame, u), &ours, &theirs)
    }
}

fn kept_positive(frame: &Frame, lines: Moments, splines: &Moments) -> Moments {
    if !frame.counts {
        return lines;
    }
    Moments { mean: zip_map([&lines.mean, &splines.mean], |[lines, splines]| lines.max(FLOOR * splines)), ..lines }
}

/// The moments of a mixture with this share of the first.
fn blend(share: &[f64], a: &Moments, b: &Moments) -> Moments {
    Moments {
        mean: zip_map([share, &a.mean, &b.mean], |[share, a, b]| b + share * (a - b)),
        variance: zip_map([share, &a.mean, &b.mean, &a.variance, &b.variance], |[share, a, b, of_a, of_b]| {
            share * of_a + (1.0 - share) * (of_b + share * (a - b).powi(2))
        }),
    }
}
