//! What every format is read into: scans, each a table of labelled columns.

use crate::error::{Code, Error, Result};
use crate::limits;

pub const MAX_COLUMNS: usize = 10_000;
pub const MAX_SCANS: usize = 100_000;
/// The most numbers that are unpacked from one file. A compressed file can declare far more than it holds.
pub const MAX_NUMBERS: usize = 50_000_000;

/// Longer labels and titles are cut, because a file's one title may be copied to each of its scans.
const MAX_LABEL_BYTES: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct Column {
    /// Empty if the file gives none, as is `unit`.
    pub label: String,
    pub unit: String,
    pub values: Vec<f64>,
    /// The column that holds this one's standard deviations.
    pub sigma: Option<usize>,
    /// The column of factors by which counts were multiplied to give this one.
    pub gain: Option<usize>,
}

impl Column {
    pub fn new(label: &str, unit: &str, values: Vec<f64>) -> Self {
        Self { label: shortened(label), unit: shortened(unit), values, ..Self::default() }
    }

    /// `count` evenly spaced values.
    pub fn steps(label: &str, unit: &str, start: f64, step: f64, count: usize) -> Self {
        Self::new(label, unit, (0..count).map(|i| start + step * i as f64).collect())
    }

    /// `count` evenly spaced values that include both ends.
    pub fn between(label: &str, unit: &str, first: f64, last: f64, count: usize) -> Self {
        Self::steps(label, unit, first, (last - first) / (count.max(2) - 1) as f64, count)
    }

    /// Unlabelled columns, from values that are stored row by row.
    pub fn from_rows(values: &[f64], width: usize) -> Vec<Self> {
        (0..width).map(|i| Self::new("", "", values.iter().skip(i).step_by(width).copied().collect())).collect()
    }

    pub fn has_numbers(&self) -> bool {
        self.values.iter().any(|value| value.is_finite())
    }

    pub fn moves(&self) -> bool {
        self.values.windows(2).any(|pair| pair[0] != pair[1])
    }

    pub fn is_monotonic(&self) -> bool {
        let numbers = || self.values.iter().filter(|value| value.is_finite());
        numbers().is_sorted() || numbers().rev().is_sorted()
    }
}

/// One scan's columns, and which of them the format's conventions take for x and y.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub x: Option<usize>,
    pub y: Option<usize>,
    /// `y` is only the likeliest column, and is not read unless the caller shows that they know the layout.
    pub in_doubt: bool,
}

impl Table {
    pub fn curve(x: Column, y: Column) -> Self {
        Self { columns: vec![x, y], x: Some(0), y: Some(1), ..Self::default() }
    }

    /// Counts against channel numbers.
    pub fn spectrum(first_channel: f64, counts: Vec<f64>) -> Self {
        Self::curve(Column::steps("channel", "", first_channel, 1.0, counts.len()), Column::new("counts", "", counts))
    }

    /// A diffractometer's scan, against 2θ if that moves, and otherwise against the first axis that does.
    pub fn along_moving_axis(mut axes: Vec<Column>, y: Column) -> Self {
        let is_two_theta = |axis: &Column| ["2theta", "twotheta"].contains(&axis.label.to_lowercase().as_str());
        axes.sort_by_cached_key(|axis| (!axis.moves(), !is_two_theta(axis)));
        let mut axes = axes.into_iter();
        let x = axes.next().filter(|axis| axis.moves() || y.values.len() < 2);
        let mut table = Self::curve(x.unwrap_or_else(|| Column::steps("point", "", 0.0, 1.0, y.values.len())), y);
        table.columns.extend(axes);
        table
    }

    pub fn titled(self, title: &str) -> Self {
        Self { title: shortened(title), ..self }
    }

    pub fn with(mut self, column: Column) -> Self {
        self.columns.push(column);
        self
    }

    pub fn with_sigma(mut self, column: Column) -> Self {
        if let Some(y) = self.y {
            self.columns[y].sigma = Some(self.columns.len());
        }
        self.with(column)
    }

    pub fn with_gain(mut self, label: &str, factors: Vec<f64>) -> Self {
        if let Some(y) = self.y.filter(|_| factors.iter().any(|&factor| factor != 1.0)) {
            self.columns[y].gain = Some(self.columns.len());
        }
        self.with(Column::new(label, "", factors))
    }

    /// Adds a column for a counting time that is the same at every point, so that `exposure_column` can name it.
    pub fn with_time(self, seconds: Option<f64>) -> Self {
        let rows = self.rows();
        match seconds.filter(|&seconds| seconds > 0.0) {
            Some(seconds) => self.with(Column::new("time", "s", vec![seconds; rows])),
            None => self,
        }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.len())
    }

    pub fn numbers(&self) -> usize {
        self.rows() * self.columns.len()
    }
}

/// A scan that a file lists. It is parsed only if it is wanted, so that a damaged one spoils no other.
pub struct Entry<'a> {
    /// What `scan` calls it: its number, or in NeXus its path.
    pub id: String,
    /// Another name for it, or empty.
    pub name: String,
    load: Box<dyn FnOnce() -> Result<Table> + 'a>,
}

impl Entry<'_> {
    pub fn load(self) -> Result<Table> {
        let table = (self.load)()?;
        let rows = table.rows();
        check_size(rows, table.columns.len())?;
        if rows == 0 {
            return Err(Error::invalid("scan", format!("scan {} has no points", self.id)));
        }
        if let Some(Column { label, values, .. }) = table.columns.iter().find(|column| column.values.len() != rows) {
            return Err(damaged(format!("`{label}` has {} values, and the scan has {rows} points", values.len())));
        }
        Ok(table)
    }
}

/// The scans in a file.
#[derive(Default)]
pub struct Contents<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The entry that the file itself marks as the one to read.
    pub default: Option<usize>,
}

impl<'a> Contents<'a> {
    pub fn single(table: Table) -> Result<Self> {
        let mut contents = Self::default();
        contents.add("", || Ok(table))?;
        Ok(contents)
    }

    /// Adds a scan that is known by its place in the file.
    pub fn add(&mut self, name: &str, load: impl FnOnce() -> Result<Table> + 'a) -> Result<()> {
        self.add_as((self.entries.len() + 1).to_string(), name, load)
    }

    pub fn add_as(&mut self, id: String, name: &str, load: impl FnOnce() -> Result<Table> + 'a) -> Result<()> {
        check_scans(self.entries.len() + 1)?;
        self.entries.push(Entry { id, name: shortened(name), load: Box::new(load) });
        Ok(())
    }
}

pub fn shortened(label: &str) -> String {
    let label = label.trim_start();
    label[..label.floor_char_boundary(MAX_LABEL_BYTES)].trim_end().to_owned()
}

pub fn check_scans(scans: usize) -> Result<()> {
    if scans > MAX_SCANS {
        return Err(Error::too_large(format!("a file may hold {MAX_SCANS} scans, and this has more; split it")));
    }
    Ok(())
}

pub fn check_size(rows: usize, columns: usize) -> Result<()> {
    limits::check_points(rows)?;
    if columns > MAX_COLUMNS || rows * columns > MAX_NUMBERS {
        return Err(Error::too_large(format!(
            "a table may have {MAX_COLUMNS} columns and {MAX_NUMBERS} numbers, and this has more; save only the \
             columns that are needed, with a row for each point"
        )));
    }
    Ok(())
}

/// The error for a file that contradicts its own format.
pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the file is cut short or damaged: {what}; copy or export it again"))
}

pub fn unsupported(what: &str, way_out: &str) -> Error {
    Error::new(Code::UnsupportedFormat, format!("this file is {what}, which is not read; {way_out}"))
}

/// Fails if a file holds fewer points than it declares.
pub fn check_complete(found: usize, declared: usize) -> Result<()> {
    if found < declared {
        return Err(damaged(format!("its header declares {declared} points, and {found} follow")));
    }
    Ok(())
}
