//! What long tails hide. A peak with Lorentzian wings stands on them, so its feet are too high and its area too small.

use std::f64::consts::FRAC_PI_2;

use super::peak::PeakGauge;
use super::window::{Window, average, detected_share};

/// The wings are judged between these distances from the top, in half widths.
const WINGS: [f64; 2] = [2.5, 3.8];
/// The mean level there of a Gaussian and of a Lorentzian of height 1.
const WING_LEVELS: [f64; 2] = [0.003, 0.095];
/// How far real wings stray from a Lorentzian's, as a share of the allowance.
const SHAPE_ERROR: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tails {
    /// Their size, over that of a Lorentzian's.
    pub share: f64,
    /// Their height at the feet.
    pub lift: f64,
    /// Their area beyond the feet.
    pub beyond: f64,
    /// The sd of all that they add to the area.
    pub area_sd: f64,
}

/// A Lorentzian of height 1, at a distance in half widths.
pub fn lorentzian(distance: f64) -> f64 {
    1.0 / (1.0 + distance * distance)
}

impl Tails {
    /// Of a whole peak whose gauge has none yet. None unless the feet lie beyond the wings.
    pub fn of(window: &Window, gauge: &PeakGauge) -> Option<Self> {
        let Window { x, mean, sd, .. } = *window;
        let above = gauge.above(x, mean);
        let [left, right] = gauge.crossings(x, &above);
        let (centre, half_width, height) = (left?.midpoint(right?), (right? - left?) / 2.0, above(gauge.top));
        let distance = |x: f64| (x - centre).abs() / half_width;
        let feet = gauge.feet.each_ref().map(|foot| distance(average(x, foot)));
        if feet[0].min(feet[1]) < WINGS[1] {
            return None;
        }
        let wings =
            [-half_width, half_width].map(|way| window.between(centre + way * WINGS[0], centre + way * WINGS[1]));
        // On a curved background, or beside an unseen neighbour, only one wing is raised.
        let levels = wings.each_ref().map(|wing| wing.clone().map(&above).sum::<f64>() / wing.len() as f64);
        let error = (average(sd, &wings[0]) + average(sd, &wings[1])) / 2.0;
        let level = (levels[0].midpoint(levels[1])).min(levels[0].min(levels[1]) + error);

        let at_the_feet = feet.iter().map(|&distance| lorentzian(distance) / 2.0).sum::<f64>();
        let contrast = height * (WING_LEVELS[1] - WING_LEVELS[0] - at_the_feet);
        let (seen, error) = ((level - height * WING_LEVELS[0]).max(0.0) / contrast, error / contrast);
        let share = (seen * detected_share(seen, error)).min(1.0);

        let ends = [gauge.span.start, gauge.span.end - 1].map(|end| distance(x[end]));
        let beyond = height * half_width * ends.iter().map(|end| FRAC_PI_2 - end.atan()).sum::<f64>();
        let hidden = beyond + height * at_the_feet * half_width * (ends[0] + ends[1]);
        let area_sd = hidden * (SHAPE_ERROR * share).hypot(error.min(seen).min(0.5));
        Some(Self { share, lift: share * height * at_the_feet, beyond: share * beyond, area_sd })
    }
}
