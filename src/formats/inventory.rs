//! What a file holds, and what would be read from it.

use serde::Serialize;
use utoipa::ToSchema;

use super::Selection;
use super::table::{Column, Contents, MAX_NUMBERS, Table};
use crate::error::{Code, Error, Problem};
use crate::scan::Source;

/// A file's format, scans and columns.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Inventory {
    pub format: String,
    /// What a request with the same options would read.
    pub source: Option<Source>,
    /// Why such a request would be refused.
    pub problem: Option<Problem>,
    pub scans: Vec<ListedScan>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct ListedScan {
    /// The value of `scan` that chooses it.
    pub scan: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub points: usize,
    pub columns: Vec<ListedColumn>,
    /// What would be read if it were chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Why it could not be read as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ListedColumn {
    /// Its place, from 1.
    pub number: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// `null` if the column holds no numbers, as is `max`.
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// What listing a column costs, counted in numbers, so that countless tiny tables cannot make a huge reply.
const NUMBERS_PER_COLUMN: usize = 100;
/// What a damaged scan costs, because its line number is counted from the start of the file.
const NUMBERS_PER_FAULT: usize = MAX_NUMBERS / 100;

impl Inventory {
    pub(super) fn new(format: &str, contents: Contents, selection: &Selection) -> Self {
        let chosen = selection.entry(&contents);
        let (mut scans, mut unpacked) = (Vec::new(), 0);
        for (index, entry) in contents.entries.into_iter().enumerate() {
            let mut listed = ListedScan { scan: entry.id.clone(), title: text(&entry.name), ..ListedScan::default() };
            let table = if unpacked <= MAX_NUMBERS || chosen == Ok(index) {
                entry.load()
            } else {
                Err(Error::too_large("the file is too large to list in full; name this scan with `scan` to see it"))
            };
            if table.as_ref().is_err_and(|error| error.code == Code::Malformed) {
                unpacked += NUMBERS_PER_FAULT;
            }
            let source = table.and_then(|table| {
                unpacked += table.numbers() + NUMBERS_PER_COLUMN * table.columns.len();
                listed.describe(&table);
                Ok(selection.roles(&table)?.source(&table, format, &listed.scan))
            });
            (listed.source, listed.problem) = (source.clone().ok(), source.err().map(Problem::from));
            scans.push(listed);
        }
        let (source, problem) = match chosen {
            Ok(index) => (scans[index].source.clone(), scans[index].problem.clone()),
            Err(error) => (None, Some(error.into())),
        };
        Self { format: format.to_owned(), source, problem, scans }
    }
}

impl ListedScan {
    fn describe(&mut self, table: &Table) {
        self.title = text(&table.title).or(self.title.take());
        self.points = table.rows();
        self.columns = table.columns.iter().enumerate().map(|(i, column)| ListedColumn::new(i + 1, column)).collect();
    }
}

impl ListedColumn {
    fn new(number: usize, column: &Column) -> Self {
        let numbers = || column.values.iter().copied().filter(|value| value.is_finite());
        let (min, max) = (numbers().reduce(f64::min), numbers().reduce(f64::max));
        Self { number, label: text(&column.label), unit: text(&column.unit), min, max }
    }
}

fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
