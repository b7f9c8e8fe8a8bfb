//! One round of a spline's fit: knots laid from the length scale, Newton steps on it, and the fit at the end.
//!
//! The top derivative is a constant d on each knot interval, with the prior precision
//! λ = ℓ^2p × the data's precision there, for degree p. ln ℓ takes a random walk in the distance ∫dx/ℓ.

use super::resonance::Resonance;
use crate::linalg::band::{Band, Factor};
use crate::linalg::sequence::interpolate;
use crate::linalg::simd::{exp, ln, vectorised, zip_map};
use crate::prior::Reading;
use crate::prior::spline::{Basis, dot, quadratic_form};

/// In ℓ. At 1.2 the error grows by 1%.
const KNOT_SPACING: f64 = 0.8;
/// Newton steps in a round. The knots stay where they are meanwhile, so more do not help.
const STEPS: usize = 4;
/// The most that a Newton step changes ln ℓ. Longer steps jump over weak peaks.
const LARGEST_STEP: f64 = 0.4;
/// The evidence's curvature in ln ℓ, over p² (e + s). More takes shorter steps.
const CURVATURE: f64 = 0.7;
/// ln ℓ stays above the ln of the rows' spacing less this, where the spline interpolates already.
const FINEST: f64 = 2.5;

/// Gaussian data at rising positions.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub u: &'a [f64],
    /// The usual distance between rows near each.
    pub spacing: &'a [f64],
    pub z: &'a [f64],
    pub weight: &'a [f64],
}

/// How the length scale is learned in a round.
#[derive(Clone, Copy)]
pub struct Learning {
    /// About how much ln ℓ may change over one ℓ.
    pub tolerance: f64,
    pub steps: usize,
    /// The weight of the fit's roughness in the evidence. Below 1, ℓ grows long unless the data insist.
    pub credence: f64,
    /// Whether the prior expects oscillations.
    pub resonant: bool,
}

impl Learning {
    /// By maximum evidence, with the plain prior.
    pub const fn plain(tolerance: f64) -> Self {
        Self { tolerance, steps: STEPS, credence: 1.0, resonant: false }
    }
}

/// The prior on a spline's coefficients, with one entry for each knot interval.
pub struct Roughness<const Q: usize> {
    /// d in terms of the interval's coefficients.
    pub top: Vec<[f64; Q]>,
    /// λ.
    pub stiffness: Vec<f64>,
}

pub struct Spline<const Q: usize> {
    pub basis: Basis<Q>,
    pub roughness: Roughness<Q>,
    pub coefficients: Vec<f64>,
    /// Of the coefficients' posterior precision.
    pub factor: Factor<Q>,
}

impl<const Q: usize> Spline<Q> {
    const DEGREE: f64 = (Q - 1) as f64;

    /// Fits the target, starting from ln ℓ at each row, which it updates.
    pub fn fit(target: Target, log_length: &mut Vec<f64>, learning: Learning) -> Self {
        let marks = lay_knots(target.u, log_length, Q.is_multiple_of(2));
        let intervals = Intervals::new(target, &marks);
        let basis = Basis::<Q>::new(&intervals.knots);
        let (gram, projection) = basis.normal_equations(target.u, target.z, target.weight);
        let top = (0..intervals.width.len()).map(|interval| basis.piece(interval).top_derivative()).collect();
        let roughness = Roughness { top, stiffness: Vec::new() };
        let mut spline = Self { basis, roughness, coefficients: projection.clone(), factor: Factor::default() };

        let mut logs: Vec<f64> = marks.windows(2).map(|ends| at_middle(log_length, ends)).collect();
        let resonance = learning.resonant.then(|| Resonance::new(&spline.basis));
        let (mut work, mut newton) = (Band::default(), Newton::default());
        for step in 0..=learning.steps {
            spline.roughness.stiffness = zip_map(
                [&intervals.precision, &logs],
                #[inline(always)]
                |[precision, log]| precision * exp(2.0 * Self::DEGREE * log),
            );
            spline.solve(&gram, &projection, &mut work);
            if step < learning.steps {
                newton.step(&spline, &mut work, &intervals, learning, &mut logs);
                if let Some(resonance) = &resonance {
                    resonance.tune(&mut spline.roughness, &spline.coefficients);
                }
            }
        }
        *log_length = interpolate(&intervals.middle, &logs, target.u);
        spline
    }

    fn solve(&mut self, gram: &Band<Q>, projection: &[f64], precision: &mut Band<Q>) {
        precision.rows.clone_from(&gram.rows);
        self.coefficients.copy_from_slice(projection);
        vectorised(
            #[inline(always)]
            || {
                precision.add_outers(&self.roughness.stiffness, &self.roughness.top);
                self.factor.refactor(&precision.rows);
                self.factor.solve(&mut self.coefficients);
            },
        );
    }

    pub fn curve(&self, u: &[f64]) -> Vec<f64> {
        self.basis.curve(&self.coefficients, u, Reading::Value)
    }

    /// Frees all the rest.
    pub fn into_factor(self) -> Factor<Q> {
        self.factor
    }

    /// The coefficients' covariance, inside the band.
    pub fn covariance(&self) -> Band<Q> {
        let mut covariance = Band::default();
        self.factor.invert_into(&mut covariance);
        covariance
    }

    /// For one interval, s = λ d² and e = 1 − λ var(d), the share of d that the data decide.
    ///
    /// The evidence's gradient in ln λ is (e − s) / 2.
    #[inline(always)]
    fn shares(&self, covariance: &Band<Q>, interval: usize) -> (f64, f64) {
        let (top, stiffness) = (&self.roughness.top[interval], self.roughness.stiffness[interval]);
        let (d, variance) =
            (dot(top, &self.coefficients[interval..]), quadratic_form(&covariance.block(interval), top));
        (stiffness * d * d, (1.0 - stiffness * variance.abs()).max(1e-9))
    }

    pub fn effective_dof(&self) -> f64 {
        let covariance = self.covariance();
        Self::DEGREE + (0..self.roughness.top.len()).map(|interval| self.shares(&covariance, interval).1).sum::<f64>()
    }

    /// ln evidence less the ln likelihood of the fit, if the polynomial part may lie anywhere in `range`.
    pub fn log_occam_factor(&self, range: f64) -> f64 {
        let Roughness { top, stiffness } = &self.roughness;
        // Each d brings in one more coefficient, its interval's last, so the Jacobian is triangular.
        let prior = top.iter().zip(stiffness).enumerate().map(|(interval, (top, stiffness))| {
            ln(stiffness * top[Q - 1].powi(2)) - stiffness * dot(top, &self.coefficients[interval..]).powi(2)
        });
        (prior.sum::<f64>() - self.factor.log_determinant()) / 2.0 - Self::DEGREE * range.ln()
    }
}

/// Knots, in half rows from the first row: `KNOT_SPACING` ℓ apart, and at least a row.
///
/// They sit on rows for an odd degree and between rows for an even one; otherwise the finest spline is unstable.
fn lay_knots(u: &[f64], log_length: &[f64], on_rows: bool) -> Vec<usize> {
    let gaps = u.len() - 1;
    let advances = zip_map(
        [&u[1..], u, &log_length[1..], log_length],
        #[inline(always)]
        |[right, left, a, b]| ((right - left) * exp(-(a + b) / 2.0) / KNOT_SPACING).min(1.0),
    );
    let total: f64 = advances.iter().sum();
    let count = total.round().max(1.0);
    let stride = total / count;
    // The slack sends a mark that falls exactly on a border the same way, whatever the rounding.
    let (mut marks, mut phase, mut next) = (vec![0], 0.0, stride * 1.001);
    let mut laid = 1.0;
    for (gap, advance) in advances.iter().enumerate() {
        while phase + advance > next && laid < count {
            let mark = if on_rows { 2 * gap + 2 * usize::from(next - phase > advance / 2.0) } else { 2 * gap + 1 };
            if mark < 2 * gaps && are_apart(at_half_row(u, marks[marks.len() - 1]), at_half_row(u, mark)) {
                marks.push(mark);
            }
            (next, laid) = (next + stride, laid + 1.0);
        }
        phase += advance;
    }
    if marks.len() > 1 && !are_apart(at_half_row(u, marks[marks.len() - 1]), u[gaps]) {
        marks.pop();
    }
    marks.push(2 * gaps);
    marks
}

/// Whether two knots differ by more than rounding.
fn are_apart(left: f64, right: f64) -> bool {
    right - left > 1e-13 * right + 1e-20
}

fn at_half_row(values: &[f64], mark: usize) -> f64 {
    (values[mark / 2] + values[mark.div_ceil(2)]) / 2.0
}

fn at_middle(values: &[f64], ends: &[usize]) -> f64 {
    let sum = ends[0] + ends[1];
    (at_half_row(values, sum / 2) + at_half_row(values, sum.div_ceil(2))) / 2.0
}

/// What a round holds fixed about each knot interval.
struct Intervals {
    knots: Vec<f64>,
    width: Vec<f64>,
    middle: Vec<f64>,
    /// The data's precision, summed over the interval.
    precision: Vec<f64>,
    least_log_length: Vec<f64>,
}

impl Intervals {
    fn new(Target { u, spacing, weight, .. }: Target, marks: &[usize]) -> Self {
        let knots: Vec<f64> = marks.iter().map(|&mark| at_half_row(u, mark)).collect();
        // The harmonic mean of two rows' densities: at a cliff in bright counts, the plain one would stiffen the fit.
        let variance_density = zip_map([spacing, weight], |[spacing, weight]| spacing / weight);
        let half_gaps = zip_map([&u[1..], u, &variance_density[1..], &variance_density], |[right, left, a, b]| {
            (right - left) / (a + b)
        });
        let precision = marks.windows(2).map(|ends| {
            let whole: f64 = half_gaps[ends[0] / 2..ends[1] / 2].iter().sum();
            let part = |mark: usize| if mark % 2 == 1 { half_gaps[mark / 2] } else { 0.0 };
            2.0 * whole - part(ends[0]) + part(ends[1])
        });
        let spacing: Vec<f64> = marks.windows(2).map(|ends| at_middle(spacing, ends)).collect();
        Self {
            width: zip_map([&knots[1..], &knots], |[right, left]| right - left),
            middle: zip_map([&knots[1..], &knots], |[right, left]| (right + left) / 2.0),
            precision: precision.collect(),
            least_log_length: zip_map(
                [&spacing],
                #[inline(always)]
                |[spacing]| ln(spacing) - FINEST,
            ),
            knots,
        }
    }
}

/// The workspace of the steps on ln ℓ.
#[derive(Default)]
struct Newton {
    curvature: Vec<[f64; 2]>,
    factor: Factor<2>,
    change: Vec<f64>,
}

impl Newton {
    /// Moves ln ℓ toward the maximum of evidence × prior.
    ///
    /// The evidence's gradient is p (e − s). The prior's penalty is
    /// ½ Σ k (Δ ln ℓ)², with k = 2 / (τ² × the two intervals' widths in ℓ), held fixed within the step.
    fn step<const Q: usize>(
        &mut self,
        spline: &Spline<Q>,
        covariance: &mut Band<Q>,
        intervals: &Intervals,
        Learning { tolerance, credence, .. }: Learning,
        logs: &mut [f64],
    ) {
        let (p, count) = (Spline::<Q>::DEGREE, logs.len());
        let reach = zip_map(
            [&intervals.width, logs],
            #[inline(always)]
            |[width, log]| width * exp(-log),
        );
        let mut springs = zip_map([&reach[1..], &reach], move |[a, b]| 2.0 / (tolerance * tolerance * (a + b)));
        springs.push(0.0);
        let longest = (intervals.knots[count] / 4.0).ln();
        self.curvature.resize(count, [0.0; 2]);
        self.change.resize(count, 0.0);
        vectorised(
            #[inline(always)]
            || {
                spline.factor.invert_into(covariance);
                let (mut last_spring, mut last_pull) = (0.0, 0.0);
                for j in 0..count {
                    let (s, e) = spline.shares(covariance, j);
                    let s = credence * s;
                    let pull = springs[j] * (logs[(j + 1).min(count - 1)] - logs[j]);
                    self.change[j] = p * (e - s) + pull - last_pull;
                    self.curvature[j] = [CURVATURE * p * p * (e + s) + springs[j] + last_spring, -springs[j]];
                    (last_spring, last_pull) = (springs[j], pull);
                }
                self.factor.refactor(&self.curvature);
                self.factor.solve(&mut self.change);
                for ((log, change), least) in logs.iter_mut().zip(&self.change).zip(&intervals.least_log_length) {
                    *log = (*log + change.clamp(-LARGEST_STEP, LARGEST_STEP)).max(*least).min(longest);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::random::{normals, stream};

    const ROWS: usize = 60;

    fn matches_the_dense_formulas<const Q: usize>() {
        let u: Vec<f64> = (0..ROWS).map(|row| row as f64 + 0.3 * (row as f64).sin()).collect();
        let z: Vec<f64> =
            u.iter().zip(normals(&mut stream(1, 0), ROWS)).map(|(u, noise)| 9.0 * (u / 6.0).sin() + noise).collect();
        let weight: Vec<f64> = u.iter().map(|u| 0.5 + u / 60.0).collect();
        let target = Target { u: &u, spacing: &[1.0; ROWS], z: &z, weight: &weight };
        let mut spline = Spline::<Q>::fit(target, &mut vec![1.2; ROWS], Learning::plain(0.4));

        let size = spline.basis.size();
        let dense = |rows: Vec<(usize, [f64; Q])>| {
            DMatrix::from_fn(rows.len(), size, |i, j| {
                j.checked_sub(rows[i].0).and_then(|r| rows[i].1.get(r)).copied().unwrap_or(0.0)
            })
        };
        let (design, top) = (
            dense(spline.basis.design(&u, Reading::Value)),
            dense(spline.roughness.top.iter().copied().enumerate().collect()),
        );
        let diagonal = |values: &[f64]| DMatrix::from_diagonal(&DVector::from_column_slice(values));
        let precision = design.transpose() * diagonal(&weight) * &design
            + top.transpose() * diagonal(&spline.roughness.stiffness) * &top;
        let covariance = &design * precision.try_inverse().unwrap() * design.transpose();
        let mean = &covariance * diagonal(&weight) * DVector::from_column_slice(&z);
        assert!((DVector::from_vec(spline.curve(&u)) - mean).amax() < 1e-9);
        assert!(
            (DVector::from_vec(spline.basis.variance(&spline.covariance(), &u, Reading::Value))
                - covariance.diagonal())
            .amax()
                < 1e-9
        );
        assert!((spline.effective_dof() - (covariance * diagonal(&weight)).trace()).abs() < 1e-7);

        let (s, e) = spline.shares(&spline.covariance(), 5);
        let (gram, projection) = spline.basis.normal_equations(&u, &z, &weight);
        let mut evidence_after = |change: f64| {
            spline.roughness.stiffness[5] *= change.exp();
            spline.solve(&gram, &projection, &mut Band::default());
            let misfit: f64 =
                spline.curve(&u).iter().zip(&z).zip(&weight).map(|((fit, z), weight)| weight * (z - fit).powi(2)).sum();
            spline.log_occam_factor(1.0) - misfit / 2.0
        };
        assert!(((evidence_after(1e-3) - evidence_after(-2e-3)) / 2e-3 - (e - s) / 2.0).abs() < 1e-6);
    }

    #[test]
    fn posterior_and_gradient_match_the_dense_formulas_and_finite_differences() {
        matches_the_dense_formulas::<2>();
        matches_the_dense_formulas::<3>();
        matches_the_dense_formulas::<4>();
        matches_the_dense_formulas::<5>();
    }
}
