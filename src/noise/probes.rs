//! The differences through which a scan's noise is seen best, and the rows in which it can be.

use super::columns::{
    count, gate, has_flat_run, known, median_size, product, running_max, running_mean, running_median,
};
use super::differences::{Differences, Grid, Order};
use crate::linalg::simd::{greater, lesser, zip_map};

/// Rows that it takes for eighth differences, and for fourth ones.
const LONG: usize = 60;
pub const VERY_SHORT: usize = 12;
/// A longer lag must have this many times less power to replace lag 1, since it lets in more of any other signal.
const LAG_HANDICAP: f64 = 2.5;
/// This many equal values in a row are no measurement of noise.
const FLAT_RUN: usize = 8;

/// A row is on a sharp peak if it strays this many times further than any nearby row does the other way.
const ONE_SIDED: f64 = 4.0;
/// Where such peaks touch a smaller share of the rows, the estimates pass over them as outliers.
const CROWDED: f64 = 0.17;
/// A burst of noise shows over this many rows,
const BURST: usize = 13;
/// with this many times the expected power, which chance does not reach.
const BURST_POWER: f64 = 8.0;
/// Second differences with this many times the power of the fine ones are all signal.
const SMOOTH: f64 = 300.0;

pub struct Probes<'a> {
    pub grid: Grid<'a>,
    /// The differences that hold the least signal.
    pub fine: Differences,
    /// Gates the rows that are not in or beside a flat run.
    pub live: Vec<f64>,
}

impl<'a> Probes<'a> {
    /// Rows that are `apart` or more have independent noise. There are at least five rows.
    pub fn new(grid: Grid<'a>, apart: usize) -> Self {
        let rows = grid.y.len();
        let apart = apart.min(rows / 5);
        let order = match rows / apart {
            LONG.. => Order::Eighth,
            VERY_SHORT.. => Order::Fourth,
            _ => Order::Second,
        };
        // A fast oscillation cancels at lag 2, 3 or 4.
        let longest = if rows >= 2 * LONG { apart.max(4) } else { apart };
        let scored = (apart..=longest).map(|lag| {
            let differences = grid.differences(order, lag);
            (median_size(&differences.values).powi(2) * if lag == apart { 1.0 } else { LAG_HANDICAP }, differences)
        });
        let (_, fine) = scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always a lag");
        Self { grid, live: outside_flat_runs(grid.y, fine.reach()), fine }
    }

    /// The differences of half the order, which hold more signal and as much noise.
    pub fn coarse(&self) -> Differences {
        let order = if self.fine.order == Order::Eighth { Order::Fourth } else { Order::Second };
        self.grid.differences(order, self.fine.lag)
    }

    /// As `live`, but also without the rows where the power still falls with the order, as signal's does,
    /// and those beside crowded sharp peaks.
    pub fn resolved(&self, weight: &[f64]) -> Vec<f64> {
        if self.live.len() < LONG {
            return self.live.clone();
        }
        let variance = zip_map([weight], |[weight]| 1.0 / weight);
        let orders = [&self.grid.differences(Order::Second, 1), &self.coarse(), &self.fine];
        let [second, coarse, fine] = orders.map(|differences| running_mean::<13>(&differences.power(&variance)));
        let falling = zip_map([&second, &coarse, &fine], |[second, coarse, fine]| {
            gate((second > 5.0 * fine) & (coarse > 1.4 * fine))
        });
        let resolved = zip_map([&self.live, &running_max::<5>(&falling)], |[live, falling]| live * gate(falling < 1.0));
        let clear = clear_of_sharp_peaks(self.grid.y).into_iter().flatten().map(|clear| product(&resolved, &clear));
        let mut choices = clear.chain([resolved.clone()]);
        choices.find(|rows| known(rows) >= LONG / 2).unwrap_or_else(|| self.live.clone())
    }

    /// The variance to doubt in stretches that are too short for the trend, but as rough as noise in most of their
    /// rows. `power` is that of the fine differences over `variance`.
    pub fn bursts(&self, variance: &[f64], power: &[f64]) -> Option<Vec<f64>> {
        if self.fine.order != Order::Eighth || count([power], |[power]| power > 2.0 * BURST_POWER) < 3 {
            return None;
        }
        let held_at_the_ends = |mut values: Vec<f64>, reach: usize| {
            let rows = values.len();
            let (first, last) = (values[reach], values[rows - 1 - reach]);
            values[..reach].fill(first);
            values[rows - reach..].fill(last);
            values
        };
        let bends = held_at_the_ends(self.grid.differences(Order::Second, 1).power(variance), 1);
        let fine = held_at_the_ends(running_mean::<BURST>(power), self.fine.reach());
        let (usual, mean) = (running_median::<BURST>(&bends), running_mean::<BURST>(&bends));
        // A peak has more power in its bends than in the fine differences, and a spike has it in few rows.
        let burst = zip_map([&fine, &usual, &mean], |[fine, usual, mean]| {
            mean * gate((lesser(fine, mean) > BURST_POWER) & (mean < 2.5 * fine) & (usual > mean / 4.0))
        });
        let doubt = |[burst, variance]: [f64; 2]| greater(0.0, burst - 1.0) * variance;
        (known(&burst) >= 3).then(|| zip_map([&running_max::<BURST>(&burst), variance], doubt))
    }

    /// Whether the signal bends so much more than the noise, in most rows, that nothing can be averaged.
    pub fn is_smooth(&self) -> bool {
        let bend = median_size(&self.grid.differences(Order::Second, 1).values);
        self.live.len() >= LONG && (bend / median_size(&self.fine.values)).powi(2) > SMOOTH
    }
}

/// Gates the rows away from sharp peaks and dips, if those are crowded. They are as rough as noise, but one-sided.
/// The second gate is less strict, for a scan in which the first leaves too little.
fn clear_of_sharp_peaks(y: &[f64]) -> Option<[Vec<f64>; 2]> {
    let clear_of = |level: Vec<f64>| {
        let rise = zip_map([y, &level], |[y, level]| y - level);
        let (up, down) = (running_max::<33>(&rise), running_max::<33>(&zip_map([&rise], |[rise]| -rise)));
        let sharp = zip_map([&rise, &up, &down], |[rise, up, down]| {
            f64::from((down > 0.0) & (rise > ONE_SIDED * down) | (up > 0.0) & (-rise > ONE_SIDED * up))
        });
        zip_map([&running_max::<9>(&sharp)], |[sharp]| gate(sharp == 0.0))
    };
    let clear = clear_of(running_median::<11>(y));
    // A cluster of peaks lifts a short median, and shows only above a longer one.
    ((known(&clear) as f64) < (1.0 - CROWDED) * y.len() as f64)
        .then(|| [product(&clear, &clear_of(running_median::<21>(y))), clear])
}

fn outside_flat_runs(y: &[f64], reach: usize) -> Vec<f64> {
    let (mut live, mut start) = (vec![1.0; y.len()], 0);
    if y.len() < FLAT_RUN || !has_flat_run::<FLAT_RUN>(y) {
        return live;
    }
    for run in y.chunk_by(|a, b| a == b) {
        let end = start + run.len();
        if run.len() >= FLAT_RUN {
            live[start.saturating_sub(reach)..y.len().min(end + reach)].fill(f64::NAN);
        }
        start = end;
    }
    live
}
