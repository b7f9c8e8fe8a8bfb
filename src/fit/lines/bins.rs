//! The scan as the line model sees it: lines pointing up, rows binned to a few a width, and bins cut into tiles.

use std::ops::Range;

use super::start::Start;
use crate::fit::frame::{Frame, LEAST_COUNTS};
use crate::fit::splines::Splines;
use crate::linalg::lanes::LANES;
use crate::linalg::sequence::{interpolate_at, nearest};
use crate::linalg::simd::{exp, zip_map};

/// The longest bin, in usual widths and in the splines' ℓ. Shorter ones cost time and gain nothing.
const BIN_WIDTHS: f64 = 0.3;
const BIN_LENGTHS: f64 = 1.0;
/// The shortest tile, in usual widths, besides a twin's distance. A candidate line must fit within two.
const TILE_WIDTHS: f64 = 5.0;
/// The fewest bins in a tile, below which its overhead outweighs its sparsity.
const TILE_BINS: usize = 24;

pub struct Bins {
    pub u: Vec<f64>,
    pub spacing: Vec<f64>,
    /// The place in the scan, from −1 at its first row to 1 at its last.
    pub along: Vec<f64>,
    pub y: Vec<f64>,
    /// The splines' fit.
    pub pilot: Vec<f64>,
    /// The rows' spacing, which no line is narrower than.
    pub row_spacing: Vec<f64>,
    /// The bins of each tile.
    pub tiles: Vec<Range<usize>>,
    /// The borders between the tiles.
    pub cuts: Vec<f64>,
    /// The level that the background cannot be under.
    pub floor: Option<f64>,
    /// Each bin's middle row.
    middles: Vec<usize>,
    /// The rows' weights, summed.
    precision: Vec<f64>,
    /// Variance that allows for a misfit of the shape.
    leeway: Vec<f64>,
    /// For counts: what turns a value into counts a row. It holds the sign.
    to_counts: Option<Vec<f64>>,
}

/// A row's place in the scan, from −1 to 1.
pub fn along(row: usize, rows: usize) -> f64 {
    2.0 * row as f64 / (rows - 1) as f64 - 1.0
}

fn pick(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

impl Bins {
    pub fn new(frame: &Frame, splines: &Splines, start: &Start) -> Self {
        let (rows, sign, pilot) = (frame.rows(), start.sign, &splines.at_rows.mean);
        let (mut middles, mut sizes, mut y, mut precision) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut first = 0;
        while first < rows {
            let longest = (BIN_WIDTHS * exp(start.widths.usual(along(first, rows))))
                .min(BIN_LENGTHS * exp(splines.log_length[first]));
            let mut half = (((longest / frame.spacing[first] - 1.0) / 2.0) as usize).min((rows - 1 - first) / 2);
            while half > 0
                && (first == 0 || first + 2 * half + 1 == rows || frame.u[first + 2 * half] - frame.u[first] > longest)
            {
                half /= 2;
            }
            let (members, middle) = (first..first + 2 * half + 1, first + half);
            // Only what the splines leave is averaged, so a bin does not flatten a peak.
            let total: f64 = frame.weight[members.clone()].iter().sum();
            let excess: f64 = members.clone().map(|row| frame.weight[row] * (frame.y[row] - pilot[row])).sum();
            y.push(sign * (pilot[middle] + excess / total));
            precision.push(total);
            middles.push(middle);
            sizes.push(members.len() as f64);
            first = members.end;
        }
        let pick = |values: &[f64]| pick(values, &middles);
        let (u, row_spacing) = (pick(&frame.u), pick(&frame.spacing));
        Self {
            spacing: zip_map([&row_spacing, &sizes], |[spacing, size]| spacing * size),
            along: middles.iter().map(|&row| along(row, rows)).collect(),
            pilot: zip_map([&pick(pilot)], |[pilot]| sign * pilot),
            leeway: vec![0.0; u.len()],
            to_counts: frame.counts.then(|| zip_map([&precision, &sizes], |[precision, size]| sign * precision / size)),
            floor: frame.floor().filter(|_| sign > 0.0),
            tiles: Vec::new(),
            cuts: Vec::new(),
            u,
            y,
            row_spacing,
            precision,
            middles,
        }
        .tiled(start)
    }

    fn tiled(mut self, start: &Start) -> Self {
        let (count, mut first) = (self.u.len(), 0);
        while first < count {
            let length = TILE_WIDTHS * start.widths.usual(self.along[first]).exp() + start.split(self.u[first]);
            let bins = self.u[first..].partition_point(|&u| u < self.u[first] + length).max(TILE_BINS);
            let end = count.min(first + bins.next_multiple_of(LANES));
            self.tiles.push(first..end);
            self.cuts.extend(self.u.get(end));
            first = end;
        }
        self
    }

    /// A column of the scan, at the bins.
    pub fn pick(&self, of_rows: &[f64]) -> Vec<f64> {
        pick(of_rows, &self.middles)
    }

    /// Adds to the noise a variance, given for each row, that binning does not average down.
    pub fn allow(&mut self, leeway: &[f64]) {
        self.leeway = self.pick(leeway);
    }

    /// The bins' weights where the signal is `level`.
    pub fn weights(&self, level: &[f64]) -> Vec<f64> {
        match &self.to_counts {
            Some(to_counts) => {
                zip_map([&self.precision, &self.leeway, level, to_counts], |[precision, leeway, level, to_counts]| {
                    1.0 / ((level * to_counts).max(LEAST_COUNTS) / (to_counts.abs() * precision) + leeway)
                })
            }
            None => zip_map([&self.precision, &self.leeway], |[precision, leeway]| 1.0 / (1.0 / precision + leeway)),
        }
    }

    /// How far the nearest bin is.
    pub fn distance_to(&self, u: f64) -> f64 {
        (u - self.u[nearest(&self.u, u)]).abs()
    }

    /// One of the bins' columns, at `u`.
    pub fn at(&self, column: &[f64], u: f64) -> f64 {
        interpolate_at(&self.u, column, u)
    }
}
