//! signal = Σ lines + a spline.

use super::widths::WidthPrior;
use crate::linalg::pack::{Pack, packed, unpacked};
use crate::linalg::simd::vectorised;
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

/// The sum of these lines at rising `u`.
pub fn sum_of(profiles: &[Profile], u: &[f64]) -> Vec<f64> {
    let points = packed(u, u.last().copied().unwrap_or_default());
    let mut sum = vec![Pack::default(); points.len()];
    vectorised(
        #[inline(always)]
        || {
            for profile in profiles {
                for pack in super::tiles::packs_within(&points, profile.support()) {
                    sum[pack] += profile.at(points[pack]).value;
                }
            }
        },
    );
    unpacked(&sum, u.len())
}
