//! What a caller may ask of any posterior.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::limits;
use crate::numbers::Numbers;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(default)]
pub struct PosteriorOptions {
    /// Positions to report at. Default: the scan's own rows, in the caller's order, left-out rows too.
    pub at: Option<Numbers>,
    /// The probability in the band.
    pub level: f64,
    /// How many constrained realisations to draw.
    pub samples: usize,
    /// The seed of the draws. Default: from a hash of the input.
    pub seed: Option<u64>,
    pub solver: Solver,
    /// Extras to add to the reply.
    pub include: Vec<Include>,
}

impl Default for PosteriorOptions {
    fn default() -> Self {
        Self { at: None, level: 0.95, samples: 0, seed: None, solver: Solver::Auto, include: Vec::new() }
    }
}

/// How a covariance is solved: `dense` takes any, `sparse` is linear in the points, and `auto` picks the cheaper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    #[default]
    Auto,
    Dense,
    Sparse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Include {
    Derivative,
    Simultaneous,
    Residuals,
    Covariance,
    Lines,
    Data,
}

impl PosteriorOptions {
    pub fn includes(&self, extra: Include) -> bool {
        self.include.contains(&extra)
    }

    pub fn validate(&self) -> Result<()> {
        if !(self.level > 0.0 && self.level < 1.0) {
            let detail = format!("level is {}; it is a probability between 0 and 1, such as 0.95", self.level);
            return Err(Error::invalid("level", detail));
        }
        limits::check_samples(self.samples)?;
        match &self.at {
            Some(at) if at.is_empty() => Err(Error::invalid("at", "at is empty; give a position, or leave it out")),
            Some(at) => limits::check_points(at.len()).map_err(|error| error.at("at")),
            None => Ok(()),
        }
    }

    /// How many numbers one curve and its extras take, for a scan of `rows` rows.
    pub fn reply_numbers(&self, rows: usize) -> usize {
        const CURVE: usize = 5;
        let points = self.at.as_ref().map_or(rows, |at| at.len());
        let extras = self.include.iter().map(|extra| match extra {
            Include::Derivative | Include::Lines => CURVE * points,
            Include::Simultaneous => 2 * points,
            Include::Residuals => 2 * rows,
            Include::Data => 3 * rows,
            Include::Covariance => points.saturating_mul(points),
        });
        extras.fold(self.samples.saturating_add(CURVE).saturating_mul(points), usize::saturating_add)
    }
}
