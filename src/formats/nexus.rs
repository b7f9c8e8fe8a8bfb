//! NeXus and NXcanSAS: each `NXdata` group with a signal is a scan. In other HDF5 files, each group of arrays is.

use std::rc::Rc;

use super::hdf5::{self, Attributes, Dataset, File, Group};
use super::labels::{Kind, link_errors, only};
use super::syntax::quoted;
use super::table::{Column, Contents, Table, check_size};
use crate::error::{Error, Result};

pub fn recognises_cansas(bytes: &[u8]) -> bool {
    hdf5::recognises(bytes) && memchr::memmem::find(bytes, b"SASentry").is_some()
}

pub fn read(bytes: &[u8]) -> Result<Contents<'_>> {
    let file = Rc::new(File::open(bytes)?);
    let groups = file.groups()?;
    let marked = default_path(&file, &groups);
    let signals: Vec<Option<String>> = groups.iter().map(|group| signal(&file, group)).collect();
    let is_nexus = signals.iter().any(Option::is_some);
    let (mut contents, mut curves) = (Contents::default(), Vec::new());
    for (group, signal) in groups.into_iter().zip(signals) {
        if signal.is_none() && (is_nexus || longest(&fields(&file, &group)) < 2) {
            continue;
        }
        let index = contents.entries.len();
        if marked.as_ref() == Some(&group.path) {
            contents.default = Some(index);
        }
        // The transmission spectrum that goes with a scattering curve is no rival to it.
        if group.text("canSAS_class").as_deref() != Some("SAStransmission_spectrum") {
            curves.push(index);
        }
        let (file, id) = (file.clone(), if group.path.is_empty() { "/".to_owned() } else { group.path.clone() });
        contents.add_as(id, "", move || {
            let table = signal.map_or_else(|| plain_table(&file, &group), |signal| table(&file, &group, &signal))?;
            Ok(table.titled(&title(&file, &group.path)))
        })?;
    }
    Ok(Contents { default: contents.default.or(only(curves)), ..contents })
}

/// Where the chain of `default` attributes ends. A file with one entry need not mark it.
fn default_path(file: &File, groups: &[Group]) -> Option<String> {
    let is_entry =
        |group: &&Group| group.path.rfind('/') == Some(0) && group.text("NX_class").as_deref() == Some("NXentry");
    let mut group =
        groups.first().filter(|root| root.text("default").is_some()).or(only(groups.iter().filter(is_entry)))?;
    // Root, entry, subentry and data: a longer chain is a cycle.
    for _ in 0..8 {
        let Some(name) = group.text("default") else { break };
        let path = file.resolve(&group.path, &name).ok()?;
        group = groups.iter().find(|group| group.path == path)?;
    }
    Some(group.path.clone())
}

/// The name of a data group's signal: the group gives it, or in older files the dataset has `signal=1`.
fn signal(file: &File, group: &Group) -> Option<String> {
    if !matches!(group.text("NX_class")?.as_str(), "NXdata" | "SASdata") {
        return None;
    }
    let is_marked = |(_, dataset): &(String, Dataset)| dataset.text("signal").as_deref() == Some("1");
    let named = group.text("signal").filter(|name| name != "1");
    named.or_else(|| fields(file, group).into_iter().find(is_marked).map(|(name, _)| name))
}

/// The datasets of a group that can be read.
fn fields(file: &File, group: &Group) -> Vec<(String, Dataset)> {
    group
        .links()
        .into_iter()
        .filter_map(|name| file.dataset(&group.path, &name).ok().map(|dataset| (name, dataset)))
        .collect()
}

fn longest(fields: &[(String, Dataset)]) -> usize {
    fields.iter().filter_map(|(_, dataset)| dataset.length()).max().unwrap_or(0)
}

/// The nearest `title`, in the group or above it.
fn title(file: &File, path: &str) -> String {
    let paths = std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(parent, _)| parent));
    paths.into_iter().find_map(|path| file.dataset(path, "title").ok()?.string()).unwrap_or_default()
}

fn column(name: &str, dataset: &Dataset, rows: usize) -> Result<Column> {
    let mut values = dataset.numbers()?;
    // An axis may hold the edges of bins.
    if values.len() == rows + 1 {
        values = values.windows(2).map(|edges| edges[0].midpoint(edges[1])).collect();
    }
    Ok(Column::new(name, &dataset.text("units").or_else(|| dataset.text("unit")).unwrap_or_default(), values))
}

fn table(file: &File, group: &Group, name: &str) -> Result<Table> {
    let signal = file.dataset(&group.path, name)?;
    let rows = signal.length().ok_or_else(|| {
        let detail = format!(
            "{} has shape {:?}, and a scan has one dimension; save one row or an integral of it",
            quoted(name),
            signal.shape
        );
        Error::invalid("scan", detail)
    })?;
    let mut fields = fields(file, group);
    fields.retain(|(other, dataset)| {
        other != name && dataset.length().is_some_and(|length| length == rows || length - rows.min(length) == 1)
    });
    check_size(rows, fields.len() + 2)?;
    let (links, axis) = (group.links(), axis(group, name, &signal, &fields));
    // Reading an axis or an uncertainty that the file names must not fail silently.
    let required = |wanted: &str| column(wanted, &file.dataset(&group.path, wanted)?, rows);
    let y = column(name, &signal, rows)?;
    let mut table = match &axis {
        Some(axis) => Table::curve(required(axis)?, y),
        None => Table::curve(Column::steps("point", "", 0.0, 1.0, rows), y),
    };
    let sigma = uncertainties(group, name, &signal).find(|sigma| links.contains(sigma));
    if let Some(sigma) = &sigma {
        table = table.with_sigma(required(sigma)?);
    }
    fields.retain(|(other, _)| Some(other) != axis.as_ref() && Some(other) != sigma.as_ref());
    let known = table.columns.len();
    table.columns.extend(fields.iter().filter_map(|(name, dataset)| column(name, dataset, rows).ok()));
    for i in known..table.columns.len() {
        let errors = format!("{}_errors", table.columns[i].label);
        table.columns[i].sigma = table.columns.iter().position(|column| column.label == errors);
    }
    // With no axis named, any of the other arrays could be it.
    if axis.is_none() && table.columns.len() > known {
        table.x = None;
    }
    Ok(table)
}

/// The name of the axis along the signal's long dimension, by any of the conventions that NeXus has had.
fn axis(group: &Group, name: &str, signal: &Dataset, fields: &[(String, Dataset)]) -> Option<String> {
    let lists = [group.texts("axes"), group.texts(&format!("{name}_axes")), signal.texts("axes")];
    let list = lists.iter().find(|list| !list.is_empty()).map_or(&[][..], Vec::as_slice);
    let names: Vec<&str> =
        list.iter().flat_map(|item| item.split([':', ','])).map(|name| name.trim_matches([' ', '[', ']'])).collect();
    let dimension = signal.shape.iter().position(|&length| length != 1).unwrap_or(0);
    let fits = |name: &&&str| fields.iter().any(|field| field.0 == **name);
    let in_place = names.get(dimension).filter(|name| group.links().iter().any(|link| link == *name));
    let named = in_place.filter(fits).or(names.iter().find(fits)).or(in_place).map(|name| name.to_string());
    let marked =
        |attribute: &str| {
            only(fields.iter().filter(|(_, dataset)| {
                dataset.text(attribute).is_some_and(|value| attribute == "axis" || value == "1")
            }))
        };
    let scattering = || fields.iter().find(|field| name == "I" && field.0 == "Q");
    named.or_else(|| marked("primary").or_else(|| marked("axis")).or_else(scattering).map(|field| field.0.clone()))
}

/// The names that the signal's uncertainties may have, the most explicit first.
fn uncertainties(group: &Group, name: &str, signal: &Dataset) -> impl Iterator<Item = String> {
    let on_signal = ["uncertainties", "uncertainty"].map(|key| signal.text(key));
    let on_group = ["uncertainties", "uncertainty"].map(|key| group.text(&format!("{name}_{key}")));
    let by_convention = [format!("{name}_errors"), "errors".to_owned(), format!("{name}dev")];
    on_signal.into_iter().chain(on_group).flatten().chain(by_convention)
}

/// A group outside the NeXus conventions. Its arrays have no order, so only their names can settle x and y.
fn plain_table(file: &File, group: &Group) -> Result<Table> {
    let mut fields = fields(file, group);
    let rows = longest(&fields);
    fields.retain(|(_, dataset)| dataset.length() == Some(rows));
    check_size(rows, fields.len())?;
    let mut columns: Vec<Column> =
        fields.iter().filter_map(|(name, dataset)| column(name, dataset, rows).ok()).collect();
    let kinds = link_errors(&mut columns);
    let the = |wanted: Kind| only((0..kinds.len()).filter(|&i| kinds[i] == wanted));
    Ok(Table { x: the(Kind::Position), y: the(Kind::Signal).or(only(0..kinds.len())), columns, ..Table::default() })
}
