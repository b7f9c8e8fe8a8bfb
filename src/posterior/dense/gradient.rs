//! d ln evidence = ½ Σ Wᵢⱼ dGᵢⱼ, with W = ααᵀ − G⁻¹ and α = G⁻¹r.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::Dense;
use crate::error::Result;
use crate::linalg::dense::{THREADED_ENTRIES, by_columns, column};
use crate::linalg::lanes::{axpy, dot, with_simd};
use crate::prior::covariance::{Kernel, Response, Sensitivity, Term};
use crate::progress::Progress;

impl Dense {
    /// One for each of the model's terms. No row may be redundant.
    pub fn sensitivities(self, progress: &Progress) -> Result<Vec<Sensitivity>> {
        let alpha = self.weights(&[&self.model.residual], progress)?;
        let mut weights = self.factor.into_inverse(progress)?;
        weights.ger(1.0, &alpha.column(0), &alpha.column(0), -1.0);
        let mut sensitivities = Vec::new();
        for (component, part) in self.model.parts().zip(self.data.parts.iter().flatten()) {
            let on_grid = part.response.as_ref().map(|response| pull_back(&weights, response, part.size, progress));
            let on_grid = on_grid.transpose()?;
            for (term, kernel) in component.terms.iter().zip(&part.kernels) {
                sensitivities.push(sensitivity(term, kernel, on_grid.as_ref().unwrap_or(&weights), progress)?);
            }
        }
        Ok(sensitivities)
    }
}

/// RᵀWR.
fn pull_back(weights: &DMatrix<f64>, response: &Response, size: usize, progress: &Progress) -> Result<DMatrix<f64>> {
    let back = response.transposed(size);
    by_columns(size, size, progress, |site, out| {
        let mut sum = vec![0.0; weights.nrows()];
        with_simd!(|simd| for &(row, weight) in &back.0[site] {
            axpy(simd, &mut sum, weight, column(weights, row));
        });
        back.add(&sum, 0, out);
    })
}

fn sensitivity(term: &Term, kernel: &Kernel, weights: &DMatrix<f64>, progress: &Progress) -> Result<Sensitivity> {
    let (size, scalars) = (weights.nrows(), term.shape.scalars());
    // For each site, the sum down its column of W times the kernel, and times each derivative of the kernel. Those
    // are zero on the diagonal, so the part below it is half of all.
    let sums = (0..size).into_par_iter().with_min_len(THREADED_ENTRIES.div_ceil(size)).map(|site| {
        progress.check()?;
        let weighted = |first: usize, fill: &dyn Fn(&mut [f64])| {
            let mut values = vec![0.0; size - first];
            fill(&mut values);
            with_simd!(|simd| dot(simd, &values, &column(weights, site)[first..]))
        };
        let by_shape: [f64; 3] = std::array::from_fn(|index| match scalars.get(index).and_then(|scalar| scalar.slot) {
            Some(_) => weighted(site, &|values| kernel.add_column_by(index, site, values)),
            None => 0.0,
        });
        Ok((weighted(0, &|values| kernel.add_column(0, kernel, site, 1.0, values)), by_shape))
    });
    let (envelope, by_shape): (Vec<f64>, Vec<[f64; 3]>) = sums.collect::<Result<_>>()?;
    let shape = std::array::from_fn(|index| by_shape.iter().map(|sums| sums[index]).sum());
    Ok(Sensitivity { envelope, shape })
}
