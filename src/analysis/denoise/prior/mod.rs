//! The `prior` options, and the fit that they choose.

mod gibbs;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::gibbs::HypocrisyOptions;
use crate::error::{Error, Result};
use crate::fit::gibbs::Outcome;
use crate::fit::kernel::PRODUCT;
use crate::fit::roots::Rooted;
use crate::fit::{Fit, stitched};
use crate::noise::{Model, Noise, Observed};
use crate::posterior::{PosteriorOptions, Solver};
use crate::prior::covariance::Profile;
use crate::progress::Progress;
use crate::scan::{Scan, Series};
use crate::warning::Warning;

/// One core's seconds for each row of an adaptive fit.
const SECONDS_A_ROW: f64 = 1e-6;
/// The same under the gibbs prior: with its length scale given, fitted, and with the tolerance inferred too.
const GIBBS_SECONDS_A_ROW: [f64; 3] = [1e-5, 3e-5, 6e-4];

/// What is assumed of the signal.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PriorOptions {
    pub kind: PriorKind,
    /// For `gibbs`: ℓ in x's unit, as a number or a table. Default: fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length_scale: Option<Profile>,
    /// For `gibbs`: the signal's sd, or for counts that of its square root, as a number or a table. Default: fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amplitude: Option<Profile>,
    /// For `gibbs`: the signal's mean, or for counts that of its square root. Default: fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// For `gibbs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hypocrisy: Option<HypocrisyOptions>,
}

/// `auto`: adaptive splines, and the line model where it helps. `spline`: splines alone, the fastest.
/// `gibbs`: the method of Hogg, Mullen and Levin (2012).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PriorKind {
    #[default]
    Auto,
    Spline,
    Gibbs,
}

pub struct Fitted {
    pub fit: Box<dyn Fit>,
    /// The options, with fitted values filled in.
    pub used: PriorOptions,
    pub warnings: Vec<Warning>,
    pub gibbs: Option<Outcome>,
}

impl PriorOptions {
    pub fn validate(&self, scan: &Scan, asked: &PosteriorOptions) -> Result<()> {
        if self.kind == PriorKind::Gibbs {
            self.validate_gibbs()?;
            return self.check_gibbs_size(scan, asked.solver);
        }
        let given = [
            ("prior.length_scale", self.length_scale.is_some()),
            ("prior.amplitude", self.amplitude.is_some()),
            ("prior.mean", self.mean.is_some()),
            ("prior.hypocrisy", self.hypocrisy.is_some()),
        ];
        if let Some((field, _)) = given.into_iter().find(|(_, given)| *given) {
            return Err(Error::invalid(field, format!("{field} is for the gibbs prior; set prior.kind to gibbs too")));
        }
        if asked.solver == Solver::Dense {
            return Err(Error::invalid(
                "solver",
                "solver dense is for prior.kind gibbs; the default prior is always solved in linear time",
            ));
        }
        Ok(())
    }

    /// Roughly how many seconds one core needs for the fit.
    pub fn cost(&self, rows: usize, solver: Solver) -> f64 {
        let settings = self.settings();
        let each = match self.kind {
            PriorKind::Gibbs if settings.tolerance.is_none() => GIBBS_SECONDS_A_ROW[2],
            PriorKind::Gibbs => GIBBS_SECONDS_A_ROW[usize::from(settings.length_scale.is_none())],
            _ => SECONDS_A_ROW,
        };
        each * rows as f64 + if solver == Solver::Dense { PRODUCT * (rows as f64).powi(3) } else { 0.0 }
    }

    pub fn fit(self, observed: &Observed, asked: &PosteriorOptions, progress: &Progress) -> Result<Fitted> {
        if self.kind == PriorKind::Gibbs {
            return self.fit_gibbs(observed, asked, progress);
        }
        let Observed { series, noise, .. } = observed;
        let adaptive =
            |series: &Series, noise: &Noise| stitched::fit(series, noise, self.kind == PriorKind::Auto, progress);
        let fit: Box<dyn Fit> = match noise.summary.model {
            Model::Anscombe => Box::new(Rooted::new(series, noise, adaptive)?),
            _ => adaptive(series, noise)?,
        };
        Ok(Fitted { fit, used: self, warnings: Vec::new(), gibbs: None })
    }
}
