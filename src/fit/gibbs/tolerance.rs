//! τ², inferred by Markov chains.

use rayon::prelude::*;

use super::chain::{Chain, State, Target};
use super::curvature::Curvature;
use super::layout::Layout;
use super::mixing::Mixing;
use super::problem::{Parameters, Problem};
use super::{Choice, search, unsolvable};
use crate::error::Result;
use crate::linalg::order::middle;
use crate::progress::Progress;
use crate::random;

const CHAINS: usize = 4;
/// Sweeps of each chain: to tune it, and then between two looks at its mixing.
const WARM_UP: usize = 16;
const BATCH: usize = 25;
/// Chains stop once they are this good, which is safely past what `Mixing::converged` asks.
const GOOD_R_HAT: f64 = 1.02;
const GOOD_SAMPLES: f64 = 200.0;
/// That is believed only after this many batches.
const LEAST_BATCHES: usize = 4;
/// They give up after this many batches, or from the second on once they have solved for this many bins in all, which
/// takes one core about five seconds.
const MOST_BATCHES: usize = 80;
const MOST_WORK: usize = 3_000_000;
/// Rounds of climbing that bring the knots and τ² near enough for chains to start.
const CLIMBS: usize = 8;
/// Their ln τ² stays this near the prior's centre, since the evidence may peak at 0, where chains cannot start.
const CLIMB_RANGE: f64 = 7.0;
/// Short runs that then move the layout from the posterior's peak to its bulk, and the chains in each.
const PILOTS: usize = 2;
const PILOT_CHAINS: usize = 2;
/// Draws of the parameters that the curve is averaged over. Each costs a solve on every row.
pub const MEMBERS: usize = 9;
/// The chains have a seed of their own, so that the seed of the realisations does not move the curve.
const SEED: u64 = 2012;

/// `constant` is the best fit with a constant ℓ, which also gives τ's prior its scale.
pub fn infer(problem: &Problem, constant: Parameters, progress: &Progress) -> Result<Choice> {
    let prior_centre = 2.0 * constant.knots.log_length[0];
    let (mut centre, mut t) = approach(problem, constant, prior_centre, progress)?;
    for _ in 0..PILOTS {
        let target = Target::new(Layout::relaid(problem, &centre)?, t, prior_centre).ok_or_else(unsolvable)?;
        let draws: Vec<State> =
            warm_up(&target, t, PILOT_CHAINS, progress)?.into_iter().flat_map(|(_, draws)| draws).collect();
        (centre, t) = (mean(&target.layout, &draws)?, median_t(&draws).max(prior_centre - CLIMB_RANGE));
    }
    let layout = Layout::new(problem, centre.knots, centre.log_amplitude)?;
    let target = Target::new(layout, t, prior_centre).ok_or_else(unsolvable)?;
    let (draws, mixing) = sample(&target, t, progress)?;
    let member = |member: usize| target.layout.parameters(&draws[(2 * member + 1) * draws.len() / (2 * MEMBERS)].theta);
    Ok(Choice {
        tolerance: median_t(&draws).exp(),
        mixing: Some(mixing),
        centre: mean(&target.layout, &draws)?,
        members: (0..MEMBERS).map(member).collect::<Result<_>>()?,
    })
}

/// Alternates the best θ for a τ² with MacKay's update of τ². Gives ln τ² beside the prior.
fn approach(
    problem: &Problem,
    mut best: Parameters,
    prior_centre: f64,
    progress: &Progress,
) -> Result<(Parameters, f64)> {
    let mut t = prior_centre - 1.0;
    for _ in 0..CLIMBS {
        let layout = Layout::relaid(problem, &best)?.normalised();
        let theta = search::climb(&layout, t.exp(), progress)?;
        let fixed = Curvature::measure(&layout, &theta).and_then(|curvature| curvature.fixed_by_data(t.exp()));
        let (fixed, terms) = fixed.zip(layout.terms(&theta)).ok_or_else(unsolvable)?;
        t = (2.0 * terms.hypocrisy / fixed).ln().max(prior_centre - CLIMB_RANGE).min(prior_centre + CLIMB_RANGE);
        best = layout.parameters(&theta)?;
    }
    Ok((best, t))
}

/// Tuned chains, each with the later half of its states.
fn warm_up<'a>(target: &'a Target, t: f64, chains: usize, progress: &Progress) -> Result<Vec<(Chain<'a>, Vec<State>)>> {
    let run = |index: usize| {
        // Starts that lie apart let R̂ show a failure to mix.
        let apart = (index as f64 - (chains - 1) as f64 / 2.0) / 3.0;
        let mut chain = Chain::new(target, t + apart, random::stream(SEED, index as u64)).ok_or_else(unsolvable)?;
        let sweep = |sweep: usize| progress.check().map(|()| chain.sweep(1.5 / (sweep as f64 + 4.0).sqrt()));
        let mut draws = (0..WARM_UP).map(sweep).collect::<Result<Vec<_>>>()?;
        Ok((chain, draws.split_off(WARM_UP / 2)))
    };
    (0..chains).into_par_iter().map(run).collect()
}

fn sample(target: &Target, t: f64, progress: &Progress) -> Result<(Vec<State>, Mixing)> {
    let mut chains: Vec<_> =
        warm_up(target, t, CHAINS, progress)?.into_iter().map(|(chain, _)| (chain, Vec::new())).collect();
    let mut batches = 0;
    loop {
        chains.par_iter_mut().try_for_each(|(chain, draws)| {
            (0..BATCH).try_for_each(|_| progress.check().map(|()| draws.push(chain.sweep(0.0))))
        })?;
        batches += 1;
        progress.reach(1.0 - 0.85_f64.powi(batches as i32))?;
        let traces: Vec<Vec<f64>> = chains.iter().map(|(_, draws)| draws.iter().map(|draw| draw.t).collect()).collect();
        let mixing = Mixing::new(&traces);
        let work = target.layout.bins() * chains.iter().map(|(chain, _)| chain.evaluations).sum::<usize>();
        let good = mixing.r_hat < GOOD_R_HAT && mixing.effective_samples > GOOD_SAMPLES;
        if good && batches >= LEAST_BATCHES || work > MOST_WORK && batches > 1 || batches == MOST_BATCHES {
            return Ok((chains.into_iter().flat_map(|(_, draws)| draws).collect(), mixing));
        }
    }
}

fn mean(layout: &Layout, draws: &[State]) -> Result<Parameters> {
    let mean = |index: usize| draws.iter().map(|draw| draw.theta[index]).sum::<f64>() / draws.len() as f64;
    layout.parameters(&(0..draws[0].theta.len()).map(mean).collect::<Vec<_>>())
}

fn median_t(draws: &[State]) -> f64 {
    middle(&mut draws.iter().map(|draw| draw.t).collect::<Vec<_>>())
}
