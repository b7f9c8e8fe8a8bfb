//! From a scan and a request's covariances to a model.

use std::sync::Arc;

use super::Mean;
use super::checks::{MOST_FREE, check_count, check_magnitude, check_terms};
use crate::error::Result;
use crate::fit::kernel::{Landscape, Route};
use crate::numbers::PerRow;
use crate::posterior::Solver;
use crate::prior::covariance::{Component, Covariance, Free, Grid, Map, Model, Parameter, Shape, Sites, Term};
use crate::progress::Progress;
use crate::scan::{Excluded, Rows, Scan};
use crate::warning::{Caveat, Warning};

/// One component, as a request gives it.
pub struct Source<'a> {
    /// What comes before `signal` and `mean` in the names of its fields.
    pub prefix: String,
    pub signal: &'a mut Covariance,
    pub mean: Option<PerRow>,
    pub grid: Option<Grid>,
}

#[derive(Debug)]
pub struct Problem {
    pub landscape: Landscape,
    /// One for each component.
    pub means: Vec<Mean>,
    /// The noise as a reply gives it, before its free parameters are filled in.
    pub noise: Covariance,
    pub excluded: Excluded,
    pub warnings: Vec<Warning>,
}

impl Problem {
    /// Without `noise`, the noise is sigma², or else one free variance.
    pub fn new(scan: &Scan, sources: Vec<Source>, noise: Option<Covariance>, solver: Solver) -> Result<Self> {
        Self::on_rows(scan, &Self::rows(scan, noise.is_none())?, sources, noise, "noise", solver)
    }

    /// The rows that can be used. Nothing is estimated or merged.
    pub fn rows(scan: &Scan, with_sigma: bool) -> Result<Rows> {
        let rows = if with_sigma { Rows::usable(scan)? } else { Rows::screen(scan) };
        rows.require_some().map(|()| rows)
    }

    /// `noise` is at `noise_field` in the request.
    pub fn on_rows(
        scan: &Scan,
        rows: &Rows,
        sources: Vec<Source>,
        noise: Option<Covariance>,
        noise_field: &str,
        solver: Solver,
    ) -> Result<Self> {
        let sigma = scan.stated_sigma().filter(|_| noise.is_none());
        let x: Vec<f64> = scan.x.iter().map(|x| x + 0.0).collect();
        let (sites, mut free) = (Sites::of_rows(&x, &rows.by_x(&x)), Vec::new());
        let (components, means): (Vec<Component>, Vec<Mean>) =
            sources.into_iter().map(|source| source.resolve(&x, &mut free)).collect::<Result<_>>()?;

        let warnings =
            Vec::from_iter((scan.sigma.is_some() && sigma.is_none()).then(|| sigma_ignored(noise.is_some())));
        let mut noise = noise.unwrap_or_default();
        let noise_terms = match sigma {
            Some(sigma) => vec![Term::white(sigma.iter().map(|sigma| sigma.max(0.0)))],
            None => resolve_noise(&mut noise, noise_field, scan, rows, &mut free)?,
        };
        let exposure: Option<Arc<[f64]>> = scan.exposure.as_ref().map(|exposure| exposure[..].into());
        let noise_terms = noise_terms.into_iter().map(|term| term.per_exposure(exposure.clone())).collect();

        check_magnitude("x", sites.x.iter().copied())?;
        check_magnitude("sigma", sigma.into_iter().flat_map(|sigma| rows.iter().map(|row| sigma[row])))?;
        let mut model = Model { sites, residual: Arc::default(), components, noise: Component::on_scan(noise_terms) };
        check_terms(model.terms().count())?;
        check_count("signal", "free parameters", free.len(), MOST_FREE)?;
        // The route holds the limits, so it comes before the mean, which is work.
        let route = Route::choose(&model, solver)?;
        let expected = total_mean(&model.components, &means, &model.sites);
        model.residual = model.sites.rows.iter().zip(expected).map(|(&row, mean)| scan.rate_of(row) - mean).collect();
        check_magnitude("y", model.residual.iter().copied())?;
        let landscape = Landscape { route, model, free };
        Ok(Self { landscape, means, noise, excluded: rows.excluded.clone(), warnings })
    }

    /// The checks that are too slow for reading a request.
    pub fn check_definite(&self, progress: &Progress) -> Result<()> {
        self.landscape.model.terms().try_for_each(|term| term.check_definite(&progress.part(0.0, 0.0)))
    }

    /// The dense entries that one evidence and its gradient hold.
    pub fn entries(&self) -> usize {
        let grids = self.landscape.model.components.iter().filter_map(|component| component.grid.as_ref());
        let matrices = self.landscape.model.terms().filter_map(|term| match &term.shape {
            Shape::Matrix(matrix) => Some(matrix.len()),
            _ => None,
        });
        self.landscape.route.entries + grids.map(|grid| grid.size * grid.size).chain(matrices).max().unwrap_or(0)
    }

    /// What turns the evidence of y / exposure into that of y.
    pub fn log_jacobian(&self, scan: &Scan) -> f64 {
        let rows = &self.landscape.model.sites.rows;
        scan.exposure.as_ref().map_or(0.0, |exposure| -rows.iter().map(|&row| exposure[row].ln()).sum::<f64>())
    }
}

/// The prior mean of the components' sum, at sites of the scan.
pub fn total_mean(components: &[Component], means: &[Mean], sites: &Sites) -> Vec<f64> {
    let mut total = vec![0.0; sites.count()];
    for (component, mean) in components.iter().zip(means) {
        let seen = component.response(sites).map_or(Map::Same, Map::Placed);
        seen.add(&mean.at(&component.own_sites(sites)), &mut total);
    }
    total
}

impl Source<'_> {
    fn resolve(self, x: &[f64], free: &mut Vec<Free>) -> Result<(Component, Mean)> {
        let own = self.grid.as_ref().map(|grid| Sites::grid(grid.size));
        let (x, first) = (own.as_ref().map_or(x, |sites| &sites.x), free.len());
        let terms = self.signal.resolve(&format!("{}signal", self.prefix), x.len(), free)?;
        if let Some(grid) = &self.grid {
            let weight = grid.placements.iter().map(|placement| placement.weight.abs()).fold(0.0, f64::max);
            free[first..].iter_mut().for_each(|free| (free.grid, free.unit) = (Some(grid.size), weight.recip()));
        }
        Ok((Component { terms, grid: self.grid }, Mean::new(self.mean, x, &format!("{}mean", self.prefix))?))
    }
}

fn resolve_noise(
    noise: &mut Covariance,
    field: &str,
    scan: &Scan,
    rows: &Rows,
    free: &mut Vec<Free>,
) -> Result<Vec<Term>> {
    // A row that is left out needs no variance.
    if let Some(Parameter::Array(variance)) = &mut noise.variance {
        let unused = variance.iter_mut().take(scan.y.len()).enumerate().filter(|(row, _)| !rows.is_used(*row));
        unused.for_each(|(_, variance)| *variance = 0.0);
    }
    let first = free.len();
    let terms = noise.resolve(field, scan.y.len(), free)?;
    let exposure = rows.iter().map(|row| scan.exposure_of(row)).sum::<f64>() / rows.iter().count() as f64;
    free[first..].iter_mut().for_each(|free| free.unit = exposure);
    Ok(terms)
}

fn sigma_ignored(replaced: bool) -> Warning {
    let message = match replaced {
        true => "`noise` is given, so sigma is not used. To have both, put sigma² in `noise` as a diagonal in a sum.",
        false => "sigma is nowhere above 0, so it is taken as absent. For exact rows, give `noise` a variance of 0.",
    };
    Warning::new(Caveat::SigmaIgnored, message)
}
