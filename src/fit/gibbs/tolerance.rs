//! τ², inferred by Markov chains.

use rayon::prelude::*;

use super::chain::{Chain, State, Target};
use super::curvature::Curvature;
use super::layout::Layout;
use super::mixing::Mixing;
use super::problem::{Parameters, Problem};
use super::{Choice, search, unsolvable};
use crate::error::Result;
use crate::progress::Progress;
use crate::random;

const CHAINS: usize = 4;
/// Sweeps of each chain: to tune it, and then between two looks at its mixing.
const WARM_UP: usize = 30;
const BATCH: usize = 50;
/// Chains stop once they are this good, which is well past what `Mixing::converged` asks.
const GOOD_R_HAT: f64 = 1.03;
const GOOD_SAMPLES: f64 = 130.0;
/// They give up after this many batches, or once they have done the least and solved for this many bins in all.
const MOST_BATCHES: usize = 40;
const LEAST_BATCHES: usize = 2;
const MOST_WORK: usize = 40_000_000;
/// Rounds that settle the knots and a first τ² before the chains start.
const PILOT_ROUNDS: usize = 5;
/// The pilot's ln τ² stays this near the prior's centre, since the evidence may peak at 0, where chains cannot start.
const PILOT_RANGE: f64 = 7.0;
/// Draws of the parameters that the curve is averaged over.
pub const MEMBERS: usize = 16;
/// The chains have a seed of their own, so that the seed of the realisations does not move the curve.
const SEED: u64 = 2012;

/// `constant` is the best fit with a constant ℓ, which also gives τ's prior its scale.
pub fn infer(problem: &Problem, constant: Parameters, progress: &Progress) -> Result<Choice> {
    let (target, t) = pilot(problem, constant, &progress.part(0.0, 0.1))?;
    // Starts that lie apart let R̂ show a failure to mix.
    let start = |index: usize| {
        let stream = || random::stream(SEED, index as u64);
        let apart = (index as f64 - (CHAINS - 1) as f64 / 2.0) / 3.0;
        Chain::new(&target, t + apart, stream()).or_else(|| Chain::new(&target, t, stream())).ok_or_else(unsolvable)
    };
    let mut chains = (0..CHAINS).map(|index| Ok((start(index)?, Vec::new()))).collect::<Result<Vec<_>>>()?;
    chains.par_iter_mut().try_for_each(|(chain, _)| {
        (0..WARM_UP).try_for_each(|sweep| progress.check().map(|()| chain.sweep(1.5 / (sweep as f64 + 4.0).sqrt())))
    })?;
    let mut batches = 0;
    let mixing = loop {
        chains.par_iter_mut().try_for_each(|(chain, draws)| extend(chain, draws, progress))?;
        batches += 1;
        progress.reach(1.0 - 0.9 * 0.7_f64.powi(batches as i32))?;
        let traces: Vec<Vec<f64>> = chains.iter().map(|(_, draws)| draws.iter().map(|draw| draw.t).collect()).collect();
        let mixing = Mixing::new(&traces);
        let work = target.layout.bins() * chains.iter().map(|(chain, _)| chain.evaluations).sum::<usize>();
        let good = mixing.r_hat < GOOD_R_HAT && mixing.effective_samples > GOOD_SAMPLES;
        if batches >= LEAST_BATCHES && (good || work > MOST_WORK || batches == MOST_BATCHES) {
            break mixing;
        }
    };
    summarise(&target.layout, &chains.into_iter().flat_map(|(_, draws)| draws).collect::<Vec<_>>(), mixing)
}

struct Draw {
    theta: Vec<f64>,
    t: f64,
}

fn extend(chain: &mut Chain, draws: &mut Vec<Draw>, progress: &Progress) -> Result<()> {
    for _ in 0..BATCH {
        progress.check()?;
        chain.sweep(0.0);
        let State { theta, t, .. } = &chain.state;
        draws.push(Draw { theta: theta.clone(), t: *t });
    }
    Ok(())
}

/// Alternates the best θ for a τ² with MacKay's update of τ², and gives the target around the last of them.
fn pilot<'a>(problem: &'a Problem, constant: Parameters, progress: &Progress) -> Result<(Target<'a>, f64)> {
    let prior_centre = 2.0 * constant.knots.log_length[0];
    let (mut parameters, mut t) = (constant, prior_centre - 1.0);
    let mut round = 0;
    loop {
        let layout = Layout::relaid(problem, &parameters)?.normalised();
        let theta = search::climb(&layout, t.exp(), progress)?;
        parameters = layout.parameters(&theta)?;
        let curvature = Curvature::measure(&layout, &theta).ok_or_else(unsolvable)?;
        round += 1;
        if round == PILOT_ROUNDS {
            let pull = curvature.metric(t.exp()).ok_or_else(unsolvable)?.times(&theta);
            let layout = Layout::new(problem, parameters.knots, parameters.log_amplitude)?.normalised();
            return Ok((Target { layout, curvature, pull, prior_centre }, t));
        }
        let fixed = curvature.fixed_by_data(t.exp()).ok_or_else(unsolvable)?;
        let hypocrisy = layout.terms(&theta).ok_or_else(unsolvable)?.hypocrisy;
        t = (2.0 * hypocrisy / fixed).ln().max(prior_centre - PILOT_RANGE).min(prior_centre + PILOT_RANGE);
        progress.reach(round as f64 / PILOT_ROUNDS as f64)?;
    }
}

/// The median τ², and the prior at the mean of θ.
fn summarise(layout: &Layout, draws: &[Draw], mixing: Mixing) -> Result<Choice> {
    let mut logs: Vec<f64> = draws.iter().map(|draw| draw.t).collect();
    logs.sort_by(f64::total_cmp);
    let mean = |index: usize| draws.iter().map(|draw| draw.theta[index]).sum::<f64>() / draws.len() as f64;
    let member = |member: usize| layout.parameters(&draws[(2 * member + 1) * draws.len() / (2 * MEMBERS)].theta);
    Ok(Choice {
        tolerance: logs[logs.len() / 2].exp(),
        mixing: Some(mixing),
        centre: layout.parameters(&(0..draws[0].theta.len()).map(mean).collect::<Vec<_>>())?,
        members: (0..MEMBERS).map(member).collect::<Result<_>>()?,
    })
}
