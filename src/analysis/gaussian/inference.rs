//! The work of `wiener` and `deblend`: fit what is free, condition on the scan, and report curves.

use serde::Serialize;
use utoipa::ToSchema;

use super::doubts::doubts;
use super::reporter::{Reported, Reporter};
use super::{Mean, Problem, entries_to_draw};
use crate::analysis::SECONDS_A_NUMBER;
use crate::analysis::{Provenance, Record, Residuals};
use crate::error::{Error, Result};
use crate::fit::kernel::Solved;
use crate::limits::{self, DENSE_POINTS};
use crate::linalg::dense::within_budget;
use crate::posterior::{Include, Positions, PosteriorOptions, SIMULTANEOUS_DRAWS, Solver};
use crate::prior::covariance::{Covariance, Free, Sampler, Sites};
use crate::progress::Progress;
use crate::scan::Scan;

#[derive(Debug)]
pub struct Inference {
    problem: Problem,
    /// Whether each component is reported, beside their sum.
    by_component: bool,
}

/// What `wiener` and `deblend` both say beside their curves.
#[derive(Debug, Serialize, ToSchema)]
pub struct Summary {
    #[serde(flatten)]
    pub residuals: Option<Residuals>,
    /// With `data` in `include`: the scan as it was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Scan>,
    /// The noise that was used, with fitted values filled in and without its arrays.
    pub noise: Covariance,
    pub diagnostics: GaussianDiagnostics,
    #[serde(flatten)]
    pub record: Record,
    #[serde(skip)]
    pub scan: Scan,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct GaussianDiagnostics {
    /// ln p(y), with any fitted parameters at their best values.
    pub log_evidence: f64,
    /// The χ² of y about the prior mean, under signal and noise together, per row. It is near 1 if they suit the data.
    pub prior_chi2: f64,
    /// The one that ran.
    pub solver: Solver,
}

pub struct Answer {
    pub total: Reported,
    pub components: Vec<Reported>,
    pub summary: Summary,
    /// The free parameters, and their fitted values.
    pub free: Vec<Free>,
    pub values: Vec<f64>,
}

impl Inference {
    /// Fails if the model cannot give what is asked.
    pub fn new(problem: Problem, by_component: bool, scan: &Scan, asked: &PosteriorOptions) -> Result<Self> {
        asked.validate()?;
        let inference = Self { problem, by_component };
        if asked.includes(Include::Lines) {
            return Err(Error::invalid("include", "only `denoise` finds lines; take `lines` out of `include`"));
        }
        if let Some(at) = &asked.at {
            inference.require_functions_of_x("at", "`at`")?;
            inference.check_dense_draws(at, asked)?;
        }
        if asked.includes(Include::Derivative) {
            inference.require_derivatives()?;
        }
        limits::check_reply(inference.reply_numbers(scan, asked))?;
        Ok(inference)
    }

    fn require_functions_of_x(&self, field: &str, what: &str) -> Result<()> {
        let components = &self.problem.landscape.model.components;
        let culprit = match components.iter().flat_map(|component| &component.terms).find(|term| term.is_by_row()) {
            Some(term) => &*term.field,
            None if components.iter().any(|component| component.grid.is_some()) => "a component with a `size`",
            None if self.problem.means.iter().any(|mean| matches!(mean, Mean::Rows(_))) => "`mean`",
            None => return Ok(()),
        };
        let detail = format!(
            "{what} needs a signal and a mean that are functions of x, and {culprit} is given row by row; leave {what} \
             out. Masked rows are reported too"
        );
        Err(Error::invalid(field, detail))
    }

    fn require_derivatives(&self) -> Result<()> {
        self.require_functions_of_x("include", "`derivative`")?;
        let mut terms = self.problem.landscape.model.components.iter().flat_map(|component| &component.terms);
        let Some(rough) = terms.find(|term| !term.is_differentiable()) else { return Ok(()) };
        let detail = format!(
            "{} describes curves too rough to have a derivative; take `derivative` out of `include`, or use a `nu` of \
             at least 1.5 or a `power` of 2",
            rough.field
        );
        Err(Error::invalid("include", detail))
    }

    fn check_dense_draws(&self, at: &[f64], asked: &PosteriorOptions) -> Result<()> {
        let model = &self.problem.landscape.model;
        if draws(asked) == 0 || !model.components.iter().flat_map(|part| &part.terms).any(Sampler::may_be_dense) {
            return Ok(());
        }
        let points = model.sites.union(&Sites::anywhere(Positions::new(at.to_vec()).points())).sites.count();
        if points > DENSE_POINTS {
            let detail = format!(
                "draws of this covariance take {DENSE_POINTS} points, and the scan and `at` have {points} together; \
                 give fewer positions"
            );
            return Err(Error::too_large(detail).at("at"));
        }
        Ok(())
    }

    /// The points of each curve.
    fn curves(&self, scan: &Scan, asked: &PosteriorOptions) -> impl Iterator<Item = usize> {
        let points = asked.at.as_ref().map_or(scan.y.len(), |at| at.len());
        let components = self.problem.landscape.model.components.iter().filter(|_| self.by_component);
        components.map(move |component| component.grid.as_ref().map_or(points, |grid| grid.size)).chain([points])
    }

    fn reply_numbers(&self, scan: &Scan, asked: &PosteriorOptions) -> usize {
        let rows = |points| if asked.at.is_some() { scan.y.len() } else { points };
        self.curves(scan, asked).map(|points| asked.reply_numbers(rows(points))).fold(0, usize::saturating_add)
    }

    pub fn cost(&self, scan: &Scan, asked: &PosteriorOptions) -> f64 {
        let landscape = &self.problem.landscape;
        let (route, rows) = (landscape.route, landscape.model.sites.count());
        let passes = (1 + asked.include.len() + draws(asked).min(2)) as f64;
        let curve = |points: usize| {
            let drawn = (draws(asked) * (rows + points) * landscape.model.terms().count()) as f64;
            passes * (route.seconds + route.seconds_a_point * points as f64) + SECONDS_A_NUMBER * drawn
        };
        let curves: f64 = self.curves(scan, asked).map(curve).sum();
        landscape.fit_seconds() + curves + SECONDS_A_NUMBER * self.reply_numbers(scan, asked) as f64
    }

    /// The dense entries that the work holds at its peak.
    fn entries(&self, scan: &Scan, asked: &PosteriorOptions) -> usize {
        let (model, points) = (&self.problem.landscape.model, self.curves(scan, asked).max().unwrap_or(0));
        let sites = if asked.at.is_some() { model.sites.count() + points } else { points };
        let roots = if draws(asked) > 0 { entries_to_draw(model.terms(), sites.min(DENSE_POINTS)) } else { 0 };
        let crossed = if self.problem.landscape.route.solver == Solver::Dense { model.sites.count() } else { 0 };
        let covariance = if asked.includes(Include::Covariance) { points * (2 * points + crossed) } else { 0 };
        self.problem.entries() + roots + covariance
    }

    pub fn run(self, scan: Scan, asked: PosteriorOptions, progress: &Progress) -> Result<Answer> {
        within_budget(self.entries(&scan, &asked), progress, || self.answer(scan, asked, progress))
    }

    fn answer(self, scan: Scan, asked: PosteriorOptions, progress: &Progress) -> Result<Answer> {
        self.problem.check_definite(progress)?;
        let log_jacobian = self.problem.log_jacobian(&scan);
        let Problem { landscape, means, mut noise, excluded, mut warnings } = self.problem;
        let fitted_by = if landscape.free.is_empty() { 0.0 } else { 0.8 };
        let fitted = landscape.fit(&progress.part(0.0, fitted_by))?;
        let progress = progress.part(fitted_by, 1.0);
        let solved = Solved::on_route(landscape.route, landscape.model.with(&fitted.values), &progress.part(0.0, 0.4))?;

        let provenance = Provenance::new(scan.digest(), asked.seed);
        let reporter = Reporter::new(&solved, &means, &scan, &asked, provenance.seed, &progress.part(0.4, 0.5))?;
        let count = if self.by_component { means.len() } else { 0 };
        let report = |step: usize, component| {
            let share = |step: usize| 0.5 + 0.5 * step as f64 / (count + 1) as f64;
            reporter.report(component, &progress.part(share(step), share(step + 1)))
        };
        let components = (0..count).map(|index| report(index, Some(index))).collect::<Result<_>>()?;
        let total = report(count, None)?;
        let residuals =
            asked.includes(Include::Residuals).then(|| reporter.residuals(&scan, &total.curve)).transpose()?;

        let diagnostics = GaussianDiagnostics {
            log_evidence: solved.log_evidence() + log_jacobian,
            prior_chi2: solved.chi2() / (solved.model.sites.count() - solved.redundant_rows()).max(1) as f64,
            solver: solved.solver(),
        };
        warnings.extend(fitted.warnings.into_iter().chain(doubts(&solved, diagnostics.prior_chi2)));
        noise.fill("noise", &landscape.free, &fitted.values);
        let (record, data) = (Record::new(&scan, provenance, excluded, warnings), asked.includes(Include::Data));
        let summary = Summary { residuals, data: data.then(|| scan.clone()), noise, diagnostics, record, scan };
        Ok(Answer { total, components, summary, free: landscape.free, values: fitted.values })
    }
}

fn draws(asked: &PosteriorOptions) -> usize {
    asked.samples + if asked.includes(Include::Simultaneous) { SIMULTANEOUS_DRAWS as usize } else { 0 }
}
