//! A line's cells, and the numbers in them as people and spreadsheets write them.

use std::io::{Cursor, SeekFrom};

use crate::formats::syntax::{is_missing, number};

/// The separator that stands for any run of spaces and tabs.
pub const BLANKS: u8 = b' ';

/// Marks that only ever part thousands.
const THOUSANDS: [char; 5] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The decimal mark. The other of the two may part thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The number in a cell, NaN if the cell says that it is missing, and `None` for other text.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Point { number(cell) } else { with_decimal_comma(cell) };
        plain.or_else(|| self.parse_local(cell.trim()))
    }

    fn parse_local(self, cell: &str) -> Option<f64> {
        if is_missing(cell) {
            return Some(f64::NAN);
        }
        let (decimal, thousands) = if self == Self::Point { (b'.', ',') } else { (b',', '.') };
        let is_thousands = |c: char| c == thousands || THOUSANDS.contains(&c);
        let whole = cell.split(char::from(decimal)).next().unwrap_or_default();
        if cell.ends_with(',') || (whole.contains(is_thousands) && !is_grouped(whole, is_thousands)) {
            return None;
        }
        let (mut plain, mut length) = ([0; 64], 0);
        for (at, c) in cell.char_indices() {
            *plain.get_mut(length)? = match c {
                _ if is_thousands(c) && at < whole.len() => continue,
                _ if is_thousands(c) => return None,
                ',' => b'.',
                '−' => b'-',
                // Full-width forms, as typed in Chinese and Japanese.
                '＋'..='９' => (u32::from(c) - 0xfee0) as u8,
                _ => u8::try_from(c).ok()?,
            };
            length += 1;
        }
        number(str::from_utf8(&plain[..length]).ok()?)
    }
}

/// The usual cell of a file with decimal commas, read at speed.
#[inline]
fn with_decimal_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let plain = buffer.get_mut(..cell.len()).filter(|_| !cell.ends_with(','))?;
    for (slot, byte) in plain.iter_mut().zip(cell.bytes()) {
        *slot = match byte {
            b',' => b'.',
            b'0'..=b'9' | b'-' | b'+' | b'e' | b'E' => byte,
            _ => return None,
        };
    }
    fast_float2::parse(plain).ok().filter(|value: &f64| value.is_finite())
}

/// Whether a whole number is written in groups of three digits.
fn is_grouped(whole: &str, is_thousands: impl Fn(char) -> bool) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(is_thousands);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Splits lines one at a time, so that a stray quote in a header cannot swallow the rows below it.
pub struct Splitter {
    separator: u8,
    csv: Option<csv::Reader<Cursor<Vec<u8>>>>,
    record: csv::StringRecord,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self { separator, csv: None, record: csv::StringRecord::new() }
    }

    /// Visits the trimmed cells. With blanks for a separator, a comment after them is left off.
    #[inline]
    pub fn split(&mut self, line: &str, mut visit: impl FnMut(&str)) {
        if memchr::memchr(b'"', line.as_bytes()).is_some() {
            self.split_quoted(line, visit);
        } else if self.separator == BLANKS {
            line.split_ascii_whitespace().take_while(|cell| !matches!(*cell, "#" | "!" | "%" | "//")).for_each(visit);
        } else {
            let mut start = 0;
            for (at, _) in line.bytes().enumerate().filter(|&(_, byte)| byte == self.separator) {
                visit(line[start..at].trim_ascii());
                start = at + 1;
            }
            visit(line[start..].trim_ascii());
        }
    }

    fn split_quoted(&mut self, line: &str, visit: impl FnMut(&str)) {
        let separator = self.separator;
        let csv = self.csv.get_or_insert_with(|| {
            let empty = Cursor::new(Vec::new());
            csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(empty)
        });
        let input = csv.get_mut().get_mut();
        input.clear();
        input.extend(line.bytes().map(|byte| if separator == BLANKS && byte == b'\t' { BLANKS } else { byte }));
        let read =
            csv.seek_raw(SeekFrom::Start(0), csv::Position::new()).and_then(|()| csv.read_record(&mut self.record));
        if read.unwrap_or(false) {
            let cells = self.record.iter().filter(|cell| separator != BLANKS || !cell.is_empty());
            cells.map(|cell| cell.trim_ascii().trim_matches('"')).for_each(visit);
        }
    }

    pub fn cells(&mut self, line: &str) -> Vec<String> {
        let mut cells = Vec::new();
        self.split(line, |cell| cells.push(cell.to_owned()));
        cells
    }
}
