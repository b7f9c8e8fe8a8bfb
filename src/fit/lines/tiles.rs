//! The sparse structure of the line model.
//!
//! The scan is cut into tiles. On each, the few lines and B-splines that reach it, and the shared shape, make a small
//! dense Jacobian. Parameters are ordered by the tile in which they end, with the shape last, so the normal
//! equations are a narrow envelope with a border.

use std::ops::Range;

use pulp::Simd;

use super::model::ORDER;
use crate::linalg::block::Block;
use crate::linalg::envelope::Envelope;
use crate::linalg::lanes::with_simd;
use crate::linalg::vector::{Bump, Vector, within};
use crate::prior::line::{Profile, SHARED};
use crate::prior::spline;

/// A point's first B-spline that is not zero, and their values.
pub type SplineRow = (usize, [f64; ORDER]);

pub struct Layout {
    pub tiles: Vec<Tile>,
    /// Where each line's height is among the parameters. Its centre and ln width follow.
    pub line_index: Vec<usize>,
    pub spline_index: Vec<usize>,
    /// Where the shape's parameters start.
    pub border: usize,
    profiles: Vec<Profile>,
}

#[derive(Clone, Default)]
pub struct Tile {
    splines: Range<usize>,
    pub lines: Vec<usize>,
    /// The parameters of the B-splines, the lines, and the shape if there are lines.
    pub columns: Vec<usize>,
}

/// The model at some points of one tile.
pub struct Patch {
    pub value: Vec<f64>,
    /// A column for each of the tile's parameters.
    pub jacobian: Block,
}

impl Layout {
    /// `cuts` are the borders between tiles, and `knots` the background's.
    pub fn new(cuts: &[f64], knots: &[f64], profiles: Vec<Profile>) -> Self {
        let inner = &knots[1..knots.len() - 1];
        let mut firsts = vec![0];
        firsts.extend(cuts.iter().map(|&cut| inner.partition_point(|&knot| knot <= cut)));
        firsts.push(inner.len());
        let mut tiles: Vec<Tile> =
            firsts.windows(2).map(|ends| Tile { splines: ends[0]..ends[1] + ORDER, ..Tile::default() }).collect();

        let mut last_tile = Vec::with_capacity(profiles.len());
        for (line, profile) in profiles.iter().enumerate() {
            let support = profile.support();
            let [first, last] = [support.start, support.end].map(|end| cuts.partition_point(|&cut| cut <= end));
            tiles[first..=last].iter_mut().for_each(|tile| tile.lines.push(line));
            last_tile.push(last);
        }

        let (mut line_index, mut spline_index, mut next) = (vec![0; profiles.len()], Vec::new(), 0);
        for (number, tile) in tiles.iter().enumerate() {
            for _ in spline_index.len()..tiles.get(number + 1).map_or(tile.splines.end, |after| after.splines.start) {
                spline_index.push(next);
                next += 1;
            }
            for &line in tile.lines.iter().filter(|&&line| last_tile[line] == number) {
                line_index[line] = next;
                next += 3;
            }
        }
        for tile in &mut tiles {
            tile.columns.extend(&spline_index[tile.splines.clone()]);
            tile.columns.extend(tile.lines.iter().flat_map(|&line| line_index[line]..line_index[line] + 3));
            tile.columns.extend(next..if tile.lines.is_empty() { next } else { next + SHARED });
        }
        Self { tiles, line_index, spline_index, border: next, profiles }
    }

    pub fn size(&self) -> usize {
        self.border + SHARED
    }

    /// Zeros, with room for every pair of parameters within two adjacent tiles.
    pub fn matrix(&self) -> Envelope {
        let mut profile: Vec<usize> = (0..self.border).chain([0; SHARED]).collect();
        for number in 0..self.tiles.len() {
            let columns = self.tiles[number.saturating_sub(1)..=number].iter().flat_map(|tile| &tile.columns);
            let first = columns.clone().copied().fold(usize::MAX, usize::min);
            for &column in columns {
                profile[column] = profile[column].min(first);
            }
        }
        Envelope::zeros(&profile)
    }

    /// The model at padded, rising `points` of a tile. `splines` has a row for each point that is not padding.
    pub fn patch(&self, tile: &Tile, points: &[f64], splines: &[SplineRow], coefficients: &[f64]) -> Patch {
        let mut patch =
            Patch { value: vec![0.0; points.len()], jacobian: Block::zeros(points.len(), tile.columns.len()) };
        for (point, (first, row)) in splines.iter().enumerate() {
            patch.value[point] = spline::dot(row, &coefficients[*first..]);
            for (column, entry) in (first - tile.splines.start..).zip(row) {
                *patch.jacobian.entry(point, column) = *entry;
            }
        }
        with_simd!(|simd| self.add_lines(simd, tile, points, &mut patch));
        patch
    }

    #[inline(always)]
    fn add_lines<S: Simd>(&self, simd: S, tile: &Tile, points: &[f64], patch: &mut Patch) {
        let rows = points.len();
        let (own, shared) =
            patch.jacobian.values[tile.splines.len() * rows..].split_at_mut(3 * tile.lines.len() * rows);
        for (&line, own) in tile.lines.iter().zip(own.chunks_exact_mut(3 * rows)) {
            let profile = self.profiles[line];
            for first in within(points, profile.support()).step_by(Vector::<S>::WIDTH) {
                let sample = profile.sample(Vector::load(simd, points, first));
                sample.value.add_to(&mut patch.value, first);
                for k in 0..3 {
                    sample.own[k].add_to(own, k * rows + first);
                }
                for k in 0..SHARED {
                    sample.shared[k].add_to(shared, k * rows + first);
                }
            }
        }
    }
}
