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
/// The sd of a ln width of which the other lines say nothing.
const UNKNOWN: f64 = 0.5;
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
        let (covariance, weights) = self.fit_trend(&alone);
        self.fit_scatter(&alone);
        // A line's prior is what the other lines say of it. With its own say left in, its width would count twice.
        let from_the_others = |(((posterior, _), alone), weight): ((&(Measured, WidthPrior), &Measured), f64)| {
            let (terms, usual) = (Vector3::from(drift(alone.along)), self.usual(alone.along));
            let variance = terms.dot(&(covariance * terms));
            let unknown = (variance / (1.0 - weight * variance).max(1e-9)).min(UNKNOWN * UNKNOWN);
            let mean = usual - weight * unknown * (alone.log_width - usual).clamp(-1.0, 1.0);
            let square = (posterior.log_width - usual).powi(2) + posterior.variance;
            let mean = mean.clamp(usual - UNKNOWN, usual + UNKNOWN);
            WidthPrior { mean, variance: (FREEDOM * self.scatter + square) / (FREEDOM + 1.0) + unknown }
        };
        posteriors.iter().zip(&alone).zip(weights).map(from_the_others).collect()
    }

    /// Gives the trend's covariance, and each line's weight in it.
    fn fit_trend(&mut self, measured: &[Measured]) -> (Matrix3<f64>, Vec<f64>) {
        let (mut covariance, mut weights) = (Matrix3::zeros(), vec![0.0; measured.len()]);
        for pass in 0..REWEIGHTINGS {
            let mut matrix = Matrix3::from_diagonal(&Vector3::new(1e-9, TREND_PRECISION[0], TREND_PRECISION[1]));
            let mut projection = Vector3::zeros();
            for (line, weight) in measured.iter().zip(&mut weights) {
                let (terms, variance) = (Vector3::from(drift(line.along)), line.variance + self.scatter);
                let square = if pass == 0 { variance } else { (line.log_width - self.usual(line.along)).powi(2) };
                *weight = 5.0 / (4.0 * variance + square);
                matrix += *weight * terms * terms.transpose();
                projection += *weight * line.log_width * terms;
            }
            if let Some(factor) = matrix.cholesky() {
                (self.trend, covariance) = (factor.solve(&projection), factor.inverse());
            }
        }
        (covariance, weights)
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
