//! What may hide in a hole of the scan.
//!
//! A fit bridges a hole smoothly, and knows nothing of a peak that lies wholly inside it. So the same bridge is tried
//! on the curve to each side, and the band in the hole is widened to hold what it would have missed there.

use super::frame::Frame;
use crate::linalg::order::ranked;
use crate::linalg::sequence::interpolate_at;

/// A gap is a hole if it is this many times the usual spacing.
const LEAST_GAP: f64 = 8.0;
/// Bridges are tried this many hole lengths each way, at this many places in all.
const REACH: f64 = 8.0;
const TRIALS: usize = 96;
/// The band is to hold this share of the misses, which is this many sd of a Gaussian.
const HELD: (f64, f64) = (0.95, 1.96);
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
        let sd = usual_miss(frame, curve, ends[0], length) * (4.0 / length).powi(per_length);
        for point in inside {
            let share = (u[point] - ends[0]) / length;
            variance[point] += (4.0 * share * (1.0 - share) * sd).powi(2);
        }
    }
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
