//! Bruker's brml: a zip archive with an XML file for each scan.

use super::archive;
use super::bruker_raw::unless_blank;
use super::labels::only;
use super::syntax::required_number;
use super::table::{Column, Contents, Table, check_size, damaged, unsupported};
use super::xml::{self, Element};
use crate::error::{Error, Result};

/// More than any instrument records at a point, short of a whole detector frame.
const MAX_CHANNELS: usize = 64;

pub fn recognises(bytes: &[u8]) -> bool {
    archive::names(bytes).iter().any(|name| place(name).is_some())
}

/// The two numbers in `Experiment0/RawData12.xml`. The archive's own order is not the order of measurement.
fn place(name: &str) -> Option<(usize, usize)> {
    let (experiment, scan) = name.strip_prefix("Experiment")?.strip_suffix(".xml")?.split_once("RawData")?;
    Some((experiment.trim_end_matches(['/', '\\']).parse().ok()?, scan.parse().ok()?))
}

pub fn read(bytes: &[u8]) -> Result<Contents<'_>> {
    let archive = archive::open(bytes)?;
    let mut scans: Vec<_> = archive::names(bytes).into_iter().filter_map(|name| Some((place(&name)?, name))).collect();
    scans.sort();
    let mut contents = Contents::default();
    for (_, name) in scans {
        let mut archive = archive.clone();
        contents.add("", move || {
            let member = archive::member(&mut archive, &name)?;
            table(&xml::parse(&encoding_rs::UTF_8.decode(&member).0)?)
        })?;
    }
    Ok(contents)
}

fn table(root: &Element) -> Result<Table> {
    let routes = root.all("DataRoute");
    let measured = only(routes.iter().filter(|route| route.attribute("RouteFlag") == "Measured"));
    let route = measured.or(only(&routes)).ok_or_else(|| damaged("the scan has no one set of measured data"))?;
    let Channels { axes, counters, others, absorber } = channels(route)?;
    let in_doubt = counters.len() != 1;
    let mut recorded = counters.into_iter().chain(others);
    let y = recorded.next().ok_or_else(|| damaged("the scan has no recorded channel"))?;
    let mut table = Table { in_doubt, ..Table::along_moving_axis(axes, y) };
    table.columns.extend(recorded);
    // The stored intensities already include the absorber's factor.
    if let Some(factors) = absorber {
        table = table.with_gain("attenuation", factors);
    }
    let sample = root.all("InfoItem").into_iter().find(|item| item.attribute("Name") == "SampleName");
    Ok(table.titled(sample.map_or("", |item| item.attribute("Value"))))
}

/// A route's columns, by what they record.
struct Channels {
    axes: Vec<Column>,
    counters: Vec<Column>,
    others: Vec<Column>,
    absorber: Option<Vec<f64>>,
}

fn channels(route: &Element) -> Result<Channels> {
    let data = data(route)?;
    let (mut axes, mut counters, mut others, mut absorber) = (Vec::new(), Vec::new(), Vec::new(), None);
    for view in route.all("RawDataView").into_iter().take(MAX_CHANNELS) {
        let start = view.attribute("Start").parse::<usize>().ok();
        let values = |offset: usize| {
            let column = start.and_then(|start| data.get(start.checked_add(offset)?));
            column.map(|column| column.values.clone()).ok_or_else(|| damaged("a channel lies outside the scan's rows"))
        };
        if let Some(recording) = view.first("Recording") {
            if view.attribute("Length") != "1" {
                return Err(frames());
            }
            let unit = recording.first("Unit").map_or("", |unit| unit.attribute("Base"));
            let column = Column::new(recording.attribute("LogicName"), &unit.to_lowercase(), values(0)?);
            if matches!(unit, "Counts" | "") { counters.push(column) } else { others.push(column) }
        } else if view.attribute("LogicName") == "AbsorptionFactor" {
            absorber = Some(values(0)?);
        } else if view.attribute("LogicName") == "MeasuredTime" {
            others.push(Column::new("time", view.attribute("Unit"), values(0)?));
        }
        for (offset, field) in view.all("FieldDefinitions").into_iter().enumerate() {
            check_size(data[0].values.len(), axes.len() + 1)?;
            let unit = field.first("Restriction").map_or("", |restriction| restriction.attribute("Unit"));
            axes.push(Column::new(field.attribute("FieldName"), unit, values(offset)?));
        }
    }
    Ok(Channels { axes, counters, others, absorber })
}

/// The route's rows, as at least one column.
fn data(route: &Element) -> Result<Vec<Column>> {
    let rows = route.all("Datum");
    let width = rows.first().map_or(1, |row| row.text().split(',').count());
    if width > MAX_CHANNELS {
        return Err(frames());
    }
    check_size(rows.len(), width)?;
    let mut values = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        for word in row.text().split(',') {
            values.push(required_number(word).map(unless_blank)?);
        }
        if values.len() != (index + 1) * width {
            return Err(damaged(format!("point {} does not have {width} values", index + 1)));
        }
    }
    Ok(Column::from_rows(&values, width))
}

fn frames() -> Error {
    unsupported("a brml scan with a detector frame at each point", "export the integrated scan")
}
