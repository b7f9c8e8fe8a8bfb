//! A model conditioned on its data.

use super::{Route, View};
use crate::error::{Error, Result};
use crate::linalg::dense::within_budget;
use crate::posterior::dense::Dense;
use crate::posterior::sparse::Sparse;
use crate::posterior::{Posterior, Solver};
use crate::prior::Reading;
use crate::prior::covariance::{Model, Sites, Target};
use crate::progress::Progress;

pub struct Solved {
    pub model: Model,
    pub(super) factor: Factor,
    /// For cancelling the readings that are given no progress of their own.
    progress: Progress,
}

pub(super) enum Factor {
    Dense(Dense),
    Sparse(Sparse),
}

impl Solved {
    pub fn new(model: Model, solver: Solver, progress: &Progress) -> Result<Self> {
        Self::on_route(Route::choose(&model, solver)?, model, progress)
    }

    pub fn on_route(route: Route, model: Model, progress: &Progress) -> Result<Self> {
        let sparse = if route.solver == Solver::Sparse { Sparse::new(&model, progress)? } else { None };
        let factor = match sparse {
            Some(sparse) => Factor::Sparse(sparse),
            None if route.solver == Solver::Sparse && !route.may_turn_dense => return Err(too_little_noise()),
            None => Factor::Dense(within_budget(model.sites.count().pow(2), progress, || {
                Dense::allowing_redundancy(&model, progress)
            })?),
        };
        let solved = Self { model, factor, progress: progress.part(1.0, 1.0) };
        if !solved.log_evidence().is_finite() {
            return Err(Error::invalid("y", "y is too large beside the covariance to compute with; check their units"));
        }
        Ok(solved)
    }

    /// The one that ran.
    pub fn solver(&self) -> Solver {
        match self.factor {
            Factor::Dense(_) => Solver::Dense,
            Factor::Sparse(_) => Solver::Sparse,
        }
    }

    /// ln p(y), of the rows that are not redundant.
    pub fn log_evidence(&self) -> f64 {
        match &self.factor {
            Factor::Dense(dense) => dense.log_evidence(),
            Factor::Sparse(sparse) => sparse.log_evidence(),
        }
    }

    /// The χ² of the data under their prior covariance, noise included.
    pub fn chi2(&self) -> f64 {
        match &self.factor {
            Factor::Dense(dense) => dense.chi2(),
            Factor::Sparse(sparse) => sparse.chi2(),
        }
    }

    /// How many rows the others fix.
    pub fn redundant_rows(&self) -> usize {
        if let Factor::Dense(dense) = &self.factor { dense.redundant_rows() } else { 0 }
    }

    /// The sum of the components, at rising positions.
    pub fn signal(&self, x: &[f64]) -> Result<Posterior<'_>> {
        self.read(Sites::anywhere(x), Reading::Value)
    }

    /// Its derivative.
    pub fn slope(&self, x: &[f64]) -> Result<Posterior<'_>> {
        self.read(Sites::anywhere(x), Reading::Slope)
    }

    /// The sum of the components at the data.
    pub fn fit(&self) -> Result<Posterior<'_>> {
        self.read(self.model.sites.clone(), Reading::Value)
    }

    fn read(&self, sites: Sites, reading: Reading) -> Result<Posterior<'_>> {
        View::new(self, sites, &self.progress)?.posterior(Target { component: None, reading }, &self.progress)
    }
}

pub(super) fn too_little_noise() -> Error {
    let detail = "some rows have so little noise that others fix them, which only the dense solver can allow for; \
                  give them some noise, or use it";
    Error::invalid("noise", detail)
}
