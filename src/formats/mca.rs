//! Multichannel analysers' `.mca` files, as Amptek and as the GSECARS EPICS software write them.

use super::syntax::{self, first_line, has_line, lines, value_of};
use super::table::{Contents, Table, check_complete, damaged};
use crate::error::Result;

pub fn recognises(text: &str) -> bool {
    is_amptek(text) || (first_line(text).starts_with("VERSION:") && has_line(text, "CHANNELS:"))
}

fn is_amptek(text: &str) -> bool {
    first_line(text).starts_with("<<PMCA SPECTRUM>>")
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    if is_amptek(text) { amptek(text) } else { epics(text) }
}

fn below<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    lines(text).skip_while(move |line| !line.starts_with(marker)).skip(1)
}

fn amptek(text: &str) -> Result<Contents<'_>> {
    if !has_line(text, "<<END>>") {
        return Err(damaged("it ends before <<END>>"));
    }
    let counts = syntax::numbers(text, below(text, "<<DATA>>").take_while(|line| !line.starts_with("<<")))?;
    let live_time = value_of(text, "LIVE_TIME -").and_then(syntax::number);
    let title = value_of(text, "DESCRIPTION -").unwrap_or_default();
    Contents::single(Table::spectrum(0.0, counts).with_time(live_time).titled(title))
}

/// A column for each detector.
fn epics(text: &str) -> Result<Contents<'_>> {
    let detectors = syntax::columns(text, below(text, "DATA:"))?;
    let numbers = |key| value_of(text, key).unwrap_or_default().split_whitespace().map_while(syntax::number);
    let rows = detectors.first().map_or(0, |detector| detector.values.len());
    check_complete(rows, numbers("CHANNELS:").next().unwrap_or(0.0) as usize)?;
    let (mut contents, mut live_times) = (Contents::default(), numbers("LIVE_TIME:"));
    for detector in detectors {
        let live_time = live_times.next();
        contents.add("", move || Ok(Table::spectrum(0.0, detector.values).with_time(live_time)))?;
    }
    Ok(contents)
}
