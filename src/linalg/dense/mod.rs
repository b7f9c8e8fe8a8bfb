//! Dense factorisations: nalgebra's matrices on faer's kernels.
//!
//! A call to faer cannot be interrupted, so all work goes in blocks, with a look for cancelling between them.

mod budget;
mod cholesky;
mod root;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::DMatrix;
use rayon::prelude::*;

pub use budget::within_budget;
pub use cholesky::Cholesky;
pub use root::Root;

use crate::error::Result;
use crate::progress::Progress;

/// Columns in a block. Fewer would slow the kernels; more would delay cancelling, and hold more memory.
pub const BLOCK: usize = 384;
/// The least multiplications, and the least entries to fill, that repay waking a thread.
const THREADED_PRODUCTS: usize = 1 << 21;
pub const THREADED_ENTRIES: usize = 1 << 14;

fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn view_mut(matrix: &mut DMatrix<f64>) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

fn threads(products: usize) -> Par {
    if products < THREADED_PRODUCTS || rayon::current_num_threads() == 1 { Par::Seq } else { Par::rayon(0) }
}

/// The lower triangle of `target` loses panel × panelᵀ.
fn subtract_outer(target: MatMut<f64>, panel: MatRef<f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let threads = threads(panel.nrows().pow(2) * panel.ncols() / 2);
    triangular::matmul(target, lower, Accum::Add, panel, full, panel.transpose(), full, -1.0, threads);
}

/// A matrix whose columns `fill` writes, in parallel, over zeros.
pub fn by_columns(
    rows: usize,
    columns: usize,
    progress: &Progress,
    fill: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<DMatrix<f64>> {
    let (mut entries, rows_or_one) = (vec![0.0; rows * columns], rows.max(1));
    let each = entries.par_chunks_mut(rows_or_one).enumerate().with_min_len(THREADED_ENTRIES.div_ceil(rows_or_one));
    each.try_for_each(|(index, column)| progress.check().map(|()| fill(index, column)))?;
    Ok(DMatrix::from_vec(rows, columns, entries))
}

/// One column of a matrix.
pub fn column(matrix: &DMatrix<f64>, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

/// aᵀb.
pub fn transposed_times(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut product = DMatrix::zeros(a.ncols(), b.ncols());
    matmul(view_mut(&mut product), Accum::Replace, view(a).transpose(), view(b), 1.0, threads(a.len() * b.ncols()));
    product
}

/// The symmetric `target`, of which only the lower triangle is read, loses aᵀa.
pub fn subtract_gram(target: &mut DMatrix<f64>, a: &DMatrix<f64>, progress: &Progress) -> Result<()> {
    for first in (0..a.nrows()).step_by(BLOCK) {
        progress.check()?;
        subtract_outer(view_mut(target), view(a).subrows(first, BLOCK.min(a.nrows() - first)).transpose());
    }
    target.fill_upper_triangle_with_lower_triangle();
    Ok(())
}
