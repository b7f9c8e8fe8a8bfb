//! How the power of the differences changes along the scan.

use std::iter::repeat_n;
use std::ops::Range;

use super::columns::{running_max, running_median, total};
use super::differences::{OUTLIER, typical};
use crate::linalg::simd::{ln, zip_map};

/// Neighbouring differences share rows, so it takes this many to give one degree of freedom.
pub const ROWS_PER_DOF: f64 = 3.6;
/// The fall in −2 ln likelihood that one more segment must bring. Less, and chance makes segments.
pub const SEGMENT_COST: f64 = 14.0;
/// Segments are made of blocks of this many rows.
const BLOCK: usize = 16;
/// An inner segment has at least this many blocks, so that a peak cannot buy its own noise.
const FEWEST_BLOCKS: usize = 3;
/// Longer stretches are cut unasked, which keeps the search linear in the rows.
const MOST_BLOCKS: usize = 2048;
/// Keeps a stretch without noise from having a logarithm of −∞.
const TINY: f64 = 1e-300;

/// The typical power in each row.
pub struct Trend {
    pub factor: Vec<f64>,
    pub segments: usize,
}

/// The summed power of some rows, and their number.
#[derive(Clone, Copy, Default)]
struct Tally {
    power: f64,
    rows: f64,
}

impl Tally {
    fn add(&mut self, other: &Self) -> Self {
        *self = Self { power: self.power + other.power, rows: self.rows + other.rows };
        *self
    }

    fn mean(self) -> f64 {
        (self.power / self.rows).max(TINY)
    }

    /// −2 ln likelihood at the best variance, but for a constant.
    fn loss(self) -> f64 {
        self.rows * ln(self.mean()) / ROWS_PER_DOF
    }
}

impl Trend {
    /// Constant on segments, or joined between their centres if that is likelier.
    pub fn new(power: &[f64]) -> Self {
        let mut known = Vec::with_capacity(power.len());
        known.extend(power.iter().filter(|power| power.is_finite()));
        let blocks = known.len() / BLOCK;
        if blocks < 4 {
            return Self { factor: vec![typical(power) + TINY; power.len()], segments: 1 };
        }
        let edges: Vec<usize> = (0..=blocks).map(|block| block * known.len() / blocks).collect();
        let kept = away_from_outliers(&known, &edges);
        let tally = |rows: &[usize]| {
            let kept = kept[rows[0]..rows[1]].iter();
            Tally { power: kept.clone().map(|v| v.max(0.0)).sum(), rows: kept.filter(|&&v| v >= 0.0).count() as f64 }
        };
        let tallies: Vec<Tally> = edges.windows(2).map(tally).collect();
        let level = |blocks: Range<usize>| {
            let mean = tallies[blocks.clone()].iter().fold(Tally::default(), |mut sum, block| sum.add(block)).mean();
            (edges[blocks.start]..edges[blocks.end], mean)
        };
        let levels: Vec<_> = segments(&tallies).into_iter().map(level).collect();

        let mut factor = Vec::with_capacity(known.len());
        for (rows, mean) in &levels {
            factor.extend(repeat_n(*mean, rows.len()));
        }
        if levels.len() > 1 {
            let joined = joined(&levels);
            let loss =
                |factor| total([&kept, factor], |[v, factor]| if v >= 0.0 { ln(factor) + v / factor } else { 0.0 });
            if loss(&joined) < loss(&factor) {
                factor = joined;
            }
        }
        Self { factor: fill_gaps(&factor, power), segments: levels.len() }
    }
}

/// The power, with −1 in the rows near one that is far above the usual power of the blocks about it.
fn away_from_outliers(power: &[f64], edges: &[usize]) -> Vec<f64> {
    let mean = |rows: &[usize]| power[rows[0]..rows[1]].iter().sum::<f64>() / (rows[1] - rows[0]) as f64;
    let usual = running_median::<7>(&edges.windows(2).map(mean).collect::<Vec<_>>());
    let mut excess = power.to_vec();
    for (rows, usual) in edges.windows(2).zip(usual) {
        excess[rows[0]..rows[1]].iter_mut().for_each(|power| *power -= 1.5 * OUTLIER * usual);
    }
    zip_map([power, &running_max::<7>(&excess)], |[power, excess]| if excess > 0.0 { -1.0 } else { power })
}

/// Splits the blocks in two, again and again, while that pays. The segments come in order.
fn segments(blocks: &[Tally]) -> Vec<Range<usize>> {
    let (count, pieces) = (blocks.len(), blocks.len().div_ceil(MOST_BLOCKS));
    let mut open: Vec<_> =
        (0..pieces).rev().map(|piece| piece * count / pieces..(piece + 1) * count / pieces).collect();
    let mut closed = Vec::new();
    while let Some(segment) = open.pop() {
        match best_cut(blocks, &segment) {
            Some(cut) => open.extend([cut..segment.end, segment.start..cut]),
            None => closed.push(segment),
        }
    }
    closed
}

fn best_cut(blocks: &[Tally], segment: &Range<usize>) -> Option<usize> {
    let part = &blocks[segment.clone()];
    let losses = |sum: &mut Tally, block| Some(sum.add(block).loss());
    let before: Vec<f64> = part.iter().scan(Tally::default(), losses).collect();
    let after: Vec<f64> = part.iter().rev().scan(Tally::default(), losses).collect();
    let margin = |at_an_end| if at_an_end { 1 } else { FEWEST_BLOCKS };
    let cuts = margin(segment.start == 0)..=part.len().checked_sub(margin(segment.end == blocks.len()))?;
    let losses = cuts.map(|cut| (cut, before[cut - 1] + after[part.len() - 1 - cut]));
    let (cut, loss) = losses.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (before[part.len() - 1] - loss >= SEGMENT_COST).then_some(segment.start + cut)
}

/// Straight lines in the logarithm through the segments' centres, continued to both ends.
fn joined(levels: &[(Range<usize>, f64)]) -> Vec<f64> {
    let centre = |rows: &Range<usize>| (rows.start + rows.end) as f64 / 2.0;
    let rows = levels[levels.len() - 1].0.end;
    let mut factor = Vec::with_capacity(rows);
    for (index, [(left, from), (right, to)]) in levels.array_windows().enumerate() {
        let slope = (to.ln() - from.ln()) / (centre(right) - centre(left));
        let end = if index + 2 == levels.len() { rows } else { centre(right) as usize };
        let (mut value, ratio) = (from * (slope * (factor.len() as f64 - centre(left))).exp(), slope.exp());
        factor.resize_with(end, || {
            let here = value;
            value *= ratio;
            here.max(TINY)
        });
    }
    factor
}

/// Spreads a factor for each row that has a power over all rows: geometrically across gaps, and level at the ends.
fn fill_gaps(factor: &[f64], power: &[f64]) -> Vec<f64> {
    let (mut filled, mut next) = (Vec::with_capacity(power.len()), 0);
    for run in power.chunk_by(|a, b| a.is_finite() == b.is_finite()) {
        if run[0].is_finite() {
            filled.extend(&factor[next..next + run.len()]);
            next += run.len();
        } else {
            let (from, to) = (factor[next.saturating_sub(1)], factor[next.min(factor.len() - 1)]);
            let ratio = ((to.ln() - from.ln()) / (run.len() + 1) as f64).exp();
            filled.extend(std::iter::successors(Some(from * ratio), |value| Some(value * ratio)).take(run.len()));
        }
    }
    filled
}
