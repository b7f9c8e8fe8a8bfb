//! Rigaku's RAS: for each scan a header, then rows of position, intensity and attenuator factor.

use super::syntax::{self, first_line, has_line, lines, sections, value_of};
use super::table::{Column, Contents, Table, damaged};
use crate::error::Result;

pub fn recognises(text: &str) -> bool {
    ["*RAS_DATA_START", "*RAS_HEADER_START"].contains(&first_line(text))
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    if !has_line(text, "*RAS_INT_END") {
        return Err(damaged("it ends before *RAS_INT_END"));
    }
    let mut contents = Contents::default();
    for scan in sections(text, |line| line.starts_with("*RAS_HEADER_START"))? {
        contents.add("", move || table(text, scan))?;
    }
    Ok(contents)
}

fn table(file: &str, scan: &str) -> Result<Table> {
    if !has_line(scan, "*RAS_INT_END") {
        return Err(damaged("the scan ends before *RAS_INT_END"));
    }
    let field = |key: &str| value_of(scan, &format!("*{key} ")).unwrap_or_default().trim_matches('"');
    let rows = lines(scan).skip_while(|line| !line.starts_with("*RAS_INT_START")).skip(1);
    let columns = syntax::columns(file, rows.take_while(|line| !line.starts_with('*')))?;
    let mut columns = columns.into_iter().map(|column| column.values);
    let (Some(x), Some(y)) = (columns.next(), columns.next()) else { return Ok(Table::default()) };
    // Instruments without an attenuator leave its column out, or at 0.
    let factors = columns.next().filter(|factors| factors.iter().any(|&factor| factor != 0.0));
    let factors = factors.unwrap_or_else(|| vec![1.0; y.len()]);
    let x = Column::new(field("MEAS_SCAN_AXIS_X"), field("MEAS_SCAN_UNIT_X"), x);
    let y = Column::new(
        "intensity",
        field("MEAS_SCAN_UNIT_Y"),
        y.iter().zip(&factors).map(|(y, factor)| y * factor).collect(),
    );
    Ok(Table::curve(x, y).with_gain("attenuation", factors).titled(field("FILE_SAMPLE")))
}
