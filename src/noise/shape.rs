//! How the noise's variance follows the signal's level.

use rayon::prelude::*;

use super::columns::{apply, gate, product, quotient, running_max, running_median, total};
use super::differences::{Differences, OUTLIER, typical};
use super::recording::is_clipped_at;
use super::stated::Stated;
use super::trend::{ROWS_PER_DOF, SEGMENT_COST, Trend};
use crate::linalg::sequence::bounds;
use crate::linalg::simd::{greater, lesser, ln, zip_map};

/// The variance is a shape times a factor, over the stated weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Constant,
    /// In proportion to y, as in counts.
    Proportional,
    /// A constant share of the level, which is taken to be at least `least`.
    Relative {
        least: f64,
    },
    /// In proportion to the level above `base`, plus `pedestal`: counts less a background, or with read noise.
    Pedestal {
        base: f64,
        pedestal: f64,
    },
}

impl Shape {
    /// What a shape must gain, in −2 ln likelihood, to be preferred to a constant.
    fn handicap(self, counts: bool) -> f64 {
        match self {
            Self::Constant => 0.0,
            Self::Proportional if counts => -2.0,
            Self::Proportional => 3.0,
            Self::Relative { .. } => 8.0,
            Self::Pedestal { .. } => 10.0,
        }
    }

    /// The variance of each row for a factor of 1.
    fn variance(self, y: &[f64], level: &[f64], weight: &[f64]) -> Vec<f64> {
        match self {
            Self::Constant => zip_map([weight], |[weight]| 1.0 / weight),
            Self::Proportional => quotient(y, weight),
            Self::Relative { least } => zip_map([level, weight], move |[level, w]| greater(level, least).powi(2) / w),
            Self::Pedestal { base, pedestal } => {
                zip_map([level, weight], move |[level, weight]| (greater(level - base, 0.0) + pedestal) / weight)
            }
        }
    }
}

/// A variance for each row: `unit`, which has the shape, times `factor`.
pub struct Profile {
    pub shape: Shape,
    pub unit: Vec<f64>,
    pub factor: Vec<f64>,
}

impl Profile {
    /// The shape that the scan's own columns state, times one factor.
    pub fn as_stated(y: &[f64], stated: &Stated, factor: f64) -> Self {
        let shape = if stated.counts { Shape::Proportional } else { Shape::Constant };
        Self { shape, unit: shape.variance(y, y, &stated.weight), factor: vec![factor; y.len()] }
    }

    /// The shape and trend that explain the `usable` differences best, by penalised likelihood.
    pub fn likeliest(y: &[f64], stated: &Stated, fine: &Differences, usable: &[f64]) -> Self {
        let (level, squares) = (running_median::<5>(y), product(&fine.squares(), usable));
        let shapes = if stated.surely_counts { vec![Shape::Proportional] } else { shapes(y, &level, &squares, usable) };
        let fit = |shape: Shape| Candidate::new(shape, shape.variance(y, &level, &stated.weight), fine, &squares);
        let candidates: Vec<Candidate> = shapes.into_par_iter().map(fit).collect();

        // All are judged on the same rows: those that each can score, and that at least one takes for noise.
        let mut judged = vec![f64::INFINITY; y.len()];
        for candidate in &candidates {
            apply(&mut judged, [&candidate.highest, &candidate.loss], |least, [highest, loss]| {
                lesser(least, highest) * gate(loss.is_finite())
            });
        }
        let score = |candidate: Candidate| {
            let loss = total([&candidate.loss, &judged], |[loss, least]| if least <= OUTLIER { loss } else { 0.0 });
            let cost = candidate.profile.shape.handicap(stated.counts) + SEGMENT_COST * candidate.segments as f64;
            (loss / ROWS_PER_DOF + cost, candidate.profile)
        };
        candidates.into_iter().map(score).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always a shape").1
    }

    pub fn variance(&self) -> Vec<f64> {
        product(&self.unit, &self.factor)
    }
}

/// The shapes that these data allow.
fn shapes(y: &[f64], level: &[f64], squares: &[f64], usable: &[f64]) -> Vec<Shape> {
    let (base, sd) = (bounds(&product(level, usable)).0, typical(squares).sqrt());
    let mut shapes = vec![Shape::Constant];
    let least = bounds(y).0;
    // Noise that is cut off at zero only seems to shrink with the level.
    if least >= 0.0 && !is_clipped_at(y, least) {
        shapes.push(Shape::Proportional);
    }
    if base > 0.0 {
        shapes.push(Shape::Relative { least: bounds(level).0.max(1e-3 * base) });
    }
    if sd > 0.0 {
        shapes.extend([6.0, 50.0].map(|sds| Shape::Pedestal { base, pedestal: sds * sd }));
    }
    shapes
}

/// A shape with its trend, and how well they explain each difference.
struct Candidate {
    profile: Profile,
    segments: usize,
    /// −2 ln likelihood.
    loss: Vec<f64>,
    /// The highest power near each row.
    highest: Vec<f64>,
}

impl Candidate {
    fn new(shape: Shape, unit: Vec<f64>, fine: &Differences, squares: &[f64]) -> Self {
        let mut loss = fine.variance(&unit);
        let mut power = quotient(squares, &loss);
        let Trend { factor, segments } = Trend::new(&power);
        apply(&mut power, [&factor], |power, [factor]| power / factor);
        apply(&mut loss, [&factor, &power], |variance, [factor, power]| ln(variance * factor) + lesser(power, OUTLIER));
        Self { profile: Profile { shape, unit, factor }, segments, loss, highest: running_max::<5>(&power) }
    }
}
