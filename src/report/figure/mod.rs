//! What a plot shows, apart from how it is drawn.

mod axis;
mod layout;
mod marks;
mod notes;
mod svg;
mod thin;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use self::axis::{signed, with_error};
use crate::error::Result;
use crate::posterior::PosteriorOptions;
use crate::request::Fields;
use crate::scan::Meta;

pub type Values<'a> = Cow<'a, [f64]>;

/// Colours that stay apart for colour-blind readers (Okabe and Ito).
pub mod colour {
    pub const DATA: &str = "#6b6b6b";
    pub const INK: &str = "#1a1a1a";
    pub const BLUE: &str = "#0072b2";
    pub const ORANGE: &str = "#e69f00";
    pub const GREEN: &str = "#009e73";
    pub const RED: &str = "#d55e00";
    pub const PURPLE: &str = "#cc79a7";
    pub const SKY: &str = "#56b4e9";

    /// The colour of one of several curves.
    pub fn nth(index: usize) -> &'static str {
        const ALL: [&str; 8] = [BLUE, RED, GREEN, ORANGE, SKY, PURPLE, INK, DATA];
        ALL[index % ALL.len()]
    }
}

/// What a caller may ask of any plot.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct PlotOptions {
    /// The axes of an SVG plot that are logarithmic.
    pub log: Vec<AxisName>,
    /// The probability in the band, for the legend. The job owns the field.
    #[serde(skip)]
    pub level: Option<f64>,
}

impl PlotOptions {
    pub fn read(fields: &mut Fields) -> Result<Self> {
        #[derive(Deserialize)]
        struct Level {
            level: Option<f64>,
        }
        Ok(Self {
            level: Some(fields.peek::<Level>()?.level.unwrap_or(PosteriorOptions::default().level)),
            ..fields.take()?
        })
    }

    pub fn band_name(&self) -> String {
        self.level.map_or("band".to_owned(), |level| format!("{}% band", (100.0 * level) as f32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AxisName {
    X,
    Y,
}

pub struct Figure<'a> {
    pub title: String,
    /// From the top. The charts of one row stand side by side.
    pub rows: Vec<Vec<Chart<'a>>>,
}

/// Panels, one above another, that share an x axis.
#[derive(Default)]
pub struct Chart<'a> {
    pub heading: String,
    pub x_label: String,
    pub log_x: bool,
    pub panels: Vec<Panel<'a>>,
}

#[derive(Default)]
pub struct Panel<'a> {
    pub y_label: String,
    /// In pixels.
    pub height: f64,
    pub log_y: bool,
    /// If any, they label y = 0, −1, −2, ... in place of numbers.
    pub categories: Vec<String>,
    /// From the back to the front.
    pub layers: Vec<Layer<'a>>,
    pub notes: Vec<Note>,
}

/// Lines of text about a point.
pub struct Note {
    pub x: f64,
    pub y: f64,
    pub lines: Vec<String>,
    /// Set on end above the point, as one of many, and left out if there is no room.
    pub upright: bool,
}

pub struct Layer<'a> {
    /// Its entry in the legend, if not empty.
    pub name: String,
    pub colour: &'static str,
    pub shape: Shape<'a>,
}

/// Positions may come in any order, and points with a missing value are skipped.
pub enum Shape<'a> {
    Dots {
        x: Values<'a>,
        y: Values<'a>,
    },
    /// Points that do not stretch the axes. Those beyond them are drawn at the edge.
    Crosses {
        x: Values<'a>,
        y: Values<'a>,
    },
    Line {
        x: Values<'a>,
        y: Values<'a>,
        stroke: Stroke,
    },
    Band {
        x: Values<'a>,
        lower: Values<'a>,
        upper: Values<'a>,
    },
    /// A separate interval at each position.
    Intervals {
        x: Values<'a>,
        lower: Values<'a>,
        upper: Values<'a>,
    },
    /// Short strokes along the foot of the panel.
    Ticks {
        x: Values<'a>,
    },
    /// A line across the whole panel. The axis goes a little beyond it.
    Level {
        y: f64,
        stroke: Stroke,
    },
    /// A tint over the panel's whole height.
    Span {
        from: f64,
        to: f64,
    },
    /// A bar from x = 0, on an axis that ends at 1.
    Bar {
        y: f64,
        share: f64,
        text: String,
    },
    /// Grey levels, row by row from the top, that fill the panel from corner to corner.
    Image {
        x: [f64; 2],
        y: [f64; 2],
        columns: usize,
        greys: Vec<u8>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Solid,
    Dashed,
    /// For one of many curves. It stretches the axes only a little.
    Faint,
}

impl<'a> Figure<'a> {
    /// One chart, labelled from `meta`.
    pub fn of_scan(meta: &Meta, options: &PlotOptions, panels: Vec<Panel<'a>>) -> Self {
        let (x_label, log_x) = (label(meta, "x_label", "x"), options.log.contains(&AxisName::X));
        Self { title: label(meta, "title", ""), rows: vec![vec![Chart { x_label, log_x, panels, ..Chart::default() }]] }
    }
}

impl<'a> Panel<'a> {
    pub fn new(y_label: impl Into<String>, height: f64) -> Self {
        Self { y_label: y_label.into(), height, ..Self::default() }
    }

    /// A panel in the unit of the scan's y, which is logarithmic if that is asked for.
    pub fn of_signal(y_label: impl Into<String>, height: f64, options: &PlotOptions) -> Self {
        Self { log_y: options.log.contains(&AxisName::Y), ..Self::new(y_label, height) }
    }

    pub fn add(&mut self, name: impl Into<String>, colour: &'static str, shape: Shape<'a>) {
        self.layers.push(Layer::new(name, colour, shape));
    }
}

impl<'a> Layer<'a> {
    pub fn new(name: impl Into<String>, colour: &'static str, shape: Shape<'a>) -> Self {
        Self { name: name.into(), colour, shape }
    }
}

impl<'a> Shape<'a> {
    pub fn line(x: impl Into<Values<'a>>, y: impl Into<Values<'a>>, stroke: Stroke) -> Self {
        Self::Line { x: x.into(), y: y.into(), stroke }
    }

    pub fn dots(x: impl Into<Values<'a>>, y: impl Into<Values<'a>>) -> Self {
        Self::Dots { x: x.into(), y: y.into() }
    }

    pub fn band(x: &'a [f64], lower: &'a [f64], upper: &'a [f64]) -> Self {
        Self::Band { x: x.into(), lower: lower.into(), upper: upper.into() }
    }
}

pub fn label(meta: &Meta, key: &str, default: &str) -> String {
    match meta.get(key) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Number(number)) => number.to_string(),
        _ => default.to_owned(),
    }
}
