//! Peaks, edges and integrals, with their errors, and where to measure next.
//!
//! Each quantity is read off the mean curve. The draws give only its spread.

mod bend;
mod edge;
mod find_peaks;
mod gauge;
mod level;
mod next;
mod peak;
mod plan;
mod reply;
mod request;
mod tails;
mod window;

use rayon::prelude::*;

pub use reply::{Edge, Measured, Measurement, Named, Outcome, Peak, Segment, Verdict};
pub use request::{Measure, MeasureKind, MeasureOptions, WordOrMeasure};

use self::gauge::Readings;
use self::next::Chooser;
use self::plan::Plan;
use self::window::Window;
use crate::error::Result;
use crate::fit::Fit;
use crate::limits;
use crate::noise::Observed;
use crate::posterior::{Posterior, z_score};
use crate::progress::Progress;
use crate::warning::Warning;

/// An sd from n draws is good to 1/√2n. A long scan gets the fewest, and a short one the most.
const DRAWS: [usize; 2] = [160, 400];
/// Numbers drawn at a time, which bounds memory.
const NUMBERS_AT_A_TIME: usize = 1 << 20;
/// Numbers that a peak takes in a reply.
const NUMBERS_A_FEATURE: usize = 32;
/// A noise that is estimated from this many rows is so uncertain that a feature must stand twice as far out.
const CAUTION_ROWS: f64 = 10.0;

impl MeasureOptions {
    /// Makes the measurements on a fit to `observed`. Intervals hold the probability `level`.
    pub fn run(
        &self,
        fit: &dyn Fit,
        observed: &Observed,
        level: f64,
        seed: u64,
        progress: &Progress,
    ) -> Result<(Measured, Vec<Warning>)> {
        if self.is_empty() {
            return Ok(Default::default());
        }
        let rows = &observed.series.x;
        let ends: Vec<_> = self.measure.iter().map(|measure| covered(measure.ends(), rows)).collect();
        let mut windows: Vec<[f64; 2]> = ends.iter().flatten().copied().collect();
        if windows.is_empty() {
            windows.push([rows[0], rows[rows.len() - 1]]);
        }
        let x = window::grid(fit, rows, &windows);
        let posterior = fit.signal(&x)?;
        let caution = if observed.size_is_estimated { 1.0 + CAUTION_ROWS / rows.len() as f64 } else { 1.0 };
        let grid = Window { x: &x, mean: &posterior.mean(), sd: &posterior.sd(), rows, caution };

        let plan = |(measure, ends)| progress.check().map(|()| Plan::new(measure, grid, ends));
        let plans: Vec<Plan> = self.measure.iter().zip(ends).map(plan).collect::<Result<_>>()?;
        let mut chooser = (self.next > 0).then(|| Chooser::new(&plans, &grid));
        let spreads = spreads(&plans, &posterior, grid.mean, &mut chooser, seed, progress)?;

        let (mut warnings, mut rest) = (Vec::new(), spreads.as_slice());
        let report = |plan: &Plan| {
            let own = rest.split_off(..plan.features.len()).unwrap_or_default();
            plan.report(own, z_score(level), &mut warnings)
        };
        let measurements = plans.iter().map(report).collect();
        let mut next = chooser.map(|chooser| chooser.choose(self.next, &grid, fit, observed)).unwrap_or_default();
        if next.len() < self.next {
            next = next::explore(rows, &windows, self.next);
        }
        next.iter_mut().for_each(|x| *x = x.clamp(rows[0], rows[rows.len() - 1]));
        Ok((Measured { measurements, next }, warnings))
    }
}

/// The part of a window that the rows cover. An end that is less than a step beyond them counts as covered.
fn covered([from, to]: [f64; 2], rows: &[f64]) -> Option<[f64; 2]> {
    let (&[first, second], &[last_but_one, last]) = (rows.first_chunk()?, rows.last_chunk()?);
    let inside = from < last && to > first;
    let from = if first - from < second - first { from } else { first };
    let to = if to - last < last - last_but_one { to } else { last };
    inside.then_some([from, to])
}

/// For each feature of the plans in turn, the rms distance of the draws' readings from the mean curve's.
fn spreads(
    plans: &[Plan],
    posterior: &Posterior,
    mean: &[f64],
    chooser: &mut Option<Chooser>,
    seed: u64,
    progress: &Progress,
) -> Result<Vec<Readings>> {
    let features: usize = plans.iter().map(|plan| plan.features.len()).sum();
    limits::check_reply(NUMBERS_A_FEATURE * features)?;
    if features == 0 && !plans.is_empty() {
        return Ok(Vec::new());
    }
    let fitting = NUMBERS_AT_A_TIME / mean.len();
    let (draws, batch) = (fitting.clamp(DRAWS[0], DRAWS[1]), fitting.max(rayon::current_num_threads().min(8)));
    let mut squares = vec![Readings::default(); features];
    for first in (0..draws).step_by(batch) {
        let curves = posterior.samples(seed, first as u64..draws.min(first + batch) as u64, progress)?;
        let read = |curve: &Vec<f64>| plans.iter().flat_map(|plan| plan.deviations(curve)).collect();
        let deviations: Vec<Vec<Readings>> = curves.par_iter().map(read).collect();
        for (curve, deviations) in curves.iter().zip(&deviations) {
            for (square, deviation) in squares.as_flattened_mut().iter_mut().zip(deviations.as_flattened()) {
                *square += deviation * deviation;
            }
            if let Some(chooser) = chooser {
                chooser.add(curve, mean, deviations);
            }
        }
        progress.reach(first as f64 / draws as f64)?;
    }
    Ok(squares.into_iter().map(|squares| squares.map(|square| (square / draws as f64).sqrt())).collect())
}
