//! How well a fit describes its scan.

use serde::Serialize;
use utoipa::ToSchema;

use super::prior::Fitted;
use crate::analysis::Residuals;
use crate::fit::gibbs::Mixing;
use crate::noise::{Model, Observed};
use crate::posterior::Solver;
use crate::scan::Scan;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Diagnostics {
    /// How many free parameters the fit amounts to.
    pub effective_dof: f64,
    /// The squared residuals' sum, over the rows less `effective_dof`. Near 1 if the noise is right; `null` if no freedom is left.
    pub reduced_chi2: Option<f64>,
    /// The correlation of each residual with the next row's. Slightly negative for independent noise.
    pub residual_lag1: f64,
    /// ln p(y), given the fitted length scales.
    pub log_evidence: f64,
    /// For counts, the mean of (√(y + ⅜) − √(fit + ⅛))², which is near ¼ for independent Poisson noise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msr: Option<f64>,
    pub solver: Solver,
    /// For the `gibbs` prior, H at the reply's length scale and tolerance; `null` if a tolerance of 0 makes it infinite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hypocrisy: Option<f64>,
    #[serde(flatten)]
    pub mixing: Option<Mixing>,
}

impl Diagnostics {
    /// `signal` is the fit at the scan's own rows.
    pub fn new(fitted: &Fitted, scan: &Scan, observed: &Observed, signal: &[f64], residuals: &Residuals) -> Self {
        let (fit, gibbs) = (&fitted.fit, fitted.gibbs.as_ref());
        let (mut rows, mut squares, mut products, mut last) = (0.0, 0.0, 0.0, 0.0);
        for &residual in residuals.residuals.iter().filter(|residual| residual.is_finite()) {
            (rows, squares, products, last) =
                (rows + 1.0, squares + residual * residual, products + residual * last, residual);
        }
        let freedom = rows - fit.effective_dof();
        let counts = observed.noise.summary.model != Model::Gaussian;
        Self {
            effective_dof: fit.effective_dof(),
            reduced_chi2: (freedom >= 1.0).then(|| squares / freedom),
            residual_lag1: if squares > 0.0 { products / squares } else { 0.0 },
            log_evidence: fit.log_evidence(),
            msr: counts.then(|| root_residual_squares(scan, signal, residuals) / rows),
            solver: gibbs.map_or(Solver::Sparse, |gibbs| gibbs.solver),
            hypocrisy: gibbs.map(|gibbs| gibbs.hypocrisy),
            mixing: gibbs.and_then(|gibbs| gibbs.mixing),
        }
    }
}

fn root_residual_squares(scan: &Scan, signal: &[f64], residuals: &Residuals) -> f64 {
    let used = (0..signal.len()).filter(|&row| residuals.residuals[row].is_finite());
    let square = |row: usize| {
        let (exposure, gain) = (scan.exposure_of(row), scan.gain_of(row));
        ((scan.y[row] / gain + 0.375).sqrt() - (signal[row] * exposure / gain + 0.125).sqrt()).powi(2)
    };
    used.map(square).sum()
}
