//! A = RRᵀ for a positive semi-definite A, by Cholesky with the largest pivot first. It stops at A's rank.

use faer::linalg::matmul::matmul;
use faer::prelude::Reborrow;
use faer::{Accum, Par};
use nalgebra::DMatrix;

use super::{Cholesky, subtract_outer, threads, view, view_mut};
use crate::error::Result;
use crate::progress::Progress;

/// Columns between updates of the rest. Within a panel the work is by vectors, so this is narrower than a block.
const PANEL: usize = 64;

pub struct Root {
    /// A lower trapezoid, with a column for each pivot.
    factor: DMatrix<f64>,
    /// The row of A that each of its rows stands for.
    order: Vec<usize>,
}

impl Root {
    /// Factors the lower triangle in place, until no pivot is above `tolerance` times the first.
    pub fn new(mut matrix: DMatrix<f64>, tolerance: f64, progress: &Progress) -> Result<Self> {
        let size = matrix.nrows();
        let (mut order, mut left) = (Vec::from_iter(0..size), matrix.diagonal().as_slice().to_vec());
        let floor = tolerance * left.iter().copied().fold(0.0, f64::max);
        let (mut rank, mut swaps) = (0, Vec::new());
        while let Some(best) = next_pivot(&left[rank..], floor).map(|offset| rank + offset) {
            let first = rank / PANEL * PANEL;
            swap_symmetric(&mut matrix, first, rank, best);
            order.swap(rank, best);
            left.swap(rank, best);
            swaps.push(best);
            eliminate(&mut matrix, first, rank, &mut left);
            rank += 1;
            if rank % PANEL == 0 {
                progress.check()?;
                let (panel, rest) = view_mut(&mut matrix).get_mut(rank.., first..).split_at_col_mut(PANEL);
                subtract_outer(rest, panel.rb());
            }
        }
        let mut entries: Vec<f64> = matrix.data.into();
        entries.truncate(size * rank);
        entries.shrink_to_fit();
        // A column has missed the swaps made after its own panel. Making them now, within it, suits the cache.
        for (index, column) in entries.chunks_exact_mut(size.max(1)).enumerate() {
            column[..index].fill(0.0);
            ((index / PANEL + 1) * PANEL..rank).for_each(|row| column.swap(row, swaps[row]));
        }
        Ok(Self { factor: DMatrix::from_vec(size, rank, entries), order })
    }

    /// The root of DAD, for a diagonal D.
    pub fn scaled(mut self, diagonal: &[f64]) -> Self {
        for mut column in self.factor.column_iter_mut() {
            column.iter_mut().zip(&self.order).for_each(|(entry, &row)| *entry *= diagonal[row]);
        }
        self
    }

    pub fn rank(&self) -> usize {
        self.factor.ncols()
    }

    /// The rows of A that determine the others, and the factor of A within them.
    pub fn independent(&self) -> (&[usize], Cholesky) {
        (&self.order[..self.rank()], Cholesky { lower: self.factor.rows(0, self.rank()).into_owned() })
    }

    /// The columns of RB.
    pub fn times(&self, b: &DMatrix<f64>) -> Vec<Vec<f64>> {
        let mut product = DMatrix::zeros(self.order.len(), b.ncols());
        let threads = threads(self.factor.len() * b.ncols());
        matmul(view_mut(&mut product), Accum::Replace, view(&self.factor), view(b), 1.0, threads);
        let restored = |index| {
            let mut column = vec![0.0; self.order.len()];
            self.order.iter().zip(super::column(&product, index)).for_each(|(&row, &value)| column[row] = value);
            column
        };
        (0..b.ncols()).map(restored).collect()
    }
}

/// The largest of the diagonal that is left, if it stands above `floor` and the rounding that negative entries show.
fn next_pivot(left: &[f64], floor: f64) -> Option<usize> {
    let (highest, rounding) =
        left.iter().fold((0.0_f64, floor), |(high, low), &entry| (high.max(entry), low.max(-entry)));
    left.iter().position(|&entry| entry == highest).filter(|_| highest > rounding)
}

/// Swaps rows and columns a ≤ b of a lower triangle, from column `first` on. The diagonal is kept apart.
fn swap_symmetric(matrix: &mut DMatrix<f64>, first: usize, a: usize, b: usize) {
    (first..a).for_each(|column| matrix.swap((a, column), (b, column)));
    (a + 1..b).for_each(|between| matrix.swap((between, a), (b, between)));
    (b + 1..matrix.nrows()).for_each(|row| matrix.swap((row, a), (row, b)));
}

/// Finishes column `index` of the panel that starts at `first`, and takes it from the diagonal that is `left`.
fn eliminate(matrix: &mut DMatrix<f64>, first: usize, index: usize, left: &mut [f64]) {
    let (earlier, rest) = view_mut(matrix).get_mut(index.., first..).split_at_col_mut(index - first);
    let earlier = earlier.rb();
    matmul(rest.subcols_mut(0, 1), Accum::Add, earlier, earlier.subrows(0, 1).transpose(), -1.0, Par::Seq);
    let (size, pivot) = (matrix.nrows(), left[index].sqrt());
    let (column, reciprocal) = (&mut matrix.as_mut_slice()[index * size..][index..size], pivot.recip());
    for (entry, left) in column.iter_mut().zip(&mut left[index..]) {
        *entry *= reciprocal;
        *left -= *entry * *entry;
    }
    column[0] = pivot;
}
