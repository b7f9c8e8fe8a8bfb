//! The solver that takes any covariance, in cubic time.
//!
//! With G the covariance of the data r, and K their covariance with a target whose own is S, the target's posterior
//! has mean KᵀG⁻¹r and covariance S − KᵀG⁻¹K. S is never inverted, so it may be singular.

mod gradient;
mod probe;

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use crate::error::{Error, Result};
use crate::linalg::dense::{self, BLOCK, Cholesky, Root};
use crate::prior::Reading;
use crate::prior::covariance::{Model, Shape, Sites, Target};
use crate::progress::Progress;
use probe::Probe;

/// A row whose variance, given other rows, is below this share of its own is fixed by them, as far as rounding can tell.
pub const DETERMINED: f64 = 1e-13;
/// How far such a row may lie from where they fix it, in its prior sd.
const CONTRADICTION: f64 = 1e-5;
/// A variance found as the noise's less a correction has too few digits left below this share of the noise's.
const CANCELLED: f64 = 1e-4;

pub struct Dense {
    model: Model,
    /// The data that are conditioned on, in the factor's order.
    kept: Vec<usize>,
    data: Probe,
    factor: Cholesky,
    /// L⁻¹r.
    white: DMatrix<f64>,
}

impl Dense {
    /// None if some rows are fixed by others.
    pub fn new(model: &Model, progress: &Progress) -> Result<Option<Self>> {
        let data = Probe::data(model, &model.sites);
        let factor = Cholesky::new(data.covariance(progress)?, DETERMINED, progress)?;
        factor.map(|factor| Self::of_factor(model, data.outputs().collect(), data, factor, progress)).transpose()
    }

    /// If some rows are fixed by others, it conditions on those others. The rest must agree with them.
    pub fn allowing_redundancy(model: &Model, progress: &Progress) -> Result<Self> {
        Self::new(model, progress)?.map_or_else(|| Self::without_redundant_rows(model, progress), Ok)
    }

    fn without_redundant_rows(model: &Model, progress: &Progress) -> Result<Self> {
        let mut matrix = Probe::data(model, &model.sites).covariance(progress)?;
        let sd = matrix.diagonal().map(|variance| variance.max(0.0).sqrt());
        let scale = sd.map(|sd| if sd > 0.0 { sd.recip() } else { 0.0 });
        for (mut column, factor) in matrix.column_iter_mut().zip(&scale) {
            column.component_mul_assign(&(&scale * *factor));
        }
        let root = Root::new(matrix, DETERMINED, progress)?.scaled(sd.as_slice());
        let (kept, factor) = root.independent();
        let solved =
            Self::of_factor(model, kept.to_vec(), Probe::data(model, &model.sites.pick(kept)), factor, progress)?;
        let fixed = root.times(&solved.white).remove(0);
        match (0..sd.len()).find(|&i| (fixed[i] - model.residual[i]).abs() > CONTRADICTION * sd[i]) {
            None => Ok(solved),
            Some(i) => Err(Error::invalid(
                "noise",
                format!(
                    "row {} has too little noise for its value: this covariance and the other rows fix it at another. \
                     Give the rows more noise, or the signal more freedom",
                    model.sites.rows[i]
                ),
            )),
        }
    }

    fn of_factor(model: &Model, kept: Vec<usize>, data: Probe, factor: Cholesky, progress: &Progress) -> Result<Self> {
        let mut white = DMatrix::from_fn(kept.len(), 1, |i, _| model.residual[kept[i]]);
        factor.forward(&mut white, progress)?;
        Ok(Self { model: model.clone(), kept, data, factor, white })
    }

    /// How many rows were fixed by others.
    pub fn redundant_rows(&self) -> usize {
        self.model.sites.count() - self.kept.len()
    }

    /// rᵀG⁻¹r.
    pub fn chi2(&self) -> f64 {
        self.white.norm_squared()
    }

    pub fn log_evidence(&self) -> f64 {
        -(self.chi2() + self.factor.ln_determinant() + self.kept.len() as f64 * TAU.ln()) / 2.0
    }

    /// The target's mean and variance. `data_of` gives the datum, if any, at each site.
    pub fn moments(
        &self,
        sites: &Sites,
        data_of: &[Option<usize>],
        target: Target,
        progress: &Progress,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let probe = Probe::target(&self.model, sites, target);
        let mut moments = match self.at_data(data_of, target, progress)? {
            Some(moments) => moments,
            None => vec![None; probe.count],
        };
        let missing: Vec<usize> = probe.outputs().filter(|&output| moments[output].is_none()).collect();
        for (done, outputs) in missing.chunks(BLOCK).enumerate() {
            progress.reach((done * BLOCK) as f64 / missing.len() as f64)?;
            let mut cross = self.data.cross(&probe, outputs, progress)?;
            self.factor.forward(&mut cross, progress)?;
            for (&output, column) in outputs.iter().zip(cross.column_iter()) {
                moments[output] = Some((column.dot(&self.white), probe.variance(output) - column.norm_squared()));
            }
        }
        Ok(moments.into_iter().flatten().unzip())
    }

    /// At a datum with independent noise N, the total is the datum less its noise, with mean r − N G⁻¹r and variance
    /// N − N²G⁻¹. For all the data that takes a third of the work.
    fn at_data(&self, data_of: &[Option<usize>], target: Target, progress: &Progress) -> Result<Option<Vec<Moments>>> {
        let (model, count) = (&self.model, self.kept.len());
        let applies = target.component.is_none()
            && target.reading == Reading::Value
            && model.noise.terms.iter().all(|term| matches!(term.shape, Shape::White))
            && self.kept.iter().copied().eq(0..model.sites.count())
            && 3 * data_of.iter().flatten().count() > count;
        if !applies {
            return Ok(None);
        }
        let (noise, inverse) = (model.noise_variance(), self.factor.inverse_diagonal(progress)?);
        let weights = self.weights(&[&model.residual], progress)?;
        let moments = |datum: &Option<usize>| {
            let i = (*datum)?;
            let share = 1.0 - noise[i] * inverse[i];
            (share > CANCELLED).then(|| (model.residual[i] - noise[i] * weights[i], noise[i] * share))
        };
        Ok(Some(data_of.iter().map(moments).collect()))
    }

    /// G⁻¹r for each r.
    fn weights(&self, data: &[impl AsRef<[f64]>], progress: &Progress) -> Result<DMatrix<f64>> {
        let mut weights = DMatrix::from_fn(self.kept.len(), data.len(), |i, j| data[j].as_ref()[self.kept[i]]);
        self.factor.solve(&mut weights, progress)?;
        Ok(weights)
    }

    /// The target's mean, had each of `data` been measured.
    pub fn means(
        &self,
        sites: &Sites,
        target: Target,
        data: &[Vec<f64>],
        progress: &Progress,
    ) -> Result<Vec<Vec<f64>>> {
        let (probe, weights) = (Probe::target(&self.model, sites, target), self.weights(data, progress)?);
        let mut means = vec![Vec::new(); data.len()];
        for outputs in Vec::from_iter(probe.outputs()).chunks(BLOCK) {
            let block = dense::transposed_times(&self.data.cross(&probe, outputs, progress)?, &weights);
            means.iter_mut().enumerate().for_each(|(j, mean)| mean.extend(dense::column(&block, j)));
        }
        Ok(means)
    }

    pub fn covariance(&self, sites: &Sites, target: Target, progress: &Progress) -> Result<DMatrix<f64>> {
        let probe = Probe::target(&self.model, sites, target);
        let mut cross = self.data.cross(&probe, &Vec::from_iter(probe.outputs()), progress)?;
        self.factor.forward(&mut cross, progress)?;
        let mut covariance = probe.covariance(progress)?;
        dense::subtract_gram(&mut covariance, &cross, progress)?;
        Ok(covariance)
    }
}

/// The mean and variance at one site, once they are known.
type Moments = Option<(f64, f64)>;
