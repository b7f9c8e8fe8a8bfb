//! JCAMP-DX spectra: `XYDATA` and `XYPOINTS`, plain or in the compressed forms PAC, SQZ, DIF and DUP.

use super::syntax::{after_first_line, bad_line, first_line, lines, number, push_numbers, sections};
use super::table::{Column, Contents, Table, check_size, damaged, unsupported};
use crate::error::Result;

/// A block's labelled records. Case, spaces and punctuation in a label do not count.
struct Block<'a>(Vec<(String, &'a str)>);

impl<'a> Block<'a> {
    fn new(text: &'a str) -> Result<Self> {
        let records = sections(text, |line| line.trim_start().starts_with("##"))?;
        Ok(Self(records.into_iter().filter_map(record).collect()))
    }

    fn get(&self, label: &str) -> Option<&'a str> {
        self.0.iter().find(|record| record.0 == label).map(|record| record.1)
    }

    fn text(&self, label: &str) -> &'a str {
        uncommented(self.get(label).and_then(|value| lines(value).next()).unwrap_or_default())
    }

    fn number(&self, label: &str) -> Option<f64> {
        number(self.text(label))
    }
}

fn record(text: &str) -> Option<(String, &str)> {
    let (label, value) = text.trim_start().strip_prefix("##")?.split_once('=')?;
    Some((label.chars().filter(|c| !" -/_".contains(*c)).map(|c| c.to_ascii_uppercase()).collect(), value))
}

fn opens_block(line: &str) -> bool {
    record(line).is_some_and(|(label, _)| label == "TITLE")
}

fn uncommented(line: &str) -> &str {
    line.split("$$").next().unwrap_or(line).trim()
}

pub fn recognises(text: &str) -> bool {
    // Mineral databases put such a header on plain columns.
    let is_standard =
        |line| record(line).is_some_and(|(label, _)| ["JCAMPDX", "XYDATA", "XYPOINTS"].contains(&label.as_str()));
    first_line(text).starts_with("##") && lines(text).any(opens_block) && lines(text).any(is_standard)
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let mut contents = Contents::default();
    for block in sections(text, opens_block)? {
        let block = Block::new(block)?;
        if let Some(data) = block.get("XYDATA").or(block.get("XYPOINTS")) {
            contents.add(block.text("TITLE"), move || table(text, &block, data))?;
        }
    }
    if contents.entries.is_empty() {
        return Err(unsupported(
            "JCAMP-DX without XYDATA, such as a peak table or NTUPLES",
            "export the spectrum as columns of text",
        ));
    }
    Ok(contents)
}

fn table(file: &str, block: &Block, data: &str) -> Result<Table> {
    block.get("END").ok_or_else(|| damaged("it ends before ##END"))?;
    let rows = lines(after_first_line(data)).map(uncommented).filter(|line| !line.is_empty());
    let scaled = |values: &mut Vec<f64>, factor| {
        let factor = block.number(factor).unwrap_or(1.0);
        values.iter_mut().for_each(|value| *value *= factor);
    };
    let (mut x, mut y) = (Column::default(), Vec::new());
    if first_line(data).contains("++") {
        y = ordinates(file, rows)?;
        let ends = block.number("FIRSTX").zip(block.number("LASTX"));
        let (first, last) = ends.ok_or_else(|| damaged("it lacks ##FIRSTX or ##LASTX"))?;
        x = Column::between("", "", first, last, y.len());
    } else if first_line(data).replace(' ', "").starts_with("(XY..XY)") {
        let mut values = Vec::new();
        rows.flat_map(|line| line.split(';')).try_for_each(|pairs| push_numbers(file, pairs, &mut values))?;
        for (i, value) in values.into_iter().enumerate() {
            if i % 2 == 0 { x.values.push(value) } else { y.push(value) }
        }
        scaled(&mut x.values, "XFACTOR");
    } else {
        return Err(unsupported(
            "JCAMP-DX with more than x and y at a point",
            "export the spectrum as columns of text",
        ));
    }
    scaled(&mut y, "YFACTOR");
    if let Some(declared) = block.number("NPOINTS").filter(|&declared| declared != y.len() as f64) {
        return Err(damaged(format!("its header declares {declared} points, and {} follow", y.len())));
    }
    let (x, y) = (Column::new(block.text("XUNITS"), "", x.values), Column::new(block.text("YUNITS"), "", y));
    Ok(Table::curve(x, y).titled(block.text("TITLE")))
}

#[derive(Clone, Copy)]
enum Token {
    Value(f64),
    Difference(f64),
    /// The token before occurs so many times in all.
    Repeat(usize),
}

/// The y values of `(X++(Y..Y))` lines, each of which starts with an x.
fn ordinates<'a>(file: &str, rows: impl Iterator<Item = &'a str> + Clone) -> Result<Vec<f64>> {
    // E is an exponent in plain numbers, and the digit 5 in compressed ones.
    let is_compressed =
        rows.clone().any(|line| line.contains(|c: char| "@%".contains(c) || (c.is_alphabetic() && !"Ee".contains(c))));
    let (mut y, mut ends_in_difference) = (Vec::<f64>::new(), false);
    for line in rows {
        let bad = |fault| bad_line(file, line, fault);
        let mut previous = None;
        for token in tokens(line, is_compressed).skip(1) {
            let token = token.ok_or_else(|| bad("is not valid JCAMP-DX data"))?;
            let (repeated, times) = match (token, previous) {
                (Token::Repeat(times), Some(previous)) => (previous, times - 1),
                // After a difference, a line starts with the last value again, as a check.
                (Token::Value(check), None) if ends_in_difference => {
                    let agrees = y.last().is_some_and(|last| (last - check).abs() <= 1e-6 * check.abs().max(1.0));
                    // The closing line's check is 0 in some writers' files.
                    if !agrees && check != 0.0 {
                        return Err(bad("does not start with the value that ends the line above"));
                    }
                    (token, 0)
                }
                _ => (token, 1),
            };
            check_size(y.len().saturating_add(times), 1)?;
            for _ in 0..times {
                y.push(match (repeated, y.last()) {
                    (Token::Value(value), _) => value,
                    (Token::Difference(step), Some(last)) => last + step,
                    _ => return Err(bad("does not start with a value")),
                });
            }
            (previous, ends_in_difference) = (Some(repeated), matches!(repeated, Token::Difference(_)));
        }
    }
    Ok(y)
}

/// A line's tokens, with `None` for one that is not valid.
fn tokens(line: &str, is_compressed: bool) -> impl Iterator<Item = Option<Token>> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t', ',', ';']);
        let lead = rest.chars().next()?;
        let (bytes, mut end) = (rest.as_bytes(), lead.len_utf8());
        while let Some(byte) = bytes.get(end) {
            match (byte, bytes.get(end + 1)) {
                (b'0'..=b'9' | b'.', _) => end += 1,
                (b'E' | b'e', Some(b'+' | b'-')) if !is_compressed => end += 2,
                (b'E' | b'e', Some(b'0'..=b'9'))
                    if !is_compressed && bytes[..end].iter().rev().take(20).any(|&byte| byte == b'.') =>
                {
                    end += 2
                }
                _ => break,
            }
        }
        let (word, digits) = (&rest[..end], &rest[lead.len_utf8()..end]);
        rest = &rest[end..];
        // A letter stands for a sign and a first digit.
        let value =
            |sign: f64, zero: char| number(&format!("{}{digits}", lead as u8 - zero as u8)).map(|value| sign * value);
        Some(match lead {
            '?' => Some(Token::Value(f64::NAN)),
            '@'..='I' => value(1.0, '@').map(Token::Value),
            'a'..='i' => value(-1.0, '`').map(Token::Value),
            '%' => value(1.0, '%').map(Token::Difference),
            'J'..='R' => value(1.0, 'I').map(Token::Difference),
            'j'..='r' => value(-1.0, 'i').map(Token::Difference),
            'S'..='Z' => value(1.0, 'R').map(|times| Token::Repeat((times as usize).max(1))),
            's' => value(1.0, 'j').map(|times| Token::Repeat((times as usize).max(1))),
            _ => number(word).map(Token::Value),
        })
    })
}
