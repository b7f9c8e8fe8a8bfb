//! `include: lines`: the scan taken apart into its lines and its background.

use serde::Serialize;
use utoipa::ToSchema;

use crate::error::Result;
use crate::fit::lines::{Row, Table, overlapping_runs, total_area};
use crate::linalg::simd::zip_map;
use crate::noise::Observed;
use crate::posterior::{Curve, Estimate, Positions, z_score};
use crate::progress::Progress;
use crate::warning::{Caveat, Warning};

/// One core's seconds for each row of the table's fit.
pub const SECONDS_A_ROW: f64 = 4e-6;
/// A misfit above this share of the lines' height is warned of.
const POOR_MISFIT: f64 = 0.02;
/// So is more than this share of the area in long runs of overlapping lines.
const POOR_CHAINING: f64 = 0.6;
/// And more than this share in lines that may only be mending a sharp background.
const POOR_MENDING: f64 = 0.2;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Decomposition {
    /// By position, overlapping ones too.
    pub lines: Vec<LineEstimates>,
    /// What the lines share; `null` if there are none.
    pub line_shape: Option<LineShape>,
    /// What lies beneath the lines.
    pub background: Curve,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LineEstimates {
    /// Of the line's top; with a twin, of Kα₁.
    pub position: Estimate,
    /// Above the background, and negative for a dip.
    pub height: Estimate,
    /// The full width at half maximum.
    pub fwhm: Estimate,
    /// With the whole of its tails, and its twin.
    pub area: Estimate,
}

/// The lines' pseudo-Voigt, in the middle of the scan.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LineShape {
    /// The Lorentzian share: 0 for a Gaussian and 1 for a Lorentzian.
    pub lorentzian: f64,
    /// By what share the tail toward higher x is wider than the line, and the other narrower.
    pub asymmetry: f64,
    /// Whether each line has a Kα₂ twin.
    pub twin: bool,
    /// The twin's height, over its line's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_height: Option<f64>,
    /// The rms misfit near the lines that noise does not explain, as a share of their height. The errors allow for it.
    pub misfit: f64,
}

impl Decomposition {
    pub fn new(
        observed: &Observed,
        positions: &Positions,
        level: f64,
        progress: &Progress,
    ) -> Result<(Self, Option<Warning>)> {
        let (table, z) = (Table::fit(&observed.series, &observed.noise, progress)?, z_score(level));
        let lines = table.lines.iter().map(|row| {
            let [position, height, fwhm, area] = row.map(|(mean, sd)| Estimate::new(mean, sd, z));
            LineEstimates { position, height, fwhm, area }
        });
        let line_shape = table.shape.as_ref().map(|shape| LineShape {
            lorentzian: shape.lorentzian,
            asymmetry: shape.lean,
            twin: shape.twin.is_some(),
            twin_height: shape.twin,
            misfit: table.misfit,
        });
        let (mean, sd, floor) = table.background(positions.points());
        let [lower, upper] =
            [-z, z].map(|z| positions.to_rows(zip_map([&mean, &sd], move |[mean, sd]| (mean + z * sd).max(floor))));
        let (x, mean, sd) = (positions.rows().to_vec().into(), positions.to_rows(mean), positions.to_rows(sd));
        let background = Curve { x, mean, sd, lower, upper, samples: None };
        Ok((Self { lines: lines.collect(), line_shape, background }, poor_fit(&table)))
    }
}

fn poor_fit(table: &Table) -> Option<Warning> {
    let cause = if table.misfit > POOR_MISFIT {
        format!(
            "Lines of one simple shape miss this scan by {:.0}% of their height, and their errors are widened to match.",
            100.0 * table.misfit
        )
    } else if chained_share(&table.lines) > POOR_CHAINING {
        "Most of the area is in runs of lines that overlap too much to be told apart.".to_owned()
    } else if table.mending > POOR_MENDING {
        "The background bends as sharply as the lines on it, so the two cannot be told apart.".to_owned()
    } else {
        return None;
    };
    Some(Warning::new(
        Caveat::LinesFitPoorly,
        format!("{cause} One feature may be listed as several lines. The curve is not affected."),
    ))
}

/// The share of the area in runs of three or more lines, each within a width of the next.
fn chained_share(lines: &[Row]) -> f64 {
    overlapping_runs(lines).filter(|run| run.len() > 2).map(total_area).sum::<f64>() / total_area(lines)
}
