//! Tests of whether the scans' labels matter. Each sets sums over blocks of points against their own scatter, so
//! that neither correlated neighbours nor wrong errors raise an alarm.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::stack::{FEWEST_POINTS, Stack};
use super::table::Table;
use crate::random;

/// The chance of a false alarm that a verdict accepts.
pub const SIGNIFICANCE: f64 = 0.01;
/// Shape is compared between this many parts of the scans.
const PARTS: usize = 4;
/// The shortest block that is wanted, in points and in correlation lengths. Shorter ones are not independent.
const BLOCK_POINTS: f64 = 16.0;
const BLOCK_CORRELATIONS: f64 = 12.0;
/// With the order as given, these resolve a p-value of 1/2000.
const SHUFFLES: u64 = 1999;

/// p-values for the ways in which whole scans can differ.
#[derive(Clone, Copy, Debug)]
pub struct Chances {
    pub level: f64,
    pub shape: f64,
    /// That the scans change steadily with their order.
    pub drift: f64,
}

impl Chances {
    /// Under the hypothesis, `scores` have the same mean in every scan.
    pub fn new(scores: &Table, seed: u64) -> Self {
        let scores = scores.contrasts();
        if scores.points() < FEWEST_POINTS {
            return Self { level: 1.0, shape: 1.0, drift: 1.0 };
        }
        let (level, shape) = analyse_variance(&scores);
        Self { level, shape, drift: drift(&scores, seed) }
    }

    pub fn least(self) -> f64 {
        self.level.min(self.shape).min(self.drift)
    }
}

/// Scores of the scans as they were sent, centred at each point.
pub fn scores(stack: &Stack, ranks: &Table) -> Table {
    let (values, weights) = (&stack.values, &stack.weights);
    // Counts of unequal exposure differ in skew and never tie, which would bias their ranks.
    let by_counts = stack.holds_counts() && weights.contrasts().points() > 0;
    Table::build(values.scans(), values.points(), |point, scores| {
        let cells = values.present(point).map(|(scan, value)| (scan, value, weights.at(point)[scan]));
        if by_counts {
            let (counts, exposure) = cells.clone().fold((0.0, 0.0), |(c, e), (_, v, w)| (c + v * w, e + w));
            cells.for_each(|(scan, value, weight)| scores[scan] = (value / counts - 1.0 / exposure) * weight);
            scores.iter_mut().for_each(|score| *score *= counts.sqrt());
        } else {
            let count = cells.count() as f64;
            ranks.present(point).for_each(|(scan, rank)| scores[scan] = 0.5 - rank / (count + 1.0));
        }
    })
}

/// F tests of the scans' means, and of how those change between the parts, against the blocks within a part.
fn analyse_variance(scores: &Table) -> (f64, f64) {
    let lag1 = scores.lag1().clamp(0.0, 0.99);
    let length = BLOCK_POINTS.max(BLOCK_CORRELATIONS * (1.0 + lag1) / (1.0 - lag1));
    let each = ((scores.points() as f64 / length) as usize / PARTS).clamp(2, 8);
    let blocks = scores.block_sums(PARTS * each);
    let squares = |count: usize| {
        let sums = blocks.block_sums(count);
        sums.cells().iter().map(|sum| sum * sum).sum::<f64>() * count as f64 / blocks.points() as f64
    };
    let (whole, parts, all) = (squares(1), squares(PARTS), squares(PARTS * each));
    let scans = (scores.scans() - 1) as f64;
    let within = scans * (PARTS * (each - 1)) as f64;
    let chance = |between: f64, freedom: f64| {
        // Scans that keep one order throughout leave no scatter but rounding.
        let ratio = (between / freedom) / ((all - parts).max(1e-9 * all) / within);
        FisherSnedecor::new(freedom, within).ok().filter(|_| ratio > 0.0).map_or(1.0, |f| f.sf(ratio))
    };
    (chance(whole, scans), chance(parts - whole, scans * (PARTS - 1) as f64))
}

/// The share of orders of the scans that show as strong a trend as the true one.
fn drift(scores: &Table, seed: u64) -> f64 {
    let blocks = scores.block_sums((scores.points() / BLOCK_POINTS as usize).clamp(1, 1000));
    let times: Vec<f64> = (0..scores.scans()).map(|scan| scan as f64).collect();
    // The fourth power lets one drifting peak count for more than a little noise everywhere.
    let trend = |times: &[f64]| -> f64 {
        let slope = |block| blocks.at(block).iter().zip(times).map(|(sum, time)| sum * time).sum::<f64>();
        (0..blocks.points()).map(|block| slope(block).powi(4)).sum()
    };
    let seen = trend(&times) * (1.0 - 1e-9);
    let as_strong = (0..SHUFFLES).into_par_iter().filter(|&shuffle| {
        let mut times = times.clone();
        times.shuffle(&mut random::stream(seed, shuffle));
        trend(&times) >= seen
    });
    (1 + as_strong.count()) as f64 / (1 + SHUFFLES) as f64
}
