//! How each shape is drawn.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::axis::Extent;
use super::svg::{Path, Pen, Svg, Type};
use super::thin::{Frame, Point, STRIP};
use super::{Layer, Shape, Stroke};
use crate::error::{Code, Error, Result};

/// Up to so many dots are drawn one by one. More are snapped to a grid.
const SEPARATE_DOTS: usize = 10_000;
const SEPARATE_CROSSES: usize = 300;
/// The grid's cell, in pixels. A smaller one makes a larger file.
const CLOUD_CELL: f64 = 1.4;
const CROSS_ARM: f64 = 2.6;
const BAND_OPACITY: f64 = 0.3;
const SPAN_OPACITY: f64 = 0.12;

impl Shape<'_> {
    pub fn extend(&self, along: &mut Extent, up: &mut Extent) {
        match self {
            Self::Line { x, y, stroke: Stroke::Faint } => {
                along.hold(x);
                up.hold_if_near(y);
            }
            Self::Dots { x, y } | Self::Line { x, y, .. } => {
                along.hold(x);
                up.hold(y);
            }
            Self::Band { x, lower, upper } | Self::Intervals { x, lower, upper } => {
                along.hold(x);
                up.hold_if_near(lower);
                up.hold_if_near(upper);
            }
            Self::Crosses { x, .. } => along.hold(x),
            Self::Level { y, .. } => up.hold(&[1.3 * y]),
            Self::Bar { y, .. } => {
                along.hold(&[0.0, 1.0]);
                up.hold(&[y - 0.5, y + 0.5]);
            }
            Self::Image { x, y, .. } => {
                along.hold(x);
                up.hold(y);
            }
            Self::Ticks { .. } | Self::Span { .. } => {}
        }
    }
}

impl Layer<'_> {
    pub fn draw(&self, svg: &mut Svg, frame: Frame) -> Result<()> {
        let (colour, across, [top, bottom]) = (self.colour, frame.x.pixels(), frame.y.pixels());
        match &self.shape {
            Shape::Dots { x, y } => {
                dots(svg, frame, frame.points(x, y).filter(|&dot| frame.holds(dot)), x.len(), colour)
            }
            Shape::Crosses { x, y } => crosses(svg, frame, x, y, colour),
            Shape::Line { x, y, stroke } => {
                let strip = if *stroke == Stroke::Faint { 2.0 * STRIP } else { STRIP };
                svg.stroke(&Path::through(frame.curve(x, y, strip)), stroke.pen(colour));
            }
            Shape::Band { x, lower, upper } => {
                let below: Vec<Point> = frame.extremes(frame.points(x, lower), STRIP).map(|[_, low]| low).collect();
                let above = frame.extremes(frame.points(x, upper), STRIP).map(|[high, _]| high);
                svg.fill(&Path::through(above.chain(below.into_iter().rev())), colour, BAND_OPACITY);
            }
            Shape::Intervals { x, lower, upper } => {
                let ends = frame.points(x, lower).chain(frame.points(x, upper));
                svg.stroke(&Path::of_segments(frame.extremes(ends, STRIP)), Stroke::Solid.pen(colour));
            }
            Shape::Ticks { x } => {
                let feet =
                    x.iter().map(|&x| [frame.x.pixel(x), bottom]).filter(|[x, _]| (across[0]..=across[1]).contains(x));
                let ticks = frame.extremes(feet, STRIP).map(|[[x, _], _]| [[x, bottom - 7.0], [x, bottom - 15.0]]);
                svg.stroke(&Path::of_segments(ticks), Pen::new(colour, 1.1));
            }
            Shape::Level { y, stroke } => {
                svg.stroke(
                    &Path::through(across.map(|x| [x, frame.y.pixel(*y)])),
                    Pen { width: 0.7, ..stroke.pen(colour) },
                );
            }
            Shape::Span { from, to } => {
                let ends = [from, to].map(|&x| frame.x.pixel(x).clamp(across[0], across[1]));
                svg.fill(&Path::rectangle([ends[0] - 0.5, ends[1] + 0.5], [top, bottom]), colour, SPAN_OPACITY);
            }
            Shape::Bar { y, share, text } => bar(svg, frame, [*share, *y], text, colour),
            Shape::Image { columns, greys, .. } => image(svg, frame, *columns, greys)?,
        }
        Ok(())
    }

    /// Its sample in the legend, 18 pixels wide.
    pub fn draw_key(&self, svg: &mut Svg, [x, y]: Point) {
        let (colour, patch) = (self.colour, Path::rectangle([x - 9.0, x + 9.0], [y - 5.0, y + 5.0]));
        match &self.shape {
            Shape::Dots { .. } => svg.stroke(&Path::through([[x, y]; 2]), Pen::new(colour, 4.5)),
            Shape::Crosses { .. } => svg.stroke(&Path::of_segments(cross([x, y])), Pen::new(colour, 1.2)),
            Shape::Line { stroke, .. } | Shape::Level { stroke, .. } => {
                svg.stroke(&Path::through([[x - 9.0, y], [x + 9.0, y]]), stroke.pen(colour));
            }
            Shape::Intervals { .. } | Shape::Ticks { .. } => {
                svg.stroke(&Path::through([[x, y - 5.0], [x, y + 5.0]]), Stroke::Solid.pen(colour));
            }
            Shape::Span { .. } => svg.fill(&patch, colour, SPAN_OPACITY),
            _ => svg.fill(&patch, colour, BAND_OPACITY),
        }
    }
}

impl Stroke {
    fn pen(self, colour: &'static str) -> Pen {
        match self {
            Self::Solid => Pen::new(colour, 1.3),
            Self::Dashed => Pen { dashed: true, ..Pen::new(colour, 1.2) },
            Self::Faint => Pen { opacity: 0.9, ..Pen::new(colour, 0.8) },
        }
    }
}

/// A dot is a stroke of no length, with round ends. The more there are, the smaller.
fn dots(svg: &mut Svg, frame: Frame, points: impl Iterator<Item = Point>, count: usize, colour: &'static str) {
    let (path, opacity) = if count <= SEPARATE_DOTS {
        (Path::of_segments(points.map(|point| [point; 2])), 0.75)
    } else {
        (Path::of_segments(frame.cloud(points, CLOUD_CELL, 1)), 0.55)
    };
    let width = (16.0 * (count as f64).powf(-0.27)).clamp(1.15 * CLOUD_CELL, 5.5);
    svg.stroke(&path, Pen { opacity, ..Pen::new(colour, width) });
}

fn crosses(svg: &mut Svg, frame: Frame, x: &[f64], y: &[f64], colour: &'static str) {
    let [top, bottom] = frame.y.pixels();
    let y: Vec<f64> = y.iter().map(|&y| if y.is_nan() { f64::NEG_INFINITY } else { y }).collect();
    let points = frame.points(x, &y).map(|[x, y]| [x, y.clamp(top + 2.0 * CROSS_ARM, bottom - 2.0 * CROSS_ARM)]);
    if x.len() <= SEPARATE_CROSSES {
        svg.stroke(&Path::of_segments(points.flat_map(cross)), Pen::new(colour, 1.2));
    } else {
        dots(svg, frame, points, x.len(), colour);
    }
}

fn cross([x, y]: Point) -> [[Point; 2]; 2] {
    [CROSS_ARM, -CROSS_ARM].map(|rise| [[x - CROSS_ARM, y - rise], [x + CROSS_ARM, y + rise]])
}

/// Its text goes inside it, if it is the longer part of the axis.
fn bar(svg: &mut Svg, frame: Frame, [share, y]: [f64; 2], text: &str, colour: &str) {
    let (ends, sides) = ([0.0, share].map(|x| frame.x.pixel(x)), [y - 0.32, y + 0.32].map(|y| frame.y.pixel(y)));
    svg.fill(&Path::rectangle(ends, sides), colour, BAND_OPACITY);
    let (offset, anchor) = if share > 0.5 { (-8.0, "end") } else { (8.0, "start") };
    svg.text(text, [ends[1] + offset, frame.y.pixel(y)], Type::new(12.5, anchor));
}

/// Each row is repeated to a pixel's height, since some viewers blur an image that they stretch.
fn image(svg: &mut Svg, frame: Frame, columns: usize, greys: &[u8]) -> Result<()> {
    let ([left, right], [top, bottom]) = (frame.x.pixels(), frame.y.pixels());
    let (width, height) = (right - left, bottom - top);
    let repeats = (height * columns as f64 / greys.len() as f64).ceil() as usize;
    let greys: Vec<u8> = greys.chunks(columns).flat_map(|row| row.repeat(repeats)).collect();
    let mut png = Vec::new();
    let encoder = png::Encoder::new(&mut png, columns as u32, (greys.len() / columns) as u32);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&greys));
    written.map_err(|error| Error::new(Code::Internal, format!("an image could not be written: {error}")))?;
    svg.element(format_args!(
        r#"<image x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{}"/>"#,
        BASE64_STANDARD.encode(png)
    ));
    Ok(())
}
