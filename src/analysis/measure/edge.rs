//! Finding the largest step in the mean curve, and reading it off any curve.

use std::ops::Range;

use super::reply::{Edge, Segment};
use super::window::{Window, average, highest};
use crate::linalg::peaks::{crossing, peaks};
use crate::linalg::sequence::bounds;
use crate::posterior::Estimate;

pub const ESTIMATES: [&str; 4] = ["position", "inflection", "height", "width"];

/// Factors on the draws' spread, as for a peak.
pub const WIDENING: [f64; 4] = [1.05, 1.2, 1.05, 1.15];

/// An edge's two levels differ by this many sd.
const SIGNIFICANT: f64 = 3.0;
/// The levels are averaged between these distances from the edge, in widths. Further takes in more background.
const LEVELS: [f64; 2] = [1.3, 3.0];
/// Widths from the edge within which the signal has not levelled off. An error function is 2% short there.
const LEVEL_FROM: f64 = 0.8;
/// A step keeps this share of its greatest swing to the far ends of its levels. The flank of a peak does not.
const LASTING_SHARE: f64 = 0.4;
/// The inflection is the centre of where the slope is over this share of its greatest. Higher follows the noise.
const STEEPEST: f64 = 0.7;
/// If a level's own slope would make up this share of the step, it is a ramp.
const RAMP_SHARE: f64 = 0.6;
/// Only the largest steep rises are tried.
const MOST_CANDIDATES: usize = 16;

/// Where an edge is read, in the points of its window.
#[derive(Clone, Debug)]
pub struct EdgeGauge {
    middle: usize,
    /// Where the signal before and after the step is averaged.
    levels: [Range<usize>; 2],
    /// Whether the window reaches both levels.
    pub whole: bool,
}

/// A stretch where the slope is over half its local maximum.
struct Steep {
    ends: [f64; 2],
    rise: f64,
}

impl EdgeGauge {
    pub fn find(window: &Window) -> Option<Self> {
        let mut stretches = steep_stretches(window, 1.0);
        stretches.extend(steep_stretches(window, -1.0));
        stretches.sort_by(|a, b| b.rise.abs().total_cmp(&a.rise.abs()));
        stretches.iter().take(MOST_CANDIDATES).find_map(|steep| Self::about(window, steep))
    }

    fn about(window: &Window, steep: &Steep) -> Option<Self> {
        let [from, to] = steep.ends;
        let mut gauge = Self::at(window, (from + to) / 2.0, to - from);
        for _ in 0..3 {
            if !gauge.is_a_step(window, steep.rise.signum()) {
                return None;
            }
            let (position, width) = gauge.place(window.x, window.mean);
            gauge = Self::at(window, position, width);
        }
        (gauge.is_a_step(window, steep.rise.signum()) && !gauge.is_a_ramp(window)).then_some(gauge)
    }

    /// Whether the curve never levels off: it changes nearly as fast along the longer level, or has none.
    fn is_a_ramp(&self, window: &Window) -> bool {
        let Window { x, mean, .. } = *window;
        let (position, width) = self.place(x, mean);
        let room = [position - x[0], x[window.last()] - position];
        let longer = &self.levels[usize::from(room[1] > room[0])];
        let steepness = slope(window, longer) * self.distance(x) / self.height(mean);
        room[0].max(room[1]) < LEVEL_FROM * width || steepness > RAMP_SHARE
    }

    /// Between the middles of the levels.
    fn distance(&self, x: &[f64]) -> f64 {
        average(x, &self.levels[1]) - average(x, &self.levels[0])
    }

    fn is_a_step(&self, window: &Window, sign: f64) -> bool {
        let (reach, (low, high)) = (self.reach(), bounds(&window.mean[self.reach()]));
        let lasting = sign * (window.mean[reach.end - 1] - window.mean[reach.start]);
        lasting > LASTING_SHARE * (high - low) && sign * window.contrast(&self.levels[1], &self.levels[0]) > SIGNIFICANT
    }

    fn at(window: &Window, position: f64, width: f64) -> Self {
        let level = |way: f64| window.between(position + way * LEVELS[0] * width, position + way * LEVELS[1] * width);
        let room = (position - window.x[0]).min(window.x[window.last()] - position);
        let middle = window.nearest(position).clamp(1, window.last() - 1);
        let (before, after) = (level(-1.0), level(1.0));
        let levels = [
            before.start.min(middle - 1)..before.end.min(middle),
            after.start.max(middle + 1)..after.end.max(middle + 2),
        ];
        Self { middle, levels, whole: room >= LEVEL_FROM * width }
    }

    /// The points from one level to the other.
    fn span(&self) -> Range<usize> {
        self.levels[0].end - 1..self.levels[1].start + 1
    }

    /// The same, with the levels.
    pub fn reach(&self) -> Range<usize> {
        self.levels[0].start..self.levels[1].end
    }

    fn height(&self, curve: &[f64]) -> f64 {
        average(curve, &self.levels[1]) - average(curve, &self.levels[0])
    }

    /// A curve's position and width.
    fn place(&self, x: &[f64], curve: &[f64]) -> (f64, f64) {
        let (before, height) = (average(curve, &self.levels[0]), self.height(curve));
        let (first, last) = (self.levels[0].start, self.levels[1].end - 1);
        let reaches = |share: f64| {
            let excess = |point: usize| (curve[point] - before) / height - share;
            let (end, way) = if excess(self.middle) > 0.0 { (first, 1.0) } else { (last, -1.0) };
            crossing(x, self.middle, end, 0.0, |point| way * excess(point)).unwrap_or(x[end])
        };
        (reaches(0.5), reaches(0.9) - reaches(0.1))
    }

    fn inflection(&self, x: &[f64], curve: &[f64]) -> f64 {
        let (span, sign) = (self.span(), self.height(curve).signum());
        let slope = |i: usize| sign * (curve[i] - curve[i - 1]) / (x[i] - x[i - 1]);
        let least = STEEPEST * slope(highest(span.start + 1..span.end, slope));
        let (mut mass, mut moment) = (f64::MIN_POSITIVE, 0.0);
        for i in span.start + 1..span.end {
            let weight = (slope(i) - least).max(0.0) * (x[i] - x[i - 1]);
            mass += weight;
            moment += weight * (x[i].midpoint(x[i - 1]) - x[self.middle]);
        }
        x[self.middle] + moment / mass
    }

    /// The estimates, NaN where the window does not show them.
    pub fn read(&self, x: &[f64], curve: &[f64]) -> [f64; 4] {
        let (inflection, (position, width)) = (self.inflection(x, curve), self.place(x, curve));
        match self.whole {
            true => [position, inflection, self.height(curve), width],
            false => [f64::NAN, inflection, f64::NAN, f64::NAN],
        }
    }

    /// The sd that the draws do not show. A step between two rows may be anywhere there. A slope that both levels
    /// share may be a background or the step's own tails. And a level that swings, as after a white line, is ill-defined.
    pub fn systematic(&self, window: &Window) -> [f64; 4] {
        let Window { x, mean, sd, .. } = *window;
        let (position, width) = self.place(x, mean);
        let step = window.step_at(position);
        let unresolved = step * (step / width).min(1.0).powi(3);
        let inflection = 0.3 * step * (2.0 * step / width).min(1.0).powi(2);

        let [before, after] = self.levels.each_ref().map(|level| slope(window, level));
        let shared = if before * after > 0.0 { before.abs().min(after.abs()) } else { 0.0 };
        let swings = self.levels.each_ref().map(|level| {
            let (low, high) = bounds(&mean[level.clone()]);
            ((high - low) / 2.0 - 2.0 * average(sd, level)).max(0.0)
        });
        let height = (0.7 * shared * self.distance(x)).hypot(swings[0].hypot(swings[1]));
        let run = width / self.height(mean).abs();
        let position = (0.3 * unresolved).hypot(0.4 * run * (swings[0] - swings[1]));
        [position, inflection, height, (0.6 * unresolved).hypot(run * height)]
    }

    pub fn describe(&self, window: &Window, estimates: [Option<Estimate>; 4]) -> Edge {
        let [position, inflection, height, width] = estimates;
        let segment = |level: &Range<usize>| Segment {
            x: [window.x[level.start], window.x[level.end - 1]],
            y: [average(window.mean, level); 2],
        };
        Edge { position, inflection, height, width, levels: self.levels.each_ref().map(segment) }
    }
}

/// From the first of the points to the last. NaN if there is only one.
fn slope(Window { x, mean, .. }: &Window, points: &Range<usize>) -> f64 {
    (mean[points.end - 1] - mean[points.start]) / (x[points.end - 1] - x[points.start])
}

/// Where the curve rises, or with a `sign` of −1 falls, twice as steeply as on either side.
fn steep_stretches(window: &Window, sign: f64) -> Vec<Steep> {
    let Window { x, mean, .. } = *window;
    let middles: Vec<f64> = x.array_windows().map(|[left, right]| (left + right) / 2.0).collect();
    let slope: Vec<f64> = (1..x.len()).map(|i| sign * (mean[i] - mean[i - 1]) / (x[i] - x[i - 1])).collect();
    let steep =
        peaks(&slope).into_iter().filter(|peak| slope[peak.top] > 0.0 && peak.prominence > slope[peak.top] / 2.0);
    let stretch = |ends: [f64; 2]| {
        let points = window.between(ends[0], ends[1]);
        let extreme = |way: f64| mean[highest(points.clone(), |point| way * mean[point])];
        Steep { ends, rise: extreme(sign) - extreme(-sign) }
    };
    steep.map(|peak| stretch(peak.chord(&middles, &slope, slope[peak.top] / 2.0))).collect()
}
