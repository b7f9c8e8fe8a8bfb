//! Counts in another unit, such as counts per second: every value is a whole multiple of one step.

use super::columns::{count, median_size, taps, total};
use super::dispersion::FEWEST_TO_TEST;
use super::estimate::SHORT;
use super::recording::departures;
use crate::linalg::sequence::bounds;
use crate::scan::{Rows, Scan};

/// Counts typically leave zero by no more steps than this. Clipped noise and empty bins leave it by many.
const FIRST_STEPS: u8 = 6;
/// With more steps than this, a lattice only shows how the values were printed.
const MOST_STEPS: f64 = 1e5;
/// How far from the lattice printing may have moved a value, in steps.
const TOLERANCE: f64 = 0.03;
/// Plain counts share a factor by chance, so it must be this unlikely, as −ln probability.
const COINCIDENCE: f64 = 9.0;

/// The size of one count, if y could be counts in a unit of its own. `whole` says that y could also be plain counts.
pub fn step_of_counts(scan: &Scan, rows: &Rows, whole: bool) -> Option<f64> {
    let in_order = || rows.by_x(&scan.x).into_iter().map(|row| scan.y[row]).collect::<Vec<_>>();
    let step = match whole {
        true => common_factor(rows.iter().map(|row| scan.y[row].round()))?,
        false if count([&scan.y], |[y]| y == 0.0) > 0 => step_from_zero(&in_order())?,
        false => return None,
    };
    let y = in_order();
    // Neighbouring counts differ by at least their own noise. A digitised curve or a clean edge does not.
    let scatters = || total(taps(&y, 1), move |[a, b]| (a - b).powi(2) - 0.5 * step * (a + b)) > 0.0;
    (y.len() >= FEWEST_TO_TEST && bounds(&y).1 < MOST_STEPS * step && scatters()).then_some(step)
}

/// The greatest common divisor of whole numbers, unless it may be chance.
fn common_factor(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (mut factor, mut lit) = (0.0, 0.0);
    for mut value in values.filter(|&value| value > 0.0) {
        while value > 0.0 {
            (factor, value) = (value, factor % value);
        }
        if factor == 1.0 {
            return None;
        }
        lit += 1.0;
    }
    (lit > 1.0 && (lit - 1.0) * f64::ln(factor) > COINCIDENCE).then_some(factor)
}

/// The step of a lattice on which all values lie, and which they climb from zero a few steps at a time.
fn step_from_zero(y: &[f64]) -> Option<f64> {
    if y.len() < SHORT || bounds(y).0 != 0.0 {
        return None;
    }
    let mut lit: Vec<f64> = y.iter().copied().filter(|&y| y > 0.0).collect();
    lit.sort_by(f64::total_cmp);
    let &[least, _, ..] = lit.as_slice() else { return None };
    let departure = median_size(&departures(y, 0.0));
    (1..=FIRST_STEPS)
        .map(|steps| least / f64::from(steps))
        .filter(|step| departure < (f64::from(FIRST_STEPS) + 0.5) * step)
        .find_map(|step| refined(step, &lit))
}

/// The step near `rough` of which all the `rising` values are multiples. Each value sharpens it for the next.
fn refined(rough: f64, rising: &[f64]) -> Option<f64> {
    let step = rising.iter().fold(rough, |step, y| y / (y / step).round());
    rising.iter().all(|y| (y / step - (y / step).round()).abs() < TOLERANCE).then_some(step)
}
