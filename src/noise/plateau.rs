//! Noise that neighbouring rows share. Its power rises with the lag of the differences, and then levels off.

use std::collections::BTreeMap;

use super::columns::{mean, product, total, variance};
use super::differences::{Grid, Order};
use crate::linalg::order::quantile;

/// Rows in a window. Peaks must leave some windows quiet.
const WINDOW: usize = 64;
/// The same, in a scan too short for three of those.
const SHORT_WINDOW: usize = 24;
/// A lag at which the power may have levelled off, and two longer ones that check it.
const LAGS: [[usize; 3]; 3] = [[3, 5, 8], [5, 8, 12], [8, 12, 16]];
/// The share of the windows that must be quiet.
const QUIET_SHARE: f64 = 0.3;

pub struct Plateau {
    /// At lags 1, 2, ...
    pub correlation: Vec<f64>,
    /// The variance of a row, over the one that was assumed.
    pub rise: f64,
    /// There were enough rows to tell it from a signal that levels off.
    pub is_sure: bool,
}

enum Verdict {
    Found(Plateau),
    StillRising,
    Absent,
}

impl Plateau {
    /// `assumed` is a variance for each row, and `live` gates the rows to use.
    pub fn find(grid: &Grid, assumed: &[f64], live: &[f64]) -> Option<Self> {
        let (mut powers, assumed) = (BTreeMap::new(), product(assumed, live));
        let window = if live.len() >= 3 * WINDOW + 4 * LAGS[0][2] { WINDOW } else { SHORT_WINDOW };
        for lags in LAGS {
            let reach = 2 * lags[2];
            let windows = live.len().saturating_sub(2 * reach) / window;
            if windows < 3 {
                return None;
            }
            for lag in (1..lags[0]).chain(lags) {
                powers.entry(lag).or_insert_with(|| grid.differences(Order::Fourth, lag).power(&assumed));
            }
            let by_window = |power: &[f64]| power[reach..].chunks(window).take(windows).map(mean).collect();
            let power = powers.iter().map(|(&lag, power)| (lag, by_window(power))).collect();
            match (Windows { grid, first_row: reach, rows: window, power }).judge(lags) {
                Verdict::Found(plateau) => return Some(plateau),
                Verdict::StillRising => {}
                Verdict::Absent => return None,
            }
        }
        None
    }
}

struct Windows<'a> {
    grid: &'a Grid<'a>,
    first_row: usize,
    /// In each window.
    rows: usize,
    /// For each lag, the mean power in each window.
    power: BTreeMap<usize, Vec<f64>>,
}

impl Windows<'_> {
    fn judge(&self, lags: [usize; 3]) -> Verdict {
        let [here, near, far] = lags.map(|lag| &self.power[&lag]);
        let known: Vec<usize> = (0..here.len()).filter(|&w| self.power.values().all(|v| v[w].is_finite())).collect();
        let low = |power: &[f64], share| quantile(known.iter().map(|&window| power[window]).collect(), share);
        let limit = 2.0 * low(here, 0.4);
        let quiet: Vec<usize> = known.iter().copied().filter(|&w| (near[w] + far[w]) / 2.0 < limit).collect();
        if known.len() < 3 || (quiet.len() as f64) < QUIET_SHARE * known.len() as f64 {
            return Verdict::StillRising;
        }
        let at = |lag: usize| quiet.iter().map(|&window| self.power[&lag][window]).sum::<f64>() / quiet.len() as f64;
        let (rise, error) = (at(lags[0]), 1.0 / ((self.rows * quiet.len()) as f64).sqrt());
        if (at(lags[1]) + at(lags[2])) / 2.0 > rise * (1.2 + 3.0 * error) {
            return Verdict::StillRising;
        }
        // Crowded peaks and fringes level off too. But noise is everywhere, cancels at no lag, and is not skewed.
        let everywhere = [here, near, far].iter().all(|power| low(power, 0.1) >= rise / 5.0);
        let shared = at(1) <= 0.8 * rise * (-8.0 * error).exp();
        if !(everywhere && shared && self.skew(lags[0], &quiet).abs() <= 0.1 + 6.0 * error) {
            return Verdict::Absent;
        }
        // A fourth difference at lag k has the power 1 − 1.6 ρ(k) + 0.8 ρ(2k) − 0.23 ρ(3k).
        let mut rho = vec![0.0; 3 * lags[0]];
        for lag in (1..lags[0]).rev() {
            rho[lag] = ((1.0 - at(lag) / rise + 0.8 * rho[2 * lag] - 0.23 * rho[3 * lag]) / 1.6).clamp(0.0, 0.99);
        }
        Verdict::Found(Plateau { correlation: rho[1..lags[0]].to_vec(), rise, is_sure: self.rows == WINDOW })
    }

    /// Of the raw second differences: dividing them by the level would hide it.
    fn skew(&self, lag: usize, windows: &[usize]) -> f64 {
        let bends = self.grid.differences(Order::Second, lag).values;
        let skew = |window: &usize| {
            let bends = &bends[self.first_row + window * self.rows..][..self.rows];
            let (centre, per_sd) = (mean(bends), 1.0 / (variance(bends).sqrt() + f64::MIN_POSITIVE));
            total([bends], move |[bend]| ((bend - centre) * per_sd).powi(3))
        };
        windows.iter().map(skew).sum::<f64>() / (self.rows * windows.len()) as f64
    }
}
