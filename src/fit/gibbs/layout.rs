//! The knots, bins and nodes of one round of fitting. They stay fixed within it, so that its objective is smooth.
//!
//! The parameters θ are ln ℓ at the knots and then, if it is fitted, ln amplitude.

use std::sync::OnceLock;

use super::evidence::{Evidence, Loadings};
use super::knots::Knots;
use super::problem::{Parameters, Problem, Rows};
use super::unsolvable;
use crate::error::Result;
use crate::linalg::simd::{exp, zip_map};
use crate::prior::covariance::Nodes;
use crate::prior::hypocrisy::{Place, Rule};

/// The distance between knots, in ℓ. Closer ones cost more, and the prior would not let ℓ use them.
const KNOT_SPACING: f64 = 2.0;
const FEWEST_INTERVALS: usize = 7;
/// The width of a bin, in ℓ, up to this contrast. At a higher one, the curvature within a bin would pass for signal.
const BIN_WIDTH: f64 = 0.3;
const BIN_CONTRAST: f64 = 100.0;
const FEWEST_BINS: usize = 64;
/// With this many bins for each row, hardly any rows still share one.
const BINS_A_ROW: usize = 16;
/// The distance between nodes, in ℓ. It leaves the kernel right while ℓ shrinks by `SHRINK`.
const NODE_SPACING: f64 = 0.42;
/// How far ln ℓ may move from where the layout was made before the layout misleads.
pub const SHRINK: f64 = 0.5;
pub const GROW: f64 = 1.0;
/// The curvature of the penalty on leaving a parameter's bounds.
const WALL: f64 = 100.0;

pub struct Layout<'a> {
    pub problem: &'a Problem<'a>,
    /// With the ℓ for which the layout was made.
    pub knots: Knots,
    /// The θ of that.
    pub start: Vec<f64>,
    bounds: Vec<(f64, f64)>,
    bins: Rows,
    places: Vec<Place>,
    nodes: Nodes,
    /// How far a bin sees nodes, in ℓ.
    cut: f64,
    /// At each bin, unless it is fitted.
    amplitudes: Option<Vec<f64>>,
    rule: OnceLock<Rule>,
    /// The prior's normalisation adds this much of each knot's ln ℓ to the log density.
    tilt: f64,
}

/// A function of θ, at one θ.
#[derive(Clone, Debug)]
pub struct Slope {
    pub value: f64,
    pub gradient: Vec<f64>,
}

/// The two parts of the log posterior.
#[derive(Clone, Debug)]
pub struct Terms {
    evidence: Slope,
    /// τ²H.
    pub hypocrisy: f64,
    by_hypocrisy: Vec<f64>,
}

impl Terms {
    pub fn value(&self, tolerance: f64) -> f64 {
        self.evidence.value - self.hypocrisy / tolerance
    }

    pub fn gradient(&self, tolerance: f64) -> Vec<f64> {
        let mut gradient = self.evidence.gradient.clone();
        gradient.iter_mut().zip(&self.by_hypocrisy).for_each(|(slope, by)| *slope -= by / tolerance);
        gradient
    }
}

impl<'a> Layout<'a> {
    pub fn new(problem: &'a Problem, knots: Knots, log_amplitude: f64) -> Result<Self> {
        let width = BIN_WIDTH * (BIN_CONTRAST / problem.contrast).sqrt().min(1.0);
        let most = BINS_A_ROW * problem.rows.x.len();
        let bins = problem.rows.binned(&knots.edges(width, FEWEST_BINS, most));
        Self::on_bins(problem, knots, log_amplitude, bins)
    }

    pub fn unbinned(problem: &'a Problem, knots: Knots, log_amplitude: f64) -> Result<Self> {
        Self::on_bins(problem, knots, log_amplitude, problem.rows.clone())
    }

    fn on_bins(problem: &'a Problem, knots: Knots, log_amplitude: f64, bins: Rows) -> Result<Self> {
        // The tail that is cut off is e^(−cut²) of the amplitude, and must be well below the noise.
        let cut = (problem.contrast.ln() + 4.0).sqrt().clamp(2.8, Nodes::CUT);
        let lengths = zip_map([&knots.at(&bins.x)], |[log]| exp(log));
        let nodes = Nodes::lay(&bins.x, &lengths, NODE_SPACING, cut * GROW.exp()).ok_or_else(unsolvable)?;
        let fixed = problem.settings.amplitude.as_ref();
        let mut start = knots.log_length.clone();
        let mut bounds: Vec<_> = knots.x.iter().map(|&x| (problem.shortest(x), problem.lengths.1)).collect();
        if fixed.is_none() {
            start.push(log_amplitude);
            bounds.push(problem.amplitudes);
        }
        Ok(Self {
            places: bins.x.iter().map(|&x| Place::find(&knots.x, x)).collect(),
            amplitudes: fixed.map(|amplitude| bins.x.iter().map(|&x| amplitude.at(x)).collect()),
            problem,
            knots,
            start,
            bounds,
            bins,
            nodes,
            cut,
            rule: OnceLock::new(),
            tilt: 0.0,
        })
    }

    /// With new knots, evenly spaced in ∫ dx/ℓ.
    pub fn relaid(problem: &'a Problem, parameters: &Parameters) -> Result<Self> {
        let x = parameters.knots.edges(KNOT_SPACING, FEWEST_INTERVALS, problem.rows.x.len());
        Self::new(problem, Knots { log_length: parameters.knots.at(&x), x }, parameters.log_amplitude)
    }

    /// Each difference of ln ℓ has a prior precision that goes as ℓ³/τ². Without the factor ℓ^(3/2) that normalises
    /// it, a τ that is inferred would pull ℓ down.
    pub fn normalised(self) -> Self {
        let count = self.knots.x.len() as f64;
        Self { tilt: 1.5 * (count - 1.0) / count, ..self }
    }

    pub fn bins(&self) -> usize {
        self.bins.x.len()
    }

    pub fn log_length<'b>(&self, theta: &'b [f64]) -> &'b [f64] {
        &theta[..self.knots.x.len()]
    }

    pub fn parameters(&self, theta: &[f64]) -> Result<Parameters> {
        Ok(Parameters {
            knots: Knots { x: self.knots.x.clone(), log_length: self.log_length(theta).to_vec() },
            log_amplitude: theta[theta.len() - 1],
            mean: self.solve(theta).ok_or_else(unsolvable)?.mean,
        })
    }

    /// ln evidence. None if θ cannot be solved for.
    pub fn likelihood(&self, theta: &[f64]) -> Option<Slope> {
        let (solved, mut gradient) = (self.solve(theta)?, vec![0.0; theta.len()]);
        self.places.iter().zip(solved.by_length).for_each(|(place, by)| place.add(&mut gradient, by));
        if self.amplitudes.is_none() {
            gradient[theta.len() - 1] = solved.by_amplitude;
        }
        Some(Slope { value: solved.value, gradient })
    }

    /// The same, with the tilt and the penalty for leaving the bounds: all that does not depend on τ.
    pub fn evidence(&self, theta: &[f64]) -> Option<Slope> {
        let Slope { mut value, mut gradient } = self.likelihood(theta)?;
        value += self.tilt * self.log_length(theta).iter().sum::<f64>();
        gradient[..self.knots.x.len()].iter_mut().for_each(|slope| *slope += self.tilt);
        for ((&parameter, slope), &(low, high)) in theta.iter().zip(&mut gradient).zip(&self.bounds) {
            let beyond = parameter - parameter.max(low).min(high);
            value -= WALL * beyond * beyond / 2.0;
            *slope -= WALL * beyond;
        }
        Some(Slope { value, gradient })
    }

    pub fn terms(&self, theta: &[f64]) -> Option<Terms> {
        let evidence = self.evidence(theta)?;
        let rule = self.rule.get_or_init(|| self.problem.settings.shape.rule(&self.knots.x, &self.knots.log_length));
        let (hypocrisy, by_hypocrisy) = rule.value_and_gradient(self.log_length(theta));
        Some(Terms { evidence, hypocrisy, by_hypocrisy })
    }

    pub fn stiffness(&self, theta: &[f64]) -> Vec<f64> {
        self.problem.settings.shape.stiffness(&self.knots.x, self.log_length(theta))
    }

    fn solve(&self, theta: &[f64]) -> Option<Evidence> {
        // Far out, the answer would be wrong, and slow too.
        let near = |(now, then): (&f64, &f64)| (-3.0 * SHRINK..2.0 * GROW).contains(&(now - then));
        if !theta.iter().zip(&self.knots.log_length).all(near) {
            return None;
        }
        let logs: Vec<f64> = self.places.iter().map(|place| place.read(theta)).collect();
        let amplitude = self.amplitudes.clone().unwrap_or_else(|| vec![theta[theta.len() - 1].exp(); logs.len()]);
        let lengths = zip_map([&logs], |[log]| exp(log));
        Loadings::new(&self.nodes, self.cut, &lengths, &amplitude)?.evidence(&self.bins, self.problem.settings.mean)
    }
}

#[cfg(test)]
mod tests {
    use super::super::problem::Settings;
    use super::*;
    use crate::prior::hypocrisy::Hypocrisy;
    use crate::random;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let x: Vec<f64> = (0..300).map(|row| f64::from(row) / 30.0).collect();
        let noise = random::normals(&mut random::stream(1, 0), 300);
        let y = x.iter().zip(noise).map(|(x, noise)| 5.0 * (9.0 * (x + 1.0).ln()).sin() + noise).collect();
        let (rows, shape) = (Rows { x, y, variance: vec![1.0; 300] }, Hypocrisy { slope: 1.0, exponent: 2.0 });
        let settings = Settings { length_scale: None, amplitude: None, mean: None, tolerance: None, shape };
        let problem = Problem::new(&rows, &settings);
        let knots = Knots { x: problem.ends().to_vec(), log_length: vec![-1.0, 0.0] };
        let mut layout =
            Layout::relaid(&problem, &Parameters { knots, log_amplitude: 1.0, mean: 0.0 }).unwrap().normalised();
        // A node that comes into reach is a step, however small.
        layout.cut = 6.0;
        let theta: Vec<f64> = layout.start.iter().zip(0..).map(|(start, i)| start + 0.2 * f64::sin(i.into())).collect();
        for (index, slope) in layout.terms(&theta).unwrap().gradient(0.1).into_iter().enumerate() {
            let moved = |by: f64| {
                let mut theta = theta.clone();
                theta[index] += by;
                layout.terms(&theta).unwrap().value(0.1)
            };
            assert!(((moved(1e-5) - moved(-1e-5)) / 2e-5 - slope).abs() < 1e-5, "parameter {index}");
        }
    }
}
