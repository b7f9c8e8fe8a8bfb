//! Periodic fields, which the FFT makes independent.

use std::fmt;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner};

use crate::linalg::sequence::fourier;
use crate::random::{self, Stream};

/// A circulant covariance.
pub struct Spectrum {
    /// The covariance at each lag.
    pub lags: Vec<f64>,
    /// The sd of each Fourier coefficient, up to the highest frequency.
    sd: Vec<f64>,
    inverse: Arc<dyn ComplexToReal<f64>>,
}

impl fmt::Debug for Spectrum {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Spectrum").field("lags", &self.lags).finish_non_exhaustive()
    }
}

impl Spectrum {
    /// A real field cannot tell a frequency from its negative, so the two share their power.
    pub fn new(power: &[f64]) -> Self {
        let size = power.len();
        let variance = (0..=size / 2).map(|k| power[k].midpoint(power[(size - k) % size]) / size as f64);
        let mut spectrum = Self::of_variances(variance.clone(), size);
        spectrum.lags = spectrum.transform(variance.map(Complex::from).collect());
        spectrum
    }

    /// The field with these covariances around a ring. None if they need more negative variance than `tolerance`.
    pub fn of_ring(lags: Vec<f64>, tolerance: f64) -> Option<Self> {
        let size = lags.len();
        let power = fourier(lags);
        let variance = power.iter().map(|power| power.re / size as f64);
        let negative: f64 = variance.clone().map(|variance| 2.0 * variance.min(0.0)).sum();
        (-negative <= tolerance).then(|| Self::of_variances(variance, size))
    }

    fn of_variances(variance: impl Iterator<Item = f64>, size: usize) -> Self {
        let sd = variance.map(|variance| variance.max(0.0).sqrt()).collect();
        Self { lags: Vec::new(), sd, inverse: RealFftPlanner::new().plan_fft_inverse(size) }
    }

    pub fn draw(&self, stream: &mut Stream) -> Vec<f64> {
        let (size, normals) = (self.inverse.len(), random::normals(stream, 2 * self.sd.len()));
        let coefficient = |(k, (sd, pair)): (usize, (&f64, &[f64]))| match k == 0 || 2 * k == size {
            true => Complex::from(sd * pair[0]),
            false => Complex::new(pair[0], pair[1]) * (sd * std::f64::consts::FRAC_1_SQRT_2),
        };
        self.transform(self.sd.iter().zip(normals.chunks(2)).enumerate().map(coefficient).collect())
    }

    fn transform(&self, mut coefficients: Vec<Complex<f64>>) -> Vec<f64> {
        let mut values = self.inverse.make_output_vec();
        self.inverse.process(&mut coefficients, &mut values).expect("the lengths fit, and the ends are real");
        values
    }
}
