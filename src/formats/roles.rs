//! A scan made from the chosen columns of a table.

use super::table::{Column, Table};
use crate::scan::{Meta, Scan, Source};

/// The columns that make a scan.
#[derive(Clone, Copy)]
pub struct Roles {
    pub x: Option<usize>,
    pub y: usize,
    pub sigma: Option<usize>,
    pub exposure: Option<usize>,
}

impl Roles {
    pub fn source(self, table: &Table, format: &str, scan: &str) -> Source {
        let name = |i: usize| match table.columns[i].label.as_str() {
            "" => (i + 1).to_string(),
            label => label.to_owned(),
        };
        Source {
            format: format.to_owned(),
            scan: Some(scan.to_owned()),
            x_column: self.x.map(name),
            y_column: name(self.y),
            sigma_column: self.sigma.map(name),
            exposure_column: self.exposure.map(name),
        }
    }

    pub fn scan(self, table: &Table, format: &str, scan: &str) -> Scan {
        let values = |i: usize| table.columns[i].values.clone().into();
        Scan {
            x: self.x.map_or_else(|| (0..table.rows()).map(|row| row as f64).collect(), values),
            y: values(self.y),
            sigma: self.sigma.map(values),
            exposure: self.exposure.map(values),
            gain: table.columns[self.y].gain.map(values),
            meta: self.meta(table),
            source: Some(self.source(table, format, scan)),
            ..Scan::default()
        }
    }

    fn meta(self, table: &Table) -> Meta {
        let caption = |i: usize| match &table.columns[i] {
            Column { label, unit, .. } if label.is_empty() || unit.is_empty() || label == unit => label.clone(),
            Column { label, unit, .. } => format!("{label} ({unit})"),
        };
        let y_label = match self.exposure.map(caption) {
            Some(exposure) if !exposure.is_empty() => format!("{} / {exposure}", caption(self.y)),
            _ => caption(self.y),
        };
        [("title", table.title.clone()), ("x_label", self.x.map(caption).unwrap_or_default()), ("y_label", y_label)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(key, text)| (key.to_owned(), text.into()))
            .collect()
    }
}
