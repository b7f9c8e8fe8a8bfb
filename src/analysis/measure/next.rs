//! Where to measure next: greedily, the position that removes the most variance, as the draws show it.

use nalgebra::{DMatrix, DVector};

use super::gauge::Readings;
use super::plan::Plan;
use super::window::{Window, average, highest};
use crate::fit::Fit;
use crate::linalg::sequence::{bounds, nearest};
use crate::noise::Observed;

/// Positions to choose from. With more, the choice is slower and no better.
const MOST_CANDIDATES: usize = 1000;
/// Only the least certain estimates have a say.
const MOST_TARGETS: usize = 32;
/// A squared correlation up to this many over the number of draws is chance.
const CHANCE: f64 = 4.0;

/// An estimate that is to be improved.
struct Target {
    /// Counted through all the plans.
    feature: usize,
    estimate: usize,
    /// The sd wanted of it, if any.
    wanted: Option<f64>,
}

/// Gathers the draws that the choice needs, and makes it.
pub struct Chooser {
    /// Points of the common grid.
    candidates: Vec<usize>,
    targets: Vec<Target>,
    /// For each draw in turn, its deviation at each candidate and then of each target.
    deviations: Vec<f64>,
}

impl Chooser {
    /// With no plans, the whole curve is to be improved.
    pub fn new(plans: &[Plan], grid: &Window) -> Self {
        let features = plans.iter().flat_map(|plan| plan.features.iter().map(move |feature| (plan, feature)));

        let relative_sd = |plan: &Plan, feature| {
            let reach = plan.reach(feature);
            let (low, high) = bounds(&grid.mean[reach.clone()]);
            average(grid.sd, &reach) / (high - low)
        };
        let rank = |(index, (plan, feature))| (relative_sd(plan, feature), index, plan, feature);
        let mut ranked: Vec<_> = features.enumerate().map(rank).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut targets, mut useful) = (Vec::new(), vec![plans.is_empty(); grid.x.len()]);
        for (_, index, plan, feature) in ranked.into_iter().take(MOST_TARGETS) {
            let known = |estimate: usize| feature.readings[estimate].is_finite();
            let mut wanted: Vec<_> =
                plan.wanted().filter(|&(at, _)| known(at)).map(|(at, sd)| (at, Some(sd))).collect();
            if wanted.is_empty() {
                wanted.extend((0..feature.readings.len()).find(|&at| known(at)).map(|at| (at, None)));
            }
            targets.extend(wanted.into_iter().map(|(estimate, wanted)| Target { feature: index, estimate, wanted }));
            useful[plan.reach(feature)].fill(true);
        }
        let useful: Vec<usize> = (0..useful.len()).filter(|&point| useful[point]).collect();
        let candidates = useful.iter().copied().step_by(useful.len().div_ceil(MOST_CANDIDATES).max(1)).collect();
        Self { candidates, targets, deviations: Vec::new() }
    }

    /// Takes in a draw, and how far each feature reads on it from the mean curve.
    pub fn add(&mut self, curve: &[f64], mean: &[f64], features: &[Readings]) {
        self.deviations.extend(self.candidates.iter().map(|&point| curve[point] - mean[point]));
        self.deviations.extend(self.targets.iter().map(|target| features[target.feature][target.estimate]));
    }

    /// The best position first. Empty if there is nothing to improve.
    pub fn choose(self, count: usize, grid: &Window, fit: &dyn Fit, observed: &Observed) -> Vec<f64> {
        let candidates = self.candidates.len();
        if candidates == 0 {
            return Vec::new();
        }
        let x: Vec<f64> = self.candidates.iter().map(|&point| grid.x[point]).collect();
        let (lengths, rows) = (fit.length_scale(&x), observed.places.rows_at_each_point(grid.rows.len()));
        let noise = |&point: &usize| {
            let row = nearest(grid.rows, grid.x[point]);
            observed.noise.variance(row, grid.mean[point] + grid.sd[point]) * rows[row] * observed.noise.long_run()
        };
        let noise: Vec<f64> = self.candidates.iter().map(noise).collect();
        let mut ensemble = Ensemble::new(&self);
        let pick = |_| {
            let gain = |at: usize| {
                let variance = ensemble.variance[at];
                let removed =
                    if self.targets.is_empty() { variance * variance * lengths[at] } else { ensemble.shared(at) };
                removed / (variance + noise[at])
            };
            let best = highest(0..candidates, gain);
            ensemble.observe(best, noise[best]);
            x[best]
        };
        (0..count).map(pick).collect()
    }
}

/// Draws that stand for the posterior, and can be updated for a measurement that is yet to be made.
struct Ensemble {
    /// A column for each draw, scaled so that its product with its transpose is the covariance.
    draws: DMatrix<f64>,
    variance: DVector<f64>,
    /// Of each row with each target.
    covariance: DMatrix<f64>,
    candidates: usize,
}

impl Ensemble {
    fn new(Chooser { candidates, targets, deviations }: &Chooser) -> Self {
        let (candidates, rows) = (candidates.len(), candidates.len() + targets.len());
        let mut draws = DMatrix::from_column_slice(rows, deviations.len() / rows, deviations);
        let (centre, root) = (draws.column_mean(), (draws.ncols() as f64).sqrt());
        draws.column_iter_mut().for_each(|mut draw| draw.axpy(-1.0 / root, &centre, 1.0 / root));
        // Each target counts in the sd wanted of it or, failing that, in its own.
        for (mut row, target) in draws.row_iter_mut().skip(candidates).zip(targets) {
            row /= target.wanted.unwrap_or(row.norm()).max(f64::MIN_POSITIVE);
        }
        let covariance = &draws * draws.rows(candidates, targets.len()).transpose();
        Self { variance: draws.map(|value| value * value).column_sum(), draws, covariance, candidates }
    }

    /// The summed squared covariance of a candidate with the targets, less what chance would give.
    fn shared(&self, at: usize) -> f64 {
        let chance = CHANCE * self.variance[at] / self.draws.ncols() as f64;
        let beyond_chance = |target: usize| {
            let square = self.covariance[(at, target)].powi(2);
            square * square / (square + chance * self.variance[self.candidates + target] + f64::MIN_POSITIVE)
        };
        (0..self.covariance.ncols()).map(beyond_chance).sum()
    }

    /// Conditions on one measurement at a candidate, by Potter's square-root update.
    fn observe(&mut self, at: usize, noise: f64) {
        let own = self.draws.row(at).transpose();
        let (with_all, total) = (&self.draws * &own, self.variance[at] + noise + f64::MIN_POSITIVE);
        self.draws.ger(-1.0 / (total + total.sqrt() * noise.sqrt()), &with_all, &own, 1.0);
        self.covariance.ger(-1.0 / total, &with_all, &with_all.rows(self.candidates, self.covariance.ncols()), 1.0);
        self.variance
            .zip_apply(&with_all, |variance, shared| *variance = (*variance - shared * shared / total).max(0.0));
    }
}

/// Positions that halve the widest gaps between the rows in the windows: where a feature not yet seen could hide.
pub fn explore(rows: &[f64], windows: &[[f64; 2]], count: usize) -> Vec<f64> {
    let overlaps = |left: f64, right: f64| {
        windows.iter().map(move |[from, to]| (left.max(*from), right.min(*to))).find(|(left, right)| left < right)
    };
    let mut gaps: Vec<(f64, f64)> = rows.array_windows().filter_map(|&[left, right]| overlaps(left, right)).collect();
    gaps.sort_by(|a, b| (b.1 - b.0).total_cmp(&(a.1 - a.0)));
    gaps.truncate(count);
    let halve_the_widest = |_| {
        let widest = highest(0..gaps.len(), |gap| gaps[gap].1 - gaps[gap].0);
        let Some(&(left, right)) = gaps.get(widest) else { return rows[0] };
        let middle = left.midpoint(right);
        gaps[widest].1 = middle;
        gaps.push((middle, right));
        middle
    };
    (0..count).map(halve_the_widest).collect()
}
