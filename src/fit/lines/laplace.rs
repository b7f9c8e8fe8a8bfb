//! A finished line fit, read at any positions.

use std::ops::Range;

use rayon::prelude::*;

use super::faint::Faint;
use super::model::{Model, ORDER};
use super::rounds::{Fitter, Solved};
use super::tiles::{Layout, Patch, SplineRow, Tile};
use crate::fit::frame::Moments;
use crate::fit::wiggles::Response;
use crate::linalg::block::Block;
use crate::linalg::envelope::{Cholesky, Envelope};
use crate::linalg::sequence::runs;
use crate::linalg::simd::zip_map;
use crate::linalg::vector::{padded, sum_of};
use crate::prior::Reading;
use crate::prior::line::Tails;
use crate::prior::spline::Basis;
use crate::random::{self, Stream};

/// Points in one patch, so that its Jacobian stays in the cache.
const PATCH_POINTS: usize = 256;
/// The fewest points that are worth a thread.
const POINTS_A_TASK: usize = 2048;
/// Half the step of the central difference that gives a slope, in the narrowest line's width.
const SLOPE_STEP: f64 = 1e-3;

/// The Gaussian about the best lines, shape and background. Its lines point up.
pub struct Laplace {
    /// −1 if the scan's lines point down.
    pub sign: f64,
    pub model: Model,
    pub layout: Layout,
    pub basis: Basis<ORDER>,
    pub covariance: Envelope,
    factor: Cholesky,
    faint: Faint,
    tails: Vec<Tails>,
    cuts: Vec<f64>,
}

impl Laplace {
    pub fn new(fitter: Fitter, Solved { solution, background, .. }: Solved) -> Self {
        Self {
            sign: fitter.start.sign,
            model: solution.at.model,
            layout: solution.at.layout,
            basis: background.basis,
            covariance: solution.covariance,
            factor: solution.factor,
            faint: fitter.faint,
            tails: fitter.tails,
            cuts: fitter.bins.cuts,
        }
    }

    /// The signal at rising `u`, pointing the scan's way.
    pub fn moments(&self, u: &[f64], reading: Reading) -> Moments {
        let parts = self.map_patches(u, reading, |columns, points, patch| {
            (first(patch.value, points), first(patch.jacobian.quadratic_forms(columns, &self.covariance), points))
        });
        let (mean, variance): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let faint = self.read(u, reading, |u| self.faint.mean(u));
        let tails = self.read(u, reading, |u| sum_of(self.tails.iter().copied(), u));
        let variances = [&variance.concat()[..], &faint, &self.faint.mean_square(u, reading)];
        Moments {
            mean: zip_map([&mean.concat(), &faint, &tails], |[mean, faint, tails]| self.sign * (mean + faint + tails)),
            variance: zip_map(variances, |[variance, faint, square]| {
                variance.abs() + (square - faint * faint).max(0.0)
            }),
        }
    }

    /// How the signal at `u` varies together.
    pub fn response(&self, u: &[f64], reading: Reading) -> impl Response + use<'_> {
        Jacobian {
            laplace: self,
            blocks: self.map_patches(u, reading, |columns, points, patch| (columns, points, patch.jacobian)),
        }
    }

    fn slope_step(&self) -> f64 {
        SLOPE_STEP * self.model.lines.iter().map(|(line, _)| line.log_width).fold(f64::MAX, f64::min).exp()
    }

    /// A curve, or its slope.
    fn read(&self, u: &[f64], reading: Reading, curve: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
        if reading == Reading::Value {
            return curve(u);
        }
        let step = self.slope_step();
        let [high, low] = [step, -step].map(|step| curve(&zip_map([u], |[u]| u + step)));
        central_difference(&high, &low, step)
    }

    /// Calls `visit` with each patch's parameters and number of points.
    fn map_patches<'a, T: Send>(
        &'a self,
        u: &[f64],
        reading: Reading,
        visit: impl Fn(&'a [usize], usize, Patch) -> T + Sync,
    ) -> Vec<T> {
        let splines = self.basis.design(u, Reading::Value);
        let slopes = (reading == Reading::Slope).then(|| (self.basis.design(u, reading), self.slope_step()));
        let cut = |(tile, run): (usize, Range<usize>)| {
            run.clone().step_by(PATCH_POINTS).map(move |first| (tile, first..run.end.min(first + PATCH_POINTS)))
        };
        let stretches: Vec<(usize, Range<usize>)> = runs(&self.cuts, u).enumerate().flat_map(cut).collect();
        let least = (stretches.len() * POINTS_A_TASK / u.len().max(1)).max(1);
        let patches = stretches.into_par_iter().with_min_len(least).map(|(tile, points)| {
            let (tile, u, splines) = (&self.layout.tiles[tile], &u[points.clone()], &splines[points.clone()]);
            let patch = match &slopes {
                None => self.patch(tile, u, splines),
                Some((slopes, step)) => self.slope_patch(tile, u, splines, &slopes[points], *step),
            };
            visit(&tile.columns, u.len(), patch)
        });
        patches.collect()
    }

    fn patch(&self, tile: &Tile, u: &[f64], splines: &[SplineRow]) -> Patch {
        self.layout.patch(tile, &padded(u, u[u.len() - 1]), splines, &self.model.coefficients)
    }

    fn slope_patch(&self, tile: &Tile, u: &[f64], splines: &[SplineRow], slopes: &[SplineRow], step: f64) -> Patch {
        let [mut high, low] = [step, -step].map(|step| {
            let moved = |((first, row), (_, slope)): (&SplineRow, &SplineRow)| {
                (*first, std::array::from_fn(|r| row[r] + step * slope[r]))
            };
            self.patch(tile, &zip_map([u], |[u]| u + step), &splines.iter().zip(slopes).map(moved).collect::<Vec<_>>())
        });
        high.jacobian.values = central_difference(&high.jacobian.values, &low.jacobian.values, step);
        Patch { value: central_difference(&high.value, &low.value, step), ..high }
    }
}

fn central_difference(high: &[f64], low: &[f64], step: f64) -> Vec<f64> {
    zip_map([high, low], |[high, low]| (high - low) / (2.0 * step))
}

/// Drops the padding.
fn first(mut values: Vec<f64>, count: usize) -> Vec<f64> {
    values.truncate(count);
    values
}

/// The signal's derivatives in every parameter, at a list of points.
struct Jacobian<'a> {
    laplace: &'a Laplace,
    /// For each run of points: its parameters, its length, and the derivatives.
    blocks: Vec<(&'a [usize], usize, Block)>,
}

impl Jacobian<'_> {
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.blocks
            .iter()
            .map(|(columns, points, block)| first(block.times(columns, vector), *points))
            .collect::<Vec<_>>()
            .concat()
    }
}

impl Response for Jacobian<'_> {
    fn variance(&self) -> Vec<f64> {
        let forms = self
            .blocks
            .iter()
            .map(|(columns, points, block)| first(block.quadratic_forms(columns, &self.laplace.covariance), *points));
        forms.collect::<Vec<_>>().concat()
    }

    fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        let mut parameters = random::normals(stream, self.laplace.layout.size());
        self.laplace.factor.backward(&mut parameters);
        self.times(&parameters)
    }

    fn covariance_with(&self, mut point: usize) -> Vec<f64> {
        let mut parameters = vec![0.0; self.laplace.layout.size()];
        for (columns, points, block) in &self.blocks {
            if point < *points {
                columns.iter().zip(block.row(point)).for_each(|(&index, entry)| parameters[index] = entry);
                break;
            }
            point -= points;
        }
        self.laplace.factor.solve(&mut parameters);
        self.times(&parameters)
    }
}
