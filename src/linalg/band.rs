//! Symmetric band matrices whose width is known at compile time.
//!
//! Each recursion carries its last `Q` rows in an array, which the compiler unrolls into registers.

use std::array::from_fn;

/// A pivot is kept above this share of its diagonal entry, where rounding alone could make it negative.
const LEAST_PIVOT: f64 = 1e-13;

/// `rows[i][r]` is entry (i, i + r). Entries past the last column are 0.
#[derive(Clone, Debug, Default)]
pub struct Band<const Q: usize> {
    pub rows: Vec<[f64; Q]>,
}

/// A = LDLᵀ. `rows[i]` is 1 / Dᵢ, then column i of L below its unit diagonal.
#[derive(Clone, Debug, Default)]
pub struct Factor<const Q: usize> {
    rows: Vec<[f64; Q]>,
}

/// `window` moved along by one, with `first` at its start.
#[inline(always)]
fn pushed<T: Copy, const Q: usize>(first: T, window: [T; Q]) -> [T; Q] {
    from_fn(|r| if r == 0 { first } else { window[r - 1] })
}

impl<const Q: usize> Band<Q> {
    pub fn zeros(size: usize) -> Self {
        Self { rows: vec![[0.0; Q]; size] }
    }

    /// Adds Σⱼ weightⱼ vⱼvⱼᵀ, where vⱼ holds `vectors[j]` from index j on.
    #[inline(always)]
    pub fn add_outers(&mut self, weights: &[f64], vectors: &[[f64; Q]]) {
        let mut pending = [[0.0; Q]; Q];
        let terms = weights.iter().copied().zip(vectors.iter().copied()).chain(std::iter::repeat((0.0, [0.0; Q])));
        for (row, (weight, v)) in self.rows.iter_mut().zip(terms) {
            let sum = |r: usize, s: usize| if r + s < Q { pending[r][s] + weight * v[r] * v[r + s] } else { 0.0 };
            *row = from_fn(|s| row[s] + sum(0, s));
            pending = from_fn(|r| from_fn(|s| sum(r + 1, s)));
        }
    }

    /// The square block that starts at (`first`, `first`).
    #[inline(always)]
    pub fn block(&self, first: usize) -> [[f64; Q]; Q] {
        let rows = &self.rows[first..first + Q];
        from_fn(|r| from_fn(|s| rows[r.min(s)][r.abs_diff(s)]))
    }
}

impl<const Q: usize> Factor<Q> {
    /// Factors the matrix with these rows, in the memory of the last factor.
    #[inline(always)]
    pub fn refactor(&mut self, matrix: &[[f64; Q]]) {
        self.rows.resize(matrix.len(), [0.0; Q]);
        // What the columns so far take from each of the next rows.
        let mut taken = [[0.0; Q]; Q];
        for (factored, given) in self.rows.iter_mut().zip(matrix) {
            let row: [f64; Q] = from_fn(|r| given[r] - taken[0][r]);
            let least = LEAST_PIVOT * given[0];
            let reciprocal = 1.0 / if row[0] > least { row[0] } else { least };
            for r in 1..Q {
                for s in r..Q {
                    let earlier = if s + 1 < Q { taken[r][s - r] } else { 0.0 };
                    taken[r - 1][s - r] = earlier + row[r] * row[s] * reciprocal;
                }
            }
            *factored = from_fn(|r| if r == 0 { reciprocal } else { row[r] * reciprocal });
        }
    }

    /// Overwrites b with A⁻¹b.
    #[inline(always)]
    pub fn solve(&self, b: &mut [f64]) {
        let mut taken = [0.0; Q];
        for (value, row) in b.iter_mut().zip(&self.rows) {
            let solved = *value - taken[0];
            taken = from_fn(|r| if r + 1 < Q { taken[r + 1] + row[r + 1] * solved } else { 0.0 });
            *value = solved * row[0];
        }
        self.solve_upper(b);
    }

    /// Turns independent standard normal numbers into a draw with covariance A⁻¹.
    pub fn colour(&self, normals: &mut [f64]) {
        for (value, row) in normals.iter_mut().zip(&self.rows) {
            *value *= row[0].sqrt();
        }
        self.solve_upper(normals);
    }

    /// Overwrites b with L⁻ᵀb.
    #[inline(always)]
    fn solve_upper(&self, b: &mut [f64]) {
        let mut later = [0.0; Q];
        for (value, row) in b.iter_mut().zip(&self.rows).rev() {
            *value = (1..Q).rev().fold(*value, |rest, r| rest - row[r] * later[r - 1]);
            later = pushed(*value, later);
        }
    }

    /// The entries of Z = A⁻¹ inside the band, by Takahashi's recursion: Zᵢⱼ = δᵢⱼ/Dᵢ − Σₖ Lₖᵢ Zₖⱼ for k > i.
    #[inline(always)]
    pub fn invert_into(&self, inverse: &mut Band<Q>) {
        inverse.rows.resize(self.rows.len(), [0.0; Q]);
        let mut later = [[0.0; Q]; Q];
        for (entries, row) in inverse.rows.iter_mut().zip(&self.rows).rev() {
            let mut new = [0.0; Q];
            for s in 1..Q {
                for r in (1..Q).rev() {
                    new[s] -= row[r] * later[r.min(s) - 1][r.abs_diff(s)];
                }
            }
            new[0] = (1..Q).rev().fold(row[0], |rest, r| rest - row[r] * new[r]);
            *entries = new;
            later = pushed(new, later);
        }
    }

    pub fn log_determinant(&self) -> f64 {
        -self.rows.iter().map(|row| row[0].ln()).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::random::{normals, stream};

    fn matches_the_dense_solver<const Q: usize>(size: usize) {
        let mut stream = stream(size as u64, Q as u64);
        let (mut band, mut dense) = (Band::<Q>::zeros(size), DMatrix::<f64>::zeros(size, size));
        for _ in 0..3 * Q {
            let vectors: Vec<[f64; Q]> = (Q..=size).map(|_| normals(&mut stream, Q).try_into().unwrap()).collect();
            band.add_outers(&vec![0.7; vectors.len()], &vectors);
            for (first, v) in vectors.iter().map(|v| DVector::from_column_slice(v)).enumerate() {
                dense.view_mut((first, first), (Q, Q)).ger(0.7, &v, &v, 1.0);
            }
        }
        let (mut factor, mut inverse) = (Factor::default(), Band::default());
        factor.refactor(&band.rows);
        factor.invert_into(&mut inverse);
        let (oracle, tolerance) = (dense.cholesky().unwrap(), 100.0 * size as f64 * f64::EPSILON);

        let mut b = normals(&mut stream, size);
        let expected = oracle.solve(&DVector::from_column_slice(&b));
        factor.solve(&mut b);
        assert!((DVector::from_vec(b) - expected).amax() < tolerance);
        assert!((factor.log_determinant() - oracle.ln_determinant()).abs() < tolerance);

        let mut root = DMatrix::identity(size, size);
        root.as_mut_slice().chunks_mut(size).for_each(|column| factor.colour(column));
        let covariance = oracle.inverse();
        assert!((&root * root.transpose() - &covariance).amax() < tolerance);
        for first in 0..=size - Q {
            let block = DMatrix::from_fn(Q, Q, |r, s| inverse.block(first)[r][s]);
            assert!((block - covariance.view((first, first), (Q, Q))).amax() < tolerance);
        }
    }

    #[test]
    fn every_width_matches_the_dense_solver() {
        for size in [5, 6, 40] {
            matches_the_dense_solver::<2>(size);
            matches_the_dense_solver::<3>(size);
            matches_the_dense_solver::<4>(size);
            matches_the_dense_solver::<5>(size);
        }
    }
}
