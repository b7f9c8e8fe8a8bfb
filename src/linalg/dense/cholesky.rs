//! A = LLᵀ, for a positive definite A.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{MatMut, Par};
use nalgebra::DMatrix;

use super::{BLOCK, subtract_outer, threads, view, view_mut};
use crate::error::Result;
use crate::progress::Progress;

pub struct Cholesky {
    /// Only the lower triangle means anything.
    pub(super) lower: DMatrix<f64>,
}

impl Cholesky {
    /// Factors the lower triangle in place. None if a pivot is no more than `tolerance` times its diagonal entry.
    pub fn new(mut matrix: DMatrix<f64>, tolerance: f64, progress: &Progress) -> Result<Option<Self>> {
        let (size, diagonal) = (matrix.nrows(), matrix.diagonal());
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(BLOCK, Par::Seq, Default::default()));
        for first in (0..size).step_by(BLOCK) {
            progress.reach(1.0 - (1.0 - first as f64 / size as f64).powi(3))?;
            let width = BLOCK.min(size - first);
            let (mut corner, _, mut panel, rest) =
                view_mut(&mut matrix).get_mut(first.., first..).split_at_mut(width, width);
            let stack = MemStack::new(&mut scratch);
            let factored = cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default());
            if factored.is_err() || !(0..width).all(|i| corner[(i, i)].powi(2) > tolerance * diagonal[first + i]) {
                return Ok(None);
            }
            let threads = threads(panel.nrows() * width * width / 2);
            solve_lower_triangular_in_place(corner.rb(), panel.rb_mut().transpose_mut(), threads);
            subtract_outer(rest, panel.rb());
        }
        Ok(Some(Self { lower: matrix }))
    }

    pub fn size(&self) -> usize {
        self.lower.nrows()
    }

    /// ln det A.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.lower.diagonal().iter().map(|pivot| pivot.ln()).sum::<f64>()
    }

    /// B ← L⁻¹B.
    pub fn forward(&self, b: &mut DMatrix<f64>, progress: &Progress) -> Result<()> {
        in_blocks(b, progress, |block| self.forward_from(0, block))
    }

    /// B ← A⁻¹B.
    pub fn solve(&self, b: &mut DMatrix<f64>, progress: &Progress) -> Result<()> {
        in_blocks(b, progress, |block| self.solve_from(0, block))
    }

    /// The diagonal of A⁻¹, which is the squared length of each column of L⁻¹.
    pub fn inverse_diagonal(&self, progress: &Progress) -> Result<Vec<f64>> {
        let (size, mut diagonal) = (self.size(), Vec::new());
        for first in (0..size).step_by(BLOCK) {
            progress.reach(1.0 - (1.0 - first as f64 / size as f64).powi(3))?;
            let mut block = DMatrix::identity(size - first, BLOCK.min(size - first));
            self.forward_from(first, view_mut(&mut block));
            diagonal.extend(block.column_iter().map(|column| column.norm_squared()));
        }
        Ok(diagonal)
    }

    /// A⁻¹. Its lower triangle from any column on needs only that part of L, so it takes L's place.
    pub fn into_inverse(mut self, progress: &Progress) -> Result<DMatrix<f64>> {
        let size = self.size();
        for first in (0..size).step_by(BLOCK) {
            progress.check()?;
            let mut block = DMatrix::identity(size - first, BLOCK.min(size - first));
            self.solve_from(first, view_mut(&mut block));
            self.lower.view_mut((first, first), block.shape()).copy_from(&block);
        }
        self.lower.fill_upper_triangle_with_lower_triangle();
        Ok(self.lower)
    }

    /// `b` is the rows from `first` on of columns that are zero above.
    fn forward_from(&self, first: usize, b: MatMut<f64>) {
        let threads = threads(b.nrows().pow(2) * b.ncols() / 2);
        solve_lower_triangular_in_place(view(&self.lower).get(first.., first..), b, threads);
    }

    fn solve_from(&self, first: usize, mut b: MatMut<f64>) {
        self.forward_from(first, b.rb_mut());
        let threads = threads(b.nrows().pow(2) * b.ncols() / 2);
        solve_upper_triangular_in_place(view(&self.lower).get(first.., first..).transpose(), b, threads);
    }
}

fn in_blocks(b: &mut DMatrix<f64>, progress: &Progress, work: impl Fn(MatMut<f64>)) -> Result<()> {
    let columns = b.ncols();
    for first in (0..columns).step_by(BLOCK) {
        progress.check()?;
        work(view_mut(b).subcols_mut(first, BLOCK.min(columns - first)));
    }
    Ok(())
}
