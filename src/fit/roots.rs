//! Counts fitted as their square roots, √(y + ⅜), whose noise is nearly Gaussian with variance ¼.

use super::Fit;
use super::wiggles::Rescaled;
use crate::error::Result;
use crate::linalg::sequence::interpolate;
use crate::linalg::simd::zip_map;
use crate::noise::Noise;
use crate::posterior::{Link, Posterior};
use crate::scan::Series;

/// The roots of counts that have the variance y / `weight`, and the roots' own weights.
pub fn roots(y: &[f64], weight: &[f64]) -> (Vec<f64>, Vec<f64>) {
    (zip_map([y, weight], |[y, weight]| (y + 0.375 / weight).sqrt()), zip_map([weight], |[weight]| 4.0 * weight))
}

/// A fit to the roots, read as the signal itself.
pub struct Rooted<F: ?Sized> {
    pub roots: Box<F>,
    x: Vec<f64>,
    /// At each row, what a mean root's square is too high by: ⅛ of a count.
    offset: Vec<f64>,
}

impl<F: Fit + ?Sized> Rooted<F> {
    /// `fit` is given the roots and their noise. The noise's variance must go as the signal.
    pub fn new(series: &Series, noise: &Noise, fit: impl FnOnce(&Series, &Noise) -> Result<Box<F>>) -> Result<Self> {
        let (y, weight) = roots(&series.y, &noise.weight);
        let root_noise = Noise {
            weight,
            proportional: false,
            doubt: noise.doubt.as_ref().map(|doubt| zip_map([doubt, &y], |[doubt, root]| doubt / (4.0 * root * root))),
            summary: noise.summary.clone(),
        };
        let roots = fit(&Series { x: series.x.clone(), y }, &root_noise)?;
        Ok(Self { roots, x: series.x.clone(), offset: zip_map([&noise.weight], |[weight]| 0.125 / weight) })
    }
}

impl<F: Fit + ?Sized> Fit for Rooted<F> {
    fn signal(&self, x: &[f64]) -> Result<Posterior<'_>> {
        Ok(Posterior { link: Link::Square { offset: interpolate(&self.x, &self.offset, x) }, ..self.roots.signal(x)? })
    }

    /// (g²)′ = 2 g g′, with g and g′ taken as independent, which they are away from the ends.
    fn slope(&self, x: &[f64]) -> Result<Posterior<'_>> {
        let (root, slope) = (self.roots.signal(x)?, self.roots.slope(x)?);
        let centre = zip_map([&root.centre, &slope.centre], |[root, slope]| 2.0 * root * slope);
        let spread = zip_map([&root.centre, &root.spread, &slope.centre, &slope.spread], |[g, sg, slope, ss]| {
            2.0 * ((g * g + sg * sg) * ss * ss + (slope * sg).powi(2)).sqrt()
        });
        let scatter = Rescaled::boxed(slope.scatter, &slope.spread, &spread);
        Ok(Posterior { centre, spread, link: Link::Identity, scatter })
    }

    fn length_scale(&self, x: &[f64]) -> Vec<f64> {
        self.roots.length_scale(x)
    }

    fn effective_dof(&self) -> f64 {
        self.roots.effective_dof()
    }

    /// Of the roots.
    fn log_evidence(&self) -> f64 {
        self.roots.log_evidence()
    }
}
