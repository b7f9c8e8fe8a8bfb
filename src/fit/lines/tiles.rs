//! The sparse structure of the line model.
//!
//! The scan is cut into tiles. On each, the few lines and B-splines that reach it, and the shared shape, make a small
//! dense Jacobian. Parameters are ordered by the tile in which they end, with the shape last, so the normal
//! equations are a narrow envelope with a border.

use std::ops::Range;

use super::model::ORDER;
use crate::linalg::envelope::Envelope;
use crate::linalg::pack::{Pack, WIDTH, dot, packed};
use crate::linalg::simd::vectorised;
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
    lines: Vec<usize>,
    /// The parameters of the B-splines, the lines, and the shape if there are lines.
    pub columns: Vec<usize>,
}

/// The model at some points of one tile.
pub struct Patch {
    pub value: Vec<Pack>,
    /// A column for each of the tile's parameters.
    pub jacobian: Columns,
}

/// A matrix by columns, each of whole packs.
pub struct Columns {
    values: Vec<Pack>,
    packs: usize,
}

/// The packs of rising points that hold any inside `range`.
#[inline(always)]
pub fn packs_within(points: &[Pack], range: Range<f64>) -> Range<usize> {
    points.partition_point(|pack| pack.0[WIDTH - 1] <= range.start)
        ..points.partition_point(|pack| pack.0[0] < range.end)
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

    /// Zeros, with room for every pair of parameters within `neighbours` + 1 adjacent tiles.
    pub fn matrix(&self, neighbours: usize) -> Envelope {
        let mut profile: Vec<usize> = (0..self.border).chain([0; SHARED]).collect();
        for (number, tile) in self.tiles.iter().enumerate() {
            let first =
                self.tiles[number.saturating_sub(neighbours)].columns.iter().copied().fold(usize::MAX, usize::min);
            for &column in &tile.columns {
                profile[column] = profile[column].min(first);
            }
        }
        Envelope::zeros(&profile)
    }

    /// The model at rising `points` of a tile. `splines` has a row for each point that is not padding.
    pub fn patch(&self, tile: &Tile, points: &[Pack], splines: &[SplineRow], coefficients: &[f64]) -> Patch {
        let mut value = vec![Pack::default(); points.len()];
        let mut jacobian = Columns::zeros(points.len(), tile.columns.len());
        vectorised(
            #[inline(always)]
            || {
                let packs = points.len();
                for (point, (first, row)) in splines.iter().enumerate() {
                    let (pack, lane) = (point / WIDTH, point % WIDTH);
                    value[pack].0[lane] = spline::dot(row, &coefficients[*first..]);
                    for (column, entry) in (first - tile.splines.start..).zip(row) {
                        jacobian.values[column * packs + pack].0[lane] = *entry;
                    }
                }
                let (own, shared) =
                    jacobian.values[tile.splines.len() * packs..].split_at_mut(3 * tile.lines.len() * packs);
                for (&line, own) in tile.lines.iter().zip(own.chunks_exact_mut(3 * packs)) {
                    let profile = &self.profiles[line];
                    for pack in packs_within(points, profile.support()) {
                        let sample = profile.at(points[pack]);
                        value[pack] += sample.value;
                        for k in 0..3 {
                            own[k * packs + pack] = sample.own[k];
                        }
                        for k in 0..SHARED {
                            shared[k * packs + pack] += sample.shared[k];
                        }
                    }
                }
            },
        );
        Patch { value, jacobian }
    }

    /// The same, at points that are not in packs yet.
    pub fn patch_at(&self, tile: &Tile, u: &[f64], splines: &[SplineRow], coefficients: &[f64]) -> Patch {
        self.patch(tile, &packed(u, u[u.len() - 1]), splines, coefficients)
    }
}

impl Columns {
    pub fn zeros(packs: usize, columns: usize) -> Self {
        Self { values: vec![Pack::default(); packs * columns], packs }
    }

    #[inline(always)]
    pub fn columns(&self) -> std::slice::ChunksExact<'_, Pack> {
        self.values.chunks_exact(self.packs)
    }

    #[inline(always)]
    pub fn entry(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.values[column * self.packs + row / WIDTH].0[row % WIDTH]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.columns().map(move |column| column[row / WIDTH].0[row % WIDTH])
    }

    /// (self − other) × factor.
    pub fn difference(mut self, other: &Self, factor: f64) -> Self {
        self.values.iter_mut().zip(&other.values).for_each(|(value, &other)| *value = (*value - other) * factor);
        self
    }

    /// Jv, where v is `vector` at the indices `columns`.
    pub fn times(&self, columns: &[usize], vector: &[f64]) -> Vec<Pack> {
        let mut product = vec![Pack::default(); self.packs];
        vectorised(
            #[inline(always)]
            || {
                for (column, &index) in self.columns().zip(columns) {
                    for (sum, &entry) in product.iter_mut().zip(column) {
                        *sum += entry * vector[index];
                    }
                }
            },
        );
        product
    }

    /// The lower triangle of JᵀWJ by rows, each followed by that row of JᵀWr.
    pub fn normal_equations(&self, weight: &[Pack], residual: &[Pack]) -> Vec<f64> {
        let count = self.columns().len();
        let (mut sums, mut weighted) = (Vec::with_capacity(count * (count + 3) / 2), weight.to_vec());
        vectorised(
            #[inline(always)]
            || {
                for (row, column) in self.columns().enumerate() {
                    for ((weighted, &weight), &entry) in weighted.iter_mut().zip(weight).zip(column) {
                        *weighted = weight * entry;
                    }
                    for other in self.columns().take(row + 1) {
                        sums.push(dot(&weighted, other));
                    }
                    sums.push(dot(&weighted, residual));
                }
            },
        );
        sums
    }

    /// jᵀZj for each row j, where Z is `covariance` at the indices `columns`.
    pub fn quadratic_forms(&self, columns: &[usize], covariance: &Envelope) -> Vec<Pack> {
        let (mut forms, mut entries) = (vec![Pack::default(); self.packs], Vec::with_capacity(columns.len()));
        vectorised(
            #[inline(always)]
            || {
                for (row, column) in self.columns().enumerate() {
                    entries.clear();
                    for &other in &columns[..row] {
                        entries.push(2.0 * covariance[(columns[row], other)]);
                    }
                    entries.push(covariance[(columns[row], columns[row])]);
                    for (pack, form) in forms.iter_mut().enumerate() {
                        let mut sum = Pack::default();
                        for (other, &entry) in self.columns().zip(&entries) {
                            sum += entry * other[pack];
                        }
                        *form += sum * column[pack];
                    }
                }
            },
        );
        forms
    }
}
