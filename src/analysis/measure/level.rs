//! The signal on one side of an edge: a straight line, which slopes as far as the curve clearly does.

use std::ops::Range;

use super::reply::Segment;
use super::window::{Window, average, detected_share};
use crate::linalg::sequence::bounds;

/// A level is averaged between these distances from the edge, in widths. Further takes in more background.
const AVERAGED: [f64; 2] = [1.3, 3.0];
/// Its slope is judged out to this distance. A step's own tail has faded there, and a background has not.
const FARTHEST: f64 = 5.0;
/// A stretch shorter than this, in widths, shows no slope.
const SHORTEST: f64 = 0.5;

/// Where an edge is, as far as is known when its levels are laid.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub position: f64,
    pub width: f64,
    /// Far from the step, the signal is short of its level by this over the distance, as an arctangent is.
    pub tail: f64,
}

#[derive(Clone, Debug)]
pub struct Level {
    step: Step,
    /// Where the signal is averaged.
    pub points: Range<usize>,
    /// Where its slope is taken.
    pub stretch: Range<usize>,
    /// Whether that is long enough to show one.
    pub is_long: bool,
    /// The share of that slope which is the background's.
    trust: f64,
}

/// A level as one curve has it.
#[derive(Clone, Copy)]
pub struct Straight {
    pub x: f64,
    y: f64,
    pub slope: f64,
}

impl Straight {
    pub fn at(self, x: f64) -> f64 {
        self.y + self.slope * (x - self.x)
    }
}

impl Level {
    /// Before an edge if `way` is −1, and after it if 1. It keeps clear of the edge's `middle` point.
    pub fn beside(window: &Window, middle: usize, step: Step, way: f64) -> Self {
        let Step { position, width, .. } = step;
        let out_to = |distance: f64| {
            let Range { start, end } =
                window.between(position + way * AVERAGED[0] * width, position + way * distance * width);
            if way < 0.0 { start.min(middle - 1)..end.min(middle) } else { start.max(middle + 1)..end.max(middle + 2) }
        };
        let stretch = out_to(FARTHEST);
        let is_long = stretch.len() > 2 && window.x[stretch.end - 1] - window.x[stretch.start] > SHORTEST * width;
        let flat = Self { step, points: out_to(AVERAGED[1]), stretch, is_long, trust: 0.0 };
        if is_long { Self { trust: flat.earned_trust(window), ..flat } } else { flat }
    }

    /// A background slopes alike in both halves of the stretch. A wiggle does not, so the lesser slope counts.
    fn earned_trust(&self, window: &Window) -> f64 {
        let (Window { x, mean, .. }, Range { start, end }) = (*window, self.stretch.clone());
        let (whole, error, middle) =
            (self.slope(x, mean, &self.stretch), self.slope_sd(window), start.midpoint(end - 1));
        let [first, second] = [start..middle + 1, middle..end].map(|half| self.slope(x, mean, &half) / whole);
        (first.min(second) + error / whole.abs()).clamp(0.0, 1.0) * detected_share(whole, error)
    }

    /// The curve at a point, without the step's tail.
    fn value(&self, x: &[f64], curve: &[f64], point: usize) -> f64 {
        let distance = x[point] - self.step.position;
        curve[point] + if self.step.tail == 0.0 { 0.0 } else { self.step.tail / distance }
    }

    /// From the first of the points to the last.
    fn slope(&self, x: &[f64], curve: &[f64], points: &Range<usize>) -> f64 {
        let (first, last) = (points.start, points.end - 1);
        (self.value(x, curve, last) - self.value(x, curve, first)) / (x[last] - x[first])
    }

    fn slope_sd(&self, &Window { x, sd, caution, .. }: &Window) -> f64 {
        let (first, last) = (self.stretch.start, self.stretch.end - 1);
        caution * sd[first].hypot(sd[last]) / (x[last] - x[first])
    }

    pub fn of(&self, x: &[f64], curve: &[f64]) -> Straight {
        let slope = if self.trust > 0.0 { self.trust * self.slope(x, curve, &self.stretch) } else { 0.0 };
        let y = self.points.clone().map(|point| self.value(x, curve, point)).sum::<f64>() / self.points.len() as f64;
        Straight { x: average(x, &self.points), y, slope }
    }

    /// The sd of the line's value at `x`, roughly.
    pub fn sd_at(&self, window: &Window, x: f64) -> f64 {
        let lever = x - average(window.x, &self.points);
        let of_slope = if self.trust > 0.0 { self.trust * self.slope_sd(window) } else { 0.0 };
        (window.caution * average(window.sd, &self.points)).hypot(lever * of_slope)
    }

    /// The slope that the mean curve has along the level, beyond the line's. NaN if the level is one point.
    pub fn stray_slope(&self, &Window { x, mean, .. }: &Window) -> f64 {
        self.slope(x, mean, &self.points) - self.of(x, mean).slope
    }

    /// How far the mean curve swings about the line, beyond its own band.
    pub fn swing(&self, &Window { x, mean, sd, .. }: &Window) -> f64 {
        let line = self.of(x, mean);
        let excess = self.points.clone().map(|point| self.value(x, mean, point) - line.at(x[point]));
        let (low, high) = bounds(&Vec::from_iter(excess));
        ((high - low) / 2.0 - 2.0 * average(sd, &self.points)).max(0.0)
    }

    pub fn segment(&self, &Window { x, mean, .. }: &Window) -> Segment {
        let ends = [x[self.points.start], x[self.points.end - 1]];
        Segment { x: ends, y: ends.map(|end| self.of(x, mean).at(end)) }
    }
}
