//! What recording did to the values: clipping at a limit, and rounding to a step that is larger than the noise.
//!
//! Neither error averages away, so both widen the band.

use super::Noise;
use super::columns::{apply, count, median_size, running_mean, taps};
use super::outliers::is_noisy;
use crate::linalg::sequence::bounds;
use crate::linalg::simd::{greater, lesser, zip_map};
use crate::warning::{Caveat, Warning, rounded};

/// Rows over which the share of clipped or tied values is taken.
const NEARBY: usize = 33;
/// Times that the values must touch a limit and leave it again, as noise does, or change by one step.
const FEWEST_EVENTS: usize = 4;
/// The share of equal neighbours at which the noise is half a step, and at which it is too small to hide the steps.
const TIES: [f64; 2] = [0.5, 0.8];

/// Widens the band where the values were clipped or coarsely rounded, and says so.
pub fn allow_for_recording(y: &[f64], noise: &mut Noise) -> Vec<Warning> {
    if y.len() < NEARBY || count(taps(y, 1), |[a, b]| a == b) < FEWEST_EVENTS - 1 {
        return Vec::new();
    }
    if let Some(step) = coarse_step(y) {
        allow_for_rounding(y, step, noise);
        let message = format!(
            "y moves in steps of {}, which are larger than its noise. Averaging cannot remove that error, so the \
             band is wider.",
            rounded(step)
        );
        return vec![Warning::new(Caveat::NoiseUnresolved, message)];
    }
    let (least, greatest) = bounds(y);
    let clipped = [(least, "below"), (greatest, "above")].into_iter().filter(|&(limit, _)| is_clipped_at(y, limit));
    let allow = |(limit, side)| {
        noise.add_doubt(clipping_doubt(y, limit));
        let message = format!(
            "y seems clipped at {limit}. The band allows for noise that was cut off there, but the signal itself may \
             lie further {side}. Send the unclipped values if you have them."
        );
        Warning::new(Caveat::NoiseClipped, message)
    };
    clipped.map(allow).collect()
}

/// A warning if the highest value is held for longer than chance allows. Such a top is data, but not the true signal.
pub fn saturation(y: &[f64]) -> Option<Warning> {
    let greatest = bounds(y).1;
    let held = move |run: [f64; FEWEST_EVENTS]| run.iter().fold(true, |held, &value| held & (value == greatest));
    let ties_are_rare = || 4 * count(taps(y, 1), move |[a, b]| (a == b) & (a != greatest)) < y.len();
    (y.len() >= NEARBY && count(taps(y, 1), held) > 0 && ties_are_rare() && is_noisy(y)).then(|| {
        let message = format!(
            "y stays at {greatest} for several rows, as if the detector saturated. The curve follows that flat top, so \
             the true signal there may be higher than the band."
        );
        Warning::new(Caveat::NoiseClipped, message)
    })
}

/// The digitiser's step, if most neighbours are equal. Zeros do not count: sparse counts are mostly those.
fn coarse_step(y: &[f64]) -> Option<f64> {
    let ties = count(taps(y, 1), |[a, b]| (a == b) & (a != 0.0));
    if (ties as f64) < TIES[0] * count([y], |[y]| y != 0.0) as f64 {
        return None;
    }
    let changes = zip_map(taps(y, 1), |[a, b]| if a == b { f64::NAN } else { (b - a).abs() });
    let step = bounds(&changes).0;
    (count([&changes], move |[change]| change < 1.01 * step) >= FEWEST_EVENTS && median_size(&changes) < 3.5 * step)
        .then_some(step)
}

fn allow_for_rounding(y: &[f64], step: f64, noise: &mut Noise) {
    let (variance, proportional) = (step * step / 12.0, noise.proportional);
    apply(&mut noise.weight, [y], move |weight, [y]| {
        lesser(weight, if proportional { greater(y, step) } else { 1.0 } / variance)
    });
    let mut tied = zip_map(taps(y, 1), |[a, b]| f64::from(a == b));
    tied.push(tied[tied.len() - 1]);
    let unhidden = move |[ties]: [f64; 1]| variance * ((ties - TIES[0]) / (TIES[1] - TIES[0])).clamp(0.0, 1.0).powi(2);
    noise.add_doubt(zip_map([&running_mean::<NEARBY>(&tied)], unhidden));
}

/// For each pair of neighbours of which just one is at the limit, how far the other is from it.
pub fn departures(y: &[f64], limit: f64) -> Vec<f64> {
    zip_map(taps(y, 1), move |[a, b]| if (a == limit) != (b == limit) { (a - b).abs() } else { f64::NAN })
}

/// Clipping piles values up at the limit, while the others come arbitrarily close to it. Few counts pile up at 0 too,
/// but leave it by a whole count.
pub fn is_clipped_at(y: &[f64], limit: f64) -> bool {
    let at_limit = count([y], move |[y]| y == limit);
    if at_limit <= FEWEST_EVENTS {
        return false;
    }
    let distances = zip_map([y], move |[y]| if y == limit { f64::NAN } else { (y - limit).abs() });
    let nearest = bounds(&distances).0;
    let piled = at_limit > 3 * count([&distances], move |[distance]| distance == nearest);
    let touches = count(taps(y, 1), move |[a, b, c]| (b == limit) & (a != limit) & (c != limit));
    piled && touches >= FEWEST_EVENTS && nearest < 0.6 * median_size(&departures(y, limit))
}

/// Where a share f of Gaussian values is clipped, their mean moves by up to f times a typical departure.
fn clipping_doubt(y: &[f64], limit: f64) -> Vec<f64> {
    let departure = median_size(&departures(y, limit));
    let clipped = running_mean::<NEARBY>(&zip_map([y], move |[y]| f64::from(y == limit)));
    zip_map([&clipped], move |[share]| (share * departure).powi(2))
}
