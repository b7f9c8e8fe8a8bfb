//! Simulated scans whose truth is known. The benchmarks use them too.

use quietbeam::posterior::Curve;
use quietbeam::random::{self, Stream};
use rand::RngExt;
use rand_distr::{Distribution, Poisson};

pub fn rng(seed: u64) -> Stream {
    random::stream(seed, 0)
}

pub fn linspace(from: f64, to: f64, points: usize) -> Vec<f64> {
    (0..points).map(|i| from + (to - from) * i as f64 / (points - 1) as f64).collect()
}

/// A pseudo-Voigt line of height 1.
pub fn line(x: f64, position: f64, fwhm: f64, lorentzian: f64) -> f64 {
    let square = (2.0 * (x - position) / fwhm).powi(2);
    lorentzian / (1.0 + square) + (1.0 - lorentzian) * (-square).exp2()
}

/// Positions, and the expected counts of a pattern with a line about every 170 rows.
pub fn pattern(points: usize, background: f64, rng: &mut Stream) -> (Vec<f64>, Vec<f64>) {
    let along = |row: usize| row as f64 / points as f64;
    let mut truth: Vec<f64> = (0..points).map(|row| background * (1.8 - along(row)).powi(2) / 2.0).collect();
    for _ in 0..(points / 170).max(1) {
        let (centre, height) = (rng.random_range(0.04..0.96), background * rng.random_range(-0.5..3.5_f64).exp());
        let (position, fwhm) = (centre * points as f64, 7.0 + 5.0 * centre);
        let reach = (position - 200.0 * fwhm).max(0.0) as usize..points.min((position + 200.0 * fwhm) as usize);
        for row in reach {
            truth[row] += height * line(row as f64, position, fwhm, 0.35);
        }
    }
    (linspace(12.0, 96.0, points), truth)
}

pub fn counts(truth: &[f64], rng: &mut Stream) -> Vec<f64> {
    truth.iter().map(|&rate| Poisson::new(rate).map_or(0.0, |poisson| poisson.sample(rng))).collect()
}

pub fn noisy(truth: &[f64], sd: f64, rng: &mut Stream) -> Vec<f64> {
    truth.iter().zip(random::normals(rng, truth.len())).map(|(value, normal)| value + sd * normal).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value)).sqrt()
}

/// The share of the truth that lies inside the band.
pub fn coverage(curve: &Curve, truth: &[f64]) -> f64 {
    mean(truth.iter().enumerate().map(|(row, truth)| f64::from((curve.lower[row]..=curve.upper[row]).contains(truth))))
}
