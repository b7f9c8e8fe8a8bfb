//! The maximum of the evidence, in the logs of the free parameters.
//!
//! The evidence often has several peaks in a length, so each length climbs a ladder, and gradients take over from the
//! best rungs. On a costly scan that search runs on a sample of the rows, and only the last climb on all of them.

use nalgebra::DMatrix;

use super::landscape::exponentials;
use super::maximise::maximise_shaped;
use super::scales::Scales;
use super::{Landscape, Maximum, Stop};
use crate::error::Result;
use crate::prior::covariance::Role;
use crate::progress::Progress;
use crate::warning::{Caveat, Warning};

const STOP: Stop = Stop { gradient: 2e-3, rise: 1e-4, evaluations: 200 };
/// Peaks of each ladder that are climbed, and times that the ladders are tried again from the best so far.
const PEAKS_A_LADDER: usize = 2;
const ROUNDS: usize = 3;
/// Peaks whose evidence differs by less are one.
const SAME_PEAK: f64 = 0.02;
/// A peak that is lower than this in a sample is not tried on the whole.
const RIVAL: f64 = 10.0;
/// An amplitude below this share of the noise is faint. Its length then hardly shows in the evidence.
const FAINT: f64 = 0.1;
/// The share of the noise at which a term is tried as a weak one.
const QUIET: f64 = 0.4;

#[derive(Clone)]
pub struct Search<'a> {
    landscape: &'a Landscape,
    bounds: Vec<(f64, f64)>,
    rungs: Vec<Vec<f64>>,
    /// The least log at which each amplitude or variance is not faint.
    floors: Vec<Option<f64>>,
    guess: Vec<f64>,
    progress: &'a Progress,
}

impl<'a> Search<'a> {
    pub fn new(landscape: &'a Landscape, progress: &'a Progress) -> Self {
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
    pub fn peaks(&self) -> Result<Vec<Maximum>> {
        let Some(sample) = self.landscape.sample() else { return self.explore(self.guess.clone()) };
        let rough = Search { landscape: &sample, progress: &self.progress.part(0.0, 0.2), ..self.clone() };
        let found = rough.explore(self.guess.clone())?;
        let (best, lifted) = (&found[0], self.lifted(&found[0].point));
        let is_faint = |k: usize| sample.free[k].role == Role::Amplitude && lifted[k] > best.point[k];
        // What the sample cannot see, all the rows may.
        if (0..lifted.len()).any(is_faint) {
            return self.explore(lifted);
        }
        let share = sample.model.sites.count() as f64 / self.landscape.model.sites.count() as f64;
        let mut peaks = Vec::new();
        for rival in found.iter().take(PEAKS_A_LADDER).filter(|peak| peak.value >= best.value - RIVAL) {
            peaks.push(self.climb(&rival.point, Some(&(rough.shape(&rival.point)? * share)))?);
        }
        rank(&mut peaks);
        if peaks[0].value.is_finite() { Ok(peaks) } else { self.explore(self.guess.clone()) }
    }

    fn explore(&self, mut point: Vec<f64>) -> Result<Vec<Maximum>> {
        let mut peaks: Vec<Maximum> = Vec::new();
        for round in 0..ROUNDS {
            self.progress.reach(round as f64 / ROUNDS as f64)?;
            let before = peaks.first().map(|peak| peak.value);
            peaks.extend(self.landscape.each(&self.starts(point, round == 0)?, |start| self.climb_afresh(start))?);
            rank(&mut peaks);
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

    /// The peaks of each ladder in turn. From a `fresh` point, each length then stays on its best rung. From a peak,
    /// the rung on which it stands is skipped.
    fn starts(&self, mut point: Vec<f64>, fresh: bool) -> Result<Vec<Vec<f64>>> {
        let ladders: Vec<usize> = (0..point.len()).filter(|&k| !self.rungs[k].is_empty()).collect();
        let mut starts = vec![point.clone()];
        for &k in &ladders {
            let (mut tops, is_period) = (self.tops(&point, k)?, self.landscape.free[k].role == Role::Period);
            // A period's height says little until the rest has adapted to it.
            tops.truncate(if is_period && fresh { usize::MAX } else { PEAKS_A_LADDER });
            if fresh {
                point.clone_from(&tops[0]);
            } else if !is_period {
                tops.retain(|top| (top[k] - point[k]).abs() > std::f64::consts::LN_2);
            }
            starts.extend(tops);
            // Of several terms, one may have taken the same part of the signal as another, and left a weak one to the noise.
            if let Some(quiet) = self.quietened(&point, k).filter(|_| !fresh && ladders.len() > 1) {
                starts.extend(self.tops(&quiet, k)?.into_iter().take(PEAKS_A_LADDER));
            }
        }
        Ok(starts)
    }

    /// The points that stand above their neighbours on parameter k's ladder, the highest first.
    fn tops(&self, point: &[f64], k: usize) -> Result<Vec<Vec<f64>>> {
        let rungs = &self.rungs[k];
        let on = |rung: f64| [&point[..k], &[rung], &point[k + 1..]].concat();
        let heights =
            self.landscape.each(rungs, |&rung| self.landscape.evidence(&exponentials(&on(rung)), self.progress))?;
        // Each rung of a period is a peak of its own.
        let beats = |i: usize, j: usize| self.landscape.free[k].role == Role::Period || heights[i] >= heights[j];
        let is_top = |&i: &usize| beats(i, i.saturating_sub(1)) && beats(i, (i + 1).min(rungs.len() - 1));
        let mut tops: Vec<usize> = (0..rungs.len()).filter(is_top).collect();
        tops.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
        Ok(tops.into_iter().map(|i| on(rungs[i])).collect())
    }

    /// The point with parameter k's term about as weak as the noise. None if that term's amplitude is fixed.
    fn quietened(&self, point: &[f64], k: usize) -> Option<Vec<f64>> {
        let free = &self.landscape.free;
        let field = format!("{}.amplitude", free[k].field.rsplit_once('.')?.0);
        let (amplitude, mut point) = (free.iter().position(|free| free.field == field)?, point.to_vec());
        let (low, high) = self.bounds[amplitude];
        point[amplitude] = (self.floors[amplitude]? + (QUIET / FAINT).ln()).clamp(low, high);
        Some(point)
    }

    fn slope(&self, logs: &[f64]) -> Result<(f64, Vec<f64>)> {
        self.landscape.slope(&exponentials(logs), self.progress)
    }

    /// The inverse of the curvature.
    fn shape(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        Ok(self.landscape.widths(point, 1.0, |logs| self.slope(logs))?.covariance())
    }

    fn climb(&self, start: &[f64], shape: Option<&DMatrix<f64>>) -> Result<Maximum> {
        maximise_shaped(start, &self.bounds, shape, STOP, |logs| self.slope(logs))
    }

    fn climb_afresh(&self, start: &[f64]) -> Result<Maximum> {
        let peak = self.climb(start, None)?;
        // A period's peak is so narrow that steps which suit it stall in the other parameters.
        match self.landscape.free.iter().any(|free| free.role == Role::Period) {
            true => self.climb(&peak.point, Some(&self.shape(&peak.point)?)),
            false => Ok(peak),
        }
    }

    pub fn at_bounds(&self, point: &[f64]) -> impl Iterator<Item = Warning> {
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

/// Puts the highest first, and keeps each peak once.
fn rank(peaks: &mut Vec<Maximum>) {
    peaks.sort_by(|a, b| b.value.total_cmp(&a.value));
    let near = |a: &Maximum, b: &Maximum| a.point.iter().zip(&b.point).all(|(a, b)| (a - b).abs() < 0.5);
    peaks.dedup_by(|lower, higher| higher.value - lower.value < SAME_PEAK && near(lower, higher));
}
