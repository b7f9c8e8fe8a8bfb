//! A finished line fit, read at any positions.

use std::ops::Range;

use rayon::prelude::*;

use super::faint::Faint;
use super::model::{Model, ORDER};
use super::rounds::{Fitter, Solved};
use super::tiles::{Columns, Layout, Patch};
use crate::fit::frame::Moments;
use crate::fit::wiggles::Response;
use crate::linalg::envelope::{Cholesky, Envelope};
use crate::linalg::pack::unpacked;
use crate::linalg::sequence::runs;
use crate::linalg::simd::zip_map;
use crate::prior::spline::{Basis, Reading};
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
            cuts: fitter.bins.cuts,
        }
    }

    /// The signal at rising `u`, pointing the scan's way.
    pub fn moments(&self, u: &[f64], reading: Reading) -> Moments {
        let parts = self.map_patches(u, reading, |columns, points, patch| {
            (
                unpacked(&patch.value, points),
                unpacked(&patch.jacobian.quadratic_forms(columns, &self.covariance), points),
            )
        });
        let (mean, variance): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let faint = match reading {
            Reading::Value => self.faint.moments(u),
            Reading::Slope => self.faint.slopes(u, self.slope_step()),
        };
        Moments {
            mean: zip_map([&mean.concat(), &faint.mean], |[mean, faint]| self.sign * (mean + faint)),
            variance: zip_map([&variance.concat(), &faint.variance], |[variance, faint]| variance.abs() + faint),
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
            let at = |u: &[f64], splines: &[_]| self.layout.patch_at(tile, u, splines, &self.model.coefficients);
            let patch = match &slopes {
                None => at(u, splines),
                Some((slopes, step)) => {
                    let [high, low] = [*step, -step].map(|step| {
                        let moved = |((first, row), (_, slope)): (&(usize, [f64; ORDER]), &(usize, [f64; ORDER]))| {
                            (*first, std::array::from_fn(|r| row[r] + step * slope[r]))
                        };
                        at(
                            &zip_map([u], |[u]| u + step),
                            &splines.iter().zip(&slopes[points.clone()]).map(moved).collect::<Vec<_>>(),
                        )
                    });
                    let value =
                        high.value.iter().zip(&low.value).map(|(&high, &low)| (high - low) * (0.5 / step)).collect();
                    Patch { value, jacobian: high.jacobian.difference(&low.jacobian, 0.5 / step) }
                }
            };
            visit(&tile.columns, u.len(), patch)
        });
        patches.collect()
    }
}

/// The signal's derivatives in every parameter, at a list of points.
struct Jacobian<'a> {
    laplace: &'a Laplace,
    /// For each run of points: its parameters, its length, and the derivatives.
    blocks: Vec<(&'a [usize], usize, Columns)>,
}

impl Jacobian<'_> {
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.blocks
            .iter()
            .map(|(columns, points, block)| unpacked(&block.times(columns, vector), *points))
            .collect::<Vec<_>>()
            .concat()
    }
}

impl Response for Jacobian<'_> {
    fn variance(&self) -> Vec<f64> {
        let forms = self.blocks.iter().map(|(columns, points, block)| {
            unpacked(&block.quadratic_forms(columns, &self.laplace.covariance), *points)
        });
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
