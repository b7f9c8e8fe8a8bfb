//! What the jobs on a known covariance share.

pub mod checks;
mod doubts;
mod inference;
mod problem;
mod reporter;

pub use inference::{Answer, GaussianDiagnostics, Inference, Summary};
pub use problem::{Problem, Source};
pub use reporter::Reported;

use crate::error::{Error, Result};
use crate::numbers::PerRow;
use crate::posterior::Positions;
use crate::prior::covariance::{Sampler, Sites, Term};

/// Every row with a position is a point of its own, and has a site.
pub fn rows_as_sites(x: &[f64]) -> (Positions, Sites) {
    // Adding 0 turns −0 into 0, which would otherwise sort apart.
    let positions = Positions::unmerged(x.iter().map(|x| x + 0.0).collect());
    let mut rows = vec![0; positions.points().len()];
    (0..x.len()).filter_map(|row| Some((positions.point_of(row)?, row))).for_each(|(point, row)| rows[point] = row);
    let sites = Sites { x: positions.points().into(), rows: rows.into() };
    (positions, sites)
}

/// A prior mean, which is 0 unless given.
#[derive(Clone, Debug)]
pub enum Mean {
    Constant(f64),
    Rows(Vec<f64>),
}

impl Mean {
    /// It may be missing only where `x` is.
    pub fn new(mean: Option<PerRow>, x: &[f64], field: &str) -> Result<Self> {
        let values = match mean.unwrap_or(PerRow::Same(0.0)) {
            PerRow::Same(value) => return Ok(Self::Constant(value)),
            each => each.spread(x.len(), field)?,
        };
        match (0..x.len()).find(|&row| x[row].is_finite() && !values[row].is_finite()) {
            Some(row) => Err(Error::invalid(field, format!("{field} is missing in row {row}; give a number for each"))),
            None => Ok(Self::Rows(values)),
        }
    }

    pub fn at(&self, sites: &Sites) -> Vec<f64> {
        match self {
            Self::Constant(value) => vec![*value; sites.count()],
            Self::Rows(values) => sites.rows.iter().map(|&row| values[row]).collect(),
        }
    }
}

/// The dense entries that drawing from these terms may hold, at this many sites.
pub fn entries_to_draw<'a>(terms: impl Iterator<Item = &'a Term>, sites: usize) -> usize {
    let dense = terms.filter(|term| Sampler::may_be_dense(term)).count();
    if sites > crate::limits::DENSE_POINTS { 0 } else { dense * sites * sites }
}
