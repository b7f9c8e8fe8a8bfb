//! Finding the largest step in the mean curve, and reading it off any curve.

use std::ops::Range;

use super::level::{Level, Step, Straight};
use super::reply::Edge;
use super::window::{Window, highest};
use crate::linalg::peaks::{Peak, crossing, peaks};
use crate::linalg::sequence::bounds;
use crate::posterior::Estimate;

pub const ESTIMATES: [&str; 4] = ["position", "inflection", "height", "width"];

/// Factors on the draws' spread, as for a peak.
pub const WIDENING: [f64; 4] = [1.05, 1.2, 1.05, 1.05];

/// An edge's two levels differ by this many sd.
const SIGNIFICANT: f64 = 3.0;
/// Widths from the edge within which the signal has not levelled off. An error function is 2% short there.
const LEVEL_FROM: f64 = 0.8;
/// A step keeps this share of its greatest swing to the far ends of its levels. The flank of a peak does not.
const LASTING_SHARE: f64 = 0.4;
/// The inflection is the centre of where the slope is over this share of its greatest. Higher follows the noise.
const STEEPEST: f64 = 0.7;
/// Noise can move it from the middle by this many widths, times the band's share of the height.
const INFLECTION_NOISE: f64 = 10.0;
/// If a level's own slope would make up this share of the step, it is a ramp.
const RAMP_SHARE: f64 = 0.6;
/// An edge is sought from these multiples of its steepest part's width, since noise may sharpen a part of a wide one.
const FIRST_WIDTHS: [f64; 3] = [1.0, 2.5, 6.0];
/// The search ends at a step whose levels' slopes, from one to the other, come to less than this share of it.
const CLEAR_SHARE: f64 = 0.3;
/// Rounds of laying the levels and reading the step between them.
const ROUNDS: usize = 8;
/// The width from 10% to 90% over that from 25% to 75%: of a step just beyond a logistic one, and of an arctangent.
const FLARES: [f64; 2] = [2.05, 3.08];
/// The sd of that ratio, over the band's share of the height.
const FLARE_NOISE: f64 = 8.0;
/// The sd of the allowance for tails, as a share of it.
const TAIL_ERROR: f64 = 0.5;
/// Only the largest steep rises are tried.
const MOST_CANDIDATES: usize = 16;

/// Where an edge is read, in the points of its window.
#[derive(Clone, Debug)]
pub struct EdgeGauge {
    middle: usize,
    step: Step,
    /// The signal before and after the step.
    levels: [Level; 2],
    /// Whether the window reaches both levels.
    pub whole: bool,
}

/// A stretch where the slope is over half way up to its local maximum.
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
        let ([from, to], mut unclear) = (steep.ends, Vec::new());
        for factor in FIRST_WIDTHS {
            let start = Step { position: from.midpoint(to), width: factor * (to - from), tail: 0.0 };
            let Some(gauge) = Self::settled(window, start, steep.rise.signum()) else { continue };
            // A level too short to show its slope lets the background into the step.
            let (shows_slopes, drift) = (gauge.levels.iter().all(|level| level.is_long), gauge.drift(window));
            if drift < CLEAR_SHARE && (shows_slopes || unclear.is_empty()) {
                return Some(gauge);
            } else if shows_slopes || drift < RAMP_SHARE && unclear.is_empty() {
                unclear.push(gauge);
            }
        }
        unclear.into_iter().max_by(|a, b| a.score(window).abs().total_cmp(&b.score(window).abs()))
    }

    fn settled(window: &Window, start: Step, sign: f64) -> Option<Self> {
        let mut gauge = Self::at(window, start);
        for _ in 0..ROUNDS {
            if !gauge.is_a_step(window, sign) {
                return None;
            }
            let (position, width) = gauge.place(window.x, window.mean);
            gauge = Self::at(window, Step { position, width, tail: gauge.tail(window) });
        }
        (gauge.is_a_step(window, sign) && !gauge.is_a_ramp(window)).then_some(gauge)
    }

    /// A step that flares toward its levels is partly an arctangent, whose tails reach far into them.
    fn tail(&self, window: &Window) -> f64 {
        let Window { x, mean, sd, .. } = *window;
        let ([foot, low, high, head], height) = (self.crossings(x, mean, [0.1, 0.25, 0.75, 0.9]), self.height(x, mean));
        if !self.whole || high - low < 1.5 * window.step_at(x[self.middle]) {
            return 0.0;
        }
        let flare = (head - foot) / (high - low) - FLARE_NOISE * sd[self.middle] / height.abs();
        let share = ((flare - FLARES[0]) / (FLARES[1] - FLARES[0])).clamp(0.0, 1.0).sqrt();
        share * height * (high - low) / std::f64::consts::TAU
    }

    /// What the steeper level's slope comes to between the levels, over the height.
    fn drift(&self, window: &Window) -> f64 {
        let [before, after] = self.lines(window.x, window.mean);
        before.slope.abs().max(after.slope.abs()) * (after.x - before.x) / self.rise(window.x, [before, after]).abs()
    }

    /// The height, in its sd.
    fn score(&self, window: &Window) -> f64 {
        let [before, after] = self.levels.each_ref().map(|level| level.sd_at(window, window.x[self.middle]));
        self.height(window.x, window.mean) / before.hypot(after)
    }

    /// Whether the curve never levels off: it changes nearly as fast along the longer level, or has none.
    fn is_a_ramp(&self, window: &Window) -> bool {
        let Window { x, mean, .. } = *window;
        let (position, width) = self.place(x, mean);
        let room = [position - x[0], x[window.last()] - position];
        let longer = &self.levels[usize::from(room[1] > room[0])];
        let steepness = longer.stray_slope(window) * self.distance(window) / self.height(x, mean);
        room[0].max(room[1]) < LEVEL_FROM * width || steepness > RAMP_SHARE
    }

    fn lines(&self, x: &[f64], curve: &[f64]) -> [Straight; 2] {
        self.levels.each_ref().map(|level| level.of(x, curve))
    }

    /// Between the middles of the levels.
    fn distance(&self, window: &Window) -> f64 {
        let [before, after] = self.lines(window.x, window.mean);
        after.x - before.x
    }

    fn is_a_step(&self, window: &Window, sign: f64) -> bool {
        let Window { x, mean, .. } = *window;
        let ([before, after], middle) = (self.lines(x, mean), x[self.middle]);
        let upright =
            |i: usize| sign * (mean[i] - (if i < self.middle { before } else { after }).slope * (x[i] - middle));
        let rise: Vec<f64> = (self.levels[0].points.start..self.levels[1].points.end).map(upright).collect();
        let (low, high) = bounds(&rise);
        rise[rise.len() - 1] - rise[0] > LASTING_SHARE * (high - low) && sign * self.score(window) > SIGNIFICANT
    }

    fn at(window: &Window, step: Step) -> Self {
        let room = (step.position - window.x[0]).min(window.x[window.last()] - step.position);
        let middle = window.nearest(step.position).clamp(1, window.last() - 1);
        let levels = [-1.0, 1.0].map(|way| Level::beside(window, middle, step, way));
        Self { middle, step, levels, whole: room >= LEVEL_FROM * step.width }
    }

    /// The points that the estimates depend on.
    pub fn reach(&self) -> Range<usize> {
        self.levels[0].stretch.start..self.levels[1].stretch.end
    }

    fn height(&self, x: &[f64], curve: &[f64]) -> f64 {
        self.rise(x, self.lines(x, curve))
    }

    /// From one line to the other, at the step.
    fn rise(&self, x: &[f64], [before, after]: [Straight; 2]) -> f64 {
        after.at(x[self.middle]) - before.at(x[self.middle])
    }

    /// A curve's position and width.
    fn place(&self, x: &[f64], curve: &[f64]) -> (f64, f64) {
        let [foot, position, head] = self.crossings(x, curve, [0.1, 0.5, 0.9]);
        (position, head - foot)
    }

    /// Where a curve has come these shares of the way from one level to the other.
    fn crossings<const N: usize>(&self, x: &[f64], curve: &[f64], shares: [f64; N]) -> [f64; N] {
        let lines = self.lines(x, curve);
        let sign = self.rise(x, lines).signum();
        let (first, last) = (self.levels[0].points.start, self.levels[1].points.end - 1);
        shares.map(|share| {
            let excess = |point: usize| {
                let [before, after] = lines.map(|line| line.at(x[point]));
                sign * (curve[point] - before - share * (after - before))
            };
            let (end, way) = if excess(self.middle) > 0.0 { (first, 1.0) } else { (last, -1.0) };
            crossing(x, self.middle, end, 0.0, |point| way * excess(point)).unwrap_or(x[end])
        })
    }

    fn inflection(&self, x: &[f64], curve: &[f64]) -> f64 {
        let [before, after] = self.lines(x, curve);
        let sign = self.rise(x, [before, after]).signum();
        let slope =
            |i: usize| sign * ((curve[i] - curve[i - 1]) / (x[i] - x[i - 1]) - before.slope.midpoint(after.slope));
        let gaps = self.levels[0].points.end..self.levels[1].points.start + 1;
        let least = STEEPEST * slope(highest(gaps.clone(), slope));
        let (mut mass, mut moment) = (f64::MIN_POSITIVE, 0.0);
        for i in gaps {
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
            true => [position, inflection, self.height(x, curve), width],
            false => [f64::NAN, inflection, f64::NAN, f64::NAN],
        }
    }

    /// The sd that the draws do not show. A step between two rows may be anywhere there. A slope that the levels have
    /// beyond their lines may be the background's or the step's own. Lines that differ in slope may be one curve.
    /// And a level that swings, as after a white line, is ill-defined.
    pub fn systematic(&self, window: &Window) -> [f64; 4] {
        let Window { x, mean, .. } = *window;
        let (position, width) = self.place(x, mean);
        let step = window.step_at(position);
        let unresolved = step * (step / width).min(1.0).powi(3);
        let blur = INFLECTION_NOISE * width * window.sd[self.middle] / self.height(x, mean).abs();
        let strayed = (self.inflection(x, mean) - position).abs().min(blur);
        let inflection = (0.3 * step * (2.0 * step / width).min(1.0).powi(2)).hypot(0.5 * strayed);

        let [before, after] = self.levels.each_ref().map(|level| level.stray_slope(window));
        let (stray, distance) = (before.midpoint(after).abs().max(0.0), self.distance(window));
        let swings = self.levels.each_ref().map(|level| level.swing(window));
        let tails = TAIL_ERROR * 4.0 * self.step.tail / distance;
        let height = (0.5 * stray * distance).hypot(swings[0].hypot(swings[1])).hypot(tails);
        let ([before, after], run) = (self.lines(x, mean), width / self.height(x, mean).abs());
        let lopsided = (swings[0] - swings[1]).hypot(width * (after.slope - before.slope));
        let position = (0.3 * unresolved).hypot(0.4 * run * lopsided);
        [position, inflection, height, (0.6 * unresolved).hypot(run * height.hypot(2.0 * tails))]
    }

    pub fn describe(&self, window: &Window, estimates: [Option<Estimate>; 4]) -> Edge {
        let [position, inflection, height, width] = estimates;
        Edge { position, inflection, height, width, levels: self.levels.each_ref().map(|level| level.segment(window)) }
    }
}

/// Where the curve rises, or with a `sign` of −1 falls, more steeply than on either side.
fn steep_stretches(window: &Window, sign: f64) -> Vec<Steep> {
    let Window { x, mean, .. } = *window;
    let middles: Vec<f64> = x.array_windows().map(|[left, right]| (left + right) / 2.0).collect();
    let slope: Vec<f64> = (1..x.len()).map(|i| sign * (mean[i] - mean[i - 1]) / (x[i] - x[i - 1])).collect();
    let stretch = |peak: Peak| {
        let (top, own) = (slope[peak.top], peak.prominence.min(slope[peak.top]));
        let ends = peak.chord(&middles, &slope, top - own / 2.0);
        let points = window.between(ends[0], ends[1]);
        let extreme = |way: f64| mean[highest(points.clone(), |point| way * mean[point])];
        Steep { ends, rise: own / top * (extreme(sign) - extreme(-sign)) }
    };
    peaks(&slope).into_iter().filter(|peak| slope[peak.top] > 0.0).map(stretch).collect()
}
