//! Replies as JSON, CSV and SVG.

mod batch;
mod curve;
mod denoise;
mod figure;
mod inspect;
mod json;
mod lines;
mod measure;
mod repeats;
mod table;
mod toolbox;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use figure::{Figure, PlotOptions};
pub use table::Table;

use crate::analysis::Record;
use crate::error::{Error, Result};
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Csv,
    Svg,
}

const EVERY_FORMAT: &[Format] = &[Format::Json, Format::Csv, Format::Svg];

impl Format {
    pub fn named(name: &str) -> Result<Self> {
        let known = EVERY_FORMAT.iter().copied().find(|format| format.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| Error::invalid("format", format!("format is `{name}`; choose json, csv or svg")))
    }

    /// Its name in a request, and its files' extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Csv => "csv",
            Self::Svg => "svg",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Svg => "image/svg+xml",
        }
    }
}

/// Text in the pieces that it was written in. Joining those of a long reply would take time, and as much memory again.
pub type Pieces = Vec<Vec<u8>>;

/// A finished reply.
#[derive(Clone, Debug)]
pub struct Output {
    pub format: Format,
    pub pieces: Pieces,
    pub warnings: Vec<Warning>,
    /// What else a person should be told, in sentences, such as which rows were left out.
    pub remarks: Vec<String>,
}

/// The forms of a job's reply. Every reply can be JSON.
pub trait Report: Serialize {
    const FORMATS: &'static [Format] = &[Format::Json];
    /// The form that the command line gives by default.
    const PRINTED: Format = if Self::FORMATS.len() > 1 { Format::Csv } else { Format::Json };

    /// Whether its plot has a panel of residuals, which the job must then be asked for.
    const PLOTS_RESIDUALS: bool = false;

    fn record(&self) -> Option<&Record> {
        None
    }

    fn warnings(&self) -> Vec<Warning> {
        self.record().map(|record| record.warnings.clone()).unwrap_or_default()
    }

    fn remarks(&self) -> Vec<String> {
        self.record().map(|record| curve::remarks(&record.excluded)).unwrap_or_default()
    }

    fn json(&self) -> Result<Pieces> {
        json::write(self)
    }

    fn table(&self) -> Option<Table<'_>> {
        None
    }

    fn figure(&self, _options: &PlotOptions) -> Option<Figure<'_>> {
        None
    }

    fn output(&self, format: Format, plot: &PlotOptions) -> Result<Output> {
        let pieces = match format {
            Format::Json => Some(self.json()?),
            Format::Csv => self.table().map(|table| table.to_csv()).transpose()?,
            Format::Svg => self.figure(plot).map(|figure| figure.to_svg().map(|svg| vec![svg])).transpose()?,
        };
        let pieces = pieces.ok_or_else(|| not_offered(format, Self::FORMATS))?;
        Ok(Output { format, pieces, warnings: self.warnings(), remarks: self.remarks() })
    }
}

pub fn not_offered(format: Format, offered: &[Format]) -> Error {
    let offered: Vec<&str> = offered.iter().map(|format| format.name()).collect();
    Error::invalid("format", format!("this job has no {} form; ask for {}", format.name(), offered.join(" or ")))
}

/// Numbers that one thread writes at a time. Fewer would not repay handing them over.
const PIECE_NUMBERS: usize = 2048;

/// The text of each item, which threads write.
fn write_in_parallel<T: Send>(items: Vec<T>, write: impl Fn(&mut Vec<u8>, T) + Sync) -> Pieces {
    // Through a buffer that is used again, so that a piece has no room to spare.
    let piece = |buffer: &mut Vec<u8>, item| {
        buffer.clear();
        write(buffer, item);
        buffer.clone()
    };
    items.into_par_iter().map_init(|| Vec::with_capacity(32 * PIECE_NUMBERS), piece).collect()
}
