//! Draws for an average of fits: the correlations of its main members, scaled to the average's own sd.

use std::ops::Range;
use std::sync::OnceLock;

use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::error::Result;
use crate::linalg::band::{Band, Factor};
use crate::linalg::simd::zip_map;
use crate::posterior::Scatter;
use crate::prior::Reading;
use crate::prior::spline::{Basis, dot, quadratic_form};
use crate::progress::Progress;
use crate::random::{self, Stream};

/// A zero-mean Gaussian at a fixed list of points.
pub trait Response: Send + Sync {
    fn variance(&self) -> Vec<f64>;

    fn draw(&self, stream: &mut Stream) -> Vec<f64>;

    /// The covariance of every point with this one.
    fn covariance_with(&self, point: usize) -> Vec<f64>;
}

/// A response, and the variance that it accounts for at each point.
pub type Part<'a> = (Box<dyn Response + 'a>, Vec<f64>);

/// The sum of independent parts. They are made on first use, since most requests draw nothing.
pub struct Wiggles<'a> {
    /// The variance that they are scaled to have together.
    wanted: Vec<f64>,
    make: Box<dyn Fn() -> Vec<Part<'a>> + Send + Sync + 'a>,
    /// Each response, with the factor on it at each point.
    scaled: OnceLock<Vec<Part<'a>>>,
}

impl<'a> Wiggles<'a> {
    pub fn new(wanted: Vec<f64>, make: impl Fn() -> Vec<Part<'a>> + Send + Sync + 'a) -> Self {
        Self { wanted, make: Box::new(make), scaled: OnceLock::new() }
    }

    fn scaled(&self) -> &[Part<'a>] {
        self.scaled.get().unwrap_or_else(|| {
            // Made outside the lock: a thread that waits on a subtask may take up another draw, and come here again.
            let mut parts = (self.make)();
            let add = |sum: Vec<f64>, (_, share): &Part| zip_map([&sum, share], |[sum, share]| sum + share);
            let total = parts.iter().fold(vec![0.0; self.wanted.len()], add);
            for (response, share) in &mut parts {
                *share = zip_map([&self.wanted, share, &total, &response.variance()], |[wanted, share, total, own]| {
                    if own * total > 0.0 { (wanted * (share / total) / own).sqrt() } else { 0.0 }
                });
            }
            self.scaled.get_or_init(|| parts)
        })
    }
}

/// Σ factor × values(response, factor) over the parts.
fn summed(parts: &[Part], mut values: impl FnMut(&dyn Response, &[f64]) -> Vec<f64>) -> Vec<f64> {
    parts.iter().fold(vec![0.0; parts[0].1.len()], |sum, (response, factor)| {
        zip_map([&sum, factor, &values(response.as_ref(), factor)], |[sum, factor, value]| sum + factor * value)
    })
}

impl Scatter for Wiggles<'_> {
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let parts = self.scaled();
        let draw = |index| {
            let mut stream = random::stream(seed, index);
            progress.check().map(|()| summed(parts, |response, _| response.draw(&mut stream)))
        };
        draws.into_par_iter().map(draw).collect()
    }

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let parts = self.scaled();
        let points = parts[0].1.len();
        let mut matrix = DMatrix::zeros(points, points);
        matrix.as_mut_slice().par_chunks_mut(points.max(1)).enumerate().try_for_each(|(point, column)| {
            column.copy_from_slice(&summed(parts, |response, factor| {
                zip_map([&response.covariance_with(point)], |[covariance]| factor[point] * covariance)
            }));
            progress.check()
        })?;
        matrix.fill_upper_triangle_with_lower_triangle();
        Ok(matrix)
    }
}

/// A spline's posterior about its mean.
pub struct SplineResponse<'a, const Q: usize> {
    factor: &'a Factor<Q>,
    covariance: &'a Band<Q>,
    /// Each point's first B-spline, and its values.
    rows: Vec<(usize, [f64; Q])>,
}

impl<'a, const Q: usize> SplineResponse<'a, Q> {
    pub fn new(basis: &Basis<Q>, factor: &'a Factor<Q>, covariance: &'a Band<Q>, u: &[f64], reading: Reading) -> Self {
        Self { factor, covariance, rows: basis.design(u, reading) }
    }

    /// With a factor on each point.
    pub fn times(mut self, factors: impl Iterator<Item = f64>) -> Self {
        self.rows
            .iter_mut()
            .zip(factors)
            .for_each(|((_, values), factor)| *values = values.map(|value| factor * value));
        self
    }

    pub fn curve(&self, coefficients: &[f64]) -> Vec<f64> {
        self.rows.iter().map(|(first, values)| dot(values, &coefficients[*first..])).collect()
    }
}

impl<const Q: usize> Response for SplineResponse<'_, Q> {
    fn variance(&self) -> Vec<f64> {
        self.rows.iter().map(|(first, values)| quadratic_form(&self.covariance.block(*first), values)).collect()
    }

    fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        let mut coefficients = random::normals(stream, self.covariance.rows.len());
        self.factor.colour(&mut coefficients);
        self.curve(&coefficients)
    }

    fn covariance_with(&self, point: usize) -> Vec<f64> {
        let (mut coefficients, (first, values)) = (vec![0.0; self.covariance.rows.len()], &self.rows[point]);
        coefficients[*first..][..Q].copy_from_slice(values);
        self.factor.solve(&mut coefficients);
        self.curve(&coefficients)
    }
}

/// Points that vary each on its own.
pub struct Independent(pub usize);

impl Response for Independent {
    fn variance(&self) -> Vec<f64> {
        vec![1.0; self.0]
    }

    fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        random::normals(stream, self.0)
    }

    fn covariance_with(&self, point: usize) -> Vec<f64> {
        (0..self.0).map(|other| f64::from(other == point)).collect()
    }
}

/// Another scatter, with a factor on each point.
pub struct Rescaled<'a> {
    scatter: Box<dyn Scatter + 'a>,
    factor: Vec<f64>,
}

impl<'a> Rescaled<'a> {
    /// From a scatter with the sd `own`, one with the sd `wanted`.
    pub fn boxed(scatter: Box<dyn Scatter + 'a>, own: &[f64], wanted: &[f64]) -> Box<Self> {
        let factor = zip_map([wanted, own], |[wanted, own]| if own > 0.0 { wanted / own } else { 0.0 });
        Box::new(Self { scatter, factor })
    }
}

impl Scatter for Rescaled<'_> {
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let draws = self.scatter.draws(seed, draws, progress)?;
        Ok(draws.iter().map(|draw| zip_map([draw, &self.factor], |[value, factor]| value * factor)).collect())
    }

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        Ok(self.scatter.covariance(progress)?.map_with_location(|i, j, entry| self.factor[i] * self.factor[j] * entry))
    }
}
