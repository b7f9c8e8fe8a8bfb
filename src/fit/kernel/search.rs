//! The maximum of the evidence, in the logs of the free parameters.
//!
//! The evidence often has several peaks in a length, so each length climbs a ladder, and gradients take over from the
//! best rungs. On a costly scan that search runs on a sample of the rows, and only the last climb on all of them.

use rayon::prelude::*;

use super::scales::Scales;
use super::{Maximum, Route, Stop, maximise};
use crate::error::Result;
use crate::posterior::Solver;
use crate::prior::covariance::{Free, Model, Role};
use crate::progress::Progress;
use crate::warning::{Caveat, Warning};

const STOP: Stop = Stop { gradient: 2e-3, rise: 1e-4, evaluations: 200 };
/// Peaks of each ladder that are climbed, and times that the ladders are tried again from the best so far.
const PEAKS_A_LADDER: usize = 2;
const ROUNDS: usize = 3;
/// Peaks whose evidence differs by less are one.
const SAME_PEAK: f64 = 0.02;
/// An amplitude below this share of the noise is faint. Its length then hardly shows in the evidence.
const FAINT: f64 = 0.1;
/// Rows in a sample, on the sparse and on the dense route.
const SPARSE_SAMPLE: usize = 8000;
const DENSE_SAMPLE: usize = 500;
/// Unbroken stretches in a sample, which show the short scales.
const STRETCHES: usize = 8;
/// Evaluations run side by side while each holds fewer dense entries than this.
const SIDE_BY_SIDE: usize = 1 << 20;

/// A model with free parameters, and its route.
#[derive(Clone, Debug)]
pub struct Landscape {
    pub model: Model,
    pub free: Vec<Free>,
    pub route: Route,
}

pub struct Fitted {
    pub values: Vec<f64>,
    pub warnings: Vec<Warning>,
}

fn exponentials(logs: &[f64]) -> Vec<f64> {
    logs.iter().map(|log| log.exp()).collect()
}

impl Landscape {
    pub(super) fn evidence(&self, values: &[f64], progress: &Progress) -> Result<f64> {
        self.route.evidence(&self.model.with(values), &progress.part(0.0, 0.0))
    }

    pub(super) fn slope(&self, values: &[f64], progress: &Progress) -> Result<(f64, Vec<f64>)> {
        self.route.evidence_and_gradient(&self.model.with(values), values.len(), &progress.part(0.0, 0.0))
    }

    /// Does some work for each item, in parallel unless that would hold much memory.
    pub(super) fn each<I: Sync, T: Send>(&self, items: &[I], work: impl Fn(&I) -> Result<T> + Sync) -> Result<Vec<T>> {
        match self.route.entries < SIDE_BY_SIDE {
            true => items.par_iter().map(&work).collect(),
            false => items.iter().map(work).collect(),
        }
    }

    /// Roughly how many seconds one core needs for [`Self::fit`].
    pub fn fit_seconds(&self) -> f64 {
        100.0 * self.free.len() as f64 * self.route.seconds
    }

    pub fn fit(&self, progress: &Progress) -> Result<Fitted> {
        if self.free.is_empty() {
            return Ok(Fitted { values: Vec::new(), warnings: Vec::new() });
        }
        let search = Search::new(self, progress);
        let best = search.peaks()?.swap_remove(0);
        let mut warnings: Vec<Warning> = search.at_bounds(&best.point).collect();
        if !best.converged {
            let message = "The fit was still rising when it stopped. Fix some parameters, or give them ranges.";
            warnings.push(Warning::new(Caveat::NotConverged, message));
        }
        let within_range =
            |(value, free): (f64, &Free)| free.range.map_or(value, |r| value.clamp(r.between[0], r.between[1]));
        Ok(Fitted {
            values: exponentials(&best.point).into_iter().zip(&self.free).map(within_range).collect(),
            warnings,
        })
    }

    /// The parameters at each peak that is found, the highest first.
    pub(super) fn peaks(&self, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        Ok(Search::new(self, progress).peaks()?.iter().map(|peak| exponentials(&peak.point)).collect())
    }

    /// The same model on some of the rows, if that is much cheaper.
    fn sample(&self) -> Option<Self> {
        let count = self.model.sites.count();
        let size = if self.route.solver == Solver::Sparse { SPARSE_SAMPLE } else { DENSE_SAMPLE };
        // A few rows would miss the aliases of a period.
        if count < 2 * size || self.free.iter().any(|free| free.role == Role::Period) {
            return None;
        }
        let (stride, stretch) = (2 * count / size, count / STRETCHES);
        let rows: Vec<usize> = (0..count).filter(|i| i % stride == 0 || i % stretch < size / (2 * STRETCHES)).collect();
        let route = Route { entries: self.route.entries / (count / size).pow(2), ..self.route };
        Some(Self { model: self.model.pick(&rows), free: self.free.clone(), route })
    }
}

#[derive(Clone)]
struct Search<'a> {
    landscape: &'a Landscape,
    bounds: Vec<(f64, f64)>,
    rungs: Vec<Vec<f64>>,
    /// The least log at which each amplitude or variance is not faint.
    floors: Vec<Option<f64>>,
    guess: Vec<f64>,
    progress: &'a Progress,
}

impl<'a> Search<'a> {
    fn new(landscape: &'a Landscape, progress: &'a Progress) -> Self {
        let (scales, free) = (Scales::of(&landscape.model), &landscape.free);
        let rungs: Vec<Vec<f64>> = free.iter().map(|free| scales.rungs(&landscape.model, free)).collect();
        // Lengths start apart, the first the longest, so that alike terms take different parts of the signal.
        let ladders = |from: usize| rungs[from..].iter().filter(|rungs| !rungs.is_empty()).count() as f64;
        let guess =
            (0..free.len()).map(|k| scales.guess(&free[k], &rungs[k], ladders(k) / (ladders(0) + 1.0))).collect();
        let floors = free.iter().map(|free| Scales::level(free, FAINT * scales.roughness)).collect();
        Self {
            landscape,
            bounds: free.iter().map(|free| scales.bounds(free)).collect(),
            rungs,
            floors,
            guess,
            progress,
        }
    }

    /// The highest first. There is always one.
    fn peaks(&self) -> Result<Vec<Maximum>> {
        let Some(sample) = self.landscape.sample() else { return self.explore(self.guess.clone()) };
        let rough = Search { landscape: &sample, progress: &self.progress.part(0.0, 0.2), ..self.clone() };
        let found = rough.explore(self.guess.clone())?;
        let best = &found[0].point;
        if self.lifted(best) != *best {
            // What the sample cannot see, all the rows may.
            return self.explore(self.lifted(best));
        }
        // Near rivals in the sample may win in the whole.
        let rivals = found.iter().take(PEAKS_A_LADDER).filter(|peak| peak.value > found[0].value - 10.0);
        let mut peaks = Vec::new();
        self.climb_from(&rivals.map(|peak| peak.point.clone()).collect::<Vec<_>>(), &mut peaks)?;
        Ok(peaks)
    }

    fn explore(&self, mut point: Vec<f64>) -> Result<Vec<Maximum>> {
        let mut peaks: Vec<Maximum> = Vec::new();
        for round in 0..ROUNDS {
            self.progress.reach(round as f64 / ROUNDS as f64)?;
            let before = peaks.first().map(|peak| peak.value);
            self.climb_from(&self.starts(point, round == 0)?, &mut peaks)?;
            if before.is_some_and(|before| peaks[0].value <= before + SAME_PEAK) {
                break;
            }
            point = self.lifted(&peaks[0].point);
        }
        Ok(peaks)
    }

    fn lifted(&self, point: &[f64]) -> Vec<f64> {
        let lift = |k: usize| self.floors[k].map_or(point[k], |floor| point[k].max(floor.min(self.bounds[k].1)));
        (0..point.len()).map(lift).collect()
    }

    /// The peaks of each ladder in turn, with the earlier lengths at their best rung. Unless the point is `fresh`, the
    /// peak of a ladder on which it already stands is skipped.
    fn starts(&self, mut point: Vec<f64>, fresh: bool) -> Result<Vec<Vec<f64>>> {
        let mut starts = vec![point.clone()];
        for (k, rungs) in self.rungs.iter().enumerate().filter(|(_, rungs)| !rungs.is_empty()) {
            let on = |rung: f64| [&point[..k], &[rung], &point[k + 1..]].concat();
            let heights =
                self.landscape.each(rungs, |&rung| self.landscape.evidence(&exponentials(&on(rung)), self.progress))?;
            let apart = |i: usize, j: usize| self.landscape.free[k].role == Role::Period || heights[i] >= heights[j];
            let is_top = |&i: &usize| apart(i, i.saturating_sub(1)) && apart(i, (i + 1).min(rungs.len() - 1));
            let mut tops: Vec<usize> = (0..rungs.len()).filter(is_top).collect();
            tops.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
            let is_new = |&&i: &&usize| fresh || (rungs[i] - point[k]).abs() > std::f64::consts::LN_2;
            starts.extend(tops.iter().take(PEAKS_A_LADDER).filter(is_new).map(|&i| on(rungs[i])));
            if fresh {
                point[k] = rungs[tops[0]];
            }
        }
        Ok(starts)
    }

    /// Adds the peaks that are new, and keeps the highest first.
    fn climb_from(&self, starts: &[Vec<f64>], peaks: &mut Vec<Maximum>) -> Result<()> {
        let slope = |logs: &[f64]| self.landscape.slope(&exponentials(logs), self.progress);
        peaks.extend(self.landscape.each(starts, |start| maximise(start, &self.bounds, STOP, slope))?);
        peaks.sort_by(|a, b| b.value.total_cmp(&a.value));
        let near = |a: &Maximum, b: &Maximum| a.point.iter().zip(&b.point).all(|(a, b)| (a - b).abs() < 0.5);
        peaks.dedup_by(|lower, higher| higher.value - lower.value < SAME_PEAK && near(lower, higher));
        Ok(())
    }

    fn at_bounds(&self, point: &[f64]) -> impl Iterator<Item = Warning> {
        self.landscape.free.iter().zip(point).zip(&self.bounds).filter_map(|((free, &log), &(low, high))| {
            let end = match (log <= low, log >= high) {
                (true, _) => "lowest",
                // No power lies beyond 2.
                (_, true) if free.role != Role::Power || free.range.is_some() => "highest",
                _ => return None,
            };
            let message = format!(
                "{} was fitted as {:.3e}, the {end} value that it may take. The data do not settle it within its range.",
                free.field,
                log.exp()
            );
            Some(Warning::new(Caveat::ParameterAtBound, message))
        })
    }
}
