//! The options of the `gibbs` prior, and what is said of its fit.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Fitted, PriorKind, PriorOptions};
use crate::error::{Error, Result};
use crate::fit::gibbs::{self, Outcome, Settings};
use crate::noise::{self, Observed};
use crate::posterior::{PosteriorOptions, Solver};
use crate::prior::hypocrisy::Hypocrisy;
use crate::progress::Progress;
use crate::scan::Scan;
use crate::warning::{Caveat, Warning, rounded};

/// The range of `slope` and `exponent`, over which H is integrated accurately.
const SHAPES: std::ops::RangeInclusive<f64> = 0.01..=100.0;

/// How far the length scale may vary along x. The defaults are those of Hogg, Mullen and Levin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HypocrisyOptions {
    /// τ², in the square of x's unit. 0 holds the length scale constant, and `auto` infers it by MCMC.
    pub tolerance: Tolerance,
    /// A, in V(D) = A·D + exp(nD²/2) − 1.
    pub slope: f64,
    /// n, in the same.
    pub exponent: f64,
}

impl Default for HypocrisyOptions {
    fn default() -> Self {
        Self { tolerance: Tolerance::Fixed(1e-4), slope: 1.0, exponent: 2.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "give a number, or \"auto\"")]
pub enum Tolerance {
    Fixed(f64),
    Inferred(Auto),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Auto {
    Auto,
}

impl PriorOptions {
    pub(super) fn settings(&self) -> Settings {
        let HypocrisyOptions { tolerance, slope, exponent } = self.hypocrisy.unwrap_or_default();
        Settings {
            length_scale: self.length_scale.clone(),
            amplitude: self.amplitude.clone(),
            mean: self.mean,
            tolerance: if let Tolerance::Fixed(tolerance) = tolerance { Some(tolerance) } else { None },
            shape: Hypocrisy { slope, exponent },
        }
    }

    pub(super) fn validate_gibbs(&self) -> Result<()> {
        let Settings { length_scale, amplitude, tolerance, shape, .. } = self.settings();
        for (field, profile) in [("prior.length_scale", &length_scale), ("prior.amplitude", &amplitude)] {
            profile.as_ref().map_or(Ok(()), |profile| profile.validate(field))?;
        }
        for (field, value) in [("prior.hypocrisy.slope", shape.slope), ("prior.hypocrisy.exponent", shape.exponent)] {
            if !SHAPES.contains(&value) {
                let detail = format!("{field} is {value}; it must be from {} to {}", SHAPES.start(), SHAPES.end());
                return Err(Error::invalid(field, detail));
            }
        }
        let detail = match tolerance {
            Some(tolerance) if tolerance < 0.0 => "the tolerance is τ², and cannot be negative; the paper's is 1e-4",
            None if length_scale.is_some() => "tolerance auto is inferred with the length scale; leave that out",
            _ => return Ok(()),
        };
        Err(Error::invalid("prior.hypocrisy.tolerance", detail))
    }

    /// Only the distinct positions in use count against a limit.
    pub(super) fn check_gibbs_size(&self, scan: &Scan, solver: Solver) -> Result<()> {
        let check = |rows| gibbs::within_limits(solver, rows, &self.settings()).map(drop);
        check(scan.y.len()).or_else(|_| {
            let rows = noise::screen(scan)?.0.by_x(&scan.x);
            check(rows.chunk_by(|&a, &b| scan.x[a] == scan.x[b]).count())
        })
    }

    pub(super) fn fit_gibbs(
        self,
        observed: &Observed,
        asked: &PosteriorOptions,
        progress: &Progress,
    ) -> Result<Fitted> {
        let (fit, outcome) = gibbs::fit(&observed.series, &observed.noise, &self.settings(), asked.solver, progress)?;
        let tolerance = Tolerance::Fixed(outcome.tolerance);
        let used = Self {
            kind: PriorKind::Gibbs,
            length_scale: Some(outcome.length_scale.clone()),
            amplitude: Some(outcome.amplitude.clone()),
            mean: Some(outcome.mean),
            hypocrisy: Some(HypocrisyOptions { tolerance, ..self.hypocrisy.unwrap_or_default() }),
        };
        Ok(Fitted { fit, used, warnings: caveats(&outcome), gibbs: Some(outcome) })
    }
}

fn caveats(outcome: &Outcome) -> Vec<Warning> {
    let unmixed = outcome.mixing.filter(|mixing| !mixing.converged()).map(|mixing| {
        let message = format!(
            "The chains for the tolerance have not converged (r_hat {:.2}, {:.0} effective samples), so it is only \
             rough, as happens when weak features may be either signal or noise. The curve averages over all the chains.",
            mixing.r_hat, mixing.effective_samples
        );
        Warning::new(Caveat::NotConverged, message)
    });
    let poor = outcome.misfit.map(|(x, size)| {
        let message = format!(
            "Near x = {x} the curve misses the data by {} times their noise, and its band does not allow for that. \
             Let the length scale be shorter there, with a larger tolerance or auto, or use the default prior.",
            rounded(size)
        );
        Warning::new(Caveat::PoorFit, message)
    });
    unmixed.into_iter().chain(poor).collect()
}
