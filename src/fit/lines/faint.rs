//! Lines too weak to list. Each candidate enters the curve by its posterior mean.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::search::{A_WIDTH, Candidate, Template};
use super::tiles::packs_within;
use crate::fit::frame::Moments;
use crate::linalg::pack::{Pack, packed, unpacked};
use crate::linalg::simd::{vectorised, zip_map};

/// The mean of the exponential prior on a height, in the sd that it would have with all else fixed.
const MEAN_HEIGHT: f64 = 2.4;
/// A candidate counts only if this share of its precision is left with all else free.
const CLEAR: f64 = 0.25;
/// The chance of a line at a candidate: at first, at least and at most. It is learned.
const DENSITY: [f64; 3] = [0.0075, 2.5e-4, 0.075];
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

    /// Their sum's slope, by a central difference. Its variance is taken to go with the value's, over a width.
    pub fn slopes(&self, u: &[f64], step: f64) -> Moments {
        let [high, low] = [step, -step].map(|step| self.moments(&zip_map([u], |[u]| u + step)).mean);
        let steep =
            self.lines.iter().map(|&(template, _, square)| (template, 0.0, square * (2.0 / template.width).powi(2)));
        Moments {
            mean: zip_map([&high, &low], |[high, low]| (high - low) / (2.0 * step)),
            ..Self { lines: steep.collect() }.moments(u)
        }
    }

    /// Their sum at rising `u`.
    pub fn moments(&self, u: &[f64]) -> Moments {
        let points = packed(u, u.last().copied().unwrap_or_default());
        let (mut mean, mut square) = (vec![Pack::default(); points.len()], vec![Pack::default(); points.len()]);
        vectorised(
            #[inline(always)]
            || {
                for &(template, height, height_square) in &self.lines {
                    for pack in packs_within(&points, template.support()) {
                        let value = template.at(points[pack]);
                        mean[pack] += height * value;
                        square[pack] += height_square * value * value;
                    }
                }
                for (square, &mean) in square.iter_mut().zip(&mean) {
                    *square = (*square - mean * mean).map(|variance| variance.max(0.0));
                }
            },
        );
        Moments { mean: unpacked(&mean, u.len()), variance: unpacked(&square, u.len()) }
    }
}

/// The sum of the values within `reach` of each.
fn box_sums(values: &[f64], reach: usize) -> Vec<f64> {
    (0..values.len()).map(|k| values[k.saturating_sub(reach)..values.len().min(k + reach + 1)].iter().sum()).collect()
}
