//! The shape that the lines of a pattern share, and its derivatives.
//!
//! It is a pseudo-Voigt whose Lorentzian share and asymmetry drift along the scan, with a correction to its
//! shoulders, a shelf on its low side, and perhaps a Kα₂ twin.

use std::f64::consts::{LN_2, PI};
use std::ops::Range;
use std::sync::LazyLock;

use pulp::Simd;

use crate::linalg::peaks::Peak;
use crate::linalg::vector::{Bump, Vector, sum_of};

/// How many parameters the lines share.
pub const SHARED: usize = 10;
/// Where each starts among them. Those that drift have a coefficient for each of the first `drift` terms.
const LORENTZIAN: usize = 0;
const LEAN: usize = 2;
const TWIN_HEIGHT: usize = 5;
const TWIN_DISTANCE: usize = 6;
const SHELF: usize = 7;
const SHOULDERS: usize = 8;

/// Each shared parameter's prior mean and sd.
pub const SHAPE_PRIOR: [(f64, f64); SHARED] = [
    (0.3, 0.3),
    (0.0, 0.3),
    (0.0, 0.3),
    (0.0, 0.3),
    (0.0, 0.3),
    (0.5, 0.03),
    (1.0, 0.15),
    (0.0, 0.004),
    (0.0, 0.3),
    (0.0, 0.3),
];

/// The Lorentzian share is kept positive by a hinge that is rounded over this much. A barrier would make steps fail.
const HINGE: f64 = 0.03;
/// The most that one side's width may differ from the line's, as a share of it.
const MOST_LEAN: f64 = 0.7;

/// Points in the integral of a shape. They give its width and area to 1e-4.
const QUADRATURE: usize = 127;

/// The terms in which something drifts, at `along` from −1 to 1.
pub fn drift(along: f64) -> [f64; 3] {
    [1.0, along, along * along - 1.0 / 3.0]
}

#[derive(Clone, Copy, Debug)]
pub struct Shape(pub [f64; SHARED]);

impl Default for Shape {
    fn default() -> Self {
        Self(SHAPE_PRIOR.map(|(mean, _)| mean))
    }
}

impl Shape {
    /// The twin's height, over its line's.
    pub fn twin_height(&self) -> f64 {
        self.0[TWIN_HEIGHT]
    }

    /// The twin's distance, over the expected one.
    pub fn twin_distance(&self) -> f64 {
        self.0[TWIN_DISTANCE]
    }

    pub fn lorentzian(&self, along: f64) -> f64 {
        let free = self.0[LORENTZIAN] + self.0[LORENTZIAN + 1] * along;
        (free + free.hypot(HINGE)) / 2.0
    }

    /// The same shape with no shelf.
    pub fn without_shelf(mut self) -> Self {
        self.0[SHELF] = 0.0;
        self
    }

    /// The high side is wider than the line by this share, and the low side narrower.
    pub fn lean(&self, along: f64) -> f64 {
        MOST_LEAN * drift(along).iter().zip(&self.0[LEAN..]).map(|(term, lean)| term * lean).sum::<f64>().tanh()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub height: f64,
    pub centre: f64,
    pub log_width: f64,
    /// Its place in the scan, from −1 to 1.
    pub along: f64,
    /// The nearest of the bins that it is fitted to.
    pub bin: usize,
    /// The expected distance to its twin, or 0.
    pub split: f64,
    /// In widths: where its tails have faded to nothing.
    pub reach: f64,
}

impl Line {
    /// In the middle of a scan, with no twin and no tails to speak of.
    pub fn new(height: f64, centre: f64, width: f64) -> Self {
        Self { height, centre, log_width: width.ln(), along: 0.0, bin: 0, split: 0.0, reach: 3.0 }
    }

    pub fn width(&self) -> f64 {
        self.log_width.exp()
    }
}

/// A line with the shape that it has at its place, ready to evaluate.
#[derive(Clone, Copy)]
pub struct Profile {
    line: Line,
    shape: Shape,
    per_width: f64,
    lorentzian: f64,
    lean: f64,
}

/// A line's value, and its derivatives.
pub struct Sample<S: Simd> {
    pub value: Vector<S>,
    /// In its height, centre and ln width.
    pub own: [Vector<S>; 3],
    pub shared: [Vector<S>; SHARED],
}

impl Profile {
    pub fn new(line: Line, shape: Shape) -> Self {
        let (lorentzian, lean) = (shape.lorentzian(line.along), shape.lean(line.along));
        Self { line, shape, per_width: (-line.log_width).exp(), lorentzian, lean }
    }

    /// The full width at half maximum of the line alone, and the area of the line and its twin, with endless tails.
    pub fn width_and_area(&self) -> (f64, f64) {
        // At d = ½ tan θ, a Lorentzian's integrand is constant in θ.
        static PLACES: LazyLock<[f64; QUADRATURE]> =
            LazyLock::new(|| std::array::from_fn(|k| (PI * ((k as f64 + 0.5) / QUADRATURE as f64 - 0.5)).tan() / 2.0));
        let bare = Self {
            line: Line { height: 1.0, centre: 0.0, split: 0.0, reach: 1e9, ..self.line },
            per_width: 1.0,
            shape: self.shape.without_shelf(),
            ..*self
        };
        let values = sum_of([bare], &*PLACES);
        let area: f64 = values.iter().zip(*PLACES).map(|(value, d)| value * (1.0 + 4.0 * d * d)).sum();
        let top = Peak { top: QUADRATURE / 2, bases: [0, QUADRATURE - 1], prominence: 1.0 };
        let [left, right] = top.chord(&*PLACES, &values, 0.5);
        let copies = if self.line.split == 0.0 { 1.0 } else { 1.0 + self.shape.twin_height() };
        (
            (right - left) / self.per_width,
            copies * self.line.height * area * PI / (2.0 * QUADRATURE as f64 * self.per_width),
        )
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: Vector<S>) -> Sample<S> {
        let zero = u.filled(0.0);
        let mut sample = Sample { value: zero, own: [zero; 3], shared: [zero; SHARED] };
        self.add_copy(u - self.line.centre, 1.0, &mut sample);
        if self.line.split != 0.0 {
            let offset = u - (self.line.centre + self.line.split * self.shape.twin_distance());
            let (value, by_centre) = self.add_copy(offset, self.shape.twin_height(), &mut sample);
            sample.shared[TWIN_HEIGHT] = self.line.height * value;
            sample.shared[TWIN_DISTANCE] = self.line.split * by_centre;
        }
        sample
    }

    /// Adds the line or its twin. Gives that one's shape at height 1, and its derivative in the centre.
    ///
    /// d is the distance from the centre in widths, and e the same after each side is stretched.
    #[inline(always)]
    fn add_copy<S: Simd>(&self, offset: Vector<S>, factor: f64, sample: &mut Sample<S>) -> (Vector<S>, Vector<S>) {
        let Self { line, shape: Shape(shape), lorentzian: share, lean, .. } = *self;
        let (height, curb) = (factor * line.height, 1.0 / (line.reach * line.reach));
        let d = offset * self.per_width;
        let soften = 1.0 / (1.0 + 4.0 * d * d).sqrt();
        let side = 2.0 * d * soften;
        let shrink = 1.0 / (1.0 + lean * side);
        let e = d * shrink;
        let square = e * e;
        let fade = (1.0 - curb * d * d).max(0.0);
        let fading = (-2.0 * curb * d).where_positive(fade);
        let lorentz = 1.0 / (1.0 + 4.0 * square);
        let exponent = -4.0 * LN_2 * square;
        let gauss = exponent.max(-50.0).exp().where_positive(exponent + 50.0);
        let step = 0.5 - side * (0.75 - 0.25 * side * side);

        let (odd, even) = (shape[SHOULDERS], shape[SHOULDERS + 1]);
        let core = (1.0 - share) + square * e * (odd + even * e);
        let value = (share * lorentz + shape[SHELF] * step * fade) * fade + core * gauss;
        let by_e = (square * (3.0 * odd + 4.0 * even * e) - 8.0 * LN_2 * e * core) * gauss
            - 8.0 * share * e * lorentz * lorentz * fade;
        let side_by_d = 2.0 * soften * soften * soften;
        let by_d = by_e * (1.0 - lean * e * side_by_d) * shrink
            + (share * lorentz + 2.0 * shape[SHELF] * step * fade) * fading
            - 0.75 * shape[SHELF] * soften * soften * side_by_d * fade * fade;
        let by_centre = -height * self.per_width * by_d;
        let hinge = 1.0 / (1.0 + (HINGE / 2.0 / share).powi(2));
        let by_share = height * hinge * (lorentz * fade - gauss);
        let by_lean = height * (lean * lean / MOST_LEAN - MOST_LEAN) * by_e * e * side * shrink;

        sample.value += height * value;
        sample.own[0] += factor * value;
        sample.own[1] += by_centre;
        sample.own[2] += -height * by_d * d;
        let terms = drift(line.along);
        sample.shared[LORENTZIAN] += by_share;
        sample.shared[LORENTZIAN + 1] += terms[1] * by_share;
        sample.shared[LEAN] += by_lean;
        sample.shared[LEAN + 1] += terms[1] * by_lean;
        sample.shared[LEAN + 2] += terms[2] * by_lean;
        sample.shared[SHELF] += height * step * fade * fade;
        sample.shared[SHOULDERS] += height * square * e * gauss;
        sample.shared[SHOULDERS + 1] += height * square * square * gauss;
        (value, by_centre)
    }
}

impl Bump for Profile {
    fn support(&self) -> Range<f64> {
        let (reach, split) = (self.line.reach / self.per_width, self.line.split * self.shape.twin_distance());
        self.line.centre + split.min(0.0) - reach..self.line.centre + split.max(0.0) + reach
    }

    #[inline(always)]
    fn at<S: Simd>(&self, u: Vector<S>) -> Vector<S> {
        self.sample(u).value
    }
}

/// What a line's fading cuts from its Lorentzian tails.
#[derive(Clone, Copy)]
pub struct Tails {
    profile: Profile,
    /// In widths: where these have faded in their turn.
    reach: f64,
}

impl Tails {
    pub fn new(profile: Profile, reach: f64) -> Self {
        Self { profile, reach: reach.max(profile.line.reach) }
    }

    #[inline(always)]
    fn of_copy<S: Simd>(&self, offset: Vector<S>) -> Vector<S> {
        let Profile { line, per_width, lean, .. } = self.profile;
        let d = offset * per_width;
        let stretch = 1.0 + 2.0 * lean * d / (1.0 + 4.0 * d * d).sqrt();
        let (near, far) = (1.0 / (line.reach * line.reach), 1.0 / (self.reach * self.reach));
        let cut = (1.0 - far * d * d).max(0.0) - (1.0 - near * d * d).max(0.0);
        cut * stretch * stretch / (stretch * stretch + 4.0 * d * d)
    }
}

impl Bump for Tails {
    fn support(&self) -> Range<f64> {
        Profile { line: Line { reach: self.reach, ..self.profile.line }, ..self.profile }.support()
    }

    #[inline(always)]
    fn at<S: Simd>(&self, u: Vector<S>) -> Vector<S> {
        let Profile { line, shape, lorentzian, .. } = self.profile;
        let mut tails = self.of_copy(u - line.centre);
        if line.split != 0.0 {
            tails += shape.twin_height() * self.of_copy(u - (line.centre + line.split * shape.twin_distance()));
        }
        line.height * lorentzian * tails
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: Line = Line { height: 3.0, centre: 1.0, log_width: 0.4, along: 0.6, bin: 0, split: 0.9, reach: 6.0 };
    const SHAPE: Shape = Shape([0.4, 0.1, 0.5, -0.2, 0.3, 0.45, 1.05, 0.02, 0.1, -0.2]);
    const U: [f64; 8] = [-12.0, -6.0, -0.7, 0.8, 1.3, 2.4, 4.0, 10.5];

    #[test]
    fn the_jacobian_matches_finite_differences() {
        let moved = |parameter: usize, step: f64| {
            let (mut line, mut shape) = (LINE, SHAPE);
            let mut all = vec![&mut line.height, &mut line.centre, &mut line.log_width];
            all.extend(&mut shape.0);
            *all[parameter] += step;
            sum_of([Profile::new(line, shape)], &U)
        };
        for (point, u) in U.into_iter().enumerate() {
            let sample = Profile::new(LINE, SHAPE).sample(Vector::splat(pulp::Scalar::new(), u));
            for (parameter, exact) in sample.own.iter().chain(&sample.shared).enumerate() {
                let difference = (moved(parameter, 1e-6)[point] - moved(parameter, -1e-6)[point]) / 2e-6;
                assert!((difference - exact.lanes).abs() < 1e-7, "parameter {parameter} at {u}");
            }
        }
    }

    #[test]
    fn tails_restore_what_the_fading_cuts() {
        let shape = SHAPE.without_shelf();
        let (near, far) = (Profile::new(LINE, shape), Profile::new(Line { reach: 50.0, ..LINE }, shape));
        let [near, tails, far] = [sum_of([near], &U), sum_of([Tails::new(near, 50.0)], &U), sum_of([far], &U)];
        assert!((0..U.len()).all(|point| (near[point] + tails[point] - far[point]).abs() < 1e-12));
    }
}
