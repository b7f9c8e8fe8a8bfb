//! SPEC data files, with their MCA spectra.

use std::collections::HashMap;

use super::labels::{Kind, link_errors, settle};
use super::syntax::{self, first_line, has_line, lines, number, push_numbers, sections, value_of};
use super::table::{Column, Contents, Table, check_complete, check_size, damaged, shortened};
use crate::error::Result;

pub fn recognises(text: &str) -> bool {
    let opening = first_line(text).split_whitespace().next().unwrap_or_default();
    let has_spec_header = || ["#F", "#E", "#D", "#C", "#S"].contains(&opening) || has_line(text, "#N ");
    // Pair distribution functions borrow the #S and #L lines, below a header of their own.
    has_line(text, "#S ") && has_spec_header() && !text.contains("# start data")
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let scans = sections(text, |line| line.starts_with("#S "))?;
    let mut uses: HashMap<&str, (usize, usize)> = HashMap::new();
    for scan in &scans {
        uses.entry(number_and_command(scan).0).or_default().1 += 1;
    }
    let mut contents = Contents::default();
    for scan in scans {
        let (number, command) = number_and_command(scan);
        let (seen, total) = uses.entry(number).or_default();
        *seen += 1;
        let id = shortened(&if *total > 1 { format!("{number}.{seen}") } else { number.to_owned() });
        contents.add_as(id, command, move || Ok(table(text, scan)?.titled(command)))?;
    }
    Ok(contents)
}

fn number_and_command(scan: &str) -> (&str, &str) {
    let line = first_line(scan).trim_start_matches("#S").trim_start();
    line.split_once(char::is_whitespace).unwrap_or((line, ""))
}

fn table(file: &str, scan: &str) -> Result<Table> {
    let mut columns =
        syntax::columns(file, data_lines(scan).filter(|(_, in_spectrum)| !in_spectrum).map(|pair| pair.0))?;
    if columns.first().is_none_or(|column| column.values.len() == 1) && has_line(scan, "@") {
        return spectra(file, scan);
    }
    // Two spaces part labels, which may hold one. Some writers use one all the same.
    let line = value_of(scan, "#L").unwrap_or_default();
    let by_gaps = line.split("  ").flat_map(|part| part.split('\t')).filter(|label| !label.trim().is_empty()).collect();
    let splits: [Vec<&str>; 2] = [by_gaps, line.split_whitespace().collect()];
    match splits.iter().find(|labels| labels.len() == columns.len()) {
        Some(labels) => columns.iter_mut().zip(labels).for_each(|(column, label)| column.label = shortened(label)),
        None if !columns.is_empty() && columns.len() < splits[0].len() => {
            return Err(damaged(format!("a scan has {} labels and {} columns", splits[0].len(), columns.len())));
        }
        None => {}
    }
    // SPEC itself always writes #N. Reduced data borrow its other lines, and end with their errors.
    if columns.len() < 2 || (!has_line(scan, "#N") && link_errors(&mut columns).last() == Some(&Kind::Error)) {
        return Ok(settle(columns));
    }
    Ok(Table { x: Some(0), y: Some(columns.len() - 1), columns, ..Table::default() })
}

/// The lines that are not comments, each with whether it is part of a spectrum.
fn data_lines(scan: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_continued = false;
    syntax::uncommented(scan).filter(|line| !line.trim().is_empty()).map(move |line| {
        let in_spectrum = is_continued || line.starts_with('@');
        is_continued = in_spectrum && line.trim_end().ends_with('\\');
        (line, in_spectrum)
    })
}

/// A column for each spectrum of a scan that has at most one row.
fn spectra(file: &str, scan: &str) -> Result<Table> {
    let mut spectra: Vec<Column> = Vec::new();
    for (line, _) in data_lines(scan).filter(|(_, in_spectrum)| *in_spectrum) {
        let mut numbers = line.trim_end().trim_end_matches('\\');
        if let Some(tagged) = numbers.strip_prefix('@') {
            let tag = tagged.split([' ', '\t']).next().unwrap_or_default();
            spectra.push(Column::new(if tag == "A" { "counts" } else { tag }, "", Vec::new()));
            check_size(0, spectra.len())?;
            numbers = &tagged[tag.len()..];
        }
        if let Some(spectrum) = spectra.last_mut() {
            push_numbers(file, numbers, &mut spectrum.values)?;
        }
    }
    if lines(scan).filter(|line| !line.trim().is_empty()).last().is_some_and(|line| line.trim_end().ends_with('\\')) {
        return Err(damaged("it ends inside a spectrum"));
    }
    let rows = spectra.first().map_or(0, |spectrum| spectrum.values.len());
    let declared: Vec<f64> =
        value_of(scan, "#@CHANN").unwrap_or_default().split_whitespace().map_while(number).collect();
    let (first, step) = match declared[..] {
        [_, first, last, step] if step >= 1.0 => {
            check_complete(rows, ((last - first) / step) as usize).map(|()| (first, step))?
        }
        _ => (0.0, 1.0),
    };
    let y = (spectra.len() == 1).then_some(1);
    spectra.insert(0, Column::steps("channel", "", first, step, rows));
    Ok(Table { columns: spectra, x: Some(0), y, ..Table::default() })
}
