//! What can be said of a scan with too few rows to smooth: the rows themselves, and little between them.

use super::frame::{Frame, Moments};
use crate::linalg::sequence::interpolate_at;
use crate::prior::Reading;

/// The broken line through the rows. Between two rows the signal may stray by the scan's whole range.
pub fn moments(frame: &Frame, u: &[f64], reading: Reading) -> Moments {
    // Half a count is what Jeffreys' prior adds, and keeps a zero from being certain.
    let level = |(&y, &weight): (&f64, &f64)| if frame.counts { y + 0.5 / weight } else { y };
    let levels: Vec<f64> = frame.y.iter().zip(&frame.weight).map(level).collect();
    let noise = |(&level, &weight): (&f64, &f64)| if frame.counts { level / weight } else { 1.0 / weight };
    let variances: Vec<f64> = levels.iter().zip(&frame.weight).map(noise).collect();
    let stray = frame.range().powi(2);
    let (mean, variance) = u
        .iter()
        .map(|&u| {
            let right = frame.u.partition_point(|&row| row <= u).min(frame.rows() - 1);
            let left = right.saturating_sub(1);
            let gap = (frame.u[right] - frame.u[left]).max(1e-12);
            let gap = if left == right { 1.0 } else { gap };
            let share = (u - frame.u[left]) / gap;
            match reading {
                Reading::Value => (
                    interpolate_at(&frame.u, &levels, u),
                    interpolate_at(&frame.u, &variances, u) + share * (1.0 - share) * stray,
                ),
                Reading::Slope => {
                    ((levels[right] - levels[left]) / gap, (variances[left] + variances[right] + stray) / (gap * gap))
                }
            }
        })
        .unzip();
    Moments { mean, variance }
}
