//! Fewer points that draw the same picture, so that a plot's size does not grow with its scan.

use super::axis::Axis;

pub type Point = [f64; 2];

/// A curve keeps its lowest and highest point in each strip of this many pixels, so no peak is lost.
pub const STRIP: f64 = 0.5;
/// How far beyond its panel a point may be drawn. The rest is clipped, but the slope toward it still shows.
const OVERHANG: f64 = 1e4;

#[derive(Clone, Copy)]
pub struct Frame {
    pub x: Axis,
    pub y: Axis,
}

impl Frame {
    /// The pixels of the points that lie within the x axis.
    pub fn points(self, x: &[f64], y: &[f64]) -> impl Iterator<Item = Point> {
        let ([left, right], [top, bottom]) = (self.x.pixels(), self.y.pixels());
        let pixel = move |(&x, &y)| [self.x.pixel(x), self.y.pixel(y).clamp(top - OVERHANG, bottom + OVERHANG)];
        x.iter().zip(y).map(pixel).filter(move |[x, y]| (left - STRIP..=right + STRIP).contains(x) && !y.is_nan())
    }

    pub fn holds(&self, [_, y]: Point) -> bool {
        let [top, bottom] = self.y.pixels();
        (top..=bottom).contains(&y)
    }

    /// The top and bottom point of each strip that has any, from the left.
    pub fn extremes(self, points: impl Iterator<Item = Point>, strip: f64) -> impl Iterator<Item = [Point; 2]> {
        let [left, right] = self.x.pixels();
        let mut strips: Vec<Option<[Point; 2]>> = vec![None; ((right - left + STRIP) / strip) as usize + 1];
        for point in points {
            let [top, bottom] = strips[((point[0] - left) / strip) as usize].get_or_insert([point; 2]);
            if point[1] < top[1] {
                *top = point;
            } else if point[1] > bottom[1] {
                *bottom = point;
            }
        }
        strips.into_iter().flatten()
    }

    pub fn curve(self, x: &[f64], y: &[f64], strip: f64) -> Vec<Point> {
        let in_order = |[a, b]: [Point; 2]| if a[0] <= b[0] { [a, b] } else { [b, a] };
        let mut points: Vec<Point> = self.extremes(self.points(x, y), strip).flat_map(in_order).collect();
        points.dedup();
        points
    }

    /// The points snapped to square cells, as upright runs of filled cells. Gaps of up to `bridged` cells are closed.
    pub fn cloud(self, points: impl Iterator<Item = Point>, cell: f64, bridged: usize) -> Vec<[Point; 2]> {
        let ([left, right], [top, bottom]) = (self.x.pixels(), self.y.pixels());
        let index = |pixels: f64| (pixels / cell + 0.5) as usize;
        let rows = index(bottom - top) + 1;
        let mut filled = vec![false; (index(right - left + STRIP) + 1) * rows];
        points.for_each(|[x, y]| filled[index(x - left) * rows + index(y - top)] = true);

        let mut runs = Vec::new();
        for (column, cells) in filled.chunks(rows).enumerate() {
            let point = |row: usize| [left + column as f64 * cell, top + row as f64 * cell];
            let filled: Vec<usize> = (0..rows).filter(|&row| cells[row]).collect();
            runs.extend(
                filled.chunk_by(|a, b| b - a <= bridged + 1).map(|run| [point(run[0]), point(run[run.len() - 1])]),
            );
        }
        runs
    }
}
