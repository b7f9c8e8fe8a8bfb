//! What a fit cannot know between the rows of a scan.
//!
//! A fit bridges a hole smoothly, and knows nothing of a peak that lies wholly inside it. So the same bridge is tried
//! on the curve to each side, and the band in the hole is widened to hold what it would have missed there.

use super::frame::{Frame, Moments};
use crate::linalg::order::ranked;
use crate::linalg::sequence::{interpolate, interpolate_at};

/// A gap is a hole if it is this many times the usual spacing.
const LEAST_GAP: f64 = 8.0;
/// Bridges are tried this many hole lengths each way, at this many places in all.
const REACH: f64 = 8.0;
const TRIALS: usize = 96;
/// The band is to hold this share of the misses, which is this many sd of a Gaussian.
const HELD: (f64, f64) = (0.95, 1.96);
/// The largest sd that a swing between rows is given, in the data's range.
const WIDEST: f64 = 2.0;
/// The cubic through four points, in hole lengths from the middle, at that middle.
const BRIDGE: [(f64, f64); 4] = [(-0.75, -0.4), (-0.5, 0.9), (0.5, 0.9), (0.75, -0.4)];

/// Adds to the variance at those of the rising `u` that are in holes. `curve` is the fit at the rows.
///
/// `per_length` is 0 for the signal and 1 for its slope.
pub fn widen(frame: &Frame, curve: &[f64], u: &[f64], per_length: i32, variance: &mut [f64]) {
    for (row, ends) in frame.u.windows(2).enumerate() {
        let length = ends[1] - ends[0];
        if length < LEAST_GAP * frame.spacing[row] {
            continue;
        }
        let inside = u.partition_point(|&u| u <= ends[0])..u.partition_point(|&u| u < ends[1]);
        if inside.is_empty() {
            continue;
        }
        let sd = usual_miss(frame, curve, ends[0], length).max(hidden_top(frame, curve, row))
            * (4.0 / length).powi(per_length);
        for point in inside {
            let share = (u[point] - ends[0]) / length;
            variance[point] += (4.0 * share * (1.0 - share) * sd).powi(2);
        }
    }
}

/// Keeps the signal at `u` near the chord between its rows. Across a long gap a spline may swing far beyond any data.
pub fn restrain(frame: &Frame, at_rows: &Moments, u: &[f64], moments: &mut Moments) {
    let (range, chord) = (frame.range(), interpolate(&frame.u, &at_rows.mean, u));
    let at_chord = interpolate(&frame.u, &at_rows.variance, u);
    for (point, chord) in chord.into_iter().enumerate() {
        let swing = moments.mean[point] - chord;
        // The farther past the data's range it goes, the less of it is believed.
        let kept = if swing.abs() > range { range * range / swing } else { swing };
        moments.mean[point] = chord + kept;
        let variance = moments.variance[point] + (swing - kept).powi(2);
        moments.variance[point] = variance.min(at_chord[point] + (WIDEST * range).powi(2));
    }
}

/// If both flanks of the hole after `row` steepen into it, a peak's top is missing: how high their tangents meet.
fn hidden_top(frame: &Frame, curve: &[f64], row: usize) -> f64 {
    let length = frame.u[row + 1] - frame.u[row];
    let [left, right] = [(frame.u[row], -1.0), (frame.u[row + 1], 1.0)].map(|(edge, outward)| {
        let at = |distance: f64| interpolate_at(&frame.u, curve, edge + outward * distance * length);
        [(at(0.0) - at(0.125)) / 0.125, at(0.5) - at(1.5)]
    });
    let steepens = |[near, far]: [f64; 2]| near.abs() > far.abs();
    if left[0] * right[0] > 0.0 && steepens(left) && steepens(right) { (left[0] + right[0]).abs() / 4.0 } else { 0.0 }
}

fn usual_miss(frame: &Frame, curve: &[f64], start: f64, length: f64) -> f64 {
    let at = |u: f64| interpolate_at(&frame.u, curve, u);
    let (first, last) = ((start - REACH * length).max(0.0), (start + (REACH + 1.0) * length).min(frame.span()));
    let middles = (0..TRIALS).map(|trial| first + (last - first) * (trial as f64 + 0.5) / TRIALS as f64);
    let miss = |middle: f64| {
        BRIDGE.iter().fold(at(middle), |miss, (place, weight)| miss - weight * at(middle + place * length)).abs()
    };
    let mut misses: Vec<f64> = middles.map(miss).collect();
    ranked(&mut misses, (HELD.0 * TRIALS as f64) as usize) / HELD.1
}
