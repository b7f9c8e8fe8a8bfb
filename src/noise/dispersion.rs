//! Whether a short scan that only looks like counts also scatters as counts do.
//!
//! Signal only adds to a difference. So too little scatter is decisive, while too much must be shown to be no signal.

use super::columns::{count, known, quotient, total};
use super::differences::{Grid, Order, typical};
use crate::scan::Series;

/// Shorter scans show too little of their scatter,
pub const FEWEST_TO_TEST: usize = 8;
/// and from this length on, the test that any stated noise gets is sharp enough.
const MOST_TO_TEST: usize = 120;
/// Rows that it takes to compare eighth differences with fourth ones.
const FEWEST_FOR_EIGHTH: usize = 16;
/// The deviance at which the scatter is too small for counts. Lower rules out more true counts.
const TOO_QUIET: f64 = 11.0;
/// The same for too large a scatter, which must pass other tests too.
const TOO_ROUGH: f64 = 7.0;
/// Power that falls by these factors from second to fourth differences, and from fourth to eighth, is signal.
const FALLS: [f64; 2] = [2.0, 3.0];
/// Noise leaves no stretch this many times quieter than the typical one.
const UNEVEN: f64 = 40.0;
/// The power that counts seldom reach in their quietest stretch.
const LOUD: f64 = 3.0;
/// The values have turned once they have come back by this many sd of counts.
const TURN_SDS: f64 = 3.0;
/// The same where two turns decide, so that chance must not supply one.
const SURE_TURN_SDS: f64 = 5.0;

/// Whether the scatter rules out a variance of y / `weight`.
pub fn rules_out_counts(series: &Series, weight: &[f64]) -> bool {
    if !(FEWEST_TO_TEST..MOST_TO_TEST).contains(&series.y.len()) {
        return false;
    }
    let (grid, variance) = (Grid::new(series), quotient(&series.y, weight));
    let orders = [Order::Second, Order::Fourth, Order::Eighth];
    let orders = &orders[..if series.y.len() < FEWEST_FOR_EIGHTH { 2 } else { 3 }];
    let powers: Vec<_> = orders.iter().map(|&order| grid.differences(order, 1).power(&variance)).collect();
    powers[..2].iter().any(|power| is_too_quiet(power)) || is_too_rough(&series.y, &variance, &powers)
}

/// −2 ln likelihood ratio of a mean power of `size` against 1. Differences overlap, so two count as one.
fn deviance(size: f64, differences: usize) -> f64 {
    0.5 * differences as f64 * (size - 1.0 - size.ln())
}

fn is_too_quiet(power: &[f64]) -> bool {
    let rows = known(power);
    let mean = total([power], |[power]| if power.is_finite() { power } else { 0.0 }) / rows as f64;
    // With no scatter at all, there is nothing to put in the place of counting noise.
    mean > 1e-20 && mean < 1.0 && deviance(mean, rows) > TOO_QUIET
}

/// `powers` are by rising order.
fn is_too_rough(y: &[f64], variance: &[f64], powers: &[Vec<f64>]) -> bool {
    let sizes: Vec<f64> = powers.iter().map(|power| typical(power)).collect();
    let mut levelled = sizes.array_windows().zip(FALLS).filter(|([low, high], fall)| *low < fall * high);
    let Some(size) = levelled.next().map(|([low, high], _)| low.min(*high)) else { return false };
    let quietest = powers[..2].iter().map(|power| quietest_stretch(power)).fold(f64::INFINITY, f64::min);
    // Noise as large as the level would have taken some values below zero. Peaks on a dark background do not.
    let drowned = count([y, variance], move |[y, variance]| size * variance >= y * y);
    // One peak or edge, however sharp, turns once at most, and a few peaks turn a few times.
    let turns_often = turns(y, variance, TURN_SDS) >= (y.len() / 4).max(5)
        || quietest > LOUD && turns(y, variance, SURE_TURN_SDS) >= 2;
    size > 1.0
        && deviance(size, known(&powers[0])) > TOO_ROUGH
        && size < UNEVEN * quietest
        && 8 * drowned < y.len()
        && turns_often
}

/// The least mean power in any fifth of the scan.
fn quietest_stretch(power: &[f64]) -> f64 {
    let length = (power.len() / 5).max(3);
    power.windows(length).map(|stretch| stretch.iter().sum::<f64>() / length as f64).fold(f64::INFINITY, f64::min)
}

/// How often the values change direction by more than `sds` sd of counts.
fn turns(y: &[f64], variance: &[f64], sds: f64) -> usize {
    let (mut legs, mut direction, mut extreme) = (0_usize, 0.0, 0);
    for row in 1..y.len() {
        let change = y[row] - y[extreme];
        if change * direction > 0.0 {
            extreme = row;
        } else if change.powi(2) > sds * sds * 0.5 * (variance[row] + variance[extreme]) {
            (legs, direction, extreme) = (legs + 1, change.signum(), row);
        }
    }
    legs.saturating_sub(1)
}
