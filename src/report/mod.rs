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

use std::ops::Range;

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

/// A finished reply.
#[derive(Clone, Debug)]
pub struct Output {
    pub format: Format,
    pub bytes: Vec<u8>,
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

    fn json(&self) -> Result<Vec<u8>> {
        json::write(self)
    }

    fn table(&self) -> Option<Table<'_>> {
        None
    }

    fn figure(&self, _options: &PlotOptions) -> Option<Figure<'_>> {
        None
    }

    fn output(&self, format: Format, plot: &PlotOptions) -> Result<Output> {
        let bytes = match format {
            Format::Json => Some(self.json()?),
            Format::Csv => self.table().map(|table| table.to_csv()).transpose()?,
            Format::Svg => self.figure(plot).map(|figure| figure.to_svg()).transpose()?,
        };
        let bytes = bytes.ok_or_else(|| not_offered(format, Self::FORMATS))?;
        Ok(Output { format, bytes, warnings: self.warnings(), remarks: self.remarks() })
    }
}

pub fn not_offered(format: Format, offered: &[Format]) -> Error {
    let offered: Vec<&str> = offered.iter().map(|format| format.name()).collect();
    Error::invalid("format", format!("this job has no {} form; ask for {}", format.name(), offered.join(" or ")))
}

/// Numbers that one thread writes. Fewer would not repay waking it.
const CHUNK_NUMBERS: usize = 4096;
/// The longest that a number can be, with its separator.
const NUMBER_BYTES: usize = 25;

/// Appends the text of `count` items, each about `width` numbers, which threads write a range at a time.
fn write_in_parallel(out: &mut Vec<u8>, count: usize, width: usize, write: impl Fn(&mut Vec<u8>, Range<usize>) + Sync) {
    let step = (CHUNK_NUMBERS / width.max(1)).max(1);
    if count <= step {
        return write(out, 0..count);
    }
    // A round at a time, so that the pieces are still in the cache when they are joined.
    let mut pieces = vec![Vec::new(); (16 * rayon::current_num_threads()).min(count.div_ceil(step))];
    for first in (0..count).step_by(step * pieces.len()) {
        pieces.par_iter_mut().enumerate().for_each(|(index, piece)| {
            let start = (first + index * step).min(count);
            piece.clear();
            piece.reserve(step * width * NUMBER_BYTES);
            write(piece, start..count.min(start + step));
        });
        pieces.iter().for_each(|piece| out.extend_from_slice(piece));
    }
}
