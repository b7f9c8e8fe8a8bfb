//! Finding the largest step in the mean curve, and reading it off any curve.

use std::ops::Range;

use super::reply::{Edge, Segment};
use super::window::{Window, average, crossing, highest, summit};
use crate::linalg::peaks::peaks;
use crate::posterior::Estimate;

pub const ESTIMATES: [&str; 4] = ["position", "inflection", "height", "width"];

/// An edge's two levels differ by this many sd.
const SIGNIFICANT: f64 = 3.0;
/// The levels are averaged between these distances from the edge, in widths. Further takes in more background.
const LEVELS: [f64; 2] = [1.0, 3.0];
/// Widths from the edge within which the signal has not levelled off. An error function is 2% short there.
const LEVEL_FROM: f64 = 0.8;
/// The step is at least this share of the steep rise. The flank of a peak falls short of it.
const LASTING_SHARE: f64 = 0.55;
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
            let height = gauge.height(window.mean);
            let significance = window.contrast(&gauge.levels[1], &gauge.levels[0]).abs();
            if !(height / steep.rise > LASTING_SHARE && significance > SIGNIFICANT) {
                return None;
            }
            let (position, width) = gauge.place(window.x, window.mean);
            gauge = Self::at(window, position, width);
        }
        Some(gauge)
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
            crossing(x, self.middle, end, |point| way * excess(point)).unwrap_or(x[end])
        };
        (reaches(0.5), reaches(0.9) - reaches(0.1))
    }

    /// The estimates, NaN where the window does not show them.
    pub fn read(&self, x: &[f64], curve: &[f64]) -> [f64; 4] {
        let (height, (position, width), span) = (self.height(curve), self.place(x, curve), self.span());
        let steepness = |i: usize| height * (curve[i + 1] - curve[i]) / (x[i + 1] - x[i]);
        let inflection = summit(span.start..span.end - 1, |i| (x[i] + x[i + 1]) / 2.0, steepness);
        if self.whole { [position, inflection, height, width] } else { [f64::NAN, inflection, f64::NAN, f64::NAN] }
    }

    /// The sd that each estimate has because the rows are far apart. A step between two rows may be anywhere there.
    pub fn coarseness(&self, window: &Window) -> [f64; 4] {
        let (position, width) = self.place(window.x, window.mean);
        let step = window.step_at(position);
        let unresolved = step * (step / width).min(1.0).powi(3);
        [0.3 * unresolved, 0.3 * unresolved, 0.0, 0.6 * unresolved]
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
