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
pub use table::Table;

use super::frame::Frame;
use super::splines::Splines;
use crate::error::Result;
use crate::progress::Progress;
use bins::Bins;
use rounds::{DOF_COST, Fitter, Round, Solved, Then};
use start::Start;

/// The rounds for the curve. The background is held stiff until the lines are in place.
const CURVE_ROUNDS: [Round; 7] = [
    Round { length_steps: 0, least_length: 1.5, steps: 4, then: Then::Revise },
    Round { length_steps: 0, least_length: 1.5, steps: 3, then: Then::Revise },
    Round { length_steps: 4, least_length: 1.5, steps: 3, then: Then::Revise },
    Round { length_steps: 4, least_length: 0.3, steps: 2, then: Then::Revise },
    Round { length_steps: 4, least_length: 0.3, steps: 2, then: Then::Settle },
    Round { length_steps: 4, least_length: 0.3, steps: 1, then: Then::WeighFaint },
    Round { length_steps: 4, least_length: 0.3, steps: 1, then: Then::Stop },
];
/// Rounds that the starts with and without twins all run, before the best goes on alone.
const TRIAL_ROUNDS: usize = 2;
/// What twins must gain in χ². Where there are none, they fall onto their lines and shift every position.
const TWIN_COST: f64 = 20.0;
/// A twin's distance, over the expected one, must stay in this range.
const TWIN_DISTANCES: (f64, f64) = (0.8, 1.15);

/// After this many rounds the curve's fit is given up if it loses this much χ² for each of the splines' degrees of freedom.
const HOPELESS: (usize, f64) = (3, 10.0);

/// The line model's posterior for the curve. None if the scan has no lines.
pub fn for_curve(frame: &Frame, splines: &Splines, progress: &Progress) -> Result<Option<Laplace>> {
    let starts = Start::all(frame, &splines.at_rows, start::skew_sign(frame, &splines.at_rows.mean), start::CURVE);
    let fitters = starts.into_iter().map(|start| {
        let bins = Bins::new(frame, splines, &start);
        Fitter::new(start, bins)
    });
    let most_loss = (DOF_COST + HOPELESS.1) * splines.effective_dof;
    Ok(run(fitters.collect(), &CURVE_ROUNDS, most_loss, progress)?.map(|(fitter, solved)| Laplace::new(fitter, solved)))
}

/// Runs the rounds on the best of these starts. None if it fails, or its loss stays above `most_loss`.
fn run(
    fitters: Vec<Fitter>,
    rounds: &[Round],
    most_loss: f64,
    progress: &Progress,
) -> Result<Option<(Fitter, Solved)>> {
    let trial = |mut fitter: Fitter| {
        let mut solved = None;
        for &round in &rounds[..TRIAL_ROUNDS] {
            progress.check().ok()?;
            solved = Some(fitter.round(round)?);
        }
        let solved = solved?;
        let distance = solved.solution.at.model.shape.twin_distance();
        let loss = solved.loss + if fitter.start.tube.is_some() { TWIN_COST } else { 0.0 };
        (TWIN_DISTANCES.0..TWIN_DISTANCES.1).contains(&distance).then_some((loss, fitter, solved))
    };
    let trials: Vec<_> = fitters.into_par_iter().filter_map(trial).collect();
    let mut best = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, fitter, solved)| (fitter, solved));
    for (done, &round) in rounds.iter().enumerate().skip(TRIAL_ROUNDS) {
        progress.reach(done as f64 / rounds.len() as f64)?;
        best =
            best.filter(|(_, solved)| done < HOPELESS.0 || solved.loss < most_loss).and_then(|(mut fitter, solved)| {
                if done > TRIAL_ROUNDS {
                    fitter.reweigh(&solved.fit);
                }
                drop(solved);
                fitter.round(round).map(|solved| (fitter, solved))
            });
    }
    Ok(best)
}
