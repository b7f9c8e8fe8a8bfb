//! The solvers, and the one type in which they all answer.

mod curve;
pub mod dense;
mod options;
mod positions;
pub mod sparse;

use std::ops::Range;

use nalgebra::DMatrix;

pub use curve::{Band, Curve, Estimate, Extras, SIMULTANEOUS_DRAWS, z_score};
pub use options::{Include, PosteriorOptions, Solver};
pub use positions::Positions;

use crate::error::Result;
use crate::linalg::simd::zip_map;
use crate::progress::Progress;

/// What is known of a curve at a list of points: a Gaussian, and the link from it to the signal.
pub struct Posterior<'a> {
    /// The Gaussian's mean.
    pub centre: Vec<f64>,
    /// The Gaussian's sd.
    pub spread: Vec<f64>,
    pub link: Link,
    pub scatter: Box<dyn Scatter + 'a>,
}

/// How the signal follows from the Gaussian g.
#[derive(Clone, Debug)]
pub enum Link {
    Identity,
    /// The signal is g² − offset, and never negative. There is an offset for each point.
    Square {
        offset: Vec<f64>,
    },
}

impl Link {
    /// The Gaussian's mean and sd, and the link, of a signal that has these moments and cannot be negative.
    pub fn never_negative(mean: &[f64], sd: &[f64]) -> (Vec<f64>, Vec<f64>, Self) {
        // g² has the mean m = g̅² + s² and the variance 4 m s² − 2 s⁴. The offset keeps m above the sd, so that s exists.
        let square = zip_map([mean, sd], |[mean, sd]| mean.max(sd).max(f64::MIN_POSITIVE));
        let variance = zip_map([&square, sd], |[square, sd]| {
            let half = (sd / square).powi(2) / 2.0;
            square * half / (1.0 + (1.0 - half).sqrt())
        });
        let centre = zip_map([&square, &variance], |[square, variance]| (square - variance).sqrt());
        let offset = zip_map([&square, mean], |[square, mean]| square - mean);
        (centre, zip_map([&variance], |[variance]| variance.sqrt()), Self::Square { offset })
    }
}

/// How the Gaussian's points vary together.
pub trait Scatter: Send + Sync {
    /// Deviations from the mean, one array a draw. Draw k uses `random::stream(seed, k)` alone.
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>>;

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>>;
}

impl Posterior<'_> {
    /// The signal at a point when the Gaussian is `deviation` from its mean there.
    pub fn signal(&self, point: usize, deviation: f64) -> f64 {
        let g = self.centre[point] + deviation;
        match &self.link {
            Link::Identity => g,
            Link::Square { offset } => (g.max(0.0).powi(2) - offset[point]).max(0.0),
        }
    }

    /// The signal's mean.
    pub fn mean(&self) -> Vec<f64> {
        match &self.link {
            Link::Identity => self.centre.clone(),
            Link::Square { offset } => {
                self.marginals().zip(offset).map(|((g, s), offset)| (g * g + s * s - offset).max(0.0)).collect()
            }
        }
    }

    /// The signal's sd.
    pub fn sd(&self) -> Vec<f64> {
        match self.link {
            Link::Identity => self.spread.clone(),
            Link::Square { .. } => self.marginals().map(|(g, s)| s * (4.0 * g * g + 2.0 * s * s).sqrt()).collect(),
        }
    }

    /// The signal when the Gaussian is `z` sd from its mean at every point.
    pub fn quantile(&self, z: f64) -> Vec<f64> {
        self.spread.iter().enumerate().map(|(point, spread)| self.signal(point, z * spread)).collect()
    }

    /// Constrained realisations of the signal.
    pub fn samples(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let mut draws = self.scatter.draws(seed, draws, progress)?;
        for draw in &mut draws {
            for (point, value) in draw.iter_mut().enumerate() {
                *value = self.signal(point, *value);
            }
        }
        Ok(draws)
    }

    /// The signal's covariance.
    pub fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let covariance = self.scatter.covariance(progress)?;
        Ok(match self.link {
            Link::Identity => covariance,
            Link::Square { .. } => {
                covariance.map_with_location(|i, j, c| c * (4.0 * self.centre[i] * self.centre[j] + 2.0 * c))
            }
        })
    }

    fn marginals(&self) -> impl Iterator<Item = (f64, f64)> {
        self.centre.iter().copied().zip(self.spread.iter().copied())
    }
}
