//! A small dense block of a sparse Jacobian, stored by columns that are padded to whole vectors.

use pulp::Simd;

use super::envelope::Envelope;
use super::lanes::{LANES, axpy, with_simd};
use super::vector::Vector;

/// Columns that share each load in a product, and whose sums overlap in the processor.
const TOGETHER: usize = 4;

pub struct Block {
    pub values: Vec<f64>,
    /// A multiple of `LANES`.
    rows: usize,
    columns: usize,
}

impl Block {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let rows = rows.next_multiple_of(LANES);
        // Spare columns let a kernel take them a few at a time.
        Self { values: vec![0.0; rows * columns.next_multiple_of(TOGETHER)], rows, columns }
    }

    #[inline(always)]
    pub fn entry(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.values[column * self.rows + row]
    }

    #[inline(always)]
    fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.rows..][..self.rows]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.columns).map(move |column| self.column(column)[row])
    }

    /// Jv, where v is `vector` at the `indices`.
    pub fn times(&self, indices: &[usize], vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.rows];
        with_simd!(|simd| for (column, &index) in indices.iter().enumerate() {
            axpy(simd, &mut product, vector[index], self.column(column));
        });
        product
    }

    /// Appends the products of the first `count` columns with v, which holds `values` from row `first` on.
    #[inline(always)]
    pub fn push_products<S: Simd>(&self, simd: S, count: usize, first: usize, values: &[f64], products: &mut Vec<f64>) {
        let (values, wanted) = (S::as_simd_f64s(values).0, products.len() + count);
        for group in (0..count).step_by(TOGETHER) {
            let column = |k: usize| &S::as_simd_f64s(&self.column(group + k)[first..]).0[..values.len()];
            let columns = [column(0), column(1), column(2), column(3)];
            let mut sums = [simd.splat_f64s(0.0); TOGETHER];
            for (row, &value) in values.iter().enumerate() {
                for k in 0..TOGETHER {
                    sums[k] = simd.mul_add_e_f64s(value, columns[k][row], sums[k]);
                }
            }
            let mut totals = [0.0; TOGETHER];
            for k in 0..TOGETHER {
                totals[k] = simd.reduce_sum_f64s(sums[k]);
            }
            products.extend_from_slice(&totals);
        }
        products.truncate(wanted);
    }

    /// JᵀWr, then the lower triangle of JᵀWJ by rows.
    pub fn normal_equations(&self, weight: &[f64], residual: &[f64]) -> Vec<f64> {
        let mut sums = Vec::with_capacity(self.columns * (self.columns + 3) / 2 + TOGETHER);
        let mut weighted = vec![0.0; self.rows];
        with_simd!(|simd| for count in 0..=self.columns {
            let (values, count) = if count == 0 { (residual, self.columns) } else { (self.column(count - 1), count) };
            product_into(simd, &mut weighted, weight, values);
            self.push_products(simd, count, 0, &weighted, &mut sums);
        });
        sums
    }

    /// jᵀZj for each row j, where Z is `covariance` at the `indices`.
    pub fn quadratic_forms(&self, indices: &[usize], covariance: &Envelope) -> Vec<f64> {
        let mut forms = vec![0.0; self.rows];
        with_simd!(|simd| self.add_quadratic_forms(simd, indices, covariance, &mut forms));
        forms
    }

    #[inline(always)]
    fn add_quadratic_forms<S: Simd>(&self, simd: S, indices: &[usize], covariance: &Envelope, forms: &mut [f64]) {
        let mut entries = vec![0.0; self.columns.next_multiple_of(TOGETHER)];
        for (column, &index) in indices.iter().enumerate() {
            for (entry, &other) in entries.iter_mut().zip(&indices[..column]) {
                *entry = 2.0 * covariance[(index, other)];
            }
            entries[column] = covariance[(index, index)];
            let groups = entries[..(column + 1).next_multiple_of(TOGETHER)].as_chunks::<TOGETHER>().0;
            for first in (0..self.rows).step_by(Vector::<S>::WIDTH) {
                let mut sums = [Vector::splat(simd, 0.0); TOGETHER];
                for (group, values) in groups.iter().zip(self.values.chunks_exact(TOGETHER * self.rows)) {
                    for k in 0..TOGETHER {
                        sums[k] = Vector::load(simd, values, k * self.rows + first)
                            .mul_add(sums[k].filled(group[k]), sums[k]);
                    }
                }
                ((sums[0] + sums[1] + (sums[2] + sums[3])) * Vector::load(simd, self.column(column), first))
                    .add_to(forms, first);
            }
        }
    }
}

#[inline(always)]
fn product_into<S: Simd>(simd: S, product: &mut [f64], a: &[f64], b: &[f64]) {
    let factors = S::as_simd_f64s(a).0.iter().zip(S::as_simd_f64s(b).0);
    for (product, (&a, &b)) in S::as_mut_simd_f64s(product).0.iter_mut().zip(factors) {
        *product = simd.mul_f64s(a, b);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::random::{normals, stream};

    #[test]
    fn kernels_match_the_plain_products() {
        for (rows, columns) in [(8, 1), (16, 4), (24, 7), (40, 13)] {
            let mut stream = stream(rows as u64, 0);
            let dense = DMatrix::from_vec(rows, columns, normals(&mut stream, rows * columns));
            let [weight, residual] = [(); 2].map(|()| DVector::from_vec(normals(&mut stream, rows)));
            let mut block = Block::zeros(rows, columns);
            block.values[..dense.len()].copy_from_slice(dense.as_slice());
            let close =
                |a: &[f64], b: &[f64]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-10);

            let weighted = dense.transpose() * DMatrix::from_diagonal(&weight);
            let (gram, gradient) = (&weighted * &dense, &weighted * &residual);
            let triangle = (0..columns).flat_map(|i| (0..=i).map(move |j| (i, j)));
            let expected: Vec<f64> =
                gradient.iter().copied().chain(triangle.clone().map(|entry| gram[entry])).collect();
            assert!(close(&block.normal_equations(weight.as_slice(), residual.as_slice()), &expected));

            let (indices, mut matrix) = (Vec::from_iter(0..columns), Envelope::zeros(&vec![0; columns]));
            triangle.for_each(|entry| matrix[entry] = gram[entry]);
            assert!(close(
                &block.quadratic_forms(&indices, &matrix),
                (&dense * gram * dense.transpose()).diagonal().as_slice()
            ));
            assert!(close(&block.times(&indices, gradient.as_slice()), (&dense * &gradient).as_slice()));
        }
    }
}
