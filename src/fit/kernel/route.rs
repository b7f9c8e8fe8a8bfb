//! Which solver a model takes, and what that costs.

use crate::error::{Error, Result};
use crate::limits::DENSE_POINTS;
use crate::linalg::dense::BLOCK;
use crate::posterior::Solver;
use crate::posterior::dense::Dense;
use crate::posterior::sparse::Sparse;
use crate::prior::covariance::Model;
use crate::progress::Progress;

/// One core's seconds: for a multiplication in a dense factor, for an entry of a kernel, for the filter's step to a
/// site, and for each entry of its covariance there.
pub const PRODUCT: f64 = 4e-11;
const KERNEL_ENTRY: f64 = 2e-9;
const STEP: f64 = 6e-8;
const STATE_PAIR: f64 = 2e-10;

#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// Never `Auto`.
    pub solver: Solver,
    /// Whether the dense solver may step in for rows that the sparse one finds fixed by others.
    pub may_turn_dense: bool,
    /// Roughly what one core needs for the evidence, and then for each point of a report.
    pub seconds: f64,
    pub seconds_a_point: f64,
    /// The dense matrix entries that the evidence holds.
    pub entries: usize,
}

impl Route {
    /// Fails if the model cannot take the solver that is asked for.
    pub fn choose(model: &Model, asked: Solver) -> Result<Self> {
        let (dense, sparse) = (Self::dense(model), Sparse::states(model).map(|states| Self::sparse(model, states)));
        match (asked, dense, sparse) {
            (Solver::Auto, Ok(dense), Ok(sparse)) if sparse.seconds < dense.seconds => {
                Ok(Self { may_turn_dense: true, ..sparse })
            }
            (Solver::Auto | Solver::Dense, Ok(dense), _) => Ok(dense),
            (Solver::Auto | Solver::Sparse, _, Ok(sparse)) => Ok(sparse),
            (Solver::Sparse, _, Err(why)) => Err(Error::invalid("solver", format!("{why}; leave `solver` out"))),
            (_, Err(points), sparse) => {
                let way_out =
                    sparse.map_or_else(|why| format!("{why}, so bin the scan"), |_| "leave `solver` out".into());
                Err(Error::too_large(format!(
                    "the dense route takes {DENSE_POINTS} points, and this has {points}; {way_out}"
                )))
            }
        }
    }

    /// Fails with the number of points, if they are too many.
    fn dense(model: &Model) -> Result<Self, usize> {
        let rows = model.sites.count();
        let grids = model.components.iter().filter_map(|component| component.grid.as_ref());
        let points = grids.clone().map(|grid| grid.size).fold(rows, usize::max);
        if points > DENSE_POINTS {
            return Err(points);
        }
        let taps: f64 = grids.map(|grid| (grid.size * grid.placements.len()) as f64).sum();
        let kernel = KERNEL_ENTRY * (rows * model.terms().count()) as f64 + KERNEL_ENTRY * taps;
        let solve = PRODUCT * (rows * rows) as f64 / 2.0;
        Ok(Self {
            solver: Solver::Dense,
            may_turn_dense: false,
            seconds: (kernel / 2.0 + solve / 3.0) * points as f64,
            seconds_a_point: kernel + solve,
            entries: rows * (rows + BLOCK),
        })
    }

    fn sparse(model: &Model, states: usize) -> Self {
        let step = STEP + STATE_PAIR * (states * states) as f64;
        let seconds = step * model.sites.count() as f64;
        Self { solver: Solver::Sparse, may_turn_dense: false, seconds, seconds_a_point: 4.0 * step, entries: 0 }
    }

    /// ln p(y). It is −∞ if some rows are fixed by others.
    pub fn evidence(&self, model: &Model, progress: &Progress) -> Result<f64> {
        let evidence = match self.solver {
            Solver::Sparse => Sparse::new(model, progress)?.map(|solved| solved.log_evidence()),
            _ => Dense::new(model, progress)?.map(|solved| solved.log_evidence()),
        };
        Ok(evidence.filter(|evidence| evidence.is_finite()).unwrap_or(f64::NEG_INFINITY))
    }

    /// The same, and its gradient in the logs of `count` free parameters.
    pub fn evidence_and_gradient(&self, model: &Model, count: usize, progress: &Progress) -> Result<(f64, Vec<f64>)> {
        let found = match self.solver {
            Solver::Sparse => {
                Sparse::new(model, progress)?.map(|s| (s.log_evidence(), s.sensitivities(model, progress)))
            }
            _ => Dense::new(model, progress)?.map(|s| (s.log_evidence(), s.sensitivities(progress))),
        };
        match found.filter(|(evidence, _)| evidence.is_finite()) {
            Some((evidence, sensitivities)) => Ok((evidence, model.gradient(&sensitivities?, count))),
            None => Ok((f64::NEG_INFINITY, vec![0.0; count])),
        }
    }
}
