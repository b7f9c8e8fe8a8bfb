//! Lines and numbers, which every text format is made of.

use super::table::{Column, check_scans, check_size, damaged};
use crate::error::{Error, Result};

/// How much of a file's own text a message repeats.
const QUOTED_CHARS: usize = 60;
pub const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"];

/// The lines of a text, whether they end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, end) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len()));
        rest = &end[if end.starts_with("\r\n") { 2 } else { end.len().min(1) }..];
        Some(line)
    })
}

/// The first line that is not blank, trimmed.
pub fn first_line(text: &str) -> &str {
    lines(text.trim_start()).next().unwrap_or_default().trim_end()
}

/// Whether any line starts with `prefix`.
pub fn has_line(text: &str, prefix: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), prefix).any(|at| at == 0 || text[..at].ends_with(['\n', '\r']))
}

/// Where `part`, which must be a slice of `text`, starts in it.
pub fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// What follows the first line.
pub fn after_first_line(text: &str) -> &str {
    &text[lines(text).next().map_or(0, str::len)..]
}

/// Each stretch from a line that `opens` one up to the next.
pub fn sections(text: &str, opens: impl Fn(&str) -> bool) -> Result<Vec<&str>> {
    let mut starts = Vec::new();
    for line in lines(text).filter(|line| opens(line)) {
        starts.push(offset(text, line));
        check_scans(starts.len())?;
    }
    starts.push(text.len());
    Ok(starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect())
}

/// The rest of the first line that starts with `key`, trimmed.
pub fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    lines(text).find_map(|line| strip_prefix_caseless(line.trim_start(), key)).map(str::trim)
}

pub fn strip_prefix_caseless<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Text from a file, made short and printable enough for a message.
pub fn quoted(text: &str) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(QUOTED_CHARS).collect();
    format!("`{start}{}`", if chars.next().is_some() { "…" } else { "" })
}

/// The error for a line, which must be a slice of `file`.
pub fn bad_line(file: &str, line: &str, fault: &str) -> Error {
    let number =
        lines(file).take_while(|earlier| offset(file, earlier) + earlier.len() < offset(file, line)).count() + 1;
    Error::malformed(format!("line {number}, {}, {fault}; correct or remove it, or copy the file again", quoted(line)))
}

/// A number as programs print it. One that is not finite is NaN.
#[inline]
pub fn number(word: &str) -> Option<f64> {
    match fast_float2::parse::<f64, _>(word) {
        Ok(value) => Some(if value.is_finite() { value } else { f64::NAN }),
        Err(_) => fortran_number(word),
    }
}

pub fn required_number(word: &str) -> Result<f64> {
    number(word.trim()).ok_or_else(|| damaged(format!("{} is not a number", quoted(word))))
}

fn fortran_number(word: &str) -> Option<f64> {
    let (mantissa, exponent) = word.split_once(['D', 'd'])?;
    fast_float2::parse(format!("{mantissa}e{exponent}")).ok().filter(|value: &f64| value.is_finite())
}

/// Whether a word is one of the ways in which programs and spreadsheets write a missing value.
pub fn is_missing(word: &str) -> bool {
    const WORDS: [&str; 8] = ["", "-", "--", "?", "na", "n/a", "null", "none"];
    let unsigned = word.trim_start_matches('-');
    WORDS.iter().chain(&SPREADSHEET_ERRORS).any(|missing| word.eq_ignore_ascii_case(missing))
        || ["1.#", "nan(", "***"].iter().any(|start| unsigned.starts_with(start))
}

/// Appends the numbers on a line of `file`, which blanks or commas part.
pub fn push_numbers(file: &str, line: &str, values: &mut Vec<f64>) -> Result<()> {
    for word in line.split([' ', '\t', ',', '\x1a']).filter(|word| !word.is_empty()) {
        match number(word).or_else(|| is_missing(word).then_some(f64::NAN)) {
            Some(value) => values.push(value),
            None => return Err(bad_line(file, line, &format!("has {} in place of a number", quoted(word)))),
        }
    }
    Ok(())
}

/// All the numbers on some lines of `file`.
pub fn numbers<'a>(file: &str, lines: impl IntoIterator<Item = &'a str>) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    lines.into_iter().try_for_each(|line| push_numbers(file, line, &mut values))?;
    Ok(values)
}

/// The columns of some lines of `file`, each of which is blank or a full row.
pub fn columns<'a>(file: &str, lines: impl IntoIterator<Item = &'a str>) -> Result<Vec<Column>> {
    let (mut values, mut width, mut rows) = (Vec::new(), 0, 0);
    for line in lines {
        let before = values.len();
        push_numbers(file, line, &mut values)?;
        match values.len() - before {
            0 => continue,
            found if rows == 0 || found == width => width = found,
            found => return Err(bad_line(file, line, &format!("has {found} values, and the rows above have {width}"))),
        }
        rows += 1;
        check_size(rows, width)?;
    }
    Ok(Column::from_rows(&values, width))
}

/// The lines that are not `#` comments.
pub fn uncommented(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|line| !line.trim_start().starts_with('#'))
}
