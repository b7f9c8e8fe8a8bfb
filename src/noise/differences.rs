//! Differences of the data, in which a smooth signal cancels and the noise remains.

use std::array::from_fn;

use super::columns::{apply, count, median_size, running_max, taps, total, windowed};
use crate::linalg::simd::zip_map;
use crate::scan::Series;

/// A difference whose square is this many variances is signal.
pub const OUTLIER: f64 = 12.25;
/// The median of a squared unit Gaussian.
const MEDIAN_POWER: f64 = 0.455;
/// The fourth difference of x, in steps, below which a grid is smooth enough for constant coefficients.
const GRID_ROUGHNESS: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Second = 2,
    Fourth = 4,
    Eighth = 8,
}

/// A series whose differences can be taken.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    x: &'a [f64],
    pub y: &'a [f64],
    smooth: bool,
}

impl<'a> Grid<'a> {
    pub fn new(Series { x, y }: &'a Series) -> Self {
        let rough = |[a, b, c, d, e]: [f64; 5]| {
            ((a - c) + (e - c) - 4.0 * ((b - c) + (d - c))).abs() > GRID_ROUGHNESS * (d - c)
        };
        Self { x, y, smooth: x.len() >= 5 && count(taps(x, 1), rough) == 0 }
    }

    /// Differences between rows `lag` apart. At lag 1 on a rough grid, they are divided differences.
    pub fn differences(&self, order: Order, lag: usize) -> Differences {
        let of = match (order, self.smooth || lag > 1) {
            (Order::Second, true) => Self::plain::<3>,
            (Order::Fourth, true) => Self::plain::<5>,
            (Order::Eighth, true) => Self::plain::<9>,
            (Order::Second, false) => Self::divided::<3>,
            (Order::Fourth, false) => Self::divided::<5>,
            (Order::Eighth, false) => Self::divided::<9>,
        };
        let (values, shares) = of(self, lag);
        Differences { values, order, lag, shares }
    }

    fn plain<const N: usize>(&self, lag: usize) -> (Vec<f64>, Option<Vec<Vec<f64>>>) {
        let coefficients = binomial::<N>();
        (windowed::<N>(self.y, lag, move |y| (0..N).map(|k| coefficients[k] * (y[k] - y[N / 2])).sum()), None)
    }

    fn divided<const N: usize>(&self, lag: usize) -> (Vec<f64>, Option<Vec<Vec<f64>>>) {
        let (x, y, rows) = (taps::<N>(self.x, lag), taps::<N>(self.y, lag), self.y.len());
        let per_step = rows as f64 / (self.x[rows - 1] - self.x[0]);
        let (mut values, mut norm) = (vec![f64::NAN; rows], vec![0.0; x[0].len()]);
        let inner = &mut values[N / 2..rows - N / 2];
        inner.fill(0.0);
        let coefficient = |k: usize| {
            let mut coefficient = x[k].to_vec();
            let factor = move |own: f64, other: f64| if own == other { 1.0 } else { (own - other) * per_step };
            apply(&mut coefficient, x, move |own, x| 1.0 / x.into_iter().map(|x| factor(own, x)).product::<f64>());
            apply(inner, [&coefficient, y[k], y[N / 2]], |sum, [c, y, middle]| sum + c * (y - middle));
            apply(&mut norm, [&coefficient], |sum, [c]| sum + c * c);
            coefficient
        };
        let mut shares: Vec<Vec<f64>> = (0..N).map(coefficient).collect();
        apply(&mut norm, [], |norm, []| 1.0 / norm.sqrt());
        apply(inner, [&norm], |sum, [scale]| sum * scale);
        for share in &mut shares {
            apply(share, [&norm], |c, [scale]| (c * scale).powi(2));
        }
        (values, Some(shares))
    }
}

/// The alternating binomial coefficients, scaled so that their squares sum to 1.
fn binomial<const N: usize>() -> [f64; N] {
    let raw: [f64; N] = from_fn(|k| (0..k).map(|j| -((N - 1 - j) as f64) / (j + 1) as f64).product());
    let norm = raw.iter().map(|c| c * c).sum::<f64>().sqrt();
    raw.map(|c| c / norm)
}

/// Differences, scaled to have the variance of one row.
pub struct Differences {
    /// Each is filed under its middle row. Rows too near an end have none.
    pub values: Vec<f64>,
    pub order: Order,
    pub lag: usize,
    /// Where the coefficients vary: for each of a difference's rows, its share of the variance.
    shares: Option<Vec<Vec<f64>>>,
}

impl Differences {
    /// How many rows a difference reaches each way.
    pub fn reach(&self) -> usize {
        self.order as usize / 2 * self.lag
    }

    /// The variance of each difference, if the rows are independent and have the variances `of_rows`.
    pub fn variance(&self, of_rows: &[f64]) -> Vec<f64> {
        let Some(shares) = &self.shares else {
            return match self.order {
                Order::Second => self.plain_variance::<3>(of_rows),
                Order::Fourth => self.plain_variance::<5>(of_rows),
                Order::Eighth => self.plain_variance::<9>(of_rows),
            };
        };
        let mut variance = vec![f64::NAN; of_rows.len()];
        let inner = &mut variance[self.reach()..of_rows.len() - self.reach()];
        inner.fill(0.0);
        for (k, share) in shares.iter().enumerate() {
            apply(inner, [share, &of_rows[k..]], |sum, [share, variance]| sum + share * variance);
        }
        variance
    }

    fn plain_variance<const N: usize>(&self, of_rows: &[f64]) -> Vec<f64> {
        let shares = binomial::<N>().map(|c| c * c);
        windowed::<N>(of_rows, self.lag, move |variance| (0..N).map(|k| shares[k] * variance[k]).sum())
    }

    /// The squared differences, over what those variances of the rows would give.
    pub fn power(&self, of_rows: &[f64]) -> Vec<f64> {
        let mut power = self.variance(of_rows);
        apply(&mut power, [&self.values], |variance, [d]| d * d / variance);
        power
    }

    pub fn squares(&self) -> Vec<f64> {
        zip_map([&self.values], |[d]| d * d)
    }
}

/// The mean power, away from outliers. 0 if no row has one.
pub fn typical(power: &[f64]) -> f64 {
    let mut mean = (median_size(power) / MEDIAN_POWER).max(0.0);
    let highest = running_max::<5>(power);
    for _ in 0..3 {
        let kept = move |[power, highest]: [f64; 2]| power.is_finite() & (highest <= OUTLIER * mean);
        let rows = count([power, &highest], kept);
        if rows > 0 {
            mean = total([power, &highest], move |row| if kept(row) { row[0] } else { 0.0 }) / rows as f64;
        }
    }
    mean
}
