//! The line model: lines of one shape on an adaptive spline.
//!
//! A spline spends six to ten degrees of freedom on a peak, and a line of known shape two or three.

mod bins;
mod faint;
mod laplace;
mod model;
mod rounds;
mod search;
mod solve;
mod start;
mod table;
mod tiles;
mod widths;

use rayon::prelude::*;

pub use laplace::Laplace;
pub use table::{Row, Table};

use super::frame::Frame;
use super::splines::Splines;
use crate::error::Result;
use crate::progress::Progress;
use bins::Bins;
use rounds::{DOF_COST, Fitter, Plan, Solved};
use start::Start;

/// For the curve, the background may become supple enough to mend a shape that is slightly off.
const PLAN: Plan = Plan { rounds: 7, steps: 6, least_length: 0.3, least_lorentzian: -1.0, trial_rounds: 2 };
/// What twins must gain in χ². Where there are none, they fall onto their lines and shift every position.
const TWIN_COST: f64 = 20.0;
/// A twin's distance, over the expected one, must stay in this range.
const TWIN_DISTANCES: (f64, f64) = (0.8, 1.15);

/// After this many rounds the curve's fit is given up if it loses this much χ² for each of the splines' degrees of freedom.
const HOPELESS: (usize, f64) = (3, 4.0);

/// The line model's posterior for the curve. None if the scan has no lines.
pub fn for_curve(frame: &Frame, splines: &Splines, progress: &Progress) -> Result<Option<Laplace>> {
    let starts = Start::all(frame, &splines.at_rows, start::skew_sign(frame, &splines.at_rows.mean), start::CURVE);
    let fitters = starts.into_iter().map(|start| {
        let bins = Bins::new(frame, splines, &start);
        Fitter::new(start, bins, PLAN)
    });
    let most_loss = (DOF_COST + HOPELESS.1) * splines.effective_dof();
    Ok(run(fitters.collect(), most_loss, progress)?.map(|(fitter, solved)| Laplace::new(fitter, solved)))
}

/// Runs the rounds on the best of these starts. None if it fails, or its loss stays above `most_loss`.
fn run(fitters: Vec<Fitter>, most_loss: f64, progress: &Progress) -> Result<Option<(Fitter, Solved)>> {
    let trial = |mut fitter: Fitter| {
        let (first, rounds) = (fitter.round()?, fitter.plan.trial_rounds);
        let solved = fitter.advance(first, |done, _| done >= rounds, progress)?;
        let distance = solved.solution.at.model.shape.twin_distance();
        let loss = solved.loss + if fitter.start.tube.is_some() { TWIN_COST } else { 0.0 };
        (TWIN_DISTANCES.0..TWIN_DISTANCES.1).contains(&distance).then_some((loss, fitter, solved))
    };
    let best = fitters.into_par_iter().filter_map(trial).min_by(|a, b| a.0.total_cmp(&b.0));
    let hopeless = |done: usize, solved: &Solved| done >= HOPELESS.0 && solved.loss > most_loss;
    let outcome = best.and_then(|(_, mut fitter, solved)| {
        let solved = fitter.advance(solved, hopeless, progress)?;
        (!hopeless(fitter.done, &solved)).then_some((fitter, solved))
    });
    progress.check().map(|()| outcome)
}
