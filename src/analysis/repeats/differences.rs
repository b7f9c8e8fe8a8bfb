//! How the scans differ once they are on one scale: where, and by how much.

use std::ops::Range;

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};
use utoipa::ToSchema;

use super::exchange::SIGNIFICANCE;
use super::grid::Grid;
use super::merge::Merge;
use super::residuals::Residuals;
use super::table::{Table, mean};
use crate::linalg::order::median;
use crate::linalg::sequence::around;

/// The widths, in points, of the windows in which a local difference is looked for.
const WIDTHS: [usize; 3] = [4, 8, 32];
/// Windows each way whose scatter a window is judged against.
const SURROUNDINGS: usize = 40;
/// The margin on that scatter's sd, since correlation may vary faster than it is measured.
const MARGIN: f64 = 1.2;

/// A stretch in which the scans differ by more than their scale and noise.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Difference {
    pub from: f64,
    pub to: f64,
    /// Where the scans scatter most.
    pub position: f64,
    /// The scan that is farthest from the mean, from 0.
    pub scan: usize,
    /// The range of the scans at `position`, as a share of the merged signal there.
    pub size: f64,
    /// Their scatter at `position`, over the noise's sd.
    pub over_noise: f64,
}

/// The outcome of the search for local differences.
pub struct Local {
    pub p_value: f64,
    /// By position.
    pub differences: Vec<Difference>,
}

impl Local {
    /// Stretches are listed if the search is significant as one of `tests` tests. The rest then need no margin.
    pub fn search(merge: &Merge, residuals: &Residuals, grid: &Grid, tests: f64) -> Self {
        let mut windows: Vec<_> = WIDTHS.iter().flat_map(|&width| scores(&residuals.scores, width)).collect();
        let trials = (windows.len() * merge.scales.len()) as f64;
        let chance = |score: f64| (2.0 * trials * Normal::standard().cdf(-score)).min(1.0);
        let p_value = windows.iter().map(|(_, score)| chance(score / MARGIN)).fold(1.0, f64::min);
        windows.retain(|(_, score)| tests * p_value < SIGNIFICANCE && chance(*score) < SIGNIFICANCE);
        windows.sort_by_key(|(points, _)| points.start);
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for (points, _) in windows {
            match stretches.last_mut() {
                Some(last) if points.start <= last.end => last.end = last.end.max(points.end),
                _ => stretches.push(points),
            }
        }
        Self {
            p_value,
            differences: stretches.into_iter().filter_map(|at| describe(merge, &residuals.noise, grid, at)).collect(),
        }
    }
}

/// Half-overlapping windows, and how many sd the farthest scan's sum over each is from 0.
fn scores(residuals: &Table, width: usize) -> Vec<(Range<usize>, f64)> {
    let (scans, step) = (residuals.scans(), width / 2);
    let count = (residuals.points() / step).saturating_sub(1);
    let window =
        |index: usize| index * step..if index + 1 == count { residuals.points() } else { index * step + width };
    let sums = Table::build(scans, count, |index, sums| {
        let root = (window(index).len() as f64).sqrt();
        sums.iter_mut().zip(residuals.sums(window(index))).for_each(|(slot, sum)| *slot = sum / root);
    });
    let freedom = (scans - 1) as f64;
    let usual = ChiSquared::new(freedom).map_or(1.0, |chi2| chi2.inverse_cdf(0.5) / freedom);
    let power = sums.each_point(|index| mean(sums.at(index).iter().map(|sum| sum * sum)) / usual);
    // Windows of rows that are left out would make the others look loud.
    let typical = |powers: &[f64]| median(powers.iter().copied().filter(|&power| power > 0.0));
    let overall = typical(&power).max(1.0);
    sums.each_point(|index| {
        let sd = typical(&power[around(index, SURROUNDINGS, count)]).max(overall).sqrt();
        (window(index), sums.at(index).iter().fold(0.0, |most, sum| sum.abs().max(most)) / sd)
    })
}

fn describe(merge: &Merge, noise: &[f64], grid: &Grid, points: Range<usize>) -> Option<Difference> {
    let excess = |point: usize| merge.scatter.seen[point] / noise[point];
    let informative = points.clone().filter(|&point| merge.scatter.freedom[point] > 0.0);
    let peak = informative.max_by(|&a, &b| excess(a).total_cmp(&excess(b)))?;
    let level = merge.level[peak];
    let off = merge.kept.present(peak).map(|(scan, value)| (scan, value / merge.scales[scan] - level));
    let (low, high) = off.clone().fold((0.0, 0.0), |(low, high), (_, off)| (off.min(low), off.max(high)));
    Some(Difference {
        from: grid.x[points.start],
        to: grid.x[points.end - 1],
        position: grid.x[peak],
        scan: off.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?.0,
        size: (high - low) / level.abs(),
        over_noise: excess(peak).sqrt(),
    })
}

/// What is left between the scans once their noise is taken out.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct ShapeDifference {
    /// Its rms, as a share of the signal's.
    pub size: f64,
    /// Its rms, in units of one scan's noise.
    pub over_noise: f64,
}

impl ShapeDifference {
    pub fn new(merge: &Merge, noise: &[f64]) -> Self {
        let over = |term: &dyn Fn(usize) -> f64| mean(merge.scatter.informative().map(term)).max(0.0);
        let excess = |point: usize| merge.scatter.seen[point] - noise[point];
        let weight = |point: usize| merge.information[point] / (merge.scatter.freedom[point] + 1.0);
        Self {
            size: (over(&|point| excess(point) / weight(point)) / over(&|point| merge.level[point].powi(2))).sqrt(),
            over_noise: over(&|point| excess(point) / noise[point]).sqrt(),
        }
    }
}
