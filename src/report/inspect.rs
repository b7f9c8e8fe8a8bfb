//! The forms of a file's inventory.

use super::{Format, Pieces, Report, Table, json};
use crate::error::Result;
use crate::formats::{Inventory, ListedColumn, ListedScan};

impl Report for Inventory {
    const FORMATS: &'static [Format] = &[Format::Json, Format::Csv];
    const PRINTED: Format = Format::Json;

    fn remarks(&self) -> Vec<String> {
        self.problem.iter().map(|problem| format!("as it is, the file would be refused: {}", problem.detail)).collect()
    }

    fn json(&self) -> Result<Pieces> {
        json::write_indented(self)
    }

    /// A row for each column of each scan.
    fn table(&self) -> Option<Table<'_>> {
        let rows: Vec<(&ListedScan, &ListedColumn)> =
            self.scans.iter().flat_map(|scan| scan.columns.iter().map(move |column| (scan, column))).collect();
        let (scans, columns) = (rows.iter().map(|row| row.0), rows.iter().map(|row| row.1));
        let mut table = Table::default();
        table.words("scan", scans.clone().map(|scan| &scan.scan));
        table.words("points", scans.map(|scan| scan.points.to_string()));
        table.words("column", columns.clone().map(|column| column.number.to_string()));
        table.words("label", columns.clone().map(|column| column.label.as_deref().unwrap_or_default()));
        table.words("unit", columns.clone().map(|column| column.unit.as_deref().unwrap_or_default()));
        table.optional("min", columns.clone().map(|column| column.min));
        table.optional("max", columns.map(|column| column.max));
        Some(table)
    }
}
