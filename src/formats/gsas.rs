//! GSAS raw powder data (Larson and Von Dreele, LAUR 86-748): banks of STD, ESD, FXY or FXYE records.

use std::collections::HashMap;
use std::rc::Rc;

use super::labels::only;
use super::syntax::{
    self, after_first_line, bad_line, first_line, lines, number, offset, push_numbers, quoted, sections,
};
use super::table::{Column, Contents, Table, check_complete, check_size, damaged, unsupported};
use crate::error::{Error, Result};

/// The width of a field in STD and ESD records.
const FIELD: usize = 8;
/// Several times the longest in use. Each bank parses its map anew.
const MAX_TIME_MAP_BYTES: usize = 1 << 16;
const BINNINGS: [&str; 10] = ["CONS", "CONST", "COND", "CONQ", "EDS", "SLOG", "RALF", "LOG6", "LPSD", "TIME_MAP"];

/// A `BANK` line.
struct Bank<'a> {
    points: usize,
    binning: &'a str,
    coefficients: Vec<f64>,
    records: &'a str,
}

impl<'a> Bank<'a> {
    /// Some tools put a comment mark before the line, so that other programs read the rows as plain columns.
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.trim_start_matches(['#', ' ']).strip_prefix("BANK")?.split_whitespace().skip(1);
        let points = words.next()?.parse().ok()?;
        words.next()?.parse::<usize>().ok()?;
        let binning = words.next()?;
        let coefficients = words.clone().map_while(number).take(4).collect();
        let records = words.find(|word| ["ESD", "FXY", "FXYE", "ALT"].contains(word)).unwrap_or("STD");
        Some(Self { points, binning, coefficients, records })
    }
}

pub fn recognises(text: &str) -> bool {
    text.contains("BANK") && lines(text).any(|line| Bank::parse(line).is_some())
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let parts = sections(text, |line| line.starts_with("TIME_MAP") || Bank::parse(line).is_some())?;
    let maps = parts.iter().filter_map(|part| Some((part.strip_prefix("TIME_MAP")?.split_whitespace().next()?, *part)));
    let maps: Rc<HashMap<&str, &str>> = Rc::new(maps.collect());
    let title = first_line(&text[..parts.first().map_or(0, |part| offset(text, part))]).trim_start_matches('#');
    // Only 66 characters are the title, and some instruments leave rubbish in the last of them.
    let title = title.split("    ").next().unwrap_or_default();
    let mut contents = Contents::default();
    for part in parts {
        if let Some(bank) = Bank::parse(first_line(part)) {
            let maps = maps.clone();
            contents.add("", move || Ok(table(text, &bank, after_first_line(part), &maps)?.titled(title)))?;
        }
    }
    Ok(contents)
}

fn table(file: &str, bank: &Bank, body: &str, maps: &HashMap<&str, &str>) -> Result<Table> {
    check_size(bank.points, 3)?;
    if !BINNINGS.contains(&bank.binning) {
        return Err(not_read(&format!("the binning {}", quoted(bank.binning))));
    }
    // The next bank's monitor line may follow the records.
    let records = syntax::uncommented(body).take_while(|line| !line.trim_start().starts_with(char::is_alphabetic));
    let intensity = |values| Column::new("intensity", "", values);
    let esd = |values| Column::new("esd", "", values);
    match bank.records {
        "ALT" => Err(not_read("ALT records")),
        "FXY" | "FXYE" => {
            let mut columns = syntax::columns(file, records)?.into_iter().map(|column| column.values);
            let (Some(x), Some(y)) = (columns.next(), columns.next()) else {
                return Err(damaged("a bank has no rows"));
            };
            // Writers differ by one on whether they count points or the edges of bins.
            if y.len() + 1 != bank.points {
                check_complete(y.len(), bank.points)?;
            }
            let table = Table::curve(axis(bank, x), intensity(y));
            Ok(columns.take(1).fold(table, |table, sigma| table.with_sigma(esd(sigma))))
        }
        layout => {
            let pairs = pairs(file, records, bank.points, layout == "STD")?;
            check_complete(pairs.len() / 2, bank.points)?;

            let [first, second] = [0, 1].map(|i| pairs.iter().skip(i).step_by(2).copied().collect::<Vec<f64>>());
            let x = axis(bank, positions(file, bank, maps)?);
            Ok(match layout {
                // The value is the mean over that many counters.
                "STD" => Table::curve(x, intensity(second))
                    .with_gain("gain", first.iter().map(|n| 1.0 / n.max(1.0)).collect()),
                _ => Table::curve(x, intensity(first)).with_sigma(esd(second)),
            })
        }
    }
}

/// Two numbers a point: the counters and their mean (I2,F6.0), or else the intensity and its esd (2F8).
fn pairs<'a>(
    file: &str,
    records: impl Iterator<Item = &'a str>,
    points: usize,
    has_counters: bool,
) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    for line in records.map(|line| line.trim_end_matches([' ', '\t', '\0', '\x1a'])) {
        if values.len() >= 2 * points {
            break;
        }
        match fixed_fields(line, has_counters) {
            Some(fields) => values.extend(fields),
            None => push_free(file, line, has_counters, &mut values)?,
        }
    }
    // The last record is padded.
    values.truncate(2 * points);
    Ok(values)
}

/// A record's fields, if it keeps to their widths. A blank one is 0.
fn fixed_fields(line: &str, has_counters: bool) -> Option<Vec<f64>> {
    let parse = |text: &str| if text.trim().is_empty() { Some(0.0) } else { number(text.trim()) };
    let mut values = Vec::new();
    for at in (0..line.len()).step_by(FIELD) {
        let (counters, value) = line.get(at..at + FIELD)?.split_at_checked(if has_counters { 2 } else { 0 })?;
        if has_counters {
            values.push(parse(counters)?);
        }
        values.push(parse(value)?);
    }
    Some(values)
}

/// Reads a record that a converter wrote without regard to the fields' widths.
fn push_free(file: &str, line: &str, has_counters: bool, values: &mut Vec<f64>) -> Result<()> {
    let mut numbers = Vec::new();
    push_numbers(file, line, &mut numbers)?;
    let is_cut = offset(file, line) + line.len() == file.len();
    if is_cut || numbers.len() > 10 || (has_counters && values.iter().step_by(2).next_back().is_some_and(|&n| n != 0.0))
    {
        return Err(bad_line(file, line, "does not fill whole fields of eight characters"));
    }
    for number in numbers {
        values.extend(has_counters.then_some(0.0).into_iter().chain([number]));
    }
    Ok(())
}

/// The positions that a bank's binning gives, in the file's unit.
fn positions(file: &str, bank: &Bank, maps: &HashMap<&str, &str>) -> Result<Vec<f64>> {
    let channels = (0..bank.points).map(|i| i as f64);
    match (bank.binning, &bank.coefficients[..]) {
        ("CONS" | "CONST" | "COND" | "CONQ", [start, step, ..]) => Ok(channels.map(|i| start + step * i).collect()),
        ("SLOG", [start, _, ratio, ..]) => Ok(channels.map(|i| start * (1.0 + ratio).powf(i)).collect()),
        ("EDS", terms @ [_, _, ..]) => {
            Ok(channels.map(|i| terms.iter().rfold(0.0, |sum, term| sum * i + term)).collect())
        }
        ("TIME_MAP", [map, ..]) => {
            let map = maps.get(map.to_string().as_str()).or(only(maps.values()));
            flight_times(file, map.ok_or_else(|| damaged("a bank's TIME_MAP is missing"))?, bank.points)
        }
        ("RALF" | "LOG6" | "LPSD", _) => Err(not_read(&format!("{} binning and no positions", bank.binning))),
        _ => Err(damaged("a BANK line lacks the coefficients of its binning")),
    }
}

/// A time map is triples of first channel, time and step, in ticks of a clock whose period in ns ends its first line.
fn flight_times(file: &str, map: &str, points: usize) -> Result<Vec<f64>> {
    if map.len() > MAX_TIME_MAP_BYTES {
        return Err(damaged("a TIME_MAP does not end"));
    }
    let tick = first_line(map).split_whitespace().rev().find_map(number).unwrap_or(f64::NAN) / 1000.0;
    let rows = syntax::uncommented(after_first_line(map)).take_while(|line| !line.starts_with(char::is_alphabetic));
    let values = syntax::numbers(file, rows)?;
    let mut spans = values.as_chunks::<3>().0.iter().take_while(|[_, _, step]| *step > 0.0).peekable();
    let mut span = spans.next().ok_or_else(|| damaged("a TIME_MAP is empty"))?;
    let times = (1..=points).map(|channel| {
        span = spans.next_if(|[first, ..]| *first <= channel as f64).unwrap_or(span);
        let [first, time, step] = span;
        (time + step * (channel as f64 - first)) * tick
    });
    Ok(times.collect())
}

/// Constant steps are centidegrees, unless they run past 180°: then they are microseconds.
fn axis(bank: &Bank, positions: Vec<f64>) -> Column {
    match bank.binning {
        "CONS" | "CONST" | "LPSD" if positions.iter().all(|&x| x <= 18_000.0) => {
            Column::new("2Theta", "deg", positions.into_iter().map(|x| x / 100.0).collect())
        }
        "COND" => Column::new("d", "Å", positions),
        "CONQ" => Column::new("Q", "1/Å", positions),
        "EDS" => Column::new("energy", "keV", positions),
        _ => Column::new("time of flight", "µs", positions),
    }
}

fn not_read(what: &str) -> Error {
    unsupported(&format!("GSAS data with {what}"), "export it as FXYE")
}
