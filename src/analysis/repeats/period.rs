//! The period with which the correlation of neighbouring points varies, as rebinning a detector's pixels makes it.

use super::table::{Table, mean};
use crate::linalg::order::median;
use crate::linalg::sequence::{around, fourier};

const FEWEST_POINTS: usize = 128;
/// A period must fit this often into the scan, or it could be any slow change.
const FEWEST_CYCLES: usize = 8;
/// Frequencies tried between two independent ones, which fixes the period to a fraction of their spacing.
const OVERSAMPLING: usize = 8;
/// Independent frequencies each way that give the spectrum's floor.
const FLOOR_REACH: usize = 100;
const FALSE_ALARM: f64 = 1e-3;
/// The margin on the threshold for the floor's own error.
const MARGIN: f64 = 1.3;

/// In points, if there is a significant one.
pub fn find(residuals: &Table) -> Option<f64> {
    let points = residuals.points();
    if points < FEWEST_POINTS {
        return None;
    }
    let power = spectrum(&neighbour_correlations(residuals));
    let length = 2 * (power.len() - 1);
    let stride = length / points;
    let independent: Vec<f64> = power.iter().copied().step_by(stride).collect();
    let floor = |centre| median(independent[around(centre, FLOOR_REACH, independent.len())].iter().copied());
    let floors: Vec<f64> = (0..independent.len()).step_by(FLOOR_REACH / 4).map(floor).collect();
    // Power is exponentially distributed, with its median at ln 2 of its mean.
    let height = |bin: usize| power[bin] * std::f64::consts::LN_2 / floors[bin / stride / (FLOOR_REACH / 4)];
    let threshold = MARGIN * (points as f64 / FALSE_ALARM).ln();
    let is_peak = |&bin: &usize| height(bin) > threshold && power[bin] >= power[bin - 1].max(power[bin + 1]);
    let peaks = (FEWEST_CYCLES * length / points..power.len() - 1).filter(is_peak);
    peaks.max_by(|&a, &b| power[a].total_cmp(&power[b])).map(|bin| length as f64 / bin as f64)
}

/// The correlation, across the scans, of each point with the next.
fn neighbour_correlations(residuals: &Table) -> Vec<f64> {
    let product = |a, b| mean(residuals.at(a).iter().zip(residuals.at(b)).map(|(a, b)| a * b));
    residuals.each_point(|point| {
        let before = point.saturating_sub(1);
        product(before, point) / (product(before, before) * product(point, point)).sqrt()
    })[1..]
        .to_vec()
}

fn spectrum(series: &[f64]) -> Vec<f64> {
    let centre = mean(series.iter().copied());
    let mut padded: Vec<f64> = series.iter().map(|value| if value.is_nan() { 0.0 } else { value - centre }).collect();
    padded.resize((OVERSAMPLING * series.len()).next_power_of_two(), 0.0);
    fourier(padded).iter().map(|amplitude| amplitude.norm_sqr()).collect()
}
