//! The evidence as a function of a model's free parameters.

use rayon::prelude::*;

use super::Route;
use super::search::Search;
use crate::error::{Error, Result};
use crate::posterior::Solver;
use crate::prior::covariance::{Free, Model, Role};
use crate::progress::Progress;
use crate::warning::{Caveat, Warning};

/// Rows in a sample, on the sparse and on the dense route.
const SPARSE_SAMPLE: usize = 8000;
const DENSE_SAMPLE: usize = 500;
/// Unbroken stretches in a sample, which show the short scales.
const STRETCHES: usize = 8;
/// Evaluations run side by side while each holds fewer dense entries than this.
const SIDE_BY_SIDE: usize = 1 << 20;

/// A model with free parameters, and its route.
#[derive(Clone, Debug)]
pub struct Landscape {
    pub model: Model,
    pub free: Vec<Free>,
    pub route: Route,
}

pub struct Fitted {
    pub values: Vec<f64>,
    pub warnings: Vec<Warning>,
}

pub(super) fn exponentials(logs: &[f64]) -> Vec<f64> {
    logs.iter().map(|log| log.exp()).collect()
}

impl Landscape {
    pub(super) fn evidence(&self, values: &[f64], progress: &Progress) -> Result<f64> {
        self.route.evidence(&self.model.with(values), &progress.part(0.0, 0.0))
    }

    pub(super) fn slope(&self, values: &[f64], progress: &Progress) -> Result<(f64, Vec<f64>)> {
        self.route.evidence_and_gradient(&self.model.with(values), values.len(), &progress.part(0.0, 0.0))
    }

    /// Does some work for each item, in parallel unless that would hold much memory.
    pub(super) fn each<I: Sync, T: Send>(&self, items: &[I], work: impl Fn(&I) -> Result<T> + Sync) -> Result<Vec<T>> {
        match self.route.entries < SIDE_BY_SIDE {
            true => items.par_iter().map(&work).collect(),
            false => items.iter().map(work).collect(),
        }
    }

    /// Roughly how many seconds one core needs for [`Self::fit`].
    pub fn fit_seconds(&self) -> f64 {
        100.0 * self.free.len() as f64 * self.route.seconds
    }

    pub fn fit(&self, progress: &Progress) -> Result<Fitted> {
        if self.free.is_empty() {
            return Ok(Fitted { values: Vec::new(), warnings: Vec::new() });
        }
        let search = Search::new(self, progress);
        let best = search.peaks()?.swap_remove(0);
        if !best.value.is_finite() {
            let detail = "nothing can be fitted: at every value tried, some rows have so little noise that others fix \
                          them, or y is too large to compute with. Give the rows some noise, or fix the parameters";
            return Err(Error::invalid("noise", detail));
        }
        let mut warnings: Vec<Warning> = search.at_bounds(&best.point).collect();
        if !best.converged {
            let message = "The fit was still rising when it stopped. Fix some parameters, or give them ranges.";
            warnings.push(Warning::new(Caveat::NotConverged, message));
        }
        let within_range =
            |(value, free): (f64, &Free)| free.range.map_or(value, |r| value.clamp(r.between[0], r.between[1]));
        Ok(Fitted {
            values: exponentials(&best.point).into_iter().zip(&self.free).map(within_range).collect(),
            warnings,
        })
    }

    /// The parameters at each peak that is found, the highest first.
    pub(super) fn peaks(&self, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        Ok(Search::new(self, progress).peaks()?.iter().map(|peak| exponentials(&peak.point)).collect())
    }

    /// The same model on some of the rows, if that is much cheaper.
    pub(super) fn sample(&self) -> Option<Self> {
        let count = self.model.sites.count();
        let size = if self.route.solver == Solver::Sparse { SPARSE_SAMPLE } else { DENSE_SAMPLE };
        // A few rows would miss the aliases of a period.
        if count < 2 * size || self.free.iter().any(|free| free.role == Role::Period) {
            return None;
        }
        let (stride, stretch) = (2 * count / size, count / STRETCHES);
        let rows: Vec<usize> = (0..count).filter(|i| i % stride == 0 || i % stretch < size / (2 * STRETCHES)).collect();
        let route = Route { entries: self.route.entries / (count / size).pow(2), ..self.route };
        Some(Self { model: self.model.pick(&rows), free: self.free.clone(), route })
    }
}
