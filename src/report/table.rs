//! Named columns, and their CSV.

use std::borrow::Cow;

use super::{PIECE_NUMBERS, Pieces, write_in_parallel};
use crate::error::Result;
use crate::limits;
use crate::numbers::Numbers;
use crate::posterior::{Curve, Estimate};

#[derive(Debug, Default)]
pub struct Table<'a> {
    names: Vec<String>,
    columns: Vec<Column<'a>>,
}

#[derive(Debug)]
enum Column<'a> {
    Numbers(Cow<'a, [f64]>),
    /// Already made into cells.
    Words(Vec<String>),
}

impl<'a> Table<'a> {
    /// A number that is not finite is written NaN, which numerical programs read where an empty cell fails them.
    pub fn numbers(&mut self, name: &str, values: impl Into<Cow<'a, [f64]>>) {
        self.names.push(cell(name));
        self.columns.push(Column::Numbers(values.into()));
    }

    pub fn optional(&mut self, name: &str, values: impl Iterator<Item = Option<f64>>) {
        self.numbers(name, values.map(|value| value.unwrap_or(f64::NAN)).collect::<Vec<_>>());
    }

    /// Columns for the mean, sd, lower and upper end of each estimate.
    pub fn estimates(&mut self, names: [&str; 4], estimates: impl Iterator<Item = Option<Estimate>> + Clone) {
        for (part, name) in names.into_iter().enumerate() {
            let parts = |Estimate { mean, sd, lower, upper }| [mean, sd, lower, upper][part];
            self.optional(name, estimates.clone().map(|estimate| estimate.map(parts)));
        }
    }

    /// `sd` does not follow `mean`, so that no program takes a curve for x, y and sigma.
    pub fn band(&mut self, prefix: &str, curve: &'a Curve) {
        let Curve { mean, lower, upper, sd, .. } = curve;
        for (name, values) in [("mean", mean), ("lower", lower), ("upper", upper), ("sd", sd)] {
            self.numbers(&format!("{prefix}{name}"), &values[..]);
        }
    }

    /// Columns numbered from 1.
    pub fn series(&mut self, name: &str, columns: impl IntoIterator<Item = &'a Numbers>) {
        for (index, values) in columns.into_iter().enumerate() {
            self.numbers(&format!("{name}_{}", index + 1), &values[..]);
        }
    }

    pub fn words(&mut self, name: &str, words: impl IntoIterator<Item = impl AsRef<str>>) {
        self.names.push(cell(name));
        self.columns.push(Column::Words(words.into_iter().map(|word| cell(word.as_ref())).collect()));
    }

    /// Columns that are shorter than the longest are filled with NaN.
    pub fn to_csv(&self) -> Result<Pieces> {
        let rows = self.columns.iter().map(Column::len).max().unwrap_or(0);
        // The job has counted its own numbers against the limit, but not these.
        limits::check_reply(self.columns.iter().map(|column| rows - column.len()).sum())?;
        let step = (PIECE_NUMBERS / self.columns.len().max(1)).max(1);
        let mut csv = write_in_parallel((0..rows).step_by(step).collect(), |out, first| {
            let mut buffer = zmij::Buffer::new();
            for row in first..rows.min(first + step) {
                for column in &self.columns {
                    out.extend_from_slice(column.cell(row, &mut buffer).unwrap_or("NaN").as_bytes());
                    out.push(b',');
                }
                out.pop();
                out.push(b'\n');
            }
        });
        csv.insert(0, (self.names.join(",") + "\n").into_bytes());
        Ok(csv)
    }
}

impl Column<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Words(words) => words.len(),
        }
    }

    #[inline]
    fn cell<'a>(&'a self, row: usize, buffer: &'a mut zmij::Buffer) -> Option<&'a str> {
        match self {
            Self::Numbers(values) => {
                values.get(row).filter(|value| value.is_finite()).map(|&v| buffer.format_finite(v))
            }
            Self::Words(words) => words.get(row).map(String::as_str),
        }
    }
}

/// Quoted as RFC 4180 asks, and with a leading apostrophe where a spreadsheet would see a formula.
fn cell(text: &str) -> String {
    let formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']);
    let text = if formula { format!("'{text}") } else { text.to_owned() };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
