//! A = LLᵀ within an envelope.
//!
//! Both recursions go a column at a time. The rows that reach a column do not depend on each other, so the
//! processor overlaps their short kernels.

use pulp::Simd;

use super::{Envelope, blocks};
use crate::linalg::lanes::{axpy, dot, with_simd};

#[derive(Clone, Debug)]
pub struct Cholesky {
    /// L below its diagonal. The diagonal and the padding are zero, so kernels may run over whole blocks.
    lower: Envelope,
    /// 1 / Lᵢᵢ.
    reciprocals: Vec<f64>,
}

impl Envelope {
    /// Factors in place. None unless the matrix is positive definite.
    pub fn cholesky(self) -> Option<Cholesky> {
        with_simd!(|simd| Cholesky::factor(simd, self))
    }
}

impl Cholesky {
    /// Lᵢⱼ Lⱼⱼ = Aᵢⱼ − Σ Lᵢₖ Lⱼₖ over k < j.
    #[inline(always)]
    fn factor<S: Simd>(simd: S, mut lower: Envelope) -> Option<Self> {
        let (rows, values) = (&*lower.rows, &mut lower.values[..]);
        let mut waiting: Vec<usize> = (0..rows.len()).collect();
        waiting.sort_by_key(|&i| rows[i].first);
        let mut waiting = waiting.into_iter().peekable();
        let (mut reaching, mut reciprocals) = (Vec::new(), Vec::with_capacity(rows.len()));
        for (j, &row) in rows.iter().enumerate() {
            while let Some(i) = waiting.next_if(|&i| rows[i].first <= j) {
                reaching.push(i);
            }
            reaching.retain(|&i| i > j);
            let diagonal = std::mem::take(&mut values[row.origin + j]);
            let own = &values[row.stored(blocks(row.first, j))];
            let pivot = diagonal - dot(simd, own, own);
            if !(pivot > 0.0 && pivot.is_finite()) {
                return None;
            }
            let reciprocal = pivot.sqrt().recip();
            reciprocals.push(reciprocal);
            for &i in &reaching {
                let below = rows[i];
                let shared = blocks(row.first.max(below.first), j);
                let sum = dot(simd, &values[below.stored(shared.clone())], &values[row.stored(shared)]);
                values[below.origin + j] = (values[below.origin + j] - sum) * reciprocal;
            }
        }
        Some(Self { lower, reciprocals })
    }

    pub fn size(&self) -> usize {
        self.reciprocals.len()
    }

    /// ln det A.
    pub fn ln_determinant(&self) -> f64 {
        -2.0 * self.reciprocals.iter().map(|reciprocal| reciprocal.ln()).sum::<f64>()
    }

    /// b ← A⁻¹b.
    pub fn solve(&self, b: &mut [f64]) {
        self.forward(b);
        self.backward(b);
    }

    /// b ← L⁻¹b.
    pub fn forward(&self, b: &mut [f64]) {
        with_simd!(|simd| for i in 0..self.size() {
            let row = self.lower.rows[i];
            let columns = row.first..i;
            let sum = dot(simd, &self.lower.values[row.stored(columns.clone())], &b[columns]);
            b[i] = (b[i] - sum) * self.reciprocals[i];
        })
    }

    /// b ← L⁻ᵀb. It turns unit normal numbers into a draw with covariance A⁻¹.
    pub fn backward(&self, b: &mut [f64]) {
        with_simd!(|simd| for i in (0..self.size()).rev() {
            let row = self.lower.rows[i];
            let solved = b[i] * self.reciprocals[i];
            b[i] = solved;
            axpy(simd, &mut b[row.first..i], -solved, &self.lower.values[row.stored(row.first..i)]);
        })
    }

    /// The entries of A⁻¹ within the profile.
    pub fn selected_inverse(&self) -> Envelope {
        with_simd!(|simd| self.takahashi(simd))
    }

    /// Zᵢⱼ Lⱼⱼ = δᵢⱼ / Lⱼⱼ − Σ Zᵢₖ Lₖⱼ over k > j. Each entry holds its sum until its column is reached.
    #[inline(always)]
    fn takahashi<S: Simd>(&self, simd: S) -> Envelope {
        let mut inverse = self.lower.zeros_like();
        let (rows, lower, z) = (&*self.lower.rows, &self.lower.values[..], &mut inverse.values[..]);
        let mut reaching: Vec<usize> = Vec::new();
        for (j, (&row, &reciprocal)) in rows.iter().zip(&self.reciprocals).enumerate().rev() {
            reaching.retain(|&i| rows[i].first <= j);
            for &i in &reaching {
                let below = rows[i];
                let shared = blocks(row.first.max(below.first), j);
                let (own, other) = (row.stored(shared.clone()), below.stored(shared));
                let entry = -z[below.origin + j] * reciprocal;
                axpy(simd, &mut z[own.clone()], entry, &lower[other.clone()]);
                axpy(simd, &mut z[other], entry, &lower[own]);
                z[below.origin + j] = entry;
            }
            let diagonal = (reciprocal - z[row.origin + j]) * reciprocal;
            let own = row.stored(blocks(row.first, j));
            axpy(simd, &mut z[own.clone()], diagonal, &lower[own]);
            z[row.origin + j] = diagonal;
            reaching.push(j);
        }
        inverse
    }
}
