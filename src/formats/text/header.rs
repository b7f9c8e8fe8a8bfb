//! The labels, units and title in the text above a table.

use std::collections::VecDeque;

use super::cells::{BLANKS, Splitter};
use super::layout::{MAX_LINE_BYTES, is_comment};
use crate::error::Result;
use crate::formats::labels::{Kind, counts_rows, kind};
use crate::formats::syntax::{lines, number, strip_prefix_caseless};
use crate::formats::table::{Column, check_complete, shortened};

/// How far above the rows their labels may stand. Further up, a sentence could pass for them.
const LINES_SEARCHED: usize = 4;
const UNITS: &[&str] = &[
    "", "-", "1", "deg", "degree", "degrees", "°", "rad", "counts", "cts", "cps", "a.u.", "arb.", "ev", "kev", "mev",
    "nm", "mm", "um", "µm", "å", "s", "ms", "us", "ns", "k", "v", "%", "hz", "cm-1", "1/cm", "1/nm", "1/a", "1/å",
];

pub fn label(columns: &mut [Column], header: &str, separator: u8) -> Result<()> {
    if let Some((labels, declared)) = fit2d(header).filter(|_| separator == BLANKS && columns.len() == 2) {
        set_labels(columns, labels);
        return check_complete(columns[0].values.len(), declared);
    }
    if let Some(labels) = listed_labels(header, columns.len()) {
        set_labels(columns, labels);
        return Ok(());
    }
    let lines = nearest_lines(header);
    let in_line = |i: usize, is_nearest| labels_in(lines.get(i)?, is_nearest, columns, separator);
    let units = in_line(0, true).filter(|cells| cells.iter().all(|cell| is_unit(cell)));
    let (labels, units) = match units.and_then(|units| Some((in_line(1, true)?, units))) {
        Some((labels, units)) => (Some(labels), units),
        None => (
            (0..lines.len()).rev().filter_map(|i| in_line(i, i == 0)).max_by_key(|labels| recognised(labels)),
            Vec::new(),
        ),
    };
    set_labels(columns, labels.iter().flatten().map(String::as_str));
    for (column, unit) in columns.iter_mut().zip(units) {
        column.unit = shortened(unit.trim_matches(['(', ')', '[', ']', '-']));
    }
    Ok(())
}

fn set_labels<'a>(columns: &mut [Column], labels: impl IntoIterator<Item = &'a str>) {
    columns.iter_mut().zip(labels).for_each(|(column, label)| column.label = shortened(label));
}

pub fn title(header: &str) -> &str {
    let in_line = |line| strip_prefix_caseless(bare(line), "title")?.trim_start().strip_prefix([':', '=']);
    lines(header).find_map(in_line).unwrap_or_default()
}

/// The positions of a single column under a line with their start, step and end, as FullProf writes it.
pub fn positions(header: &str, rows: usize) -> Option<Column> {
    let in_line = |line: &str| {
        let mut numbers = line.split_ascii_whitespace().map(number);
        let [start, step, end] = [numbers.next()??, numbers.next()??, numbers.next()??];
        (((end - start) / step + 1.0 - rows as f64).abs() < 0.1).then(|| Column::steps("", "", start, step, rows))
    };
    nearest_lines(header).into_iter().find_map(in_line)
}

/// Labels that have a line each, as in `# Column 2: I0` and DESY's `Col 2 monitor DOUBLE`.
fn listed_labels(header: &str, width: usize) -> Option<Vec<&str>> {
    let mut labels = vec![None; width];
    let entries = lines(header).map(bare).filter_map(|line| {
        let rest = strip_prefix_caseless(line, "column").or_else(|| strip_prefix_caseless(line, "col"))?;
        let (index, label) = rest.trim_start_matches([' ', '.', '_', '#']).split_once([' ', '\t', ':', '='])?;
        let label = label.trim_start_matches([' ', '\t', ':', '=']).trim_end();
        Some((
            index.parse::<usize>().ok()?.checked_sub(1)?,
            label.trim_end_matches(" DOUBLE").trim_end_matches(" FLOAT"),
        ))
    });
    for (index, label) in entries {
        *labels.get_mut(index)? = Some(label);
    }
    labels.into_iter().collect()
}

/// Fit2D's header is a file name, the two labels and the number of points.
fn fit2d(header: &str) -> Option<([&str; 2], usize)> {
    let [_, x, y, count] = lines(header).take(5).collect::<Vec<_>>()[..] else { return None };
    Some(([x, y], count.trim().parse().ok()?)).filter(|_| !is_comment(x))
}

/// The last lines that say anything, the nearest to the rows first.
fn nearest_lines(header: &str) -> VecDeque<&str> {
    let mut nearest = VecDeque::new();
    let says_something = |line: &&str| line.len() <= MAX_LINE_BYTES && line.contains(char::is_alphanumeric);
    for line in lines(header).filter(says_something) {
        nearest.push_front(line);
        nearest.truncate(LINES_SEARCHED);
    }
    nearest
}

/// A line without its comment marks.
fn bare(line: &str) -> &str {
    line.strip_prefix("#L ").unwrap_or(line).trim_start_matches(['#', '!', '%', '/', '*', '\'', ' '])
}

/// A label for each column, if the line can be split into as many.
fn labels_in(line: &str, is_nearest: bool, columns: &[Column], separator: u8) -> Option<Vec<String>> {
    let width = columns.len();
    let text = bare(line);
    let introduced = text.split_once([':', '|']).filter(|(opening, _)| opening.to_lowercase().contains("columns"));
    let text = introduced.map_or(text, |(_, labels)| labels);
    // Right above the rows and parted as they are, even numbers are labels: temperatures, for one.
    let is_certain = is_nearest && separator != BLANKS && !is_comment(line);
    let splits = [separator, b'\t', b',', b';', b'|'].into_iter().filter(|&byte| byte != BLANKS);
    let splits = splits.map(|byte| Splitter::new(byte).cells(text));
    let by_wide_gaps = text.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).map(String::from).collect();
    let mut all = splits.chain([by_wide_gaps, join_units(Splitter::new(BLANKS).cells(text))]).enumerate();
    all.find_map(|(attempt, mut labels)| {
        let is_own_split = attempt == 0 && separator != BLANKS;
        if is_own_split && labels.len() > 1 {
            let unused = columns.iter().rev().take_while(|column| !column.has_numbers()).count();
            let spare = labels.iter().skip(width).all(String::is_empty);
            if spare && labels.len() + unused >= width {
                labels.resize(width, String::new());
            }
        } else {
            labels.retain(|label| !label.is_empty());
        }
        // R leaves the column of row numbers without a label.
        if labels.len() + 1 == width && width > 2 && recognised(&labels) > 1 && counts_rows(&columns[0].values) {
            labels.insert(0, String::new());
        }
        let is_plausible = (is_certain && is_own_split) || looks_like_labels(&labels, is_nearest);
        (labels.len() == width && is_plausible).then_some(labels)
    })
}

/// Joins each unit in brackets, or after a slash, to the word before it, and the two words of `Two Theta`.
fn join_units(words: Vec<String>) -> Vec<String> {
    let mut labels: Vec<String> = Vec::new();
    let mut is_open = false;
    for word in words {
        let is_two = labels.last().is_some_and(|last| last == "2" || last.eq_ignore_ascii_case("two"));
        let continues =
            is_two && strip_prefix_caseless(&word, "theta").is_some() || is_open || word.starts_with(['(', '[', '/']);
        is_open = word == "/" || ((is_open || word.contains(['(', '['])) && !word.contains([')', ']']));
        match labels.last_mut() {
            Some(label) if continues => label.extend([" ", &word]),
            _ => labels.push(word),
        }
    }
    labels
}

fn looks_like_labels(labels: &[String], is_nearest: bool) -> bool {
    let words = labels.iter().filter(|label| number(label).is_none()).count();
    let is_setting = labels.iter().any(|label| label.contains('=') || label.ends_with(':'));
    !is_setting && 2 * words > labels.len() && (is_nearest || recognised(labels) > 0)
}

fn recognised(labels: &[String]) -> usize {
    labels.iter().filter(|label| kind(label) != Kind::Other).count()
}

fn is_unit(cell: &str) -> bool {
    cell.starts_with(['(', '[']) || UNITS.contains(&cell.to_lowercase().as_str())
}
