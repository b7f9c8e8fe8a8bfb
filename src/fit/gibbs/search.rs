//! The most probable length scale and amplitude, for a fixed τ².

use rayon::prelude::*;

use super::curvature::Curvature;
use super::knots::Knots;
use super::layout::{GROW, Layout, SHRINK, Slope};
use super::problem::{Parameters, Problem};
use super::unsolvable;
use crate::error::Result;
use crate::fit::kernel::{Route, Stop, maximise};
use crate::posterior::Solver;
use crate::prior::covariance::{Model, Profile};
use crate::progress::Progress;

/// The most times that the knots are laid. Each round may move ln ℓ by `SHRINK` or `GROW`.
const ROUNDS: usize = 7;
/// A round that moves no ln ℓ by more than this is the last.
const SETTLED: f64 = 0.15;
/// In posterior sd. A closer climb would not show in the curve.
const CLIMB: Stop = Stop { gradient: 0.15, rise: 0.02, evaluations: 25 };
const POLISH: Stop = Stop { gradient: 1e-3, rise: 1e-4, evaluations: 50 };
/// A prior this many times stiffer than a unit curvature holds ℓ constant to rounding, and could not be factored.
const RIGID: f64 = 1e12;
/// The curvature of the penalty on leaving a layout's range, over the posterior's own.
const TETHER: f64 = 10.0;

/// The best constant ℓ: a ladder of octaves, since the evidence may have several peaks, and then a polish.
pub fn constant(problem: &Problem, progress: &Progress) -> Result<Parameters> {
    let ((shortest, longest), log_amplitude) = (problem.lengths, problem.spread.ln());
    let rungs: Vec<f64> =
        (0..).map(|rung| longest - f64::from(rung) * 2.0_f64.ln()).take_while(|&rung| rung >= shortest).collect();
    let rows = problem.rows;
    let mean = problem.settings.mean.unwrap_or_else(|| rows.mean());
    let evidence = |&rung: &f64| {
        let (residual, length) = (rows.y.iter().map(|y| y - mean).collect(), Profile::Constant(rung.exp()));
        let model = Model::gibbs(&rows.x, residual, &rows.variance, problem.amplitude(log_amplitude), length);
        Ok((Route::choose(&model, Solver::Sparse)?.evidence(&model, &progress.part(0.0, 0.0))?, rung))
    };
    let scores = rungs.par_iter().map(evidence).collect::<Result<Vec<_>>>()?;
    let mut best = Parameters { knots: Knots::constant(problem.ends(), longest), log_amplitude, mean };
    best.knots.log_length.fill(scores.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(longest, |(_, rung)| rung));
    for _ in 0..ROUNDS {
        let from = best.knots.log_length[0];
        let layout = Layout::new(problem, best.knots, best.log_amplitude)?;
        best = polish(&layout, ((shortest - from).max(-SHRINK), (longest - from).min(GROW)), progress)?;
        if (best.knots.log_length[0] - from).abs() < SETTLED {
            break;
        }
    }
    Ok(best)
}

/// The best amplitude and mean, and the best common shift of ln ℓ within the given bounds.
pub fn polish(layout: &Layout, shifts: (f64, f64), progress: &Progress) -> Result<Parameters> {
    let knots = layout.knots.x.len();
    let theta = |point: &[f64]| {
        layout.knots.log_length.iter().map(|log| log + point[0]).chain(point[1..].iter().copied()).collect::<Vec<_>>()
    };
    let objective = |point: &[f64]| {
        progress.check()?;
        let tied =
            |Slope { value, gradient }| (value, [&[gradient[..knots].iter().sum()], &gradient[knots..]].concat());
        Ok(layout.likelihood(&theta(point)).map_or_else(|| nowhere(point), tied))
    };
    let start = [&[0.0], &layout.start[knots..]].concat();
    let found = maximise(&start, &[shifts, layout.problem.amplitudes], POLISH, objective)?;
    layout.parameters(&theta(&found.point))
}

/// The best ℓ(x), from the best constant one.
pub fn varying(problem: &Problem, mut best: Parameters, tolerance: f64, progress: &Progress) -> Result<Parameters> {
    for round in 1..=ROUNDS {
        let layout = Layout::relaid(problem, &best)?;
        if round == 1 && layout.stiffness(&layout.start).iter().any(|&stiffness| stiffness > RIGID * tolerance) {
            break;
        }
        let theta = climb(&layout, tolerance, progress)?;
        best = layout.parameters(&theta)?;
        progress.reach(round as f64 / ROUNDS as f64)?;
        if theta.iter().zip(&layout.start).all(|(now, then)| (now - then).abs() < SETTLED) {
            break;
        }
    }
    Ok(best)
}

/// L-BFGS on ln evidence − H, in coordinates that the curvature whitens.
pub fn climb(layout: &Layout, tolerance: f64, progress: &Progress) -> Result<Vec<f64>> {
    let start = &layout.start;
    let metric =
        Curvature::measure(layout, start).and_then(|curvature| curvature.metric(tolerance)).ok_or_else(unsolvable)?;
    let variances = metric.factor.selected_inverse();
    let objective = |z: &[f64]| {
        progress.check()?;
        let theta = metric.displace(start, z);
        let Some(terms) = layout.terms(&theta) else { return Ok(nowhere(z)) };
        let (mut value, mut gradient) = (terms.value(tolerance), terms.gradient(tolerance));
        for (knot, (now, then)) in layout.log_length(&theta).iter().zip(start).enumerate() {
            let (beyond, tether) = (now - then - (now - then).clamp(-SHRINK, GROW), TETHER / variances[(knot, knot)]);
            value -= tether * beyond * beyond / 2.0;
            gradient[knot] -= tether * beyond;
        }
        Ok((value, metric.whiten(gradient)))
    };
    let unbounded = vec![(f64::NEG_INFINITY, f64::INFINITY); start.len()];
    Ok(metric.displace(start, &maximise(&vec![0.0; start.len()], &unbounded, CLIMB, objective)?.point))
}

fn nowhere(point: &[f64]) -> (f64, Vec<f64>) {
    (f64::NEG_INFINITY, vec![0.0; point.len()])
}
