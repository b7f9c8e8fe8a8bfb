//! Powder CIF: each loop that holds measured or processed intensities is a scan.

use std::collections::HashMap;

use super::syntax::{first_line, has_line, lines, number, offset, quoted, strip_prefix_caseless};
use super::table::{Column, Contents, Table, check_size, damaged, unsupported};
use crate::error::Result;

/// Measured before processed, as are the positions.
const INTENSITIES: [&str; 4] =
    ["_pd_meas_counts_total", "_pd_meas_intensity_total", "_pd_proc_intensity_total", "_pd_proc_intensity_net"];
const POSITIONS: [(&str, &str, &str); 8] = [
    ("_pd_meas_2theta_scan", "2Theta", "deg"),
    ("_pd_meas_time_of_flight", "time of flight", "µs"),
    ("_pd_meas_position", "position", "mm"),
    ("_pd_proc_2theta_corrected", "2Theta", "deg"),
    ("_pd_proc_d_spacing", "d", "Å"),
    ("_pd_proc_recip_len_q", "Q", "1/Å"),
    ("_pd_proc_energy_detection", "energy", "eV"),
    ("_pd_proc_wavelength", "wavelength", "Å"),
];

#[derive(Clone, Copy)]
enum Token<'a> {
    Block(&'a str),
    Loop,
    Tag(&'a str),
    Value(&'a str),
}

#[derive(Default)]
struct Block<'a> {
    name: &'a str,
    items: HashMap<String, &'a str>,
    /// The loops of intensities, each with its tags and values.
    loops: Vec<(Vec<String>, Vec<&'a str>)>,
}

pub fn recognises(text: &str) -> bool {
    let first = lines(text).map(first_line).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    strip_prefix_caseless(first, "data_").is_some() && (text.contains("loop_") || has_line(text, "_"))
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let (mut contents, mut block) = (Contents::default(), Block::default());
    let mut tokens = tokens(text).chain([Token::Block("")]).peekable();
    while let Some(token) = tokens.next() {
        match token {
            Token::Block(name) => {
                std::mem::replace(&mut block, Block { name, ..Block::default() }).add_to(&mut contents)?
            }
            Token::Tag(tag) => {
                if let Some(Token::Value(value)) = tokens.next_if(|token| matches!(token, Token::Value(_)))
                    && key(tag).contains("_2theta_range_")
                {
                    block.items.insert(key(tag), value);
                }
            }
            Token::Loop => {
                let (mut tags, mut values) = (Vec::new(), Vec::new());
                while let Some(Token::Tag(tag)) = tokens.next_if(|token| matches!(token, Token::Tag(_))) {
                    tags.push(key(tag));
                    check_size(0, tags.len())?;
                }
                let is_scan = tags.iter().any(|tag| INTENSITIES.contains(&tag.as_str()));
                while let Some(Token::Value(value)) = tokens.next_if(|token| matches!(token, Token::Value(_))) {
                    values.extend(is_scan.then_some(value));
                    check_size(values.len() / tags.len().max(1), tags.len())?;
                }
                block.loops.extend(is_scan.then_some((tags, values)));
            }
            Token::Value(_) => {}
        }
    }
    if contents.entries.is_empty() {
        return Err(unsupported("a CIF without a powder pattern", "send the measured pattern, not the structure"));
    }
    Ok(contents)
}

/// Tags ignore case, and newer dictionaries put a point after the category.
fn key(tag: &str) -> String {
    tag.to_lowercase().replace('.', "_")
}

impl<'a> Block<'a> {
    fn add_to(self, contents: &mut Contents<'a>) -> Result<()> {
        let range = |kind: &str| {
            let [min, max, step] =
                ["min", "max", "inc"].map(|end| self.items.get(&format!("_pd_{kind}_2theta_range_{end}")));
            Some([measured(min?)?.0, measured(max?)?.0, measured(step?)?.0])
        };
        let (name, ranges) = (self.name, [range("meas"), range("proc")]);
        for (tags, values) in self.loops {
            contents.add(name, move || Ok(table(&tags, &values, ranges)?.titled(name)))?;
        }
        Ok(())
    }
}

fn table(tags: &[String], values: &[&str], ranges: [Option<[f64; 3]>; 2]) -> Result<Table> {
    if !values.len().is_multiple_of(tags.len()) {
        return Err(damaged("its loop of intensities ends inside a row"));
    }
    let place = |tag: &str| tags.iter().position(|other| other == tag);
    let column = |i: usize| -> Result<(Vec<f64>, Vec<f64>)> {
        let cell = |word: &&str| measured(word).ok_or_else(|| damaged(format!("{} is not a number", quoted(word))));
        values.iter().skip(i).step_by(tags.len()).map(cell).collect()
    };
    let Some((tag, y)) = INTENSITIES.iter().find_map(|tag| Some((*tag, place(tag)?))) else {
        return Ok(Table::default());
    };
    let (y, mut sigma) = column(y)?;
    if let Some(separate) = place(&format!("{tag}_su")) {
        sigma = column(separate)?.0;
    }
    let x = match POSITIONS.iter().find_map(|&(tag, label, unit)| Some((place(tag)?, label, unit))) {
        Some((x, label, unit)) => Column::new(label, unit, column(x)?.0),
        None => {
            let [measured, processed] = ranges;
            let range = if tag.starts_with("_pd_meas") { measured.or(processed) } else { processed.or(measured) };
            steps(range.ok_or_else(|| damaged("its intensities have no positions"))?, y.len())?
        }
    };
    let (table, sigma) = (Table::curve(x, Column::new("intensity", "", y)), Column::new("su", "", sigma));
    Ok(if sigma.has_numbers() { table.with_sigma(sigma) } else { table })
}

/// The step is rounded more coarsely than the ends are, so it only checks the number of points.
fn steps([min, max, step]: [f64; 3], points: usize) -> Result<Column> {
    let declared = (max - min) / step + 1.0;
    if (declared - points as f64).abs() < 0.5 {
        Ok(Column::between("2Theta", "deg", min, max, points))
    } else if (declared - points as f64).abs() < 1.5 {
        Ok(Column::steps("2Theta", "deg", min, step, points))
    } else if (declared / points as f64 - 1.0).abs() < 0.005 {
        Ok(Column::between("2Theta", "deg", min, max, points))
    } else {
        Err(damaged(format!("its range of 2θ has {declared:.0} points, and {points} follow")))
    }
}

/// A number and its uncertainty, which counts in the last digit: `1.23(4)` is 1.23 ± 0.04.
fn measured(word: &str) -> Option<(f64, f64)> {
    let Some((value, uncertainty)) = word.strip_suffix(')').and_then(|word| word.split_once('(')) else {
        return Some((if matches!(word, "." | "?") { f64::NAN } else { number(word)? }, f64::NAN));
    };
    let (mantissa, exponent) = value.split_once(['e', 'E']).unwrap_or((value, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let power = if uncertainty.contains('.') { 0 } else { i64::from(exponent.parse::<i32>().ok()?) - decimals as i64 };
    Some((number(value)?, number(&format!("{uncertainty}e{power}"))?))
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let lead = rest.chars().next()?;
            let starts_line = text[..offset(text, rest)].ends_with(['\n', '\r']);
            let length = match lead {
                '#' => rest.find(['\n', '\r']),
                ';' if starts_line => {
                    lines(rest).skip(1).find(|line| line.starts_with(';')).map(|end| offset(rest, end) + 1)
                }
                // A quote closes only before white space.
                '\'' | '"' => (2..rest.len()).find(|&i| {
                    let pair = &rest.as_bytes()[i - 1..=i];
                    (pair[0] == lead as u8 && pair[1].is_ascii_whitespace()) || matches!(pair[1], b'\n' | b'\r')
                }),
                _ => rest.find(char::is_whitespace),
            };
            let word;
            (word, rest) = rest.split_at(length.unwrap_or(rest.len()));
            return Some(match (lead, strip_prefix_caseless(word, "data_")) {
                ('#', _) => continue,
                ('_', _) => Token::Tag(word),
                (_, Some(name)) => Token::Block(name),
                _ if word.eq_ignore_ascii_case("loop_") => Token::Loop,
                _ => Token::Value(word.trim_matches(['\'', '"'])),
            });
        }
    })
}
