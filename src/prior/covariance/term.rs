//! One term of a covariance: C(x, x′) = e(x) e(x′) ρ(x, x′), where the envelope e is an amplitude times any windows.

use std::f64::consts::FRAC_2_SQRT_PI;
use std::sync::Arc;

use libm::erfc;
use nalgebra::DMatrix;

use super::spectrum::Spectrum;
use super::{Family, Profile, Sites};
use crate::error::{Error, Result};
use crate::linalg::dense;
use crate::progress::Progress;

/// The rounding that a matrix's entries may have, beside the largest: that of one saved with seven digits. It moves
/// eigenvalues by about √size times as much.
const ROUNDING: f64 = 1e-7;

#[derive(Clone, Debug)]
pub struct Term {
    pub shape: Shape,
    pub(super) amplitude: Amplitude,
    pub(super) windows: Vec<Window>,
    /// Divides the envelope in each row.
    exposure: Option<Arc<[f64]>>,
    /// Its place in the request.
    pub field: Arc<str>,
}

/// The factor ρ.
#[derive(Clone, Debug)]
pub enum Shape {
    /// Rows are independent.
    White,
    Matrix(Arc<DMatrix<f64>>),
    Spectrum(Arc<Spectrum>),
    /// A function of |x − x′| / scale.
    Stationary {
        family: Family,
        scale: Scalar,
    },
    /// With this length scale.
    Gibbs(Arc<Profile>),
}

/// A parameter's present value, and its place among the free ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub value: f64,
    pub slot: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Amplitude {
    Sd(Scalar),
    Variance(Scalar),
    Profile(Arc<Profile>),
    /// An sd for each row.
    Rows(Arc<[f64]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub from: f64,
    pub to: f64,
    pub edge: Scalar,
}

/// The derivatives of ln evidence with respect to one term.
#[derive(Clone, Debug, Default)]
pub struct Sensitivity {
    /// In ln e at each site.
    pub envelope: Vec<f64>,
    /// In the logs of [`Shape::scalars`].
    pub shape: [f64; 3],
}

impl Scalar {
    pub fn fixed(value: f64) -> Self {
        Self { value, slot: None }
    }

    fn set(&mut self, values: &[f64]) {
        self.value = self.slot.map_or(self.value, |slot| values[slot]);
    }

    fn credit(self, gradient: &mut [f64], derivative: impl FnOnce() -> f64) {
        if let Some(slot) = self.slot {
            gradient[slot] += derivative();
        }
    }
}

impl Window {
    fn at(self, x: f64) -> f64 {
        // Taken from the nearer edge, the far tail keeps its digits.
        let (opened, left) = ((x - self.from) / self.edge.value, (self.to - x) / self.edge.value);
        (erfc(-opened.min(left)) - erfc(opened.max(left))) / 2.0
    }

    /// The derivatives of ln w in x and in ln edge.
    fn log_derivatives(self, x: f64) -> (f64, f64) {
        let value = self.at(x);
        if value < f64::MIN_POSITIVE {
            return (0.0, 0.0);
        }
        let (rise, fall) = ((x - self.from) / self.edge.value, (x - self.to) / self.edge.value);
        let bell = |t: f64| FRAC_2_SQRT_PI / 2.0 * (-t * t).exp() / value;
        ((bell(rise) - bell(fall)) / self.edge.value, fall * bell(fall) - rise * bell(rise))
    }
}

impl Shape {
    /// Its scale, power and decay, as far as it has them.
    pub fn scalars(&self) -> Vec<Scalar> {
        self.clone().scalars_mut().into_iter().map(|scalar| *scalar).collect()
    }

    fn scalars_mut(&mut self) -> Vec<&mut Scalar> {
        match self {
            Self::Stationary { family: Family::Cauchy { power, decay }, scale } => vec![scale, power, decay],
            Self::Stationary { family: Family::PoweredExponential { power }, scale } => vec![scale, power],
            Self::Stationary { scale, .. } => vec![scale],
            _ => Vec::new(),
        }
    }

    /// ρ(x, x) in a row.
    pub fn variance(&self, row: usize) -> f64 {
        match self {
            Self::Matrix(matrix) => matrix[(row, row)],
            Self::Spectrum(spectrum) => spectrum.lags[0],
            _ => 1.0,
        }
    }

    /// ℓ at each x, if the shape is an overlap of Gaussians.
    pub fn gaussian_lengths(&self, x: &[f64]) -> Option<Vec<f64>> {
        match self {
            Self::Stationary { family: Family::SquaredExponential, scale } => Some(vec![scale.value; x.len()]),
            Self::Gibbs(length) => Some(x.iter().map(|&x| length.at(x)).collect()),
            _ => None,
        }
    }

    /// d ln ℓ / dx.
    pub fn length_log_slope(&self, x: f64) -> f64 {
        if let Self::Gibbs(length) = self { length.log_slope(x) } else { 0.0 }
    }
}

impl Term {
    pub(super) fn new(shape: Shape, amplitude: Amplitude, field: &str) -> Self {
        Self { shape, amplitude, windows: Vec::new(), exposure: None, field: field.into() }
    }

    /// Independent noise, with an sd for each row.
    pub fn white(sd: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Shape::White, Amplitude::Rows(sd.into_iter().collect()), "sigma")
    }

    pub fn gibbs(amplitude: Profile, length_scale: Profile) -> Self {
        Self::new(Shape::Gibbs(Arc::new(length_scale)), Amplitude::Profile(Arc::new(amplitude)), "prior")
    }

    /// Turns the covariance of y into that of y / exposure.
    pub fn per_exposure(self, exposure: Option<Arc<[f64]>>) -> Self {
        Self { exposure, ..self }
    }

    /// Gives the free parameters these values.
    pub fn set(&mut self, values: &[f64]) {
        if let Amplitude::Sd(scalar) | Amplitude::Variance(scalar) = &mut self.amplitude {
            scalar.set(values);
        }
        self.windows.iter_mut().for_each(|window| window.edge.set(values));
        self.shape.scalars_mut().into_iter().for_each(|scalar| scalar.set(values));
    }

    /// Whether it is given between rows, and so says nothing of other positions.
    pub fn is_by_row(&self) -> bool {
        matches!(self.shape, Shape::White | Shape::Matrix(_) | Shape::Spectrum(_))
    }

    pub fn is_differentiable(&self) -> bool {
        match self.shape {
            Shape::Stationary { family, .. } => family.is_differentiable(),
            _ => !self.is_by_row(),
        }
    }

    /// Fails for a matrix that is no covariance. It costs a factorisation.
    pub fn check_definite(&self, progress: &Progress) -> Result<()> {
        let Shape::Matrix(matrix) = &self.shape else { return Ok(()) };
        let (mut shifted, largest) = (DMatrix::clone(matrix), matrix.amax());
        shifted.set_diagonal(&matrix.diagonal().add_scalar(ROUNDING * (matrix.nrows() as f64).sqrt() * largest));
        if largest == 0.0 || dense::Cholesky::new(shifted, 0.0, progress)?.is_some() {
            return Ok(());
        }
        let field = format!("{}.values", self.field);
        let detail = format!(
            "{field} is not positive semi-definite, so it is no covariance: it gives some sum of rows a negative \
             variance. If it was rounded, send more digits"
        );
        Err(Error::invalid(field, detail))
    }

    /// e at each site. Where that goes by the row, it is 0 at a site that has none.
    pub fn envelope(&self, sites: &Sites) -> Vec<f64> {
        let mut envelope = match &self.amplitude {
            Amplitude::Sd(sd) => vec![sd.value; sites.count()],
            Amplitude::Variance(variance) => vec![variance.value.sqrt(); sites.count()],
            Amplitude::Profile(profile) => sites.x.iter().map(|&x| profile.at(x)).collect(),
            Amplitude::Rows(sd) => sites.rows.iter().map(|&row| sd.get(row).copied().unwrap_or(0.0)).collect(),
        };
        for window in &self.windows {
            envelope.iter_mut().zip(&*sites.x).for_each(|(value, &x)| *value *= window.at(x));
        }
        if let Some(exposure) = &self.exposure {
            for (value, &row) in envelope.iter_mut().zip(&*sites.rows) {
                *value = exposure.get(row).filter(|exposure| **exposure > 0.0).map_or(0.0, |by| *value / by);
            }
        }
        envelope
    }

    /// d ln e / dx.
    pub fn envelope_log_slope(&self, x: f64) -> f64 {
        let own = if let Amplitude::Profile(profile) = &self.amplitude { profile.log_slope(x) } else { 0.0 };
        self.windows.iter().fold(own, |sum, window| sum + window.log_derivatives(x).0)
    }

    /// Adds this term's part of the gradient of ln evidence in the logs of the free parameters.
    pub fn add_gradient(&self, sites: &Sites, sensitivity: &Sensitivity, gradient: &mut [f64]) {
        let by_site = &sensitivity.envelope;
        match self.amplitude {
            Amplitude::Sd(sd) => sd.credit(gradient, || by_site.iter().sum()),
            Amplitude::Variance(variance) => variance.credit(gradient, || by_site.iter().sum::<f64>() / 2.0),
            Amplitude::Profile(_) | Amplitude::Rows(_) => {}
        }
        for window in &self.windows {
            let by_edge = || by_site.iter().zip(&*sites.x).map(|(by, &x)| by * window.log_derivatives(x).1).sum();
            window.edge.credit(gradient, by_edge);
        }
        for (scalar, derivative) in self.shape.scalars().into_iter().zip(sensitivity.shape) {
            scalar.credit(gradient, || derivative);
        }
    }
}
