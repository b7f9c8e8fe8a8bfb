//! Places notes near their points, where they cover no curve and no other note.

use super::svg::{Svg, Type};
use super::thin::{Frame, Point};
use super::{Layer, Note, Shape, Stroke};

const FONT: Type = Type::new(11.5, "start");
const LEADING: f64 = 14.0;
/// Between a note and its point, in pixels.
const GAP: f64 = 6.0;
/// The step, in pixels, at which curves are outlined and places are tried.
const STEP: f64 = 6.0;
/// How many steps from its point a note may go.
const REACH: i32 = 50;

/// An upright rectangle, by its top left and bottom right.
#[derive(Clone, Copy)]
struct Area([Point; 2]);

impl Area {
    fn at([x, y]: Point, [width, height]: [f64; 2]) -> Self {
        Self([[x, y], [x + width, y + height]])
    }

    fn around(a: Point, b: Point) -> Self {
        Self([[a[0].min(b[0]) - 2.0, a[1].min(b[1]) - 2.0], [a[0].max(b[0]) + 2.0, a[1].max(b[1]) + 2.0]])
    }

    fn meets(&self, Self([start, end]): &Self) -> bool {
        (0..2).all(|axis| self.0[0][axis] < end[axis] && start[axis] < self.0[1][axis])
    }

    fn distance(&self, point: Point) -> f64 {
        let [x, y] = [0, 1].map(|axis| point[axis] - point[axis].clamp(self.0[0][axis], self.0[1][axis]));
        x.hypot(y)
    }
}

/// Earlier notes get the better places.
pub fn draw(svg: &mut Svg, frame: Frame, layers: &[Layer], notes: &[Note]) {
    if notes.is_empty() {
        return;
    }
    let mut taken: Vec<Area> = layers.iter().flat_map(|layer| outline(frame, &layer.shape)).collect();
    let ([left, right], [top, bottom]) = (frame.x.pixels(), frame.y.pixels());
    for Note { x, y, lines, upright } in notes {
        // A point off the axis, or with no height, is taken at the foot.
        let [x, y] = [frame.x.pixel(*x).max(left).min(right), frame.y.pixel(*y).min(bottom).max(top)];
        let [long, short] =
            [lines.iter().map(|line| FONT.width(line)).fold(0.0, f64::max), lines.len() as f64 * LEADING];
        let mut places = if *upright { above([x, y], [short - 3.0, long]) } else { around([x, y], [long, short]) };
        places.retain(|Area([start, end])| {
            start[0] > left + GAP && end[0] < right - GAP && start[1] > top + GAP && end[1] < bottom - GAP
        });
        let free = places.iter().find(|place| !taken.iter().any(|area| area.meets(place)));
        let Some(&place) = free.or(places.first().filter(|_| !upright)) else { continue };
        let Area([[left, top], [_, bottom]]) = place;
        for (index, line) in lines.iter().enumerate() {
            let offset = (index as f64 + 0.5) * LEADING;
            if *upright {
                svg.upright_text(line, [left + offset - 1.5, bottom], FONT);
            } else {
                svg.text(line, [left, top + offset], FONT);
            }
        }
        taken.push(place);
    }
}

/// Places straight above a point, and failing those below it and beside it.
fn above([x, y]: Point, size @ [width, height]: [f64; 2]) -> Vec<Area> {
    let over = (0..4).map(|step| [x - width / 2.0, y - GAP - height - f64::from(step) * STEP]);
    let beside = [1.0, 2.0, 3.0].into_iter().flat_map(|gaps| [[x + gaps * GAP, y], [x - gaps * GAP - width, y]]);
    over.chain([[x - width / 2.0, y + GAP + STEP]]).chain(beside).map(|corner| Area::at(corner, size)).collect()
}

/// Places on every side of a point, the nearest first.
fn around(point @ [x, y]: Point, size @ [width, height]: [f64; 2]) -> Vec<Area> {
    let steps = || (-REACH..=REACH).map(|step| f64::from(step) * STEP);
    let corners = steps().flat_map(|along| steps().map(move |up| [x - width / 2.0 + along, y - height / 2.0 + up]));
    let mut places: Vec<Area> =
        corners.map(|corner| Area::at(corner, size)).filter(|place| place.distance(point) >= GAP).collect();
    places.sort_by_cached_key(|place| (place.distance(point) + 0.1 * (place.0[0][1] + height / 2.0 - y).abs()) as u64);
    places
}

fn outline(frame: Frame, shape: &Shape) -> Vec<Area> {
    let along =
        |x, y| frame.curve(x, y, STEP).windows(2).map(|pair| Area::around(pair[0], pair[1])).collect::<Vec<_>>();
    match shape {
        Shape::Line { x, y, stroke: Stroke::Solid | Stroke::Dashed } => along(x, y),
        Shape::Band { x, lower, upper } => [along(x, lower), along(x, upper)].concat(),
        Shape::Dots { x, y } => frame.extremes(frame.points(x, y), STEP).map(|[a, b]| Area::around(a, b)).collect(),
        _ => Vec::new(),
    }
}
