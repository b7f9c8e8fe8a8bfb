//! Malvern Panalytical's XRDML, schemas 1.0 to 2.x.

use std::rc::Rc;

use super::syntax::required_number;
use super::table::{Column, Contents, Table, check_size};
use super::xml::{self, Element};
use crate::error::Result;

/// More than any diffractometer has. Each costs a column, however short its XML.
const MAX_AXES: usize = 16;

pub fn recognises(text: &str) -> bool {
    xml::recognises(text) && text.contains("<xrdMeasurements")
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let root = xml::parse(text)?;
    let names = ["name", "id"].map(|key| root.first("sample").and_then(|sample| sample.first(key)).map(Element::text));
    let title: Rc<str> = names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_default().into();
    let mut contents = Contents::default();
    for scan in root.into_all("scan") {
        let title = title.clone();
        contents.add("", move || Ok(table(&scan)?.titled(&title)))?;
    }
    Ok(contents)
}

fn table(scan: &Element) -> Result<Table> {
    // Schema 2 stores counts as they were detected, and schema 1 with the attenuation made good.
    let raw = scan.first("counts");
    let Some(signal) = raw.or(scan.first("intensities")) else { return Ok(Table::default()) };
    let mut y = numbers(signal)?;
    let rows = y.len();
    check_size(rows, MAX_AXES)?;
    let per_point = |each: &str, common: &str| -> Result<Option<Vec<f64>>> {
        match (scan.first(each), scan.first(common)) {
            (Some(each), _) => numbers(each).map(Some),
            (None, Some(common)) => Ok(Some(vec![single(common)?; rows])),
            (None, None) => Ok(None),
        }
    };
    let factors = per_point("beamAttenuationFactors", "commonBeamAttenuationFactor")?;
    if let Some(factors) = factors.as_ref().filter(|_| raw.is_some()) {
        y.iter_mut().zip(factors).for_each(|(y, factor)| *y *= factor);
    }
    let mut axes = Vec::new();
    for positions in scan.all("positions").into_iter().take(MAX_AXES) {
        axes.extend(axis(positions, rows)?);
    }
    axes.sort_by_key(|axis| axis.label != scan.attribute("scanAxis"));
    let mut table = Table::along_moving_axis(axes, Column::new("intensity", signal.attribute("unit"), y));
    if let Some(factors) = factors {
        table = table.with_gain("attenuation", factors);
    }
    table
        .columns
        .extend(per_point("countingTimes", "commonCountingTime")?.map(|times| Column::new("time", "s", times)));
    Ok(table)
}

/// The positions of an axis, unless it stood still.
fn axis(positions: &Element, rows: usize) -> Result<Option<Column>> {
    let (label, unit) = (positions.attribute("axis"), positions.attribute("unit"));
    Ok(match ["listPositions", "startPosition", "endPosition"].map(|name| positions.first(name)) {
        [Some(list), ..] => Some(Column::new(label, unit, numbers(list)?)),
        [None, Some(start), Some(end)] => Some(Column::between(label, unit, single(start)?, single(end)?, rows)),
        _ => None,
    })
}

fn numbers(element: &Element) -> Result<Vec<f64>> {
    element.text().split_ascii_whitespace().map(required_number).collect()
}

fn single(element: &Element) -> Result<f64> {
    required_number(element.text())
}
