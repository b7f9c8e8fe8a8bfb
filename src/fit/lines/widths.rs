//! The prior on the lines' widths: ln width scatters, as a Student t, about a smooth trend along the scan.
//!
//! Trend and scatter are both learned. Where the widths agree, that saves a parameter a line.

use nalgebra::{Matrix3, Vector3};

use crate::linalg::simd::{ln, zip_map};
use crate::prior::line::drift;

/// The scatter of ln width that is assumed at first.
const FIRST_SCATTER: f64 = 0.15;
/// Of the Student t. Fewer let an odd line go its own way more cheaply.
const FREEDOM: f64 = 2.0;
/// The prior precision of the trend's slope and bend.
const TREND_PRECISION: [f64; 2] = [4.0, 25.0];
/// The scatters that are tried: the least, the ratio of each to the last, and how many.
const SCATTERS: (f64, f64, i32) = (0.01, 1.25, 20);
const REWEIGHTINGS: usize = 8;

/// The Gaussian that stands in for one line's prior on ln width.
#[derive(Clone, Copy, Debug)]
pub struct WidthPrior {
    pub mean: f64,
    pub variance: f64,
}

/// What is known of one line's ln width.
#[derive(Clone, Copy)]
pub struct Measured {
    pub along: f64,
    pub log_width: f64,
    pub variance: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Widths {
    trend: Vector3<f64>,
    /// The scatter's variance.
    scatter: f64,
}

impl Widths {
    /// The trend through these widths, discounting those far from it.
    pub fn through(measured: &[Measured]) -> Self {
        let mut widths = Self { trend: Vector3::zeros(), scatter: FIRST_SCATTER * FIRST_SCATTER };
        widths.fit_trend(measured);
        widths
    }

    /// The usual ln width at a place in the scan.
    pub fn usual(&self, along: f64) -> f64 {
        self.trend.dot(&Vector3::from(drift(along)))
    }

    /// For a line of which nothing is known.
    pub fn prior(&self, along: f64) -> WidthPrior {
        WidthPrior { mean: self.usual(along), variance: self.scatter }
    }

    /// Learns from the lines' posteriors under their last priors, and gives them new ones.
    pub fn learn(&mut self, posteriors: &[(Measured, WidthPrior)]) -> Vec<WidthPrior> {
        let without_prior = |&(posterior, prior): &(Measured, WidthPrior)| {
            let said = (1.0 - posterior.variance / prior.variance).clamp(1e-3, 1.0);
            let log_width = prior.mean + (posterior.log_width - prior.mean) / said;
            Measured { log_width, variance: posterior.variance / said, ..posterior }
        };
        let alone: Vec<Measured> = posteriors.iter().map(without_prior).collect();
        self.fit_trend(&alone);
        self.fit_scatter(&alone);
        let reweighted = |(posterior, _): &(Measured, WidthPrior)| {
            let mean = self.usual(posterior.along);
            let square = (posterior.log_width - mean).powi(2) + posterior.variance;
            WidthPrior { mean, variance: (FREEDOM * self.scatter + square) / (FREEDOM + 1.0) }
        };
        posteriors.iter().map(reweighted).collect()
    }

    fn fit_trend(&mut self, measured: &[Measured]) {
        for pass in 0..REWEIGHTINGS {
            let mut matrix = Matrix3::from_diagonal(&Vector3::new(1e-9, TREND_PRECISION[0], TREND_PRECISION[1]));
            let mut projection = Vector3::zeros();
            for line in measured {
                let (terms, variance) = (Vector3::from(drift(line.along)), line.variance + self.scatter);
                let square = if pass == 0 { variance } else { (line.log_width - self.usual(line.along)).powi(2) };
                let weight = 5.0 / (4.0 * variance + square);
                matrix += weight * terms * terms.transpose();
                projection += weight * line.log_width * terms;
            }
            self.trend = matrix.cholesky().map_or(self.trend, |factor| factor.solve(&projection));
        }
    }

    fn fit_scatter(&mut self, measured: &[Measured]) {
        let (squares, variances): (Vec<f64>, Vec<f64>) =
            measured.iter().map(|line| ((line.log_width - self.usual(line.along)).powi(2), line.variance)).unzip();
        let loss = |scatter: f64| {
            let losses = zip_map(
                [&squares, &variances],
                #[inline(always)]
                |[square, variance]| {
                    ln(variance + scatter) + (FREEDOM + 1.0) * ln(1.0 + square / (variance + scatter) / FREEDOM)
                },
            );
            (losses.iter().sum::<f64>(), scatter)
        };
        let scatters = (0..SCATTERS.2).map(|k| (SCATTERS.0 * SCATTERS.1.powi(k)).powi(2));
        self.scatter = scatters.map(loss).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.scatter, |best| best.1);
    }
}
