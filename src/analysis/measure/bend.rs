//! How the background bends beneath a peak, judged from the curve just beyond its feet.

use super::peak::PeakGauge;
use super::tails::lorentzian;
use super::window::{Window, average, detected_share};

/// The bend is judged between these multiples of the distance to a foot's far end. Further is surer, but less local.
const SHOULDER: [f64; 2] = [1.1, 1.7];
/// One side may bend this many times as much as the other. More is taken for an unseen neighbour.
const MOST_LOPSIDED: f64 = 4.0;
/// How far real backgrounds stray from a cubic, as a share of the bend.
const SHAPE_ERROR: f64 = 0.2;

/// The background lies over the line through the feet x₀ and x₁ by (x − x₀)(x − x₁) times a curvature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bend {
    /// Midway between the feet.
    pub curvature: f64,
    /// The curvature's change with x.
    pub change: f64,
    /// The curvature's sd.
    pub sd: f64,
    /// The curvature that the two sides show in opposite directions, as they do if the base steps beneath the peak.
    pub opposed: f64,
}

/// The curvature that the curve shows beyond one foot.
struct Shoulder {
    x: f64,
    curvature: f64,
    sd: f64,
}

impl Bend {
    /// Of a whole peak whose gauge has none yet, and whose room ends at the points `walls`.
    pub fn of(window: &Window, gauge: &PeakGauge, walls: [usize; 2]) -> Self {
        match [0, 1].map(|side| Shoulder::beyond(window, gauge, side, walls[side])) {
            [Some(left), Some(right)] => Self::between(&left, &right),
            // One side cannot tell a bend from a neighbour, so it only adds doubt.
            [Some(only), None] | [None, Some(only)] => {
                Self { sd: only.curvature.abs() * detected_share(only.curvature, only.sd), ..Self::default() }
            }
            [None, None] => Self::default(),
        }
    }

    fn between(left: &Shoulder, right: &Shoulder) -> Self {
        let (seen, error) = (left.curvature.midpoint(right.curvature), left.sd.hypot(right.sd) / 2.0);
        let lesser = (left.curvature * seen.signum()).min(right.curvature * seen.signum());
        let most = ((1.0 + MOST_LOPSIDED) / 2.0 * (lesser + error)).max(0.0);
        let shared = seen.clamp(-most, most);
        let curvature = shared * detected_share(shared, error);
        let change = (right.curvature - left.curvature) / (right.x - left.x);
        let opposed =
            if left.curvature * right.curvature < 0.0 { left.curvature.abs().min(right.curvature.abs()) } else { 0.0 };
        Self {
            curvature,
            opposed: opposed * detected_share(opposed, 2.0 * error),
            change: change * (curvature / seen).max(0.0),
            sd: (SHAPE_ERROR * curvature).hypot(error.min(shared.abs()) / 2.0),
        }
    }
}

impl Shoulder {
    /// None if the wall leaves no room for one.
    fn beyond(window: &Window, gauge: &PeakGauge, side: usize, wall: usize) -> Option<Self> {
        let Window { x, mean, sd, .. } = *window;
        let (top, foot) = (x[gauge.top], &gauge.feet[side]);
        let reach = x[[foot.start, foot.end - 1][side]] - top;
        let room = (x[wall] - top) / reach;
        if !room.is_finite() || room < SHOULDER[0].midpoint(SHOULDER[1]) {
            return None;
        }
        let points = window.between(top + SHOULDER[0] * reach, top + SHOULDER[1].min(room) * reach);
        let above = gauge.above(x, mean);
        let [left, right] = gauge.crossings(x, &above);
        let (centre, half_width) = (left?.midpoint(right?), (right? - left?) / 2.0);
        let tail = |x: f64| gauge.tails.share * above(gauge.top) * lorentzian((x - centre) / half_width);
        let [x0, x1] = gauge.feet.each_ref().map(|foot| average(x, foot));
        let over = |value: &dyn Fn(usize) -> f64| points.clone().map(value).sum::<f64>() / points.len() as f64;
        let (excess, lever) = (over(&|i| above(i) - tail(x[i])), over(&|i| (x[i] - x0) * (x[i] - x1)));
        let sd = window.caution * average(sd, &points).hypot(average(sd, foot)) / lever;
        (lever > 0.0 && (excess + sd).is_finite()).then(|| Self {
            x: average(x, &points),
            curvature: excess / lever,
            sd,
        })
    }
}
