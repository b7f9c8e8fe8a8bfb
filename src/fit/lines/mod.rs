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
pub use rounds::DOF_COST;
pub use table::{Row, Table, overlapping_runs, total_area};

use super::frame::Frame;
use super::splines::Splines;
use crate::error::Result;
use crate::progress::Progress;
use bins::Bins;
use rounds::{Fitter, Plan, Solved};
use start::Start;

/// For the curve, the background may become supple enough to mend a shape that is slightly off.
const PLAN: Plan = Plan { rounds: (3, 7), steps: 8, least_length: 0.3, trial_rounds: 2 };
/// What twins must gain in χ². Where there are none, they fall onto their lines and shift every position.
const TWIN_COST: f64 = 20.0;
/// What a line costs in χ² when starts are compared, besides its freedom. With it, a line must gain what adding one takes.
const LINE_COST: f64 = 8.0;
/// A twin's distance, over the expected one, must stay in this range.
const TWIN_DISTANCES: (f64, f64) = (0.8, 1.15);

/// After this many rounds the curve's fit is given up if it loses this much χ² for each of the splines' degrees of
/// freedom. A crowded pattern is slow to catch up, so the bar starts high, and falls by this factor in each round.
const HOPELESS: (usize, f64, f64) = (3, 30.0, 4.0);

/// The line model's posterior for the curve. None if the scan has no lines.
pub fn for_curve(frame: &Frame, splines: &Splines, progress: &Progress) -> Result<Option<Laplace>> {
    let starts = Start::all(frame, &splines.at_rows, start::skew_sign(frame, &splines.at_rows.mean), start::CURVE);
    let fitters = starts.into_iter().map(|start| {
        let bins = Bins::new(frame, splines, &start);
        Fitter::new(start, bins, PLAN)
    });
    let (dof, (first, loss, fall)) = (splines.effective_dof(), HOPELESS);
    let hopeless = |done: usize, solved: &Solved| {
        done >= first && solved.loss / dof > DOF_COST + (loss / fall.powi((done - first) as i32)).max(1.0)
    };
    Ok(run(fitters.collect(), hopeless, progress)?.map(|(fitter, solved)| Laplace::new(fitter, solved)))
}

/// Runs the rounds on the best of these starts. None if it fails, or becomes `hopeless`.
fn run(
    fitters: Vec<Fitter>,
    hopeless: impl Fn(usize, &Solved) -> bool,
    progress: &Progress,
) -> Result<Option<(Fitter, Solved)>> {
    let trial = |mut fitter: Fitter| {
        let (first, rounds) = (fitter.round()?, fitter.plan.trial_rounds);
        let solved = fitter.advance(first, |done, _| done >= rounds, progress)?;
        let distance = solved.solution.at.model.shape.twin_distance();
        let lines = solved.solution.at.model.lines.len() as f64;
        let loss = solved.loss + LINE_COST * lines + if fitter.start.tube.is_some() { TWIN_COST } else { 0.0 };
        (TWIN_DISTANCES.0..TWIN_DISTANCES.1).contains(&distance).then_some((loss, fitter, solved))
    };
    let best = fitters.into_par_iter().filter_map(trial).min_by(|a, b| a.0.total_cmp(&b.0));
    let outcome = best.and_then(|(_, mut fitter, solved)| {
        let solved = fitter.advance(solved, &hopeless, progress)?;
        (!hopeless(fitter.done, &solved)).then_some((fitter, solved))
    });
    progress.check().map(|()| outcome)
}
