//! What a caller chooses to read from a file, and what is read where they do not.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::labels::{Kind, kind, only, stem};
use super::roles::Roles;
use super::syntax::quoted;
use super::table::{Column, Contents, Entry, Table};
use crate::error::{Code, Error, Result};

/// How many choices a message lists. `inspect` shows the rest.
const LISTED: usize = 40;

/// Which part of a file to read. What is left out follows the format's conventions.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, ToSchema)]
pub struct Selection {
    /// Which scan of a file to read: its name, its number, or `last`.
    pub scan: Option<Choice>,
    /// The file's column of positions: a label, a number from 1, or `none` to count the rows.
    pub x_column: Option<Choice>,
    /// The file's column of measurements: a label, or a number from 1.
    pub y_column: Option<Choice>,
    /// The file's column of standard deviations: a label, a number from 1, or `none`.
    pub sigma_column: Option<Choice>,
    /// The file's column of counting times or monitor counts: a label, or a number from 1.
    pub exposure_column: Option<Choice>,
}

/// A label, or a number from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a label or a number")]
pub enum Choice {
    Label(String),
    #[schema(value_type = f64)]
    Number(serde_json::Number),
}

impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => label.trim().fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

impl Selection {
    /// The index of the chosen scan.
    pub(super) fn entry(&self, contents: &Contents) -> Result<usize> {
        let entries = &contents.entries;
        let all = || listed(entries.iter().map(describe_entry));
        let Some(choice) = self.scan.as_ref().map(Choice::to_string) else {
            let detail = || format!("the file holds {} scans; choose with `scan`: {}, or last", entries.len(), all());
            return only(0..entries.len()).or(contents.default).ok_or_else(|| ambiguous("scan", detail()));
        };
        match entries_called(entries, &choice)[..] {
            [index] => Ok(index),
            [] => Err(Error::invalid("scan", format!("the file has no scan {}; it has {}", quoted(&choice), all()))),
            ref several => {
                let several = listed(several.iter().map(|&i| describe_entry(&entries[i])));
                Err(ambiguous("scan", format!("{} fits several scans; choose with `scan`: {several}", quoted(&choice))))
            }
        }
    }

    pub(super) fn roles(&self, table: &Table) -> Result<Roles> {
        let x = find(table, "x_column", &self.x_column)?;
        let y = find(table, "y_column", &self.y_column)?.flatten();
        let knows_layout = self.sigma_column.is_some() || self.exposure_column.is_some();
        // Of two columns, naming one settles the other.
        let other = |i: usize| (table.columns.len() == 2).then(|| 1 - i);
        let y = match (y, table.y.filter(|_| knows_layout || !table.in_doubt)) {
            (None, Some(y)) if x == Some(Some(y)) => other(y),
            (chosen, default) => chosen.or(default),
        };
        let y = y.ok_or_else(|| ask(table, "y_column", "measurements"))?;
        let x = match x {
            Some(chosen) => chosen,
            None if table.columns.len() == 1 => None,
            None => {
                let default = table.x.and_then(|x| if x == y { other(y) } else { Some(x) });
                Some(default.ok_or_else(|| ask(table, "x_column", "positions"))?)
            }
        };
        self.roles_with(table, x, y)
    }

    /// The roles for each column of measurements, in a table that has one for each of several repeats.
    pub(super) fn repeats(&self, table: &Table) -> Result<Vec<Roles>> {
        let columns = &table.columns;
        let is_position = |x: &usize| columns[*x].is_monotonic() || kind(&columns[*x].label) == Kind::Position;
        let x = match find(table, "x_column", &self.x_column)? {
            Some(chosen) => chosen,
            None => Some(table.x.filter(is_position).ok_or_else(|| ask(table, "x_column", "positions (or none)"))?),
        };
        let mut is_scan: Vec<bool> = columns.iter().map(Column::has_numbers).collect();
        // An unlabelled third column is one more scan here, and not an error.
        let errors = columns.iter().filter_map(|column| column.sigma).filter(|&i| !columns[i].label.is_empty());
        let row_numbers = table.x.filter(|&x| x == 1).map(|_| 0);
        let sigma = find(table, "sigma_column", &self.sigma_column)?.flatten();
        let exposure = find(table, "exposure_column", &self.exposure_column)?.flatten();
        for i in errors.chain([x, row_numbers, sigma, exposure].into_iter().flatten()) {
            is_scan[i] = false;
        }
        let scans = (0..columns.len()).filter(|&y| is_scan[y]).map(|y| self.roles_with(table, x, y));
        scans.map(|roles| roles.map(|roles| Roles { sigma: roles.sigma.filter(|&i| !is_scan[i]), ..roles })).collect()
    }

    fn roles_with(&self, table: &Table, x: Option<usize>, y: usize) -> Result<Roles> {
        let exposure = find(table, "exposure_column", &self.exposure_column)?.flatten();
        let is_free = |&i: &usize| Some(i) != x && Some(i) != exposure && table.columns[i].has_numbers();
        let sigma = find(table, "sigma_column", &self.sigma_column)?.unwrap_or(table.columns[y].sigma.filter(is_free));
        for (field, index) in [("x_column", x), ("sigma_column", sigma), ("exposure_column", exposure)] {
            if index == Some(y) {
                let detail = format!("column {} cannot be both `{field}` and y; choose y with `y_column`", y + 1);
                return Err(Error::invalid(field, detail));
            }
        }
        Ok(Roles { x, y, sigma, exposure })
    }
}

/// A test of an item and its index.
type Test<'a, T> = &'a dyn Fn(usize, &T) -> bool;

/// The items that pass the first of the tests that any passes.
fn best_matches<T>(items: &[T], tests: &[Test<T>]) -> Vec<usize> {
    let matches = |test: &Test<T>| (0..items.len()).filter(|&i| test(i, &items[i])).collect::<Vec<_>>();
    tests.iter().map(matches).find(|found| !found.is_empty()).unwrap_or_default()
}

fn entries_called(entries: &[Entry], choice: &str) -> Vec<usize> {
    let (path, place) = (choice.trim_matches('/'), choice.parse::<usize>().ok());
    let is_within =
        |id: &str| id.trim_start_matches('/').strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '/']));
    best_matches(
        entries,
        &[
            &|_, entry| entry.id.trim_start_matches('/') == path || path.strip_suffix(".1") == Some(&entry.id),
            &|i, _| choice.eq_ignore_ascii_case("last") && i + 1 == entries.len(),
            &|_, entry| is_within(&entry.id),
            &|i, entry| entry.id.starts_with('/') && place == Some(i + 1),
            &|_, entry| entry.name.eq_ignore_ascii_case(choice),
        ],
    )
}

/// The column that a field names: `None` if it is not given, and `Some(None)` if it is `none`.
fn find(table: &Table, field: &str, choice: &Option<Choice>) -> Result<Option<Option<usize>>> {
    let Some(choice) = choice.as_ref().map(Choice::to_string) else { return Ok(None) };
    let (columns, place) = (&table.columns, choice.parse::<usize>().ok());
    let found = best_matches(
        columns,
        &[
            &|i, _| place == Some(i + 1),
            &|_, column| column.label == choice,
            &|_, column| column.label.eq_ignore_ascii_case(&choice),
            &|_, column| stem(&column.label).eq_ignore_ascii_case(&choice),
        ],
    );
    let fault = match found[..] {
        [] if field != "y_column" && choice.eq_ignore_ascii_case("none") => return Ok(Some(None)),
        [] => "is not a column",
        [first, ..] if !columns[first].has_numbers() => "holds no plain numbers",
        // SPEC repeats its chosen counter as the last column.
        [first, ref rest @ ..] if rest.iter().all(|&i| columns[i].values == columns[first].values) => {
            return Ok(Some(Some(first)));
        }
        _ => "labels several columns",
    };
    Err(Error::invalid(
        field,
        format!("{} {fault}; set `{field}` to one of {}", quoted(&choice), describe_columns(table)),
    ))
}

fn ambiguous(field: &str, detail: String) -> Error {
    Error::new(Code::Ambiguous, detail).at(field)
}

fn ask(table: &Table, field: &str, what: &str) -> Error {
    let columns = describe_columns(table);
    ambiguous(field, format!("the file does not say which column holds the {what}; choose with `{field}`: {columns}"))
}

fn describe_columns(table: &Table) -> String {
    listed(table.columns.iter().enumerate().map(|(i, column)| {
        match (column.label.as_str(), column.values.iter().find(|value| value.is_finite())) {
            ("", Some(first)) => format!("{} (starts at {first:?})", i + 1),
            (label, Some(_)) => format!("{} {}", i + 1, quoted(label)),
            (label, None) => format!("{} {} (no plain numbers)", i + 1, quoted(label)),
        }
    }))
}

fn describe_entry(entry: &Entry) -> String {
    if entry.name.is_empty() { entry.id.clone() } else { format!("{} {}", entry.id, quoted(&entry.name)) }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let list = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { list } else { format!("{list} and {more} more, which `inspect` lists") }
}
