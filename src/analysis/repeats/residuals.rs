//! What the merge leaves of each value, in units of the noise alone.

use super::merge::Merge;
use super::scatter::Scatter;
use super::table::{Table, mean};

/// Noise is what changes between points this far apart. Neighbours often share theirs, and a longer lag would take
/// more of a changing peak for noise.
pub const NOISE_LAG: usize = 2;
/// A deviation counts for no more than this many sd in any statistic, so that no one cell decides a test.
const CLIP: f64 = 5.0;

pub struct Residuals {
    /// In sd, and clipped.
    pub scores: Table,
    /// The merge's noise, less the smooth differences between the scans that are in it.
    pub noise: Vec<f64>,
}

impl Residuals {
    pub fn new(merge: &Merge) -> Self {
        let ones = vec![1.0; merge.level.len()];
        let plain = standardised(merge, &ones, |_, _, deviation, variance| deviation / variance.sqrt());
        let roughness = plain.each_point(|point| {
            let before = if point < NOISE_LAG { &[] } else { plain.at(point - NOISE_LAG) };
            let seen = mean(plain.at(point).iter().zip(before).map(|(a, b)| (a - b).powi(2) / 2.0));
            (seen, if seen.is_nan() { 0.0 } else { merge.scatter.freedom[point] })
        });
        let (seen, freedom) = roughness.into_iter().unzip();
        let rough = Scatter { seen, freedom }.noise(merge.expected().as_deref(), &merge.level);
        // Scans with no noise at all, or too few counts for a difference, have no roughness.
        let chosen = |(&rough, &all): (&f64, &f64)| if rough > 1e-12 * all { rough } else { all };
        let noise: Vec<f64> = rough.iter().zip(&merge.noise).map(chosen).collect();
        let score = |scan, point, deviation, variance| merge.score(scan, point, deviation, variance).clamp(-CLIP, CLIP);
        Self { scores: standardised(merge, &noise, score), noise }
    }
}

/// `score` takes a scan, a point, the value's deviation from the merge, and that deviation's variance.
fn standardised(merge: &Merge, noise: &[f64], score: impl Fn(usize, usize, f64, f64) -> f64 + Sync) -> Table {
    Table::build(merge.scales.len(), noise.len(), |point, scores| {
        for (scan, value) in merge.kept.present(point).filter(|_| merge.scatter.freedom[point] > 0.0) {
            let scale = merge.scales[scan];
            let share = 1.0 / merge.weight(scan, point) - scale * scale / merge.information[point];
            scores[scan] = score(scan, point, value - scale * merge.level[point], noise[point] * share);
        }
    })
}
