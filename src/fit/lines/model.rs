//! signal = Σ lines + a spline.

use super::widths::WidthPrior;
use crate::prior::line::{Line, Profile, Shape};

/// The order of the background's spline.
pub const ORDER: usize = 3;

/// Everything that a solve moves.
#[derive(Clone)]
pub struct Model {
    pub lines: Vec<(Line, WidthPrior)>,
    pub shape: Shape,
    /// The background's.
    pub coefficients: Vec<f64>,
}

impl Model {
    pub fn profiles(&self) -> Vec<Profile> {
        self.lines.iter().map(|&(line, _)| Profile::new(line, self.shape)).collect()
    }
}
