//! Siemens and Bruker's UXD: `_KEY=value` lines, and for each range a keyword that says how its numbers are laid out.

use super::syntax::{self, lines, number, offset};
use super::table::{Column, Contents, Table, damaged};
use crate::error::Result;

/// What holds for a range. A value stays in force until its key occurs again.
#[derive(Clone, Copy, Default)]
struct Settings<'a> {
    sample: &'a str,
    drive: &'a str,
    start: Option<f64>,
    step: Option<f64>,
    time: Option<f64>,
    /// The keyword above the numbers.
    layout: &'a str,
}

fn statements(text: &str) -> impl Iterator<Item = &str> {
    lines(text).map(|line| line.split(';').next().unwrap_or(line).trim()).filter(|line| !line.is_empty())
}

pub fn recognises(text: &str) -> bool {
    let first = statements(text).next().unwrap_or_default();
    first.starts_with("_FILEVERSION")
        || (first.starts_with('_') && text.contains("_DRIVE") && text.contains("_STEPSIZE"))
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let (mut contents, mut settings) = (Contents::default(), Settings::default());
    let mut statements = statements(text).peekable();
    while let Some(line) = statements.next() {
        if let Some(statement) = line.strip_prefix('_') {
            settings.apply(statement);
            continue;
        }
        let last = std::iter::from_fn(|| statements.next_if(|line| !line.starts_with('_'))).last().unwrap_or(line);
        let body = &text[offset(text, line)..offset(text, last) + last.len()];
        // The others are lists of peaks.
        if !settings.layout.ends_with("-I") {
            contents.add("", move || table(text, body, settings))?;
        }
    }
    Ok(contents)
}

impl<'a> Settings<'a> {
    fn apply(&mut self, statement: &'a str) {
        let (key, value) = statement.split_once('=').unwrap_or((statement, ""));
        let value = value.trim().trim_matches('\'');
        match key.trim() {
            "SAMPLE" => self.sample = value,
            "DRIVE" => self.drive = value,
            "START" => self.start = number(value),
            "STEPSIZE" => self.step = number(value),
            "STEPTIME" => self.time = number(value),
            key @ ("COUNTS" | "CPS" | "2THETACOUNTS" | "2THETACPS" | "2THETACOUNTSTIME" | "D-I" | "2THETA-I") => {
                self.layout = key;
            }
            _ => {}
        }
    }
}

fn table(file: &str, body: &str, settings: Settings) -> Result<Table> {
    let is_rate = settings.layout.ends_with("CPS");
    let y = |values| Column::new(if is_rate { "cps" } else { "counts" }, "", values);
    // Whatever the keyword says, the positions are those of the drive.
    let (label, unit) = match settings.drive.to_uppercase().as_str() {
        "" | "COUPLED" | "UNLOCKED" | "2THETA" => ("2Theta", "deg"),
        "THETA" | "PHI" | "KHI" | "CHI" => (settings.drive, "deg"),
        _ => (settings.drive, ""),
    };
    let first_row = syntax::numbers(file, statements(body).take(1))?.len();
    let width = match (settings.layout, first_row) {
        ("COUNTS" | "CPS", _) => 1,
        ("2THETACOUNTS" | "2THETACPS", _) => 2,
        ("2THETACOUNTSTIME", _) => 3,
        // Version 3 has only a comment above its columns.
        (_, width @ (1 | 2)) => width,
        _ => return Err(damaged("no keyword says what a range's numbers are")),
    };
    let values = syntax::numbers(file, statements(body))?;
    if !first_row.is_multiple_of(width) || !values.len().is_multiple_of(width) {
        return Err(damaged(format!("a range does not have {width} numbers for each point")));
    }
    let mut columns = Column::from_rows(&values, width).into_iter().map(|column| column.values);
    let table = match std::array::from_fn(|_| columns.next()) {
        [Some(x), Some(counts), Some(times)] => {
            Table::curve(Column::new(label, unit, x), y(counts)).with(Column::new("time", "s", times))
        }
        [Some(x), Some(counts), None] => Table::curve(Column::new(label, unit, x), y(counts)).with_time(settings.time),
        _ => {
            let steps = settings.start.zip(settings.step);
            let (start, step) = steps.ok_or_else(|| damaged("a range lacks _START or _STEPSIZE"))?;
            Table::curve(Column::steps(label, unit, start, step, values.len()), y(values)).with_time(settings.time)
        }
    };
    let (rows, table) = (table.rows(), table.titled(settings.sample));
    Ok(match settings.time.filter(|&time| is_rate && time > 0.0) {
        Some(time) => table.with_gain("gain", vec![1.0 / time; rows]),
        None => table,
    })
}
