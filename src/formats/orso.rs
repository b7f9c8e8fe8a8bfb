//! The text format of the Open Reflectometry Standards Organisation (.ort).

use std::rc::Rc;

use super::syntax::{self, first_line, lines, offset};
use super::table::{Contents, Table, check_scans, shortened};
use crate::error::Result;

const FWHM_PER_SIGMA: f64 = 2.354_820_045_030_949_3;

/// Far more than any file needs. Each column is looked up among those before it.
const MAX_DESCRIPTION_LINES: usize = 500;

/// An item of the header's `columns`.
#[derive(Default)]
struct Description<'a> {
    name: &'a str,
    unit: &'a str,
    error_of: &'a str,
    is_fwhm: bool,
}

pub fn recognises(text: &str) -> bool {
    let words = first_line(text).strip_prefix('#').unwrap_or_default().split_whitespace();
    words.skip_while(|word| *word == "#").take(3).eq(["ORSO", "reflectivity", "data"])
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let sets = data_sets(text)?;
    // Later data sets state only what differs from the first.
    let (first_columns, first_title) = (Rc::new(descriptions(sets[0])), field(sets[0], "title"));
    let mut contents = Contents::default();
    for set in sets {
        let first_columns = first_columns.clone();
        contents.add(field(set, "data_set").unwrap_or_default(), move || {
            let own = descriptions(set);
            let table = table(text, set, if own.is_empty() { &first_columns } else { &own })?;
            Ok(table.titled(field(set, "title").or(first_title).unwrap_or_default()))
        })?;
    }
    Ok(contents)
}

/// Splits at each `data_set` line that follows rows.
fn data_sets(text: &str) -> Result<Vec<&str>> {
    let (mut sets, mut start, mut has_rows) = (Vec::new(), 0, false);
    for line in lines(text) {
        if has_rows && field(line, "data_set").is_some() {
            sets.push(&text[start..offset(text, line)]);
            (start, has_rows) = (offset(text, line), false);
            check_scans(sets.len())?;
        }
        has_rows |= !line.trim().is_empty() && !line.starts_with('#');
    }
    sets.push(&text[start..]);
    Ok(sets)
}

fn yaml(set: &str) -> impl Iterator<Item = &str> {
    lines(set).filter_map(|line| line.strip_prefix('#')).map(str::trim).filter(|line| !line.starts_with('#'))
}

fn pair(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':')?;
    Some((key.trim_matches([' ', '{', '"']), value.trim_matches([' ', '}', '\'', '"'])))
}

fn field<'a>(set: &'a str, key: &str) -> Option<&'a str> {
    yaml(set).filter_map(pair).find(|pair| pair.0 == key).map(|pair| pair.1).filter(|&value| value != "null")
}

/// Reads the list under `columns`, in YAML's flow or block style.
fn descriptions(set: &str) -> Vec<Description<'_>> {
    let mut items: Vec<Description> = Vec::new();
    let list = yaml(set).skip_while(|line| *line != "columns:").skip(1);
    // A key at the top level has one space after the comment mark.
    let ends_list = |line: &str| !line.starts_with('-') && set[..offset(set, line)].ends_with("# ");
    for line in list.take_while(|line| !ends_list(line)).take(MAX_DESCRIPTION_LINES) {
        if line.starts_with('-') {
            items.push(Description::default());
        }
        let Some(item) = items.last_mut() else { break };
        for pair in line.trim_start_matches('-').split(',').filter_map(pair).filter(|pair| pair.1 != "null") {
            match pair {
                ("name", name) => item.name = name,
                ("unit", unit) => item.unit = unit,
                ("error_of", name) => item.error_of = name,
                ("value_is", width) => item.is_fwhm = width.eq_ignore_ascii_case("FWHM"),
                _ => {}
            }
        }
    }
    items
}

fn table(file: &str, set: &str, descriptions: &[Description]) -> Result<Table> {
    let mut columns = syntax::columns(file, syntax::uncommented(set))?;
    let width = columns.len();
    for (i, description) in descriptions.iter().enumerate().take(width) {
        let Description { name, unit, error_of, is_fwhm } = *description;
        columns[i].label =
            shortened(&if name.is_empty() { format!("s{}", shortened(error_of)) } else { name.to_owned() });
        columns[i].unit = shortened(unit);
        // Early versions of the standard name an error by a prefix alone.
        let owner = if error_of.is_empty() { name.strip_prefix('s').unwrap_or_default() } else { error_of };
        if let Some(owner) = descriptions[..i].iter().position(|other| !owner.is_empty() && other.name == owner) {
            columns[owner].sigma.get_or_insert(i);
            if is_fwhm {
                columns[i].values.iter_mut().for_each(|width| *width /= FWHM_PER_SIGMA);
            }
        }
    }
    // The standard fixes the order Qz, R, sR, sQz.
    if width > 2 && descriptions.get(2).is_none_or(|third| third.name.is_empty() && third.error_of.is_empty()) {
        columns[1].sigma.get_or_insert(2);
    }
    Ok(Table { columns, x: Some(0), y: (width > 1).then_some(1), ..Table::default() })
}
