//! Which scans stand apart from the rest, in scale or in shape.

use super::exchange::SIGNIFICANCE;
use super::merge::Merge;
use super::table::Table;
use crate::linalg::order::median;
use crate::posterior::z_score;

/// A scan whose shape is this many times farther off than the median scan's, in variance, stands apart.
const MISFIT: f64 = 9.0;
/// Blocks over which a scan's shape is compared. Fewer would see less detail, and more would dilute a slow change.
const BLOCKS: usize = 32;

/// How each scan stands beside the rest.
pub struct Standing {
    pub scale_sd: Vec<f64>,
    pub odd_scale: Vec<bool>,
    pub odd_shape: Vec<bool>,
}

impl Standing {
    pub fn new(merge: &Merge, residuals: &Table) -> Self {
        let (scans, points) = (residuals.scans(), residuals.points());
        let blocks = residuals.block_sums(BLOCKS.min(points / 4));
        let cells = |scan| residuals.of(scan).filter(|cell| !cell.is_nan()).count() as f64;
        let misfits: Vec<f64> = (0..scans).map(|s| blocks.of(s).map(|sum| sum * sum).sum::<f64>() / cells(s)).collect();
        // This is the long-run variance of the residuals, so it allows for correlated neighbours.
        let usual = median(misfits.iter().copied()).max(1.0);
        let scale_sd: Vec<f64> = merge.scale_information().iter().map(|norm| (usual / norm).sqrt()).collect();
        let away: Vec<f64> = merge.scales.iter().map(|scale| (scale - 1.0).abs()).collect();
        // The sd of a normal distribution is 1.48 times its median deviation.
        let spread = 1.48 * median(away.iter().copied());
        let threshold = z_score(1.0 - SIGNIFICANCE / 10.0 / scans as f64);
        let odd_scale = away.iter().zip(&scale_sd).map(|(away, sd)| *away > threshold * sd.max(spread)).collect();
        Self { scale_sd, odd_scale, odd_shape: misfits.iter().map(|misfit| *misfit > MISFIT * usual).collect() }
    }
}
