//! Lines too weak to list. Each candidate enters the curve by its posterior mean.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use std::ops::Range;

use pulp::Simd;

use super::search::{A_WIDTH, Candidate, Template};
use crate::linalg::sequence::around;
use crate::linalg::vector::{Bump, Vector, sum_of};
use crate::prior::Reading;

/// The mean of the exponential prior on a height, in the sd that it would have with all else fixed.
const MEAN_HEIGHT: f64 = 2.4;
/// A candidate counts only if this share of its precision is left with all else free.
const CLEAR: f64 = 0.25;
/// The chance of a line at a candidate: at first, at least and at most. It is learned.
const DENSITY: [f64; 3] = [0.015, 2.5e-4, 0.075];
/// That prior is worth as much as this many candidates.
const DENSITY_WEIGHT: f64 = 40.0;
const PASSES: usize = 6;
/// Candidates with a smaller chance are left out.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Clone, Default)]
pub struct Faint {
    /// Each template, with the mean of its height and of its height's square.
    lines: Vec<(Template, f64, f64)>,
}

impl Faint {
    pub fn weigh(candidates: &[Candidate]) -> Self {
        // For each: the likelihood ratio of a line to none, and the moments of its height if it is there.
        let mut ratios = vec![0.0; candidates.len()];
        let mut heights = vec![(0.0, 0.0); candidates.len()];
        let mut clear = 0.0;
        for (k, candidate) in
            candidates.iter().enumerate().filter(|(_, candidate)| candidate.free > CLEAR * candidate.fixed)
        {
            let rate = (candidate.fixed / candidate.free).sqrt() / MEAN_HEIGHT;
            let z = (candidate.score() - rate).max(-20.0);
            // Φ(z) / φ(z).
            let mills = (PI / 2.0).sqrt()
                * (z * z / 2.0).min(if z > 0.0 { 30.0 } else { f64::MAX }).exp()
                * libm::erfc(-z * FRAC_1_SQRT_2);
            ratios[k] = rate * mills;
            heights[k] = ((z + 1.0 / mills) / candidate.free.sqrt(), (1.0 + z * z + z / mills) / candidate.free);
            clear += 1.0;
        }
        // Candidates within a width of each other compete for one line.
        let (rivals, span) = (box_sums(&ratios, A_WIDTH - 1), (2 * A_WIDTH - 1) as f64);
        let chances = |density: f64| {
            ratios.iter().zip(&rivals).map(move |(own, all)| density * own / (1.0 + density * (all - span)))
        };
        let density = (0..PASSES).fold(DENSITY[0], |density, _| {
            ((chances(density).sum::<f64>() + DENSITY[0] * DENSITY_WEIGHT) / (clear + DENSITY_WEIGHT))
                .clamp(DENSITY[1], DENSITY[2])
        });
        let chances: Vec<f64> = chances(density).collect();
        let lines = candidates.iter().zip(heights).zip(chances.iter().zip(box_sums(&chances, A_WIDTH)));
        let likely = lines.filter(|(_, (chance, _))| **chance > NEGLIGIBLE).map(
            |((candidate, (height, square)), (chance, near))| {
                let chance = chance / near.max(1.0);
                (candidate.template, chance * height, chance * square)
            },
        );
        Self { lines: likely.collect() }
    }

    /// The mean of their sum at rising `u`.
    pub fn mean(&self, u: &[f64]) -> Vec<f64> {
        sum_of(self.lines.iter().map(|&(template, height, _)| Term { template, linear: height, square: 0.0 }), u)
    }

    /// The mean of its square, or of its slope's, which is taken to go as the value's over half a width.
    pub fn mean_square(&self, u: &[f64], reading: Reading) -> Vec<f64> {
        let term = |&(template, _, square): &(Template, f64, f64)| {
            let steepness = if reading == Reading::Slope { 2.0 / template.width } else { 1.0 };
            Term { template, linear: 0.0, square: square * steepness * steepness }
        };
        sum_of(self.lines.iter().map(term), u)
    }
}

/// A multiple of a template, and one of its square.
struct Term {
    template: Template,
    linear: f64,
    square: f64,
}

impl Bump for Term {
    fn support(&self) -> Range<f64> {
        self.template.support()
    }

    #[inline(always)]
    fn at<S: Simd>(&self, u: Vector<S>) -> Vector<S> {
        let value = self.template.at(u);
        value * (self.linear + self.square * value)
    }
}

/// The sum of the values within `reach` of each.
fn box_sums(values: &[f64], reach: usize) -> Vec<f64> {
    (0..values.len()).map(|k| values[around(k, reach, values.len())].iter().sum()).collect()
}
