//! Reading a peak off a curve, once its place and base are known.

use std::ops::Range;

use super::bend::Bend;
use super::reply::{Peak, Segment};
use super::tails::Tails;
use super::window::{Window, average, integral, summit};
use crate::linalg::peaks::crossing;
use crate::posterior::Estimate;

pub const ESTIMATES: [&str; 6] = ["position", "top", "centroid", "height", "fwhm", "area"];

/// Factors on the draws' spread. They are as smooth as the fit, so they miss what smoothing does to a width.
pub const WIDENING: [f64; 6] = [1.0, 1.0, 1.0, 1.0, 1.05, 1.0];

/// The sd of the chord's level against the flanks, over that of the top. It fits the coverage of Gaussian peaks' widths.
const CHORD_LEVEL_SD: f64 = 0.72;

/// The sd of the position, the width and the area over the height, for each row's step in which a flank may lie anywhere.
/// The width's is largest because the curve between rows errs the same way on both flanks.
const SHEER_FLANK_SD: [f64; 3] = [0.15, 0.45, 0.3];

/// The sd of the shift that a lopsided bend gives the centroid, as a share of it.
const SKEW_ERROR: f64 = 0.5;

/// How much of a peak the window shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    /// Neither its base nor both sides of its chord.
    Top,
    /// Its base on one side, and not its half height on the other.
    OneFlank,
    /// Both flanks, but its base on neither side.
    Cap,
    /// Both flanks, and its base on one side.
    OneFoot,
    Whole,
}

/// Where a peak is read, in the points of its window.
#[derive(Clone, Debug)]
pub struct PeakGauge {
    /// −1 for a dip.
    pub sign: f64,
    pub top: usize,
    /// The base runs through the curve's averages here. It is level if they are the same points.
    pub feet: [Range<usize>; 2],
    /// The points from one foot to the other.
    pub span: Range<usize>,
    pub shown: Shown,
    pub overlapped: bool,
    pub tails: Tails,
    pub bend: Bend,
}

impl PeakGauge {
    /// The base beneath a curve, as a function of x.
    pub fn base(&self, x: &[f64], curve: &[f64]) -> impl Fn(f64) -> f64 + use<> {
        let [(x0, y0), (x1, y1)] = self.feet.each_ref().map(|foot| (average(x, foot), average(curve, foot)));
        let slope = if x1 > x0 { (y1 - y0) / (x1 - x0) } else { 0.0 };
        let (sign, lift, Bend { curvature, change, .. }) = (self.sign, self.tails.lift, self.bend);
        let bend = move |x: f64| (curvature + change * (x - x0.midpoint(x1))) * (x - x0) * (x - x1);
        move |x| y0 + slope * (x - x0) + sign * (bend(x) - lift)
    }

    /// A curve's height above its base, at each point.
    pub fn above<'a>(&self, x: &'a [f64], curve: &'a [f64]) -> impl Fn(usize) -> f64 + use<'a> {
        let (base, sign) = (self.base(x, curve), self.sign);
        move |point| sign * (curve[point] - base(x[point]))
    }

    /// Where the curve falls to half height, on each side where it does.
    pub fn crossings(&self, x: &[f64], above: impl Fn(usize) -> f64) -> [Option<f64>; 2] {
        let half = above(self.top) / 2.0;
        [self.span.start, self.span.end - 1].map(|end| crossing(x, self.top, end, 0.0, |point| above(point) - half))
    }

    fn chord(&self, x: &[f64], above: impl Fn(usize) -> f64) -> [f64; 2] {
        let [left, right] = self.crossings(x, above);
        [left.unwrap_or(x[self.span.start]), right.unwrap_or(x[self.span.end - 1])]
    }

    /// The estimates, NaN where the window does not show them.
    ///
    /// A draw's own highest point is biased upward, so every curve's height is read at the mean's top.
    pub fn read(&self, x: &[f64], curve: &[f64]) -> [f64; 6] {
        let above = self.above(x, curve);
        let [left, right] = self.chord(x, &above);
        let area = integral(x, self.span.clone(), &above);
        let moment = integral(x, self.span.clone(), |point| above(point) * (x[point] - x[self.top]));
        let centroid = (x[self.top] + moment / area).max(x[self.span.start]).min(x[self.span.end - 1]);
        let within = |end: f64| self.span.start + x[self.span.clone()].partition_point(|&x| x < end);
        let cap = within(left).min(self.top)..within(right).max(self.top + 1);
        let if_shown = |shown: bool, value: f64| if shown { value } else { f64::NAN };
        [
            if_shown(self.shown >= Shown::Cap, (left + right) / 2.0),
            summit(x, cap, &above),
            if_shown(self.shown == Shown::Whole, centroid),
            if_shown(self.shown == Shown::OneFlank || self.shown >= Shown::OneFoot, self.sign * above(self.top)),
            if_shown(self.shown >= Shown::OneFoot, right - left),
            if_shown(self.shown == Shown::Whole, self.sign * (area + self.tails.beyond)),
        ]
    }

    /// The sd that the draws do not show.
    pub fn systematic(&self, window: &Window) -> [f64; 6] {
        let (coarse, sheer, base) = (self.coarse_sd(window), self.sheer_sd(window), self.base_sd(window));
        let step = self.step_sd(window);
        std::array::from_fn(|index| coarse[index].max(sheer[index]).hypot(base[index]).hypot(step[index]))
    }

    /// From a base that may step beneath the peak, as in photoemission. The factors fit a step like the peak's integral.
    fn step_sd(&self, window: &Window) -> [f64; 6] {
        let above = self.above(window.x, window.mean);
        let ([left, right], [x0, x1]) =
            (self.chord(window.x, &above), self.feet.each_ref().map(|foot| average(window.x, foot)));
        let step = self.bend.opposed * (x1 - x0).powi(2);
        let shift = (right - left) * step / above(self.top);
        [0.25 * shift, 0.2 * shift, 0.8 * shift, 0.15 * step, 0.2 * shift, 0.4 * step * (right - left)]
    }

    /// From rows that are far apart. The factors fit Gaussian peaks that are one to four steps wide.
    fn coarse_sd(&self, window: &Window) -> [f64; 6] {
        let above = self.above(window.x, window.mean);
        let ([left, right], height) = (self.chord(window.x, &above), above(self.top));
        let fwhm = right - left;
        let coarse = |x: f64| fwhm * (window.step_at(x) / fwhm).min(1.0).powi(3);
        let (flanks, top) = (coarse(left).max(coarse(right)), coarse(window.x[self.top]));
        let both = flanks.max(top);
        [0.07 * flanks, 0.3 * top, 0.07 * both, 0.4 * top * height / fwhm, 0.4 * both, 0.25 * both * height]
    }

    /// From flanks that rise from one row to the next, as a slit's do, however wide the peak is.
    fn sheer_sd(&self, window: &Window) -> [f64; 6] {
        let above = self.above(window.x, window.mean);
        let height = above(self.top);
        let [left, right] = self.chord(window.x, &above).map(|end| {
            let [before, after] = window.rows_around(end).map(|row| above(window.nearest(row)));
            // The power leaves next to nothing for a flank that has a row on it.
            window.step_at(end) * ((after - before) / height).abs().min(1.0).powi(6)
        });
        let ([position, width, area], either) = (SHEER_FLANK_SD, left.hypot(right));
        [position * either, 0.0, position * either, 0.0, width * (left + right), area * either * height]
    }

    /// From the tails and the bend.
    fn base_sd(&self, window: &Window) -> [f64; 6] {
        let x = window.x;
        let [x0, x1] = self.feet.each_ref().map(|foot| average(x, foot));
        let depth = |point: usize| self.bend.sd * (x[point] - x0) * (x1 - x[point]);
        let (level, area) = (depth(self.top), integral(x, self.span.clone(), depth));
        let skew = |point: usize| (x[point] - x0.midpoint(x1)).powi(2) * (x[point] - x0) * (x1 - x[point]);
        let whole = integral(x, self.span.clone(), self.above(x, window.mean));
        let centroid = SKEW_ERROR * (self.bend.change * integral(x, self.span.clone(), skew) / whole).abs();
        [0.0, 0.0, centroid, level, level / 2.0 * self.narrowing(window), area.hypot(self.tails.area_sd)]
    }

    /// How fast the chord shortens as its level rises.
    fn narrowing(&self, window: &Window) -> f64 {
        let above = self.above(window.x, window.mean);
        let height = above(self.top);
        let width_at = |share: f64| {
            let [left, right] = self.chord(window.x, |point| above(point) - (2.0 * share - 1.0) * height);
            right - left
        };
        (width_at(0.4) - width_at(0.6)) / (0.2 * height)
    }

    /// The least spread of each estimate. Draws of a fitted line keep its shape, which ties the width to the area. But a
    /// real peak's shape is not known, so its width is at least as unsure as the level of its chord makes it.
    pub fn least_spread(&self, window: &Window) -> [f64; 6] {
        [0.0, 0.0, 0.0, 0.0, CHORD_LEVEL_SD * window.sd[self.top] * self.narrowing(window), 0.0]
    }

    pub fn describe(&self, window: &Window, estimates: [Option<Estimate>; 6]) -> Peak {
        let Window { x, mean, .. } = *window;
        let [position, top, centroid, height, fwhm, area] = estimates;
        let (base, above) = (self.base(x, mean), self.above(x, mean));
        let segment = |ends: [f64; 2], lift: f64| Segment { x: ends, y: ends.map(|end| base(end) + lift) };
        let chord = position.map(|_| segment(self.chord(x, &above), self.sign * above(self.top) / 2.0));
        // A base that bends is drawn as the straight line that meets it beneath the top.
        let ends = segment([x[self.span.start], x[self.span.end - 1]], 0.0);
        let share = (x[self.top] - ends.x[0]) / (ends.x[1] - ends.x[0]);
        let base = segment(ends.x, base(x[self.top]) - ends.y[0] - share * (ends.y[1] - ends.y[0]));
        Peak { position, top, centroid, height, fwhm, area, overlapped: self.overlapped, base, chord }
    }
}
