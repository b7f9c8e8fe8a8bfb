//! Levenberg-Marquardt on the lines, their shape and the background together, and the Laplace approximation at its end.

use rayon::prelude::*;

use super::bins::Bins;
use super::model::{Model, ORDER};
use super::tiles::{Layout, Patch, SplineRow};
use crate::fit::splines::round::Spline;
use crate::linalg::envelope::{Cholesky, Envelope};
use crate::linalg::vector::padded;
use crate::prior::line::{Line, SHAPE_PRIOR};
use crate::prior::{Reading, spline};

/// A step is not taken if it would lower χ² by less than this, and this much for each line.
const SETTLED: (f64, f64) = (0.5, 0.05);
const FIRST_DAMPING: f64 = 1e-3;
/// Damping is raised by this factor, after this is added, or else lowered by this one.
const RAISE: (f64, f64) = (8.0, 0.002);
const LOWER: f64 = 6.0;
/// A tile is blamed for a failed step if its χ² rose by this share of the worst rise.
const BLAME: f64 = 0.25;
/// The most that one step changes a ln width, and a centre in widths.
const LONGEST_STEP: (f64, f64) = (0.4, 0.5);
/// No line gets wider than its prior's mean by more than this, in ln width.
const WIDEST: f64 = 2.5;
/// How hard a background below its floor is pulled back, over the pull of the data.
const FLOOR_WEIGHT: f64 = 30.0;
/// With more parameters than this on one tile, the lines are too crowded to mean anything, and too costly.
const MOST_COLUMNS: usize = 400;
/// The fewest tiles that are worth a thread.
pub const TILES_A_TASK: usize = 48;

/// What one round holds fixed.
pub struct Problem<'a> {
    pub bins: &'a Bins,
    pub background: &'a Spline<ORDER>,
    pub splines: Vec<SplineRow>,
    pub weight: &'a [f64],
    /// For each tile: u, the data and the weights, which are 0 in the padding.
    pub padded: Vec<[Vec<f64>; 3]>,
}

/// The model, linearised.
pub struct Linearised {
    pub model: Model,
    pub layout: Layout,
    pub patches: Vec<Patch>,
    /// For each tile.
    pub residuals: Vec<Vec<f64>>,
    /// Each tile's χ².
    misfits: Vec<f64>,
    /// −2 ln posterior.
    cost: f64,
}

/// The posterior about the best model found.
pub struct Solution {
    pub at: Linearised,
    pub factor: Cholesky,
    /// Within any two adjacent tiles.
    pub covariance: Envelope,
    /// Each parameter's precision, were all the others known.
    pub precision: Vec<f64>,
    /// What one more step would be.
    pub remaining: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(bins: &'a Bins, background: &'a Spline<ORDER>, y: &[f64], weight: &'a [f64]) -> Self {
        let pad = |tile: &std::ops::Range<usize>| {
            let columns = [(&bins.u[..], bins.u[tile.end - 1]), (y, 0.0), (weight, 0.0)];
            columns.map(|(column, filler)| padded(&column[tile.clone()], filler))
        };
        let splines = background.basis.design(&bins.u, Reading::Value);
        Self { bins, background, splines, weight, padded: bins.tiles.iter().map(pad).collect() }
    }

    /// None if the problem has no solution that can be trusted.
    ///
    /// Each line has its own damping, so that trouble in one place does not stall the whole scan.
    pub fn solve(&self, model: Model, steps: usize) -> Option<Solution> {
        let mut damping = Damping { lines: vec![FIRST_DAMPING; model.lines.len()], shape: FIRST_DAMPING };
        let mut best = self.linearise(model)?;
        let mut equations = self.normal_equations(&best);
        let settled = SETTLED.0 + SETTLED.1 * best.model.lines.len() as f64;
        for _ in 0..steps {
            let step = damping.step(&best.layout, &equations)?.1;
            let expected: f64 = step.iter().zip(&equations.1).map(|(step, gradient)| step * gradient).sum();
            if expected < settled {
                break;
            }
            let trial = self.linearise(self.moved(&best, &step))?;
            if trial.cost < best.cost {
                equations = self.normal_equations(&trial);
                best = trial;
                damping.lower();
            } else {
                damping.raise(&best, &trial);
            }
        }
        let none = Damping { lines: vec![1e-9; best.model.lines.len()], shape: 1e-9 };
        let (factor, remaining) = none.step(&best.layout, &equations)?;
        let precision = (0..remaining.len()).map(|index| equations.0[(index, index)]).collect();
        Some(Solution { at: best, covariance: factor.selected_inverse(), factor, precision, remaining })
    }

    fn linearise(&self, model: Model) -> Option<Linearised> {
        let layout = Layout::new(&self.bins.cuts, self.background.basis.knots(), model.profiles());
        if layout.tiles.iter().any(|tile| tile.columns.len() > MOST_COLUMNS) {
            return None;
        }
        let tiles = layout.tiles.par_iter().zip(&self.padded).zip(&self.bins.tiles).with_min_len(TILES_A_TASK);
        let (patches, residuals): (Vec<_>, Vec<Vec<f64>>) = tiles
            .map(|((tile, [u, y, _]), bins)| {
                let patch = layout.patch(tile, u, &self.splines[bins.clone()], &model.coefficients);
                let residual = y.iter().zip(&patch.value).map(|(&y, &value)| y - value).collect();
                (patch, residual)
            })
            .unzip();
        let misfit = |(residual, [_, _, weight]): (&Vec<f64>, &[Vec<f64>; 3])| {
            residual.iter().zip(weight).map(|(residual, weight)| weight * residual * residual).sum::<f64>()
        };
        let misfits: Vec<f64> = residuals.iter().zip(&self.padded).map(misfit).collect();
        let mut cost: f64 = misfits.iter().sum();
        self.each_prior(&model, &layout, |_, _, offset, precision| cost += precision * offset * offset);
        cost.is_finite().then_some(Linearised { model, layout, patches, residuals, misfits, cost })
    }

    /// Visits the prior's terms. Each is precision × offset², where the offset has this gradient in these parameters.
    fn each_prior(&self, model: &Model, layout: &Layout, mut visit: impl FnMut(&[usize], &[f64], f64, f64)) {
        let roughness = &self.background.roughness;
        for (interval, (top, &stiffness)) in roughness.top.iter().zip(&roughness.stiffness).enumerate() {
            visit(
                &layout.spline_index[interval..][..ORDER],
                top,
                spline::dot(top, &model.coefficients[interval..]),
                stiffness,
            );
        }
        if let Some(floor) = self.bins.floor {
            for ((first, row), weight) in self.splines.iter().zip(self.weight) {
                let above = spline::dot(row, &model.coefficients[*first..]) - floor;
                if above < 0.0 {
                    visit(&layout.spline_index[*first..][..ORDER], row, above, FLOOR_WEIGHT * weight);
                }
            }
        }
        for ((line, width), &index) in model.lines.iter().zip(&layout.line_index) {
            visit(&[index + 2], &[1.0], line.log_width - width.mean, 1.0 / width.variance);
            // Heights and centres have no prior to pull them, only enough precision to be determined.
            visit(&[index], &[1.0], 0.0, 0.01 / (line.height.powi(2) + 1.0 / self.weight[line.bin]));
            visit(&[index + 1], &[1.0], 0.0, (-2.0 * line.log_width).exp());
        }
        for (k, (value, (mean, sd))) in model.shape.0.iter().zip(SHAPE_PRIOR).enumerate() {
            visit(&[layout.border + k], &[1.0], value - mean, 1.0 / (sd * sd));
        }
    }

    /// The cost's curvature and downhill gradient, both halved.
    fn normal_equations(&self, at: &Linearised) -> (Envelope, Vec<f64>) {
        let Linearised { model, layout, patches, residuals, .. } = at;
        let tiles = patches.par_iter().zip(residuals).zip(&self.padded).with_min_len(TILES_A_TASK);
        let sums: Vec<Vec<f64>> = tiles
            .map(|((patch, residual), [_, _, weight])| patch.jacobian.normal_equations(weight, residual))
            .collect();
        let (mut matrix, mut gradient) = (layout.matrix(), vec![0.0; layout.size()]);
        for (tile, sums) in layout.tiles.iter().zip(&sums) {
            let (pulls, mut rest) = sums.split_at(tile.columns.len());
            for (count, (&row, pull)) in (1..).zip(tile.columns.iter().zip(pulls)) {
                gradient[row] += pull;
                for (&column, sum) in tile.columns[..count].iter().zip(rest) {
                    matrix[(row, column)] += sum;
                }
                rest = &rest[count..];
            }
        }
        self.each_prior(model, layout, |indices, slopes, offset, precision| {
            matrix.add_outer(precision, indices, slopes);
            indices.iter().zip(slopes).for_each(|(&index, slope)| gradient[index] -= precision * offset * slope);
        });
        (matrix, gradient)
    }

    fn moved(&self, from: &Linearised, step: &[f64]) -> Model {
        let (mut model, layout) = (from.model.clone(), &from.layout);
        model.coefficients.iter_mut().zip(&layout.spline_index).for_each(|(value, &index)| *value += step[index]);
        model.shape.0.iter_mut().zip(&step[layout.border..]).for_each(|(value, step)| *value += step);
        for ((line, prior), &index) in model.lines.iter_mut().zip(&layout.line_index) {
            let (shift, narrowest) = (LONGEST_STEP.1 * line.width(), self.bins.row_spacing[line.bin].ln());
            *line = Line {
                height: (line.height + step[index]).max(line.height / 20.0),
                centre: line.centre + step[index + 1].max(-shift).min(shift),
                log_width: (line.log_width + step[index + 2].clamp(-LONGEST_STEP.0, LONGEST_STEP.0))
                    .min(prior.mean + WIDEST)
                    .max(narrowest),
                ..*line
            };
        }
        model
    }
}

/// The share by which a curvature is raised, to shorten the step. The background is linear, and needs none.
struct Damping {
    lines: Vec<f64>,
    shape: f64,
}

impl Damping {
    fn step(&self, layout: &Layout, (matrix, gradient): &(Envelope, Vec<f64>)) -> Option<(Cholesky, Vec<f64>)> {
        let mut matrix = matrix.clone();
        let lines = layout.line_index.iter().zip(&self.lines).map(|(&index, &damping)| (index..index + 3, damping));
        for (indices, damping) in lines.chain([(layout.border..layout.size(), self.shape)]) {
            indices.for_each(|index| matrix[(index, index)] *= 1.0 + damping);
        }
        let (factor, mut step) = (matrix.cholesky()?, gradient.clone());
        factor.solve(&mut step);
        Some((factor, step))
    }

    fn lower(&mut self) {
        self.lines.iter_mut().chain([&mut self.shape]).for_each(|damping| *damping /= LOWER);
    }

    /// After a failed trial: for the shape, and the lines in the tiles that got worst.
    fn raise(&mut self, before: &Linearised, trial: &Linearised) {
        let rises = trial.misfits.iter().zip(&before.misfits).map(|(after, before)| after - before);
        let worst = rises.clone().fold(0.0, f64::max);
        let blamed = before.layout.tiles.iter().zip(rises).filter(|(_, rise)| *rise > BLAME * worst);
        let mut lines: Vec<usize> = blamed.flat_map(|(tile, _)| tile.lines.iter().copied()).collect();
        lines.sort_unstable();
        lines.dedup();
        let raised = |damping: f64| (damping + RAISE.1) * RAISE.0;
        lines.into_iter().for_each(|line| self.lines[line] = raised(self.lines[line]));
        self.shape = raised(self.shape);
    }
}

impl Linearised {
    /// The model at each bin.
    pub fn fit(&self, bins: &Bins) -> Vec<f64> {
        self.patches.iter().zip(&bins.tiles).flat_map(|(patch, tile)| &patch.value[..tile.len()]).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::super::start::{CURVE, Start};
    use super::super::{PLAN, rounds::Fitter};
    use super::*;
    use crate::fit::frame::Frame;
    use crate::fit::splines::Splines;
    use crate::noise::Observed;
    use crate::progress::Progress;
    use crate::random::{normals, stream};
    use crate::scan::Scan;

    fn fitter() -> Fitter {
        let lines = |x: f64| {
            [40.0, 130.0, 141.0, 300.0, 420.0].iter().map(|at| 50.0 / (1.0 + ((x - at) / 3.0).powi(2))).sum::<f64>()
        };
        let x: Vec<f64> = (0..480).map(f64::from).collect();
        let y = x
            .iter()
            .zip(normals(&mut stream(1, 0), 480))
            .map(|(&x, noise)| lines(x) + (x / 90.0).sin() + noise)
            .collect();
        let observed = Observed::new(&Scan { x: x.into(), y, ..Scan::default() }, &Default::default()).unwrap();
        let frame = Frame::new(&observed.series, &observed.noise);
        let splines = Splines::fit(&frame, &Progress::default()).unwrap();
        let start = Start::all(&frame, &splines.at_rows, 1.0, CURVE).remove(0);
        let bins = Bins::new(&frame, &splines, &start);
        Fitter::new(start, bins, PLAN)
    }

    #[test]
    fn the_tiled_solve_matches_a_dense_one_on_a_jacobian_from_finite_differences() {
        let mut fitter = fitter();
        let solved = fitter.round().unwrap();
        let (bins, weight) = (&fitter.bins, &fitter.weight);
        let problem = Problem::new(bins, &solved.background, &bins.y, weight);
        let Solution { at, covariance, remaining, .. } = problem.solve(solved.solution.at.model, 0).unwrap();
        let size = at.layout.size();
        assert!(at.layout.tiles.len() > 8 && covariance.first(at.layout.border - 1) > size / 3);

        let nudged = |index: usize, step: f64| {
            let step: Vec<f64> = (0..size).map(|other| if other == index { step } else { 0.0 }).collect();
            DVector::from_vec(problem.linearise(problem.moved(&at, &step)).unwrap().fit(bins))
        };
        let jacobian = DMatrix::from_columns(&Vec::from_iter(
            (0..size).map(|index| (nudged(index, 1e-6) - nudged(index, -1e-6)) / 2e-6),
        ));
        let weighted = jacobian.transpose() * DMatrix::from_diagonal(&DVector::from_column_slice(weight));
        let mut precision = &weighted * &jacobian;
        let mut gradient = weighted * (DVector::from_column_slice(&bins.y) - DVector::from_vec(at.fit(bins)));
        problem.each_prior(&at.model, &at.layout, |indices, slopes, offset, strength| {
            let mut slope = DVector::zeros(size);
            indices.iter().zip(slopes).for_each(|(&index, value)| slope[index] = *value);
            precision.ger(strength, &slope, &slope, 1.0);
            gradient.axpy(-strength * offset, &slope, 1.0);
        });
        let dense = precision.try_inverse().unwrap();
        let (sd, step) = (dense.diagonal().map(f64::sqrt), &dense * gradient);
        for i in 0..size {
            assert!((remaining[i] - step[i]).abs() < 1e-4 * sd[i], "step {i}");
            for j in covariance.first(i)..=i {
                assert!((covariance[(i, j)] - dense[(i, j)]).abs() < 1e-4 * sd[i] * sd[j], "entry {i}, {j}");
            }
        }
    }
}
