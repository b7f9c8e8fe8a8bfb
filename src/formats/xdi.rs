//! XAS Data Interchange 1.0.

use super::labels::{Kind, link_errors, only};
use super::syntax::{self, first_line, lines, strip_prefix_caseless};
use super::table::{Contents, Table, damaged, shortened};
use crate::error::Result;

pub fn recognises(text: &str) -> bool {
    first_line(text).strip_prefix('#').is_some_and(|line| line.trim_start().starts_with("XDI/"))
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    // Drafts of the standard left the line of labels uncommented.
    let mut rows = syntax::uncommented(text).filter(|line| !line.trim().is_empty()).peekable();
    rows.next_if(|line| line.split_whitespace().all(|word| syntax::number(word).is_none()));
    let mut columns = syntax::columns(text, rows)?;
    let header =
        || lines(text).filter(|line| !line.trim().is_empty()).map_while(|line| line.trim_start().strip_prefix('#'));
    // The line of labels above the data is optional, and the fields overrule it.
    let labels: Vec<&str> = header().last().unwrap_or_default().split_whitespace().collect();
    if labels.len() == columns.len() {
        columns.iter_mut().zip(labels).for_each(|(column, label)| column.label = shortened(label));
    }
    let mut title = "";
    for (key, value) in header().take_while(|line| !line.contains("///")).filter_map(|line| line.split_once(':')) {
        let place = strip_prefix_caseless(key.trim(), "Column.").and_then(|place| place.parse::<usize>().ok());
        if let Some(column) = place.and_then(|place| columns.get_mut(place.checked_sub(1)?)) {
            let mut words = value.split_whitespace().take_while(|word| *word != "||").map(shortened);
            (column.label, column.unit) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        } else if key.trim().eq_ignore_ascii_case("Sample.name") {
            title = value;
        }
    }
    if columns.is_empty() {
        return Err(damaged("it ends before its data"));
    }
    let kinds = link_errors(&mut columns);
    let y = only((1..columns.len()).filter(|&i| {
        let label = columns[i].label.to_lowercase();
        kinds[i] != Kind::Error && (label == "mutrans" || label == "mufluor" || label.starts_with("norm"))
    }));
    Contents::single(Table { columns, x: Some(0), y, ..Table::default() }.titled(title))
}
