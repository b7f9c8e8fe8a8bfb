//! Priors learned from the data.

mod adaptive;
mod few;
pub mod frame;
pub mod gibbs;
mod holes;
pub mod kernel;
pub mod lines;
mod mixture;
mod ripples;
pub mod roots;
pub mod splines;
pub mod stitched;
mod wiggles;

use crate::error::Result;
use crate::posterior::Posterior;

/// A denoised scan, which can be read at any rising, finite positions.
pub trait Fit: Send + Sync {
    fn signal(&self, x: &[f64]) -> Result<Posterior<'_>>;

    /// d signal / dx.
    fn slope(&self, x: &[f64]) -> Result<Posterior<'_>>;

    /// In x's unit.
    fn length_scale(&self, x: &[f64]) -> Vec<f64>;

    fn effective_dof(&self) -> f64;

    fn log_evidence(&self) -> f64;
}
