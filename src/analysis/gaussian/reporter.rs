//! Curves of a solved model, in the caller's rows and with their prior mean put back.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::problem::total_mean;
use super::{Mean, rows_as_sites};
use crate::analysis::Residuals;
use crate::error::Result;
use crate::fit::kernel::{Solved, View};
use crate::posterior::{Curve, Extras, Positions, PosteriorOptions};
use crate::prior::Reading;
use crate::prior::covariance::{Sites, Target};
use crate::progress::Progress;
use crate::scan::Scan;

/// A curve, and what `include` adds to it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Reported {
    #[serde(flatten)]
    pub curve: Curve,
    #[serde(flatten)]
    pub extras: Extras,
}

pub struct Reporter<'a> {
    solved: &'a Solved,
    means: &'a [Mean],
    asked: &'a PosteriorOptions,
    seed: u64,
    positions: Positions,
    sites: Sites,
    view: Arc<View<'a>>,
}

impl<'a> Reporter<'a> {
    pub fn new(
        solved: &'a Solved,
        means: &'a [Mean],
        scan: &Scan,
        asked: &'a PosteriorOptions,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let (positions, sites) = match &asked.at {
            None => rows_as_sites(&scan.x),
            Some(at) => {
                let positions = Positions::new(at.to_vec());
                let sites = Sites::anywhere(positions.points());
                (positions, sites)
            }
        };
        Ok(Self { solved, means, asked, seed, view: View::new(solved, sites.clone(), progress)?, positions, sites })
    }

    /// One component, or the sum of all.
    pub fn report(&self, component: Option<usize>, progress: &Progress) -> Result<Reported> {
        let components = &self.solved.model.components;
        let (prior_mean, own_grid) = match component {
            None => (total_mean(components, self.means, &self.sites), None),
            Some(index) => {
                let sites = components[index].own_sites(&self.sites);
                (
                    self.means[index].at(&sites),
                    components[index].grid.as_ref().map(|_| Positions::new(sites.x.to_vec())),
                )
            }
        };
        let positions = own_grid.as_ref().unwrap_or(&self.positions);
        let mut posterior =
            self.view.posterior(Target { component, reading: Reading::Value }, &progress.part(0.0, 0.6))?;
        posterior.centre.iter_mut().zip(prior_mean).for_each(|(centre, mean)| *centre += mean);
        let rest = progress.part(0.6, 0.6);
        let slope = || self.view.posterior(Target { component, reading: Reading::Slope }, &rest);
        Ok(Reported {
            curve: Curve::new(&posterior, positions, self.asked, self.seed, &rest)?,
            extras: Extras::new(&posterior, slope, positions, self.asked, self.seed, &rest)?,
        })
    }

    /// `total` is the report of the sum. A row with no noise has no residual.
    pub fn residuals(&self, scan: &Scan, total: &Curve) -> Result<Residuals> {
        let model = &self.solved.model;
        let by_row = |values: &mut dyn Iterator<Item = f64>| {
            let mut rows = vec![f64::NAN; scan.y.len()];
            model.sites.rows.iter().zip(values).for_each(|(&row, value)| rows[row] = value);
            rows
        };
        let fit = match self.asked.at {
            None => &total.mean.0,
            Some(_) => {
                let prior_mean = total_mean(&model.components, self.means, &model.sites);
                &by_row(&mut self.solved.fit()?.centre.into_iter().zip(prior_mean).map(|(fit, mean)| fit + mean))
            }
        };
        Ok(Residuals::new(scan, fit, by_row(&mut model.noise_variance().into_iter().map(f64::sqrt))))
    }
}
