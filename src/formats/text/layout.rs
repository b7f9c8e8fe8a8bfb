//! A text table's separator, decimal mark and columns, judged from a sample of its lines.

use std::collections::BTreeMap;

use super::cells::{BLANKS, Mark, Splitter};
use crate::error::{Code, Error, Result};
use crate::formats::syntax::{SPREADSHEET_ERRORS, first_line, lines, offset, quoted};
use crate::formats::table::check_size;

/// More lines see rarer forms of number, and slow small files down.
const SAMPLED_LINES: usize = 64;
/// Longer than any row of a table that is within the limits.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// In order of preference, where several fit equally well.
pub const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', BLANKS];

pub struct Layout {
    pub separator: u8,
    pub mark: Mark,
    /// For each column, whether it must hold numbers. The others may hold anything.
    pub numeric: Vec<bool>,
    /// For each column, whether anything was seen in it.
    pub filled: Vec<bool>,
}

/// How the sample reads in one dialect.
struct Trial {
    separator: u8,
    mark: Mark,
    score: usize,
    /// The sampled rows of the best width.
    rows: Vec<Vec<String>>,
}

impl Layout {
    pub fn of(text: &str, separators: &[u8]) -> Result<Self> {
        let starts_with_number = |line: &str| {
            let start = line.trim_start_matches([' ', '\t', '"', ',', ';', '|', '-', '−', '+', '.']);
            start.starts_with(|c: char| c.is_ascii_digit())
        };
        let ends_with_number =
            |line: &str| line.trim_end().trim_end_matches('"').ends_with(|c: char| c.is_ascii_digit());
        let best = match best_trial(&sample(text, starts_with_number), separators)? {
            Some(trial) => Some(trial),
            None => best_trial(&sample(text, ends_with_number), separators)?.filter(|trial| trial.rows.len() > 2),
        };
        let Trial { separator, mark, rows, .. } = best.ok_or_else(|| no_table(text))?;
        check_size(0, rows[0].len())?;
        // A column that is mostly empty holds notes, or a second table beside the first.
        let is_numeric = |i: usize| {
            2 * rows.iter().filter(|row| mark.parse(&row[i]).is_some_and(f64::is_finite)).count() >= rows.len()
        };
        let numeric: Vec<bool> = (0..rows[0].len()).map(is_numeric).collect();
        let filled = (0..numeric.len()).map(|i| rows.iter().any(|row| !row[i].is_empty())).collect();
        if numeric.contains(&true) { Ok(Self { separator, mark, numeric, filled }) } else { Err(no_table(text)) }
    }
}

pub fn no_table(text: &str) -> Error {
    Error::malformed(format!(
        "no rows of numbers were found in this text, which starts {}; send a row for each point, with plain \
         numbers parted by blanks, tabs, commas or semicolons",
        quoted(first_line(text))
    ))
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_ascii_start();
    let is_marked = line.starts_with(['#', '!', '%']) || line.starts_with("//");
    is_marked && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))
}

/// Lines that pass the test, from all over the text.
fn sample(text: &str, test: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut sample, mut start) = (Vec::new(), 0);
    let stride = text.len() / SAMPLED_LINES;
    let is_wanted = |line: &&str| line.len() <= MAX_LINE_BYTES && !is_comment(line) && test(line);
    while let Some(line) = lines(&text[start..]).skip(usize::from(start > 0)).find(is_wanted) {
        sample.push(line);
        start = text.ceil_char_boundary(offset(text, line) + line.len().max(stride));
    }
    sample
}

fn best_trial(sample: &[&str], separators: &[u8]) -> Result<Option<Trial>> {
    let occurs = |byte: u8| sample.iter().any(|line| line.as_bytes().contains(&byte));
    let mut best: Option<Trial> = None;
    for &separator in separators.iter().filter(|&&separator| separator == BLANKS || occurs(separator)) {
        let mut splitter = Splitter::new(separator);
        let rows: Vec<Vec<String>> = sample.iter().map(|line| splitter.cells(line)).collect();
        let mut trial = Trial::new(separator, Mark::Point, &rows);
        if rows.iter().flatten().any(|cell| cell.contains(',') && Mark::Comma.parse(cell).is_some()) {
            let comma = Trial::new(separator, Mark::Comma, &rows);
            if comma.score >= trial.score {
                let is_tied = comma.score == trial.score && best.as_ref().is_none_or(|best| comma.score > best.score);
                if is_tied && comma.rows[0].len() > 1 {
                    comma.check_decimal_commas()?;
                }
                trial = comma;
            }
        }
        if trial.score > best.as_ref().map_or(0, |best| best.score) {
            best = Some(trial);
        }
    }
    Ok(best)
}

impl Trial {
    /// Numbers count for a dialect. Cells with digits that are not numbers, which it may have cut wrongly, count against.
    fn new(separator: u8, mark: Mark, rows: &[Vec<String>]) -> Self {
        let mut scores = BTreeMap::new();
        for row in rows {
            let numbers = row.iter().filter(|cell| mark.parse(cell).is_some_and(f64::is_finite)).count();
            let is_garbled = |cell: &&String| cell.contains(|c: char| c.is_ascii_digit()) && mark.parse(cell).is_none();
            *scores.entry(row.len()).or_insert(0) +=
                (2 * numbers).saturating_sub(row.iter().filter(is_garbled).count());
        }
        let (width, score) = scores.into_iter().max_by_key(|&(_, score)| score).unwrap_or_default();
        Self { separator, mark, score, rows: rows.iter().filter(|row| row.len() == width).cloned().collect() }
    }

    /// Where every comma has three digits after it, they are decimal commas only if something else says so.
    fn check_decimal_commas(&self) -> Result<()> {
        let cells = || self.rows.iter().flatten();
        let is_likely = self.separator == b';' || self.rows.iter().any(|row| row[0].contains(','));
        match cells().find(|cell| cell.contains(',') && Mark::Point.parse(cell).is_some()) {
            Some(cell) if !is_likely || cells().any(|cell| cell.contains('.')) => Err(Error::new(
                Code::Ambiguous,
                format!(
                    "the comma in {} could mark decimals or thousands; save the file with decimal points and no \
                     thousands separators",
                    quoted(cell)
                ),
            )),
            _ => Ok(()),
        }
    }
}
