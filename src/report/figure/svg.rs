//! The few SVG elements that plots are made of.

use std::fmt::{self, Write};

use super::thin::Point;

/// Paths are written in whole steps of this part of a pixel, each from the last point, which keeps them short.
const STEPS: f64 = 50.0;

#[derive(Default)]
pub struct Svg(pub String);

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub opacity: f64,
    pub dashed: bool,
}

impl Pen {
    pub const fn new(colour: &'static str, width: f64) -> Self {
        Self { colour, width, opacity: 1.0, dashed: false }
    }
}

#[derive(Clone, Copy)]
pub struct Type {
    pub size: f64,
    /// `start`, `middle` or `end`.
    pub anchor: &'static str,
    /// Further attributes.
    pub style: &'static str,
}

impl Type {
    pub const fn new(size: f64, anchor: &'static str) -> Self {
        Self { size, anchor, style: "" }
    }

    /// An estimate for Helvetica. The viewer chooses the font, so none is exact.
    pub fn width(&self, text: &str) -> f64 {
        let ems = |character| match character {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '/' | '(' | ')' => 0.31,
            'm' | 'w' | '%' | 'M' | 'W' => 0.88,
            'A'..='Z' => 0.7,
            '\u{2e80}'.. | '…' => 1.0,
            _ => 0.57,
        };
        self.size * text.chars().map(ems).sum::<f64>()
    }

    /// Cut short, if it is wider than `room`.
    pub fn fit(&self, text: &str, room: f64) -> String {
        if self.width(text) <= room {
            return text.to_owned();
        }
        let mut left = room - self.width("…");
        let fits = |character: &char| {
            left -= self.width(character.encode_utf8(&mut [0; 4]));
            left >= 0.0
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }
}

#[derive(Default)]
pub struct Path {
    data: String,
    at: [i64; 2],
}

impl Path {
    pub fn through(points: impl IntoIterator<Item = Point>) -> Self {
        let mut path = Self::default();
        path.add(points);
        path
    }

    pub fn of_segments(segments: impl IntoIterator<Item = [Point; 2]>) -> Self {
        let mut path = Self::default();
        segments.into_iter().for_each(|segment| path.add(segment));
        path
    }

    pub fn rectangle([left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> Self {
        Self::through([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]])
    }

    /// After a move, SVG takes further pairs for lines.
    fn add(&mut self, points: impl IntoIterator<Item = Point>) {
        for (index, point) in points.into_iter().enumerate() {
            let to = point.map(|pixels| (pixels * STEPS).round() as i64);
            let lead = if index == 0 { 'm' } else { ' ' };
            write!(self.data, "{lead}{} {}", to[0] - self.at[0], to[1] - self.at[1]).ok();
            self.at = to;
        }
    }
}

impl Svg {
    pub fn element(&mut self, markup: fmt::Arguments) {
        writeln!(self.0, "{markup}").ok();
    }

    pub fn stroke(&mut self, path: &Path, Pen { colour, width, opacity, dashed }: Pen) {
        let dashes = if dashed { format!(r#" stroke-dasharray="{0} {0}""#, 4.0 * STEPS) } else { String::new() };
        let width = (width * STEPS).round();
        self.path(
            path,
            format_args!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-opacity="{opacity}"{dashes}"#),
        );
    }

    pub fn fill(&mut self, path: &Path, colour: &str, opacity: f64) {
        self.path(path, format_args!(r#"fill="{colour}" fill-opacity="{opacity}""#));
    }

    fn path(&mut self, path: &Path, paint: fmt::Arguments) {
        if !path.data.is_empty() {
            self.element(format_args!(r#"<path transform="scale({})" {paint} d="{}"/>"#, 1.0 / STEPS, path.data));
        }
    }

    /// `at` is half way up the letters.
    pub fn text(&mut self, text: &str, [x, y]: Point, font: Type) {
        self.place(text, format_args!(r#"x="{x:.1}" y="{:.1}""#, y + 0.35 * font.size), font);
    }

    /// Reads upward.
    pub fn upright_text(&mut self, text: &str, [x, y]: Point, font: Type) {
        self.place(
            text,
            format_args!(r#"transform="translate({:.1} {y:.1}) rotate(-90)""#, x + 0.35 * font.size),
            font,
        );
    }

    fn place(&mut self, text: &str, place: fmt::Arguments, Type { size, anchor, style }: Type) {
        if !text.is_empty() {
            let text = escape(text);
            self.element(format_args!(
                r#"<text {place} font-size="{size}" text-anchor="{anchor}"{style}>{text}</text>"#
            ));
        }
    }
}

/// XML has no way to write most control characters.
pub fn escape(text: &str) -> String {
    let legal = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    quick_xml::escape::escape(legal).into_owned()
}
