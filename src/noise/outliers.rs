//! Points that are no measurement of the signal: empty bins and spikes.

use std::ops::Range;

use super::Noise;
use super::columns::{apply, count, has_flat_run, median_size, running_median, taps, windowed};
use crate::linalg::sequence::bounds;
use crate::linalg::simd::zip_map;

/// Equal values in a row that it takes to suggest an empty stretch.
const SHORTEST_RUN: usize = 5;
/// Other points that it takes to judge such a run.
const FEWEST_OTHERS: usize = 20;
/// No detector saturates this many times above all else that it records.
const FILLER_RATIO: f64 = 1e6;
/// A spike stands this many sd from the median of five points,
const SPIKE_SDS: f64 = 6.0;
/// and this many times as far from it as both points two away, which a resolved peak does not.
const SPIKE_SHARPNESS: f64 = 3.0;
/// If both its neighbours are raised by this share of its height, it is a narrow peak.
const SHOULDERS: f64 = 0.1;

/// Runs of zero, or of one value far outside the rest, that are too long for chance in a scan that is noisy elsewhere.
pub fn empty_bins(y: &[f64]) -> Vec<Range<usize>> {
    if y.len() < SHORTEST_RUN + FEWEST_OTHERS || !has_flat_run::<SHORTEST_RUN>(y) {
        return Vec::new();
    }
    let (mut runs, mut rest, mut start) = (Vec::new(), Vec::new(), 0);
    for run in y.chunk_by(|a, b| a == b) {
        match run.len() {
            SHORTEST_RUN.. => runs.push(start..start + run.len()),
            _ => rest.extend(run),
        }
        start += run.len();
    }
    if rest.len() < FEWEST_OTHERS || !is_noisy(&rest) {
        return Vec::new();
    }
    let ties = count(taps(&rest, 1), |[a, b]| a == b) as f64 / (rest.len() - 1) as f64;
    let (zero_is_rare, (least, greatest)) = (count([&rest], |[y]| y == 0.0) < 3, bounds(&rest));
    // A saturated top may also be far above the rest, if its flanks are steep.
    let is_filler = |y: f64| y > 2.0 * greatest - least && (is_nines(y) || y > FILLER_RATIO * greatest.max(-least));
    let is_dummy = |y: f64| y == 0.0 && zero_is_rare || y < least.min(0.0) || is_filler(y);
    runs.retain(|run| is_dummy(y[run.start]) && ties < 0.1 && y.len() as f64 * ties.powi(run.len() as i32 - 1) < 0.01);
    runs
}

/// Whether a value is like 999, 9999.99 or 1e6, as people write for a missing one.
fn is_nines(y: f64) -> bool {
    y >= 999.0 && (0.0..=1.0).contains(&(10_f64.powf(y.log10().round()) - y))
}

/// Differences of noise grow with their order, and those of a smooth signal shrink.
pub fn is_noisy(y: &[f64]) -> bool {
    let third = windowed(y, 1, |[a, b, c, d, _]| d - a + 3.0 * (b - c));
    let fourth = windowed(y, 1, |[a, b, c, d, e]| a + e - 4.0 * (b + d) + 6.0 * c);
    median_size(&fourth) > median_size(&third)
}

/// The points that are spikes, each with the level beneath it.
pub fn spikes(y: &[f64], noise: &Noise) -> Vec<(usize, f64)> {
    let (level, proportional) = (running_median::<5>(y), noise.proportional);
    let mut excess = zip_map([y, &level, &noise.weight], move |[y, level, weight]| {
        ((y - level) / SPIKE_SDS).powi(2) - if proportional { level + 1.0 / weight } else { 1.0 } / weight
    });
    if let Some(doubt) = &noise.doubt {
        apply(&mut excess, [doubt], |excess, [doubt]| excess - doubt);
    }
    if y.len() < 5 || count([&excess], |[excess]| excess > 0.0) == 0 {
        return Vec::new();
    }
    let stands_alone = |point: usize| {
        let height = y[point] - level[point];
        // In heights above the level. At an end, the one side stands for both.
        let beside = |away: usize| {
            let (before, after) = (point.checked_sub(away), Some(point + away).filter(|&after| after < y.len()));
            [before.or(after), after.or(before)].map(|other| (y[other.unwrap_or(point)] - level[point]) / height)
        };
        let ([left, right], outer) = (beside(1), beside(2));
        let is_sharp = outer.iter().all(|outer| SPIKE_SHARPNESS * outer.abs() < 1.0);
        is_sharp && (left - outer[0]).min(right - outer[1]) < SHOULDERS
    };
    (0..y.len())
        .filter(|&point| excess[point] > 0.0 && stands_alone(point))
        .map(|point| (point, level[point]))
        .collect()
}
