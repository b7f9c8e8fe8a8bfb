//! A tridiagonal stand-in for the log posterior's curvature, which makes steps in every direction about equally long.

use super::layout::Layout;
use crate::linalg::envelope::{Cholesky, Envelope};
use crate::linalg::sequence::around;

/// The step in ln ℓ and ln amplitude by which the gradient is differenced.
const PROBE: f64 = 0.02;
/// The least curvature in a parameter. Less would allow steps that leave the layout's range.
const LEAST: f64 = 0.5;

/// ½ Σ level × (the mean of a pair of neighbours)² + ½ Σ spring × (their difference)², which is always positive.
pub struct Curvature {
    /// Of −ln evidence, for each interval between knots.
    level: Vec<f64>,
    spring: Vec<f64>,
    amplitude: Option<f64>,
    /// Of τ²H.
    stiffness: Vec<f64>,
}

impl Curvature {
    /// Moving all knots together, and then alternate ones apart, measures both terms of every interval at once.
    pub fn measure(layout: &Layout, theta: &[f64]) -> Option<Self> {
        let (knots, base) = (layout.knots.x.len(), layout.evidence(theta)?.gradient);
        let response = |direction: &dyn Fn(usize) -> f64| {
            let moved: Vec<f64> = theta.iter().enumerate().map(|(i, value)| value + PROBE * direction(i)).collect();
            let changes = base.iter().zip(layout.evidence(&moved)?.gradient).enumerate();
            Some(changes.map(|(i, (before, after))| (before - after) / PROBE * direction(i)).collect::<Vec<f64>>())
        };
        // An end knot has one interval, and the others share two.
        let by_interval = |at_knots: Vec<f64>, factor: f64| {
            let share = |knot: usize| at_knots[knot] / if knot == 0 || knot == knots - 1 { 1.0 } else { 2.0 };
            (1..knots).map(|knot| factor * (share(knot - 1) + share(knot)).abs().max(LEAST)).collect()
        };
        let on_knots = |i: usize| f64::from(i < knots);
        let amplitude = match theta.len() > knots {
            true => Some(response(&|i| 1.0 - on_knots(i))?[knots].abs().max(LEAST)),
            false => None,
        };
        Some(Self {
            level: by_interval(response(&on_knots)?, 1.0),
            spring: by_interval(response(&|i| if i % 2 == 0 { on_knots(i) } else { -on_knots(i) })?, 0.25),
            amplitude,
            stiffness: layout.stiffness(theta),
        })
    }

    /// With the prior at this τ².
    pub fn metric(&self, tolerance: f64) -> Option<Metric> {
        let size = self.level.len() + 1 + usize::from(self.amplitude.is_some());
        let mut matrix = Envelope::zeros(&(0..size).map(|row| row.saturating_sub(1)).collect::<Vec<_>>());
        for (knot, (level, spring)) in self.level.iter().zip(&self.spring).enumerate() {
            matrix.add_outer(*level, &[knot, knot + 1], &[0.5, 0.5]);
            matrix.add_outer(spring + self.stiffness[knot] / tolerance, &[knot, knot + 1], &[1.0, -1.0]);
        }
        if let Some(amplitude) = self.amplitude {
            matrix[(size - 1, size - 1)] = amplitude;
        }
        Some(Metric { factor: matrix.clone().cholesky()?, matrix })
    }

    /// How many of the differences between knots the data fix, rather than the prior.
    pub fn fixed_by_data(&self, tolerance: f64) -> Option<f64> {
        let covariance = self.metric(tolerance)?.factor.selected_inverse();
        let share =
            |(knot, stiffness)| 1.0 - stiffness / tolerance * covariance.quadratic(&[knot, knot + 1], &[1.0, -1.0]);
        Some(self.stiffness.iter().enumerate().map(share).sum())
    }
}

/// P = LLᵀ.
pub struct Metric {
    matrix: Envelope,
    pub factor: Cholesky,
}

impl Metric {
    /// Pv.
    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        let near = |row: usize| around(row, 1, v.len());
        (0..v.len()).map(|row| near(row).map(|column| self.matrix[(row, column)] * v[column]).sum()).collect()
    }

    /// origin + L⁻ᵀz.
    pub fn displace(&self, origin: &[f64], z: &[f64]) -> Vec<f64> {
        let mut theta = z.to_vec();
        self.factor.backward(&mut theta);
        theta.iter_mut().zip(origin).for_each(|(theta, origin)| *theta += origin);
        theta
    }

    /// L⁻¹g: a gradient in θ, as one in z.
    pub fn whiten(&self, mut gradient: Vec<f64>) -> Vec<f64> {
        self.factor.forward(&mut gradient);
        gradient
    }
}
