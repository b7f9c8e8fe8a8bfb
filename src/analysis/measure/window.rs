//! The posterior in one window, on a grid so fine that straight lines between its points lose nothing.

use std::ops::Range;

use crate::fit::Fit;
use crate::linalg::sequence::nearest;

/// A window has at least about this many points.
const LEAST_POINTS: f64 = 300.0;
/// Points to a length scale. Fewer would blunt narrow peaks.
const POINTS_A_LENGTH: f64 = 3.0;
/// An interval between rows is cut into at most this many pieces for the length scale's sake,
const MOST_PIECES: usize = 8;
/// and into fewer where that would make more points than this.
const MOST_POINTS: usize = 2_000_000;
/// Rows are even where neighbouring steps differ by less than this factor.
const EVEN: f64 = 1.25;
/// A slope, a bend or a tail counts in full once it stands well over this many sd. Lower adds noise where there is none.
const DETECTED: f64 = 1.2;

/// Rising points that hold the ends of the `windows`, and inside them the `rows` and points between.
pub fn grid(fit: &dyn Fit, rows: &[f64], windows: &[[f64; 2]]) -> Vec<f64> {
    let window_of = |x: f64| windows.iter().filter(move |[from, to]| (*from..=*to).contains(&x));
    let mut nodes: Vec<f64> = rows.iter().copied().filter(|&x| window_of(x).next().is_some()).collect();
    nodes.extend(windows.as_flattened());
    nodes.sort_by(f64::total_cmp);
    nodes.dedup();
    let (lengths, most) = (fit.length_scale(&nodes), (MOST_POINTS / nodes.len()).clamp(1, MOST_PIECES) as f64);
    let mut grid = Vec::with_capacity(nodes.len());
    for (&[left, right], length) in nodes.array_windows().zip(lengths) {
        let gap = right - left;
        let narrowest = window_of(left + gap / 2.0).map(|[from, to]| to - from).fold(f64::INFINITY, f64::min);
        let for_length = if narrowest.is_finite() { (POINTS_A_LENGTH * gap / length).min(most) } else { 1.0 };
        let pieces = for_length.max(LEAST_POINTS * gap / narrowest).ceil().max(1.0);
        grid.extend((0..pieces as usize).map(|piece| left + gap * piece as f64 / pieces));
    }
    grid.extend(nodes.last());
    grid.dedup();
    grid
}

/// The mean curve and its sd.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub x: &'a [f64],
    pub mean: &'a [f64],
    pub sd: &'a [f64],
    /// Where the scan has data.
    pub rows: &'a [f64],
    /// The factor by which a contrast is discounted, because the noise itself is uncertain.
    pub caution: f64,
}

impl Window<'_> {
    pub fn last(&self) -> usize {
        self.x.len() - 1
    }

    /// The point nearest to a position.
    pub fn nearest(&self, x: f64) -> usize {
        nearest(self.x, x)
    }

    /// The points between two positions, in either order. There is always one.
    pub fn between(&self, a: f64, b: f64) -> Range<usize> {
        self.nearest(a.min(b))..self.nearest(a.max(b)) + 1
    }

    /// The rows on either side of a position.
    pub fn rows_around(&self, x: f64) -> [f64; 2] {
        let after = self.rows.partition_point(|&row| row <= x).clamp(1, self.rows.len() - 1);
        [self.rows[after - 1], self.rows[after]]
    }

    /// The distance between them.
    pub fn step_at(&self, x: f64) -> f64 {
        let [before, after] = self.rows_around(x);
        after - before
    }

    /// By how much the trapezium rule on the rows exceeds the mean's integral over the `points`, where rows are even.
    ///
    /// There the rule is all but exact for a peak even one row wide, while the curve sags between the rows.
    pub fn sag(&self, points: &Range<usize>) -> f64 {
        let Self { x, mean, rows, .. } = *self;
        let first = rows.partition_point(|&row| row < x[points.start]);
        let end = rows.partition_point(|&row| row <= x[points.end - 1]);
        let step = |row: usize| rows[row.clamp(1, rows.len() - 1)] - rows[row.clamp(1, rows.len() - 1) - 1];
        let is_even = |&row: &usize| {
            [row - 1, row + 1].iter().all(|&next| (1.0 / EVEN..EVEN).contains(&(step(next) / step(row))))
        };
        let sag = |row: usize| {
            let between = self.between(rows[row - 1], rows[row]);
            step(row) * mean[between.start].midpoint(mean[between.end - 1]) - integral(x, between, |point| mean[point])
        };
        (first + 1..end).filter(is_even).map(sag).sum()
    }

    /// By how many sd the mean over `upper` exceeds that over `lower`, if they vary independently.
    pub fn contrast(&self, upper: &Range<usize>, lower: &Range<usize>) -> f64 {
        let sd = self.caution * average(self.sd, upper).hypot(average(self.sd, lower));
        (average(self.mean, upper) - average(self.mean, lower)) / sd
    }
}

/// How much of what was `seen` to believe, given its sd.
pub fn detected_share(seen: f64, error: f64) -> f64 {
    (1.0 - (DETECTED * error / seen).powi(2)).max(0.0)
}

pub fn average(values: &[f64], points: &Range<usize>) -> f64 {
    values[points.clone()].iter().sum::<f64>() / points.len() as f64
}

/// The integral of the broken line through `value` at the `points`.
pub fn integral(x: &[f64], points: Range<usize>, value: impl Fn(usize) -> f64) -> f64 {
    (points.start + 1..points.end).map(|i| (x[i] - x[i - 1]) * (value(i) + value(i - 1)) / 2.0).sum()
}

/// The one of the `points` at which `value` is highest.
pub fn highest(points: Range<usize>, value: impl Fn(usize) -> f64) -> usize {
    let start = points.start;
    points.map(|point| (point, value(point))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(start, |(point, _)| point)
}

/// Where `value` is highest among the `points`, refined by the parabola through that point and its neighbours.
pub fn summit(x: &[f64], points: Range<usize>, value: impl Fn(usize) -> f64) -> f64 {
    let top = highest(points.clone(), &value);
    if top == points.start || top + 1 == points.end {
        return x[top];
    }
    let (before, after) = (x[top] - x[top - 1], x[top + 1] - x[top]);
    let (rise, fall) = ((value(top) - value(top - 1)) / before, (value(top) - value(top + 1)) / after);
    if rise + fall > 0.0 { x[top] + (rise * after - fall * before) / (2.0 * (rise + fall)) } else { x[top] }
}
