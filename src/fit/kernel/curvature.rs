//! The shape of a peak, from differences of its exact gradient.

use nalgebra::{DMatrix, DVector};

use super::Landscape;
use crate::error::Result;

/// Small beside the narrowest peak, which is one in a period.
const STEP: f64 = 1e-6;

/// A peak's principal directions, as columns, and its sd along each.
pub struct Widths {
    pub axes: DMatrix<f64>,
    pub scales: DVector<f64>,
}

impl Widths {
    /// The inverse of the curvature.
    pub fn covariance(&self) -> DMatrix<f64> {
        let root = &self.axes * DMatrix::from_diagonal(&self.scales);
        &root * root.transpose()
    }
}

impl Landscape {
    /// The widths at `point` of a log density with this `slope`. None is above `widest`.
    pub(super) fn widths(
        &self,
        point: &[f64],
        widest: f64,
        slope: impl Fn(&[f64]) -> Result<(f64, Vec<f64>)> + Sync,
    ) -> Result<Widths> {
        let size = point.len();
        let slopes = self.each(&Vec::from_iter(0..=size), |&moved| {
            let point: Vec<f64> = (0..size).map(|k| if k == moved { point[k] + STEP } else { point[k] }).collect();
            Ok(slope(&point)?.1)
        })?;
        let change = |i: usize, j: usize| Some((slopes[i][j] - slopes[size][j]) / STEP).filter(|c| c.is_finite());
        let hessian = DMatrix::from_fn(size, size, |i, j| change(i, j).unwrap_or(0.0));
        let eigen = ((&hessian + hessian.transpose()) / 2.0).symmetric_eigen();
        let scales = eigen.eigenvalues.map(|curvature| curvature.abs().sqrt().recip().min(widest));
        Ok(Widths { axes: eigen.eigenvectors, scales })
    }
}
