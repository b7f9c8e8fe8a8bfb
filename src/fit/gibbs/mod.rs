//! The method of Hogg, Mullen and Levin (J. Appl. Cryst. 45, 2012): a Gibbs covariance, whose length scale varies
//! along x as far as the hypocrisy prior lets it.
//!
//! Whatever is left open is fitted on binned rows, in linear time. Only the last solve, on the rows themselves,
//! takes the solver that was asked for, and so both solvers see the same prior.

mod chain;
mod curvature;
mod ensemble;
mod evidence;
mod knots;
mod layout;
mod mixing;
mod observed;
mod problem;
mod search;
mod tolerance;

use rayon::prelude::*;

pub use mixing::Mixing;
pub use observed::fit;
pub use problem::Settings;

use self::knots::Knots;
use self::layout::Layout;
use self::problem::{Parameters, Problem, Rows};
use super::Fit;
use super::kernel::Solved;
use super::wiggles::Rescaled;
use crate::error::{Error, Result};
use crate::limits::DENSE_POINTS;
use crate::linalg::sequence::{interpolate, window_sums};
use crate::linalg::simd::zip_map;
use crate::noise::Noise;
use crate::posterior::{Posterior, Solver};
use crate::prior::covariance::{Model, Profile};
use crate::progress::Progress;
use crate::scan::Series;

/// The most rows on which τ² is inferred, which then takes minutes.
const ROWS_INFERRED: usize = 100_000;
/// With τ² inferred, the most rows on which all the members' dense factors take the memory of one at its limit.
const DENSE_ROWS_INFERRED: usize = DENSE_POINTS / tolerance::MEMBERS.isqrt();
/// Residuals with this rms, in sd, over this many rows each way are more than noise gives in the longest scan.
const MISFIT: f64 = 2.0;
const MISFIT_REACH: f64 = 8.0;

/// What was used, and how the fit went.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub length_scale: Profile,
    pub amplitude: Profile,
    pub mean: f64,
    pub tolerance: f64,
    /// H. It is infinite for a given ℓ that varies where τ² = 0 forbids that.
    pub hypocrisy: f64,
    pub mixing: Option<Mixing>,
    /// Where the curve misses the rows by far more than their noise, and by how many sd.
    pub misfit: Option<(f64, f64)>,
    pub solver: Solver,
}

struct Gibbs {
    /// Each solved about its own prior mean. There is one, unless τ² is inferred.
    members: Vec<(Solved, f64)>,
    x: Vec<f64>,
    /// At each row: variance that may be noise or signal.
    doubt: Option<Vec<f64>>,
    effective_dof: f64,
    outcome: Outcome,
}

/// The priors to average over, and the one that stands for them in the reply.
struct Choice {
    centre: Parameters,
    members: Vec<Parameters>,
    tolerance: f64,
    mixing: Option<Mixing>,
}

impl Gibbs {
    /// The noise must not depend on the signal.
    fn new(series: &Series, noise: &Noise, settings: &Settings, solver: Solver, progress: &Progress) -> Result<Self> {
        // A curve that is smooth over the noise's correlation sees only its long-run variance.
        let long_run = noise.long_run();
        let variance = zip_map([&noise.weight], |[weight]| long_run / weight);
        let rows = Rows { x: series.x.clone(), y: series.y.clone(), variance };
        let (problem, solver) = (Problem::new(&rows, settings), within_limits(solver, rows.x.len(), settings)?);
        let Choice { centre, members, tolerance, mixing } = choose(&problem, &progress.part(0.0, 0.9))?;

        let last = progress.part(0.9, 1.0);
        let length_scale = |knots: &Knots| settings.length_scale.clone().unwrap_or_else(|| knots.profile());
        let solve = |Parameters { knots, log_amplitude, mean }: &Parameters| {
            let (residual, amplitude) = (zip_map([&rows.y], |[y]| y - mean), problem.amplitude(*log_amplitude));
            let model = Model::gibbs(&rows.x, residual, &rows.variance, amplitude, length_scale(knots));
            Ok((Solved::new(model, solver, &last)?, *mean))
        };
        let members = members.par_iter().map(solve).collect::<Result<Vec<_>>>()?;
        // The members differ too little in these diagnostics to repay a pass through each.
        let (effective_dof, misfit) = examine(&rows, &members[0].0, members[0].1)?;
        let total = settings.shape.total(&centre.knots.x, &centre.knots.log_length);
        let outcome = Outcome {
            length_scale: length_scale(&centre.knots),
            amplitude: problem.amplitude(centre.log_amplitude),
            mean: centre.mean,
            tolerance,
            hypocrisy: if total == 0.0 { 0.0 } else { total / tolerance },
            mixing,
            misfit,
            solver: members[0].0.solver(),
        };
        Ok(Self { members, x: rows.x, doubt: noise.doubt.clone(), effective_dof, outcome })
    }

    /// The members' mixture, widened by the doubt. `per_unit` is the reading's size for a wiggle of unit height.
    fn read<'a>(
        &'a self,
        x: &[f64],
        member: impl Fn(&'a Solved, f64) -> Result<Posterior<'a>> + Sync,
        per_unit: impl Fn(f64) -> f64,
    ) -> Result<Posterior<'a>> {
        let members = self.members.par_iter().map(|(solved, mean)| member(solved, *mean)).collect::<Result<_>>()?;
        let mixed = ensemble::mix(members);
        let Some(doubt) = &self.doubt else { return Ok(mixed) };
        let columns = [x, &mixed.spread, &interpolate(&self.x, doubt, x)];
        let spread = zip_map(columns, |[x, own, doubt]| own.hypot(doubt.sqrt() * per_unit(x)));
        Ok(Posterior { scatter: Rescaled::boxed(mixed.scatter, &mixed.spread, &spread), spread, ..mixed })
    }
}

/// The solver to use. Fails, before any fitting, if the rows are too many for what is asked.
pub fn within_limits(asked: Solver, rows: usize, settings: &Settings) -> Result<Solver> {
    let (dense, task) = match settings.tolerance {
        Some(_) => (DENSE_POINTS, "the dense solver"),
        None => (DENSE_ROWS_INFERRED, "the dense solver with tolerance auto"),
    };
    if settings.tolerance.is_none() && rows > ROWS_INFERRED {
        let detail =
            format!("tolerance auto takes {ROWS_INFERRED} points, and this has {rows}; infer it on a part of the scan");
        return Err(Error::too_large(detail).at("prior.hypocrisy.tolerance"));
    }
    match asked {
        Solver::Dense if rows > dense => {
            Err(Error::too_large(format!("{task} takes {dense} points, and this has {rows}; leave `solver` out"))
                .at("solver"))
        }
        _ => Ok(if rows > dense { Solver::Sparse } else { asked }),
    }
}

fn choose(problem: &Problem, progress: &Progress) -> Result<Choice> {
    let Some(tolerance) = problem.settings.tolerance else {
        return tolerance::infer(problem, search::constant(problem, progress)?, progress);
    };
    let centre = match &problem.settings.length_scale {
        Some(given) => {
            let knots = Knots::of(given, problem.ends());
            match (&problem.settings.amplitude, problem.settings.mean) {
                (Some(_), Some(mean)) => Parameters { knots, log_amplitude: 0.0, mean },
                _ => search::polish(&Layout::unbinned(problem, knots, problem.spread.ln())?, (0.0, 0.0), progress)?,
            }
        }
        None => search::varying(problem, search::constant(problem, progress)?, tolerance, progress)?,
    };
    Ok(Choice { members: vec![centre.clone()], centre, tolerance, mixing: None })
}

/// The effective degrees of freedom, and any misfit, of rows that were solved about `mean`.
fn examine(rows: &Rows, solved: &Solved, mean: f64) -> Result<(f64, Option<(f64, f64)>)> {
    let Posterior { centre, spread, .. } = solved.fit()?;
    let leverages = spread.iter().zip(&rows.variance).map(|(sd, noise)| sd * sd / noise);
    let squares = zip_map([&rows.y, &centre, &rows.variance], |[y, fit, noise]| (y - mean - fit).powi(2) / noise);
    let sizes = window_sums(&squares, MISFIT_REACH).into_iter().map(|sum| (sum / (2.0 * MISFIT_REACH)).sqrt());
    let worst = rows.x.iter().copied().zip(sizes).max_by(|a, b| a.1.total_cmp(&b.1));
    Ok((leverages.sum(), worst.filter(|&(_, size)| size > MISFIT)))
}

fn unsolvable() -> Error {
    let detail = "the gibbs prior cannot be fitted: the signal spans too many decades of its noise, or the length \
                  scale too many of the scan's steps; use the default prior, which has neither limit";
    Error::invalid("prior.kind", detail)
}

impl Fit for Gibbs {
    fn signal(&self, x: &[f64]) -> Result<Posterior<'_>> {
        self.read(
            x,
            |solved, mean| {
                let mut posterior = solved.signal(x)?;
                posterior.centre.iter_mut().for_each(|centre| *centre += mean);
                Ok(posterior)
            },
            |_| 1.0,
        )
    }

    fn slope(&self, x: &[f64]) -> Result<Posterior<'_>> {
        self.read(x, |solved, _| solved.slope(x), |x| self.outcome.length_scale.at(x).recip())
    }

    fn length_scale(&self, x: &[f64]) -> Vec<f64> {
        x.iter().map(|&x| self.outcome.length_scale.at(x)).collect()
    }

    fn effective_dof(&self) -> f64 {
        self.effective_dof
    }

    fn log_evidence(&self) -> f64 {
        self.members.iter().map(|(solved, _)| solved.log_evidence()).sum::<f64>() / self.members.len() as f64
    }
}
