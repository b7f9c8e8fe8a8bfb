//! The `prior` options, and the fit that they choose.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::fit::adaptive::Adaptive;
use crate::fit::roots::Rooted;
use crate::noise::{Model, Noise, Observed};
use crate::posterior::{PosteriorOptions, Solver};
use crate::progress::Progress;
use crate::scan::Series;
use crate::warning::Warning;

/// One core's seconds for each row of an adaptive fit.
const SECONDS_A_ROW: f64 = 1e-6;

/// What is assumed of the signal.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PriorOptions {
    pub kind: PriorKind,
}

/// `auto`: adaptive splines, and the line model where it helps. `spline`: splines alone, the fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PriorKind {
    #[default]
    Auto,
    Spline,
}

pub struct Fitted {
    pub fit: Box<dyn Fit>,
    /// The options, with fitted values filled in.
    pub used: PriorOptions,
    pub warnings: Vec<Warning>,
}

impl PriorOptions {
    pub fn validate(&self, asked: &PosteriorOptions) -> Result<()> {
        if asked.solver == Solver::Dense {
            return Err(Error::invalid(
                "solver",
                "solver dense is for prior.kind gibbs; the default prior is always solved in linear time",
            ));
        }
        Ok(())
    }

    /// Roughly how many seconds one core needs for the fit.
    pub fn cost(&self, rows: usize) -> f64 {
        SECONDS_A_ROW * rows as f64
    }

    pub fn fit(self, observed: &Observed, _asked: &PosteriorOptions, progress: &Progress) -> Result<Fitted> {
        let Observed { series, noise, .. } = observed;
        let adaptive =
            |series: &Series, noise: &Noise| Adaptive::new(series, noise, self.kind == PriorKind::Auto, progress);
        let fit: Box<dyn Fit> = match noise.summary.model {
            Model::Anscombe => Box::new(Rooted::new(series, noise, adaptive)?),
            _ => Box::new(adaptive(series, noise)?),
        };
        Ok(Fitted { fit, used: self, warnings: Vec::new() })
    }
}
