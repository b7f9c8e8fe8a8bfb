//! Finding the significant peaks of the mean curve, and the base beneath each.

use std::ops::Range;

use super::bend::Bend;
use super::peak::{PeakGauge, Shown};
use super::tails::{Tails, lorentzian};
use super::window::{Window, average, highest};
use crate::linalg::peaks::{Peak, peaks};

/// A peak clears both its bases by this many sd. Lower finds weaker peaks, and more in noise.
const SIGNIFICANT: f64 = 2.5;
/// The same when listing all, where there are many more chances.
const SIGNIFICANT_IN_A_LIST: f64 = 3.5;
/// Half widths from its top within which a peak has not come down. A Gaussian is at 1% there.
const DOWN: f64 = 2.6;
/// A base is sought up to the first of these half widths from the top, and further while the tails still fall.
const REACHES: [f64; 3] = [6.0, 12.0, 24.0];
/// The fall, in sd, that shows a tail.
const STILL_FALLING: f64 = 1.0;
/// A fall of over this many times a Lorentzian's is the background's, and no tail.
const HEAVIEST_TAIL: f64 = 2.0;

/// What stops a peak's base on one side.
#[derive(Clone, Copy)]
struct Wall {
    point: usize,
    /// It is the window's end, and no valley before a neighbour.
    is_end: bool,
}

/// A significant maximum, and the ends of its chord at half its prominence.
struct Candidate {
    peak: Peak,
    chord: [f64; 2],
}

/// The most prominent peak. If `anchored`, its base is the line between the window's ends.
pub fn most_prominent(window: &Window, anchored: bool) -> Option<PeakGauge> {
    let found = most_prominent_maximum(window, anchored);
    found
        .or_else(|| {
            // On a steep slope a peak has no maximum until the slope is taken away. Neither has a bend, but that
            // never comes down.
            let (x, mean, last) = (window.x, window.mean, window.last());
            let slope = (mean[last] - mean[0]) / (x[last] - x[0]);
            let level: Vec<f64> = x.iter().zip(mean).map(|(at, mean)| mean - slope * (at - x[0])).collect();
            let gauge = most_prominent_maximum(&Window { mean: &level, ..*window }, false)?;
            (gauge.shown == Shown::Whole).then(|| if anchored { anchor(window, gauge.top) } else { gauge })
        })
        .filter(|gauge| gauge.above(window.x, window.mean)(gauge.top) > 0.0)
}

fn most_prominent_maximum(window: &Window, anchored: bool) -> Option<PeakGauge> {
    let found = candidates(window, SIGNIFICANT);
    let main = found.iter().max_by(|a, b| a.peak.prominence.total_cmp(&b.peak.prominence))?;
    if anchored {
        return Some(anchor(window, main.peak.top));
    }
    // Lesser maxima within the chord are part of this peak.
    let before = found.iter().rfind(|other| window.x[other.peak.top] < main.chord[0]);
    let after = found.iter().find(|other| window.x[other.peak.top] > main.chord[1]);
    let walls = [before.map(|before| valley(window, before, main)), after.map(|after| valley(window, main, after))];
    Some(on_its_own_base(window, main, walls))
}

/// Every significant peak, by position.
pub fn all(window: &Window) -> Vec<PeakGauge> {
    let found = candidates(window, SIGNIFICANT_IN_A_LIST);
    let valleys: Vec<usize> = found.array_windows().map(|[left, right]| valley(window, left, right)).collect();
    let walls = |index: usize| [index.checked_sub(1).map(|index| valleys[index]), valleys.get(index).copied()];
    found.iter().enumerate().map(|(index, candidate)| on_its_own_base(window, candidate, walls(index))).collect()
}

fn candidates(window: &Window, threshold: f64) -> Vec<Candidate> {
    let clears = |peak: &Peak, base: usize| window.contrast(&(peak.top..peak.top + 1), &(base..base + 1)) > threshold;
    let significant = peaks(window.mean).into_iter().filter(|peak| peak.bases.iter().all(|&base| clears(peak, base)));
    let chord = |peak: &Peak| peak.chord(window.x, window.mean, window.mean[peak.top] - peak.prominence / 2.0);
    significant.map(|peak| Candidate { chord: chord(&peak), peak }).collect()
}

/// The point that parts two neighbours: the lowest between them or, if they are far apart, the middle, since on a
/// slope the lowest is at the foot of one of them.
fn valley(window: &Window, left: &Candidate, right: &Candidate) -> usize {
    let widths = [left, right].map(|candidate| candidate.chord[1] - candidate.chord[0]);
    let (from, gap) = (left.chord[1], right.chord[0] - left.chord[1]);
    let between = left.peak.top + 1..right.peak.top;
    if gap > DOWN * (widths[0] + widths[1]) {
        return window.nearest(from + gap * widths[0] / (widths[0] + widths[1])).clamp(between.start, between.end - 1);
    }
    highest(between, |point| -window.mean[point])
}

fn anchor(window: &Window, top: usize) -> PeakGauge {
    let (last, shown) = (window.last(), Shown::Whole);
    let gauge = PeakGauge {
        sign: 1.0,
        top,
        feet: [0..1, last..last + 1],
        span: 0..last + 1,
        shown,
        overlapped: false,
        tails: Tails::default(),
        bend: Bend::default(),
    };
    with_top_above_base(window, gauge)
}

fn with_top_above_base(window: &Window, gauge: PeakGauge) -> PeakGauge {
    let above = gauge.above(window.x, window.mean);
    let [left, right] = gauge.crossings(window.x, &above).map(|end| end.unwrap_or(window.x[gauge.top]));
    PeakGauge { top: highest(window.between(left, right), above), ..gauge }
}

fn on_its_own_base(window: &Window, candidate: &Candidate, valleys: [Option<usize>; 2]) -> PeakGauge {
    let wall = |valley: Option<usize>, end| Wall { point: valley.unwrap_or(end), is_end: valley.is_none() };
    let walls = [wall(valleys[0], 0), wall(valleys[1], window.last())];
    let top = candidate.peak.top;
    let mut site = Site { window, top, walls, half_widths: candidate.chord.map(|end| (end - window.x[top]).abs()) };
    let cut = site.cut_sides();
    // The prominence understates a peak on a slope, so its widths are taken again above a first base.
    let mut gauge = site.gauge(REACHES[0], cut);
    for _ in 0..2 {
        site.take_widths(&gauge);
        gauge = site.gauge(REACHES[0], cut);
    }
    for reach in &REACHES[1..] {
        let wider = site.gauge(*reach, cut);
        let [left, right] = [0, 1].map(|side| window.contrast(&gauge.feet[side], &wider.feet[side]));
        if left.min(right) < 0.0 || left.midpoint(right) < STILL_FALLING || !site.could_be_a_tail(&gauge, &wider) {
            break;
        }
        gauge = wider;
    }
    if gauge.shown == Shown::Whole { with_tails_and_bend(window, &gauge, walls) } else { gauge }
}

/// Tails look like a hump in the background, and a bowl hides them, so each is judged in turn with the other removed.
fn with_tails_and_bend(window: &Window, plain: &PeakGauge, walls: [Wall; 2]) -> PeakGauge {
    let tails_over = |bend| Tails::of(window, &PeakGauge { bend, ..plain.clone() }).unwrap_or_default();
    let bend_under = |tails| Bend::of(window, &PeakGauge { tails, ..plain.clone() }, walls.map(|wall| wall.point));
    let bend = (0..3).fold(Bend::default(), |bend, _| bend_under(tails_over(bend)));
    PeakGauge { tails: tails_over(bend), bend, ..plain.clone() }
}

/// A peak and the room that it has.
struct Site<'a> {
    window: &'a Window<'a>,
    top: usize,
    walls: [Wall; 2],
    half_widths: [f64; 2],
}

impl Site<'_> {
    /// From the top to the wall.
    fn room(&self, side: usize) -> f64 {
        (self.window.x[self.walls[side].point] - self.window.x[self.top]).abs()
    }

    /// On each side, whether the window ends before the peak has come down.
    fn cut_sides(&self) -> [bool; 2] {
        let Window { x, mean, .. } = *self.window;
        let lowest = |points: Range<usize>| highest(points, |point| -mean[point]);
        let bases = [lowest(self.walls[0].point..self.top), lowest(self.top + 1..self.walls[1].point + 1)];
        let own_half_width = |side: usize| {
            let peak = Peak { top: self.top, bases, prominence: mean[self.top] - mean[bases[side]] };
            (peak.chord(x, mean, mean[self.top] - peak.prominence / 2.0)[side] - x[self.top]).abs()
        };
        let widths = [0, 1].map(own_half_width);
        let down = [0, 1].map(|side| self.room(side) >= DOWN * widths[side]);
        // A side that runs on downhill never levels off, but the other side shows how wide the peak is.
        let has_room = |side: usize| down[1 - side] && self.room(side) >= REACHES[0] * widths[1 - side];
        [0, 1].map(|side| self.walls[side].is_end && !down[side] && !has_room(side))
    }

    /// The outer third of the reach, as far as the wall allows.
    fn foot(&self, side: usize, reach: f64) -> Range<usize> {
        let half_width = self.half_widths[side];
        let outer = (reach * half_width).min(self.room(side));
        let inner = (outer * 2.0 / 3.0).max(outer.min(REACHES[0] * 2.0 / 3.0 * half_width));
        let (x, way) = (self.window.x[self.top], [-1.0, 1.0][side]);
        self.window.between(x + way * inner, x + way * outer)
    }

    fn gauge(&self, reach: f64, cut: [bool; 2]) -> PeakGauge {
        let Window { x, mean, .. } = *self.window;
        let [left, right] = [0, 1].map(|side| self.foot(side, reach));
        let span = (left.end - 1).min(self.top - 1)..right.start.max(self.top + 1) + 1;
        let only_left = if cut == [true, true] { mean[left.start] < mean[right.start] } else { cut[1] };
        let feet = match cut {
            [false, false] => [left, right],
            _ if only_left => [left.clone(), left],
            _ => [right.clone(), right],
        };
        let overlapped = (0..2).any(|side| !self.walls[side].is_end && self.room(side) < DOWN * self.half_widths[side]);
        let gauge = PeakGauge {
            sign: 1.0,
            top: self.top,
            feet,
            span,
            shown: Shown::Whole,
            overlapped,
            tails: Tails::default(),
            bend: Bend::default(),
        };
        let closed = gauge.crossings(x, gauge.above(x, mean)).iter().all(Option::is_some);
        let shown = match (cut, closed) {
            ([false, false], _) => Shown::Whole,
            ([true, true], true) => Shown::Cap,
            ([true, true], false) => Shown::Top,
            (_, true) => Shown::OneFoot,
            (_, false) => Shown::OneFlank,
        };
        with_top_above_base(self.window, PeakGauge { shown, ..gauge })
    }

    /// Whether the peak's own tails could explain the fall from the feet of `near` to those of `far`.
    fn could_be_a_tail(&self, near: &PeakGauge, far: &PeakGauge) -> bool {
        let Window { x, mean, sd, .. } = *self.window;
        let height = near.above(x, mean)(near.top);
        let unexplained = |side: usize| {
            let [near, far] = [near, far].map(|gauge| &gauge.feet[side]);
            let tail = |foot| height * lorentzian((average(x, foot) - x[self.top]) / self.half_widths[side]);
            let fall = average(mean, near) - average(mean, far);
            fall - HEAVIEST_TAIL * (tail(near) - tail(far)) - average(sd, near).hypot(average(sd, far))
        };
        unexplained(0) + unexplained(1) <= 0.0
    }

    fn take_widths(&mut self, gauge: &PeakGauge) {
        let Window { x, mean, .. } = *self.window;
        self.top = gauge.top.clamp(self.walls[0].point + 1, self.walls[1].point - 1);
        for (side, end) in gauge.crossings(x, gauge.above(x, mean)).into_iter().enumerate() {
            self.half_widths[side] = end.map_or(self.room(side), |end| (end - x[self.top]).abs());
        }
    }
}
