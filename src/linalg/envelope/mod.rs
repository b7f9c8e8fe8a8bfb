//! Symmetric matrices whose rows each start where they need to.
//!
//! The Cholesky factor has the same profile, and so has the part of the inverse that variances and gradients need.
//! Work on entry (i, j) spans only the columns that rows i and j share, so a few long rows keep the cost linear.

mod cholesky;

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

pub use cholesky::Cholesky;

use super::lanes::LANES;

/// The lower triangle of a symmetric matrix, each row from its own first column to the diagonal.
#[derive(Clone, Debug)]
pub struct Envelope {
    rows: Arc<[Row]>,
    /// Rows are padded at both ends to whole blocks of `LANES` columns, so that any two line up vector for vector.
    values: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    first: usize,
    /// Where its column 0 would be stored.
    origin: usize,
}

impl Row {
    #[inline(always)]
    fn stored(self, columns: Range<usize>) -> Range<usize> {
        self.origin + columns.start..self.origin + columns.end
    }
}

/// The whole blocks that hold the columns from `first` to `last`.
#[inline(always)]
fn blocks(first: usize, last: usize) -> Range<usize> {
    let start = first / LANES;
    start * LANES..start * LANES + (last / LANES + 1 - start) * LANES
}

impl Envelope {
    /// Row i starts at column `profile[i]`, which is at most i. The starts need not rise.
    pub fn zeros(profile: &[usize]) -> Self {
        let mut length = 0;
        let rows = profile.iter().enumerate().map(|(row, &first)| {
            assert!(first <= row, "row {row} starts past the diagonal");
            let columns = blocks(first, row);
            length += columns.len();
            Row { first, origin: length - columns.end }
        });
        Self { rows: rows.collect(), values: vec![0.0; length] }
    }

    /// Zeros on the same profile.
    pub fn zeros_like(&self) -> Self {
        Self { rows: self.rows.clone(), values: vec![0.0; self.values.len()] }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    /// The column at which a row starts.
    #[inline(always)]
    pub fn first(&self, row: usize) -> usize {
        self.rows[row].first
    }

    /// A row from its first column to the diagonal.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[self.rows[row].stored(self.first(row)..row + 1)]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        let stored = self.rows[row].stored(self.first(row)..row + 1);
        &mut self.values[stored]
    }

    /// Adds weight × vvᵀ, where v holds `values` at the rising `columns`. Each pair of them must be in the profile.
    pub fn add_outer(&mut self, weight: f64, columns: &[usize], values: &[f64]) {
        for (count, (&row, value)) in (1..).zip(columns.iter().zip(values)) {
            let (first, factor) = (self.first(row), weight * value);
            let target = self.row_mut(row);
            for (column, value) in columns[..count].iter().zip(values) {
                target[column - first] += factor * value;
            }
        }
    }

    /// vᵀAv, for a v as in [`Self::add_outer`].
    pub fn quadratic(&self, columns: &[usize], values: &[f64]) -> f64 {
        let term = |(count, (&row, value)): (usize, (&usize, &f64))| {
            let (first, entries) = (self.first(row), self.row(row));
            let before: f64 = columns[..count].iter().zip(values).map(|(column, v)| entries[column - first] * v).sum();
            value * (2.0 * before + value * entries[row - first])
        };
        columns.iter().zip(values).enumerate().map(term).sum()
    }

    #[inline(always)]
    fn place(&self, (i, j): (usize, usize)) -> usize {
        let (row, column) = (self.rows[i.max(j)], i.min(j));
        assert!(column >= row.first, "the entry is outside the profile");
        row.origin + column
    }
}

/// An entry within the profile, from either triangle.
impl Index<(usize, usize)> for Envelope {
    type Output = f64;

    #[inline(always)]
    fn index(&self, entry: (usize, usize)) -> &f64 {
        &self.values[self.place(entry)]
    }
}

impl IndexMut<(usize, usize)> for Envelope {
    #[inline(always)]
    fn index_mut(&mut self, entry: (usize, usize)) -> &mut f64 {
        let place = self.place(entry);
        &mut self.values[place]
    }
}
